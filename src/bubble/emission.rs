//! How many births are due from each emitter, and where along its path they fall.

use glam::Vec3;
use hecs::Entity;
use smallvec::SmallVec;

use super::emitters::{Emitters, Mount, Parent, ROUNDING, Rates, Source};
use super::release::Release;
use super::styles::Styles;
use crate::lanes::{BLOCK, Float, Group, Lanes, Mask, dispatch, set_lanes};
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
        let Emission { slice, scale, meter, styles, outbox } = self.emission;
        let (mount, source) = (&self.mounts[index], &mut self.sources[index]);
        let (rates, lane) = (&mut self.rates[index / BLOCK], index % BLOCK);
        let (own_rate, duration) = (rates.rate.0[lane], slice.duration_for(mount));
        let rate = f64::from(own_rate) * scale;
        if rate * duration <= 0.0 {
            return;
        }
        source.count(own_rate, meter);
        if source.carry < 1.0 - ROUNDING {
            return;
        }
        let Some(to) = to.filter(|pose| pose.is_usable()) else {
            // It stays due, so that its fault is seen at every step until it mends.
            source.carry = 1.0;
            return outbox.stranded.push(mount.parent.entity);
        };
        let from = if mount.last.is_usable() { &mount.last } else { to };
        let stretch = Stretch { rate, duration, remaining: slice.remaining(), from, to };
        let release = stretch.release(source, styles, &mut self.unstored);
        rates.due.0[lane] = source.next_due(own_rate);
        if release.count > 0 {
            // Bursts have the ranks under these.
            let rank = (slice.number as u64) << 40 | (self.first + index) as u64;
            self.batch.push(Release { rank, ..release });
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
    /// From its end to the end of the step.
    remaining: f64,
    from: &'a Pose,
    to: &'a Pose,
}

impl Stretch<'_> {
    /// Takes the whole births out of the source's carry.
    #[inline(always)]
    fn release(self, source: &mut Source, styles: &Styles, lost: &mut Unstored) -> Release {
        let (style, due) = (styles.get(source.style), (source.carry + ROUNDING) as i64);
        source.carry -= due as f64;
        source.released = source.released.wrapping_add(due as u64);
        let interval = self.rate.recip();
        let since_newest = (source.carry * interval).clamp(0.0, self.duration);
        let age = self.remaining + since_newest;
        let margin = f64::from(style.longest_life()) - age;
        let young = if margin > 0.0 { due.min((margin * self.rate + 1.0) as i64) } else { 0 };
        let count = young.min(MAX_BUBBLES as i64);
        lost.expired += (due - young) as u64;
        lost.dropped += (young - count) as u64;

        let (Self { from, to, .. }, nozzle) = (&self, source.nozzle);
        let mut inherited = Vec3::ZERO;
        if nozzle.inherit != 0.0 {
            let turned = to.transform_vector(nozzle.offset) - from.transform_vector(nozzle.offset);
            let share = nozzle.inherit / (self.duration as f32).max(1e-9);
            inherited = (to.position - from.position + turned) * share;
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
