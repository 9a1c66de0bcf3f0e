//! Spawning and despawning, and catching up with what the user has done to the world.

use hecs::{Archetype, DynamicBundle, Entity};

use super::bridge::{archetypes_with, count_rows};
use super::registry::{Kind, Registry, Stored};
use super::{SimState, known_to_exist};
use crate::component::Trace;
use crate::error::{Result, check_count};
use crate::limits::MAX_OTHER_ENTITIES;
use crate::pose::Pose;
use crate::random::hash_floats;

impl SimState {
    pub(crate) fn check_room(&self, more: usize) -> Result<()> {
        let exempt = self.cameras.store.len() + 2 * self.game.torpedoes.store.len();
        let others = (self.world.len() as usize).saturating_sub(exempt);
        check_count("entities", others + more, MAX_OTHER_ENTITIES)
    }

    pub(crate) fn spawn(&mut self, components: impl DynamicBundle) -> Entity {
        let entity = self.world.spawn(components);
        self.drop_last_holder(entity);
        entity
    }

    /// Spawns a camera. A restore of gameplay leaves cameras alone and brings back what has been
    /// despawned, so a camera must not take an id that something in a snapshot had.
    ///
    /// It takes one that was never used, until so many are free that some have lain idle for long.
    pub(crate) fn spawn_on_idle_id(&mut self, turn: u64, components: impl DynamicBundle) -> Entity {
        const PLENTY: usize = 4096;
        self.world.flush();
        // hecs takes ids from the end of its list. A restore puts unused ones at the start.
        let is_unused = |entity: &Entity| crate::ids::generation(*entity) == 1;
        let unused = self.world.freelist().take_while(is_unused).count();
        let used = self.world.freelist().len() - unused;
        let idle = || self.world.freelist().nth(unused + turn as usize % (PLENTY / 4));
        let entity = if let Some(idle) = (used >= PLENTY).then(idle).flatten() {
            self.world.spawn_at(idle, components);
            idle
        } else if used == 0 {
            self.world.spawn(components)
        } else {
            let mut free: Vec<Entity> = self.world.freelist().collect();
            let lowest_unused = unused.checked_sub(1).map(|index| free.remove(index));
            self.world.set_freelist(lowest_unused.as_slice());
            let entity = self.world.spawn(components);
            self.world.set_freelist(&free);
            entity
        };
        self.drop_last_holder(entity);
        entity
    }

    /// The last holder of an entity's id may have been despawned by the user since the last step.
    pub(crate) fn drop_last_holder(&mut self, entity: Entity) {
        if self.registry.was_lent {
            // It will no longer show as missing, but what rode on it must still be found.
            self.registry.has_uncounted_parent |= self.free_slots(entity.id());
        }
    }

    /// Empties `doomed`, despawning each entity in it with all that rides on it.
    pub(crate) fn despawn_all(&mut self, doomed: &mut Vec<Entity>) {
        while let Some(entity) = doomed.pop() {
            self.push_riders(entity, doomed);
            let is_traced = self.world.satisfies::<&Trace>(entity);
            let is_stored = self.kind(entity).is_some_and(|kind| kind != Kind::Free);
            if self.world.despawn(entity).is_ok() || is_stored {
                self.registry.traced = self.registry.traced.saturating_sub(is_traced.into());
                // A slot that was not its own was left by the last holder of its id, whose riders remain.
                self.registry.has_uncounted_parent |= self.free_slots(entity.id()) && !is_stored;
            }
        }
    }

    /// Removes an id from every store, and tells whether it was in any.
    pub(crate) fn free_slots(&mut self, id: u32) -> bool {
        self.registry.riders.unlink(id);
        Kind::STORED.into_iter().fold(false, |any, kind| self.free_slot(kind, id) | any)
    }

    pub(crate) fn free_slot(&mut self, kind: Kind, id: u32) -> bool {
        let Some(slot) = self.slots(kind).and_then(|slots| slots.slot_of_id(id)) else {
            return false;
        };
        match kind {
            Kind::Torpedo => self.game.torpedoes.remove(slot),
            Kind::Submarine => drop(self.game.submarines.store.remove(slot)),
            Kind::Camera => drop(self.cameras.store.remove(slot)),
            Kind::Emitter => self.bubbles.remove_emitter(slot),
            Kind::Field => drop(self.bubbles.fields.remove(slot)),
            Kind::Attached => self.game.attachments.remove(slot),
            Kind::Free => {}
        }
        true
    }

    /// Notes that `child` now rides on `parent`.
    pub(crate) fn adopt(&mut self, parent: Entity, child: Entity) {
        self.registry.riders.link(child.id(), parent.id());
        self.registry.has_uncounted_parent |=
            self.kind(parent) == Some(Kind::Free) && !self.world.satisfies::<&Trace>(parent);
    }

    /// The trace of an entity that is about to be given one.
    pub(crate) fn new_trace(&mut self, pose: Pose) -> Trace {
        self.registry.traced += 1;
        Trace::new(self.game.next_serial(), pose)
    }

    /// Frees the slots of entities that the user has despawned, and despawns what rode on them.
    ///
    /// A user cannot make a marker or a trace, so counting them shows whether anything has gone.
    pub(crate) fn sync_with_world(&mut self, gone: &mut Vec<Entity>) {
        if !std::mem::take(&mut self.registry.was_lent) {
            return;
        }
        self.world.flush();
        let traced = count_rows::<Trace>(&self.world);
        let mut may_have_orphans = std::mem::replace(&mut self.registry.traced, traced) != traced;
        may_have_orphans |= self.registry.has_uncounted_parent;

        for kind in Kind::STORED {
            let owners = self.owners(kind);
            let marked = self.world.archetypes().filter(|archetype| kind.marks(archetype));
            if marked.map(Archetype::len).sum::<u32>() as usize != owners.len() {
                gone.extend(owners.iter().filter(|&&owner| !kind.is_marked(&self.world, owner)));
            }
        }
        may_have_orphans |= !gone.is_empty();
        gone.drain(..).rev().for_each(|entity| _ = self.free_slots(entity.id()));
        if may_have_orphans {
            let orphans = self.parent_links().filter(|&(_, parent)| !self.world.contains(parent));
            gone.extend(orphans.map(|(child, _)| child));
        }
        self.despawn_all(gone);
    }

    /// The user can take a parent's pose away before its first step, and then it gets no trace.
    fn has_parent_that_cannot_be_traced(&self) -> bool {
        let is_bare = |at: &Archetype| !at.is_empty() && !at.has::<Pose>() && is_new(at);
        self.world.archetypes().any(is_bare)
            && self.parent_links().any(|(_, parent)| !self.world.satisfies::<&Pose>(parent))
    }

    /// Gives a trace to each entity of the user's that has come by a pose since the last step.
    pub(crate) fn track_new_entities(&mut self, newcomers: &mut Vec<Entity>) {
        self.registry.has_uncounted_parent =
            self.registry.has_uncounted_parent && self.has_parent_that_cannot_be_traced();
        if !archetypes_with::<Pose>(&self.world).any(is_new) {
            return;
        }

        let mut runs = smallvec::SmallVec::<[(u64, std::ops::Range<usize>); 8]>::new();

        let untraced = self.world.query_mut::<Entity>().with::<&Pose>().without::<&Trace>();
        newcomers.extend(untraced.without::<Stored<'_>>());
        for archetype in archetypes_with::<Pose>(&self.world).filter(|at| is_new(at)) {
            let first = runs.last().map_or(0, |run| run.1.end);
            runs.push((arrival_key(archetype), first..first + archetype.len() as usize));
        }
        runs.sort_by_key(|run| run.0);
        for entity in runs.into_iter().flat_map(|run| run.1).map(|row| newcomers[row]) {
            let trace = self.new_trace(self.written_pose(entity).unwrap_or(Pose::LOST));
            known_to_exist(self.world.insert_one(entity, trace));
        }
        newcomers.clear();
    }

    /// Works out the registry again, after the state has been replaced.
    pub(crate) fn rebuild_registry(&mut self) {
        let mut riders = std::mem::take(&mut self.registry.riders);
        riders.clear();
        self.parent_links().for_each(|(child, parent)| riders.link(child.id(), parent.id()));
        self.registry = Registry { riders, has_uncounted_parent: true, ..Registry::default() };
        self.registry.lend();
    }
}

fn is_new(archetype: &Archetype) -> bool {
    !archetype.has::<Trace>() && Kind::of(archetype) == Kind::Free
}

/// Newcomers are taken in the order of their rows, and their archetypes in the order of this key:
/// the order of archetypes in a world depends on its past, and that of ids on its effects.
fn arrival_key(archetype: &Archetype) -> u64 {
    archetype.get::<&Pose>().map_or(0, |poses| arrival_key_of(&poses))
}

pub(crate) fn arrival_key_of(poses: &[Pose]) -> u64 {
    poses.first().filter(|pose| pose.is_usable()).map_or(0, |pose| hash_floats(0, pose.floats()))
}
