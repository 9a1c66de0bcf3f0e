//! The kernel that finds which of a page's solids each bubble may have come near.

use super::walls::Walls;
use crate::bubble::water::influences::FEW_SOLIDS;
use crate::lanes::{Column3, Float, Group, Lanes, Mask, V3};

/// For one block.
#[derive(Clone, Copy, Default)]
pub(crate) struct Candidates {
    /// A bitmask of the obstacles that have any lanes, and a bitmask of the lanes of each.
    pub(super) obstacles: u32,
    pub(super) lanes: [u16; FEW_SOLIDS],
}

/// The squared lengths of the longest moves in each lane of a vector.
#[inline(always)]
pub(crate) fn longest_moves<L: Lanes>(
    lanes: L,
    mut so_far: L::Float,
    starts: &Column3,
    ends: &Column3,
) -> L::Float {
    for at in Group::all(lanes) {
        so_far = so_far.max((at.load3(ends) - at.load3(starts)).length_squared());
    }
    so_far
}

impl Candidates {
    /// `longest_move` is a bound on how far the bubbles have come to their `ends`. It has no branch for
    /// each solid, which the CPU could not foresee.
    #[inline(always)]
    pub fn find<L: Lanes>(&mut self, lanes: L, walls: &Walls, ends: &Column3, longest_move: f32) {
        self.obstacles = 0;
        for (index, (obstacle, found)) in walls.obstacles.iter().zip(&mut self.lanes).enumerate() {
            let centre = V3::splat(lanes, obstacle.solid.pose.position);
            let reach = obstacle.reach + 1.1 * longest_move;
            let mut near = 0;
            for at in Group::all(lanes) {
                near |=
                    (at.load3(ends) - centre).length_squared().below(reach * reach).to_bitmask()
                        << at.first();
            }
            *found = near as u16;
            self.obstacles |= u32::from(near != 0) << index;
        }
    }

    /// Whether the block has met no wall, with no more tests.
    #[inline(always)]
    pub fn is_clear(&self, walls: &Walls) -> bool {
        self.obstacles == 0 && !(walls.are_scattered || walls.has_seabed || walls.has_terrain)
    }
}
