//! The first part of the output stage: keeping the line from a camera to its focus clear of solids.

use hecs::Entity;

use super::TargetLink;
use super::block::{CameraBlock, mode};
use crate::attachment::Attachments;
use crate::collision::{Obstacles, SearchStack, Sweep};
use crate::lanes::{
    Column, Column3, Float, Group, Lanes, Mask, Relaxation, V3, flush, iter_set_bits,
};

/// How fast a pull toward the focus decays, in 1/s: 5% is left after half a second.
const RELEASE_RATE: f32 = 6.0;

/// The solids, treated as standing still at their present poses.
pub(crate) struct Occluders<'a> {
    pub obstacles: &'a Obstacles,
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
    if !occluders.obstacles.solids.is_empty() {
        let mut middles = Column3::default();
        let mut reaches = Column::default();
        let mut avoiding = 0;
        for at in Group::all(lanes) {
            let position = at.load3(&direction.law_pose.position);
            let focus = at.load3(&direction.focus);
            let radius = at.load(&direction.avoid);
            let squared = (position - focus).length_squared();
            let avoids = at.load(&block.mode).has_flag(mode::DIRECTED) & !radius.below(0.0);
            avoiding |= (avoids & squared.above(0.0)).to_bitmask() << at.first();
            at.store3(&mut middles, position.lerp(focus, at.splat(0.5)));
            at.store(&mut reaches, squared.sqrt() * 0.5 + radius);
        }
        for lane in iter_set_bits(
            avoiding & occluders.obstacles.bounds.candidate_lanes(lanes, &middles, &reaches),
        ) {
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
                // A focus that is within the avoidance radius of a solid would be blocked from
                // everywhere, so the radius is reduced to the focus's own distance. A solid that
                // contains the focus is ignored.
                let room = solid.surface(V3::from(focus)).distance;
                (!is_own && room > 1e-3).then_some(if room > 1.01 * width {
                    width
                } else {
                    0.9 * room
                })
            });
            if let Some(found) = found {
                needed.0[lane] = (1.0 - found.at) * V3::from(sweep.motion).length_squared().sqrt();
            }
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
