//! `bench --against` and `--against-scene`. A verdict is asserted only against a stand-in that
//! reports a made-up time, so that no test depends on speed.

use serde_json::json;

use crate::support::*;

const QUICK: &str = "bench --bubbles 1k --steps 3 --threads 1";

/// A folder in which `./rival` is this shell script.
fn with_rival(script: &str) -> Folder {
    let folder = Folder::with("script", format!("#!/bin/sh\n{script}\n"));
    // A file that this process has written may still be open in another test's fork, and not start.
    folder.shell("cp script rival; chmod +x rival").ok();
    folder
}

fn with_rival_that_takes(frame_ms: f64) -> Folder {
    let mut report: serde_json::Value =
        serde_json::from_str(include_str!("../fixtures/format-1/bench.json")).unwrap();
    report["rows"][0]["frame_ms"]["p50"] = json!(frame_ms);
    let folder = with_rival("echo \"$@\" >>calls; cat report.json");
    folder.write("report.json", report.to_string());
    folder
}

#[test]
fn only_a_slower_row_fails_the_gate_and_its_reports_are_still_written() {
    let line = format!(
        "{QUICK} --against ./rival --time-limit 3600 --json out.json --markdown out.md --bencher bmf.json --csv out.csv"
    );
    let folder = with_rival_that_takes(1e-9);
    folder.run(&line).ok();
    folder.run(&format!("{line} --fail-over 10")).fails(1, &["1 row slower by more than 10%"]);
    let against = &folder.read_json("out.json")["rows"][0]["against"];
    assert_eq!((&against["verdict"], &against["pairs"]), (&json!("slower"), &json!(8)));
    let [low, ratio, high] = ["low", "ratio", "high"].map(|key| number(&against[key]));
    assert!(
        low <= ratio
            && ratio <= high
            && (ratio * 1e-9 / number(&against["ours_ms"]) - 1.0).abs() < 1e-9
    );
    assert!(
        folder.read("out.md").contains("| slower |") && folder.read("out.csv").contains(",slower,")
    );
    let metrics = folder.read_json("bmf.json");
    assert_eq!(metrics["fountain, 1,000 bubbles, 1 thread, auto: frame"]["ratio"]["value"], ratio);

    let folder = with_rival_that_takes(1e9);
    folder.run(&format!("{line} --fail-over 10")).ok();
    assert_eq!(folder.read_json("out.json")["rows"][0]["against"]["verdict"], "faster");
}

#[test]
fn a_rival_with_no_drawn_frame_is_judged_on_the_frame() {
    let folder = with_rival_that_takes(1.0);
    let report = folder.json(&format!("{QUICK} --against ./rival --time-limit 0"));
    let row = &report["rows"][0];
    assert_eq!(report["against"]["figure"], "frame");
    assert!(row["against"]["theirs_ms"] == 1.0 && row["against"] == row["frame_against"], "{row}");
}

#[test]
fn a_rival_is_given_the_row_in_flags_that_the_first_release_knows() {
    let folder = with_rival_that_takes(1.0);
    folder.run("bench salvo --bubbles own --torpedoes 20 --seed 7 --hz 30 --steps 3 --against ./rival --time-limit 0").ok();
    let turn = "bench salvo --json - --torpedoes=20 --seed=7 --threads=max --simd=auto --steps=3 --hz=30\n";
    assert_eq!(folder.read("calls"), turn.repeat(2));
}

#[test]
fn this_build_and_a_piped_scene_can_be_rivals() {
    let folder = Folder::new();
    let flags = "--steps 3 --camera chase --from 0.1 --time-limit 0 --json -";
    for script in [
        format!("\"$0\" bench aqua --against \"$0\" {flags}"),
        format!(
            "\"$0\" scenes aqua | TMPDIR=. \"$0\" bench aqua --against-scene /dev/stdin {flags}"
        ),
    ] {
        let report: serde_json::Value = serde_json::from_str(&folder.shell(&script).ok()).unwrap();
        assert_eq!(list(&report["rows"]).len(), 1);
        assert_eq!(report["rows"][0]["against"]["pairs"], 2);
        assert_eq!(report["against"]["figure"], "drawn");
        assert_eq!(report["against"]["margin_percent"], 5.0);
        assert_eq!(folder.file_count(), 0);
    }
}

#[test]
fn a_rival_that_cannot_play_is_named_with_the_cause() {
    let cases = [
        (
            "echo 'error: fountain: no such file' >&2; exit 2",
            2,
            "it refused: fountain: no such file",
        ),
        ("echo oops >&2; exit 7", 1, "7): oops"),
        ("kill -SEGV $$", 1, "SIGSEGV"),
        ("echo hello", 1, "it gave no report"),
        ("echo '{\"format\": 1, \"rows\": []}'", 1, "no time for a frame"),
        ("exec yes", 1, "it failed"),
    ];
    for (script, status, cause) in cases {
        with_rival(script)
            .run(&format!("{QUICK} --against ./rival"))
            .fails(status, &["--against ./rival", cause]);
    }
    let folder = with_rival("");
    folder.run("bench --against ./nobody").fails(2, &["--against ./nobody: cannot start it"]);
    folder.run("bench --against rival").fails(2, &["write ./ before"]);

    folder.run("bench --against ./rival --json rival").fails(2, &["would overwrite"]);
    folder
        .run("bench aqua --against-scene swirl --camera chase --steps 1")
        .fails(2, &["--against-scene swirl", "no camera"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_rival_that_hangs_is_stopped() {
    let folder = with_rival("echo $$ >pid; exec sleep 9999");
    folder.run(&format!("{QUICK} --against ./rival")).fails(1, &["no answer in", "was stopped"]);
    assert!(!std::path::Path::new("/proc").join(folder.read("pid").trim()).exists());
}
