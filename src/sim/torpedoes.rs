//! Launching torpedoes, and their part of a step.

use std::sync::LazyLock;

use glam::Vec3;
use hecs::Entity;

use super::Sim;
use super::bridge::write_poses_with;
use super::registry::Kind;
use crate::collision::Cells;
use crate::component::IsTorpedo;
use crate::definition::{Emitter, Torpedo};
use crate::error::{Error, Result, check_count};
use crate::event::EventKind;
use crate::limits::MAX_TORPEDOES;
use crate::pose::Pose;
use crate::substep::Substep;
use crate::torpedo::{Collidables, EndCause, Ending, FlightStep};

static EXPLOSION: LazyLock<Emitter> = LazyLock::new(Torpedo::default_explosion);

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
    /// What it is locked on.
    pub target: Option<Entity>,
}

impl Sim {
    /// Starts a torpedo. It is despawned when it hits, grounds or expires.
    pub fn launch(&mut self, torpedo: Torpedo) -> Result<Entity> {
        torpedo.validate()?;
        torpedo.target.map(|target| self.usable_pose(target, "target")).transpose()?;
        check_count("torpedoes", self.game.torpedoes.store.len() + 1, MAX_TORPEDOES)?;
        Ok(self.launch_valid(torpedo))
    }

    pub(super) fn launch_valid(&mut self, torpedo: Torpedo) -> Entity {
        let entity = self.spawn((torpedo.pose, IsTorpedo));
        self.game.torpedoes.add(entity, &torpedo, self.game.time);
        if let Some(trail) = torpedo.trail.filter(Emitter::runs) {
            self.mount_staggered(entity, torpedo.pose, trail);
        }
        self.report(
            self.game.time,
            EventKind::Launch { torpedo: entity, launcher: torpedo.launcher },
        );
        if let Some(target) = torpedo.target {
            self.report(self.game.time, EventKind::Lock { torpedo: entity, target });
        }
        entity
    }

    pub(super) fn torpedo_slot(&self, torpedo: Entity) -> Result<usize> {
        let slot = self.slot(Kind::Torpedo, torpedo);
        slot.ok_or(Error::WrongEntity { field: "torpedo", expected: "in flight" })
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
            target: self.game.torpedoes.target(slot),
        })
    }

    /// Gives a torpedo in flight a new line to steer onto, as down a wire: through this pose's
    /// position, along its forward.
    pub fn set_sight(&mut self, torpedo: Entity, sight: Pose) -> Result<()> {
        sight.validate("sight")?;
        let slot = self.torpedo_slot(torpedo)?;
        self.game.torpedoes.set_sight(slot, &sight);
        Ok(())
    }

    pub(super) fn fly_torpedoes(&mut self, step: FlightStep) {
        let (store, flight) = self.game.torpedoes.begin_flight(step);
        write_poses_with::<IsTorpedo, _, _, _>(
            &self.world,
            store,
            |block| &block.pose,
            |store, poses| {
                flight.fly(&self.tasks, store, poses);
            },
        );
    }

    /// Finds the torpedoes that ended in this substep, and moves each back to where it did.
    /// `has_targets` if those that were gathered for the seekers are still right.
    pub(super) fn find_endings(&mut self, substep: Substep, step: FlightStep, has_targets: bool) {
        let count = self.game.torpedoes.store.len();
        if count == 0 {
            return;
        }
        if !has_targets {
            self.gather_targets(substep, true);
        }
        let mut obstacles = std::mem::take(&mut self.obstacles);
        self.gather_solids(substep, &mut obstacles.solids);
        obstacles.bound();
        let (torpedoes, attachments) = (&mut self.game.torpedoes, &self.game.attachments);
        if !self.targets.spheres().is_empty() || !obstacles.solids.is_empty() {
            for nearby in [&mut self.targets, &mut obstacles.bounds] {
                nearby.prepare(count, Cells::Coarse, |slot| {
                    torpedoes.typical_reach(slot, step.duration)
                });
            }
            let surroundings =
                Collidables { targets: &self.targets, obstacles: &obstacles, attachments };
            torpedoes.find_hits(&self.tasks, &surroundings, step);
        }
        self.obstacles = obstacles;
        torpedoes.resolve_endings(step.duration);
        for index in 0..torpedoes.endings.items().len() {
            let slot = self.game.torpedoes.endings.items()[index].slot;
            let (block, lane) = self.game.torpedoes.store.lane(slot);
            self.set_pose(self.game.torpedoes.store.owners()[slot], block.pose.get(lane));
        }
    }

    /// Reports and despawns the torpedoes that ended in the substep that began at `start`.
    /// Only the last `effects` seconds of the step are new to the bubbles.
    pub(super) fn retire_torpedoes(&mut self, start: f64, substep: Substep, effects: Option<f64>) {
        let mut endings = std::mem::take(self.game.torpedoes.endings.items());
        for Ending { slot, cause, share } in endings.drain(..) {
            let torpedo = self.game.torpedoes.store.owners()[slot];
            let (block, lane) = self.game.torpedoes.store.lane(slot);
            let (position, elapsed) =
                (block.pose.position.get(lane), f64::from(share) * substep.duration);
            let kind = match cause {
                EndCause::Hit { target, .. } => {
                    let age = substep.duration - elapsed + substep.remaining();
                    if effects.is_some_and(|new| age <= new * (1.0 + 1e-9)) {
                        let details = &self.game.torpedoes.store.cold[slot];
                        let bubbles = details.explosion.as_deref().unwrap_or(&EXPLOSION);
                        self.bubbles.explode(bubbles, details.burst, position, age as f32);
                    }
                    EventKind::Hit { torpedo, target, position }
                }
                EndCause::Grounded => EventKind::Grounded { torpedo, position },
                EndCause::Expired => EventKind::Expired { torpedo, position },
            };
            self.report(start + elapsed, kind);
            self.entities.push(torpedo);
        }
        *self.game.torpedoes.endings.items() = endings;
        self.despawn_listed();
    }
}
