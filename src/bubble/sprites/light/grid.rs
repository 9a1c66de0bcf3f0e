//! The light's grid: where its cells lie in the view, and in memory.
//!
//! Columns and rows run across the picture, and a little past its edges. Slices get thicker with
//! depth, so that every cell looks equally large.

use glam::{Vec2, Vec3, vec2};

use crate::bubble::sprites::options::SpriteOptions;
use crate::lanes::{BLOCK, Float, V3, rough_log2};

/// How much wider than the picture the grid is, so that bubbles just out of view cast shade.
pub(crate) const LIGHT_MARGIN: f32 = 1.2;
/// The rows across the picture at the default quality, for this many bubbles or more.
pub(super) const FULL_ROWS: f32 = 72.0;
const FULL_LOAD: f32 = 1e6;
const FEWEST_ROWS: f32 = 12.0;
const PIXELS_PER_ROW: f32 = 3.0;
/// A row is at most sixteen runs of sixteen cells, so a `u16` has a bit for each run.
const MOST_COLUMNS: f32 = 250.0;
/// The slices cover depths down to the furthest over 2 to this power.
const OCTAVES: f32 = 8.0;
/// Each octave of depth has one slice for this many rows.
const ROWS_PER_SLICE: f32 = 10.0;
/// The empty cells round the grid, which a march may read in place of checking its bounds.
pub(super) const PADDING: usize = BLOCK;
pub(super) const PADDING_SLICES: usize = 6;

/// The grid, laid over one view.
#[derive(Clone, Copy, Default)]
pub(super) struct Grid {
    eye: Vec3,
    pub right: Vec3,
    pub up: Vec3,
    pub forward: Vec3,
    pub near: f32,
    pub far: f32,
    /// The rows across the picture.
    pub rows_in_view: f32,
    /// Columns and rows for each unit of slope from the line of sight.
    pub per_slope: Vec2,
    /// The columns and rows from the line of sight to the picture's edge.
    pub half_picture: Vec2,
    /// The column and row of the line of sight, which are whole numbers.
    pub middle: Vec2,
    pub slices_per_octave: f32,
    /// The number of the first slice, counted from a depth of one metre.
    first_slice: f32,
    pub last_slice: f32,
}

impl Grid {
    /// A grid for a world of `bubbles`, none of which in view is further than `furthest`. Its resolution
    /// changes smoothly with their number, and not with the budget or with what is in view.
    pub fn new(options: &SpriteOptions, bubbles: f32, furthest: f32) -> Self {
        let view = options.view;
        let for_load = FULL_ROWS * (bubbles / FULL_LOAD).min(1.0).sqrt().sqrt();
        let rows = for_load.min(options.size.1 as f32 / PIXELS_PER_ROW) * options.light_quality;
        let rows = rows.max(FEWEST_ROWS);
        let columns = (rows * view.aspect).clamp(2.0, MOST_COLUMNS / LIGHT_MARGIN);
        let half_picture = 0.5 * vec2(columns, rows);
        let slices_per_octave = rows.min(FULL_ROWS) / ROWS_PER_SLICE;
        let last_slice = (OCTAVES * slices_per_octave).ceil();
        let furthest = furthest.min(view.far).clamp(1e-3, 1e18);
        Self {
            eye: view.pose.position,
            right: view.pose.right(),
            up: view.pose.up(),
            forward: view.pose.forward(),
            near: view.near,
            far: view.far,
            rows_in_view: rows,
            per_slope: half_picture / (view.tan_half_fov() * vec2(view.aspect, 1.0)),
            half_picture,
            middle: (half_picture * LIGHT_MARGIN).ceil(),
            slices_per_octave,
            first_slice: (rough_log2(furthest) * slices_per_octave).ceil() - last_slice,
            last_slice,
        }
    }

    /// Where a position is in the grid.
    #[inline(always)]
    pub fn place<F: Float>(&self, position: V3<F>) -> Place<F> {
        let any = position.x;
        let ray = position - V3::like(any, self.eye);
        let depth = ray.dot(V3::like(any, self.forward));
        let ahead = depth.at_least(1e-6);
        let per_depth = ahead.recip();
        let across = ray.dot(V3::like(any, self.right * self.per_slope.x)) * per_depth;
        let up = ray.dot(V3::like(any, self.up * self.per_slope.y)) * per_depth;
        let slice = rough_log2(ahead) * self.slices_per_octave - self.first_slice;
        let cell = V3::new(
            (across + self.middle.x).within(0.0, 2.0 * self.middle.x),
            (up + self.middle.y).within(0.0, 2.0 * self.middle.y),
            slice.within(0.0, self.last_slice),
        );
        Place { cell, across, up, depth, per_depth }
    }
}

pub(super) struct Place<F> {
    /// The column, row and slice, with their fractions, held within the grid.
    pub cell: V3<F>,
    /// The columns and rows from the line of sight.
    pub across: F,
    pub up: F,
    pub depth: F,
    pub per_depth: F,
}

/// How cells lie in memory: in slices of rows of runs of sixteen.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Layout {
    pub runs: usize,
    pub rows: usize,
    pub slices: usize,
}

impl Layout {
    /// A layout with room for `grid`, and for the cells just past it that interpolation reads.
    pub fn of(grid: &Grid) -> Self {
        Self {
            runs: (2 * grid.middle.x as usize + 2).div_ceil(BLOCK),
            rows: (2 * grid.middle.y as usize + 2).next_multiple_of(8),
            slices: (grid.last_slice as usize + 2).next_multiple_of(8),
        }
    }

    /// Whether this layout has room for `other`, and wastes little.
    pub fn suits(&self, other: &Self) -> bool {
        self.runs >= other.runs
            && self.rows >= other.rows
            && self.slices >= other.slices
            && self.cells() <= 4 * other.cells()
    }

    #[inline(always)]
    pub fn row_stride(&self) -> usize {
        BLOCK * self.runs + PADDING
    }

    #[inline(always)]
    pub fn slice_stride(&self) -> usize {
        self.row_stride() * (self.rows + PADDING)
    }

    /// The eight cells from any one on are four pairs, each side by side in a row. These are their
    /// offsets.
    pub fn pair_offsets(&self) -> [usize; 4] {
        [0, self.row_stride(), self.slice_stride(), self.slice_stride() + self.row_stride()]
    }

    /// The index of the first cell that is not padding.
    #[inline(always)]
    pub fn origin(&self) -> usize {
        (PADDING_SLICES + 1) * self.slice_stride()
    }

    /// The cells, padding included.
    pub fn cells(&self) -> usize {
        2 * self.origin() + self.slices * self.slice_stride()
    }
}
