//! The phases that fly torpedoes, find how their flights end, and report that.

use hecs::{Entity, World};

use crate::collision::{BroadPhase, Cells, Obstacles};
use crate::component::IsTorpedo;
use crate::event::{Event, EventKind};
use crate::sim::world::bridge::{set_pose, write_poses_with};
use crate::sim::world::gameplay::Gameplay;
use crate::substep::Substep;
use crate::tasks::Tasks;
use crate::torpedo::{
    Collidables, EndCause, EndedFlight, Ending, FlightStep, TargetMotion, TorpedoDetails, Torpedoes,
};

pub(super) fn fly(
    world: &World,
    torpedoes: &mut Torpedoes,
    motions: &[TargetMotion],
    tasks: &Tasks,
    step: FlightStep,
) {
    let (store, flight) = torpedoes.begin_flight(step, motions);
    write_poses_with::<IsTorpedo, _, _, _>(
        world,
        store,
        |block| &block.pose,
        |store, poses| flight.fly(tasks, store, poses),
    );
}

/// Finds the torpedoes that ended in a substep, and moves each back to where it did.
pub(super) fn find_endings(
    world: &mut World,
    game: &mut Gameplay,
    targets: &mut BroadPhase,
    obstacles: &mut Obstacles,
    tasks: &Tasks,
    step: FlightStep,
) {
    let Gameplay { torpedoes, attachments, terrain, .. } = game;
    let terrain = terrain.as_ref();
    if !targets.spheres().is_empty() || !obstacles.is_empty() || terrain.is_some() {
        let reach_of = |slot| torpedoes.typical_reach(slot, step.duration);
        targets.prepare(torpedoes.store.len(), Cells::Coarse, reach_of);
        obstacles.prepare(torpedoes.store.len(), Cells::Coarse, reach_of);
        torpedoes.find_hits(tasks, &Collidables { targets, obstacles, terrain, attachments }, step);
    }
    torpedoes.resolve_endings(step.duration);
    for ending in torpedoes.endings.items() {
        let (block, lane) = torpedoes.store.lane(ending.slot);
        set_pose(world, torpedoes.store.owners()[ending.slot], block.pose.get(lane));
    }
}

/// Reports the torpedoes that ended in the substep that began at `start`, and lists them in `ended`.
pub(super) fn report_endings(
    game: &mut Gameplay,
    start: f64,
    substep: Substep,
    ended: &mut Vec<Entity>,
) {
    let torpedoes = &mut game.torpedoes;
    for index in 0..torpedoes.endings.items().len() {
        let Ending { slot, cause, fraction, normal } = torpedoes.endings.items()[index];
        let torpedo = torpedoes.store.owners()[slot];
        let movement = torpedoes.movement(slot, fraction * substep.duration as f32);
        let position = movement.to.position;
        let TorpedoDetails { launcher, tag, .. } = torpedoes.store.cold[slot];
        let team = torpedoes.store.hot[slot].seeker.team;
        let kind = match cause {
            EndCause::Hit { target, .. } => {
                EventKind::Hit { torpedo, target, position, normal, launcher, team, tag }
            }
            EndCause::Dud { target, .. } => EventKind::Dud { torpedo, target, position },
            EndCause::Grounded => EventKind::Grounded { torpedo, position },
            EndCause::Expired => EventKind::Expired { torpedo, position },
        };
        game.new_events.push(Event { time: start + f64::from(fraction) * substep.duration, kind });
        if substep.duration > 0.0 {
            let until = ((substep.number - 1) as f32 + fraction) / substep.count as f32;
            torpedoes.ended.push(EndedFlight { torpedo, movement, until });
        }
        ended.push(torpedo);
    }
    torpedoes.endings.items().clear();
}
