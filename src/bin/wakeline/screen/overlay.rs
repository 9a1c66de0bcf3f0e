//! The text over the picture, laid out so that no part covers another.
//!
//! The headline and the hints are stacked down from the top, and the insets and the notices up from the
//! bottom. A sheet of figures or keys gets the room between, in as many columns as it needs.

use wakeline::glam::{Vec2, vec2};

use super::canvas::{Canvas, Color};
use super::graph::{self, GRAPH_SIZE, PARTS, Split};
use super::{Framing, Inset, hud};

const PAPER: Color = [0.0, 0.02, 0.04, 0.55];
const INK: Color = [0.85, 0.93, 0.96, 1.0];
const FAINT: Color = [0.62, 0.76, 0.82, 1.0];
const WARNING: Color = [1.0, 0.75, 0.25, 1.0];
const ALARM: Color = [0.3, 0.02, 0.02, 0.9];
/// A longer message is cut to this many lines.
const MOST_ERROR_LINES: usize = 12;
/// In points: the space round the picture's edge and inside a box, and the width of the figures.
const MARGIN: f32 = 6.0;
const PADDING: f32 = 4.0;
const SHEET_WIDTH: f32 = 348.0;
/// In points: the height of a row that is clicked, and of one that is tapped.
const CLICKED_ROW: f32 = 17.0;
const TAPPED_ROW: f32 = 36.0;

#[derive(Default)]
pub struct Overlay {
    pub headline: Option<String>,
    pub hints: Vec<String>,
    pub notices: Vec<String>,
    /// The sheet of figures: its text, each part of the frame that was measured, and the recent frames.
    pub lines: Vec<String>,
    pub split: [Option<f64>; PARTS.len()],
    pub history: Vec<Split>,
    /// The sheet of keys.
    pub keys: Vec<String>,
    pub is_by_touch: bool,
    /// Why the scene's file could not be reloaded.
    pub error: Option<String>,
}

/// A rectangle, in pixels from the top left.
#[derive(Clone, Copy, Debug)]
pub struct Area {
    corner: Vec2,
    size: Vec2,
}

impl Area {
    pub fn contains(&self, place: Vec2) -> bool {
        (place.cmpge(self.corner) & place.cmplt(self.corner + self.size)).all()
    }
}

/// Pixels to a point of text. Whole multiples keep the glyphs crisp, where the picture is wide enough.
fn text_scale(size: Vec2, pixel_density: f32) -> f32 {
    let wanted = (size.y / 700.0).floor().max(pixel_density.round());
    wanted.min(size.x / (SHEET_WIDTH + 2.0 * MARGIN)).max(1.0)
}

/// Whether an open sheet reaches the HUD in the middle of a picture.
pub fn sheet_reaches_hud((width, height): (u32, u32), pixel_density: f32) -> bool {
    let size = vec2(width as f32, height as f32);
    (size.x - hud::WIDTH * size.y) / 2.0 < (SHEET_WIDTH + MARGIN) * text_scale(size, pixel_density)
}

/// The cells of `count` rows of `wanted` size, down the columns of `room`. Rows are made lower if no more
/// columns fit, and narrower if they would then be under `lowest`.
fn cells(room: Area, count: usize, wanted: Vec2, lowest: f32) -> impl Iterator<Item = Area> {
    let columns_for = |height: f32| count.div_ceil(((room.size.y / height) as usize).max(1));
    let fitting = (room.size.x / wanted.x) as usize;
    let columns = columns_for(wanted.y).min(fitting).max(columns_for(lowest)).max(1);
    let rows = count.div_ceil(columns).max(1);
    let size = wanted.min(room.size / vec2(columns as f32, rows as f32)).floor();
    (0..count).map(move |index| Area {
        corner: room.corner + size * vec2((index / rows) as f32, (index % rows) as f32),
        size,
    })
}

impl Overlay {
    /// Returns the area of each hint, and then of each key.
    pub fn draw(&self, canvas: &mut Canvas, framing: &Framing, pixel_density: f32) -> Vec<Area> {
        let size = vec2(framing.shot.size.0 as f32, framing.shot.size.1 as f32);
        canvas.begin(size);
        let scale = text_scale(size, pixel_density);
        let margin = Vec2::splat(MARGIN * scale).round();
        let insets =
            framing.insets.first().map_or(0, |inset| inset.shot.corner.1 + inset.shot.size.1);
        let room = Area { corner: margin, size: size - 2.0 * margin - vec2(0.0, insets as f32) };
        let mut page = Page { canvas, scale, size, room };
        framing.insets.iter().for_each(|inset| page.frame(inset));

        let line = (CLICKED_ROW * scale).round();
        let row = if self.is_by_touch { (TAPPED_ROW * scale).round() } else { line };
        page.flow_down(self.headline.as_slice(), line, INK);
        let mut areas = page.flow_down(&self.hints, row, FAINT);
        self.notices.iter().rev().for_each(|notice| page.stack_up(notice, line));
        if self.headline.is_some() {
            page.take_from_top(margin.y);
        }
        areas.extend(page.sheet(&in_color(INK, &self.keys), row));
        self.draw_figures(&mut page);
        if let Some(error) = &self.error {
            page.alarm(error);
        }
        areas
    }

    fn draw_figures(&self, page: &mut Page<'_>) {
        let parts = PARTS.iter().zip(self.split).filter_map(|(&(name, color), time)| {
            Some(Line { text: format!("{name:<9}{:7.2} ms", time?), color })
        });
        let lines: Vec<Line> = in_color(INK, &self.lines).into_iter().chain(parts).collect();
        let Some(last) = page.sheet(&lines, page.glyph().y).pop() else { return };
        let corner = last.corner + vec2(0.0, last.size.y);
        let size = vec2(last.size.x, (GRAPH_SIZE.y + 2.0 * PADDING) * page.scale);
        let fits = size.x > GRAPH_SIZE.x * page.scale && page.room.contains(corner + size - 1.0);
        if fits && !self.history.is_empty() {
            page.canvas.rectangle(corner, size, PAPER);
            graph::draw(page.canvas, &self.history, corner + PADDING * page.scale, page.scale, INK);
        }
    }
}

struct Line {
    text: String,
    color: Color,
}

fn in_color(color: Color, texts: &[String]) -> Vec<Line> {
    texts.iter().map(|text| Line { text: text.clone(), color }).collect()
}

/// The picture, and the room in it that is still free.
struct Page<'a> {
    canvas: &'a mut Canvas,
    scale: f32,
    size: Vec2,
    room: Area,
}

impl Page<'_> {
    fn glyph(&self) -> Vec2 {
        self.canvas.glyph_size() * self.scale
    }

    fn width_of(&self, text: &str) -> f32 {
        (text.chars().count() as f32 * self.glyph().x + 2.0 * PADDING * self.scale).ceil()
    }

    fn columns_in(&self, width: f32) -> usize {
        ((width - 2.0 * PADDING * self.scale) / self.glyph().x + 1e-3) as usize
    }

    fn take_from_top(&mut self, height: f32) {
        self.room.corner.y += height;
        self.room.size.y -= height;
    }

    /// One line of text in a box, cut to fit it.
    fn label(&mut self, area: Area, text: &str, ink: Color, paper: Color) {
        let shown: String = text.chars().take(self.columns_in(area.size.x)).collect();
        let inset = vec2(PADDING * self.scale, (area.size.y - self.glyph().y) / 2.0);
        self.canvas.rectangle(area.corner, area.size, paper);
        self.canvas.text((area.corner + inset).floor(), self.scale, &shown, ink);
    }

    /// Sets texts side by side at the top, on as many lines as they need.
    fn flow_down(&mut self, texts: &[String], height: f32, ink: Color) -> Vec<Area> {
        let mut areas = Vec::new();
        let mut used = 0.0;
        for text in texts {
            let width = (self.width_of(text) + self.glyph().x).min(self.room.size.x);
            if used + width > self.room.size.x {
                self.take_from_top(height);
                used = 0.0;
            }
            let area =
                Area { corner: self.room.corner + vec2(used, 0.0), size: vec2(width, height) };
            self.label(area, text, ink, PAPER);
            areas.push(area);
            used += width;
        }
        self.take_from_top(if texts.is_empty() { 0.0 } else { height });
        areas
    }

    /// Sets a notice at the bottom, broken to the picture's width.
    fn stack_up(&mut self, text: &str, height: f32) {
        let letters: Vec<char> = text.chars().collect();
        for row in letters.chunks(self.columns_in(self.room.size.x).max(1)).rev() {
            let row = String::from_iter(row);
            self.room.size.y -= height;
            let corner = self.room.corner + vec2(0.0, self.room.size.y);
            self.label(
                Area { corner, size: vec2(self.width_of(&row), height) },
                &row,
                WARNING,
                PAPER,
            );
        }
    }

    fn sheet(&mut self, lines: &[Line], row_height: f32) -> Vec<Area> {
        let width = lines.iter().map(|line| self.width_of(&line.text)).fold(0.0, f32::max);
        let wanted = vec2(width + self.glyph().x, row_height);
        let areas: Vec<Area> = cells(self.room, lines.len(), wanted, self.glyph().y).collect();
        for (line, &area) in lines.iter().zip(&areas) {
            self.label(area, &line.text, line.color, PAPER);
        }
        areas
    }

    /// A message in the middle of the picture, broken to its width.
    fn alarm(&mut self, message: &str) {
        let letters: Vec<char> = message.chars().collect();
        let columns = self.columns_in(0.93 * self.size.x).clamp(1, 100);
        let rows: Vec<String> =
            letters.chunks(columns).take(MOST_ERROR_LINES).map(String::from_iter).collect();
        let width = rows.first().map_or(0.0, |row| self.width_of(row));
        let size = vec2(width, (CLICKED_ROW * self.scale).round());
        let first = ((self.size - size * vec2(1.0, rows.len() as f32)) / 2.0).floor();
        for (index, row) in rows.iter().enumerate() {
            let corner = first + vec2(0.0, index as f32 * size.y);
            self.label(Area { corner, size }, row, [1.0; 4], ALARM);
        }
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
        // The name would hide too much of a tiny inset.
        if size.y > 4.0 * self.glyph().y {
            let width = self.width_of(&inset.name).min(size.x - 2.0 * thickness);
            let area = Area { corner: at + thickness, size: vec2(width, self.glyph().y) };
            self.label(area, &inset.name, INK, PAPER);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sheet_stays_in_its_room_with_no_row_on_another_or_too_low_to_read() {
        for size in [vec2(348.0, 330.0), vec2(460.0, 190.0), vec2(1268.0, 660.0)] {
            for (count, wanted) in [(33, vec2(162.0, 17.0)), (26, vec2(120.0, 36.0))] {
                let room = Area { corner: vec2(6.0, 60.0), size };
                let areas: Vec<Area> = cells(room, count, wanted, 14.0).collect();
                assert_eq!(areas.len(), count);
                for area in &areas {
                    let corners = [area.corner, area.corner + area.size - 1.0];
                    assert!(area.size.y >= 14.0 && area.size.x >= 0.9 * wanted.x, "{area:?}");
                    for corner in corners {
                        assert!(room.contains(corner));
                        assert_eq!(areas.iter().filter(|other| other.contains(corner)).count(), 1);
                    }
                }
            }
        }
    }
}
