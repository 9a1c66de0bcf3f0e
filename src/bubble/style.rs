//! What a group of bubbles has in common, and how a bubble's age and looks follow from it.

use bytemuck::{Pod, Zeroable};

use crate::definition::Emitter;
use crate::lanes::{Bits, Float};
use crate::limits::MAX_STEP;
use crate::random::one_to_two;

/// Everything about a bubble but its position, velocity, birth and variant.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Style {
    pub acceleration: [f32; 3],
    pub damping: f32,
    pub lifetime: f32,
    pub lifetime_spread: f32,
    /// Births are wrapping 32-bit counts of this many seconds, so they never need updating.
    pub tick: f32,
    pub fade: f32,
    pub radius: [f32; 2],
    pub radius_spread: f32,
    pub color: [[f32; 4]; 2],
}

pub(super) type StyleKey = [u32; size_of::<Style>() / 4];

impl Style {
    pub fn of(emitter: &Emitter) -> Self {
        // No age is ever read past the longest life and one more step; that must fit 30 bits.
        let span = (emitter.lifetime + emitter.lifetime_spread) as u32 + MAX_STEP as u32 + 1;
        Self {
            acceleration: emitter.acceleration.into(),
            damping: emitter.damping,
            lifetime: emitter.lifetime,
            lifetime_spread: emitter.lifetime_spread,
            tick: span.next_power_of_two() as f32 / (1 << 30) as f32,
            fade: emitter.fade,
            radius: [emitter.radius, emitter.end_radius.unwrap_or(emitter.radius)],
            radius_spread: emitter.radius_spread,
            color: [emitter.color.into(), emitter.end_color.unwrap_or(emitter.color).into()],
        }
    }

    pub(super) fn key(&self) -> StyleKey {
        bytemuck::cast(*self)
    }

    pub fn shortest_life(&self) -> f32 {
        self.lifetime - self.lifetime_spread
    }

    pub fn longest_life(&self) -> f32 {
        self.lifetime + self.lifetime_spread
    }

    pub fn largest_radius(&self) -> f32 {
        self.radius[0].max(self.radius[1]) * (1.0 + self.radius_spread)
    }

    pub fn ticks(&self, time: f64) -> u32 {
        (time / f64::from(self.tick) + 0.5) as u64 as u32
    }

    #[inline(always)]
    pub fn age<F: Float>(&self, now: u32, birth: F) -> F {
        let birth = birth.to_bits();
        F::from_int(birth.constant(now) - birth) * self.tick
    }

    /// The lifetime of a bubble with this variant.
    #[inline(always)]
    pub fn life<F: Float>(&self, variant: F) -> F {
        (variant - 1.5) * (2.0 * self.lifetime_spread) + self.lifetime
    }

    /// Radius, and colour with the fade in its alpha.
    #[inline(always)]
    pub fn looks<F: Float>(&self, age: F, variant: F) -> (F, [F; 4]) {
        let life = self.life(variant);
        let lived = (age / life.at_least(1e-30)).within(0.0, 1.0);
        let faded = ((life - age) * self.fade.max(1e-20).recip()).within(0.0, 1.0);
        // The variant's high bits set the lifetime, so its low bits set the size.
        let size: F = one_to_two(variant.to_bits().shift_left(18));
        let scale = (size - 1.5) * (2.0 * self.radius_spread) + 1.0;
        let [from, to] = self.color;
        let color = [
            mix(from[0], to[0], lived),
            mix(from[1], to[1], lived),
            mix(from[2], to[2], lived),
            mix(from[3], to[3], lived) * faded,
        ];
        (mix(self.radius[0], self.radius[1], lived) * scale, color)
    }
}

#[inline(always)]
fn mix<F: Float>(from: f32, to: f32, share: F) -> F {
    share * (to - from) + from
}
