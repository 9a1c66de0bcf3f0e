//! Pinned results of the built-in scenes, which show any change to the simulation.
//!
//! These are regression values, not expected ones. A commit that changes one must say why. The
//! checksum also changes with the layout of the state; the report changes only with the results.

use crate::support::*;

/// Each scene's checksum, and the CRC-32 of the rest of its report.
const PINNED: [(&str, &str, u32); 8] = [
    ("aqua", "beabb5c723ea7bb6", 0xf3255fec),
    ("fountain", "f03c1d5140b929cd", 0x9ed733a4),
    ("swirl", "808f7860eba53d88", 0xfa28d815),
    ("salvo", "e4ecc949c3e02cfb", 0x08ecbfd5),
    ("escort", "5e14d9b6aa243b8d", 0x215e3968),
    ("hunt", "74b62f9b62d4c6ef", 0xa7487948),
    ("maelstrom", "57c9989bdf692508", 0x5e39f182),
    ("canyon", "2cec2fbf039f9ac6", 0x4a35287b),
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
