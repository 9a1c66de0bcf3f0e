//! The kernel that flies torpedoes.

use std::f32::consts::PI;

use bytemuck::{Pod, Zeroable};

use crate::lanes::{Column, Column3, Float, Frame, Group, Lanes, Mask, V3, sin_cos, turn_toward};
use crate::store::PoseColumns;

/// Steps that should add up to an exact age can fall short of it by rounding.
const AGE_TOLERANCE: f32 = 1e-5;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TorpedoBlock {
    pub pose: PoseColumns,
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

/// A time as the sum of two `f32`s, so that lanes can subtract times precisely.
#[derive(Clone, Copy)]
pub(super) struct Clock(pub f32, pub f32);

impl From<f64> for Clock {
    fn from(time: f64) -> Self {
        Self(time as f32, (time - f64::from(time as f32)) as f32)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Leg {
    pub start: Clock,
    pub duration: f32,
    pub seabed: f32,
}

/// Flies a block for one leg. Returns a bitmask of the lanes that have expired or grounded, and
/// raises `fastest` to the greatest speed.
#[inline(always)]
pub(super) fn fly<L: Lanes>(
    lanes: L,
    block: &mut TorpedoBlock,
    leg: Leg,
    fastest: &mut L::Float,
) -> u32 {
    let (h, mut ended) = (leg.duration, 0);
    for at in Group::all(lanes) {
        let [launched_high, launched_low] = &block.launched;
        let age = (at.splat(leg.start.0) - at.load(launched_high))
            + (at.splat(leg.start.1 + AGE_TOLERANCE) - at.load(launched_low));
        let position = at.load3(&block.pose.position);
        let frame = spin(block.pose.load_frame(at), at.load(&block.spin) * h);

        let (origin, line) = (at.load3(&block.sight_origin), at.load3(&block.sight_direction));
        let aim = line * at.load(&block.aim_ahead) - (position - origin).reject(line);
        let aim = aim.normalize_or(1e-12, frame.forward);
        let limit = sin_cos((at.load(&block.turn_rate) * h).at_most(PI));
        let steered = turn_toward(frame.forward, aim, frame.up, limit);
        let frame = face(frame, steered.when(at.load(&block.steer_after).le(age), frame.forward));

        let velocity = at.load3(&block.velocity) + frame.forward * (at.load(&block.thrust) * h);
        let (speed, max_speed) = (velocity.length_squared().sqrt(), at.load(&block.max_speed));
        let velocity = (velocity * (max_speed / speed.max(max_speed).at_least(1e-20))).flushed();
        let position = position + velocity * at.splat(h);

        at.store3(&mut block.pose.position, position);
        at.store3(&mut block.velocity, velocity);
        block.pose.store_frame(at, frame);
        *fastest = fastest.max(speed.min(max_speed));
        let is_over = at.load(&block.lifetime).le(age + h) | position.y.le(at.splat(leg.seabed));
        ended |= is_over.to_bitmask() << at.first();
    }
    ended
}

#[inline(always)]
fn spin<F: Float>(frame: Frame<F>, angle: F) -> Frame<F> {
    let (sin, cos) = sin_cos(angle);
    Frame { up: frame.up * cos + frame.right() * sin, ..frame }
}

/// The frame after its forward has turned. One Newton step mends `up` after a small turn only.
#[inline(always)]
fn face<F: Float>(frame: Frame<F>, forward: V3<F>) -> Frame<F> {
    let forward = forward.flushed();
    let mut turned = Frame { forward, up: frame.up };
    let is_sharp = forward.dot(frame.up).abs().above(0.03);
    if is_sharp.any() {
        turned = frame.facing(forward).when(is_sharp, turned);
    }
    turned.repaired()
}
