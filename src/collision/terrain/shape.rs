//! A terrain as users hold it: heights, and where they lie.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::grid::{Grid, level_for};
use crate::error::{Result, check_range, check_vector};
use crate::lanes::Aabb;
use crate::limits::MAX_DISTANCE;
use crate::state::{State, Visitor, copied_by_clone};

/// The ground, as a grid of heights. Give it to [`Sim::set_terrain`](crate::Sim::set_terrain).
///
/// Each cell is two triangles, which meet along the diagonal from its corner at +X and −Z to that at −X
/// and +Z. Beyond its edges the ground carries on at the height of the nearest edge. A clone shares the
/// heights.
///
/// ```
/// use wakeline::{Sim, Terrain};
///
/// let slope = Terrain::new([400.0, 400.0], &[0.0, 20.0, 0.0, 20.0], 2)?.position([0.0, -60.0, 0.0]);
/// assert_eq!(slope.height_at(100.0, 0.0), -45.0);
/// Sim::new().set_terrain(slope)?;
/// # Ok::<(), wakeline::Error>(())
/// ```
#[derive(Clone)]
pub struct Terrain {
    pub(super) grid: Arc<Grid>,
    pub(super) position: Vec3,
    size: Vec2,
    /// Cells to a metre, along X and Z.
    pub(super) per_metre: Vec2,
}

impl Terrain {
    /// A terrain with its middle on the origin. `size` is the metres along X and Z from the first sample
    /// to the last. `heights` has rows from −Z to +Z, each of `columns` samples from −X to +X.
    ///
    /// # Errors
    ///
    /// If a height is not finite, or a side has fewer than 2 samples or more than
    /// [`MAX_TERRAIN_SIDE`](crate::limits::MAX_TERRAIN_SIDE).
    pub fn new(size: impl Into<Vec2>, heights: &[f32], columns: usize) -> Result<Self> {
        let size = size.into();
        check_size(size)?;
        let grid = Grid::new(heights, columns)?;
        let per_metre = Vec2::new((grid.columns - 1) as f32, (grid.rows - 1) as f32) / size;
        Ok(Self { grid: Arc::new(grid), position: Vec3::ZERO, size, per_metre })
    }

    /// Where its middle is, at height 0.
    #[must_use]
    pub fn position(self, position: impl Into<Vec3>) -> Self {
        Self { position: position.into(), ..self }
    }

    /// Where its middle is, at height 0.
    pub fn get_position(&self) -> Vec3 {
        self.position
    }

    /// The metres along X and Z from the first sample to the last.
    pub fn get_size(&self) -> Vec2 {
        self.size
    }

    /// The number of samples along X, and along Z.
    pub fn get_samples(&self) -> [usize; 2] {
        [self.grid.columns, self.grid.rows]
    }

    /// The samples, as [`new`](Self::new) takes them.
    pub fn heights(&self) -> impl Iterator<Item = f32> {
        self.grid.heights()
    }

    /// The heights of its lowest and its highest point, in the world.
    #[inline]
    pub fn height_range(&self) -> RangeInclusive<f32> {
        self.position.y + self.grid.lowest..=self.position.y + self.grid.highest
    }

    pub(crate) fn validate(&self) -> Result<()> {
        check_vector("position", self.position, MAX_DISTANCE)
    }

    pub(crate) fn translate(&mut self, by: Vec3) {
        self.position += by;
    }

    /// The X and Z of the first sample.
    #[inline(always)]
    pub(super) fn corner(&self) -> Vec2 {
        self.position.xz() - self.size * 0.5
    }

    /// The size of the coordinates that rounding works on.
    #[inline(always)]
    pub(super) fn extent(&self) -> f32 {
        self.position.xz().abs().max_element() + self.size.max_element()
    }

    #[inline(always)]
    pub(crate) fn top(&self) -> f32 {
        *self.height_range().end()
    }

    /// A margin for the rounding of heights.
    #[inline]
    pub(super) fn margin(&self) -> f32 {
        1e-3 + 2e-6 * (self.position.y.abs() + self.grid.highest.max(-self.grid.lowest))
    }

    /// The cells under a box, along X and along Z.
    #[inline]
    pub(super) fn cells_under(&self, bounds: &Aabb) -> [RangeInclusive<usize>; 2] {
        let low = (bounds.min.xz() - self.corner()) * self.per_metre + 0.99;
        let high = (bounds.max.xz() - self.corner()) * self.per_metre + 1.01;
        let cells = |axis: usize, last: usize| {
            (low[axis] as usize).min(last)..=(high[axis] as usize).min(last)
        };
        [cells(0, self.grid.columns), cells(1, self.grid.rows)]
    }

    /// True for every box that reaches the ground, and for some that come near it.
    #[inline]
    pub(crate) fn may_reach(&self, bounds: &Aabb) -> bool {
        let floor = bounds.min.y - self.position.y - self.margin();
        floor <= self.grid.highest && self.rises_to(floor, bounds)
    }

    fn rises_to(&self, height: f32, bounds: &Aabb) -> bool {
        let [x, z] = self.cells_under(bounds);
        let level = level_for([&x, &z], 4).min(self.grid.top_level());
        let tiles = |cells: &RangeInclusive<usize>| cells.start() >> level..=cells.end() >> level;
        tiles(&z).any(|z| tiles(&x).any(|x| height <= self.grid.highest_in(level, x, z)))
    }
}

pub(super) fn check_size(size: Vec2) -> Result<()> {
    size.to_array().into_iter().try_for_each(|side| check_range("size", side, 1e-3, MAX_DISTANCE))
}

/// Terrains are equal if they have the same place, size and heights.
impl PartialEq for Terrain {
    fn eq(&self, other: &Self) -> bool {
        (self.position, self.size, self.grid.hash) == (other.position, other.size, other.grid.hash)
    }
}

impl fmt::Debug for Terrain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Terrain");
        fields.field("position", &self.position).field("size", &self.size);
        fields.field("samples", &self.get_samples()).finish_non_exhaustive()
    }
}

impl State for Terrain {
    copied_by_clone!();

    fn walk(&self, visitor: &mut dyn Visitor) {
        visitor.field("position", &self.position);
        visitor.field("size", &self.size.to_array());
        visitor.field("heights", &self.grid.hash);
    }
}
