//! The solids of a substep, and the first of them that a moving ball touches.

use super::broad_phase::{BroadPhase, Cells, SearchStack, Sphere, Sweep};
use super::index::{Ray, StillSolids};
use super::solid::PlacedSolid;
use super::touch::Touch;
use crate::lanes::{Column, Column3, Lanes, V3};

/// No result depends on which of the two lists a solid that stands still is in.
#[derive(Default)]
pub(crate) struct Obstacles {
    pub still: StillSolids,
    pub moving: Vec<PlacedSolid>,
    /// A bounding sphere for each moving solid, in the same order.
    bounds: BroadPhase,
}

impl Obstacles {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.still.is_empty() && self.moving.is_empty()
    }

    /// Indexes `moving` for sweeps. The arguments are those of [`BroadPhase::prepare`].
    pub fn prepare(&mut self, count: usize, cells: Cells, reach_of: impl Fn(usize) -> f32) {
        self.prepare_long_sweeps();
        if !self.moving.is_empty() {
            self.bounds.prepare(count, cells, reach_of);
        }
    }

    /// Indexes `moving` only for sweeps whose `reach` is `f32::MAX`, which need no grid.
    pub fn prepare_long_sweeps(&mut self) {
        self.bounds.refill().extend(self.moving.iter().map(|solid| {
            let centre = solid.pose.position;
            let radius = solid.bounding_radius() + solid.motion.longest_swing(centre, 0.0);
            Sphere {
                entity: solid.entity,
                seniority: solid.seniority,
                centre,
                radius: 1.001 * radius + 4e-6 * centre.abs().max_element() + 1e-3,
                motion: solid.motion.shift,
                signature: 1.0,
                team: 0,
                is_rider: solid.root != solid.entity,
            }
        }));
    }

    /// A bitmask of the lanes whose sweeps may touch a solid, from their anchors and reaches.
    #[inline(always)]
    pub fn candidate_lanes<L: Lanes>(&self, lanes: L, anchors: &Column3, reaches: &Column) -> u32 {
        self.still.candidate_lanes(lanes, anchors, reaches)
            | self.moving_candidate_lanes(lanes, anchors, reaches)
    }

    /// Like [`candidate_lanes`](Self::candidate_lanes), for the moving solids alone.
    #[inline(always)]
    pub fn moving_candidate_lanes<L: Lanes>(
        &self,
        lanes: L,
        anchors: &Column3,
        reaches: &Column,
    ) -> u32 {
        if self.moving.is_empty() {
            0
        } else {
            self.bounds.candidate_lanes(lanes, anchors, reaches)
        }
    }

    /// The first solid that a sweep touches. `width_toward` gives the sweep's radius toward a solid,
    /// which is at most its `width`, or `None` if it passes through.
    #[inline(always)]
    pub fn first_touch<L: Lanes>(
        &self,
        lanes: L,
        sweep: &Sweep,
        stack: &mut SearchStack,
        width_toward: impl Fn(&PlacedSolid) -> Option<f32>,
    ) -> Option<(Touch, &PlacedSolid)> {
        let path = sweep.motion * sweep.span;
        let start = sweep.end - path;
        let touch_on = |solid: &PlacedSolid| {
            solid.sweep(V3::from(start), sweep.end.into(), sweep.span, width_toward(solid)?)
        };
        let mut best = None;
        if !self.moving.is_empty() {
            let found = self.bounds.first_touch(lanes, sweep, stack, |index, _| {
                Some(touch_on(&self.moving[index])?.at)
            });
            let solid = found.map(|found| &self.moving[found.index]);
            best = solid.and_then(|solid| Some((touch_on(solid)?, solid)));
        }
        let limit = best.map_or(1.0, |(touch, _)| touch.at);
        self.still.each_along(lanes, &Ray::new(start, path, sweep.width), limit, |solid| {
            stack.tests += 1;
            if let Some(touch) = touch_on(solid)
                && best.is_none_or(|(old, other)| {
                    (touch.at, solid.seniority) < (old.at, other.seniority)
                })
            {
                best = Some((touch, solid));
            }
            best.map_or(1.0, |(touch, _)| touch.at)
        });
        best
    }
}
