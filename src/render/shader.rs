//! Building pipelines from the files in `shaders/`, and the uniforms that all of them share.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles, vec3};
use miniquad::{
    BufferLayout, Pipeline, PipelineParams, RenderingBackend, ShaderMeta, ShaderSource,
    UniformBlockLayout, UniformDesc, UniformType, VertexAttribute,
};

use super::gl::Driver;
use crate::{SpriteOptions, Viewpoint};

/// In metres: the fog hides all that is further.
pub const VISIBILITY: f32 = 140.0;
/// In metres: the caustics repeat at this distance.
pub const CAUSTIC_TILE: f32 = 11.0;
/// Toward the sun.
pub const SUN: Vec3 = SpriteOptions::SUN;

/// The graphics driver cannot do what drawing needs. The text says what that is.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct DriverError(pub(super) String);

pub fn open_driver(context: &dyn RenderingBackend) -> Result<Driver, DriverError> {
    Driver::open(context)
        .ok_or_else(|| DriverError("drawing needs miniquad's OpenGL back end, not Metal".into()))
}

/// The uniforms of `water.glsl`, in order.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Uniforms {
    pub view_projection: [f32; 16],
    pub eye: Vec3,
    pub eye_right: Vec3,
    pub eye_up: Vec3,
    pub eye_forward: Vec3,
    pub screen: Vec3,
    pub shown: Vec3,
    pub caustic_phase: Vec3,
    pub lighting: Vec3,
    pub surface: Vec3,
    pub daylight: Vec3,
    pub absorption: Vec3,
    pub shadow_frame: Vec3,
}

/// The names of those that follow the matrix.
const SHARED_VECTORS: [&str; 12] = [
    "eye",
    "eye_right",
    "eye_up",
    "eye_forward",
    "screen",
    "shown",
    "caustic_phase",
    "lighting",
    "surface",
    "daylight",
    "absorption",
    "shadow_frame",
];

impl Uniforms {
    /// The uniforms for a view with none of the scene's layers.
    pub fn clear_water(view: &Viewpoint, (width, height): (u32, u32)) -> Self {
        let eye = view.pose;
        let mut from_origin = *view;
        from_origin.pose.position = Vec3::ZERO;
        Self {
            view_projection: (view.projection() * from_origin.view()).to_cols_array(),
            eye: eye.position,
            eye_right: eye.right(),
            eye_up: eye.up(),
            eye_forward: eye.forward(),
            screen: vec3(width as f32, height as f32, 0.5 * height as f32 / tan_half_fov(view)),
            shown: Vec3::ZERO,
            caustic_phase: Vec3::ZERO,
            lighting: Vec3::ZERO,
            surface: Vec3::ZERO,
            daylight: Vec3::ONE,
            absorption: Vec3::ZERO,
            shadow_frame: Vec3::ZERO,
        }
    }
}

/// Where the sunlight that passes through a point crosses a height of 0.
pub fn along_sun(point: DVec3) -> DVec2 {
    point.xz() - SUN.xz().as_dvec2() * (point.y / f64::from(SUN.y))
}

/// The tangent of half the vertical field of view.
pub fn tan_half_fov(view: &Viewpoint) -> f32 {
    (view.fov_degrees.to_radians() / 2.0).tan()
}

pub struct Program<'a> {
    /// One file holds both stages, under `VERTEX` and `FRAGMENT`. It is appended to `water.glsl`.
    pub source: &'a str,
    /// Lines that come before `water.glsl`: `#define`s and constants.
    pub preamble: &'a str,
    /// The program's own `vec3` uniforms, which follow [`Uniforms`].
    pub vectors: &'a [&'a str],
    pub images: &'a [&'a str],
    pub buffers: &'a [BufferLayout],
    pub attributes: &'a [VertexAttribute],
    pub params: PipelineParams,
}

impl Program<'_> {
    pub fn build(self, context: &mut dyn RenderingBackend) -> Result<Pipeline, DriverError> {
        let Self { source, preamble, .. } = self;
        let water = include_str!("../../shaders/water.glsl");
        let Vec3 { x, y, z } = SUN;
        // This version and precision are the only ones that every back end takes.
        let stage = |name: &str| {
            format!(
                "#version 100\n#define {name}\nprecision highp float;\n\
                 const float VISIBILITY = {VISIBILITY:?};\n\
                 const float CAUSTIC_TILE = {CAUSTIC_TILE:?};\n\
                 const vec3 SUN = vec3({x:?}, {y:?}, {z:?});\n{preamble}\n{water}\n{source}"
            )
        };
        let vectors = SHARED_VECTORS.iter().chain(self.vectors);
        let mut uniforms = vec![UniformDesc::new("view_projection", UniformType::Mat4)];
        uniforms.extend(vectors.map(|name| UniformDesc::new(name, UniformType::Float3)));
        let images = self.images.iter().map(|&name| name.to_owned()).collect();
        let source = ShaderSource::Glsl { vertex: &stage("VERTEX"), fragment: &stage("FRAGMENT") };
        let shader = context
            .new_shader(source, ShaderMeta { images, uniforms: UniformBlockLayout { uniforms } })
            .map_err(|error| DriverError(format!("the GL driver refused a shader: {error}")))?;
        Ok(context.new_pipeline(self.buffers, self.attributes, shader, self.params))
    }
}
