//! The phase in which seekers look, and locked torpedoes learn where their targets are.

use glam::Vec3;
use hecs::Entity;

use crate::collision::{BroadPhase, Obstacles};
use crate::event::{Event, EventKind};
use crate::sim::world::SimState;
use crate::sim::world::gameplay::Gameplay;
use crate::sim::world::registry::Kind;
use crate::substep::Substep;
use crate::tasks::Tasks;
use crate::torpedo::{Collidables, TargetMotion};

/// Ends the locks that are lost, and lets the seekers look, in the substep that begins at the time `start`.
/// It leaves in `motions` where each locked target then is.
pub(super) fn run(
    state: &mut SimState,
    targets: &BroadPhase,
    obstacles: &mut Obstacles,
    motions: &mut Vec<TargetMotion>,
    tasks: &Tasks,
    (substep, start): (Substep, f64),
) {
    let mut has_list_changed = false;
    if state.game.torpedoes.has_locks() {
        locate_targets(state, targets, substep, motions);
        let Gameplay { torpedoes, new_events, .. } = &mut state.game;
        torpedoes.release_lost(motions, start, |torpedo, target| {
            new_events.push(Event { time: start, kind: EventKind::LockLost { torpedo, target } });
        });
    }
    if state.game.torpedoes.has_searchers() {
        state.gather_obstacles(substep, obstacles);
        obstacles.prepare_long_sweeps();
        let Gameplay { torpedoes, new_events, terrain, attachments, .. } = &mut state.game;
        let collidables =
            Collidables { targets, obstacles, terrain: terrain.as_ref(), attachments };
        torpedoes.search(tasks, &collidables, motions, start, |torpedo, target| {
            new_events.push(Event { time: start, kind: EventKind::Lock { torpedo, target } });
            has_list_changed = true;
        });
    }
    if state.game.torpedoes.drop_unused_targets() || has_list_changed {
        locate_targets(state, targets, substep, motions);
    }
}

fn locate_targets(
    state: &SimState,
    targets: &BroadPhase,
    substep: Substep,
    motions: &mut Vec<TargetMotion>,
) {
    let locked = &state.game.torpedoes.locked;
    let per_second = (substep.duration as f32).max(1e-9).recip();
    let at = |position: Vec3, velocity: Vec3| TargetMotion {
        position,
        velocity,
        signature: 1.0,
        flags: TargetMotion::EXISTS,
    };
    let along = |end: Vec3, motion: Vec3| at(end - motion, motion * per_second);
    motions.clear();
    motions.reserve(locked.list.capacity());
    motions.resize(locked.list.len(), TargetMotion::default());
    // Most locks are on entities with a `Target`, whose paths have been gathered already.
    for sphere in targets.spheres() {
        if let Some(index) = locked.index_of(sphere.entity) {
            let flags = TargetMotion::EXISTS | TargetMotion::HAS_TARGET_COMPONENT;
            motions[index] = TargetMotion {
                signature: sphere.signature,
                flags,
                ..along(sphere.centre, sphere.motion)
            };
        }
    }
    let locate = |entity: Entity| {
        let pose = state.usable_pose(entity, "target").ok()?;
        Some(match state.kind(entity)? {
            Kind::Free | Kind::Submarine => {
                let path = state.sweep(entity, &pose, substep);
                along(path.end, path.motion)
            }
            // The other kinds have yet to move in this substep.
            _ => at(pose.position, state.velocity(entity)?),
        })
    };
    for (motion, listed) in motions.iter_mut().zip(&locked.list) {
        if !motion.has(TargetMotion::EXISTS) {
            *motion = listed.entity.and_then(locate).unwrap_or_default();
        }
    }
}
