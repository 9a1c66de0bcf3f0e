//! The heights of a terrain, which never change, and what is worked out from them once.

use std::ops::RangeInclusive;

use crate::error::{Error, Result, require};
use crate::limits::{MAX_DISTANCE, MAX_TERRAIN_SIDE};
use crate::random::hash_floats;

/// Along each axis, cell `c` lies between samples `c − 1` and `c`. The first and the last cell have only
/// one of those, and reach outward without end. A tile of level `n` is `2^n` cells a side.
pub(super) struct Grid {
    pub columns: usize,
    pub rows: usize,
    /// Each sample, and the one in the next row. Two of these side by side are the corners of a cell.
    pairs: Vec<[f32; 2]>,
    /// The greatest height in each tile, from level 1 up. The last level has one tile.
    pyramid: Vec<Level>,
    pub lowest: f32,
    pub highest: f32,
    /// The greatest difference between neighbours along X, and along Z.
    pub steepest: [f32; 2],
    pub hash: u64,
}

struct Level {
    columns: usize,
    heights: Vec<f32>,
}

/// Refuses a count of samples along one side that is out of range.
pub(super) fn check_side(field: &'static str, what: &str, count: usize) -> Result<()> {
    if (2..=MAX_TERRAIN_SIDE).contains(&count) {
        return Ok(());
    }
    let problem = format!("must have from 2 to {MAX_TERRAIN_SIDE} {what}, not {count}");
    Err(Error::Invalid { field, problem })
}

impl Grid {
    pub fn new(heights: &[f32], columns: usize) -> Result<Self> {
        check_side("heights", "columns", columns)?;
        require(heights.len().is_multiple_of(columns), "heights", "must be whole rows")?;
        let rows = heights.len() / columns;
        check_side("heights", "rows", rows)?;
        let range = -MAX_DISTANCE..=MAX_DISTANCE;
        if let Some(index) = heights.iter().position(|height| !range.contains(height)) {
            let [row, column] = [index / columns + 1, index % columns + 1];
            let problem = format!(
                "must be finite and within {MAX_DISTANCE:?}, not {:?} in row {row}, column {column}",
                heights[index]
            );
            return Err(Error::Invalid { field: "heights", problem });
        }
        crate::memory::ensure(3 * size_of_val(heights))?;
        let next_rows = heights[columns..].iter().chain(&heights[heights.len() - columns..]);
        let pairs: Vec<_> =
            heights.iter().zip(next_rows).map(|(own, next)| [own + 0.0, next + 0.0]).collect();
        let along_x =
            heights.chunks(columns).flat_map(|row| row.windows(2)).map(|two| two[1] - two[0]);
        let along_z = pairs.iter().map(|[own, next]| next - own);
        let mut grid = Self {
            columns,
            rows,
            pyramid: Vec::new(),
            lowest: heights.iter().copied().fold(f32::MAX, f32::min) + 0.0,
            highest: heights.iter().copied().fold(f32::MIN, f32::max) + 0.0,
            steepest: [
                along_x.map(f32::abs).fold(0.0, f32::max),
                along_z.map(f32::abs).fold(0.0, f32::max),
            ],
            hash: hash_floats(columns as u64, heights.iter().copied()),
            pairs,
        };
        while columns.max(rows) >> grid.top_level() > 0 {
            grid.add_level();
        }
        Ok(grid)
    }

    fn add_level(&mut self) {
        let below = self.top_level();
        let [last_x, last_z] = [self.columns >> below, self.rows >> below];
        let columns = last_x / 2 + 1;
        let mut heights = vec![f32::MIN; columns * (last_z / 2 + 1)];
        for z in 0..=last_z {
            for x in 0..=last_x {
                let height = &mut heights[z / 2 * columns + x / 2];
                *height = height.max(self.highest_in(below, x, z));
            }
        }
        self.pyramid.push(Level { columns, heights });
    }

    #[inline]
    pub fn top_level(&self) -> usize {
        self.pyramid.len()
    }

    /// The samples, a row after another.
    pub fn heights(&self) -> impl Iterator<Item = f32> {
        self.pairs.iter().map(|pair| pair[0])
    }

    /// The corners of the cell that starts at the sample with this index: that sample, the next along Z,
    /// the next along X, and the opposite one. An index out of range gives the last cell.
    #[inline(always)]
    pub fn corners_from(&self, index: usize) -> [f32; 4] {
        let heights = self.pairs.as_flattened();
        let Some(last) = heights.len().checked_sub(4) else { return [0.0; 4] };
        let start = last.min(2 * index);
        *heights[start..start + 4].first_chunk().unwrap_or(&[0.0; 4])
    }

    /// The corners of a cell, in the order of [`corners_from`](Self::corners_from).
    #[inline]
    pub fn corners(&self, x: usize, z: usize) -> [f32; 4] {
        let row = z.saturating_sub(1) * self.columns;
        let next = usize::from(z > 0);
        let left = self.pairs[row + x.saturating_sub(1)];
        let right = self.pairs[row + x.min(self.columns - 1)];
        [left[0], left[next], right[0], right[next]]
    }

    /// The greatest height in a tile.
    #[inline]
    pub fn highest_in(&self, level: usize, x: usize, z: usize) -> f32 {
        match level.checked_sub(1) {
            Some(index) => {
                let Level { columns, heights } = &self.pyramid[index];
                heights[z * columns + x]
            }
            None => {
                let [a, b, c, d] = self.corners(x, z);
                a.max(b).max(c.max(d))
            }
        }
    }
}

/// The least level at which two ranges of cells each fall in at most `tiles + 1` tiles.
pub(super) fn level_for(ranges: [&RangeInclusive<usize>; 2], tiles: usize) -> usize {
    let [x, z] = ranges.map(|range| range.end().saturating_sub(*range.start()));
    x.max(z).div_ceil(tiles).next_power_of_two().ilog2() as usize
}
