//! Elementary functions from adds and multiplies alone, so that every CPU gives the same bits.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2};

use super::{Bits, Float, Mask};

/// Adding this to a number under 2^22 rounds it to an integer, which lands in the low bits.
pub(crate) const ROUNDER: f32 = 12_582_912.0;

/// Far below anything measurable, and far enough above the subnormals for its square to be normal.
const NEGLIGIBLE: f32 = 1e-15;

/// The nearest integer, for `|x| < 2^22`. SSE2 has no instruction for it.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn round<F: Float>(x: F) -> F {
    (x + ROUNDER) - ROUNDER
}

/// Zeroes a value that is decaying toward the subnormals, where arithmetic is very slow.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn flush<F: Float>(x: F) -> F {
    x.when(x.abs().above(NEGLIGIBLE), x.constant(0.0))
}

/// `Σ coefficients[i] x^i`
#[cfg_attr(optimised, inline(always))]
fn polynomial<F: Float, const N: usize>(x: F, coefficients: [f32; N]) -> F {
    let mut sum = x.constant(coefficients[N - 1]);
    let mut term = N - 1;
    while term > 0 {
        term -= 1;
        sum = sum * x + coefficients[term];
    }
    sum
}

/// `1 / first!`, `1 / (first + stride)!`, and so on.
const fn inverse_factorials<const N: usize>(first: usize, stride: usize) -> [f32; N] {
    let mut terms = [0.0; N];
    let mut n = 0;
    let mut factorial = 1.0_f64;
    let mut found = 0;
    while found < N {
        if n == first + found * stride {
            terms[found] = (1.0 / factorial) as f32;
            found += 1;
        }
        n += 1;
        factorial *= n as f64;
    }
    terms
}

/// Good to 2e-7 for angles up to a few hundred radians.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn sin_cos<F: Float>(angle: F) -> (F, F) {
    // π in two parts, the first short enough for its multiples to be exact.
    const PI_HIGH: f32 = 3.140_625;
    const PI_LOW: f32 = (std::f64::consts::PI - PI_HIGH as f64) as f32;
    let shifted = angle * std::f32::consts::FRAC_1_PI + ROUNDER;
    let half_turns = shifted - ROUNDER;
    let sign = shifted.to_bits().shift_left(31);
    let x = (angle - half_turns * PI_HIGH) - half_turns * PI_LOW;
    let minus_x2 = -(x * x);
    let sin = x * polynomial(minus_x2, const { inverse_factorials::<6>(1, 2) });
    let cos = polynomial(minus_x2, const { inverse_factorials::<7>(0, 2) });
    (F::from_bits(sin.to_bits() ^ sign), F::from_bits(cos.to_bits() ^ sign))
}

/// [`sin_cos`] for a step's worth of turning, which is nearly always small enough for three terms.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn small_sin_cos<F: Float>(angle: F) -> (F, F) {
    let minus_x2 = -(angle * angle);
    let sin = angle * polynomial(minus_x2, const { inverse_factorials::<3>(1, 2) });
    let cos = polynomial(minus_x2, const { inverse_factorials::<3>(0, 2) });
    let is_large = angle.abs().above(0.125);
    if !is_large.any() {
        return (sin, cos);
    }
    let large = sin_cos(angle);
    (large.0.when(is_large, sin), large.1.when(is_large, cos))
}

/// `e^-z` for `z >= 0`.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn exp_negative<F: Float>(z: F) -> F {
    const LN_2_HIGH: f32 = 0.693_359_4;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    const VANISHES_AT: f32 = 34.0;
    let limited = z.at_most(VANISHES_AT);
    let halvings = round(limited * std::f32::consts::LOG2_E);
    let rest = (halvings * LN_2_HIGH - limited) + halvings * LN_2_LOW;
    let scale = F::from_bits((z.constant(127.0) - halvings).to_int().shift_left(23));
    let value = polynomial(rest, const { inverse_factorials::<8>(0, 1) }) * scale;
    value.when(z.below(VANISHES_AT), z.constant(0.0))
}

/// The natural logarithm of a positive, normal number.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn ln<F: Float>(x: F) -> F {
    // x is a power of two times a mantissa between √½ and √2, where the series of atanh is short.
    let bits = x.to_bits();
    let biased =
        (bits + bits.constant(1.0_f32.to_bits() - FRAC_1_SQRT_2.to_bits())).shift_right(23);
    let exponent = biased - bits.constant(127);
    let mantissa = F::from_bits(bits - exponent.shift_left(23));
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    s * polynomial(s * s, [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0]) + F::from_int(exponent) * LN_2
}

/// The base-2 logarithm of a positive number, to within 0.01. Its slope is continuous.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn rough_log2<F: Float>(x: F) -> F {
    const PER_BIT: f32 = 1.0 / (1 << 23) as f32;
    let bits = x.to_bits();
    let mantissa = F::from_int(bits & bits.constant((1 << 23) - 1)) * PER_BIT;
    let linear = F::from_int(bits - bits.constant(1.0_f32.to_bits())) * PER_BIT;
    linear + mantissa * (mantissa * (-1.0 / 3.0) + 1.0 / 3.0)
}

/// `φ2` of [`Relaxation`], for `0 <= z <= 1`.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn small_phi2<F: Float>(z: F) -> F {
    polynomial(-z, const { inverse_factorials::<9>(2, 1) })
}

/// The exact solution of `v' = b - k v` over a time `h`, as functions of `z = k h`.
#[derive(Clone, Copy)]
pub(crate) struct Relaxation<F> {
    /// `e^-z`
    pub decay: F,
    /// `(1 - e^-z) / z`
    pub phi1: F,
    /// `(1 - φ1) / z`
    pub phi2: F,
}

impl<F: Float> Relaxation<F> {
    #[cfg_attr(optimised, inline(always))]
    pub fn new(z: F) -> Self {
        let one = z.constant(1.0);
        // The quotients cancel badly for small z, so those lanes take the series.
        let small = z.at_most(1.0);
        let mut phi2 = small_phi2(small);
        let mut phi1 = one - small * phi2;
        let mut decay = one - small * phi1;
        let is_large = z.above(1.0);
        if is_large.any() {
            let large = z.at_least(1.0);
            decay = exp_negative(large).when(is_large, decay);
            phi1 = ((one - decay) / large).when(is_large, phi1);
            phi2 = ((one - phi1) / large).when(is_large, phi2);
        }
        Self { decay, phi1, phi2 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sine_and_cosine_match_f64() {
        for i in -20_000..20_000 {
            let angle = i as f32 * 0.013;
            for (sin, cos) in [sin_cos(angle), small_sin_cos(angle)] {
                assert!((f64::from(sin) - f64::from(angle).sin()).abs() < 2e-7, "{angle}");
                assert!((f64::from(cos) - f64::from(angle).cos()).abs() < 2e-7, "{angle}");
            }
        }
    }

    #[test]
    fn the_logarithm_matches_f64() {
        for i in -2_000..2_000 {
            let x = 1.013_f32.powi(i);
            let expected = f64::from(x).ln();
            assert!((f64::from(ln(x)) - expected).abs() < 3e-7 * expected.abs() + 1e-9, "{x}");
        }
    }

    #[test]
    fn the_rough_logarithm_matches_f64() {
        for i in -2_000..2_000 {
            let x = 1.013_f32.powi(i);
            assert!((f64::from(rough_log2(x)) - f64::from(x).log2()).abs() < 0.01, "{x}");
        }
    }

    #[test]
    fn relaxation_matches_f64() {
        for i in 0..2_000 {
            let z = 1e-4 * 1.01_f32.powi(i);
            let got = Relaxation::new(z);
            let z = f64::from(z);
            let phi1 = -(-z).exp_m1() / z;
            assert!((f64::from(got.decay) - (-z).exp()).abs() < 2e-7, "{z}");
            assert!((f64::from(got.phi1) / phi1 - 1.0).abs() < 4e-7, "{z}");
            assert!((f64::from(got.phi2) * z / (1.0 - phi1) - 1.0).abs() < 6e-7, "{z}");
        }
        let still = Relaxation::new(0.0);
        assert_eq!((still.decay, still.phi1, still.phi2), (1.0, 1.0, 0.5));
    }
}
