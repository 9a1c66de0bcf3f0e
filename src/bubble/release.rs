//! How many births are due from each emitter, and where along its path they fall.

use glam::Vec3;
use hecs::Entity;
use smallvec::SmallVec;

use super::birth::Release;
use super::emitters::{Emitters, Mount, Parent, Rates, Source, rank};
use crate::lanes::{BLOCK, Lanes, dispatch, set_lanes};
use crate::limits::MAX_BUBBLES;
use crate::pose::Pose;
use crate::tasks::{Chunked, Inbox, Tasks};

const BLOCKS_PER_TASK: usize = 128;
/// Births are counted this many blocks early, which gives their sources time to reach the cache.
const LEAD: usize = 4;
/// Steps that should add up to a whole birth can fall short of it by rounding.
const ROUNDING: f64 = 1e-6;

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

/// Queues the births of a slice, with every rate multiplied by `scale`. `pose_of` may give broken poses.
pub(super) fn release<'a>(
    emitters: &mut Emitters,
    tasks: &Tasks,
    (slice, scale): (Slice, f64),
    pose_of: impl Fn(&mut Parent) -> Option<&'a Pose> + Sync,
    outbox: &Outbox,
) {
    let items = (Chunked::<_, BLOCK>(&mut emitters.hot), Chunked::<_, BLOCK>(&mut emitters.cold));
    tasks.for_each(
        (&emitters.blocks[..], items),
        BLOCKS_PER_TASK,
        |first, (rates, (mounts, sources))| {
            let (mounts, sources, batch, unstored) =
                (mounts.0, sources.0, SmallVec::new(), Unstored::default());
            let mut part = Part {
                first: first * BLOCK,
                rates,
                mounts,
                sources,
                slice,
                scale,
                outbox,
                batch,
                unstored,
            };
            dispatch!(tasks.backend, lanes => part.run(lanes, &pose_of));
            outbox.releases.lock().extend_from_slice(&part.batch);
            if part.unstored != Unstored::default() {
                outbox.unstored.push(part.unstored);
            }
        },
    );
}

/// The emitters of one task, and what they have released so far.
struct Part<'a> {
    first: usize,
    rates: &'a [Rates],
    mounts: &'a mut [Mount],
    sources: &'a mut [Source],
    slice: Slice,
    scale: f64,
    outbox: &'a Outbox,
    batch: SmallVec<[Release; 128]>,
    unstored: Unstored,
}

impl Part<'_> {
    /// In most steps most small emitters have no birth, so only those that do look closer.
    #[inline(always)]
    fn run<'p, L: Lanes>(&mut self, lanes: L, pose_of: impl Fn(&mut Parent) -> Option<&'p Pose>) {
        let mut due = [0; LEAD];
        for ahead in 0..self.rates.len() + LEAD {
            if let Some(block) = ahead.checked_sub(LEAD) {
                for index in set_lanes(due[block % LEAD]).map(|lane| block * BLOCK + lane) {
                    let to = pose_of(&mut self.mounts[index].parent);
                    self.release(index, to);
                }
                for mount in self.mounts[block * BLOCK..].iter_mut().take(BLOCK) {
                    if mount.is_sliced || self.slice.is_last() {
                        mount.last = *pose_of(&mut mount.parent).unwrap_or(&Pose::LOST);
                    }
                }
            }
            if ahead < self.rates.len() {
                due[ahead % LEAD] = self.count_births(lanes, ahead);
            }
        }
    }

    /// Adds the slice's births to each carry, and returns a bitmask of the lanes with a whole one.
    #[inline(always)]
    fn count_births<L: Lanes>(&mut self, lanes: L, block: usize) -> u32 {
        lanes.prefetch(self.mounts.as_chunks::<BLOCK>().0.get(block + LEAD));
        lanes.prefetch(self.rates.get(block + 2 * LEAD).map(|later| &later.rate));
        let (mounts, mut due) = (self.mounts[block * BLOCK..].iter_mut(), 0);
        for (lane, (mount, &rate)) in mounts.zip(&self.rates[block].rate.0).enumerate() {
            let births = f64::from(rate) * self.scale * self.slice.duration_for(mount);
            mount.carry += births;
            due |= u32::from((mount.carry >= 1.0 - ROUNDING) & (births > 0.0)) << lane;
        }
        for lane in set_lanes(due) {
            lanes.prefetch(self.sources.get(block * BLOCK + lane));
        }
        due
    }

    #[inline(always)]
    fn release(&mut self, index: usize, to: Option<&Pose>) {
        let (mount, source) = (&mut self.mounts[index], &mut self.sources[index]);
        let Some(to) = to.filter(|pose| pose.is_usable()) else {
            // It stays due, so that its fault is seen at every step until it mends.
            mount.carry = 1.0;
            return self.outbox.stranded.push(mount.parent.entity);
        };
        let due = Due {
            rank: rank(source.stream, self.slice.number, self.first + index),
            rate: f64::from(self.rates[index / BLOCK].rate.0[index % BLOCK]) * self.scale,
            duration: self.slice.duration_for(mount),
            remaining: self.slice.remaining(),
            to,
        };
        if let Some(release) = due.release(mount, source, &mut self.unstored) {
            self.batch.push(release);
        }
        if self.batch.len() == self.batch.inline_size() {
            self.outbox.releases.lock().extend_from_slice(&self.batch);
            self.batch.clear();
        }
    }
}

/// A stretch of time in which an emitter has at least one birth.
struct Due<'a> {
    rank: u64,
    rate: f64,
    duration: f64,
    remaining: f64,
    to: &'a Pose,
}

impl Due<'_> {
    #[inline(always)]
    fn release(
        self,
        mount: &mut Mount,
        source: &mut Source,
        lost: &mut Unstored,
    ) -> Option<Release> {
        let due = (mount.carry + ROUNDING) as u64;
        mount.carry -= due as f64;
        source.released = source.released.wrapping_add(due);
        let interval = self.rate.recip();
        let since_newest = (mount.carry * interval).clamp(0.0, self.duration);
        let age = self.remaining + since_newest;
        let margin = f64::from(source.longest_life) - age;
        let young = if margin > 0.0 { due.min((margin * self.rate + 1.0) as u64) } else { 0 };
        let count = young.min(MAX_BUBBLES as u64);
        lost.expired += due - young;
        lost.dropped += young - count;

        let (from, to) = (if mount.last.is_usable() { &mount.last } else { self.to }, self.to);
        let nozzle = source.nozzle;
        let mut inherited = Vec3::ZERO;
        if nozzle.inherit != 0.0 {
            let turned = to.transform_vector(nozzle.offset) - from.transform_vector(nozzle.offset);
            let share = nozzle.inherit / (self.duration as f32).max(1e-9);
            inherited = (to.position - from.position + turned) * share;
        }
        // With one birth the interval is unused, and may be too long for an f32.
        let interval = interval.min(self.duration);
        (count > 0).then_some(Release {
            rank: self.rank,
            count: count as u32,
            key: source.key,
            serial: source.released as u32,
            from: *from,
            to: *to,
            nozzle,
            inherited,
            age: (age as f32, interval as f32),
            progress: (
                1.0 - (since_newest / self.duration) as f32,
                (interval / self.duration) as f32,
            ),
        })
    }
}
