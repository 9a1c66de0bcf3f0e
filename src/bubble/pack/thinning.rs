//! Thinning: keeping the bubbles whose rank is low, and fading those near the threshold.

use crate::lanes::Float;

#[derive(Clone, Copy)]
pub(crate) struct Thinning {
    /// The bubbles whose rank is under this are kept.
    pub keep: f32,
    /// The width of the range of ranks, just under `keep`, that fade.
    edge: f32,
}

impl Thinning {
    pub const NONE: Self = Self { keep: 1.0, edge: 0.0 };

    /// `fading` is the fraction of the kept bubbles that fade, so that none blinks as `keep` changes.
    #[inline(always)]
    pub fn new(keep: f32, fading: f32) -> Self {
        Self { keep, edge: (keep * fading).min(1.0 - keep) }
    }

    /// The fraction of the bubbles that are kept, counting each by its fade.
    #[inline(always)]
    pub fn kept_share(self) -> f32 {
        self.keep - self.edge / 2.0
    }

    /// The factor on the alpha of a bubble of this rank.
    #[inline(always)]
    pub fn fade<F: Float>(self, rank: F) -> F {
        ((-rank + self.keep) * self.edge.max(1e-9).recip()).within(0.0, 1.0)
    }
}
