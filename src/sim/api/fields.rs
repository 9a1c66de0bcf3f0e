//! The calls that mount and change fields.

use hecs::Entity;

use crate::component::{IsField, MountedField};
use crate::definition::Field;
use crate::error::Result;
use crate::sim::Sim;

impl Sim {
    /// Mounts a field on any entity with a [`Pose`](crate::Pose), and returns the field's own entity.
    /// A parent may carry any number. Bubbles that are out of its range pay nothing for it.
    ///
    /// ```
    /// use wakeline::{Field, FieldKind, Pose, Sim};
    ///
    /// let mut sim = Sim::new();
    /// let drain = sim.world_mut().spawn((Pose::at([0.0, -20.0, 0.0]),));
    /// let whirl = sim.add_field(drain, Field::new(FieldKind::Vortex).strength(2.0).range(15.0))?;
    /// sim.set_field(whirl, sim.field(whirl).unwrap().strength(4.0))?;
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    pub fn add_field(&mut self, parent: Entity, field: Field) -> Result<Entity> {
        field.validate()?;
        self.state.usable_pose(parent, "parent")?;
        self.state.check_room(1)?;
        self.state.give_pose(parent);
        let mounted = MountedField { parent, field };
        let entity = self.state.spawn((IsField, mounted.clone()));
        self.state.link_rider(parent, entity);
        self.state.start_field(entity, mounted, self.is_replaying());
        Ok(entity)
    }

    /// A field's settings. Change the copy and hand it to [`set_field`](Self::set_field).
    pub fn field(&self, field: Entity) -> Option<Field> {
        Some(self.state.world.get::<&MountedField>(field).ok()?.field.clone())
    }

    /// Changes a field from the next step on.
    pub fn set_field(&mut self, entity: Entity, field: Field) -> Result<()> {
        field.validate()?;
        let refusal = self.state.wrong_entity(entity, "field", "a field");
        let mounted =
            self.state.world.query_one_mut::<&mut MountedField>(entity).or(Err(refusal))?;
        let offset = field.offset;
        mounted.field = field;
        self.state.move_nozzle(entity, offset);
        Ok(())
    }
}
