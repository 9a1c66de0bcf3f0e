//! The meshes and textures, all of which are generated at start-up.

pub(super) mod caustics;
pub(super) mod mesh;
pub(super) mod models;
pub(super) mod seabed;
pub(super) mod textures;
