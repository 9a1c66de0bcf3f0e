//! The kernel that pops bubbles at the surface.

use super::advance::Conditions;
use super::page::{Page, STRIP};
use super::reader::{Medium, Reader, Stages};
use crate::lanes::{Float, Group, Lanes, Mask};

/// Ends the bubbles that are at the surface, and counts them.
#[inline(always)]
pub(super) fn pop<L: Lanes>(
    lanes: L,
    page: &mut Page,
    medium: Medium<'_>,
    step: &Conditions,
    stages: &mut Stages,
) -> usize {
    let (mut reader, mut popped) = (Reader::new(lanes, page, medium, step.time, stages), 0);
    for blocks in page.strips() {
        let (columns, mut surfaced) = (page.columns(), [0; STRIP]);
        let strip = columns.strip(blocks.clone());
        reader.read(lanes, strip);
        for (index, block) in strip.blocks() {
            lanes.prefetch(columns.blocks.get(blocks.end + index));
            for at in Group::all(lanes) {
                let height = reader.state(at, block, index).position.y;
                surfaced[index] |= (!height.below(step.water.ceiling())).to_bitmask() << at.first();
            }
        }
        for (block, lanes) in blocks.zip(surfaced).filter(|&(_, lanes)| lanes != 0) {
            popped += page.kill(block, lanes);
        }
    }
    popped
}
