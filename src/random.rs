//! Random numbers as hashes of a key, so that the order of work cannot change them.

use crate::lanes::{Bits, Float};

/// A well-mixed function of both arguments (the SplitMix64 finaliser).
pub(crate) const fn combine(key: u64, value: u64) -> u64 {
    let mut x = key.rotate_left(23) ^ value.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// Uniform in `0..1`.
pub(crate) fn unit(key: u64, channel: u64) -> f32 {
    fraction(combine(key, channel))
}

/// The high 24 bits, as a value in `0..1`.
fn fraction(bits: u64) -> f32 {
    (bits >> 40) as f32 / (1 << 24) as f32
}

/// A value in `0..1` such that any run of consecutive `index`es covers the range evenly.
pub(crate) fn stagger(index: u64) -> f32 {
    fraction(index.wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// Like [`stagger`], and unrelated to it.
#[cfg(feature = "scene")]
pub(crate) fn restagger(index: u64) -> f32 {
    fraction(index.wrapping_mul(0x6a09_e667_f3bc_c909))
}

/// Scrambles each lane (the constants of Chris Wellons's `lowbias32`).
#[inline(always)]
pub(crate) fn scramble<B: Bits>(x: B) -> B {
    let x = (x ^ x.shift_right(16)) * x.constant(0x7feb_352d);
    let x = (x ^ x.shift_right(15)) * x.constant(0x846c_a68b);
    x ^ x.shift_right(16)
}

/// Uniform in `1..2`, from the high bits.
#[inline(always)]
pub(crate) fn one_to_two<F: Float>(bits: F::Bits) -> F {
    F::from_bits(bits.shift_right(9) | bits.constant(1.0_f32.to_bits()))
}

/// Uniform in `1..2`, independent for each `channel`.
#[inline(always)]
pub(crate) fn draw<F: Float>(key: F::Bits, channel: u32) -> F {
    one_to_two(scramble(key + key.constant(channel.wrapping_mul(0x9e37_79b9))))
}

/// Hashes one item's state. The hashes of items are added up, so their order does not matter.
pub(crate) fn hash_floats(key: u64, values: impl IntoIterator<Item = f32>) -> u64 {
    // The sign of a zero is the one thing that back ends may disagree on.
    values.into_iter().fold(key, |hash, value| {
        let bits = value.to_bits();
        combine(hash, if bits << 1 == 0 { 0 } else { bits.into() })
    })
}
