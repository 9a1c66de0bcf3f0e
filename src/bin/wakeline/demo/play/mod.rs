//! Playing: the cameras, the lock, riding a torpedo, and what a hit does.

mod cameras;
pub mod hits;
mod insets;
pub mod ride;
mod sight;
mod weapons;
