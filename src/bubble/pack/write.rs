//! The kernels that write instances.

use bytemuck::Zeroable;

use super::select::LaneMask;
use crate::bubble::evaluate::{Evaluator, LookEvaluator};
use crate::bubble::store::page::{BubbleBlock, Columns, Page, STRIP, Strip, WHOLE_BLOCK};
use crate::bubble::style::look::{Appearance, thinning_rank};
use crate::lanes::{
    BLOCK, Bits, Column, Float, Group, Lanes, V3, apart, iter_set_bits, nine_to_rows, to_rows,
};

/// The fraction of the kept bubbles that fade out toward the thinning threshold, so that none
/// blinks.
const SOFT_EDGE: f32 = 0.1;
/// Where fewer than one lane in this many is selected, the selected lanes are first copied side by
/// side.
const SPARSE: usize = 4;

/// Thinning keeps the bubbles whose rank is under `keep`.
#[derive(Clone, Copy)]
pub(super) struct Thinning {
    pub keep: f32,
}

impl Thinning {
    pub const NONE: Self = Self { keep: 1.0 };

    /// The width of the range of ranks, just under the threshold, that fade.
    #[inline(always)]
    fn edge(self) -> f32 {
        (self.keep * SOFT_EDGE).min(1.0 - self.keep)
    }

    pub fn kept_share(self) -> f32 {
        self.keep - self.edge() / 2.0
    }
}

/// Writes pages, one after another.
pub(super) struct InstanceWriter {
    thinning: Thinning,
    appearances: Appearances,
    /// The selected bubbles of a sparse page.
    blocks: [BubbleBlock; STRIP],
    styles: [Column; STRIP],
}

/// The appearance of each block of a strip.
#[derive(Default)]
struct Appearances {
    radii: [Column; STRIP],
    /// Four bytes a lane.
    colors: [Column; STRIP],
    glows: [Column; STRIP],
}

impl InstanceWriter {
    #[inline(always)]
    pub fn new(thinning: Thinning) -> Self {
        let (blocks, styles) = Zeroable::zeroed();
        Self { thinning, appearances: Appearances::default(), blocks, styles }
    }

    /// Fills `out`, which has a row for each chosen bubble. `marks` has a word for each live block;
    /// or none, to choose all that are alive.
    #[inline(always)]
    pub fn write<L: Lanes, const WORDS: usize>(
        &mut self,
        lanes: L,
        page: &Page,
        evaluator: &mut Evaluator<'_>,
        marks: &[LaneMask],
        mut out: &mut [[f32; WORDS]],
    ) {
        let columns = page.columns();
        let live_blocks = page.live_blocks();
        let is_sparse = SPARSE * out.len() < BLOCK * marks.len();
        let mut next = live_blocks.start;
        while !out.is_empty() {
            let first = next;
            let mut chosen = [0; STRIP];
            let strip = if is_sparse {
                next += self.gather_selected(
                    columns,
                    first,
                    &marks[first - live_blocks.start..],
                    &mut chosen,
                );
                let used = chosen.iter().filter(|&&lanes| lanes != 0).count();
                Strip { blocks: &self.blocks[..used], styles: &self.styles }
            } else {
                next = live_blocks.end.min(first + STRIP);
                for (chosen, block) in chosen.iter_mut().zip(first..next) {
                    let marked = marks.get(block - live_blocks.start);
                    *chosen = marked.map_or_else(|| columns.alive(block), |&marks| marks.into());
                }
                columns.strip(first..next)
            };
            if chosen == [0; STRIP] {
                continue;
            }
            evaluator.read_to_draw(lanes, strip);
            let upcoming = if is_sparse { &[] } else { &columns.blocks[next..] };
            let look_pass =
                LookPass { looks: evaluator.looks(), strip, upcoming, thinning: self.thinning };
            match (look_pass.looks.is_mixed(), look_pass.looks.has_curves()) {
                (true, _) => {
                    apart!(
                        lanes,
                        look_pass.run::<true, false, WORDS, L>(lanes, &mut self.appearances)
                    )
                }
                (_, true) => {
                    apart!(
                        lanes,
                        look_pass.run::<false, true, WORDS, L>(lanes, &mut self.appearances)
                    )
                }
                _ => apart!(
                    lanes,
                    look_pass.run::<false, false, WORDS, L>(lanes, &mut self.appearances)
                ),
            }
            out = write_rows(lanes, evaluator, strip, &self.appearances, &chosen, out);
        }
    }

    /// Copies the marked bubbles of whole blocks, from block `first` on, until the strip is full.
    /// Sets `filled` to the lanes written, and returns the number of blocks read.
    fn gather_selected(
        &mut self,
        columns: Columns<'_>,
        first: usize,
        marks: &[LaneMask],
        filled: &mut [u32; STRIP],
    ) -> usize {
        let mut count = 0;
        let mut passed = 0;
        for (block, &marked) in (first..).zip(marks) {
            if count + marked.count_ones() as usize > STRIP * BLOCK {
                break;
            }
            for lane in iter_set_bits(marked.into()) {
                let index = count / BLOCK % STRIP;
                let place = count % BLOCK;
                self.blocks[index].set_lane(place, columns.blocks[block].lane(lane));
                self.styles[index].0[place] =
                    columns.styles.get(block).map_or(0.0, |all| all.0[lane]);
                filled[index] |= 1 << place;
                count += 1;
            }
            passed += 1;
        }
        passed
    }
}

#[derive(Clone, Copy)]
struct LookPass<'a> {
    looks: LookEvaluator<'a>,
    strip: Strip<'a>,
    /// The blocks after the strip. Prefetching them in this loop is free, because it reads nothing
    /// else from memory.
    upcoming: &'a [BubbleBlock],
    thinning: Thinning,
}

impl LookPass<'_> {
    #[inline(always)]
    fn run<const MIXED: bool, const CURVED: bool, const WORDS: usize, L: Lanes>(
        &self,
        lanes: L,
        appearances: &mut Appearances,
    ) {
        let Self { looks, strip, upcoming, thinning } = *self;
        for (index, block) in strip.blocks() {
            lanes.prefetch(upcoming.get(index));
            for at in Group::all(lanes) {
                let Appearance { radius, color: [red, green, blue, mut alpha], glow } =
                    looks.at::<MIXED, CURVED, L>(at, block, strip.styles.get(index), 255.0);
                if thinning.keep < 1.0 {
                    let under_threshold = -thinning_rank(at.load(&block.variant)) + thinning.keep;
                    let per_edge = thinning.edge().max(1e-9).recip();
                    alpha = alpha * (under_threshold * per_edge).within(0.0, 1.0);
                }
                let color = byte(red, 0) | byte(green, 1) | byte(blue, 2) | byte(alpha, 3);
                at.store(&mut appearances.radii[index], radius);
                at.store(&mut appearances.colors[index], L::Float::from_bits(color));
                if WORDS > 5 {
                    at.store(&mut appearances.glows[index], glow);
                }
            }
        }
    }
}

/// A level from 0 to 255 as the byte at `place` in a word's memory.
#[inline(always)]
fn byte<F: Float>(level: F, place: u32) -> F::Bits {
    // Adding 2^23 leaves the nearest integer in the low byte, under two bytes of zeros.
    let bits = (level + 8_388_608.0).to_bits();
    match if cfg!(target_endian = "big") { 3 - place } else { place } {
        0 => bits & bits.constant(0xff),
        place => bits.shift_left(8 * place),
    }
}

/// Writes the chosen lanes of a strip as rows, and returns the rest of `out`.
#[inline(always)]
fn write_rows<'a, L: Lanes, const WORDS: usize>(
    lanes: L,
    evaluator: &Evaluator<'_>,
    strip: Strip<'_>,
    appearances: &Appearances,
    chosen: &[u32; STRIP],
    mut out: &'a mut [[f32; WORDS]],
) -> &'a mut [[f32; WORDS]] {
    let mut staged = [[0.0; WORDS]; BLOCK];
    for (index, block) in strip.blocks().filter(|&(index, _)| chosen[index] != 0) {
        lanes.prefetch(out.get(STRIP * BLOCK..).and_then(<[_]>::first_chunk::<BLOCK>));
        let (rows, rest) = out.split_at_mut(chosen[index].count_ones() as usize);
        out = rest;
        let target = rows.first_chunk_mut().unwrap_or(&mut staged);
        for at in Group::all(lanes) {
            let radius = at.load(&appearances.radii[index]);
            let color = at.load(&appearances.colors[index]);
            let state = evaluator.state(at, block, index);
            let V3 { x, y, z } = state.position;
            let velocity = state.velocity;
            if WORDS == 5 {
                at.store_rows(
                    bytemuck::cast_mut(target),
                    to_rows::<L, 5>([x, y, z, radius, color]),
                );
            } else {
                let glow = at.load(&appearances.glows[index]);
                let fields = [x, y, z, radius, color, velocity.x, velocity.y, velocity.z, glow];
                at.store_rows(bytemuck::cast_mut(target), nine_to_rows::<L>(fields));
            }
        }
        if chosen[index] != WHOLE_BLOCK {
            rows.iter_mut()
                .zip(iter_set_bits(chosen[index]))
                .for_each(|(row, lane)| *row = staged[lane]);
        }
    }
    out
}
