//! Choosing the camera that a picture is taken through.

use wakeline::glam::Vec3;
use wakeline::hecs::Entity;
use wakeline::render::{Look, Shot};
use wakeline::{Camera, Pose, Sim, Stage, View};

use crate::cli::ViewArgs;
use crate::failure::{Failure, Outcome};
use crate::screen::{Framing, Readings};
use crate::{console, onlooker, setup};

/// How a frame is to be drawn, whichever camera it is through.
#[derive(Clone, Copy)]
pub struct Format {
    pub size: (u32, u32),
    pub look: Look,
    /// The fraction of the last step at which the frame is drawn.
    pub fraction: f32,
    pub shows_hud: bool,
}

/// The camera that `--camera` names, or the scene's first, given the view that `--view` names.
/// `None` if the scene has no camera.
pub fn chosen(stage: &mut Stage, args: &ViewArgs) -> Outcome<Option<Entity>> {
    let camera = match &args.camera {
        None => stage.main_camera(),
        Some(name) => Some(setup::camera_named(stage, name)?),
    };
    camera.map(|camera| with_view(stage.sim_mut(), camera, args.view)).transpose()
}

/// `camera` if it still exists; else the scene's first camera, or a new one that frames the scene's
/// contents.
pub fn or_any(stage: &mut Stage, camera: Option<Entity>, view: Option<View>) -> Outcome<Entity> {
    if let Some(camera) = camera.filter(|&camera| stage.sim().camera(camera).is_some()) {
        onlooker::find_new_subject(stage.sim_mut(), camera)?;
        return Ok(camera);
    }
    let submarine = stage.player().filter(|&player| stage.sim().contains(player));
    let submarine = submarine.or_else(|| Some(stage.sim().submarines().next()?.entity));
    let camera = match (stage.main_camera(), submarine) {
        (Some(camera), _) => camera,
        (None, Some(submarine)) => {
            stage.sim_mut().add_camera(Camera::chase(submarine).offset([0.0, 3.0, 12.0]))?
        }
        (None, None) => onlooker::add(stage.sim_mut())?,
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

/// A camera's name in the scene, as text that is safe to show.
pub fn name(stage: &Stage, camera: Entity) -> String {
    let named = stage.names().find(|&(_, entity)| entity == camera);
    named.map_or_else(
        || match onlooker::is_one(stage.sim(), camera) {
            true => "onlooker".to_owned(),
            false => "unnamed".to_owned(),
        },
        |(name, _)| console::escaped(&name).chars().take(40).collect(),
    )
}

pub fn framing(sim: &Sim, camera: Entity, format: Format) -> Outcome<Framing> {
    let Format { size, fraction, .. } = format;
    let view = sim.viewpoint_between(camera, size.0 as f32 / size.1 as f32, fraction)?;
    // A camera that has blended to another is looking at that one's subject.
    let settings = sim.camera(sim.blend_target(camera).unwrap_or(camera));
    let target = settings.and_then(Camera::get_target);
    let kind = settings.map(Camera::get_view).unwrap_or_default();
    let mut shot = Shot::new(view, size);
    if onlooker::is_with_a_torpedo(sim, camera) {
        shot.view.pose = levelled(view.pose);
    }
    shot.inside = if kind == View::FirstPerson { target } else { None };
    shot.look = format.look;
    shot.fraction = fraction;
    let readings = target.filter(|_| format.shows_hud).and_then(|target| {
        let pose = sim.pose_between(target, fraction).ok()?;
        let speed = sim.submarine(target)?.speed;
        let is_sighted = matches!(kind, View::Chase | View::FirstPerson | View::Trail);
        Some(Readings { is_sighted, ..readings(sim, pose, speed) })
    });
    Ok(Framing { readings, ..Framing::of(shot) })
}

/// A pose without the roll that it has from a spinning torpedo.
fn levelled(pose: Pose) -> Pose {
    Some(pose.facing(pose.forward(), Vec3::Y))
        .filter(|level| level.up().is_normalized())
        .unwrap_or(pose)
}

fn readings(sim: &Sim, pose: Pose, speed: f32) -> Readings {
    let surface = sim.water().get_surface().unwrap_or(-sim.origin().y as f32);
    Readings { pose, speed, depth: surface - pose.position.y, is_sighted: true, lock: None }
}

/// `shot`, moved to just behind a torpedo in flight. A camera on the torpedo itself would spin with
/// it.
pub fn riding(sim: &Sim, torpedo: Entity, mut shot: Shot, shows_hud: bool) -> Option<Framing> {
    let pose = sim.pose_between(torpedo, shot.fraction).ok()?;
    let speed = sim.velocity(torpedo)?.length();
    let level = levelled(pose);
    shot.view.pose = level.transform_pose(&Pose::at([0.5, 0.8, 4.0]));
    shot.inside = None;
    let readings = shows_hud.then(|| readings(sim, level, speed));
    Some(Framing { readings, ..Framing::of(shot) })
}
