//! `wakeline demo`, on a display of its own, with real keys.

use std::time::Duration;

use serde_json::Value;

use super::display::*;
use super::pixels::*;
use crate::support::*;

#[test]
fn keys_change_the_view_launch_a_torpedo_and_work_the_stress_tool() {
    let display = display!();
    let mut demo = display.start("--seconds 300 --bubbles 4k --simd scalar --threads 1");
    display.wait_for_a_frame(&mut demo);
    display.xdotool("key space v v l 6 6 b c g period p");
    display.xdotool("search --name Wakeline windowsize 400 300");
    display.wait_until(&mut demo, |shown| shown.width == 400);
    display.xdotool("key Escape");
    let report = display.report(demo);
    let expected = serde_json::json!({ "view": "first_person", "follow": "rigid", "launches": 1, "cameras": 8, "simd": "wide", "size": [400, 300] });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(key, value)| assert_eq!(&report[key], value, "{key}"));
}

#[test]
fn by_default_the_demo_chooses_a_budget_and_keeps_to_it() {
    let display = display!();
    let report = display.report(display.start("--bubbles 1M --autopilot --frames 3"));
    assert_eq!(report["auto_budget"], true);
    // It starts at 20,000 on a software driver, and has judged no frames yet.
    assert!((16_000.0..=20_000.0).contains(&number(&report["drawn"])), "{report}");
    assert!(number(&report["in_view"]) > 2.0 * number(&report["draw_budget"]), "{report}");
}

#[test]
fn find_max_gives_the_counts_alive_and_drawn_or_says_that_none_fit() {
    let display = display!();
    let demo = display.start("fountain --find-max --hide caustics,dome,shadows");
    let said = Ended::from(demo.wait_with_output().unwrap()).ok();
    let answer = &display.folder.read_json("out.json")["find_max"];
    let [alive, drawn] = ["alive", "drawn"].map(|key| number(&answer[key]));
    assert_eq!((&answer["quantity"], number(&answer["hz"]).round()), (&"bubbles".into(), 60.0));
    assert!(drawn <= 1.02 * alive && (alive == 0.0) == (drawn == 0.0), "{answer}");
    assert!(said.contains(if alive > 0.0 { "bubbles drawn" } else { "None fit" }), "{said}");
}

#[test]
fn the_autopilot_flies_the_same_flight_at_any_frame_rate() {
    let display = display!();
    let [first, second] = ["--no-vsync --hide dome,stats --draw-budget off", "--draw-budget 100"]
        .map(|flags| display.report(display.start(&format!("--autopilot --seconds 1.5 {flags}"))));
    assert_eq!((&first["checksum"], &first["steps"]), (&second["checksum"], &Value::from(90)));
    assert!(
        number(&second["drawn"]) <= 100.0
            && number(&second["in_view"]) > 100.0
            && first["drawn"] == first["in_view"]
    );
    assert_eq!(
        list(&first["per_second"]).iter().map(|second| number(&second["frames"])).sum::<f64>(),
        number(&first["frames"])
    );
    crate::stored::assert_keeps_fields(
        &serde_json::from_str(include_str!("../../fixtures/format-1/demo.json")).unwrap(),
        &first,
        "demo",
    );
}

#[test]
fn a_scenes_steer_action_does_not_take_the_helm_from_the_autopilot() {
    let display = display!();
    // One a second, so that some fall in the warm-up and some in the flight.
    let steers =
        (8..200).map(|at| format!("[[action]]\nat = {at}\ndo = 'steer'\non = 'nautilus'\n"));
    let scene = include_str!("../../../assets/aqua.toml").to_owned() + &steers.collect::<String>();
    display.folder.write("steered.toml", scene);
    let flags = "steered.toml --autopilot --frames 600 --no-vsync --hide dome,stats --bubbles 0";
    let report = display.report(display.start(flags));
    // A shot every 4 s for 10 s.
    assert!(number(&report["launches"]) >= 2.0, "{report}");
}

#[test]
fn work_and_waiting_are_shown_apart() {
    let display = display!();
    let report = display.report(display.start("fountain --frames 20"));
    let mean = |part: &str| number(&report[format!("{part}_ms")]["mean"]);
    assert_eq!(report["frames"], 20);
    assert!(
        (mean("work") + mean("wait") - mean("frame")).abs() < 1e-6
            && mean("simulate") > 0.0
            && mean("wait") > 0.0
    );
}

#[test]
fn time_asleep_is_lost_and_not_simulated() {
    let display = display!();
    let mut demo = display.start("--seconds 300 --autopilot");
    display.wait_for_a_frame(&mut demo);
    signal(&demo, "STOP");
    std::thread::sleep(Duration::from_secs(2));
    signal(&demo, "CONT");
    display.wait_for_a_frame(&mut demo);
    display.wait_for_a_frame(&mut demo);
    signal(&demo, "INT");
    let report = display.report(demo);
    assert!(
        number(&report["lost_seconds"]) > 1.8
            && number(&report["steps"]) / 60.0 < number(&report["seconds"]) - 1.7,
        "{report}"
    );
}

/// A ball of one colour in the middle of the picture, from `at` seconds on.
fn ball(color: &str, at: f32) -> String {
    let keys = format!("radius = 5\nlifetime = 9999\ncolor = '{color}'");
    let burst = bubble("a", [0.0, 0.0, -10.0], &keys).replace("count = 1", "count = 20");
    burst.replace("at = 0", &format!("at = {at}")) + EYE
}

#[test]
fn a_saved_file_is_reloaded_and_a_broken_one_shows_its_error_over_the_old_scene() {
    let display = display!();
    display.folder.write("mine.toml", ball("#f00", 0.0));
    let mut demo = display.start(&format!("mine.toml {BARE}"));
    display.wait_until(&mut demo, |shown| matches!(shown.at(160, 125), [50..=255, 0, 0]));

    display.folder.write("mine.toml", ball("#0f0", 0.0));
    display.wait_until(&mut demo, |shown| {
        matches!(shown.at(160, 125), [0, 50..=255, 0]) && shown.light(25, 100) == 0
    });

    display.folder.write("mine.toml", "[[body]]\nradius = ");
    display.wait_until(&mut demo, |shown| {
        shown.light(25, 100) > 0 && matches!(shown.at(160, 140), [0, 50..=255, 0])
    });

    // As an editor does that writes a new file and renames it.
    display.folder.write("new", ball("#00f", 0.0));
    std::fs::rename(display.folder.path("new"), display.folder.path("mine.toml")).unwrap();
    display.wait_until(&mut demo, |shown| shown.at(160, 125)[2] > 50 && shown.light(25, 100) == 0);
    display.xdotool("key Escape");
    let ended = Ended::from(demo.wait_with_output().unwrap());
    assert!(ended.err.contains("mine.toml: line 2"), "{}", ended.err);
    ended.ok();
}

#[test]
fn a_file_starts_at_time_0_or_at_from() {
    let display = display!();
    display.folder.write("mine.toml", ball("#fff", 1.0).replace("9999", "0.5"));
    for (flags, alive) in [("--frames 30", 0), ("--frames 75", 20), ("--frames 5 --from 1.1", 20)] {
        let report =
            display.report(display.start(&format!("mine.toml {BARE} --autopilot {flags}")));
        assert_eq!(report["alive"], alive, "{flags}");
    }
}

#[test]
fn keys_restart_the_scene_and_step_through_the_built_in_ones() {
    let display = display!();
    display.folder.write("mine.toml", ball("#fff", 0.3));
    let mut demo = display.start(&format!("mine.toml {BARE} --torpedoes 0"));
    display.wait_until(&mut demo, |shown| shown.light(160, 100) > 0);
    display.xdotool("key p BackSpace");
    display.wait_until(&mut demo, |shown| shown.lit().is_empty());
    display.xdotool("key Return Return");
    display.wait_for_a_frame(&mut demo);
    display.xdotool("key Escape");
    let second = wakeline::Scene::built_in().nth(1).unwrap().0;
    assert_eq!(display.report(demo)["scene"], second);
}

#[test]
fn the_wall_shows_what_another_camera_sees() {
    let display = display!();
    let away = "[[camera]]\nview = 'fixed'\nposition = [0, 0, 50]\nforward = [0, 0, 1]\n";
    display.folder.write("mine.toml", away.to_owned() + &ball("#f00", 0.0));
    let mut demo = display.start(&format!("mine.toml {BARE}"));
    display.wait_until(&mut demo, |shown| shown.lit().is_empty());
    display.xdotool("key i");
    // The first inset is 51 by 28 pixels, 2 in from the corner.
    display.wait_until(&mut demo, |shown| {
        matches!(shown.at(27, 184), [50..=255, 0, 0])
            && shown.lit().iter().all(|&(x, y)| x < 54 && y > 168)
    });
    display.xdotool("key Escape");
    display.report(demo);
}

#[test]
fn a_locked_target_is_marked_and_a_torpedo_homes_on_it() {
    let display = display!();
    // The hit's burst is the only source of bubbles, and the target is 27° off the bow.
    let scene = "[[submarine]]\nname = 's'\npilot = 'player'\nspeed = 0\nwake = { rate = 0 }\n\
        torpedo = { thrust = 20, turn_rate = 3, steer_after = 0, burst = 3000, trail = { rate = 0 } }\n\
        [[body]]\nposition = [20, 0, -40]\nradius = 2\n\
        [[camera]]\ntarget = 's'\nview = 'first_person'\nfov_degrees = 90";
    display.folder.write("mine.toml", scene);
    let mut demo = display.start("mine.toml --hide dome,fog,stats");
    let is_marked = |shown: &Picture| {
        shown.places().any(|(x, y)| {
            (199..221).contains(&x) && (89..94).contains(&y) && shown.at(x, y)[0] > 200
        })
    };
    display.wait_until(&mut demo, |shown| !shown.lit().is_empty() && !is_marked(shown));
    display.xdotool("key z");
    display.wait_until(&mut demo, is_marked);
    display.xdotool("key space");
    display.wait_until(&mut demo, |shown| {
        shown
            .places()
            .filter(|&(x, y)| x > 195 && shown.at(x, y)[2] > 120 && shown.at(x, y)[0] > 60)
            .count()
            > 30
    });
    display.xdotool("key Escape");
    assert_eq!(display.report(demo)["launches"], 1);
}

#[test]
fn changing_camera_blends() {
    let display = display!();
    display.folder.write("mine.toml", ball("#fff", 0.0) + EYE + "position = [8, 0, 0]");
    let mut demo = display.start(&format!("mine.toml {BARE},cameras"));
    let left_edge = |shown: &Picture| (0..WIDTH).find(|&x| shown.light(x, 100) > 0);
    display.wait_until(&mut demo, |shown| left_edge(shown) == Some(110));
    // Paused in the same frame, and stepped to half way: the eye has gone 4 m of the 8.
    display.xdotool("key p");
    display.wait_for_a_frame(&mut demo);
    signal(&demo, "STOP");
    display.xdotool(&format!("key p Tab{}", " period".repeat(36)));
    signal(&demo, "CONT");
    display.wait_until(&mut demo, |shown| left_edge(shown).is_some_and(|x| (60..=71).contains(&x)));
    display.xdotool("key p");
    display.wait_until(&mut demo, |shown| left_edge(shown) == Some(30));
    display.xdotool("key Escape");
    display.report(demo);
}
