//! Flat drawing over the scene: boxes, strokes and text.

use std::convert::Infallible;

use embedded_graphics::image::ImageDrawable;
use embedded_graphics::mono_font::MonoFont;
use embedded_graphics::pixelcolor::BinaryColor;
use embedded_graphics::prelude::{DrawTarget, OriginDimensions, Pixel, Size};
use miniquad::{
    BlendFactor, BlendState, BlendValue, BufferId, BufferLayout, BufferSource, BufferType,
    BufferUsage, Equation, FilterMode, GlContext, MipmapFilterMode, Pipeline, PipelineParams,
    RenderingBackend, ShaderMeta, ShaderSource, TextureId, UniformBlockLayout, VertexAttribute,
    VertexFormat,
};
use wakeline::glam::{Vec2, vec2};

use crate::failure::{Failure, Outcome};

/// The most quads in one draw call.
const MOST_QUADS: usize = 4096;

/// A premultiplied colour. With an alpha of 0 it is added to the picture.
pub type Color = [f32; 4];

#[derive(Clone, Copy)]
#[repr(C)]
struct Corner {
    position: Vec2,
    uv: Vec2,
    color: Color,
}

/// Draws flat shapes. Positions are in pixels from the top left of the viewport.
pub struct Canvas {
    pipeline: Pipeline,
    indices: BufferId,
    /// These are filled in turn, because writing to a buffer that the GPU has yet to read stalls
    /// the CPU.
    buffers: [BufferId; 3],
    font: &'static MonoFont<'static>,
    glyphs: TextureId,
    size: Vec2,
    quads: Vec<[Corner; 4]>,
}

impl Canvas {
    pub fn new(
        context: &mut GlContext,
        font: &'static MonoFont<'static>,
        filter: FilterMode,
    ) -> Outcome<Self> {
        let indices: Vec<u16> = (0..MOST_QUADS as u16)
            .flat_map(|quad| [0, 1, 2, 2, 1, 3].map(|corner| 4 * quad + corner))
            .collect();
        let indices = BufferSource::slice(&indices);
        let room = || BufferSource::empty::<[Corner; 4]>(MOST_QUADS);
        let size = font.image.size();
        let mut sheet = Sheet { size, texels: vec![[0; 4]; (size.width * size.height) as usize] };
        let Ok(()) = font.image.draw(&mut sheet);
        let texels = sheet.texels.as_flattened();
        let glyphs = context.new_texture_from_rgba8(size.width as u16, size.height as u16, texels);
        context.texture_set_filter(glyphs, filter, MipmapFilterMode::None);
        Ok(Self {
            pipeline: pipeline(context)?,
            indices: context.new_buffer(BufferType::IndexBuffer, BufferUsage::Immutable, indices),
            buffers: std::array::from_fn(|_| {
                context.new_buffer(BufferType::VertexBuffer, BufferUsage::Stream, room())
            }),
            font,
            glyphs,
            size: Vec2::ONE,
            quads: Vec::new(),
        })
    }

    pub fn begin(&mut self, size: Vec2) {
        self.size = size;
    }

    pub fn glyph_size(&self) -> Vec2 {
        vec2(self.font.character_size.width as f32, self.font.character_size.height as f32)
    }

    fn quad(&mut self, places: [Vec2; 4], uvs: [Vec2; 4], color: Color) {
        let corner = |index: usize| Corner {
            position: (2.0 * places[index] / self.size - 1.0) * vec2(1.0, -1.0),
            uv: uvs[index],
            color,
        };
        self.quads.push([0, 1, 2, 3].map(corner));
    }

    pub fn rectangle(&mut self, at: Vec2, size: Vec2, color: Color) {
        self.quad(corners(at, size), [Vec2::NEG_X; 4], color);
    }

    pub fn stroke(&mut self, from: Vec2, to: Vec2, width: f32, color: Color) {
        let side = (to - from).perp().normalize_or_zero() * width / 2.0;
        let left = vec2(-1.0, -1.0);
        let right = vec2(-1.0, 1.0);
        self.quad(
            [from - side, from + side, to - side, to + side],
            [left, right, left, right],
            color,
        );
    }

    pub fn text(&mut self, at: Vec2, scale: f32, text: &str, color: Color) {
        let glyph = self.glyph_size();
        let sheet = self.font.image.size();
        let columns = sheet.width as usize / glyph.x as usize;
        let sheet = vec2(sheet.width as f32, sheet.height as f32);
        for (place, letter) in text.chars().enumerate().filter(|&(_, letter)| letter != ' ') {
            let index = self.font.glyph_mapping.index(letter);
            let cell = vec2((index % columns) as f32, (index / columns) as f32) * glyph;
            let places = corners(at + Vec2::X * (place as f32 * glyph.x * scale), glyph * scale);
            self.quad(places, corners(cell / sheet, glyph / sheet), color);
        }
    }

    /// Draws all that has been added, in the current viewport.
    pub fn flush(&mut self, context: &mut GlContext) {
        context.apply_pipeline(&self.pipeline);
        for quads in self.quads.chunks(MOST_QUADS) {
            self.buffers.rotate_left(1);
            context.buffer_update(self.buffers[0], BufferSource::slice(quads));
            context.apply_bindings_from_slice(&self.buffers[..1], self.indices, &[self.glyphs]);
            context.draw(0, 6 * quads.len() as i32, 1);
        }
        self.quads.clear();
    }
}

fn pipeline(context: &mut GlContext) -> Outcome<Pipeline> {
    let source = include_str!("../../../../shaders/canvas.glsl");
    let stage = |name| format!("#version 100\n#define {name}\nprecision highp float;\n{source}");
    let uniforms = UniformBlockLayout { uniforms: Vec::new() };
    let shader = context.new_shader(
        ShaderSource::Glsl { vertex: &stage("VERTEX"), fragment: &stage("FRAGMENT") },
        ShaderMeta { images: vec!["image".to_owned()], uniforms },
    );
    let attributes = [
        VertexAttribute::new("position", VertexFormat::Float2),
        VertexAttribute::new("uv", VertexFormat::Float2),
        VertexAttribute::new("color", VertexFormat::Float4),
    ];
    let covering = BlendFactor::OneMinusValue(BlendValue::SourceAlpha);
    let color_blend = Some(BlendState::new(Equation::Add, BlendFactor::One, covering));
    Ok(context.new_pipeline(
        &[BufferLayout::default()],
        &attributes,
        shader.map_err(Failure::running)?,
        PipelineParams { color_blend, ..Default::default() },
    ))
}

fn corners(at: Vec2, size: Vec2) -> [Vec2; 4] {
    [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|corner| at + corner * size)
}

/// A font's glyphs as texels.
struct Sheet {
    size: Size,
    texels: Vec<[u8; 4]>,
}

impl OriginDimensions for Sheet {
    fn size(&self) -> Size {
        self.size
    }
}

impl DrawTarget for Sheet {
    type Color = BinaryColor;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<BinaryColor>>>(
        &mut self,
        pixels: I,
    ) -> Result<(), Infallible> {
        for Pixel(at, _) in pixels.into_iter().filter(|pixel| pixel.1.is_on()) {
            self.texels[at.y as usize * self.size.width as usize + at.x as usize] = [255; 4];
        }
        Ok(())
    }
}
