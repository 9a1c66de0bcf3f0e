//! The water all round.

use miniquad::{
    BufferId, BufferLayout, Comparison, GlContext, Pipeline, PipelineParams, RenderingBackend,
    TextureId, UniformsSource, VertexAttribute, VertexFormat,
};

use super::shader::{Program, Stream, Uniforms, index_buffer};
use crate::failure::Outcome;

pub struct Dome {
    pipeline: Pipeline,
    corners: BufferId,
    indices: BufferId,
}

impl Dome {
    pub fn new(context: &mut GlContext) -> Outcome<Self> {
        let program = Program {
            source: include_str!("../../../../shaders/dome.glsl"),
            images: &["caustic_map"],
            buffers: &[BufferLayout::default()],
            attributes: &[VertexAttribute::new("corner", VertexFormat::Float2)],
            params: PipelineParams {
                depth_test: Comparison::LessOrEqual,
                depth_write: true,
                ..Default::default()
            },
        };
        let corners = Stream::default()
            .fill(context, &[[-1.0_f32, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]]);
        Ok(Self {
            pipeline: program.in_water(context)?,
            corners,
            indices: index_buffer(context, &[0, 1, 2, 2, 1, 3]),
        })
    }

    /// Call it after the solids, so that it shades only what they left.
    pub fn draw(&self, context: &mut GlContext, uniforms: &Uniforms, caustics: TextureId) {
        context.apply_pipeline(&self.pipeline);
        context.apply_bindings_from_slice(&[self.corners], self.indices, &[caustics]);
        context.apply_uniforms(UniformsSource::table(uniforms));
        context.draw(0, 6, 1);
    }
}
