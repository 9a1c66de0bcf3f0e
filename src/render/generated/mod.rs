//! The meshes and textures, all of which are generated at start-up.

pub(super) mod caustics;
pub(super) mod ground;
pub(super) mod mesh;
pub(super) mod models;
pub(super) mod textures;
