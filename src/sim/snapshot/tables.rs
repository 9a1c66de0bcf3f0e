//! A copy of the hecs world: a table for each archetype, with its rows in their order.

use std::any::{Any, TypeId};
use std::sync::{Arc, OnceLock};

use hecs::{Archetype, Component, Entity, World};

use super::components::{AnyColumn, ComponentColumn, ComponentTypes};
use crate::collision::Solid;
use crate::component::{IsCamera, Static, Trace};
use crate::error::{Error, Result};
use crate::ids::IdAllocator;
use crate::pose::Pose;
use crate::random::combine;
use crate::sim::world::new_entities::{component_set, is_new};
use crate::sim::world::still::{Still, holds_still_solids, is_still_set};
use crate::state::{Identities, State, Visitor};

/// The part of the world that a copy takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    Everything,
    WithoutCameras,
    /// Only the components that checksums cover.
    Hashed,
    StillSolids,
}

impl Scope {
    pub fn takes(self, archetype: &Archetype) -> bool {
        !archetype.is_empty()
            && match self {
                Self::Everything | Self::Hashed => true,
                Self::WithoutCameras => !archetype.has::<IsCamera>(),
                Self::StillSolids => holds_still_solids(archetype),
            }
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

    pub fn holds_still_solids(&self) -> bool {
        is_still_set(|component| self.has_type(component))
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

/// Whether the index of still solids notices changes to a component of theirs.
pub(crate) fn is_watched(component: TypeId) -> bool {
    [TypeId::of::<Pose>(), TypeId::of::<Solid>(), TypeId::of::<Trace>(), TypeId::of::<Static>()]
        .contains(&component)
}

/// Whether a copy of an archetype holds still solids, and nothing that can change unnoticed.
pub(crate) fn is_shareable(archetype: &Archetype, types: &ComponentTypes) -> bool {
    let mut known = types.known.iter().map(|known| known.component_type());
    holds_still_solids(archetype)
        && known.all(|component| is_watched(component) || !archetype.has_dynamic(component))
}

/// What copies of the world have in common while its still solids do not change.
pub(crate) struct StillCopy {
    pub version: u64,
    pub tables: Vec<SharedTable>,
    pub summary: OnceLock<StillSummary>,
}

pub(crate) struct SharedTable {
    /// The index of its archetype, and that one's ids.
    pub archetype: usize,
    pub ids: Vec<u32>,
    pub table: Arc<ComponentTable>,
}

/// The identities of all the still solids, and the sum of the hashes of their watched components.
pub(crate) struct StillSummary {
    pub identities: Identities,
    pub hash: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Tables {
    /// One for each archetype, empty ones too, so that each keeps its memory from copy to copy.
    pub list: Vec<Arc<ComponentTable>>,
    pub still: Option<Arc<StillCopy>>,
    /// The entities that hecs would make next, the last first.
    pub free: Vec<Entity>,
    /// The number of ids that were in use or free.
    pub ids_ever_used: u32,
    /// The most entities that had been alive at once.
    pub peak: u32,
}

impl Tables {
    pub fn iter(&self) -> impl Iterator<Item = &ComponentTable> {
        self.list.iter().map(Arc::as_ref).filter(|table| !table.entities.is_empty())
    }

    /// Every entity that has a `T`, with it.
    pub fn rows<T: Component>(&self) -> impl Iterator<Item = (Entity, &T)> {
        self.iter().flat_map(|table| {
            table.entities.iter().copied().zip(table.column().unwrap_or_default())
        })
    }

    /// Copies the components of known types, into the memory of the last copy. The tables of `still`
    /// are shared in place of that.
    pub fn capture(
        &mut self,
        world: &World,
        ids: &IdAllocator,
        types: &ComponentTypes,
        scope: Scope,
        still: Option<Arc<StillCopy>>,
    ) {
        self.list.resize_with(world.archetypes().len(), Arc::default);
        self.still = still;
        let mut shared = self.still.iter().flat_map(|still| &still.tables).peekable();
        // A query goes through the archetypes and their rows in order, and only it has generations.
        let mut still_query = world.query::<Entity>().with::<Still<'_>>();
        let mut other_query = world.query::<Entity>().without::<Still<'_>>();
        let mut still_entities = still_query.iter();
        let mut other_entities = other_query.iter();
        let mut passed = 0;
        for (index, (archetype, table)) in world.archetypes().zip(&mut self.list).enumerate() {
            let len = archetype.len() as usize;
            if let Some(shared) = shared.next_if(|shared| shared.archetype == index) {
                table.clone_from(&shared.table);
                passed += len;
                continue;
            } else if Arc::strong_count(table) > 1 {
                *table = Arc::default();
            }
            let table = Arc::make_mut(table);
            table.entities.clear();
            if holds_still_solids(archetype) {
                table
                    .entities
                    .extend(still_entities.by_ref().skip(std::mem::take(&mut passed)).take(len));
            } else {
                table.entities.extend(other_entities.by_ref().take(len));
            }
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
    /// `is_wanted` is told whether a component is a watched one of a still solid.
    pub fn walk(&self, visitor: &mut dyn Visitor, is_wanted: fn(bool) -> bool) {
        for table in self.iter() {
            let is_still = table.holds_still_solids();
            let hashed = table.columns.iter().filter(|column| column.is_hashed());
            for column in
                hashed.filter(|column| is_wanted(is_still && is_watched(column.component_type())))
            {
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
