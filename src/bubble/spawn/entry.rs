//! A batch's place in the order of a step's births.

/// A release's place in the order of births.
#[derive(Clone, Copy, Debug)]
pub(crate) struct QueueEntry {
    pub feed: u64,
    pub rank: u64,
    pub release: u32,
    /// The number of births up to and including this release's.
    pub end: u32,
}
