//! The kernel that lights bubbles and writes them as sprites.

use glam::Vec3;

use super::buckets::{BUCKETS, Buckets};
use super::light::{Light, Lighting};
use super::options::SpriteOptions;
use super::source::Evaluated;
use super::sprite::Sprite;
use crate::bubble::pack::appearances::{from_byte, to_bytes};
use crate::bubble::store::page::STRIP;
use crate::bubble::style::presentation::Presentation;
use crate::definition::BubbleLook;
use crate::lanes::{
    BLOCK, Backend, Bits, Column, Float, Group, Lanes, Mask, V3, apart, dispatch, iter_set_bits,
};

/// A bubble is stretched by the way that it goes in `exposure` seconds, at its speed over `slow` m/s.
#[derive(Clone, Copy)]
struct Blur {
    exposure: f32,
    slow: f32,
}

const BLUR: Blur = Blur { exposure: 1.0 / 90.0, slow: 2.5 };
const BLUR_OF_SPARKS: Blur = Blur { exposure: 0.2, slow: 0.01 };
/// A bubble that wobbles is up to this many heights wider than it is high. It is round at the first
/// radius and flattest from the second on, in metres, once it rises at `FLATTENING_SPEED` m/s.
const FLATTEST: f32 = 0.6;
const FLATTENING_RADII: [f32; 2] = [0.004, 0.04];
const FLATTENING_SPEED: f32 = 0.2;
/// The slope to which a flattened bubble rocks.
const ROCKING: f32 = 0.4;
/// A fast bubble is up to this many widths longer than it is wide.
const LONGEST_STRETCH: f32 = 2.0;
/// The daylight that is left a little way into a cloud, and deep in it.
const SHALLOW_LIGHT: [f32; 3] = [0.4, 0.7, 0.76];
const DEEP_LIGHT: [f32; 3] = [0.09, 0.33, 0.44];

/// A strip of sprites.
#[derive(Default)]
pub(super) struct Shaded {
    pub sprites: [[Sprite; BLOCK]; STRIP],
    buckets: [Column; STRIP],
}

impl Shaded {
    #[inline(always)]
    pub fn buckets(&self, index: usize) -> &[u32; BLOCK] {
        bytemuck::cast_ref(&self.buckets[index])
    }
}

/// The results of the stages. Each stage is a short loop of its own, so that the CPU can overlap the
/// blocks of a strip.
#[derive(Default)]
pub(super) struct ShadeBuffers {
    lighting: Lighting,
    colors: [Column; STRIP],
    /// The four bytes from a sprite's `streak` on.
    shapes: [Column; STRIP],
    shaded: Shaded,
}

pub(super) struct Shader<'a> {
    light: &'a Light,
    pub buckets: Buckets,
    eye: Vec3,
    right: Vec3,
    up: Vec3,
    forward: Vec3,
    /// The size of a pixel at a depth of one metre.
    pixel: f32,
}

impl<'a> Shader<'a> {
    pub fn new(options: &SpriteOptions, light: &'a Light, buckets: Buckets) -> Self {
        let pose = options.view.pose;
        Self {
            light,
            buckets,
            eye: pose.position,
            right: pose.right(),
            up: pose.up(),
            forward: pose.forward(),
            pixel: options.focal_length().recip(),
        }
    }

    /// Also marks in `is_wide` the bucket of each sprite that is too wide for a point.
    pub fn shade<'b>(
        &self,
        backend: Backend,
        strip: &Evaluated,
        buffers: &'b mut ShadeBuffers,
        is_wide: &mut [bool; BUCKETS],
    ) -> &'b Shaded {
        dispatch!(backend, lanes => {
            apart!(lanes, self.light.look_up(lanes, strip, &mut buffers.lighting));
            apart!(lanes, light_colors(lanes, strip, buffers));
            apart!(lanes, self.find_shapes(lanes, strip, buffers, is_wide));
            apart!(lanes, write_rows(lanes, strip, buffers));
        });
        &buffers.shaded
    }

    #[inline(always)]
    fn find_shapes<L: Lanes>(
        &self,
        lanes: L,
        strip: &Evaluated,
        buffers: &mut ShadeBuffers,
        is_wide: &mut [bool; BUCKETS],
    ) {
        let presentation = strip.presentation.unwrap_or_default();
        let blur = if presentation.look == BubbleLook::Spark { BLUR_OF_SPARKS } else { BLUR };
        let flattens = presentation.wobble > 0.0 && presentation.look == BubbleLook::Bubble;
        for (index, marks) in strip.marked_blocks() {
            let mut wide = 0;
            for at in Group::all(lanes) {
                let position = at.load3(&strip.positions[index]);
                let velocity = at.load3(&strip.velocities[index]);
                let radius = at.load(&strip.appearances.radii[index]);
                let ray = position - V3::splat(lanes, self.eye);
                let depth = ray.dot(V3::splat(lanes, self.forward)).at_least(1e-6);
                let zero = at.splat(0.0);
                let mut streak = Streak { right: zero, up: zero, stretch: zero };
                if velocity.length_squared().above(blur.slow * blur.slow).any() {
                    streak = self.streak(ray, depth, velocity, radius, blur);
                }
                if flattens {
                    streak = self.flatten(
                        streak,
                        velocity.y,
                        radius,
                        at.load(&strip.shown.sways[index]),
                    );
                }
                // A sprite has a margin of half a pixel all round.
                let widest = depth * (self.pixel * 0.5 * (Sprite::LARGEST_POINT - 1.0));
                wide |= widest.lt(radius * (streak.stretch + 1.0)).to_bitmask() << at.first();
                let crowding = at.load(&buffers.lighting.crowdings[index]);
                let glow = at.load(&strip.appearances.glows[index]);
                let levels = [
                    streak.right * 63.0 + 128.0,
                    streak.up * 63.0 + 128.0,
                    crowding * 255.0,
                    glow * 255.0,
                ];
                at.store(&mut buffers.shapes[index], to_bytes(levels));
                at.store(&mut buffers.shaded.buckets[index], self.buckets.of(position));
            }
            for lane in iter_set_bits(wide & marks) {
                is_wide[buffers.shaded.buckets(index)[lane % BLOCK] as usize % BUCKETS] = true;
            }
        }
    }

    #[inline(always)]
    fn streak<F: Float>(
        &self,
        ray: V3<F>,
        depth: F,
        velocity: V3<F>,
        radius: F,
        blur: Blur,
    ) -> Streak<F> {
        let Blur { exposure, slow } = blur;
        // The motion across the screen, with what perspective adds for a bubble that comes or goes.
        let drift = velocity - ray * (velocity.dot(V3::like(depth, self.forward)) / depth);
        let right = drift.dot(V3::like(depth, self.right));
        let up = drift.dot(V3::like(depth, self.up));
        let speed = (right * right + up * up).sqrt().at_least(slow);
        let excess = speed.min(velocity.length_squared().sqrt().at_least(slow)) - slow;
        let drawn_radius = radius.max(depth * (self.pixel * Sprite::LEAST_RADIUS));
        let stretch = (excess * (0.5 * exposure) / drawn_radius).at_most(LONGEST_STRETCH);
        let scale = stretch / speed;
        Streak { right: right * scale, up: up * scale, stretch }
    }

    /// Widens a bubble along the horizon, unless its motion stretches it more.
    #[inline(always)]
    fn flatten<F: Float>(&self, streak: Streak<F>, rising: F, radius: F, sway: F) -> Streak<F> {
        let [round, flattest] = FLATTENING_RADII;
        let amount = ((radius - round) * (FLATTEST / (flattest - round))).within(0.0, FLATTEST)
            * (rising * FLATTENING_SPEED.recip()).within(0.0, 1.0);
        // The horizon's vector on the screen shortens as the view tilts: from above, the bubble is round.
        let slope = sway * ROCKING;
        let right = (slope * self.right.y + self.up.y) * amount;
        let up = (slope * self.up.y - self.right.y) * amount;
        let stretch = (right * right + up * up).sqrt();
        let is_flat = streak.stretch.lt(stretch);
        Streak {
            right: right.when(is_flat, streak.right),
            up: up.when(is_flat, streak.up),
            stretch: stretch.max(streak.stretch),
        }
    }
}

/// By how many widths a bubble is longer than wide, and the vector of that length on the screen.
struct Streak<F> {
    right: F,
    up: F,
    stretch: F,
}

#[inline(always)]
fn light_colors<L: Lanes>(lanes: L, strip: &Evaluated, buffers: &mut ShadeBuffers) {
    for (index, _) in strip.marked_blocks() {
        for at in Group::all(lanes) {
            let color = at.load(&strip.appearances.colors[index]);
            let glow = at.load(&strip.appearances.glows[index]);
            let shade = at.load(&buffers.lighting.shades[index]);
            let crowding = at.load(&buffers.lighting.crowdings[index]);
            at.store(&mut buffers.colors[index], lit(color, shade, crowding, glow));
        }
    }
}

#[inline(always)]
fn write_rows<L: Lanes>(lanes: L, strip: &Evaluated, buffers: &mut ShadeBuffers) {
    let Presentation { look, tile, .. } = strip.presentation.unwrap_or_default();
    let look = look as u8 | tile.map_or(0, |_| Sprite::HAS_TILE);
    let look_and_tile = u32::from_ne_bytes([0, 0, look, tile.unwrap_or(0)]);
    for (index, _) in strip.marked_blocks() {
        for at in Group::all(lanes) {
            let V3 { x, y, z } = at.load3(&strip.positions[index]);
            let radius = at.load(&strip.appearances.radii[index]);
            let color = at.load(&buffers.colors[index]);
            let shape = at.load(&buffers.shapes[index]);
            let seed = seed_of(at.load(&strip.variants[index]), look_and_tile);
            let fields = [x, y, z, radius, color, at.splat(strip.weight), shape, seed];
            at.store_rows(
                bytemuck::cast_mut(&mut buffers.shaded.sprites[index]),
                lanes.eight_to_rows(fields),
            );
        }
    }
}

/// A word whose first two bytes are a hash of `variant`, and whose last two are those of `rest`.
#[inline(always)]
fn seed_of<F: Float>(variant: F, rest: u32) -> F {
    let bits = variant.to_bits();
    let hash = (bits * bits.constant(0x85eb_ca6b)).shift_right(16);
    let seed = if cfg!(target_endian = "big") { hash.shift_left(16) } else { hash };
    F::from_bits(seed | bits.constant(rest))
}

#[inline(always)]
fn smoothstep<F: Float>(low: f32, high: f32, x: F) -> F {
    let t = ((x - low) * (high - low).recip()).within(0.0, 1.0);
    t * t * (t * -2.0 + 3.0)
}

/// A colour in daylight, dimmed through the blue that water lets deep into a cloud. A strong colour is
/// only darkened a little, as that blue would turn a red to black.
#[inline(always)]
fn lit<F: Float>(color: F, shade: F, crowding: F, glow: F) -> F {
    let mut channels = [from_byte(color, 0), from_byte(color, 1), from_byte(color, 2)];
    let [red, green, blue] = channels;
    let chroma = red.max(green).max(blue) - red.min(green).min(blue);
    let is_strong = smoothstep(0.2 * 255.0, 0.9 * 255.0, chroma);
    let dimming = (shade * 2.2).at_most(1.0) * (-glow + 1.0);
    let tinting = dimming * (-is_strong + 1.0);
    let grey = dimming * is_strong * shade * -0.35 + 1.0;
    let is_deep = smoothstep(0.25, 0.95, shade);
    for (index, channel) in channels.iter_mut().enumerate() {
        let loss =
            is_deep * (SHALLOW_LIGHT[index] - DEEP_LIGHT[index]) + (1.0 - SHALLOW_LIGHT[index]);
        *channel = *channel * (grey - tinting * loss);
    }
    // A crowd is drawn clearer than it is, so that the eye sees into it and its edge stays soft.
    let alpha = from_byte(color, 3) * (crowding * -0.5 + 1.0);
    to_bytes([channels[0], channels[1], channels[2], alpha])
}
