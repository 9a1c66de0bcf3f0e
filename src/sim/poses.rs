//! Reading poses from the world and writing them back, in bulk and without allocating.

use std::cell::Cell;

use glam::Vec3A;
use hecs::{Archetype, Component, Entity, PreparedQuery, PreparedView, World};

use crate::component::{IsAttached, IsCamera, IsSubmarine, IsTorpedo, Velocity};
use crate::lanes::{BLOCK, V3, dispatch};
use crate::limits::MAX_SPEED;
use crate::pose::Pose;
use crate::store::{PoseColumns, Store, are_aligned};
use crate::tasks::{Chunked, Inbox, Tasks};

const POSES_PER_TASK: usize = 8192;
/// In metres: more than rounding takes from any move within range.
const LARGEST_RESIDUAL: f32 = 100.0;

thread_local! {
    // `World::view` allocates on each call, and a prepared query is not `Send`, so `Sim` cannot
    // own one.
    static POSE_QUERY: Cell<PreparedQuery<&'static Pose>> = Cell::new(PreparedQuery::new());
}

/// Any entity's pose, from any thread.
pub(super) struct Poses<'a>(PreparedView<'a, &'static Pose>);

impl Poses<'_> {
    /// `None` if the entity is gone, or its pose is missing or broken.
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Option<&Pose> {
        self.unchecked(entity).filter(|pose| pose.is_usable())
    }

    /// For kernels that test for broken poses themselves, a vector at a time.
    #[inline(always)]
    pub fn unchecked(&self, entity: Entity) -> Option<&Pose> {
        self.0.get(entity)
    }
}

pub(super) fn with_poses(world: &World, work: impl FnOnce(&Poses<'_>)) {
    // Taken out, because rayon may run another simulation's step on this thread meanwhile.
    let mut query = POSE_QUERY.take();
    work(&Poses(query.query(world).view()));
    POSE_QUERY.set(query);
}

pub(super) fn archetypes_with<T: Component>(world: &World) -> impl Iterator<Item = &Archetype> {
    world.archetypes().filter(|archetype| !archetype.is_empty() && archetype.has::<T>())
}

/// Copies a store's poses to the entities that are marked as its own.
pub(super) fn write_poses<Marker: Component, Block: bytemuck::Pod + Sync, Hot: Sync, Cold: Sync>(
    world: &World,
    tasks: &Tasks,
    store: &Store<Block, Hot, Cold>,
    columns: impl Fn(&Block) -> &PoseColumns + Sync,
) {
    if store.is_empty() {
        return;
    }
    for archetype in archetypes_with::<Marker>(world) {
        let Some(mut poses) = archetype.get::<&mut Pose>() else { continue };
        let (ids, poses) = (archetype.ids(), Chunked::<_, BLOCK>(&mut poses[..]));
        tasks.for_each(poses, POSES_PER_TASK / BLOCK, |first, Chunked(poses)| {
            let rows =
                (first..).zip(ids[first * BLOCK..].chunks(BLOCK).zip(poses.chunks_mut(BLOCK)));
            dispatch!(tasks.backend, lanes => for (index, (ids, poses)) in rows {
                let owners = store.owners().chunks(BLOCK).nth(index).unwrap_or_default();
                if are_aligned(ids, owners) {
                    columns(&store.blocks[index]).copy_to(lanes, poses);
                    continue;
                }
                for (&id, pose) in ids.iter().zip(poses) {
                    if let Some(slot) = store.slot_of_id(id) {
                        *pose = columns(&store.blocks[slot / BLOCK]).get(slot % BLOCK);
                    }
                }
            });
        });
    }
}

/// Whether an archetype's entities move by their [`Velocity`].
fn coasts(archetype: &Archetype) -> bool {
    let has_own_rules = archetype.has::<IsSubmarine>()
        || archetype.has::<IsTorpedo>()
        || archetype.has::<IsCamera>()
        || archetype.has::<IsAttached>();
    archetype.has::<Velocity>() && !has_own_rules
}

#[inline(always)]
pub(super) fn is_usable(velocity: &Velocity) -> bool {
    V3::from(velocity.linear).length_squared() <= 4.0 * MAX_SPEED * MAX_SPEED
}

/// Moves every entity that has a [`Velocity`], and lists the ids of those whose velocity is broken.
pub(super) fn coast(world: &World, tasks: &Tasks, duration: f32, broken: &Inbox<u32>) {
    for archetype in archetypes_with::<Velocity>(world).filter(|archetype| coasts(archetype)) {
        let (Some(mut poses), Some(mut velocities)) =
            (archetype.get::<&mut Pose>(), archetype.get::<&mut Velocity>())
        else {
            continue;
        };
        let (ids, items) = (archetype.ids(), (&mut poses[..], &mut velocities[..]));
        tasks.for_each(items, POSES_PER_TASK, |first, (poses, velocities)| {
            let longest = Vec3A::splat(MAX_SPEED * duration + LARGEST_RESIDUAL);
            for (row, (pose, velocity)) in (first..).zip(poses.iter_mut().zip(velocities)) {
                let mut step = Vec3A::from(velocity.linear) * duration + velocity.residual;
                if !step.abs().cmple(longest).all() {
                    if !is_usable(velocity) {
                        broken.push(ids[row]);
                        continue;
                    }
                    // A pose that was broken has left a broken residual behind.
                    step = Vec3A::from(velocity.linear) * duration;
                }
                let before = Vec3A::from(pose.position);
                let after = before + step;
                (pose.position, velocity.residual) = (after.into(), step - (after - before));
            }
        });
    }
}
