//! What the bubbles remember so that a replay shows nothing twice.
//!
//! The `ledger` lists the recent calls that showed something. A restore of gameplay marks those that it
//! undoes, and a call that the replay makes again is matched with one of them. `retired` keeps how far
//! each removed emitter had got, so that it goes on from there if it comes back. Whatever has no match
//! is emitted late, with the age that it should have by now.

pub(super) mod ledger;
pub(super) mod retired;
