//! The count of all bubbles that there have been.

use std::ops::AddAssign;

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
    pub(super) fn add_deaths(&mut self, count: usize) {
        self.alive -= count;
        self.expired += count as u64;
    }

    /// Counts births that were dead before they needed a lane.
    pub(super) fn add_short_lived(&mut self, count: u64) {
        self.born += count;
        self.expired += count;
    }
}

/// What has been done to pages, in bubbles.
#[derive(Clone, Copy, Default)]
pub(crate) struct StepWork {
    /// Ended at their lifetime, and before it.
    pub aged: usize,
    pub popped: usize,
    /// Read and rewritten.
    pub moved: usize,
    /// Moved through a interval, among fields or solids.
    pub disturbed: usize,
    /// Put on the surface of a solid.
    pub contacts: usize,
}

impl AddAssign for StepWork {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.aged += other.aged;
        self.popped += other.popped;
        self.moved += other.moved;
        self.disturbed += other.disturbed;
        self.contacts += other.contacts;
    }
}
