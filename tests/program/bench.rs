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
        ["60 Hz budget", "median drawn frame", "bubbles", row["simd"].as_str().unwrap()]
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
            && shown.lines().any(|line| line.starts_with("rung") && line.contains("drawn p50"))
            && shown.contains("scalar, 1 thread")
            && shown.contains("wide, 1 thread"),
        "{shown}"
    );
}

#[test]
fn a_camera_adds_its_view_and_changes_nothing_else() {
    let folder = Folder::with("two.toml", TWO_VENTS);
    let plain = &folder.json("bench two.toml --bubbles own --steps 5")["rows"][0];
    let shown = folder
        .run("bench two.toml --bubbles own --steps 5 --camera eye --json out.json --csv out.csv")
        .ok();
    let rows = &folder.read_json("out.json")["rows"];
    assert_eq!((list(rows).len(), &rows[0]["checksum"]), (1, &plain["checksum"]));
    assert!((number(&rows[0]["alive"]) - 4000.0).abs() <= 2.0, "{rows}");
    assert!((number(&rows[0]["in_view"]) - 2000.0).abs() <= 1.0, "{rows}");
    assert!(number(&rows[0]["view_ms"]["p99"]) > 0.0 && plain.get("view_ms").is_none());
    assert!(shown.contains("view p50") && folder.read("out.csv").contains(",in_view,view_ms_p50,"));
}

#[test]
fn the_drawn_frame_is_of_what_the_demos_camera_sees_up_to_the_budget() {
    let folder = Folder::with("two.toml", TWO_VENTS);
    let row = |flags: &str| {
        folder.json(&format!("bench two.toml --bubbles own --steps 5 {flags}"))["rows"][0].take()
    };
    let (whole, thinned) = (row(""), row("--draw-budget 500"));
    assert!((number(&whole["drawn"]) - 2000.0).abs() <= 1.0, "{whole}");
    assert!((400.0..=500.0).contains(&number(&thinned["drawn"])), "{thinned}");
    assert!(whole.get("draw_budget").is_none() && thinned["draw_budget"] == 500);
    assert!(number(&whole["drawn_ms"]["p50"]) > 0.0 && whole["checksum"] == thinned["checksum"]);
}

#[test]
fn a_camera_that_the_scene_has_despawned_is_named() {
    let scene = format!("{TWO_VENTS}action = [{{ at = 1, do = 'despawn', on = 'eye' }}]");
    let folder = Folder::with("two.toml", scene);
    folder.run("bench two.toml --bubbles own --camera eye").fails(2, &["despawned", "--from"]);
    folder.run("bench two.toml --bubbles own --camera eye --from 0 --steps 50").ok();
}

#[test]
fn from_a_set_time_the_steps_are_those_of_a_run() {
    let folder = Folder::new();
    let report = folder.json("bench aqua --bubbles own --from 1 --steps 60");
    assert_eq!(report["rows"][0]["checksum"], folder.json("run aqua --time 2")["checksum"]);
}

#[test]
fn bencher_gets_a_lasting_name_and_nanoseconds_for_each_figure() {
    let folder = Folder::with("two.toml", TWO_VENTS);
    folder.run("bench two.toml --bubbles own,1k,1k --steps 5 --camera eye --json out.json --bencher bmf.json").ok();
    let (metrics, row) = (folder.read_json("bmf.json"), &folder.read_json("out.json")["rows"][0]);
    assert_eq!(metrics.as_object().unwrap().len(), 12, "{metrics}");
    assert!(metrics.get("two.toml, 1,000 bubbles, max threads, auto, run 2: frame").is_some());
    for (name, field) in [
        ("step", "step_ms"),
        ("frame", "frame_ms"),
        ("eye view", "view_ms"),
        ("eye drawn", "drawn_ms"),
    ] {
        let latency = &metrics[format!("two.toml, max threads, auto: {name}")]["latency"];
        let [low, value, high] =
            ["lower_value", "value", "upper_value"].map(|key| number(&latency[key]));
        assert!((value / 1e6 / number(&row[field]["p50"]) - 1.0).abs() < 1e-9);
        assert!((low..=high).contains(&value) && low >= 0.0);
    }
}

#[test]
fn markdown_is_one_table_with_a_line_for_each_row() {
    let page =
        Folder::new().run("bench --bubbles 1k,2k --steps 3 --budget-ms 1e8 --markdown -").ok();
    let table: Vec<&str> = page.lines().skip_while(|line| !line.is_empty()).skip(1).collect();
    assert_eq!(table.len(), 4, "{page}");
    assert!(table.iter().all(|line| line.matches('|').count() == table[0].matches('|').count()));
    assert!(table[0].contains("drawn p50") && table[1].starts_with("|---|--:|"));
    assert!(table[3].starts_with("| 2,000 bubbles") && table[3].ends_with("| within |"), "{page}");
}

#[test]
fn a_search_with_a_camera_has_a_third_answer() {
    let report = Folder::with("two.toml", TWO_VENTS)
        .json("bench two.toml --find-max --budget-ms 1e-8 --steps 3 --camera eye");
    assert_eq!([&report["max_bubbles_view"], &report["max_bubbles_packed"]], [0, 0]);
    assert_eq!(report["limited_by_view"], "time");
}

#[test]
fn nothing_fits_an_impossible_budget() {
    for what in ["bubbles", "torpedoes", "cameras"] {
        let report = Folder::new()
            .json(&format!("bench --find-max --budget-ms 1e-8 --steps 3 --vary {what}"));
        for suffix in ["", "_packed", "_drawn"] {
            assert_eq!(report[format!("max_{what}{suffix}")], 0);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_search_says_when_memory_was_the_limit() {
    let folder = Folder::new();
    let script = "ulimit -v 600000; exec \"$0\" bench --find-max --budget-ms 1e8 --steps 2 --threads 1 --json out.json";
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
