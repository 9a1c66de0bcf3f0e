//! A step: the order of its phases.
//!
//! Each phase is a function over the parts of the state that it needs, in the file for its kind of
//! thing. Gameplay runs in substeps. Cameras move once, in the last substep, and bubbles after it.

mod attachments;
mod bodies;
mod bubbles;
mod cameras;
mod explosions;
mod seekers;
mod submarines;
mod torpedoes;

use std::any::TypeId;

use hecs::{Archetype, Entity};

use super::world::SimState;
use super::world::bridge::archetypes_with;
use super::world::gameplay::Gameplay;
use super::world::hierarchy::mounts::match_wake_to_speed;
use super::world::launch::set_loaded;
use super::world::new_entities::NewEntities;
use crate::bubble::{Conditions, StepInfluences};
use crate::collision::{BroadPhase, Obstacles, Solid};
use crate::component::IsAttached;
use crate::error::Result;
use crate::limits::MAX_TORPEDOES;
use crate::submarine::DueShot;
use crate::substep::Substep;
use crate::tasks::Tasks;
use crate::torpedo::{FlightStep, TargetMotion};

/// In seconds. Submarines, torpedoes and spinning bodies take a longer step in several substeps.
const LONGEST_SUBSTEP: f64 = 0.05;

/// Lists that a step fills and uses up. They are kept so that a steady step allocates nothing.
#[derive(Default)]
pub(crate) struct StepBuffers {
    pub entities: Vec<Entity>,
    new_entities: NewEntities,
    shots: Vec<DueShot>,
    targets: BroadPhase,
    target_motions: Vec<TargetMotion>,
    /// Hulls, torpedoes and cameras see the moving solids at different instants, and with grids for sweeps
    /// of different lengths. Each keeps its own, because a grid is reused for as long as it fits.
    hull_solids: Obstacles,
    solids: Obstacles,
    camera_solids: Obstacles,
    influences: StepInfluences,
}

/// Advances the state by `duration` seconds. `left_out` has the component types that must not affect it.
pub(crate) fn run(
    state: &mut SimState,
    buffers: &mut StepBuffers,
    tasks: &mut Tasks,
    duration: f64,
    left_out: &[TypeId],
) -> Result<()> {
    // The seconds for which bubbles and cameras move: all of the step, except in a replay.
    let visuals = state.visuals.new_part(duration);
    let mut outcome = tasks.phase("upkeep", |tasks| {
        begin(state, buffers, tasks, duration, visuals.is_some(), left_out)
    });
    state.visuals.take_step(duration);
    if let Some(duration) = visuals {
        let start = state.visuals.time;
        let Gameplay { water, origin, .. } = state.game;
        let conditions = Conditions { start, time: start + duration, duration, water, origin };
        tasks.phase("deaths", |tasks| state.bubbles.begin_step(tasks, conditions));
    }
    let count = plan_substeps(state, duration);
    for number in 1..=count {
        let substep = Substep { number, count, duration: duration / count as f64 };
        let start = state.game.time + (number - 1) as f64 * substep.duration;
        let first_event = state.game.new_events.len();
        advance_gameplay(state, buffers, tasks, substep, start);
        if !state.game.torpedoes.endings.items().is_empty() {
            tasks.phase("emitters", |_| explosions::show(state, substep, start, visuals));
        }
        match visuals {
            Some(seconds) => advance_visuals(state, buffers, tasks, substep, start, seconds),
            None => bubbles::emit_in_replay(state, substep, start),
        }
        tasks.phase("upkeep", |_| {
            torpedoes::report_endings(&mut state.game, start, substep, &mut buffers.entities);
            submarines::report_bumps(&mut state.game, start, substep, first_event);
            state.despawn_all(&mut buffers.entities);
        });
    }

    if let Some(seconds) = visuals {
        tasks.phase("births", |tasks| state.bubbles.spawn_queued(tasks));
        outcome = tasks.phase("bubbles", |tasks| state.bubbles.end_step(tasks)).and(outcome);
        state.visuals.time += seconds;
    }
    tasks.phase("upkeep", |tasks| end(state, tasks, duration));
    outcome
}

/// Catches up with what the user has done since the last step, and lets the autopilots fire.
fn begin(
    state: &mut SimState,
    buffers: &mut StepBuffers,
    tasks: &Tasks,
    duration: f64,
    has_visuals: bool,
    left_out: &[TypeId],
) -> Result<()> {
    let mut outcome = Ok(());
    let loan = state.registry.loan();
    state.registry.begin_step();
    state.sync_with_world(&mut buffers.entities);
    state.settle_riders();
    if duration > 0.0 {
        state.track_new_entities(&mut buffers.new_entities, left_out);
        outcome = fire_on_autopilot(state, &mut buffers.shots);
    }
    state.still.begin_step(&state.world, loan);
    state.queries.clear();
    state.game.torpedoes.candidates = 0;
    let has_fresh = !state.visuals.fresh_emitters.is_empty()
        || !state.bubbles.plays.jumped.is_empty()
        || !state.cameras.fresh.is_empty();
    if has_visuals && has_fresh {
        attachments::place(&state.world, &mut state.game, tasks);
        state.start_fresh_cameras();
        bubbles::start_fresh_paths(
            &state.world,
            &mut state.visuals.fresh_emitters,
            &mut state.bubbles,
        );
    }
    outcome
}

/// Autopilots hold their fire at the limit of torpedoes, and when memory runs out, which is an error.
fn fire_on_autopilot(state: &mut SimState, shots: &mut Vec<DueShot>) -> Result<()> {
    let listed = state.game.submarines.take_shots(state.game.time, shots);
    for DueShot { submarine, due, .. } in shots.drain(..) {
        if state.game.auto_fire
            && state.game.torpedoes.store.len() < MAX_TORPEDOES
            && let Some(slot) = state.game.submarines.store.slot(submarine)
        {
            state.check_room_for_torpedo()?;
            state.fire_slot(slot, due, None);
        }
    }
    listed
}

/// Returns the number of substeps, after preparing torpedoes and emitters for that many.
fn plan_substeps(state: &mut SimState, duration: f64) -> usize {
    let can_curve = !state.game.submarines.store.is_empty()
        || !state.game.torpedoes.store.is_empty()
        || bodies::any_spins(&state.world);
    // An `f32` 0.05 is a little more than the longest substep, and must still be only one.
    let needed = (duration / LONGEST_SUBSTEP * (1.0 - 1e-6)).ceil() as usize;
    let count = if can_curve { needed.max(1) } else { 1 };
    if duration > 0.0 {
        state.game.torpedoes.begin_step(count);
    }
    if count > 1 {
        for slot in 0..state.bubbles.emitters.len() {
            state.bubbles.emitters.hot[slot].follows_substeps = bubbles::can_curve(state, slot);
        }
    }
    count
}

/// Runs gameplay through the substep that begins at the time `start`.
fn advance_gameplay(
    state: &mut SimState,
    buffers: &mut StepBuffers,
    tasks: &mut Tasks,
    substep: Substep,
    start: f64,
) {
    let StepBuffers { targets, target_motions, hull_solids, solids, .. } = buffers;
    let duration = substep.duration as f32;
    let flight = FlightStep::new(start, duration, &state.game.water);
    let mut are_targets_current = false;
    // With no time to move in, the kernels would still renormalise poses, and so change the state.
    if substep.duration > 0.0 {
        tasks.phase("bodies", |tasks| {
            bodies::apply_velocities(&state.world, &state.game.faults, tasks, duration);
            bodies::spin(&state.world, &mut state.game, duration);
        });
        tasks.phase("submarines", |tasks| move_submarines(state, hull_solids, tasks, substep));
        if state.game.torpedoes.has_locks() || state.game.torpedoes.has_searchers() {
            tasks.phase("seekers", |tasks| {
                are_targets_current =
                    !state.gather_targets(substep, false, targets, state.game.faults.callback());
                seekers::run(state, targets, solids, target_motions, tasks, (substep, start));
            });
        }
        tasks.phase("torpedoes", |tasks| {
            torpedoes::fly(&state.world, &mut state.game.torpedoes, target_motions, tasks, flight)
        });
    }
    tasks.phase("attachments", |tasks| attachments::place(&state.world, &mut state.game, tasks));
    tasks.phase("hits", |tasks| {
        if state.game.torpedoes.store.is_empty() {
            return;
        }
        if !are_targets_current {
            state.gather_targets(substep, true, targets, state.game.faults.callback());
        }
        state.gather_obstacles(substep, solids);
        torpedoes::find_endings(&mut state.world, &mut state.game, targets, solids, tasks, flight);
    });
}

fn move_submarines(state: &mut SimState, solids: &mut Obstacles, tasks: &Tasks, substep: Substep) {
    if state.game.submarines.store.is_empty() {
        return;
    }
    let duration = substep.duration as f32;
    submarines::advance(&state.world, &mut state.game, tasks, duration);
    if archetypes_with::<Solid>(&state.world).any(Archetype::has::<IsAttached>) {
        attachments::place(&state.world, &mut state.game, tasks);
    }
    state.gather_obstacles(substep, solids);
    submarines::slide(&state.world, &mut state.game, solids, tasks, duration);
    for slot in 0..state.game.submarines.store.len() {
        match_wake_to_speed(&mut state.game.submarines, slot, &mut state.bubbles);
    }
}

/// Queues a substep's births, and in the last one moves the cameras. `seconds` is the part of the step that is
/// not a replay.
fn advance_visuals(
    state: &mut SimState,
    buffers: &mut StepBuffers,
    tasks: &mut Tasks,
    substep: Substep,
    start: f64,
    seconds: f64,
) {
    if substep.is_last() {
        let end = start + substep.duration;
        tasks.phase("cameras", |tasks| {
            move_cameras(state, &mut buffers.camera_solids, tasks, substep, end, seconds)
        });
        tasks.phase("fields", |_| {
            bubbles::gather_fields(state, substep, &mut buffers.influences.fields);
            bubbles::end_field_paths(&state.world, &mut state.bubbles.fields.hot);
            bubbles::move_wrap_boxes(&state.world, &mut state.bubbles);
        });
        tasks.phase("solids", |_| {
            let are_needed = state.bubbles.may_have_bubbles();
            if are_needed {
                bubbles::gather_solids(state, substep, &mut buffers.influences);
            }
            let Gameplay { water, terrain, .. } = &state.game;
            let still = are_needed.then_some(&state.still.indexed);
            let seabed = if water.solid_seabed { water.seabed } else { None };
            state.bubbles.influences.replace(&mut buffers.influences, still, seabed);
            state.bubbles.influences.terrain.clone_from(terrain);
        });
    }
    tasks.phase("emitters", |tasks| {
        let unreplayed = Substep { duration: seconds / substep.count as f64, ..substep };
        let is_disturbed = std::mem::take(&mut state.registry.have_parents_moved);
        bubbles::emit(
            &state.world,
            &state.game,
            &mut state.bubbles,
            tasks,
            unreplayed,
            start,
            is_disturbed,
        );
    });
}

/// Moves the cameras for `seconds`, in the last substep of a step that ends at gameplay's `time`.
fn move_cameras(
    state: &mut SimState,
    solids: &mut Obstacles,
    tasks: &Tasks,
    substep: Substep,
    time: f64,
    seconds: f64,
) {
    let end = state.visuals.time + seconds;
    state.cameras.jolts.expire(end);
    if state.cameras.store.is_empty() {
        return;
    }
    if state.cameras.has_had_avoid {
        state.gather_obstacles(substep, solids);
        cameras::prepare_solids(&state.cameras, solids);
    }
    cameras::follow(&state.world, &mut state.cameras, &state.game, solids, tasks, end, seconds);
    cameras::publish(&state.world, &mut state.cameras, &mut state.game, tasks, time);
    if state.game.attachments.has_root_among(|root| state.cameras.store.slot(root).is_some()) {
        attachments::place(&state.world, &mut state.game, tasks);
    }
}

/// Moves the clock on, reloads hardpoints, and publishes the step's events.
fn end(state: &mut SimState, tasks: &Tasks, duration: f64) {
    let SimState { world, game, registry, still, .. } = state;
    game.time += duration;
    if duration > 0.0 {
        game.last_step = duration;
        bodies::extend_traces(world, registry, still, tasks);
    }
    game.submarines
        .reload(game.time, |hardpoint, is_loaded| set_loaded(world, hardpoint, is_loaded));
    game.faults.report(world, game.time, &mut game.new_events);
    std::mem::swap(&mut game.events, &mut game.new_events);
    game.new_events.clear();
    // A salvo of a million launches would otherwise keep its events' memory for good.
    if game.new_events.capacity() > 16 * (game.events.len() + 256) {
        game.new_events.shrink_to(4 * (game.events.len() + 256));
    }
}
