//! Pinned results of the built-in scenes, which show any change to the simulation.
//!
//! These are regression values, not expected ones. A commit that changes one must say why. The
//! checksum also changes with the layout of the state; the report changes only with the results.

use crate::support::*;

/// Each scene's checksum, and the CRC-32 of the rest of its report.
const PINNED: [(&str, &str, u32); 8] = [
    ("aqua", "447bfd69fc59d9f8", 0xcd0c2ef8),
    ("fountain", "f03c1d5140b929cd", 0x9ed733a4),
    ("swirl", "808f7860eba53d88", 0xfa28d815),
    ("salvo", "addde6b1c362098f", 0xfc8ddb3d),
    ("escort", "75a472ff88fbe550", 0x215e3968),
    ("hunt", "14557ceeda9239c0", 0x87620423),
    ("maelstrom", "cfcf26959316b737", 0x5e39f182),
    ("canyon", "674d282d5a107c25", 0x40c83d71),
];

/// Long enough for launches, hits, blends and depth charges.
const FLAGS: &str = "--time 10 --hz 30 --list-bubbles";

#[test]
fn every_built_in_scene_gives_its_pinned_checksum_and_report() {
    let folder = Folder::new();
    let rows = wakeline::Scene::built_in().map(|(name, _)| {
        let report = folder.run(&format!("run {name} {FLAGS} --json -")).ok();
        // The checksums stand together, between the step count and the bubbles.
        let (head, rest) = report.split_once("\"checksum\"").unwrap();
        let (checksums, tail) = rest.split_once('}').unwrap();
        let checksum = checksums.split('"').nth(1).unwrap();
        row(name, checksum, crc32fast::hash([head, tail].concat().as_bytes()))
    });
    let found: String = rows.collect();
    let pinned: String = PINNED.iter().map(|&(name, sum, report)| row(name, sum, report)).collect();
    assert!(found == pinned, "the results are now:\n{found}");
}

fn row(name: &str, checksum: &str, report: u32) -> String {
    format!("    ({name:?}, {checksum:?}, {report:#010x}),\n")
}
