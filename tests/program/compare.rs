use serde_json::{Value, json};

use crate::support::*;

fn report() -> Value {
    let timing = json!({ "p50": 2.0, "p99": 3.0, "max": 4.0, "mean": 2.1, "noise": 0.03 });
    let row = |bubbles: u32| json!({ "scene": "fountain", "bubbles": bubbles, "torpedoes": 0, "cameras": 0, "threads": 2, "simd": "wide", "alive": bubbles, "checksum": "ab", "step_ms": timing, "pack_ms": timing });
    json!({ "format": 1, "machine": { "cpu": "A", "cores": 2 }, "rows": [row(1000), row(2000)] })
}

fn compare(old: &Value, pointer: &str, value: Value, flags: &str) -> Ended {
    let mut new = old.clone();
    *new.pointer_mut(pointer).unwrap() = value;
    let folder = Folder::with("old.json", old.to_string());
    folder.write("new.json", new.to_string());
    folder.run(&format!("compare old.json new.json {flags}"))
}

#[test]
fn a_change_is_shown_beside_its_noise_and_differences_are_named() {
    let shown = compare(&report(), "/rows/1/step_ms/p50", json!(3.0), "").ok();
    assert!(shown.contains("+50.0%  ±4.2%") && !shown.contains("differ"), "{shown}");
    assert!(compare(&report(), "/machine/cpu", json!("B"), "").ok().contains("machines differ"));
    assert!(
        compare(&report(), "/rows/0/checksum", json!("cd"), "").ok().contains("checksums differ")
    );
}

#[test]
fn the_gate_fails_on_growth_of_step_or_pack_and_on_a_missing_row() {
    let gate = |pointer: &str, value: Value| compare(&report(), pointer, value, "--fail-over 10");
    gate("/rows/1/step_ms/p50", json!(2.2)).ok();
    gate("/rows/1/step_ms/p99", json!(99.0)).ok();
    gate("/rows", json!([report()["rows"][1], report()["rows"][0]])).ok();
    gate("/rows/1/step_ms/p50", json!(2.21)).fails(1, &["step grew by 10.5%"]);
    gate("/rows/0/pack_ms/p50", json!(4.0)).fails(1, &["pack grew by 100.0%"]);
    gate("/rows/0/threads", json!(1)).fails(1, &["no match"]);
    gate("/rows", json!([])).fails(1, &["no match"]);
    compare(&json!({ "format": 1, "rows": [] }), "/format", json!(1), "--fail-over 10")
        .fails(1, &["no rows"]);
}

#[test]
fn a_report_opens_as_a_windows_shell_saves_it() {
    let text = format!("\u{feff}{:#}", report()).replace('\n', "\r\n");
    let folder = Folder::with("marked.json", text.replace("1000", "1000.0"));
    folder.write("wide.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    folder.run("compare marked.json wide.json --fail-over 0").ok();
}

#[test]
fn a_broken_report_is_refused_by_name() {
    let text = format!("{:#}", report());
    let cases = [
        (text[..text.len() / 2].to_owned(), "truncated"),
        (String::new(), "truncated"),
        (text.replace("\"format\": 1", "\"format\": 2"), "`format` is 2"),
        (text.replace("2.1", "2,1"), "decimal comma"),
        (text.replace("\"wide\"", "“wide”"), "curly quote"),
        (text.replace("step_ms", "time"), "`step_ms`"),
        ("[]".to_owned(), "not a report"),
    ];
    for (broken, cause) in cases {
        Folder::with("old.json", broken)
            .run("compare old.json old.json")
            .fails(2, &["old.json", cause]);
    }
}
