//! Building pipelines from the files in `shaders/`, and what the scene's shaders are told.

use miniquad::{
    BlendFactor, BlendState, BlendValue, BufferId, BufferLayout, BufferSource, BufferType,
    BufferUsage, Equation, GlContext, Pipeline, PipelineParams, RenderingBackend, ShaderMeta,
    ShaderSource, UniformBlockLayout, UniformDesc, UniformType, VertexAttribute,
};
use wakeline::glam::Vec3;

use crate::failure::{Failure, Outcome};

/// In metres: the fog hides all that is further.
pub const VISIBILITY: f32 = 140.0;
/// In metres: the caustics repeat at this distance.
pub const CAUSTIC_TILE: f32 = 11.0;
/// Toward the sun.
pub const SUN: Vec3 = Vec3::new(0.28, 0.9, -0.334);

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
}

pub struct Program<'a> {
    /// One file holds both stages, under `VERTEX` and `FRAGMENT`.
    pub source: &'a str,
    pub images: &'a [&'a str],
    pub buffers: &'a [BufferLayout],
    pub attributes: &'a [VertexAttribute],
    pub params: PipelineParams,
}

impl Program<'_> {
    /// A pipeline that draws in the water, and takes [`Uniforms`].
    pub fn in_water(self, context: &mut GlContext) -> Outcome<Pipeline> {
        let constants = format!(
            "const float VISIBILITY = {VISIBILITY:?};\nconst float CAUSTIC_TILE = {CAUSTIC_TILE:?};\nconst vec3 SUN = vec3({:?}, {:?}, {:?});",
            SUN.x, SUN.y, SUN.z
        );
        let source =
            [&constants, include_str!("../../../../shaders/water.glsl"), self.source].join("\n");
        let vectors =
            ["eye", "eye_right", "eye_up", "eye_forward", "screen", "shown", "caustic_phase"];
        let mut uniforms = vec![UniformDesc::new("view_projection", UniformType::Mat4)];
        uniforms.extend(vectors.map(|name| UniformDesc::new(name, UniformType::Float3)));
        Program { source: &source, ..self }.build(context, uniforms)
    }

    pub fn build(self, context: &mut GlContext, uniforms: Vec<UniformDesc>) -> Outcome<Pipeline> {
        let stage = |name: &str| {
            format!("#version 100\n#define {name}\nprecision highp float;\n{}", self.source)
        };
        let images = self.images.iter().map(|&name| name.to_owned()).collect();
        let source = ShaderSource::Glsl { vertex: &stage("VERTEX"), fragment: &stage("FRAGMENT") };
        let shader = context
            .new_shader(source, ShaderMeta { images, uniforms: UniformBlockLayout { uniforms } });
        let shader = shader.map_err(|error| {
            Failure::running(format!("the GL driver refused a shader: {error}"))
        })?;
        Ok(context.new_pipeline(self.buffers, self.attributes, shader, self.params))
    }
}

pub fn premultiplied() -> Option<BlendState> {
    Some(BlendState::new(
        Equation::Add,
        BlendFactor::One,
        BlendFactor::OneMinusValue(BlendValue::SourceAlpha),
    ))
}

pub fn index_buffer(context: &mut GlContext, indices: &[u32]) -> BufferId {
    context.new_buffer(
        BufferType::IndexBuffer,
        BufferUsage::Immutable,
        BufferSource::slice(indices),
    )
}

/// A vertex buffer that is refilled, and grows to fit.
#[derive(Default)]
pub struct Stream(Option<BufferId>);

impl Stream {
    pub fn fill<T>(&mut self, context: &mut GlContext, items: &[T]) -> BufferId {
        let roomy = self.0.filter(|&buffer| context.buffer_size(buffer) >= size_of_val(items));
        let buffer = roomy.unwrap_or_else(|| {
            self.0.into_iter().for_each(|old| context.delete_buffer(old));
            let room = BufferSource::empty::<T>(items.len().next_power_of_two());
            context.new_buffer(BufferType::VertexBuffer, BufferUsage::Stream, room)
        });
        context.buffer_update(buffer, BufferSource::slice(items));
        *self.0.insert(buffer)
    }
}
