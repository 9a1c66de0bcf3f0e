//! The onlooker: a camera for a scene that has none. It is not part of the scene's load, so only
//! pictures pay for it.

use wakeline::glam::Vec3;
use wakeline::hecs::Entity;
use wakeline::{Body, Camera, Follow, OffsetSpace, Pose, Sim, View};

use crate::failure::Outcome;

const SAMPLES: usize = 2000;
/// With this many torpedoes or more, the onlooker follows one, as a distant view would show none of
/// them.
const SWARM: usize = 50;

/// Marks the camera.
struct Onlooker {
    is_with_a_torpedo: bool,
    /// The middle of the emitters when it was added.
    sources: Vec3,
}

/// Adds a camera that runs beside a torpedo of a swarm, or else circles whatever there is.
pub fn add(sim: &mut Sim) -> Outcome<Entity> {
    let torpedo = (sim.stats().torpedoes >= SWARM).then(|| leading_torpedo(sim)).flatten();
    let settings = match torpedo {
        Some(torpedo) => beside(sim, torpedo),
        None => circling(sim)?,
    };
    add_marked(sim, settings, torpedo.is_some())
}

fn add_marked(sim: &mut Sim, settings: Camera, is_with_a_torpedo: bool) -> Outcome<Entity> {
    let camera = sim.add_camera(settings)?;
    let onlooker = Onlooker { is_with_a_torpedo, sources: middle_of_emitters(sim) };
    let marked = sim.world_mut().insert_one(camera, onlooker);
    debug_assert!(marked.is_ok());
    Ok(camera)
}

/// Gives a scene that has been reloaded the onlooker of its last run, so that the picture holds still.
/// `None` if `camera` does not circle a fixed point, or if the emitters have been moved out of its view.
pub fn copy(old: &Sim, camera: Entity, new: &mut Sim) -> Outcome<Option<Entity>> {
    let circling = || {
        let sources = old.world().get::<&Onlooker>(camera).ok()?.sources;
        let settings = old.camera(camera)?.clone();
        let pivot = settings.get_target()?;
        let is_still = old.velocity(pivot).is_none_or(|velocity| velocity == Vec3::ZERO);
        let is_in_view =
            sources.distance(middle_of_emitters(new)) < 0.25 * old.orbit(camera)?.range;
        let pivot = old.pose(pivot).filter(|_| is_still && is_in_view)?;
        Some((settings, pivot, old.pose(camera)?.position - pivot.position))
    };
    let Some((settings, pivot, offset)) = circling() else { return Ok(None) };
    let pivot = new.add_body(Body::new(pivot))?;
    let copy = add_marked(new, settings.target(pivot), false)?;
    let pitch = offset.y.atan2(offset.x.hypot(offset.z));
    new.set_orbit(copy, offset.x.atan2(offset.z), pitch, offset.length())?;
    new.reset_camera(copy)?;
    Ok(Some(copy))
}

fn middle_of_emitters(sim: &Sim) -> Vec3 {
    let mounts = sim.emitters().take(SAMPLES).filter_map(|emitter| sim.pose(emitter.parent));
    middle_of(&mounts.map(|pose| pose.position).collect::<Vec<_>>())
}

pub fn is_one(sim: &Sim, camera: Entity) -> bool {
    sim.world().get::<&Onlooker>(camera).is_ok()
}

pub fn is_with_a_torpedo(sim: &Sim, camera: Entity) -> bool {
    sim.world().get::<&Onlooker>(camera).is_ok_and(|onlooker| onlooker.is_with_a_torpedo)
}

/// Moves an onlooker whose torpedo has ended on to another.
pub fn find_new_subject(sim: &mut Sim, camera: Entity) -> Outcome {
    let subject = sim.camera(camera).and_then(Camera::get_target);
    if is_with_a_torpedo(sim, camera)
        && subject.is_none_or(|subject| sim.torpedo(subject).is_none())
        && let Some(torpedo) = leading_torpedo(sim)
    {
        sim.set_camera(camera, beside(sim, torpedo))?;
        sim.reset_camera(camera)?;
    }
    Ok(())
}

/// A young torpedo that is near the middle of those of its age, so that it has a long flight ahead
/// and company.
fn leading_torpedo(sim: &Sim) -> Option<Entity> {
    let stride = 1 + sim.stats().torpedoes / SAMPLES;
    let mut sample: Vec<_> = sim.torpedoes().step_by(stride).collect();
    sample.sort_by(|a, b| a.age.total_cmp(&b.age));
    let young = &sample[sample.len() / 10..sample.len().div_ceil(4)];
    let places: Vec<Vec3> = young.iter().map(|torpedo| torpedo.pose.position).collect();
    let middle = middle_of(&places);
    let from_middle = |place: Vec3| place.distance_squared(middle) as u64;
    young.iter().min_by_key(|torpedo| from_middle(torpedo.pose.position)).map(|it| it.entity)
}

/// A camera above and behind a torpedo's side. The offset is in world axes, so that it does not go
/// round as the torpedo spins.
fn beside(sim: &Sim, torpedo: Entity) -> Camera {
    let ahead =
        sim.pose(torpedo).unwrap_or_default().forward().with_y(0.0).normalize_or(Vec3::NEG_Z);
    let offset = 2.7 * ahead.cross(Vec3::Y) + 0.75 * Vec3::Y - 2.0 * ahead;
    let camera = Camera::chase(torpedo).offset_space(OffsetSpace::World).offset(offset);
    camera.look_at(1.2 * ahead + 0.75 * Vec3::Y).follow(Follow::Rigid).fov_degrees(55.0)
}

fn orbit(target: Entity, range: f32) -> Camera {
    let camera = Camera::chase(target).view(View::Orbit).range(range).orbit_rate(0.15);
    camera.offset([0.0, 0.0, range]).offset_space(OffsetSpace::World)
}

/// A camera that circles the bubbles and torpedoes, and moves with the first emitter if that moves.
fn circling(sim: &mut Sim) -> Outcome<Camera> {
    let stride = 1 + sim.stats().bubbles.alive / SAMPLES;
    let mut points: Vec<Vec3> =
        sim.bubbles().step_by(stride).map(|bubble| bubble.position).collect();
    points.extend(sim.torpedoes().take(SAMPLES).map(|torpedo| torpedo.pose.position));
    // In water that is still empty, the view leaves room for the bubbles that will rise.
    let (least_range, lift) = if points.is_empty() { (16.0, 3.0) } else { (6.0, 0.0) };
    if points.is_empty() {
        points.extend(sim.world().query::<&Pose>().iter().take(SAMPLES).map(|pose| pose.position));
    }
    let middle = middle_of(&points) + Vec3::Y * lift;
    let squares = points.iter().map(|point| point.distance_squared(middle)).sum::<f32>();
    let range = (4.9 * (squares / points.len().max(1) as f32).sqrt()).clamp(least_range, 45.0);

    let is_moving = |mount: &Entity| sim.velocity(*mount).is_some_and(|its| its != Vec3::ZERO);
    let mount = sim.emitters().next().map(|emitter| emitter.parent);
    let mount = mount
        .filter(|&mount| sim.torpedo(mount).is_none())
        .filter(is_moving)
        .and_then(|mount| Some((mount, middle - sim.pose(mount)?.position)))
        .filter(|(_, offset)| offset.length() < range);
    if let Some((mount, offset)) = mount {
        return Ok(orbit(mount, range).look_at(offset));
    }
    // From a little below, a cloud stands against the bright water.
    let above_the_sand = sim.water().get_seabed().map_or(f32::MIN, |seabed| seabed + 0.06 * range);
    let pivot = middle.with_y((middle.y - 0.2 * range).max(above_the_sand));
    let look_at = (middle - pivot) - Vec3::Y * (0.06 * range);
    let pivot = sim.add_body(Body::new(Pose::at(pivot)))?;
    Ok(orbit(pivot, range).rise(0.05 * range).look_at(look_at).fov_degrees(50.0))
}

fn middle_of(points: &[Vec3]) -> Vec3 {
    let mean = points.iter().sum::<Vec3>() / points.len().max(1) as f32;
    mean.clamp(Vec3::splat(-1e8), Vec3::splat(1e8))
}
