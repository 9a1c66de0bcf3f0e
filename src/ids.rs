//! The one file that relies on how hecs numbers its entities.
//!
//! hecs does not promise the structure of `Entity::to_bits`, nor the order of its list of free ids. The
//! tests here fail if a version within the bound in `Cargo.toml` changes either.

use std::collections::VecDeque;

use hecs::{DynamicBundle, Entity, World};

/// 1 for the first entity to have an id, and more for each later one.
pub(crate) fn generation(entity: Entity) -> u32 {
    (entity.to_bits().get() >> 32) as u32
}

/// `None` for generation 0, which no entity has.
pub(crate) fn entity(id: u32, generation: u32) -> Option<Entity> {
    Entity::from_bits(u64::from(generation) << 32 | u64::from(id))
}

/// A camera takes an id that has been used before only when there are this many more ids than
/// entities were ever alive at once.
const SPARE_IDS: usize = 16_384;
/// The longest list of free ids that [`SpawnOrder`] copies in each frame.
const MOST_REMEMBERED: usize = 2 * SPARE_IDS;

/// Chooses the ids of the simulation's own entities.
///
/// hecs keeps its free ids in a stack. After a restore, the ids that were unused at the time of the
/// snapshot lie at the bottom, lowest on top, so that they come in the order that new ids would.
///
/// To reach the bottom, the allocator takes the stack out of hecs. It gives the stack back before
/// the user can spawn.
#[derive(Default)]
pub(crate) struct IdAllocator {
    /// The part of the stack that has been taken out, from the bottom up.
    unused: Vec<Entity>,
    used: VecDeque<Entity>,
    /// The most entities that have been alive at once.
    pub peak: u32,
}

impl IdAllocator {
    fn holds_any(&self) -> bool {
        !self.unused.is_empty() || !self.used.is_empty()
    }

    pub fn note_peak(&mut self, world: &World) {
        self.peak = self.peak.max(world.len());
    }

    /// The whole stack, from the bottom up.
    pub fn free<'a>(&'a self, world: &'a World) -> impl Iterator<Item = Entity> + 'a {
        self.unused.iter().chain(&self.used).copied().chain(world.freelist())
    }

    /// How many ids are in use or free.
    pub fn total(&self, world: &World) -> usize {
        world.len() as usize + self.unused.len() + self.used.len() + world.freelist().len()
    }

    pub fn give_back(&mut self, world: &mut World) {
        if self.holds_any() {
            world.flush();
            self.unused.extend(self.used.drain(..).chain(world.freelist()));
            world.set_freelist(&self.unused);
            self.unused.clear();
        }
    }

    /// Spawns on the id at the top of the stack.
    pub fn spawn(&mut self, world: &mut World, components: impl DynamicBundle) -> Entity {
        if self.holds_any() && world.freelist().len() == 0 {
            world.flush();
            world.set_freelist(self.used.pop_back().or_else(|| self.unused.pop()).as_slice());
        }
        let entity = world.spawn(components);
        self.note_peak(world);
        entity
    }

    /// Spawns a camera. A restore of gameplay keeps the cameras and brings back despawned entities,
    /// so a camera must not take an id that an entity in a snapshot had.
    ///
    /// The camera therefore takes an id that has never been used. Once there are [`SPARE_IDS`] too
    /// many ids, it takes the one that has been free for longest, so that adding and removing
    /// cameras cannot use ever more.
    pub fn spawn_on_idle_id(
        &mut self,
        world: &mut World,
        components: impl DynamicBundle,
    ) -> Entity {
        world.flush();
        self.note_peak(world);
        let entity = self.idle_id(world);
        world.spawn_at(entity, components);
        self.note_peak(world);
        entity
    }

    fn idle_id(&mut self, world: &mut World) -> Entity {
        let total = self.total(world);
        let new = entity(total as u32, 1).unwrap_or(Entity::DANGLING);
        let has_spares = total > self.peak as usize + SPARE_IDS;
        let mut top = None;
        // These two common cases take no time, however long the stack is.
        if !self.holds_any() {
            if world.freelist().next().is_none_or(|bottom| generation(bottom) > 1 && !has_spares) {
                return new;
            }
            let next = world.spawn(());
            if generation(next) == 1 {
                return next;
            }
            top = Some(next);
        }
        for free in world.freelist().chain(top) {
            match generation(free) == 1 && self.used.is_empty() {
                true => self.unused.push(free),
                false => self.used.push_back(free),
            }
        }
        top.inspect(|&top| _ = world.despawn(top));
        let is_used_idle = self.used.len() + world.len() as usize > self.peak as usize + SPARE_IDS;
        let chosen = if is_used_idle { self.used.pop_front() } else { self.unused.pop() };
        world.set_freelist(chosen.as_slice());
        chosen.unwrap_or(new)
    }
}

/// The order in which the user's entities were spawned, as far as their ids tell it.
#[derive(Default)]
pub(crate) struct SpawnOrder {
    /// Whether `free` and `first_new_id` have been set since the last step.
    pub is_noted: bool,
    /// The stack of free ids that had been used before, and the first id that had never been used,
    /// when the user first borrowed the world after the last step.
    pub free: Vec<Entity>,
    pub first_new_id: u32,
}

// A derived `clone_from` would not reuse memory.
impl Clone for SpawnOrder {
    fn clone(&self) -> Self {
        Self { free: self.free.clone(), ..*self }
    }

    fn clone_from(&mut self, other: &Self) {
        self.free.clone_from(&other.free);
        self.is_noted = other.is_noted;
        self.first_new_id = other.first_new_id;
    }
}

impl SpawnOrder {
    /// Records the free ids. Call this before the user can spawn.
    pub fn note(&mut self, world: &World) {
        if !std::mem::replace(&mut self.is_noted, true) {
            let mut free = world.freelist().peekable();
            self.first_new_id = world.len() + free.len() as u32;
            while let Some(unused) = free.next_if(|&free| generation(free) == 1) {
                self.first_new_id = unused.id();
            }
            self.free.clear();
            if free.len() <= MOST_REMEMBERED {
                self.free.extend(free);
            }
        }
    }

    /// Sets each entity's place in the order of spawning, and tells whether all could be placed. An id
    /// that was freed and used again since the note gives no place. `entities` is left in another order.
    pub fn place<T>(&self, entities: &mut [(Entity, u64, T)]) -> bool {
        if !self.is_noted {
            return false;
        }
        entities.sort_unstable_by_key(|entry| entry.0);
        let mut left = entities.len();
        for (entity, place, _) in &mut *entities {
            if generation(*entity) == 1 && entity.id() >= self.first_new_id {
                *place = self.free.len() as u64 + u64::from(entity.id());
                left -= 1;
            }
        }
        for (place, free) in (0..).zip(self.free.iter().rev()) {
            if left > 0
                && let Ok(index) = entities.binary_search_by_key(free, |entry| entry.0)
            {
                entities[index].1 = place;
                left -= 1;
            }
        }
        left == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hecs_reuses_the_last_freed_id_first_with_the_next_generation() {
        let mut world = World::new();
        let spawned = [(); 3].map(|()| world.spawn(()));
        assert_eq!(spawned.map(Some), [0, 1, 2].map(|id| entity(id, 1)));
        [spawned[2], spawned[0]].into_iter().try_for_each(|gone| world.despawn(gone)).unwrap();
        assert!(world.freelist().map(Some).eq([entity(2, 2), entity(0, 2)]));
        assert_eq!(
            [(); 3].map(|()| Some(world.spawn(()))),
            [entity(0, 2), entity(2, 2), entity(3, 1)]
        );
    }

    #[test]
    fn hecs_takes_any_list_of_free_ids_and_sets_their_generations() {
        let mut world = World::new();
        let free = [entity(2, 1), entity(0, 7), entity(1, 3)].map(Option::unwrap);
        world.set_freelist(&free);
        assert_eq!([(); 3].map(|()| world.spawn(())), [free[2], free[1], free[0]]);
        assert_eq!(free.map(generation), [1, 7, 3]);
    }
}
