//! The options and the statistics of a packing.

use crate::definition::setters;
use crate::error::{Result, check_range, require};
use crate::viewpoint::Viewpoint;

/// Which bubbles to pack, and when. For [`Sim::pack`](crate::Sim::pack).
#[derive(Clone, Debug, PartialEq)]
pub struct PackOptions {
    pub(crate) view: Option<Viewpoint>,
    pub(crate) budget: usize,
    pub(crate) between: f32,
    pub(crate) far_to_near: bool,
}

impl PackOptions {
    /// Every live bubble.
    pub fn all() -> Self {
        Self { view: None, budget: usize::MAX, between: 1.0, far_to_near: false }
    }

    /// The bubbles that `view` can see.
    pub fn view(view: Viewpoint) -> Self {
        Self { view: Some(view), ..Self::all() }
    }

    setters! {
        /// Thins the bubbles to at most this many. The same ones are kept from frame to frame,
        /// and those near the cut fade. Default: no limit.
        budget: usize,
        /// Packs the bubbles as they were this share of the way through the last step, from 0 to
        /// 1. Those that were not born yet are left out, as are those that have died by the end of
        /// the step. Default 1.
        between: f32,
        /// Sorts the bubbles by their distance from the eye, for renderers that blend in order. It
        /// needs a view. Bubbles whose distances are within about 1 in 30,000 keep the order that they
        /// have unsorted, so nothing flickers. The simulation then keeps room for two more copies of
        /// the instances. Default false.
        far_to_near: bool,
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require(self.view.is_some() || !self.far_to_near, "far_to_near", "needs a view")?;
        self.view.as_ref().map_or(Ok(()), Viewpoint::validate)?;
        check_range("between", self.between, 0.0, 1.0)
    }
}

/// What a packing came to, and what it cost.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PackStats {
    /// The instances written.
    pub written: usize,
    /// The bubbles in view, before any thinning.
    pub in_view: usize,
    /// The share of them that thinning keeps, counting those near the cut by their fade; 1 with no
    /// thinning. Dividing each bubble's opacity or area by it keeps the density of a cloud.
    pub kept_share: f32,
    /// The pages that hold bubbles.
    pub pages: usize,
    /// The pages that were wholly out of view, and so were not read.
    pub pages_culled: usize,
    /// The pages that a side of the view passed through, and so were tested bubble by bubble.
    pub pages_tested: usize,
    /// The bubbles in the culled pages.
    pub bubbles_culled: usize,
    /// The bubbles in the tested pages.
    pub bubbles_tested: usize,
}
