//! The triangle of the terrain that lies under a point.

use glam::Vec3;

use super::shape::Terrain;
use crate::lanes::{Bits, Column, Float, Lanes, Mask, Scalar, V3};

/// The ground at one X and Z.
#[derive(Clone, Copy)]
pub(crate) struct Facet<F> {
    pub height: F,
    /// The rise for a metre along X, and along Z.
    pub slope_x: F,
    pub slope_z: F,
    /// The point can move this many [cells](Terrain::cells_crossed) and stay over the same triangle.
    pub margin: F,
}

impl<F: Float> Facet<F> {
    /// The normal, scaled so that its Y is 1.
    #[inline(always)]
    pub fn upward(&self) -> V3<F> {
        V3::new(-self.slope_x, self.height.constant(1.0), -self.slope_z)
    }
}

impl Terrain {
    /// The height of the ground at a place in the world.
    pub fn height_at(&self, x: f32, z: f32) -> f32 {
        self.facet(Scalar, x, z).height
    }

    /// The unit vector out of the ground at a place in the world.
    pub fn normal_at(&self, x: f32, z: f32) -> Vec3 {
        self.facet(Scalar, x, z).upward().normalize_or(0.5, Vec3::Y.into()).into()
    }

    #[inline(always)]
    pub(crate) fn facet<L: Lanes>(&self, lanes: L, x: L::Float, z: L::Float) -> Facet<L::Float> {
        let grid = &*self.grid;
        let corner = self.corner();
        let zero = lanes.splat(0.0);
        let (column, across, is_within_x) = locate((x - corner.x) * self.per_metre.x, grid.columns);
        let (row, down, is_within_z) = locate((z - corner.y) * self.per_metre.y, grid.rows);

        let mut indices = Column::default();
        let index = row * row.constant(grid.columns as u32) + column;
        L::Float::from_bits(index).store(&mut indices.0[..L::WIDTH]);
        let [first, next_z, next_x, opposite] = lanes.transpose(
            #[inline(always)]
            |lane| grid.corners_from(indices.0[lane].to_bits() as usize),
        );

        // Each triangle is measured from the corner at its right angle.
        let past_diagonal = across + down - 1.0;
        let is_far = past_diagonal.above(0.0);
        let rise_x = (opposite - next_z).when(is_far, next_x - first);
        let rise_z = (opposite - next_x).when(is_far, next_z - first);
        let start = lanes.splat(1.0).when(is_far, zero);
        let across = across - start;
        let down = down - start;
        Facet {
            height: opposite.when(is_far, first)
                + (rise_x * across + rise_z * down)
                + self.position.y,
            slope_x: (rise_x * self.per_metre.x).when(is_within_x, zero),
            slope_z: (rise_z * self.per_metre.y).when(is_within_z, zero),
            margin: across.abs().min(down.abs()).min(past_diagonal.abs()),
        }
    }

    /// The cells that a move crosses along X, plus those along Z.
    #[inline(always)]
    pub(crate) fn cells_crossed<F: Float>(&self, path: V3<F>) -> F {
        path.x.abs() * self.per_metre.x + path.z.abs() * self.per_metre.y
    }

    /// The most that the ground can rise anywhere along a move.
    #[inline(always)]
    pub(crate) fn greatest_rise<F: Float>(&self, path: V3<F>) -> F {
        let [x, z] = self.grid.steepest;
        path.x.abs() * (x * self.per_metre.x) + path.z.abs() * (z * self.per_metre.y)
    }

    /// A height above a facet that rounding cannot take away, in metres.
    #[inline(always)]
    pub(crate) fn skin<F: Float>(&self, facet: &Facet<F>) -> F {
        let slope = facet.slope_x.abs() + facet.slope_z.abs();
        facet.height.abs() * 1e-6
            + slope * (5e-7 * self.extent())
            + (2e-5 + 1e-6 * self.position.y.abs())
    }

    /// Whether a ball that moves by `path` to `end` may come within `width` of the ground.
    #[inline(always)]
    pub(crate) fn may_touch<L: Lanes>(
        &self,
        lanes: L,
        end: V3<L::Float>,
        path: V3<L::Float>,
        width: L::Float,
    ) -> u32 {
        let lowest = end.y - path.y.at_least(0.0) - width - self.margin();
        let is_low = lowest.below(self.top());
        if !is_low.any() {
            return 0;
        }
        let reach = V3::new(path.x.abs() + width, width, path.z.abs() + width);
        let facet = self.facet(lanes, end.x, end.z);
        (is_low & lowest.lt(facet.height + self.greatest_rise(reach) + self.skin(&facet)))
            .to_bitmask()
    }
}

/// For a coordinate in cells from the first sample: the sample before it, how far past that it is, and
/// whether it is between the first sample and the last.
#[inline(always)]
fn locate<F: Float>(coordinate: F, samples: usize) -> (F::Bits, F, F::Mask) {
    let last = (samples - 1) as f32;
    let is_past_first = coordinate.above(0.0);
    // Selecting, unlike a maximum, gives every back end the same result for NaN.
    let limited = coordinate.when(is_past_first, coordinate.constant(0.0)).at_most(last);
    let sample = limited.at_most(last - 1.0).to_int();
    (sample, limited - F::from_int(sample), is_past_first & coordinate.below(last))
}
