//! Restoring the hecs world from a copy: its entities, their components, the order of its rows, and
//! the entities that it will make next.
//!
//! A restore works in place and touches only what differs. So cameras and left-out components stay,
//! and a rollback of a few steps costs little more than copying the values.

use std::any::TypeId;
use std::ops::Range;

use hecs::{Archetype, Entity, EntityBuilder, World};

use super::components::ComponentTypes;
use super::tables::{ComponentTable, Scope, Tables};
use crate::component::{Mounted, MountedField};
use crate::error::{Error, Result};
use crate::sim::world::known_to_exist;

/// An entity's table and row in the copy.
#[derive(Clone, Copy)]
struct Place {
    entity: Entity,
    table: u32,
    row: u32,
}

const NOWHERE: Place = Place { entity: Entity::DANGLING, table: 0, row: 0 };

/// A component that is added and removed again to send an entity to the end of its archetype.
struct InTransit;

/// Lists that are kept between restores, so that a steady rollback allocates nothing.
#[derive(Default)]
pub(crate) struct RestoreBuffers {
    /// This list and the next are indexed by entity id.
    places: Vec<Place>,
    is_taken: Vec<bool>,
    live: Vec<Entity>,
    surplus: Vec<Entity>,
    free: Vec<Entity>,
    ids: Vec<u32>,
    order: Vec<u32>,
    builder: EntityBuilder,
}

/// Makes `world` what `tables` is a copy of. A refusal leaves it unchanged.
pub(crate) fn restore_world(
    world: &mut World,
    types: &mut ComponentTypes,
    buffers: &mut RestoreBuffers,
    tables: &Tables,
    scope: Scope,
) -> Result<()> {
    world.flush();
    if has_same_rows(world, types, tables, scope) {
        let pairs = world.archetypes().zip(&tables.list);
        for (archetype, table) in pairs.filter(|(archetype, _)| scope.takes(archetype)) {
            write_rows(table, 0..table.entities.len(), archetype, 0, scope);
        }
        return Ok(());
    }
    let mut restore = Restore { world, tables, scope, buffers };
    restore.find_places();
    let misshapen = restore.compare(types)?;
    types.register_from(tables);
    misshapen.into_iter().for_each(|entity| restore.reshape(entity, types));
    restore.match_entities();
    let archetypes = restore.world.archetypes().len();
    (0..archetypes).for_each(|index| restore.order_rows(index));
    restore.write_values();
    Ok(())
}

/// Whether only values can differ from the copy: no entity has come, gone or changed its components.
fn has_same_rows(world: &World, types: &ComponentTypes, tables: &Tables, scope: Scope) -> bool {
    let mut copies = tables.list.iter();
    let mut query = world.query::<Entity>();
    let mut live = query.iter();
    let is_same = |archetype: &Archetype| {
        let rows = live.by_ref().take(archetype.len() as usize);
        match copies.next().filter(|table| !table.entities.is_empty()) {
            Some(table) => {
                scope.takes(archetype)
                    && has_same_components(archetype, table, types)
                    && rows.eq(table.entities.iter().copied())
            }
            None => {
                rows.for_each(drop);
                !scope.takes(archetype)
            }
        }
    };
    world.freelist().eq(tables.free.iter().copied())
        && world.archetypes().all(is_same)
        && copies.all(|table| table.entities.is_empty())
}

/// Copies rows of a table over those of an archetype, from its row `first` on.
fn write_rows(
    table: &ComponentTable,
    rows: Range<usize>,
    archetype: &Archetype,
    first: usize,
    scope: Scope,
) {
    // An emitter's settings belong to the bubbles, so a restore of gameplay keeps them.
    let kept: &[TypeId] = match scope {
        Scope::WithoutCameras => &[TypeId::of::<Mounted>(), TypeId::of::<MountedField>()],
        _ => &[],
    };
    for column in table.columns.iter().filter(|column| !kept.contains(&column.component_type())) {
        column.write(rows.start, rows.len(), archetype, first);
    }
}

struct Restore<'a> {
    world: &'a mut World,
    tables: &'a Tables,
    scope: Scope,
    buffers: &'a mut RestoreBuffers,
}

impl Restore<'_> {
    fn find_places(&mut self) {
        let RestoreBuffers { places, is_taken, live, .. } = self.buffers;
        live.clear();
        live.extend(self.world.query_mut::<Entity>());
        let id_limit =
            |entities: &[Entity]| entities.iter().fold(0, |most, at| most.max(at.id() + 1));
        let copied = self.tables.list.iter().map(|table| id_limit(&table.entities));
        let free = self.world.freelist().map(|entity| entity.id() + 1);
        let ids =
            copied.chain(free).fold(id_limit(live).max(id_limit(&self.tables.free)), u32::max);
        places.clear();
        places.resize(ids as usize, NOWHERE);
        is_taken.clear();
        is_taken.resize(places.len(), false);
        for (table, copy) in (0..).zip(&self.tables.list) {
            for (row, &entity) in (0..).zip(&copy.entities) {
                places[entity.id() as usize] = Place { entity, table, row };
            }
        }
    }

    /// Lists the entities that must go, and returns those that have the wrong components.
    fn compare(&mut self, types: &ComponentTypes) -> Result<Vec<Entity>> {
        let RestoreBuffers { places, is_taken, live, surplus, .. } = self.buffers;
        let mut rest = &live[..];
        let mut misshapen = Vec::new();
        surplus.clear();
        for archetype in self.world.archetypes() {
            let entities = rest.split_off(..archetype.len() as usize).unwrap_or_default();
            let stays = !self.scope.takes(archetype);
            let mut matching = None;
            for &entity in entities {
                let place = places[entity.id() as usize];
                if stays && place.entity != Entity::DANGLING {
                    let expected = "of a time when no camera's id was in other use: despawn the \
                                    cameras that were added since, or take whole snapshots";
                    return Err(Error::WrongEntity {
                        field: "snapshot",
                        expected,
                        is_despawned: false,
                    });
                } else if !stays && place.entity != entity {
                    surplus.push(entity);
                    continue;
                } else if !stays && matching != Some(place.table) {
                    match has_same_components(
                        archetype,
                        &self.tables.list[place.table as usize],
                        types,
                    ) {
                        true => matching = Some(place.table),
                        false => misshapen.push(entity),
                    }
                }
                is_taken[entity.id() as usize] = true;
            }
        }
        Ok(misshapen)
    }

    fn reshape(&mut self, entity: Entity, types: &ComponentTypes) {
        let RestoreBuffers { places, builder, .. } = self.buffers;
        let Place { table, row, .. } = places[entity.id() as usize];
        let table = &self.tables.list[table as usize];
        let live = self.world.entity(entity);
        let had: Vec<TypeId> = live.iter().flat_map(|live| live.component_types()).collect();
        for known in types.known.iter().filter(|known| had.contains(&known.component_type())) {
            if !table.has_type(known.component_type()) {
                known.remove_from(self.world, entity);
            }
        }
        let missing = table.columns.iter().filter(|column| !had.contains(&column.component_type()));
        missing.for_each(|column| column.add_to(row as usize, builder));
        known_to_exist(self.world.insert(entity, builder.build()));
    }

    /// Despawns and spawns until the world has the copy's entities, and sets what it will make next.
    fn match_entities(&mut self) {
        let RestoreBuffers { places, is_taken, live, surplus, free, builder, .. } = self.buffers;
        surplus.iter().for_each(|&entity| known_to_exist(self.world.despawn(entity)));
        let were_free = live;
        let missing = surplus;
        were_free.clear();
        were_free.extend(self.world.freelist());
        missing.clear();
        for table in self.tables.list.iter().rev() {
            missing.extend(table.entities.iter().rev().filter(|at| !is_taken[at.id() as usize]));
        }
        // `spawn_at` would search the list of free ids for each entity, which is quadratic.
        self.world.set_freelist(missing);
        for entity in missing.iter().rev() {
            let Place { table, row, .. } = places[entity.id() as usize];
            let columns = self.tables.list[table as usize].columns.iter();
            columns.for_each(|column| column.add_to(row as usize, builder));
            self.world.spawn(builder.build());
            is_taken[entity.id() as usize] = true;
        }

        // The free ids, from the next to be used to the last: those that were free in the copy,
        // those of cameras that have gone since, and those that the copy had never used, reset to
        // unused.
        let ever_used = self.tables.ids_ever_used;
        let of_cameras = were_free.iter().copied().filter(|entity| entity.id() < ever_used);
        free.clear();
        let known = self.tables.free.iter().rev().copied().chain(of_cameras);
        free.extend(known.filter(|at| !std::mem::replace(&mut is_taken[at.id() as usize], true)));
        let unused = (0..).zip(&*is_taken).filter(|(_, is_taken)| !**is_taken);
        free.extend(unused.filter_map(|(id, _)| crate::ids::entity(id, 1)));
        free.reverse();
        self.world.set_freelist(free);
    }

    /// Sorts an archetype's rows as the copy has them. The only move that hecs offers is to swap a
    /// row with the last, by taking it out and putting it back.
    fn order_rows(&mut self, index: usize) {
        let RestoreBuffers { places, ids, order, .. } = self.buffers;
        let place = |id: u32| places[id as usize];
        let key = |&id: &u32| (place(id).table, place(id).row);
        let archetype = self.world.archetypes().nth(index).filter(|at| self.scope.takes(at));
        let Some(rows) = archetype.map(Archetype::ids).filter(|ids| !ids.is_sorted_by_key(key))
        else {
            return;
        };
        ids.clear();
        ids.extend_from_slice(rows);
        // For each row, the row where it belongs.
        order.clear();
        let table = place(ids[0]).table;
        let is_whole_table = self.tables.list[table as usize].entities.len() == ids.len();
        if is_whole_table && ids.iter().all(|&id| place(id).table == table) {
            order.extend(ids.iter().map(|&id| place(id).row));
        } else {
            let mut sorted: Vec<_> = ids.iter().map(key).collect();
            sorted.sort_unstable();
            order.extend(ids.iter().map(|id| sorted.partition_point(|&at| at < key(id)) as u32));
        }
        let last = ids.len() - 1;
        let mut unchecked = 0..ids.len();
        loop {
            let belongs = Some(order[last] as usize).filter(|&row| row != last);
            let misplaced = || unchecked.find(|&row| order[row] as usize != row);
            let Some(row) = belongs.or_else(misplaced) else { return };
            let entity = place(ids[row]).entity;
            known_to_exist(self.world.insert_one(entity, InTransit));
            known_to_exist(self.world.remove_one::<InTransit>(entity));
            ids.swap(row, last);
            order.swap(row, last);
        }
    }

    fn write_values(&self) {
        let place = |id: &u32| self.buffers.places[*id as usize];
        for archetype in self.world.archetypes().filter(|archetype| self.scope.takes(archetype)) {
            let ids = archetype.ids();
            let mut first = 0;
            while let Some(Place { table, row, .. }) = ids.get(first).map(place) {
                let table = &self.tables.list[table as usize];
                let row = row as usize;
                let pairs = ids[first..].iter().zip(&table.entities[row..]);
                let count = pairs.take_while(|(id, copied)| **id == copied.id()).count();
                write_rows(table, row..row + count, archetype, first, self.scope);
                first += count;
            }
        }
    }
}

/// Whether an archetype has exactly the registered components that a table has.
fn has_same_components(
    archetype: &Archetype,
    table: &ComponentTable,
    types: &ComponentTypes,
) -> bool {
    let mut known = types.known.iter().map(|known| known.component_type());
    table.columns.iter().all(|column| archetype.has_dynamic(column.component_type()))
        && known.all(|component| !archetype.has_dynamic(component) || table.has_type(component))
}

impl ComponentTypes {
    /// Registers the types that a snapshot of another simulation brings.
    fn register_from(&mut self, tables: &Tables) {
        for column in tables.iter().flat_map(|table| &table.columns) {
            if !self.known.iter().any(|known| known.component_type() == column.component_type()) {
                self.known.push(column.emptied());
            }
        }
    }
}
