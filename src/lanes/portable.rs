//! The `wide` back end: whatever SIMD the build target guarantees, such as SSE2 or NEON.

use bytemuck::cast;
use wide::{f32x4, u32x4};

use super::{Bits, Float, Lanes, Mask, Order};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Portable;

impl Lanes for Portable {
    const WIDTH: usize = 4;
    type Float = f32x4;
    type Whole = Self;

    #[inline(always)]
    fn whole(self) -> Self {
        self
    }
    #[inline(always)]
    fn splat(self, value: f32) -> f32x4 {
        f32x4::splat(value)
    }
    #[inline(always)]
    fn load(self, values: &[f32]) -> f32x4 {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(values))
    }
    #[inline(always)]
    fn transpose(self, row_of: impl Fn(usize) -> [f32; 4]) -> [f32x4; 4] {
        let row = |lane: usize| f32x4::from_array(row_of(lane));
        f32x4::transpose([row(0), row(1), row(2), row(3)])
    }
}

impl Float for f32x4 {
    type Mask = f32x4;
    type Bits = u32x4;

    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Self::splat(value)
    }
    #[inline(always)]
    fn store(self, values: &mut [f32]) {
        values.copy_from_slice(self.as_array());
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self::sqrt(self)
    }
    #[inline(always)]
    fn abs(self) -> Self {
        Self::abs(self)
    }
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        self.fast_min(other)
    }
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.fast_max(other)
    }
    #[inline(always)]
    fn least_lane(self) -> f32 {
        self.fast_reduce_min()
    }
    #[inline(always)]
    fn greatest_lane(self) -> f32 {
        self.fast_reduce_max()
    }
    #[inline(always)]
    fn lt(self, other: Self) -> Self {
        self.simd_lt(other)
    }
    #[inline(always)]
    fn le(self, other: Self) -> Self {
        self.simd_le(other)
    }
    #[inline(always)]
    fn when(self, mask: Self, other: Self) -> Self {
        mask.select(self, other)
    }
    #[inline(always)]
    fn blend(self, bitmask: u32, other: Self) -> Self {
        let pick = |lane: usize| {
            if bitmask >> lane & 1 == 1 { self.as_array()[lane] } else { other.as_array()[lane] }
        };
        Self::from_array([pick(0), pick(1), pick(2), pick(3)])
    }
    #[inline(always)]
    fn permute(self, order: &Order) -> Self {
        let pick = |lane: usize| self.as_array()[order[lane] as usize % 4];
        Self::from_array([pick(0), pick(1), pick(2), pick(3)])
    }
    #[inline(always)]
    fn interleave(self, other: Self) -> [Self; 2] {
        [self.interleave_low(other), self.interleave_high(other)]
    }
    #[inline(always)]
    fn to_bits(self) -> u32x4 {
        cast(self)
    }
    #[inline(always)]
    fn from_bits(bits: u32x4) -> Self {
        cast(bits)
    }
    #[inline(always)]
    fn to_int(self) -> u32x4 {
        cast(self.fast_trunc_int())
    }
    #[inline(always)]
    fn from_int(bits: u32x4) -> Self {
        Self::from_i32x4(cast(bits))
    }
}

impl Mask for f32x4 {
    #[inline(always)]
    fn to_bitmask(self) -> u32 {
        Self::to_bitmask(self)
    }
}

impl Bits for u32x4 {
    #[inline(always)]
    fn constant(self, value: u32) -> Self {
        Self::splat(value)
    }
    #[inline(always)]
    fn shift_left(self, by: u32) -> Self {
        self << by
    }
    #[inline(always)]
    fn shift_right(self, by: u32) -> Self {
        self >> by
    }
}
