//! Finding the solids near a box or along a ray.

mod clearance;
mod still;
mod tree;

use std::ops::ControlFlow;

use super::solid::PlacedSolid;
use crate::lanes::{Aabb, Lanes};
pub(crate) use still::{IndexIdentity, StillSolids};
pub(super) use tree::sort_into_cells;
pub(crate) use tree::{BoxTree, Ray};

/// Solids, and a tree of their boxes. A search may come to a long solid more than once.
#[derive(Default)]
pub(crate) struct SolidTree {
    pub solids: Vec<PlacedSolid>,
    pub boxes: BoxTree,
}

impl SolidTree {
    /// Brings the tree up to date with `solids`.
    pub fn index(&mut self) {
        let numbered = (0..).zip(&self.solids);
        self.boxes.fill(
            numbered.flat_map(|(index, solid)| solid.pieces().map(move |piece| (piece, index))),
        );
    }

    /// Visits the solids whose boxes overlap `bounds`, in no fixed order.
    #[inline(always)]
    pub fn each_in<'a, L: Lanes>(
        &'a self,
        lanes: L,
        bounds: &Aabb,
        mut visit: impl FnMut(&'a PlacedSolid) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.boxes.each_in(
            lanes,
            bounds,
            #[inline(always)]
            |index| visit(&self.solids[index]),
        )
    }
}
