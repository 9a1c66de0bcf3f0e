//! The calls that mount and change fields.
//!
//! A field is mounted as an emitter is, in a slot of the same store with no rate. So it rides, jumps,
//! ends and is restored in the same way, and gameplay depends on it as little.

use hecs::Entity;

use super::bridge::{archetypes_with, with_poses};
use super::registry::Kind;
use super::{Sim, known_to_exist};
use crate::bubble::MovingField;
use crate::component::{IsEmitter, IsField, Mounted};
use crate::definition::{Emitter, Field};
use crate::error::{Error, Result};
use crate::pose::Movement;
use crate::substep::Substep;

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
        known_to_exist(self.world.exchange_one::<IsEmitter, _>(entity, IsField));
        self.store_field(entity, field);
        Ok(entity)
    }

    /// A field's settings. Change the copy and hand it to [`set_field`](Self::set_field).
    pub fn field(&self, field: Entity) -> Option<Field> {
        self.mounted(field)?.field.as_deref().cloned()
    }

    /// Changes a field from the next step on.
    pub fn set_field(&mut self, entity: Entity, field: Field) -> Result<()> {
        field.validate()?;
        let slot = self.slot(Kind::Emitter, entity).filter(|_| self.field(entity).is_some());
        let slot = slot.ok_or(Error::WrongEntity { field: "field", expected: "a field" })?;
        if self.field(entity).is_some_and(|old| old.offset != field.offset) {
            self.change_mounted(entity, slot, &stand_in(&field));
        }
        self.store_field(entity, field);
        Ok(())
    }

    fn store_field(&mut self, entity: Entity, field: Field) {
        match self.world.query_one_mut::<&mut Mounted>(entity).map(|mounted| &mut mounted.field) {
            Ok(Some(stored)) => **stored = field,
            Ok(none) => *none = Some(Box::new(field)),
            Err(_) => {}
        }
    }

    pub(super) fn field_count(&self) -> usize {
        archetypes_with::<IsField>(&self.world).map(|archetype| archetype.len() as usize).sum()
    }

    /// Lists the fields for the bubbles. It must come before the last substep's births are counted,
    /// which forgets where each parent began.
    pub(super) fn gather_fields(&mut self, substep: Substep) {
        let mut fields = std::mem::take(&mut self.bubbles.surroundings.fields);
        fields.clear();
        if self.field_count() > 0 {
            let mut mounts = self.world.query::<(Entity, &Mounted)>().with::<&IsField>();
            with_poses(&self.world, |poses| {
                fields.extend(mounts.iter().filter_map(
                    |(entity, Mounted { parent, field, .. })| {
                        let (slot, to) =
                            (self.bubbles.emitters.slot(entity)?, *poses.get(*parent)?);
                        let from = match self.bubbles.emitters.hot[slot].last {
                            _ if substep.count > 1 => self.stride_so_far(*parent, to, substep).from,
                            last if last.is_usable() => last,
                            _ => to,
                        };
                        Some(MovingField::new(field.as_deref()?, &Movement { from, to }, slot))
                    },
                ));
            });
        }
        self.bubbles.surroundings.fields = fields;
    }
}
