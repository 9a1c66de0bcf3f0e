//! The graph of recent frames, with their parts stacked.

use wakeline::glam::{Vec2, vec2};

use super::canvas::{Canvas, Color};

pub const GRAPH_FRAMES: usize = 140;
/// In points.
pub const GRAPH_SIZE: Vec2 = vec2(2.0 * GRAPH_FRAMES as f32, 48.0);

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

/// Draws `history`, oldest first, with a line at 60 Hz and the scale beside it in `ink`.
pub fn draw(canvas: &mut Canvas, history: &[Split], at: Vec2, scale: f32, ink: Color) {
    let size = GRAPH_SIZE * scale;
    let top = graph_top(history);
    let height_of = |time: f32| size.y * (time / top).min(1.0);
    for (frame, split) in history.iter().enumerate() {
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
        canvas.rectangle(line, vec2(size.x, scale), ink);
    }
    canvas.text(at + vec2(size.x + 3.0 * scale, 0.0), scale, &format!("{top} ms"), ink);
}

/// The round number of milliseconds that has room for all but the rare longest frames.
fn graph_top(history: &[Split]) -> f32 {
    let mut frames: Vec<f64> = history.iter().map(|split| split.iter().sum()).collect();
    frames.sort_unstable_by(f64::total_cmp);
    let long = frames.get(frames.len() * 19 / 20).map_or(0.0, |&frame| frame as f32);
    let round = (0..7).flat_map(|power| [1.0, 2.0, 5.0].map(|first| first * 10_f32.powi(power)));
    round.into_iter().find(|&top| top > 1.1 * long).unwrap_or(long)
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
