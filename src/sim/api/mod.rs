//! The public calls of [`Sim`](crate::Sim), in a file for each kind of thing.
//!
//! Each checks all its arguments before it changes anything.

pub(super) mod bodies;
pub(super) mod cameras;
mod effects;
pub(super) mod emitters;
pub(super) mod entities;
pub(super) mod fields;
pub(super) mod packing;
mod queries;
pub(super) mod registration;
#[cfg(feature = "save")]
mod saves;
pub(super) mod snapshots;
pub(super) mod stats;
pub(super) mod stepping;
pub(super) mod submarines;
pub(super) mod teleport;
pub(super) mod torpedoes;
