//! What kind each entity is, and where in the stores it is.

use std::any::TypeId;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;
use hecs::{Archetype, Entity, Or, World};

use super::SimState;
use super::hierarchy::riders::Riders;
use crate::component::{
    IsAttached, IsCamera, IsSubmarine, IsTorpedo, Mounted, MountedField, Spin, Velocity,
};
use crate::error::Error;
use crate::store::Store;

/// What moves an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Torpedo,
    Submarine,
    Camera,
    /// An emitter that something follows or rides on is in the store of attachments too.
    Emitter,
    Field,
    Attached,
    /// A body, or an entity of the user's: it has a slot in no store.
    Free,
}

impl Kind {
    /// The kinds that have a store, in order of precedence.
    pub const STORED: [Self; 6] =
        [Self::Torpedo, Self::Submarine, Self::Camera, Self::Emitter, Self::Field, Self::Attached];

    pub fn of(archetype: &Archetype) -> Self {
        Self::STORED.into_iter().find(|kind| kind.marks(archetype)).unwrap_or(Self::Free)
    }

    /// The component that every entity of this kind has. No entity has that of [`Kind::Free`].
    pub fn marker(self) -> TypeId {
        match self {
            Self::Torpedo => TypeId::of::<IsTorpedo>(),
            Self::Submarine => TypeId::of::<IsSubmarine>(),
            Self::Camera => TypeId::of::<IsCamera>(),
            Self::Emitter => TypeId::of::<Mounted>(),
            Self::Field => TypeId::of::<MountedField>(),
            Self::Attached => TypeId::of::<IsAttached>(),
            Self::Free => TypeId::of::<Self>(),
        }
    }

    pub fn marks(self, archetype: &Archetype) -> bool {
        archetype.has_dynamic(self.marker())
    }

    pub fn is_marked(self, world: &World, entity: Entity) -> bool {
        match self {
            Self::Torpedo => world.satisfies::<&IsTorpedo>(entity),
            Self::Submarine => world.satisfies::<&IsSubmarine>(entity),
            Self::Camera => world.satisfies::<&IsCamera>(entity),
            Self::Emitter => world.satisfies::<&Mounted>(entity),
            Self::Field => world.satisfies::<&MountedField>(entity),
            Self::Attached => world.satisfies::<&IsAttached>(entity),
            Self::Free => false,
        }
    }
}

/// A query filter that matches every entity whose kind is not [`Kind::Free`].
pub(crate) type Stored<'a> = Or<Or<&'a IsTorpedo, &'a IsSubmarine>, Or<&'a IsCamera, Rider<'a>>>;
type Rider<'a> = Or<Or<&'a Mounted, &'a MountedField>, &'a IsAttached>;
/// A query filter that matches every entity that a step can move.
pub(crate) type MovedBySteps<'a> = Or<Stored<'a>, Or<&'a Velocity, &'a Spin>>;

/// An entity's kind, and its slot in the store of that kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    pub kind: Kind,
    pub slot: usize,
}

/// Indexes and flags about the world that are derived from the state. A restore rebuilds them.
#[derive(Default)]
pub(crate) struct Registry {
    pub riders: Riders,
    /// Whether the user has borrowed the world mutably since the stores were last checked against
    /// it.
    pub was_borrowed: bool,
    /// Whether the user has borrowed the world at all since the last step began. hecs lets components be
    /// written through a shared borrow.
    was_shared: AtomicBool,
    /// The number of steps since anything other than a step could have moved an entity.
    pub undisturbed_steps: u8,
    /// Whether anything other than a step could have moved an entity since the emitters last ran.
    pub have_parents_moved: bool,
    /// The number of entities that have a [`Trace`], if the user has despawned none.
    pub traced: usize,
    /// Whether some parent has neither a marker nor a trace, so that counting would not show that
    /// it has been despawned.
    pub has_uncounted_parent: bool,
}

impl Registry {
    pub fn mark_borrowed(&mut self) {
        self.was_borrowed = true;
        self.mark_shared();
    }

    pub fn mark_shared(&self) {
        // Reading first keeps threads that share the world from contending for the cache line.
        if !self.was_shared.load(Relaxed) {
            self.was_shared.store(true, Relaxed);
        }
    }

    /// What the user can have done to the world since the last step began.
    pub fn loan(&self) -> Loan {
        match (self.was_borrowed, self.was_shared.load(Relaxed)) {
            (true, _) => Loan::Exclusive,
            (false, true) => Loan::Shared,
            (false, false) => Loan::None,
        }
    }

    /// Notes, as a step begins, that the user may have written any component since the last.
    pub fn begin_step(&mut self) {
        if std::mem::take(self.was_shared.get_mut()) {
            self.undisturbed_steps = 0;
            self.have_parents_moved = true;
        }
    }
}

/// How the user has borrowed the world.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Loan {
    None,
    /// Components may have been written.
    Shared,
    /// Entities and components may have come and gone too.
    Exclusive,
}

/// The part of a store that does not depend on what it holds.
pub(crate) trait Slots {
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

impl SimState {
    #[inline]
    pub(crate) fn slots(&self, kind: Kind) -> Option<&dyn Slots> {
        match kind {
            Kind::Torpedo => Some(&self.game.torpedoes.store),
            Kind::Submarine => Some(&self.game.submarines.store),
            Kind::Camera => Some(&self.cameras.store),
            Kind::Emitter => Some(&self.bubbles.emitters),
            Kind::Field => Some(&self.bubbles.fields),
            Kind::Attached => Some(&self.game.attachments.store),
            Kind::Free => None,
        }
    }

    /// The entities in the store of a kind, by slot.
    pub(crate) fn owners(&self, kind: Kind) -> &[Entity] {
        self.slots(kind).map_or(&[], Slots::owners)
    }

    /// An entity's slot in the store of a kind, unless the user has despawned it since the last step.
    #[inline]
    pub(crate) fn slot(&self, kind: Kind, entity: Entity) -> Option<usize> {
        let slots = self.slots(kind)?;
        let slot = slots.slot_of_id(entity.id()).filter(|&slot| slots.owners()[slot] == entity)?;
        (!self.registry.was_borrowed || kind.is_marked(&self.world, entity)).then_some(slot)
    }

    /// `None` if the entity is gone.
    pub(crate) fn locate(&self, entity: Entity) -> Option<Location> {
        let stored = |kind| Some(Location { kind, slot: self.slot(kind, entity)? });
        let free = || self.world.contains(entity).then_some(Location { kind: Kind::Free, slot: 0 });
        Kind::STORED.into_iter().find_map(stored).or_else(free)
    }

    /// The error for an `entity`, given as `field`, that is not what a call `expected`.
    pub(crate) fn wrong_entity(
        &self,
        entity: Entity,
        field: &'static str,
        expected: &'static str,
    ) -> Error {
        Error::WrongEntity { field, expected, is_despawned: !self.world.contains(entity) }
    }

    pub(crate) fn kind(&self, entity: Entity) -> Option<Kind> {
        self.locate(entity).map(|location| location.kind)
    }
}
