//! Counting deaths, and giving back the room of the dead.

use super::page::{ColumnsMut, Page, Roll, SMALLEST_PAGE, Size};
use super::pool::Pool;
use super::style::Clock;
use crate::lanes::{BLOCK, Float, Group, Lanes, Mask, set_lanes};

/// A page is compacted when it has one hole for this many bubbles.
const BUBBLES_PER_HOLE: u32 = 8;
/// It must have had them for this many seconds. Most pages with many holes are about to empty by
/// themselves.
const PATIENCE: f64 = 0.45;

/// A bitmask of the first `blocks` of a roll in which a bubble may have reached its lifetime.
#[inline(always)]
fn due_blocks<L: Lanes>(lanes: L, roll: &Roll, blocks: usize, now: u32) -> u32 {
    let mut later = 0;
    for at in Group::all(lanes) {
        later |= Clock::ticks_left(at.load(&roll.next_deaths), now).above(0.0).to_bitmask()
            << at.first();
    }
    !later & ((1 << blocks) - 1)
}

/// Ends the bubbles that have reached their lifetime by `time`, and counts them.
#[inline(always)]
pub(super) fn reap<L: Lanes>(lanes: L, page: &mut Page, time: f64) -> usize {
    let (now, never, mut died) = (page.clock.ticks(time), lanes.splat(Clock::FAR_OFF), 0);
    let ColumnsMut { rolls, blocks, .. } = page.columns_mut();
    for (roll, blocks) in rolls.iter_mut().zip(blocks.chunks(BLOCK)) {
        for index in set_lanes(due_blocks(lanes, roll, blocks.len(), now)) {
            let (mut young, mut next) = (0, never);
            for at in Group::all(lanes) {
                let left = Clock::ticks_left(at.load(&blocks[index].death), now);
                young |= left.above(0.0).to_bitmask() << at.first();
                next = next.min(left.when(left.above(0.0), never));
            }
            died += (roll.alive[index] & !young as u16).count_ones();
            roll.alive[index] &= young as u16;
            roll.next_deaths.0[index] = Clock::just_before(now, next.least_lane());
        }
    }
    // A page that has had deaths will most likely have more in the next step.
    let mut soonest = never;
    for roll in rolls.iter().filter(|_| died == 0) {
        for at in Group::all(lanes) {
            soonest = soonest.min(Clock::ticks_left(at.load(&roll.next_deaths), now));
        }
    }
    let next_death =
        if died > 0 { time } else { page.clock.no_later_than(time, soonest.least_lane()) };
    page.next_death = next_death.max(time.next_up());
    page.alive -= died;
    died as usize
}

impl Page {
    /// Asks for what [`reap`] will read, once the rolls have come.
    #[inline(always)]
    pub fn prefetch_deaths<L: Lanes>(&self, lanes: L, time: f64) {
        let (columns, now) = (self.columns(), self.clock.ticks(time));
        for (roll, blocks) in columns.rolls.iter().zip(columns.blocks.chunks(BLOCK)) {
            for index in set_lanes(due_blocks(lanes, roll, blocks.len(), now)) {
                lanes.prefetch(blocks.get(index).map(|block| &block.death));
            }
        }
    }

    /// For a page with bubbles left. Closes the holes of one that has many, and moves it to less memory if it can. A page
    /// whose bubbles die in order never needs this.
    #[inline]
    pub fn tidy(&mut self, time: f64, pool: &Pool) {
        let columns = self.columns();
        let empty = self.live_blocks().take_while(|&block| columns.alive(block) == 0).count();
        self.first_block += empty as u32;
        let is_sparse = BUBBLES_PER_HOLE * self.holes() > self.alive
            && self.holes() >= SMALLEST_PAGE as u32
            && self.room(time) == 0;
        if !is_sparse {
            self.next_tidying = time + PATIENCE;
        }
        let is_mostly_empty = is_sparse && 3 * (self.alive as usize) < self.size.lanes;
        if time < self.next_tidying && !is_mostly_empty {
            return;
        }
        self.next_tidying = time + PATIENCE;
        self.compact(time);
        let lanes = (self.len as usize).next_power_of_two().max(SMALLEST_PAGE);
        let size = Size { lanes, ..self.size };
        if lanes < self.size.lanes
            && let Some(memory) = pool.take_under(size, 2 * size.columns() - 2)
        {
            pool.give_back(self.move_to(memory, size));
        }
    }
}
