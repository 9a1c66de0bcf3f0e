//! Rotation vectors: along the axis, and as long as the angle. They can be scaled and added.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use crate::lanes::{Float, Frame, Mask, V3, sin_cos};

/// The shortest turn from one frame to another.
#[inline(always)]
pub(super) fn turn_between<F: Float>(from: Frame<F>, to: Frame<F>) -> V3<F> {
    let a = [from.right(), from.up, from.forward];
    let b = [to.right(), to.up, to.forward];
    let twice_sine = a[0].cross(b[0]) + a[1].cross(b[1]) + a[2].cross(b[2]);
    let cos = (a[0].dot(b[0]) + a[1].dot(b[1]) + a[2].dot(b[2]) - 1.0) * 0.5;
    let sin = twice_sine.length_squared().sqrt() * 0.5;
    let mut axis = twice_sine * (sin * 2.0).at_least(1e-20).recip();
    let is_wide = cos.below(-0.5);
    if is_wide.any() {
        // Toward a half turn the sine vanishes, and the axis is in the symmetric part of the rotation.
        let mut longest = a[0] * cos.constant(0.0);
        for index in 0..3 {
            let back =
                a[0] * b[0].dot(a[index]) + a[1] * b[1].dot(a[index]) + a[2] * b[2].dot(a[index]);
            let along = b[index] + back - a[index] * (cos * 2.0);
            longest = along.when(longest.length_squared().lt(along.length_squared()), longest);
        }
        let unit = longest.normalize_or(1e-6, axis);
        axis = (-unit).when(unit.dot(twice_sine).below(0.0), unit).when(is_wide, axis);
    }
    (axis * angle_of(sin, cos)).flushed()
}

/// The angle from 0 to π that has this sine and cosine.
#[inline(always)]
fn angle_of<F: Float>(sin: F, cos: F) -> F {
    let tangent = sin.min(cos.abs()) / sin.max(cos.abs()).at_least(1e-20);
    // The tangent of half that angle, which is small enough for the series.
    let half = tangent / ((tangent * tangent + 1.0).sqrt() + 1.0);
    let mut sum = sin.constant(0.0);
    for odd in [15.0_f32, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        sum = -(sum * half * half) + odd.recip();
    }
    let octant = sum * half * 2.0;
    let quadrant = (-octant + FRAC_PI_2).when(cos.abs().lt(sin), octant);
    (-quadrant + PI).when(cos.below(0.0), quadrant)
}

#[inline(always)]
pub(super) fn turned<F: Float>(frame: Frame<F>, turn: V3<F>) -> Frame<F> {
    let angle = turn.length_squared().sqrt();
    let axis = turn * angle.at_least(1e-20).recip();
    let (sin, cos) = sin_cos(angle);
    let forward = frame.forward;
    let up = frame.up;
    let versine = -cos + 1.0;
    let forward = forward * cos + axis.cross(forward) * sin + axis * (axis.dot(forward) * versine);
    let up = up * cos + axis.cross(up) * sin + axis * (axis.dot(up) * versine);
    Frame { forward: forward.flushed(), up: up.flushed() }.repaired().when(angle.above(0.0), frame)
}

/// The turn that ends in the same place by going round the other way.
#[inline(always)]
pub(super) fn opposite_turn<F: Float>(turn: V3<F>) -> V3<F> {
    turn * (-turn.length_squared().sqrt().at_least(1e-6).recip() * TAU + 1.0)
}
