//! The kernel that works out the radius, colour and glow of a strip of bubbles.

use super::thinning::Thinning;
use crate::bubble::evaluate::{GatheredLooks, LookEvaluator};
use crate::bubble::store::page::{BubbleBlock, STRIP, Strip};
use crate::bubble::style::look::{Appearance, thinning_rank};
use crate::lanes::{Bits, Column, Float, Group, Lanes, apart};

/// The appearance of each block of a strip.
#[derive(Default)]
pub(crate) struct Appearances {
    pub radii: [Column; STRIP],
    /// Four bytes a lane, with the fade of thinning in the alpha.
    pub colors: [Column; STRIP],
    pub glows: [Column; STRIP],
    looks: GatheredLooks,
}

#[derive(Clone, Copy)]
pub(crate) struct LookPass<'a> {
    pub looks: LookEvaluator<'a>,
    pub strip: Strip<'a>,
    /// The blocks after the strip. Prefetching them in this loop is free, because it reads nothing
    /// else from memory.
    pub upcoming: &'a [BubbleBlock],
    pub thinning: Thinning,
    /// The ranks of the strip's bubbles, or none if each follows from its variant.
    pub ranks: &'a [Column],
}

impl LookPass<'_> {
    /// The glows are left as they were unless `WITH_GLOW`.
    #[inline(always)]
    pub fn run<const WITH_GLOW: bool, L: Lanes>(&self, lanes: L, out: &mut Appearances) {
        match (self.looks.is_mixed(), self.looks.has_curves()) {
            (true, _) => apart!(lanes, self.fill::<true, false, WITH_GLOW, L>(lanes, out)),
            (_, true) => apart!(lanes, self.fill::<false, true, WITH_GLOW, L>(lanes, out)),
            _ => apart!(lanes, self.fill::<false, false, WITH_GLOW, L>(lanes, out)),
        }
    }

    #[inline(always)]
    fn fill<const MIXED: bool, const CURVED: bool, const WITH_GLOW: bool, L: Lanes>(
        &self,
        lanes: L,
        appearances: &mut Appearances,
    ) {
        let Self { looks, strip, upcoming, thinning, ranks } = *self;
        if MIXED {
            apart!(lanes, looks.gather(lanes, strip, &mut appearances.looks));
        }
        for (index, block) in strip.blocks() {
            lanes.prefetch(upcoming.get(index));
            for at in Group::all(lanes) {
                let look = if MIXED { appearances.looks.get(at, index) } else { looks.common(at) };
                let Appearance { radius, color: [red, green, blue, mut alpha], glow } =
                    looks.at::<CURVED, L>(at, block, look, 255.0);
                if thinning.keep < 1.0 {
                    let rank = match ranks.get(index) {
                        Some(ranks) => at.load(ranks),
                        None => thinning_rank(at.load(&block.variant)),
                    };
                    alpha = alpha * thinning.fade(rank);
                }
                at.store(&mut appearances.radii[index], radius);
                at.store(&mut appearances.colors[index], to_bytes([red, green, blue, alpha]));
                if WITH_GLOW {
                    at.store(&mut appearances.glows[index], glow);
                }
            }
        }
    }
}

/// How far a word is shifted to reach the byte at `place` in its memory.
const fn shift_of(place: u32) -> u32 {
    8 * if cfg!(target_endian = "big") { 3 - place } else { place }
}

/// Four levels from 0 to 255 as the bytes of a word.
#[inline(always)]
pub(crate) fn to_bytes<F: Float>([a, b, c, d]: [F; 4]) -> F {
    F::from_bits(to_byte(a, 0) | to_byte(b, 1) | to_byte(c, 2) | to_byte(d, 3))
}

#[inline(always)]
fn to_byte<F: Float>(level: F, place: u32) -> F::Bits {
    // Adding 2^23 leaves the nearest integer in the low byte, under two bytes of zeros.
    let bits = (level + 8_388_608.0).to_bits();
    match shift_of(place) {
        0 => bits & bits.constant(0xff),
        shift => bits.shift_left(shift),
    }
}

/// The level of the byte at `place` in a word's memory.
#[inline(always)]
pub(crate) fn from_byte<F: Float>(word: F, place: u32) -> F {
    let bits = word.to_bits().shift_right(shift_of(place));
    F::from_int(bits & bits.constant(0xff))
}

/// A colour of four bytes, with its alpha times a factor from 0 to 1.
#[inline(always)]
pub(crate) fn scale_alpha<F: Float>(color: F, factor: F) -> F {
    let bits = color.to_bits();
    F::from_bits(
        bits & bits.constant(!(0xff << shift_of(3))) | to_byte(from_byte(color, 3) * factor, 3),
    )
}
