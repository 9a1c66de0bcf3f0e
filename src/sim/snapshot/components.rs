//! The component types that snapshots know, and a column of values of any one of them.

use std::any::{Any, TypeId};

use hecs::{Archetype, Component, Entity, EntityBuilder, World};

#[cfg(feature = "save")]
use super::saved_components::FileMethods;
use crate::collision::Solid;
use crate::component::{
    Hardpoint, Hydroplane, IsAttached, IsCamera, IsEmitter, IsField, IsSubmarine, IsTorpedo,
    Mounted, MountedField, Spin, Static, Target, Trace, Velocity,
};
use crate::pose::Pose;
#[cfg(feature = "save")]
use crate::save::records::{OwnComponent, TableRecord};
use crate::sim::world::known_to_exist;
use crate::state::{State, Visitor};

pub(crate) struct ComponentTypes {
    /// An empty column of each type.
    pub known: Vec<Box<dyn AnyColumn>>,
    /// How many of `known`, from the start, are the simulation's own.
    pub own: usize,
    /// The types that the user wants snapshots to pass over.
    pub left_out: Vec<TypeId>,
}

impl ComponentTypes {
    /// The size of a copy of the world's components, without what they point to.
    pub fn bytes_in(&self, world: &World) -> usize {
        let row_size = |archetype: &Archetype| -> usize {
            let columns =
                self.known.iter().filter(|known| archetype.has_dynamic(known.component_type()));
            columns.map(|column| column.value_size()).sum()
        };
        world
            .archetypes()
            .filter(|archetype| !archetype.is_empty())
            .map(|archetype| archetype.len() as usize * row_size(archetype))
            .sum()
    }
}

impl Default for ComponentTypes {
    fn default() -> Self {
        let known = vec![
            own::<Pose>("Pose"),
            own::<Velocity>("Velocity"),
            own::<Target>("Target"),
            own::<Solid>("Solid"),
            own::<Trace>("Trace"),
            own::<Hardpoint>("Hardpoint"),
            own::<Hydroplane>("Hydroplane"),
            own::<Mounted>("Mounted"),
            own::<IsTorpedo>("IsTorpedo"),
            own::<IsSubmarine>("IsSubmarine"),
            own::<IsCamera>("IsCamera"),
            own::<IsEmitter>("IsEmitter"),
            own::<IsAttached>("IsAttached"),
            own::<IsField>("IsField"),
            own::<Spin>("Spin"),
            own::<MountedField>("MountedField"),
            own::<Static>("Static"),
        ];
        Self { own: known.len(), known, left_out: Vec::new() }
    }
}

fn own<T: Component + State + OwnComponent>(name: &'static str) -> Box<dyn AnyColumn> {
    let methods = Methods {
        name,
        duplicate: T::duplicate,
        copy_slice: T::copy_slice,
        walk: Some(T::walk),
        #[cfg(feature = "save")]
        file: Some(FileMethods::of_own()),
    };
    Box::new(ComponentColumn { methods, values: Vec::new() })
}

/// The operations on a component type. Which are present depends on how it was registered.
pub(crate) struct Methods<T> {
    pub name: &'static str,
    pub duplicate: fn(&T) -> T,
    pub copy_slice: fn(&mut [T], &[T]),
    /// `None` if the type is in no checksum.
    pub walk: Option<fn(&T, &mut dyn Visitor)>,
    #[cfg(feature = "save")]
    pub file: Option<FileMethods<T>>,
}

// Deriving these would ask that `T` be `Copy`.
impl<T> Copy for Methods<T> {}

impl<T> Clone for Methods<T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// Without the feature `save`, any type can be one of the simulation's own components.
#[cfg(not(feature = "save"))]
trait OwnComponent {}

#[cfg(not(feature = "save"))]
impl<T> OwnComponent for T {}

pub(crate) struct ComponentColumn<T> {
    pub methods: Methods<T>,
    pub values: Vec<T>,
}

/// A [`ComponentColumn`] of any type.
pub(crate) trait AnyColumn: Any + Send + Sync {
    fn name(&self) -> &'static str;
    fn component_type(&self) -> TypeId;
    fn is_hashed(&self) -> bool;
    fn value_size(&self) -> usize;
    /// A column of the same type with no values.
    fn emptied(&self) -> Box<dyn AnyColumn>;
    fn duplicate(&self) -> Box<dyn AnyColumn>;
    /// Takes the values of an archetype that has this type.
    fn capture(&mut self, archetype: &Archetype);
    /// Writes `count` values from `row` on into an archetype, from its row `first` on.
    fn write(&self, row: usize, count: usize, archetype: &Archetype, first: usize);
    fn add_to(&self, row: usize, builder: &mut EntityBuilder);
    fn remove_from(&self, world: &mut World, entity: Entity);
    fn walk_row(&self, row: usize, visitor: &mut dyn Visitor);
    /// The name that a type of the user's is saved under.
    #[cfg(feature = "save")]
    fn saved_name(&self) -> Option<&'static str>;
    /// Moves its values into the record of a table.
    #[cfg(feature = "save")]
    fn export(&mut self, table: &mut TableRecord) -> crate::Result<()>;
    /// Takes this type's values from the record of a table, and tells whether it had them.
    #[cfg(feature = "save")]
    fn import(&mut self, table: &mut TableRecord) -> crate::Result<bool>;
}

impl<T: Component> AnyColumn for ComponentColumn<T> {
    fn name(&self) -> &'static str {
        self.methods.name
    }

    fn component_type(&self) -> TypeId {
        TypeId::of::<T>()
    }

    fn value_size(&self) -> usize {
        size_of::<T>()
    }

    fn is_hashed(&self) -> bool {
        self.methods.walk.is_some()
    }

    fn emptied(&self) -> Box<dyn AnyColumn> {
        Box::new(self.with_values(Vec::new()))
    }

    fn duplicate(&self) -> Box<dyn AnyColumn> {
        Box::new(self.with_values(self.values.iter().map(self.methods.duplicate).collect()))
    }

    fn capture(&mut self, archetype: &Archetype) {
        let column = archetype.get::<&T>();
        let live = column.as_deref().unwrap_or_default();
        self.values.truncate(live.len());
        let (kept, added) = live.split_at(self.values.len());
        (self.methods.copy_slice)(&mut self.values, kept);
        self.values.extend(added.iter().map(self.methods.duplicate));
    }

    fn write(&self, row: usize, count: usize, archetype: &Archetype, first: usize) {
        if let Some(mut live) = archetype.get::<&mut T>() {
            (self.methods.copy_slice)(&mut live[first..][..count], &self.values[row..][..count]);
        }
    }

    fn add_to(&self, row: usize, builder: &mut EntityBuilder) {
        builder.add((self.methods.duplicate)(&self.values[row]));
    }

    fn remove_from(&self, world: &mut World, entity: Entity) {
        known_to_exist(world.remove_one::<T>(entity));
    }

    fn walk_row(&self, row: usize, visitor: &mut dyn Visitor) {
        self.methods.walk.inspect(|walk| walk(&self.values[row], visitor));
    }

    #[cfg(feature = "save")]
    fn saved_name(&self) -> Option<&'static str> {
        self.methods.file.as_ref()?.name
    }

    #[cfg(feature = "save")]
    fn export(&mut self, table: &mut TableRecord) -> crate::Result<()> {
        FileMethods::export(
            &self.methods.file,
            self.methods.name,
            std::mem::take(&mut self.values),
            table,
        )
    }

    #[cfg(feature = "save")]
    fn import(&mut self, table: &mut TableRecord) -> crate::Result<bool> {
        let values = FileMethods::import(&self.methods.file, table)?;
        Ok(values.map(|values| self.values = values).is_some())
    }
}

impl<T> ComponentColumn<T> {
    fn with_values(&self, values: Vec<T>) -> Self {
        Self { methods: self.methods, values }
    }
}
