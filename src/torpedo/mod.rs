//! Guided torpedoes.
//!
//! In each step, `seeker` finds targets for those that home, `flight` moves them all, and `hits` finds
//! how flights end.

mod block;
mod ending;
mod flight;
mod hits;
mod locked;
#[cfg(feature = "save")]
mod records;
mod seeker;

use glam::Vec3;
use hecs::Entity;

use crate::definition::{Emitter, Guidance, Torpedo};
use crate::lanes::{Frame, V3};
use crate::pose::{Movement, Pose};
use crate::state::{Interner, Shared, state};
use crate::store::Store;
use crate::tasks::Inbox;
pub(crate) use block::FlightStep;
use block::TorpedoBlock;
pub(crate) use ending::{EndCause, Ending};
use flight::spin;
pub(crate) use hits::Collidables;
use locked::LockedTargets;
pub(crate) use locked::TargetMotion;
use seeker::Lock;
pub(crate) use seeker::Seeker;

/// What a step reads of a torpedo only if some torpedo homes or has a fuse.
#[derive(Clone, Copy)]
pub(crate) struct Homing {
    /// The entity that the torpedo is locked on.
    target: Option<Entity>,
    /// When the seeker next looks; [`NOT_SEARCHING`] if the torpedo is locked or follows a line.
    next_look: f64,
    /// The target's index in [`LockedTargets`].
    target_index: u32,
    fuse: f32,
}

const NOT_SEARCHING: f64 = f64::MAX;

state!(Homing { target, next_look, fuse } unhashed { target_index });

pub(crate) struct TorpedoDetails {
    launcher: Option<Entity>,
    pub burst: usize,
    pub explosion: Option<Shared<Emitter>>,
    /// Rises with each launch, and so orders torpedoes whatever their ids and slots.
    pub serial: u64,
    seeker: Seeker,
    arm_after: f32,
}

state!(TorpedoDetails { launcher, serial, seeker, arm_after } bubbles { burst, explosion });

/// How many torpedoes need each kind of extra work, so that a plain salvo pays for none.
#[derive(Clone, Copy, Default)]
struct FeatureCounts {
    locked: usize,
    searching: usize,
    fused: usize,
}

impl FeatureCounts {
    /// Adds a torpedo to the counts, or with a `sign` of -1 removes it.
    fn count(&mut self, homing: &Homing, sign: isize) {
        for (count, applies) in [
            (&mut self.locked, homing.target.is_some()),
            (&mut self.searching, homing.next_look < NOT_SEARCHING),
            (&mut self.fused, homing.fuse > 0.0),
        ] {
            *count = count.wrapping_add_signed(sign * isize::from(applies));
        }
    }
}

pub(crate) type TorpedoStore = Store<TorpedoBlock, Homing, TorpedoDetails>;

#[derive(Default)]
pub(crate) struct Torpedoes {
    pub store: TorpedoStore,
    /// The flights that ended in the last substep, in order of time once they have been resolved.
    pub endings: Inbox<Ending>,
    /// The locks that seekers have made in the last substep.
    locks: Inbox<Lock>,
    /// Pairs of torpedo and target that the broad phase has passed on in this step.
    pub candidates: usize,
    pub locked: LockedTargets,
    feature_counts: FeatureCounts,
    launched: u64,
    /// By entity id, the poses that the last step began with, if it had several substeps. The start of a
    /// single step follows from its end, which spares every step a copy of every pose.
    starts: Vec<Pose>,
    explosions: Interner<Emitter>,
}

state!(Torpedoes { launched, store }
    unhashed { starts, candidates, locked, feature_counts }
    scratch { endings, locks, explosions });

impl Torpedoes {
    pub fn add(&mut self, entity: Entity, torpedo: &Torpedo, time: f64) {
        self.launched += 1;
        let &Torpedo { launcher, burst, arm_after, fuse, .. } = torpedo;
        let serial = self.launched;
        let explosion = torpedo.explosion.as_ref().map(|bubbles| self.explosions.share(bubbles));
        let details = TorpedoDetails {
            launcher,
            burst,
            explosion,
            serial,
            seeker: Seeker::of(torpedo),
            arm_after,
        };
        let homing = Homing { target: None, next_look: NOT_SEARCHING, target_index: 0, fuse };
        self.feature_counts.count(&homing, 1);
        let slot = self.store.push(entity, homing, details);
        let (block, lane) = self.store.lane_mut(slot);
        block.pose.set(lane, &torpedo.pose);
        block.velocity.set(lane, torpedo.velocity);
        block.set_launch_time(lane, time - f64::from(torpedo.age));
        block.thrust.0[lane] = torpedo.thrust;
        block.max_speed.0[lane] = torpedo.max_speed;
        block.aim_ahead.0[lane] = torpedo.aim_ahead;
        block.turn_rate.0[lane] = torpedo.turn_rate;
        block.spin.0[lane] = torpedo.spin;
        block.steer_after.0[lane] = torpedo.steer_after;
        block.lifetime.0[lane] = torpedo.lifetime;
        self.set_sight(slot, &torpedo.sight.unwrap_or(torpedo.pose));
        if torpedo.guidance == Guidance::Homing {
            self.home(slot, torpedo.target, time);
        }
    }

    pub fn remove(&mut self, slot: usize) {
        self.feature_counts.count(&self.store.hot[slot], -1);
        self.store.remove(slot);
    }

    pub fn age(&self, slot: usize, time: f64) -> f32 {
        let (block, lane) = self.store.lane(slot);
        block.age(lane, time)
    }

    pub fn target(&self, slot: usize) -> Option<Entity> {
        self.store.hot[slot].target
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
            let frame = spin(unturned, -block.spin.0[lane] * duration);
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
    }
}
