//! Gives serial numbers to the entities that the user has spawned.
//!
//! A tie goes to the lower serial number, and peers must agree on it even if one has given some entities
//! a left-out component, which reorders hecs's rows. So the new entities are grouped by their other
//! components, the groups are ordered by a pose, and within a group the ids tell the order of spawning.
//! Only an id that was freed and reused since the last step tells nothing, and then the rows decide.

use std::any::TypeId;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use hecs::{Archetype, Entity, Or};

use super::bridge::archetypes_with;
use super::registry::{Kind, Stored};
use super::{SimState, known_to_exist};
use crate::component::Trace;
use crate::ids::SpawnOrder;
use crate::pose::Pose;
use crate::random::hash_floats;
use crate::state::state;

/// An entity of the user's that has a pose, and that no step has seen.
pub(crate) struct NewEntity {
    /// The entity's [`component_set`].
    group: u64,
    row: u64,
    pose_hash: u64,
    serial: u64,
}

impl NewEntity {
    pub fn new(pose: &Pose, group: u64, row: usize) -> Self {
        let pose_hash = if pose.is_usable() { hash_floats(0, pose.floats()) } else { 0 };
        Self { group, row: row as u64, pose_hash, serial: 0 }
    }
}

/// Each new entity, with its place in some order.
pub(crate) type NewEntities = Vec<(Entity, u64, NewEntity)>;

/// The bodies and user's entities that had a [`Trace`] when the last step began.
#[derive(Clone, Copy, Default)]
pub(crate) struct Census {
    pub count: u64,
    pub last_serial: u64,
}

state!(Census {} unhashed { count, last_serial });

impl Census {
    /// Whether any of them is missing from `traces`, which are those of all such entities now.
    pub fn has_losses<'a>(self, traces: impl Iterator<Item = &'a Trace>) -> bool {
        traces.filter(|trace| trace.serial <= self.last_serial).count() as u64 != self.count
    }
}

/// True for an archetype whose entities will get a trace in the next step.
pub(crate) fn is_new(archetype: &Archetype) -> bool {
    !archetype.has::<Trace>() && Kind::of(archetype) == Kind::Free
}

/// Equal for two archetypes that differ only by left-out components. Its value differs between builds.
pub(crate) fn component_set(archetype: &Archetype, left_out: &[TypeId]) -> u64 {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let kept = archetype.component_types().filter(|component| !left_out.contains(component));
    kept.fold(0, |sum, component| sum ^ hasher.hash_one(component))
}

/// `key` is no closure, because each copy of the sort adds 7 kB to the browser's download.
#[inline(never)]
fn sort(entities: &mut NewEntities, key: fn(u64, &NewEntity) -> (u64, u64)) {
    entities.sort_unstable_by_key(|(_, place, new)| key(*place, new));
}

/// Numbers the entities from 0, and leaves them in the order that checksums take them in.
///
/// That is the order of their numbers, unless gameplay has despawned something since the last step.
/// Ids may then have been reused on every peer, so the checksums go by the poses alone.
pub(crate) fn sort_new_entities(
    entities: &mut NewEntities,
    spawn_order: &SpawnOrder,
    has_despawned: impl FnOnce() -> bool,
) {
    if entities.len() < 2 {
        return;
    }
    if !spawn_order.place(entities) {
        entities.iter_mut().for_each(|(_, place, new)| *place = new.row);
    }
    sort(entities, |place, new| (new.group, place));
    for group in entities.chunk_by_mut(|a, b| a.2.group == b.2.group) {
        let key = group.iter().fold(0, |sum: u64, (.., new)| sum.wrapping_add(new.pose_hash));
        group.iter_mut().for_each(|(.., new)| new.group = key);
    }
    sort(entities, |place, new| (new.group, place));
    (0..).zip(&mut *entities).for_each(|(serial, (.., new))| new.serial = serial);
    if has_despawned() {
        sort(entities, |_, new| (new.pose_hash, new.serial));
    }
}

impl SimState {
    /// Gives a trace to each entity of the user's that has gained a pose since the last step.
    pub(crate) fn track_new_entities(&mut self, entities: &mut NewEntities, left_out: &[TypeId]) {
        self.registry.has_uncounted_parent =
            self.registry.has_uncounted_parent && self.has_parent_that_cannot_be_traced();
        if archetypes_with::<Pose>(&self.world).any(is_new) {
            self.list_new_entities(entities, left_out);
            self.insert_traces(entities);
        }
        let free = archetypes_with::<Trace>(&self.world).filter(|at| Kind::of(at) == Kind::Free);
        let count = free.map(|archetype| u64::from(archetype.len())).sum();
        self.game.census = Census { count, last_serial: self.game.serials };
        self.game.spawn_order.is_noted = false;
    }

    fn list_new_entities(&self, entities: &mut NewEntities, left_out: &[TypeId]) {
        let mut query = self.world.query::<(Entity, &Pose)>().without::<Or<&Trace, Stored<'_>>>();
        let mut rows = query.iter();
        for archetype in archetypes_with::<Pose>(&self.world).filter(|archetype| is_new(archetype))
        {
            let group = component_set(archetype, left_out);
            for (entity, pose) in rows.by_ref().take(archetype.len() as usize) {
                entities.push((entity, 0, NewEntity::new(pose, group, entities.len())));
            }
        }
        sort_new_entities(entities, &self.game.spawn_order, || {
            self.game.census.has_losses(self.world.query::<&Trace>().without::<Stored<'_>>().iter())
        });
    }

    fn insert_traces(&mut self, entities: &mut NewEntities) {
        let first = self.game.serials + 1;
        (first..).zip(&mut *entities).for_each(|(order, (_, place, _))| *place = order);
        // Inserting in the order of spawning leaves the rows of the user's queries in that order.
        sort(entities, |_, new| (new.serial, 0));
        for (entity, checksum_order, _) in entities.drain(..) {
            let trace = self.new_trace(self.written_pose(entity).unwrap_or(Pose::LOST));
            known_to_exist(self.world.insert_one(entity, Trace { checksum_order, ..trace }));
            self.note_change_of_kind(entity);
        }
    }

    /// The user can take a parent's pose away before its first step, and then it gets no trace.
    fn has_parent_that_cannot_be_traced(&self) -> bool {
        let is_bare = |at: &Archetype| !at.is_empty() && !at.has::<Pose>() && is_new(at);
        self.world.archetypes().any(is_bare)
            && self.parent_links().any(|(_, parent)| !self.world.satisfies::<&Pose>(parent))
    }
}
