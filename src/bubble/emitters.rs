//! Emitters: how many births are due from each, and where along its path they fall.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use hecs::Entity;
use smallvec::SmallVec;

use super::birth::{Nozzle, Release};
use crate::lanes::{BLOCK, Column, set_lanes};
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

/// What an emitter rides on.
pub(crate) struct Parent {
    pub entity: Entity,
    /// For whoever finds its pose, to note where that was. It starts at 0.
    pub hint: u32,
}

/// What every step reads and writes of an emitter.
pub(crate) struct Mount {
    pub parent: Parent,
    /// The parent's pose when births were last counted. If it is not usable, the path starts
    /// wherever the parent is next seen.
    pub last: Pose,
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

    /// Queues the births of a slice, with every rate multiplied by `scale`. `pose_of` may give
    /// broken poses.
    pub(super) fn release<'a>(
        &mut self,
        tasks: &Tasks,
        (slice, scale): (Slice, f64),
        pose_of: impl Fn(&mut Parent) -> Option<&'a Pose> + Sync,
        outbox: &Outbox,
    ) {
        let items = (Chunked::<_, BLOCK>(&mut self.hot), Chunked::<_, BLOCK>(&mut self.cold));
        tasks.for_each(
            (&self.blocks[..], items),
            BLOCKS_PER_TASK,
            |first, (rates, (mounts, sources))| {
                let (mut batch, mut unstored) =
                    (SmallVec::<[Release; 128]>::new(), Unstored::default());
                let blocks = (first..)
                    .zip(rates)
                    .zip(mounts.0.chunks_mut(BLOCK).zip(sources.0.chunks_mut(BLOCK)));
                for ((block, rates), (mounts, sources)) in blocks {
                    // In most steps most small emitters have no birth, so only those that do look closer.
                    for lane in set_lanes(count_births(mounts, rates, slice, scale)) {
                        let (mount, source) = (&mut mounts[lane], &mut sources[lane]);
                        let Some(to) = pose_of(&mut mount.parent).filter(|pose| pose.is_usable())
                        else {
                            // It stays due, so that its fault is seen at every step until it mends.
                            mount.carry = 1.0;
                            outbox.stranded.push(mount.parent.entity);
                            continue;
                        };
                        let due = Due {
                            rank: rank(source.stream, slice.number, block * BLOCK + lane),
                            rate: f64::from(rates.rate.0[lane]) * scale,
                            duration: slice.duration_for(mount),
                            remaining: slice.remaining(),
                            to,
                        };
                        if let Some(release) = due.release(mount, source, &mut unstored) {
                            batch.push(release);
                        }
                    }
                    for mount in
                        mounts.iter_mut().filter(|mount| mount.is_sliced || slice.is_last())
                    {
                        mount.last = *pose_of(&mut mount.parent).unwrap_or(&Pose::LOST);
                    }
                    if batch.len() + BLOCK > batch.inline_size() {
                        outbox.releases.lock().extend_from_slice(&batch);
                        batch.clear();
                    }
                }
                outbox.releases.lock().extend_from_slice(&batch);
                if unstored != Unstored::default() {
                    outbox.unstored.push(unstored);
                }
            },
        );
    }

    pub(super) fn state_hash(&self) -> u64 {
        self.checksum(|mount, source| {
            let Nozzle { offset, velocity, spread, inherit } = source.nozzle;
            let last = if mount.last.is_usable() { mount.last } else { Pose::default() };
            let key = combine(combine(source.key.into(), source.released), mount.carry.to_bits());
            let nozzle = [offset, velocity, Vec3::new(spread, inherit, 0.0)].map(<[f32; 3]>::from);
            hash_floats(key, last.floats().into_iter().chain(nozzle.into_iter().flatten()))
        })
    }
}

/// Adds a slice's births to each carry, and returns a bitmask of the emitters with a whole one.
#[inline(always)]
fn count_births(mounts: &mut [Mount], rates: &Rates, slice: Slice, scale: f64) -> u32 {
    let mut due = 0;
    for (lane, (mount, rate)) in mounts.iter_mut().zip(rates.rate.0).enumerate() {
        let births = f64::from(rate) * scale * slice.duration_for(mount);
        mount.carry += births;
        due |= u32::from((mount.carry >= 1.0 - ROUNDING) & (births > 0.0)) << lane;
    }
    due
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
