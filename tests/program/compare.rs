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
fn a_growth_within_the_noise_is_unsure_and_fails_only_when_strict() {
    let noisy = |p50: f64| json!({ "p50": p50, "noise": 0.1856 });
    let gate = |p50: f64, flags: &str| compare(&report(), "/rows/1/step_ms", noisy(p50), flags);
    let shown = gate(2.27, "--fail-over 10").ok();
    assert!(shown.contains("+13.5%  ±18.8%  unsure") && shown.contains("--against"), "{shown}");
    gate(2.27, "--fail-over 10 --strict").fails(1, &["unsure", "13.5%"]);
    gate(2.18, "--fail-over 10 --strict").ok();
    gate(2.38, "--fail-over 10").fails(1, &["regression", "19.0%"]);
}

#[test]
fn a_growth_that_the_yardstick_shares_is_the_machines() {
    let mut old = report();
    old["rows"][0]["drawn_ms"] = json!({ "p50": 2.0 });
    old["rows"][0]["yardstick_ms"] = json!({ "p50": 1.0 });
    let gate = |drawn: f64, yardstick: f64| {
        let mut row = old["rows"][0].clone();
        row["drawn_ms"]["p50"] = json!(drawn);
        row["yardstick_ms"]["p50"] = json!(yardstick);
        compare(&old, "/rows/0", row, "--fail-over 10")
    };
    gate(2.4, 1.0).fails(1, &["drawn grew by 20.0%"]);
    assert!(gate(2.4, 1.25).ok().contains("unsure"));
    gate(3.0, 1.25).fails(1, &["drawn grew by 50.0%"]);
}

#[test]
fn a_scenes_own_load_matches_itself_after_an_edit_and_a_held_one_does_not() {
    let folder = Folder::new();
    for (name, rate, load) in
        [("old", 25_000, "own"), ("new", 26_000, "own"), ("held", 25_000, "104k")]
    {
        folder.write(
            "s.toml",
            format!("[[body]]\nname = 'b'\n[[emitter]]\non = 'b'\nrate = {rate}\nlifetime = 4"),
        );
        folder.run(&format!("bench s.toml --bubbles {load} --steps 2 --json {name}")).ok();
    }
    let shown = folder.run("compare old new --fail-over 1e9").ok();
    assert!(shown.contains("from 100,000 to 104,000 bubbles (+4.0%)"), "{shown}");
    folder.run("compare old held --fail-over 1e9").fails(1, &["no match"]);
}

#[test]
fn two_searches_are_compared_by_their_answers() {
    let mut old = report();
    old["budget_ms"] = json!(4.0);
    old["max_bubbles"] = json!(2000);
    old["limited_by"] = json!("time");
    let gate = |pointer: &str, value: Value| compare(&old, pointer, value, "--fail-over 5");
    gate("/rows/1/bubbles", json!(1777)).ok();
    assert!(gate("/max_bubbles", json!(3000)).ok().contains("2,000  3,000  +50.0%"));
    // The noise is that of the two trials and the search's own 5%: √(3² + 3² + 5²).
    assert!(gate("/max_bubbles", json!(1880)).ok().contains("-6.0%  ±6.6%  unsure"));
    gate("/max_bubbles", json!(1500)).fails(1, &["fell by 25.0%"]);
    gate("/budget_ms", json!(8.0)).fails(1, &["no match"]);
    gate("/rows/0/scene", json!("swirl")).fails(1, &["no match"]);
}

#[test]
fn a_report_opens_as_a_windows_shell_saves_it() {
    let text = format!("\u{feff}{:#}", report()).replace('\n', "\r\n");
    let folder = Folder::with("marked.json", text.replace("1000", "1000.0"));
    folder.write("wide.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    folder.run("compare marked.json wide.json --fail-over 0").ok();
    let unmarked = text.encode_utf16().skip(1).flat_map(u16::to_le_bytes);
    folder.write("wide.json", unmarked.collect::<Vec<u8>>());
    folder.run("compare marked.json wide.json").fails(2, &["wide.json", "save the file as UTF-8"]);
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
