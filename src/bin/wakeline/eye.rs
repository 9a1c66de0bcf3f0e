//! Choosing the camera that a picture is taken through.

use wakeline::glam::Vec3;
use wakeline::hecs::Entity;
use wakeline::{Body, Camera, OffsetSpace, Pose, Sim, Stage, View, Viewpoint};

use crate::cli::ViewArgs;
use crate::failure::{Failure, Outcome};
use crate::render::{Look, Shot};

/// The camera that `--camera` names, or the scene's first, given the view that `--view` names.
/// `None` if the scene has no camera.
pub fn chosen(stage: &mut Stage, args: &ViewArgs) -> Outcome<Option<Entity>> {
    let is_camera = |entity: &Entity| stage.sim().camera(*entity).is_some();
    let camera = match &args.camera {
        None => stage.main_camera(),
        Some(name) => Some(stage.entity(name).filter(is_camera).ok_or_else(|| {
            let names: Vec<String> = stage
                .names()
                .filter(|(_, entity)| is_camera(entity))
                .take(8)
                .map(|(name, _)| name)
                .collect();
            let known = if names.is_empty() {
                "it has none with a name".to_owned()
            } else {
                format!("try {}", names.join(", "))
            };
            Failure::input(format!("--camera {name} is no camera in this scene; {known}"))
        })?),
    };
    camera.map(|camera| with_view(stage.sim_mut(), camera, args.view)).transpose()
}

/// `camera` if it still exists; else the scene's first, or a new one that takes in what there is.
pub fn or_any(stage: &mut Stage, camera: Option<Entity>, view: Option<View>) -> Outcome<Entity> {
    if let Some(camera) = camera.filter(|&camera| stage.sim().camera(camera).is_some()) {
        return Ok(camera);
    }
    let submarine = stage.player().filter(|&player| stage.sim().world().contains(player));
    let submarine = submarine.or_else(|| Some(stage.sim().submarines().next()?.entity));
    let camera = match (stage.main_camera(), submarine) {
        (Some(camera), _) => camera,
        (None, Some(submarine)) => {
            stage.sim_mut().add_camera(Camera::chase(submarine).offset([0.0, 3.0, 12.0]))?
        }
        (None, None) => onlooker(stage.sim_mut())?,
    };
    with_view(stage.sim_mut(), camera, view)
}

fn with_view(sim: &mut Sim, camera: Entity, view: Option<View>) -> Outcome<Entity> {
    if let Some((view, settings)) = view
        .zip(sim.camera(camera).cloned())
        .filter(|(view, settings)| *view != settings.get_view())
    {
        let changed = sim.set_camera(camera, settings.view(view));
        changed.map_err(|_| {
            Failure::input(format!(
                "--view {view} needs a camera with a target, and this one has none"
            ))
        })?;
        sim.reset_camera(camera)?;
    }
    Ok(camera)
}

/// A camera that circles the bubbles and torpedoes, moving with the first emitter if it can.
fn onlooker(sim: &mut Sim) -> Outcome<Entity> {
    const SAMPLES: usize = 2000;
    let stride = 1 + sim.stats().bubbles.alive / SAMPLES;
    let mut points: Vec<Vec3> =
        sim.bubbles().step_by(stride).map(|bubble| bubble.position).collect();
    points.extend(sim.torpedoes().take(SAMPLES).map(|torpedo| torpedo.pose.position));
    if points.is_empty() {
        points.extend(sim.world().query::<&Pose>().iter().take(SAMPLES).map(|pose| pose.position));
    }
    let count = points.len().max(1) as f32;
    let middle = (points.iter().sum::<Vec3>() / count).clamp(Vec3::splat(-1e8), Vec3::splat(1e8));
    let spread =
        (points.iter().map(|point| point.distance_squared(middle)).sum::<f32>() / count).sqrt();
    let range = (5.0 * spread).clamp(6.0, 45.0);
    let mount = sim
        .emitters()
        .next()
        .map(|emitter| emitter.parent)
        .filter(|&parent| sim.torpedo(parent).is_none());
    let mount = mount
        .and_then(|mount| Some((mount, middle - sim.pose(mount)?.position)))
        .filter(|(_, offset)| offset.length() < range);
    let (target, look_at) = match mount {
        Some(mount) => mount,
        None => (sim.add_body(Body::new(Pose::at(middle)))?, Vec3::ZERO),
    };
    let camera = Camera::chase(target)
        .view(View::Orbit)
        .range(range)
        .orbit_rate(0.15)
        .offset([0.0, 0.0, range]);
    Ok(sim.add_camera(camera.offset_space(OffsetSpace::World).look_at(look_at))?)
}

pub fn shot(sim: &Sim, camera: Entity, size: (u32, u32), look: &Look) -> Outcome<Shot> {
    let view = sim.viewpoint(camera, size.0 as f32 / size.1 as f32)?;
    let target = sim.camera(camera).and_then(Camera::get_target);
    let is_riding = sim.camera(camera).is_some_and(|camera| camera.get_view() == View::FirstPerson);
    let subject =
        target.and_then(|target| reading(sim, target)).or(reading(sim, camera)).unwrap_or_default();
    Ok(Shot { size, view, inside: target.filter(|_| is_riding), subject, look: look.clone() })
}

fn reading(sim: &Sim, entity: Entity) -> Option<(Pose, f32)> {
    let speed = sim.submarine(entity).map(|submarine| submarine.speed);
    Some((sim.pose(entity)?, speed.unwrap_or(sim.velocity(entity)?.length())))
}

/// `shot`, from just behind a torpedo in flight. A camera on the torpedo itself would spin with it.
pub fn riding(sim: &Sim, torpedo: Entity, shot: &Shot) -> Option<Shot> {
    let (pose, speed) = reading(sim, torpedo)?;
    let level = Some(pose.facing(pose.forward(), Vec3::Y))
        .filter(|level| level.up().is_finite())
        .unwrap_or(pose);
    let Viewpoint { fov_degrees, aspect, near, far, .. } = shot.view;
    let view = Viewpoint::new(
        level.transform_pose(&Pose::at([0.5, 0.8, 4.0])),
        fov_degrees,
        aspect,
        near,
        far,
    )
    .ok()?;
    Some(Shot { view, inside: None, subject: (level, speed), ..shot.clone() })
}
