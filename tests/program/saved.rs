//! `run --save` and `--resume`.

use serde_json::Value;

use crate::support::*;

#[test]
fn a_resumed_run_ends_as_one_that_never_stopped() {
    let folder = Folder::new();
    for (steps, pause) in [("--hz 60", 3.0), ("--dt 0.01,0.04,0.1", 3.01), ("--hz 20", 0.0)] {
        let mut straight = folder.json(&format!("run aqua --bubbles 2k --time 8 {steps}"));
        folder.run(&format!("run aqua --bubbles 2k --time {pause} {steps} --save a.run")).ok();
        folder.run(&format!("run --resume a.run --time 6 {steps} --save a.run --simd wide")).ok();
        let mut resumed = folder.json(&format!("run --resume a.run --time 8 {steps} --threads 1"));
        let events = [&mut straight, &mut resumed].map(|report| report["events"].take());
        assert_eq!(resumed, straight, "{steps}");
        assert!(list(&events[0]).ends_with(list(&events[1])) && !list(&events[1]).is_empty());
        for part in ["gameplay", "bubbles", "cameras"] {
            assert_eq!(resumed["checksums"][part].as_str().unwrap().len(), 16);
        }
    }
}

#[test]
fn a_wrong_file_or_flag_is_refused_by_name() {
    let folder = Folder::with("scene.toml", "seed = 1");
    folder.run("run aqua --bubbles 100 --time 1 --save good.run").ok();
    let good = std::fs::read(folder.path("good.run")).unwrap();
    folder.write("cut.run", &good[..good.len() / 2]);
    folder.write("altered.run", [&good[..99], &[!good[99]], &good[100..]].concat());
    folder.write("newer.run", [&good[..12], &[99], &good[13..]].concat());
    for (flags, words) in [
        ("--resume cut.run", ["cut.run", "cut short"]),
        ("--resume altered.run", ["altered.run", "altered"]),
        ("--resume newer.run", ["newer.run", "newer Wakeline"]),
        ("--resume scene.toml", ["scene.toml", "not a run"]),
        ("--resume none.run", ["none.run", "cannot read"]),
        ("--resume good.run --bubbles 5", ["--resume", "--bubbles"]),
        ("aqua --resume good.run", ["--resume", "SCENE"]),
        ("--resume good.run --json good.run", ["--json", "good.run"]),
        ("scene.toml --save scene.toml", ["--save", "scene.toml"]),
    ] {
        folder.run(&format!("run --time 2 {flags}")).fails(2, &words);
    }
    folder.run("run --resume good.run --time 0.5").fails(2, &["saved at 1 s", "--time"]);
    assert_eq!(std::fs::read(folder.path("good.run")).unwrap(), good);
}

/// All that `old` holds is in `new`, to within rounding.
#[track_caller]
fn assert_holds(old: &Value, new: &Value, tolerance: f64, path: &str) {
    match old {
        Value::Object(fields) => {
            for (key, old) in fields.iter().filter(|(key, _)| !key.starts_with("checksum")) {
                assert_holds(old, &new[key], tolerance, &format!("{path}/{key}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(items.len(), list(new).len(), "{path}");
            items
                .iter()
                .zip(list(new))
                .for_each(|(old, new)| assert_holds(old, new, tolerance, path));
        }
        Value::Number(_) => {
            assert!((number(old) - number(new)).abs() <= tolerance, "{path}: {new}")
        }
        _ => assert_eq!(old, new, "{path}"),
    }
}

/// Never change the files in `tests/fixtures`.
#[test]
fn a_run_saved_in_format_1_opens_whole_and_goes_on() {
    let folder = Folder::new();
    let fixtures = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/saved-1");
    let fixture = |name: &str| std::fs::read(fixtures.join(name)).unwrap();
    folder.write("paused.run", fixture("paused.run"));
    for (stored, flags, tolerance) in
        [("paused.json", "--time 2 --list-bubbles", 1e-5), ("ended.json", "--time 4", 1e-3)]
    {
        let mut stored: Value = serde_json::from_slice(&fixture(stored)).unwrap();
        stored["events"].as_array_mut().unwrap().retain(|event| number(&event["time"]) >= 2.0);
        let mut resumed = folder.json(&format!("run --resume paused.run --hz 20 {flags}"));
        // The version that wrote the fixture reported no bumps, though its scout met the rock too.
        resumed["events"].as_array_mut().unwrap().retain(|event| event["kind"] != "bump");
        if flags == "--time 4" {
            // That version led homing torpedoes less, and blended from a frozen picture.
            for (path, tolerance) in [("/torpedoes/1", 5e-3), ("/entities/director/forward", 0.01)]
            {
                assert_holds(
                    &stored.pointer_mut(path).unwrap().take(),
                    &resumed.pointer_mut(path).unwrap().take(),
                    tolerance,
                    path,
                );
            }
            stored["entities"].as_object_mut().unwrap().remove("director");
        }
        assert_holds(&stored, &resumed, tolerance, flags);
    }
}

#[test]
fn a_run_saved_in_format_2_opens_whole_and_goes_on_as_its_scene_does() {
    let folder = Folder::new();
    let fixtures = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/saved-2");
    let fixture = |name: &str| std::fs::read(fixtures.join(name)).unwrap();
    folder.write("paused.run", fixture("paused.run"));
    folder.write("scene.toml", fixture("scene.toml"));
    for (stored, flags, tolerance) in
        [("paused.json", "--time 2 --list-bubbles", 1e-5), ("ended.json", "--time 4", 1e-3)]
    {
        let mut stored: Value = serde_json::from_slice(&fixture(stored)).unwrap();
        assert_holds(
            &stored,
            &folder.json(&format!("run scene.toml --hz 20 {flags}")),
            tolerance,
            flags,
        );
        stored["events"].as_array_mut().unwrap().retain(|event| number(&event["time"]) >= 2.0);
        let resumed = folder.json(&format!("run --resume paused.run --hz 20 {flags}"));
        assert_holds(&stored, &resumed, tolerance, flags);
    }
}
