//! Runs that a release saved open with the values that it gave, and go on as it went on.

use std::path::PathBuf;

use wakeline::Stage;

use super::{describe, samples};

/// `components` has a folder of its own, because the scripts resume the others with the program.
pub const FORMAT_1: [&str; 6] =
    ["held", "waiting-burst", "events", "replay", "plain", "library/components"];

/// Picks out two bubbles of `plain` that are born on its turning buoy. The release met a solid at the end
/// of a step, and not at the instant of contact.
const AFTER_A_CONTACT: &str = "age=0.24032044 lifetime=0.4 ";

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

#[test]
fn format_1_opens_whole_and_goes_on_as_its_release_did() {
    for name in FORMAT_1 {
        let text = |ending: &str| String::from_utf8(fixture(&format!("{name}{ending}"))).unwrap();
        let mut stage = Stage::resume(samples::host(), &fixture(&format!("{name}.run"))).unwrap();
        assert_same_values(&text(".txt"), &describe::now(&stage), 0.0, name);
        let later = [text("-later.txt"), describe::next_second(&mut stage)];
        for (is_wanted, tolerance) in [(false, 1e-3), (true, 5e-3)] {
            let [expected, found] = later.each_ref().map(|text| {
                let lines = text.lines().filter(|line| line.contains(AFTER_A_CONTACT) == is_wanted);
                lines.collect::<Vec<_>>().join("\n")
            });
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
