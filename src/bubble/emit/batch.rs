//! A batch: evenly spaced births from one nozzle, waiting to be stored.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use hecs::Entity;

use crate::bubble::style::Row;
use crate::pose::Pose;
use crate::state::state;

/// The births of a batch are counted back from the newest.
///
/// The layout is rows of four words, so that the spawn kernel can gather a different batch for each
/// lane. The first two rows choose the page.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub(crate) struct SpawnBatch {
    /// Batches are spawned in the order of their ranks, whichever thread made them.
    pub rank: u64,
    /// The emitter's number.
    pub spawner: u64,

    pub count: u32,
    pub style: u32,
    /// The bubbles that the emitter keeps alive at this rate, or those of a burst.
    pub population: f32,
    /// Batches of the same family may share a page.
    pub family: u32,

    /// The parent's path over the span of time that the births fall in.
    pub to_position: [f32; 3],
    /// The emitter's random seed.
    pub key: u32,

    pub from_position: [f32; 3],
    /// The emitter's count of births, up to the newest of this batch.
    pub serial: u32,

    pub to_forward: [f32; 3],
    /// The age of the newest birth at the end of the step.
    pub age: f32,

    pub to_up: [f32; 3],
    /// The seconds between births.
    pub interval: f32,

    pub from_forward: [f32; 3],
    /// The fraction of the path at which the newest bubble is born.
    pub progress: f32,

    pub from_up: [f32; 3],
    /// The fraction of the path between two births. 0 for a burst.
    pub stride: f32,

    /// In the parent's frame, as is `velocity`.
    pub offset: [f32; 3],
    pub spread: f32,

    pub velocity: [f32; 3],
    pub lifetime: f32,

    /// Added to each velocity, in world axes.
    pub inherited: [f32; 3],
    /// The full width of the range of lifetimes.
    pub lifetime_spread: f32,

    /// The entity bits of the solid that the bubbles come out of, or 0.
    pub source_solid: u64,
    pub padding: u64,
}

state!(SpawnBatch { rank, spawner, count, style, population, family, to_position, key,
        from_position, serial, to_forward, age, to_up, interval, from_forward, progress, from_up,
        stride, offset, spread, velocity, lifetime, inherited, lifetime_spread }
    unhashed { source_solid, padding });

pub(crate) const ROWS_PER_BATCH: usize = size_of::<SpawnBatch>() / size_of::<Row>();

/// The row of a [`SpawnBatch`] that starts with this field.
macro_rules! row_of {
    ($field:ident) => {
        const { std::mem::offset_of!($crate::bubble::emit::batch::SpawnBatch, $field) / 16 }
    };
}
pub(crate) use row_of;

impl SpawnBatch {
    /// The same births, from a parent that moves from one pose to another.
    #[inline(always)]
    pub fn along(self, from: &Pose, to: &Pose) -> Self {
        Self {
            from_position: from.position.into(),
            from_forward: from.forward.into(),
            from_up: from.up.into(),
            to_position: to.position.into(),
            to_forward: to.forward.into(),
            to_up: to.up.into(),
            ..self
        }
    }

    pub fn out_of(self, source_solid: Option<Entity>) -> Self {
        Self { source_solid: source_solid.map_or(0, |solid| solid.to_bits().get()), ..self }
    }

    pub fn source_solid(&self) -> Option<Entity> {
        Entity::from_bits(self.source_solid)
    }

    pub fn is_burst(&self) -> bool {
        self.stride == 0.0
    }

    /// The age of the earliest birth at the end of the step.
    pub fn oldest_age(&self) -> f32 {
        self.age + self.count.saturating_sub(1) as f32 * self.interval
    }

    pub fn translate(&mut self, by: Vec3) {
        self.from_position = (Vec3::from(self.from_position) + by).into();
        self.to_position = (Vec3::from(self.to_position) + by).into();
    }

    pub fn keep_earliest(&mut self, count: u32) {
        let cut = self.count - count;
        self.serial = self.serial.wrapping_sub(cut);
        self.age += cut as f32 * self.interval;
        self.progress -= cut as f32 * self.stride;
        self.count = count;
    }

    /// Changes the number of births to `count`, evenly spaced over the same time.
    pub fn respace(&mut self, count: u32) {
        let intervals = (self.count as f32).min(self.progress / self.stride).max(1e-3);
        let closer = intervals / count.max(1) as f32;
        self.count = count;
        self.interval *= closer;
        self.stride *= closer;
    }
}
