//! The state of a simulation, and the operations that keep its hecs world and its stores in agreement.
//!
//! `registry` says what each entity is, `hierarchy` what it rides on, and `motion` how it has moved.
//! `lifecycle` spawns and despawns, and notices what the user has done to the world. `bridge` copies
//! poses between the world and the stores. `shapes` gathers what can be hit, and `still` and
//! `query_index` keep indexes of that.

pub(super) mod bridge;
pub(super) mod cameras;
pub(super) mod faults;
pub(super) mod gameplay;
pub(super) mod hierarchy;
pub(crate) mod hull_parts;
pub(super) mod launch;
pub(super) mod lifecycle;
pub(super) mod memory;
pub(super) mod motion;
pub(super) mod new_entities;
pub(super) mod query_index;
pub(super) mod registry;
pub(super) mod replay;
pub(super) mod shapes;
pub(super) mod shows;
pub(super) mod still;

use std::fmt;

use hecs::World;

use crate::bubble::Bubbles;
use crate::camera::Cameras;
use crate::definition::Emitter;
use crate::ids::IdAllocator;
use crate::state::Interner;
use gameplay::Gameplay;
use memory::MemoryGuard;
use query_index::QueryCache;
use registry::Registry;
use replay::VisualClock;
use still::StillIndex;

/// Everything that a whole snapshot takes, with the indexes that are derived from it.
pub(crate) struct SimState {
    pub world: World,
    pub game: Gameplay,
    pub visuals: VisualClock,
    pub bubbles: Bubbles,
    pub cameras: Cameras,
    pub ids: IdAllocator,
    pub registry: Registry,
    pub still: StillIndex,
    pub queries: QueryCache,
    pub memory: MemoryGuard,
    pub emitter_settings: Interner<Emitter>,
}

/// Discards the outcome of a world call on an entity that is known to exist.
pub(crate) fn known_to_exist<T, E: fmt::Debug>(outcome: Result<T, E>) {
    debug_assert!(outcome.is_ok(), "{:?}", outcome.err());
}
