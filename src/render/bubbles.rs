//! Packed bubbles, blended from far to near.
//!
//! Points are by far the cheapest way to draw them, but drivers limit a point's size. So the buffer
//! is cut into short stretches, and a stretch that holds a large bubble is drawn as quads, in its
//! turn and by the same shader.

use std::fmt;
use std::ops::Range;

use glam::{Vec3, vec3};
use miniquad::{
    BlendFactor, BlendState, BlendValue, BufferId, BufferLayout, Comparison, Equation, Pipeline,
    PipelineParams, PrimitiveType, RenderingBackend, TextureId, UniformsSource, VertexAttribute,
    VertexFormat,
};
use rayon::prelude::*;

use super::cloud::{CELLS, CloudLight, OPACITY, TEXTURE_SIZE, TILES_ACROSS};
use super::gl::{CAN_MASK_DEPTH, Driver};
use super::shader::{DriverError, Program, Uniforms, open_driver};
use super::stream::{FRAMES_IN_FLIGHT, Stream, index_buffer, vertex_buffer};
use crate::{RichBubbleInstance, Viewpoint};

/// The vertices in one buffer: few enough for 16-bit indices, which every driver has.
const BUFFER: usize = 1 << 15;
/// The bubbles in a stretch.
const STRETCH: usize = 32;
/// In pixels across. It is Apple's limit; keeping to it everywhere gives every driver one picture.
const LARGEST_POINT: f32 = 64.0;
/// A fast bubble is drawn up to this many times as long as it is wide.
const LONGEST_STREAK: f32 = 3.0;
/// The radius of the mist for n bubbles is at most this times √n times the radius of one.
const MIST_SPREAD: f32 = 1.85;

#[derive(Clone, Copy, PartialEq)]
enum Primitive {
    Points,
    Quads,
}

/// What the bubbles are drawn among.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Setting {
    /// A user's pass, of which only the depth buffer is known.
    Bare,
    /// The scene, whose distance map lets bubbles fade where they meet it.
    Scene,
}

/// One draw call.
struct Run {
    primitive: Primitive,
    /// Counted among all the bubbles for points, and among the large ones for quads.
    bubbles: Range<usize>,
}

#[derive(Clone, Copy)]
struct Sprites {
    pipeline: Pipeline,
    indices: BufferId,
}

#[repr(C)]
struct BubbleUniforms {
    water: Uniforms,
    cloud: Vec3,
    viewport_corner: Vec3,
}

/// Draws packed bubbles into a pass of yours, with clouds that shade themselves.
///
/// ```no_run
/// # use wakeline::render::{BubbleRenderer, miniquad::RenderingBackend};
/// # use wakeline::{PackOptions, Sim, Viewpoint};
/// # fn frame(context: &mut dyn RenderingBackend, sim: &Sim, view: Viewpoint) -> Result<(), Box<dyn std::error::Error>> {
/// let (mut renderer, mut bubbles) = (BubbleRenderer::new(context)?, Vec::new());
///
/// // In each frame, with your pass open and your solid things drawn:
/// let packed = sim.pack(&PackOptions::view(view).far_to_near(true), &mut bubbles)?;
/// renderer.draw(context, &view, (1280, 720), &bubbles, packed.kept_share);
/// # Ok(()) }
/// ```
pub struct BubbleRenderer {
    driver: Driver,
    points: Sprites,
    quads: Sprites,
    corners: BufferId,
    light: CloudLight,
    light_maps: Vec<TextureId>,
    /// How many bubbles each one that is drawn stands for.
    weight: f32,
    is_stretch_large: Vec<bool>,
    runs: Vec<Run>,
    /// The large bubbles, once for each corner.
    large: Vec<[RichBubbleInstance; 4]>,
    point_streams: Vec<Stream>,
    quad_streams: Vec<Stream>,
}

impl fmt::Debug for BubbleRenderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BubbleRenderer").finish_non_exhaustive()
    }
}

impl BubbleRenderer {
    /// Compiles the shaders.
    pub fn new(context: &mut dyn RenderingBackend) -> Result<Self, DriverError> {
        Self::among(context, Setting::Bare)
    }

    /// Draws `bubbles` into the pass in progress, whose viewport is `size` pixels.
    ///
    /// Pack them from far to near, and pass on the packing's `kept_share`: mist then stands for the
    /// bubbles that a budget left out. They are hidden by what the pass's depth buffer holds, which
    /// must have been drawn with [`view.projection()`](Viewpoint::projection). They leave it as it
    /// was, except in a browser, where miniquad cannot: draw them last there.
    pub fn draw(
        &mut self,
        context: &mut dyn RenderingBackend,
        view: &Viewpoint,
        size: (u32, u32),
        bubbles: &[RichBubbleInstance],
        kept_share: f32,
    ) {
        let uniforms = Uniforms::clear_water(view, size);
        self.prepare(view, &uniforms, bubbles, kept_share);
        self.upload(context, bubbles);
        self.draw_uploaded(context, &uniforms, None);
    }

    pub(super) fn among(
        context: &mut dyn RenderingBackend,
        setting: Setting,
    ) -> Result<Self, DriverError> {
        let driver = open_driver(context)?;
        let points = Sprites::new(context, driver, Primitive::Points, setting)?;
        let quads = Sprites::new(context, driver, Primitive::Quads, setting)?;
        let corners = [[-1.0_f32, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]].repeat(BUFFER / 4);
        Ok(Self::with(driver, [points, quads], vertex_buffer(context, &corners)))
    }

    /// Another renderer with the same shaders, and buffers of its own.
    pub(super) fn share(&self) -> Self {
        Self::with(self.driver, [self.points, self.quads], self.corners)
    }

    fn with(driver: Driver, [points, quads]: [Sprites; 2], corners: BufferId) -> Self {
        Self {
            driver,
            points,
            quads,
            corners,
            light: CloudLight::new(),
            light_maps: Vec::new(),
            weight: 1.0,
            is_stretch_large: Vec::new(),
            runs: Vec::new(),
            large: Vec::new(),
            point_streams: Vec::new(),
            quad_streams: Vec::new(),
        }
    }

    /// All the work that needs no GL: lighting, and choosing between points and quads.
    pub(super) fn prepare(
        &mut self,
        view: &Viewpoint,
        uniforms: &Uniforms,
        bubbles: &[RichBubbleInstance],
        kept_share: f32,
    ) {
        self.weight = if kept_share > 0.0 { kept_share.recip().clamp(1.0, 1e9) } else { 1.0 };
        let widest = LONGEST_STREAK.max(MIST_SPREAD * self.weight.sqrt());
        // The sprite has a margin of half a pixel all round.
        let largest_slope = 0.5 * (self.driver.largest_point.min(LARGEST_POINT) - 1.0)
            / (widest * uniforms.screen.z);
        let is_large = |bubble: &RichBubbleInstance| {
            let depth = (Vec3::from(bubble.position) - uniforms.eye).dot(uniforms.eye_forward);
            bubble.radius > largest_slope * depth
        };
        let Self { light, weight, is_stretch_large, .. } = self;
        let stretches = bubbles.par_chunks(STRETCH).with_min_len(1024);
        rayon::join(
            || light.update(view, bubbles, *weight),
            || stretches.map(|some| some.iter().any(is_large)).collect_into_vec(is_stretch_large),
        );
        self.plan_runs(bubbles);
    }

    fn plan_runs(&mut self, bubbles: &[RichBubbleInstance]) {
        self.runs.clear();
        self.large.clear();
        for (index, stretch) in bubbles.chunks(STRETCH).enumerate() {
            let (primitive, start) = if self.is_stretch_large[index] {
                self.large.extend(stretch.iter().map(|&bubble| [bubble; 4]));
                (Primitive::Quads, self.large.len() - stretch.len())
            } else {
                (Primitive::Points, index * STRETCH)
            };
            let end = start + stretch.len();
            let starts_buffer = start % primitive.per_buffer() == 0;
            match self.runs.last_mut() {
                Some(run) if run.primitive == primitive && !starts_buffer => run.bubbles.end = end,
                _ => self.runs.push(Run { primitive, bubbles: start..end }),
            }
        }
    }

    /// `bubbles` are those that were prepared.
    pub(super) fn upload(
        &mut self,
        context: &mut dyn RenderingBackend,
        bubbles: &[RichBubbleInstance],
    ) {
        if bubbles.is_empty() {
            return;
        }
        let lists = [
            (&mut self.point_streams, bubbles),
            (&mut self.quad_streams, self.large.as_flattened()),
        ];
        for (streams, vertices) in lists {
            streams
                .resize_with(streams.len().max(vertices.len().div_ceil(BUFFER)), Stream::default);
            for (stream, some) in streams.iter_mut().zip(vertices.chunks(BUFFER)) {
                stream.fill(context, some);
            }
        }
        let texels = self.light.texels.as_flattened();
        let (width, height) = TEXTURE_SIZE;
        if self.light_maps.len() < FRAMES_IN_FLIGHT {
            self.light_maps.push(context.new_texture_from_rgba8(
                width as u16,
                height as u16,
                texels,
            ));
        } else {
            context.texture_update(self.light_maps[0], texels);
            self.light_maps.rotate_left(1);
        }
    }

    /// `distances` is the scene's distance map, in [`Setting::Scene`].
    pub(super) fn draw_uploaded(
        &self,
        context: &mut dyn RenderingBackend,
        water: &Uniforms,
        distances: Option<TextureId>,
    ) {
        let Some(&light_map) = self.light_maps.last() else { return };
        let slicing = self.light.slicing;
        let cloud = vec3(slicing.per_log, slicing.offset, self.weight);
        // Only desktop points need it, and in a browser asking would stall.
        let [x, y] = if self.driver.is_embedded { [0; 2] } else { self.driver.viewport_corner() };
        let viewport_corner = vec3(x as f32, y as f32, 0.0);
        let uniforms = BubbleUniforms { water: *water, cloud, viewport_corner };
        let images = [light_map, distances.unwrap_or(light_map)];
        self.driver.write_depth(false);
        for Run { primitive, bubbles } in &self.runs {
            let (sprites, streams, indices_each) = match primitive {
                Primitive::Points => (self.points, &self.point_streams, 1),
                Primitive::Quads => (self.quads, &self.quad_streams, 6),
            };
            let per_buffer = primitive.per_buffer();
            let Some(buffer) = streams[bubbles.start / per_buffer].latest() else { continue };
            context.apply_pipeline(&sprites.pipeline);
            context.apply_bindings_from_slice(&[buffer, self.corners], sprites.indices, &images);
            context.apply_uniforms(UniformsSource::table(&uniforms));
            let first = (bubbles.start % per_buffer) as i32;
            context.draw(indices_each * first, indices_each * bubbles.len() as i32, 1);
        }
        self.driver.write_depth(true);
    }
}

impl Primitive {
    fn per_buffer(self) -> usize {
        if self == Self::Points { BUFFER } else { BUFFER / 4 }
    }
}

impl Sprites {
    fn new(
        context: &mut dyn RenderingBackend,
        driver: Driver,
        primitive: Primitive,
        setting: Setting,
    ) -> Result<Self, DriverError> {
        let are_quads = primitive == Primitive::Quads;
        // Where the depth buffer cannot be tested without writing it, the distance map does its job.
        let is_hidden_by_map = setting == Setting::Scene && !CAN_MASK_DEPTH;
        let switches = [
            ("QUADS", are_quads),
            ("POINT_COORD", driver.is_embedded && !are_quads),
            ("SOFT", setting == Setting::Scene),
            ("HIDDEN_BY_MAP", is_hidden_by_map),
        ];
        let mut preamble = format!(
            "const vec3 CELLS = vec3({}, {}, {});\nconst float TILES_ACROSS = {TILES_ACROSS}.0;\n\
             const float OPACITY = {OPACITY:?};\nconst float LONGEST_STREAK = {LONGEST_STREAK:?};\n\
             const float MIST_SPREAD = {MIST_SPREAD:?};\n",
            CELLS.x, CELLS.y, CELLS.z
        );
        preamble.extend(
            switches.iter().filter(|(_, on)| *on).map(|(name, _)| format!("#define {name}\n")),
        );

        let of_bubble = [
            ("position", VertexFormat::Float3),
            ("radius", VertexFormat::Float1),
            ("color", VertexFormat::Byte4),
            ("velocity", VertexFormat::Float3),
            ("glow", VertexFormat::Float1),
        ];
        let mut attributes =
            of_bubble.map(|(name, form)| VertexAttribute::new(name, form)).to_vec();
        attributes.extend(
            are_quads.then(|| VertexAttribute::with_buffer("corner", VertexFormat::Float2, 1)),
        );
        let covering = BlendFactor::OneMinusValue(BlendValue::SourceAlpha);
        let program = Program {
            source: include_str!("../../shaders/bubble.glsl"),
            preamble: &preamble,
            vectors: &["cloud", "viewport_corner"],
            images: &["light_map", "distance_map"],
            buffers: &[BufferLayout::default(), BufferLayout::default()],
            attributes: &attributes,
            params: PipelineParams {
                primitive_type: if are_quads {
                    PrimitiveType::Triangles
                } else {
                    PrimitiveType::Points
                },
                depth_test: Comparison::LessOrEqual,
                // To miniquad this means that depth is tested.
                depth_write: !is_hidden_by_map,
                color_blend: Some(BlendState::new(Equation::Add, BlendFactor::One, covering)),
                ..Default::default()
            },
        };
        let sprites = 0..primitive.per_buffer() as u16;
        let indices: Vec<u16> = if are_quads {
            sprites.flat_map(|quad| [0, 1, 2, 2, 1, 3].map(|corner| 4 * quad + corner)).collect()
        } else {
            sprites.collect()
        };
        Ok(Self { pipeline: program.build(context)?, indices: index_buffer(context, &indices) })
    }
}
