//! The phase that moves submarines.

use hecs::World;

use crate::collision::{Cells, Obstacles};
use crate::component::IsSubmarine;
use crate::event::{Event, EventKind};
use crate::sim::world::bridge::write_poses;
use crate::sim::world::gameplay::Gameplay;
use crate::submarine::{Bump, Depths, HullWalls, Submarines};
use crate::substep::Substep;
use crate::tasks::Tasks;

/// Moves every submarine as if there were no solids or terrain.
pub(super) fn advance(world: &World, game: &mut Gameplay, tasks: &Tasks, duration: f32) {
    game.submarines.advance(tasks, duration, Depths::of(&game.water), game.terrain.as_ref());
    write_hull_poses(world, &mut game.submarines, tasks);
}

/// Moves the hulls that have just entered solids or the terrain back onto their surfaces.
pub(super) fn slide(
    world: &World,
    game: &mut Gameplay,
    obstacles: &mut Obstacles,
    tasks: &Tasks,
    duration: f32,
) {
    let Gameplay { submarines, water, terrain, .. } = game;
    obstacles.prepare(submarines.store.len(), Cells::Coarse, |slot| {
        submarines.typical_reach(slot, duration)
    });
    let terrain = terrain.as_ref();
    submarines.slide(tasks, &HullWalls { obstacles, terrain, depths: Depths::of(water), duration });
    if !obstacles.is_empty() || terrain.is_some() {
        write_hull_poses(world, submarines, tasks);
    }
}

/// Reports the bumps of the substep that began at `start`, whose events begin at the index `first_event`.
pub(super) fn report_bumps(game: &mut Gameplay, start: f64, substep: Substep, first_event: usize) {
    let bumps = game.submarines.bumps.items();
    if bumps.is_empty() {
        return;
    }
    bumps.sort_unstable_by_key(|bump| bump.order);
    game.new_events.extend(bumps.drain(..).map(|bump| {
        let Bump { hull, target, fraction, position, normal, speed, .. } = bump;
        let time = start + f64::from(fraction) * substep.duration;
        Event { time, kind: EventKind::Bump { hull, target, position, normal, speed } }
    }));
    game.new_events[first_event..].sort_by(|a, b| a.time.total_cmp(&b.time));
}

fn write_hull_poses(world: &World, submarines: &mut Submarines, tasks: &Tasks) {
    write_poses::<IsSubmarine, _, _, _>(world, tasks, &mut submarines.store, |block| &block.pose);
}
