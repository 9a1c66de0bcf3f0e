//! The kernel that pops bubbles at the surface.

use crate::bubble::conditions::Conditions;
use crate::bubble::evaluate::{Environment, Evaluator, StripBuffers};
use crate::bubble::store::page::{Page, STRIP};
use crate::lanes::{Float, Group, Lanes, Mask};

/// Kills the page's bubbles that have reached the surface, and counts them.
#[inline(always)]
pub(crate) fn pop<L: Lanes>(
    lanes: L,
    page: &mut Page,
    environment: Environment<'_>,
    step: &Conditions,
    buffers: &mut StripBuffers,
) -> usize {
    let mut evaluator = Evaluator::new(lanes, page, environment, step.time, buffers);
    let mut popped = 0;
    for blocks in page.strips() {
        let columns = page.columns();
        let mut surfaced = [0; STRIP];
        let strip = columns.strip(blocks.clone());
        evaluator.read(lanes, strip);
        for (index, block) in strip.blocks() {
            lanes.prefetch(columns.blocks.get(blocks.end + index));
            for at in Group::all(lanes) {
                let height = evaluator.state(at, block, index).position.y;
                surfaced[index] |= (!height.below(step.water.ceiling())).to_bitmask() << at.first();
            }
        }
        for (block, lanes) in blocks.zip(surfaced).filter(|&(_, lanes)| lanes != 0) {
            popped += page.kill(block, lanes, step.time);
        }
    }
    popped
}
