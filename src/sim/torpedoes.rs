//! Launching torpedoes, and their part of a step.

use std::sync::LazyLock;

use glam::Vec3;
use hecs::Entity;

use super::Sim;
use super::bridge::write_poses_with;
use super::registry::Kind;
use crate::bubble::Slice;
use crate::component::IsTorpedo;
use crate::definition::{Emitter, Torpedo};
use crate::error::{Error, Result, check_count};
use crate::event::EventKind;
use crate::limits::MAX_TORPEDOES;
use crate::pose::Pose;
use crate::torpedo::{Ending, Fate, Leg, fly_all};

/// The bubbles of a hit.
static BURST: LazyLock<Emitter> = LazyLock::new(|| {
    let bubbles = Emitter::new(0.0).spread(12.0).damping(3.0).acceleration([0.0, 3.0, 0.0]);
    bubbles.lifetime(2.5).lifetime_spread(1.0).radius(0.08).end_radius(0.12).radius_spread(0.6)
});

/// A torpedo in flight.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TorpedoState {
    /// The torpedo.
    pub entity: Entity,
    /// Where it is, and which way it points.
    pub pose: Pose,
    /// In m/s. It need not be along the torpedo's forward.
    pub velocity: Vec3,
    /// In seconds.
    pub age: f32,
    /// The line that it steers onto: through this pose's position, along its forward.
    pub sight: Pose,
}

impl Sim {
    /// Starts a torpedo. It is despawned when it hits, grounds or expires.
    pub fn launch(&mut self, torpedo: Torpedo) -> Result<Entity> {
        torpedo.validate()?;
        check_count("torpedoes", self.game.torpedoes.store.len() + 1, MAX_TORPEDOES)?;
        Ok(self.launch_valid(torpedo))
    }

    pub(super) fn launch_valid(&mut self, torpedo: Torpedo) -> Entity {
        let entity = self.spawn((torpedo.pose, IsTorpedo));
        self.game.torpedoes.add(entity, &torpedo, self.game.time);
        if let Some(trail) = torpedo.trail.filter(|trail| trail.rate > 0.0) {
            self.mount_staggered(entity, torpedo.pose, trail);
        }
        self.report(
            self.game.time,
            EventKind::Launch { torpedo: entity, launcher: torpedo.launcher },
        );
        entity
    }

    /// The torpedoes in flight, in no particular order.
    pub fn torpedoes(&self) -> impl Iterator<Item = TorpedoState> + '_ {
        self.game.torpedoes.store.owners().iter().filter_map(|&entity| self.torpedo(entity))
    }

    /// One torpedo, if it is in flight.
    pub fn torpedo(&self, entity: Entity) -> Option<TorpedoState> {
        let slot = self.slot(Kind::Torpedo, entity)?;
        let (block, lane) = self.game.torpedoes.store.lane(slot);
        let (velocity, age) =
            (self.game.torpedoes.velocity(slot), self.game.torpedoes.age(slot, self.game.time));
        Some(TorpedoState {
            entity,
            pose: block.pose.get(lane),
            velocity,
            age,
            sight: self.game.torpedoes.sight(slot),
        })
    }

    /// Gives a torpedo in flight a new line to steer onto, as down a wire: through this pose's
    /// position, along its forward.
    pub fn set_sight(&mut self, torpedo: Entity, sight: Pose) -> Result<()> {
        sight.validate("sight")?;
        let slot = self.slot(Kind::Torpedo, torpedo);
        let slot = slot.ok_or(Error::WrongEntity { field: "torpedo", expected: "in flight" })?;
        self.game.torpedoes.set_sight(slot, &sight);
        Ok(())
    }

    pub(super) fn fly_torpedoes(&mut self, start: f64, duration: f32) {
        let (torpedoes, seabed) = (&mut self.game.torpedoes, self.game.water.floor());
        let leg = Leg::new(start, duration, seabed);
        let (store, endings, fastest) =
            (&mut torpedoes.store, &torpedoes.endings, &mut torpedoes.fastest);
        write_poses_with::<IsTorpedo, _, _, _>(
            &self.world,
            store,
            |block| &block.pose,
            |store, poses| {
                *fastest = fly_all(&self.tasks, store, poses, leg, endings);
            },
        );
    }

    /// Finds the torpedoes that ended in this slice, and moves each back to where it did.
    pub(super) fn find_endings(&mut self, slice: Slice) {
        if self.game.torpedoes.store.is_empty() {
            return;
        }
        let duration = slice.duration as f32;
        self.gather_targets(slice);
        self.game.torpedoes.find_hits(&self.tasks, &mut self.spheres, duration);
        self.game.torpedoes.settle_endings(duration);
        for index in 0..self.game.torpedoes.endings.items().len() {
            let Ending { torpedo, slot, .. } = self.game.torpedoes.endings.items()[index];
            let (block, lane) = self.game.torpedoes.store.lane(slot);
            self.set_pose(torpedo, block.pose.get(lane));
        }
    }

    /// Reports and despawns the torpedoes that ended in the slice that began at `start`.
    /// Only the last `effects` seconds of the step are new to the bubbles.
    pub(super) fn retire_torpedoes(&mut self, start: f64, slice: Slice, effects: Option<f64>) {
        let mut endings = std::mem::take(self.game.torpedoes.endings.items());
        for Ending { torpedo, slot, fate, share } in endings.drain(..) {
            let (block, lane) = self.game.torpedoes.store.lane(slot);
            let (position, elapsed) =
                (block.pose.position.get(lane), f64::from(share) * slice.duration);
            let kind = match fate {
                Fate::Hit { target, .. } => {
                    let age = slice.duration - elapsed + slice.remaining();
                    if effects.is_some_and(|new| age <= new * (1.0 + 1e-9)) {
                        let count = self.game.torpedoes.store.cold[slot].burst;
                        self.bubbles.explode(&BURST, count, position, age as f32);
                    }
                    EventKind::Hit { torpedo, target, position }
                }
                Fate::Grounded => EventKind::Grounded { torpedo, position },
                Fate::Expired => EventKind::Expired { torpedo, position },
            };
            self.report(start + elapsed, kind);
            self.entities.push(torpedo);
        }
        *self.game.torpedoes.endings.items() = endings;
        self.despawn_listed();
    }
}
