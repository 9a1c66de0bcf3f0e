//! The bubbles: the library's packed buffer, drawn as points.

use miniquad::{
    BufferId, BufferLayout, Comparison, GlContext, Pipeline, PipelineParams, PrimitiveType,
    RenderingBackend, UniformsSource, VertexAttribute, VertexFormat,
};
use wakeline::{BubbleInstance, Sim};

use super::gl::Gl;
use super::shader::{Program, Stream, Uniforms, VISIBILITY, index_buffer, premultiplied};
use super::shot::{Layer, Shot};
use crate::failure::Outcome;

/// miniquad draws only through indices; drawing in runs keeps those few.
const RUN: usize = 1 << 18;

pub struct Bubbles {
    pipeline: Pipeline,
    indices: BufferId,
    streams: Vec<Stream>,
    runs: Vec<(BufferId, i32)>,
    pub instances: Vec<BubbleInstance>,
    /// Before thinning.
    pub in_view: usize,
}

impl Bubbles {
    pub fn new(context: &mut GlContext) -> Outcome<Self> {
        let attributes = [
            ("position", VertexFormat::Float3),
            ("radius", VertexFormat::Float1),
            ("color", VertexFormat::Byte4),
        ];
        let params = PipelineParams {
            primitive_type: PrimitiveType::Points,
            depth_test: Comparison::Less,
            depth_write: true,
            color_blend: premultiplied(),
            ..Default::default()
        };
        let program = Program {
            source: include_str!("../../../../shaders/bubble.glsl"),
            images: &[],
            buffers: &[BufferLayout::default()],
            attributes: &attributes.map(|(name, format)| VertexAttribute::new(name, format)),
            params,
        };
        let indices = index_buffer(context, &(0..RUN as u32).collect::<Vec<_>>());
        let (streams, runs, instances) = Default::default();
        Ok(Self {
            pipeline: program.in_water(context)?,
            indices,
            streams,
            runs,
            instances,
            in_view: 0,
        })
    }

    pub fn upload(&mut self, context: &mut GlContext) {
        self.streams.resize_with(
            self.streams.len().max(self.instances.len().div_ceil(RUN)),
            Stream::default,
        );
        let runs = self.instances.chunks(RUN).zip(&mut self.streams);
        self.runs.clear();
        self.runs.extend(runs.map(|(run, stream)| (stream.fill(context, run), run.len() as i32)));
    }

    pub fn pack(&mut self, sim: &Sim, shot: &Shot) -> Outcome {
        let mut view = shot.view;
        if shot.shows(Layer::Fog) {
            view.far = view.far.min(VISIBILITY);
        }
        if shot.shows(Layer::Bubbles) {
            self.in_view = sim.pack_bubbles_within(
                &view,
                shot.look.draw_budget.unwrap_or(usize::MAX),
                &mut self.instances,
            )?;
        } else {
            (self.in_view, self.instances) = Default::default();
        }
        Ok(())
    }

    pub fn draw(&self, gl: &mut Gl, uniforms: &Uniforms) {
        gl.context.apply_pipeline(&self.pipeline);
        gl.context.apply_uniforms(UniformsSource::table(uniforms));
        gl.write_depth(false);
        for &(buffer, count) in &self.runs {
            gl.context.apply_bindings_from_slice(&[buffer], self.indices, &[]);
            gl.context.draw(0, count, 1);
        }
        gl.write_depth(true);
    }
}
