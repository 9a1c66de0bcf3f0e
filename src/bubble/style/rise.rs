//! How fast a real bubble rises.

use super::curve::{Segment, Segments};

/// Radius in mm and terminal speed in cm/s, from Tomiyama's drag for contaminated water at 20 °C.
/// Straight lines between these stay within 1% of it.
const TABLE: [(f32, f32); 13] = [
    (0.25, 5.52),
    (0.39, 8.83),
    (0.608, 13.46),
    (0.965, 20.2),
    (1.32, 26.12),
    (1.71, 24.38),
    (2.25, 23.34),
    (3.05, 23.2),
    (4.45, 24.5),
    (13.2, 36.74),
    (21.5, 46.29),
    (34.0, 57.94),
    (50.0, 70.14),
];

const fn key(index: usize) -> (f32, [f32; 1]) {
    (TABLE[index].0 / 1000.0, [TABLE[index].1 / 100.0])
}

/// The terminal speed in m/s, over the radius in metres.
pub(crate) const TERMINAL_SPEED: Segments<'static, 1> = Segments(&{
    let mut segments = [Segment::between(key(0), key(1)); TABLE.len() - 1];
    let mut index = 1;
    while index < segments.len() {
        segments[index] = Segment::between(key(index), key(index + 1));
        index += 1;
    }
    segments
});

/// The radii at birth of a style whose bubbles each rise at their own speed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RiseSizes {
    pub radius: f32,
    /// The full width of the range, as a fraction of `radius`.
    pub spread: f32,
}

impl RiseSizes {
    fn range(self) -> [f32; 2] {
        [-0.5, 0.5].map(|side| self.radius * (1.0 + side * self.spread))
    }

    #[inline(always)]
    pub fn speeds(self) -> Segments<'static, 1> {
        let [least, most] = self.range();
        TERMINAL_SPEED.within(least, most)
    }

    /// The slowest and the fastest terminal speed.
    pub fn extremes(self) -> [f32; 2] {
        let [least, most] = self.range();
        TERMINAL_SPEED.extremes(least, most)
    }
}
