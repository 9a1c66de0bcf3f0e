//! Keeping the index of the solids that stand still in agreement with the world.
//!
//! No step moves a solid that has no velocity, spin or parent. So such solids are indexed once, and looked
//! at again only after something else may have changed them. One that has changed since it was indexed is
//! *loose*: steps gather it as they do a moving solid, until indexing them all again is worth the time.

use std::any::TypeId;
use std::sync::Arc;

use hecs::{Archetype, Entity, Satisfies, Without, World};

use super::registry::{Kind, Loan, MovedBySteps};
use crate::collision::{PlacedSolid, Solid, StillSolids};
use crate::component::{Spin, Static, Trace, Velocity};
use crate::pose::{Movement, Pose};

/// Indexing a solid takes about as long as gathering it in this many steps.
const STEPS_PER_INDEXING: usize = 8;

/// A query for the solids that no step can move.
pub(crate) type Still<'a> = Without<(&'a Pose, &'a Solid, &'a Trace), MovedBySteps<'a>>;

/// Whether [`Still`] matches the entities that have the components for which `has` is true.
pub(crate) fn is_still_set(has: impl Fn(TypeId) -> bool) -> bool {
    let needed = [TypeId::of::<Solid>(), TypeId::of::<Pose>(), TypeId::of::<Trace>()];
    let movers = [TypeId::of::<Velocity>(), TypeId::of::<Spin>()];
    needed.into_iter().all(&has)
        && !movers.into_iter().chain(Kind::STORED.map(Kind::marker)).any(has)
}

pub(crate) fn holds_still_solids(archetype: &Archetype) -> bool {
    !archetype.is_empty() && is_still_set(|component| archetype.has_dynamic(component))
}

/// A solid that is not in the index, as it was when last seen.
#[derive(Clone, Copy)]
struct Loose {
    entity: Entity,
    pose: Pose,
    solid: Solid,
}

#[derive(Clone, Default)]
pub(crate) struct StillIndex {
    pub indexed: StillSolids,
    loose: Vec<Loose>,
    /// The ids of the solids that are marked [`Static`], in the order of their rows, and the count of
    /// the others.
    marked: Arc<Vec<u32>>,
    unmarked: usize,
    /// Whether the simulation has added, removed or replaced any since they were last all compared.
    is_stale: bool,
    /// The loose solids that steps have gathered though they were at rest.
    wasted: usize,
    /// Changes whenever the entities, poses, shapes or traces of the solids may have.
    version: u64,
}

impl StillIndex {
    /// The solids that are not in `indexed`.
    pub fn loose(&self) -> impl Iterator<Item = Entity> {
        self.loose.iter().map(|loose| loose.entity)
    }

    /// Notes that any of the solids may have changed, marked or not.
    pub fn mark_stale(&mut self) {
        self.is_stale = true;
    }

    /// Notes that one entity has been moved.
    pub fn mark_moved(&mut self, world: &World, entity: Entity) {
        let Ok(solid) = world.get::<&Solid>(entity) else { return };
        self.version += u64::from(world.satisfies::<Still<'_>>(entity));
        if let Some((slot, &PlacedSolid { pose, .. })) = self.indexed.find(entity)
            && self.indexed.is_present(slot)
        {
            self.indexed.remove(slot);
            self.loose.push(Loose { entity, pose, solid: *solid });
        }
    }

    /// A number that is the same only while the solids are; `None` if they may have changed since the
    /// last step.
    pub fn version(&self, world: &World, loan: Loan) -> Option<u64> {
        let is_as_last_seen = |&Loose { entity, pose, solid }: &Loose| {
            let mut query = world.query_one::<(&Pose, &Solid)>(entity);
            query.get().is_ok_and(|now| now == (&pose, &solid))
        };
        let is_known = self.is_current(world, loan) && self.loose.iter().all(is_as_last_seen);
        is_known.then_some(self.version)
    }

    /// Makes `indexed` and `loose` hold every solid that [`Still`] matches, each once.
    pub fn catch_up(&mut self, world: &World, loan: Loan) {
        if !self.is_current(world, loan) {
            self.compare_all(world);
        }
    }

    fn is_current(&self, world: &World, loan: Loan) -> bool {
        !self.is_stale
            && (loan != Loan::Exclusive || self.has_same_members(world))
            && (loan == Loan::None || self.has_same_unmarked(world))
    }

    fn has_same_members(&self, world: &World) -> bool {
        let mut marked = &self.marked[..];
        let mut unmarked = 0;
        for archetype in world.archetypes().filter(|archetype| holds_still_solids(archetype)) {
            if !archetype.has::<Static>() {
                unmarked += archetype.len() as usize;
            } else if marked.split_off(..archetype.len() as usize) != Some(archetype.ids()) {
                return false;
            }
        }
        marked.is_empty()
            && unmarked == self.unmarked
            && self.loose().all(|entity| world.satisfies::<Still<'_>>(entity))
    }

    /// Whether every solid that is not marked is either as it was indexed, or loose already.
    fn has_same_unmarked(&self, world: &World) -> bool {
        if self.unmarked == 0 {
            return true;
        }
        let mut query = world.query::<(Entity, Still<'_>)>().without::<&Static>();
        let is_as_indexed = |&(entity, (pose, solid, _)): &(Entity, (&Pose, &Solid, &Trace))| {
            let found = self.indexed.find(entity);
            found.is_some_and(|(slot, placed)| {
                self.indexed.is_present(slot) && placed.is(solid, pose)
            })
        };
        let loose = self.loose().filter(|&entity| !world.satisfies::<&Static>(entity)).count();
        query.iter().filter(is_as_indexed).count() + loose == self.unmarked
    }

    fn compare_all(&mut self, world: &World) {
        let mut is_present = vec![false; self.indexed.indexed_len()];
        let mut marked = Vec::new();
        self.unmarked = 0;
        self.loose.clear();
        for (entity, (pose, solid, trace), is_marked) in
            &mut world.query::<(Entity, Still<'_>, Satisfies<&Static>)>()
        {
            marked.extend(is_marked.then_some(entity.id()));
            self.unmarked += usize::from(!is_marked);
            match self.indexed.find(entity) {
                Some((slot, placed))
                    if placed.is(solid, pose)
                        && placed.seniority == trace.serial
                        && is_at_rest(pose, trace) =>
                {
                    is_present[slot] = true;
                }
                _ => self.loose.push(Loose { entity, pose: *pose, solid: *solid }),
            }
        }
        self.indexed.set_present(is_present);
        self.marked = Arc::new(marked);
        self.is_stale = false;
        self.version += 1;
    }

    /// Catches up as a step begins, and indexes the loose solids that are at rest if that now pays.
    pub fn begin_step(&mut self, world: &World, loan: Loan) {
        self.catch_up(world, loan);
        let mut at_rest = 0;
        for loose in &mut self.loose {
            let mut query = world.query_one::<Still<'_>>(loose.entity);
            let Ok((&pose, &solid, trace)) = query.get() else { continue };
            let is_resting = is_at_rest(&pose, trace) && pose.is_usable() && solid.is_usable();
            self.version += u64::from(!is_resting || (pose, solid) != (loose.pose, loose.solid));
            at_rest += usize::from(is_resting);
            *loose = Loose { pose, solid, ..*loose };
        }
        self.wasted += at_rest;
        let indexed = self.indexed.len();
        if at_rest > indexed || at_rest > 0 && self.wasted > STEPS_PER_INDEXING * indexed {
            self.index(world);
        }
    }

    fn index(&mut self, world: &World) {
        // The index only saves time, so it can wait for memory.
        const BYTES_PER_SOLID: usize = 600;
        if crate::memory::ensure((self.indexed.len() + self.loose.len()) * BYTES_PER_SOLID).is_err()
        {
            return;
        }
        let mut solids = Vec::with_capacity(self.indexed.len() + self.loose.len());
        self.loose.clear();
        for (entity, (&pose, &solid, trace)) in &mut world.query::<(Entity, Still<'_>)>() {
            match is_at_rest(&pose, trace) && pose.is_usable() && solid.is_usable() {
                true => solids.push(PlacedSolid::new(entity, &solid, pose, trace.serial)),
                false => self.loose.push(Loose { entity, pose, solid }),
            }
        }
        self.indexed = StillSolids::new(solids);
        self.wasted = 0;
    }
}

/// Whether an entity stood at this pose throughout the last step, so that its trace needs no update.
fn is_at_rest(pose: &Pose, trace: &Trace) -> bool {
    let Movement { from, to } = &trace.movement;
    from == pose && to == pose
}
