//! The kernel that gives birth: each bubble at its own instant, aged by the rest of the step.

use glam::Vec3;

use super::advance::{Conditions, Drift};
use super::page::{Extent, Page};
use super::style::Style;
use crate::definition::Emitter;
use crate::lanes::{BLOCK, Bits, Float, Frame, Group, Lanes, Mask, V3, sin_cos};
use crate::pose::Pose;
use crate::random::{draw, scramble};

/// How an emitter throws its bubbles, in its parent's frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct Nozzle {
    pub offset: Vec3,
    pub velocity: Vec3,
    pub spread: f32,
    pub inherit: f32,
}

impl Nozzle {
    pub fn of(emitter: &Emitter) -> Self {
        let &Emitter { offset, velocity, spread, inherit, .. } = emitter;
        Self { offset, velocity, spread, inherit }
    }
}

/// Evenly spaced births from one nozzle. They are counted back from the newest.
#[derive(Clone, Copy, Debug)]
pub(super) struct Release {
    /// The stream in the high bits. Sorting by it fixes the order of births.
    pub rank: u64,
    pub count: u32,
    /// The emitter's own randomness.
    pub key: u32,
    /// The emitter's count of births at the newest.
    pub serial: u32,
    /// The parent's path over the stretch of time that the births fall in.
    pub from: Pose,
    pub to: Pose,
    pub nozzle: Nozzle,
    /// Added to each velocity, in world axes.
    pub inherited: Vec3,
    /// The age of the newest at the end of the step, and the seconds between births.
    pub age: (f32, f32),
    /// How far along the path the newest is born, and how much of it lies between births.
    pub progress: (f32, f32),
}

impl Release {
    pub fn keep_earliest(&mut self, count: u32) {
        let cut = self.count - count;
        self.serial = self.serial.wrapping_sub(cut);
        self.age.0 += cut as f32 * self.age.1;
        self.progress.0 -= cut as f32 * self.progress.1;
        self.count = count;
    }
}

/// A release's place in the order of births.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ticket {
    pub rank: u64,
    pub release: u32,
    /// The number of births up to and including this release's.
    pub end: u32,
}

/// The releases of a step, and the tickets of one stream.
#[derive(Clone, Copy)]
pub(super) struct Queue<'a> {
    pub releases: &'a [Release],
    pub tickets: &'a [Ticket],
}

/// For each lane, the release that its bubble comes from.
#[derive(Clone, Copy)]
struct Origins<F> {
    from: (V3<F>, Frame<F>),
    to: (V3<F>, Frame<F>),
    offset: V3<F>,
    velocity: V3<F>,
    inherited: V3<F>,
    spread: F,
    age: (F, F),
    progress: (F, F),
    /// Integers, kept as their bits: the key, the serial, and the lane of the newest birth.
    key: F,
    serial: F,
    newest: F,
}

impl<F: Float> Origins<F> {
    #[inline(always)]
    fn splat<L: Lanes<Float = F>>(lanes: L, release: &Release, newest: u32) -> Self {
        Self {
            from: splat_pose(lanes, &release.from),
            to: splat_pose(lanes, &release.to),
            offset: V3::splat(lanes, release.nozzle.offset),
            velocity: V3::splat(lanes, release.nozzle.velocity),
            inherited: V3::splat(lanes, release.inherited),
            spread: lanes.splat(release.nozzle.spread),
            age: (lanes.splat(release.age.0), lanes.splat(release.age.1)),
            progress: (lanes.splat(release.progress.0), lanes.splat(release.progress.1)),
            key: lanes.splat(f32::from_bits(release.key)),
            serial: lanes.splat(f32::from_bits(release.serial)),
            newest: lanes.splat(f32::from_bits(newest)),
        }
    }

    #[inline(always)]
    fn when(self, mask: F::Mask, other: Self) -> Self {
        Self {
            from: (self.from.0.when(mask, other.from.0), self.from.1.when(mask, other.from.1)),
            to: (self.to.0.when(mask, other.to.0), self.to.1.when(mask, other.to.1)),
            offset: self.offset.when(mask, other.offset),
            velocity: self.velocity.when(mask, other.velocity),
            inherited: self.inherited.when(mask, other.inherited),
            spread: self.spread.when(mask, other.spread),
            age: (self.age.0.when(mask, other.age.0), self.age.1.when(mask, other.age.1)),
            progress: (
                self.progress.0.when(mask, other.progress.0),
                self.progress.1.when(mask, other.progress.1),
            ),
            key: self.key.when(mask, other.key),
            serial: self.serial.when(mask, other.serial),
            newest: self.newest.when(mask, other.newest),
        }
    }

    /// The bubbles for these lanes of a page, at the instants of their births.
    #[inline(always)]
    fn newborn(&self, lane: F) -> Newborn<F> {
        let back = self.newest.to_bits() - lane.to_int();
        let key = scramble(self.serial.to_bits() - back) ^ self.key.to_bits();
        let back = F::from_int(back);
        let progress = (self.progress.0 - back * self.progress.1).within(0.0, 1.0);
        let frame = self.from.1.blend(self.to.1, progress);
        Newborn {
            position: self.from.0.lerp(self.to.0, progress) + frame.rotate(self.offset),
            velocity: frame.rotate(self.velocity)
                + self.inherited
                + in_ball::<F>(key) * self.spread,
            age: self.age.0 + back * self.age.1,
            variant: draw(key, 0),
        }
    }
}

#[inline(always)]
fn splat_pose<L: Lanes>(lanes: L, pose: &Pose) -> (V3<L::Float>, Frame<L::Float>) {
    let frame = Frame { forward: V3::splat(lanes, pose.forward), up: V3::splat(lanes, pose.up) };
    (V3::splat(lanes, pose.position), frame)
}

struct Newborn<F> {
    position: V3<F>,
    velocity: V3<F>,
    age: F,
    variant: F,
}

/// Uniform in the unit ball.
#[inline(always)]
fn in_ball<F: Float>(key: F::Bits) -> V3<F> {
    let height = draw::<F>(key, 1) * 2.0 - 3.0;
    let (sin, cos) = sin_cos(draw::<F>(key, 2) * std::f32::consts::TAU);
    let ring = (height.constant(1.0) - height * height).sqrt();
    // The greatest of three uniform numbers is distributed like the cube root of one.
    let radius = draw::<F>(key, 3).max(draw(key, 4)).max(draw(key, 5)) - 1.0;
    V3::new(ring * cos, height, ring * sin) * radius
}

/// Appends `count` births to a page, starting from the queue's birth number `first`.
#[inline(always)]
pub(super) fn fill<L: Lanes>(
    lanes: L,
    page: &mut Page,
    (first, count): (usize, usize),
    queue: Queue<'_>,
    style: &Style,
    conditions: &Conditions,
) {
    let (start, end) = (page.len, page.len + count);
    (page.len, page.alive) = (end, page.alive + count);
    // A block that is opened is written whole, with ghosts of its last bubble after that one.
    let written =
        if (end - 1) / BLOCK * BLOCK >= start { end.next_multiple_of(BLOCK) } else { end };
    let mut cursor = Cursor::new(queue, first, start);
    let push = conditions.flow.push(lanes, style.acceleration.into(), style.damping);
    let now = style.ticks(conditions.time);
    let mut extent = Extent::new(lanes, page.bounds);
    let (mut youngest, mut eldest) = (lanes.splat(f32::MAX), lanes.splat(0.0));
    let (positions, velocities, lives) = page.blocks_mut();
    for block in start / BLOCK..end.div_ceil(BLOCK) {
        for at in Group::all(lanes) {
            let low = block * BLOCK + at.first();
            if low + L::WIDTH <= start || low >= written {
                continue;
            }
            let place = at.numbers() + (block * BLOCK) as f32;
            let lane = place.within(start as f32, (end - 1) as f32);
            let span = (low.clamp(start, end - 1), (low + L::WIDTH).min(end));
            let Newborn { position, velocity, age, variant } =
                cursor.origins(lanes, lane, span).newborn(lane);

            let push = if conditions.flow.is_turbulent() { push.at(position) } else { push.steady };
            let (position, velocity) =
                Drift::new(style.damping, age).apply(position, velocity, push);
            let ticks = (age * style.tick.recip() + 0.5).to_int();
            let birth = L::Float::from_bits(ticks.constant(now) - ticks);
            let variant = variant.when(place.below(end as f32), at.splat(0.0));
            extent.include(position);
            (youngest, eldest) = (youngest.min(age), eldest.max(age));

            let is_new = !place.below(start as f32) & place.below(written as f32);
            debug_assert!(is_new.any());
            let (positions, velocities) = (&mut positions[block], &mut velocities[block]);
            let life = &mut lives[block];
            at.store3(positions, position.when(is_new, at.load3(positions)));
            at.store3(velocities, velocity.when(is_new, at.load3(velocities)));
            let (old_birth, old_variant) = (at.load(&life.birth), at.load(&life.variant));
            at.store(&mut life.birth, birth.when(is_new, old_birth));
            at.store(&mut life.variant, variant.when(is_new, old_variant));
        }
    }
    page.bounds = extent.bounds();
    let slack = f64::from(style.tick) + 1e-5;
    page.born.0 = page.born.0.min(conditions.time - f64::from(eldest.greatest_lane()) - slack);
    page.born.1 = page.born.1.max(conditions.time - f64::from(youngest.least_lane()) + slack);
}

/// Walks the queue beside the lanes of a page.
struct Cursor<'a> {
    queue: Queue<'a>,
    ticket: usize,
    /// Turns a birth number into a lane, when added with wrapping.
    shift: usize,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    fn new(queue: Queue<'a>, first: usize, lane: usize) -> Self {
        let ticket = queue.tickets.partition_point(|ticket| ticket.end as usize <= first);
        Self { queue, ticket, shift: lane.wrapping_sub(first) }
    }

    /// The lane after the current release's last.
    #[inline(always)]
    fn end(&self) -> usize {
        (self.queue.tickets[self.ticket].end as usize).wrapping_add(self.shift)
    }

    #[inline(always)]
    fn splat<L: Lanes>(&self, lanes: L) -> Origins<L::Float> {
        let release = &self.queue.releases[self.queue.tickets[self.ticket].release as usize];
        Origins::splat(lanes, release, self.end() as u32 - 1)
    }

    /// One blend for each release that has a birth in `low..high`: many small emitters cost a few
    /// vector operations each, with no scalar gather.
    #[inline(always)]
    fn origins<L: Lanes>(
        &mut self,
        lanes: L,
        lane: L::Float,
        (low, high): (usize, usize),
    ) -> Origins<L::Float> {
        while self.end() <= low {
            self.ticket += 1;
        }
        let mut origins = self.splat(lanes);
        while self.end() < high {
            let is_earlier = lane.below(self.end() as f32);
            self.ticket += 1;
            origins = origins.when(is_earlier, self.splat(lanes));
        }
        origins
    }
}
