//! The traits that every kernel is written against, and the back ends that implement them.
//!
//! Every operation here is exactly rounded, so all back ends give the same bits. That is why there
//! is no fused multiply-add and no reciprocal estimate.
//!
//! Whatever runs under [`dispatch!`] must be `#[inline(always)]`, closures too: a function that is
//! not inlined is compiled for the baseline CPU, and stays right but turns slow.
//!
//! Most operations are inlined only under `cfg(optimised)`, which `build.rs` sets. In an unoptimised build
//! each would leave its own temporaries in the kernel's frame, and one kernel would overflow a stack.

mod backend;
mod column;
mod extent;
mod math;
mod portable;
mod rows;
mod scalar;
mod vector;
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod x86;

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Sub};

pub use backend::Simd;
pub(crate) use backend::{Backend, apart, dispatch};
pub(crate) use column::{BLOCK, Column, Column3, Group, iter_set_bits};
pub(crate) use extent::{Aabb, Extent};
pub(crate) use math::{
    ROUNDER, Relaxation, exp_negative, flush, ln, rough_log2, round, sin_cos, small_phi2,
    small_sin_cos,
};
pub(crate) use portable::Portable;
use rows::Order;
pub(crate) use rows::{four_to_rows, nine_to_rows, to_rows};
pub(crate) use scalar::Scalar;
pub(crate) use vector::{Frame, V3, turn_toward};

/// Proof that the CPU has an instruction set, and the way to make its vectors.
pub(crate) trait Lanes: Copy {
    /// Lanes in a vector. Divides [`BLOCK`].
    const WIDTH: usize;
    type Float: Float;
    type Whole: Lanes;

    /// The same instruction set, on a whole block at once where that is faster. A kernel that is one long
    /// chain of dependent operations leaves the CPU waiting, and two interleaved chains fill those gaps.
    fn whole(self) -> Self::Whole;
    fn splat(self, value: f32) -> Self::Float;
    /// `values` has exactly `WIDTH` items.
    fn load(self, values: &[f32]) -> Self::Float;
    /// For each of a row's four fields, a vector of that field from the row that each lane names.
    /// `indices` has exactly `WIDTH` integers, kept as their bits.
    #[inline(always)]
    fn gather(self, table: &[[f32; 4]], indices: &[f32]) -> [Self::Float; 4] {
        self.transpose(
            #[inline(always)]
            |lane| row_at(table, indices[lane]),
        )
    }
    /// For each of a row's four fields, a vector of that field from the row of each lane.
    fn transpose(self, row_of: impl Fn(usize) -> [f32; 4]) -> [Self::Float; 4];

    /// Vectors that, end to end, hold all eight fields of the first lane, then of the second, and so on.
    #[inline(always)]
    fn eight_to_rows(self, fields: [Self::Float; 8]) -> [Self::Float; 8] {
        rows::eight_to_rows(fields)
    }

    /// Runs a stage of a kernel in a stack frame of its own. Call it through [`apart!`].
    #[inline]
    fn apart<R>(self, stage: impl FnOnce() -> R) -> R {
        stage()
    }

    /// Asks for memory that will be needed soon, where the instruction set has a way to.
    #[inline(always)]
    fn prefetch<T>(self, _soon: Option<&T>) {}

    /// Asks for the cache line that is some bytes after `place`, whatever is there.
    #[inline(always)]
    fn prefetch_after<T>(self, _place: &T, _bytes: usize) {}
}

/// The row for one lane of a gather. An index past the table gives its last row, and so never a panic.
#[inline(always)]
fn row_at(table: &[[f32; 4]], index: f32) -> [f32; 4] {
    match table.len().checked_sub(1) {
        Some(last) => table[last.min(index.to_bits() as usize)],
        None => [0.0; 4],
    }
}

/// A vector of `f32`.
pub(crate) trait Float:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Add<f32, Output = Self>
    + Sub<f32, Output = Self>
    + Mul<f32, Output = Self>
{
    type Mask: Mask;
    type Bits: Bits;

    /// `value` in every lane of a vector like this one.
    fn constant(self, value: f32) -> Self;
    fn store(self, values: &mut [f32]);
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    /// The result is unspecified for NaN, and in the sign of a zero. The same holds for the next
    /// three methods.
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn least_lane(self) -> f32;
    fn greatest_lane(self) -> f32;
    fn lt(self, other: Self) -> Self::Mask;
    fn le(self, other: Self) -> Self::Mask;
    /// `self` where `mask` is set, and `other` elsewhere.
    fn when(self, mask: Self::Mask, other: Self) -> Self;
    /// Like `when`, with a bit for each lane. Fast only for a constant, as is `permute`.
    fn blend(self, bitmask: u32, other: Self) -> Self;
    fn permute(self, order: &Order) -> Self;
    /// Two vectors that, end to end, hold the lanes of `self` and `other` in turn.
    fn interleave(self, other: Self) -> [Self; 2];
    fn to_bits(self) -> Self::Bits;
    fn from_bits(bits: Self::Bits) -> Self;
    /// Truncates. The value must fit an `i32`.
    fn to_int(self) -> Self::Bits;
    /// Reads `bits` as `i32`.
    fn from_int(bits: Self::Bits) -> Self;

    #[inline(always)]
    fn below(self, limit: f32) -> Self::Mask {
        self.lt(self.constant(limit))
    }

    #[inline(always)]
    fn above(self, limit: f32) -> Self::Mask {
        self.constant(limit).lt(self)
    }

    #[inline(always)]
    fn at_least(self, limit: f32) -> Self {
        self.max(self.constant(limit))
    }

    #[inline(always)]
    fn at_most(self, limit: f32) -> Self {
        self.min(self.constant(limit))
    }

    #[inline(always)]
    fn within(self, low: f32, high: f32) -> Self {
        self.at_least(low).at_most(high)
    }

    #[inline(always)]
    fn recip(self) -> Self {
        self.constant(1.0) / self
    }

    /// Tests a flag of a column that holds bit flags.
    #[inline(always)]
    fn has_flag(self, flag: u32) -> Self::Mask {
        let bits = self.to_bits();
        Self::from_int(bits & bits.constant(flag)).above(0.0)
    }
}

/// One truth value a lane.
pub(crate) trait Mask:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
    /// Bit `i` is lane `i`.
    fn to_bitmask(self) -> u32;

    #[inline(always)]
    fn any(self) -> bool {
        self.to_bitmask() != 0
    }
}

pub(crate) type MaskOf<L> = <<L as Lanes>::Float as Float>::Mask;

/// A vector of `u32` with wrapping arithmetic.
pub(crate) trait Bits:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
{
    fn constant(self, value: u32) -> Self;
    fn shift_left(self, by: u32) -> Self;
    fn shift_right(self, by: u32) -> Self;
}
