//! Sprites, blended from far to near.
//!
//! Points are by far the cheapest way to draw them, but drivers limit a point's size. So the ranges
//! that hold wide sprites are drawn as quads, in their turn and by the same shader.

use std::fmt;
use std::ops::Range;

use glam::{Vec3, vec3};
use miniquad::{
    BlendFactor, BlendState, BlendValue, BufferId, BufferLayout, Comparison, Equation, Pipeline,
    PipelineParams, PrimitiveType, RenderingBackend, TextureId, UniformsSource, VertexAttribute,
    VertexFormat,
};
use smallvec::SmallVec;

use super::atlas::Atlas;
use super::gl::{CAN_MASK_DEPTH, Driver};
use super::shader::{DriverError, Program, Uniforms, open_driver};
use super::stream::{Stream, index_buffer, vertex_buffer};
use crate::{RichBubbleInstance, Sprite, SpriteOptions, Sprites, Viewpoint};

/// The sprites in one vertex buffer. Quads are few enough for 16-bit indices, which every driver has.
/// WebGL reserves the last such index.
const POINTS_PER_BUFFER: usize = 1 << 19;
const QUADS_PER_BUFFER: usize = (1 << 14) - 1;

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
struct Batch {
    primitive: Primitive,
    buffer: BufferId,
    /// The sprites to draw, counted within the buffer.
    range: Range<usize>,
}

/// The GL objects that renderers share.
#[derive(Clone, Copy)]
struct Pipelines {
    driver: Driver,
    setting: Setting,
    /// For points and for quads. Those that read an atlas are compiled when the first is given.
    plain: [Pipeline; 2],
    with_atlas: Option<[Pipeline; 2]>,
    atlas: Option<Atlas>,
    corners: BufferId,
    quad_indices: BufferId,
}

#[repr(C)]
struct BubbleUniforms {
    water: Uniforms,
    viewport_corner: Vec3,
    atlas_grid: Vec3,
}

/// Draws bubbles into a pass of yours.
///
/// ```no_run
/// # use wakeline::render::{BubbleRenderer, miniquad::RenderingBackend};
/// # use wakeline::{Sim, SpriteOptions, Sprites, Viewpoint};
/// # fn frame(context: &mut dyn RenderingBackend, sim: &Sim, view: Viewpoint) -> Result<(), Box<dyn std::error::Error>> {
/// let (mut renderer, mut sprites) = (BubbleRenderer::new(context)?, Sprites::new());
///
/// // In each frame, with your pass open and your solid things drawn:
/// sim.pack_sprites(&SpriteOptions::new(view, (1280, 720)), &mut sprites)?;
/// renderer.draw_sprites(context, &view, (1280, 720), &sprites);
/// # Ok(()) }
/// ```
pub struct BubbleRenderer {
    pipelines: Pipelines,
    batches: Vec<Batch>,
    point_streams: Vec<Stream>,
    quad_streams: Vec<Stream>,
    /// The sprites of one buffer of quads, once for each corner.
    quad_vertices: Vec<[Sprite; 4]>,
    /// The sprites that [`draw`](Self::draw) makes.
    own_sprites: Option<Box<Sprites>>,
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

    /// Gives it the pictures for bubbles that have a [`tile`](crate::Emitter::tile), or with `None` takes
    /// them away. With no atlas, such bubbles are drawn as their `look`.
    pub fn set_atlas(
        &mut self,
        context: &mut dyn RenderingBackend,
        atlas: impl Into<Option<Atlas>>,
    ) -> Result<(), DriverError> {
        let atlas = atlas.into();
        let Pipelines { driver, setting, with_atlas, .. } = &mut self.pipelines;
        if atlas.is_some() && with_atlas.is_none() {
            *with_atlas = Some(pipelines(context, *driver, *setting, true)?);
        }
        self.pipelines.atlas = atlas;
        Ok(())
    }

    /// Draws `sprites` into the pass in progress, whose viewport is `size` pixels. The view and the
    /// size are those that they were packed for.
    ///
    /// They are hidden by what the pass's depth buffer holds, which must have been drawn with
    /// [`view.projection()`](Viewpoint::projection). They leave it as it was, except in a browser,
    /// where miniquad cannot: draw them last there.
    pub fn draw_sprites(
        &mut self,
        context: &mut dyn RenderingBackend,
        view: &Viewpoint,
        size: (u32, u32),
        sprites: &Sprites,
    ) {
        self.upload(context, sprites);
        self.draw_uploaded(context, &Uniforms::clear_water(view, size), None);
    }

    /// [`draw_sprites`](Self::draw_sprites) for instances that you have packed, changed or made. It
    /// lights and sorts them first, and draws nothing if the view or the size is not valid.
    ///
    /// Pass on the packing's `kept_share`: mist then stands for the bubbles that a budget left out.
    pub fn draw(
        &mut self,
        context: &mut dyn RenderingBackend,
        view: &Viewpoint,
        size: (u32, u32),
        bubbles: &[RichBubbleInstance],
        kept_share: f32,
    ) {
        let kept_share = if kept_share > 0.0 { kept_share.clamp(1e-9, 1.0) } else { 1.0 };
        let mut sprites = self.own_sprites.take().unwrap_or_default();
        if sprites.pack_instances(&SpriteOptions::new(*view, size), bubbles, kept_share).is_ok() {
            self.draw_sprites(context, view, size, &sprites);
        }
        self.own_sprites = Some(sprites);
    }

    pub(super) fn among(
        context: &mut dyn RenderingBackend,
        setting: Setting,
    ) -> Result<Self, DriverError> {
        let driver = open_driver(context)?;
        let corners =
            [[-1.0_f32, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]].repeat(QUADS_PER_BUFFER);
        let quads = 0..QUADS_PER_BUFFER as u16;
        let indices: Vec<u16> =
            quads.flat_map(|quad| [0, 1, 2, 2, 1, 3].map(|corner| 4 * quad + corner)).collect();
        Ok(Self::with(Pipelines {
            driver,
            setting,
            plain: pipelines(context, driver, setting, false)?,
            with_atlas: None,
            atlas: None,
            corners: vertex_buffer(context, &corners),
            quad_indices: index_buffer(context, &indices),
        }))
    }

    /// Another renderer with the same shaders, and buffers of its own.
    pub(super) fn share(&self) -> Self {
        Self::with(self.pipelines)
    }

    fn with(pipelines: Pipelines) -> Self {
        Self {
            pipelines,
            batches: Vec::new(),
            point_streams: Vec::new(),
            quad_streams: Vec::new(),
            quad_vertices: Vec::new(),
            own_sprites: None,
        }
    }

    pub(super) fn upload(&mut self, context: &mut dyn RenderingBackend, sprites: &Sprites) {
        let Self { pipelines, batches, point_streams, quad_streams, quad_vertices, .. } = self;
        let all = 0..sprites.len();
        let has_points = pipelines.driver.largest_point >= Sprite::LARGEST_POINT;
        let wide_ranges =
            if has_points { sprites.wide_ranges() } else { std::slice::from_ref(&all) };
        let mut quad_buffers = 0;
        batches.clear();
        for (number, some) in sprites.chunks(POINTS_PER_BUFFER).enumerate() {
            let points = nth_stream(point_streams, number).fill(context, some);
            let in_buffer =
                |index: usize| index.saturating_sub(number * POINTS_PER_BUFFER).min(some.len());
            let mut next = 0;
            for wide in wide_ranges {
                batches.push(Batch {
                    primitive: Primitive::Points,
                    buffer: points,
                    range: next..in_buffer(wide.start),
                });
                next = in_buffer(wide.end);
                for quads in some[in_buffer(wide.start)..next].chunks(QUADS_PER_BUFFER) {
                    quad_vertices.clear();
                    quad_vertices.extend(quads.iter().map(|&sprite| [sprite; 4]));
                    let buffer =
                        nth_stream(quad_streams, quad_buffers).fill(context, quad_vertices);
                    batches.push(Batch {
                        primitive: Primitive::Quads,
                        buffer,
                        range: 0..quads.len(),
                    });
                    quad_buffers += 1;
                }
            }
            batches.push(Batch {
                primitive: Primitive::Points,
                buffer: points,
                range: next..some.len(),
            });
        }
        batches.retain(|batch| !batch.range.is_empty());
    }

    /// `distances` is the scene's distance map, in [`Setting::Scene`].
    pub(super) fn draw_uploaded(
        &self,
        context: &mut dyn RenderingBackend,
        water: &Uniforms,
        distances: Option<TextureId>,
    ) {
        let Pipelines { driver, plain, with_atlas, atlas, corners, quad_indices, .. } =
            self.pipelines;
        let [points, quads] = atlas.and(with_atlas).unwrap_or(plain);
        let textures: SmallVec<[_; 2]> =
            distances.into_iter().chain(atlas.map(|atlas| atlas.texture)).collect();
        // Only desktop points need it, and in a browser asking would stall.
        let [x, y] = if driver.is_embedded { [0; 2] } else { driver.viewport_corner() };
        let uniforms = BubbleUniforms {
            water: *water,
            viewport_corner: vec3(x as f32, y as f32, 0.0),
            atlas_grid: atlas.as_ref().map_or(Vec3::ZERO, Atlas::grid),
        };
        driver.write_depth(false);
        for Batch { primitive, buffer, range } in &self.batches {
            context.apply_pipeline(if *primitive == Primitive::Points { &points } else { &quads });
            context.apply_bindings_from_slice(&[*buffer, corners], quad_indices, &textures);
            context.apply_uniforms(UniformsSource::table(&uniforms));
            match primitive {
                Primitive::Points => driver.draw_points(range.clone()),
                Primitive::Quads => context.draw(0, 6 * range.len() as i32, 1),
            }
        }
        driver.write_depth(true);
    }
}

fn nth_stream(streams: &mut Vec<Stream>, number: usize) -> &mut Stream {
    streams.resize_with(streams.len().max(number + 1), Stream::default);
    &mut streams[number]
}

fn pipelines(
    context: &mut dyn RenderingBackend,
    driver: Driver,
    setting: Setting,
    has_atlas: bool,
) -> Result<[Pipeline; 2], DriverError> {
    let mut build = |primitive| pipeline(context, driver, primitive, setting, has_atlas);
    Ok([build(Primitive::Points)?, build(Primitive::Quads)?])
}

fn pipeline(
    context: &mut dyn RenderingBackend,
    driver: Driver,
    primitive: Primitive,
    setting: Setting,
    has_atlas: bool,
) -> Result<Pipeline, DriverError> {
    let are_quads = primitive == Primitive::Quads;
    // Where the depth buffer cannot be tested without writing it, the distance map does its job.
    let is_hidden_by_map = setting == Setting::Scene && !CAN_MASK_DEPTH;
    let switches = [
        ("QUADS", are_quads),
        ("POINT_COORD", driver.is_embedded && !are_quads),
        ("SOFT", setting == Setting::Scene),
        ("ATLAS", has_atlas),
        ("HIDDEN_BY_MAP", is_hidden_by_map),
    ];
    let defines =
        switches.iter().filter(|(_, on)| *on).map(|(name, _)| format!("#define {name}\n"));
    let constants = [
        ("OPACITY", Sprite::OPACITY),
        ("LEAST_RADIUS", Sprite::LEAST_RADIUS),
        ("LARGEST_POINT", Sprite::LARGEST_POINT),
    ];
    let constants = constants.map(|(name, value)| format!("const float {name} = {value:?};\n"));
    let of_sprite = [
        ("position", VertexFormat::Float3),
        ("radius", VertexFormat::Float1),
        ("color", VertexFormat::Byte4),
        ("weight", VertexFormat::Float1),
        ("streak_crowding_glow", VertexFormat::Byte4),
        ("seed_look_tile", VertexFormat::Byte4),
    ];
    let mut attributes = of_sprite.map(|(name, form)| VertexAttribute::new(name, form)).to_vec();
    attributes
        .extend(are_quads.then(|| VertexAttribute::with_buffer("corner", VertexFormat::Float2, 1)));
    let covering = BlendFactor::OneMinusValue(BlendValue::SourceAlpha);
    Program {
        source: include_str!("../../shaders/bubble.glsl"),
        preamble: &defines.chain(constants).collect::<String>(),
        vectors: &["viewport_corner", "atlas_grid"],
        images: &["distance_map", "atlas"]
            [usize::from(setting == Setting::Bare)..1 + usize::from(has_atlas)],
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
    }
    .build(context)
}
