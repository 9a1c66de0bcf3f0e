//! Copying poses between the world and the stores, in bulk and without allocating.
//!
//! A store can write its poses a block at a time only where its slots are in the order of an
//! archetype's rows. hecs and the stores both append, and fill a hole from the end, so they agree
//! until a user gives some entities a component. The store is then cut into strips, each strip is
//! paired with a run of rows of one archetype, and the few items that are out of place are swapped.
//! That is allowed because no result depends on the order of slots.

use std::cell::Cell;

use bytemuck::Pod;
use hecs::{Archetype, Component, Entity, PreparedQuery, PreparedView, World};
use smallvec::SmallVec;

use crate::bubble::Parent;
use crate::component::IsTorpedo;
use crate::lanes::{BLOCK, dispatch};
use crate::pose::Pose;
use crate::store::{PoseColumns, PoseStrips, Store};
use crate::tasks::Tasks;

const POSES_PER_TASK: usize = 8192;
/// The most strips that a store is cut into: few enough for their list to fit on the stack, and
/// enough to leave few rows over.
const MOST_STRIPS: usize = 256;

thread_local! {
    // `World::view` allocates on each call, and a prepared query is not `Send`, so `Sim` cannot
    // own one.
    static POSE_QUERY: Cell<PreparedQuery<&'static Pose>> = Cell::new(PreparedQuery::new());
}

pub(crate) fn archetypes_with<T: Component>(world: &World) -> impl Iterator<Item = &Archetype> {
    world.archetypes().filter(|archetype| !archetype.is_empty() && archetype.has::<T>())
}

/// Looks up any entity's pose, from any thread.
pub(crate) struct Poses<'a> {
    view: PreparedView<'a, &'static Pose>,
    /// The ids and poses of one archetype of torpedoes.
    torpedo_ids: &'a [u32],
    torpedo_poses: &'a [Pose],
}

impl Poses<'_> {
    /// `None` if the entity is gone, or its pose is missing or broken.
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Option<&Pose> {
        self.unchecked(entity).filter(|pose| pose.is_usable())
    }

    /// A pose that may be broken, for kernels that test for that themselves, a vector at a time.
    #[inline(always)]
    pub fn unchecked(&self, entity: Entity) -> Option<&Pose> {
        self.view.get(entity)
    }

    /// Like [`unchecked`](Self::unchecked), for an emitter's parent.
    ///
    /// As torpedoes come and go their ids scatter, and looking each up misses the cache. Their rows
    /// stay in step with their trails, so a trail remembers its torpedo's slot, and tries that row.
    #[inline(always)]
    pub fn of_parent(
        &self,
        Parent { entity, hint }: &mut Parent,
        torpedo_slot: impl Fn(Entity) -> Option<usize>,
    ) -> Option<&Pose> {
        if self.torpedo_ids.get(*hint as usize) == Some(&entity.id()) {
            return self.torpedo_poses.get(*hint as usize);
        }
        if *hint != u32::MAX {
            *hint = torpedo_slot(*entity).map_or(u32::MAX, |slot| slot as u32);
        }
        self.unchecked(*entity)
    }
}

pub(crate) fn with_poses(world: &World, work: impl FnOnce(&Poses<'_>)) {
    let torpedoes = archetypes_with::<IsTorpedo>(world).next();
    let column = torpedoes.and_then(|archetype| archetype.get::<&Pose>());
    let (torpedo_ids, torpedo_poses) =
        torpedoes.map(Archetype::ids).zip(column.as_deref()).unwrap_or_default();
    // The query is taken out of its cell, because rayon may run another simulation's step on this
    // thread meanwhile.
    let mut query = POSE_QUERY.take();
    work(&Poses { view: query.query(world).view(), torpedo_ids, torpedo_poses });
    POSE_QUERY.set(query);
}

/// Copies a store's poses to the entities that are marked as its own. Slots may change.
pub(crate) fn write_poses<Marker: Component, Block: Pod + Sync, Hot, Cold>(
    world: &World,
    tasks: &Tasks,
    store: &mut Store<Block, Hot, Cold>,
    columns: impl Fn(&Block) -> &PoseColumns + Sync,
) {
    write_poses_with::<Marker, _, _, _>(world, store, &columns, |store, strips| {
        let blocks = &store.blocks;
        let grain = strips.grain(POSES_PER_TASK);
        tasks.for_each(strips, grain, |_, strips| {
            dispatch!(tasks.backend, lanes => for (first, poses) in strips.into_runs() {
                for (block, poses) in blocks[first..].iter().zip(poses.chunks_mut(BLOCK)) {
                    columns(block).copy_to(lanes, poses);
                }
            });
        });
    });
}

/// Orders a store like the world, and lets `work` write the poses that are consecutive with its
/// blocks. The rest are then written one by one. Slots may change before `work`, but not after.
pub(crate) fn write_poses_with<Marker: Component, Block: Pod, Hot, Cold>(
    world: &World,
    store: &mut Store<Block, Hot, Cold>,
    columns: impl Fn(&Block) -> &PoseColumns,
    work: impl for<'a> FnOnce(&'a mut Store<Block, Hot, Cold>, PoseStrips<'a, '_>),
) {
    if store.is_empty() {
        return;
    }
    let mut tables: SmallVec<[_; 16]> = archetypes_with::<Marker>(world)
        .filter_map(|archetype| Some((archetype.ids(), archetype.get::<&mut Pose>()?)))
        .collect();
    let strip_len = store.len().div_ceil(MOST_STRIPS).next_power_of_two().max(4 * BLOCK);
    let mut strips: SmallVec<[&mut [Pose]; MOST_STRIPS]> =
        (0..store.len().div_ceil(strip_len)).map(|_| Default::default()).collect();
    let is_one_table = matches!(tables[..], [(ids, _)] if ids.len() == store.len());

    let mut left_over: SmallVec<[Run<'_>; 32]> = SmallVec::new();
    for (ids, poses) in &mut tables {
        let runs = ids.chunks(strip_len).zip(poses.chunks_mut(strip_len));
        for (index, run) in runs.map(|(ids, poses)| Run { ids, poses }).enumerate() {
            // The strip that holds one of a run's items most likely holds nearly all of them.
            let likeliest = store.slot_of_id(run.ids[run.ids.len() / 2]);
            let strip = if is_one_table { Some(index) } else { likeliest.map(|at| at / strip_len) };
            match strip.filter(|&strip| run.try_fill_strip(store, &strips, strip, strip_len)) {
                Some(strip) => strips[strip] = run.poses,
                None => left_over.push(run),
            }
        }
    }
    let mut untried = 0..strips.len();
    for run in left_over.iter_mut().filter(|run| run.ids.len() == strip_len) {
        if let Some(strip) =
            untried.find(|&strip| run.try_fill_strip(store, &strips, strip, strip_len))
        {
            strips[strip] = std::mem::take(&mut run.poses);
        }
    }

    work(store, PoseStrips::new(&mut strips, strip_len));
    for (&id, pose) in left_over.iter_mut().flat_map(|run| run.ids.iter().zip(&mut *run.poses)) {
        if let Some(slot) = store.slot_of_id(id) {
            let (block, lane) = store.lane(slot);
            *pose = columns(block).get(lane);
        }
    }
}

/// Consecutive rows of one archetype.
struct Run<'a> {
    ids: &'a [u32],
    poses: &'a mut [Pose],
}

impl Run<'_> {
    /// Moves the run's items into a strip, if the strip is free and has the same length.
    fn try_fill_strip<Block: Pod, Hot, Cold>(
        &self,
        store: &mut Store<Block, Hot, Cold>,
        strips: &[&mut [Pose]],
        strip: usize,
        strip_len: usize,
    ) -> bool {
        let first = strip * strip_len;
        let fits = self.ids.len() == strip_len.min(store.len() - first);
        fits && strips[strip].is_empty() && store.arrange(first, self.ids)
    }
}

pub(crate) fn count_rows<T: Component>(world: &World) -> usize {
    archetypes_with::<T>(world).map(|archetype| archetype.len() as usize).sum()
}

pub(crate) fn set_pose(world: &mut World, entity: Entity, pose: Pose) {
    if let Ok(written) = world.query_one_mut::<&mut Pose>(entity) {
        *written = pose;
    }
}
