//! The kernel that moves a page's epoch forward. No other kernel changes a stored position.

use super::children::Death;
use super::stepper::PageStepper;
use crate::bubble::evaluate::Evaluator;
use crate::bubble::motion::Kinematics;
use crate::bubble::store::page::{BubbleBlock, ColumnsMut, Page, STRIP};
use crate::bubble::water::contact::{ContactBlock, collide};
use crate::lanes::{Aabb, BLOCK, Extent, Float, Group, Lanes, Mask, iter_set_bits};

impl PageStepper<'_> {
    /// Stores every bubble as it is at `epoch`, applying the fields and solids in the buffers.
    /// Bubbles that are born after `epoch` are not changed.
    #[inline(always)]
    pub fn rebase<L: Lanes>(&mut self, lanes: L, page: &mut Page, epoch: f64) {
        if page.earliest_birth >= epoch {
            page.epoch = epoch;
            return;
        }
        let Self { environment, step, buffers, children, work, .. } = self;
        work.moved += page.alive as usize;
        let mut evaluator = Evaluator::new(lanes, page, *environment, epoch, buffers);
        let mut positions = Extent::new(lanes, Aabb::EMPTY);
        let mut velocities = Extent::new(lanes, Aabb::EMPTY);
        let has_unborn = page.latest_birth > epoch;
        let mut popped = 0;
        let mut contacts = 0;
        let child_spawn = page.child_spawn(environment.styles);
        for strip in page.strips() {
            evaluator.read(lanes, page.columns().strip(strip.clone()));
            if has_unborn && !evaluator.obstacles().is_empty() {
                evaluator.read_lives(lanes, page.columns().strip(strip.clone()));
            }
            let ColumnsMut { all_masks, blocks, styles } = page.columns_mut();
            let (blocks, upcoming) = blocks[strip.start..].split_at_mut(strip.len());
            for (index, block) in (0..STRIP).zip(&mut *blocks) {
                lanes.prefetch(upcoming.get(index).map(BubbleBlock::motion));
                for at in Group::all(lanes) {
                    let state = evaluator.state(at, block, index);
                    at.store3(&mut block.position, state.position);
                    at.store3(&mut block.velocity, state.velocity);
                }
            }

            for (index, block) in
                (0..STRIP).zip(&mut *blocks).take_while(|_| !evaluator.obstacles().is_empty())
            {
                let number = strip.start + index;
                let styles = styles.get(strip.start + index);
                let masks = &mut all_masks[number / BLOCK];
                let place = number % BLOCK;
                let mut present = u32::from(masks.alive[place]);
                if has_unborn {
                    for at in Group::all(lanes) {
                        present &=
                            !(evaluator.life(at, index).age.below(0.0).to_bitmask() << at.first());
                    }
                }
                let positions = &mut block.position;
                let velocities = &mut block.velocity;
                let contact_block = ContactBlock {
                    positions,
                    velocities,
                    present,
                    inside_source: masks.inside_source[place].into(),
                };
                let outcome = collide(
                    lanes,
                    evaluator.obstacles(),
                    contact_block,
                    #[inline(always)]
                    |at| evaluator.contact_row(at, styles),
                );
                masks.inside_source[place] = outcome.inside_source as u16;
                masks.alive[place] &= !outcome.popped as u16;
                popped += outcome.popped.count_ones();
                contacts += outcome.touched.count_ones();
                if let Some(child_spawn) = child_spawn {
                    for lane in iter_set_bits(outcome.popped) {
                        let position = block.position.get(lane).into();
                        let velocity = block.velocity.get(lane).into();
                        let state = Kinematics { position, velocity };
                        let ago = (step.time - epoch) as f32;
                        children.add(
                            child_spawn,
                            *environment,
                            Death { block, lane: number * BLOCK + lane, state, ago },
                        );
                    }
                }
            }

            for block in &*blocks {
                for at in Group::all(lanes) {
                    positions.include(at.load3(&block.position));
                    velocities.include(at.load3(&block.velocity));
                }
            }
        }
        page.state_bounds.positions = positions.aabb();
        page.state_bounds.velocities = velocities.aabb();
        page.epoch = epoch;
        page.alive -= popped;
        work.popped += popped as usize;
        work.contacts += contacts as usize;
        if contacts > 0 {
            page.last_contact = step.time;
        }
    }
}
