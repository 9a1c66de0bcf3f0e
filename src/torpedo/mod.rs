//! Guided torpedoes: their flight, and how it ends.

mod flight;
mod grid;

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use glam::Vec3;
use hecs::Entity;

use flight::{Clock, Leg, TorpedoBlock, fly};
use grid::Grid;
pub(crate) use grid::Sphere;

use crate::definition::Torpedo;
use crate::lanes::{BLOCK, Column, Float, Group, Lanes, dispatch, set_lanes};
use crate::pose::Pose;
use crate::store::{Store, are_aligned};
use crate::tasks::{Chunked, Inbox, Tasks};

const BLOCKS_PER_TASK: usize = 128;

pub(crate) struct Warhead {
    launcher: Option<Entity>,
    pub burst: usize,
}

/// In order of precedence, when two fall on the same instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    Hit(Entity),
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
    grid: Grid,
    fastest: f32,
}

impl Torpedoes {
    pub fn add(&mut self, entity: Entity, torpedo: &Torpedo, time: f64) {
        let warhead = Warhead { launcher: torpedo.launcher, burst: torpedo.burst };
        let slot = self.store.push(entity, (), warhead);
        let (block, lane) = self.store.lane_mut(slot);
        let sight = torpedo.sight.unwrap_or(torpedo.pose);
        block.pose.set(lane, &torpedo.pose);
        block.velocity.set(lane, torpedo.velocity);
        block.sight_origin.set(lane, sight.position);
        block.sight_direction.set(lane, sight.forward);
        let Clock(high, low) = (time - f64::from(torpedo.age)).into();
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
    }

    pub fn translate(&mut self, by: Vec3) {
        for slot in 0..self.store.len() {
            let (block, lane) = self.store.lane_mut(slot);
            block.pose.position.translate(lane, by);
            block.sight_origin.translate(lane, by);
        }
    }

    /// Flies every torpedo from `start` for `duration`, and notes those that expire or ground.
    ///
    /// `poses` and `ids` are rows of the world. Those that line up with the store are written
    /// while the lanes are in cache, and the result is whether that was all of them.
    pub fn fly(
        &mut self,
        tasks: &Tasks,
        (start, duration): (f64, f32),
        seabed: f32,
        (ids, poses): (&[u32], &mut [Pose]),
    ) -> bool {
        let leg = Leg { start: start.into(), duration, seabed };
        let (endings, fastest, written) = (&self.endings, AtomicU32::new(0), AtomicUsize::new(0));
        let (blocks, owners) = self.store.blocks_and_owners();
        tasks.for_each(
            (blocks, Chunked::<_, BLOCK>(poses)),
            BLOCKS_PER_TASK,
            |first, (blocks, Chunked(poses))| {
                let slots = first * BLOCK..first * BLOCK + poses.len();
                let on_end = |block: &TorpedoBlock, slot: usize| {
                    if first * BLOCK + slot < owners.len() {
                        endings.push(own_ending(block, first * BLOCK + slot, start, leg));
                    }
                };
                let rows = ids.get(slots.clone()).zip(owners.get(slots));
                let speed = dispatch!(tasks.backend, lanes => {
                    let is_aligned = rows.is_some_and(|(ids, owners)| are_aligned(ids, owners));
                    let poses = if is_aligned { poses } else { &mut [] };
                    written.fetch_add(poses.len(), Relaxed);
                    fly(lanes, (blocks, poses), leg, on_end)
                });
                // Floats that are not negative order as their bits do.
                fastest.fetch_max(speed.abs().to_bits(), Relaxed);
            },
        );
        self.fastest = f32::from_bits(fastest.into_inner());
        written.into_inner() == owners.len()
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
                        self.note_hit(first + lane, sphere.entity, share);
                    }
                }
            }
        }
        candidates
    }

    #[cold]
    fn note_hit(&self, slot: usize, target: Entity, share: f32) {
        let torpedo = self.store.owners()[slot];
        if target != torpedo && Some(target) != self.store.cold[slot].launcher {
            self.endings.push(Ending { torpedo, slot, fate: Fate::Hit(target), share });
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
        endings.sort_unstable_by_key(|ending| (ending.share.to_bits(), ending.torpedo));
    }

    pub fn checksum(&self) -> u64 {
        self.store.checksum(|(), warhead| warhead.burst as u64)
    }
}

fn age(block: &TorpedoBlock, lane: usize, time: f64) -> f32 {
    let [high, low] = &block.launched;
    (time - f64::from(high.0[lane]) - f64::from(low.0[lane])) as f32
}

/// The ending of a torpedo that the kernel has found too old or too low.
#[cold]
fn own_ending(block: &TorpedoBlock, slot: usize, start: f64, leg: Leg) -> Ending {
    let lane = slot % BLOCK;
    let share_of = |part: f32, whole: f32| if part > 0.0 { (part / whole).min(1.0) } else { 0.0 };
    let expiry = share_of(block.lifetime.0[lane] - age(block, lane, start), leg.duration);
    let (height, fall) =
        (block.pose.position.get(lane).y, -block.velocity.get(lane).y * leg.duration);
    let grounding = share_of(height + fall - leg.seabed, fall.max(0.0));
    let (fate, share) = match height <= leg.seabed && grounding <= expiry {
        true => (Fate::Grounded, grounding),
        false => (Fate::Expired, expiry),
    };
    Ending { torpedo: Entity::DANGLING, slot, fate, share }
}
