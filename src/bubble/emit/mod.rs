//! Emitters: how many bubbles each one owes in a step, and where along its path they are born.
//!
//! `emission` turns the emitters' rates into batches, and `hold` scales those rates to a held count.

pub(super) mod batch;
pub(super) mod batch_list;
pub(super) mod emission;
pub(super) mod emitters;
pub(super) mod hold;
pub(super) mod interval;
pub(super) mod plays;
pub(super) mod span;
