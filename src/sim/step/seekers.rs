//! The phase in which seekers look, and locked torpedoes learn where their targets are.

use glam::Vec3;
use hecs::Entity;

use crate::collision::BroadPhase;
use crate::event::{Event, EventKind};
use crate::sim::world::SimState;
use crate::sim::world::gameplay::Gameplay;
use crate::sim::world::registry::Kind;
use crate::substep::Substep;
use crate::tasks::Tasks;
use crate::torpedo::{Collidables, TargetMotion};

/// Fills `motions` with where each locked target is as the substep begins; `None` for one that is
/// gone or has lost its pose.
pub(super) fn locate_targets(
    state: &SimState,
    targets: &BroadPhase,
    substep: Substep,
    motions: &mut Vec<Option<TargetMotion>>,
) {
    let locked = &state.game.torpedoes.locked;
    let per_second = (substep.duration as f32).max(1e-9).recip();
    let along = |end: Vec3, motion: Vec3| TargetMotion {
        position: end - motion,
        velocity: motion * per_second,
    };
    motions.clear();
    motions.reserve(locked.capacity());
    motions.resize(locked.entities().len(), None);
    // Most locks are on entities with a `Target`, whose paths have been gathered already.
    for sphere in targets.spheres() {
        if let Some(index) = locked.index_of(sphere.entity) {
            motions[index] = Some(along(sphere.centre, sphere.motion));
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
            _ => TargetMotion { position: pose.position, velocity: state.velocity(entity)? },
        })
    };
    for (motion, entity) in motions.iter_mut().zip(locked.entities()) {
        *motion = motion.or_else(|| entity.and_then(locate));
    }
}

/// Ends the locks on targets that have no entry in `motions`.
pub(super) fn release_lost(game: &mut Gameplay, motions: &[Option<TargetMotion>], time: f64) {
    game.torpedoes.release_lost(motions, time, |torpedo, target| {
        game.new_events.push(Event { time, kind: EventKind::LockLost { torpedo, target } });
    });
}

/// Lets the seekers that are due look, and tells whether any has locked.
pub(super) fn search(game: &mut Gameplay, targets: &BroadPhase, tasks: &Tasks, time: f64) -> bool {
    let collidables =
        Collidables { targets, terrain: game.terrain.as_ref(), attachments: &game.attachments };
    let events_before = game.new_events.len();
    game.torpedoes.search(tasks, &collidables, time, |torpedo, target| {
        game.new_events.push(Event { time, kind: EventKind::Lock { torpedo, target } });
    });
    game.new_events.len() > events_before
}
