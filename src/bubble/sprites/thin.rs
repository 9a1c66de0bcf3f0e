//! Sharing a number of bubbles among the pages, by their importance.
//!
//! A page keeps the fraction `scale × importance` of its bubbles, or all of them. One scale serves all
//! pages, and is solved for.

use std::sync::atomic::Ordering;

use super::cull::{PageBlock, PageTable};
use super::source::Job;
use crate::bubble::pack::select::{ClipMask, OUTSIDE};
use crate::error::Result;
use crate::lanes::{BLOCK, Backend, Column, Float, Group, Lanes, Mask, dispatch, iter_set_bits};
use crate::tasks::make_room;

/// A scale at which every page keeps all its bubbles.
pub(super) const KEEP_ALL: f32 = 1e20;
const MOST_ITERATIONS: usize = 16;
/// In bubbles: what a job costs beside its own.
const COST_OF_A_JOB: u32 = 24;

/// The bubbles that a number is shared among.
#[derive(Clone, Copy)]
pub(super) enum Among {
    /// Those of the pages that the light reaches.
    Lit,
    /// Those of the pages that are at least partly in view.
    Candidates,
    /// Those that are estimated to be in view.
    Visible,
}

impl Among {
    /// The count and the importance of each page.
    #[inline(always)]
    fn columns(self, block: &PageBlock) -> (&Column, &Column) {
        match self {
            Self::Lit => (&block.lit, &block.light_importances),
            Self::Candidates => (&block.candidates, &block.importances),
            Self::Visible => (&block.visible, &block.importances),
        }
    }
}

impl PageTable {
    pub fn total(&self, among: Among) -> f32 {
        let mut sums = [0.0; BLOCK];
        for block in &self.blocks {
            sums.iter_mut().zip(among.columns(block).0.0).for_each(|(sum, count)| *sum += count);
        }
        sums.iter().sum()
    }

    /// The scale that keeps `wanted` of the counted bubbles.
    pub fn scale_for(&self, backend: Backend, among: Among, wanted: f32) -> f32 {
        if self.total(among) <= wanted {
            return KEEP_ALL;
        }
        // The number kept is concave in the scale, so Newton's method rises to the answer from 0.
        let mut scale = 0.0;
        for _ in 0..MOST_ITERATIONS {
            // Sums are kept for each of sixteen lanes, so that every back end adds in the same order.
            let [mut whole, mut slope] = [Column::default(); 2];
            dispatch!(backend, lanes => for block in &self.blocks {
                let (counts, importances) = among.columns(block);
                for at in Group::all(lanes) {
                    let count = at.load(counts);
                    let importance = at.load(importances);
                    let is_thinned = (importance * scale).below(1.0);
                    let sums = (at.load(&whole), at.load(&slope));
                    at.store(&mut whole, sums.0.when(is_thinned, sums.0 + count));
                    at.store(&mut slope, (sums.1 + count * importance).when(is_thinned, sums.1));
                }
            });
            let next =
                (wanted - whole.0.iter().sum::<f32>()) / slope.0.iter().sum::<f32>().max(1e-30);
            if next <= scale * 1.0005 {
                break;
            }
            scale = next.min(KEEP_ALL);
        }
        scale
    }

    /// Lists a job for each counted page that keeps any bubble at `scale`.
    pub fn list_jobs(
        &self,
        backend: Backend,
        among: Among,
        scale: f32,
        jobs: &mut Vec<Job>,
    ) -> Result<()> {
        jobs.clear();
        make_room(jobs, BLOCK * self.blocks.len());
        jobs.try_reserve(BLOCK * self.blocks.len())?;
        dispatch!(backend, lanes => self.push_jobs(lanes, among, scale, jobs));
        Ok(())
    }

    #[inline(always)]
    fn push_jobs<L: Lanes>(&self, lanes: L, among: Among, scale: f32, jobs: &mut Vec<Job>) {
        let mut cost_so_far = 0;
        let mut keeps = Column::default();
        for (number, block) in self.blocks.iter().enumerate() {
            let (counts, importances) = among.columns(block);
            let mut listed = 0;
            for at in Group::all(lanes) {
                let keep = (at.load(importances) * scale).at_most(1.0);
                let keeps_any = at.load(counts).above(0.0) & at.load(&block.least_ranks).lt(keep);
                listed |= keeps_any.to_bitmask() << at.first();
                at.store(&mut keeps, keep);
            }
            for lane in iter_set_bits(listed) {
                let keep = keeps.0[lane];
                let cost = (counts.0[lane] * keep) as u32 + COST_OF_A_JOB;
                cost_so_far += cost;
                let index = (number * BLOCK + lane) as u32;
                let clip = block.clips.0[lane] as ClipMask;
                jobs.push(Job { index, clip, keep, cost_so_far, cost, counted: 0.into() });
            }
        }
    }

    /// Estimates how many bubbles are in view from what a pass counted, for the pages that a side of
    /// the view crosses. A page that the pass skipped counts as none, which keeps the total unbiased.
    pub fn estimate_visible(&mut self, jobs: &[Job]) {
        for block in &mut self.blocks {
            for ((visible, candidates), clip) in
                block.visible.0.iter_mut().zip(block.candidates.0).zip(block.clips.0)
            {
                *visible = if clip > 0.0 { 0.0 } else { candidates };
            }
        }
        for job in jobs {
            let block = &mut self.blocks[job.index as usize / BLOCK];
            let lane = job.index as usize % BLOCK;
            if !matches!(block.clips.0[lane] as ClipMask, 0 | OUTSIDE) {
                block.visible.0[lane] = job.counted.load(Ordering::Relaxed) as f32 / job.keep;
            }
        }
    }
}
