//! The recent path of a trail camera's target.

use std::collections::VecDeque;

use crate::pose::{Movement, Pose};
use crate::state::state;

/// Bounds the memory that a long delay or a short step can take.
const MOST_SAMPLES: f64 = 256.0;

/// The samples reserved for a delay: enough for 60 Hz, so that a steady run does not allocate.
pub(crate) fn history_capacity(delay: f32) -> usize {
    (64.0 * f64::from(delay)).min(2.0 * MOST_SAMPLES) as usize + 4
}

#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub time: f64,
    pub pose: Pose,
}

state!(Sample { time, pose });

#[derive(Default)]
pub(super) struct History {
    /// Oldest first.
    pub samples: VecDeque<Sample>,
}

state!(History { samples });

impl History {
    /// Adds the pose at `time`, and returns the one `delay` earlier, or the oldest that is known.
    pub fn delay(&mut self, time: f64, pose: Pose, delay: f32) -> Pose {
        if self.samples.is_empty() {
            self.samples.reserve(history_capacity(delay));
        }
        let samples = &mut self.samples;
        let delay = f64::from(delay);
        let is_crowded = match (samples.len().checked_sub(2), samples.back()) {
            (_, Some(last)) if last.time >= time => true,
            (Some(before), Some(last)) => last.time - samples[before].time < delay / MOST_SAMPLES,
            _ => false,
        };
        if is_crowded {
            samples.pop_back();
        }
        samples.push_back(Sample { time, pose });
        let then = time - delay;
        while samples.get(1).is_some_and(|next| next.time <= then) {
            samples.pop_front();
        }
        let from = samples[0];
        let Some(to) = samples.get(1).filter(|_| then > from.time) else { return from.pose };
        let fraction = ((then - from.time) / (to.time - from.time)) as f32;
        Movement { from: from.pose, to: to.pose }.at(fraction)
    }

    pub fn poses_mut(&mut self) -> impl Iterator<Item = &mut Pose> {
        self.samples.iter_mut().map(|sample| &mut sample.pose)
    }
}
