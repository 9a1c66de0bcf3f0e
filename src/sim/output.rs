//! Reading a simulation: bubbles for renderers, and counts.

use super::Sim;
use crate::bubble::BubbleCounts;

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
    /// Fields.
    pub fields: usize,
    /// The entities that have a [`Solid`](crate::Solid).
    pub solids: usize,
    /// The distinct kinds of bubble in use.
    pub bubble_styles: usize,
    /// The blocks of memory that hold bubbles.
    pub bubble_pages: usize,
    /// The bubbles that those pages have room for.
    pub bubble_capacity: usize,
    /// The memory held for bubbles, spare pages included.
    pub bubble_bytes: usize,
    /// The bubbles that the last step read and rewrote. The rest were left as they lay.
    pub bubbles_moved: usize,
    /// Those of them that were near a field or a solid. A long step counts each once for every 1/54 s.
    pub bubbles_disturbed: usize,
    /// The times that the last step put a bubble on the surface of a solid.
    pub bubble_contacts: usize,
    /// The pairs of torpedo and target that the last step tested.
    pub hit_candidates: usize,
}

impl Sim {
    /// The counts. Entities despawned straight from the world leave them at the next step.
    pub fn stats(&self) -> Stats {
        let usage = self.bubbles.usage();
        Stats {
            bubbles: self.bubbles.counts,
            torpedoes: self.game.torpedoes.store.len(),
            submarines: self.game.submarines.store.len(),
            cameras: self.cameras.store.len(),
            emitters: self.bubbles.emitters.len().saturating_sub(self.field_count()),
            fields: self.field_count(),
            solids: self.solid_count(),
            bubbles_disturbed: self.bubbles.last_work.disturbed,
            bubble_contacts: self.bubbles.last_work.contacts,
            bubble_styles: self.bubbles.styles(),
            bubble_pages: usage.pages,
            bubble_capacity: usage.lanes,
            bubble_bytes: usage.bytes,
            bubbles_moved: self.bubbles.last_work.moved,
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
