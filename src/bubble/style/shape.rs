//! Where in its shape a bubble is born, and which way it is thrown from there.

use std::f32::consts::TAU;

use glam::Vec3;

use crate::definition::{Emitter, Shape};
use crate::lanes::{Bits, Float, Frame, Mask, V3, sin_cos};
use crate::pose::Pose;
use crate::random::{draw, scramble};

/// Each random number of a birth has its own channel, or run of channels. The variant has channel
/// 0.
pub(crate) mod channel {
    pub const SPREAD: u32 = 1;
    pub const PLACE: u32 = 6;
    pub const CONE: u32 = 11;
    pub const SPEED: u32 = 13;
    pub const SIZE: u32 = 14;
}

/// At least half of all tries succeed, so hardly any bubble runs out of them.
const MOST_TRIES: usize = 24;

/// All that an emitter adds to a plain nozzle, in its parent's frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spray {
    shape: Shape,
    size: Vec3,
    speed: f32,
    speed_spread: f32,
    /// A frame whose forward axis is the cone's.
    cone: Frame<f32>,
    /// One minus the cosine of the cone's half angle.
    cone_depth: f32,
    outward: f32,
}

/// What a spray adds to a birth's place and velocity.
#[derive(Clone, Copy)]
pub(crate) struct SprayOffset<F> {
    pub offset: V3<F>,
    pub velocity: V3<F>,
}

impl Spray {
    pub fn of(emitter: &Emitter) -> Option<Self> {
        let &Emitter { shape, size, speed, speed_spread, direction, outward, .. } = emitter;
        if shape == Shape::Point && speed == 0.0 && speed_spread == 0.0 {
            return None;
        }
        let across = Vec3::AXES[direction.abs().min_position()];
        let cone = Pose::default().facing(direction, across).frame();
        // From the sine of half the angle, which stays precise for a narrow cone.
        let (sin, _) = sin_cos(emitter.cone_degrees * (TAU / 720.0));
        let cone_depth = (2.0 * sin * sin).min(2.0);
        Some(Self { shape, size, speed, speed_spread, cone, cone_depth, outward })
    }

    #[inline(always)]
    pub fn sample<F: Float>(&self, key: F::Bits) -> SprayOffset<F> {
        let offset = self.place::<F>(key);
        let any = offset.x;
        let speed = signed::<F>(key, channel::SPEED) * self.speed_spread + self.speed;
        let V3 { x, y: along, z } = on_cap::<F>(key, channel::CONE, self.cone_depth);
        let axis = |vector: V3<f32>| V3::like(any, vector.into());
        let direction =
            axis(self.cone.forward) * along + axis(self.cone.up) * x + axis(self.cone.right()) * z;
        let outward =
            offset.normalize_or(1e-30, V3::like(any, Vec3::ZERO)) * any.constant(self.outward);
        SprayOffset { offset, velocity: direction * speed + outward }
    }

    #[inline(always)]
    fn place<F: Float>(&self, key: F::Bits) -> V3<F> {
        let first = signed::<F>(key, channel::PLACE);
        let Vec3 { x, y, z } = self.size;
        let zero = first.constant(0.0);
        let unit = match self.shape {
            Shape::Point => V3::new(zero, zero, zero),
            Shape::Line => V3::new(first, zero, zero),
            Shape::Box => {
                V3::new(first, signed(key, channel::PLACE + 1), signed(key, channel::PLACE + 2))
            }
            Shape::Ring => evenly::<F>(
                key,
                Vec3::new(z, 0.0, x),
                #[inline(always)]
                |key| on_circle(key, channel::PLACE),
            ),
            Shape::Disc => {
                on_circle::<F>(key, channel::PLACE) * uniform::<F>(key, channel::PLACE + 1).sqrt()
            }
            Shape::Sphere => evenly::<F>(
                key,
                Vec3::new(y * z, z * x, x * y),
                #[inline(always)]
                |key| on_cap(key, channel::PLACE, 2.0),
            ),
            Shape::Ball => in_ball(key, channel::PLACE),
        };
        V3::new(unit.x * x, unit.y * y, unit.z * z)
    }
}

/// The part of a birth's velocity that `spread` scales.
#[inline(always)]
pub(crate) fn scatter<F: Float>(key: F::Bits) -> V3<F> {
    in_ball(key, channel::SPREAD)
}

/// A point that is uniform on a stretched circle or sphere. Scaling along the axes crowds points
/// where the stretch is least. So a point is kept with a probability in proportion to the local
/// stretch, the length of the point times `stretch`, and is drawn again otherwise.
#[inline(always)]
fn evenly<F: Float>(mut key: F::Bits, stretch: Vec3, on_unit: impl Fn(F::Bits) -> V3<F>) -> V3<F> {
    let stretch = stretch / stretch.max_element().max(1e-30) * 1.001;
    let mut point = on_unit(key);
    let mut is_settled = None;
    for _ in 0..MOST_TRIES {
        let scaled = V3::new(point.x * stretch.x, point.y * stretch.y, point.z * stretch.z);
        let chance = uniform::<F>(key, channel::PLACE + 2);
        let is_kept = (chance * chance).le(scaled.length_squared());
        let settled = is_settled.map_or(
            is_kept,
            #[inline(always)]
            |settled| settled | is_kept,
        );
        if stretch == Vec3::ZERO || !(!settled).any() {
            break;
        }
        key = scramble(key + key.constant(1));
        point = point.when(settled, on_unit(key));
        is_settled = Some(settled);
    }
    point
}

/// Uniform in `0..1`.
#[inline(always)]
fn uniform<F: Float>(key: F::Bits, channel: u32) -> F {
    draw::<F>(key, channel) - 1.0
}

/// Uniform in `-1..1`.
#[inline(always)]
fn signed<F: Float>(key: F::Bits, channel: u32) -> F {
    draw::<F>(key, channel) * 2.0 - 3.0
}

#[inline(always)]
fn on_circle<F: Float>(key: F::Bits, channel: u32) -> V3<F> {
    let (sin, cos) = sin_cos(draw::<F>(key, channel) * TAU);
    V3::new(cos, sin.constant(0.0), sin)
}

/// Uniform on the unit sphere, from its top down to this depth. It takes two channels.
#[inline(always)]
fn on_cap<F: Float>(key: F::Bits, channel: u32, depth: f32) -> V3<F> {
    let down = uniform::<F>(key, channel) * depth;
    V3 { y: -down + 1.0, ..on_circle::<F>(key, channel + 1) * (down * (-down + 2.0)).sqrt() }
}

/// Uniform in the unit ball. It takes five channels.
#[inline(always)]
fn in_ball<F: Float>(key: F::Bits, channel: u32) -> V3<F> {
    // The greatest of three uniform numbers is distributed like the cube root of one.
    let radius =
        draw::<F>(key, channel + 2).max(draw(key, channel + 3)).max(draw(key, channel + 4));
    on_cap::<F>(key, channel, 2.0) * (radius - 1.0)
}
