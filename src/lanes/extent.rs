//! Boxes along the axes, and how a kernel grows one a vector at a time.

use glam::Vec3;

use super::{Float, Lanes, V3};

/// An axis-aligned box. It also serves as a range for each part of a vector.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Aabb {
    pub min: Vec3,
    pub max: Vec3,
}

impl Default for Aabb {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Aabb {
    pub const EMPTY: Self = Self { min: Vec3::MAX, max: Vec3::MIN };

    #[inline]
    pub fn around(centre: Vec3, half_extents: Vec3) -> Self {
        Self { min: centre - half_extents, max: centre + half_extents }
    }

    #[inline]
    pub fn point(point: Vec3) -> Self {
        Self { min: point, max: point }
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    #[inline]
    pub fn translated(self, by: Vec3) -> Self {
        Self { min: self.min + by, max: self.max + by }
    }

    #[inline]
    pub fn grown(self, by: Vec3) -> Self {
        Self { min: self.min - by, max: self.max + by }
    }

    /// A box that holds every sum of a point in this box and a point in `other`.
    #[inline]
    pub fn plus(self, other: Self) -> Self {
        Self { min: self.min + other.min, max: self.max + other.max }
    }

    /// A box that holds every point of this box times every factor from `low` to `high`.
    #[inline]
    pub fn times(self, low: f32, high: f32) -> Self {
        let a = self.min * low;
        let b = self.min * high;
        let c = self.max * low;
        let d = self.max * high;
        Self { min: a.min(b).min(c.min(d)), max: a.max(b).max(c.max(d)) }
    }

    /// The greatest distance from 0 along each axis.
    #[inline]
    pub fn magnitude(self) -> Vec3 {
        self.min.abs().max(self.max.abs())
    }
}

/// A box for each lane.
#[derive(Clone, Copy)]
pub(crate) struct Extent<F> {
    min: V3<F>,
    max: V3<F>,
}

impl<F: Float> Extent<F> {
    #[inline(always)]
    pub fn new<L: Lanes<Float = F>>(lanes: L, start: Aabb) -> Self {
        Self { min: V3::splat(lanes, start.min), max: V3::splat(lanes, start.max) }
    }

    #[inline(always)]
    pub fn include(&mut self, point: V3<F>) {
        *self = Self { min: self.min.min(point), max: self.max.max(point) };
    }

    /// The box round all the lanes' boxes. Adding 0 hides the sign of a zero, which back ends
    /// disagree on.
    #[inline(always)]
    pub fn aabb(self) -> Aabb {
        let Self { min, max } = self;
        Aabb {
            min: Vec3::new(min.x.least_lane(), min.y.least_lane(), min.z.least_lane()) + 0.0,
            max: Vec3::new(max.x.greatest_lane(), max.y.greatest_lane(), max.z.greatest_lane())
                + 0.0,
        }
    }
}
