//! The views: where a camera's goal is, and which way the camera faces.

use std::f32::consts::TAU;

use glam::Vec3;

use super::block::{CameraBlock, mode};
use super::settings::SettingColumns;
use crate::lanes::{Float, Frame, Group, Lanes, Mask, V3, round, sin_cos};

/// Within about 18° of looking along its up, a camera's roll is ill defined.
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
        let turned = self.frame.rotate(offset);
        self.position
            + if in_world_axes.any() { offset.when(in_world_axes, turned) } else { turned }
    }
}

/// The goal once `h` more seconds have passed.
#[inline(always)]
pub(super) fn goal<L: Lanes>(
    at: Group<L>,
    block: &mut CameraBlock,
    settings: &SettingColumns,
    subject: Subject<L::Float>,
    h: f32,
) -> V3<L::Float> {
    let flags = at.load(&block.mode);
    let offset = at.load3(&block.offset);
    let goal = subject.point(offset, flags.has_flag(mode::WORLD_OFFSET));
    if !flags.has_flag(mode::ANCHORED | mode::ORBITS).any() {
        return goal;
    }
    let mut goal = offset.when(flags.has_flag(mode::ANCHORED), goal);
    let orbits = flags.has_flag(mode::ORBITS);
    if orbits.any() {
        let before = at.load(&block.orbit_angle);
        let angle = wrapped(before + at.load(&settings.orbit_rate) * h);
        at.store(&mut block.orbit_angle, angle.when(orbits, before));
        let place = place_in_orbit(angle, at.load(&settings.range), at.load(&settings.rise));
        goal = (subject.position + place).when(orbits, goal);
    }
    goal
}

/// The same angle, from −π to π.
#[inline(always)]
pub(super) fn wrapped<F: Float>(angle: F) -> F {
    angle - round(angle * TAU.recip()) * TAU
}

/// The offset from its target of a camera that orbits by itself.
#[inline(always)]
pub(super) fn place_in_orbit<F: Float>(angle: F, range: F, rise: F) -> V3<F> {
    let (sin, cos) = sin_cos(angle);
    V3::new(sin * range, sin * rise, cos * range)
}

/// The point that a camera looks at.
#[inline(always)]
pub(super) fn focus<L: Lanes>(
    at: Group<L>,
    block: &CameraBlock,
    settings: &SettingColumns,
    subject: Subject<L::Float>,
) -> V3<L::Float> {
    subject.point(at.load3(&settings.look_at), at.load(&block.mode).has_flag(mode::WORLD_LOOK_AT))
}

/// An angle of roll.
#[derive(Clone, Copy)]
pub(super) struct Roll {
    pub sin: f32,
    pub cos: f32,
}

/// The new frame of a camera at `position` whose frame was `before`.
///
/// Where the wanted up flips suddenly, as when the target passes under the camera, the camera rolls
/// toward it by at most `roll_limit`.
#[inline(always)]
pub(super) fn orient<L: Lanes>(
    at: Group<L>,
    block: &mut CameraBlock,
    settings: &SettingColumns,
    subject: Subject<L::Float>,
    position: V3<L::Float>,
    before: Frame<L::Float>,
    roll_limit: Roll,
) -> Frame<L::Float> {
    let flags = at.load(&block.mode);
    let rides = flags.has_flag(mode::RIDES);
    let is_level = flags.has_flag(mode::LEVEL);
    let look_at = focus(at, block, settings, subject);
    let mut forward = (look_at - position).flushed().normalize_or(1e-8, before.forward);
    let mut wanted_up = subject.frame.up;
    if is_level.any() {
        let looks_down = flags.has_flag(mode::LOOKS_DOWN);
        let north = V3::splat(at.lanes, Vec3::NEG_Z);
        let heading = subject.frame.forward.when(flags.has_flag(mode::WITH_HEADING), north);
        forward = V3::splat(at.lanes, Vec3::NEG_Y)
            .when(looks_down, subject.frame.forward.when(rides, forward));
        wanted_up =
            heading.when(looks_down, V3::splat(at.lanes, Vec3::Y)).when(is_level, wanted_up);
    }
    let upright = wanted_up.reject(forward);
    let mut up = upright.normalize_or(1e-6, before.up);

    let is_unsure = upright.length_squared().below(OVERHEAD) | at.load(&block.rolling).above(0.0);
    let copies_subject = rides & !is_level;
    let is_limited = (is_level | is_unsure) & !copies_subject;
    if is_limited.any() {
        let carried = before.facing(forward);
        let aim = up.when(upright.length_squared().above(1e-6), carried.up);
        // The roll is measured in the plane of the picture, so that rounding cannot tip the up out
        // of that plane.
        let sin = aim.dot(carried.right());
        let cos = aim.dot(carried.up);
        let is_slight = cos.above(0.0) & sin.abs().le(at.splat(roll_limit.sin));
        let arrives = is_slight | (cos.above(roll_limit.cos) & at.splat(roll_limit.cos).below(0.5));
        let side = at.splat(-roll_limit.sin).when(sin.below(0.0), at.splat(roll_limit.sin));
        let rolled =
            aim.when(arrives, carried.up * at.splat(roll_limit.cos) + carried.right() * side);
        let is_short = is_limited & !arrives;
        at.store(&mut block.rolling, at.splat(1.0).when(is_short, at.splat(0.0)));
        up = Frame { forward, up: rolled }.repaired().up.flushed().when(is_limited, up);
    }
    let frame = Frame { forward, up };
    if copies_subject.any() { subject.frame.when(copies_subject, frame) } else { frame }
}

/// A frame with its horizon made level, unless it looks nearly straight up or down.
#[inline(always)]
pub(super) fn levelled<F: Float>(frame: Frame<F>) -> Frame<F> {
    let up =
        V3::like(frame.up.x, Vec3::Y).reject(frame.forward).normalize_or(0.1 * OVERHEAD, frame.up);
    Frame { up: up.flushed(), ..frame }
}
