use std::collections::HashSet;

use crate::support::*;

#[test]
fn rows_are_the_cross_product_with_one_checksum_for_each_seed() {
    let report = Folder::new().json(
        "bench swirl --bubbles 40003 --threads 1,2,5 --simd scalar,wide,auto --seed 1,2 --steps 3",
    );
    let distinct = |keys: &[&str]| {
        list(&report["rows"])
            .iter()
            .map(|row| keys.iter().map(|&key| &row[key]).collect::<Vec<_>>())
            .collect::<HashSet<_>>()
            .len()
    };
    assert_eq!(list(&report["rows"]).len(), 18);
    assert_eq!(
        [distinct(&["checksum"]), distinct(&["seed", "checksum"]), distinct(&["threads"])],
        [2, 2, 3]
    );
}

#[test]
fn a_row_is_at_steady_state_and_all_three_files_hold_it() {
    let folder = Folder::new();
    folder
        .run("bench --bubbles 24k,240k --steps 20 --json out.json --csv out.csv --plot out.svg")
        .ok();
    let (row, csv) = (&folder.read_json("out.json")["rows"][1], folder.read("out.csv"));
    for (key, expected) in
        [("alive", 240_000.0), ("births_per_step", 1000.0), ("deaths_per_step", 1000.0)]
    {
        assert!((number(&row[key]) / expected - 1.0).abs() < 0.002, "{row}");
    }
    assert!((32.0..40.0).contains(&(number(&row["memory_bytes"]) / 240_000.0)), "{row}");
    assert!(
        (number(&row["steps_per_second"]) * number(&row["step_ms"]["mean"]) - 1000.0).abs() < 1e-6
    );
    let lines: Vec<Vec<&str>> = csv.lines().map(|line| line.split(',').collect()).collect();
    let cell = |title: &str| lines[2][lines[0].iter().position(|&column| column == title).unwrap()];
    assert_eq!(row["checksum"], cell("checksum"));
    assert!(
        (number(&row["pack_ms"]["p99"]) - cell("pack_ms_p99").parse::<f64>().unwrap()).abs() < 1e-9
    );
    assert!(
        ["60 Hz budget", "bubbles", row["simd"].as_str().unwrap()]
            .iter()
            .all(|word| folder.read("out.svg").contains(word))
    );
}

#[test]
fn with_no_load_flag_it_climbs_the_ladder() {
    let shown =
        Folder::with("one.toml", "[[camera]]\nview = 'fixed'").run("bench one.toml --steps 2").ok();
    assert!(
        shown.contains("over scalar")
            && shown.contains("scalar, 1 thread")
            && shown.contains("wide, 1 thread"),
        "{shown}"
    );
}

#[test]
fn a_budget_is_a_gate_that_still_writes_its_report() {
    let folder = Folder::new();
    folder.run("bench --steps 3 --budget-ms 1e8").ok();
    folder
        .run("bench --steps 3 --budget-ms 1e-8 --json out.json")
        .fails(1, &["1 of 1 rows are over the budget"]);
    assert_eq!(list(&folder.read_json("out.json")["rows"]).len(), 1);
}

#[test]
fn nothing_fits_an_impossible_budget() {
    for what in ["bubbles", "torpedoes", "cameras"] {
        let report = Folder::new()
            .json(&format!("bench --find-max --budget-ms 1e-8 --steps 3 --vary {what}"));
        assert_eq!([&report[format!("max_{what}")], &report[format!("max_{what}_packed")]], [0, 0]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_search_says_when_memory_was_the_limit() {
    let folder = Folder::new();
    let script = "ulimit -v 600000; MALLOC_ARENA_MAX=1 exec \"$0\" bench --find-max --budget-ms 1e8 --steps 2 --threads 1 --json out.json";
    assert!(folder.shell(script).ok().contains("memory is the limit"));
    assert!((1e6..1.2e7).contains(&number(&folder.read_json("out.json")["max_bubbles"])));
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_and_sigterm_keep_the_rows_that_are_done() {
    for signal in ["INT", "TERM"] {
        let folder = Folder::new();
        let child = folder
            .start("bench --bubbles 0,1M --steps 20k --threads 1 --simd scalar --json out.json");
        signal_after(child, 100, signal).fails(1, &["interrupted"]);
        assert_eq!(list(&folder.read_json("out.json")["rows"]).len(), 1);
    }
}
