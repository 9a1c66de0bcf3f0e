//! What a step does to a page that is due: bring its epoch forward, renew its box, and pop what
//! has reached the surface. In still water most pages are due a few times a second, for the box.

use std::ops::AddAssign;

use glam::DVec3;

use super::envelope::Envelope;
use super::page::{Block, Page, STRIP};
use super::reader::{Medium, Reader, Stages};
use super::reap::reap;
use super::style::row;
use crate::definition::Water;
use crate::lanes::{Aabb, Extent, Float, Group, Lanes, Mask};
use crate::state::state;

/// How long a page's box is good for in still water, in seconds. A longer time makes it looser.
const LEASE: f64 = 0.25;

/// What the bubbles need to know of a step.
#[derive(Clone, Copy, Default)]
pub(crate) struct Conditions {
    pub start: f64,
    /// When the step ends.
    pub time: f64,
    pub duration: f64,
    pub water: Water,
    /// The sum of all shifts of the origin.
    pub origin: DVec3,
}

state!(Conditions { start, time } unhashed { water, origin } cached { duration });

/// What has been done to pages, in bubbles.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    /// Ended at their lifetime, and before it.
    pub aged: usize,
    pub popped: usize,
    /// Read and rewritten.
    pub moved: usize,
}

impl AddAssign for Tally {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.aged += other.aged;
        self.popped += other.popped;
        self.moved += other.moved;
    }
}

/// Brings a page to the end of a step.
#[inline(always)]
pub(super) fn advance<L: Lanes>(
    lanes: L,
    page: &mut Page,
    medium: Medium<'_>,
    step: &Conditions,
    stages: &mut Stages,
) -> Tally {
    // Births can be dead by the end of their own step.
    let mut tally = reap_if_due(lanes, page, step.time);
    if page.alive == 0 {
        return tally;
    }
    while let Some(epoch) = next_epoch(page, medium, step) {
        rebase(lanes, page, medium, epoch, stages);
        tally.moved += page.alive as usize;
    }

    let tick = medium.flow.tick_at(page.epoch, page.phase);
    let until = tick.map_or(step.time + LEASE, |tick| tick.end);
    page.reach = page.reach_over(medium, step.start, until);
    page.due = until;
    let surface = step.water.ceiling();
    if page.reach.max.y >= surface && page.reach_over(medium, step.time, step.time).max.y >= surface
    {
        tally.popped = pop(lanes, page, medium, step, stages);
    }
    tally
}

#[inline(always)]
pub(super) fn reap_if_due<L: Lanes>(lanes: L, page: &mut Page, time: f64) -> Tally {
    let aged = if page.next_death <= time { reap(lanes, page, time) } else { 0 };
    Tally { aged, ..Tally::default() }
}

/// The epoch that a page must move to next, if it must before it is read at the end of the step.
#[inline(always)]
pub(super) fn next_epoch(page: &Page, medium: Medium<'_>, step: &Conditions) -> Option<f64> {
    if let Some(tick) = medium.flow.tick_at(page.epoch, page.phase) {
        return (tick.end <= step.time).then_some(tick.end);
    }
    // Once a page has had its last birth, holding all its bubbles at one instant spares each of
    // them an exponential in every frame. It lags by a step, so that the whole step can be drawn.
    let is_complete = page.room(step.start) == 0 && page.latest_birth <= step.start;
    let gains = !page.is_settled() && page.varying_rows & 1 << row::MOTION == 0;
    (is_complete && gains).then_some(step.start)
}

impl Page {
    /// Holds every bubble at all times from `from` to `to`.
    #[inline(always)]
    fn reach_over(&self, medium: Medium<'_>, from: f64, to: f64) -> Aabb {
        let slack = 2.0 * f64::from(self.clock.tick);
        let shortest = (from - self.latest_birth).max(0.0).min(from - self.epoch) - slack;
        let longest = to - self.earliest_birth.max(self.epoch) + slack;
        self.envelope.reach(medium.flow, shortest as f32, longest as f32)
    }
}

/// Stores every bubble as it is at `epoch`. Those that are born later stay as they are.
#[inline(always)]
pub(super) fn rebase<L: Lanes>(
    lanes: L,
    page: &mut Page,
    medium: Medium<'_>,
    epoch: f64,
    stages: &mut Stages,
) {
    if page.earliest_birth >= epoch {
        page.epoch = epoch;
        return;
    }
    let mut reader = Reader::new(lanes, page, medium, epoch, stages);
    let mut boxes = Boxes::new(lanes);
    for strip in page.strips() {
        reader.read(lanes, page.columns().strip(strip.clone()), false);
        let (blocks, coming) = page.columns_mut().blocks[strip.start..].split_at_mut(strip.len());
        for (index, block) in (0..STRIP).zip(&mut *blocks) {
            lanes.prefetch(coming.get(index).map(Block::motion));
            for at in Group::all(lanes) {
                let state = reader.state(at, block, index);
                at.store3(&mut block.position, state.position);
                at.store3(&mut block.velocity, state.velocity);
            }
        }
        boxes.include(lanes, blocks);
    }
    boxes.store(&mut page.envelope);
    page.epoch = epoch;
}

/// Ends the bubbles that are at the surface, and counts them.
#[inline(always)]
fn pop<L: Lanes>(
    lanes: L,
    page: &mut Page,
    medium: Medium<'_>,
    step: &Conditions,
    stages: &mut Stages,
) -> usize {
    let (mut reader, mut popped) = (Reader::new(lanes, page, medium, step.time, stages), 0);
    for blocks in page.strips() {
        let (columns, mut surfaced) = (page.columns(), [0; STRIP]);
        let strip = columns.strip(blocks.clone());
        reader.read(lanes, strip, false);
        for (index, block) in strip.blocks() {
            lanes.prefetch(columns.blocks.get(blocks.end + index));
            for at in Group::all(lanes) {
                let height = reader.state(at, block, index).position.y;
                surfaced[index] |= (!height.below(step.water.ceiling())).to_bitmask() << at.first();
            }
        }
        for (block, lanes) in blocks.zip(surfaced).filter(|&(_, lanes)| lanes != 0) {
            popped += page.kill(block, lanes);
        }
    }
    popped
}

/// The boxes of stored positions and velocities, as they grow.
pub(super) struct Boxes<F> {
    positions: Extent<F>,
    velocities: Extent<F>,
}

impl<F: Float> Boxes<F> {
    #[inline(always)]
    pub fn new<L: Lanes<Float = F>>(lanes: L) -> Self {
        let empty = Extent::new(lanes, Aabb::EMPTY);
        Self { positions: empty, velocities: empty }
    }

    #[inline(always)]
    pub fn include<L: Lanes<Float = F>>(&mut self, lanes: L, blocks: &[Block]) {
        for block in blocks {
            for at in Group::all(lanes) {
                self.positions.include(at.load3(&block.position));
                self.velocities.include(at.load3(&block.velocity));
            }
        }
    }

    #[inline(always)]
    pub fn store(self, envelope: &mut Envelope) {
        (envelope.positions, envelope.velocities) = (self.positions.aabb(), self.velocities.aabb());
    }
}
