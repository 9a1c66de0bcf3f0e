//! What fills a whole viewport: the water all round, the shafts of light, or a copy of a picture.

use miniquad::{
    BufferId, BufferLayout, Pipeline, PipelineParams, RenderingBackend, TextureId, UniformsSource,
    VertexAttribute, VertexFormat,
};

use super::shader::{DriverError, Program, Uniforms};
use super::stream::{index_buffer, vertex_buffer};

#[derive(Clone, Copy)]
pub struct Backdrop {
    pipeline: Pipeline,
    corners: BufferId,
    indices: BufferId,
}

impl Backdrop {
    /// The shafts of light, whose image is their pattern.
    pub fn shafts(context: &mut dyn RenderingBackend) -> Result<Self, DriverError> {
        let source = include_str!("../../shaders/shafts.glsl");
        Self::new(context, source, "", &["pattern"], Default::default())
    }

    pub fn copy(context: &mut dyn RenderingBackend) -> Result<Self, DriverError> {
        Self::new(
            context,
            include_str!("../../shaders/copy.glsl"),
            "",
            &["picture"],
            Default::default(),
        )
    }

    pub fn new(
        context: &mut dyn RenderingBackend,
        source: &str,
        preamble: &str,
        images: &[&str],
        params: PipelineParams,
    ) -> Result<Self, DriverError> {
        let program = Program {
            source,
            preamble,
            vectors: &[],
            images,
            buffers: &[BufferLayout::default()],
            attributes: &[VertexAttribute::new("corner", VertexFormat::Float2)],
            params,
        };
        let corners = [[-1.0_f32, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]];
        Ok(Self {
            pipeline: program.build(context)?,
            corners: vertex_buffer(context, &corners),
            indices: index_buffer(context, &[0, 1, 2, 2, 1, 3]),
        })
    }

    pub fn draw(
        &self,
        context: &mut dyn RenderingBackend,
        uniforms: &Uniforms,
        images: &[TextureId],
    ) {
        context.apply_pipeline(&self.pipeline);
        context.apply_bindings_from_slice(&[self.corners], self.indices, images);
        context.apply_uniforms(UniformsSource::table(uniforms));
        context.draw(0, 6, 1);
    }
}
