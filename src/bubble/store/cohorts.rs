//! Thinning ranks that can be found without reading any bubble.
//!
//! Thinning keeps the bubbles of low rank. Sixteen consecutive births of a busy emitter, called a
//! cohort, are a fair sample of it, so they share a rank. That rank follows from the cohort's number
//! and its page's serial number. A cohort is one block until the page is compacted. From then on,
//! the page lists the lane at which each cohort starts.

use std::num::Wrapping;
use std::ops::Range;

use super::page::{COHORTS, Page, Ranking};
use crate::lanes::{BLOCK, Bits, Float};
use crate::random::scramble;

/// A bit for each cohort, or for each block, of a page.
pub(crate) type PageMask = u128;

/// Reversing the bits of the cohorts' numbers spreads any range of ranks evenly over a page.
const fn reversed(number: usize) -> usize {
    number.reverse_bits() >> (usize::BITS - COHORTS.ilog2())
}

/// For each count, the cohorts whose reversed numbers are under it.
const FIRST_REVERSED: [PageMask; COHORTS + 1] = {
    let mut masks = [0; COHORTS + 1];
    let mut count = 0;
    while count < COHORTS {
        masks[count + 1] = masks[count] | 1 << reversed(count);
        count += 1;
    }
    masks
};

/// The least rank among the cohorts of the pages with these serial numbers.
#[inline(always)]
pub(crate) fn least_rank<F: Float>(serial: F::Bits) -> F {
    let bits = scramble(serial);
    F::from_int(bits & bits.constant(0xffff)) * (1.0 / (COHORTS << 16) as f32)
}

/// The ranks of one page's cohorts. They are evenly spaced in `0..1`, from a random start.
#[derive(Clone, Copy)]
pub(crate) struct CohortRanks {
    /// The reversed number of the cohort with the least rank.
    first: usize,
    least: f32,
}

impl CohortRanks {
    #[inline(always)]
    pub fn of(page: &Page) -> Self {
        let serial = Wrapping(page.serial);
        Self { first: (scramble(serial).0 >> 16) as usize % COHORTS, least: least_rank(serial) }
    }

    #[inline(always)]
    pub fn rank(self, cohort: usize) -> f32 {
        let place = (reversed(cohort) + COHORTS - self.first) % COHORTS;
        self.least + place as f32 / COHORTS as f32
    }

    /// The cohorts whose rank is no more than `keep`.
    #[inline(always)]
    pub fn up_to(self, keep: f32) -> PageMask {
        let count = (((keep - self.least) * COHORTS as f32 + 1.0) as usize).min(COHORTS);
        let end = self.first + count;
        let wrapped = FIRST_REVERSED[end.saturating_sub(COHORTS)];
        FIRST_REVERSED[end.min(COHORTS)] & !FIRST_REVERSED[self.first] | wrapped
    }
}

impl Page {
    /// The lanes that a cohort's live bubbles are among.
    #[inline(always)]
    pub fn cohort_lanes(&self, cohort: usize) -> Range<usize> {
        let len = self.len as usize;
        let start = |cohort: usize| match self.cohort_starts().get(cohort) {
            Some(&start) => start.into(),
            None => len.min(cohort * BLOCK),
        };
        start(cohort)..start(cohort + 1)
    }

    /// How many bubbles of each cohort are alive.
    pub fn cohort_sizes(&self) -> [u8; COHORTS] {
        let columns = self.columns();
        std::array::from_fn(|cohort| {
            let parts = block_parts(self.cohort_lanes(cohort));
            parts.map(|(block, lanes)| (columns.alive(block) & lanes).count_ones() as u8).sum()
        })
    }

    /// Records the cohorts of a page that has no holes.
    pub fn set_cohort_sizes(&mut self, sizes: &[u8]) {
        self.ranking = Ranking::ListedCohorts;
        let mut next = 0;
        for (start, &size) in self.cohort_starts_mut().iter_mut().zip(sizes) {
            *start = next;
            next += u16::from(size);
        }
    }

    /// Closes the holes, keeping the order and the ranks. The page takes no more births.
    pub fn compact(&mut self, time: f64) {
        let sizes = (self.ranking != Ranking::Variants).then(|| self.cohort_sizes());
        self.close_holes(time);
        if let Some(sizes) = sizes {
            self.set_cohort_sizes(&sizes);
        }
    }
}

/// Each block that a range of lanes overlaps, with a bitmask of the lanes in it.
#[inline(always)]
pub(crate) fn block_parts(lanes: Range<usize>) -> impl Iterator<Item = (usize, u32)> {
    (lanes.start / BLOCK..lanes.end.div_ceil(BLOCK)).map(move |block| {
        let under = |lane: usize| (1_u32 << lane.saturating_sub(block * BLOCK).min(BLOCK)) - 1;
        (block, under(lanes.end) & !under(lanes.start))
    })
}

/// The numbers of the bits that are set, lowest first.
#[inline(always)]
pub(crate) fn iter_page_mask(mut mask: PageMask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let number = (mask != 0).then(|| mask.trailing_zeros() as usize % COHORTS);
        mask &= mask.wrapping_sub(1);
        number
    })
}
