//! What the passes read: jobs that yield bubbles a strip at a time, in parts that run in parallel.

use std::sync::atomic::AtomicU32;

use crate::bubble::pack::appearances::Appearances;
use crate::bubble::pack::presenter::ShownStrip;
use crate::bubble::pack::select::{ClipMask, LaneMask};
use crate::bubble::store::page::{STRIP, WHOLE_BLOCK};
use crate::bubble::store::pages::BUBBLES_PER_TASK;
use crate::bubble::style::presentation::Presentation;
use crate::lanes::{BLOCK, Column, Column3, iter_set_bits};
use crate::tasks::thread_count;

/// Enough parts to even out a slow core, and few enough for their lists of buckets to cost little.
const PARTS_PER_THREAD: usize = 4;
const MOST_PARTS: usize = 64;

/// The kept bubbles of one page, or of one chunk of instances.
pub(super) struct Job {
    pub index: u32,
    /// The sides of the view that its bubbles are tested against.
    pub clip: ClipMask,
    /// The fraction of its bubbles that are kept.
    pub keep: f32,
    /// The cost of this job with all before it, and alone, in bubbles.
    pub cost_so_far: u32,
    pub cost: u32,
    /// The sum of what the sink returned for its strips, in the last pass.
    pub counted: AtomicU32,
}

/// A strip of bubbles at the instant that is drawn.
#[derive(Default)]
pub(super) struct Evaluated {
    pub blocks: usize,
    /// The lanes that hold kept bubbles.
    pub marks: [LaneMask; STRIP],
    pub positions: [Column3; STRIP],
    /// These four are filled in only for [`Detail::Everything`].
    pub velocities: [Column3; STRIP],
    pub appearances: Appearances,
    /// Any bits that tell a bubble from the others, and never change.
    pub variants: [Column; STRIP],
    /// How many bubbles each stands for.
    pub weight: f32,
    /// `None` for plain bubbles.
    pub presentation: Option<Presentation>,
    pub shown: ShownStrip,
}

impl Evaluated {
    /// The index and the marks of each block that has any.
    #[inline(always)]
    pub fn marked_blocks(&self) -> impl Iterator<Item = (usize, u32)> + use<> {
        let blocks = (0..STRIP).zip(self.marks).take(self.blocks);
        blocks.filter(|&(_, marks)| marks != 0).map(|(index, marks)| (index, marks.into()))
    }
}

/// Adds the items of a block's marked lanes to `list`.
#[inline(always)]
pub(super) fn append_marked<T: Copy>(list: &mut Vec<T>, block: &[T; BLOCK], marks: u32) {
    if marks == WHOLE_BLOCK {
        list.extend_from_slice(block);
    } else {
        iter_set_bits(marks).for_each(|lane| list.push(block[lane % BLOCK]));
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    Positions,
    Everything,
}

/// Takes a strip, and returns how many of its bubbles are in view.
pub(super) type Sink<'a> = &'a mut dyn FnMut(&Evaluated) -> u32;

pub(super) trait Source: Sync {
    /// Hands the bubbles of `jobs` to `sink`, in order. The same jobs always give the same bits.
    fn read(&self, jobs: &[Job], detail: Detail, sink: Sink<'_>);
}

/// The cost of consecutive jobs, which is about the most bubbles that they can yield.
pub(super) fn cost_of(jobs: &[Job]) -> usize {
    jobs.first()
        .zip(jobs.last())
        .map_or(0, |(first, last)| (last.cost_so_far - first.cost_so_far + first.cost) as usize)
}

/// How many parts `jobs` are worth.
pub(super) fn part_count(jobs: &[Job]) -> usize {
    match cost_of(jobs) / (BUBBLES_PER_TASK / 2) {
        0..2 => 1,
        _ if thread_count() == 1 => 1,
        parts => parts.min(PARTS_PER_THREAD * thread_count()).min(MOST_PARTS),
    }
}

/// The jobs of one of `parts` parts of about equal cost.
pub(super) fn jobs_of_part(jobs: &[Job], part: usize, parts: usize) -> &[Job] {
    let total = cost_of(jobs) as u64;
    let [start, end] = [part as u64, part as u64 + 1].map(|boundary| {
        jobs.partition_point(|job| u64::from(job.cost_so_far) * parts as u64 <= total * boundary)
    });
    &jobs[start..end]
}
