//! The first part of the output stage: keeping the line from a camera to its focus clear of solids and the
//! terrain.

use hecs::Entity;

use super::TargetLink;
use super::block::{CameraBlock, mode};
use crate::attachment::Attachments;
use crate::collision::{Obstacles, SearchStack, Sweep, Terrain};
use crate::lanes::{
    Column, Column3, Float, Group, Lanes, Mask, Relaxation, V3, flush, iter_set_bits,
};

/// How fast a pull toward the focus decays, in 1/s: 5% is left after half a second.
const RELEASE_RATE: f32 = 6.0;

/// The solids, treated as standing still at their present poses.
pub(crate) struct Occluders<'a> {
    pub obstacles: &'a Obstacles,
    pub terrain: Option<&'a Terrain>,
    pub attachments: &'a Attachments,
}

/// The cameras of a block.
pub(super) struct BlockCameras<'a> {
    pub cameras: &'a [Entity],
    pub links: &'a [TargetLink],
}

/// Sets how far each camera is pulled toward its focus. A pull grows at once to what is needed, and
/// any excess decays over the step of `h` seconds.
#[inline(always)]
pub(super) fn avoid<L: Lanes>(
    lanes: L,
    block: &mut CameraBlock,
    members: &BlockCameras<'_>,
    occluders: &Occluders<'_>,
    h: f32,
    stack: &mut SearchStack,
) {
    let direction = &mut block.direction;
    let mut needed = Column::default();
    if !occluders.obstacles.is_empty() || occluders.terrain.is_some() {
        let mut middles = Column3::default();
        let mut reaches = Column::default();
        let mut avoiding = 0;
        let mut near_ground = 0;
        for at in Group::all(lanes) {
            let position = at.load3(&direction.law_pose.position);
            let focus = at.load3(&direction.focus);
            let radius = at.load(&direction.avoid);
            let squared = (position - focus).length_squared();
            let avoids = at.load(&block.mode).has_flag(mode::DIRECTED) & !radius.below(0.0);
            avoiding |= (avoids & squared.above(0.0)).to_bitmask() << at.first();
            at.store3(&mut middles, position.lerp(focus, at.splat(0.5)));
            at.store(&mut reaches, squared.sqrt() * 0.5 + radius);
            if let Some(terrain) = occluders.terrain {
                near_ground |=
                    terrain.may_touch(lanes, position, position - focus, radius) << at.first();
            }
        }
        for lane in
            iter_set_bits(avoiding & occluders.obstacles.candidate_lanes(lanes, &middles, &reaches))
        {
            let end = direction.law_pose.position.get(lane);
            let focus = direction.focus.get(lane);
            let width = direction.avoid.0[lane];
            let anchor = middles.get(lane);
            let reach = reaches.0[lane];
            let sweep =
                Sweep { end, motion: end - focus, span: 1.0, width, team: 0, anchor, reach };
            let found = occluders.obstacles.first_touch(lanes, &sweep, stack, |solid| {
                let target =
                    members.links[lane].target.map(|target| occluders.attachments.root(target));
                let is_own = solid.root == members.cameras[lane] || Some(solid.root) == target;
                if is_own {
                    None
                } else {
                    usable_width(width, solid.surface(V3::from(focus)).distance)
                }
            });
            if let Some((touch, _)) = found {
                needed.0[lane] = (1.0 - touch.at) * V3::from(sweep.motion).length();
            }
        }
        for (terrain, lane) in iter_set_bits(avoiding & near_ground)
            .filter_map(|lane| Some((occluders.terrain?, lane)))
        {
            let focus = V3::from(direction.focus.get(lane));
            let line = V3::from(direction.law_pose.position.get(lane)) - focus;
            let clear = clear_of_terrain(terrain, focus, line, direction.avoid.0[lane]);
            needed.0[lane] = needed.0[lane].max((1.0 - clear.unwrap_or(1.0)) * line.length());
        }
    }
    let kept = Relaxation::new(RELEASE_RATE * h).decay;
    for at in Group::all(lanes) {
        let needed = at.load(&needed);
        let pull = at.load(&direction.pull);
        let eased = if h > 0.0 { needed + flush(pull - needed) * kept } else { pull };
        at.store(&mut direction.pull, eased.max(needed));
    }
}

/// The radius to keep clear of something that is `room` from the focus. A focus within the avoidance
/// radius would be blocked from everywhere, so the radius is then reduced. What holds the focus is ignored.
fn usable_width(width: f32, room: f32) -> Option<f32> {
    (room > 1e-3).then_some(if room > 1.01 * width { width } else { 0.9 * room })
}

/// The fraction of the line from a focus at which the terrain blocks it.
fn clear_of_terrain(terrain: &Terrain, focus: V3<f32>, line: V3<f32>, width: f32) -> Option<f32> {
    let room =
        terrain.nearest(focus, 1.02 * width + 2e-3).map_or(f32::MAX, |surface| surface.distance);
    Some(terrain.cast(focus, line, 1.0, usable_width(width, room)?)?.at)
}
