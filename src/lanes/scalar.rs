//! The scalar back end: one `f32` at a time. It is the benchmark's baseline, and lets set-up code
//! reuse a kernel.

use std::num::Wrapping;

use super::{Bits, Float, Lanes, Mask, Order};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scalar;

impl Lanes for Scalar {
    const WIDTH: usize = 1;
    type Float = f32;
    type Whole = Self;

    #[inline(always)]
    fn whole(self) -> Self {
        self
    }
    #[inline(always)]
    fn splat(self, value: f32) -> f32 {
        value
    }
    #[inline(always)]
    fn load(self, values: &[f32]) -> f32 {
        values[0]
    }
    #[inline(always)]
    fn transpose(self, row_of: impl Fn(usize) -> [f32; 4]) -> [f32; 4] {
        row_of(0)
    }
}

impl Float for f32 {
    type Mask = bool;
    type Bits = Wrapping<u32>;

    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        value
    }
    #[inline(always)]
    fn store(self, values: &mut [f32]) {
        values[0] = self;
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        f32::sqrt(self)
    }
    #[inline(always)]
    fn abs(self) -> Self {
        f32::abs(self)
    }
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        if self < other { self } else { other }
    }
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        if self > other { self } else { other }
    }
    #[inline(always)]
    fn least_lane(self) -> f32 {
        self
    }
    #[inline(always)]
    fn greatest_lane(self) -> f32 {
        self
    }
    #[inline(always)]
    fn lt(self, other: Self) -> bool {
        self < other
    }
    #[inline(always)]
    fn le(self, other: Self) -> bool {
        self <= other
    }
    #[inline(always)]
    fn when(self, mask: bool, other: Self) -> Self {
        if mask { self } else { other }
    }
    #[inline(always)]
    fn blend(self, bitmask: u32, other: Self) -> Self {
        self.when(bitmask & 1 != 0, other)
    }
    #[inline(always)]
    fn permute(self, _: &Order) -> Self {
        self
    }
    #[inline(always)]
    fn interleave(self, other: Self) -> [Self; 2] {
        [self, other]
    }
    #[inline(always)]
    fn to_bits(self) -> Wrapping<u32> {
        Wrapping(f32::to_bits(self))
    }
    #[inline(always)]
    fn from_bits(bits: Wrapping<u32>) -> Self {
        f32::from_bits(bits.0)
    }
    #[inline(always)]
    fn to_int(self) -> Wrapping<u32> {
        Wrapping(self as i32 as u32)
    }
    #[inline(always)]
    fn from_int(bits: Wrapping<u32>) -> Self {
        bits.0 as i32 as f32
    }
}

impl Mask for bool {
    #[inline(always)]
    fn to_bitmask(self) -> u32 {
        u32::from(self)
    }
}

impl Bits for Wrapping<u32> {
    #[inline(always)]
    fn constant(self, value: u32) -> Self {
        Wrapping(value)
    }
    #[inline(always)]
    fn shift_left(self, by: u32) -> Self {
        Wrapping(self.0 << by)
    }
    #[inline(always)]
    fn shift_right(self, by: u32) -> Self {
        Wrapping(self.0 >> by)
    }
}
