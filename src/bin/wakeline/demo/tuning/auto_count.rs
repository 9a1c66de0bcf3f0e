//! The count of bubbles in the opening scene: as many as this machine steps with time to spare.
//!
//! The scene opens with few enough for any machine. Once the water holds that count, the time of a step
//! gives the next, which the water fills up to within a lifetime.

use crate::cli::{DemoArgs, DemoBudget};
use crate::setup::{NamedScene, to_two_figures};
use crate::timing::sorted;

const SHOWPIECE: &str = "aqua";
const FIRST_COUNT: usize = 100_000;
/// More would hide the scene.
const COUNTS: [f64; 2] = [20_000.0, 2_000_000.0];
/// The fraction of a frame that a step may take. The rest is for drawing.
const STEP_SHARE: f64 = 0.25;
const TIMED_FRAMES: usize = 15;
/// After this many judgements the count stays.
const JUDGEMENTS: usize = 3;

pub struct AutoCount {
    /// Whether the count that is held is this one, and not the user's.
    pub is_on: bool,
    pub count: usize,
    judgements: usize,
    step_ms: Vec<f64>,
}

impl Default for AutoCount {
    fn default() -> Self {
        Self { is_on: false, count: FIRST_COUNT, judgements: 0, step_ms: Vec::new() }
    }
}

impl AutoCount {
    /// Whether the demo chooses the count, where the user has not. A run that is for comparing keeps
    /// the scene's own.
    pub fn applies(scene: &NamedScene, args: &DemoArgs) -> bool {
        let is_for_comparing = args.autopilot || args.find_max || args.frames.is_some();
        let is_showpiece = scene.name == SHOWPIECE && !scene.is_authored();
        is_showpiece && !is_for_comparing && matches!(args.draw_budget, DemoBudget::Auto)
    }

    /// Notes a frame's step, and gives the count to hold if that should change.
    pub fn add_frame(&mut self, step_ms: f64, period_ms: f64, alive: usize) -> Option<usize> {
        if !self.is_on || self.judgements == JUDGEMENTS || alive.abs_diff(self.count) > alive / 10 {
            return None;
        }
        self.step_ms.push(step_ms);
        if self.step_ms.len() < TIMED_FRAMES {
            return None;
        }
        let median = sorted(&std::mem::take(&mut self.step_ms))[TIMED_FRAMES / 2];
        self.judgements += 1;
        let factor = STEP_SHARE * period_ms / median.max(1e-3);
        let count = (self.count as f64 * factor).clamp(COUNTS[0], COUNTS[1]);
        (!(0.8..1.25).contains(&factor)).then(|| to_two_figures(count as usize))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_count_settles_where_a_step_takes_a_quarter_of_the_frame() {
        // A step takes 0.2 ms and so much for each million, of a frame of 16 ms.
        for (ms_per_million, wanted) in [(4.0, 950_000.0), (100.0, 38_000.0), (0.5, 2e6)] {
            let mut auto = AutoCount { is_on: true, ..AutoCount::default() };
            for _ in 0..200 {
                let step_ms = 0.2 + ms_per_million * auto.count as f64 / 1e6;
                auto.count = auto.add_frame(step_ms, 16.0, auto.count).unwrap_or(auto.count);
            }
            assert!((0.75..1.25).contains(&(auto.count as f64 / wanted)), "{}", auto.count);
        }
    }
}
