//! Building, steering and firing submarines.

use std::ops::Deref;

use glam::Vec3;
use hecs::{Archetype, Entity, World};

use super::Sim;
use super::bodies::add_shapes;
use super::bridge::{archetypes_with, write_poses};
use super::registry::Kind;
use crate::attachment::Joint;
use crate::collision::{Cells, Obstacles, Solid};
use crate::component::{Hardpoint, Hydroplane, IsAttached, IsSubmarine, Target};
use crate::definition::{Controls, Emitter, Submarine, Torpedo};
use crate::error::{Error, Result, check_count, require};
use crate::limits::{MAX_RATE, MAX_TORPEDOES};
use crate::pose::Pose;
use crate::submarine::{Depths, DueShot, Rack};
use crate::substep::Substep;

struct Fin {
    position: [f32; 3],
    up: Vec3,
    size: Hydroplane,
    /// The radians that its leading edge lifts at full pitch, roll and yaw.
    hinge: [f32; 3],
}

const fn fin(position: [f32; 3], up: Vec3, [span, chord]: [f32; 2], hinge: [f32; 3]) -> Fin {
    Fin { position, up, size: Hydroplane { span, chord }, hinge }
}

/// Fins at the stern push the tail the other way.
const FINS: [Fin; 4] = [
    fin([0.0, 1.15, -0.9], Vec3::Y, [2.0, 0.5], [0.45, 0.0, 0.0]),
    fin([0.75, 0.0, 2.9], Vec3::Y, [1.1, 0.7], [-0.4, -0.3, 0.0]),
    fin([-0.75, 0.0, 2.9], Vec3::Y, [1.1, 0.7], [-0.4, 0.3, 0.0]),
    fin([0.0, 0.0, 2.9], Vec3::X, [2.3, 0.7], [0.0, 0.0, 0.45]),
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
        let mut parts = hecs::EntityBuilder::new();
        parts.add(pose).add(IsSubmarine).add(self.new_trace(pose));
        add_shapes(&mut parts, Target::new(submarine.radius).team(submarine.team), submarine.solid);
        let entity = self.spawn(parts.build());
        let home = -self.game.origin.as_vec3();
        let slot =
            self.game.submarines.add(entity, &submarine, self.game.seed, self.game.time, home);
        for Fin { position, up, size, hinge } in FINS {
            self.add_part(entity, Pose::at(position).facing(Vec3::NEG_Z, up), Some(hinge), size);
        }
        let hardpoints = submarine.hardpoints.iter();
        let hardpoints =
            hardpoints.map(|&at| self.add_part(entity, at, None, Hardpoint { is_loaded: true }));
        let racks = hardpoints.map(Rack::new).collect();
        let mut nozzles = Vec::new();
        if let Some(wake) = submarine.wake.filter(Emitter::runs) {
            for &nozzle in &submarine.nozzles {
                let wake = wake
                    .clone()
                    .offset(nozzle + wake.offset)
                    .per_metre(wake.per_metre / submarine.nozzles.len() as f32);
                nozzles.push(self.mount_staggered(entity, pose, wake));
            }
        }
        // Spawning may have freed stale slots, and so moved this one.
        let slot = self.game.submarines.store.slot(entity).unwrap_or(slot);
        let equipment = &mut self.game.submarines.store.cold[slot];
        (equipment.racks, equipment.nozzles) = (racks, nozzles);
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
        let pose = self.written_pose(parent).unwrap_or_default().transform_pose(&local);
        let entity = self.spawn((pose, IsAttached, part));
        self.adopt(parent, entity);
        let joint = Joint { parent, root: parent, hinge, serial: self.game.next_serial() };
        self.game.attachments.add(entity, joint, &local, &pose);
        entity
    }

    pub(super) fn submarine_slot(&self, submarine: Entity) -> Result<usize> {
        let slot = self.slot(Kind::Submarine, submarine);
        slot.ok_or(Error::WrongEntity { field: "submarine", expected: "a submarine" })
    }

    /// Every submarine, in no particular order.
    pub fn submarines(&self) -> impl Iterator<Item = SubmarineState> + '_ {
        self.game.submarines.store.owners().iter().filter_map(|&entity| self.submarine(entity))
    }

    /// One submarine, if it exists.
    pub fn submarine(&self, entity: Entity) -> Option<SubmarineState> {
        let (slot, submarines) = (self.submarine_slot(entity).ok()?, &self.game.submarines);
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
        self.game.submarines.set_autopilot(slot, false);
        self.game.submarines.set_controls(slot, controls);
        Ok(())
    }

    /// Gives the helm to the autopilot, or takes it back with the controls centred.
    pub fn set_autopilot(&mut self, submarine: Entity, engaged: bool) -> Result<()> {
        let slot = self.submarine_slot(submarine)?;
        self.game.submarines.set_controls(slot, Controls::default());
        self.game.submarines.set_autopilot(slot, engaged);
        Ok(())
    }

    /// Whether autopilots fire. They do at first.
    pub fn set_auto_fire(&mut self, on: bool) {
        self.game.auto_fire = on;
    }

    /// Fires from the next loaded hardpoint, and returns the torpedo; `None` if none is loaded.
    pub fn fire(&mut self, submarine: Entity) -> Result<Option<Entity>> {
        let slot = self.submarine_slot(submarine)?;
        check_count("torpedoes", self.game.torpedoes.store.len() + 1, MAX_TORPEDOES)?;
        Ok(self.fire_slot(slot, self.game.time, None))
    }

    /// Like [`fire`](Self::fire), with the torpedo homing and locked on `target`.
    pub fn fire_at(&mut self, submarine: Entity, target: Entity) -> Result<Option<Entity>> {
        let slot = self.submarine_slot(submarine)?;
        self.usable_pose(target, "target")?;
        require(target != submarine, "target", "must not be the submarine itself")?;
        check_count("torpedoes", self.game.torpedoes.store.len() + 1, MAX_TORPEDOES)?;
        Ok(self.fire_slot(slot, self.game.time, Some(target)))
    }

    /// Reloading counts from `due`, which is up to a step ago for an autopilot's shot.
    fn fire_slot(&mut self, slot: usize, due: f64, target: Option<Entity>) -> Option<Entity> {
        let submarines = &self.game.submarines.store;
        let (submarine, equipment) = (submarines.owners()[slot], &submarines.cold[slot]);
        let (count, first) = (equipment.racks.len(), equipment.next_rack);
        let index = (first..count).chain(0..first).find(|&index| {
            let hardpoint = equipment.racks[index].hardpoint;
            self.world.get::<&Hardpoint>(hardpoint).is_ok_and(|state| state.is_loaded)
                && equipment.racks[index].was_ready_by(due)
                && self.parent(hardpoint) == Some(submarine)
        })?;
        let hardpoint = equipment.racks[index].hardpoint;
        let torpedo = self.torpedo_from(slot, &self.local_pose(hardpoint)?);
        let torpedo = target.into_iter().fold(torpedo, Torpedo::target);
        if self.game.submarines.empty_rack(slot, index, due, self.game.time) {
            set_loaded(&mut self.world, hardpoint, false);
        }
        Some(self.launch_valid(torpedo))
    }

    /// The torpedo that a submarine would release from a hardpoint at `local`.
    pub(super) fn torpedo_from(&self, slot: usize, local: &Pose) -> Torpedo {
        let (block, lane) = self.game.submarines.store.lane(slot);
        let (pose, torpedo) =
            (block.pose.get(lane), self.game.submarines.store.cold[slot].torpedo.deref().clone());
        let velocity = self.game.submarines.velocity(slot) - pose.up * torpedo.separation;
        let torpedo = torpedo.pose(pose.transform_pose(local)).velocity(velocity);
        // One that was built to be fired at something now gone is left to its seeker.
        let target = torpedo.target.filter(|&target| self.world.contains(target));
        Torpedo { target, ..torpedo }
            .sight(pose)
            .launcher(self.game.submarines.store.owners()[slot])
    }

    /// What a submarine would fire from `local`, were there a loaded hardpoint there.
    #[cfg(feature = "scene")]
    pub(crate) fn spare_torpedo(&self, submarine: Entity, local: &Pose) -> Option<Torpedo> {
        Some(self.torpedo_from(self.submarine_slot(submarine).ok()?, local))
    }

    pub(super) fn finish_reloading(&mut self) {
        let world = &mut self.world;
        self.game.submarines.reload(self.game.time, |hardpoint| set_loaded(world, hardpoint, true));
    }

    pub(super) fn fire_on_autopilot(&mut self) {
        let mut shots = self.game.submarines.take_shots(self.game.time);
        for DueShot { submarine, due, .. } in shots.drain(..) {
            let may_fire = self.game.auto_fire && self.game.torpedoes.store.len() < MAX_TORPEDOES;
            if let Some(slot) = self.game.submarines.store.slot(submarine).filter(|_| may_fire) {
                self.fire_slot(slot, due, None);
            }
        }
        self.game.submarines.shots = shots;
    }

    pub(super) fn sail(&mut self, substep: Substep) {
        let (water, duration) = (&self.game.water, substep.duration as f32);
        let depths = Depths { floor: water.floor(), ceiling: water.ceiling() };
        let count = self.game.submarines.store.len();
        if count == 0 {
            return;
        }
        self.game.submarines.sail(&self.tasks, duration, depths);
        self.write_submarine_poses();
        if let Some(mut obstacles) = self.gather_solids_for_hulls(substep) {
            let submarines = &mut self.game.submarines;
            obstacles
                .bounds
                .prepare(count, Cells::Coarse, |slot| submarines.typical_reach(slot, duration));
            submarines.slide(&self.tasks, &obstacles, duration, depths);
            self.obstacles_of_hulls = obstacles;
            self.write_submarine_poses();
        }
        (0..count).for_each(|slot| self.match_wake_to_speed(slot));
    }

    fn gather_solids_for_hulls(&mut self, substep: Substep) -> Option<Obstacles> {
        archetypes_with::<Solid>(&self.world).next()?;
        if archetypes_with::<Solid>(&self.world).any(Archetype::has::<IsAttached>) {
            self.place_attachments();
        }
        let mut obstacles = std::mem::take(&mut self.obstacles_of_hulls);
        self.gather_solids(substep, &mut obstacles.solids);
        obstacles.bound();
        Some(obstacles)
    }

    fn write_submarine_poses(&mut self) {
        let store = &mut self.game.submarines.store;
        write_poses::<IsSubmarine, _, _, _>(&self.world, &self.tasks, store, |block| &block.pose);
    }

    fn match_wake_to_speed(&mut self, slot: usize) {
        let Some(rate) = self.game.submarines.new_wake_rate(slot) else { return };
        for &nozzle in &self.game.submarines.store.cold[slot].nozzles {
            if let Some(emitter) = self.bubbles.emitters.slot(nozzle) {
                self.bubbles.set_rate(emitter, rate.min(MAX_RATE));
            }
        }
    }
}

fn set_loaded(world: &mut World, hardpoint: Entity, is_loaded: bool) {
    if let Ok(hardpoint) = world.query_one_mut::<&mut Hardpoint>(hardpoint) {
        hardpoint.is_loaded = is_loaded;
    }
}
