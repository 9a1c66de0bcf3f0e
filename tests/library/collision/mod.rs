//! The terrain, contacts and queries.

mod bubbles;
mod hulls;
mod model;
mod queries;
mod still;
mod terrain;
mod terrain_files;
