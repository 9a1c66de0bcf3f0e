//! How flights end: on a target or a solid, on the seabed, or of age.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hecs::Entity;

use super::Torpedoes;
use super::flight::{BLOCKS_PER_TASK, Leg, TorpedoBlock};
use crate::attachment::Attachments;
use crate::lanes::{BLOCK, Column, Float, Group, Lanes, V3, dispatch, set_lanes};
use crate::nearby::{Cone, Found, Nearby, Probe, Stack};
use crate::obstacles::Obstacles;
use crate::tasks::Tasks;

/// In order of precedence, when two fall on the same instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    Hit { seniority: u64, target: Entity },
    Grounded,
    Expired,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ending {
    pub slot: usize,
    pub fate: Fate,
    /// How far through the leg it came, 0 to 1.
    pub share: f32,
}

/// What torpedoes can find and hit in a leg.
pub(crate) struct Surroundings<'a> {
    pub targets: &'a Nearby,
    pub obstacles: &'a Obstacles,
    pub attachments: &'a Attachments,
}

/// A torpedo and its launcher. It passes over both, and all that rides on them.
type Kin = [Option<Entity>; 2];

impl Surroundings<'_> {
    fn is_kin(&self, entity: Entity, is_rider: bool, kin: Kin) -> bool {
        let is_of =
            |one: Entity| entity == one || is_rider && self.attachments.rides_on(entity, one);
        kin.into_iter().flatten().any(is_of)
    }

    #[inline(always)]
    pub fn nearest_target<L: Lanes>(
        &self,
        lanes: L,
        cone: &Cone,
        stack: &mut Stack,
        kin: Kin,
    ) -> Option<Entity> {
        let found = self
            .targets
            .nearest(lanes, cone, stack, |at| !self.is_kin(at.entity, at.is_rider, kin));
        Some(self.targets.spheres()[found?.index].entity)
    }

    /// The first target and the first solid that a torpedo touched.
    #[inline(always)]
    fn first_touches<L: Lanes>(
        &self,
        lanes: L,
        probe: &Probe,
        is_near: [bool; 2],
        stack: &mut Stack,
        kin: impl Fn() -> Kin,
    ) -> [Option<(Found, Entity)>; 2] {
        let mut touches = [None; 2];
        if is_near[0] {
            let spheres = self.targets.spheres();
            let found = self.targets.first_touch(lanes, probe, stack, |index, share| {
                (!self.is_kin(spheres[index].entity, spheres[index].is_rider, kin()))
                    .then_some(share)
            });
            touches[0] = found.map(|found| (found, spheres[found.index].entity));
        }
        if is_near[1] {
            let found = self.obstacles.first_touch(
                lanes,
                &Probe { width: 0.0, ..*probe },
                stack,
                |solid| {
                    (!self.is_kin(solid.entity, solid.root != solid.entity, kin())).then_some(0.0)
                },
            );
            touches[1] = found.map(|found| (found, self.obstacles.solids[found.index].entity));
        }
        touches
    }
}

impl Torpedoes {
    /// About how far from where it ends a leg a torpedo can have hit something, now and for a while.
    pub fn usual_reach(&self, slot: usize, duration: f32) -> f32 {
        let (block, lane) = self.store.lane(slot);
        let speed = V3::from(block.velocity.get(lane)).length_squared().sqrt();
        let soon = (speed + 4.0 * block.thrust.0[lane]).min(block.max_speed.0[lane]);
        1.01 * speed.max(soon) * duration + self.store.hot[slot].fuse
    }

    /// Notes the first thing that each torpedo touched in the last leg.
    pub fn find_hits(&mut self, tasks: &Tasks, surroundings: &Surroundings<'_>, leg: Leg) {
        let (this, candidates) = (&*self, AtomicUsize::new(0));
        tasks.for_each(&self.store.blocks[..], BLOCKS_PER_TASK, |first, blocks| {
            let mut stack = Stack::default();
            dispatch!(tasks.backend, lanes => for (index, block) in (first..).zip(blocks) {
                this.find_hits_of_block(lanes, block, index * BLOCK, surroundings, leg, &mut stack);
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
        surroundings: &Surroundings<'_>,
        leg: Leg,
        stack: &mut Stack,
    ) {
        let (mut fuses, mut reaches) = (Column::default(), Column::default());
        if self.needs.fused > 0 {
            for (fuse, guide) in fuses.0.iter_mut().zip(&self.store.hot[first..]) {
                *fuse = guide.fuse;
            }
        }
        for at in Group::all(lanes) {
            let travel = at.load3(&block.velocity).length_squared().sqrt() * leg.duration;
            at.store(&mut reaches, travel + at.load(&fuses));
        }
        let (live, mut near) = ((1 << (self.store.len() - first).min(BLOCK)) - 1, [0; 2]);
        for (near, nearby) in
            near.iter_mut().zip([surroundings.targets, &surroundings.obstacles.bounds])
        {
            if !nearby.spheres().is_empty() {
                *near = live & nearby.screen(lanes, &block.pose.position, &reaches);
            }
        }
        for lane in set_lanes(near[0] | near[1]) {
            let (slot, end) = (first + lane, block.pose.position.get(lane));
            let warhead = &self.store.cold[slot];
            let mut unarmed = 0.0;
            if warhead.arm_after > 0.0 {
                unarmed =
                    ((warhead.arm_after - block.age(lane, leg.start)) / leg.duration).max(0.0);
            }
            let probe = Probe {
                end,
                motion: block.velocity.get(lane) * leg.duration,
                span: 1.0 - unarmed,
                width: fuses.0[lane],
                team: warhead.seeker.team,
                anchor: end,
                reach: reaches.0[lane],
            };
            let is_near = near.map(|near| near >> lane & 1 == 1 && unarmed <= 1.0);
            let kin = || [Some(self.store.owners()[slot]), warhead.launcher];
            let touches = surroundings.first_touches(lanes, &probe, is_near, stack, kin);
            for (Found { at, seniority, .. }, target) in touches.into_iter().flatten() {
                let (fate, share) = (Fate::Hit { seniority, target }, unarmed + at * probe.span);
                self.endings.push(Ending { slot, fate, share: share + 0.0 });
            }
        }
    }

    /// Keeps each torpedo's earliest ending, moves it back to where that came, and sorts by time.
    pub fn settle_endings(&mut self, duration: f32) {
        let endings = self.endings.items();
        endings.sort_unstable_by_key(|ending| (ending.slot, ending.share.to_bits(), ending.fate));
        endings.dedup_by_key(|ending| ending.slot);
        for ending in &*endings {
            let (block, lane) = self.store.lane_mut(ending.slot);
            let overshoot = block.velocity.get(lane) * (duration * (1.0 - ending.share));
            block.pose.position.translate(lane, -overshoot);
        }
        let warheads = &self.store.cold;
        endings
            .sort_unstable_by_key(|ending| (ending.share.to_bits(), warheads[ending.slot].serial));
    }
}

/// The ending of a torpedo that the kernel has found too old or too low.
#[cold]
pub(super) fn own_ending(block: &TorpedoBlock, slot: usize, leg: Leg) -> Ending {
    let lane = slot % BLOCK;
    let share_of = |part: f32, whole: f32| if part > 0.0 { (part / whole).min(1.0) } else { 0.0 };
    let expiry = share_of(block.lifetime.0[lane] - block.age(lane, leg.start), leg.duration);
    let (height, fall) =
        (block.pose.position.get(lane).y, -block.velocity.get(lane).y * leg.duration);
    let grounding = share_of(height + fall - leg.seabed, fall.max(0.0));
    match height <= leg.seabed && grounding <= expiry {
        true => Ending { slot, fate: Fate::Grounded, share: grounding },
        false => Ending { slot, fate: Fate::Expired, share: expiry },
    }
}
