//! The count of all bubbles that there have been.

/// The ledger of bubbles. `born` is always `alive + expired`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BubbleCounts {
    /// Since the start.
    pub born: u64,
    /// Now.
    pub alive: usize,
    /// Died of age, popped at the surface, or replaced.
    pub expired: u64,
    /// Refused for want of room, and so never born.
    pub dropped: u64,
}

crate::state::state!(BubbleCounts { born, alive, expired, dropped });

impl BubbleCounts {
    pub(super) fn bury(&mut self, count: usize) {
        self.alive -= count;
        self.expired += count as u64;
    }

    /// Counts births that were dead before they needed a lane.
    pub(super) fn add_short_lived(&mut self, count: u64) {
        self.born += count;
        self.expired += count;
    }
}
