//! The entities that torpedoes are locked on, in a list small enough for the cache.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use hecs::Entity;

use crate::lanes::{Column, Group, Lanes, V3};

/// A target as a substep begins. All zeros stand for one that is gone, or has lost its pose.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct TargetMotion {
    pub position: Vec3,
    /// That of its `Target`, or else 1.
    pub signature: f32,
    pub velocity: Vec3,
    pub flags: u32,
}

impl TargetMotion {
    pub const EXISTS: u32 = 1;
    pub const HAS_TARGET_COMPONENT: u32 = 2;

    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    /// The positions and the velocities of the targets that a group's lanes of `indices` name.
    #[inline(always)]
    pub(super) fn gather<L: Lanes>(
        at: Group<L>,
        motions: &[Self],
        indices: &Column,
    ) -> [V3<L::Float>; 2] {
        let rows: &[[[f32; 4]; 2]] = bytemuck::cast_slice(motions);
        let indices = &indices.0[at.first()..][..L::WIDTH];
        let [x, y, z, _] = at.lanes.transpose(
            #[inline(always)]
            |lane| rows[indices[lane].to_bits() as usize][0],
        );
        let position = V3::new(x, y, z);
        let [x, y, z, _] = at.lanes.transpose(
            #[inline(always)]
            |lane| rows[indices[lane].to_bits() as usize][1],
        );
        [position, V3::new(x, y, z)]
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct LockedTarget {
    /// `None` for an entity that is gone.
    pub entity: Option<Entity>,
    /// How often it has been teleported since the last step.
    pub(super) jumps: u16,
    /// Whether some lock on it may have been made by a seeker.
    pub(super) was_found: bool,
}

impl LockedTarget {
    /// Whether any lock on this target may have to end.
    pub(super) fn is_in_doubt(&self, motion: &TargetMotion) -> bool {
        let is_gone = self.entity.is_some() && !motion.has(TargetMotion::EXISTS);
        is_gone
            || self.jumps > 0
            || self.was_found && !motion.has(TargetMotion::HAS_TARGET_COMPONENT)
    }
}

/// The list may also hold entities that no torpedo is locked on any more. Its first entry is unused, so
/// that an index of 0 can mean no target.
#[derive(Default)]
pub(crate) struct LockedTargets {
    pub list: Vec<LockedTarget>,
    /// Each entity's index in the list, by its id.
    indices: Vec<u32>,
    /// The length beyond which the list is rebuilt, to drop the entries that are not needed.
    rebuild_at: usize,
}

// A derived `clone_from` would not reuse memory.
impl Clone for LockedTargets {
    fn clone(&self) -> Self {
        Self { list: self.list.clone(), indices: self.indices.clone(), ..*self }
    }

    fn clone_from(&mut self, Self { list, indices, rebuild_at }: &Self) {
        self.list.clone_from(list);
        self.indices.clone_from(indices);
        self.rebuild_at = *rebuild_at;
    }
}

impl LockedTargets {
    #[inline]
    pub fn index_of(&self, entity: Entity) -> Option<usize> {
        let index = *self.indices.get(entity.id() as usize)? as usize;
        (self.list.get(index)?.entity == Some(entity)).then_some(index)
    }

    /// Returns an entity's index, after adding it if it is not listed.
    pub(super) fn insert(&mut self, entity: Entity, is_found: bool) -> usize {
        /// No world has so many ids. A larger one, such as `Entity::DANGLING`, must not size the table.
        const MOST_IDS: usize = 1 << 26;
        let index = self.index_of(entity).unwrap_or_else(|| {
            let id = entity.id() as usize;
            let index = self.list.len().max(1);
            if id < MOST_IDS {
                self.indices.resize(self.indices.len().max(id + 1), 0);
                self.indices[id] = index as u32;
            }
            self.list.resize(index + 1, LockedTarget::default());
            self.list[index].entity = Some(entity);
            index
        });
        self.list[index].was_found |= is_found;
        index
    }

    pub fn note_jump(&mut self, entity: Entity) {
        if let Some(index) = self.index_of(entity) {
            self.list[index].jumps = self.list[index].jumps.saturating_add(1);
        }
    }

    pub(super) fn needs_rebuild(&self) -> bool {
        self.list.len() > self.rebuild_at
    }

    /// Empties the list, and has `refill` insert the targets that are still needed.
    pub(super) fn rebuild(&mut self, refill: impl FnOnce(&mut Self)) {
        self.list.clear();
        refill(self);
        self.rebuild_at = 2 * self.list.len() + 64;
        self.list.reserve(self.rebuild_at + 64);
    }
}
