//! The panels of figures and keys.

use miniquad::GlContext;
use wakeline::glam::{Vec2, vec2};

use super::canvas::{Canvas, Color};

const PAPER: Color = [0.0, 0.02, 0.04, 0.55];
const INK: Color = [0.85, 0.93, 0.96, 1.0];
const WARNING: Color = [1.0, 0.75, 0.25, 1.0];
const GRAPH_TOP_MS: f32 = 50.0;
const GRAPH_HEIGHT: f32 = 50.0;
pub const GRAPH_FRAMES: usize = 140;

/// The parts of a frame, and their colours.
pub const PARTS: [(&str, Color); 6] = [
    ("simulate", [0.3, 0.85, 0.5, 1.0]),
    ("pack", [0.95, 0.85, 0.3, 1.0]),
    ("upload", [0.95, 0.55, 0.25, 1.0]),
    ("draw", [0.9, 0.45, 0.7, 1.0]),
    ("gpu", [0.4, 0.65, 1.0, 1.0]),
    ("wait", [0.55, 0.6, 0.65, 1.0]),
];

/// The milliseconds of each of [`PARTS`].
pub type Split = [f64; PARTS.len()];

#[derive(Default)]
pub struct Overlay {
    pub lines: Vec<String>,
    pub warnings: Vec<String>,
    /// `None` for a part that was not measured.
    pub split: [Option<f64>; PARTS.len()],
    /// Oldest first.
    pub history: Vec<Split>,
    pub keys: Vec<String>,
}

impl Overlay {
    pub fn draw(&self, canvas: &mut Canvas, context: &mut GlContext, size: (u32, u32)) {
        let size = vec2(size.0 as f32, size.1 as f32);
        canvas.begin(size);
        // Whole multiples keep the glyphs crisp.
        let scale = (size.y / 700.0).floor().max(1.0);
        let plain = |lines: &[String], color: Color| {
            lines.iter().map(|line| (line.clone(), color)).collect::<Vec<_>>()
        };
        let parts = PARTS.iter().zip(self.split).filter_map(|((name, color), time)| {
            Some((format!("{name:<9}{:7.2} ms", time?), *color))
        });
        let figures =
            [plain(&self.lines, INK), parts.collect(), plain(&self.warnings, WARNING)].concat();
        let below = panel(canvas, &figures, scale, |_| Vec2::splat(8.0 * scale));
        self.graph(canvas, below, scale);
        let is_beside = |panel: Vec2| size.x - panel.x > 380.0 * scale;
        panel(canvas, &plain(&self.keys, INK), scale, |panel| {
            vec2(
                size.x - panel.x - 8.0 * scale,
                if is_beside(panel) { 8.0 * scale } else { size.y - panel.y },
            )
        });
        canvas.flush(context);
    }

    fn graph(&self, canvas: &mut Canvas, at: Vec2, scale: f32) {
        if self.history.is_empty() {
            return;
        }
        let size = vec2(2.0 * GRAPH_FRAMES as f32, GRAPH_HEIGHT) * scale;
        let height_of = |time: f32| size.y * (time / GRAPH_TOP_MS).min(1.0);
        canvas.rectangle(at, size, PAPER);
        for (frame, split) in self.history.iter().enumerate() {
            let mut total = 0.0;
            for (time, (_, color)) in split.iter().zip(PARTS) {
                let (low, high) = (height_of(total), height_of(total + *time as f32));
                canvas.rectangle(
                    at + vec2(2.0 * scale * frame as f32, size.y - high),
                    vec2(2.0 * scale, high - low),
                    color,
                );
                total += *time as f32;
            }
        }
        canvas.rectangle(
            at + Vec2::Y * (size.y - height_of(1000.0 / 60.0)).floor(),
            vec2(size.x, scale),
            INK,
        );
    }
}

/// Draws lines on paper, placed by its size, and returns its bottom left corner.
fn panel(
    canvas: &mut Canvas,
    lines: &[(String, Color)],
    scale: f32,
    place: impl Fn(Vec2) -> Vec2,
) -> Vec2 {
    let (glyph, padding) = (canvas.glyph_size() * scale, Vec2::splat(5.0 * scale));
    let Some(columns) = lines.iter().map(|line| line.0.chars().count()).max() else {
        return Vec2::ZERO;
    };
    let size = glyph * vec2(columns as f32, lines.len() as f32) + 2.0 * padding;
    let at = place(size);
    canvas.rectangle(at, size, PAPER);
    for (row, (line, color)) in lines.iter().enumerate() {
        canvas.text(at + padding + Vec2::Y * (row as f32 * glyph.y), scale, line, *color);
    }
    at + Vec2::Y * size.y
}
