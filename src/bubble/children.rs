//! The bubbles that a bubble turns into when it ends.

use std::num::Wrapping;

use glam::Vec3;
use smallvec::SmallVec;

use super::advance::Conditions;
use super::emitters::Source;
use super::motion::State;
use super::nozzle::Brood;
use super::page::{Block, Page};
use super::reader::{Medium, Reader, Stages};
use super::release::Release;
use super::style::Clock;
use super::styles::Styles;
use crate::lanes::{BLOCK, Float, Group, Lanes, Mask, set_lanes};
use crate::pose::Pose;
use crate::random::scramble;
use crate::tasks::Inbox;

/// Collects the releases of one task.
pub(super) struct Litters<'a> {
    pub inbox: &'a Inbox<Release>,
    pub batch: SmallVec<[Release; 32]>,
    /// The index of the page in progress.
    pub page: usize,
}

/// Where and when a bubble ended.
pub(super) struct Ending<'a> {
    pub block: &'a Block,
    /// In its page.
    pub lane: usize,
    pub state: State<f32>,
    /// The seconds from then to the end of the step.
    pub ago: f32,
}

impl Page {
    /// What each of its bubbles gives, if that is anything.
    #[inline(always)]
    pub fn brood<'a>(&self, styles: &'a Styles) -> Option<&'a Brood> {
        self.has_children.then(|| styles.details(self.style).brood.as_ref()).flatten()
    }
}

impl Drop for Litters<'_> {
    fn drop(&mut self) {
        if !self.batch.is_empty() {
            self.flush();
        }
    }
}

impl Litters<'_> {
    fn flush(&mut self) {
        self.inbox.lock().extend(self.batch.drain(..));
    }

    pub fn add(&mut self, brood: &Brood, medium: Medium<'_>, ending: Ending<'_>) {
        let Ending { block, lane, state, ago } = ending;
        // No two bubbles are likely to have both of these in common.
        let [variant, death] =
            [&block.variant, &block.death].map(|column| column.0[lane % BLOCK].to_bits());
        let key = scramble(Wrapping(variant) + scramble(Wrapping(death))).0;
        let mut source = Source { key, ..Source::new(brood.nozzle, brood.style) };
        let (style, pose) = (medium.styles.get(brood.style), Pose::at(state.position));
        let release = source.burst(brood.count, style, &pose, Vec3::from(state.velocity));
        // Each is far too small for pages of its own.
        let rank = (self.page as u64) << 32 | lane as u64;
        self.batch.push(Release { rank, age: ago, population: 1.0, ..release });
        if self.batch.len() == self.batch.inline_size() {
            self.flush();
        }
    }

    /// Adds the children of the bubbles that reach their lifetime by `time`, each from where it
    /// then is. The page must be one that can be read at that time, and is left as it was.
    #[inline(always)]
    pub fn add_for_aged<L: Lanes>(
        &mut self,
        lanes: L,
        page: &Page,
        medium: Medium<'_>,
        step: &Conditions,
        time: f64,
        stages: &mut Stages,
    ) {
        let Some(brood) = page.brood(medium.styles) else { return };
        let (clock, columns) = (page.clock, page.columns());
        let mut reader = Reader::new(lanes, page, medium, time, stages).stopping_at_death();
        for blocks in page.strips() {
            let (strip, mut is_read) = (columns.strip(blocks.clone()), false);
            for (index, block) in strip.blocks() {
                let mut dying = 0;
                for at in Group::all(lanes) {
                    let left = Clock::ticks_left(at.load(&block.death), clock.ticks(time));
                    dying |= (!left.above(0.0)).to_bitmask() << at.first();
                }
                dying &= columns.alive(blocks.start + index);
                if dying != 0 && !std::mem::replace(&mut is_read, true) {
                    reader.read(lanes, strip);
                }
                for lane in set_lanes(dying) {
                    let state = reader.state(Group::single(lane), block, index);
                    let ago = -Clock::ticks_left(block.death.0[lane], clock.ticks(step.time))
                        * clock.tick;
                    // One that is above the surface by now popped before its time.
                    if state.position.y < step.water.ceiling() {
                        let lane = (blocks.start + index) * BLOCK + lane;
                        self.add(brood, medium, Ending { block, lane, state, ago });
                    }
                }
            }
        }
    }
}
