//! Pinned results of the built-in scenes, which show any change to the simulation.
//!
//! These are regression values, not expected ones. A commit that changes one must say why. The
//! checksum also changes with the layout of the state; the report changes only with the results.

use crate::support::*;

/// Each scene's checksum, and the CRC-32 of the rest of its report.
const PINNED: [(&str, &str, u32); 8] = [
    ("aqua", "5e61907a71dfe221", 0x76fb4e89),
    ("fountain", "884c022c934554f8", 0x9ed733a4),
    ("swirl", "1e5dc565086ec88b", 0x409904d3),
    ("salvo", "63abeba889e7bc2d", 0x5650def6),
    ("escort", "ea81872f17cc96e2", 0xc913a3c1),
    ("hunt", "3f6f5fc4920dfb8e", 0x2898628f),
    ("maelstrom", "07a99285bc2232a5", 0x917e6e50),
    ("canyon", "9a556eb9c6197d58", 0x02236895),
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
