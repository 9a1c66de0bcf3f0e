//! Three-vectors and orientations, a lane an item.
//!
//! Code that changes state uses these even for one item (`V3<f32>`), because glam's products may
//! fuse on some targets.

use std::ops::{Add, Mul, Neg, Sub};

use glam::Vec3;

use super::{Float, Lanes, Mask, flush};

#[derive(Clone, Copy, Debug)]
pub(crate) struct V3<F> {
    pub x: F,
    pub y: F,
    pub z: F,
}

impl<F: Float> V3<F> {
    #[cfg_attr(optimised, inline(always))]
    pub fn new(x: F, y: F, z: F) -> Self {
        Self { x, y, z }
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn splat<L: Lanes<Float = F>>(lanes: L, v: Vec3) -> Self {
        Self::new(lanes.splat(v.x), lanes.splat(v.y), lanes.splat(v.z))
    }

    /// `v` in every lane of vectors like `any`.
    #[cfg_attr(optimised, inline(always))]
    pub fn like(any: F, v: Vec3) -> Self {
        Self::new(any.constant(v.x), any.constant(v.y), any.constant(v.z))
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn dot(self, other: Self) -> F {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn length_squared(self) -> F {
        self.dot(self)
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn length(self) -> F {
        self.length_squared().sqrt()
    }

    /// The greatest distance from 0 along any axis.
    #[cfg_attr(optimised, inline(always))]
    pub fn magnitude(self) -> F {
        self.x.abs().max(self.y.abs()).max(self.z.abs())
    }

    /// The part of `self` at right angles to the unit vector `axis`.
    #[cfg_attr(optimised, inline(always))]
    pub fn reject(self, axis: Self) -> Self {
        self - axis * self.dot(axis)
    }

    /// The unit vector along `self`, or `fallback` where its squared length is at most `least`.
    #[cfg_attr(optimised, inline(always))]
    pub fn normalize_or(self, least: f32, fallback: Self) -> Self {
        let length_squared = self.length_squared();
        let unit = self * length_squared.at_least(least).sqrt().recip();
        unit.when(length_squared.above(least), fallback)
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn lerp(self, to: Self, fraction: F) -> Self {
        self + (to - self) * fraction
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn when(self, mask: F::Mask, other: Self) -> Self {
        Self::new(
            self.x.when(mask, other.x),
            self.y.when(mask, other.y),
            self.z.when(mask, other.z),
        )
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn min(self, other: Self) -> Self {
        Self::new(self.x.min(other.x), self.y.min(other.y), self.z.min(other.z))
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn max(self, other: Self) -> Self {
        Self::new(self.x.max(other.x), self.y.max(other.y), self.z.max(other.z))
    }

    /// This position after a step, and the rounding error of that step. Passing the error back as
    /// the next `residual` keeps a slow move exact far from the origin (Kahan summation).
    #[cfg_attr(optimised, inline(always))]
    pub fn moved_by(self, step: Self, residual: Self) -> (Self, Self) {
        let step = step + residual;
        let moved = self + step;
        (moved, step - (moved - self))
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn flushed(self) -> Self {
        Self::new(flush(self.x), flush(self.y), flush(self.z))
    }
}

impl From<Vec3> for V3<f32> {
    #[cfg_attr(optimised, inline(always))]
    fn from(v: Vec3) -> Self {
        Self::new(v.x, v.y, v.z)
    }
}

impl From<V3<f32>> for Vec3 {
    #[cfg_attr(optimised, inline(always))]
    fn from(v: V3<f32>) -> Self {
        Self::new(v.x, v.y, v.z)
    }
}

impl<F: Float> Add for V3<F> {
    type Output = Self;
    #[cfg_attr(optimised, inline(always))]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl<F: Float> Sub for V3<F> {
    type Output = Self;
    #[cfg_attr(optimised, inline(always))]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl<F: Float> Mul<F> for V3<F> {
    type Output = Self;
    #[cfg_attr(optimised, inline(always))]
    fn mul(self, scale: F) -> Self {
        Self::new(self.x * scale, self.y * scale, self.z * scale)
    }
}

impl<F: Float> Neg for V3<F> {
    type Output = Self;
    #[cfg_attr(optimised, inline(always))]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}

/// An orientation: two unit vectors at right angles.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame<F> {
    pub forward: V3<F>,
    pub up: V3<F>,
}

impl<F: Float> Frame<F> {
    #[cfg_attr(optimised, inline(always))]
    pub fn right(self) -> V3<F> {
        self.forward.cross(self.up)
    }

    /// A local vector in world axes.
    #[cfg_attr(optimised, inline(always))]
    pub fn rotate(self, local: V3<F>) -> V3<F> {
        self.right() * local.x + self.up * local.y - self.forward * local.z
    }

    /// Undoes the rounding of one step with a Newton step for each length.
    #[cfg_attr(optimised, inline(always))]
    pub fn repaired(self) -> Self {
        let forward = nearly_normalize(self.forward);
        Self { forward, up: nearly_normalize(self.up.reject(forward)) }
    }

    /// This frame, turned to face the unit vector `forward`, by any angle.
    #[cfg_attr(optimised, inline(always))]
    pub fn facing(self, forward: V3<F>) -> Self {
        let upright = self.up.reject(forward);
        let mut up = upright.normalize_or(1e-6, upright);
        let along_up = !upright.length_squared().above(1e-6);
        if along_up.any() {
            // When the new forward is the old up, the new up is the old backward; when it is the
            // old down, the old forward.
            let tipped = (self.forward * -self.up.dot(forward)).reject(forward);
            up = tipped.normalize_or(1e-6, self.up).when(along_up, up);
        }
        Self { forward, up }
    }

    /// The frame at `fraction` of the way to `to`.
    #[cfg_attr(optimised, inline(always))]
    pub fn blend(self, to: Self, fraction: F) -> Self {
        let forward = self.forward.lerp(to.forward, fraction).normalize_or(1e-6, to.forward);
        let up = self.up.lerp(to.up, fraction).normalize_or(1e-6, to.up);
        Self { forward: to.forward, up }.facing(forward)
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn when(self, mask: F::Mask, other: Self) -> Self {
        Self { forward: self.forward.when(mask, other.forward), up: self.up.when(mask, other.up) }
    }
}

#[cfg_attr(optimised, inline(always))]
fn nearly_normalize<F: Float>(v: V3<F>) -> V3<F> {
    v * (v.length_squared() * -0.5 + 1.5)
}

/// Turns the unit vector `from` toward `to`, by at most the angle (up to π) whose sine and cosine
/// are given, and tells in which lanes it arrived. Opposite vectors turn through `side`, which is
/// perpendicular to `from`. A zero `to` leaves `from` unchanged.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn turn_toward<F: Float>(
    from: V3<F>,
    to: V3<F>,
    side: V3<F>,
    (sin, cos): (F, F),
) -> (V3<F>, F::Mask) {
    let along = from.dot(to);
    let whole = to.length_squared();
    let across = to - from * along;
    let sideways = across.length_squared();
    // Small angles are told apart by their sines, which keep their precision, large ones by cosine.
    let is_near = along.above(0.0) & sideways.le(sin * sin * whole);
    let arrives = is_near | (cos.below(0.5) & (cos * cos.abs() * whole).le(along * along.abs()));
    // Only one of the two is needed as a unit vector, so they fraction a square root.
    let unit =
        to.when(arrives, across) * whole.when(arrives, sideways).at_least(1e-30).sqrt().recip();
    let turned = from * cos + unit.when((whole * 1e-10).lt(sideways), side) * sin;
    (unit.when(arrives, turned).when(whole.above(1e-12), from), arrives)
}
