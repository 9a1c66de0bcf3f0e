//! A camera's law: find the goal, follow it, stay inside, and face the subject.

use glam::Vec3;

use super::block::{CameraBlock, mode};
use super::direction::{drag, end_law, look_ahead, own_pose, resume_law, show, soften};
use super::law::{Goals, Motion, follow};
use super::rotation::turn_between;
use super::view::{Roll, Subject, focus, goal, orient};
use crate::collision::Terrain;
use crate::definition::Water;
use crate::lanes::{Float, Group, Lanes, Mask, MaskOf, V3, sin_cos};
use crate::pose::{LOST_BEYOND_SQUARED, Pose};
use crate::store::PoseRows;

/// The fastest that a camera rolls toward its up, in rad/s.
const ROLL_RATE: f32 = 4.0;
/// A roll limit that never binds, as its cosine is below that of any angle.
const ANY_ROLL: Roll = Roll { sin: 0.0, cos: -2.0 };

/// The subjects of a group of cameras, and a mask of the lanes that have one. The other cameras
/// keep their goal and their orientation.
#[inline(always)]
fn subject<L: Lanes>(at: Group<L>, subjects: &PoseRows) -> (Subject<L::Float>, MaskOf<L>) {
    let (position, frame, is_seen) = subjects.load(at);
    (Subject { position, frame }, is_seen)
}

/// The duration of a step, and the heights that cameras must stay between.
#[derive(Clone, Copy)]
pub(crate) struct StepLimits<'a> {
    pub duration: f32,
    roll: Roll,
    floor: f32,
    ceiling: f32,
    terrain: Option<&'a Terrain>,
}

impl<'a> StepLimits<'a> {
    pub fn new(duration: f32, water: &Water, terrain: Option<&'a Terrain>) -> Self {
        let (sin, cos) = sin_cos(ROLL_RATE * duration);
        let roll = if ROLL_RATE * duration < 3.0 { Roll { sin, cos } } else { ANY_ROLL };
        Self { duration, roll, floor: water.floor(), ceiling: water.ceiling(), terrain }
    }
}

/// Steps a block, and returns a bitmask of the lanes that had nothing to follow. `DIRECTS` is true
/// if any camera in the block is directed, and the output stage must then run next.
#[inline(always)]
pub(super) fn step<L: Lanes, const DIRECTS: bool>(
    at: Group<L>,
    block: &mut CameraBlock,
    subjects: &PoseRows,
    limits: StepLimits<'_>,
) -> u32 {
    let (mut subject, is_seen) = subject(at, subjects);
    let h = limits.duration;
    let directed = at.load(&block.mode).has_flag(mode::DIRECTED);
    if h > 0.0 {
        at.store3(&mut block.last_pose.position, at.load3(&block.pose.position));
        block.last_pose.store_frame(at, block.pose.load_frame(at));
    }
    if DIRECTS {
        resume_law(at, block, directed);
        subject = look_ahead(at, &mut block.direction, subject, directed & is_seen, h);
    }

    let old = at.load3(&block.goal);
    let mut goals = Goals { old, new: goal(at, block, subject, h).when(is_seen, old) };
    if DIRECTS {
        goals.new = drag(old, goals.new, at.load(&block.direction.dead_zone));
    }
    at.store3(&mut block.goal, goals.new);
    if DIRECTS {
        goals = Goals { old: soften(at, block, old), new: soften(at, block, goals.new) };
    }
    let mut motion = follow(at, block, goals, h);
    if h == 0.0 {
        let was = Motion {
            position: at.load3(&block.pose.position),
            velocity: at.load3(&block.velocity),
        };
        motion = motion.when((goals.new - goals.old).length_squared().above(0.0), was);
    }
    let size = motion.position.length_squared() + motion.velocity.length_squared();
    let at_rest = Motion { position: goals.new, velocity: V3::splat(at.lanes, Vec3::ZERO) };
    let motion = confine(at, block, motion.when(size.below(LOST_BEYOND_SQUARED), at_rest), limits);

    let before = block.pose.load_frame(at);
    let was_rolling = at.load(&block.rolling);
    let frame = orient(at, block, subject, motion.position, before, limits.roll);
    let mut turns = is_seen;
    if h == 0.0 {
        // In a step of zero duration, a camera turns only if its subject has been moved.
        let turn = (frame.forward - before.forward).length_squared();
        turns = turns & (turn + (frame.up - before.up).length_squared()).above(1e-11);
    }
    let rolling = at.load(&block.rolling).when(turns, was_rolling);
    at.store(&mut block.rolling, rolling);
    at.store3(&mut block.pose.position, motion.position.flushed());
    at.store3(&mut block.velocity, motion.velocity.flushed());
    block.pose.store_frame(at, frame.when(turns, before));
    if DIRECTS {
        let focus =
            focus(at, block, subject).when(directed & is_seen, at.load3(&block.direction.focus));
        at.store3(&mut block.direction.focus, focus);
        end_law(at, block, before, directed, h);
    }
    (!is_seen).to_bitmask() << at.first()
}

/// Stops a camera at its bounds, the ground and the surface.
#[inline(always)]
fn confine<L: Lanes>(
    at: Group<L>,
    block: &CameraBlock,
    free: Motion<L::Float>,
    limits: StepLimits<'_>,
) -> Motion<L::Float> {
    let mut position = free.position;
    let mut velocity = free.velocity;
    let zero = at.splat(0.0);
    if at.load(&block.mode).has_flag(mode::BOUNDED).any() {
        position = position.max(at.load3(&block.bounds[0])).min(at.load3(&block.bounds[1]));
        velocity.x = zero.when((position.x - free.position.x).abs().above(0.0), velocity.x);
        velocity.z = zero.when((position.z - free.position.z).abs().above(0.0), velocity.z);
    }
    position.y = position.y.within(limits.floor, limits.ceiling);
    if let Some(terrain) = limits.terrain {
        position.y = height_above(at, terrain, position);
    }
    velocity.y = zero.when((position.y - free.position.y).abs().above(0.0), velocity.y);
    Motion { position, velocity }
}

/// A camera's height, or the least that keeps the terrain from filling its picture.
#[inline(always)]
pub(super) fn height_above<L: Lanes>(
    at: Group<L>,
    terrain: &Terrain,
    position: V3<L::Float>,
) -> L::Float {
    const CLEARANCE: f32 = 0.25;
    position.y.max(terrain.facet(at.lanes, position.x, position.z).height + CLEARANCE)
}

/// How a camera is restarted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Restart {
    OnItsGoal,
    /// The camera is new, and has been given a position.
    Placed,
    /// The camera has a new goal, and moves on from where it is.
    Redirected,
    /// The camera has been moved together with its goal.
    Carried,
}

/// The goal that a camera's settings give for a subject.
pub(super) fn goal_for(lane: usize, block: &mut CameraBlock, subject: &Pose) -> Vec3 {
    let position = subject.position
        + block.direction.target_velocity.get(lane) * block.direction.look_ahead.0[lane];
    goal(
        Group::single(lane),
        block,
        Subject { position: position.into(), frame: subject.frame() },
        0.0,
    )
    .into()
}

/// Restarts a camera's goal with no motion, and turns the camera with no limit on roll.
pub(super) fn settle(
    lane: usize,
    block: &mut CameraBlock,
    subjects: &PoseRows,
    limits: StepLimits<'_>,
    restart: Restart,
) {
    let at = Group::single(lane);
    let is_directed = block.is_directed(lane);
    let (subject, is_seen) = subject(at, subjects);
    let faced = own_pose(at, &block.direction).frame;
    resume_law(at, block, is_directed);
    let subject = look_ahead(at, &mut block.direction, subject, is_directed, 0.0);
    if is_seen && restart != Restart::Carried {
        let goal = goal(at, block, subject, 0.0);
        at.store3(&mut block.goal, goal);
    }
    let on_goal = soften(at, block, at.load3(&block.goal));
    let position = on_goal.when(restart == Restart::OnItsGoal, at.load3(&block.pose.position));
    let motion =
        confine(at, block, Motion { position, velocity: at.load3(&block.velocity) }, limits);
    let frame = orient(at, block, subject, motion.position, subject.frame, ANY_ROLL);
    let frame = frame.when(is_seen, block.pose.load_frame(at));
    at.store(&mut block.rolling, 0.0);
    at.store3(&mut block.pose.position, motion.position);
    at.store3(&mut block.velocity, motion.velocity);
    block.pose.store_frame(at, frame);
    if is_directed {
        let focus = focus(at, block, subject);
        let direction = &mut block.direction;
        let is_running = matches!(restart, Restart::Redirected | Restart::Carried);
        let lags = is_running && direction.turn_rate.0[lane] >= 0.0;
        direction.lag.set(lane, if lags { turn_between(frame, faced).into() } else { Vec3::ZERO });
        direction.pull.0[lane] *= f32::from(is_running);
        direction.has_subject.0[lane] = 0.0;
        direction.focus.set(lane, focus.when(is_seen, motion.position).into());
        direction.law_pose.set(lane, &block.pose.get(lane));
        show(at, block);
    }
    block.last_pose.set(lane, &block.pose.get(lane));
}
