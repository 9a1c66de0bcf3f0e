//! The open water, and the surface or the glitter overhead.
//!
//! A software driver runs both sides of a branch. So what is overhead has shaders of its own, which
//! draw only the rows of the picture that can show it.

use miniquad::{Comparison, PipelineParams, RenderingBackend, TextureId};

use super::backdrop::Backdrop;
use super::shader::{DriverError, Uniforms, VISIBILITY};

/// The surface is bright, so it fades as if it were only this fraction as far away.
const SURFACE_HAZE: f32 = 0.6;
/// The sine of the lowest angle at which water with no surface glitters.
const LOWEST_GLITTER: f32 = 0.3;
/// The picture is searched for what is overhead on a grid of this many cells a side.
const CELLS: u8 = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Overhead {
    Nothing,
    Glitter,
    Surface,
}

/// A shader for each [`Overhead`].
#[derive(Clone)]
pub struct Dome([Backdrop; 3]);

impl Dome {
    pub fn new(context: &mut dyn RenderingBackend) -> Result<Self, DriverError> {
        let params = PipelineParams {
            depth_test: Comparison::LessOrEqual,
            depth_write: true,
            ..Default::default()
        };
        let mut variant = |name: &str| {
            let preamble = format!(
                "#define {name}\nconst float SURFACE_HAZE = {SURFACE_HAZE:?};\nconst float LOWEST_GLITTER = {LOWEST_GLITTER:?};"
            );
            let source = include_str!("../../shaders/dome.glsl");
            Backdrop::new(context, source, &preamble, &["caustic_map", "shaft_map"], params)
        };
        Ok(Self([variant("NOTHING")?, variant("GLITTER")?, variant("SURFACE")?]))
    }

    /// Draw it after the solids, so that only uncovered pixels are shaded. `images` are the caustics
    /// and the shafts.
    pub fn draw(
        &self,
        context: &mut dyn RenderingBackend,
        uniforms: &Uniforms,
        overhead: Overhead,
        images: &[TextureId],
    ) {
        let lowest = match overhead {
            Overhead::Nothing => 1.0,
            Overhead::Glitter => LOWEST_GLITTER,
            Overhead::Surface => SURFACE_HAZE * uniforms.surface.x / VISIBILITY,
        };
        let width = uniforms.screen.x as i32;
        let height = uniforms.screen.y as i32;
        let split = rows_below(uniforms, lowest);
        for (variant, rows) in [(Overhead::Nothing, 0..split), (overhead, split..height)] {
            if !rows.is_empty() {
                context.apply_scissor_rect(0, rows.start, width, rows.len() as i32);
                self.0[variant as usize].draw(context, uniforms, images);
            }
        }
        context.apply_scissor_rect(0, 0, width, height);
    }
}

/// The rows from the bottom of the picture in which no line of sight rises more steeply than `sine`.
fn rows_below(uniforms: &Uniforms, sine: f32) -> i32 {
    let Uniforms { screen, eye_forward, eye_right, eye_up, .. } = *uniforms;
    let rises = |column: u8, row: u8| {
        let [across, up] = [column, row].map(|cell| f32::from(cell) / f32::from(CELLS) - 0.5);
        let ray = eye_forward * screen.z + eye_right * across * screen.x + eye_up * up * screen.y;
        ray.y > sine * ray.length()
    };
    let first = (0..=CELLS).find(|&row| (0..=CELLS).any(|column| rises(column, row)));
    let clear_cells = first.map_or(CELLS, |row| row.saturating_sub(1));
    (screen.y * f32::from(clear_cells) / f32::from(CELLS)) as i32
}
