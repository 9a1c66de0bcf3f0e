//! What the bubbles need from the world in a step: the paths of emitters, fields and solids.

use hecs::{Entity, World};

use crate::bubble::{Bubbles, Mount, MovingField, ParentFacts, StepInfluences};
use crate::collision::Solid;
use crate::component::{IsField, MountedField, Spin};
use crate::pose::{Movement, Pose};
use crate::sim::world::SimState;
use crate::sim::world::bridge::{count_rows, with_poses};
use crate::sim::world::gameplay::Gameplay;
use crate::sim::world::registry::{Kind, MovedBySteps};
use crate::sim::world::shapes::nearest_solid;
use crate::substep::Substep;
use crate::tasks::Tasks;

/// Starts the paths of emitters that are new or have jumped at their parents' present poses.
pub(super) fn start_fresh_paths(world: &World, fresh: &mut Vec<Entity>, bubbles: &mut Bubbles) {
    with_poses(world, |poses| {
        for emitter in fresh.drain(..) {
            let Some(mount) = bubbles.mount_mut(emitter) else { continue };
            mount.last = *poses.get(mount.parent.entity).unwrap_or(&Pose::LOST);
        }
    });
}

/// Whether an emitter's path can curve within a step, so that it must emit in each substep.
pub(super) fn can_curve(state: &SimState, slot: usize) -> bool {
    let root = state.root(state.bubbles.emitters.hot[slot].parent.entity);
    matches!(state.kind(root), Some(Kind::Torpedo | Kind::Submarine))
        || state.world.satisfies::<&Spin>(root)
}

/// Queues the births of a substep. `is_disturbed` if something other than a step may have moved an
/// entity since the emitters last ran.
pub(super) fn emit(
    world: &World,
    game: &Gameplay,
    bubbles: &mut Bubbles,
    tasks: &Tasks,
    substep: Substep,
    is_disturbed: bool,
) {
    if bubbles.emitters.is_empty() {
        return;
    }
    let source_solid_of = |parent| nearest_solid(world, &game.attachments, parent);
    let source_solid_of =
        (count_rows::<Solid>(world) > 0).then_some(&source_solid_of as &(dyn Fn(_) -> _ + Sync));
    let is_still = |parent| !world.satisfies::<MovedBySteps<'_>>(parent);
    let is_still = (!is_disturbed).then_some(&is_still as &(dyn Fn(_) -> _ + Sync));
    let torpedoes = &game.torpedoes.store;
    with_poses(world, |poses| {
        bubbles.emit(
            tasks,
            substep,
            |parent| poses.of_parent(parent, |entity| torpedoes.slot(entity)),
            ParentFacts { source_solid_of, is_still },
        );
    });
    bubbles.take_broken_parents().for_each(|parent| game.faults.note(parent, "Pose"));
}

/// Lists the fields' paths over the step, in its last substep.
pub(super) fn gather_fields(state: &SimState, substep: Substep, moving: &mut Vec<MovingField>) {
    let fields = &state.bubbles.fields;
    if fields.is_empty() {
        return;
    }
    let mut mounts = state.world.query::<(Entity, &MountedField)>().with::<&IsField>();
    with_poses(&state.world, |poses| {
        moving.extend(mounts.iter().filter_map(|(entity, MountedField { parent, field })| {
            let slot = fields.slot(entity)?;
            let Some(&to) = poses.get(*parent) else {
                state.game.faults.note(*parent, "Pose");
                return None;
            };
            let from = match fields.hot[slot].last {
                _ if substep.count > 1 => state.movement_so_far(*parent, to, substep).from,
                last if last.is_usable() => last,
                _ => to,
            };
            Some(MovingField::new(field, &Movement { from, to }, fields.cold[slot]))
        }));
    });
}

/// Notes where the fields' parents are, as the start of their next paths.
pub(super) fn end_field_paths(world: &World, fields: &mut [Mount]) {
    if !fields.is_empty() {
        with_poses(world, |poses| {
            for mount in fields {
                mount.last = *poses.unchecked(mount.parent.entity).unwrap_or(&Pose::LOST);
            }
        });
    }
}

/// Lists the motions of solids over the whole step, in its last substep.
pub(super) fn gather_solids(state: &SimState, substep: Substep, influences: &mut StepInfluences) {
    let whole = Substep { number: 1, count: 1, duration: substep.duration * substep.count as f64 };
    state.gather_moving_solids(whole, &mut influences.moving);
    let riders = influences.moving.iter().filter(|solid| solid.root != solid.entity);
    influences.carriers.extend(riders.filter_map(|solid| {
        let parent = state.parent(solid.entity)?;
        Some((solid.entity, nearest_solid(&state.world, &state.game.attachments, parent)?))
    }));
}
