//! The entities that torpedoes are locked on, in a list small enough for the cache.

use glam::Vec3;
use hecs::Entity;

use super::Homing;

const UNLISTED: u32 = u32::MAX;

/// A target as a step begins.
#[derive(Clone, Copy, Default)]
pub(crate) struct TargetMotion {
    pub position: Vec3,
    pub velocity: Vec3,
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// `None` once it is gone.
    entity: Option<Entity>,
    pub quarry: TargetMotion,
}

/// It may list entities that no torpedo is locked on any more.
#[derive(Default)]
pub(crate) struct LockedTargets {
    pub(super) entries: Vec<Entry>,
    /// The place of each entity in the list, by its id.
    places: Vec<u32>,
    /// Which entries have been set for this step.
    is_seen: Vec<bool>,
    /// The length at which it is worth dropping the entries that are not needed.
    untidy_at: usize,
}

/// By hand, as a derived `clone_from` would not reuse memory.
impl Clone for LockedTargets {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, Self { entries, places, is_seen, untidy_at }: &Self) {
        self.entries.clone_from(entries);
        self.places.clone_from(places);
        self.is_seen.clone_from(is_seen);
        self.untidy_at = *untidy_at;
    }
}

impl LockedTargets {
    #[inline]
    fn place(&self, entity: Entity) -> Option<usize> {
        let place = *self.places.get(entity.id() as usize)? as usize;
        (self.entries.get(place)?.entity == Some(entity)).then_some(place)
    }

    /// An entity's place, which it is given if it has none.
    pub(super) fn enter(&mut self, entity: Entity) -> u32 {
        /// An id that no world reaches is of a target that never was, and needs no place in the table.
        const MOST_IDS: usize = 1 << 26;
        self.place(entity).unwrap_or_else(|| {
            let (id, place) = (entity.id() as usize, self.entries.len());
            if id < MOST_IDS {
                self.places.resize(self.places.len().max(id + 1), UNLISTED);
                self.places[id] = place as u32;
            }
            self.entries.push(Entry { entity: Some(entity), quarry: TargetMotion::default() });
            self.is_seen.push(false);
            place
        }) as u32
    }

    pub(super) fn rebuild(&mut self, guides: &mut [Homing]) {
        self.entries.clear();
        self.is_seen.clear();
        for guide in guides {
            guide.quarry = guide.target.map_or(0, |target| self.enter(target));
        }
        self.untidy_at = 2 * self.entries.len() + 64;
        self.entries.reserve(self.untidy_at + 64);
        self.is_seen.reserve(self.untidy_at + 64);
    }

    pub(super) fn is_untidy(&self) -> bool {
        self.entries.len() > self.untidy_at
    }

    /// Sets where an entity is for this step, if it is listed.
    #[inline]
    pub fn see(&mut self, entity: Entity, quarry: impl FnOnce() -> TargetMotion) {
        if let Some(place) = self.place(entity) {
            (self.entries[place].quarry, self.is_seen[place]) = (quarry(), true);
        }
    }

    /// Sets the rest from `find`, which gives `None` for what is gone, and tells whether any has gone.
    pub fn see_the_rest(&mut self, find: impl Fn(Entity) -> Option<TargetMotion>) -> bool {
        let mut has_lost_any = false;
        for (entry, is_seen) in self.entries.iter_mut().zip(&mut self.is_seen) {
            if let Some(entity) = entry.entity.filter(|_| !std::mem::take(is_seen)) {
                match find(entity) {
                    Some(quarry) => entry.quarry = quarry,
                    None => (entry.entity, has_lost_any) = (None, true),
                }
            }
        }
        has_lost_any
    }

    pub(super) fn has_lost(&self, guide: &Homing) -> bool {
        guide.target.is_some() && self.entries[guide.quarry as usize].entity.is_none()
    }
}
