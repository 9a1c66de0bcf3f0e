//! A camera's step: find the goal, follow it, stay inside, and face the subject.

use glam::Vec3;

use super::block::{CameraBlock, mode};
use super::law::{Motion, follow};
use super::view::{Subject, goal, orient};
use crate::lanes::{Float, Group, Lanes, Mask, MaskOf, V3, sin_cos};
use crate::pose::LOST_BEYOND_SQUARED;
use crate::store::PoseRows;

/// The fastest that a camera rolls to right itself, in rad/s.
const ROLL_RATE: f32 = 4.0;

/// What a group follows, and where it has something to follow. The other cameras hold their goal
/// and their orientation.
#[inline(always)]
fn subject<L: Lanes>(at: Group<L>, subjects: &PoseRows) -> (Subject<L::Float>, MaskOf<L>) {
    let (position, frame, is_seen) = subjects.load(at);
    (Subject { position, frame }, is_seen)
}

#[derive(Clone, Copy)]
pub(crate) struct StepLimits {
    duration: f32,
    roll_limit: (f32, f32),
    floor: f32,
    ceiling: f32,
}

impl StepLimits {
    pub fn new(duration: f32, floor: f32, ceiling: f32) -> Self {
        let roll = ROLL_RATE * duration;
        let roll_limit = if roll < 3.0 { sin_cos(roll) } else { ANY_ROLL };
        Self { duration, roll_limit, floor, ceiling }
    }

    pub fn duration(&self) -> f32 {
        self.duration
    }
}

/// Below every cosine, so that every turn arrives.
const ANY_ROLL: (f32, f32) = (0.0, -2.0);

/// Returns a bitmask of the lanes that had nothing to follow.
#[inline(always)]
pub(super) fn step<L: Lanes>(
    at: Group<L>,
    block: &mut CameraBlock,
    subjects: &PoseRows,
    limits: StepLimits,
) -> u32 {
    let ((subject, is_seen), old_goal) = (subject(at, subjects), at.load3(&block.goal));
    let new_goal = goal(at, block, subject, limits.duration).when(is_seen, old_goal);
    let was =
        Motion { position: at.load3(&block.pose.position), velocity: at.load3(&block.velocity) };
    let mut motion = follow(at, block, (old_goal, new_goal), limits.duration);
    if limits.duration == 0.0 {
        motion = motion.when((new_goal - old_goal).length_squared().above(0.0), was);
    }
    let size = motion.position.length_squared() + motion.velocity.length_squared();
    let at_rest = Motion { position: new_goal, velocity: V3::splat(at.lanes, Vec3::ZERO) };
    let motion = confine(at, block, motion.when(size.below(LOST_BEYOND_SQUARED), at_rest), limits);

    let before = block.pose.load_frame(at);
    let rolling = at.load(&block.rolling);
    let mut frame = orient(at, block, subject, (motion.position, before), limits.roll_limit);
    if limits.duration == 0.0 {
        // With no time passing, a camera turns only if its subject has been moved.
        let turn = (frame.forward - before.forward).length_squared();
        let has_turned = (turn + (frame.up - before.up).length_squared()).above(1e-11);
        frame = frame.when(has_turned, before);
        at.store(&mut block.rolling, rolling);
    } else {
        at.store3(&mut block.last_pose.position, was.position);
        block.last_pose.store_frame(at, before);
    }
    let rolling = at.load(&block.rolling).when(is_seen, rolling);
    at.store(&mut block.rolling, rolling);
    at.store3(&mut block.goal, new_goal);
    at.store3(&mut block.pose.position, motion.position.flushed());
    at.store3(&mut block.velocity, motion.velocity.flushed());
    block.pose.store_frame(at, frame.when(is_seen, before));
    (!is_seen).to_bitmask() << at.first()
}

/// Stops a camera at its box, the seabed and the surface.
#[inline(always)]
fn confine<L: Lanes>(
    at: Group<L>,
    block: &CameraBlock,
    free: Motion<L::Float>,
    limits: StepLimits,
) -> Motion<L::Float> {
    let (mut position, mut velocity, zero) = (free.position, free.velocity, at.splat(0.0));
    if at.load(&block.mode).has_flag(mode::BOUNDED).any() {
        position = position.max(at.load3(&block.bounds[0])).min(at.load3(&block.bounds[1]));
        velocity.x = zero.when((position.x - free.position.x).abs().above(0.0), velocity.x);
        velocity.z = zero.when((position.z - free.position.z).abs().above(0.0), velocity.z);
    }
    position.y = position.y.within(limits.floor, limits.ceiling);
    velocity.y = zero.when((position.y - free.position.y).abs().above(0.0), velocity.y);
    Motion { position, velocity }
}

/// Starts a camera's goal afresh, with no motion, and faces the camera with no limit on roll.
/// With `onto_goal` the camera is put on that goal.
#[inline(always)]
pub(super) fn settle<L: Lanes>(
    at: Group<L>,
    block: &mut CameraBlock,
    subjects: &PoseRows,
    limits: StepLimits,
    onto_goal: bool,
) {
    let (subject, is_seen) = subject(at, subjects);
    let goal = goal(at, block, subject, 0.0).when(is_seen, at.load3(&block.goal));
    let position = if onto_goal { goal } else { at.load3(&block.pose.position) };
    let motion =
        confine(at, block, Motion { position, velocity: at.load3(&block.velocity) }, limits);
    let frame = orient(at, block, subject, (motion.position, subject.frame), ANY_ROLL);
    at.store(&mut block.rolling, at.splat(0.0));
    at.store3(&mut block.goal, goal);
    at.store3(&mut block.pose.position, motion.position);
    at.store3(&mut block.velocity, motion.velocity);
    let before = block.pose.load_frame(at);
    block.pose.store_frame(at, frame.when(is_seen, before));
    at.store3(&mut block.last_pose.position, motion.position);
    block.last_pose.store_frame(at, frame.when(is_seen, before));
}
