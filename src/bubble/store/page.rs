//! A page: up to 2,048 bubbles from one neighbourhood, in order of birth.
//!
//! A page holds each bubble as it was at the page's epoch, or at its birth if that came later.
//! Nothing is written as time passes: an [`Evaluator`](crate::bubble::evaluate::Evaluator) works
//! out the state at any later instant. A bubble takes 32.5 bytes, and 4 more in a page that
//! emitters share.

use std::ops::{Deref, DerefMut, Range};

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use hecs::Entity;

use super::bounds::StateBounds;
use crate::bubble::conditions::LONGEST_TICK;
use crate::bubble::style::clock::PageClock;
use crate::lanes::{Aabb, BLOCK, Column, Column3, Lanes, iter_set_bits};

pub(crate) const SMALLEST_PAGE: usize = 32;
/// Long enough for the prefetcher, and short enough to stay in the L2 cache through a long step.
pub(crate) const LARGEST_PAGE: usize = 2048;
/// The blocks that go through the stages of a kernel together. A pass prefetches one strip ahead,
/// because the hardware prefetcher stops at every 4 KiB.
pub(crate) const STRIP: usize = 8;
/// A bitmask of all the lanes of a block.
pub(crate) const WHOLE_BLOCK: u32 = (1 << BLOCK) - 1;
/// The most cohorts in a page. See [`cohorts`](super::cohorts).
pub(crate) const COHORTS: usize = LARGEST_PAGE / BLOCK;
/// A page of one emitter that has this many lanes has room to list its cohorts.
const SMALLEST_PAGE_OF_COHORTS: usize = 256;
const COLUMNS_OF_COHORTS: usize = size_of::<[u16; COHORTS]>() / size_of::<Column>();
const COLUMNS_PER_BLOCK: usize = size_of::<BubbleBlock>() / size_of::<Column>();
const COLUMNS_PER_MASKS: usize = size_of::<AliveMasks>() / size_of::<Column>();

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BubbleBlock {
    pub position: Column3,
    pub velocity: Column3,
    /// A random number from which all differences between the bubbles of a style are derived.
    pub variant: Column,
    /// When the bubble reaches its lifetime, in ticks of the page's clock.
    pub death: Column,
}

impl BubbleBlock {
    /// The columns of position and velocity.
    #[inline(always)]
    pub fn motion(&self) -> &[Column; 6] {
        &bytemuck::cast_ref::<_, [Column; COLUMNS_PER_BLOCK]>(self).as_chunks().0[0]
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> [f32; COLUMNS_PER_BLOCK] {
        let columns: &[Column; COLUMNS_PER_BLOCK] = bytemuck::cast_ref(self);
        std::array::from_fn(|field| columns[field].0[lane])
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, fields: [f32; COLUMNS_PER_BLOCK]) {
        let columns: &mut [Column; COLUMNS_PER_BLOCK] = bytemuck::cast_mut(self);
        columns.iter_mut().zip(fields).for_each(|(column, field)| column.0[lane] = field);
    }
}

/// Which lanes of sixteen blocks are alive. With these masks, a step reads only the blocks in which
/// a bubble dies.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct AliveMasks {
    /// For each block, a time in ticks before which none of its bubbles reaches its lifetime.
    pub next_deaths: Column,
    /// For each block, a bitmask of its live lanes.
    pub alive: [u16; BLOCK],
    /// For each block, the lanes that are still inside the solid that they come out of.
    pub inside_source: [u16; BLOCK],
}

/// The parts of a page's memory that are in use.
#[derive(Clone, Copy)]
pub(crate) struct Columns<'a> {
    pub all_masks: &'a [AliveMasks],
    pub blocks: &'a [BubbleBlock],
    /// Indices in the table of styles. Empty in a page of one emitter.
    pub styles: &'a [Column],
}

pub(crate) struct ColumnsMut<'a> {
    pub all_masks: &'a mut [AliveMasks],
    pub blocks: &'a mut [BubbleBlock],
    pub styles: &'a mut [Column],
}

/// At most [`STRIP`] blocks, and their styles if the page is shared.
#[derive(Clone, Copy)]
pub(crate) struct Strip<'a> {
    pub blocks: &'a [BubbleBlock],
    pub styles: &'a [Column],
}

impl<'a> Strip<'a> {
    /// Each block with its index, which the compiler can see is under [`STRIP`].
    #[inline(always)]
    pub fn blocks(self) -> impl Iterator<Item = (usize, &'a BubbleBlock)> {
        (0..STRIP).zip(self.blocks)
    }
}

/// How much a page holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct PageSize {
    /// The number of lanes, which is a power of two.
    pub lanes: usize,
    /// Whether several emitters share the page, which then stores each bubble's style.
    pub is_shared: bool,
}

impl PageSize {
    pub fn fewest_lanes(has_cohorts: bool) -> usize {
        if has_cohorts { SMALLEST_PAGE_OF_COHORTS } else { SMALLEST_PAGE }
    }

    pub fn columns(self) -> usize {
        let after_blocks = match self {
            Self { is_shared: true, lanes } => lanes / BLOCK,
            Self { lanes: SMALLEST_PAGE_OF_COHORTS.., .. } => COLUMNS_OF_COHORTS,
            _ => 0,
        };
        self.first_style() + after_blocks
    }

    /// A page's memory holds its masks, then its blocks, then its styles or its list of cohorts.
    #[inline(always)]
    fn first_block(self) -> usize {
        self.lanes.div_ceil(BLOCK * BLOCK) * COLUMNS_PER_MASKS
    }

    #[inline(always)]
    fn first_style(self) -> usize {
        self.first_block() + self.lanes / BLOCK * COLUMNS_PER_BLOCK
    }
}

/// Where the thinning ranks of a page's bubbles come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ranking {
    /// Each bubble's variant.
    Variants,
    /// Cohorts, each of which is a block.
    Blocks,
    /// Cohorts whose first lanes the page lists, because it has been compacted.
    ListedCohorts,
}

/// Dead lanes, and the spare lanes of the last block, hold padding that moves like the live
/// bubbles. That keeps the bounds tight with no mask in the kernels.
#[repr(C, align(64))]
pub(crate) struct Page {
    pub header: PageHeader,
    /// This may be longer than `size` needs, and is empty once the page is vacant.
    pub memory: Box<[Column]>,
}

impl Deref for Page {
    type Target = PageHeader;

    #[inline(always)]
    fn deref(&self) -> &PageHeader {
        &self.header
    }
}

impl DerefMut for Page {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut PageHeader {
        &mut self.header
    }
}

/// All of a page but its bubbles. The fields that every frame reads come first, and `repr(C)` keeps
/// them in one cache line.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct PageHeader {
    /// No bubble reaches its lifetime before this time.
    pub next_death: f64,
    /// The page needs no other attention in a step that ends before this time.
    pub due: f64,
    /// A box that holds every bubble from the start of the last step until `due`.
    pub bounds: Aabb,
    pub largest_radius: f32,
    pub alive: u32,
    /// Lanes in use, holes included.
    pub len: u32,
    /// The blocks before this one hold no bubbles, and are never read.
    pub first_block: u32,
    /// A wrapping count of the pages that were opened before this one.
    pub serial: u32,
    pub ranking: Ranking,
    /// A bitmask of the rows in which the page's styles differ.
    pub varying_rows: u8,
    /// The phase of the turbulence's tick.
    pub phase: u8,
    pub has_children: bool,

    /// The first bubble's style, which gives the rows that all have in common.
    pub style: u32,
    /// The bubbles that have died in the last step, and still have their lanes.
    pub just_died: u32,
    pub size: PageSize,
    pub clock: PageClock,
    pub epoch: f64,
    /// No live bubble was born before the first of these times, or after the second.
    pub earliest_birth: f64,
    pub latest_birth: f64,
    /// The page takes no births in a step that starts at this time or later.
    pub closes: f64,
    /// The page is not compacted before this time.
    pub next_compaction: f64,
    /// The end of the last step in which a bubble touched a solid.
    pub last_contact: f64,
    /// The solid that the bubbles come out of. They ignore it, and the solids that it rides on,
    /// until they are outside.
    pub source_solid: Option<Entity>,
    pub state_bounds: StateBounds,
}

impl Page {
    pub fn new(
        mut memory: Box<[Column]>,
        size: PageSize,
        style: u32,
        clock: PageClock,
        epoch: f64,
    ) -> Self {
        let next_deaths =
            Column([PageClock::just_before(clock.ticks(epoch), PageClock::FAR_OFF); BLOCK]);
        bytemuck::cast_slice_mut(&mut memory[..size.first_block()])
            .fill(AliveMasks { next_deaths, ..AliveMasks::zeroed() });
        let header = PageHeader {
            next_death: f64::MAX,
            due: f64::MAX,
            bounds: Aabb::EMPTY,
            largest_radius: 0.0,
            alive: 0,
            len: 0,
            first_block: 0,
            serial: 0,
            ranking: Ranking::Variants,
            style,
            just_died: 0,
            varying_rows: 0,
            phase: 0,
            has_children: false,
            last_contact: f64::MIN,
            source_solid: None,
            size,
            clock,
            epoch,
            earliest_birth: f64::MAX,
            latest_birth: f64::MIN,
            closes: f64::MIN,
            next_compaction: f64::MIN,
            state_bounds: StateBounds::default(),
        };
        Self { header, memory }
    }

    /// A page that holds nothing, and is never due.
    pub fn vacant() -> Self {
        Self::new(Box::default(), PageSize::default(), 0, PageClock::FINEST, 0.0)
    }

    /// False once the page has been vacated, which is in the step after its last bubble dies.
    #[inline(always)]
    pub fn is_in_use(&self) -> bool {
        self.len > 0
    }

    /// How many births the page can take in a step that starts at `start`. A bubble is stored as it
    /// was at birth, so no birth may come before the epoch.
    #[inline]
    pub fn room(&self, start: f64) -> usize {
        let is_open = start < self.closes && self.epoch <= start;
        if is_open { self.size.lanes - self.len as usize } else { 0 }
    }

    /// Leaves the first blocks of an empty page unused.
    pub fn skip_blocks(&mut self, count: u32) {
        self.first_block = count;
        self.len = count * BLOCK as u32;
    }

    /// Whether all the bubbles are stored at the same instant, the epoch.
    #[inline(always)]
    pub fn is_settled(&self) -> bool {
        self.latest_birth <= self.epoch
    }

    #[inline(always)]
    pub fn used_blocks(&self) -> usize {
        (self.len as usize).div_ceil(BLOCK)
    }

    /// The blocks that may hold live bubbles.
    #[inline(always)]
    pub fn live_blocks(&self) -> std::ops::Range<usize> {
        self.first_block as usize..self.used_blocks()
    }

    #[inline(always)]
    pub fn holes(&self) -> u32 {
        self.len - self.first_block * BLOCK as u32 - self.alive
    }

    /// The live blocks, a strip at a time.
    #[inline(always)]
    pub fn strips(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let end = self.used_blocks();
        self.live_blocks().step_by(STRIP).map(move |first| first..end.min(first + STRIP))
    }

    #[inline(always)]
    pub fn columns(&self) -> Columns<'_> {
        let size = self.size;
        let used = self.used_blocks();
        let (rest, styles) = self.memory.split_at(size.first_style());
        let (all_masks, blocks) = rest.split_at(size.first_block());
        Columns {
            all_masks: bytemuck::cast_slice(&all_masks[..COLUMNS_PER_MASKS * used.div_ceil(BLOCK)]),
            blocks: bytemuck::cast_slice(&blocks[..COLUMNS_PER_BLOCK * used]),
            styles: &styles[..if size.is_shared { used } else { 0 }],
        }
    }

    #[inline(always)]
    pub fn columns_mut(&mut self) -> ColumnsMut<'_> {
        let size = self.size;
        let used = self.used_blocks();
        let (rest, styles) = self.memory.split_at_mut(size.first_style());
        let (all_masks, blocks) = rest.split_at_mut(size.first_block());
        ColumnsMut {
            all_masks: bytemuck::cast_slice_mut(
                &mut all_masks[..COLUMNS_PER_MASKS * used.div_ceil(BLOCK)],
            ),
            blocks: bytemuck::cast_slice_mut(&mut blocks[..COLUMNS_PER_BLOCK * used]),
            styles: &mut styles[..if size.is_shared { used } else { 0 }],
        }
    }

    /// The first lane of each cohort. Empty unless the page lists them.
    #[inline(always)]
    pub fn cohort_starts(&self) -> &[u16] {
        bytemuck::cast_slice(&self.memory[self.cohort_columns()])
    }

    pub fn cohort_starts_mut(&mut self) -> &mut [u16] {
        let columns = self.cohort_columns();
        bytemuck::cast_slice_mut(&mut self.memory[columns])
    }

    #[inline(always)]
    fn cohort_columns(&self) -> Range<usize> {
        let first = self.size.first_style();
        if self.ranking == Ranking::ListedCohorts {
            first..first + COLUMNS_OF_COHORTS
        } else {
            0..0
        }
    }

    /// The masks of every block that the page has room for, in use or not.
    #[cfg(feature = "save")]
    pub fn every_mask(&self) -> &[AliveMasks] {
        bytemuck::cast_slice(&self.memory[..self.size.first_block()])
    }

    #[cfg(feature = "save")]
    pub fn every_mask_mut(&mut self) -> &mut [AliveMasks] {
        let columns = self.size.first_block();
        bytemuck::cast_slice_mut(&mut self.memory[..columns])
    }

    #[inline(always)]
    pub fn prefetch_masks<L: Lanes>(&self, lanes: L) {
        for column in self.memory.iter().take(self.size.first_block()) {
            lanes.prefetch(Some(column));
        }
    }

    /// Prefetches the first masks and the first strip.
    #[inline(always)]
    pub fn prefetch_start<L: Lanes>(&self, lanes: L) {
        let columns = self.columns();
        lanes.prefetch(columns.all_masks.get(self.first_block as usize / BLOCK));
        for block in self.live_blocks().take(STRIP) {
            lanes.prefetch(columns.blocks.get(block));
            lanes.prefetch(columns.styles.get(block).filter(|_| self.varying_rows != 0));
        }
    }

    /// Prefetches the block and the masks that the next birth is written to.
    #[inline(always)]
    pub fn prefetch_end<L: Lanes>(&self, lanes: L) {
        let block = self.len as usize / BLOCK;
        let blocks = self.memory.get(self.size.first_block()..).unwrap_or_default();
        lanes.prefetch(blocks.as_chunks::<COLUMNS_PER_BLOCK>().0.get(block));
        lanes.prefetch(self.memory.as_chunks::<COLUMNS_PER_MASKS>().0.get(block / BLOCK));
    }

    /// Kills the live bubbles among some lanes of a block before their time, in the step that ends at
    /// `time`, and counts them.
    #[inline(always)]
    pub fn kill(&mut self, block: usize, lanes: u32, time: f64) -> usize {
        let death = self.death_before_step(time);
        let columns = self.columns_mut();
        iter_set_bits(lanes).for_each(|lane| columns.blocks[block].death.0[lane] = death);
        let alive = &mut columns.all_masks[block / BLOCK].alive[block % BLOCK];
        let killed = (*alive & lanes as u16).count_ones();
        *alive &= !lanes as u16;
        self.alive -= killed;
        killed as usize
    }

    /// A value for [`BubbleBlock::death`] that is before the start of the step that ends at `time`.
    #[inline(always)]
    pub fn death_before_step(&self, time: f64) -> f32 {
        f32::from_bits(self.clock.ticks(time - 2.0 * LONGEST_TICK))
    }

    /// Records that all the bubbles have left the solid that they came out of.
    #[inline(always)]
    pub fn clear_inside_source(&mut self) {
        if self.source_solid.is_some() {
            self.columns_mut()
                .all_masks
                .iter_mut()
                .for_each(|masks| masks.inside_source = [0; BLOCK]);
        }
    }

    /// The part of [`compact`](Self::compact) that moves the bubbles.
    pub(super) fn close_holes(&mut self, time: f64) {
        let live_blocks = self.live_blocks();
        let now = f32::from_bits(self.clock.ticks(time));
        let mut columns = self.columns_mut();
        let mut kept = 0_usize;
        // From block 0, because the blocks that have died still have bits of `inside_source` to clear.
        for block in 0..live_blocks.end {
            let masks = &mut columns.all_masks[block / BLOCK];
            let place = block % BLOCK;
            let [alive, inside_source] =
                [&mut masks.alive[place], &mut masks.inside_source[place]].map(std::mem::take);
            for lane in iter_set_bits(alive.into()) {
                columns.copy_lane(block * BLOCK + lane, kept);
                if inside_source >> lane & 1 == 1 {
                    columns.all_masks[kept / BLOCK / BLOCK].inside_source[kept / BLOCK % BLOCK] |=
                        1 << (kept % BLOCK);
                }
                kept += 1;
            }
        }
        (kept..kept.next_multiple_of(BLOCK))
            .for_each(|padding| columns.copy_lane(kept - 1, padding));
        for block in 0..kept.div_ceil(BLOCK) {
            let masks = &mut columns.all_masks[block / BLOCK];
            masks.alive[block % BLOCK] = u16::MAX >> ((block + 1) * BLOCK).saturating_sub(kept);
            masks.next_deaths.0[block % BLOCK] = now;
        }
        self.len = kept as u32;
        self.first_block = 0;
        self.closes = f64::MIN;
    }

    /// Moves the bubbles into `memory`, which is for `size`, and returns the old memory.
    pub fn move_to(&mut self, memory: Box<[Column]>, size: PageSize) -> Box<[Column]> {
        let mut new = Self { header: PageHeader { size, ..self.header }, memory };
        new.copy_bubbles(self);
        std::mem::replace(self, new).memory
    }

    /// Copies the bubbles of a page that has the same lanes in use.
    pub fn copy_bubbles(&mut self, original: &Self) {
        let live_blocks = self.live_blocks();
        let all_masks = self.size.first_block();
        self.memory[..all_masks].copy_from_slice(&original.memory[..all_masks]);
        self.cohort_starts_mut().copy_from_slice(original.cohort_starts());
        let to = self.columns_mut();
        let from = original.columns();
        to.blocks[live_blocks.clone()].copy_from_slice(&from.blocks[live_blocks]);
        to.styles.copy_from_slice(from.styles);
    }

    /// Empties the page and returns its memory. The page keeps its style index until a sweep
    /// releases it, and its serial number.
    pub fn vacate(&mut self) -> Box<[Column]> {
        let old = std::mem::replace(self, Self::vacant());
        self.style = old.style;
        self.serial = old.serial;
        old.memory
    }

    pub fn translate(&mut self, by: Vec3) {
        let live_blocks = self.live_blocks();
        for block in &mut self.columns_mut().blocks[live_blocks] {
            (0..BLOCK).for_each(|lane| block.position.translate(lane, by));
        }
        self.state_bounds.positions = self.state_bounds.positions.translated(by);
        let rounding = self.bounds.magnitude() * f32::EPSILON;
        self.bounds = self.bounds.grown(rounding).translated(by);
        self.due = f64::MIN;
    }
}

impl<'a> Columns<'a> {
    /// A bitmask of the live lanes of a block.
    #[inline(always)]
    pub fn alive(self, block: usize) -> u32 {
        self.all_masks[block / BLOCK].alive[block % BLOCK].into()
    }

    #[inline(always)]
    pub fn strip(self, blocks: Range<usize>) -> Strip<'a> {
        Strip {
            styles: self.styles.get(blocks.clone()).unwrap_or_default(),
            blocks: &self.blocks[blocks],
        }
    }
}

impl ColumnsMut<'_> {
    #[inline(always)]
    fn copy_lane(&mut self, from: usize, to: usize) {
        let source = from / BLOCK;
        let lane = from % BLOCK;
        let target = to / BLOCK;
        let place = to % BLOCK;
        let fields = self.blocks[source].lane(lane);
        self.blocks[target].set_lane(place, fields);
        if !self.styles.is_empty() {
            self.styles[target].0[place] = self.styles[source].0[lane];
        }
    }
}
