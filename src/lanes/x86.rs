//! AVX2 and AVX-512, chosen at run time. `wide` cannot serve here: it picks its instructions when
//! it is built, and `cargo install` builds for SSE2.

#[cfg(target_arch = "x86")]
use std::arch::x86 as arch;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64 as arch;

use fearless_simd::prelude::*;
use fearless_simd::x86::{Avx2, Avx512};
use fearless_simd::{f32x8, f32x16, i32x8, i32x16, mask32x8, mask32x16, u32x8, u32x16};

fearless_simd::kernel!(
    #[inline(always)]
    fn permute_8(avx2: Avx2, values: arch::__m256, order: arch::__m256i) -> arch::__m256 {
        arch::_mm256_permutevar8x32_ps(values, order)
    }
);

fearless_simd::kernel!(
    #[inline(always)]
    fn permute_16(avx512: Avx512, values: arch::__m512, order: arch::__m512i) -> arch::__m512 {
        arch::_mm512_permutexvar_ps(order, values)
    }
);

fearless_simd::kernel!(
    #[inline(always)]
    fn prefetch_8(avx2: Avx2, line: *const i8) {
        arch::_mm_prefetch::<{ arch::_MM_HINT_T0 }>(line);
    }
);

fearless_simd::kernel!(
    #[inline(always)]
    fn prefetch_16(avx512: Avx512, line: *const i8) {
        arch::_mm_prefetch::<{ arch::_MM_HINT_T0 }>(line);
    }
);

// Each 128-bit part of a vector takes the rows of its own four lanes, and transposes them.
fearless_simd::kernel!(
    #[inline(always)]
    fn transpose_8(avx2: Avx2, rows: [[f32; 4]; 8]) -> [arch::__m256; 4] {
        use arch::_mm256_set_m128;
        let rows: [arch::__m128; 8] = bytemuck::cast(rows);
        let a = _mm256_set_m128(rows[4], rows[0]);
        let b = _mm256_set_m128(rows[5], rows[1]);
        let c = _mm256_set_m128(rows[6], rows[2]);
        let d = _mm256_set_m128(rows[7], rows[3]);
        transpose_halves(avx2, [a, b, c, d])
    }
);

fearless_simd::kernel!(
    #[inline(always)]
    fn transpose_halves(avx2: Avx2, vectors: [arch::__m256; 4]) -> [arch::__m256; 4] {
        use arch::{_mm256_shuffle_ps, _mm256_unpackhi_ps, _mm256_unpacklo_ps};
        let [a, b, c, d] = vectors;
        let low_ab = _mm256_unpacklo_ps(a, b);
        let low_cd = _mm256_unpacklo_ps(c, d);
        let high_ab = _mm256_unpackhi_ps(a, b);
        let high_cd = _mm256_unpackhi_ps(c, d);
        [
            _mm256_shuffle_ps::<0x44>(low_ab, low_cd),
            _mm256_shuffle_ps::<0xee>(low_ab, low_cd),
            _mm256_shuffle_ps::<0x44>(high_ab, high_cd),
            _mm256_shuffle_ps::<0xee>(high_ab, high_cd),
        ]
    }
);

// AVX2 has no interleave across the halves of a vector, so this takes half the shuffles of the general way.
fearless_simd::kernel!(
    #[inline(always)]
    fn transpose_8_by_8(avx2: Avx2, fields: [arch::__m256; 8]) -> [arch::__m256; 8] {
        use arch::_mm256_permute2f128_ps as halves;
        let [a, b, c, d, e, f, g, h] = fields;
        let [a, b, c, d] = transpose_halves(avx2, [a, b, c, d]);
        let [e, f, g, h] = transpose_halves(avx2, [e, f, g, h]);
        [
            halves::<0x20>(a, e),
            halves::<0x20>(b, f),
            halves::<0x20>(c, g),
            halves::<0x20>(d, h),
            halves::<0x31>(a, e),
            halves::<0x31>(b, f),
            halves::<0x31>(c, g),
            halves::<0x31>(d, h),
        ]
    }
);

fearless_simd::kernel!(
    #[inline(always)]
    fn transpose_16(avx512: Avx512, rows: [[f32; 4]; 16]) -> [arch::__m512; 4] {
        use arch::{_mm512_castps256_ps512, _mm512_insertf32x8};
        let [low, high]: [[[f32; 4]; 8]; 2] = bytemuck::cast(rows);
        let avx2 = fearless_simd::Simd::level(avx512).as_avx2().expect("AVX-512 includes AVX2");
        let low = transpose_8(avx2, low);
        let high = transpose_8(avx2, high);
        [
            _mm512_insertf32x8::<1>(_mm512_castps256_ps512(low[0]), high[0]),
            _mm512_insertf32x8::<1>(_mm512_castps256_ps512(low[1]), high[1]),
            _mm512_insertf32x8::<1>(_mm512_castps256_ps512(low[2]), high[2]),
            _mm512_insertf32x8::<1>(_mm512_castps256_ps512(low[3]), high[3]),
        ]
    }
);

macro_rules! back_end {
    ($token:ident, $whole:ident, $width:literal, $float:ident, $transpose:ident, $prefetch:ident $(, $eight_to_rows:ident)?) => {
        impl super::Lanes for $token {
            const WIDTH: usize = $width;
            type Float = $float<$token>;
            type Whole = $whole;

            #[cfg_attr(optimised, inline(always))]
            fn whole(self) -> $whole {
                self.into()
            }
            #[cfg_attr(optimised, inline(always))]
            fn apart<R>(self, stage: impl FnOnce() -> R) -> R {
                fearless_simd::Simd::vectorize(self, stage)
            }
            #[cfg_attr(optimised, inline(always))]
            fn splat(self, value: f32) -> Self::Float {
                $float::splat(self, value)
            }
            #[cfg_attr(optimised, inline(always))]
            fn load(self, values: &[f32]) -> Self::Float {
                $float::from_slice(self, values)
            }
            #[cfg_attr(optimised, inline(always))]
            fn transpose(self, row_of: impl Fn(usize) -> [f32; 4]) -> [Self::Float; 4] {
                let mut rows = [[0.0; 4]; $width];
                for lane in 0..$width {
                    rows[lane] = row_of(lane);
                }
                let [a, b, c, d] = $transpose(self, rows);
                [a.simd_into(self), b.simd_into(self), c.simd_into(self), d.simd_into(self)]
            }
            $(#[cfg_attr(optimised, inline(always))]
            fn eight_to_rows(self, mut fields: [Self::Float; 8]) -> [Self::Float; 8] {
                let [a, b, c, d, e, f, g, h] = fields;
                let vectors =
                    [a.into(), b.into(), c.into(), d.into(), e.into(), f.into(), g.into(), h.into()];
                for (field, row) in fields.iter_mut().zip($eight_to_rows(self, vectors)) {
                    *field = row.simd_into(self);
                }
                fields
            })?
            #[cfg_attr(optimised, inline(always))]
            fn prefetch<T>(self, soon: Option<&T>) {
                let Some(soon) = soon else { return };
                for offset in (0..size_of::<T>()).step_by(64) {
                    self.prefetch_after(soon, offset);
                }
            }
            #[cfg_attr(optimised, inline(always))]
            fn prefetch_after<T>(self, place: &T, bytes: usize) {
                $prefetch(self, std::ptr::from_ref(place).cast::<i8>().wrapping_add(bytes));
            }
        }
    };
}

macro_rules! vectors {
    ($token:ident, $width:literal, $float:ident, $mask:ident, $bits:ident, $int:ident, $permute:ident) => {
        impl super::Float for $float<$token> {
            type Mask = $mask<$token>;
            type Bits = $bits<$token>;

            #[cfg_attr(optimised, inline(always))]
            fn constant(self, value: f32) -> Self {
                Self::splat(self.token(), value)
            }
            #[cfg_attr(optimised, inline(always))]
            fn store(self, values: &mut [f32]) {
                self.store_slice(values);
            }
            #[cfg_attr(optimised, inline(always))]
            fn sqrt(self) -> Self {
                SimdFloat::sqrt(self)
            }
            #[cfg_attr(optimised, inline(always))]
            fn abs(self) -> Self {
                SimdBase::abs(self)
            }
            #[cfg_attr(optimised, inline(always))]
            fn min(self, other: Self) -> Self {
                SimdBase::min(self, other)
            }
            #[cfg_attr(optimised, inline(always))]
            fn max(self, other: Self) -> Self {
                SimdBase::max(self, other)
            }
            #[cfg_attr(optimised, inline(always))]
            fn least_lane(self) -> f32 {
                self.reduce_min()
            }
            #[cfg_attr(optimised, inline(always))]
            fn greatest_lane(self) -> f32 {
                self.reduce_max()
            }
            #[cfg_attr(optimised, inline(always))]
            fn lt(self, other: Self) -> $mask<$token> {
                self.simd_lt(other)
            }
            #[cfg_attr(optimised, inline(always))]
            fn le(self, other: Self) -> $mask<$token> {
                self.simd_le(other)
            }
            #[cfg_attr(optimised, inline(always))]
            fn when(self, mask: $mask<$token>, other: Self) -> Self {
                mask.select(self, other)
            }
            #[cfg_attr(optimised, inline(always))]
            fn blend(self, bitmask: u32, other: Self) -> Self {
                $mask::from_bitmask(self.token(), bitmask.into()).select(self, other)
            }
            #[cfg_attr(optimised, inline(always))]
            fn permute(self, order: &super::Order) -> Self {
                let order = $bits::from_slice(self.token(), &order[..$width]);
                $permute(self.token(), self.into(), order.into()).simd_into(self.token())
            }
            #[cfg_attr(optimised, inline(always))]
            fn interleave(self, other: Self) -> [Self; 2] {
                SimdBase::interleave(self, other).into()
            }
            #[cfg_attr(optimised, inline(always))]
            fn to_bits(self) -> $bits<$token> {
                self.bitcast()
            }
            #[cfg_attr(optimised, inline(always))]
            fn from_bits(bits: $bits<$token>) -> Self {
                bits.bitcast()
            }
            #[cfg_attr(optimised, inline(always))]
            fn to_int(self) -> $bits<$token> {
                SimdFloat::to_int::<$int<$token>>(self).bitcast()
            }
            #[cfg_attr(optimised, inline(always))]
            fn from_int(bits: $bits<$token>) -> Self {
                bits.bitcast::<$int<$token>>().to_float()
            }
        }

        impl super::Mask for $mask<$token> {
            #[cfg_attr(optimised, inline(always))]
            fn to_bitmask(self) -> u32 {
                SimdMask::to_bitmask(self) as u32
            }
            #[cfg_attr(optimised, inline(always))]
            fn any(self) -> bool {
                self.any_true()
            }
        }

        impl super::Bits for $bits<$token> {
            #[cfg_attr(optimised, inline(always))]
            fn constant(self, value: u32) -> Self {
                Self::splat(self.token(), value)
            }
            #[cfg_attr(optimised, inline(always))]
            fn shift_left(self, by: u32) -> Self {
                self << by
            }
            #[cfg_attr(optimised, inline(always))]
            fn shift_right(self, by: u32) -> Self {
                self >> by
            }
        }
    };
}

back_end!(Avx2, Avx2Pair, 8, f32x8, transpose_8, prefetch_8, transpose_8_by_8);
back_end!(Avx512, Avx512, 16, f32x16, transpose_16, prefetch_16);
vectors!(Avx2, 8, f32x8, mask32x8, u32x8, i32x8, permute_8);
vectors!(Avx2, 16, f32x16, mask32x16, u32x16, i32x16, permute_pair);
vectors!(Avx512, 16, f32x16, mask32x16, u32x16, i32x16, permute_16);

/// A whole block in two AVX2 vectors, which every operation takes in turn.
#[derive(Clone, Copy)]
pub(crate) struct Avx2Pair(Avx2);

impl From<Avx2> for Avx2Pair {
    #[cfg_attr(optimised, inline(always))]
    fn from(token: Avx2) -> Self {
        Self(token)
    }
}

impl Avx2Pair {
    #[cfg_attr(optimised, inline(always))]
    fn half_transposed(
        self,
        first: usize,
        row_of: &impl Fn(usize) -> [f32; 4],
    ) -> [f32x8<Avx2>; 4] {
        super::Lanes::transpose(
            self.0,
            #[cfg_attr(optimised, inline(always))]
            |lane| row_of(first + lane),
        )
    }
}

#[cfg_attr(optimised, inline(always))]
fn permute_pair(_: Avx2, values: [f32; 16], order: [u32; 16]) -> [f32; 16] {
    order.map(|lane| values[lane as usize % 16])
}

impl super::Lanes for Avx2Pair {
    const WIDTH: usize = 16;
    type Float = f32x16<Avx2>;
    type Whole = Self;

    #[cfg_attr(optimised, inline(always))]
    fn whole(self) -> Self {
        self
    }
    #[cfg_attr(optimised, inline(always))]
    fn apart<R>(self, stage: impl FnOnce() -> R) -> R {
        self.0.apart(stage)
    }
    #[cfg_attr(optimised, inline(always))]
    fn splat(self, value: f32) -> Self::Float {
        f32x16::splat(self.0, value)
    }
    #[cfg_attr(optimised, inline(always))]
    fn load(self, values: &[f32]) -> Self::Float {
        f32x16::from_slice(self.0, values)
    }
    #[cfg_attr(optimised, inline(always))]
    fn transpose(self, row_of: impl Fn(usize) -> [f32; 4]) -> [Self::Float; 4] {
        let [a, b, c, d] = self.half_transposed(0, &row_of);
        let [e, f, g, h] = self.half_transposed(8, &row_of);
        [a.combine(e), b.combine(f), c.combine(g), d.combine(h)]
    }
}
