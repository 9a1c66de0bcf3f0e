//! Seekers: finding a target, and keeping or losing the lock.

use hecs::Entity;

use super::block::AGE_TOLERANCE;
use super::locked::TargetMotion;
use super::{Collidables, Homing, NOT_SEARCHING, Torpedoes};
use crate::collision::{Cone, SearchStack};
use crate::definition::Torpedo;
use crate::lanes::{BLOCK, Lanes, dispatch, sin_cos};
use crate::pose::Pose;
use crate::random::stagger;
use crate::state::state;
use crate::store::StoreParts;
use crate::tasks::Tasks;

const SEEKERS_PER_TASK: usize = 1024;
/// How many slots ahead the details of a due seeker are prefetched.
const PREFETCH_SLOTS: usize = 48;
const LOOKS_PER_SECOND: f64 = 10.0;

#[derive(Clone, Copy)]
pub(crate) struct Seeker {
    pub(super) range: f32,
    /// The half angle, and its sine and cosine.
    pub(super) degrees: f32,
    sin: f32,
    cos: f32,
    pub(super) team: u16,
}

state!(Seeker { range, sin, cos, team } unhashed { degrees });

impl Seeker {
    pub fn new(range: f32, degrees: f32, team: u16) -> Self {
        let (sin, cos) = sin_cos(degrees.to_radians());
        Self { range, degrees, sin, cos: if degrees >= 180.0 { -1.0 } else { cos }, team }
    }

    pub fn of(torpedo: &Torpedo) -> Self {
        Self::new(torpedo.seeker_range, torpedo.seeker_degrees, torpedo.team)
    }

    #[inline(always)]
    pub fn cone(&self, pose: &Pose) -> Cone {
        let Self { range, sin, cos, team, .. } = *self;
        Cone { apex: pose.position, axis: pose.forward, range, sin, cos, team }
    }
}

/// A lock that has been made or lost.
#[derive(Clone, Copy)]
pub(crate) struct Lock {
    pub slot: usize,
    pub target: Entity,
}

impl Torpedoes {
    fn set_homing(&mut self, slot: usize, homing: Homing) {
        self.feature_counts.count(&std::mem::replace(&mut self.store.hot[slot], homing), -1);
        self.feature_counts.count(&homing, 1);
    }

    /// Locks a torpedo on a target, or has it search from `time` on, once it may steer.
    pub fn home(&mut self, slot: usize, target: Option<Entity>, time: f64) {
        let (block, lane) = self.store.lane(slot);
        let wait = (block.steer_after.0[lane] - AGE_TOLERANCE - block.age(lane, time)).max(0.0);
        let next_look = if target.is_some() { NOT_SEARCHING } else { time + f64::from(wait) };
        let target_index = target.map_or(0, |target| self.locked.insert(target));
        self.set_homing(slot, Homing { target, next_look, target_index, ..self.store.hot[slot] });
    }

    /// Drops a torpedo's lock, so that it runs straight on and searches.
    pub fn release(&mut self, slot: usize, time: f64) {
        let (block, lane) = self.store.lane(slot);
        self.set_sight(slot, &block.pose.get(lane));
        self.home(slot, None, time);
    }

    pub fn has_homing(&self) -> bool {
        self.feature_counts.locked + self.feature_counts.searching > 0
    }

    pub fn has_locks(&self) -> bool {
        self.feature_counts.locked > 0
    }

    /// Releases the torpedoes whose targets have no motion. `report` gets each with its target, in
    /// order of launch.
    pub fn release_lost(
        &mut self,
        motions: &[Option<TargetMotion>],
        time: f64,
        mut report: impl FnMut(Entity, Entity),
    ) {
        if !self.locked.forget_missing(motions) {
            return;
        }
        let lost = self.store.hot.iter().enumerate().filter_map(|(slot, homing)| {
            let target = homing.target?;
            motions[homing.target_index as usize].is_none().then_some(Lock { slot, target })
        });
        self.locks.items().extend(lost);
        self.drain_locks(|torpedoes, Lock { slot, target }| {
            torpedoes.release(slot, time);
            report(torpedoes.store.owners()[slot], target);
        });
    }

    /// Empties `locks`, in order of launch.
    fn drain_locks(&mut self, mut apply: impl FnMut(&mut Self, Lock)) {
        self.locks
            .items()
            .sort_unstable_by_key(|lock| std::cmp::Reverse(self.store.cold[lock.slot].serial));
        while let Some(lock) = self.locks.items().pop() {
            apply(self, lock);
        }
    }

    pub fn drop_unused_targets(&mut self) {
        if self.locked.needs_rebuild() {
            self.locked.rebuild(&mut self.store.hot);
        }
    }

    /// Runs each seeker that is due. `report` gets each torpedo that locks, with its target, in
    /// order of launch.
    pub fn search(
        &mut self,
        tasks: &Tasks,
        collidables: &Collidables<'_>,
        time: f64,
        mut report: impl FnMut(Entity, Entity),
    ) {
        if self.feature_counts.searching == 0 {
            return;
        }
        let StoreParts { blocks, hot, cold, owners } = self.store.parts_mut();
        let locks = &self.locks;
        tasks.for_each(hot, SEEKERS_PER_TASK, |first, homings| {
            let mut stack = SearchStack::default();
            dispatch!(tasks.backend, lanes => for (index, slot) in (first..first + homings.len()).enumerate() {
                // Few seekers are due, so without a prefetch each would miss the cache.
                if homings.get(index + PREFETCH_SLOTS).is_some_and(|later| later.next_look <= time) {
                    let later = &blocks[(slot + PREFETCH_SLOTS) / BLOCK];
                    lanes.prefetch(Some(&cold[slot +  PREFETCH_SLOTS]));
                    lanes.prefetch(Some(&later.pose.position));
                    lanes.prefetch(Some(&later.pose.forward));
                }
                let homing = &mut homings[index];
                if homing.next_look > time {
                    continue;
                }
                let details = &cold[slot];
                // Each seeker has its own phase, so that those of a salvo do not all look in one
                // step.
                let phase = f64::from(stagger(details.serial));
                let looks = (time * LOOKS_PER_SECOND - phase + 1e-6).floor() + 1.0;
                homing.next_look = (looks + phase) / LOOKS_PER_SECOND;
                let cone = details.seeker.cone(&blocks[slot / BLOCK].pose.get(slot % BLOCK));
                let ignored = [Some(owners[slot]), details.launcher];
                if let Some(target) = collidables.nearest_target(lanes, &cone, &mut stack, ignored) {
                    locks.push(Lock { slot, target });
                }
            });
        });
        self.drain_locks(|torpedoes, Lock { slot, target }| {
            torpedoes.home(slot, Some(target), time);
            report(torpedoes.store.owners()[slot], target);
        });
    }
}
