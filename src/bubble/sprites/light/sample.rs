//! The kernel that turns a strip of bubbles into samples of cover.

use std::f32::consts::PI;

use super::grid::{Grid, LIGHT_MARGIN};
use crate::bubble::pack::appearances::from_byte;
use crate::bubble::pack::select::CULLING_MARGIN;
use crate::bubble::sprites::source::{Evaluated, append_marked};
use crate::bubble::sprites::sprite::Sprite;
use crate::lanes::{BLOCK, Float, Group, Lanes, Mask, four_to_rows};

/// In cells: the most that one bubble covers. A larger one would shade itself.
pub(super) const LARGEST_AREA: f32 = 1.0;

/// A column, a row and a slice with their fractions, and the optical depth that is added there.
pub(super) type Sample = [f32; 4];

/// Adds the bubbles of a strip that are within the grid to `samples`, and counts those in view.
#[inline(always)]
pub(super) fn take_samples<L: Lanes>(
    lanes: L,
    grid: &Grid,
    strip: &Evaluated,
    samples: &mut Vec<Sample>,
) -> u32 {
    let cells_per_area = PI * grid.per_slope.x * grid.per_slope.y;
    let edge = grid.half_picture * LIGHT_MARGIN;
    let picture = grid.half_picture * CULLING_MARGIN;
    let mut rows = [[0.0; 4]; BLOCK];
    let mut in_view = 0;
    for (index, marks) in strip.marked_blocks() {
        let mut covering = 0;
        let mut seen = 0;
        for at in Group::all(lanes) {
            let place = grid.place(at.load3(&strip.positions[index]));
            let is_ahead = place.depth.above(grid.near) & place.depth.below(grid.far);
            let across = place.across.abs();
            let up = place.up.abs();
            seen |= (is_ahead & across.below(picture.x) & up.below(picture.y)).to_bitmask()
                << at.first();
            let slope = at.load(&strip.appearances.radii[index]) * place.per_depth;
            let area = (slope * slope * cells_per_area).at_most(LARGEST_AREA);
            let alpha = from_byte(at.load(&strip.appearances.colors[index]), 3);
            // Cover fades in over the grid's outermost cell, so that a bubble's shade does not blink.
            let inside = (-across + edge.x).min(-up + edge.y).at_most(1.0);
            let cover = area * alpha * inside * (strip.weight * Sprite::OPACITY / 255.0);
            covering |= (is_ahead & cover.above(1e-12)).to_bitmask() << at.first();
            at.store_rows(
                &mut rows,
                four_to_rows([place.cell.x, place.cell.y, place.cell.z, cover]),
            );
        }
        append_marked(samples, &rows, covering & marks);
        in_view += (seen & marks).count_ones();
    }
    in_view
}
