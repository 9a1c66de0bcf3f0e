//! A tree of boxes, sixteen wide, so that one node is tested in lanes.
//!
//! Its shape is implicit: lane `l` of node `n` bounds node `16 n + l` of the level below. The order of
//! the boxes is kept from one fill to the next, until the nodes grow loose.

use std::ops::ControlFlow;

use glam::Vec3;

use crate::lanes::{Aabb, BLOCK, Column, Column3, Float, Group, Lanes, Mask, V3, iter_set_bits};

/// Enough for 268 million boxes.
const MOST_LEVELS: usize = 7;

/// The least and the greatest corner of each lane's box.
#[derive(Clone, Copy)]
struct Node([Column3; 2]);

impl Node {
    const EMPTY: Self =
        Self([Column3([Column([f32::MAX; BLOCK]); 3]), Column3([Column([f32::MIN; BLOCK]); 3])]);

    fn around(boxes: impl Iterator<Item = Aabb>) -> Self {
        let mut node = Self::EMPTY;
        for (lane, Aabb { min, max }) in (0..BLOCK).zip(boxes) {
            node.0[0].set(lane, min);
            node.0[1].set(lane, max);
        }
        node
    }

    fn bounds(&self) -> Aabb {
        let lanes =
            (0..BLOCK).map(|lane| Aabb { min: self.0[0].get(lane), max: self.0[1].get(lane) });
        lanes.fold(Aabb::EMPTY, Aabb::union)
    }

    /// A bitmask of the lanes whose boxes overlap `bounds`.
    #[inline(always)]
    fn overlapping<L: Lanes>(&self, lanes: L, bounds: &Aabb) -> u32 {
        let mut found = 0;
        for at in Group::all(lanes) {
            let min = at.load3(&self.0[0]).max(V3::splat(lanes, bounds.min));
            let max = at.load3(&self.0[1]).min(V3::splat(lanes, bounds.max));
            found |=
                (min.x.le(max.x) & min.y.le(max.y) & min.z.le(max.z)).to_bitmask() << at.first();
        }
        found
    }

    /// A bitmask of the lanes whose boxes a ray meets by `limit`. `entries` gets where it enters each.
    #[inline(always)]
    fn crossed<L: Lanes>(&self, lanes: L, ray: &Ray, limit: f32, entries: &mut Column) -> u32 {
        let mut found = 0;
        for at in Group::all(lanes) {
            let mut entry = at.splat(0.0);
            let mut exit = at.splat(limit);
            for axis in 0..3 {
                let near = usize::from(ray.is_backward[axis]);
                let per_metre = ray.per_metre[axis];
                entry = entry.max((at.load(&self.0[near].0[axis]) - ray.front[axis]) * per_metre);
                exit = exit.min((at.load(&self.0[1 - near].0[axis]) - ray.back[axis]) * per_metre);
            }
            at.store(entries, entry);
            found |= entry.le(exit).to_bitmask() << at.first();
        }
        found
    }
}

/// The straight path of a ball, prepared for tests against boxes.
pub(crate) struct Ray {
    /// The leading and the trailing corner of the ball's box as it starts.
    front: Vec3,
    back: Vec3,
    per_metre: Vec3,
    is_backward: [bool; 3],
}

impl Ray {
    #[inline]
    pub fn new(start: Vec3, path: Vec3, width: f32) -> Self {
        let sign = path.signum();
        let reach = sign * (width + 4e-6 * start.abs().max_element());
        Self {
            front: start + reach,
            back: start - reach,
            per_metre: sign / path.abs().max(Vec3::splat(1e-20)),
            is_backward: sign.cmplt(Vec3::ZERO).into(),
        }
    }

    /// Whether the ray meets a box within `limit` lengths of its path.
    #[inline]
    pub fn meets(&self, Aabb { min, max }: &Aabb, limit: f32) -> bool {
        let is_backward = self.is_backward.into();
        let entry = (Vec3::select(is_backward, *max, *min) - self.front) * self.per_metre;
        let exit = (Vec3::select(is_backward, *min, *max) - self.back) * self.per_metre;
        entry.max_element().max(0.0) <= exit.min_element().min(limit)
    }
}

#[derive(Default)]
pub(crate) struct BoxTree {
    /// Each box, with the index of what it bounds.
    boxes: Vec<(Aabb, u32)>,
    /// Indices into `boxes`, and the index of what each bounds, in the order of the leaves' lanes.
    order: Vec<u32>,
    owners: Vec<u32>,
    /// The levels of nodes, leaves first. The last has one node.
    levels: Vec<Vec<Node>>,
    extent: Aabb,
    /// The sum of the sides of the leaves when the boxes were put in order.
    fresh_looseness: f32,
}

impl BoxTree {
    /// Replaces the boxes. Each comes with the index that searches give for it.
    pub fn fill(&mut self, boxes: impl Iterator<Item = (Aabb, u32)>) {
        self.boxes.clear();
        self.boxes.extend(boxes);
        if self.order.len() != self.boxes.len() || self.fit() > 1.3 * self.fresh_looseness {
            self.order.clear();
            self.order.extend(0..self.boxes.len() as u32);
            sort_into_cells(&mut self.order, &|index| {
                let Aabb { min, max } = self.boxes[index as usize].0;
                min + max
            });
            self.fresh_looseness = self.fit();
        }
    }

    /// Returns the sum of the sides of the leaves.
    fn fit(&mut self) -> f32 {
        let Self { boxes, order, owners, levels, .. } = self;
        owners.clear();
        owners.extend(order.iter().map(|&index| boxes[index as usize].1));
        let depth = boxes.len().saturating_sub(1).max(1).ilog(BLOCK) as usize + 1;
        levels.resize_with(depth, Vec::new);
        levels.iter_mut().for_each(Vec::clear);
        let leaf = |run: &[u32]| Node::around(run.iter().map(|&index| boxes[index as usize].0));
        levels[0].extend(order.chunks(BLOCK).map(leaf));
        for level in 1..depth {
            let (below, above) = levels.split_at_mut(level);
            let runs = below[level - 1].chunks(BLOCK);
            above[0].extend(runs.map(|run| Node::around(run.iter().map(Node::bounds))));
        }
        self.extent = levels[depth - 1].first().map_or(Aabb::EMPTY, Node::bounds);
        levels[0].iter().map(Node::bounds).map(|leaf| (leaf.max - leaf.min).element_sum()).sum()
    }

    pub fn boxes(&self) -> impl Iterator<Item = &Aabb> {
        self.boxes.iter().map(|(bounds, _)| bounds)
    }

    /// A box around all the boxes.
    #[inline(always)]
    pub fn extent(&self) -> &Aabb {
        &self.extent
    }

    /// Visits the boxes that overlap `bounds`, in no fixed order.
    #[inline(always)]
    pub fn each_in<L: Lanes>(
        &self,
        lanes: L,
        bounds: &Aabb,
        mut visit: impl FnMut(usize) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        if self.boxes.is_empty() || !self.extent.overlaps(bounds) {
            return ControlFlow::Continue(());
        }
        // For each level, the lanes of its present node that have yet to be searched.
        let mut open = [0; MOST_LEVELS];
        let mut level = self.levels.len() - 1;
        let mut node = 0;
        loop {
            open[level] = self.levels[level][node].overlapping(lanes, bounds);
            if level == 0 {
                for lane in iter_set_bits(std::mem::take(&mut open[0])) {
                    visit(self.owners[node * BLOCK + lane] as usize)?;
                }
            }
            while open[level] == 0 {
                level += 1;
                node /= BLOCK;
                if level == self.levels.len() {
                    return ControlFlow::Continue(());
                }
            }
            node = node * BLOCK + open[level].trailing_zeros() as usize;
            open[level] &= open[level] - 1;
            level -= 1;
        }
    }

    /// Visits the boxes that a ray meets within `limit` lengths of its path, roughly the nearest
    /// first. `visit` returns the limit from then on.
    #[inline(always)]
    pub fn each_along<L: Lanes>(
        &self,
        lanes: L,
        ray: &Ray,
        mut limit: f32,
        mut visit: impl FnMut(usize) -> f32,
    ) {
        if self.boxes.is_empty() {
            return;
        }
        let mut open = [0; MOST_LEVELS];
        let mut entries = [Column::default(); MOST_LEVELS];
        let mut level = self.levels.len() - 1;
        let mut node = 0;
        open[level] = self.levels[level][0].crossed(lanes, ray, limit, &mut entries[level]);
        loop {
            let mut nearest = None;
            let mut least = limit;
            for lane in iter_set_bits(open[level]) {
                if entries[level].0[lane] <= least {
                    least = entries[level].0[lane];
                    nearest = Some(lane);
                }
            }
            let Some(lane) = nearest else {
                level += 1;
                node /= BLOCK;
                if level == self.levels.len() {
                    return;
                }
                continue;
            };
            open[level] &= !(1 << lane);
            if level == 0 {
                limit = visit(self.owners[node * BLOCK + lane] as usize);
                continue;
            }
            level -= 1;
            node = node * BLOCK + lane;
            open[level] = self.levels[level][node].crossed(lanes, ray, limit, &mut entries[level]);
        }
    }
}

/// Orders items so that each run of 16, of 256 and so on is compact, by halving along the longest axis.
pub(in crate::collision) fn sort_into_cells(order: &mut [u32], centre: &impl Fn(u32) -> Vec3) {
    if order.len() <= BLOCK {
        return;
    }
    let sample = order.iter().step_by(order.len() / BLOCK).map(|&index| Aabb::point(centre(index)));
    let Aabb { min, max } = sample.fold(Aabb::EMPTY, Aabb::union);
    let axis = (max - min).max_position();
    let run = BLOCK.pow((order.len() - 1).ilog(BLOCK));
    let middle = order.len().div_ceil(run) / 2 * run;
    order.select_nth_unstable_by(middle, |&a, &b| {
        centre(a)[axis].total_cmp(&centre(b)[axis]).then(a.cmp(&b))
    });
    let (before, after) = order.split_at_mut(middle);
    sort_into_cells(before, centre);
    sort_into_cells(after, centre);
}
