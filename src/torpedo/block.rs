//! The layout of torpedoes in lanes, and the substep that the kernels take them through.

use bytemuck::{Pod, Zeroable};

use crate::definition::Water;
use crate::lanes::{Column, Column3, Group, Lanes};
use crate::state::columns;
use crate::store::PoseColumns;

/// Steps that should add up to an exact age can fall short of it by rounding.
const AGE_TOLERANCE: f32 = 1e-5;

/// The seconds over which the rounding errors of a far torpedo's moves cancel.
const ROUNDING_PERIOD: f64 = 64.0;

pub(super) const BLOCKS_PER_TASK: usize = 128;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TorpedoBlock {
    pub pose: PoseColumns,
    /// The forward as the last step began; zero if the torpedo has been launched or teleported
    /// since.
    pub last_forward: Column3,
    pub velocity: Column3,
    pub sight_origin: Column3,
    pub sight_direction: Column3,
    /// The time of launch, as a [`SplitTime`]. Ages come from it, because a sum of `f32` steps
    /// drifts.
    pub launched: [Column; 2],
    /// The columns from here on are read only if some torpedo homes.
    pub homing: HomingColumns,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct HomingColumns {
    /// The bits of the target's index among the locked targets; 0 for none.
    pub target_index: Column,
    /// The estimate of the seconds until the torpedo meets its target.
    pub time_to_go: Column,
    /// The age at which the seeker next looks, or [`NOT_SEARCHING`].
    pub next_look: Column,
}

pub(super) const NOT_SEARCHING: f32 = f32::MAX;

columns!(HomingColumns { time_to_go, next_look } unhashed { target_index });
columns!(TorpedoBlock {
    pose,
    last_forward,
    velocity,
    sight_origin,
    sight_direction,
    launched,
    homing
});

impl TorpedoBlock {
    pub(super) fn set_launch_time(&mut self, lane: usize, time: f64) {
        // A time midway between two floats can split in two ways. Splitting it again gives the same
        // way as after a save.
        let SplitTime { high, low } = time.into();
        let SplitTime { high, low } = (f64::from(high) + f64::from(low)).into();
        self.launched[0].0[lane] = high;
        self.launched[1].0[lane] = low;
    }

    pub(super) fn age(&self, lane: usize, time: f64) -> f32 {
        let [high, low] = &self.launched;
        (time - f64::from(high.0[lane]) - f64::from(low.0[lane])) as f32
    }

    /// The ages at a time, with [`AGE_TOLERANCE`] added.
    #[inline(always)]
    pub(super) fn ages<L: Lanes>(&self, at: Group<L>, time: SplitTime) -> L::Float {
        let [high, low] = &self.launched;
        (at.splat(time.high) - at.load(high)) + (at.splat(time.low + AGE_TOLERANCE) - at.load(low))
    }

    #[inline(always)]
    pub(super) fn target_index(&self, lane: usize) -> usize {
        self.homing.target_index.0[lane].to_bits() as usize
    }
}

/// A time as the sum of two `f32`s, so that lanes can subtract times precisely.
#[derive(Clone, Copy)]
pub(super) struct SplitTime {
    pub high: f32,
    pub low: f32,
}

impl From<f64> for SplitTime {
    fn from(time: f64) -> Self {
        Self { high: time as f32, low: (time - f64::from(time as f32)) as f32 }
    }
}

/// A substep, as the torpedo kernels need it.
#[derive(Clone, Copy)]
pub(crate) struct FlightStep {
    pub start: f64,
    pub(super) clock: SplitTime,
    pub duration: f32,
    /// The times of its start and its end, from the last multiple of [`ROUNDING_PERIOD`].
    pub(super) within_period: [f32; 2],
    pub(super) seabed: f32,
    pub(super) surface: f32,
}

impl FlightStep {
    pub fn new(start: f64, duration: f32, water: &Water) -> Self {
        let within_period = start.rem_euclid(ROUNDING_PERIOD);
        Self {
            start,
            clock: start.into(),
            duration,
            within_period: [within_period as f32, (within_period + f64::from(duration)) as f32],
            seabed: water.floor(),
            surface: water.ceiling(),
        }
    }
}
