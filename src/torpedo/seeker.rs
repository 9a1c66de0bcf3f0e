//! Seekers: finding a target, and keeping or losing the lock.

use hecs::Entity;

use super::block::AGE_TOLERANCE;
use super::{Collidables, Homing, NOT_SEARCHING, Torpedoes};
use crate::collision::{Cone, SearchStack};
use crate::definition::Torpedo;
use crate::lanes::{Lanes, dispatch, sin_cos};
use crate::pose::Pose;
use crate::random::stagger;
use crate::state::state;
use crate::tasks::Tasks;

const SEEKERS_PER_TASK: usize = 1024;
/// How many slots ahead a seeker that is due is asked for.
const PREFETCH_SLOTS: usize = 48;
const LOOKS_PER_SECOND: f64 = 10.0;

#[derive(Clone, Copy)]
pub(crate) struct Seeker {
    range: f32,
    /// Of the half angle.
    sin: f32,
    cos: f32,
    pub(super) team: u16,
}

state!(Seeker { range, sin, cos, team });

impl Seeker {
    pub fn of(torpedo: &Torpedo) -> Self {
        let (sin, cos) = sin_cos(torpedo.seeker_degrees.to_radians());
        let cos = if torpedo.seeker_degrees >= 180.0 { -1.0 } else { cos };
        Self { range: torpedo.seeker_range, sin, cos, team: torpedo.team }
    }

    #[inline(always)]
    pub fn cone(&self, pose: &Pose) -> Cone {
        let Self { range, sin, cos, team } = *self;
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
    fn set_guide(&mut self, slot: usize, guide: Homing) {
        self.needs.count(&std::mem::replace(&mut self.store.hot[slot], guide), -1);
        self.needs.count(&guide, 1);
    }

    /// Locks a torpedo on a target, or has it search from `time` on, once it may steer.
    pub fn home(&mut self, slot: usize, target: Option<Entity>, time: f64) {
        let (block, lane) = self.store.lane(slot);
        let wait = (block.steer_after.0[lane] - AGE_TOLERANCE - block.age(lane, time)).max(0.0);
        let next_look = if target.is_some() { NOT_SEARCHING } else { time + f64::from(wait) };
        let quarry = target.map_or(0, |target| self.quarries.enter(target));
        self.set_guide(slot, Homing { target, next_look, quarry, ..self.store.hot[slot] });
    }

    /// Has a torpedo run on the way that it points, and search.
    pub fn release(&mut self, slot: usize, time: f64) {
        let (block, lane) = self.store.lane(slot);
        self.set_sight(slot, &block.pose.get(lane));
        self.home(slot, None, time);
    }

    pub fn has_homing(&self) -> bool {
        self.needs.locked + self.needs.searching > 0
    }

    pub fn has_locks(&self) -> bool {
        self.needs.locked > 0
    }

    /// Lists in `locks` those whose targets have gone, in order of launch, and releases them.
    pub fn release_lost(&mut self, time: f64) {
        let guides = self.store.hot.iter().enumerate();
        let lost = guides.filter(|(_, guide)| self.quarries.has_lost(guide));
        let mut locks = std::mem::take(self.locks.items());
        locks.extend(lost.filter_map(|(slot, guide)| Some(Lock { slot, target: guide.target? })));
        locks.sort_unstable_by_key(|lock| self.store.cold[lock.slot].serial);
        locks.iter().for_each(|lock| self.release(lock.slot, time));
        *self.locks.items() = locks;
    }

    pub fn tidy_quarries(&mut self) {
        if self.quarries.is_untidy() {
            self.quarries.rebuild(&mut self.store.hot);
        }
    }

    /// Has each seeker that is due look, and lists the new locks in `locks`, in order of launch.
    pub fn search(&mut self, tasks: &Tasks, surroundings: &Collidables<'_>, time: f64) {
        if self.needs.searching == 0 {
            return;
        }
        let mut guides = std::mem::take(&mut self.store.hot);
        let (store, locks) = (&self.store, &self.locks);
        tasks.for_each(&mut guides[..], SEEKERS_PER_TASK, |first, guides| {
            let mut stack = SearchStack::default();
            dispatch!(tasks.backend, lanes => for (index, slot) in (first..first + guides.len()).enumerate() {
                // Few are due, so what they read would each time come from memory.
                if guides.get(index + PREFETCH_SLOTS).is_some_and(|later| later.next_look <= time) {
                    let (later, _) = store.lane(slot + PREFETCH_SLOTS);
                    lanes.prefetch(Some(&store.cold[slot + PREFETCH_SLOTS]));
                    lanes.prefetch(Some(&later.pose.position));
                    lanes.prefetch(Some(&later.pose.forward));
                }
                let guide = &mut guides[index];
                if guide.next_look > time {
                    continue;
                }
                let (details, (block, lane)) = (&store.cold[slot], store.lane(slot));
                // Each has its own beat, so that a salvo does not look all in one step.
                let beat = f64::from(stagger(details.serial));
                let looks = (time * LOOKS_PER_SECOND - beat + 1e-6).floor() + 1.0;
                guide.next_look = (looks + beat) / LOOKS_PER_SECOND;
                let cone = details.seeker.cone(&block.pose.get(lane));
                let ignored = [Some(store.owners()[slot]), details.launcher];
                if let Some(target) = surroundings.nearest_target(lanes, &cone, &mut stack, ignored) {
                    locks.push(Lock { slot, target });
                }
            });
        });
        self.store.hot = guides;
        let mut locks = std::mem::take(self.locks.items());
        locks.sort_unstable_by_key(|lock| self.store.cold[lock.slot].serial);
        locks.iter().for_each(|lock| self.home(lock.slot, Some(lock.target), time));
        *self.locks.items() = locks;
    }
}
