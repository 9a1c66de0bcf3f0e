//! The calls that mount and change fields.
//!
//! A field is mounted as an emitter is, in a slot of the same store with no rate. So it rides, jumps,
//! ends and is restored in the same way, and gameplay depends on it as little.

use hecs::Entity;

use crate::component::{IsEmitter, IsField, Mounted};
use crate::definition::{Emitter, Field};
use crate::error::{Error, Result};
use crate::sim::Sim;
use crate::sim::world::known_to_exist;
use crate::sim::world::registry::Kind;

/// What holds a field's place among the emitters.
fn stand_in(field: &Field) -> Emitter {
    Emitter::new(0.0).offset(field.offset)
}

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
        let entity = self.add_emitter(parent, stand_in(&field))?;
        known_to_exist(self.state.world.exchange_one::<IsEmitter, _>(entity, IsField));
        self.store_field(entity, field);
        Ok(entity)
    }

    /// A field's settings. Change the copy and hand it to [`set_field`](Self::set_field).
    pub fn field(&self, field: Entity) -> Option<Field> {
        self.state.mounted(field)?.field.as_deref().cloned()
    }

    /// Changes a field from the next step on.
    pub fn set_field(&mut self, entity: Entity, field: Field) -> Result<()> {
        field.validate()?;
        let slot = self.state.slot(Kind::Emitter, entity).filter(|_| self.field(entity).is_some());
        let slot = slot.ok_or(Error::WrongEntity { field: "field", expected: "a field" })?;
        if self.field(entity).is_some_and(|old| old.offset != field.offset) {
            self.state.change_mounted(entity, slot, &stand_in(&field));
        }
        self.store_field(entity, field);
        Ok(())
    }

    fn store_field(&mut self, entity: Entity, field: Field) {
        match self
            .state
            .world
            .query_one_mut::<&mut Mounted>(entity)
            .map(|mounted| &mut mounted.field)
        {
            Ok(Some(stored)) => **stored = field,
            Ok(none) => *none = Some(Box::new(field)),
            Err(_) => {}
        }
    }
}
