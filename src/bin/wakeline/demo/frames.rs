//! The times of the frames so far.

use std::collections::VecDeque;

use serde::Serialize;

use crate::screen::{GRAPH_FRAMES, Split};
use crate::timing::Timing;

/// Past this many, every other sample is dropped, so that a long run takes bounded memory.
const MOST_SAMPLES: usize = 1 << 20;

#[derive(Clone, Serialize)]
pub struct Second {
    second: u64,
    frames: usize,
    frame_ms: Timing,
    work_ms: Timing,
}

#[derive(Default)]
pub struct Frames {
    pub count: usize,
    pub seconds: f64,
    pub recent: VecDeque<Split>,
    samples: Vec<Split>,
    halvings: u32,
    past_seconds: Vec<Second>,
    this_second: Vec<Split>,
    this_second_began: u64,
}

pub fn whole(split: &Split) -> f64 {
    split.iter().sum()
}

/// The time of a frame without the waiting.
pub fn work(split: &Split) -> f64 {
    split[..split.len() - 1].iter().sum()
}

fn timing(frames: &[Split], part: impl Fn(&Split) -> f64) -> Timing {
    Timing::of(&frames.iter().map(part).collect::<Vec<_>>())
}

impl Frames {
    /// Adds a frame of `total_ms`. Whatever `split` does not account for was spent waiting.
    pub fn add(&mut self, mut split: Split, total_ms: f64) {
        split[split.len() - 1] = (total_ms - work(&split)).max(0.0);
        if self.seconds as u64 > self.this_second_began {
            self.past_seconds.extend(self.summary_of_this_second());
            self.this_second.clear();
            self.this_second_began = self.seconds as u64;
        }
        self.this_second.push(split);
        if self.recent.len() == GRAPH_FRAMES {
            self.recent.pop_front();
        }
        self.recent.push_back(split);
        if self.samples.len() == MOST_SAMPLES {
            self.samples = self.samples.iter().copied().step_by(2).collect();
            self.halvings += 1;
        }
        self.samples.extend(self.count.is_multiple_of(1 << self.halvings).then_some(split));
        self.count += 1;
        self.seconds += total_ms / 1000.0;
    }

    fn summary_of_this_second(&self) -> Option<Second> {
        let frames = &self.this_second;
        (!frames.is_empty()).then(|| Second {
            second: self.this_second_began,
            frames: frames.len(),
            frame_ms: timing(frames, whole),
            work_ms: timing(frames, work),
        })
    }

    pub fn by_second(&self) -> Vec<Second> {
        self.past_seconds.iter().cloned().chain(self.summary_of_this_second()).collect()
    }

    pub fn overall(&self, part: impl Fn(&Split) -> f64) -> Timing {
        timing(&self.samples, part)
    }

    /// The mean of the last few frames, which is steady enough to read.
    pub fn recent_mean(&self) -> Split {
        let frames = self.recent.iter().rev().take(30);
        std::array::from_fn(|part| {
            // `sum` of no frames would be −0, which prints with its sign.
            frames.clone().fold(0.0, |sum, split| sum + split[part]) / frames.len().max(1) as f64
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vsync_does_not_hide_the_work() {
        for simulate in [0.01, 8.0] {
            let mut frames = Frames::default();
            (0..160).for_each(|_| frames.add([simulate, 0.5, 0.25, 0.25, 0.0, 0.0], 15.625));
            assert!((frames.overall(whole).p50 - 15.625).abs() < 1e-9);
            assert!((frames.overall(work).p50 - (simulate + 1.0)).abs() < 1e-9);
            assert!((frames.recent_mean()[5] - (14.625 - simulate)).abs() < 1e-9);
            assert_eq!(
                frames.by_second().iter().map(|second| second.frames).collect::<Vec<_>>(),
                [64, 64, 32]
            );
        }
    }
}
