//! Building, steering and firing submarines.

use glam::Vec3;
use hecs::Entity;

use super::bodies::add_shapes;
use crate::attachment::Joint;
use crate::component::{Hardpoint, Hydroplane, IsAttached, IsSubmarine, Target};
use crate::definition::{Controls, Emitter, Submarine};
use crate::error::{Error, Result, require};
use crate::pose::Pose;
use crate::sim::Sim;
use crate::sim::world::hierarchy::mounts::match_wake_to_speed;
use crate::sim::world::registry::Kind;
use crate::submarine::Rack;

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

/// A fin at the stern deflects the other way, because it pushes the tail.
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
        self.state.check_room(submarine.entities())?;
        let pose = submarine.pose;
        let mut parts = hecs::EntityBuilder::new();
        parts.add(pose).add(IsSubmarine).add(self.state.new_trace(pose));
        add_shapes(&mut parts, Target::new(submarine.radius).team(submarine.team), submarine.solid);
        let entity = self.state.spawn(parts.build());
        let home = -self.state.game.origin.as_vec3();
        let slot = self.state.game.submarines.add(
            entity,
            &submarine,
            self.state.game.seed,
            self.state.game.time,
            home,
        );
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
                nozzles.push(self.state.mount_staggered(entity, pose, wake));
            }
        }
        // Spawning may have freed stale slots, and so moved this one.
        let slot = self.state.game.submarines.store.slot(entity).unwrap_or(slot);
        let equipment = &mut self.state.game.submarines.store.cold[slot];
        equipment.racks = racks;
        equipment.nozzles = nozzles;
        match_wake_to_speed(&mut self.state.game.submarines, slot, &mut self.state.bubbles);
        Ok(entity)
    }

    fn add_part(
        &mut self,
        parent: Entity,
        local: Pose,
        hinge: Option<[f32; 3]>,
        part: impl hecs::Component,
    ) -> Entity {
        let pose = self.state.written_pose(parent).unwrap_or_default().transform_pose(&local);
        let entity = self.state.spawn((pose, IsAttached, part));
        self.state.link_rider(parent, entity);
        let joint = Joint { parent, root: parent, hinge, serial: self.state.game.next_serial() };
        self.state.game.attachments.add(entity, joint, &local, &pose);
        entity
    }

    pub(crate) fn submarine_slot(&self, submarine: Entity) -> Result<usize> {
        let slot = self.state.slot(Kind::Submarine, submarine);
        slot.ok_or(Error::WrongEntity { field: "submarine", expected: "a submarine" })
    }

    /// Every submarine, in no particular order.
    pub fn submarines(&self) -> impl Iterator<Item = SubmarineState> + '_ {
        self.state
            .game
            .submarines
            .store
            .owners()
            .iter()
            .filter_map(|&entity| self.submarine(entity))
    }

    /// One submarine, if it exists.
    pub fn submarine(&self, entity: Entity) -> Option<SubmarineState> {
        let slot = self.submarine_slot(entity).ok()?;
        let submarines = &self.state.game.submarines;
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
        self.state.game.submarines.set_autopilot(slot, false);
        self.state.game.submarines.set_controls(slot, controls);
        Ok(())
    }

    /// Gives the helm to the autopilot, or takes it back with the controls centred.
    pub fn set_autopilot(&mut self, submarine: Entity, engaged: bool) -> Result<()> {
        let slot = self.submarine_slot(submarine)?;
        self.state.game.submarines.set_controls(slot, Controls::default());
        self.state.game.submarines.set_autopilot(slot, engaged);
        Ok(())
    }

    /// Whether autopilots fire. They do at first.
    pub fn set_auto_fire(&mut self, on: bool) {
        self.state.game.auto_fire = on;
    }

    /// Fires from the next loaded hardpoint, and returns the torpedo; `None` if none is loaded.
    pub fn fire(&mut self, submarine: Entity) -> Result<Option<Entity>> {
        let slot = self.submarine_slot(submarine)?;
        self.state.check_room_for_torpedo()?;
        Ok(self.state.fire_slot(slot, self.state.game.time, None))
    }

    /// Like [`fire`](Self::fire), with the torpedo homing and locked on `target`.
    pub fn fire_at(&mut self, submarine: Entity, target: Entity) -> Result<Option<Entity>> {
        let slot = self.submarine_slot(submarine)?;
        self.state.usable_pose(target, "target")?;
        require(target != submarine, "target", "must not be the submarine itself")?;
        self.state.check_room_for_torpedo()?;
        Ok(self.state.fire_slot(slot, self.state.game.time, Some(target)))
    }

    /// What a submarine would fire from `local`, were there a loaded hardpoint there.
    #[cfg(feature = "scene")]
    pub(crate) fn spare_torpedo(&self, submarine: Entity, local: &Pose) -> Option<crate::Torpedo> {
        Some(self.state.torpedo_from(self.submarine_slot(submarine).ok()?, local))
    }
}
