//! From paired times to a ratio, its 95% interval and a verdict.
//!
//! Each pair of neighbouring turns gives one ratio, from which any slow drift of the machine has
//! cancelled. The estimate is the median of those ratios, so a spike in one turn counts only as
//! one vote. The interval is a confidence sequence: it holds the true median at *every* count of
//! pairs with 95% probability, so a run may stop the moment that it is clear. An ordinary interval
//! that is looked at after each pair is wrong several times as often as it claims.

use std::f64::consts::LN_2;

use serde::{Deserialize, Serialize};

use crate::timing::sorted;

const RISK: f64 = 0.05;
/// Student's t for a two-sided 95%, for 2 to 7 pairs.
const STUDENT: [f64; 6] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447];
/// With fewer pairs than this, even pairs that all agree could be chance, and the confidence
/// sequence is unbounded.
const FEWEST_TO_STOP_EARLY: usize = STUDENT.len() + 2;

/// The times of two neighbouring turns, in ms. Both are above 0.
#[derive(Clone, Copy)]
pub struct Pair {
    pub ours: f64,
    pub theirs: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Slower,
    Faster,
    Same,
    Unsure,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["slower", "faster", "same", "unsure"][self as usize]
    }

    /// `margin` is a fraction: 0.05 for 5%.
    fn of(low: f64, high: f64, margin: f64) -> Self {
        if low > 1.0 + margin {
            Self::Slower
        } else if high < 1.0 - margin {
            Self::Faster
        } else if low >= 1.0 - margin && high <= 1.0 + margin {
            Self::Same
        } else {
            Self::Unsure
        }
    }
}

/// Our time over theirs.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Ratio {
    pub ratio: f64,
    pub low: f64,
    pub high: f64,
    pub verdict: Verdict,
    #[serde(default)]
    pub pairs: usize,
    /// The median turn of each side.
    #[serde(default)]
    pub ours_ms: f64,
    #[serde(default)]
    pub theirs_ms: f64,
}

impl Ratio {
    /// The ratio of at least two pairs.
    pub fn of(pairs: &[Pair], margin: f64) -> Self {
        let logs_of = |value: fn(&Pair) -> f64| {
            sorted(&pairs.iter().map(|pair| value(pair).ln()).collect::<Vec<_>>())
        };
        let logs = logs_of(|pair| pair.ours / pair.theirs);
        let [low, ratio, high] = match outliers_allowed(logs.len()) {
            Some(outliers) => [logs[outliers], median(&logs), logs[logs.len() - 1 - outliers]],
            None => student_interval(&logs),
        }
        .map(f64::exp);
        Self {
            ratio,
            low,
            high,
            verdict: Verdict::of(low, high, margin),
            pairs: pairs.len(),
            ours_ms: median(&logs_of(|pair| pair.ours)).exp(),
            theirs_ms: median(&logs_of(|pair| pair.theirs)).exp(),
        }
    }

    /// Whether a run may end here, ahead of its time limit.
    pub fn is_clear(&self) -> bool {
        self.pairs >= FEWEST_TO_STOP_EARLY && self.verdict != Verdict::Unsure
    }
}

fn median(sorted: &[f64]) -> f64 {
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}

/// How many of `count` ratios may lie beyond each end of the interval.
///
/// Each ratio falls above the true median with probability ½. This is Robbins's sequential test of
/// a coin: it rejects fairness once the binomial probability of the tally is at most `RISK / (count
/// + 1)`. A fair coin ever reaches that with a probability of at most `RISK`.
fn outliers_allowed(count: usize) -> Option<usize> {
    let threshold = (RISK / (count + 1) as f64).ln();
    let mut log_chance = -(count as f64) * LN_2;
    let mut allowed = None;
    for outliers in 0..count / 2 {
        if log_chance > threshold {
            break;
        }
        allowed = Some(outliers);
        log_chance += ((count - outliers) as f64 / (outliers + 1) as f64).ln();
    }
    allowed
}

/// The low end, middle and high end of the interval, for a load so large that time ran out after a
/// few pairs. No run stops early on this interval, so an ordinary one is valid.
fn student_interval(logs: &[f64]) -> [f64; 3] {
    let count = logs.len() as f64;
    let mean = logs.iter().sum::<f64>() / count;
    let variance = logs.iter().map(|log| (log - mean).powi(2)).sum::<f64>() / (count - 1.0);
    let reach = STUDENT[logs.len() - 2] * (variance / count).sqrt();
    [mean - reach, mean, mean + reach]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs_of(ratios: impl IntoIterator<Item = f64>) -> Vec<Pair> {
        ratios.into_iter().map(|ratio| Pair { ours: 2.0 * ratio, theirs: 2.0 }).collect()
    }

    #[test]
    fn the_outliers_allowed_follow_from_exact_binomial_coefficients() {
        for count in 2..=100_u32 {
            let choose =
                |k: u32| (0..k).fold(1_u128, |c, i| c * u128::from(count - i) / u128::from(i + 1));
            let is_unfair = |&k: &u32| 20 * u128::from(count + 1) * choose(k) <= 1 << count;
            let expected = (0..count / 2).take_while(is_unfair).last().map(|k| k as usize);
            assert_eq!(outliers_allowed(count as usize), expected, "{count}");
            assert_eq!(expected.is_some(), count as usize >= FEWEST_TO_STOP_EARLY);
        }
    }

    #[test]
    fn a_verdict_needs_the_whole_interval() {
        let verdict =
            |low: f64, high: f64| Ratio::of(&pairs_of([low, high].repeat(4)), 0.1).verdict;
        assert_eq!(verdict(1.11, 3.0), Verdict::Slower);
        assert_eq!(verdict(1.09, 3.0), Verdict::Unsure);
        assert_eq!(verdict(0.91, 1.09), Verdict::Same);
        assert_eq!(verdict(0.89, 1.0), Verdict::Unsure);
        assert_eq!(verdict(0.2, 0.89), Verdict::Faster);
    }

    #[test]
    fn a_few_pairs_get_students_interval_and_never_end_a_run() {
        // Logarithms of 0.9, 1 and 1.1 have a standard error of 0.1 / √3.
        let few = Ratio::of(&pairs_of([0.9, 1.0, 1.1].map(f64::exp)), 0.1);
        assert!((few.ratio.ln() - 1.0).abs() < 1e-9 && (few.high.ln() - 1.2484).abs() < 1e-4);
        assert!(few.verdict == Verdict::Slower && !few.is_clear());
    }
}
