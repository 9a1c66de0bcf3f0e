//! `bench --budget-ms`. The budgets here are ones that anything or nothing meets, so that no test
//! depends on speed.

use crate::support::*;

const BURST: &str = "
body = [{ name = 'b' }]
emitter = [{ name = 'blast', on = 'b', rate = 0, lifetime = 0.5 }]
camera = [{ name = 'eye', target = 'b' }]
action = [{ at = 1, do = 'burst', on = 'blast', count = 300_000 }]
";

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
fn a_budget_is_for_the_drawn_frame_unless_told_and_the_summary_gives_two() {
    let cases = [
        ("", "drawn", "step"),
        ("--camera chase", "drawn", "step"),
        ("--budget-for step", "step", "drawn"),
        ("--budget-for frame", "frame", "step"),
        ("--budget-for frame --camera chase", "view", "step"),
    ];
    for (flags, gated, other) in cases {
        let folder = Folder::new();
        let ended =
            folder.run(&format!("bench aqua --steps 3 --budget-ms 1e-8 --json out.json {flags}"));
        let report = folder.read_json("out.json");
        let [first, second] = [gated, other].map(|figure| figure.replace("drawn", "drawn frame"));
        for (words, figure) in
            [(format!("worst p99 {first} is "), gated), (format!("p99 {second} of "), other)]
        {
            let quoted = ended.err.split_once(&words).unwrap().1.split(' ').next().unwrap();
            let p99 = number(&report["rows"][0][format!("{figure}_ms")]["p99"]);
            assert!(
                (quoted.parse::<f64>().unwrap() - p99).abs() <= 0.01 * p99 + 1e-4,
                "{}",
                ended.err
            );
        }
        assert_eq!(report["budget_for"], gated);
        ended.fails(1, &["over the budget"]);
    }
}

#[test]
fn empty_water_fails_a_gate_unless_it_was_asked_for() {
    let folder = Folder::with("burst.toml", BURST);
    folder
        .run("bench burst.toml --budget-ms 1e8")
        .fails(1, &["passed over the action at 1 s", "--from 0", "nothing was in the water"]);
    folder.run("bench burst.toml --budget-ms 1e8 --bubbles 0").ok();
    let ungated = folder.run("bench burst.toml --steps 2");
    assert!(ungated.err.contains("warning: nothing was in the water"), "{}", ungated.err);
    ungated.ok();
    let from_start = folder.run("bench burst.toml --budget-ms 1e8 --from 0 --steps 70");
    assert!(!from_start.err.contains("passed over"), "{}", from_start.err);
    from_start.ok();
}

#[test]
fn from_a_set_time_the_gate_fails_on_one_slow_step_and_says_when() {
    // The burst is the only step of the 61 that does any work, and it is the last.
    let folder = Folder::with("burst.toml", BURST);
    for figure in ["step", "frame"] {
        let line =
            format!("bench burst.toml --from 0 --steps 61 --budget-ms 1e-8 --budget-for {figure}");
        folder.run(&line).fails(1, &[&format!("the slowest {figure}, at 1.000 s")]);
    }
}
