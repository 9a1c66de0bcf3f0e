//! The kernel that flies torpedoes.

use std::f32::consts::PI;

use bytemuck::{Pod, Zeroable};

use super::hits::{Ending, own_ending};
use super::quarry::{Entry, Quarry};
use super::{Guide, TorpedoStore, Torpedoes};
use crate::definition::Water;
use crate::lanes::{
    BLOCK, Column, Column3, Float, Frame, Group, Lanes, Mask, V3, dispatch, set_lanes,
    small_sin_cos, turn_toward,
};
use crate::state::columns;
use crate::store::{BlocksWithPoses, PoseColumns, PoseStrips};
use crate::tasks::{Inbox, Tasks};

/// Steps that should add up to an exact age can fall short of it by rounding.
pub(super) const AGE_TOLERANCE: f32 = 1e-5;
pub(super) const BLOCKS_PER_TASK: usize = 128;
/// In m/s².
const GRAVITY: f32 = 9.81;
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

/// A slice of a step, as torpedoes fly it.
#[derive(Clone, Copy)]
pub(crate) struct Leg {
    pub start: f64,
    clock: Clock,
    pub duration: f32,
    pub(super) seabed: f32,
    surface: f32,
}

impl Leg {
    pub fn new(start: f64, duration: f32, water: &Water) -> Self {
        Self {
            start,
            clock: start.into(),
            duration,
            seabed: water.floor(),
            surface: water.ceiling(),
        }
    }
}

impl TorpedoBlock {
    pub(super) fn age(&self, lane: usize, time: f64) -> f32 {
        let [high, low] = &self.launched;
        (time - f64::from(high.0[lane]) - f64::from(low.0[lane])) as f32
    }
}

/// A leg that is ready to be flown.
pub(crate) struct Flight<'a> {
    leg: Leg,
    /// Empty if no torpedo is locked.
    quarries: &'a [Entry],
    endings: &'a Inbox<Ending>,
}

/// The targets of a block of torpedoes.
#[derive(Default)]
struct Targets {
    position: Column3,
    velocity: Column3,
    /// 1 where there is one, else 0.
    is_locked: Column,
}

impl Torpedoes {
    /// The store, to be lined up with the world and then handed to [`Flight::fly`].
    pub fn take_off(&mut self, leg: Leg) -> (&mut TorpedoStore, Flight<'_>) {
        let quarries = if self.has_locks() { &self.quarries.entries[..] } else { &[] };
        (&mut self.store, Flight { leg, quarries, endings: &self.endings })
    }
}

impl Flight<'_> {
    /// Flies every torpedo, writes the poses beside them while they are in the cache, and notes those
    /// that expire or ground.
    pub fn fly<'a>(&self, tasks: &Tasks, store: &'a mut TorpedoStore, poses: PoseStrips<'a, '_>) {
        let (grain, guides) = (poses.grain(BLOCKS_PER_TASK * BLOCK), &store.hot);
        tasks.for_each(BlocksWithPoses { blocks: &mut store.blocks, poses }, grain, |_, part| {
            dispatch!(tasks.backend, lanes => self.fly_blocks(lanes, part, guides));
        });
    }

    #[inline(always)]
    fn fly_blocks<L: Lanes>(
        &self,
        lanes: L,
        part: BlocksWithPoses<'_, '_, TorpedoBlock>,
        guides: &[Guide],
    ) {
        let (first_slot, leg, mut targets) = (part.first() * BLOCK, self.leg, Targets::default());
        let (BlocksWithPoses { blocks, mut poses }, guides) = (part, &guides[first_slot..]);
        for first in (0..blocks.len()).step_by(BATCH) {
            let batch = first..blocks.len().min(first + BATCH);
            for index in batch.clone() {
                lanes.prefetch(blocks.get(index + BATCH));
                if self.gather(&guides[index * BLOCK..], &mut targets) {
                    steer::<L, true>(lanes, &mut blocks[index], &targets, leg);
                } else {
                    steer::<L, false>(lanes, &mut blocks[index], &targets, leg);
                }
            }
            for index in batch.clone() {
                lanes.prefetch(poses.beside(index + BATCH).first_chunk::<BLOCK>());
                for lane in set_lanes(propel(lanes, &mut blocks[index], leg)) {
                    if index * BLOCK + lane < guides.len() {
                        self.endings.push(own_ending(
                            &blocks[index],
                            first_slot + index * BLOCK + lane,
                            leg,
                        ));
                    }
                }
            }
            for index in batch {
                blocks[index].pose.copy_to(lanes, poses.beside(index));
            }
        }
    }

    /// Fetches the targets of the first block of `guides`, and tells whether there are any.
    #[inline(always)]
    fn gather(&self, guides: &[Guide], targets: &mut Targets) -> bool {
        if self.quarries.is_empty() {
            return false;
        }
        let mut has_any = false;
        targets.is_locked = Column::default();
        for (lane, guide) in (0..BLOCK).zip(guides).filter(|(_, guide)| guide.target.is_some()) {
            let Quarry { position, velocity } = self.quarries[guide.quarry as usize].quarry;
            targets.position.set(lane, position);
            targets.velocity.set(lane, velocity);
            (targets.is_locked.0[lane], has_any) = (1.0, true);
        }
        has_any
    }
}

/// At the start of the leg.
#[inline(always)]
fn age<L: Lanes>(at: Group<L>, [high, low]: &[Column; 2], leg: Leg) -> L::Float {
    (at.splat(leg.clock.high) - at.load(high))
        + (at.splat(leg.clock.low + AGE_TOLERANCE) - at.load(low))
}

/// Spins a block, and turns it toward its sighting lines or its targets. [`propel`] must follow.
#[inline(always)]
fn steer<L: Lanes, const HOMES: bool>(
    lanes: L,
    block: &mut TorpedoBlock,
    targets: &Targets,
    leg: Leg,
) {
    for at in Group::all(lanes) {
        let frame = spin(block.pose.load_frame(at), at.load(&block.spin) * leg.duration);
        at.store3(&mut block.last_forward, frame.forward);
        let (position, line) = (at.load3(&block.pose.position), at.load3(&block.sight_direction));
        let mut aim = line * at.load(&block.aim_ahead)
            - (position - at.load3(&block.sight_origin)).reject(line);
        if HOMES {
            let toward =
                (at.load3(&targets.position) - position).normalize_or(1e-12, frame.forward);
            let (velocity, thrust) = (at.load3(&block.velocity), at.load(&block.thrust));
            let to_intercept = intercept(toward, at.load3(&targets.velocity), velocity, thrust);
            aim = to_intercept.when(at.load(&targets.is_locked).above(0.0), aim);
        }
        let limit = small_sin_cos((at.load(&block.turn_rate) * leg.duration).at_most(PI));
        let (steered, _) = turn_toward(frame.forward, aim, frame.up, limit);
        let is_old_enough = at.load(&block.steer_after).le(age(at, &block.launched, leg));
        let is_guided = is_old_enough & !position.y.above(leg.surface);
        block.pose.store_frame(at, face(frame, steered.when(is_guided, frame.forward)));
    }
}

/// The way to point so as to meet a target that lies along the unit vector `toward`.
///
/// The velocity that it wants matches the target's across the line of sight, and spends the rest of its
/// speed along it. It points that way, and leans to cancel within a second what it lacks across.
#[inline(always)]
fn intercept<F: Float>(toward: V3<F>, target_velocity: V3<F>, velocity: V3<F>, thrust: F) -> V3<F> {
    let (across, speed_squared) = (target_velocity.reject(toward), velocity.length_squared());
    let closing = (speed_squared - across.length_squared()).max(speed_squared * 0.25).sqrt();
    let wanted = across + toward * closing;
    wanted.normalize_or(1e-12, toward)
        + (wanted - velocity).reject(toward) * thrust.at_least(1e-3).recip()
}

/// Moves a block, and returns a bitmask of the lanes that have expired or grounded.
#[inline(always)]
fn propel<L: Lanes>(lanes: L, block: &mut TorpedoBlock, leg: Leg) -> u32 {
    let (h, mut ended) = (leg.duration, 0);
    for at in Group::all(lanes) {
        let (frame, start) = (block.pose.load_frame(at).repaired(), at.load3(&block.pose.position));
        let velocity = at.load3(&block.velocity) + frame.forward * (at.load(&block.thrust) * h);
        let (speed, max_speed) = (velocity.length_squared().sqrt(), at.load(&block.max_speed));
        let mut velocity =
            (velocity * (max_speed / speed.max(max_speed).at_least(1e-20))).flushed();
        let is_airborne = start.y.above(leg.surface);
        if is_airborne.any() {
            let coasting = at.load3(&block.velocity);
            let falling = V3 { y: coasting.y - GRAVITY * h, ..coasting };
            // Spare lanes have no lifetime, and must stay at rest.
            velocity = falling.when(is_airborne & at.load(&block.lifetime).above(0.0), velocity);
        }
        let position = start + velocity * at.splat(h);

        at.store3(&mut block.pose.position, position);
        at.store3(&mut block.velocity, velocity);
        block.pose.store_frame(at, frame);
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
