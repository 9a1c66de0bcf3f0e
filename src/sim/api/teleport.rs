//! Moves that take no time: teleports, and shifts of the origin.

use glam::{DVec3, Vec3};
use hecs::Entity;

use crate::attachment::Jump;
use crate::component::Trace;
use crate::error::{Result, check_vector, require};
use crate::limits::MAX_DISTANCE;
use crate::pose::Pose;
use crate::sim::Sim;
use crate::sim::world::bridge::set_pose;
use crate::sim::world::registry::{Kind, Location};

impl Sim {
    /// Moves an entity at once. What rides on it or follows it jumps too, and no bubbles are left
    /// along the way. Use it, in place of writing the [`Pose`], when an entity of your own jumps.
    pub fn teleport(&mut self, entity: Entity, pose: Pose) -> Result<()> {
        pose.validate("pose")?;
        let expected = "an entity with a `Pose` that is not attached, an emitter or a camera";
        let refusal = self.state.wrong_entity(entity, "entity", expected);
        let (Some(Location { kind, slot }), Some(before)) =
            (self.state.locate(entity), self.state.written_pose(entity))
        else {
            return Err(refusal);
        };
        match kind {
            Kind::Torpedo => self.state.game.torpedoes.place(slot, &pose),
            Kind::Submarine => self.state.game.submarines.place(slot, &pose),
            Kind::Free => {}
            Kind::Camera | Kind::Emitter | Kind::Field | Kind::Attached => return Err(refusal),
        }
        set_pose(&mut self.state.world, entity, pose);
        if let Ok(trace) = self.state.world.query_one_mut::<&mut Trace>(entity) {
            trace.restart(pose);
        }
        self.state.still.mark_moved(&self.state.world, entity);
        if self.state.game.torpedoes.has_locks() {
            let moved: Vec<Entity> = self.state.attachments_under(entity).collect();
            for moved in moved.into_iter().chain([entity]) {
                self.state.game.torpedoes.locked.note_jump(moved);
            }
        }
        self.state.follow_jump(Jump { entity, before, after: pose });
        Ok(())
    }

    /// Subtracts `by` from every position: of entities (yours too), bubbles, sighting lines, camera
    /// goals and history, the surface, the seabed and the terrain. Call it to keep the action near the origin,
    /// where `f32` is precise.
    pub fn shift_origin(&mut self, by: impl Into<Vec3>) -> Result<()> {
        let by = by.into();
        check_vector("by", by, MAX_DISTANCE)?;
        let mut water = self.state.game.water;
        water.surface = water.surface.map(|height| height - by.y);
        water.seabed = water.seabed.map(|height| height - by.y);
        require(
            water.validate().is_ok(),
            "by",
            "would put the surface or the seabed out of range",
        )?;
        let mut terrain = self.state.game.terrain.clone();
        terrain.iter_mut().for_each(|terrain| terrain.translate(-by));
        let is_in_range = terrain.as_ref().is_none_or(|terrain| terrain.validate().is_ok());
        require(is_in_range, "by", "would put the terrain out of range")?;
        self.state.game.water = water;
        self.state.game.terrain = terrain;
        self.state.still.mark_stale();
        self.state.queries.clear();
        self.state.game.origin += by.as_dvec3();
        self.state.world.query_mut::<&mut Pose>().into_iter().for_each(|pose| pose.position -= by);
        self.state
            .world
            .query_mut::<&mut Trace>()
            .into_iter()
            .for_each(|trace| trace.movement.translate(-by));
        self.state.game.torpedoes.translate(-by);
        self.state.game.submarines.translate(-by);
        self.state.game.attachments.translate(-by);
        self.state.translate_visuals(-by);
        Ok(())
    }

    /// Where the origin now is in the coordinates that the simulation began with.
    pub fn origin(&self) -> DVec3 {
        self.state.game.origin
    }
}
