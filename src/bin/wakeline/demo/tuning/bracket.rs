//! Finding the largest count that fits, in few trials.

use crate::setup::to_two_figures;

/// The search ends when the answer is known to within this factor.
const PRECISION: f64 = 1.1;

/// The largest count that was seen to fit, and the least that was not.
#[derive(Default)]
pub struct Bracket {
    fitting: Option<usize>,
    too_many: Option<usize>,
}

impl Bracket {
    /// Notes a trial, and gives the next count to try; `None` once the answer is known. `room` is about
    /// how many times that count would fit, which guides the search until one is too many.
    pub fn next(&mut self, count: usize, fits: bool, room: f64) -> Option<usize> {
        *(if fits { &mut self.fitting } else { &mut self.too_many }) = Some(count);
        let low = self.fitting? as f64;
        let high = self.too_many.map_or(f64::INFINITY, |count| count as f64);
        let next = if high.is_finite() { (low * high).sqrt() } else { low * room.clamp(1.3, 30.0) };
        let next = to_two_figures(next.round() as usize);
        (high > PRECISION * low && next as f64 > low).then_some(next)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answer_fits_and_is_near_the_most_that_does() {
        for most in [99, 100, 104, 999, 7777, 123_456, 40_000_000] {
            // The guide is right, or too hopeful.
            for error in [1.0, 10.0] {
                let mut bracket = Bracket::default();
                let trials = std::iter::successors(Some(100), |&count| {
                    bracket.next(count, count <= most, error * most as f64 / count as f64)
                });
                assert!(trials.count() <= 12);
                let answer = bracket.fitting.unwrap_or(0);
                let least = if most < 100 { 0.0 } else { most as f64 / 1.2 };
                assert!(answer <= most && answer as f64 >= least, "{answer} for {most}");
            }
        }
    }
}
