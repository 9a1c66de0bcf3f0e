//! What the bubbles need from the world in a step: the paths of emitters, fields and solids.

use hecs::{Entity, World};

use crate::attachment::Attachments;
use crate::bubble::{
    Bubbles, Moment, Mount, MovingField, Parent, ParentFacts, Parents, StepInfluences,
};
use crate::collision::Solid;
use crate::component::{IsField, MountedField, Spin};
use crate::pose::{Movement, Pose};
use crate::sim::world::SimState;
use crate::sim::world::bridge::{Poses, count_rows, with_poses};
use crate::sim::world::gameplay::Gameplay;
use crate::sim::world::hierarchy::spins::spin_chain;
use crate::sim::world::registry::{Kind, MovedBySteps};
use crate::sim::world::shapes::nearest_solid;
use crate::substep::Substep;
use crate::tasks::Tasks;

/// Starts the paths of emitters and effects that are new or have jumped at their parents' present poses.
pub(super) fn start_fresh_paths(world: &World, fresh: &mut Vec<Entity>, bubbles: &mut Bubbles) {
    with_poses(world, |poses| {
        for emitter in fresh.drain(..) {
            let Some(mount) = bubbles.mount_mut(emitter) else { continue };
            mount.last = *poses.get(mount.parent.entity).unwrap_or(&Pose::LOST);
        }
        bubbles.plays.restart_paths(&|parent| poses.get(parent).copied());
    });
}

/// Whether an emitter's path can curve within a step, so that it must emit in each substep.
pub(super) fn can_curve(state: &SimState, slot: usize) -> bool {
    let parent = state.bubbles.emitters.hot[slot].parent.entity;
    let root = state.root(parent);
    matches!(state.kind(root), Some(Kind::Torpedo | Kind::Submarine))
        || state.world.satisfies::<&Spin>(root)
        || state.rider_spins(parent).is_some()
}

/// Runs `work` with what emitters ask about their parents. `is_disturbed` if something other than a step
/// may have moved an entity since the emitters last ran.
fn with_parents(
    world: &World,
    attachments: &Attachments,
    is_disturbed: bool,
    work: &mut dyn FnMut(&Poses<'_>, Parents<'_>),
) {
    let source_solid_of = |parent| nearest_solid(world, attachments, parent);
    let spins_of = |parent| spin_chain(world, attachments, parent);
    let is_still = |parent| !world.satisfies::<MovedBySteps<'_>>(parent);
    let facts = ParentFacts {
        source_solid_of: (count_rows::<Solid>(world) > 0).then_some(&source_solid_of),
        spins_of: (count_rows::<Spin>(world) > 0).then_some(&spins_of),
        is_still: (!is_disturbed).then_some(&is_still),
    };
    with_poses(world, |poses| {
        work(poses, Parents { pose_of: &|parent| poses.unchecked(parent).copied(), facts });
    });
}

/// The moment at which an effect is stopped, if its parent is found gone in the substep that begins at
/// `start`. Any restore to that time undoes it, and the replay finds out again.
fn parent_gone_at(start: f64) -> Moment {
    Moment { time: start, order: u64::MAX }
}

/// Queues the births of the substep that begins at gameplay's time `start`.
pub(super) fn emit(
    world: &World,
    game: &Gameplay,
    bubbles: &mut Bubbles,
    tasks: &Tasks,
    substep: Substep,
    start: f64,
    is_disturbed: bool,
) {
    if bubbles.emitters.is_empty() && bubbles.plays.list.is_empty() {
        return;
    }
    let torpedoes = &game.torpedoes.store;
    with_parents(world, &game.attachments, is_disturbed, &mut |poses, parents| {
        let pose_of =
            |parent: &mut Parent| poses.of_parent(parent, |entity| torpedoes.slot(entity));
        bubbles.emit(tasks, substep, pose_of, parents.facts);
        bubbles.emit_plays(Some(substep), substep.remaining(), parent_gone_at(start), parents);
    });
    bubbles.take_broken_parents().for_each(|parent| game.faults.note(parent, "Pose"));
}

/// Queues the births, in a substep that is all replay, of what only the replay has found.
pub(super) fn emit_in_replay(state: &mut SimState, substep: Substep, start: f64) {
    let SimState { world, game, visuals, bubbles, .. } = state;
    if bubbles.has_plays_or_late_emitters() {
        let remaining = visuals.ahead + substep.remaining();
        with_parents(world, &game.attachments, true, &mut |_, parents| {
            bubbles.emit_behind(remaining, Some(parents));
            bubbles.emit_plays(None, remaining, parent_gone_at(start), parents);
        });
    }
}

pub(super) fn move_wrap_boxes(world: &World, bubbles: &mut Bubbles) {
    bubbles.move_wrap_boxes(&|parent| {
        let pose = world.get::<&Pose>(parent).ok()?;
        pose.is_usable().then_some(pose.position)
    });
}

/// Lists the fields' paths over the step, in its last substep.
pub(super) fn gather_fields(state: &SimState, substep: Substep, moving: &mut Vec<MovingField>) {
    let pose_of = |parent| state.written_pose(parent).filter(Pose::is_usable);
    state.bubbles.gather_played_fields(&pose_of, moving);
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
