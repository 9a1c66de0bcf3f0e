//! Drawing [`Sprite`](crate::Sprite)s with any version of wgpu. It needs no feature, and no compute shader.
//!
//! | Part of the pipeline | Is |
//! |---|---|
//! | Shader | [`SOURCE`], with the entry points `place` and `draw` |
//! | Group 0, binding 0 | A uniform buffer of [`Uniforms`], for the vertex stage |
//! | Vertex buffer 0 | [`Sprites::as_bytes`](crate::Sprites::as_bytes), 32 bytes for each instance: `Float32x4` at location 0, and `Uint32x4` at 1 |
//! | Primitive | A triangle strip of 4 vertices for each instance |
//! | Blend | Premultiplied alpha, on a view that is not sRGB |
//! | Depth | Tested, and not written |
//!
//! `engines/plain/examples/wgpu.rs` is a whole program, and `docs/engines.md` has the rest.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::viewpoint::Viewpoint;

/// The shader's text.
pub const SOURCE: &str = include_str!("../shaders/sprites.wgsl");

/// The shader's uniforms, for the view and the size that the sprites were packed for.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Uniforms {
    clip_from_view: [f32; 16],
    eye: Vec3,
    fog: f32,
    right: Vec3,
    width: f32,
    up: Vec3,
    height: f32,
    forward: Vec3,
    focal_length: f32,
}

impl Uniforms {
    /// For a viewport of this size in pixels, whose depth was drawn with
    /// [`view.projection_zero_to_one()`](Viewpoint::projection_zero_to_one).
    pub fn new(view: &Viewpoint, (width, height): (u32, u32)) -> Self {
        Self {
            clip_from_view: view.projection_zero_to_one().to_cols_array(),
            eye: view.pose.position,
            fog: 0.0,
            right: view.pose.right(),
            width: width as f32,
            up: view.pose.up(),
            height: height as f32,
            forward: view.pose.forward(),
            focal_length: 0.5 * height as f32 / view.tan_half_fov(),
        }
    }

    /// Takes a perspective projection of your own, column by column, such as one with reversed depth.
    #[must_use]
    pub fn projection(self, clip_from_view: [f32; 16]) -> Self {
        Self { clip_from_view, ..self }
    }

    /// Fades the bubbles with distance, by a factor of e in each `1 / density` metres. Default 0.
    #[must_use]
    pub fn fog(self, density: f32) -> Self {
        Self { fog: density.max(0.0), ..self }
    }

    /// The contents of the uniform buffer.
    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::bytes_of(self)
    }
}
