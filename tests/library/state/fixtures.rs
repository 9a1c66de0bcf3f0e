//! Runs that a release saved open with the values that it gave, and go on as it went on.

use std::path::PathBuf;

use wakeline::Stage;

use super::{describe, samples};
use crate::support::*;

/// `components` has a folder of its own, because the scripts resume the others with the program.
pub const FORMAT_1: [&str; 6] =
    ["held", "waiting-burst", "events", "replay", "plain", "library/components"];

/// Picks out two bubbles of `plain` that are born on its turning buoy. The release met a solid at the end
/// of a step, and not at the instant of contact.
const AFTER_A_CONTACT: &str = "age=0.24032044 lifetime=0.4 ";

/// Picks out the homing torpedoes of `plain` with their trails, and the bubbles of those. The release led its
/// targets too little.
const HOMING: [&str; 6] = ["24v1", "25v1", "34v1", "35v1", "36v1", "37v1"];
const OF_A_HOMING_TRAIL: &str = " lifetime=0.8 ";

/// The lines of a fixture's text that must agree with the release to this tolerance.
fn lines_with(tolerance: f64, name: &str, text: &str) -> String {
    let mut homes = false;
    let lines = text.lines().filter(|line| {
        if !line.starts_with(' ') {
            homes = HOMING.iter().any(|entity| line.starts_with(&format!("entity {entity} ")))
                || line.starts_with("bubble ") && line.contains(OF_A_HOMING_TRAIL);
        }
        let usual = if line.contains(AFTER_A_CONTACT) { 5e-3 } else { 1e-3 };
        tolerance == if homes && name == "plain" { 0.05 } else { usual }
    });
    lines.collect::<Vec<_>>().join("\n")
}

pub fn fixture(name: &str) -> Vec<u8> {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/saved-1");
    std::fs::read(folder.join(name)).unwrap()
}

/// The two texts are equal, except that their decimal numbers may differ by `tolerance`.
#[track_caller]
pub fn assert_same_values(expected: &str, found: &str, tolerance: f64, name: &str) {
    let words = |line: &str| line.split([' ', ',', '=', '(', ')']).map(String::from).collect();
    let is_near = |(a, b): (&String, &String)| {
        let numbers = a.parse::<f64>().ok().zip(b.parse::<f64>().ok());
        a == b || numbers.is_some_and(|(a, b)| (a - b).abs() <= tolerance)
    };
    for (expected, found) in expected.lines().zip(found.lines()) {
        let [a, b]: [Vec<String>; 2] = [expected, found].map(words);
        let is_same = a.len() == b.len() && a.iter().zip(&b).all(is_near);
        assert!(is_same, "{name}\nexpected: {expected}\n   found: {found}");
    }
    assert_eq!(expected.lines().count(), found.lines().count(), "{name}");
}

/// Leaves out the motion of cameras in a blend. The release blended from a frozen picture, and did not keep
/// the subject in view.
fn without_blends(text: String) -> String {
    let mut is_blending = false;
    let kept = text.lines().filter_map(|line| {
        if let Some((entity, _)) =
            line.split_once(" velocity=").filter(|_| line.starts_with("entity "))
        {
            let (_, other) = line.split_once("blend_target=").unwrap();
            is_blending = other != "None";
            return Some(if is_blending { format!("{entity} {other}") } else { line.to_owned() });
        }
        let is_motion =
            ["  pose ", "  midway ", "  lens "].iter().any(|start| line.starts_with(start));
        (!(is_blending && is_motion)).then(|| line.to_owned())
    });
    kept.collect::<Vec<_>>().join("\n")
}

#[test]
fn a_blend_of_format_1_goes_on_with_no_jump_and_ends_on_time() {
    let mut stage = Stage::resume(samples::host(), &fixture("plain.run")).unwrap();
    let sim = stage.sim_mut();
    let (camera, other) =
        sim.cameras().find_map(|camera| Some((camera, sim.blend_target(camera)?))).unwrap();
    let before = sim.pose(camera).unwrap();
    sim.step(1e-4).unwrap();
    assert_near(sim.pose(camera).unwrap().position, before.position, 0.01);
    assert_near(sim.pose(camera).unwrap().forward(), before.forward(), 1e-3);
    run(sim, 1.0, 60.0);
    assert!(position(sim, camera).distance(position(sim, other)) > 0.1);
    run(sim, 0.8, 60.0);
    assert_near(position(sim, camera), position(sim, other), 1e-3);
}

#[test]
fn format_1_opens_whole_and_goes_on_as_its_release_did() {
    for name in FORMAT_1 {
        let text = |ending: &str| String::from_utf8(fixture(&format!("{name}{ending}"))).unwrap();
        let mut stage = Stage::resume(samples::host(), &fixture(&format!("{name}.run"))).unwrap();
        assert_same_values(&text(".txt"), &describe::now(&stage), 0.0, name);
        let later = [text("-later.txt"), describe::next_second(&mut stage)].map(without_blends);
        for tolerance in [1e-3, 5e-3, 0.05] {
            let [expected, found] = later.each_ref().map(|text| lines_with(tolerance, name, text));
            assert_same_values(&expected, &found, tolerance, name);
        }
    }
}

#[test]
fn every_kind_of_state_resumes_bit_for_bit() {
    for (name, contents, mut original) in samples::all() {
        let mut resumed = Stage::resume(samples::host(), &contents).unwrap();
        assert_same_values(&describe::now(&original), &describe::now(&resumed), 0.0, name);
        let [expected, found] = [&mut original, &mut resumed].map(describe::next_second);
        assert_same_values(&expected, &found, 0.0, name);
        assert_eq!(resumed.sim().checksums(), original.sim().checksums(), "{name}");
    }
}
