//! The phase that moves submarines.

use hecs::World;

use crate::collision::{Cells, Obstacles};
use crate::component::IsSubmarine;
use crate::definition::Water;
use crate::sim::world::bridge::write_poses;
use crate::submarine::{Depths, Submarines};
use crate::tasks::Tasks;

/// Moves every submarine as if there were no solids.
pub(super) fn advance(
    world: &World,
    submarines: &mut Submarines,
    tasks: &Tasks,
    water: &Water,
    duration: f32,
) {
    submarines.advance(tasks, duration, Depths::of(water));
    write_hull_poses(world, submarines, tasks);
}

/// Moves the hulls that have just entered solids back onto their surfaces.
pub(super) fn slide(
    world: &World,
    submarines: &mut Submarines,
    solids: &mut Obstacles,
    tasks: &Tasks,
    water: &Water,
    duration: f32,
) {
    solids.prepare(submarines.store.len(), Cells::Coarse, |slot| {
        submarines.typical_reach(slot, duration)
    });
    submarines.slide(tasks, solids, duration, Depths::of(water));
    write_hull_poses(world, submarines, tasks);
}

fn write_hull_poses(world: &World, submarines: &mut Submarines, tasks: &Tasks) {
    write_poses::<IsSubmarine, _, _, _>(world, tasks, &mut submarines.store, |block| &block.pose);
}
