//! Summaries of measured times.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::host::Instant;

/// A run is cut into this many parts, to see how far their medians differ.
const PARTS_OF_A_RUN: usize = 5;
/// A difference of under a microsecond is due to the clock and the scheduler.
const RESOLUTION_MS: f64 = 0.001;

/// In milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    pub p50: f64,
    #[serde(default)]
    pub p99: f64,
    #[serde(default)]
    pub max: f64,
    #[serde(default)]
    pub mean: f64,
    /// Half the range of the medians of five parts of the run, as a fraction of `p50`.
    #[serde(default)]
    pub noise: f64,
}

impl Timing {
    /// `samples` are in the order that they were taken.
    pub fn of(samples: &[f64]) -> Self {
        if samples.is_empty() {
            return Self::default();
        }
        let all = sorted(samples);
        let parts = samples.chunks(samples.len().div_ceil(PARTS_OF_A_RUN));
        let medians = sorted(&parts.map(|part| percentile(&sorted(part), 50)).collect::<Vec<_>>());
        let p50 = percentile(&all, 50);
        let range = medians[medians.len() - 1] - medians[0];
        Self {
            p50,
            p99: percentile(&all, 99),
            max: percentile(&all, 100),
            mean: all.iter().sum::<f64>() / all.len() as f64,
            noise: if p50 > 0.0 { range / 2.0 / p50 } else { 0.0 },
        }
    }

    /// Work over total time, which a mean of rates would overstate.
    pub fn per_second(&self) -> f64 {
        if self.mean > 0.0 { 1000.0 / self.mean } else { 0.0 }
    }

    pub fn is_noisy(&self) -> bool {
        self.noise * self.p50 > 0.1 * self.p50 + RESOLUTION_MS
            || self.p99 > 2.0 * self.p50 + 10.0 * RESOLUTION_MS
    }

    /// How far `p50` may be off, as a fraction of it: the noise, or the clock's resolution if that
    /// is more.
    pub fn uncertainty(&self) -> f64 {
        if self.p50 > 0.0 { self.noise.max(RESOLUTION_MS / self.p50) } else { self.noise }
    }
}

pub fn sorted(samples: &[f64]) -> Vec<f64> {
    let mut sorted = samples.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted
}

/// A percentile by nearest rank, so it is always a time that was measured.
fn percentile(sorted: &[f64], percent: usize) -> f64 {
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}

pub fn in_ms(duration: Duration) -> f64 {
    duration.as_nanos() as f64 / 1e6
}

/// The result of `work`, and the milliseconds that it took.
pub fn timed<R>(work: impl FnOnce() -> R) -> (R, f64) {
    let start = Instant::now();
    let result = work();
    (result, in_ms(start.elapsed()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_is_work_over_total_time() {
        assert_eq!(Timing::of(&[1.0, 4.0]).per_second(), 400.0);
    }

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let samples: Vec<f64> = (1..=200).rev().map(f64::from).collect();
        let Timing { p50, p99, max, mean, noise } = Timing::of(&samples);
        assert_eq!((p50, p99, max, mean), (100.0, 198.0, 200.0, 100.5));
        assert_eq!(noise, (180.0 - 20.0) / 2.0 / 100.0);
    }

    #[test]
    fn drift_and_a_long_tail_are_noisy_and_one_stray_is_not() {
        let with = |slow: usize| [vec![1.0; 200 - slow], vec![3.0; slow]].concat();
        assert!(!Timing::of(&with(1)).is_noisy());
        assert!(Timing::of(&with(5)).is_noisy());
        assert!(Timing::of(&[vec![1.0; 100], vec![1.5; 100]].concat()).is_noisy());
    }
}
