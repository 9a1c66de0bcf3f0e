//! Making, updating and ending the ties between Bevy's entities and the simulation's.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use wakeline::{Pose, Solid, Target, hecs};

use crate::components::*;
use crate::poses::pose_of;
use crate::sim::{WakeSim, report};

/// The components by which the simulation moves an entity. The first that it has counts.
#[derive(QueryData)]
pub(crate) struct Drivers {
    submarine: Option<Ref<'static, WakeSubmarine>>,
    torpedo: Option<Ref<'static, WakeTorpedo>>,
    camera: Option<Ref<'static, WakeCamera>>,
}

impl DriversItem<'_, '_> {
    /// The driver, and whether its component has changed.
    fn kind(&self) -> (Driver, bool) {
        match (&self.submarine, &self.torpedo, &self.camera) {
            (Some(it), ..) => (Driver::Submarine, it.is_changed()),
            (_, Some(it), _) => (Driver::Torpedo, it.is_changed()),
            (.., Some(it)) => (Driver::Camera, it.is_changed()),
            _ => (Driver::Transform, false),
        }
    }
}

/// Gives a body to whatever a torpedo or a camera names.
pub(crate) fn adopt_references(
    mut commands: Commands,
    torpedoes: Query<&WakeTorpedo, Changed<WakeTorpedo>>,
    cameras: Query<&WakeCamera, Changed<WakeCamera>>,
    untied: Query<(), Without<WakeBody>>,
) {
    let of_torpedoes =
        torpedoes.iter().flat_map(|torpedo| [torpedo.target, torpedo.launcher]).flatten();
    for entity in of_torpedoes.chain(cameras.iter().map(|camera| camera.target)) {
        if untied.contains(entity) {
            commands.entity(entity).insert_if_new(WakeBody::default());
        }
    }
}

/// Makes a body for each entity that has none, or has the wrong kind.
pub(crate) fn tie_new(
    mut sim: ResMut<WakeSim>,
    mut bodies: Query<(Entity, &mut WakeBody, &Transform, Drivers)>,
    transforms: TransformHelper,
    mut waiting: Local<Vec<(Driver, Entity)>>,
) {
    for (entity, body, _, drivers) in &bodies {
        let (driver, has_changed) = drivers.kind();
        let needs_body = match &body.tie {
            Some(tie) => {
                tie.driver != driver || driver == Driver::Transform && !sim.contains(tie.body)
            }
            None => {
                has_changed
                    || driver == Driver::Transform
                    || body.refused_at != Some(sim.effect_loads)
            }
        };
        if needs_body {
            waiting.push((driver, entity));
        }
    }
    // Torpedoes and cameras come last, because they name others.
    waiting.sort_by_key(|&(driver, _)| driver as u8);
    for (driver, entity) in waiting.drain(..) {
        let Ok((_, mut body, transform, drivers)) = bodies.get_mut(entity) else { continue };
        let global =
            transforms.compute_global_transform(entity).unwrap_or_else(|_| (*transform).into());
        sim.untie(entity);
        let made = report(make_body(&mut sim, &drivers, pose_of(global)), entity);
        body.refused_at = made.is_none().then_some(sim.effect_loads);
        body.tie = made.map(|made| Tie::new(made, driver, *transform, sim.ticks));
        made.into_iter().for_each(|made| sim.tie(entity, made));
    }
}

fn make_body(
    sim: &mut WakeSim,
    drivers: &DriversItem<'_, '_>,
    pose: Pose,
) -> wakeline::Result<hecs::Entity> {
    if let Some(submarine) = &drivers.submarine {
        sim.add_submarine(submarine.0.clone().pose(pose))
    } else if let Some(torpedo) = &drivers.torpedo {
        let mut settings = torpedo.settings.clone().pose(pose).without_target().without_launcher();
        if let Some(target) = living(sim, torpedo.target) {
            settings = settings.target(target);
        }
        if let Some(launcher) = living(sim, torpedo.launcher) {
            settings = settings.launcher(launcher);
        }
        sim.launch(settings)
    } else if let Some(camera) = &drivers.camera {
        let target = living(sim, Some(camera.target));
        sim.add_camera(
            target.map_or(wakeline::Camera::fixed(pose), |target| {
                camera.settings.clone().target(target)
            }),
        )
    } else {
        Ok(sim.world_mut().spawn((pose,)))
    }
}

/// The body of an entity, if it has one that still exists.
fn living(sim: &WakeSim, entity: Option<Entity>) -> Option<hecs::Entity> {
    sim.sim_entity(entity?).filter(|&body| sim.contains(body))
}

#[derive(QueryData)]
pub(crate) struct Parts {
    emitter: Option<Ref<'static, WakeEmitter>>,
    field: Option<Ref<'static, WakeField>>,
    target: Option<Ref<'static, WakeTarget>>,
    solid: Option<Ref<'static, WakeSolid>>,
}

type HasChangedPart = Or<(
    Changed<WakeBody>,
    Changed<WakeEmitter>,
    Changed<WakeField>,
    Changed<WakeTarget>,
    Changed<WakeSolid>,
)>;

/// Takes up the emitters, fields, targets and solids that are new or have changed.
pub(crate) fn apply_parts(
    mut sim: ResMut<WakeSim>,
    mut bodies: Query<(Entity, &mut WakeBody, Parts), HasChangedPart>,
) {
    for (entity, mut body, parts) in &mut bodies {
        let Some(tie) =
            body.bypass_change_detection().tie.as_mut().filter(|tie| sim.contains(tie.body))
        else {
            continue;
        };
        let is_new = tie.made_at == sim.ticks;
        if let Some(emitter) = parts.emitter.filter(|it| is_new || it.is_changed()) {
            match tie.emitter.filter(|&mounted| sim.contains(mounted)) {
                Some(mounted) => _ = report(sim.set_emitter(mounted, emitter.0.clone()), entity),
                None => tie.emitter = report(sim.add_emitter(tie.body, emitter.0.clone()), entity),
            }
        }
        if let Some(field) = parts.field.filter(|it| is_new || it.is_changed()) {
            match tie.field.filter(|&mounted| sim.contains(mounted)) {
                Some(mounted) => _ = report(sim.set_field(mounted, field.0.clone()), entity),
                None => tie.field = report(sim.add_field(tie.body, field.0.clone()), entity),
            }
        }
        if let Some(target) = parts.target.filter(|it| is_new || it.is_changed()) {
            _ = sim.world_mut().insert_one(tie.body, target.0);
        }
        if let Some(solid) = parts.solid.filter(|it| is_new || it.is_changed()) {
            _ = sim.world_mut().insert_one(tie.body, solid.0);
        }
    }
}

type IsDriven = Or<(With<WakeSubmarine>, With<WakeTorpedo>, With<WakeCamera>)>;
type Driven<'a> = (Entity, &'a mut WakeBody, Drivers, Option<Ref<'a, WakeControls>>);

/// Takes up the changes to submarines, torpedoes and cameras.
pub(crate) fn apply_drivers(
    mut sim: ResMut<WakeSim>,
    mut bodies: Query<Driven<'static>, IsDriven>,
) {
    for (entity, mut body, drivers, controls) in &mut bodies {
        let Some(tie) =
            body.bypass_change_detection().tie.as_mut().filter(|tie| sim.contains(tie.body))
        else {
            continue;
        };
        let is_new = tie.made_at == sim.ticks;
        let has_changed = drivers.kind().1;
        if let Some(submarine) = &drivers.submarine {
            let given = (submarine.get_speed(), submarine.get_ammunition());
            if has_changed && !is_new {
                report(refit(&mut sim, tie, &submarine.0), entity);
            }
            tie.given = given;
            let is_steered = |controls: &Ref<'_, WakeControls>| {
                if is_new { !submarine.get_autopilot() } else { controls.is_changed() }
            };
            if let Some(controls) = controls.filter(is_steered) {
                report(sim.steer(tie.body, controls.0), entity);
            }
        } else if let Some(torpedo) = &drivers.torpedo {
            if has_changed && !is_new && !torpedo.is_added() {
                let target = living(&sim, torpedo.target);
                report(sim.retarget(tie.body, target), entity);
            }
        } else if let Some(camera) = &drivers.camera
            && let Some(target) = living(&sim, Some(camera.target))
            && (has_changed && !is_new
                || sim.camera(tie.body).and_then(wakeline::Camera::get_target) != Some(target))
        {
            report(sim.set_camera(tie.body, camera.settings.clone().target(target)), entity);
        }
    }
}

/// Gives a submarine new settings. It keeps its speed and ammunition, unless those were changed.
fn refit(sim: &mut WakeSim, tie: &Tie, settings: &wakeline::Submarine) -> wakeline::Result<()> {
    let Some(state) = sim.submarine(tie.body) else { return Ok(()) };
    let mut settings = settings.clone();
    if settings.get_speed() == tie.given.0 {
        let speed = state.speed.min(settings.get_max_speed()).max(settings.get_min_speed());
        settings = settings.speed(speed);
    }
    if settings.get_ammunition() == tie.given.1 {
        settings = settings.ammunition(state.ammunition);
    }
    sim.set_submarine(tie.body, settings)
}

/// Despawns the submarines, torpedoes and cameras whose bodies are gone. Each waits for one more tick, so
/// that any system that reads the message of its end can still query it.
pub(crate) fn despawn_ended(
    mut commands: Commands,
    sim: Res<WakeSim>,
    mut bodies: Query<(Entity, &mut WakeBody), IsDriven>,
) {
    for (entity, mut body) in &mut bodies {
        if let Some(tie) =
            body.bypass_change_detection().tie.as_mut().filter(|tie| !sim.contains(tie.body))
            && *tie.ended_at.get_or_insert(sim.ticks) < sim.ticks
        {
            commands.entity(entity).try_despawn();
        }
    }
}

/// Has the removal of a component take its part out of the simulation.
pub(crate) fn observe_removals(app: &mut App) {
    app.add_observer(|removal: On<Remove, WakeBody>, mut sim: ResMut<WakeSim>| {
        sim.untie(removal.entity)
    });
    on_removal::<WakeEmitter>(app, |sim, tie| {
        tie.emitter.take().into_iter().for_each(|it| sim.despawn_if_there(it))
    });
    on_removal::<WakeField>(app, |sim, tie| {
        tie.field.take().into_iter().for_each(|it| sim.despawn_if_there(it))
    });
    on_removal::<WakeTarget>(app, |sim, tie| _ = sim.world_mut().remove_one::<Target>(tie.body));
    on_removal::<WakeSolid>(app, |sim, tie| _ = sim.world_mut().remove_one::<Solid>(tie.body));
}

fn on_removal<C: Component>(app: &mut App, take_out: fn(&mut WakeSim, &mut Tie)) {
    app.add_observer(
        move |removal: On<Remove, C>,
              mut sim: ResMut<WakeSim>,
              mut bodies: Query<&mut WakeBody>| {
            if let Some(tie) =
                bodies.get_mut(removal.entity).ok().and_then(|body| body.into_inner().tie.as_mut())
            {
                take_out(&mut sim, tie);
            }
        },
    );
}
