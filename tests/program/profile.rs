use crate::support::*;

#[test]
fn shares_sum_to_one_and_a_steady_step_allocates_nothing() {
    let report = Folder::new().json("profile aqua --threads 1");
    assert!(
        (list(&report["phases"]).iter().map(|phase| number(&phase["share"])).sum::<f64>() - 1.0)
            .abs()
            < 1e-9
    );
    assert_eq!(number(&report["allocations_per_step"]), 0.0);
}

#[test]
fn profiling_changes_no_checksum() {
    let folder = Folder::new();
    assert_eq!(
        folder.json("profile --from 1 --steps 240 --trace t.json")["checksum"],
        folder.json("run --time 5")["checksum"]
    );
}

#[test]
fn it_leads_to_a_one_off_burst() {
    let scene = "
        body = [{ name = 'b' }]
        emitter = [{ name = 'trickle', on = 'b', rate = 60 }, { name = 'blast', on = 'b', rate = 0, lifetime = 0.02 }]
        action = [{ at = 0.05, do = 'burst', on = 'blast', count = 50_000 }]";
    let report = Folder::with("s.toml", scene).json("profile s.toml --from 0 --steps 5");
    let burst =
        list(&report["slowest_steps"]).iter().find(|step| step["births"] == 50_001).unwrap();
    assert!(
        (number(&burst["time"]) - 0.05).abs() < 1e-9
            && number(&report["allocations_per_step"]) > 0.0
    );
    assert_eq!(
        report["heaviest_emitters"],
        serde_json::json!([{ "name": "blast", "births_per_step": 10_000.0 }, { "name": "trickle", "births_per_step": 1.0 }])
    );
}

#[test]
fn a_trace_has_a_track_for_each_worker_and_counters() {
    let folder = Folder::new();
    folder.run("profile fountain --steps 4 --threads 3 --trace t.json").ok();
    let trace = folder.read_json("t.json");
    let count = |key: &str, value: &str| {
        list(&trace["traceEvents"]).iter().filter(|event| event[key] == value).count()
    };
    assert_eq!([count("name", "thread_name"), count("cat", "step"), count("ph", "C")], [3, 4, 12]);
    assert!(count("cat", "task") > 4 * 3);
}

#[cfg(target_os = "linux")]
#[test]
fn a_trace_parses_after_ctrl_c() {
    let folder = Folder::new();
    let child = folder.start("profile fountain --from 0 --steps 10M --simd scalar --trace t.json");
    interrupt_after(child, 30).fails(1, &["interrupted"]);
    assert!(
        list(&folder.read_json("t.json")["traceEvents"]).iter().any(|event| event["cat"] == "step")
    );
}
