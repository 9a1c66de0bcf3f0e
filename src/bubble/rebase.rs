//! The kernel that brings a page's epoch forward: the only one that rewrites bubbles.

use super::advance::Mover;
use super::children::Ending;
use super::contact::{Bodies, collide};
use super::motion::State;
use super::page::{Block, ColumnsMut, Page, STRIP};
use super::reader::Reader;
use crate::lanes::{Aabb, BLOCK, Extent, Float, Group, Lanes, Mask, set_lanes};

impl Mover<'_> {
    /// Stores every bubble as it is at `epoch`, having felt the fields and solids in the stages.
    /// Those that are born later stay as they are.
    #[inline(always)]
    pub fn rebase<L: Lanes>(&mut self, lanes: L, page: &mut Page, epoch: f64) {
        if page.earliest_birth >= epoch {
            page.epoch = epoch;
            return;
        }
        let Self { medium, step, stages, litters, tally, .. } = self;
        tally.moved += page.alive as usize;
        let mut reader = Reader::new(lanes, page, *medium, epoch, stages);
        let (mut positions, mut velocities) =
            (Extent::new(lanes, Aabb::EMPTY), Extent::new(lanes, Aabb::EMPTY));
        let (has_unborn, mut popped, mut contacts) = (page.latest_birth > epoch, 0, 0);
        let brood = page.brood(medium.styles);
        for strip in page.strips() {
            reader.read(lanes, page.columns().strip(strip.clone()));
            if has_unborn && !reader.obstacles().is_empty() {
                reader.read_lives(lanes, page.columns().strip(strip.clone()));
            }
            let ColumnsMut { rolls, blocks, styles } = page.columns_mut();
            let (blocks, coming) = blocks[strip.start..].split_at_mut(strip.len());
            for (index, block) in (0..STRIP).zip(&mut *blocks) {
                lanes.prefetch(coming.get(index).map(Block::motion));
                for at in Group::all(lanes) {
                    let state = reader.state(at, block, index);
                    at.store3(&mut block.position, state.position);
                    at.store3(&mut block.velocity, state.velocity);
                }
            }

            for (index, block) in
                (0..STRIP).zip(&mut *blocks).take_while(|_| !reader.obstacles().is_empty())
            {
                let (number, styles) = (strip.start + index, styles.get(strip.start + index));
                let (roll, place) = (&mut rolls[number / BLOCK], number % BLOCK);
                let mut present = u32::from(roll.alive[place]);
                for at in Group::all(lanes).filter(|_| has_unborn) {
                    present &= !(reader.life(at, index).age.below(0.0).to_bitmask() << at.first());
                }
                let (positions, velocities) = (&mut block.position, &mut block.velocity);
                let bodies = Bodies {
                    positions,
                    velocities,
                    present,
                    sheltered: roll.sheltered[place].into(),
                };
                let outcome = collide(
                    lanes,
                    reader.obstacles(),
                    bodies,
                    #[inline(always)]
                    |at| reader.contact_row(at, styles),
                );
                roll.sheltered[place] = outcome.sheltered as u16;
                roll.alive[place] &= !outcome.popped as u16;
                popped += outcome.popped.count_ones();
                contacts += outcome.touched.count_ones();
                if let Some(brood) = brood {
                    for lane in set_lanes(outcome.popped) {
                        let (position, velocity) =
                            (block.position.get(lane).into(), block.velocity.get(lane).into());
                        let (state, ago) =
                            (State { position, velocity }, (step.time - epoch) as f32);
                        litters.add(
                            brood,
                            *medium,
                            Ending { block, lane: number * BLOCK + lane, state, ago },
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
        (page.envelope.positions, page.envelope.velocities) = (positions.aabb(), velocities.aabb());
        (page.epoch, page.alive) = (epoch, page.alive - popped);
        tally.popped += popped as usize;
        tally.contacts += contacts as usize;
        if contacts > 0 {
            page.last_contact = step.time;
        }
    }
}
