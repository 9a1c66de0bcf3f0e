//! The recent path of a trail camera's target.

use std::collections::VecDeque;

use glam::Vec3;

use crate::lanes::V3;
use crate::pose::Pose;
use crate::random::hash_floats;

/// Bounds the memory that a long delay or a short step can take.
const MOST_SAMPLES: f64 = 256.0;

/// The samples reserved for a delay: enough for 60 Hz, so that a steady run does not allocate.
pub(crate) fn history_capacity(delay: f32) -> usize {
    (64.0 * f64::from(delay)).min(2.0 * MOST_SAMPLES) as usize + 4
}

/// Times and poses, oldest first.
#[derive(Default)]
pub(super) struct History(VecDeque<(f64, Pose)>);

impl History {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds the pose at `time`, and returns the one `delay` earlier, or the oldest that is known.
    pub fn delay(&mut self, time: f64, pose: Pose, delay: f32) -> Pose {
        if self.0.is_empty() {
            self.0.reserve(history_capacity(delay));
        }
        let (samples, delay) = (&mut self.0, f64::from(delay));
        let is_crowded = match (samples.len().checked_sub(2), samples.back()) {
            (_, Some(last)) if last.0 >= time => true,
            (Some(before), Some(last)) => last.0 - samples[before].0 < delay / MOST_SAMPLES,
            _ => false,
        };
        if is_crowded {
            samples.pop_back();
        }
        samples.push_back((time, pose));
        let then = time - delay;
        while samples.get(1).is_some_and(|next| next.0 <= then) {
            samples.pop_front();
        }
        let (start, from) = samples[0];
        let Some(&(end, to)) = samples.get(1).filter(|_| then > start) else { return from };
        let share = ((then - start) / (end - start)) as f32;
        let position = V3::from(from.position).lerp(to.position.into(), share);
        Pose::from_frame(position.into(), from.frame().blend(to.frame(), share))
    }

    pub fn translate(&mut self, by: Vec3) {
        self.0.iter_mut().for_each(|sample| sample.1.position += by);
    }

    pub fn state_hash(&self) -> u64 {
        self.0
            .iter()
            .fold(0, |hash, (time, pose)| hash_floats(hash ^ time.to_bits(), pose.floats()))
    }
}
