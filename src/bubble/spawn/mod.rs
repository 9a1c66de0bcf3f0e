//! Turning the batches of a step into stored bubbles.
//!
//! `queue` admits as many as there is room for, `streams` chooses a page for each, and `kernel` writes them.

pub(super) mod entry;
pub(super) mod kernel;
pub(super) mod queue;
pub(super) mod streams;
