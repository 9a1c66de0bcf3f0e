//! Packing bubbles as sprites that are ready to draw, at a cost that follows how many are drawn.
//!
//! 1. `cull` tests each page's header against the view, and gives the page an importance.
//! 2. `light` reads a small sample of the bubbles, and works out how they shade each other. The sample
//!    also shows how many are in view.
//! 3. `thin` shares the budget among the pages, and lists a job for each that keeps any.
//! 4. `shade` lights the bubbles of the jobs, and makes their sprites.
//! 5. `sort` counts the sprites in `buckets` of distance, and writes each to its place.
//!
//! The passes read a `source`: the simulation's `pages`, or `instances` that a user has packed.

mod buckets;
mod cull;
mod instances;
mod light;
mod options;
mod pages;
mod picker;
mod shade;
mod sort;
mod source;
mod sprite;
mod thin;

use std::fmt;
use std::ops::{Deref, Range};

use super::pack::input::PackInput;
use super::pack::select::{CULLING_MARGIN, Frustum};
use super::pack::{PackStats, RichBubbleInstance};
use crate::error::{Result, check_range};
use crate::lanes::Backend;
use crate::limits::MAX_BUBBLES;
use crate::tasks::{Span, Tasks, in_pool_if};
use buckets::Buckets;
use cull::PageTable;
use instances::InstanceSource;
use light::{LIGHT_MARGIN, Light, Load};
pub use options::SpriteOptions;
use pages::PageSource;
use shade::Shader;
use sort::{SortInput, Sorter};
use source::Job;
pub use sprite::Sprite;
use thin::{Among, KEEP_ALL};

/// The fraction of the budget that thinning aims for. The number in view is an estimate, and a packing
/// that goes over has to count again.
const AIM: f32 = 0.96;
/// Where little of each page is in view, at most this many times the budget are read, or else
/// `ALWAYS_READ` bubbles.
const MOST_READ_PER_SPRITE: f32 = 16.0;
const ALWAYS_READ: f32 = 4e6;
/// The light of instances comes from at most this many. They have no ranks, so a smaller sample would
/// differ from frame to frame.
const MOST_SAMPLED_INSTANCES: usize = 100_000;
/// Room is kept for up to this many sprites that are out of view, so that a turn allocates nothing.
const MOST_EXPECTED: usize = 1 << 18;

/// The sprites of one view, from far to near. It dereferences to a slice of [`Sprite`].
///
/// Fill it with [`Sim::pack_sprites`](crate::Sim::pack_sprites), and keep it from frame to frame. It
/// holds all the memory that packing needs, so a steady frame allocates nothing. It also remembers how
/// the last frame was thinned, which keeps the next one close to it.
pub struct Sprites {
    /// The first `len` are the sprites. The rest are kept, so that they need not be zeroed again.
    list: Vec<Sprite>,
    len: usize,
    wide_ranges: Vec<Range<usize>>,
    pages: PageTable,
    jobs: Vec<Job>,
    light: Light,
    sorter: Sorter,
    /// The factor on the budget that has lately made up for the error in the estimate of what is in view.
    correction: f32,
    tasks: Tasks,
    task_spans: Vec<Span>,
}

impl Default for Sprites {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Sprites {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sprites").field("len", &self.len).finish_non_exhaustive()
    }
}

impl Deref for Sprites {
    type Target = [Sprite];

    fn deref(&self) -> &[Sprite] {
        &self.list[..self.len]
    }
}

impl Sprites {
    /// No sprites.
    pub fn new() -> Self {
        Self {
            list: Vec::new(),
            len: 0,
            wide_ranges: Vec::new(),
            pages: PageTable::default(),
            jobs: Vec::new(),
            light: Light::default(),
            sorter: Sorter::default(),
            correction: 1.0,
            tasks: Tasks::new(Backend::widest()),
            task_spans: Vec::new(),
        }
    }

    /// The sprites as bytes, for a vertex buffer.
    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }

    /// Up to 16 ranges of the sprites, in order, outside which none is wider than [`Sprite::LARGEST_POINT`]
    /// pixels. A renderer that draws points needs quads for these.
    pub fn wide_ranges(&self) -> &[Range<usize>] {
        &self.wide_ranges
    }

    /// The phases of the last packing, if [`Sim::set_profiling`](crate::Sim::set_profiling) was on:
    /// `cull`, `thin`, `light`, `sort` and `shade`. A name may come more than once.
    pub fn phases(&self) -> &[Span] {
        &self.tasks.phases
    }

    /// The tasks that those phases handed to threads, in no fixed order.
    pub fn tasks(&self) -> &[Span] {
        &self.task_spans
    }

    /// Leaves no sprites, and keeps the memory.
    pub fn clear(&mut self) {
        self.len = 0;
        self.wide_ranges.clear();
        self.tasks.phases.clear();
        self.task_spans.clear();
    }

    /// Replaces the sprites with one for each instance whose position is finite, lit and in order. Each
    /// stands for `1 / kept_share` bubbles. The budget and `between` of the options are not used.
    ///
    /// It is for bubbles that you have changed or made yourself. For the simulation's own,
    /// [`Sim::pack_sprites`](crate::Sim::pack_sprites) is several times as fast.
    pub fn pack_instances(
        &mut self,
        options: &SpriteOptions,
        instances: &[RichBubbleInstance],
        kept_share: f32,
    ) -> Result<()> {
        options.validate()?;
        check_range("kept_share", kept_share, 1e-9, 1.0)?;
        check_range("instances", instances.len(), 0, MAX_BUBBLES)?;
        self.clear();
        self.tasks.profiling = false;
        let source = InstanceSource { instances, weight: kept_share.recip() };
        let view = options.view;
        // The distance is only of a sample, so it is given a margin.
        let furthest = 2.0 * source.furthest_from(view.pose.position);
        let bubbles = instances.len() as f32 * source.weight;
        let load = Load { bubbles, samples: instances.len().min(MOST_SAMPLED_INSTANCES), furthest };
        in_pool_if(instances.len() >= 16_384, || {
            source.list_jobs(MOST_SAMPLED_INSTANCES, &mut self.jobs);
            self.light.build(&self.tasks, options, load, &source, &self.jobs)?;
            source.list_jobs(usize::MAX, &mut self.jobs);
            let buckets =
                Buckets::new(view.pose.position, view.near / 2.0, furthest.max(view.far.min(1e3)));
            let input = SortInput {
                source: &source,
                jobs: &self.jobs,
                shader: &Shader::new(options, &self.light, buckets),
            };
            let count = self.sorter.count(&mut self.tasks, input, instances.len())?;
            self.make_room(count, count)?;
            self.write(options, buckets, &source, count);
            Ok(())
        })
    }

    pub(crate) fn pack_pages(
        &mut self,
        input: PackInput<'_>,
        options: &SpriteOptions,
        is_timed: bool,
    ) -> Result<PackStats> {
        self.clear();
        self.tasks.backend = input.backend;
        self.tasks.profiling = is_timed;
        let view = &options.view;
        let source = PageSource { input, frustum: Frustum::of(view, CULLING_MARGIN) };
        let Self { tasks, pages, jobs, light, .. } = self;
        let culled = tasks.phase("cull", |tasks| {
            pages.cull(tasks, input, &source.frustum, &Frustum::of(view, LIGHT_MARGIN))
        })?;
        tasks.phase("light", |tasks| {
            let may_thin = options.budget < input.alive;
            let samples = if may_thin || options.light_quality > 0.0 {
                Light::samples_for(options, input.alive)
            } else {
                0.0
            };
            let scale = pages.scale_for(input.backend, Among::Lit, samples);
            pages.list_jobs(input.backend, Among::Lit, scale, jobs)?;
            // The light does its own culling.
            jobs.iter_mut().for_each(|job| job.clip = 0);
            let load = Load {
                bubbles: input.alive as f32,
                samples: samples as usize,
                furthest: culled.furthest,
            };
            light.build(tasks, options, load, &source, jobs)
        })?;
        let buckets =
            Buckets::new(view.pose.position, culled.nearest.max(view.near / 2.0), culled.furthest);
        let (written, in_view) = self.count_within(options, buckets, &source)?;
        self.make_room(written, options.budget.min(input.alive))?;
        self.write(options, buckets, &source, written);
        let kept_share = if written < in_view { written as f32 / in_view as f32 } else { 1.0 };
        Ok(PackStats { written, in_view, kept_share, ..culled.stats })
    }

    /// Lists the jobs that keep no more than the budget. Returns how many they keep, and about how many
    /// are in view.
    fn count_within(
        &mut self,
        options: &SpriteOptions,
        buckets: Buckets,
        source: &PageSource<'_>,
    ) -> Result<(usize, usize)> {
        let Self { tasks, pages, jobs, light, sorter, correction, .. } = self;
        let shader = &Shader::new(options, light, buckets);
        let budget = options.budget;
        let backend = tasks.backend;
        let aim = AIM * budget as f32;
        loop {
            let scale = tasks.phase("thin", |_| {
                let mut scale = KEEP_ALL;
                if budget < source.input.alive && pages.total(Among::Candidates) > budget as f32 {
                    pages.estimate_visible(jobs);
                    let most_read = (MOST_READ_PER_SPRITE * aim).max(ALWAYS_READ);
                    scale = pages.scale_for(backend, Among::Visible, aim * *correction);
                    scale = scale.min(pages.scale_for(backend, Among::Candidates, most_read));
                }
                let scale = if budget == 0 { 0.0 } else { scale };
                pages.list_jobs(backend, Among::Candidates, scale, jobs).map(|()| scale)
            })?;
            let count = sorter.count(tasks, SortInput { source, jobs, shader }, budget)?;
            let shortfall = aim / count.max(1) as f32;
            if count > budget {
                *correction = correction.min(1.0) * shortfall.sqrt().max(0.5);
                continue;
            }
            if scale == KEEP_ALL {
                *correction = 1.0;
                return Ok((count, count));
            }
            // Errors of under 2% are left alone, so that a still picture stays still.
            if (shortfall - 1.0).abs() > 0.02 {
                *correction = (*correction * shortfall.clamp(0.99, 1.01)).clamp(0.5, 2.0);
            }
            let in_view = (pages.total(Among::Visible) as usize).min(source.input.alive);
            return Ok((count, in_view.max(count)));
        }
    }

    /// Writes the `count` sprites that the sorter has counted.
    fn write(
        &mut self,
        options: &SpriteOptions,
        buckets: Buckets,
        source: &dyn source::Source,
        count: usize,
    ) {
        let Self { tasks, jobs, sorter, light, list, wide_ranges, .. } = self;
        let shader = &Shader::new(options, light, buckets);
        sorter.write(tasks, SortInput { source, jobs, shader }, &mut list[..count]);
        sorter.list_wide(wide_ranges);
        self.task_spans.append(self.tasks.spans.items());
        self.len = count;
    }

    /// Makes room for `count` sprites. Another view of the same bubbles could have `most`.
    fn make_room(&mut self, count: usize, most: usize) -> Result<()> {
        let expected = count.max(most.min(MOST_EXPECTED));
        if expected > self.list.capacity() {
            // Spare room spares a fluctuating count another allocation. It costs no memory until it is used.
            self.list = Vec::new();
            self.list
                .try_reserve_exact(expected + expected / 2 + 4096)
                .or_else(|_| self.list.try_reserve_exact(count))?;
        }
        self.list.resize(self.list.len().max(count), Sprite::default());
        Ok(())
    }
}
