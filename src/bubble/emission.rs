//! How many births are due from each emitter, and where along its path they fall.

use std::ops::Range;

use glam::Vec3;
use hecs::Entity;
use smallvec::SmallVec;

use super::emitters::{Emitters, Mount, Parent, ROUNDING, Rates, Source};
use super::release::Release;
use super::styles::Styles;
use crate::lanes::{BLOCK, Float, Group, Lanes, Mask, V3, dispatch, set_lanes};
use crate::limits::MAX_BUBBLES;
use crate::pose::Pose;
use crate::tasks::{Chunked, Inbox, Tasks};

const BLOCKS_PER_TASK: usize = 32;
/// Emitters are found due this many blocks early, which gives their sources time to reach the cache.
const LEAD: usize = 8;

/// One slice of a step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slice {
    /// From 1.
    pub number: usize,
    pub count: usize,
    pub duration: f64,
}

impl Slice {
    pub fn is_last(&self) -> bool {
        self.number == self.count
    }

    /// An emitter that is not sliced releases for the whole step in its last slice.
    #[inline(always)]
    fn duration_for(&self, mount: &Mount) -> f64 {
        let whole = if self.is_last() { self.duration * self.count as f64 } else { 0.0 };
        if mount.is_sliced { self.duration } else { whole }
    }

    /// The seconds from the end of this slice to the end of the step.
    pub fn remaining(&self) -> f64 {
        (self.count - self.number) as f64 * self.duration
    }
}

/// Where the emitters' tasks leave their results.
#[derive(Default)]
pub(super) struct Outbox {
    pub releases: Inbox<Release>,
    /// Births that needed no lane: they were dead by the end of the step, or beyond every limit.
    pub unstored: Inbox<Unstored>,
    /// The parents that had no usable pose for a birth.
    pub stranded: Inbox<Entity>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Unstored {
    pub expired: u64,
    pub dropped: u64,
}

/// What all emitters share in one slice.
#[derive(Clone, Copy)]
pub(super) struct Emission<'a> {
    pub slice: Slice,
    /// The factor on every rate, and the meter's reading at the end of the slice.
    pub scale: f64,
    pub meter: f64,
    pub is_held: bool,
    /// When the step ends.
    pub time: f64,
    /// Gives the solid that bubbles from an entity come out of, if there are any solids.
    pub shelter_of: Option<&'a (dyn Fn(Entity) -> Option<Entity> + Sync)>,
    pub styles: &'a Styles,
    pub outbox: &'a Outbox,
}

impl Emission<'_> {
    /// Queues the births of the slice. `pose_of` may give broken poses.
    pub fn run<'p>(
        self,
        emitters: &mut Emitters,
        tasks: &Tasks,
        pose_of: impl Fn(&mut Parent) -> Option<&'p Pose> + Sync,
    ) {
        let (mounts, sources) =
            (Chunked::<_, BLOCK>(&mut emitters.hot), Chunked::<_, BLOCK>(&mut emitters.cold));
        let items = (&mut emitters.blocks[..], (mounts, sources));
        tasks.for_each(
            items,
            BLOCKS_PER_TASK,
            |first, (rates, (Chunked(mounts), Chunked(sources)))| {
                let (first, batch, unstored) =
                    (first * BLOCK, SmallVec::new(), Unstored::default());
                let mut part =
                    Part { emission: self, first, rates, mounts, sources, batch, unstored };
                dispatch!(tasks.backend, lanes => part.run(lanes, &pose_of));
                self.outbox.releases.lock().extend_from_slice(&part.batch);
                if part.unstored != Unstored::default() {
                    self.outbox.unstored.push(part.unstored);
                }
            },
        );
    }
}

/// The emitters of one task, and what they have released so far.
struct Part<'a> {
    emission: Emission<'a>,
    first: usize,
    rates: &'a mut [Rates],
    mounts: &'a mut [Mount],
    sources: &'a mut [Source],
    batch: SmallVec<[Release; 128]>,
    unstored: Unstored,
}

impl Part<'_> {
    #[inline(always)]
    fn run<'p, L: Lanes>(&mut self, lanes: L, pose_of: impl Fn(&mut Parent) -> Option<&'p Pose>) {
        let (mut due, is_last) = ([0; LEAD], self.emission.slice.is_last());
        for ahead in 0..self.rates.len() + LEAD {
            if let Some(block) = ahead.checked_sub(LEAD) {
                for index in set_lanes(due[block % LEAD]).map(|lane| block * BLOCK + lane) {
                    let to = pose_of(&mut self.mounts[index].parent);
                    self.release(index, to);
                }
                for mount in self.mounts[block * BLOCK..].iter_mut().take(BLOCK) {
                    if mount.is_sliced || is_last {
                        mount.last = *pose_of(&mut mount.parent).unwrap_or(&Pose::LOST);
                    }
                }
            }
            if ahead < self.rates.len() {
                due[ahead % LEAD] = self.find_due(lanes, ahead);
            }
        }
    }

    /// A bitmask of the lanes of a block that may have a birth.
    #[inline(always)]
    fn find_due<L: Lanes>(&self, lanes: L, block: usize) -> u32 {
        lanes.prefetch(self.mounts.as_chunks::<BLOCK>().0.get(block));
        lanes.prefetch(self.rates.get(block + LEAD).map(|later| &later.due));
        let (meter, mut due) = (lanes.splat(self.emission.meter as f32), 0);
        for at in Group::all(lanes) {
            due |= at.load(&self.rates[block].due).le(meter).to_bitmask() << at.first();
        }
        due &= (1 << (self.mounts.len() - block * BLOCK).min(BLOCK)) - 1;
        for lane in set_lanes(due) {
            lanes.prefetch(self.sources.get(block * BLOCK + lane));
        }
        due
    }

    #[inline(always)]
    fn release(&mut self, index: usize, to: Option<&Pose>) {
        let Emission { slice, scale, meter, styles, outbox, .. } = self.emission;
        let (mount, source) = (&self.mounts[index], &mut self.sources[index]);
        let (own_rate, duration) =
            (self.rates[index / BLOCK].rate.0[index % BLOCK], slice.duration_for(mount));
        let (rate, is_scheduled) = (f64::from(own_rate) * scale, source.timer.is_some());
        if duration <= 0.0 || rate <= 0.0 && !is_scheduled {
            return;
        }
        source.count(own_rate, meter);
        if source.carry < 1.0 - ROUNDING && !is_scheduled {
            return;
        }
        let Some(to) = to.filter(|pose| pose.is_usable()) else {
            // It stays due, so that its fault is seen at every step until it mends.
            source.carry = source.carry.min(1.0);
            return outbox.stranded.push(mount.parent.entity);
        };
        let from = *if mount.last.is_usable() { &mount.last } else { to };
        let stretch = Stretch {
            rate,
            duration,
            on: 0.0..duration,
            remaining: slice.remaining(),
            from: &from,
            to,
        };
        if is_scheduled {
            return self.release_on_schedule(index, stretch);
        }
        let release = stretch.release(source, styles, &mut self.unstored);
        self.rates[index / BLOCK].due.0[index % BLOCK] = source.next_due(own_rate);
        self.queue(index, 0, release);
    }

    /// One release for each time that the emitter is on within the stretch.
    fn release_on_schedule(&mut self, index: usize, whole: Stretch<'_>) {
        let (Emission { scale, is_held, time, styles, .. }, source) =
            (self.emission, &mut self.sources[index]);
        let (Some(schedule), Some(timer)) =
            (styles.details(source.style).schedule, &mut source.timer)
        else {
            return;
        };
        let path = V3::from(whole.nozzle_path(source.nozzle.offset)).length_squared().sqrt();
        let speed = f64::from(path) / whole.duration;
        // A held count has reckoned on the speed of the last step.
        let speed_before = std::mem::replace(&mut timer.speed, speed.min(1e12) as f32);
        let speed = if is_held { speed_before.into() } else { speed };
        let rate = whole.rate + scale * f64::from(schedule.per_metre) * speed;
        let end = time - whole.remaining - source.mounted_at;
        let begin = end - whole.duration;
        for (number, on) in (0..).zip(schedule.windows(begin..end)).filter(|_| rate > 0.0) {
            let source = &mut self.sources[index];
            source.carry += rate * (on.end - on.start);
            if source.carry >= 1.0 - ROUNDING {
                let stretch = Stretch { rate, on: on.start - begin..on.end - begin, ..whole };
                let release = stretch.release(source, styles, &mut self.unstored);
                self.queue(index, number, release);
            }
        }
        if schedule.is_over(end) {
            let (rates, lane) = (&mut self.rates[index / BLOCK], index % BLOCK);
            (rates.due.0[lane], rates.pace.0[lane]) = (f32::MAX, 0.0);
        }
    }

    /// `window` counts the emitter's releases in this slice.
    #[inline(always)]
    fn queue(&mut self, index: usize, window: u64, release: Release) {
        let Emission { slice, shelter_of, outbox, .. } = self.emission;
        if release.count > 0 {
            // Bursts have the ranks under these.
            let rank = (slice.number as u64) << 48 | ((self.first + index) as u64) << 20 | window;
            let shelter =
                shelter_of.and_then(|shelter_of| shelter_of(self.mounts[index].parent.entity));
            self.batch.push(Release { rank, ..release.out_of(shelter) });
        }
        if self.batch.len() == self.batch.inline_size() {
            outbox.releases.lock().extend_from_slice(&self.batch);
            self.batch.clear();
        }
    }
}

/// A stretch of time in which an emitter has at least one birth.
struct Stretch<'a> {
    rate: f64,
    duration: f64,
    /// The part of it in which the emitter is on, in seconds from its start.
    on: Range<f64>,
    /// From its end to the end of the step.
    remaining: f64,
    from: &'a Pose,
    to: &'a Pose,
}

impl Stretch<'_> {
    /// How far a nozzle at `offset` moves.
    #[inline(always)]
    fn nozzle_path(&self, offset: Vec3) -> Vec3 {
        let turned = self.to.transform_vector(offset) - self.from.transform_vector(offset);
        self.to.position - self.from.position + turned
    }

    /// Takes the whole births out of the source's carry.
    #[inline(always)]
    fn release(self, source: &mut Source, styles: &Styles, lost: &mut Unstored) -> Release {
        let (style, due) = (styles.get(source.style), (source.carry + ROUNDING) as i64);
        source.carry = (source.carry - due as f64).min(1.0);
        source.released = source.released.wrapping_add(due as u64);
        let interval = self.rate.recip();
        let since_on = (source.carry * interval).min(self.on.end - self.on.start).max(0.0);
        let since_newest = since_on + (self.duration - self.on.end);
        let age = self.remaining + since_newest;
        let margin = f64::from(style.longest_line) - age;
        let young = if margin > 0.0 { due.min((margin * self.rate + 1.0) as i64) } else { 0 };
        let count = young.min(MAX_BUBBLES as i64);
        lost.expired += (due - young).min(1 << 40) as u64 * source.descent as u64;
        lost.dropped += (young - count).min(1 << 40) as u64;

        let (Self { from, to, .. }, nozzle) = (&self, source.nozzle);
        let mut inherited = Vec3::ZERO;
        if nozzle.inherit != 0.0 {
            let share = nozzle.inherit / (self.duration as f32).max(1e-9);
            inherited = self.nozzle_path(nozzle.offset) * share;
        }
        // With one birth the interval is unused, and may be too long for an f32.
        let (interval, per_duration) = (interval.min(self.duration), self.duration.recip());
        Release {
            population: source.population(self.rate as f32, style),
            inherited: inherited.into(),
            age: age as f32,
            interval: interval as f32,
            progress: 1.0 - (since_newest * per_duration) as f32,
            stride: (interval * per_duration) as f32,
            ..source.release(count as u32, style)
        }
        .along(from, to)
    }
}
