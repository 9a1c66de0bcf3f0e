//! How flights end: on a target or a solid, on the seabed, or of age.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use hecs::Entity;

use super::Torpedoes;
use super::block::{BLOCKS_PER_TASK, FlightStep, TorpedoBlock};
use super::ending::{EndCause, Ending};
use crate::attachment::Attachments;
use crate::collision::{BroadPhase, Cone, Obstacles, QueryHit, SearchStack, Sweep};
use crate::lanes::{BLOCK, Column, Float, Group, Lanes, V3, dispatch, iter_set_bits};
use crate::tasks::Tasks;

/// What torpedoes can find and hit in a step.
pub(crate) struct Collidables<'a> {
    pub targets: &'a BroadPhase,
    pub obstacles: &'a Obstacles,
    pub attachments: &'a Attachments,
}

/// A torpedo and its launcher. The torpedo ignores both, and all that rides on them.
type Ignored = [Option<Entity>; 2];

impl Collidables<'_> {
    fn is_ignored(&self, entity: Entity, is_rider: bool, ignored: Ignored) -> bool {
        let is_of =
            |one: Entity| entity == one || is_rider && self.attachments.rides_on(entity, one);
        ignored.into_iter().flatten().any(is_of)
    }

    #[inline(always)]
    pub fn nearest_target<L: Lanes>(
        &self,
        lanes: L,
        cone: &Cone,
        stack: &mut SearchStack,
        ignored: Ignored,
    ) -> Option<Entity> {
        let found = self
            .targets
            .nearest(lanes, cone, stack, |at| !self.is_ignored(at.entity, at.is_rider, ignored));
        Some(self.targets.spheres()[found?.index].entity)
    }

    /// The first target and the first solid that a torpedo touched.
    #[inline(always)]
    fn first_touches<L: Lanes>(
        &self,
        lanes: L,
        sweep: &Sweep,
        is_near: [bool; 2],
        stack: &mut SearchStack,
        ignored: impl Fn() -> Ignored,
    ) -> [Option<(QueryHit, Entity)>; 2] {
        let mut touches = [None; 2];
        if is_near[0] {
            let spheres = self.targets.spheres();
            let found = self.targets.first_touch(lanes, sweep, stack, |index, fraction| {
                (!self.is_ignored(spheres[index].entity, spheres[index].is_rider, ignored()))
                    .then_some(fraction)
            });
            touches[0] = found.map(|found| (found, spheres[found.index].entity));
        }
        if is_near[1] {
            let found = self.obstacles.first_touch(
                lanes,
                &Sweep { width: 0.0, ..*sweep },
                stack,
                |solid| {
                    (!self.is_ignored(solid.entity, solid.root != solid.entity, ignored()))
                        .then_some(0.0)
                },
            );
            touches[1] = found.map(|found| (found, self.obstacles.solids[found.index].entity));
        }
        touches
    }
}

impl Torpedoes {
    /// About how far from its position at the end of a substep a torpedo can have hit something,
    /// with a margin for speeding up.
    pub fn typical_reach(&self, slot: usize, duration: f32) -> f32 {
        let (block, lane) = self.store.lane(slot);
        let speed = V3::from(block.velocity.get(lane)).length_squared().sqrt();
        let soon = (speed + 4.0 * block.thrust.0[lane]).min(block.max_speed.0[lane]);
        1.01 * speed.max(soon) * duration + self.store.hot[slot].fuse
    }

    /// Notes the first thing that each torpedo touched in the last step.
    pub fn find_hits(&mut self, tasks: &Tasks, collidables: &Collidables<'_>, step: FlightStep) {
        let this = &*self;
        let candidates = AtomicUsize::new(0);
        tasks.for_each(&self.store.blocks[..], BLOCKS_PER_TASK, |first, blocks| {
            let mut stack = SearchStack::default();
            dispatch!(tasks.backend, lanes => for (index, block) in (first..).zip(blocks) {
                this.find_hits_of_block(lanes, block, index * BLOCK, collidables, step, &mut stack);
            });
            candidates.fetch_add(stack.tests, Relaxed);
        });
        self.candidates += candidates.into_inner();
    }

    #[inline(always)]
    fn find_hits_of_block<L: Lanes>(
        &self,
        lanes: L,
        block: &TorpedoBlock,
        first: usize,
        collidables: &Collidables<'_>,
        step: FlightStep,
        stack: &mut SearchStack,
    ) {
        let mut fuses = Column::default();
        let mut reaches = Column::default();
        if self.feature_counts.fused > 0 {
            for (fuse, homing) in fuses.0.iter_mut().zip(&self.store.hot[first..]) {
                *fuse = homing.fuse;
            }
        }
        for at in Group::all(lanes) {
            let travel = at.load3(&block.velocity).length_squared().sqrt() * step.duration;
            at.store(&mut reaches, travel + at.load(&fuses));
        }
        let live = (1 << (self.store.len() - first).min(BLOCK)) - 1;
        let mut near = [0; 2];
        for (near, nearby) in
            near.iter_mut().zip([collidables.targets, &collidables.obstacles.bounds])
        {
            if !nearby.spheres().is_empty() {
                *near = live & nearby.candidate_lanes(lanes, &block.pose.position, &reaches);
            }
        }
        for lane in iter_set_bits(near[0] | near[1]) {
            let slot = first + lane;
            let end = block.pose.position.get(lane);
            let details = &self.store.cold[slot];
            let mut unarmed = 0.0;
            if details.arm_after > 0.0 {
                unarmed =
                    ((details.arm_after - block.age(lane, step.start)) / step.duration).max(0.0);
            }
            let sweep = Sweep {
                end,
                motion: block.velocity.get(lane) * step.duration,
                span: 1.0 - unarmed,
                width: fuses.0[lane],
                team: details.seeker.team,
                anchor: end,
                reach: reaches.0[lane],
            };
            let is_near = near.map(|near| near >> lane & 1 == 1 && unarmed <= 1.0);
            let ignored = || [Some(self.store.owners()[slot]), details.launcher];
            let touches = collidables.first_touches(lanes, &sweep, is_near, stack, ignored);
            for (QueryHit { at, seniority, .. }, target) in touches.into_iter().flatten() {
                let cause = EndCause::Hit { seniority, target };
                let fraction = unarmed + at * sweep.span;
                self.endings.push(Ending { slot, cause, fraction: fraction + 0.0 });
            }
        }
    }

    /// Keeps each torpedo's earliest ending, moves the torpedo back to where that happened, and
    /// sorts the endings by time.
    pub fn resolve_endings(&mut self, duration: f32) {
        let endings = self.endings.items();
        endings
            .sort_unstable_by_key(|ending| (ending.slot, ending.fraction.to_bits(), ending.cause));
        endings.dedup_by_key(|ending| ending.slot);
        for ending in &*endings {
            let (block, lane) = self.store.lane_mut(ending.slot);
            let overshoot = block.velocity.get(lane) * (duration * (1.0 - ending.fraction));
            block.pose.position.translate(lane, -overshoot);
        }
        let details = &self.store.cold;
        endings.sort_unstable_by_key(|ending| {
            (ending.fraction.to_bits(), details[ending.slot].serial)
        });
    }
}
