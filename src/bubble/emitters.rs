//! The store of emitters.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use hecs::Entity;

use super::birth::{Nozzle, Release};
use crate::lanes::{BLOCK, Column};
use crate::pose::Pose;
use crate::random::{combine, hash_floats};
use crate::store::Store;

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

/// What is read only when a birth is due: one cache line.
#[repr(align(64))]
pub(crate) struct Source {
    pub(super) nozzle: Nozzle,
    pub(super) stream: u32,
    pub(super) key: u32,
    pub(super) longest_life: f32,
    pub released: u64,
}

impl Source {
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
