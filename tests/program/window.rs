//! `wakeline demo`, on a display of its own, with real keys.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::support::*;

struct Display {
    server: Child,
    name: String,
    folder: Folder,
}

impl Drop for Display {
    fn drop(&mut self) {
        signal(&self.server, "TERM");
        self.server.wait().unwrap();
    }
}

impl Display {
    fn open() -> Option<Self> {
        Command::new("xdotool").arg("version").output().ok()?;
        let arguments =
            ["-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp", "-noreset"];
        let mut server = Command::new("Xvfb")
            .args(arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .ok()?;
        let number = BufReader::new(server.stdout.take()?).lines().next()?.ok()?;
        Some(Self { server, name: format!(":{number}"), folder: Folder::new() })
    }

    fn start(&self, flags: &str) -> Child {
        let line = format!("demo --size 320x200 --json out.json {flags}");
        self.folder
            .command(PROGRAM)
            .env("DISPLAY", &self.name)
            .args(line.split_whitespace())
            .spawn()
            .unwrap()
    }

    fn report(&self, demo: Child) -> Value {
        assert!(Ended::from(demo.wait_with_output().unwrap()).ok().contains("frames in"));
        self.folder.read_json("out.json")
    }

    fn xdotool(&self, line: &str) {
        assert!(
            self.folder
                .command("xdotool")
                .env("DISPLAY", &self.name)
                .args(line.split(' '))
                .output()
                .unwrap()
                .status
                .success()
        );
    }

    /// Presses the screenshot key until a new file shows that all earlier keys have been read.
    fn wait_for_a_frame(&self, demo: &mut Child) {
        let before = self.folder.file_count();
        while self.folder.file_count() == before {
            assert!(demo.try_wait().unwrap().is_none(), "the demo has ended");
            self.xdotool("mousemove 100 100 key k");
            std::thread::sleep(Duration::from_millis(200));
        }
    }
}

macro_rules! display {
    () => {
        match Display::open() {
            Some(display) => display,
            None => return leave_out("Xvfb and xdotool"),
        }
    };
}

#[test]
fn keys_change_the_view_launch_a_torpedo_and_work_the_stress_tool() {
    let display = display!();
    let mut demo = display.start("--seconds 300 --bubbles 4k --simd scalar --threads 1");
    display.wait_for_a_frame(&mut demo);
    display.xdotool("key space v v l 6 6 b c g period p");
    display.xdotool("search --name Wakeline windowsize 400 300");
    display.wait_for_a_frame(&mut demo);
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
fn the_autopilot_flies_the_same_flight_at_any_frame_rate() {
    let display = display!();
    let [first, second] = ["--no-vsync --hide dome,stats", "--draw-budget 100"]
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
        &serde_json::from_str(include_str!("../fixtures/format-1/demo.json")).unwrap(),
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
    let scene = include_str!("../../assets/aqua.toml").to_owned() + &steers.collect::<String>();
    display.folder.write("steered.toml", scene);
    let flags = "steered.toml --autopilot --frames 600 --no-vsync --hide dome,stats --bubbles 0";
    let report = display.report(display.start(flags));
    // A shot every 4 s for 10 s.
    assert!(number(&report["launches"]) >= 2.0, "{report}");
}

#[test]
fn case_22_work_and_waiting_are_shown_apart() {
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
fn case_20_time_asleep_is_lost_and_not_simulated() {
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
