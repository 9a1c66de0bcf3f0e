//! Copying the few selected bubbles of a page side by side, so that kernels run on full vectors.

use bytemuck::Zeroable;

use super::select::LaneMask;
use crate::bubble::store::page::{BubbleBlock, Columns, STRIP, Strip};
use crate::lanes::{BLOCK, Column, iter_set_bits};

/// Gathering pays where fewer than one lane in this many is selected.
pub(crate) const SPARSE: usize = 4;

#[derive(Zeroable)]
pub(crate) struct Gathered {
    pub blocks: [BubbleBlock; STRIP],
    styles: [Column; STRIP],
}

impl Gathered {
    /// The first `blocks` blocks.
    #[inline(always)]
    pub fn strip(&self, blocks: usize) -> Strip<'_> {
        Strip { blocks: &self.blocks[..blocks], styles: &self.styles }
    }

    /// Copies the marked bubbles of whole blocks, from block `first` on, until the strip is full.
    /// Sets `filled` to the lanes written, and returns the number of blocks read.
    pub fn gather(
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
