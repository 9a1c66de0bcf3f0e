//! The solids of a substep, and the first of them that a moving ball touches.

use super::broad_phase::Cells;
use super::broad_phase::{BroadPhase, QueryHit, SearchStack, Sphere, Sweep};
use super::solid::PlacedSolid;
use crate::lanes::Lanes;

#[derive(Default)]
pub(crate) struct Obstacles {
    pub solids: Vec<PlacedSolid>,
    /// A bounding sphere for each solid, in the same order.
    pub bounds: BroadPhase,
}

impl Obstacles {
    /// Indexes `solids` for sweeps. The arguments are those of [`BroadPhase::prepare`].
    pub fn prepare(&mut self, count: usize, cells: Cells, reach_of: impl Fn(usize) -> f32) {
        self.bounds.refill().extend(self.solids.iter().map(|solid| Sphere {
            entity: solid.entity,
            seniority: solid.seniority,
            centre: solid.pose.position,
            radius: 1.001 * solid.bounding_radius()
                + 2e-6 * solid.pose.position.abs().max_element()
                + 1e-3,
            motion: solid.motion,
            team: 0,
            is_rider: solid.root != solid.entity,
        }));
        self.bounds.prepare(count, cells, reach_of);
    }

    /// The first solid that a sweep touches. `width_toward` gives the sweep's radius toward a
    /// solid, which is at most its `width`, or `None` if it passes through.
    #[inline(always)]
    pub fn first_touch<L: Lanes>(
        &self,
        lanes: L,
        sweep: &Sweep,
        stack: &mut SearchStack,
        width_toward: impl Fn(&PlacedSolid) -> Option<f32>,
    ) -> Option<QueryHit> {
        self.bounds.first_touch(lanes, sweep, stack, |index, enters_bounds| {
            let solid = &self.solids[index];
            let path = (sweep.motion - solid.motion) * sweep.span;
            let fraction = solid.first_touch(sweep.end - path, path, width_toward(solid)?)?;
            Some(fraction.max(enters_bounds))
        })
    }
}
