//! Guided torpedoes: their flight, and how it ends.

mod flight;
mod grid;

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use glam::Vec3;
use hecs::Entity;

pub(crate) use flight::Leg;
use flight::{Clock, TorpedoBlock, fly, spin};
use grid::Grid;
pub(crate) use grid::Sphere;

use crate::definition::Torpedo;
use crate::lanes::{BLOCK, Column, Float, Group, Lanes, dispatch, set_lanes};
use crate::pose::{Pose, Stride};
use crate::state::state;
use crate::store::{BlocksWithPoses, PoseStrips, Store};
use crate::tasks::{Inbox, Tasks};

const BLOCKS_PER_TASK: usize = 128;

pub(crate) struct Warhead {
    launcher: Option<Entity>,
    pub burst: usize,
    /// Counts up as torpedoes are launched, and so orders them whatever their ids and slots.
    pub serial: u64,
}

state!(Warhead { launcher, serial } bubbles { burst });

/// In order of precedence, when two fall on the same instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    Hit { seniority: u64, target: Entity },
    Grounded,
    Expired,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ending {
    pub torpedo: Entity,
    pub slot: usize,
    pub fate: Fate,
    /// How far through the leg it came, 0 to 1.
    pub share: f32,
}

#[derive(Default)]
pub(crate) struct Torpedoes {
    pub store: Store<TorpedoBlock, (), Warhead>,
    /// Of the last leg, in order of time once it has been settled.
    pub endings: Inbox<Ending>,
    /// Pairs of torpedo and target that the broad phase has passed on in this step.
    pub candidates: usize,
    /// The greatest speed in the last leg.
    pub fastest: f32,
    launched: u64,
    /// By entity id, the poses that the last step began with, if it had several legs. The start of a
    /// single leg follows from its end, which spares every step a copy of every pose.
    starts: Vec<Pose>,
    grid: Grid,
}

state!(Torpedoes { launched, store } unhashed { starts, candidates } scratch { endings, fastest, grid });

impl Torpedoes {
    pub fn add(&mut self, entity: Entity, torpedo: &Torpedo, time: f64) {
        self.launched += 1;
        let warhead =
            Warhead { launcher: torpedo.launcher, burst: torpedo.burst, serial: self.launched };
        let slot = self.store.push(entity, (), warhead);
        let (block, lane) = self.store.lane_mut(slot);
        let sight = torpedo.sight.unwrap_or(torpedo.pose);
        block.pose.set(lane, &torpedo.pose);
        block.velocity.set(lane, torpedo.velocity);
        block.sight_origin.set(lane, sight.position);
        block.sight_direction.set(lane, sight.forward);
        let Clock { high, low } = (time - f64::from(torpedo.age)).into();
        (block.launched[0].0[lane], block.launched[1].0[lane]) = (high, low);
        block.thrust.0[lane] = torpedo.thrust;
        block.max_speed.0[lane] = torpedo.max_speed;
        block.aim_ahead.0[lane] = torpedo.aim_ahead;
        block.turn_rate.0[lane] = torpedo.turn_rate;
        block.spin.0[lane] = torpedo.spin;
        block.steer_after.0[lane] = torpedo.steer_after;
        block.lifetime.0[lane] = torpedo.lifetime;
    }

    pub fn age(&self, slot: usize, time: f64) -> f32 {
        let (block, lane) = self.store.lane(slot);
        age(block, lane, time)
    }

    pub fn velocity(&self, slot: usize) -> Vec3 {
        let (block, lane) = self.store.lane(slot);
        block.velocity.get(lane)
    }

    /// Moves a torpedo, and its sighting line with it.
    pub fn place(&mut self, slot: usize, pose: &Pose) {
        let (block, lane) = self.store.lane_mut(slot);
        block.sight_origin.translate(lane, pose.position - block.pose.position.get(lane));
        block.pose.set(lane, pose);
        block.last_forward.set(lane, Vec3::ZERO);
    }

    pub fn sight(&self, slot: usize) -> Pose {
        let (block, lane) = self.store.lane(slot);
        let frame = Pose::default().frame().facing(block.sight_direction.get(lane).into());
        Pose::from_frame(block.sight_origin.get(lane), frame)
    }

    pub fn set_sight(&mut self, slot: usize, sight: &Pose) {
        let (block, lane) = self.store.lane_mut(slot);
        block.sight_origin.set(lane, sight.position);
        block.sight_direction.set(lane, sight.forward);
    }

    /// Readies for a step of this many legs.
    pub fn begin_step(&mut self, legs: usize) {
        self.starts.clear();
        for (slot, owner) in self.store.owners().iter().enumerate().take_while(|_| legs > 1) {
            let (id, (block, lane)) = (owner.id() as usize, self.store.lane(slot));
            self.starts.resize(self.starts.len().max(id + 1), Pose::LOST);
            self.starts[id] = block.pose.get(lane);
        }
    }

    /// Where a torpedo began and ended the last step, which took `duration`.
    pub fn stride(&self, slot: usize, duration: f32) -> Stride {
        let (block, lane) = self.store.lane(slot);
        let (to, last_forward) = (block.pose.get(lane), block.last_forward.get(lane));
        if last_forward == Vec3::ZERO {
            return Stride::still(to);
        }
        let from = self.starts.get(self.store.owners()[slot].id() as usize).copied();
        let from = from.unwrap_or_else(|| {
            let frame =
                spin(to.frame().facing(last_forward.into()), -block.spin.0[lane] * duration);
            Pose::from_frame(to.position - block.velocity.get(lane) * duration, frame)
        });
        Stride { from, to }
    }

    pub fn translate(&mut self, by: Vec3) {
        for slot in 0..self.store.len() {
            let (block, lane) = self.store.lane_mut(slot);
            block.pose.position.translate(lane, by);
            block.sight_origin.translate(lane, by);
        }
        self.starts.iter_mut().for_each(|start| start.position += by);
    }

    /// Notes every torpedo whose path over the last leg crossed one of `spheres`.
    pub fn find_hits(&mut self, tasks: &Tasks, spheres: &mut Vec<Sphere>, duration: f32) {
        if spheres.is_empty() {
            return;
        }
        self.grid.update(spheres, self.fastest * duration);
        let (this, candidates) = (&*self, AtomicUsize::new(0));
        tasks.for_each(&self.store.blocks[..], BLOCKS_PER_TASK, |first, blocks| {
            let mut count = 0;
            dispatch!(tasks.backend, lanes => for (index, block) in (first..).zip(blocks) {
                count += this.search(lanes, block, index * BLOCK, duration);
            });
            candidates.fetch_add(count, Relaxed);
        });
        self.candidates += candidates.into_inner();
    }

    #[inline(always)]
    fn search<L: Lanes>(
        &self,
        lanes: L,
        block: &TorpedoBlock,
        first: usize,
        duration: f32,
    ) -> usize {
        let mut candidates = 0;
        for level in self.grid.levels() {
            let mut keys = Column::default();
            for at in Group::all(lanes) {
                let key = self.grid.key(at.load3(&block.pose.position), level);
                at.store(&mut keys, L::Float::from_bits(key));
            }
            let mut near = 0;
            for lane in 0..BLOCK.min(self.store.len() - first) {
                near |= u32::from(self.grid.may_hold(keys.0[lane].to_bits())) << lane;
            }
            for lane in set_lanes(near) {
                for sphere in self.grid.members(keys.0[lane].to_bits()) {
                    candidates += 1;
                    let motion = block.velocity.get(lane) * duration;
                    if let Some(share) = sphere.first_touch(block.pose.position.get(lane), motion) {
                        self.note_hit(first + lane, sphere, share);
                    }
                }
            }
        }
        candidates
    }

    #[cold]
    fn note_hit(&self, slot: usize, sphere: &Sphere, share: f32) {
        let Sphere { entity: target, seniority, .. } = *sphere;
        let torpedo = self.store.owners()[slot];
        if target != torpedo && Some(target) != self.store.cold[slot].launcher {
            self.endings.push(Ending {
                torpedo,
                slot,
                fate: Fate::Hit { seniority, target },
                share,
            });
        }
    }

    /// Keeps each torpedo's earliest ending, moves it back to where that came, and sorts by time.
    pub fn settle_endings(&mut self, duration: f32) {
        let endings = self.endings.items();
        endings.sort_unstable_by_key(|ending| (ending.slot, ending.share.to_bits(), ending.fate));
        endings.dedup_by_key(|ending| ending.slot);
        for ending in &mut *endings {
            ending.torpedo = self.store.owners()[ending.slot];
            let (block, lane) = self.store.lane_mut(ending.slot);
            let overshoot = block.velocity.get(lane) * (duration * (1.0 - ending.share));
            block.pose.position.translate(lane, -overshoot);
        }
        let warheads = &self.store.cold;
        endings
            .sort_unstable_by_key(|ending| (ending.share.to_bits(), warheads[ending.slot].serial));
    }
}

/// Flies every torpedo for a leg, writes the poses beside them while they are in the cache, notes those
/// that expire or ground, and returns the greatest speed.
pub(crate) fn fly_all<'a>(
    tasks: &Tasks,
    store: &'a mut Store<TorpedoBlock, (), Warhead>,
    poses: PoseStrips<'a, '_>,
    leg: Leg,
    endings: &Inbox<Ending>,
) -> f32 {
    let (count, grain, fastest) =
        (store.len(), poses.grain(BLOCKS_PER_TASK * BLOCK), AtomicU32::new(0));
    tasks.for_each(BlocksWithPoses { blocks: &mut store.blocks, poses }, grain, |_, part| {
        let first = part.first() * BLOCK;
        let on_end = |block: &TorpedoBlock, slot: usize| {
            if first + slot < count {
                endings.push(own_ending(block, first + slot, leg));
            }
        };
        let speed = dispatch!(tasks.backend, lanes => fly(lanes, part, leg, on_end));
        // Floats that are not negative order as their bits do.
        fastest.fetch_max(speed.abs().to_bits(), Relaxed);
    });
    f32::from_bits(fastest.into_inner())
}

fn age(block: &TorpedoBlock, lane: usize, time: f64) -> f32 {
    let [high, low] = &block.launched;
    (time - f64::from(high.0[lane]) - f64::from(low.0[lane])) as f32
}

/// The ending of a torpedo that the kernel has found too old or too low.
#[cold]
fn own_ending(block: &TorpedoBlock, slot: usize, leg: Leg) -> Ending {
    let lane = slot % BLOCK;
    let share_of = |part: f32, whole: f32| if part > 0.0 { (part / whole).min(1.0) } else { 0.0 };
    let expiry = share_of(block.lifetime.0[lane] - age(block, lane, leg.start), leg.duration);
    let (height, fall) =
        (block.pose.position.get(lane).y, -block.velocity.get(lane).y * leg.duration);
    let grounding = share_of(height + fall - leg.seabed, fall.max(0.0));
    let (fate, share) = match height <= leg.seabed && grounding <= expiry {
        true => (Fate::Grounded, grounding),
        false => (Fate::Expired, expiry),
    };
    Ending { torpedo: Entity::DANGLING, slot, fate, share }
}
