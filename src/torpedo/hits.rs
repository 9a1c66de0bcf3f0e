//! How flights end: on a target or a solid, on the ground, or of age.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use glam::Vec3;

use super::Torpedoes;
use super::block::{BLOCKS_PER_TASK, FlightStep, TorpedoBlock};
use super::ending::{EndCause, Ending};
use super::sight::{Collidables, Ignored};
use crate::collision::{QueryHit, SearchStack, Sweep, Terrain};
use crate::lanes::{BLOCK, Column, Float, Group, Lanes, Portable, V3, dispatch, iter_set_bits};
use crate::tasks::Tasks;

impl Collidables<'_> {
    /// The first target that a torpedo goes off at. One that is within its fuse but out of sight counts
    /// only for a direct hit.
    fn first_target(
        &self,
        slot: usize,
        sweep: &Sweep,
        stack: &mut SearchStack,
        ignored: Ignored,
    ) -> Option<Ending> {
        let spheres = self.targets.spheres();
        let QueryHit { at, seniority, index } =
            self.targets.first_touch(Portable, sweep, stack, |index, fraction| {
                let target = &spheres[index];
                let rest = sweep.span * (1.0 - fraction);
                if self.is_ignored(target.entity, target.is_rider, ignored) {
                    None
                } else if self.is_in_sight(sweep.end - sweep.motion * rest, target, rest, ignored) {
                    Some(fraction)
                } else {
                    sweep.first_touch(target, 0.0)
                }
            })?;
        let target = &spheres[index];
        let rest = sweep.span * (1.0 - at);
        let outward = V3::from(sweep.end - target.centre - (sweep.motion - target.motion) * rest);
        Some(Ending {
            slot,
            cause: EndCause::Hit { seniority, target: target.entity },
            fraction: (1.0 - sweep.span) + at * sweep.span,
            normal: outward.normalize_or(1e-12, Vec3::Y.into()).into(),
        })
    }

    /// The first solid that a torpedo meets. It is a dud in the first `unarmed` of the substep.
    fn first_solid(
        &self,
        slot: usize,
        sweep: &Sweep,
        unarmed: f32,
        stack: &mut SearchStack,
        ignored: Ignored,
    ) -> Option<Ending> {
        let width_toward = |solid: &_| (!self.is_ignored_solid(solid, ignored)).then_some(0.0);
        let (touch, solid) = self.obstacles.first_touch(Portable, sweep, stack, width_toward)?;
        let seniority = solid.seniority;
        let target = solid.entity;
        Some(Ending {
            slot,
            cause: match touch.at < unarmed {
                true => EndCause::Dud { seniority, target },
                false => EndCause::Hit { seniority, target },
            },
            fraction: touch.at + 0.0,
            normal: solid.motion.turn_back(touch.surface.normal, 1.0 - touch.at).into(),
        })
    }
}

impl Torpedoes {
    /// About how far from its position at the end of a substep a torpedo can have hit something,
    /// with a margin for speeding up.
    pub fn typical_reach(&self, slot: usize, duration: f32) -> f32 {
        let (block, lane) = self.store.lane(slot);
        let speed = V3::from(block.velocity.get(lane)).length_squared().sqrt();
        let settings = &self.store.hot[slot];
        let soon = (speed + 4.0 * settings.thrust).min(settings.max_speed);
        1.01 * speed.max(soon) * duration + settings.fuse
    }

    /// Notes the first thing that each torpedo touched in the last step.
    pub fn find_hits(&mut self, tasks: &Tasks, collidables: &Collidables<'_>, step: FlightStep) {
        let this = &*self;
        let candidates = AtomicUsize::new(0);
        tasks.for_each(&self.store.blocks[..], BLOCKS_PER_TASK, |first, blocks| {
            let mut stack = SearchStack::default();
            dispatch!(tasks.backend, lanes => for (index, block) in (first..).zip(blocks) {
                if let Some(terrain) = collidables.terrain {
                    this.find_groundings(lanes, block, index * BLOCK, terrain, step);
                }
                this.find_hits_of_block(lanes, index, collidables, step, &mut stack);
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
                    normal: Vec3::ZERO,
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
        step: FlightStep,
        stack: &mut SearchStack,
    ) {
        let block = &self.store.blocks[index];
        let first = index * BLOCK;
        let mut fuses = Column::default();
        let mut travels = Column::default();
        let mut reaches = Column::default();
        if self.feature_counts.fused > 0 {
            for (fuse, settings) in fuses.0.iter_mut().zip(&self.store.hot[first..]) {
                *fuse = settings.fuse;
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
        if !collidables.obstacles.is_empty() {
            near[1] =
                live & collidables.obstacles.candidate_lanes(lanes, &block.pose.position, &travels);
        }
        for lane in iter_set_bits(near[0] | near[1]) {
            let is_near = near.map(|near| near >> lane & 1 == 1);
            self.find_hits_of(first + lane, is_near, travels.0[lane], collidables, step, stack);
        }
    }

    /// The exact tests of one torpedo that has moved `travel` metres.
    #[inline(never)]
    fn find_hits_of(
        &self,
        slot: usize,
        [is_near_target, is_near_solid]: [bool; 2],
        travel: f32,
        collidables: &Collidables<'_>,
        step: FlightStep,
        stack: &mut SearchStack,
    ) {
        let (block, lane) = self.store.lane(slot);
        let settings = &self.store.hot[slot];
        let mut unarmed = 0.0;
        if settings.arm_after > 0.0 {
            unarmed = ((settings.arm_after - block.age(lane, step.start)) / step.duration).max(0.0);
        }
        let end = block.pose.position.get(lane);
        let motion = block.velocity.get(lane) * step.duration;
        let team = settings.seeker.team;
        let path = Sweep { end, motion, span: 1.0, width: 0.0, team, anchor: end, reach: travel };
        let ignored = [Some(self.store.owners()[slot]), self.store.cold[slot].launcher];
        let mut endings = [None; 2];
        if is_near_target && unarmed <= 1.0 {
            let armed = Sweep {
                span: 1.0 - unarmed,
                width: settings.fuse,
                reach: travel + settings.fuse,
                ..path
            };
            endings[0] = collidables.first_target(slot, &armed, stack, ignored);
        }
        if is_near_solid {
            endings[1] = collidables.first_solid(slot, &path, unarmed, stack, ignored);
        }
        endings.into_iter().flatten().for_each(|ending| self.endings.push(ending));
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
