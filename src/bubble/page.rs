//! A run of bubbles of one style, in order of birth.
//!
//! Positions, velocities and lives lie in three separate runs, because a step streams the first
//! two and packing the first and last: 24 and 20 of the 32 bytes that a bubble takes.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::lanes::{BLOCK, Column, Column3, Float, Lanes, V3};

pub(super) const SMALLEST_PAGE: usize = 32;
/// Long enough for the prefetcher, and short enough to stay in the L2 cache while it is reaped.
pub(super) const LARGEST_PAGE: usize = 2048;
pub(super) const COLUMNS_PER_BLOCK: usize = 8;
/// How many blocks ahead a pass asks for memory. The CPU's own guessing stops at every 4 KiB.
pub(super) const AHEAD: usize = 16;

/// Asks for the blocks that a pass begins with.
#[inline(always)]
pub(super) fn prefetch_start<L: Lanes, Block>(lanes: L, blocks: &[Block]) {
    for block in blocks.iter().take(AHEAD) {
        lanes.prefetch(Some(block));
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Life {
    /// In the style's ticks.
    pub birth: Column,
    /// Random in `1..2`, and the source of all that differs within a style. 0 in an empty lane.
    pub variant: Column,
}

/// A box round a page's bubbles, as it grows a vector at a time.
#[derive(Clone, Copy)]
pub(super) struct Extent<F> {
    min: V3<F>,
    max: V3<F>,
}

impl<F: Float> Extent<F> {
    #[inline(always)]
    pub fn new<L: Lanes<Float = F>>(lanes: L, (min, max): (Vec3, Vec3)) -> Self {
        Self { min: V3::splat(lanes, min), max: V3::splat(lanes, max) }
    }

    #[inline(always)]
    pub fn include(&mut self, point: V3<F>) {
        *self = Self { min: self.min.min(point), max: self.max.max(point) };
    }

    #[inline(always)]
    pub fn bounds(self) -> (Vec3, Vec3) {
        let Self { min, max } = self;
        (
            Vec3::new(min.x.least_lane(), min.y.least_lane(), min.z.least_lane()),
            Vec3::new(max.x.greatest_lane(), max.y.greatest_lane(), max.z.greatest_lane()),
        )
    }
}

pub(super) const NO_BOUNDS: (Vec3, Vec3) = (Vec3::MAX, Vec3::MIN);

/// Empty lanes, among the bubbles and after them in the last block, go on moving like bubbles.
/// That keeps the bounds tight with no mask in the kernel.
pub(super) struct Page {
    columns: Box<[Column]>,
    /// Lanes in use, holes included.
    pub len: usize,
    pub alive: usize,
    /// No birth is before the first of these times, or after the second.
    pub born: (f64, f64),
    pub bounds: (Vec3, Vec3),
}

impl Page {
    pub fn new(columns: Box<[Column]>) -> Self {
        Self { columns, len: 0, alive: 0, born: (f64::MAX, f64::MIN), bounds: NO_BOUNDS }
    }

    pub fn take_memory(&mut self) -> Box<[Column]> {
        (self.len, self.alive) = (0, 0);
        std::mem::take(&mut self.columns)
    }

    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.columns.len() / COLUMNS_PER_BLOCK * BLOCK
    }

    /// The blocks in use: positions, velocities and lives.
    #[inline(always)]
    pub fn blocks(&self) -> (&[Column3], &[Column3], &[Life]) {
        let (blocks, used) = (self.capacity() / BLOCK, self.len.div_ceil(BLOCK));
        let (vectors, lives) = self.columns.split_at(6 * blocks);
        let (positions, velocities) = bytemuck::cast_slice(vectors).split_at(blocks);
        (&positions[..used], &velocities[..used], &bytemuck::cast_slice(lives)[..used])
    }

    #[inline(always)]
    pub fn blocks_mut(&mut self) -> (&mut [Column3], &mut [Column3], &mut [Life]) {
        let (blocks, used) = (self.capacity() / BLOCK, self.len.div_ceil(BLOCK));
        let (vectors, lives) = self.columns.split_at_mut(6 * blocks);
        let (positions, velocities) = bytemuck::cast_slice_mut(vectors).split_at_mut(blocks);
        let lives = bytemuck::cast_slice_mut(lives);
        (&mut positions[..used], &mut velocities[..used], &mut lives[..used])
    }

    pub fn live_lanes(&self) -> impl Iterator<Item = usize> + '_ {
        let lives = self.blocks().2;
        (0..self.len).filter(|lane| lives[lane / BLOCK].variant.0[lane % BLOCK] != 0.0)
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Row {
        Row::read(self.blocks(), lane)
    }

    pub fn kill(&mut self, lane: usize) {
        self.blocks_mut().2[lane / BLOCK].variant.0[lane % BLOCK] = 0.0;
        self.alive -= 1;
    }

    /// Whether moving the holes now costs more than closing them would.
    #[inline(always)]
    pub fn is_sparse(&self) -> bool {
        self.alive > 0 && 4 * self.alive < 3 * self.len
    }

    /// Closes the holes, keeping the order.
    pub fn compact(&mut self) {
        if self.alive == self.len {
            return;
        }
        let len = self.len;
        let (positions, velocities, lives) = self.blocks_mut();
        let mut kept = 0;
        for lane in 0..len {
            // Copying the dead too, and not counting them, spares an unpredictable branch.
            let row = Row::read((positions, velocities, lives), lane);
            row.write((positions, velocities, lives), kept);
            kept += usize::from(row.variant != 0.0);
        }
        self.len = kept;
        self.pad();
    }

    /// Appends the bubbles of the next page, which must fit.
    pub fn absorb(&mut self, next: &mut Page) {
        self.compact();
        next.compact();
        let first = self.len;
        (self.len, self.alive) = (first + next.len, first + next.len);
        let ((positions, velocities, lives), source) = (self.blocks_mut(), next.blocks());
        for lane in 0..next.len {
            Row::read(source, lane).write((positions, velocities, lives), first + lane);
        }
        self.pad();
        self.born = (self.born.0.min(next.born.0), self.born.1.max(next.born.1));
        self.bounds = (self.bounds.0.min(next.bounds.0), self.bounds.1.max(next.bounds.1));
        next.alive = 0;
    }

    fn pad(&mut self) {
        let Some(last) = self.len.checked_sub(1) else { return };
        let ghost = Row { variant: 0.0, ..self.get(last) };
        for lane in self.len..self.len.next_multiple_of(BLOCK) {
            ghost.write(self.blocks_mut(), lane);
        }
    }

    pub fn translate(&mut self, by: Vec3) {
        for block in self.blocks_mut().0 {
            (0..BLOCK).for_each(|lane| block.translate(lane, by));
        }
        self.bounds = (self.bounds.0 + by, self.bounds.1 + by);
    }
}

/// One lane of a page.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub position: Vec3,
    pub velocity: Vec3,
    pub birth: f32,
    pub variant: f32,
}

impl Row {
    #[inline(always)]
    fn read((positions, velocities, lives): (&[Column3], &[Column3], &[Life]), at: usize) -> Self {
        let (block, lane) = (at / BLOCK, at % BLOCK);
        Self {
            position: positions[block].get(lane),
            velocity: velocities[block].get(lane),
            birth: lives[block].birth.0[lane],
            variant: lives[block].variant.0[lane],
        }
    }

    #[inline(always)]
    fn write(self, blocks: (&mut [Column3], &mut [Column3], &mut [Life]), at: usize) {
        let ((positions, velocities, lives), block, lane) = (blocks, at / BLOCK, at % BLOCK);
        positions[block].set(lane, self.position);
        velocities[block].set(lane, self.velocity);
        lives[block].birth.0[lane] = self.birth;
        lives[block].variant.0[lane] = self.variant;
    }
}
