use serde_json::json;

use crate::support::*;

const RANGE: &str = "
body = [{ name = 'probe', velocity = [0, 0, -2] }, { name = 'buoy', position = [1, 0, -12], radius = 3 }]
submarine = [{ name = 'sub', wake = { rate = 0 }, torpedo = { burst = 0, trail = { rate = 0 } } }]
emitter = [{ name = 'jet', on = 'probe', rate = 10, lifetime = 2.5, acceleration = [0, 0, 0] }]
camera = [{ name = 'eye', target = 'probe', follow = 'rigid' }, { target = 'buoy' }]
action = [{ at = 0, do = 'fire', on = 'sub' }, { at = 1.5, do = 'despawn', on = 'buoy' }, { at = 1.5, do = 'fire', on = 'sub' }]
";

#[test]
fn the_report_holds_the_final_state_and_the_events() {
    let report =
        Folder::with("range.toml", RANGE).json("run range.toml --time 2 --hz 4 --list-bubbles");
    assert_eq!(
        (&report["format"], &report["time"], &report["steps"]),
        (&json!(1), &json!(2.0), &json!(8))
    );
    assert_eq!(
        report["entities"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["eye", "probe", "sub"]
    );
    assert_eq!(report["entities"]["eye"]["position"], json!([0.0, 2.0, 4.0]));
    assert_eq!(report["entities"]["sub"]["velocity"], json!([0.0, 0.0, -5.0]));
    let events: Vec<_> = list(&report["events"])
        .iter()
        .map(|event| (event["kind"].as_str().unwrap(), event["target"].as_str()))
        .collect();
    assert_eq!(
        events,
        [("launch", None), ("hit", Some("buoy")), ("launch", None), ("target_lost", Some("buoy"))]
    );
    assert_eq!(
        (list(&report["torpedoes"]).len(), number(&report["torpedoes"][0]["age"])),
        (1, 0.5)
    );
    assert_eq!(list(&report["bubbles"]["list"]).len(), 20);
    for bubble in list(&report["bubbles"]["list"]) {
        let age = number(&bubble["age"]);
        assert!((number(&bubble["position"][2]) + 2.0 * (2.0 - age)).abs() < 1e-5, "{bubble}");
        assert!((number(&bubble["alpha"]) - (2.5 - age).min(1.0)).abs() < 1e-5, "{bubble}");
    }
}

#[test]
fn steps_repeat_their_list_and_the_last_is_cut() {
    let folder = Folder::with("range.toml", RANGE);
    for (flags, steps, time) in [
        ("--time 1 --dt 0.1,0.3", 6, 1.0),
        ("--time 10", 600, 10.0),
        ("--time 0", 0, 0.0),
        ("--time 0.01", 1, 0.01),
    ] {
        let report = folder.json(&format!("run range.toml {flags}"));
        assert_eq!((&report["steps"], number(&report["time"])), (&json!(steps), time), "{flags}");
        assert!((number(&report["entities"]["probe"]["position"][2]) + 2.0 * time).abs() < 1e-5);
        assert!(report["bubbles"].get("list").is_none());
    }
}

#[test]
fn a_printed_scene_runs_like_the_built_in_one() {
    let folder = Folder::new();
    let names: Vec<String> = folder
        .run("scenes")
        .ok()
        .lines()
        .map(|line| line.split(' ').next().unwrap().to_owned())
        .collect();
    assert_eq!(
        names,
        ["aqua", "fountain", "swirl", "salvo", "escort", "hunt", "maelstrom", "canyon"]
    );
    for name in names {
        folder.write("copy.toml", folder.run(&format!("scenes {name}")).ok());
        assert_eq!(
            folder.json("run copy.toml --time 0.2")["checksum"],
            folder.json(&format!("run {name} --time 0.2"))["checksum"]
        );
    }
}

#[test]
fn the_report_tells_who_fired_a_hit_and_where_a_dud_ended() {
    let scene = "body = [{ name = 'wall', position = [0, 0, -10], solid = { box = [50, 50, 2] } }]
        submarine = [{ name = 's', team = 4, speed = 0 }]
        torpedo = [{ position = [9, 0, 5], arm_after = 3 }]
        action = [{ at = 0, do = 'fire', on = 's' }]";
    let report = Folder::with("wall.toml", scene).json("run wall.toml --time 3");
    let [.., hit, dud] = list(&report["events"]) else { panic!("{report}") };
    assert_eq!(
        [&hit["launcher"], &hit["team"], &hit["normal"]],
        [&json!("s"), &json!(4), &json!([0.0, 0.0, 1.0])]
    );
    assert_eq!([&dud["kind"], &dud["target"]], ["dud", "wall"]);
    assert!((number(&dud["position"][2]) + 8.0).abs() < 1e-3, "{dud}");
}

#[test]
fn the_report_has_locks_and_the_lens_that_each_camera_shows() {
    let scene = "body = [{ name = 'prey', position = [0, 0, -99], radius = 1 }]
        torpedo = [{ guidance = 'homing' }]
        camera = [{ name = 'a', view = 'fixed' }, { name = 'b', view = 'fixed', fov_degrees = 65 }]
        action = [{ at = 1, do = 'blend', on = 'a', to = 'b' }, { at = 1.5, do = 'despawn', on = 'prey' }]";
    let report = Folder::with("duel.toml", scene).json("run duel.toml --time 2 --hz 20");
    assert_eq!(
        ["a", "b"].map(|name| number(&report["entities"][name]["fov_degrees"])),
        [55.0, 65.0]
    );
    let locks = [("lock", 1.0), ("lock_lost", 1.5)]
        .map(|(kind, time)| json!({ "time": time, "kind": kind, "target": "prey" }));
    assert_eq!(list(&report["events"])[1..], locks);
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_that_outgrows_its_memory_exits_with_a_message() {
    let folder = Folder::with(
        "fleet.toml",
        "submarine = [{ count = 3000, pilot = 'auto', fire_interval = 0.01, reload = 0, wake = { rate = 0 } }]",
    );
    folder.write(
        "salvo.toml",
        "torpedo = [{ count = 100000, lifetime = 0.02, replace = true, trail = { rate = 0 } }]",
    );
    for (line, words) in [
        ("fountain --bubbles 5M --dt 1 --time 5 --save a.run", "cannot --save: out of memory"),
        ("fleet.toml --time 30", "out of memory"),
        ("salvo.toml --time 30 --json a.json", "not enough memory to list the events"),
    ] {
        folder.shell(&format!("ulimit -v 500000; $0 run {line} --threads 1")).fails(1, &[words]);
    }
    assert_eq!(folder.file_count(), 2);
}

#[test]
fn a_key_that_does_nothing_is_warned_of_and_the_run_goes_on() {
    let scene = "body = [{ name = 'v' }]\nemitter = [{ on = 'v', burst = 5, size = 2 }]";
    let ended = Folder::with("a.toml", scene).run("run a.toml --time 1 --json -");
    assert!(
        ended.err.contains("warning: a.toml: line 2: `size` does nothing without a `shape`"),
        "{}",
        ended.err
    );
    assert!(ended.out.contains("\"born\""));
}
