//! The way out for a point that finds itself inside solids, as when it is born there.

use glam::Vec3;

use super::solid::PlacedSolid;
use crate::lanes::V3;

/// The most solids that a way out leads through.
const MOST_SOLIDS: usize = 256;

/// A place near `point` that is in no solid, and that `is_allowed`. `solid_around` gives a solid that
/// a point is inside, if there is one.
///
/// It is the nearest point of that solid's surface if that is free. Where solids are stacked it is
/// not, so the shortest way through them along the solid's six axes is taken.
#[cold]
pub(crate) fn way_out(
    point: Vec3,
    solid_around: &dyn Fn(Vec3) -> Option<PlacedSolid>,
    is_allowed: &dyn Fn(Vec3) -> bool,
) -> Option<Vec3> {
    let Some(first) = solid_around(point) else { return Some(point) };
    let surface = first.surface(V3::from(point));
    let depth = first.skin(V3::from(point)) - surface.distance;
    let nearest = point + Vec3::from(surface.normal) * depth;
    if solid_around(nearest).is_none() && is_allowed(nearest) {
        return Some(nearest);
    }
    let way_along = |direction: Vec3| {
        let mut distance = 0.0;
        for _ in 0..MOST_SOLIDS {
            let here = point + direction * distance;
            let Some(solid) = solid_around(here) else {
                return is_allowed(here).then_some((distance, here));
            };
            distance += solid.distance_out(here, direction) + solid.skin(V3::from(here));
        }
        None
    };
    let axes = [first.pose.up, first.pose.right(), first.pose.forward];
    let ways = axes.into_iter().flat_map(|axis| [axis, -axis]).filter_map(way_along);
    ways.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, place)| place)
}
