//! Seekers: finding a target, and keeping or losing the lock.

use glam::Vec3;
use hecs::Entity;

use super::block::{BLOCKS_PER_TASK, NOT_SEARCHING, SplitTime};
use super::locked::TargetMotion;
use super::{Collidables, Torpedoes};
use crate::collision::{SearchStack, Sphere};
use crate::lanes::{BLOCK, Float, Group, Lanes, Mask, V3, dispatch, iter_set_bits};
use crate::random::stagger;
use crate::state::state;
use crate::store::StoreParts;
use crate::tasks::Tasks;

const LOOKS_PER_SECOND: f64 = 10.0;

/// What a torpedo is locked on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lock {
    pub target: Option<Entity>,
    /// Whether the seeker found the target. Otherwise the torpedo was given it.
    pub is_found: bool,
    /// The target's count of teleports when the lock was made, if that was since the last step.
    pub jumps_seen: u16,
}

state!(Lock { target, is_found } unhashed { jumps_seen });

/// A lock that has been made or lost.
#[derive(Clone, Copy)]
pub(crate) struct LockChange {
    serial: u64,
    slot: usize,
    target: Entity,
}

impl Torpedoes {
    /// Locks a torpedo on a target, or has it search from `time` on, once it may steer.
    pub fn home(&mut self, slot: usize, target: Option<Entity>, time: f64) {
        let first_look = self.store.hot[slot].steer_after.max(self.age(slot, time));
        let searches = target.is_none() || self.store.hot[slot].seeker.reacquires;
        self.set_lock(slot, target, false, if searches { first_look } else { NOT_SEARCHING });
    }

    pub(super) fn set_lock(
        &mut self,
        slot: usize,
        target: Option<Entity>,
        is_found: bool,
        next_look: f32,
    ) {
        self.count_features(slot, -1);
        let index = target.map_or(0, |target| self.locked.insert(target, is_found));
        let jumps_seen = self.locked.list.get(index).map_or(0, |listed| listed.jumps);
        self.store.cold[slot].lock = Lock { target, is_found, jumps_seen };
        let (block, lane) = self.store.lane_mut(slot);
        block.homing.target_index.0[lane] = f32::from_bits(index as u32);
        block.homing.time_to_go.0[lane] = 0.0;
        block.homing.next_look.0[lane] = next_look;
        self.count_features(slot, 1);
    }

    /// Drops a torpedo's lock, so that it runs straight on and searches.
    pub fn release(&mut self, slot: usize, time: f64) {
        let (block, lane) = self.store.lane(slot);
        self.set_sight(slot, &block.pose.get(lane));
        self.home(slot, None, time);
    }

    pub fn has_searchers(&self) -> bool {
        self.feature_counts.searching > 0
    }

    pub fn has_locks(&self) -> bool {
        self.feature_counts.locked > 0
    }

    /// Ends the locks that cannot be kept. `report` gets each torpedo with its target, in order of launch.
    pub fn release_lost(
        &mut self,
        motions: &[TargetMotion],
        time: f64,
        mut report: impl FnMut(Entity, Entity),
    ) {
        if !self.locked.list.iter().zip(motions).any(|(listed, motion)| listed.is_in_doubt(motion))
        {
            return;
        }
        for slot in 0..self.store.len() {
            let (block, lane) = self.store.lane(slot);
            let motion = &motions[block.target_index(lane)];
            let listed = &self.locked.list[block.target_index(lane)];
            if !listed.is_in_doubt(motion) {
                continue;
            }
            let range = self.store.hot[slot].seeker.range;
            let is_beyond_range =
                distance_squared(motion.position, block.pose.position.get(lane)) > range * range;
            let details = &mut self.store.cold[slot];
            let has_jumped = std::mem::take(&mut details.lock.jumps_seen) != listed.jumps;
            let is_lost = !motion.has(TargetMotion::EXISTS)
                || details.lock.is_found && !motion.has(TargetMotion::HAS_TARGET_COMPONENT)
                || has_jumped && is_beyond_range;
            if let Some(target) = details.lock.target
                && is_lost
            {
                self.lock_changes.items().push(LockChange { serial: details.serial, slot, target });
            }
        }
        for (listed, motion) in self.locked.list.iter_mut().zip(motions) {
            listed.entity.take_if(|_| !motion.has(TargetMotion::EXISTS));
            listed.was_found &= motion.has(TargetMotion::HAS_TARGET_COMPONENT);
            listed.jumps = 0;
        }
        self.drain_lock_changes(&mut |torpedoes, slot, target| {
            torpedoes.release(slot, time);
            report(torpedoes.store.owners()[slot], target);
        });
    }

    /// Hands each slot and target of `lock_changes` to `apply`, in order of launch.
    fn drain_lock_changes(&mut self, apply: &mut dyn FnMut(&mut Self, usize, Entity)) {
        self.lock_changes.items().sort_unstable_by_key(|change| change.serial);
        self.lock_changes.items().reverse();
        while let Some(LockChange { slot, target, .. }) = self.lock_changes.items().pop() {
            apply(self, slot, target);
        }
    }

    /// Shortens the list of locked targets if it has grown long, and tells whether it did. It forgets
    /// teleports, so [`release_lost`](Self::release_lost) comes first.
    pub fn drop_unused_targets(&mut self) -> bool {
        if !self.locked.needs_rebuild() {
            return false;
        }
        let StoreParts { blocks, cold, .. } = self.store.parts_mut();
        self.locked.rebuild(|locked| {
            for (slot, lock) in cold.iter_mut().map(|details| &mut details.lock).enumerate() {
                lock.jumps_seen = 0;
                let index = lock.target.map_or(0, |target| locked.insert(target, lock.is_found));
                blocks[slot / BLOCK].homing.target_index.0[slot % BLOCK] =
                    f32::from_bits(index as u32);
            }
        });
        true
    }

    /// Runs each seeker that is due. `report` gets each torpedo that locks, with its target, in
    /// order of launch.
    pub fn search(
        &mut self,
        tasks: &Tasks,
        collidables: &Collidables<'_>,
        motions: &[TargetMotion],
        time: f64,
        mut report: impl FnMut(Entity, Entity),
    ) {
        let StoreParts { blocks, hot: settings, cold, owners } = self.store.parts_mut();
        let changes = &self.lock_changes;
        let clock = SplitTime::from(time);
        tasks.for_each(blocks, BLOCKS_PER_TASK / 2, |first, blocks| {
            let mut stack = SearchStack::default();
            dispatch!(tasks.backend, lanes => for (first, block) in (first * BLOCK..).step_by(BLOCK).zip(blocks) {
                let mut due = 0;
                for at in Group::all(lanes) {
                    due |= at.load(&block.homing.next_look).le(block.ages(at, clock)).to_bitmask() << at.first();
                }
                // Few seekers are due, so without a prefetch each would miss the cache.
                lanes.prefetch(cold.get(first + 2 * BLOCK..).and_then(<[_]>::first_chunk::<BLOCK>));
                for lane in iter_set_bits(due).filter(|lane| first + lane < cold.len()) {
                    let slot = first + lane;
                    let details = &cold[slot];
                    block.homing.next_look.0[lane] = block.age(lane, next_look(details.serial, time));
                    let cone = settings[slot].seeker.cone(&block.pose.get(lane));
                    let ignored = [Some(owners[slot]), details.launcher];
                    if let Some(found) = collidables.loudest_target(lanes, &cone, &mut stack, ignored)
                        && details.lock.target.is_none_or(|target| {
                            target != found.entity && is_twice_as_loud(found, &motions[block.target_index(lane)], cone.apex)
                        })
                    {
                        changes.push(LockChange { serial: details.serial, slot, target: found.entity });
                    }
                }
            });
        });
        self.drain_lock_changes(&mut |torpedoes, slot, target| {
            let (block, lane) = torpedoes.store.lane(slot);
            let goes_on = torpedoes.store.hot[slot].seeker.reacquires;
            let next_look = if goes_on { block.homing.next_look.0[lane] } else { NOT_SEARCHING };
            torpedoes.set_lock(slot, Some(target), true, next_look);
            report(torpedoes.store.owners()[slot], target);
        });
    }
}

/// When a seeker that looks at `time` looks again. Each has its own phase, so that those of a salvo do
/// not all look in one step.
fn next_look(serial: u64, time: f64) -> f64 {
    let phase = f64::from(stagger(serial));
    ((time * LOOKS_PER_SECOND - phase + 1e-3).floor() + 1.0 + phase) / LOOKS_PER_SECOND
}

/// Whether a target's distance² / signature is at most half that of the present one.
fn is_twice_as_loud(found: &Sphere, present: &TargetMotion, seeker: Vec3) -> bool {
    let found_squared = distance_squared(found.centre - found.motion, seeker);
    let present_squared = distance_squared(present.position, seeker);
    2.0 * found_squared * present.signature <= present_squared * found.signature
}

fn distance_squared(from: Vec3, to: Vec3) -> f32 {
    V3::from(to - from).length_squared()
}
