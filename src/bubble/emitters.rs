//! Emitters: how many births are due from each, and where along its path they fall.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use hecs::Entity;
use smallvec::SmallVec;

use super::birth::{Nozzle, Release};
use crate::lanes::{BLOCK, Column};
use crate::limits::MAX_BUBBLES;
use crate::pose::Pose;
use crate::random::{combine, hash_floats};
use crate::store::Store;
use crate::tasks::{Chunked, Inbox, Tasks};

const BLOCKS_PER_TASK: usize = 128;
/// Steps that should add up to a whole birth can fall short of it by rounding.
const ROUNDING: f64 = 1e-6;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Rates {
    /// Births a second.
    pub rate: Column,
    /// The seconds that its bubbles are expected to last.
    pub life: Column,
}

/// What every step reads and writes of an emitter.
pub(crate) struct Mount {
    pub parent: Entity,
    /// The parent's pose when the last births were counted.
    pub last: Pose,
    /// Whether `last` cannot be trusted, so that the path starts wherever the parent is next seen.
    pub is_adrift: bool,
    /// Whether the parent moves in the slices of a long step.
    pub is_sliced: bool,
    /// The share of its next birth that is already due.
    pub carry: f64,
}

/// What is read only when a birth is due.
pub(crate) struct Source {
    pub(super) nozzle: Nozzle,
    pub(super) stream: u32,
    pub(super) key: u32,
    pub(super) longest_life: f32,
    pub released: u64,
}

impl Source {
    pub fn offset(&self) -> Vec3 {
        self.nozzle.offset
    }

    /// `count` births at once from a parent at `pose`, `age` seconds before the end of the step.
    pub(super) fn burst(&mut self, count: u32, pose: Pose, velocity: Vec3, age: f32) -> Release {
        self.released += u64::from(count);
        Release {
            rank: rank(self.stream, 0, 0),
            count,
            key: self.key,
            serial: self.released as u32,
            from: pose,
            to: pose,
            nozzle: self.nozzle,
            inherited: velocity * self.nozzle.inherit,
            age: (age, 0.0),
            progress: (1.0, 0.0),
        }
    }
}

pub(crate) type Emitters = Store<Rates, Mount, Source>;

/// The stream, then the slice of the step (0 for a burst), then the emitter.
pub(super) fn rank(stream: u32, slice: usize, index: usize) -> u64 {
    u64::from(stream) << 40 | (slice as u64) << 28 | index as u64
}

pub(super) fn stream_of(rank: u64) -> usize {
    (rank >> 40) as usize
}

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
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Unstored {
    pub expired: u64,
    pub dropped: u64,
}

impl Emitters {
    /// The births a second of all emitters, and the population that those would keep up.
    pub(super) fn demand(&self) -> (f64, f64) {
        let (mut rates, mut populations) = ([0.0; BLOCK], [0.0; BLOCK]);
        for block in &self.blocks {
            for lane in 0..BLOCK {
                rates[lane] += f64::from(block.rate.0[lane]);
                populations[lane] += f64::from(block.rate.0[lane] * block.life.0[lane]);
            }
        }
        (rates.iter().sum(), populations.iter().sum())
    }

    /// Queues the births of a slice, with every rate multiplied by `scale`. Emitters that are not
    /// sliced release for the whole step in its last slice.
    pub(super) fn release(
        &mut self,
        tasks: &Tasks,
        (slice, scale): (Slice, f64),
        pose_of: impl Fn(Entity) -> Option<Pose> + Sync,
        outbox: &Outbox,
    ) {
        let whole_step = slice.duration * slice.count as f64;
        let items = (Chunked::<_, BLOCK>(&mut self.hot), Chunked::<_, BLOCK>(&mut self.cold));
        tasks.for_each((&self.blocks[..], items), BLOCKS_PER_TASK, |first, (rates, items)| {
            let mut batch = SmallVec::<[Release; 64]>::new();
            let mut unstored = Unstored::default();
            for (index, (mount, source)) in items.0.0.iter_mut().zip(items.1.0).enumerate() {
                if !mount.is_sliced && !slice.is_last() {
                    continue;
                }
                let Some(pose) = pose_of(mount.parent) else {
                    mount.is_adrift = true;
                    continue;
                };
                let duration = if mount.is_sliced { slice.duration } else { whole_step };
                let rate = f64::from(rates[index / BLOCK].rate.0[index % BLOCK]) * scale;
                mount.carry += rate * duration;
                if mount.carry >= 1.0 - ROUNDING && rate * duration > 0.0 {
                    let rank = rank(source.stream, slice.number, first * BLOCK + index);
                    let due = Due { rank, rate, duration, remaining: slice.remaining(), to: pose };
                    batch.extend(due.release(mount, source, &mut unstored));
                    if batch.len() == batch.inline_size() {
                        outbox.releases.lock().extend(batch.drain(..));
                    }
                }
                (mount.last, mount.is_adrift) = (pose, false);
            }
            outbox.releases.lock().extend(batch);
            if unstored != Unstored::default() {
                outbox.unstored.push(unstored);
            }
        });
    }

    pub(super) fn state_hash(&self) -> u64 {
        self.checksum(|mount, source| {
            let Nozzle { offset, velocity, spread, inherit } = source.nozzle;
            let key = combine(combine(source.key.into(), source.released), mount.carry.to_bits());
            let nozzle = [offset, velocity, Vec3::new(spread, inherit, 0.0)].map(<[f32; 3]>::from);
            hash_floats(key, mount.last.floats().chain(nozzle.into_iter().flatten()))
        })
    }
}

/// A stretch of time in which an emitter has at least one birth.
struct Due {
    rank: u64,
    rate: f64,
    duration: f64,
    remaining: f64,
    to: Pose,
}

impl Due {
    #[inline]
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

        let (from, to) = (if mount.is_adrift { self.to } else { mount.last }, self.to);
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
            from,
            to,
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
