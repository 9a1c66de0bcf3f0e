//! The phase that moves cameras.

use hecs::World;

use crate::camera::{Cameras, Occluders, StepLimits};
use crate::collision::{Cells, Obstacles, RigidMotion};
use crate::component::IsCamera;
use crate::event::EventKind;
use crate::sim::world::bridge::{with_poses, write_poses};
use crate::sim::world::gameplay::Gameplay;
use crate::tasks::Tasks;

/// Indexes the solids that cameras avoid, as if they stood still at their present poses.
pub(super) fn prepare_solids(cameras: &Cameras, solids: &mut Obstacles) {
    solids.moving.iter_mut().for_each(|solid| solid.motion = RigidMotion::default());
    solids.prepare(cameras.store.len(), Cells::Fine, |slot| cameras.typical_reach(slot));
}

/// Moves every camera for the `seconds` that end at `end`, on the clock of the visuals.
pub(super) fn follow(
    world: &World,
    cameras: &mut Cameras,
    game: &Gameplay,
    obstacles: &Obstacles,
    tasks: &Tasks,
    end: f64,
    seconds: f64,
) {
    let limits = StepLimits::new(seconds as f32, &game.water, game.terrain.as_ref());
    let occluders = &Occluders { obstacles, attachments: &game.attachments, limits };
    with_poses(world, |poses| {
        cameras.step(tasks, (end, seconds), occluders, |target| poses.unchecked(target))
    });
}

/// Reports the targets that are gone or have no usable pose, and writes the cameras' poses to the world.
pub(super) fn publish(
    world: &World,
    cameras: &mut Cameras,
    game: &mut Gameplay,
    tasks: &Tasks,
    time: f64,
) {
    cameras.sort_slots(&mut cameras.without_subject.lock());
    let Cameras { store, without_subject, .. } = cameras;
    for slot in without_subject.items().drain(..) {
        let camera = store.owners()[slot];
        let link = &mut store.hot[slot];
        if let Some(target) = link.target.take_if(|target| !world.contains(*target)) {
            game.report(time, EventKind::TargetLost { camera, target });
        } else if let Some(target) = link.target {
            game.faults.note(target, "Pose");
        }
    }
    write_poses::<IsCamera, _, _, _>(world, tasks, store, |block| &block.pose);
}
