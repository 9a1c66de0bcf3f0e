//! One copy of the solids that stand still, which snapshots and checksums share until any of them changes.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use hecs::World;

use super::components::ComponentTypes;
use super::tables::{Scope, SharedTable, StillCopy, Tables, is_shareable};
use crate::sim::world::SimState;

#[derive(Default)]
pub(crate) struct StillCopyCache(Mutex<Option<Arc<StillCopy>>>);

impl StillCopyCache {
    fn lock(&self) -> MutexGuard<'_, Option<Arc<StillCopy>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The copy of the still solids as they are now; `None` if there are none, or if they may have changed
    /// since the last step.
    pub fn get(&self, state: &SimState, types: &ComponentTypes) -> Option<Arc<StillCopy>> {
        if state.still.indexed.is_empty() {
            return None;
        }
        let version = state.still.version(&state.world, state.registry.loan())?;
        let mut cached = self.lock();
        let kept = cached
            .take()
            .filter(|copy| copy.version == version && has_same_rows(copy, &state.world, types));
        Some(
            cached.insert(kept.unwrap_or_else(|| Arc::new(copy_of(state, types, version)))).clone(),
        )
    }

    /// Whether the still solids are known to be as `tables` has them.
    pub fn matches(&self, state: &SimState, tables: &Tables) -> bool {
        let cached = self.lock();
        cached.as_ref().zip(tables.still.as_ref()).is_some_and(|(cached, theirs)| {
            Arc::ptr_eq(cached, theirs)
                && state.still.version(&state.world, state.registry.loan()) == Some(cached.version)
        })
    }
}

/// The user's components can reorder rows, and move them between archetypes, with no change to the solids.
fn has_same_rows(copy: &StillCopy, world: &World, types: &ComponentTypes) -> bool {
    let mut tables = copy.tables.iter();
    let mut shareable =
        world.archetypes().enumerate().filter(|(_, archetype)| is_shareable(archetype, types));
    shareable.all(|(index, archetype)| {
        tables
            .next()
            .is_some_and(|shared| shared.archetype == index && shared.ids == archetype.ids())
    }) && tables.next().is_none()
}

fn copy_of(state: &SimState, types: &ComponentTypes, version: u64) -> StillCopy {
    let mut copy = Tables::default();
    copy.capture(&state.world, &state.ids, types, Scope::StillSolids, None);
    let pairs = state.world.archetypes().zip(copy.list).enumerate();
    let tables = pairs.filter(|(_, (archetype, _))| is_shareable(archetype, types)).map(
        |(index, (archetype, table))| SharedTable {
            archetype: index,
            ids: archetype.ids().to_vec(),
            table,
        },
    );
    StillCopy { version, tables: tables.collect(), summary: OnceLock::new() }
}
