//! Building, steering and firing submarines.

use glam::Vec3;
use hecs::Entity;

use super::upkeep::live_slot;
use super::{Sim, known_to_exist};
use crate::attachment::Joint;
use crate::component::{Children, Hardpoint, Hydroplane, IsAttached, IsSubmarine, Target};
use crate::definition::{Controls, Submarine, Torpedo};
use crate::error::{Error, Result, check_count};
use crate::limits::{MAX_RATE, MAX_TORPEDOES};
use crate::pose::Pose;

/// Each fin's place, up, size, and the radians that its leading edge lifts at full pitch, roll and
/// yaw. Fins at the stern push the tail the other way.
const FINS: [([f32; 3], Vec3, Hydroplane, [f32; 3]); 4] = [
    ([0.0, 1.15, -0.9], Vec3::Y, Hydroplane { span: 2.0, chord: 0.5 }, [0.45, 0.0, 0.0]),
    ([0.75, 0.0, 2.9], Vec3::Y, Hydroplane { span: 1.1, chord: 0.7 }, [-0.4, -0.3, 0.0]),
    ([-0.75, 0.0, 2.9], Vec3::Y, Hydroplane { span: 1.1, chord: 0.7 }, [-0.4, 0.3, 0.0]),
    ([0.0, 0.0, 2.9], Vec3::X, Hydroplane { span: 2.3, chord: 0.7 }, [0.0, 0.0, 0.45]),
];

/// A submarine as it is now.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SubmarineState {
    /// The submarine.
    pub entity: Entity,
    /// Where it is.
    pub pose: Pose,
    /// Along its forward, in m/s.
    pub speed: f32,
    /// Its stick and throttle, whoever works them.
    pub controls: Controls,
    /// Whether the autopilot has the helm.
    pub autopilot: bool,
}

impl Sim {
    /// Adds a submarine, with its hardpoints, hydroplanes and nozzles attached.
    pub fn add_submarine(&mut self, submarine: Submarine) -> Result<Entity> {
        submarine.validate()?;
        self.check_room(submarine.entities())?;
        let pose = submarine.pose;
        let entity = self.spawn((pose, IsSubmarine, Children::default()));
        if submarine.radius > 0.0 {
            known_to_exist(self.world.insert_one(entity, Target::new(submarine.radius)));
        }
        let home = -self.origin.as_vec3();
        let slot = self.submarines.add(entity, &submarine, (self.seed, self.time), home);
        for (position, up, fin, hinge) in FINS {
            self.add_part(entity, Pose::at(position).facing(Vec3::NEG_Z, up), Some(hinge), fin);
        }
        let hardpoints = submarine.hardpoints.iter();
        let hardpoints =
            hardpoints.map(|&at| self.add_part(entity, at, None, Hardpoint { is_loaded: true }));
        let hardpoints = hardpoints.collect();
        let mut nozzles = Vec::new();
        if let Some(wake) = submarine.wake.filter(|wake| wake.rate > 0.0) {
            for &nozzle in &submarine.nozzles {
                let wake = wake.clone().offset(nozzle + wake.offset);
                nozzles.push(self.mount_staggered(entity, pose, wake));
            }
        }
        // Spawning may have freed stale slots, and so moved this one.
        let slot = self.submarines.store.slot(entity).unwrap_or(slot);
        let equipment = &mut self.submarines.store.cold[slot];
        (equipment.hardpoints, equipment.nozzles) = (hardpoints, nozzles);
        self.match_wake_to_speed(slot);
        Ok(entity)
    }

    fn add_part(
        &mut self,
        parent: Entity,
        local: Pose,
        hinge: Option<[f32; 3]>,
        part: impl hecs::Component,
    ) -> Entity {
        let pose = self.pose(parent).unwrap_or_default().transform_pose(&local);
        let entity = self.spawn((pose, IsAttached, part));
        self.adopt(parent, entity);
        self.attachments.add(entity, Joint { parent, root: parent, hinge }, &local, &pose);
        entity
    }

    pub(super) fn submarine_slot(&self, submarine: Entity) -> Result<usize> {
        let slot = live_slot::<IsSubmarine, _, _, _>(self, &self.submarines.store, submarine);
        slot.ok_or(Error::WrongEntity { field: "submarine", expected: "a submarine" })
    }

    /// Every submarine, in no particular order.
    pub fn submarines(&self) -> impl Iterator<Item = SubmarineState> + '_ {
        self.submarines.store.owners().iter().filter_map(|&entity| self.submarine(entity))
    }

    /// One submarine, if it exists.
    pub fn submarine(&self, entity: Entity) -> Option<SubmarineState> {
        let (slot, submarines) = (self.submarine_slot(entity).ok()?, &self.submarines);
        let (block, lane) = submarines.store.lane(slot);
        Some(SubmarineState {
            entity,
            pose: block.pose.get(lane),
            speed: submarines.speed(slot),
            controls: submarines.controls(slot),
            autopilot: submarines.has_autopilot(slot),
        })
    }

    /// Takes the helm from the autopilot, and holds these controls until they are changed.
    pub fn steer(&mut self, submarine: Entity, controls: Controls) -> Result<()> {
        controls.validate()?;
        let slot = self.submarine_slot(submarine)?;
        self.submarines.set_autopilot(slot, false);
        self.submarines.set_controls(slot, controls);
        Ok(())
    }

    /// Gives the helm to the autopilot, or takes it back with the controls centred.
    pub fn set_autopilot(&mut self, submarine: Entity, engaged: bool) -> Result<()> {
        let slot = self.submarine_slot(submarine)?;
        self.submarines.set_controls(slot, Controls::default());
        self.submarines.set_autopilot(slot, engaged);
        Ok(())
    }

    /// Whether autopilots fire. They do at first.
    pub fn set_auto_fire(&mut self, on: bool) {
        self.auto_fire = on;
    }

    /// Fires from the next loaded hardpoint, and returns the torpedo; `None` if none is loaded.
    pub fn fire(&mut self, submarine: Entity) -> Result<Option<Entity>> {
        let slot = self.submarine_slot(submarine)?;
        check_count("torpedoes", self.torpedoes.store.len() + 1, MAX_TORPEDOES)?;
        Ok(self.fire_slot(slot))
    }

    fn fire_slot(&mut self, slot: usize) -> Option<Entity> {
        let (submarine, equipment) =
            (self.submarines.store.owners()[slot], &self.submarines.store.cold[slot]);
        let (count, first) = (equipment.hardpoints.len(), equipment.next_hardpoint);
        let (index, hardpoint, local) = (first..count).chain(0..first).find_map(|index| {
            let hardpoint = equipment.hardpoints[index];
            let is_loaded = self.world.get::<&Hardpoint>(hardpoint).ok()?.is_loaded;
            let (block, lane) =
                self.attachments.store.lane(self.attachments.store.slot(hardpoint)?);
            (is_loaded && self.parent(hardpoint) == Some(submarine))
                .then(|| (index, hardpoint, block.local.get(lane)))
        })?;
        if equipment.reload > 0.0 {
            self.reloading.push((self.time + f64::from(equipment.reload), hardpoint));
            self.set_loaded(hardpoint, false);
        }
        self.submarines.store.cold[slot].next_hardpoint = (index + 1) % count;
        Some(self.launch_valid(self.torpedo_from(slot, &local)))
    }

    /// The torpedo that a submarine would release from a hardpoint at `local`.
    pub(super) fn torpedo_from(&self, slot: usize, local: &Pose) -> Torpedo {
        let (block, lane) = self.submarines.store.lane(slot);
        let (pose, torpedo) =
            (block.pose.get(lane), self.submarines.store.cold[slot].torpedo.clone());
        let velocity = self.submarines.velocity(slot) - pose.up * torpedo.separation;
        let torpedo = torpedo.pose(pose.transform_pose(local)).velocity(velocity);
        torpedo.sight(pose).launcher(self.submarines.store.owners()[slot])
    }

    /// What a submarine would fire from `local`, were there a loaded hardpoint there.
    #[cfg(feature = "scene")]
    pub(crate) fn spare_torpedo(&self, submarine: Entity, local: &Pose) -> Option<Torpedo> {
        Some(self.torpedo_from(self.submarine_slot(submarine).ok()?, local))
    }

    fn set_loaded(&mut self, hardpoint: Entity, is_loaded: bool) {
        if let Ok(hardpoint) = self.world.query_one_mut::<&mut Hardpoint>(hardpoint) {
            hardpoint.is_loaded = is_loaded;
        }
    }

    pub(super) fn finish_reloading(&mut self) {
        let (mut reloading, now) = (std::mem::take(&mut self.reloading), self.time + 1e-6);
        for (_, hardpoint) in reloading.extract_if(.., |(ready, _)| *ready <= now) {
            self.set_loaded(hardpoint, true);
        }
        self.reloading = reloading;
    }

    pub(super) fn fire_on_autopilot(&mut self) {
        for slot in 0..self.submarines.store.len() {
            let has_room = self.torpedoes.store.len() < MAX_TORPEDOES;
            if self.submarines.takes_shot(slot, self.time) && self.auto_fire && has_room {
                self.fire_slot(slot);
            }
        }
    }

    pub(super) fn match_wakes_to_speed(&mut self) {
        (0..self.submarines.store.len()).for_each(|slot| self.match_wake_to_speed(slot));
    }

    fn match_wake_to_speed(&mut self, slot: usize) {
        let Some(rate) = self.submarines.new_wake_rate(slot) else { return };
        for &nozzle in &self.submarines.store.cold[slot].nozzles {
            if let Some(emitter) = self.bubbles.emitters.slot(nozzle) {
                self.bubbles.set_rate(emitter, rate.min(MAX_RATE));
            }
        }
    }
}
