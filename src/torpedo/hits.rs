//! How flights end: on a target or a solid, on the ground, or of age.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use glam::Vec3;
use hecs::Entity;

use super::Torpedoes;
use super::block::{BLOCKS_PER_TASK, FlightStep, TorpedoBlock};
use super::ending::{EndCause, Ending};
use crate::attachment::Attachments;
use crate::collision::{
    BroadPhase, Cone, Obstacles, QueryHit, SearchStack, Sphere, Sweep, Terrain,
};
use crate::lanes::{BLOCK, Column, Float, Group, Lanes, V3, dispatch, iter_set_bits};
use crate::tasks::Tasks;

/// The targets of a step, and what can hide them from a torpedo.
pub(crate) struct Collidables<'a> {
    pub targets: &'a BroadPhase,
    pub terrain: Option<&'a Terrain>,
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
        let found = self.targets.nearest(lanes, cone, stack, |target| {
            !self.is_ignored(target.entity, target.is_rider, ignored)
                && self.is_in_sight(cone.apex, target.centre - target.motion, target.radius)
        });
        Some(self.targets.spheres()[found?.index].entity)
    }

    fn is_in_sight(&self, eye: Vec3, centre: Vec3, radius: f32) -> bool {
        self.terrain.is_none_or(|terrain| terrain.can_see(eye, centre, radius))
    }

    /// When a torpedo goes off at a target that came within its fuse at this fraction of its sweep. If
    /// the ground is between them then, only a direct hit counts.
    fn detonation(&self, sweep: &Sweep, target: &Sphere, fraction: f32) -> Option<f32> {
        let rest = sweep.span * (1.0 - fraction);
        let place = sweep.end - sweep.motion * rest;
        match self.is_in_sight(place, target.centre - target.motion * rest, target.radius) {
            true => Some(fraction),
            false => sweep.first_touch(target, 0.0),
        }
    }

    #[inline(always)]
    fn first_target<L: Lanes>(
        &self,
        lanes: L,
        sweep: &Sweep,
        stack: &mut SearchStack,
        ignored: Ignored,
    ) -> Option<(f32, EndCause)> {
        let spheres = self.targets.spheres();
        let QueryHit { at, seniority, index } =
            self.targets.first_touch(lanes, sweep, stack, |index, fraction| {
                let target = &spheres[index];
                if self.is_ignored(target.entity, target.is_rider, ignored) {
                    return None;
                }
                self.detonation(sweep, target, fraction)
            })?;
        Some((at, EndCause::Hit { seniority, target: spheres[index].entity }))
    }

    #[inline(always)]
    fn first_solid<L: Lanes>(
        &self,
        lanes: L,
        obstacles: &Obstacles,
        sweep: &Sweep,
        stack: &mut SearchStack,
        ignored: Ignored,
    ) -> Option<(f32, EndCause)> {
        let (touch, solid) =
            obstacles.first_touch(lanes, &Sweep { width: 0.0, ..*sweep }, stack, |solid| {
                (!self.is_ignored(solid.entity, solid.root != solid.entity, ignored)).then_some(0.0)
            })?;
        Some((touch.at, EndCause::Hit { seniority: solid.seniority, target: solid.entity }))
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
    pub fn find_hits(
        &mut self,
        tasks: &Tasks,
        collidables: &Collidables<'_>,
        obstacles: &Obstacles,
        step: FlightStep,
    ) {
        let this = &*self;
        let candidates = AtomicUsize::new(0);
        tasks.for_each(&self.store.blocks[..], BLOCKS_PER_TASK, |first, blocks| {
            let mut stack = SearchStack::default();
            dispatch!(tasks.backend, lanes => for (index, block) in (first..).zip(blocks) {
                if let Some(terrain) = collidables.terrain {
                    this.find_groundings(lanes, block, index * BLOCK, terrain, step);
                }
                this.find_hits_of_block(lanes, index, collidables, obstacles, step, &mut stack);
            });
            candidates.fetch_add(stack.tests, Relaxed);
        });
        self.candidates += candidates.into_inner();
    }

    #[inline(always)]
    fn find_groundings<L: Lanes>(
        &self,
        lanes: L,
        block: &TorpedoBlock,
        first: usize,
        terrain: &Terrain,
        step: FlightStep,
    ) {
        let mut near = 0;
        for at in Group::all(lanes) {
            let path = at.load3(&block.velocity) * at.splat(step.duration);
            near |= terrain.may_touch(lanes, at.load3(&block.pose.position), path, at.splat(0.0))
                << at.first();
        }
        for lane in iter_set_bits(near).filter(|lane| first + lane < self.store.len()) {
            let path = block.velocity.get(lane) * step.duration;
            let start = block.pose.position.get(lane) - path;
            if let Some(touch) = terrain.cast_ray(start.into(), path.into(), 1.0) {
                self.endings.push(Ending {
                    slot: first + lane,
                    cause: EndCause::Grounded,
                    fraction: touch.at + 0.0,
                });
            }
        }
    }

    #[inline(always)]
    fn find_hits_of_block<L: Lanes>(
        &self,
        lanes: L,
        index: usize,
        collidables: &Collidables<'_>,
        obstacles: &Obstacles,
        step: FlightStep,
        stack: &mut SearchStack,
    ) {
        let block = &self.store.blocks[index];
        let first = index * BLOCK;
        let mut fuses = Column::default();
        let mut travels = Column::default();
        let mut reaches = Column::default();
        if self.feature_counts.fused > 0 {
            for (fuse, homing) in fuses.0.iter_mut().zip(&self.store.hot[first..]) {
                *fuse = homing.fuse;
            }
        }
        for at in Group::all(lanes) {
            let travel = at.load3(&block.velocity).length_squared().sqrt() * step.duration;
            at.store(&mut travels, travel);
            at.store(&mut reaches, travel + at.load(&fuses));
        }
        let live = (1 << (self.store.len() - first).min(BLOCK)) - 1;
        let mut near = [0; 2];
        if !collidables.targets.spheres().is_empty() {
            near[0] =
                live & collidables.targets.candidate_lanes(lanes, &block.pose.position, &reaches);
        }
        if !obstacles.is_empty() {
            near[1] = live & obstacles.candidate_lanes(lanes, &block.pose.position, &travels);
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
            let ignored = [Some(self.store.owners()[slot]), details.launcher];
            let mut touches = [None; 2];
            if is_near[0] {
                touches[0] = collidables.first_target(lanes, &sweep, stack, ignored);
            }
            if is_near[1] {
                let sweep = Sweep { reach: travels.0[lane], ..sweep };
                touches[1] = collidables.first_solid(lanes, obstacles, &sweep, stack, ignored);
            }
            for (at, cause) in touches.into_iter().flatten() {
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
