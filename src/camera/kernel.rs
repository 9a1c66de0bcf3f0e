//! A camera's law: find the goal, follow it, stay inside, and face the subject.

use glam::Vec3;

use super::block::{CameraBlock, mode};
use super::direction::{drag, end_law, look_ahead, own_pose, resume_law, show, soften};
use super::law::{Goals, Motion, follow};
use super::limits::{ANY_ROLL, StepLimits};
use super::output::sightline::pulled;
use super::rotation::turn_between;
use super::settings::SettingColumns;
use super::view::{Subject, focus, goal, orient};
use crate::lanes::{Float, Group, Lanes, Mask, MaskOf, V3};
use crate::pose::{LOST_BEYOND_SQUARED, Pose};
use crate::store::PoseRows;

/// The subjects of a group of cameras, and a mask of the lanes that have one. The other cameras
/// keep their goal and their orientation.
#[inline(always)]
fn subject<L: Lanes>(at: Group<L>, subjects: &PoseRows) -> (Subject<L::Float>, MaskOf<L>) {
    let (position, frame, is_seen) = subjects.load(at);
    (Subject { position, frame }, is_seen)
}

/// Steps a block, and returns a bitmask of the lanes that had nothing to follow. `DIRECTS` is true
/// if any camera in the block is directed, and the output stage must then run next.
#[inline(always)]
pub(super) fn step<L: Lanes, const DIRECTS: bool>(
    at: Group<L>,
    block: &mut CameraBlock,
    settings: &SettingColumns,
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
        let is_present = directed & is_seen & !at.load(&block.mode).has_flag(mode::OWN_SUBJECT);
        at.store3_where(is_present, &mut block.direction.sighted, subject.position);
        subject = look_ahead(at, &mut block.direction, settings, subject, directed & is_seen, h);
    }

    let old = at.load3(&block.goal);
    let mut goals = Goals { old, new: goal(at, block, settings, subject, h).when(is_seen, old) };
    if DIRECTS {
        goals.new = drag(old, goals.new, at.load(&settings.dead_zone));
    }
    at.store3(&mut block.goal, goals.new);
    if DIRECTS {
        goals = Goals {
            old: soften(at, block, settings, old),
            new: soften(at, block, settings, goals.new),
        };
    }
    let mut motion = follow(at, block, settings, goals, h);
    if h == 0.0 {
        let was = Motion {
            position: at.load3(&block.pose.position),
            velocity: at.load3(&block.velocity),
        };
        motion = motion.when((goals.new - goals.old).length_squared().above(0.0), was);
    }
    let size = motion.position.length_squared() + motion.velocity.length_squared();
    let is_lost = !size.below(LOST_BEYOND_SQUARED);
    if is_lost.any() {
        motion = Motion { position: goals.new, velocity: V3::splat(at.lanes, Vec3::ZERO) }
            .when(is_lost, motion);
    }
    let motion = confine(at, block, settings, motion, limits);

    let before = block.pose.load_frame(at);
    let was_rolling = at.load(&block.rolling);
    let mut frame = orient(at, block, settings, subject, motion.position, before, limits.roll);
    let mut turns = is_seen;
    if h == 0.0 {
        // In a step of zero duration, a camera turns only if its subject has been moved.
        let turn = (frame.forward - before.forward).length_squared();
        turns = turns & (turn + (frame.up - before.up).length_squared()).above(1e-11);
    }
    if (!turns).any() {
        at.store_where(!turns, &mut block.rolling, was_rolling);
        frame = frame.when(turns, before);
    }
    at.store3(&mut block.pose.position, motion.position.flushed());
    at.store3(&mut block.velocity, motion.velocity.flushed());
    block.pose.store_frame(at, frame);
    if DIRECTS {
        let focus = focus(at, block, settings, subject)
            .when(directed & is_seen, at.load3(&block.direction.focus));
        at.store3(&mut block.direction.focus, focus);
        let has_no_subject = at.load(&block.mode).has_flag(mode::NO_SUBJECT);
        if has_no_subject.any() {
            at.store3_where(
                directed & has_no_subject,
                &mut block.direction.sighted,
                motion.position,
            );
        }
        end_law(at, block, settings, before, directed, h);
    }
    (!is_seen).to_bitmask() << at.first()
}

/// Stops a camera at its bounds, the ground and the surface.
#[inline(always)]
fn confine<L: Lanes>(
    at: Group<L>,
    block: &CameraBlock,
    settings: &SettingColumns,
    free: Motion<L::Float>,
    limits: StepLimits<'_>,
) -> Motion<L::Float> {
    let mut position = free.position;
    let mut velocity = free.velocity;
    let zero = at.splat(0.0);
    if at.load(&block.mode).has_flag(mode::BOUNDED).any() {
        position = position.max(at.load3(&settings.bounds[0])).min(at.load3(&settings.bounds[1]));
        velocity.x = zero.when((position.x - free.position.x).abs().above(0.0), velocity.x);
        velocity.z = zero.when((position.z - free.position.z).abs().above(0.0), velocity.z);
    }
    position = limits.in_water(at.lanes, position);
    velocity.y = zero.when((position.y - free.position.y).abs().above(0.0), velocity.y);
    Motion { position, velocity }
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
pub(super) fn goal_for(
    lane: usize,
    block: &mut CameraBlock,
    settings: &SettingColumns,
    subject: &Pose,
) -> Vec3 {
    goal(Group::single(lane), block, settings, predicted(lane, block, settings, subject), 0.0)
        .into()
}

/// The point that a camera's settings have it look at, for a subject.
pub(super) fn focus_for(
    lane: usize,
    block: &CameraBlock,
    settings: &SettingColumns,
    subject: &Pose,
) -> Vec3 {
    focus(Group::single(lane), block, settings, predicted(lane, block, settings, subject)).into()
}

fn predicted(
    lane: usize,
    block: &CameraBlock,
    settings: &SettingColumns,
    subject: &Pose,
) -> Subject<f32> {
    let ahead = block.direction.target_velocity.get(lane) * settings.look_ahead.0[lane];
    Subject { position: (subject.position + ahead).into(), frame: subject.frame() }
}

/// Restarts a camera's goal with no motion, and turns the camera with no limit on roll.
pub(super) fn settle(
    lane: usize,
    block: &mut CameraBlock,
    settings: &SettingColumns,
    subjects: &PoseRows,
    limits: StepLimits<'_>,
    restart: Restart,
) {
    let at = Group::single(lane);
    let is_directed = block.has(lane, mode::DIRECTED);
    let (subject, is_seen) = subject(at, subjects);
    let present = subject.position;
    let faced = own_pose(at, block).frame;
    resume_law(at, block, is_directed);
    let subject = look_ahead(at, &mut block.direction, settings, subject, is_directed, 0.0);
    if is_seen && restart != Restart::Carried {
        let goal = goal(at, block, settings, subject, 0.0);
        at.store3(&mut block.goal, goal);
    }
    let on_goal = soften(at, block, settings, at.load3(&block.goal));
    let position = on_goal.when(restart == Restart::OnItsGoal, at.load3(&block.pose.position));
    let motion = confine(
        at,
        block,
        settings,
        Motion { position, velocity: at.load3(&block.velocity) },
        limits,
    );
    let frame = orient(at, block, settings, subject, motion.position, subject.frame, ANY_ROLL);
    let frame = frame.when(is_seen, block.pose.load_frame(at));
    at.store(&mut block.rolling, 0.0);
    at.store3(&mut block.pose.position, motion.position);
    at.store3(&mut block.velocity, motion.velocity);
    block.pose.store_frame(at, frame);
    if is_directed {
        let focus = focus(at, block, settings, subject);
        let is_present = is_seen && !block.has(lane, mode::OWN_SUBJECT);
        let has_no_subject = block.has(lane, mode::NO_SUBJECT);
        let direction = &mut block.direction;
        at.store3_where(is_present, &mut direction.sighted, present);
        at.store3_where(has_no_subject, &mut direction.sighted, motion.position);
        let is_running = matches!(restart, Restart::Redirected | Restart::Carried);
        let lags = is_running && settings.turn_rate.0[lane] >= 0.0;
        direction.lag.set(lane, if lags { turn_between(frame, faced).into() } else { Vec3::ZERO });
        direction.pull.0[lane] *= f32::from(is_running);
        direction.has_subject.0[lane] = 0.0;
        direction.focus.set(lane, focus.when(is_seen, motion.position).into());
        direction.law_pose.set(lane, &block.pose.get(lane));
        let pulled = pulled(motion.position, at.load3(&direction.sighted), direction.pull.0[lane]);
        at.store3(&mut direction.own_position, limits.confine(at, settings, pulled).flushed());
        show(at, block, settings);
    }
    block.last_pose.set(lane, &block.pose.get(lane));
}
