//! Turning pages into plain data for a renderer.
//!
//! A [`Plan`] is made first. It tests each page's bounds against the view. Pages that cross a side
//! of the view are tested bubble by bubble, and the results are kept as bits, called marks.
//! Thinning clears some marks. Every page's count is then known, so the pages can be written in
//! parallel.

pub(super) mod appearances;
pub(super) mod gather;
pub(super) mod input;
mod instance;
pub(super) mod listing;
mod options;
pub(super) mod presenter;
pub(super) mod select;
mod sort;
pub(super) mod thinning;
mod write;

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use glam::Vec3;

use super::evaluate::StripBuffers;
use super::store::page::Page;
use super::store::pages::{BUBBLES_PER_TASK, COST_OF_A_PAGE};
use crate::error::{Error, Result};
use crate::lanes::{Aabb, Lanes, V3, dispatch};
use crate::tasks::{JobsWithOutput, OutputRanges, Split, fork};
use crate::viewpoint::Viewpoint;
use input::PackInput;
pub(crate) use instance::Layout;
pub use instance::{BubbleInstance, Instance, RichBubbleInstance};
pub use options::{PackOptions, PackStats};
use select::{
    CULLING_MARGIN, ClipMask, EVERY_SIDE, Frustum, LaneMask, OUTSIDE, Selection, select, thin,
};
use sort::{SortKeys, Sorter};
use thinning::Thinning;
use write::InstanceWriter;

const PAGES_CULLED_PER_TASK: usize = 2048;
/// The fraction of the kept bubbles that fade out toward the thinning threshold.
const FADING: f32 = 0.1;

/// One page's part of the work.
#[derive(Clone, Copy)]
struct PageJob {
    page: u32,
    clip: ClipMask,
    /// Whether the page's marks say which bubbles to write. If not, all live bubbles are written.
    is_marked: bool,
    count: u32,
    first_mark: u32,
    first_instance: u32,
}

/// Lists that are kept between packings, so that a steady frame allocates nothing.
#[derive(Default)]
pub(super) struct PackBuffers {
    /// The sides of the view that cross each page.
    clip: Vec<ClipMask>,
    jobs: Vec<PageJob>,
    marks: Vec<LaneMask>,
    sorter: Sorter,
}

/// A packing whose size is known.
pub(crate) struct Plan<'a> {
    input: PackInput<'a>,
    thinning: Thinning,
    /// The sort keys, if the instances are to be sorted.
    keys: Option<SortKeys>,
    pub stats: PackStats,
    scratch: PackBuffers,
    /// Where `scratch` is returned to. It is taken out meanwhile, so that packings on several
    /// threads do not block each other.
    home: &'a Mutex<PackBuffers>,
}

impl Drop for Plan<'_> {
    fn drop(&mut self) {
        *self.home.lock().unwrap_or_else(PoisonError::into_inner) =
            std::mem::take(&mut self.scratch);
    }
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        input: PackInput<'a>,
        options: &PackOptions,
        home: &'a Mutex<PackBuffers>,
    ) -> Self {
        let scratch = std::mem::take(&mut *home.lock().unwrap_or_else(PoisonError::into_inner));
        let mut plan = Self {
            input,
            thinning: Thinning::NONE,
            keys: None,
            stats: PackStats::default(),
            scratch,
            home,
        };
        let frustum = options.view.as_ref().map(|view| Frustum::of(view, CULLING_MARGIN));
        plan.list_jobs(frustum.as_ref());
        if plan.scratch.jobs.iter().any(|job| job.is_marked) {
            plan.mark(frustum.as_ref());
        }
        plan.stats.in_view = plan.place_instances();
        plan.stats.written = plan.stats.in_view;
        while plan.stats.written > options.budget {
            let cut = 0.98 * options.budget as f32 / plan.stats.written as f32;
            plan.thinning = Thinning::new(plan.thinning.keep * cut, FADING);
            plan.thin();
            plan.stats.written = plan.place_instances();
        }
        plan.stats.kept_share = plan.thinning.kept_share();
        plan.keys = options.view.filter(|_| options.far_to_near).map(|view| plan.keys_for(&view));
        plan
    }

    /// Spreads the keys over the distances that the pages in view can have.
    fn keys_for(&self, view: &Viewpoint) -> SortKeys {
        let reaches =
            self.scratch.jobs.iter().map(|job| self.input.pages[job.page as usize].bounds);
        let eye = view.pose.position;
        let all = reaches.fold(Aabb::EMPTY, Aabb::union);
        let distance = |offset: Vec3| V3::from(offset).length_squared().sqrt();
        let nearest = distance(eye.max(all.min).min(all.max) - eye).max(view.near / 2.0);
        SortKeys::new(eye, nearest.min(1e18), distance(all.translated(-eye).magnitude()).min(1e18))
    }

    fn list_jobs(&mut self, frustum: Option<&Frustum>) {
        let input @ PackInput { pages, .. } = self.input;
        let stats = &mut self.stats;
        let PackBuffers { clip, jobs, marks, .. } = &mut self.scratch;
        clip.clear();
        clip.resize(pages.len(), 0);
        if let Some(frustum) = frustum {
            fork((pages, &mut clip[..]), PAGES_CULLED_PER_TASK, &|_, (pages, clip)| {
                for (page, clip) in pages.iter().zip(clip) {
                    let has_bounds = !input.is_moved_out_of_solids(page);
                    *clip = if has_bounds { frustum.clip_page(page) } else { EVERY_SIDE };
                }
            });
        }
        jobs.clear();
        jobs.reserve(clip.capacity());
        let mut first_mark = 0;
        for (index, (page, &clip)) in (0..).zip(pages.iter().zip(&*clip)) {
            let count = input.count(page);
            if count == 0 {
                continue;
            }
            stats.pages += 1;
            if clip == OUTSIDE {
                stats.pages_culled += 1;
                stats.bubbles_culled += page.alive as usize;
                continue;
            }
            stats.pages_tested += usize::from(clip != 0);
            stats.bubbles_tested += if clip != 0 { page.alive as usize } else { 0 };
            let is_marked = clip != 0 || input.may_be_unborn(page) || count > page.alive;
            jobs.push(PageJob {
                page: index,
                clip,
                is_marked,
                count,
                first_mark,
                first_instance: 0,
            });
            first_mark += page.live_blocks().len() as u32;
        }
        if marks.len() < first_mark as usize {
            marks.resize((first_mark as usize).next_power_of_two(), 0);
        }
    }

    /// How many jobs make a task, if all jobs together read this many bubbles.
    fn grain(&self, bubbles: usize) -> usize {
        let jobs = self.scratch.jobs.len();
        BUBBLES_PER_TASK * jobs / (bubbles + COST_OF_A_PAGE * jobs).max(1)
    }

    /// Runs `work` in parallel on slices of the jobs, each with its own marks.
    fn for_each_marks(&mut self, bubbles: usize, work: &(dyn Fn(MarkJobs<'_>) + Sync)) {
        let grain = self.grain(bubbles);
        let PackBuffers { jobs, marks, .. } = &mut self.scratch;
        fork(JobsWithOutput { jobs: ByMark(jobs), items: marks, first: 0 }, grain, &|_, task| {
            work(task)
        });
    }

    fn mark(&mut self, frustum: Option<&Frustum>) {
        let input @ PackInput { pages, backend, .. } = self.input;
        self.for_each_marks(self.stats.bubbles_tested, &|JobsWithOutput { jobs: ByMark(jobs), items, first }| {
            let mut buffers = StripBuffers::default();
            dispatch!(backend, lanes => for index in 0..jobs.len() {
                let next = jobs.get(index + 1).copied();
                let job = &mut jobs[index];
                if let Some(next) = next.filter(|next| next.is_marked) {
                    pages[next.page as usize].prefetch_start(lanes);
                }
                let page = &pages[job.page as usize];
                if job.is_marked {
                    let test = Selection { input, frustum, clip: job.clip };
                    let evaluator = &mut input.evaluator(lanes, page, &mut buffers);
                    job.count = select(lanes, page, evaluator, test, &mut items[job.marks(page, first)]);
                }
            });
        });
    }

    fn thin(&mut self) {
        let input @ PackInput { pages, backend, .. } = self.input;
        let keep = self.thinning.keep;
        self.for_each_marks(
            self.stats.in_view / 2,
            &|JobsWithOutput { jobs: ByMark(jobs), items, first }| {
                dispatch!(backend, lanes => for job in jobs {
                    let page = &pages[job.page as usize];
                    let marks = &mut items[job.marks(page, first)];
                    if !std::mem::replace(&mut job.is_marked, true) {
                        marks.fill(LaneMask::MAX);
                    }
                    job.count = thin(lanes, page, input.presence(page), keep, marks);
                });
            },
        );
    }

    /// Gives each job its place in the output, and returns the output's length.
    fn place_instances(&mut self) -> usize {
        let mut total = 0;
        for job in &mut self.scratch.jobs {
            job.first_instance = total;
            total += job.count;
        }
        total as usize
    }

    /// `out` has the words of exactly `stats.written` instances.
    pub fn write(&mut self, layout: Layout, out: &mut [f32]) -> Result<()> {
        match layout {
            Layout::Plain => self.write_in_order::<{ Layout::Plain.words() }>(out),
            Layout::Rich => self.write_in_order::<{ Layout::Rich.words() }>(out),
        }
    }

    fn write_in_order<const WORDS: usize>(&mut self, out: &mut [f32]) -> Result<()> {
        let Some(keys) = self.keys else {
            self.write_rows::<WORDS>(out.as_chunks_mut().0);
            return Ok(());
        };
        let mut sorter = std::mem::take(&mut self.scratch.sorter);
        for words in [&mut sorter.packed, &mut sorter.chunked]
            .into_iter()
            .filter(|words| words.len() < out.len())
        {
            let len = out.len() + out.len() / 8;
            words.try_reserve_exact(len - words.len()).map_err(|_| Error::OutOfMemory)?;
            words.resize(len, 0.0);
        }
        self.write_rows::<WORDS>(sorter.packed[..out.len()].as_chunks_mut().0);
        sorter.sort::<WORDS>(keys, out.as_chunks_mut().0);
        self.scratch.sorter = sorter;
        Ok(())
    }

    fn write_rows<const WORDS: usize>(&self, out: &mut [[f32; WORDS]]) {
        let tasks = JobsWithOutput { jobs: &self.scratch.jobs[..], items: out, first: 0 };
        let read = self.stats.in_view.min(8 * self.stats.written);
        fork(tasks, self.grain(read), &|_, task| {
            dispatch!(self.input.backend, lanes => self.write_jobs(lanes, task));
        });
    }

    #[inline(always)]
    fn write_jobs<L: Lanes, const WORDS: usize>(
        &self,
        lanes: L,
        JobsWithOutput { jobs, items, first }: JobsWithOutput<'_, &[PageJob], [f32; WORDS]>,
    ) {
        let pages = self.input.pages;
        let mut buffers = StripBuffers::default();
        let mut writer = InstanceWriter::new(self.thinning);
        for (index, job) in jobs.iter().enumerate().filter(|(_, job)| job.count > 0) {
            lanes.prefetch(jobs.get(index + 2).map(|later| &pages[later.page as usize]));
            let mut following = &[][..];
            if let Some(next) = jobs.get(index + 1).filter(|next| next.count > 0) {
                let next = &pages[next.page as usize];
                // A CPU drops a burst of prefetches, so the writer spreads them out where it can.
                if job.is_marked || next.varying_rows != 0 {
                    next.prefetch_start(lanes);
                } else {
                    next.prefetch_masks(lanes);
                    following = next.columns().blocks.get(next.live_blocks()).unwrap_or_default();
                }
            }
            let page = &pages[job.page as usize];
            let marks = if job.is_marked { &self.scratch.marks[job.marks(page, 0)] } else { &[] };
            let out = &mut items[job.first_instance as usize - first..][..job.count as usize];
            writer.write(
                lanes,
                (page, following),
                &mut self.input.evaluator(lanes, page, &mut buffers),
                self.input.presenter(page),
                marks,
                out,
            );
        }
    }
}

impl PageJob {
    /// The range of this job's marks, in a slice of marks that starts at the index `first`.
    #[inline(always)]
    fn marks(&self, page: &Page, first: usize) -> Range<usize> {
        let start = self.first_mark as usize - first;
        start..start + page.live_blocks().len()
    }
}

impl OutputRanges for &[PageJob] {
    fn start(&self) -> usize {
        self[0].first_instance as usize
    }
}

/// Jobs whose output ranges are of marks, not of instances.
struct ByMark<'a>(&'a mut [PageJob]);

type MarkJobs<'a> = JobsWithOutput<'a, ByMark<'a>, LaneMask>;

impl Split for ByMark<'_> {
    fn len(&self) -> usize {
        self.0.len()
    }
    fn split_at(self, middle: usize) -> (Self, Self) {
        let (sooner, later) = self.0.split_at_mut(middle);
        (Self(sooner), Self(later))
    }
}

impl OutputRanges for ByMark<'_> {
    fn start(&self) -> usize {
        self.0[0].first_mark as usize
    }
}
