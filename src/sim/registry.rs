//! What each entity is: locating, spawning, despawning, and catching up with the user's changes.

use bytemuck::Pod;
use hecs::{Archetype, Component, DynamicBundle, Entity, Or, World};

use super::bridge::archetypes_with;
use super::riders::Riders;
use super::{Sim, known_to_exist};
use crate::component::{IsAttached, IsCamera, IsSubmarine, IsTorpedo, Mounted, Trace};
use crate::error::{Error, Result, check_count};
use crate::limits::MAX_OTHER_ENTITIES;
use crate::pose::Pose;
use crate::random::hash_floats;
use crate::store::Store;

/// What moves an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Torpedo,
    Submarine,
    Camera,
    /// One that something follows or rides on is in the store of attachments too.
    Emitter,
    Attached,
    /// A body, or an entity of the user's: it has a slot in no store.
    Free,
}

impl Kind {
    /// In order of precedence.
    pub const STORED: [Self; 5] =
        [Self::Torpedo, Self::Submarine, Self::Camera, Self::Emitter, Self::Attached];

    pub fn of(archetype: &Archetype) -> Self {
        Self::STORED.into_iter().find(|kind| kind.marks(archetype)).unwrap_or(Self::Free)
    }

    fn marks(self, archetype: &Archetype) -> bool {
        match self {
            Self::Torpedo => archetype.has::<IsTorpedo>(),
            Self::Submarine => archetype.has::<IsSubmarine>(),
            Self::Camera => archetype.has::<IsCamera>(),
            Self::Emitter => archetype.has::<Mounted>(),
            Self::Attached => archetype.has::<IsAttached>(),
            Self::Free => false,
        }
    }

    fn is_marked(self, world: &World, entity: Entity) -> bool {
        match self {
            Self::Torpedo => world.satisfies::<&IsTorpedo>(entity),
            Self::Submarine => world.satisfies::<&IsSubmarine>(entity),
            Self::Camera => world.satisfies::<&IsCamera>(entity),
            Self::Emitter => world.satisfies::<&Mounted>(entity),
            Self::Attached => world.satisfies::<&IsAttached>(entity),
            Self::Free => false,
        }
    }
}

/// An entity's kind, and its slot in the store of that kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Location {
    pub kind: Kind,
    pub slot: usize,
}

/// What is known about the world beside the state. A restore works it out again.
#[derive(Default)]
pub(super) struct Registry {
    pub riders: Riders,
    /// Whether the user has had the world since the stores were last checked against it.
    was_lent: bool,
    /// The steps since anything but a step can have moved an entity.
    pub undisturbed_steps: u8,
    /// The entities that have a [`Trace`], had the user despawned none.
    traced: usize,
    /// Whether something rides on an entity that is in no count, so that its going would not show.
    has_uncounted_parent: bool,
}

impl Registry {
    pub fn lend(&mut self) {
        (self.was_lent, self.undisturbed_steps) = (true, 0);
    }
}

/// The part of a store that does not depend on what it holds.
pub(super) trait Slots {
    fn owners(&self) -> &[Entity];
    fn slot_of_id(&self, id: u32) -> Option<usize>;
}

impl<Block: Pod, Hot, Cold> Slots for Store<Block, Hot, Cold> {
    fn owners(&self) -> &[Entity] {
        self.owners()
    }

    fn slot_of_id(&self, id: u32) -> Option<usize> {
        self.slot_of_id(id)
    }
}

impl Sim {
    #[inline]
    pub(super) fn slots(&self, kind: Kind) -> Option<&dyn Slots> {
        match kind {
            Kind::Torpedo => Some(&self.game.torpedoes.store),
            Kind::Submarine => Some(&self.game.submarines.store),
            Kind::Camera => Some(&self.cameras.store),
            Kind::Emitter => Some(&self.bubbles.emitters),
            Kind::Attached => Some(&self.game.attachments.store),
            Kind::Free => None,
        }
    }

    /// An entity's slot in the store of a kind, unless the user has despawned it since the last step.
    #[inline]
    pub(super) fn slot(&self, kind: Kind, entity: Entity) -> Option<usize> {
        let slots = self.slots(kind)?;
        let slot = slots.slot_of_id(entity.id()).filter(|&slot| slots.owners()[slot] == entity)?;
        (!self.registry.was_lent || kind.is_marked(&self.world, entity)).then_some(slot)
    }

    /// `None` if the entity is gone.
    pub(super) fn locate(&self, entity: Entity) -> Option<Location> {
        let stored = |kind| Some(Location { kind, slot: self.slot(kind, entity)? });
        let free = || self.world.contains(entity).then_some(Location { kind: Kind::Free, slot: 0 });
        Kind::STORED.into_iter().find_map(stored).or_else(free)
    }

    pub(super) fn kind(&self, entity: Entity) -> Option<Kind> {
        self.locate(entity).map(|location| location.kind)
    }

    pub(super) fn check_room(&self, more: usize) -> Result<()> {
        let exempt = self.cameras.store.len() + 2 * self.game.torpedoes.store.len();
        let others = (self.world.len() as usize).saturating_sub(exempt);
        check_count("entities", others + more, MAX_OTHER_ENTITIES)
    }

    pub(super) fn spawn(&mut self, components: impl DynamicBundle) -> Entity {
        let entity = self.world.spawn(components);
        self.drop_last_holder(entity);
        entity
    }

    /// Spawns a camera. A restore of gameplay leaves cameras alone and brings back what has been
    /// despawned, so a camera must not take an id that something in a snapshot had.
    ///
    /// It takes one that was never used, until so many are free that some have lain idle for long.
    pub(super) fn spawn_on_idle_id(&mut self, turn: u64, components: impl DynamicBundle) -> Entity {
        const PLENTY: usize = 4096;
        self.world.flush();
        // hecs takes ids from the end of its list. A restore puts unused ones at the start.
        let is_unused = |entity: &Entity| entity.to_bits().get() >> 32 == 1;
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
    pub(super) fn drop_last_holder(&mut self, entity: Entity) {
        if self.registry.was_lent {
            // It will no longer show as missing, but what rode on it must still be found.
            self.registry.has_uncounted_parent |= self.free_slots(entity.id());
        }
    }

    /// Removes an entity and all that rides on it. Its bubbles live on.
    pub fn despawn(&mut self, entity: Entity) -> Result<()> {
        if !self.world.contains(entity) {
            return Err(Error::WrongEntity { field: "entity", expected: "an entity that exists" });
        }
        self.entities.push(entity);
        self.despawn_listed();
        Ok(())
    }

    /// Despawns all that is in `self.entities`, with what rides on it.
    pub(super) fn despawn_listed(&mut self) {
        let mut doomed = std::mem::take(&mut self.entities);
        while let Some(entity) = doomed.pop() {
            self.push_riders(entity, &mut doomed);
            let is_traced = self.world.satisfies::<&Trace>(entity);
            let is_stored = self.kind(entity).is_some_and(|kind| kind != Kind::Free);
            if self.world.despawn(entity).is_ok() || is_stored {
                self.registry.traced = self.registry.traced.saturating_sub(is_traced.into());
                // A slot that was not its own was left by the last holder of its id, whose riders remain.
                self.registry.has_uncounted_parent |= self.free_slots(entity.id()) && !is_stored;
            }
        }
        self.entities = doomed;
    }

    /// Removes an id from every store, and tells whether it was in any.
    pub(super) fn free_slots(&mut self, id: u32) -> bool {
        self.registry.riders.unlink(id);
        Kind::STORED.into_iter().fold(false, |any, kind| self.free_slot(kind, id) | any)
    }

    pub(super) fn free_slot(&mut self, kind: Kind, id: u32) -> bool {
        let Some(slot) = self.slots(kind).and_then(|slots| slots.slot_of_id(id)) else {
            return false;
        };
        match kind {
            Kind::Torpedo => self.game.torpedoes.remove(slot),
            Kind::Submarine => drop(self.game.submarines.store.remove(slot)),
            Kind::Camera => drop(self.cameras.store.remove(slot)),
            Kind::Emitter => self.bubbles.remove_emitter(slot),
            Kind::Attached => self.game.attachments.remove(slot),
            Kind::Free => {}
        }
        true
    }

    /// Notes that `child` now rides on `parent`.
    pub(super) fn adopt(&mut self, parent: Entity, child: Entity) {
        self.registry.riders.link(child.id(), parent.id());
        self.registry.has_uncounted_parent |=
            self.kind(parent) == Some(Kind::Free) && !self.world.satisfies::<&Trace>(parent);
    }

    /// The attachments and emitters on an entity, in no fixed order.
    pub(super) fn riders(&self, parent: Entity) -> impl Iterator<Item = Entity> {
        let owner = |kind: Kind, id: u32| {
            let slots = self.slots(kind)?;
            Some(slots.owners()[slots.slot_of_id(id)?])
        };
        let ids = self.registry.riders.of(parent.id());
        ids.filter_map(move |id| owner(Kind::Emitter, id).or_else(|| owner(Kind::Attached, id)))
            .filter(move |&rider| self.parent(rider) == Some(parent))
    }

    /// Adds them to a list, in order of id.
    pub(super) fn push_riders(&self, parent: Entity, list: &mut Vec<Entity>) {
        let first = list.len();
        list.extend(self.riders(parent));
        list[first..].sort_unstable();
    }

    /// Every attachment and emitter, with its parent.
    pub(super) fn parent_links(&self) -> impl Iterator<Item = (Entity, Entity)> {
        let (emitters, attached) = (&self.bubbles.emitters, &self.game.attachments.store);
        let mounts = emitters.hot.iter().map(|mount| mount.parent.entity);
        let joints = attached.hot.iter().map(|joint| joint.parent);
        let children = emitters.owners().iter().chain(attached.owners()).copied();
        children.zip(mounts.chain(joints))
    }

    /// The trace of an entity that is about to be given one.
    pub(super) fn new_trace(&mut self, pose: Pose) -> Trace {
        self.registry.traced += 1;
        Trace::new(self.game.next_serial(), pose)
    }

    /// Frees the slots of entities that the user has despawned, and despawns what rode on them.
    ///
    /// A user cannot make a marker or a trace, so counting them shows whether anything has gone.
    pub(super) fn catch_up(&mut self) {
        if !std::mem::take(&mut self.registry.was_lent) {
            return;
        }
        self.world.flush();
        let traced = count_rows::<Trace>(&self.world);
        let mut may_have_orphans = std::mem::replace(&mut self.registry.traced, traced) != traced;
        may_have_orphans |= self.registry.has_uncounted_parent;
        let mut gone = std::mem::take(&mut self.entities);
        for kind in Kind::STORED {
            let owners = self.slots(kind).map_or(&[][..], Slots::owners);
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
        self.entities = gone;
        self.despawn_listed();
    }

    /// The user can take a parent's pose away before its first step, and then it gets no trace.
    fn has_parent_that_cannot_be_traced(&self) -> bool {
        let is_bare = |at: &Archetype| !at.is_empty() && !at.has::<Pose>() && is_new(at);
        self.world.archetypes().any(is_bare)
            && self.parent_links().any(|(_, parent)| !self.world.satisfies::<&Pose>(parent))
    }

    /// Gives a trace to each entity of the user's that has come by a pose since the last step.
    pub(super) fn enrol_newcomers(&mut self) {
        self.registry.has_uncounted_parent =
            self.registry.has_uncounted_parent && self.has_parent_that_cannot_be_traced();
        if !archetypes_with::<Pose>(&self.world).any(is_new) {
            return;
        }
        let mut newcomers = std::mem::take(&mut self.entities);
        let mut runs = smallvec::SmallVec::<[(u64, std::ops::Range<usize>); 8]>::new();
        type Stored<'a> = Or<Or<&'a IsTorpedo, &'a IsSubmarine>, Or<&'a IsCamera, Rider<'a>>>;
        type Rider<'a> = Or<&'a Mounted, &'a IsAttached>;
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
        self.entities = newcomers;
    }

    /// Works out the registry again, after the state has been replaced.
    pub(super) fn rebuild_registry(&mut self) {
        let mut riders = std::mem::take(&mut self.registry.riders);
        riders.clear();
        self.parent_links().for_each(|(child, parent)| riders.link(child.id(), parent.id()));
        self.registry = Registry { riders, has_uncounted_parent: true, ..Registry::default() };
        self.registry.lend();
    }
}

fn count_rows<T: Component>(world: &World) -> usize {
    archetypes_with::<T>(world).map(|archetype| archetype.len() as usize).sum()
}

fn is_new(archetype: &Archetype) -> bool {
    !archetype.has::<Trace>() && Kind::of(archetype) == Kind::Free
}

/// Newcomers are taken in the order of their rows, and their archetypes in the order of this key:
/// the order of archetypes in a world depends on its past, and that of ids on its effects.
fn arrival_key(archetype: &Archetype) -> u64 {
    archetype.get::<&Pose>().map_or(0, |poses| arrival_key_of(&poses))
}

pub(super) fn arrival_key_of(poses: &[Pose]) -> u64 {
    poses.first().filter(|pose| pose.is_usable()).map_or(0, |pose| hash_floats(0, pose.floats()))
}
