//! What a *directed* camera adds to its law: look-ahead, a dead zone, soft bounds and a lagging
//! turn.
//!
//! Such a camera shows a pose other than the one that its law moves, so the law's pose has columns
//! of its own. Every function here leaves the lanes of other cameras exactly as they were.

use std::f32::consts::PI;

use glam::Vec3;

use super::block::{CameraBlock, Direction, mode};
use super::rotation::{opposite_turn, turn_between, turned};
use super::settings::SettingColumns;
use super::view::{Subject, levelled};
use crate::lanes::{Float, Frame, Group, Lanes, Mask, MaskOf, Relaxation, V3};

/// How fast the velocity used for look-ahead follows the target's velocity, in 1/s.
const TARGET_VELOCITY_RATE: f32 = 4.0;

/// Replaces the pose that was shown with the law's pose, for the law to work on.
#[inline(always)]
pub(super) fn resume_law<L: Lanes>(at: Group<L>, block: &mut CameraBlock, directed: MaskOf<L>) {
    let law = &block.direction.law_pose;
    if !(!directed).any() {
        at.store3(&mut block.pose.position, at.load3(&law.position));
        return block.pose.store_frame(at, law.load_frame(at));
    }
    let shown = &block.pose;
    let position = at.load3(&law.position).when(directed, at.load3(&shown.position));
    let frame = law.load_frame(at).when(directed, shown.load_frame(at));
    at.store3(&mut block.pose.position, position);
    block.pose.store_frame(at, frame);
}

/// Updates the smoothed velocity from the subject's move over `h` seconds, and returns the
/// subject's predicted pose.
#[inline(always)]
pub(super) fn look_ahead<L: Lanes>(
    at: Group<L>,
    direction: &mut Direction,
    settings: &SettingColumns,
    subject: Subject<L::Float>,
    sees: MaskOf<L>,
    h: f32,
) -> Subject<L::Float> {
    let mut target_velocity = at.load3(&direction.target_velocity);
    if h > 1e-9 {
        let last = at.load3(&direction.last_subject);
        let had_subject = at.load(&direction.has_subject);
        let velocity = (subject.position - last) * at.splat(h.recip());
        let eased = velocity
            .lerp(target_velocity, at.splat(Relaxation::new(TARGET_VELOCITY_RATE * h).decay))
            .flushed();
        let is_in_range = velocity.length_squared().below(1e13);
        target_velocity = eased.when(sees & had_subject.above(0.0) & is_in_range, target_velocity);
        at.store3(&mut direction.target_velocity, target_velocity);
        at.store3(&mut direction.last_subject, subject.position.when(sees, last));
        at.store(&mut direction.has_subject, at.splat(1.0).when(sees, at.splat(0.0)));
    }
    Subject {
        position: subject.position + target_velocity * at.load(&settings.look_ahead),
        ..subject
    }
}

/// The goal, dragged along by `wanted` once that point leaves the dead zone.
#[inline(always)]
pub(super) fn drag<F: Float>(goal: V3<F>, wanted: V3<F>, dead_zone: F) -> V3<F> {
    if !dead_zone.above(0.0).any() {
        return wanted;
    }
    let distance = (wanted - goal).length_squared().sqrt();
    let dragged = wanted + (goal - wanted) * (dead_zone / distance.at_least(1e-20));
    // The margin keeps rounding from dragging a goal that is already on the edge.
    let rounding = (wanted.x.abs() + wanted.y.abs() + wanted.z.abs() + dead_zone) * 2e-7;
    goal.when(distance.le(dead_zone + rounding), dragged).when(dead_zone.above(0.0), wanted)
}

/// A goal that slows to a stop at the bounds, in place of one that would cross them.
#[inline(always)]
pub(super) fn soften<L: Lanes>(
    at: Group<L>,
    block: &CameraBlock,
    settings: &SettingColumns,
    goal: V3<L::Float>,
) -> V3<L::Float> {
    let margin = at.load(&settings.soft_bounds);
    let is_soft = margin.above(0.0) & at.load(&block.mode).has_flag(mode::BOUNDED);
    if !is_soft.any() {
        return goal;
    }
    let low = at.load3(&settings.bounds[0]);
    let high = at.load3(&settings.bounds[1]);
    let x = soften_axis(goal.x, low.x, high.x, margin);
    let y = soften_axis(goal.y, low.y, high.y, margin);
    let z = soften_axis(goal.z, low.z, high.z, margin);
    V3::new(x, y, z).when(is_soft, goal)
}

/// A goal that is `d` into a margin `m` is taken as `d − d² / 4m` into it, up to `d = 2m`.
#[inline(always)]
fn soften_axis<F: Float>(goal: F, low: F, high: F, margin: F) -> F {
    let margin = margin.min(high * 0.5 - low * 0.5).at_least(1e-10);
    let inner = goal.max(low + margin).min(high - margin);
    let beyond = (goal - inner).max(margin * -2.0).min(margin * 2.0);
    inner + beyond - beyond * beyond.abs() / (margin * 4.0)
}

/// Stores the law's new pose, and lets the lag decay from the frame `before`.
///
/// This is the lerp law for a rotation: it is exact while the wanted facing turns steadily about
/// one axis.
#[inline(always)]
pub(super) fn end_law<L: Lanes>(
    at: Group<L>,
    block: &mut CameraBlock,
    settings: &SettingColumns,
    before: Frame<L::Float>,
    directed: MaskOf<L>,
    h: f32,
) {
    let direction = &mut block.direction;
    let zero = V3::splat(at.lanes, Vec3::ZERO);
    let frame = block.pose.load_frame(at);
    let rate = at.load(&settings.turn_rate);
    let lags = directed & !rate.below(0.0);
    let mut lag = zero;
    if lags.any() {
        let Relaxation { decay, phi1, .. } = Relaxation::new(rate.at_least(0.0) * h);
        lag = (at.load3(&direction.lag) * decay + turn_between(frame, before) * phi1).flushed();
        lag = opposite_turn(lag)
            .when(lag.length_squared().above(1.001 * PI * PI), lag)
            .when(lags, zero);
    }
    at.store3(&mut direction.lag, lag);
    at.store3(
        &mut direction.law_pose.position,
        at.load3(&block.pose.position).when(directed, zero),
    );
    direction.law_pose.store_frame(at, frame.when(directed, Frame { forward: zero, up: zero }));
}

/// A camera's own output: the law's pose, moved clear of solids and turned back to its focus, with its lag.
#[inline(always)]
pub(super) fn own_pose<L: Lanes>(at: Group<L>, block: &CameraBlock) -> Subject<L::Float> {
    let direction = &block.direction;
    let flags = at.load(&block.mode);
    let position = at.load3(&direction.own_position);
    let mut frame = direction.law_pose.load_frame(at);
    let is_moved = (position - at.load3(&direction.law_pose.position)).length_squared().above(0.0);
    let is_aimed = is_moved & !flags.has_flag(mode::FIXED_FACING);
    if is_aimed.any() {
        let forward =
            (at.load3(&direction.focus) - position).flushed().normalize_or(1e-4, frame.forward);
        frame = frame.facing(forward).when(is_aimed, frame);
    }
    let lag = at.load3(&direction.lag);
    let lags = lag.length_squared().above(0.0);
    if lags.any() {
        frame = turned(frame, lag);
    }
    let is_tilted = is_aimed & flags.has_flag(mode::LEVEL) | lags & flags.has_flag(mode::UPRIGHT);
    if is_tilted.any() {
        frame = levelled(frame).when(is_tilted & !at.load(&block.rolling).above(0.0), frame);
    }
    Subject { position, frame }
}

/// Sets each directed camera's pose to its own output.
#[inline(always)]
pub(super) fn show<L: Lanes>(at: Group<L>, block: &mut CameraBlock, settings: &SettingColumns) {
    let directed = at.load(&block.mode).has_flag(mode::DIRECTED);
    // The kernel has left the law's pose there, which most cameras show as it is.
    let moved = at.load3(&block.direction.own_position) - at.load3(&block.pose.position);
    if (directed & moved.magnitude().max(at.load3(&block.direction.lag).magnitude()).above(0.0))
        .any()
    {
        let own = own_pose(at, block);
        at.store3_where(directed, &mut block.pose.position, own.position);
        block.pose.store_frame(at, own.frame.when(directed, block.pose.load_frame(at)));
    }
    at.store(
        &mut block.direction.shake_gain,
        at.load(&settings.shake).when(directed, at.splat(0.0)),
    );
}
