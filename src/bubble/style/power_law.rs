//! Radii that are drawn from a power law.

use super::look::with_size_fraction;
use crate::definition::Emitter;
use crate::lanes::{Float, exp_negative, ln};

/// The least radius, as a fraction of the greatest. A steep law has no end of bubbles near a radius of 0.
const LEAST_RATIO: f32 = 1e-3;
/// The inverse distribution divides by its exponent, which is kept this far from 0.
const LEAST_EXPONENT: f32 = 1e-3;

/// The inverse of the distribution of radii from a to b with a density of r^−p. With q = 1 − p, a
/// uniform u gives ln(r / a) = ln(1 + u ((b / a)^q − 1)) / q.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PowerLaw {
    per_exponent: f32,
    /// ln(b / a), and (b / a)^q − 1.
    log_ratio: f32,
    growth: f32,
    /// b over the width of the range.
    top: f32,
}

impl PowerLaw {
    /// `None` if the emitter's radii are uniform.
    pub fn of(emitter: &Emitter) -> Option<Self> {
        let spread = emitter.radius_spread;
        // A narrower range is uniform to within the rounding of the formula.
        if emitter.radius_power == 0.0 || spread < 1e-3 {
            return None;
        }
        let exponent = 1.0 - emitter.radius_power;
        let exponent = exponent.abs().max(LEAST_EXPONENT).copysign(exponent);
        let log_ratio = -ln(((1.0 - spread) / (1.0 + spread)).max(LEAST_RATIO));
        Some(Self {
            per_exponent: exponent.recip(),
            log_ratio,
            growth: libm::expm1f(exponent * log_ratio),
            top: (1.0 + spread) / (2.0 * spread),
        })
    }

    /// Gives a variant the size that `uniform`, in `0..1`, stands for.
    #[inline(always)]
    pub fn resize<F: Float>(&self, variant: F, uniform: F) -> F {
        let above_least = ln(uniform * self.growth + 1.0) * self.per_exponent;
        let of_greatest = exp_negative((-above_least + self.log_ratio).at_least(0.0));
        with_size_fraction(variant, (of_greatest - 1.0) * self.top + 1.0)
    }
}
