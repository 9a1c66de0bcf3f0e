//! Moves that take no time: teleports, and shifts of the origin.

use std::collections::HashSet;

use glam::{DVec3, Vec3};
use hecs::Entity;

use super::Sim;
use super::hierarchy::deflection;
use super::registry::{Kind, Location};
use crate::attachment::Jump;
use crate::component::Trace;
use crate::error::{Error, Result, check_vector, require};
use crate::limits::MAX_DISTANCE;
use crate::pose::Pose;

impl Sim {
    /// Moves an entity at once. What rides on it or follows it jumps too, and no bubbles are left
    /// along the way. Use it, in place of writing the [`Pose`], when an entity of your own jumps.
    pub fn teleport(&mut self, entity: Entity, pose: Pose) -> Result<()> {
        pose.validate("pose")?;
        let refusal = Error::WrongEntity {
            field: "entity",
            expected: "an entity with a `Pose` that is not attached, an emitter or a camera",
        };
        let (Some(Location { kind, slot }), Some(before)) =
            (self.locate(entity), self.written_pose(entity))
        else {
            return Err(refusal);
        };
        match kind {
            Kind::Torpedo => self.game.torpedoes.place(slot, &pose),
            Kind::Submarine => self.game.submarines.place(slot, &pose),
            Kind::Free => {}
            Kind::Camera | Kind::Emitter | Kind::Attached => return Err(refusal),
        }
        self.set_pose(entity, pose);
        if let Ok(trace) = self.world.query_one_mut::<&mut Trace>(entity) {
            trace.restart(pose);
        }
        self.carry_along(Jump { entity, before, after: pose });
        Ok(())
    }

    /// Brings along all that rides on or follows an entity that has jumped.
    pub(super) fn carry_along(&mut self, jump: Jump) {
        // Effects have already seen the jumps that a replay repeats.
        let moves_effects = !self.is_replaying();
        let (mut jumps, mut riders, mut carried) = (vec![jump], Vec::new(), HashSet::new());
        while !jumps.is_empty() {
            let mut next = 0;
            while let Some(&Jump { entity: parent, after: pose, .. }) = jumps.get(next) {
                next += 1;
                self.push_riders(parent, &mut riders);
                for rider in riders.drain(..).filter(|&rider| carried.insert(rider)) {
                    if moves_effects && self.slot(Kind::Emitter, rider).is_some() {
                        self.effects.fresh_emitters.push(rider);
                    }
                    jumps.extend(self.place_rider(rider, &pose));
                }
            }
            jumps =
                if moves_effects { self.jump_cameras(&jumps, &mut carried) } else { Vec::new() };
        }
    }

    fn place_rider(&mut self, entity: Entity, parent: &Pose) -> Option<Jump> {
        let (slot, before) = (self.slot(Kind::Attached, entity)?, self.written_pose(entity));
        let attachments = &mut self.game.attachments;
        let deflection = deflection(&self.game.submarines, &attachments.store.hot[slot]);
        let after = attachments.place_one(slot, parent, deflection);
        self.set_pose(entity, after);
        Some(Jump { entity, before: before.unwrap_or(after), after })
    }

    /// Subtracts `by` from every position: of entities (yours too), bubbles, sighting lines, camera
    /// goals and history, the surface and the seabed. Call it to keep the action near the origin,
    /// where `f32` is precise.
    pub fn shift_origin(&mut self, by: impl Into<Vec3>) -> Result<()> {
        let by = by.into();
        check_vector("by", by, MAX_DISTANCE)?;
        let mut water = self.game.water;
        water.surface = water.surface.map(|height| height - by.y);
        water.seabed = water.seabed.map(|height| height - by.y);
        require(
            water.validate().is_ok(),
            "by",
            "would put the surface or the seabed out of range",
        )?;
        self.game.water = water;
        self.game.origin += by.as_dvec3();
        self.world.query_mut::<&mut Pose>().into_iter().for_each(|pose| pose.position -= by);
        self.world.query_mut::<&mut Trace>().into_iter().for_each(|trace| trace.translate(-by));
        self.game.torpedoes.translate(-by);
        self.game.submarines.translate(-by);
        self.game.attachments.translate(-by);
        self.translate_effects(-by);
        Ok(())
    }

    pub(super) fn translate_effects(&mut self, by: Vec3) {
        self.bubbles.translate(by);
        self.cameras.translate(by);
    }

    /// Where the origin now is in the coordinates that the simulation began with.
    pub fn origin(&self) -> DVec3 {
        self.game.origin
    }
}
