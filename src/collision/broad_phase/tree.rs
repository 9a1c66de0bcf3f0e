//! A tree of bounding spheres, sixteen wide, so that one node is tested in lanes.
//!
//! Its shape is implicit: lane `l` of node `n` bounds node `16 n + l` of the level below. The order of
//! the spheres is kept from step to step, and only the bounds are fitted anew, until they grow loose.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::{NEVER, QueryHit, Sphere};
use crate::collision::index::sort_into_cells;
use crate::lanes::{BLOCK, Column, Column3, Float, Group, Lanes, Mask, V3, iter_set_bits};

/// The team of a lane that bounds spheres of several teams.
const MIXED: f32 = -1.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Node {
    pub centre: Column3,
    pub motion: Column3,
    /// The greatest distance from this centre to that of any sphere below, at any time in the
    /// substep. It is exactly 0 over spheres that coincide, so that they tie and only the most
    /// senior is tested.
    pub spread: Column,
    /// The greatest radius of any sphere below.
    pub radius: Column,
    pub team: Column,
    /// The root of the greatest signature of any sphere below.
    pub loudness: Column,
    /// The least seniority of any sphere below, in two halves.
    seniority: [[u32; BLOCK]; 2],
}

pub(super) trait Query {
    /// For each lane, a lower bound on what [`exact`](Self::exact) gives for any sphere below it.
    fn bound<L: Lanes>(&self, at: Group<L>, node: &Node) -> L::Float;
    /// The result for one sphere. The least wins, and [`NEVER`] means no result.
    fn exact(&self, index: usize) -> f32;
}

#[derive(Default)]
pub(super) struct Tree {
    /// The spheres' indices, in the order of the leaves' lanes.
    order: Vec<u32>,
    /// The levels of nodes, leaves first. The last has one node.
    levels: Vec<Level>,
    /// The sum of the leaves' spreads when the spheres were put in order.
    fresh_looseness: f32,
    group_ranges: Vec<SphereRanges>,
}

#[derive(Default)]
struct Level {
    nodes: Vec<Node>,
    lanes: usize,
}

/// The ranges over some spheres.
#[derive(Clone, Copy)]
struct SphereRanges {
    centre: [Vec3; 2],
    motion: [Vec3; 2],
    radius: f32,
    signature: f32,
    team: f32,
    seniority: u64,
}

impl SphereRanges {
    fn of(&Sphere { centre, motion, radius, signature, team, seniority, .. }: &Sphere) -> Self {
        Self {
            centre: [centre; 2],
            motion: [motion; 2],
            radius,
            signature,
            team: team.into(),
            seniority,
        }
    }

    fn join(self, other: Self) -> Self {
        let both = |a: [Vec3; 2], b: [Vec3; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        Self {
            centre: both(self.centre, other.centre),
            motion: both(self.motion, other.motion),
            radius: self.radius.max(other.radius),
            signature: self.signature.max(other.signature),
            team: if self.team == other.team { self.team } else { MIXED },
            seniority: self.seniority.min(other.seniority),
        }
    }

    fn spread(&self) -> f32 {
        let half = |[low, high]: [Vec3; 2]| V3::from(high - low).length_squared().sqrt() / 2.0;
        let spread = half(self.centre) + half(self.motion);
        let rounding = 2e-6 * self.centre[0].abs().max(self.motion[0].abs()).max_element() + 1e-3;
        if self.centre[0] == self.centre[1] && self.motion[0] == self.motion[1] {
            return 0.0;
        }
        1.001 * spread + rounding
    }
}

impl Level {
    fn resize(&mut self, lanes: usize) {
        self.lanes = lanes;
        self.nodes.resize(lanes.div_ceil(BLOCK), Node::zeroed());
    }

    #[inline]
    fn set(&mut self, index: usize, ranges: &SphereRanges, spread: f32) {
        let node = &mut self.nodes[index / BLOCK];
        let lane = index % BLOCK;
        node.centre.set(lane, (ranges.centre[0] + ranges.centre[1]) / 2.0);
        node.motion.set(lane, (ranges.motion[0] + ranges.motion[1]) / 2.0);
        node.spread.0[lane] = spread;
        node.radius.0[lane] = ranges.radius;
        node.loudness.0[lane] = ranges.signature.sqrt();
        node.team.0[lane] = ranges.team;
        node.seniority[0][lane] = ranges.seniority as u32;
        node.seniority[1][lane] = (ranges.seniority >> 32) as u32;
    }
}

/// The memory for searches, which a task keeps from one to the next.
#[derive(Default)]
pub(crate) struct SearchStack {
    open: smallvec::SmallVec<[Open; 8 * BLOCK]>,
    /// The number of exact tests so far.
    pub tests: usize,
}

/// A lane of a node that has yet to be searched.
#[derive(Clone, Copy)]
struct Open {
    bound: f32,
    seniority: u64,
    level: u32,
    index: u32,
}

impl Tree {
    pub fn fit(&mut self, spheres: &[Sphere]) {
        if self.order.len() != spheres.len()
            || self.fit_bounds(spheres) > 1.3 * self.fresh_looseness
        {
            self.order.clear();
            self.order.extend(0..spheres.len() as u32);
            sort_into_cells(&mut self.order, &|index| spheres[index as usize].centre);
            self.fresh_looseness = self.fit_bounds(spheres);
        }
    }

    /// Returns the sum of the spreads of the leaves.
    fn fit_bounds(&mut self, spheres: &[Sphere]) -> f32 {
        let depth = spheres.len().saturating_sub(1).max(1).ilog(BLOCK) as usize + 1;
        self.levels.resize_with(depth, Level::default);
        self.levels[0].resize(spheres.len());
        self.group_ranges.clear();
        for (first, indices) in (0..).step_by(BLOCK).zip(self.order.chunks(BLOCK)) {
            let group_ranges =
                indices.iter().map(|&index| SphereRanges::of(&spheres[index as usize]));
            let entered = (first..).zip(group_ranges).map(|(lane, ranges)| {
                self.levels[0].set(lane, &ranges, 0.0);
                ranges
            });
            self.group_ranges.extend(entered.reduce(SphereRanges::join));
        }
        let looseness = self.group_ranges.iter().map(SphereRanges::spread).sum();
        for level in &mut self.levels[1..] {
            level.resize(self.group_ranges.len());
            for (lane, ranges) in self.group_ranges.iter().enumerate() {
                level.set(lane, ranges, ranges.spread());
            }
            for node in 0..level.nodes.len() {
                let below = self.group_ranges[node * BLOCK..].iter().take(BLOCK).copied();
                self.group_ranges[node] =
                    below.reduce(SphereRanges::join).unwrap_or(self.group_ranges[node]);
            }
            self.group_ranges.truncate(level.nodes.len());
        }
        looseness
    }

    #[inline(always)]
    pub fn search<L: Lanes>(
        &self,
        lanes: L,
        query: &impl Query,
        stack: &mut SearchStack,
    ) -> QueryHit {
        let mut best = QueryHit::NOTHING;
        let open = &mut stack.open;
        if !self.order.is_empty() {
            open.push(Open { bound: 0.0, seniority: 0, level: self.levels.len() as u32, index: 0 });
        }
        while let Some(Open { bound, seniority, level, index }) = open.pop() {
            if !best.is_beaten_by(bound, seniority) {
                continue;
            }
            let Some(level) = level.checked_sub(1) else {
                let index = self.order[index as usize] as usize;
                let at = query.exact(index);
                stack.tests += 1;
                if best.is_beaten_by(at, seniority) {
                    best = QueryHit { at, seniority, index };
                }
                continue;
            };
            let below = &self.levels[level as usize];
            let first = index as usize * BLOCK;
            let node = &below.nodes[index as usize];
            let mut bounds = Column::default();
            let mut candidates = 0;
            for at in Group::all(lanes) {
                let bound = query.bound(at, node);
                at.store(&mut bounds, bound);
                candidates |=
                    (bound.le(at.splat(best.at)) & bound.below(NEVER)).to_bitmask() << at.first();
            }
            let siblings = open.len();
            for lane in iter_set_bits(candidates & ((1 << (below.lanes - first).min(BLOCK)) - 1)) {
                let seniority =
                    u64::from(node.seniority[1][lane]) << 32 | u64::from(node.seniority[0][lane]);
                open.push(Open {
                    bound: bounds.0[lane],
                    seniority,
                    level,
                    index: (first + lane) as u32,
                });
                // The most promising lane stays on top of the stack, so that it can rule out the
                // others.
                if let [.., last, new] = &mut open[siblings..]
                    && (last.bound, last.seniority) < (new.bound, new.seniority)
                {
                    std::mem::swap(last, new);
                }
            }
        }
        best
    }
}
