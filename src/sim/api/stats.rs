//! The counts of everything in a simulation.

use crate::bubble::BubbleCounts;
use crate::collision::Solid;
use crate::component::IsField;
use crate::sim::Sim;
use crate::sim::world::bridge::count_rows;

/// How much there is of everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The counts of bubbles.
    pub bubbles: BubbleCounts,
    /// Torpedoes in flight.
    pub torpedoes: usize,
    /// Submarines.
    pub submarines: usize,
    /// Cameras.
    pub cameras: usize,
    /// Emitters, wakes and trails included.
    pub emitters: usize,
    /// Fields.
    pub fields: usize,
    /// Effects that are playing. Their emitters and fields are not among those above.
    pub effects: usize,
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
        let usage = self.state.bubbles.usage();
        Stats {
            bubbles: self.state.bubbles.counts,
            torpedoes: self.state.game.torpedoes.store.len(),
            submarines: self.state.game.submarines.store.len(),
            cameras: self.state.cameras.store.len(),
            emitters: self.state.bubbles.emitters.len(),
            fields: count_rows::<IsField>(&self.state.world),
            effects: self.state.bubbles.plays.playing(),
            solids: count_rows::<Solid>(&self.state.world),
            bubbles_disturbed: self.state.bubbles.last_work.disturbed,
            bubble_contacts: self.state.bubbles.last_work.contacts,
            bubble_styles: self.state.bubbles.styles(),
            bubble_pages: usage.pages,
            bubble_capacity: usage.lanes,
            bubble_bytes: usage.bytes,
            bubbles_moved: self.state.bubbles.last_work.moved,
            hit_candidates: self.state.game.torpedoes.candidates,
        }
    }

    #[cfg(feature = "scene")]
    pub(crate) fn torpedo_count(&self) -> usize {
        self.state.game.torpedoes.store.len()
    }

    #[cfg(feature = "scene")]
    pub(crate) fn camera_count(&self) -> usize {
        self.state.cameras.store.len()
    }
}
