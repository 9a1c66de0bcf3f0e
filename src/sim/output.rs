//! Reading a simulation: bubbles for renderers, and counts.

use super::Sim;
use crate::bubble::{Bubble, BubbleCounts, BubbleInstance};
use crate::error::Result;
use crate::viewpoint::Viewpoint;

/// How much there is of everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The ledger of bubbles.
    pub bubbles: BubbleCounts,
    /// In flight.
    pub torpedoes: usize,
    /// Submarines.
    pub submarines: usize,
    /// Cameras.
    pub cameras: usize,
    /// Wakes and trails included.
    pub emitters: usize,
    /// The distinct kinds of bubble in use.
    pub bubble_styles: usize,
    /// The blocks of memory that hold bubbles.
    pub bubble_pages: usize,
    /// The bubbles that those pages have room for.
    pub bubble_capacity: usize,
    /// The memory held for bubbles, spare pages included.
    pub bubble_bytes: usize,
    /// The pairs of torpedo and target that the last step tested.
    pub hit_candidates: usize,
}

impl Sim {
    /// Replaces the contents of `out` with the bubbles that `view` can see.
    ///
    /// The order is stable from step to step, so overlapping bubbles do not flicker. Keep `out`
    /// between frames, and it is seldom reallocated.
    pub fn pack_bubbles(&self, view: &Viewpoint, out: &mut Vec<BubbleInstance>) -> Result<()> {
        self.pack_bubbles_within(view, usize::MAX, out).map(drop)
    }

    /// Like [`pack_bubbles`](Self::pack_bubbles), but thins the bubbles to at most `budget`, and
    /// returns how many were in view. The same ones are kept from frame to frame.
    pub fn pack_bubbles_within(
        &self,
        view: &Viewpoint,
        budget: usize,
        out: &mut Vec<BubbleInstance>,
    ) -> Result<usize> {
        self.bubbles.pack((self.effects.time, self.tasks.backend), Some(view), budget, out)
    }

    /// Like [`pack_bubbles`](Self::pack_bubbles), with none left out.
    pub fn pack_all_bubbles(&self, out: &mut Vec<BubbleInstance>) -> Result<()> {
        self.bubbles.pack((self.effects.time, self.tasks.backend), None, usize::MAX, out).map(drop)
    }

    /// Every live bubble in full, in packing order. Far slower than packing.
    pub fn bubbles(&self) -> impl Iterator<Item = Bubble> + '_ {
        self.bubbles.iter(self.effects.time)
    }

    /// The counts. Entities despawned straight from the world leave them at the next step.
    pub fn stats(&self) -> Stats {
        let usage = self.bubbles.usage();
        Stats {
            bubbles: self.bubbles.counts,
            torpedoes: self.game.torpedoes.store.len(),
            submarines: self.game.submarines.store.len(),
            cameras: self.cameras.store.len(),
            emitters: self.bubbles.emitters.len(),
            bubble_styles: self.bubbles.styles(),
            bubble_pages: usage.pages,
            bubble_capacity: usage.lanes,
            bubble_bytes: usage.bytes,
            hit_candidates: self.game.torpedoes.candidates,
        }
    }

    #[cfg(feature = "scene")]
    pub(crate) fn torpedo_count(&self) -> usize {
        self.game.torpedoes.store.len()
    }

    #[cfg(feature = "scene")]
    pub(crate) fn camera_count(&self) -> usize {
        self.cameras.store.len()
    }
}
