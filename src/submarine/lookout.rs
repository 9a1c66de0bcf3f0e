//! How an autopilot keeps clear of the terrain: it climbs over what it can, and turns from the rest.

use super::block::{Depths, SubmarineBlock};
use crate::collision::Terrain;
use crate::lanes::{Float, Group, Lanes, Mask, V3};

/// The sine and the cosine of each bearing that is tried: up to 100° to port and to starboard.
const BEARINGS: [(f32, f32); 7] = [
    (-0.985, -0.174),
    (-0.819, 0.574),
    (-0.423, 0.906),
    (0.0, 1.0),
    (0.423, 0.906),
    (0.819, 0.574),
    (0.985, -0.174),
];
/// Where the ground is sampled on a bearing, as a share of the range, and what it costs to be blocked there.
const SAMPLES: [(f32, f32); 4] = [(0.12, 8.0), (0.35, 4.0), (0.65, 2.0), (1.0, 1.0)];
/// A bearing also bears this share of its neighbours' costs, which keeps the hull off walls at its side.
const SIDE_COST: f32 = 0.3;
/// The climb that a hull can count on, as a rise for each metre ahead.
const CLIMB: f32 = 0.2;
/// In metres: a pass nearer to the ground than this begins to count as blocked.
const ROOM: f32 = 4.0;
/// In metres: a hull this far above all the terrain ignores it.
const FAR_ABOVE: f32 = 24.0;

pub(super) struct Heading<F> {
    /// A unit vector.
    pub direction: V3<F>,
    /// The greatest height of the ground that way.
    pub ground: F,
}

/// The way to go for hulls that want to take `course`.
#[inline(always)]
pub(super) fn steer_clear<L: Lanes>(
    at: Group<L>,
    block: &SubmarineBlock,
    terrain: &Terrain,
    course: V3<L::Float>,
    depths: Depths,
) -> Heading<L::Float> {
    let zero = at.splat(0.0);
    let position = at.load3(&block.pose.position);
    let radius = at.load(&block.collision_radius);
    let ignoring = Heading { direction: course, ground: at.splat(f32::MIN) };
    let is_low = (position.y - radius).below(terrain.top() + FAR_ABOVE);
    if !is_low.any() {
        return ignoring;
    }
    let speed = at.load(&block.speed).abs().max(at.load(&block.cruise_speed));
    let turning_radius = speed / (at.load(&block.authority.yaw) * 0.6).at_least(0.02);
    let range = turning_radius * 2.5 + radius * 2.0 + ROOM;
    let ahead = V3 { y: zero, ..at.load3(&block.pose.forward) }.normalize_or(1e-6, course);
    let starboard = V3::new(-ahead.z, zero, ahead.x);

    // With a free bearing beyond each end.
    let mut costs = [zero; BEARINGS.len() + 2];
    let mut grounds = [terrain.facet(at.lanes, position.x, position.z).height; BEARINGS.len()];
    for (index, (sin, cos)) in BEARINGS.into_iter().enumerate() {
        let direction = ahead * at.splat(cos) + starboard * at.splat(sin);
        for (share, cost) in SAMPLES {
            let place = position + direction * (range * share);
            let ground = terrain.facet(at.lanes, place.x, place.z).height;
            let reachable = (position.y + range * (share * CLIMB)).min(-radius + depths.ceiling);
            let blocked = ((ground + radius - reachable) * ROOM.recip() + 1.0).within(0.0, 1.0);
            costs[index + 1] = costs[index + 1] + blocked * cost;
            grounds[index] = grounds[index].max(ground.min(reachable));
        }
    }

    let mut best = Heading { direction: course, ground: grounds[BEARINGS.len() / 2] };
    let mut least = at.splat(f32::MAX);
    let total = costs.into_iter().fold(
        zero,
        #[inline(always)]
        |sum, cost| sum + cost,
    );
    for (index, (sin, cos)) in BEARINGS.into_iter().enumerate() {
        let direction = ahead * at.splat(cos) + starboard * at.splat(sin);
        let cost = costs[index + 1] + (costs[index] + costs[index + 2]) * SIDE_COST
            - direction.dot(course);
        let is_better = cost.lt(least) & total.above(0.0);
        least = cost.min(least);
        best.direction = direction.when(is_better, best.direction);
        best.ground = grounds[index].when(is_better, best.ground);
    }
    Heading {
        direction: best.direction.when(is_low, course),
        ground: best.ground.when(is_low, ignoring.ground),
    }
}
