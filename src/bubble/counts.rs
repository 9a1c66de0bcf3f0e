//! The counts of bubbles born, alive and dead.

use std::ops::AddAssign;

/// The counts of bubbles. `born` is always `alive + expired`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BubbleCounts {
    /// Bubbles born since the start.
    pub born: u64,
    /// Bubbles alive now.
    pub alive: usize,
    /// Bubbles that died of age, popped or were replaced.
    pub expired: u64,
    /// Births that were refused for lack of room.
    pub dropped: u64,
}

crate::state::state!(BubbleCounts { born, alive, expired, dropped });

impl BubbleCounts {
    pub(super) fn add_deaths(&mut self, count: usize) {
        self.alive -= count;
        self.expired += count as u64;
    }

    /// Counts bubbles that died before they had to be stored.
    pub(super) fn add_short_lived(&mut self, count: u64) {
        self.born += count;
        self.expired += count;
    }
}

/// Counts of the bubbles that a step has worked on.
#[derive(Clone, Copy, Default)]
pub(crate) struct StepWork {
    /// Bubbles that died at their lifetime, and those that popped before it.
    pub aged: usize,
    pub popped: usize,
    /// Bubbles that were read and rewritten.
    pub moved: usize,
    /// Bubbles that were moved through an interval among fields or solids.
    pub disturbed: usize,
    /// Bubbles that were put on the surface of a solid.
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
