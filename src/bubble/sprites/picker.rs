//! Picking the kept bubbles out of a page. Where it has cohorts, those left out are never touched.

use bytemuck::Zeroable;

use crate::bubble::pack::gather::{Gathered, SPARSE};
use crate::bubble::pack::select::{LaneMask, thin};
use crate::bubble::store::cohorts::{CohortRanks, PageMask, block_parts, iter_page_mask};
use crate::bubble::store::page::{BubbleBlock, COHORTS, Page, Ranking, STRIP, Strip};
use crate::bubble::store::presence::Presence;
use crate::lanes::{BLOCK, Column, Float, Group, Lanes, apart};

const COLUMNS: usize = size_of::<BubbleBlock>() / size_of::<Column>();

#[derive(Zeroable)]
pub(super) struct Picker {
    /// What is yet to be picked from: cohorts where the page is thinned by them, and otherwise blocks.
    left: PageMask,
    /// The kept lanes of each block, where the page is not thinned by cohorts.
    marks: [LaneMask; COHORTS],
    /// Whether so few lanes are kept that they are gathered one by one.
    is_sparse: bool,
    gathered: Gathered,
    ranks: [Column; STRIP],
}

pub(super) struct Picked<'a> {
    pub strip: Strip<'a>,
    /// Empty if each bubble's rank follows from its variant.
    pub ranks: &'a [Column],
    /// Blocks that the next strip will read, and that are yet to be prefetched.
    pub upcoming: &'a [BubbleBlock],
}

impl Picker {
    #[inline(always)]
    pub fn start<L: Lanes>(&mut self, lanes: L, page: &Page, presence: Presence, keep: f32) {
        self.is_sparse = false;
        if has_thinned_cohorts(page, keep) {
            self.left = kept_cohorts(page, keep);
            return;
        }
        self.left = live_blocks(page);
        let marks = &mut self.marks[page.live_blocks()];
        if keep >= 1.0 {
            let columns = page.columns();
            for (block, marks) in page.live_blocks().zip(marks) {
                *marks = presence.in_block(lanes, columns, block) as LaneMask;
            }
        } else {
            marks.fill(LaneMask::MAX);
            self.is_sparse =
                SPARSE * (thin(lanes, page, presence, keep, marks) as usize) < BLOCK * marks.len();
        }
    }

    /// The next strip of the page, whose kept lanes are left in `marks`.
    #[inline(always)]
    pub fn next<'a, L: Lanes>(
        &'a mut self,
        lanes: L,
        page: &'a Page,
        presence: Presence,
        keep: f32,
        marks: &mut [LaneMask; STRIP],
    ) -> Option<Picked<'a>> {
        let first = iter_page_mask(self.left).next()?;
        if has_thinned_cohorts(page, keep) {
            let blocks = match page.ranking {
                Ranking::ListedCohorts => {
                    apart!(lanes, self.gather_listed(lanes, page, presence, marks))
                }
                _ => apart!(lanes, self.gather_blocks(lanes, page, presence, marks)),
            };
            return Some(Picked {
                strip: self.gathered.strip(blocks),
                ranks: &self.ranks,
                upcoming: &[],
            });
        }
        let columns = page.columns();
        let end = page.used_blocks();
        if self.is_sparse {
            let mut filled = [0; STRIP];
            let next =
                first + self.gathered.gather(columns, first, &self.marks[first..end], &mut filled);
            self.left &= PageMask::MAX.unbounded_shl(next as u32);
            *marks = filled.map(|lanes| lanes as LaneMask);
            let strip = self.gathered.strip(filled.iter().filter(|&&lanes| lanes != 0).count());
            return Some(Picked { strip, ranks: &[], upcoming: &[] });
        }
        let next = end.min(first + STRIP);
        self.left &= PageMask::MAX.unbounded_shl(next as u32);
        for (marks, block) in marks.iter_mut().zip(first..) {
            *marks = self.marks[block % COHORTS];
        }
        Some(Picked {
            strip: columns.strip(first..next),
            ranks: &[],
            upcoming: &columns.blocks[next..],
        })
    }

    /// Copies the next kept cohorts side by side, where each is a block. Returns how many.
    #[inline(always)]
    fn gather_blocks<L: Lanes>(
        &mut self,
        lanes: L,
        page: &Page,
        presence: Presence,
        marks: &mut [LaneMask; STRIP],
    ) -> usize {
        let columns = page.columns();
        let ranks = CohortRanks::of(page);
        let mut count = 0;
        for (index, block) in (0..STRIP).zip(iter_page_mask(self.left)) {
            let copies = columns_mut(&mut self.gathered.blocks[index]);
            for (copy, column) in copies.iter_mut().zip(columns_of(&columns.blocks[block])) {
                for at in Group::all(lanes) {
                    at.store(copy, at.load(column));
                }
            }
            // The masks are a cache miss, which a whole block of a page with no holes is spared.
            let is_whole = page.holes() == 0 && (block + 1) * BLOCK <= page.len as usize;
            marks[index] = if is_whole {
                LaneMask::MAX
            } else {
                presence.in_block(lanes, columns, block) as LaneMask
            };
            self.ranks[index] = Column([ranks.rank(block); BLOCK]);
            self.left &= self.left - 1;
            count += 1;
        }
        prefetch_cohorts(lanes, page, self.left);
        count
    }

    /// Merges the next kept cohorts of a compacted page into few blocks, and returns how many. Each
    /// bubble keeps its lane, so a merge is a blend.
    #[inline(always)]
    fn gather_listed<L: Lanes>(
        &mut self,
        lanes: L,
        page: &Page,
        presence: Presence,
        marks: &mut [LaneMask; STRIP],
    ) -> usize {
        let columns = page.columns();
        let ranks = CohortRanks::of(page);
        let mut count = 0;
        let mut taken = u32::MAX;
        for cohort in iter_page_mask(self.left) {
            let mut parts = [(0, 0); 2];
            for (part, (block, in_cohort)) in
                parts.iter_mut().zip(block_parts(page.cohort_lanes(cohort)))
            {
                *part = (block, in_cohort & presence.in_block(lanes, columns, block));
            }
            let wanted = parts[0].1 | parts[1].1;
            if wanted & taken != 0 {
                if count == STRIP {
                    break;
                }
                count += 1;
                taken = 0;
            }
            self.left &= self.left - 1;
            for (block, kept) in parts {
                if kept == 0 {
                    continue;
                }
                // The first part fills every lane, so that none holds a bubble of another page.
                let written = if taken == 0 { u32::MAX } else { kept };
                let index = (count - 1) % STRIP;
                for at in Group::all(lanes) {
                    let written = written >> at.first();
                    let copies = columns_mut(&mut self.gathered.blocks[index]);
                    for (copy, column) in copies.iter_mut().zip(columns_of(&columns.blocks[block]))
                    {
                        at.store(copy, at.load(column).blend(written, at.load(copy)));
                    }
                    let old = at.load(&self.ranks[index]);
                    at.store(
                        &mut self.ranks[index],
                        at.splat(ranks.rank(cohort)).blend(written, old),
                    );
                }
                taken |= kept;
                marks[index] = taken as LaneMask;
            }
        }
        prefetch_cohorts(lanes, page, self.left);
        count
    }
}

#[inline(always)]
fn columns_of(block: &BubbleBlock) -> &[Column; COLUMNS] {
    bytemuck::cast_ref(block)
}

#[inline(always)]
fn columns_mut(block: &mut BubbleBlock) -> &mut [Column; COLUMNS] {
    bytemuck::cast_mut(block)
}

#[inline(always)]
fn has_thinned_cohorts(page: &Page, keep: f32) -> bool {
    keep < 1.0 && page.ranking != Ranking::Variants
}

#[inline(always)]
fn live_blocks(page: &Page) -> PageMask {
    let under = |block: usize| PageMask::MAX.unbounded_shr((COHORTS - block) as u32);
    under(page.used_blocks()) & !under(page.first_block as usize)
}

#[inline(always)]
fn kept_cohorts(page: &Page, keep: f32) -> PageMask {
    let possible = if page.ranking == Ranking::Blocks { live_blocks(page) } else { PageMask::MAX };
    CohortRanks::of(page).up_to(keep) & possible
}

/// Asks for what the first strip of a page will read.
#[inline(always)]
pub(super) fn prefetch_first_strip<L: Lanes>(lanes: L, page: &Page, keep: f32) {
    if !has_thinned_cohorts(page, keep) {
        return page.prefetch_start(lanes);
    }
    if page.holes() > 0 || page.ranking == Ranking::ListedCohorts {
        page.prefetch_masks(lanes);
    }
    prefetch_cohorts(lanes, page, kept_cohorts(page, keep));
}

/// Asks for the blocks of the first few of these cohorts.
#[inline(always)]
fn prefetch_cohorts<L: Lanes>(lanes: L, page: &Page, cohorts: PageMask) {
    let blocks = page.columns().blocks;
    for cohort in iter_page_mask(cohorts).take(STRIP) {
        if page.ranking == Ranking::Blocks {
            lanes.prefetch(blocks.get(cohort));
        } else {
            block_parts(page.cohort_lanes(cohort))
                .for_each(|(block, _)| lanes.prefetch(blocks.get(block)));
        }
    }
}
