//! The kernels that write instances.

use bytemuck::Zeroable;

use super::appearances::{Appearances, LookPass};
use super::gather::{Gathered, SPARSE};
use super::presenter::{Presenter, ShownStrip};
use super::select::LaneMask;
use super::thinning::Thinning;
use crate::bubble::evaluate::Evaluator;
use crate::bubble::store::page::{BubbleBlock, Page, STRIP, Strip, WHOLE_BLOCK};
use crate::lanes::{
    BLOCK, Column, Column3, Group, Lanes, V3, iter_set_bits, nine_to_rows, to_rows,
};

/// Writes pages, one after another.
pub(super) struct InstanceWriter {
    thinning: Thinning,
    appearances: Appearances,
    gathered: Gathered,
    /// Where the bubbles of a strip are shown, and how, if the page has a presenter.
    positions: [Column3; STRIP],
    shown: ShownStrip,
}

impl InstanceWriter {
    #[inline(always)]
    pub fn new(thinning: Thinning) -> Self {
        let (appearances, positions, shown) = Default::default();
        Self { thinning, appearances, gathered: Gathered::zeroed(), positions, shown }
    }

    /// Fills `out`, which has a row for each chosen bubble. `marks` has a word for each live block;
    /// or none, to choose all that are alive. The `following` blocks are prefetched during the last strip.
    #[inline(always)]
    pub fn write<L: Lanes, const WORDS: usize>(
        &mut self,
        lanes: L,
        (page, following): (&Page, &[BubbleBlock]),
        evaluator: &mut Evaluator<'_>,
        presenter: Option<Presenter>,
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
                next += self.gathered.gather(
                    columns,
                    first,
                    &marks[first - live_blocks.start..],
                    &mut chosen,
                );
                let used = chosen.iter().filter(|&&lanes| lanes != 0).count();
                self.gathered.strip(used)
            } else {
                next = live_blocks.end.min(first + STRIP);
                // The masks are read too seldom for the CPU to fetch them ahead by itself.
                lanes.prefetch(columns.all_masks.get(next / BLOCK + 1).map(|masks| &masks.alive));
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
            let upcoming = if is_sparse {
                &[]
            } else if next == live_blocks.end {
                following
            } else {
                &columns.blocks[next..]
            };
            let looks = LookPass {
                looks: evaluator.looks(),
                strip,
                upcoming,
                thinning: self.thinning,
                ranks: &[],
            };
            match WORDS {
                5 => looks.run::<false, L>(lanes, &mut self.appearances),
                _ => looks.run::<true, L>(lanes, &mut self.appearances),
            }
            if let Some(presenter) = presenter {
                for (index, block) in strip.blocks() {
                    for at in Group::all(lanes) {
                        at.store3(
                            &mut self.positions[index],
                            evaluator.state(at, block, index).position,
                        );
                    }
                }
                presenter.place(lanes, strip, &mut self.positions, &mut self.shown);
                presenter.fade(lanes, &self.shown, &mut self.appearances.colors);
            }
            let positions = presenter.map(|_| &self.positions);
            out = write_rows(lanes, evaluator, strip, positions, &self.appearances, &chosen, out);
        }
    }
}

/// Writes the chosen lanes of a strip as rows, and returns the rest of `out`. `positions` take the
/// place of the evaluator's.
#[inline(always)]
fn write_rows<'a, L: Lanes, const WORDS: usize>(
    lanes: L,
    evaluator: &Evaluator<'_>,
    strip: Strip<'_>,
    positions: Option<&[Column3; STRIP]>,
    appearances: &Appearances,
    chosen: &[u32; STRIP],
    mut out: &'a mut [[f32; WORDS]],
) -> &'a mut [[f32; WORDS]] {
    let mut staged = [[0.0; WORDS]; BLOCK];
    for (index, block) in strip.blocks().filter(|&(index, _)| chosen[index] != 0) {
        // The rows of a strip later are prefetched even past the end of `out`, where the next page's are.
        for line in 0..WORDS {
            lanes.prefetch_after(&out[0], (STRIP * WORDS + line) * size_of::<Column>());
        }
        let (rows, rest) = out.split_at_mut(chosen[index].count_ones() as usize);
        out = rest;
        let target = rows.first_chunk_mut().unwrap_or(&mut staged);
        for at in Group::all(lanes) {
            let radius = at.load(&appearances.radii[index]);
            let color = at.load(&appearances.colors[index]);
            let state = evaluator.state(at, block, index);
            let V3 { x, y, z } = match positions {
                Some(positions) => at.load3(&positions[index]),
                None => state.position,
            };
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
