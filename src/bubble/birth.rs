//! The kernel that gives birth. It stores each bubble as it was at its own instant.

use glam::Vec3;

use super::advance::Conditions;
use super::feed::Delivery;
use super::look::lifetime_of;
use super::page::{ColumnsMut, Page, WHOLE_BLOCK};
use super::queue::Entry;
use super::release::{ROWS_PER_RELEASE, Release, row_of};
use super::shape::{Throw, scatter};
use super::style::{Clock, Row};
use super::styles::Styles;
use crate::lanes::{BLOCK, Bits, Column, Extent, Float, Frame, Group, Lanes, V3, set_lanes};
use crate::random::{draw, scramble};
use crate::tasks::Shares;

/// The births of a step, in their order.
pub(super) struct Births<'a> {
    pub releases: &'a [Release],
    pub entries: &'a [Entry],
    pub styles: &'a Styles,
    pub step: &'a Conditions,
}

/// Makes some deliveries.
#[inline(always)]
pub(super) fn fill<L: Lanes>(lanes: L, share: Shares<'_, &[Delivery], Page>, births: &Births<'_>) {
    let Shares { jobs, items: pages, first } = share;
    for (index, delivery) in jobs.iter().enumerate() {
        lanes.prefetch(jobs.get(index + 2).map(|later| &pages[later.page as usize - first]));
        if let Some(next) = jobs.get(index + 1) {
            pages[next.page as usize - first].prefetch_end(lanes);
            let entry = &births.entries[next.entry as usize];
            lanes.prefetch(births.releases.get(entry.release as usize));
        }
        let page = &mut pages[delivery.page as usize - first];
        note_styles(page, delivery, births);
        append(lanes, page, delivery, births);
    }
}

/// Widens what a page knows of its styles to take in those of a delivery.
#[inline(always)]
fn note_styles(page: &mut Page, delivery: &Delivery, births: &Births<'_>) {
    let own = births.styles.get(page.style);
    if page.alive == 0 {
        let details = births.styles.details(page.style);
        page.envelope.include(own, details);
        page.largest_radius = own.largest_radius;
    }
    if !page.size.is_shared {
        return;
    }
    for entry in &births.entries[delivery.entry as usize..] {
        let index = births.releases[entry.release as usize].style;
        if index != page.style {
            let style = births.styles.get(index);
            page.varying_rows |= own.differences(style);
            page.envelope.include(style, births.styles.details(index));
            page.largest_radius = page.largest_radius.max(style.largest_radius);
        }
        if entry.end >= delivery.first + delivery.count {
            return;
        }
    }
}

#[inline(always)]
fn append<L: Lanes>(lanes: L, page: &mut Page, delivery: &Delivery, births: &Births<'_>) {
    let (start, end) = (page.len as usize, (page.len + delivery.count) as usize);
    (page.len, page.alive) = (end as u32, page.alive + delivery.count);
    let (clock, step) = (page.clock, births.step);
    let (now, longest) = (clock.ticks(step.time), clock.between(step.start, step.time));
    let mut positions = Extent::new(lanes, page.envelope.positions);
    let mut velocities = Extent::new(lanes, page.envelope.velocities);
    let (mut youngest, mut eldest) = (lanes.splat(f32::MAX), lanes.splat(0.0));
    let mut page_soonest = Clock::FAR_OFF;

    let is_sheltered = page.shelter.is_some();
    let mut origins = Origins::new(births, delivery);
    let ColumnsMut { rolls, blocks, styles } = page.columns_mut();
    for index in start / BLOCK..end.div_ceil(BLOCK) {
        let (block, low) = (&mut blocks[index], index * BLOCK);
        let new_lanes = start.saturating_sub(low)..(end - low).min(BLOCK);
        origins.take(new_lanes.clone());
        let roll = &mut rolls[index / BLOCK];
        let (alive, next_death) =
            (&mut roll.alive[index % BLOCK], &mut roll.next_deaths.0[index % BLOCK]);
        let mut soonest = lanes.splat(Clock::FAR_OFF);
        // A block that is opened is written whole, with ghosts of its last bubble after that one.
        let written = new_lanes.start..if low >= start { BLOCK } else { new_lanes.end };
        for at in Group::all(lanes) {
            if at.first() + L::WIDTH <= written.start || at.first() >= written.end {
                continue;
            }
            let newborn = origins.newborn(at);
            let age = newborn.age.at_most(longest);
            let birth = (age * clock.tick.recip() + 0.5).to_int();
            let death = birth.constant(now) - birth + clock.span_of(newborn.lifetime);
            let death = L::Float::from_bits(death);
            positions.include(newborn.position);
            velocities.include(newborn.velocity);
            (youngest, eldest) = (youngest.min(age), eldest.max(age));
            soonest = soonest.min(Clock::ticks_left(death, now));

            let lane = at.numbers();
            let is_written = !lane.below(written.start as f32) & lane.below(written.end as f32);
            at.store3_where(is_written, &mut block.position, newborn.position);
            at.store3_where(is_written, &mut block.velocity, newborn.velocity);
            at.store_where(is_written, &mut block.variant, newborn.variant);
            at.store_where(is_written, &mut block.death, death);
            if let Some(styles) = styles.get_mut(index) {
                at.store_where(is_written, styles, newborn.style);
            }
        }
        let soonest = soonest.least_lane();
        if *alive == 0 || soonest < Clock::ticks_left(*next_death, now) {
            *next_death = Clock::just_before(now, soonest);
        }
        let born = ((1_u32 << new_lanes.end) - (1 << new_lanes.start)) as u16;
        *alive |= born;
        roll.sheltered[index % BLOCK] |= if is_sheltered { born } else { 0 };
        page_soonest = page_soonest.min(soonest);
    }

    (page.envelope.positions, page.envelope.velocities) = (positions.aabb(), velocities.aabb());
    let born_at = |age: f32| step.time - f64::from(age);
    let slack = 2.0 * f64::from(clock.tick);
    page.earliest_birth = page.earliest_birth.min(born_at(eldest.greatest_lane()) - slack);
    page.latest_birth = page.latest_birth.max(born_at(youngest.least_lane()) + slack);
    page.next_death = page.next_death.min(clock.no_later_than(step.time, page_soonest));
    page.due = f64::MIN;
}

/// Walks the queue beside the lanes of a page, and notes where each lane's bubble comes from.
struct Origins<'a> {
    rows: &'a [Row],
    styles: &'a Styles,
    /// From the one that the next birth belongs to.
    entries: &'a [Entry],
    next_birth: u32,
    /// The first row of the release, where the whole block has one.
    only: Option<usize>,
    /// For each lane, as integers: the first row of its release, and how many births it comes
    /// before that release's newest.
    first_rows: Column,
    backs: Column,
    /// A bitmask of the lanes whose styles have sprays.
    sprayed: u32,
}

struct Newborn<F> {
    position: V3<F>,
    velocity: V3<F>,
    age: F,
    lifetime: F,
    variant: F,
    style: F,
}

impl<'a> Origins<'a> {
    #[inline(always)]
    fn new(births: &Births<'a>, delivery: &Delivery) -> Self {
        Self {
            styles: births.styles,
            rows: bytemuck::cast_slice(births.releases),
            entries: &births.entries[delivery.entry as usize..],
            next_birth: delivery.first,
            only: None,
            first_rows: Column::default(),
            backs: Column::default(),
            sprayed: 0,
        }
    }

    /// Gives the next births to these lanes of a block. The other lanes repeat the nearest.
    #[inline(always)]
    fn take(&mut self, lanes: std::ops::Range<usize>) {
        let (first, count) = (self.next_birth, lanes.len() as u32);
        self.next_birth += count;
        let birth_in =
            |lane: usize| first + (lane.saturating_sub(lanes.start) as u32).min(count - 1);
        self.entries = &self.entries[usize::from(self.entries[0].end <= first)..];
        let entry = self.entries[0];
        self.only =
            (entry.end >= first + count).then_some(entry.release as usize * ROWS_PER_RELEASE);
        if let Some(first_row) = self.only {
            self.sprayed = if self.has_spray(first_row) { WHOLE_BLOCK } else { 0 };
            self.backs.0 =
                std::array::from_fn(|lane| f32::from_bits(entry.end - 1 - birth_in(lane)));
            return;
        }
        let mut passed = 0;
        self.sprayed = 0;
        for lane in 0..BLOCK {
            passed += usize::from(self.entries[passed].end <= birth_in(lane));
            let entry = &self.entries[passed];
            self.first_rows.0[lane] = f32::from_bits(entry.release * ROWS_PER_RELEASE as u32);
            self.sprayed |=
                u32::from(self.has_spray(entry.release as usize * ROWS_PER_RELEASE)) << lane;
            self.backs.0[lane] = f32::from_bits(entry.end - 1 - birth_in(lane));
        }
        self.entries = &self.entries[passed..];
    }

    #[inline(always)]
    fn style(&self, first_row: usize) -> u32 {
        self.rows[first_row + row_of!(count)][1].to_bits()
    }

    #[inline(always)]
    fn has_spray(&self, first_row: usize) -> bool {
        self.styles.get(self.style(first_row)).has_spray
    }

    /// What the lanes' sprays add. The lanes of each style are worked out together.
    #[inline(always)]
    fn throw<L: Lanes>(&self, at: Group<L>, key: <L::Float as Float>::Bits) -> Throw<L::Float> {
        let none = V3::splat(at.lanes, Vec3::ZERO);
        let (mut all, mut left) = (Throw { offset: none, velocity: none }, self.sprayed);
        let style_in = |lane: usize| {
            self.style(self.only.unwrap_or(self.first_rows.0[lane].to_bits() as usize))
        };
        while at.has_any_of(left) {
            let style = style_in((left >> at.first()).trailing_zeros() as usize + at.first());
            let mut alike = left;
            for lane in
                set_lanes(left).filter(|&lane| self.only.is_none() && style_in(lane) != style)
            {
                alike &= !(1 << lane);
            }
            if let Some(spray) = &self.styles.details(style).spray {
                let (Throw { offset, velocity }, is_alike) =
                    (spray.throw::<L::Float>(key), at.mask(alike));
                all = Throw {
                    offset: offset.when(is_alike, all.offset),
                    velocity: velocity.when(is_alike, all.velocity),
                };
            }
            left &= !alike;
        }
        all
    }

    /// A row of each lane's release: a vector, and the word after it.
    #[inline(always)]
    fn row<L: Lanes>(&self, at: Group<L>, row: usize) -> (V3<L::Float>, L::Float) {
        let [x, y, z, word] = match self.only {
            Some(first) => at.splat_row(self.rows[first + row]),
            None => at.gather(&self.rows[row..], &self.first_rows),
        };
        (V3::new(x, y, z), word)
    }

    #[inline(always)]
    fn newborn<L: Lanes>(&self, at: Group<L>) -> Newborn<L::Float> {
        let (to_position, key) = self.row(at, row_of!(to_position));
        let (from_position, serial) = self.row(at, row_of!(from_position));
        let back = at.load(&self.backs).to_bits();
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
        let (variant, throw) = (draw(key, 0), self.throw(at, key));
        let (offset, velocity) = (offset + throw.offset, velocity + throw.velocity);
        Newborn {
            position: from_position.lerp(to_position, progress) + frame.rotate(offset),
            velocity: frame.rotate(velocity) + inherited + scatter::<L::Float>(key) * spread,
            age: age + back * interval,
            lifetime: lifetime_of(variant, lifetime, lifetime_spread),
            variant,
            style: self.row(at, row_of!(count)).0.y,
        }
    }
}
