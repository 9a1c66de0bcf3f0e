//! A copy of the hecs world: a table for each archetype, with its rows in their order.

use std::any::{Any, TypeId};

use hecs::{Archetype, Component, Entity, World};

use super::components::{AnyColumn, ComponentColumn, ComponentTypes};
use crate::component::IsCamera;
use crate::error::{Error, Result};
use crate::ids::IdAllocator;
use crate::random::combine;
use crate::sim::world::new_entities::{component_set, is_new};
use crate::state::{State, Visitor};

/// The part of the world that a copy takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    Everything,
    WithoutCameras,
    /// Only the components that checksums cover.
    Hashed,
}

impl Scope {
    pub fn takes(self, archetype: &Archetype) -> bool {
        !archetype.is_empty() && (self != Self::WithoutCameras || !archetype.has::<IsCamera>())
    }
}

#[derive(Default)]
pub(crate) struct ComponentTable {
    pub entities: Vec<Entity>,
    pub columns: Vec<Box<dyn AnyColumn>>,
    /// The [`component_set`] of entities that no step has seen, and otherwise 0.
    pub group: u64,
}

impl Clone for ComponentTable {
    fn clone(&self) -> Self {
        let columns = self.columns.iter().map(|column| column.duplicate()).collect();
        Self { entities: self.entities.clone(), columns, group: self.group }
    }
}

impl ComponentTable {
    pub fn has_type(&self, component: TypeId) -> bool {
        self.columns.iter().any(|column| column.component_type() == component)
    }

    pub fn has<T: Component>(&self) -> bool {
        self.has_type(TypeId::of::<T>())
    }

    pub fn column<T: Component>(&self) -> Option<&[T]> {
        let mut columns = self.columns.iter().map(|column| &**column as &dyn Any);
        columns
            .find_map(<dyn Any>::downcast_ref::<ComponentColumn<T>>)
            .map(|column| &column.values[..])
    }
}

#[derive(Clone, Default)]
pub(crate) struct Tables {
    /// One for each archetype, empty ones too, so that each keeps its memory from copy to copy.
    pub list: Vec<ComponentTable>,
    /// The entities that hecs would make next, the last first.
    pub free: Vec<Entity>,
    /// The number of ids that were in use or free.
    pub ids_ever_used: u32,
    /// The most entities that had been alive at once.
    pub peak: u32,
}

impl Tables {
    pub fn iter(&self) -> impl Iterator<Item = &ComponentTable> {
        self.list.iter().filter(|table| !table.entities.is_empty())
    }

    /// Every entity that has a `T`, with it.
    pub fn rows<T: Component>(&self) -> impl Iterator<Item = (Entity, &T)> {
        self.iter().flat_map(|table| {
            table.entities.iter().copied().zip(table.column().unwrap_or_default())
        })
    }

    /// Copies the components of known types, into the memory of the last copy.
    pub fn capture(
        &mut self,
        world: &World,
        ids: &IdAllocator,
        types: &ComponentTypes,
        scope: Scope,
    ) {
        self.list.resize_with(world.archetypes().len(), ComponentTable::default);
        // A query goes through the archetypes and their rows in order, and only it has generations.
        let mut query = world.query::<Entity>();
        let mut entities = query.iter();
        for (archetype, table) in world.archetypes().zip(&mut self.list) {
            table.entities.clear();
            table.entities.extend(entities.by_ref().take(archetype.len() as usize));
            debug_assert!(
                table.entities.iter().map(|at| at.id()).eq(archetype.ids().iter().copied())
            );
            if !scope.takes(archetype) {
                table.entities.clear();
                continue;
            }
            table.group =
                if is_new(archetype) { component_set(archetype, &types.left_out) } else { 0 };
            let wanted = types.known.iter().filter(|known| {
                archetype.has_dynamic(known.component_type())
                    && (scope != Scope::Hashed || known.is_hashed())
            });
            let key = |at: &dyn AnyColumn| (at.component_type(), at.name(), at.is_hashed());
            if !wanted.clone().map(|at| key(&**at)).eq(table.columns.iter().map(|at| key(&**at))) {
                table.columns = wanted.map(|known| known.emptied()).collect();
            }
            table.columns.iter_mut().for_each(|column| column.capture(archetype));
        }
        self.ids_ever_used = ids.total(world) as u32;
        self.peak = ids.peak.max(world.len());
        self.free.clear();
        if scope != Scope::Hashed {
            self.free.extend(ids.free(world));
        }
    }

    /// Shows each component as an item of its entity. Saved files hold whole tables instead.
    pub fn walk(&self, visitor: &mut dyn Visitor) {
        for table in self.iter() {
            for column in table.columns.iter().filter(|column| column.is_hashed()) {
                let name = column.name().bytes().fold(0, |hash, byte| combine(hash, byte.into()));
                visitor.enter(column.name());
                for (row, &entity) in table.entities.iter().enumerate() {
                    visitor.item(entity, &|visitor| {
                        name.walk(visitor);
                        column.walk_row(row, visitor);
                    });
                }
                visitor.leave();
            }
        }
    }
}

pub(crate) fn check_registered(world: &World, types: &ComponentTypes, scope: Scope) -> Result<()> {
    let is_known = |component: TypeId| {
        types.known.iter().any(|column| column.component_type() == component)
            || types.left_out.contains(&component)
    };
    let has_unregistered = |archetype: &&Archetype| {
        scope.takes(archetype) && !archetype.component_types().all(is_known)
    };
    let Some(archetype) = world.archetypes().find(has_unregistered) else { return Ok(()) };
    let mut entities = world.iter().map(|entity| entity.entity());
    let entity = entities.find(|entity| entity.id() == archetype.ids()[0]);
    Err(Error::Unregistered { entity: entity.unwrap_or(Entity::DANGLING) })
}
