//! The kernel that flies torpedoes.

use std::f32::consts::PI;

use bytemuck::{Pod, Zeroable};

use crate::lanes::{
    BLOCK, Column, Column3, Float, Frame, Group, Lanes, Mask, V3, set_lanes, small_sin_cos,
    turn_toward,
};
use crate::state::columns;
use crate::store::{BlocksWithPoses, PoseColumns};

/// Steps that should add up to an exact age can fall short of it by rounding.
const AGE_TOLERANCE: f32 = 1e-5;
/// Flight is one long chain of dependent operations. Taking a few blocks through it a stage at a
/// time lets the CPU overlap them, and they stay in the L1 cache.
const BATCH: usize = 4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TorpedoBlock {
    pub pose: PoseColumns,
    /// Its forward as the last leg began; zero if it has been launched or teleported since.
    pub last_forward: Column3,
    pub velocity: Column3,
    pub sight_origin: Column3,
    pub sight_direction: Column3,
    /// A [`Clock`] reading. Ages come from it, because summed `f32` steps drift.
    pub launched: [Column; 2],
    pub thrust: Column,
    pub max_speed: Column,
    pub aim_ahead: Column,
    pub turn_rate: Column,
    pub spin: Column,
    pub steer_after: Column,
    pub lifetime: Column,
}

columns!(TorpedoBlock {
    pose,
    last_forward,
    velocity,
    sight_origin,
    sight_direction,
    launched,
    thrust,
    max_speed,
    aim_ahead,
    turn_rate,
    spin,
    steer_after,
    lifetime
});

/// A time as the sum of two `f32`s, so that lanes can subtract times precisely.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub high: f32,
    pub low: f32,
}

impl From<f64> for Clock {
    fn from(time: f64) -> Self {
        Self { high: time as f32, low: (time - f64::from(time as f32)) as f32 }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Leg {
    pub(super) start: f64,
    clock: Clock,
    pub(super) duration: f32,
    pub(super) seabed: f32,
}

impl Leg {
    pub fn new(start: f64, duration: f32, seabed: f32) -> Self {
        Self { start, clock: start.into(), duration, seabed }
    }
}

/// Flies blocks for one leg, writes as many `poses` as there are, and returns the greatest speed.
/// `on_end` is given the block and the index of each lane that has expired or grounded.
#[inline(always)]
pub(super) fn fly<L: Lanes>(
    lanes: L,
    BlocksWithPoses { blocks, mut poses }: BlocksWithPoses<'_, '_, TorpedoBlock>,
    leg: Leg,
    on_end: impl Fn(&TorpedoBlock, usize),
) -> f32 {
    let mut fastest = lanes.splat(0.0);
    for first in (0..blocks.len()).step_by(BATCH) {
        let batch = first..blocks.len().min(first + BATCH);
        for index in batch.clone() {
            lanes.prefetch(blocks.get(index + BATCH));
            steer(lanes, &mut blocks[index], leg);
        }
        for index in batch.clone() {
            lanes.prefetch(poses.beside(index + BATCH).first_chunk::<BLOCK>());
            for lane in set_lanes(propel(lanes, &mut blocks[index], leg, &mut fastest)) {
                on_end(&blocks[index], index * BLOCK + lane);
            }
        }
        for index in batch {
            blocks[index].pose.copy_to(lanes, poses.beside(index));
        }
    }
    fastest.greatest_lane()
}

/// At the start of the leg.
#[inline(always)]
fn age<L: Lanes>(at: Group<L>, [high, low]: &[Column; 2], leg: Leg) -> L::Float {
    (at.splat(leg.clock.high) - at.load(high))
        + (at.splat(leg.clock.low + AGE_TOLERANCE) - at.load(low))
}

/// Spins a block, and turns it toward its sighting lines. [`propel`] must follow.
#[inline(always)]
fn steer<L: Lanes>(lanes: L, block: &mut TorpedoBlock, leg: Leg) {
    for at in Group::all(lanes) {
        let frame = spin(block.pose.load_frame(at), at.load(&block.spin) * leg.duration);
        at.store3(&mut block.last_forward, frame.forward);
        let (origin, line) = (at.load3(&block.sight_origin), at.load3(&block.sight_direction));
        let aim = line * at.load(&block.aim_ahead)
            - (at.load3(&block.pose.position) - origin).reject(line);
        let limit = small_sin_cos((at.load(&block.turn_rate) * leg.duration).at_most(PI));
        let (steered, _) = turn_toward(frame.forward, aim, frame.up, limit);
        let is_guided = at.load(&block.steer_after).le(age(at, &block.launched, leg));
        block.pose.store_frame(at, face(frame, steered.when(is_guided, frame.forward)));
    }
}

/// Moves a block. Returns a bitmask of the lanes that have expired or grounded, and raises
/// `fastest` to the greatest speed.
#[inline(always)]
fn propel<L: Lanes>(lanes: L, block: &mut TorpedoBlock, leg: Leg, fastest: &mut L::Float) -> u32 {
    let (h, mut ended) = (leg.duration, 0);
    for at in Group::all(lanes) {
        let frame = block.pose.load_frame(at).repaired();
        let velocity = at.load3(&block.velocity) + frame.forward * (at.load(&block.thrust) * h);
        let (speed, max_speed) = (velocity.length_squared().sqrt(), at.load(&block.max_speed));
        let velocity = (velocity * (max_speed / speed.max(max_speed).at_least(1e-20))).flushed();
        let position = at.load3(&block.pose.position) + velocity * at.splat(h);

        at.store3(&mut block.pose.position, position);
        at.store3(&mut block.velocity, velocity);
        block.pose.store_frame(at, frame);
        *fastest = fastest.max(speed.min(max_speed));
        let has_expired = at.load(&block.lifetime).le(age(at, &block.launched, leg) + h);
        ended |= (has_expired | position.y.le(at.splat(leg.seabed))).to_bitmask() << at.first();
    }
    ended
}

#[inline(always)]
pub(super) fn spin<F: Float>(frame: Frame<F>, angle: F) -> Frame<F> {
    let (sin, cos) = small_sin_cos(angle);
    Frame { up: frame.up * cos + frame.right() * sin, ..frame }
}

/// The frame after its forward has turned. The repair mends `up` after a small turn only.
#[inline(always)]
fn face<F: Float>(frame: Frame<F>, forward: V3<F>) -> Frame<F> {
    let forward = forward.flushed();
    let mut turned = Frame { forward, up: frame.up };
    let is_sharp = forward.dot(frame.up).abs().above(0.03);
    if is_sharp.any() {
        turned = frame.facing(forward).when(is_sharp, turned);
    }
    turned
}
