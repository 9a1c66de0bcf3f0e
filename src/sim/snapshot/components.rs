//! The component types that snapshots know, and a column of values of any one of them.

use std::any::{Any, TypeId};

use hecs::{Archetype, Component, Entity, EntityBuilder, World};

use crate::collision::Solid;
use crate::component::{
    Hardpoint, Hydroplane, IsAttached, IsCamera, IsEmitter, IsField, IsSubmarine, IsTorpedo,
    Mounted, Spin, Target, Trace, Velocity,
};
use crate::pose::Pose;
use crate::sim::world::known_to_exist;
use crate::state::{Loaded, Reader, State, Visitor};

pub(crate) struct ComponentTypes {
    /// An empty column of each type.
    pub known: Vec<Box<dyn AnyColumn>>,
    /// How many of those, from the start, are the simulation's own.
    pub own: usize,
    /// The types that the user wants snapshots to pass over.
    pub left_out: Vec<TypeId>,
}

impl Default for ComponentTypes {
    fn default() -> Self {
        // The names are those in saved files.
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
        ];
        Self { own: known.len(), known, left_out: Vec::new() }
    }
}

fn own<T: Component + State>(name: &'static str) -> Box<dyn AnyColumn> {
    let save = |value: &T, visitor: &mut dyn Visitor| {
        value.walk(visitor);
        Ok(())
    };
    let methods = Methods {
        name,
        duplicate: T::duplicate,
        copy_slice: T::copy_slice,
        walk: Some(T::walk),
        file: Some(FileMethods { save, load: |reader| reader.value() }),
    };
    Box::new(ComponentColumn { methods, values: Vec::new() })
}

/// What can be done with a component type, which differs with the traits that it has.
pub(crate) struct Methods<T> {
    pub name: &'static str,
    pub duplicate: fn(&T) -> T,
    pub copy_slice: fn(&mut [T], &[T]),
    /// `None` if it is in no checksum.
    pub walk: Option<fn(&T, &mut dyn Visitor)>,
    pub file: Option<FileMethods<T>>,
}

pub(crate) struct FileMethods<T> {
    pub save: fn(&T, &mut dyn Visitor) -> crate::Result<()>,
    pub load: fn(&mut Reader<'_>) -> Loaded<T>,
}

pub(crate) struct ComponentColumn<T> {
    pub methods: Methods<T>,
    pub values: Vec<T>,
}

/// A [`ComponentColumn`] of any type.
pub(crate) trait AnyColumn: Any + Send + Sync {
    fn name(&self) -> &'static str;
    fn component_type(&self) -> TypeId;
    fn is_hashed(&self) -> bool;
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
    /// `None` if this type cannot be saved; likewise for the next.
    #[cfg_attr(not(feature = "save"), allow(dead_code))]
    fn save(&self, visitor: &mut dyn Visitor) -> Option<crate::Result<()>>;
    #[cfg_attr(not(feature = "save"), allow(dead_code))]
    fn load(&mut self, count: usize, reader: &mut Reader<'_>) -> Option<Loaded>;
}

impl<T: Component> AnyColumn for ComponentColumn<T> {
    fn name(&self) -> &'static str {
        self.methods.name
    }

    fn component_type(&self) -> TypeId {
        TypeId::of::<T>()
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

    fn save(&self, visitor: &mut dyn Visitor) -> Option<crate::Result<()>> {
        let file = self.methods.file.as_ref()?;
        Some(self.values.iter().try_for_each(|value| (file.save)(value, visitor)))
    }

    fn load(&mut self, count: usize, reader: &mut Reader<'_>) -> Option<Loaded> {
        let file = self.methods.file.as_ref()?;
        Some((0..count).try_for_each(|_| (file.load)(reader).map(|value| self.values.push(value))))
    }
}

impl<T> ComponentColumn<T> {
    fn with_values(&self, values: Vec<T>) -> Self {
        let Methods { name, duplicate, copy_slice, walk, ref file } = self.methods;
        let file = file.as_ref().map(|&FileMethods { save, load }| FileMethods { save, load });
        Self { methods: Methods { name, duplicate, copy_slice, walk, file }, values }
    }
}
