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
    assert_eq!([count("name", "thread_name"), count("cat", "step"), count("ph", "C")], [3, 4, 16]);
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

#[test]
fn packing_is_for_a_camera_and_what_is_behind_it_is_culled_unread() {
    let folder = Folder::with("two.toml", TWO_VENTS);
    let report = folder.json("profile two.toml --steps 9 --trace t.json");
    let (packing, bubbles) = (&report["packing"], &report["packing"]["bubbles"]);
    assert_eq!(packing["camera"], "eye");
    for (count, expected) in [
        (&bubbles["all"], 4000.0),
        (&bubbles["culled"], 2000.0),
        (&bubbles["tested"], 0.0),
        (&packing["drawn"], 2000.0),
    ] {
        assert!((number(count) - expected).abs() <= 2.0, "{packing}");
    }
    assert!(number(&packing["pages"]["culled"]) >= 1.0);
    let frame = number(&report["step_ms"]["mean"]) + number(&packing["ms"]["mean"]);
    assert!((number(&report["frame_ms"]["mean"]) - frame).abs() < 1e-9);
    let trace = folder.read_json("t.json");
    assert_eq!(
        list(&trace["traceEvents"]).iter().filter(|event| event["cat"] == "pack").count(),
        9
    );
    folder.run("profile two.toml --camera vent").fails(2, &["no camera in this scene; try eye"]);
}

#[test]
fn the_drawn_frame_is_split_into_its_phases() {
    let report =
        Folder::with("two.toml", TWO_VENTS).json("profile two.toml --steps 9 --draw-budget 500");
    let (drawing, phases) = (&report["drawing"], list(&report["drawing"]["phases"]));
    let names: Vec<_> = phases.iter().map(|phase| &phase["name"]).collect();
    assert_eq!(names, ["cull", "thin", "light", "shade", "sort"]);
    assert!(phases.iter().all(|phase| number(&phase["share"]) > 0.0), "{drawing}");
    assert!((400.0..=500.0).contains(&number(&report["drawn"])), "{drawing}");
    let frame = number(&drawing["step_ms"]["mean"]) + number(&drawing["ms"]["mean"]);
    assert!((number(&report["drawn_ms"]["mean"]) - frame).abs() < 1e-9);
}

#[test]
fn the_bytes_of_a_frame_are_those_of_its_bubbles_and_stand_beside_the_floor() {
    let scene = "body = [{ name = 'b' }]\nemitter = [{ on = 'b', rate = 25_000, lifetime = 4 }]";
    let report = Folder::with("s.toml", scene).json("profile s.toml --steps 9");
    let memory = |key: &str| number(&report["memory"][key]);
    // Each of the 100,000 is read at 32 bytes and packed at 20. Births add under 1%.
    let moved = 56.0 * number(&report["bubbles_moved_per_step"]);
    assert!(((memory("bytes_per_frame") - moved) / 5.2e6 - 1.0).abs() < 0.01, "{report}");
    let seconds = number(&report["frame_ms"]["mean"]) / 1000.0;
    let at_the_floor = memory("bytes_per_frame") / memory("floor_bytes_per_second");
    assert!((memory("share_of_floor") * seconds / at_the_floor - 1.0).abs() < 1e-9);
    assert!(report["packing"]["camera"].is_null());
}

#[test]
fn fields_and_solids_show_with_the_bubbles_that_they_reach() {
    // The far vent's 1,000 bubbles are out of reach, and the near one's 100 rise into a lid.
    let scene = "
        body = [{ name = 'near' }, { name = 'far', position = [900, 0, 0] },
                { position = [0, 1.5, 0], solid = { box = [5, 1, 5] } }]
        emitter = [{ on = 'near', rate = 50, lifetime = 2 }, { on = 'far', rate = 500, lifetime = 2 }]
        field = [{ on = 'near', kind = 'vortex' }]";
    let report = Folder::with("s.toml", scene).json("profile s.toml --steps 60");
    assert_eq!([&report["fields"], &report["solids"]], [1, 1]);
    assert!((50.0..=101.0).contains(&number(&report["bubbles_disturbed_per_step"])), "{report}");
    assert!((1.0..=101.0).contains(&number(&report["bubble_contacts_per_step"])), "{report}");
    for name in ["fields", "solids"] {
        assert!(list(&report["phases"]).iter().any(|phase| phase["name"] == name), "{report}");
    }
}
