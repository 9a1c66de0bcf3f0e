//! The entries that put a step's batches in order.

/// A batch's place in the order of births.
#[derive(Clone, Copy, Debug)]
pub(crate) struct QueueEntry {
    pub stream: u64,
    pub rank: u64,
    pub batch: u32,
    /// The number of births up to and including this batch's.
    pub end: u32,
}
