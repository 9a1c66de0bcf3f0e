//! Drawing with [miniquad], on OpenGL, OpenGL ES and WebGL 2. It needs the feature `render`.
//!
//! - [`BubbleRenderer`] draws bubbles into a pass of yours, behind what you drew there.
//!   `examples/macroquad_game.rs` is a small game that does so.
//! - [`SceneRenderer`] draws a whole simulation, as the demo does: water, seabed, hulls and bubbles.
//!
//! Both keep their GL objects for as long as the context lasts, so make them once, and always give
//! them the context that they were made with.

mod atlas;
mod backdrop;
mod bubbles;
mod clouds;
mod dome;
mod gather;
mod generated;
mod gl;
mod region;
mod scene;
mod shader;
mod shot;
mod solids;
mod stream;
mod target;
mod targets;

pub use atlas::Atlas;
pub use bubbles::BubbleRenderer;
pub use miniquad;
pub use scene::SceneRenderer;
pub use shader::DriverError;
pub use shot::{Look, Shot, Specular};
