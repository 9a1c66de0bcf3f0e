//! Which lanes of a page held a bubble at some instant in the last step.
//!
//! A bubble that reaches its lifetime keeps its lane until the next step, and its time of death tells
//! whether it was still alive. One that is killed early is given a time of death before the step.

use super::page::{BubbleBlock, Columns, Page, WHOLE_BLOCK};
use crate::bubble::style::clock::PageClock;
use crate::lanes::{BLOCK, Float, Group, Lanes, Mask};

#[derive(Clone, Copy)]
pub(crate) struct Presence {
    /// The instant, in the page's ticks. `None` if no bubble has died since.
    tick: Option<u32>,
    first_block: u32,
    len: u32,
}

impl Presence {
    /// `time` is `None` for the bubbles that are alive now.
    #[inline(always)]
    pub fn of(page: &Page, time: Option<f64>) -> Self {
        let tick = time.map(|time| page.clock.ticks(time));
        Self { tick, first_block: page.first_block, len: page.len }
    }

    /// A bitmask of the lanes of a block that had not died by the instant.
    #[inline(always)]
    pub fn in_block<L: Lanes>(self, lanes: L, columns: Columns<'_>, block: usize) -> u32 {
        let alive = columns.alive(block);
        if self.tick.is_none() || alive == WHOLE_BLOCK {
            return alive;
        }
        alive | self.not_yet_dead(lanes, &columns.blocks[block], block)
    }

    /// The lanes of the block with this number whose deaths come after the instant.
    #[inline(always)]
    pub fn not_yet_dead<L: Lanes>(self, lanes: L, block: &BubbleBlock, number: usize) -> u32 {
        let Some(tick) = self.tick.filter(|_| number >= self.first_block as usize) else {
            return 0;
        };
        let mut young = 0;
        for at in Group::all(lanes) {
            let left = PageClock::ticks_left(at.load(&block.death), tick);
            young |= left.above(0.0).to_bitmask() << at.first();
        }
        young & WHOLE_BLOCK >> ((number + 1) * BLOCK).saturating_sub(self.len as usize)
    }
}
