//! Spawning and despawning, and catching up with what the user has done to the world.

use hecs::{Archetype, DynamicBundle, Entity, World};

use super::SimState;
use super::bridge::count_rows;
use super::registry::{Kind, Registry};
use super::still::Still;
use crate::component::{IsCamera, Trace};
use crate::error::{Result, check_count};
use crate::limits::MAX_OTHER_ENTITIES;
use crate::pose::Pose;

impl SimState {
    /// Refuses `more` entities, other than torpedoes and cameras, that would pass the limit or not fit in memory.
    pub(crate) fn check_room(&mut self, more: usize) -> Result<()> {
        let exempt = self.cameras.store.len() + 2 * self.game.torpedoes.store.len();
        let others = (self.world.len() as usize).saturating_sub(exempt);
        check_count("entities", others + more, MAX_OTHER_ENTITIES)?;
        self.bubbles.emitters.check_room_for_one()?;
        self.memory.others.ensure(others + more)
    }

    pub(crate) fn spawn(&mut self, components: impl DynamicBundle) -> Entity {
        self.queries.clear();
        let entity = self.ids.spawn(&mut self.world, components);
        self.drop_last_holder(entity);
        entity
    }

    pub(crate) fn spawn_camera(&mut self) -> Entity {
        let entity = self.ids.spawn_on_idle_id(&mut self.world, (Pose::default(), IsCamera));
        self.drop_last_holder(entity);
        entity
    }

    /// Notes that an entity has come to be, or ceased to be, one that no step moves.
    pub(crate) fn note_change_of_kind(&mut self, entity: Entity) {
        self.queries.clear();
        if self.world.satisfies::<Still<'_>>(entity) {
            self.still.mark_stale();
        }
    }

    /// The world, for the user to change.
    pub(crate) fn borrow_world(&mut self) -> &mut World {
        self.ids.note_peak(&self.world);
        self.ids.give_back(&mut self.world);
        self.game.spawn_order.note(&self.world);
        self.registry.mark_borrowed();
        self.queries.clear();
        &mut self.world
    }

    /// Frees the slots of the last entity to have this id, which the user may have despawned since
    /// the last step.
    pub(crate) fn drop_last_holder(&mut self, entity: Entity) {
        if self.registry.was_borrowed {
            // The old entity will no longer show as missing in the counts, but its riders must
            // still be found.
            self.registry.has_uncounted_parent |= self.free_slots(entity.id());
        }
    }

    /// Empties `to_despawn`, despawning each entity in it with all that rides on it.
    pub(crate) fn despawn_all(&mut self, to_despawn: &mut Vec<Entity>) {
        self.ids.note_peak(&self.world);
        while let Some(entity) = to_despawn.pop() {
            self.push_riders(entity, to_despawn);
            let is_traced = self.world.satisfies::<&Trace>(entity);
            if is_traced && self.world.satisfies::<Still<'_>>(entity) {
                self.still.mark_stale();
            }
            self.queries.clear();
            let is_stored = self.kind(entity).is_some_and(|kind| kind != Kind::Free);
            if self.world.despawn(entity).is_ok() || is_stored {
                self.registry.traced = self.registry.traced.saturating_sub(is_traced.into());
                // A slot that was not this entity's was left by the last holder of its id, whose
                // riders remain.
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
    pub(crate) fn link_rider(&mut self, parent: Entity, child: Entity) {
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
        if !std::mem::take(&mut self.registry.was_borrowed) {
            return;
        }
        self.world.flush();
        self.ids.note_peak(&self.world);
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

    /// Rebuilds the registry, after the state has been replaced.
    pub(crate) fn rebuild_registry(&mut self) {
        let mut riders = std::mem::take(&mut self.registry.riders);
        riders.clear();
        self.parent_links().for_each(|(child, parent)| riders.link(child.id(), parent.id()));
        self.registry = Registry::default();
        self.registry.riders = riders;
        self.registry.has_uncounted_parent = true;
        self.queries.clear();
        self.registry.mark_borrowed();
    }
}
