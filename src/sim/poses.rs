//! Reading poses from the world and writing them back, in bulk and without allocating.

use std::cell::Cell;

use hecs::{Archetype, Component, Entity, PreparedQuery, PreparedView, World};

use crate::component::{IsAttached, IsCamera, IsSubmarine, IsTorpedo, Velocity};
use crate::lanes::{BLOCK, V3};
use crate::limits::MAX_SPEED;
use crate::pose::Pose;
use crate::store::{PoseColumns, Store};
use crate::tasks::{Inbox, Tasks};

const POSES_PER_TASK: usize = 8192;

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
    pub fn get(&self, entity: Entity) -> Option<Pose> {
        self.0.get(entity).copied().filter(Pose::is_usable)
    }
}

pub(super) fn with_poses(world: &mut World, work: impl FnOnce(&Poses<'_>)) {
    // Taken out, because rayon may run another simulation's step on this thread meanwhile.
    let mut query = POSE_QUERY.take();
    work(&Poses(query.view_mut(world)));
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
        tasks.for_each((archetype.ids(), &mut poses[..]), POSES_PER_TASK, |_, (ids, poses)| {
            for (&id, pose) in ids.iter().zip(poses) {
                if let Some(slot) = store.slot_of_id(id) {
                    *pose = columns(&store.blocks[slot / BLOCK]).get(slot % BLOCK);
                }
            }
        });
    }
}

/// The archetype whose rows are exactly `owners`, in order. hecs and the stores both append, and
/// fill a hole from the end, so there is one until a user gives only some of them a component.
pub(super) fn aligned_archetype<'a, Marker: Component>(
    world: &'a World,
    owners: &[Entity],
) -> Option<&'a Archetype> {
    archetypes_with::<Marker>(world).next().filter(|archetype| {
        let differences = archetype.ids().iter().zip(owners).map(|(id, owner)| id ^ owner.id());
        archetype.len() as usize == owners.len() && differences.fold(0, |all, one| all | one) == 0
    })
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
            for (row, (pose, velocity)) in (first..).zip(poses.iter_mut().zip(velocities)) {
                if !is_usable(velocity) {
                    broken.push(ids[row]);
                    continue;
                }
                let (before, step) =
                    (pose.position, velocity.linear * duration + velocity.residual);
                pose.position = before + step;
                let residual = step - (pose.position - before);
                // A broken pose must not leave a broken residual behind when it is mended.
                velocity.residual =
                    if residual.element_sum().abs() < 1e3 { residual } else { glam::Vec3::ZERO };
            }
        });
    }
}
