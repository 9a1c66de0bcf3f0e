//! Guided torpedoes.
//!
//! In each step, `seeker` finds targets for those that home, `flight` moves them all by the laws of
//! `guidance`, and `hits` finds how flights end.

mod block;
mod ending;
mod flight;
mod guidance;
mod hits;
mod locked;
#[cfg(feature = "save")]
mod records;
mod seeker;
mod separation;
mod settings;
mod sight;

use glam::Vec3;
use hecs::Entity;

use crate::definition::{Emitter, Guidance, Torpedo};
use crate::lanes::{Frame, V3, small_sin_cos};
use crate::pose::{Movement, Pose};
use crate::state::{Interner, Shared, state};
use crate::store::Store;
use crate::tasks::Inbox;
pub(crate) use block::FlightStep;
use block::{NOT_SEARCHING, TorpedoBlock};
pub(crate) use ending::{EndCause, EndedFlight, Ending};
use flight::spin;
use locked::LockedTargets;
pub(crate) use locked::TargetMotion;
use seeker::{Lock, LockChange};
pub(crate) use separation::Release;
pub(crate) use settings::Seeker;
use settings::TorpedoSettings;
pub(crate) use sight::Collidables;

/// What is a torpedo's own, and is seldom read.
pub(crate) struct TorpedoDetails {
    pub launcher: Option<Entity>,
    pub tag: u64,
    /// Rises with each launch, and so orders torpedoes whatever their ids and slots.
    pub serial: u64,
    lock: Lock,
}

state!(TorpedoDetails { launcher, tag, serial, lock });

/// How many torpedoes need each kind of extra work, so that a plain salvo pays for none.
#[derive(Clone, Copy, Default)]
struct FeatureCounts {
    locked: usize,
    searching: usize,
    fused: usize,
    /// Those whose settings are not the `usual_settings`.
    unusual: usize,
}

pub(crate) type TorpedoStore = Store<TorpedoBlock, Shared<TorpedoSettings>, TorpedoDetails>;

#[derive(Default)]
pub(crate) struct Torpedoes {
    pub store: TorpedoStore,
    /// The flights that ended in the last substep, in order of time once they have been resolved.
    pub endings: Inbox<Ending>,
    /// The flights that ended in the last step that had a duration.
    pub ended: Vec<EndedFlight>,
    lock_changes: Inbox<LockChange>,
    /// Pairs of torpedo and target that the broad phase has passed on in this step.
    pub candidates: usize,
    pub locked: LockedTargets,
    feature_counts: FeatureCounts,
    /// The settings of the first torpedo since there were none.
    usual_settings: Option<Shared<TorpedoSettings>>,
    launched: u64,
    /// By entity id, the poses that the last step began with, if it had several substeps. The start of a
    /// single step follows from its end, which spares every step a copy of every pose.
    starts: Vec<Pose>,
    settings: Interner<TorpedoSettings>,
    explosions: Interner<Emitter>,
}

state!(Torpedoes { launched, store }
    unhashed { starts, ended, candidates, locked, feature_counts, usual_settings }
    scratch { endings, lock_changes, settings, explosions });

impl Torpedoes {
    pub fn add(&mut self, entity: Entity, torpedo: &Torpedo, time: f64) {
        self.launched += 1;
        let &Torpedo { launcher, tag, .. } = torpedo;
        let explosion = torpedo.explosion.as_ref().map(|bubbles| self.explosions.share(bubbles));
        let settings = self.settings.share(&TorpedoSettings::of(torpedo, explosion));
        let details =
            TorpedoDetails { launcher, tag, serial: self.launched, lock: Lock::default() };
        let slot = self.store.push(entity, settings, details);
        let (block, lane) = self.store.lane_mut(slot);
        block.pose.set(lane, &torpedo.pose);
        block.velocity.set(lane, torpedo.velocity);
        block.set_launch_time(lane, time - f64::from(torpedo.age));
        block.homing.next_look.0[lane] = NOT_SEARCHING;
        self.count_features(slot, 1);
        self.set_sight(slot, &torpedo.sight.unwrap_or(torpedo.pose));
        if torpedo.guidance == Guidance::Homing {
            self.home(slot, torpedo.target, time);
        }
    }

    /// Adds a torpedo to the counts, or with a `sign` of -1 removes it.
    fn count_features(&mut self, slot: usize, sign: isize) {
        let (block, lane) = self.store.lane(slot);
        if self.store.len() == 1 && self.feature_counts.unusual == 0 && sign > 0 {
            self.usual_settings = Some(self.store.hot[slot].clone());
        }
        let usual = self.usual_settings.as_ref().map(Shared::address);
        let FeatureCounts { locked, searching, fused, unusual } = &mut self.feature_counts;
        for (count, applies) in [
            (locked, block.target_index(lane) != 0),
            (searching, block.homing.next_look.0[lane] < NOT_SEARCHING),
            (fused, self.store.hot[slot].fuse > 0.0),
            (unusual, Some(self.store.hot[slot].address()) != usual),
        ] {
            *count = count.wrapping_add_signed(sign * isize::from(applies));
        }
    }

    pub fn remove(&mut self, slot: usize) {
        self.count_features(slot, -1);
        self.store.remove(slot);
    }

    pub fn age(&self, slot: usize, time: f64) -> f32 {
        let (block, lane) = self.store.lane(slot);
        block.age(lane, time)
    }

    pub fn target(&self, slot: usize) -> Option<Entity> {
        self.store.cold[slot].lock.target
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

    /// Prepares for a step of this many substeps.
    pub fn begin_step(&mut self, substeps: usize) {
        self.starts.clear();
        self.ended.clear();
        // Room for an ordinary fight, so that a steady one does not allocate.
        self.ended.reserve(if self.store.is_empty() { 0 } else { 256 });
        for (slot, owner) in self.store.owners().iter().enumerate().take_while(|_| substeps > 1) {
            let id = owner.id() as usize;
            let (block, lane) = self.store.lane(slot);
            self.starts.resize(self.starts.len().max(id + 1), Pose::LOST);
            self.starts[id] = block.pose.get(lane);
        }
    }

    /// Where a torpedo began and ended the last step, which took `duration`.
    pub fn movement(&self, slot: usize, duration: f32) -> Movement {
        let (block, lane) = self.store.lane(slot);
        let to = block.pose.get(lane);
        let last_forward = block.last_forward.get(lane);
        if last_forward == Vec3::ZERO {
            return Movement::still(to);
        }
        let from = self.starts.get(self.store.owners()[slot].id() as usize).copied();
        let from = from.unwrap_or_else(|| {
            // The turn removed only the up's component along the new forward, which is restored
            // here.
            let now = to.frame();
            let forward = V3::from(last_forward);
            let lean = now.up.dot(forward) / now.forward.dot(forward).max(0.1);
            let unturned = Frame { up: now.up - now.forward * lean, ..now }.facing(forward);
            let (sin, cos) = small_sin_cos(-self.store.hot[slot].spin * duration);
            let frame = spin(unturned, sin, cos);
            Pose::from_frame(to.position - block.velocity.get(lane) * duration, frame)
        });
        Movement { from, to }
    }

    pub fn translate(&mut self, by: Vec3) {
        for slot in 0..self.store.len() {
            let (block, lane) = self.store.lane_mut(slot);
            block.pose.position.translate(lane, by);
            block.sight_origin.translate(lane, by);
        }
        self.starts.iter_mut().for_each(|start| start.position += by);
        self.ended.iter_mut().for_each(|ended| ended.movement.translate(by));
    }
}
