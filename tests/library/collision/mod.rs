//! The terrain, contacts and queries.

mod bubbles;
mod hulls;
pub mod model;
mod queries;
mod still;
mod terrain;
mod terrain_files;
