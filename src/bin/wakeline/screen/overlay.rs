//! The panels of figures and keys.

use wakeline::glam::{Vec2, vec2};

use super::canvas::{Canvas, Color};
use super::{Framing, Inset};

const PAPER: Color = [0.0, 0.02, 0.04, 0.55];
const INK: Color = [0.85, 0.93, 0.96, 1.0];
const WARNING: Color = [1.0, 0.75, 0.25, 1.0];
const ALARM: Color = [0.3, 0.02, 0.02, 0.9];
/// A longer message is cut to this many lines.
const MOST_ERROR_LINES: usize = 12;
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
    /// Why the scene's file could not be reloaded.
    pub error: Option<String>,
}

/// Where the list of keys is, in pixels from the top left.
#[derive(Clone, Copy, Default)]
pub struct KeyPanel {
    first_row: Vec2,
    row_size: Vec2,
}

impl KeyPanel {
    /// The row at a place. It may be past the last.
    pub fn row_at(&self, place: Vec2) -> Option<usize> {
        let rows = (place - self.first_row) / self.row_size;
        ((0.0..1.0).contains(&rows.x) && rows.y >= 0.0).then_some(rows.y as usize)
    }
}

#[derive(Clone)]
struct Line {
    text: String,
    color: Color,
}

fn lines_in(color: Color, texts: &[String]) -> Vec<Line> {
    texts.iter().map(|text| Line { text: text.clone(), color }).collect()
}

impl Overlay {
    pub fn draw(&self, canvas: &mut Canvas, framing: &Framing, pixel_density: f32) -> KeyPanel {
        let size = vec2(framing.shot.size.0 as f32, framing.shot.size.1 as f32);
        canvas.begin(size);
        // Whole multiples keep the glyphs crisp.
        let scale = (size.y / 700.0).floor().max(pixel_density.round()).max(1.0);
        let mut panels = Panels { canvas, scale, size };
        framing.insets.iter().for_each(|inset| panels.frame(inset));

        let parts = PARTS.iter().zip(self.split).filter_map(|(&(name, color), time)| {
            Some(Line { text: format!("{name:<9}{:7.2} ms", time?), color })
        });
        let figures =
            [lines_in(INK, &self.lines), parts.collect(), lines_in(WARNING, &self.warnings)]
                .concat();
        let margin = Vec2::splat(8.0 * scale);
        panels.panel(margin, &figures, PAPER);
        let figures = panels.size_of(&figures);
        self.graph(panels.canvas, margin + Vec2::Y * figures.y, scale);

        let keys = lines_in(INK, &self.keys);
        let taken = panels.size_of(&keys);
        let is_beside = taken.x + figures.x + 2.0 * margin.x < size.x;
        let top = if is_beside { margin.y } else { size.y - taken.y };
        let corner = vec2(size.x - taken.x - margin.x, top);
        panels.panel(corner, &keys, PAPER);
        if let Some(error) = &self.error {
            panels.alarm(error);
        }
        KeyPanel { first_row: corner + panels.padding(), row_size: taken.with_y(panels.glyph().y) }
    }

    fn graph(&self, canvas: &mut Canvas, at: Vec2, scale: f32) {
        if self.history.is_empty() {
            return;
        }
        let size = vec2(2.0 * GRAPH_FRAMES as f32, GRAPH_HEIGHT) * scale;
        let top = graph_top(&self.history);
        let height_of = |time: f32| size.y * (time / top).min(1.0);
        canvas.rectangle(at, size, PAPER);
        for (frame, split) in self.history.iter().enumerate() {
            let mut total = 0.0;
            for (time, (_, color)) in split.iter().zip(PARTS) {
                let low = height_of(total);
                let high = height_of(total + *time as f32);
                canvas.rectangle(
                    at + vec2(2.0 * scale * frame as f32, size.y - high),
                    vec2(2.0 * scale, high - low),
                    color,
                );
                total += *time as f32;
            }
        }
        let at_60_hz = 1000.0 / 60.0;
        if at_60_hz < top {
            let line = at + Vec2::Y * (size.y - height_of(at_60_hz)).floor();
            canvas.rectangle(line, vec2(size.x, scale), INK);
        }
        canvas.text(at + vec2(size.x + 3.0 * scale, 0.0), scale, &format!("{top} ms"), INK);
    }
}

/// The round number of milliseconds that has room for all but the rare longest frames.
fn graph_top(history: &[Split]) -> f32 {
    let mut frames: Vec<f64> = history.iter().map(|split| split.iter().sum()).collect();
    frames.sort_unstable_by(f64::total_cmp);
    let long = frames.get(frames.len() * 19 / 20).map_or(0.0, |&frame| frame as f32);
    let round = (0..7).flat_map(|power| [1.0, 2.0, 5.0].map(|first| first * 10_f32.powi(power)));
    round.into_iter().find(|&top| top > 1.1 * long).unwrap_or(long)
}

struct Panels<'a> {
    canvas: &'a mut Canvas,
    scale: f32,
    /// The size of the picture.
    size: Vec2,
}

impl Panels<'_> {
    fn glyph(&self) -> Vec2 {
        self.canvas.glyph_size() * self.scale
    }

    fn padding(&self) -> Vec2 {
        Vec2::splat(5.0 * self.scale)
    }

    fn size_of(&self, lines: &[Line]) -> Vec2 {
        let columns = lines.iter().map(|line| line.text.chars().count()).max();
        columns.map_or(Vec2::ZERO, |columns| {
            self.glyph() * vec2(columns as f32, lines.len() as f32) + 2.0 * self.padding()
        })
    }

    fn panel(&mut self, at: Vec2, lines: &[Line], paper: Color) {
        self.canvas.rectangle(at, self.size_of(lines), paper);
        for (row, line) in lines.iter().enumerate() {
            let place = at + self.padding() + Vec2::Y * (row as f32 * self.glyph().y);
            self.canvas.text(place, self.scale, &line.text, line.color);
        }
    }

    /// A message in the middle of the picture, broken to its width.
    fn alarm(&mut self, message: &str) {
        let columns = ((0.9 * self.size.x / self.glyph().x) as usize).clamp(1, 100);
        let letters: Vec<char> = message.chars().collect();
        let rows = letters.chunks(columns).take(MOST_ERROR_LINES).map(String::from_iter);
        let lines = lines_in([1.0; 4], &rows.collect::<Vec<_>>());
        self.panel(((self.size - self.size_of(&lines)) / 2.0).floor(), &lines, ALARM);
    }

    /// An inset's border and name.
    fn frame(&mut self, inset: &Inset) {
        let (x, y) = inset.shot.corner;
        let (width, height) = inset.shot.size;
        let size = vec2(width as f32, height as f32);
        let thickness = self.scale;
        let at = vec2(x as f32, self.size.y - y as f32 - size.y);
        for side in [0.0, 1.0] {
            let far = side * (size - thickness);
            self.canvas.rectangle(at + Vec2::X * far, size.with_x(thickness), INK);
            self.canvas.rectangle(at + Vec2::Y * far, size.with_y(thickness), INK);
        }
        let room = ((size.x - 2.0 * self.padding().x) / self.glyph().x) as usize;
        let name = Line { text: inset.name.chars().take(room).collect(), color: INK };
        // The name would hide too much of a tiny inset.
        if size.y > 4.0 * self.glyph().y {
            self.panel(at + thickness, &[name], PAPER);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_graph_scales_to_its_frames_and_not_to_one_stall() {
        for (frame, top) in [(0.7, 1.0), (16.7, 20.0), (36.0, 50.0), (400.0, 500.0)] {
            let mut history = vec![[frame, 0.0, 0.0, 0.0, 0.0, 0.0]; GRAPH_FRAMES];
            history[9][0] = 3000.0;
            assert_eq!(graph_top(&history), top);
        }
    }
}
