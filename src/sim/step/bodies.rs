//! The phase that moves bodies, and any entity of the user's that has a [`Velocity`] or a [`Spin`].

use glam::{Vec3, Vec3A};
use hecs::{Archetype, Entity, World};

use crate::component::{IsAttached, Spin, Trace, Velocity};
use crate::limits::MAX_SPEED;
use crate::pose::{Movement, Pose};
use crate::sim::world::bridge::archetypes_with;
use crate::sim::world::faults::Faults;
use crate::sim::world::gameplay::Gameplay;
use crate::sim::world::registry::{Kind, Registry, Stored};
use crate::sim::world::still::{StillIndex, holds_still_solids};
use crate::spin::turned;
use crate::tasks::Tasks;

const POSES_PER_TASK: usize = 4096;

/// In metres: more than the rounding error of any move within range.
const LARGEST_RESIDUAL: f32 = 100.0;

/// Whether a step can move the entities of an archetype that have a trace.
fn is_moved_by_steps(archetype: &Archetype) -> bool {
    archetype.has::<Velocity>() || archetype.has::<Spin>() || Kind::of(archetype) == Kind::Submarine
}

pub(super) fn any_spins(world: &World) -> bool {
    archetypes_with::<Spin>(world)
        .any(|archetype| matches!(Kind::of(archetype), Kind::Free | Kind::Attached))
}

/// Turns every free or attached entity that has a [`Spin`], and notes those whose spin is broken.
pub(super) fn spin(world: &World, game: &mut Gameplay, duration: f32) {
    if !any_spins(world) {
        return;
    }
    let angular = |entity: Entity, spin: &Spin| {
        let rate = spin.usable_rate();
        if rate.is_none() {
            game.faults.note(entity, "Spin");
        }
        rate.map_or(Vec3::ZERO, |_| spin.angular)
    };
    for (entity, pose, spin) in
        &mut world.query::<(Entity, &mut Pose, &Spin)>().without::<Stored<'_>>()
    {
        *pose = turned(pose, angular(entity, spin), duration);
    }
    for (entity, spin) in &mut world.query::<(Entity, &Spin)>().with::<&IsAttached>() {
        if let Some(slot) = game.attachments.store.slot(entity) {
            let (block, lane) = game.attachments.store.lane_mut(slot);
            block.local.set(lane, &turned(&block.local.get(lane), angular(entity, spin), duration));
        }
    }
}

/// Moves every free entity that has a [`Velocity`], and notes those whose velocity is broken.
pub(super) fn apply_velocities(world: &World, faults: &Faults, tasks: &Tasks, duration: f32) {
    let broken = &faults.velocities;
    let is_free = |archetype: &&Archetype| Kind::of(archetype) == Kind::Free;
    for archetype in archetypes_with::<Velocity>(world).filter(is_free) {
        let (Some(mut poses), Some(mut velocities)) =
            (archetype.get::<&mut Pose>(), archetype.get::<&mut Velocity>())
        else {
            continue;
        };
        let ids = archetype.ids();
        let items = (&mut poses[..], &mut velocities[..]);
        tasks.for_each(items, POSES_PER_TASK, |first, (poses, velocities)| {
            let longest = Vec3A::splat(MAX_SPEED * duration + LARGEST_RESIDUAL);
            for (row, (pose, velocity)) in (first..).zip(poses.iter_mut().zip(velocities)) {
                let mut step = Vec3A::from(velocity.linear) * duration + velocity.residual;
                if !step.abs().cmple(longest).all() {
                    if velocity.usable().is_none() {
                        broken.push(ids[row]);
                        continue;
                    }
                    // A broken pose leaves a broken residual, which must not outlast it.
                    step = Vec3A::from(velocity.linear) * duration;
                }
                let before = Vec3A::from(pose.position);
                let after = before + step;
                pose.position = after.into();
                velocity.residual = step - (after - before);
            }
        });
    }
}

/// Records the end of a step in every trace.
pub(super) fn extend_traces(
    world: &World,
    registry: &mut Registry,
    still: &StillIndex,
    tasks: &Tasks,
) {
    // After two steps in which an entity did not move, both ends of its trace equal its pose, and
    // need no update.
    let all_may_differ = registry.undisturbed_steps < 2;
    registry.undisturbed_steps += u8::from(all_may_differ);
    for entity in still.loose() {
        if let Ok((&pose, Trace { movement, .. })) =
            world.query_one::<(&Pose, &mut Trace)>(entity).get()
        {
            *movement = Movement { from: movement.to, to: pose };
        }
    }
    for archetype in archetypes_with::<Trace>(world) {
        let has_changed = all_may_differ || is_moved_by_steps(archetype);
        if !has_changed || Kind::of(archetype) == Kind::Attached || holds_still_solids(archetype) {
            continue;
        }
        let (Some(poses), Some(mut traces)) =
            (archetype.get::<&Pose>(), archetype.get::<&mut Trace>())
        else {
            continue;
        };
        let items = (&poses[..], &mut traces[..]);
        tasks.for_each(items, POSES_PER_TASK, |_, (poses, traces)| {
            // Building a whole `Movement` would go through the stack, and stall on reading that back.
            for (pose, Trace { movement, .. }) in poses.iter().zip(traces) {
                movement.from = movement.to;
                movement.to = *pose;
            }
        });
    }
}
