//! Flat drawing over the scene: boxes, strokes and text.

use std::convert::Infallible;

use embedded_graphics::image::ImageDrawable;
use embedded_graphics::mono_font::MonoFont;
use embedded_graphics::pixelcolor::BinaryColor;
use embedded_graphics::prelude::{DrawTarget, OriginDimensions, Pixel, Size};
use miniquad::{
    BufferId, BufferLayout, GlContext, Pipeline, PipelineParams, RenderingBackend, TextureId,
    VertexAttribute, VertexFormat,
};
use wakeline::glam::{Vec2, vec2};

use super::shader::{Program, Stream, index_buffer, premultiplied};
use crate::failure::Outcome;

const MOST_QUADS: usize = 8192;

/// Premultiplied: with an alpha of 0 it is added to the picture.
pub type Color = [f32; 4];

#[derive(Clone, Copy)]
#[repr(C)]
struct Corner {
    position: Vec2,
    uv: Vec2,
    color: Color,
}

/// Places are in pixels from the top left of its viewport.
pub struct Canvas {
    pipeline: Pipeline,
    indices: BufferId,
    stream: Stream,
    font: &'static MonoFont<'static>,
    glyphs: TextureId,
    size: Vec2,
    quads: Vec<[Corner; 4]>,
}

impl Canvas {
    pub fn new(context: &mut GlContext, font: &'static MonoFont<'static>) -> Outcome<Self> {
        let attributes = [
            ("position", VertexFormat::Float2),
            ("uv", VertexFormat::Float2),
            ("color", VertexFormat::Float4),
        ];
        let program = Program {
            source: include_str!("../../../../shaders/canvas.glsl"),
            images: &["image"],
            buffers: &[BufferLayout::default()],
            attributes: &attributes.map(|(name, format)| VertexAttribute::new(name, format)),
            params: PipelineParams { color_blend: premultiplied(), ..Default::default() },
        };
        let indices: Vec<u32> = (0..MOST_QUADS as u32)
            .flat_map(|quad| [0, 1, 2, 2, 1, 3].map(|corner| 4 * quad + corner))
            .collect();
        let size = font.image.size();
        let mut sheet = Sheet { size, texels: vec![[0; 4]; (size.width * size.height) as usize] };
        let Ok(()) = font.image.draw(&mut sheet);
        Ok(Self {
            pipeline: program.build(context, Vec::new())?,
            indices: index_buffer(context, &indices),
            stream: Stream::default(),
            font,
            glyphs: context.new_texture_from_rgba8(
                size.width as u16,
                size.height as u16,
                sheet.texels.as_flattened(),
            ),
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
        let (left, right) = (vec2(-1.0, -1.0), vec2(-1.0, 1.0));
        self.quad(
            [from - side, from + side, to - side, to + side],
            [left, right, left, right],
            color,
        );
    }

    pub fn text(&mut self, at: Vec2, scale: f32, text: &str, color: Color) {
        let (glyph, sheet) = (self.glyph_size(), self.font.image.size());
        let (columns, sheet) = (
            sheet.width as usize / glyph.x as usize,
            vec2(sheet.width as f32, sheet.height as f32),
        );
        for (place, letter) in text.chars().enumerate().filter(|&(_, letter)| letter != ' ') {
            let index = self.font.glyph_mapping.index(letter);
            let cell = vec2((index % columns) as f32, (index / columns) as f32) * glyph;
            let places = corners(at + Vec2::X * (place as f32 * glyph.x * scale), glyph * scale);
            self.quad(places, corners(cell / sheet, glyph / sheet), color);
        }
    }

    /// Draws all that has been added, in the current viewport.
    pub fn flush(&mut self, context: &mut GlContext) {
        self.flush_with(context, self.glyphs);
    }

    /// Fills the current viewport with a picture that has been rendered.
    pub fn copy(&mut self, context: &mut GlContext, picture: TextureId) {
        self.quad(corners(Vec2::ZERO, self.size), corners(Vec2::Y, vec2(1.0, -1.0)), [1.0; 4]);
        self.flush_with(context, picture);
    }

    fn flush_with(&mut self, context: &mut GlContext, image: TextureId) {
        context.apply_pipeline(&self.pipeline);
        for quads in self.quads.chunks(MOST_QUADS) {
            let buffer = self.stream.fill(context, quads);
            context.apply_bindings_from_slice(&[buffer], self.indices, &[image]);
            context.draw(0, 6 * quads.len() as i32, 1);
        }
        self.quads.clear();
    }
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
