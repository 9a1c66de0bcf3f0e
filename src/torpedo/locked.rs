//! The entities that torpedoes are locked on, in a list small enough for the cache.

use glam::Vec3;
use hecs::Entity;

use super::Homing;

const UNLISTED: u32 = u32::MAX;

/// A target as a substep begins.
#[derive(Clone, Copy)]
pub(crate) struct TargetMotion {
    pub position: Vec3,
    pub velocity: Vec3,
}

/// The list may also hold entities that no torpedo is locked on any more.
#[derive(Default)]
pub(crate) struct LockedTargets {
    /// `None` for an entity that is gone.
    entities: Vec<Option<Entity>>,
    /// Each entity's index in the list, by its id.
    indices: Vec<u32>,
    /// The length beyond which the list is rebuilt, to drop the entries that are not needed.
    rebuild_at: usize,
}

// A derived `clone_from` would not reuse memory.
impl Clone for LockedTargets {
    fn clone(&self) -> Self {
        Self { entities: self.entities.clone(), indices: self.indices.clone(), ..*self }
    }

    fn clone_from(&mut self, Self { entities, indices, rebuild_at }: &Self) {
        self.entities.clone_from(entities);
        self.indices.clone_from(indices);
        self.rebuild_at = *rebuild_at;
    }
}

impl LockedTargets {
    pub fn entities(&self) -> &[Option<Entity>] {
        &self.entities
    }

    pub fn capacity(&self) -> usize {
        self.entities.capacity()
    }

    #[inline]
    pub fn index_of(&self, entity: Entity) -> Option<usize> {
        let index = *self.indices.get(entity.id() as usize)? as usize;
        (*self.entities.get(index)? == Some(entity)).then_some(index)
    }

    /// Returns an entity's index, after adding it if it is not listed.
    pub(super) fn insert(&mut self, entity: Entity) -> u32 {
        /// No world has so many ids. A larger one, such as `Entity::DANGLING`, must not size the table.
        const MOST_IDS: usize = 1 << 26;
        self.index_of(entity).unwrap_or_else(|| {
            let id = entity.id() as usize;
            let index = self.entities.len();
            if id < MOST_IDS {
                self.indices.resize(self.indices.len().max(id + 1), UNLISTED);
                self.indices[id] = index as u32;
            }
            self.entities.push(Some(entity));
            index
        }) as u32
    }

    pub(super) fn rebuild(&mut self, torpedoes: &mut [Homing]) {
        self.entities.clear();
        for homing in torpedoes {
            homing.target_index = homing.target.map_or(0, |target| self.insert(target));
        }
        self.rebuild_at = 2 * self.entities.len() + 64;
        self.entities.reserve(self.rebuild_at + 64);
    }

    pub(super) fn needs_rebuild(&self) -> bool {
        self.entities.len() > self.rebuild_at
    }

    /// Marks as gone the entities that have no motion, and tells whether there were any.
    pub(super) fn forget_missing(&mut self, motions: &[Option<TargetMotion>]) -> bool {
        let missing = self.entities.iter_mut().zip(motions).filter(|(_, motion)| motion.is_none());
        missing.filter_map(|(entity, _)| entity.take()).count() > 0
    }
}
