//! How a bubble looks at an age, and the other things that its variant decides.
//!
//! A variant is random in `1..2`. Its high bits set the lifetime and its low bits the size.

use crate::lanes::{Bits, Float};
use crate::random::one_to_two;

/// How old a bubble is, and will be. In seconds.
#[derive(Clone, Copy)]
pub(super) struct Life<F> {
    pub age: F,
    pub lifetime: F,
}

/// The rows of a style that only packing reads, for each lane.
pub(super) struct Look<F> {
    pub per_fade: F,
    pub glow: F,
    pub size: [F; 4],
    pub color: [F; 4],
    pub color_change: [F; 4],
}

pub(super) struct Appearance<F> {
    pub radius: F,
    /// From 0 to 1, with the fade in the alpha.
    pub color: [F; 4],
    pub glow: F,
}

impl<F: Float> Look<F> {
    /// With colours that run up to `white` in place of 1.
    #[inline(always)]
    pub fn brightened(mut self, white: f32) -> Self {
        for channel in 0..4 {
            self.color[channel] = self.color[channel] * white;
            self.color_change[channel] = self.color_change[channel] * white;
        }
        self
    }

    #[inline(always)]
    pub fn at(&self, Life { age, lifetime }: Life<F>, variant: F) -> Appearance<F> {
        let lived = (age / lifetime.at_least(1e-30)).at_most(1.0);
        let faded = ((lifetime - age) * self.per_fade).at_most(1.0);
        let ([radius, growth, spread, _], from, change) =
            (self.size, self.color, self.color_change);
        Appearance {
            radius: (lived * growth + radius) * size_factor(variant, spread),
            color: [
                lived * change[0] + from[0],
                lived * change[1] + from[1],
                lived * change[2] + from[2],
                (lived * change[3] + from[3]) * faded,
            ],
            glow: self.glow,
        }
    }
}

/// `spread` is the whole width of the range, here and below.
#[inline(always)]
pub(super) fn lifetime_of<F: Float>(variant: F, lifetime: F, spread: F) -> F {
    (variant - 1.5) * spread + lifetime
}

#[inline(always)]
fn size_factor<F: Float>(variant: F, spread: F) -> F {
    (one_to_two::<F>(variant.to_bits().shift_left(18)) - 1.5) * spread + 1.0
}

/// Uniform in `0..1`, and the same all through a bubble's life: thinning keeps the low ranks.
#[inline(always)]
pub(super) fn thinning_rank<F: Float>(variant: F) -> F {
    let bits = variant.to_bits();
    one_to_two::<F>(bits * bits.constant(0x9e37_79b9)) - 1.0
}
