//! The kernel that flies torpedoes.

use std::f32::consts::PI;

use super::block::{AGE_TOLERANCE, BLOCKS_PER_TASK, FlightStep, TorpedoBlock};
use super::ending::{Ending, expiry_or_grounding};
use super::locked::TargetMotion;
use super::{Homing, TorpedoStore, Torpedoes};
use crate::lanes::{
    BLOCK, Column, Column3, Float, Frame, Group, Lanes, Mask, V3, dispatch, iter_set_bits,
    small_sin_cos, turn_toward,
};
use crate::store::{BlocksWithPoses, PoseStrips};
use crate::tasks::{Inbox, Tasks};

/// In m/s².
const GRAVITY: f32 = 9.81;
/// Within this many of its own moves from the origin, rounding takes under 0.1% of a torpedo's move.
const MOVES_OF_PRECISE_RANGE: f32 = 16_384.0;
/// Flight is one long chain of dependent operations. Taking a few blocks through it a stage at a
/// time lets the CPU overlap them, and they stay in the L1 cache.
const BATCH: usize = 4;

/// What the flight kernel needs for one substep.
pub(crate) struct Flight<'a> {
    step: FlightStep,
    /// The motions of the locked targets; empty if no torpedo is locked.
    motions: &'a [Option<TargetMotion>],
    endings: &'a Inbox<Ending>,
}

/// The targets of a block of torpedoes.
#[derive(Default)]
struct Targets {
    position: Column3,
    velocity: Column3,
    /// 1 where the torpedo has a target, else 0.
    is_locked: Column,
}

impl Torpedoes {
    /// Prepares a substep. The store that it returns must be ordered like the world, and then
    /// handed to [`Flight::fly`].
    pub fn begin_flight<'a>(
        &'a mut self,
        step: FlightStep,
        motions: &'a [Option<TargetMotion>],
    ) -> (&'a mut TorpedoStore, Flight<'a>) {
        let motions = if self.has_locks() { motions } else { &[] };
        (&mut self.store, Flight { step, motions, endings: &self.endings })
    }
}

impl Flight<'_> {
    /// Flies every torpedo, writes its pose to the world while it is in the cache, and notes those
    /// that expire or ground.
    pub fn fly<'a>(&self, tasks: &Tasks, store: &'a mut TorpedoStore, poses: PoseStrips<'a, '_>) {
        let grain = poses.grain(BLOCKS_PER_TASK * BLOCK);
        let homings = &store.hot;
        tasks.for_each(BlocksWithPoses { blocks: &mut store.blocks, poses }, grain, |_, part| {
            dispatch!(tasks.backend, lanes => self.fly_blocks(lanes, part, homings));
        });
    }

    #[inline(always)]
    fn fly_blocks<L: Lanes>(
        &self,
        lanes: L,
        part: BlocksWithPoses<'_, '_, TorpedoBlock>,
        homings: &[Homing],
    ) {
        let first_slot = part.first() * BLOCK;
        let step = self.step;
        let mut targets = Targets::default();
        let BlocksWithPoses { blocks, mut poses } = part;
        let homings = &homings[first_slot..];
        for first in (0..blocks.len()).step_by(BATCH) {
            let batch = first..blocks.len().min(first + BATCH);
            for index in batch.clone() {
                lanes.prefetch(blocks.get(index + BATCH));
                if self.gather(&homings[index * BLOCK..], &mut targets) {
                    steer::<L, true>(lanes, &mut blocks[index], &targets, step);
                } else {
                    steer::<L, false>(lanes, &mut blocks[index], &targets, step);
                }
            }
            for index in batch.clone() {
                lanes.prefetch(poses.beside(index + BATCH).first_chunk::<BLOCK>());
                for lane in iter_set_bits(propel(lanes, &mut blocks[index], step)) {
                    if index * BLOCK + lane < homings.len() {
                        self.endings.push(expiry_or_grounding(
                            &blocks[index],
                            first_slot + index * BLOCK + lane,
                            step,
                        ));
                    }
                }
            }
            for index in batch {
                blocks[index].pose.copy_to(lanes, poses.beside(index));
            }
        }
    }

    /// Fetches the targets of the first block of `homings`, and tells whether there are any.
    #[inline(always)]
    fn gather(&self, homings: &[Homing], targets: &mut Targets) -> bool {
        if self.motions.is_empty() {
            return false;
        }
        let mut has_any = false;
        targets.is_locked = Column::default();
        for (lane, homing) in (0..BLOCK).zip(homings).filter(|(_, homing)| homing.target.is_some())
        {
            let Some(TargetMotion { position, velocity }) =
                self.motions[homing.target_index as usize]
            else {
                continue;
            };
            targets.position.set(lane, position);
            targets.velocity.set(lane, velocity);
            targets.is_locked.0[lane] = 1.0;
            has_any = true;
        }
        has_any
    }
}

/// The torpedoes' ages at the start of the substep.
#[inline(always)]
fn age<L: Lanes>(at: Group<L>, [high, low]: &[Column; 2], step: FlightStep) -> L::Float {
    (at.splat(step.clock.high) - at.load(high))
        + (at.splat(step.clock.low + AGE_TOLERANCE) - at.load(low))
}

/// Spins a block, and turns it toward its sighting lines or its targets. [`propel`] must follow.
#[inline(always)]
fn steer<L: Lanes, const HOMES: bool>(
    lanes: L,
    block: &mut TorpedoBlock,
    targets: &Targets,
    step: FlightStep,
) {
    for at in Group::all(lanes) {
        let frame = spin(block.pose.load_frame(at), at.load(&block.spin) * step.duration);
        at.store3(&mut block.last_forward, frame.forward);
        let position = at.load3(&block.pose.position);
        let line = at.load3(&block.sight_direction);
        let mut aim = line * at.load(&block.aim_ahead)
            - (position - at.load3(&block.sight_origin)).reject(line);
        if HOMES {
            let toward =
                (at.load3(&targets.position) - position).normalize_or(1e-12, frame.forward);
            let velocity = at.load3(&block.velocity);
            let thrust = at.load(&block.thrust);
            let to_intercept = intercept(toward, at.load3(&targets.velocity), velocity, thrust);
            aim = to_intercept.when(at.load(&targets.is_locked).above(0.0), aim);
        }
        let limit = small_sin_cos((at.load(&block.turn_rate) * step.duration).at_most(PI));
        let (steered, _) = turn_toward(frame.forward, aim, frame.up, limit);
        let is_old_enough = at.load(&block.steer_after).le(age(at, &block.launched, step));
        let is_guided = is_old_enough & !position.y.above(step.surface);
        block.pose.store_frame(at, face(frame, steered.when(is_guided, frame.forward)));
    }
}

/// The direction to point in so as to meet a target that lies along the unit vector `toward`.
///
/// The wanted velocity matches the target's across the line of sight, and spends the rest of the
/// torpedo's speed along it. The torpedo points along that velocity, and leans to cancel its
/// sideways error within a second.
#[inline(always)]
fn intercept<F: Float>(toward: V3<F>, target_velocity: V3<F>, velocity: V3<F>, thrust: F) -> V3<F> {
    let across = target_velocity.reject(toward);
    let speed_squared = velocity.length_squared();
    let closing = (speed_squared - across.length_squared()).max(speed_squared * 0.25).sqrt();
    let wanted = across + toward * closing;
    wanted.normalize_or(1e-12, toward)
        + (wanted - velocity).reject(toward) * thrust.at_least(1e-3).recip()
}

/// Moves a block, and returns a bitmask of the lanes that have expired or grounded.
#[inline(always)]
fn propel<L: Lanes>(lanes: L, block: &mut TorpedoBlock, step: FlightStep) -> u32 {
    let h = step.duration;
    let mut ended = 0;
    for at in Group::all(lanes) {
        let frame = block.pose.load_frame(at).repaired();
        let start = at.load3(&block.pose.position);
        let velocity = at.load3(&block.velocity) + frame.forward * (at.load(&block.thrust) * h);
        let speed = velocity.length_squared().sqrt();
        let max_speed = at.load(&block.max_speed);
        let mut velocity =
            (velocity * (max_speed / speed.max(max_speed).at_least(1e-20))).flushed();
        let is_airborne = start.y.above(step.surface);
        if is_airborne.any() {
            let coasting = at.load3(&block.velocity);
            let falling = V3 { y: coasting.y - GRAVITY * h, ..coasting };
            // Spare lanes have no lifetime, and must stay at rest.
            velocity = falling.when(is_airborne & at.load(&block.lifetime).above(0.0), velocity);
        }
        let mut position = start + velocity * at.splat(h);
        let precise_range = speed * (h * MOVES_OF_PRECISE_RANGE);
        let is_far = (precise_range * precise_range).lt(start.length_squared());
        if is_far.any() {
            position = (start + unbiased_motion(start, velocity, step)).when(is_far, position);
        }

        at.store3(&mut block.pose.position, position);
        at.store3(&mut block.velocity, velocity);
        block.pose.store_frame(at, frame);
        let has_expired = at.load(&block.lifetime).le(age(at, &block.launched, step) + h);
        ended |= (has_expired | position.y.le(at.splat(step.seabed))).to_bitmask() << at.first();
    }
    ended
}

/// A move that is short beside `start`, in whole steps of the `f32` there.
///
/// Rounding each move by itself errs the same way in every step. This is the difference of two
/// rounded distances from one instant, so the errors cancel, with no remainder to store.
#[inline(always)]
fn unbiased_motion<F: Float>(start: V3<F>, velocity: V3<F>, step: FlightStep) -> V3<F> {
    let [from, to] = step.within_period;
    (start + velocity * start.x.constant(to)) - (start + velocity * start.x.constant(from))
}

#[inline(always)]
pub(super) fn spin<F: Float>(frame: Frame<F>, angle: F) -> Frame<F> {
    let (sin, cos) = small_sin_cos(angle);
    Frame { up: frame.up * cos + frame.right() * sin, ..frame }
}

/// The frame after its forward has turned. This mends `up` correctly only for a small turn.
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
