//! The kernel that flies torpedoes.

use super::block::{BLOCKS_PER_TASK, FlightStep, TorpedoBlock};
use super::ending::{Ending, expiry_or_grounding};
use super::guidance::{Pursuit, aim_on_line};
use super::locked::TargetMotion;
use super::settings::{FlightColumns, TorpedoSettings};
use super::{TorpedoStore, Torpedoes};
use crate::lanes::{
    BLOCK, Float, Frame, Group, Lanes, Mask, V3, dispatch, iter_set_bits, turn_toward,
};
use crate::state::Shared;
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
    motions: &'a [TargetMotion],
    /// Whether all torpedoes share their settings.
    all_alike: bool,
    endings: &'a Inbox<Ending>,
}

impl Torpedoes {
    /// Prepares a substep. The store that it returns must be ordered like the world, and then
    /// handed to [`Flight::fly`].
    pub fn begin_flight<'a>(
        &'a mut self,
        step: FlightStep,
        motions: &'a [TargetMotion],
    ) -> (&'a mut TorpedoStore, Flight<'a>) {
        let motions = if self.has_locks() { motions } else { &[] };
        (
            &mut self.store,
            Flight {
                step,
                motions,
                all_alike: self.feature_counts.unusual == 0,
                endings: &self.endings,
            },
        )
    }
}

impl Flight<'_> {
    /// Flies every torpedo, writes its pose to the world while it is in the cache, and notes those
    /// that expire or ground.
    pub fn fly<'a>(&self, tasks: &Tasks, store: &'a mut TorpedoStore, poses: PoseStrips<'a, '_>) {
        let grain = poses.grain(BLOCKS_PER_TASK * BLOCK);
        let settings = &store.hot;
        tasks.for_each(BlocksWithPoses { blocks: &mut store.blocks, poses }, grain, |_, part| {
            dispatch!(tasks.backend, lanes => self.fly_blocks(lanes, part, settings));
        });
    }

    #[inline(always)]
    fn fly_blocks<L: Lanes>(
        &self,
        lanes: L,
        part: BlocksWithPoses<'_, '_, TorpedoBlock>,
        settings: &[Shared<TorpedoSettings>],
    ) {
        let first_slot = part.first() * BLOCK;
        let step = self.step;
        let mut columns: [FlightColumns; BATCH] = Default::default();
        let BlocksWithPoses { blocks, mut poses } = part;
        let settings = &settings[first_slot..];
        for first in (0..blocks.len()).step_by(BATCH) {
            let batch = first..blocks.len().min(first + BATCH);
            for (index, columns) in batch.clone().zip(&mut columns) {
                // A CPU drops prefetches that come all at once, so each stage asks for a part of a later block.
                lanes.prefetch(blocks.get(index + BATCH).map(|later| &later.pose));
                if !self.motions.is_empty() {
                    lanes.prefetch(blocks.get(index + BATCH).map(|later| &later.homing));
                }
                columns.load(lanes, &settings[index * BLOCK..], self.all_alike, step.duration);
                if self.motions.is_empty() {
                    steer::<_, false>(lanes.whole(), &mut blocks[index], columns, &[], step);
                } else {
                    steer::<_, true>(
                        lanes.whole(),
                        &mut blocks[index],
                        columns,
                        self.motions,
                        step,
                    );
                }
            }
            for (index, columns) in batch.clone().zip(&columns) {
                if let Some(later) = blocks.get(index + BATCH) {
                    lanes.prefetch(Some(&later.last_forward));
                    lanes.prefetch(Some(&later.velocity));
                    lanes.prefetch(Some(&later.sight_origin));
                    lanes.prefetch(Some(&later.sight_direction));
                    lanes.prefetch(Some(&later.launched));
                }
                for lane in iter_set_bits(propel(lanes.whole(), &mut blocks[index], columns, step))
                {
                    if let Some(settings) = settings.get(index * BLOCK + lane) {
                        let slot = first_slot + index * BLOCK + lane;
                        self.endings.push(expiry_or_grounding(
                            &blocks[index],
                            slot,
                            settings.lifetime,
                            step,
                        ));
                    }
                }
            }
            for index in batch {
                lanes.prefetch(poses.beside(index + BATCH).first_chunk::<BLOCK>());
                blocks[index].pose.copy_to(lanes, poses.beside(index));
            }
        }
    }
}

/// Spins a block, and turns it toward its sighting lines or its targets. [`propel`] must follow.
#[inline(always)]
fn steer<L: Lanes, const HOMES: bool>(
    lanes: L,
    block: &mut TorpedoBlock,
    settings: &FlightColumns,
    motions: &[TargetMotion],
    step: FlightStep,
) {
    for at in Group::all(lanes) {
        let frame =
            spin(block.pose.load_frame(at), at.load(&settings.spin[0]), at.load(&settings.spin[1]));
        at.store3(&mut block.last_forward, frame.forward);
        let position = at.load3(&block.pose.position);
        let age = block.ages(at, step.clock);
        let index = L::Float::from_int(at.load(&block.homing.target_index).to_bits());
        let mut aim = position;
        if !HOMES || index.below(0.5).any() {
            let offset = position - at.load3(&block.sight_origin);
            aim =
                aim_on_line(offset, at.load3(&block.sight_direction), at.load(&settings.aim_ahead));
        }
        if HOMES && index.above(0.5).any() {
            let [target, target_velocity] =
                TargetMotion::gather(at, motions, &block.homing.target_index);
            let pursuit = Pursuit {
                offset: target - position,
                target_velocity,
                velocity: at.load3(&block.velocity),
                forward: frame.forward,
                thrust: at.load(&settings.thrust),
                max_speed: at.load(&settings.max_speed),
                per_thrust: at.load(&settings.per_thrust),
                per_max_speed: at.load(&settings.per_max_speed),
            };
            let (to_intercept, time_to_go) = pursuit.aim(at.load(&block.homing.time_to_go));
            let time_left =
                (time_to_go.min(at.load(&settings.lifetime) - age) - step.duration).at_least(0.0);
            at.store(&mut block.homing.time_to_go, time_left.when(index.above(0.5), at.splat(0.0)));
            aim = to_intercept.when(index.above(0.5), aim);
        }
        let steered = turn(at, frame, aim, settings);
        let is_guided = at.load(&settings.steer_after).le(age) & !position.y.above(step.surface);
        block.pose.store_frame(at, face(frame, steered.when(is_guided, frame.forward)));
    }
}

/// The forward after a step's turn toward `aim`, to within what [`Frame::repaired`] mends.
///
/// For the usual small turn this adds the part of the aim that is across the forward, cut to the tangent of
/// the limit. That takes under half the operations of [`turn_toward`], which serves for the rest.
#[inline(always)]
fn turn<L: Lanes>(
    at: Group<L>,
    frame: Frame<L::Float>,
    aim: V3<L::Float>,
    settings: &FlightColumns,
) -> V3<L::Float> {
    /// That of 0.03 rad. One Newton step restores the length after such a turn to 3e-7.
    const LEAST_COTANGENT: f32 = 33.0;
    let along = frame.forward.dot(aim);
    let across = aim - frame.forward * along;
    let sideways = across.length();
    let cotangent = at.load(&settings.turn_cotangent);
    let scale = (sideways * cotangent).max(along);
    let turned = frame.forward + across * scale.at_least(1e-6).recip();
    // Straight astern there is no side to turn to, and a very short aim has no direction.
    let is_unusual =
        cotangent.below(LEAST_COTANGENT) | scale.below(1e-6) | sideways.lt(along * -1e-4);
    if !is_unusual.any() {
        return turned;
    }
    let limit = (at.load(&settings.turn[0]), at.load(&settings.turn[1]));
    turn_toward(frame.forward, aim, frame.up, limit).0.when(is_unusual, turned)
}

/// Moves a block, and returns a bitmask of the lanes that have expired or grounded.
#[inline(always)]
fn propel<L: Lanes>(
    lanes: L,
    block: &mut TorpedoBlock,
    settings: &FlightColumns,
    step: FlightStep,
) -> u32 {
    let h = step.duration;
    let mut ended = 0;
    for at in Group::all(lanes) {
        let frame = block.pose.load_frame(at).repaired();
        let start = at.load3(&block.pose.position);
        let velocity = at.load3(&block.velocity) + frame.forward * (at.load(&settings.thrust) * h);
        let speed = velocity.length_squared().sqrt();
        let max_speed = at.load(&settings.max_speed);
        let mut velocity =
            (velocity * (max_speed / speed.max(max_speed).at_least(1e-20))).flushed();
        let is_airborne = start.y.above(step.surface);
        if is_airborne.any() {
            let coasting = at.load3(&block.velocity);
            let falling = V3 { y: coasting.y - GRAVITY * h, ..coasting };
            // Spare lanes have no lifetime, and must stay at rest.
            velocity = falling.when(is_airborne & at.load(&settings.lifetime).above(0.0), velocity);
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
        let has_expired = at.load(&settings.lifetime).le(block.ages(at, step.clock) + h);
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
pub(super) fn spin<F: Float>(frame: Frame<F>, sin: F, cos: F) -> Frame<F> {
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
