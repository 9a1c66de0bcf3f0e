//! Paired runs: two sides take short turns at one row, until the verdict is clear.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::measure::Job;
use super::ratio::{Pair, Ratio};
use super::report::{Against, Figure, Row};
use super::rival::Runner;
use crate::cli::BenchArgs;
use crate::failure::{Failure, Outcome};
use crate::setup::NamedScene;

const DEFAULT_MARGIN_PERCENT: f64 = 5.0;
/// About how long a turn is timed for. Short turns keep the two of a pair close together.
const TURN_MS: f64 = 25.0;
const FEWEST_STEPS: usize = 5;
/// The most steps in a turn. Older builds time no more frames than this.
const MOST_STEPS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Side {
    Ours,
    Theirs,
}

pub struct Pairing<'a> {
    ours: Runner<'a>,
    theirs: Runner<'a>,
    against: Against,
    /// What both sides are judged on, once the rival has had a turn.
    figure: Cell<Option<Figure>>,
    time_limit: Duration,
}

impl<'a> Pairing<'a> {
    /// `None` if the flags ask for no paired run.
    pub fn asked_for(
        args: &'a BenchArgs,
        scene: &NamedScene,
        other_scene: Option<&NamedScene>,
    ) -> Outcome<Option<Self>> {
        if !args.is_paired() {
            return Ok(None);
        }
        let this = std::env::current_exe().map_err(|error| {
            Failure::running(format!("cannot find this program's own file: {error}"))
        })?;
        let against = Against {
            program: args.against.as_ref().map(|program| program.display().to_string()),
            scene: other_scene.map(|scene| scene.name.clone()),
            margin_percent: args.fail_over.unwrap_or(DEFAULT_MARGIN_PERCENT),
            figure: None,
        };
        let flag = if other_scene.is_some() { "--against-scene" } else { "--against" };
        let name = format!("{flag} {}", against.name());
        let program = args.against.as_ref().unwrap_or(&this);
        let theirs = Runner::new(name, program, other_scene.unwrap_or(scene), args)?;

        let ours = Runner::new("this program".to_owned(), &this, scene, args)?;
        Ok(Some(Self {
            ours,
            theirs,
            against,
            figure: Cell::new(None),
            time_limit: Duration::from_secs_f64(args.time_limit),
        }))
    }

    pub fn described(&self) -> Against {
        Against { figure: self.figure.get(), ..self.against.clone() }
    }

    /// Times `job` against the rival, and adds the ratios to `row`. That is our own measurement of the
    /// job, which began at `start`.
    pub fn take_turns(&self, job: &Job, row: &mut Row, start: Instant) -> Outcome {
        let job = Job { steps: steps_of_a_turn(job, row), ..*job };
        // Measuring the row took at least as long as a turn will.
        let mut our_turn = start.elapsed();
        let mut plain_ms = [Vec::new(), Vec::new()];
        let turn = |side: Side| {
            let began = Instant::now();
            let runner = if side == Side::Ours { &self.ours } else { &self.theirs };
            let turn = runner.take_turn(&job, self.figure.get(), our_turn)?;
            self.figure.set(Some(turn.figure));
            plain_ms[usize::from(side == Side::Theirs)].push(turn.plain_ms);
            if side == Side::Ours {
                our_turn = began.elapsed();
            }
            Ok(turn.ms)
        };
        let first_turn = Instant::now();
        let has_time =
            |rounds: u32| start.elapsed() + first_turn.elapsed() / rounds <= self.time_limit;
        let margin = self.against.margin_percent / 100.0;
        row.against = Some(alternate(margin, turn, has_time)?);
        let [ours, theirs] = plain_ms;
        let pairs: Vec<Pair> =
            ours.into_iter().zip(theirs).map(|(ours, theirs)| Pair { ours, theirs }).collect();
        row.frame_against = Some(Ratio::of(&pairs, margin));
        Ok(())
    }
}

fn steps_of_a_turn(job: &Job, row: &Row) -> usize {
    // The user has chosen a span of the scene, and a part of it would be a different load.
    if row.from.is_some() {
        return job.steps;
    }
    let timings = Figure::ALL.into_iter().filter_map(|figure| row.timing(figure));
    let ms_per_step: f64 = timings.map(|timing| timing.p50).sum();
    ((TURN_MS / ms_per_step) as usize).clamp(FEWEST_STEPS, MOST_STEPS).min(job.steps)
}

/// Plays rounds of theirs, ours, ours, theirs, so that neither side gains from going first or from
/// a steady drift. `has_time` is told how many rounds are done, and says whether one more fits.
fn alternate(
    margin: f64,
    mut turn: impl FnMut(Side) -> Outcome<f64>,
    has_time: impl Fn(u32) -> bool,
) -> Outcome<Ratio> {
    let mut pairs = Vec::new();
    loop {
        pairs.push(Pair { theirs: turn(Side::Theirs)?, ours: turn(Side::Ours)? });
        pairs.push(Pair { ours: turn(Side::Ours)?, theirs: turn(Side::Theirs)? });
        let ratio = Ratio::of(&pairs, margin);
        if ratio.is_clear() || !has_time(pairs.len() as u32 / 2) {
            return Ok(ratio);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::RngExt;
    use proptest::test_runner::{RngAlgorithm, TestRng};

    use super::super::ratio::Verdict;
    use super::*;

    const RUNS: usize = 400;
    const ROUNDS: u32 = 100;

    /// A simulated machine. Its speed drifts, a neighbour now and then slows it by 80% for several
    /// turns, one turn in twenty is up to six times as slow, and every turn has 8% of noise.
    struct Machine {
        random: TestRng,
        drift: f64,
        is_shared: bool,
    }

    impl Machine {
        fn new(seed: usize) -> Self {
            let mut bytes = [0; 32];
            bytes[..8].copy_from_slice(&(seed as u64).to_le_bytes());
            Self {
                random: TestRng::from_seed(RngAlgorithm::ChaCha, &bytes),
                drift: 1.0,
                is_shared: false,
            }
        }

        fn time(&mut self, work: f64) -> f64 {
            self.drift *= self.random.random_range(0.96..1.045);
            self.is_shared ^= self.random.random_bool(0.1);
            let spike = if self.random.random_bool(0.05) {
                self.random.random_range(1.0..6.0)
            } else {
                1.0
            };
            let neighbour = if self.is_shared { 1.8 } else { 1.0 };
            work * self.drift * neighbour * spike * self.random.random_range(0.92..1.08)
        }
    }

    fn runs(true_ratio: f64) -> Vec<Ratio> {
        let run = |seed: usize| {
            let mut machine = Machine::new(seed);
            let turn =
                |side: Side| Ok(machine.time(if side == Side::Ours { true_ratio } else { 1.0 }));
            alternate(0.1, turn, |rounds| rounds < ROUNDS).unwrap()
        };
        (0..RUNS).map(run).collect()
    }

    fn count(runs: &[Ratio], verdict: Verdict) -> usize {
        runs.iter().filter(|run| run.verdict == verdict).count()
    }

    #[test]
    fn the_same_work_raises_no_alarm_through_drift_and_spikes() {
        let runs = runs(1.0);
        assert_eq!([count(&runs, Verdict::Slower), count(&runs, Verdict::Faster)], [0, 0]);
        assert!(count(&runs, Verdict::Same) >= RUNS * 99 / 100);
    }

    #[test]
    fn a_quarter_more_or_less_work_is_caught_through_drift_and_spikes() {
        assert!(count(&runs(1.25), Verdict::Slower) >= RUNS * 99 / 100);
        assert!(count(&runs(0.75), Verdict::Faster) >= RUNS * 99 / 100);
    }

    #[test]
    fn the_interval_holds_the_truth_though_runs_stop_when_they_like() {
        // When the truth is at the margin itself, any verdict but `unsure` is an error that
        // stopping early has caused.
        for truth in [1.0, 1.1, 1.25] {
            let misses =
                runs(truth).into_iter().filter(|run| !(run.low..=run.high).contains(&truth));
            assert!(misses.count() <= RUNS / 20, "{truth}");
        }
    }

    #[test]
    fn a_steady_slowdown_of_the_machine_favours_neither_side() {
        let mut time = 1.0;
        let mut order = Vec::new();
        let turn = |side: Side| {
            order.push(side);
            time *= 1.3;
            Ok(time)
        };
        let ratio = alternate(0.1, turn, |rounds| rounds < 10).unwrap();
        assert!((ratio.ratio - 1.0).abs() < 1e-9 && ratio.verdict == Verdict::Unsure, "{ratio:?}");
        assert_eq!(order, [Side::Theirs, Side::Ours, Side::Ours, Side::Theirs].repeat(10));
    }
}
