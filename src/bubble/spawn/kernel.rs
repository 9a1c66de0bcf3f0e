//! The kernel that spawns bubbles. It stores each bubble as it was at the instant of its birth.

use glam::Vec3;

use super::entry::QueueEntry;
use super::streams::PageAppend;
use crate::bubble::conditions::Conditions;
use crate::bubble::emit::batch::{ROWS_PER_BATCH, SpawnBatch, row_of};
use crate::bubble::store::page::{ColumnsMut, Page, WHOLE_BLOCK};
use crate::bubble::style::Row;
use crate::bubble::style::clock::PageClock;
use crate::bubble::style::look::lifetime_of;
use crate::bubble::style::shape::{SprayOffset, channel, scatter};
use crate::bubble::style::table::Styles;
use crate::lanes::{BLOCK, Bits, Column, Extent, Float, Frame, Group, Lanes, V3, iter_set_bits};
use crate::random::{draw, scramble};
use crate::tasks::JobsWithOutput;

/// How many entries of the queue ahead a style is prefetched. Its batch is, twice as far ahead.
const STYLES_AHEAD: usize = 6;

/// The births of a step, in their order.
pub(crate) struct SpawnInput<'a> {
    pub batches: &'a [SpawnBatch],
    pub entries: &'a [QueueEntry],
    pub styles: &'a Styles,
    pub step: &'a Conditions,
}

/// Writes the births of some [`PageAppend`]s to their pages.
#[inline(always)]
pub(crate) fn fill<L: Lanes>(
    lanes: L,
    task: JobsWithOutput<'_, &[PageAppend], Page>,
    births: &SpawnInput<'_>,
) {
    let JobsWithOutput { jobs, items: pages, first } = task;
    for (index, job) in jobs.iter().enumerate() {
        lanes.prefetch(jobs.get(index + 2).map(|later| &pages[later.page as usize - first]));
        if let Some(next) = jobs.get(index + 1) {
            pages[next.page as usize - first].prefetch_end(lanes);
            let entry = &births.entries[next.entry as usize];
            lanes.prefetch(births.batches.get(entry.batch as usize));
        }
        let page = &mut pages[job.page as usize - first];
        include_styles(lanes, page, job, births);
        append(lanes, page, job, births);
    }
}

/// Extends a page's bounds and varying rows to cover the styles of a job's births.
#[inline(always)]
fn include_styles<L: Lanes>(lanes: L, page: &mut Page, job: &PageAppend, births: &SpawnInput<'_>) {
    let own = births.styles.get(page.style);
    if page.alive == 0 {
        let details = births.styles.details(page.style);
        page.state_bounds.include(own, details);
        page.largest_radius = page.largest_radius.max(own.largest_radius);
    }
    if !page.size.is_shared {
        return;
    }
    let entries = &births.entries[job.entry as usize..];
    for (place, entry) in entries.iter().enumerate() {
        let batch_after =
            |ahead: usize| Some(&births.batches[entries.get(place + ahead)?.batch as usize]);
        lanes.prefetch(batch_after(2 * STYLES_AHEAD));
        lanes.prefetch(batch_after(STYLES_AHEAD).map(|batch| births.styles.get(batch.style)));
        let index = births.batches[entry.batch as usize].style;
        if index != page.style {
            let style = births.styles.get(index);
            page.varying_rows |= own.differences(style);
            page.state_bounds.include(style, births.styles.details(index));
            page.largest_radius = page.largest_radius.max(style.largest_radius);
        }
        if entry.end >= job.first + job.count {
            return;
        }
    }
}

#[inline(always)]
fn append<L: Lanes>(lanes: L, page: &mut Page, job: &PageAppend, births: &SpawnInput<'_>) {
    let start = page.len as usize;
    let end = (page.len + job.count) as usize;
    page.len = end as u32;
    page.alive += job.count;
    let clock = page.clock;
    let step = births.step;
    let now = clock.ticks(step.time);
    let longest = clock.between(step.start.max(step.time - clock.span()), step.time);
    let mut positions = Extent::new(lanes, page.state_bounds.positions);
    let mut velocities = Extent::new(lanes, page.state_bounds.velocities);
    let mut youngest = lanes.splat(f32::MAX);
    let mut oldest = lanes.splat(0.0);
    let mut page_soonest = PageClock::FAR_OFF;

    let has_source = page.source_solid.is_some();
    let mut sources = LaneBatches::new(births, job);
    let ColumnsMut { all_masks, blocks, styles } = page.columns_mut();
    for index in start / BLOCK..end.div_ceil(BLOCK) {
        let block = &mut blocks[index];
        let low = index * BLOCK;
        let new_lanes = start.saturating_sub(low)..(end - low).min(BLOCK);
        sources.take(new_lanes.clone());
        let masks = &mut all_masks[index / BLOCK];
        let alive = &mut masks.alive[index % BLOCK];
        let next_death = &mut masks.next_deaths.0[index % BLOCK];
        let mut soonest = lanes.splat(PageClock::FAR_OFF);
        // A new block is written whole. Its spare lanes are padded with copies of the last bubble.
        let written = new_lanes.start..if low >= start { BLOCK } else { new_lanes.end };
        for at in Group::all(lanes) {
            if at.first() + L::WIDTH <= written.start || at.first() >= written.end {
                continue;
            }
            let spawned = sources.spawned(at);
            let age = spawned.age.at_most(longest);
            let birth = (age * clock.tick.recip() + 0.5).to_int();
            let death = birth.constant(now) - birth + clock.span_of(spawned.lifetime);
            let death = L::Float::from_bits(death);
            positions.include(spawned.position);
            velocities.include(spawned.velocity);
            youngest = youngest.min(age);
            oldest = oldest.max(age);
            soonest = soonest.min(PageClock::ticks_left(death, now));

            let lane = at.numbers();
            let is_written = !lane.below(written.start as f32) & lane.below(written.end as f32);
            at.store3_where(is_written, &mut block.position, spawned.position);
            at.store3_where(is_written, &mut block.velocity, spawned.velocity);
            at.store_where(is_written, &mut block.variant, spawned.variant);
            at.store_where(is_written, &mut block.death, death);
            if let Some(styles) = styles.get_mut(index) {
                at.store_where(is_written, styles, spawned.style);
            }
        }
        let soonest = soonest.least_lane();
        if *alive == 0 || soonest < PageClock::ticks_left(*next_death, now) {
            *next_death = PageClock::just_before(now, soonest);
        }
        let born = ((1_u32 << new_lanes.end) - (1 << new_lanes.start)) as u16;
        *alive |= born;
        masks.inside_source[index % BLOCK] |= if has_source { born } else { 0 };
        page_soonest = page_soonest.min(soonest);
    }

    page.state_bounds.positions = positions.aabb();
    page.state_bounds.velocities = velocities.aabb();
    let born_at = |age: f32| step.time - f64::from(age);
    let slack = 2.0 * f64::from(clock.tick);
    page.earliest_birth = page.earliest_birth.min(born_at(oldest.greatest_lane()) - slack);
    page.latest_birth = page.latest_birth.max(born_at(youngest.least_lane()) + slack);
    page.next_death = page.next_death.min(clock.no_later_than(step.time, page_soonest));
    page.due = f64::MIN;
}

/// Walks the queue beside the lanes of a page, and notes which batch each lane's bubble comes from.
struct LaneBatches<'a> {
    rows: &'a [Row],
    styles: &'a Styles,
    /// The queue's entries, from the one that the next birth belongs to.
    entries: &'a [QueueEntry],
    next_birth: u32,
    /// The first row of the batch, if all lanes of the block come from one batch.
    only: Option<usize>,
    /// For each lane, as integers: the first row of its batch, and how many births it comes
    /// before that batch's newest.
    first_rows: Column,
    ranks_from_newest: Column,
    /// A bitmask of the lanes whose styles have sprays or power laws.
    sprayed: u32,
}

struct Spawned<F> {
    position: V3<F>,
    velocity: V3<F>,
    age: F,
    lifetime: F,
    variant: F,
    style: F,
}

impl<'a> LaneBatches<'a> {
    #[inline(always)]
    fn new(births: &SpawnInput<'a>, job: &PageAppend) -> Self {
        Self {
            styles: births.styles,
            rows: bytemuck::cast_slice(births.batches),
            entries: &births.entries[job.entry as usize..],
            next_birth: job.first,
            only: None,
            first_rows: Column::default(),
            ranks_from_newest: Column::default(),
            sprayed: 0,
        }
    }

    /// Assigns the next births to these lanes of a block. Each other lane repeats the nearest of
    /// them.
    #[inline(always)]
    fn take(&mut self, lanes: std::ops::Range<usize>) {
        let first = self.next_birth;
        let count = lanes.len() as u32;
        self.next_birth += count;
        let birth_in =
            |lane: usize| first + (lane.saturating_sub(lanes.start) as u32).min(count - 1);
        self.entries = &self.entries[usize::from(self.entries[0].end <= first)..];
        let entry = self.entries[0];
        self.only = (entry.end >= first + count).then_some(entry.batch as usize * ROWS_PER_BATCH);
        if let Some(first_row) = self.only {
            self.sprayed = if self.is_sprayed(first_row) { WHOLE_BLOCK } else { 0 };
            self.ranks_from_newest.0 =
                std::array::from_fn(|lane| f32::from_bits(entry.end - 1 - birth_in(lane)));
            return;
        }
        let mut passed = 0;
        self.sprayed = 0;
        for lane in 0..BLOCK {
            passed += usize::from(self.entries[passed].end <= birth_in(lane));
            let entry = &self.entries[passed];
            self.first_rows.0[lane] = f32::from_bits(entry.batch * ROWS_PER_BATCH as u32);
            self.sprayed |=
                u32::from(self.is_sprayed(entry.batch as usize * ROWS_PER_BATCH)) << lane;
            self.ranks_from_newest.0[lane] = f32::from_bits(entry.end - 1 - birth_in(lane));
        }
        self.entries = &self.entries[passed..];
    }

    #[inline(always)]
    fn style(&self, first_row: usize) -> u32 {
        self.rows[first_row + row_of!(count)][1].to_bits()
    }

    #[inline(always)]
    fn is_sprayed(&self, first_row: usize) -> bool {
        self.styles.get(self.style(first_row)).has_spray_or_power_law
    }

    /// The offset and velocity that each lane's spray adds. A power law sets the size in `variant`.
    /// The lanes of one style are computed together.
    #[inline(always)]
    fn sample<L: Lanes>(
        &self,
        at: Group<L>,
        key: <L::Float as Float>::Bits,
        variant: &mut L::Float,
    ) -> SprayOffset<L::Float> {
        let none = V3::splat(at.lanes, Vec3::ZERO);
        let mut all = SprayOffset { offset: none, velocity: none };
        let mut left = self.sprayed;
        let style_in = |lane: usize| {
            self.style(self.only.unwrap_or(self.first_rows.0[lane].to_bits() as usize))
        };
        while at.has_any_of(left) {
            let style = style_in((left >> at.first()).trailing_zeros() as usize + at.first());
            let mut alike = left;
            for lane in
                iter_set_bits(left).filter(|&lane| self.only.is_none() && style_in(lane) != style)
            {
                alike &= !(1 << lane);
            }
            let details = self.styles.details(style);
            let has_style = at.mask(alike);
            if let Some(law) = &details.power_law {
                let uniform = draw::<L::Float>(key, channel::SIZE) - 1.0;
                *variant = law.resize(*variant, uniform).when(has_style, *variant);
            }
            if let Some(spray) = &details.spray {
                let SprayOffset { offset, velocity } = spray.sample::<L::Float>(key);
                all = SprayOffset {
                    offset: offset.when(has_style, all.offset),
                    velocity: velocity.when(has_style, all.velocity),
                };
            }
            left &= !alike;
        }
        all
    }

    /// A row of each lane's batch: a vector, and the word after it.
    #[inline(always)]
    fn row<L: Lanes>(&self, at: Group<L>, row: usize) -> (V3<L::Float>, L::Float) {
        let [x, y, z, word] = match self.only {
            Some(first) => at.splat_row(self.rows[first + row]),
            None => at.gather(&self.rows[row..], &self.first_rows),
        };
        (V3::new(x, y, z), word)
    }

    #[inline(always)]
    fn spawned<L: Lanes>(&self, at: Group<L>) -> Spawned<L::Float> {
        let (to_position, key) = self.row(at, row_of!(to_position));
        let (from_position, serial) = self.row(at, row_of!(from_position));
        let back = at.load(&self.ranks_from_newest).to_bits();
        let key = scramble(serial.to_bits() - back) ^ key.to_bits();
        let back = L::Float::from_int(back);

        let (to_forward, age) = self.row(at, row_of!(to_forward));
        let (to_up, interval) = self.row(at, row_of!(to_up));
        let (from_forward, progress) = self.row(at, row_of!(from_forward));
        let (from_up, stride) = self.row(at, row_of!(from_up));
        let progress = (progress - back * stride).within(0.0, 1.0);
        let frame = Frame { forward: from_forward, up: from_up }
            .blend(Frame { forward: to_forward, up: to_up }, progress);

        let (offset, spread) = self.row(at, row_of!(offset));
        let (velocity, lifetime) = self.row(at, row_of!(velocity));
        let (inherited, lifetime_spread) = self.row(at, row_of!(inherited));
        let mut variant = draw(key, 0);
        let sample = self.sample(at, key, &mut variant);
        let offset = offset + sample.offset;
        let velocity = velocity + sample.velocity;
        Spawned {
            position: from_position.lerp(to_position, progress) + frame.rotate(offset),
            velocity: frame.rotate(velocity) + inherited + scatter::<L::Float>(key) * spread,
            age: age + back * interval,
            lifetime: lifetime_of(variant, lifetime, lifetime_spread),
            variant,
            style: self.row(at, row_of!(count)).0.y,
        }
    }
}
