//! Counting deaths by age, and reclaiming the lanes of dead bubbles.

use super::page::{AliveMasks, ColumnsMut, Page, PageSize, Ranking, SMALLEST_PAGE};
use super::pool::Pool;
use crate::bubble::style::clock::PageClock;
use crate::lanes::{BLOCK, Float, Group, Lanes, Mask, iter_set_bits};

/// A page is compacted when it has one hole for this many bubbles.
const BUBBLES_PER_HOLE: u32 = 8;
/// A page must have been sparse for this many seconds before it is compacted, because most sparse
/// pages are about to empty anyway.
const COMPACTION_DELAY: f64 = 0.45;

/// A bitmask of the blocks, among the first `blocks` of `masks`, in which a bubble may have reached
/// its lifetime.
#[inline(always)]
fn due_blocks<L: Lanes>(lanes: L, masks: &AliveMasks, blocks: usize, now: u32) -> u32 {
    let mut later = 0;
    for at in Group::all(lanes) {
        later |= PageClock::ticks_left(at.load(&masks.next_deaths), now).above(0.0).to_bitmask()
            << at.first();
    }
    !later & ((1 << blocks) - 1)
}

/// Kills the bubbles that have reached their lifetime by `time`, and counts them.
#[inline(always)]
pub(crate) fn expire<L: Lanes>(lanes: L, page: &mut Page, time: f64) -> usize {
    let now = page.clock.ticks(time);
    let never = lanes.splat(PageClock::FAR_OFF);
    let mut died = 0;
    let ColumnsMut { all_masks, blocks, .. } = page.columns_mut();
    for (masks, blocks) in all_masks.iter_mut().zip(blocks.chunks(BLOCK)) {
        for index in iter_set_bits(due_blocks(lanes, masks, blocks.len(), now)) {
            let mut young = 0;
            let mut next = never;
            for at in Group::all(lanes) {
                let left = PageClock::ticks_left(at.load(&blocks[index].death), now);
                young |= left.above(0.0).to_bitmask() << at.first();
                next = next.min(left.when(left.above(0.0), never));
            }
            died += (masks.alive[index] & !young as u16).count_ones();
            masks.alive[index] &= young as u16;
            masks.next_deaths.0[index] = PageClock::just_before(now, next.least_lane());
        }
    }
    // A page that has had deaths will most likely have more in the next step.
    let mut soonest = never;
    if died == 0 {
        for masks in all_masks.iter() {
            for at in Group::all(lanes) {
                soonest = soonest.min(PageClock::ticks_left(at.load(&masks.next_deaths), now));
            }
        }
    }
    let next_death =
        if died > 0 { time } else { page.clock.no_later_than(time, soonest.least_lane()) };
    page.next_death = next_death.max(time.next_up());
    page.alive -= died;
    died as usize
}

impl Page {
    /// Prefetches the death times that [`expire`] will read. The masks should have been prefetched
    /// before.
    #[inline(always)]
    pub fn prefetch_deaths<L: Lanes>(&self, lanes: L, time: f64) {
        let columns = self.columns();
        let now = self.clock.ticks(time);
        for (masks, blocks) in columns.all_masks.iter().zip(columns.blocks.chunks(BLOCK)) {
            for index in iter_set_bits(due_blocks(lanes, masks, blocks.len(), now)) {
                lanes.prefetch(blocks.get(index).map(|block| &block.death));
            }
        }
    }

    /// Closes the holes of a page that has many, and moves it to less memory if it can. The page
    /// must have live bubbles. A page whose bubbles die in order never needs this.
    #[inline]
    pub fn compact_if_sparse(&mut self, time: f64, pool: &Pool) {
        let columns = self.columns();
        let empty = self.live_blocks().take_while(|&block| columns.alive(block) == 0).count();
        self.first_block += empty as u32;
        let is_sparse = BUBBLES_PER_HOLE * self.holes() > self.alive
            && self.holes() >= SMALLEST_PAGE as u32
            && self.room(time) == 0;
        if !is_sparse {
            self.next_compaction = time + COMPACTION_DELAY;
        }
        let is_mostly_empty = is_sparse && 3 * (self.alive as usize) < self.size.lanes;
        if time < self.next_compaction && !is_mostly_empty {
            return;
        }
        self.next_compaction = time + COMPACTION_DELAY;
        self.compact(time);
        let fewest = PageSize::fewest_lanes(self.ranking != Ranking::Variants);
        let lanes = (self.len as usize).next_power_of_two().max(fewest);
        let size = PageSize { lanes, ..self.size };
        if lanes < self.size.lanes
            && let Some(memory) = pool.take_under(size, size.columns() * 3 / 2)
        {
            pool.give_back(self.move_to(memory, size));
        }
    }
}
