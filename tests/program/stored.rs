//! What users stored with format 1 must open whole. Never change the files in `tests/fixtures`.

use serde_json::Value;

use crate::support::*;

const SCENE: &str = include_str!("../fixtures/format-1/scene.toml");

/// Every field of `old` is in `new`, with the same kind of value.
#[track_caller]
pub fn assert_keeps_fields(old: &Value, new: &Value, path: &str) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (key, value) in old {
                assert_keeps_fields(
                    value,
                    new.get(key).unwrap_or_else(|| panic!("{path}/{key} is gone")),
                    &format!("{path}/{key}"),
                );
            }
        }
        // The tallies of a slow step depend on which step was slow.
        (Value::Array(_), Value::Array(_)) if path.ends_with("slowest_steps") => {}
        (Value::Array(old), Value::Array(new)) => {
            old.iter().take(1).for_each(|first| assert_keeps_fields(first, &new[0], path))
        }
        _ => assert_eq!(std::mem::discriminant(old), std::mem::discriminant(new), "{path}"),
    }
}

#[test]
fn reports_keep_every_field() {
    let reports = [
        ("run scene.toml --time 3 --list-bubbles", include_str!("../fixtures/format-1/run.json")),
        (
            "bench scene.toml --bubbles 1k --steps 5",
            include_str!("../fixtures/format-1/bench.json"),
        ),
        (
            "bench --find-max --budget-ms 0.02 --steps 5",
            include_str!("../fixtures/format-1/find-max.json"),
        ),
        ("profile scene.toml --steps 5", include_str!("../fixtures/format-1/profile.json")),
    ];
    let later = [
        (
            "bench scene.toml --steps 5 --from 1 --camera post --budget-ms 1e8 --budget-for frame --against-scene scene.toml --time-limit 0",
            include_str!("../fixtures/format-1/bench-paired.json"),
        ),
        (
            "bench scene.toml --find-max --budget-ms 1e-8 --steps 5 --camera post",
            include_str!("../fixtures/format-1/find-max-view.json"),
        ),
        (
            "profile scene.toml --steps 5 --camera post",
            include_str!("../fixtures/format-1/profile-frame.json"),
        ),
    ];
    for (line, stored) in reports.into_iter().chain(later) {
        assert_keeps_fields(
            &serde_json::from_str(stored).unwrap(),
            &Folder::with("scene.toml", SCENE).json(line),
            line,
        );
    }
}

#[test]
fn the_stored_scene_still_means_the_same() {
    let stored: Value =
        serde_json::from_str(include_str!("../fixtures/format-1/run.json")).unwrap();
    let report = Folder::with("scene.toml", SCENE).json("run scene.toml --time 3");
    assert_eq!(report["bubbles"]["born"], stored["bubbles"]["born"]);
    for (name, entity) in stored["entities"].as_object().unwrap() {
        let gap = |axis: usize| {
            (number(&entity["position"][axis])
                - number(&report["entities"][name]["position"][axis]))
            .abs()
        };
        assert!(gap(0) + gap(1) + gap(2) < 1e-3, "{name}");
    }
}

#[test]
fn a_stored_bench_report_still_compares() {
    let folder = Folder::with("scene.toml", SCENE);
    folder.write("old.json", include_str!("../fixtures/format-1/bench.json"));
    folder
        .run("bench scene.toml --bubbles 1k --steps 5 --threads 1 --simd wide --json new.json")
        .ok();
    folder.run("compare old.json new.json --fail-over 1e9").ok();
}

#[test]
fn every_stored_report_of_bench_compares_with_itself() {
    let fixtures = [
        (include_str!("../fixtures/format-1/bench-paired.json"), "view"),
        (include_str!("../fixtures/format-1/find-max.json"), "bubbles in a frame"),
        (include_str!("../fixtures/format-1/find-max-view.json"), "bubbles in a view"),
    ];
    for (stored, figure) in fixtures {
        let shown =
            Folder::with("old.json", stored).run("compare old.json old.json --fail-over 0").ok();
        assert!(shown.contains(figure), "{shown}");
    }
}

#[test]
fn bencher_still_finds_its_benchmarks_under_the_stored_names() {
    let line = "bench scene.toml --steps 5 --from 1 --camera post --against-scene scene.toml --time-limit 0 --bencher -";
    let metrics = Folder::with("scene.toml", SCENE).run(line).ok();
    let [stored, new] = [include_str!("../fixtures/format-1/bencher.json"), &metrics]
        .map(|text| serde_json::from_str::<Value>(text).unwrap());
    assert_keeps_fields(&stored, &new, "bencher");
}
