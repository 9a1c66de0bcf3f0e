//! The kernel that moves a page's epoch forward. No other kernel changes a stored position.

use std::ops::Range;

use super::children::{ChildBatches, Death};
use super::stepper::PageStepper;
use crate::bubble::contact::block::{ContactBuffers, collide};
use crate::bubble::contact::candidates::longest_moves;
use crate::bubble::contact::single::Traveller;
use crate::bubble::contact::walls::ContactBlock;
use crate::bubble::counts::StepWork;
use crate::bubble::evaluate::{Environment, Evaluator};
use crate::bubble::motion::Kinematics;
use crate::bubble::store::page::{BubbleBlock, ColumnsMut, Page, STRIP};
use crate::bubble::store::presence::Presence;
use crate::bubble::style::nozzle::ChildSpawn;
use crate::bubble::style::row;
use crate::lanes::{Aabb, BLOCK, Column, Extent, Float, Group, Lanes, Mask, apart, iter_set_bits};

impl PageStepper<'_> {
    /// Stores every bubble as it is at `epoch`, applying the fields and walls in the buffers.
    /// Bubbles that are born after `epoch` are not changed.
    #[inline(always)]
    pub fn rebase<L: Lanes>(&mut self, lanes: L, page: &mut Page, epoch: f64) {
        if page.earliest_birth >= epoch {
            page.epoch = page.epoch.max(epoch);
            return;
        }
        let Self { environment, step, buffers, contact_buffers, children, work, .. } = self;
        work.moved += page.alive as usize;
        let has_dead = step.keeps_dead() && page.just_died as usize + work.aged > 0;
        let mut evaluator = Evaluator::new(lanes, page, *environment, epoch, buffers);
        let mut positions = Extent::new(lanes, Aabb::EMPTY);
        let mut velocities = Extent::new(lanes, Aabb::EMPTY);
        let may_stick = page.varying_rows & 1 << row::CONTACT != 0
            || environment.styles.get(page.style).rows[row::CONTACT][3] > 0.0;
        let mut among_walls = AmongWalls {
            environment: *environment,
            children,
            buffers: contact_buffers,
            child_spawn: page.child_spawn(environment.styles),
            needs_ages: may_stick || page.latest_birth > epoch,
            newborn_age: (epoch - page.epoch) as f32 + 2.0 * page.clock.tick,
            ago: (step.time - epoch) as f32,
            presence: Presence::of(page, has_dead.then_some(step.start)),
            early_death: page.death_before_step(step.time),
            work: StepWork::default(),
        };
        for strip in page.strips() {
            evaluator.read(lanes, page.columns().strip(strip.clone()));
            if evaluator.walls().is_empty() {
                let blocks = page.columns_mut().blocks;
                move_freely(lanes, &evaluator, &mut blocks[strip.start..], strip.len(), |_, _| ());
            } else {
                if among_walls.needs_ages {
                    evaluator.read_lives(lanes, page.columns().strip(strip.clone()));
                }
                among_walls.move_strip(lanes, &evaluator, page.columns_mut(), strip.clone());
            }
            for block in &page.columns().blocks[strip] {
                for at in Group::all(lanes) {
                    positions.include(at.load3(&block.position));
                    velocities.include(at.load3(&block.velocity));
                }
            }
        }
        page.state_bounds.positions = positions.aabb();
        page.state_bounds.velocities = velocities.aabb();
        page.epoch = epoch;
        page.alive -= among_walls.work.popped as u32;
        if among_walls.work.contacts > 0 {
            page.last_contact = step.time;
        }
        *work += among_walls.work;
    }
}

/// Moves the first `count` blocks, which are a strip, as if there were no walls. `before` is shown each
/// first, with its index.
#[inline(always)]
fn move_freely<L: Lanes>(
    lanes: L,
    evaluator: &Evaluator<'_>,
    blocks: &mut [BubbleBlock],
    count: usize,
    mut before: impl FnMut(usize, &BubbleBlock),
) {
    let (blocks, upcoming) = blocks.split_at_mut(count);
    for (index, block) in (0..STRIP).zip(blocks) {
        lanes.prefetch(upcoming.get(index).map(BubbleBlock::motion));
        before(index, block);
        for at in Group::all(lanes) {
            let state = evaluator.state(at, block, index);
            at.store3(&mut block.position, state.position);
            at.store3(&mut block.velocity, state.velocity);
        }
    }
}

/// Moves the strips of a page that can reach a wall.
struct AmongWalls<'a, 'c> {
    environment: Environment<'a>,
    children: &'a mut ChildBatches<'c>,
    buffers: &'a mut Option<ContactBuffers>,
    child_spawn: Option<&'a ChildSpawn>,
    /// Whether some bubbles may be unborn, or sticky.
    needs_ages: bool,
    /// A bubble that is younger than this was born in the interval.
    newborn_age: f32,
    /// The seconds from the end of the interval to that of the step.
    ago: f32,
    /// Bubbles that have died in the step can still be drawn within it, so they too keep out of walls.
    presence: Presence,
    /// The time of death that a bubble is given when it pops.
    early_death: f32,
    work: StepWork,
}

impl AmongWalls<'_, '_> {
    #[inline(always)]
    fn move_strip<L: Lanes>(
        &mut self,
        lanes: L,
        evaluator: &Evaluator<'_>,
        ColumnsMut { all_masks, blocks, styles }: ColumnsMut<'_>,
        strip: Range<usize>,
    ) {
        let ContactBuffers { starts, candidates } = self.buffers.get_or_insert_default();
        apart!(
            lanes,
            move_freely(
                lanes,
                evaluator,
                &mut blocks[strip.start..],
                strip.len(),
                #[inline(always)]
                |index, block| {
                    starts[index] = [block.position, block.velocity];
                }
            )
        );
        apart!(lanes, {
            let blocks = &blocks[strip.clone()];
            let mut longest = lanes.splat(0.0);
            for (block, [starts, _]) in
                blocks.iter().zip(&*starts).filter(|_| evaluator.walls().lists_solids())
            {
                longest = longest_moves(lanes, longest, starts, &block.position);
            }
            let longest = longest.greatest_lane().sqrt();
            for (block, candidates) in blocks.iter().zip(candidates) {
                candidates.find(lanes, evaluator.walls(), &block.position, longest);
            }
        });
        apart!(
            lanes,
            self.collide_strip(lanes, evaluator, ColumnsMut { all_masks, blocks, styles }, strip)
        );
    }

    #[inline(always)]
    fn collide_strip<L: Lanes>(
        &mut self,
        lanes: L,
        evaluator: &Evaluator<'_>,
        ColumnsMut { all_masks, blocks, styles }: ColumnsMut<'_>,
        strip: Range<usize>,
    ) {
        let Some(ContactBuffers { starts, candidates }) = self.buffers else { return };
        for (index, block) in (0..STRIP).zip(&mut blocks[strip.clone()]) {
            let number = strip.start + index;
            let styles = styles.get(number);
            let masks = &mut all_masks[number / BLOCK];
            let inside_source = u32::from(masks.inside_source[number % BLOCK]);
            if inside_source == 0 && candidates[index].is_clear(evaluator.walls()) {
                continue;
            }
            let alive = u32::from(masks.alive[number % BLOCK]);
            let mut present = alive | self.presence.not_yet_dead(lanes, block, number);
            let mut newborn = 0;
            let mut elapsed = Column::default();
            for at in Group::all(lanes) {
                at.store(&mut elapsed, evaluator.elapsed(at, index));
                if self.needs_ages {
                    let age = evaluator.life(at, index).age;
                    present &= !(age.below(0.0).to_bitmask() << at.first());
                    newborn |= age.below(self.newborn_age).to_bitmask() << at.first();
                }
            }
            let [start_positions, start_velocities] = &starts[index];
            let mut contact_block = ContactBlock {
                start_positions,
                start_velocities,
                positions: &mut block.position,
                velocities: &mut block.velocity,
                elapsed: &elapsed,
                responses: evaluator.responses(lanes, styles),
                present,
                newborn,
                inside_source,
            };
            let influences = self.environment.influences;
            let mut contacts = collide(
                lanes,
                influences,
                evaluator.walls(),
                &candidates[index],
                &mut contact_block,
            );
            for lane in iter_set_bits(contacts.unsettled) {
                let bit = 1 << lane;
                let start = Kinematics {
                    position: start_positions.get(lane).into(),
                    velocity: start_velocities.get(lane).into(),
                };
                let bubble = Traveller {
                    is_newborn: newborn & bit != 0,
                    is_inside_source: inside_source & bit != 0,
                    ..evaluator.traveller(start, styles, index, lane)
                };
                let outcome = evaluator.follow(bubble, 0.0);
                contacts.touched = contacts.touched & !bit | u32::from(outcome.has_touched) << lane;
                contacts.inside_source =
                    contacts.inside_source & !bit | u32::from(outcome.is_inside_source) << lane;
                block.position.set(lane, outcome.end.position.into());
                block.velocity.set(lane, outcome.end.velocity.into());
                let Some(left) = outcome.popped else { continue };
                let was_alive = alive & bit != 0;
                masks.alive[number % BLOCK] &= !bit as u16;
                self.work.popped += usize::from(was_alive);
                if let Some(child_spawn) = self.child_spawn.filter(|_| was_alive) {
                    let death = Death {
                        block,
                        lane: number * BLOCK + lane,
                        state: outcome.end,
                        ago: self.ago + left,
                    };
                    self.children.add(child_spawn, self.environment, death);
                }
                block.death.0[lane] = self.early_death;
            }
            masks.inside_source[number % BLOCK] = contacts.inside_source as u16;
            self.work.contacts += contacts.touched.count_ones() as usize;
        }
    }
}
