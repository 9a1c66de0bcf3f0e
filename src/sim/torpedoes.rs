//! Launching torpedoes, and their part of a step.

use std::sync::LazyLock;

use glam::Vec3;
use hecs::Entity;

use super::Sim;
use super::poses::{archetypes_with, is_usable, write_poses};
use super::upkeep::live_slot;
use crate::bubble::Slice;
use crate::component::{Children, IsTorpedo, Target, Velocity};
use crate::definition::{Emitter, Torpedo};
use crate::error::{Result, check_count};
use crate::event::EventKind;
use crate::limits::{MAX_DISTANCE, MAX_TORPEDOES};
use crate::pose::Pose;
use crate::torpedo::{Ending, Fate, Sphere};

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
}

impl Sim {
    /// Starts a torpedo. It is despawned when it hits, grounds or expires.
    pub fn launch(&mut self, torpedo: Torpedo) -> Result<Entity> {
        torpedo.validate()?;
        check_count("torpedoes", self.torpedoes.store.len() + 1, MAX_TORPEDOES)?;
        Ok(self.launch_valid(torpedo))
    }

    pub(super) fn launch_valid(&mut self, torpedo: Torpedo) -> Entity {
        let entity = self.spawn((torpedo.pose, IsTorpedo, Children::default()));
        self.torpedoes.add(entity, &torpedo, self.time);
        if let Some(trail) = torpedo.trail.filter(|trail| trail.rate > 0.0) {
            self.mount_staggered(entity, torpedo.pose, trail);
        }
        self.report(self.time, EventKind::Launch { torpedo: entity, launcher: torpedo.launcher });
        entity
    }

    pub(super) fn torpedo_slot(&self, entity: Entity) -> Option<usize> {
        live_slot::<IsTorpedo, _, _, _>(self, &self.torpedoes.store, entity)
    }

    /// The torpedoes in flight, in no particular order.
    pub fn torpedoes(&self) -> impl Iterator<Item = TorpedoState> + '_ {
        self.torpedoes.store.owners().iter().filter_map(|&entity| self.torpedo(entity))
    }

    /// One torpedo, if it is in flight.
    pub fn torpedo(&self, entity: Entity) -> Option<TorpedoState> {
        let slot = self.torpedo_slot(entity)?;
        let (block, lane) = self.torpedoes.store.lane(slot);
        let (velocity, age) = (self.torpedoes.velocity(slot), self.torpedoes.age(slot, self.time));
        Some(TorpedoState { entity, pose: block.pose.get(lane), velocity, age })
    }

    pub(super) fn fly_torpedoes(&mut self, start: f64, duration: f32) {
        if self.torpedoes.store.is_empty() {
            return;
        }
        let (leg, seabed) = ((start, duration), self.water.floor());
        let archetype = archetypes_with::<IsTorpedo>(&self.world).next();
        let mut poses = archetype.and_then(|archetype| archetype.get::<&mut Pose>());
        let rows = archetype.map(|archetype| archetype.ids()).zip(poses.as_deref_mut());
        let has_written_all =
            self.torpedoes.fly(&self.tasks, leg, seabed, rows.unwrap_or_default());
        drop(poses);
        if !has_written_all {
            let store = &self.torpedoes.store;
            write_poses::<IsTorpedo, _, _, _>(&self.world, &self.tasks, store, |block| &block.pose);
        }
    }

    /// Finds the torpedoes that ended in this slice, and moves each back to where it did.
    pub(super) fn find_endings(&mut self, duration: f32) {
        if self.torpedoes.store.is_empty() {
            return;
        }
        self.gather_targets(duration);
        self.torpedoes.find_hits(&self.tasks, &mut self.spheres, duration);
        self.torpedoes.settle_endings(duration);
        for index in 0..self.torpedoes.endings.items().len() {
            let Ending { torpedo, slot, .. } = self.torpedoes.endings.items()[index];
            let (block, lane) = self.torpedoes.store.lane(slot);
            self.set_pose(torpedo, block.pose.get(lane));
        }
    }

    fn gather_targets(&mut self, duration: f32) {
        self.spheres.clear();
        if archetypes_with::<Target>(&self.world).next().is_none() {
            return;
        }
        let faults = &mut self.faults.now;
        let mut targets = self.world.query::<(Entity, &Pose, &Target, Option<&Velocity>)>();
        for (entity, pose, &Target { radius }, velocity) in &mut targets {
            if !pose.is_usable() || !(0.0..=MAX_DISTANCE).contains(&radius) {
                faults.push((entity, if pose.is_usable() { "Target" } else { "Pose" }));
                continue;
            }
            let velocity = if let Some(slot) = self.submarines.store.slot(entity) {
                self.submarines.velocity(slot)
            } else if let Some(slot) = self.torpedoes.store.slot(entity) {
                self.torpedoes.velocity(slot)
            } else {
                let is_free = self.attachments.store.slot(entity).is_none();
                let velocity = velocity.filter(|velocity| is_free && is_usable(velocity));
                velocity.map_or(Vec3::ZERO, |velocity| velocity.linear)
            };
            if radius > 0.0 {
                let motion = velocity * duration;
                self.spheres.push(Sphere { entity, centre: pose.position, radius, motion });
            }
        }
    }

    /// Reports and despawns the torpedoes that ended in the slice that began at `start`.
    pub(super) fn retire_torpedoes(&mut self, start: f64, slice: Slice) {
        let mut endings = std::mem::take(self.torpedoes.endings.items());
        for Ending { torpedo, slot, fate, share } in endings.drain(..) {
            let (block, lane) = self.torpedoes.store.lane(slot);
            let (position, elapsed) =
                (block.pose.position.get(lane), f64::from(share) * slice.duration);
            let kind = match fate {
                Fate::Hit(target) => {
                    let age = (slice.duration - elapsed + slice.remaining()) as f32;
                    self.bubbles.explode(
                        &BURST,
                        self.torpedoes.store.cold[slot].burst,
                        position,
                        age,
                    );
                    EventKind::Hit { torpedo, target, position }
                }
                Fate::Grounded => EventKind::Grounded { torpedo, position },
                Fate::Expired => EventKind::Expired { torpedo, position },
            };
            self.report(start + elapsed, kind);
            self.doomed.push(torpedo);
        }
        *self.torpedoes.endings.items() = endings;
        self.despawn_doomed();
    }
}
