//! Spawning the children of bubbles that die.

use std::num::Wrapping;

use glam::Vec3;
use smallvec::SmallVec;

use crate::bubble::conditions::Conditions;
use crate::bubble::contact::single::Traveller;
use crate::bubble::emit::batch::SpawnBatch;
use crate::bubble::emit::batch_list::BatchList;
use crate::bubble::emit::emitters::Spawner;
use crate::bubble::evaluate::{Environment, Evaluator, StripBuffers};
use crate::bubble::motion::Kinematics;
use crate::bubble::store::page::{BubbleBlock, Page, Strip};
use crate::bubble::style::clock::PageClock;
use crate::bubble::style::nozzle::ChildSpawn;
use crate::bubble::style::table::Styles;
use crate::lanes::{BLOCK, Float, Group, Lanes, Mask, Scalar, iter_set_bits};
use crate::pose::Pose;
use crate::random::scramble;

/// Collects the batches of children that one task spawns.
pub(crate) struct ChildBatches<'a> {
    pub inbox: &'a BatchList,
    pub batch: SmallVec<[SpawnBatch; 32]>,
    /// The index of the page in progress.
    pub page: usize,
}

/// Where and when a bubble died.
pub(crate) struct Death<'a> {
    pub block: &'a BubbleBlock,
    /// The bubble's index in its page.
    pub lane: usize,
    pub state: Kinematics<f32>,
    /// The seconds from the death to the end of the step.
    pub ago: f32,
}

impl Page {
    /// The children that each bubble of the page spawns when it dies, if any.
    #[inline(always)]
    pub fn child_spawn<'a>(&self, styles: &'a Styles) -> Option<&'a ChildSpawn> {
        self.has_children.then(|| styles.details(self.style).child_spawn.as_ref()).flatten()
    }
}

impl Drop for ChildBatches<'_> {
    fn drop(&mut self) {
        if !self.batch.is_empty() {
            self.flush();
        }
    }
}

impl ChildBatches<'_> {
    fn flush(&mut self) {
        self.inbox.add(&self.batch);
        self.batch.clear();
    }

    pub fn add(
        &mut self,
        child_spawn: &ChildSpawn,
        environment: Environment<'_>,
        death_event: Death<'_>,
    ) {
        let Death { block, lane, state, ago } = death_event;
        // The variant and the death time together seed the children, as two bubbles rarely share
        // both.
        let [variant, death] =
            [&block.variant, &block.death].map(|column| column.0[lane % BLOCK].to_bits());
        let key = scramble(Wrapping(variant) + scramble(Wrapping(death))).0;
        let mut spawner = Spawner { key, ..Spawner::new(child_spawn.nozzle, child_spawn.style) };
        let style = environment.styles.get(child_spawn.style);
        let pose = Pose::at(state.position);
        let batch = spawner.burst(child_spawn.count, style, &pose, Vec3::from(state.velocity));
        // One bubble's children are too few for pages of their own, so the population is given as
        // 1.
        let rank = (self.page as u64) << 32 | lane as u64;
        self.batch.push(SpawnBatch { rank, age: ago, population: 1.0, ..batch });
        if self.batch.len() == self.batch.inline_size() {
            self.flush();
        }
    }

    /// Adds the children of the bubbles that reach their lifetime by `time`, each at its parent's
    /// last position. The page must be readable at that time, and is not changed.
    #[inline(always)]
    pub fn add_for_expired<L: Lanes>(
        &mut self,
        lanes: L,
        page: &Page,
        environment: Environment<'_>,
        step: &Conditions,
        time: f64,
        buffers: &mut StripBuffers,
    ) {
        let Some(child_spawn) = page.child_spawn(environment.styles) else { return };
        let clock = page.clock;
        let columns = page.columns();
        let mut evaluator =
            Evaluator::new(lanes, page, environment, time, buffers).stopping_at_death();
        for blocks in page.strips() {
            let strip = columns.strip(blocks.clone());
            let mut is_read = false;
            for (index, block) in strip.blocks() {
                let mut dying = 0;
                for at in Group::all(lanes) {
                    let left = PageClock::ticks_left(at.load(&block.death), clock.ticks(time));
                    dying |= (!left.above(0.0)).to_bitmask() << at.first();
                }
                dying &= columns.alive(blocks.start + index);
                if dying != 0 && !std::mem::replace(&mut is_read, true) {
                    evaluator.read(lanes, strip);
                }
                for lane in iter_set_bits(dying) {
                    let inside_source =
                        columns.all_masks[(blocks.start + index) / BLOCK].inside_source;
                    let is_inside_source =
                        inside_source[(blocks.start + index) % BLOCK] >> lane & 1 == 1;
                    let early =
                        -PageClock::ticks_left(block.death.0[lane], clock.ticks(time)) * clock.tick;
                    let state = last_state(&evaluator, strip, index, lane, is_inside_source, early);
                    let ago = -PageClock::ticks_left(block.death.0[lane], clock.ticks(step.time))
                        * clock.tick;
                    // A bubble that is above the surface popped before its lifetime, and has no
                    // children.
                    if state.position.y < step.water.ceiling()
                        || environment.styles.wrap_box(page.style).is_some()
                    {
                        let lane = (blocks.start + index) * BLOCK + lane;
                        self.add(child_spawn, environment, Death { block, lane, state, ago });
                    }
                }
            }
        }
    }
}

/// Where a bubble of a strip is as it dies, `early` seconds before the evaluator's instant. Its children
/// must start on its own side of every wall.
fn last_state(
    evaluator: &Evaluator<'_>,
    strip: Strip<'_>,
    index: usize,
    lane: usize,
    is_inside_source: bool,
    early: f32,
) -> Kinematics<f32> {
    let at = Group::single(lane);
    let block = &strip.blocks[index];
    let styles = strip.styles.get(index);
    if evaluator.walls().is_empty() || evaluator.responses(Scalar, styles).passes >> lane & 1 == 1 {
        return evaluator.state(at, block, index);
    }
    let start =
        Kinematics { position: at.load3(&block.position), velocity: at.load3(&block.velocity) };
    let mut bubble =
        Traveller { is_inside_source, ..evaluator.traveller(start, styles, index, lane) };
    let early = early.min(bubble.flight.duration);
    bubble.flight.duration -= early;
    evaluator.follow(bubble, early).end
}
