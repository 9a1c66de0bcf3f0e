//! The kernels that slide a block's bubbles on the seabed and the terrain.

use glam::Vec3;

use super::walls::{ContactBlock, Contacts, DEEPEST_CUT, GRIP_AT_REST, Walls, grip, seabed_skin};
use crate::bubble::water::influences::Influences;
use crate::collision::{Facet, Terrain};
use crate::lanes::{Float, Group, Lanes, Mask, MaskOf, Scalar, V3, iter_set_bits};

/// A move across fewer cells than this is judged by the triangle that it ends over.
const SHORT_MOVE: f32 = 0.5;
/// Leaving one triangle can lead under the next. After this many a bubble is followed by itself.
const MOST_TRIANGLES: usize = 4;

/// A bitmask of a vector's lanes that are stuck to the ground.
#[inline(always)]
pub(super) fn stuck_to_ground<L: Lanes>(
    lanes: L,
    influences: &Influences,
    walls: &Walls,
    place: V3<L::Float>,
    is_at_rest: MaskOf<L>,
) -> u32 {
    let mut stuck = 0;
    if let Some(height) = influences.seabed.filter(|_| walls.has_seabed) {
        let grip = grip(lanes.splat(seabed_skin(height)), is_at_rest);
        stuck |= (place.y - height).abs().le(grip).to_bitmask();
    }
    if let Some(terrain) = walls.terrain(influences) {
        let facet = terrain.facet(lanes, place.x, place.z);
        stuck |=
            (place.y - facet.height).abs().le(grip(terrain.skin(&facet), is_at_rest)).to_bitmask();
    }
    stuck
}

#[inline(always)]
pub(super) fn meet_seabed<L: Lanes>(
    lanes: L,
    height: f32,
    block: &mut ContactBlock<'_>,
    open: u32,
    contacts: &mut Contacts,
) {
    let skin = seabed_skin(height);
    for at in Group::all(lanes) {
        let start = at.load(&block.start_positions.0[1]);
        let sunk = at.load(&block.positions.0[1]).below(height + 0.5 * skin).to_bitmask()
            << at.first()
            & open;
        let low = start.below(height + 4.0 * skin + GRIP_AT_REST).to_bitmask() << at.first() & open;
        let buried = start.below(height - skin).to_bitmask() << at.first() & open;
        contacts.unsettled |= buried | low & block.responses.sticks;
        if sunk == 0 {
            continue;
        }
        let before = at.load(&block.start_velocities.0[1]);
        let after = at.load(&block.velocities.0[1]);
        let sliding =
            sunk & block.sliding(at.first(), start.below(height + 2.0 * skin), before, after);
        let lift = at.splat(height + skin) - at.load(&block.positions.0[1]);
        block.correct(at, sliding, V3::splat(lanes, Vec3::Y), lift, after.at_most(0.0));
        contacts.touched |= sliding;
        contacts.unsettled |= sunk & !sliding;
    }
}

#[inline(always)]
pub(super) fn meet_terrain<L: Lanes>(
    lanes: L,
    terrain: &Terrain,
    block: &mut ContactBlock<'_>,
    open: u32,
    contacts: &mut Contacts,
) {
    let mut unsure = 0;
    for at in Group::all(lanes) {
        let facet =
            terrain.facet(lanes, at.load(&block.positions.0[0]), at.load(&block.positions.0[2]));
        unsure |= meet_triangle(at, terrain, facet, block, open, contacts);
    }
    for lane in iter_set_bits(unsure) {
        meet_next_triangles(terrain, block, lane, contacts);
    }
}

#[inline(never)]
fn meet_next_triangles(
    terrain: &Terrain,
    block: &mut ContactBlock<'_>,
    lane: usize,
    contacts: &mut Contacts,
) {
    for _ in 1..MOST_TRIANGLES {
        let end = block.positions.get(lane);
        let facet = terrain.facet(Scalar, end.x, end.z);
        if end.y - facet.height >= 0.5 * terrain.skin(&facet)
            || meet_triangle(Group::single(lane), terrain, facet, block, 1 << lane, contacts) == 0
        {
            return;
        }
    }
    contacts.unsettled |= 1 << lane;
}

/// Slides bubbles on the triangles that they end over. Returns a bitmask of the lanes that this may have
/// moved over another.
#[inline(always)]
fn meet_triangle<L: Lanes>(
    at: Group<L>,
    terrain: &Terrain,
    facet: Facet<L::Float>,
    block: &mut ContactBlock<'_>,
    open: u32,
    contacts: &mut Contacts,
) -> u32 {
    let end = at.load3(block.positions);
    let path = end - at.load3(block.start_positions);
    let skin = terrain.skin(&facet);
    let above = end.y - facet.height;
    let least_above = above - path.y.at_least(0.0) - terrain.greatest_rise(path);
    let near = least_above.lt(skin * 4.0 + GRIP_AT_REST).to_bitmask() << at.first() & open;
    if near == 0 {
        return 0;
    }
    let upward = facet.upward();
    let start_above = above - upward.dot(path);
    let is_simple = terrain.cells_crossed(path).below(SHORT_MOVE) & start_above.above(-DEEPEST_CUT);
    let simple = is_simple.to_bitmask() << at.first() & near & !block.responses.sticks;
    let sunk = above.lt(skin * 0.5).to_bitmask() << at.first() & simple;
    contacts.unsettled |= near & !simple;
    if sunk == 0 {
        return 0;
    }
    let before = at.load3(block.start_velocities).dot(upward);
    let after = at.load3(block.velocities).dot(upward);
    let sliding = sunk & block.sliding(at.first(), start_above.lt(skin * 2.0), before, after);
    let per_length_squared = upward.length_squared().recip();
    let lift = (skin - above) * per_length_squared;
    block.correct(at, sliding, upward, lift, after.at_most(0.0) * per_length_squared);
    contacts.touched |= sliding;
    contacts.unsettled |= sunk & !sliding;
    facet.margin.lt(terrain.cells_crossed(upward) * lift).to_bitmask() << at.first() & sliding
}
