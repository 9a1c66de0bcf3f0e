//! The views: where a camera's goal is, and which way the camera faces.

use std::f32::consts::TAU;

use glam::Vec3;

use super::block::{CameraBlock, mode};
use crate::lanes::{Float, Frame, Group, Lanes, Mask, V3, round, sin_cos, turn_toward};

/// A camera within about 18° of looking along its up has no firm idea of its roll.
const OVERHEAD: f32 = 0.1;

/// What a group of cameras is following.
#[derive(Clone, Copy)]
pub(super) struct Subject<F> {
    pub position: V3<F>,
    pub frame: Frame<F>,
}

impl<F: Float> Subject<F> {
    #[inline(always)]
    fn point(self, offset: V3<F>, in_world_axes: F::Mask) -> V3<F> {
        self.position + offset.when(in_world_axes, self.frame.rotate(offset))
    }
}

/// The goal once `h` more seconds have passed.
#[inline(always)]
pub(super) fn goal<L: Lanes>(
    at: Group<L>,
    block: &mut CameraBlock,
    subject: Subject<L::Float>,
    h: f32,
) -> V3<L::Float> {
    let (flags, offset) = (at.load(&block.mode), at.load3(&block.offset));
    let goal = subject.point(offset, flags.has_flag(mode::WORLD_OFFSET));
    let mut goal = offset.when(flags.has_flag(mode::ANCHORED), goal);
    let orbits = flags.has_flag(mode::ORBITS);
    if orbits.any() {
        let orbit = &mut block.orbit;
        let before = at.load(&orbit.angle);
        let angle = before + at.load(&orbit.rate) * h;
        let angle = angle - round(angle * TAU.recip()) * TAU;
        at.store(&mut orbit.angle, angle.when(orbits, before));
        let ((sin, cos), range) = (sin_cos(angle), at.load(&orbit.range));
        let place = V3::new(sin * range, sin * at.load(&orbit.rise), cos * range);
        goal = (subject.position + place).when(orbits, goal);
    }
    goal
}

/// The frame of a camera at `position` that faced `before`.
///
/// Where the up that it wants swings round at once, as when the target passes under it, it rolls
/// there by at most `roll_limit` (a sine and cosine) instead of flipping.
#[inline(always)]
pub(super) fn orient<L: Lanes>(
    at: Group<L>,
    block: &mut CameraBlock,
    subject: Subject<L::Float>,
    (position, before): (V3<L::Float>, Frame<L::Float>),
    roll_limit: (f32, f32),
) -> Frame<L::Float> {
    let flags = at.load(&block.mode);
    let (rides, is_level) = (flags.has_flag(mode::RIDES), flags.has_flag(mode::LEVEL));
    let look_at = subject.point(at.load3(&block.look_at), flags.has_flag(mode::WORLD_LOOK_AT));
    let mut forward = (look_at - position).flushed().normalize_or(1e-8, before.forward);
    let mut wanted_up = subject.frame.up;
    if is_level.any() {
        let looks_down = flags.has_flag(mode::LOOKS_DOWN);
        let north = V3::splat(at.lanes, Vec3::NEG_Z);
        let heading = subject.frame.forward.when(flags.has_flag(mode::WITH_HEADING), north);
        forward = V3::splat(at.lanes, Vec3::NEG_Y).when(looks_down, forward);
        wanted_up =
            heading.when(looks_down, V3::splat(at.lanes, Vec3::Y)).when(is_level, wanted_up);
    }
    let upright = wanted_up.reject(forward);
    let mut up = upright.normalize_or(1e-6, before.up);

    let is_unsure = upright.length_squared().below(OVERHEAD) | at.load(&block.rolling).above(0.0);
    let is_limited = (is_level | is_unsure) & !rides;
    if is_limited.any() {
        let carried = before.facing(forward);
        let aim = up.when(upright.length_squared().above(1e-6), carried.up);
        let limit = (at.splat(roll_limit.0), at.splat(roll_limit.1));
        let (rolled, arrives) = turn_toward(carried.up, aim, carried.right(), limit);
        let is_short = is_limited & !arrives;
        at.store(&mut block.rolling, at.splat(1.0).when(is_short, at.splat(0.0)));
        up = Frame { forward, up: rolled }.repaired().up.flushed().when(is_limited, up);
    }
    subject.frame.when(rides, Frame { forward, up })
}
