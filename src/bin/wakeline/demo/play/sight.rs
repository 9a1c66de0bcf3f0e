//! Choosing the target to lock: the one nearest the sight, of those that a torpedo can reach.

use wakeline::glam::Vec3;
use wakeline::hecs::Entity;
use wakeline::{Cast, Filter, Pose, Sim, Submarine, Target, Viewpoint};

use crate::failure::{Failure, Outcome};

/// In metres: the fog hides what is further.
const FURTHEST: f32 = 130.0;
/// In metres: how far a torpedo's path must stay from anything else.
const CLEARANCE: f32 = 0.8;
/// The most targets whose line of fire is tested.
const MOST_TESTED: usize = 32;

/// The target that `player` should lock, of those in `view`.
pub fn choose(sim: &Sim, player: Entity, view: &Viewpoint) -> Outcome<Entity> {
    let none_in_sight = || Failure::running("no target in sight");
    let submarine = sim.submarine_settings(player).ok_or_else(none_in_sight)?;
    let hull = submarine.get_pose();
    let range = FURTHEST.min(submarine.get_torpedo().get_seeker_range());
    let is_hostile = |target: &Target| {
        target.radius > 0.0
            && target.signature > 0.0
            && (target.team == 0 || target.team != submarine.get_team())
    };
    let mut targets = sim.world().query::<(Entity, &Pose, &Target)>();
    let mut seen: Vec<(f32, Entity, Vec3, f32)> = targets
        .iter()
        .filter(|&(entity, _, target)| entity != player && is_hostile(target))
        .filter(|(_, pose, target)| pose.position.distance(hull.position) < range + target.radius)
        .filter_map(|(entity, pose, target)| {
            Some((off_centre(view, pose.position)?, entity, pose.position, target.radius))
        })
        .collect();
    if seen.is_empty() {
        return Err(none_in_sight());
    }
    seen.retain(|&(_, _, position, radius)| can_turn_to(&submarine, position, radius));
    if seen.is_empty() {
        return Err(Failure::running("too close for a torpedo to turn to"));
    }
    seen.sort_by(|a, b| a.0.total_cmp(&b.0));
    for &(_, entity, position, _) in seen.iter().take(MOST_TESTED) {
        let path = Cast::between(hull.position, position).radius(CLEARANCE).ignoring(player);
        let first = sim.cast(path, Filter::ALL.except_team(submarine.get_team()))?;
        if first.is_none_or(|hit| hit.entity == Some(entity)) {
            return Ok(entity);
        }
    }
    Err(Failure::running("no clear line to a target"))
}

/// The tangent of a point's angle from the middle of the picture; `None` if it is outside the picture.
fn off_centre(view: &Viewpoint, point: Vec3) -> Option<f32> {
    let ray = point - view.pose.position;
    let depth = ray.dot(view.pose.forward());
    let half_height = depth * (view.fov_degrees.to_radians() / 2.0).tan();
    let across = ray.dot(view.pose.right());
    let up = ray.dot(view.pose.up());
    (up.abs() < half_height && across.abs() < half_height * view.aspect)
        .then(|| across.hypot(up) / depth)
}

/// Whether a target is past the torpedo's unguided and unarmed run, and outside its tightest turn.
fn can_turn_to(submarine: &Submarine, position: Vec3, radius: f32) -> bool {
    let torpedo = submarine.get_torpedo();
    let run_in = |seconds: f32| {
        let top_speed = torpedo.get_max_speed();
        seconds * (submarine.get_speed() + 0.5 * torpedo.get_thrust() * seconds).min(top_speed)
    };
    let hull = submarine.get_pose();
    let ray = position - hull.position;
    let aside = ray.reject_from_normalized(hull.forward()).length();
    let ahead = ray.dot(hull.forward());
    let guided = ahead - run_in(torpedo.get_steer_after());
    let turn_radius = torpedo.get_max_speed() / torpedo.get_turn_rate().max(1e-3);
    let is_outside_turn =
        guided > 0.0 && guided * guided + aside * aside > 2.0 * aside * turn_radius;
    ahead > run_in(torpedo.get_arm_after()) && (aside < radius || is_outside_turn)
}
