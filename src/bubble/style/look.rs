//! How a bubble looks, and the other things that its variant decides.
//!
//! A variant is random in `1..2`. Its high bits set the lifetime and its low bits the size.

use super::curve::Segments;
use crate::lanes::{Bits, Float};
use crate::random::one_to_two;

/// The rows of a style that give a bubble's appearance, for each lane. A page stores when each
/// bubble dies, so the rows give the value at death and the change back to birth.
pub(crate) struct LookRows<F> {
    pub life: [F; 4],
    pub size: [F; 4],
    pub color: [F; 4],
    pub color_change: [F; 4],
}

/// The parts of a style's curves that a page's bubbles can be in.
#[derive(Clone, Copy, Default)]
pub(crate) struct Curves<'a> {
    pub radius: Option<Segments<'a, 1>>,
    pub color: Option<Segments<'a, 4>>,
}

pub(crate) struct Appearance<F> {
    pub radius: F,
    /// The colour, with the fade in the alpha.
    pub color: [F; 4],
    pub glow: F,
}

impl<F: Float> LookRows<F> {
    /// The appearance of a bubble with `left` seconds to live, with colour channels from 0 to
    /// `white`.
    #[inline(always)]
    pub fn at(&self, left: F, variant: F, curves: Curves<'_>, white: f32) -> Appearance<F> {
        let [lifetime, spread, per_fade, glow] = self.life;
        let [radius, change, radius_spread, _] = self.size;
        let fraction_left = left / lifetime_of(variant, lifetime, spread);
        let lived = -fraction_left + 1.0;
        let mut radius = (fraction_left * change + radius) * size_factor(variant, radius_spread);
        if let Some(curve) = curves.radius {
            radius = radius * curve.at(lived)[0];
        }
        let mut color = self.color;
        match curves.color {
            Some(curve) => {
                color = curve.at(lived);
                for channel in &mut color {
                    *channel = *channel * white;
                }
            }
            None => {
                for (channel, change) in color.iter_mut().zip(self.color_change) {
                    *channel = fraction_left * (change * white) + *channel * white;
                }
            }
        }
        color[3] = color[3] * (left * per_fade).at_most(1.0);
        Appearance { radius, color, glow }
    }
}

/// `spread` is the whole width of the range, here and below.
#[inline(always)]
pub(crate) fn lifetime_of<F: Float>(variant: F, lifetime: F, spread: F) -> F {
    (variant - 1.5) * spread + lifetime
}

#[inline(always)]
pub(crate) fn size_factor<F: Float>(variant: F, spread: F) -> F {
    one_to_two::<F>(variant.to_bits().shift_left(18)) * spread + (spread * -1.5 + 1.0)
}

/// The variant with its size at `fraction` of the way through the range of sizes.
#[inline(always)]
pub(crate) fn with_size_fraction<F: Float>(variant: F, fraction: F) -> F {
    const LEVELS: u32 = 1 << 14;
    let bits = variant.to_bits();
    let level = (fraction * LEVELS as f32).within(0.0, (LEVELS - 1) as f32).to_int();
    F::from_bits(bits & bits.constant(!(LEVELS - 1)) | level)
}

/// Uniform in `0..1`, and the same all through a bubble's life: thinning keeps the low ranks.
#[inline(always)]
pub(crate) fn thinning_rank<F: Float>(variant: F) -> F {
    let bits = variant.to_bits();
    one_to_two::<F>(bits * bits.constant(0x9e37_79b9)) - 1.0
}
