//! `--find-max`: the most of something that fits a budget.

use std::time::{Duration, Instant};

use super::measure::{Job, Method, packing};
use super::report::{Figure, Report};
use crate::cli::{BenchArgs, Quantity};
use crate::console::{self, counted, grouped};
use crate::failure::{Failure, Outcome};
use crate::machine;
use crate::setup::{self, NamedScene, Packing};
use crate::timing::sorted;

/// The search ends when a count that fits is this close to one that does not.
pub const PRECISION: f64 = 1.05;
const MOST_TRIALS: usize = 14;
/// The time limit for each answer. A search goes on past it only until some count is known not to
/// fit.
const TIME_LIMIT: Duration = Duration::from_secs(8);

/// What one count costs, in ms.
#[derive(Clone, Copy)]
struct Trial {
    count: usize,
    typical: f64,
    slow: f64,
}

impl Trial {
    /// `slow` is the 99th percentile, but never the slowest sample, because one outlier proves
    /// nothing.
    fn of(count: usize, samples: &[f64]) -> Self {
        let samples = sorted(samples);
        let rank = (samples.len() * 99).div_ceil(100).min(samples.len() - 1).max(1);
        Self { count, typical: samples[samples.len() / 2], slow: samples[rank - 1] }
    }

    fn by_median(self) -> Self {
        Self { slow: self.typical, ..self }
    }
}

/// The largest count that could be tried at all.
struct Ceiling {
    count: usize,
    /// What rules out a larger count, as the report names it.
    cause: &'static str,
}

pub fn find_max(
    method: &Method,
    jobs: &[Job],
    args: &BenchArgs,
    budget: f64,
    report: &mut Report,
) -> Outcome {
    let &[mut job] = jobs else {
        return Err(Failure::input("--find-max takes one value for each load flag, not a list"));
    };
    let quantity = args.vary.unwrap_or(Quantity::Bubbles);
    method.scene.estimate(quantity.set(job.load, 1))?;
    // The threads take memory too, so they start before the ceiling is worked out.
    let pool = setup::pool(job.threads)?;
    let ceiling = ceiling(method.scene, &job, quantity, packing(args));
    job.steps = args.steps.unwrap_or(((400.0 / budget) as usize).clamp(12, 200));
    let mut figures = vec![Figure::Step, Figure::Drawn, Figure::Frame];
    figures.extend(args.camera.as_ref().map(|_| Figure::View));
    let bar = console::progress((figures.len() * MOST_TRIALS) as u64, "");

    // Every trial times every figure, so a later search starts with what the earlier ones saw.
    let mut known: [Vec<Trial>; Figure::ALL.len()] = Default::default();
    let mut most = ceiling.count;
    for &goal in &figures {
        let mut search_by = |judged: fn(Trial) -> Trial, most: usize| {
            let earlier = known[goal as usize].iter().copied().map(judged).collect();
            let found = search(earlier, budget, most, |count| {
                let job = Job { load: quantity.set(job.load, count), ..job };
                bar.set_message(job.to_string());
                bar.inc(1);
                let Some(measured) = method.measure(&job, &pool)? else { return Ok(None) };
                for &figure in &figures {
                    known[figure as usize].push(Trial::of(count, measured.samples(figure)));
                }
                report.rows.push(measured.row);
                Ok(known[goal as usize].last().copied().map(judged))
            })?;
            Outcome::Ok(
                found.map(|found| (found, was_disturbed(&known[goal as usize], found, budget))),
            )
        };
        let Some((found, is_doubtful)) = search_by(|trial| trial, most)? else { return Ok(()) };
        let mut by_median = None;
        if is_doubtful && found < most {
            by_median = search_by(Trial::by_median, ceiling.count)?.map(|(found, _)| found);
        }
        if goal == Figure::Step {
            most = by_median.unwrap_or(found);
        }
        let cause = if found == ceiling.count { ceiling.cause } else { "time" };
        Answer { figure: goal, quantity, budget, count: found, cause, by_median }.add_to(report);
    }
    Ok(())
}

/// Whether the next count after `found` failed only for some frames that were far slower than the rest.
fn was_disturbed(trials: &[Trial], found: usize, budget: f64) -> bool {
    let next = trials.iter().filter(|trial| trial.count > found).min_by_key(|trial| trial.count);
    next.is_some_and(|trial| trial.typical < 0.5 * budget && trial.slow > budget)
}

struct Answer {
    figure: Figure,
    quantity: Quantity,
    budget: f64,
    count: usize,
    cause: &'static str,
    /// What fits by the median, if the 99th percentile was disturbed.
    by_median: Option<usize>,
}

impl Answer {
    fn add_to(&self, report: &mut Report) {
        let &Self { figure, quantity, budget, count, cause, by_median } = self;
        let key = figure.answer_key(quantity);
        report.answers.extend(by_median.map(|count| (format!("{key}_by_median"), count.into())));
        report.answers.insert(key, count.into());
        report.answers.insert(figure.cause_key(), cause.into());
        let what = match figure {
            Figure::Step => "The step alone",
            Figure::Frame => "Step and packing together",
            Figure::View => "Step and packing for the camera",
            Figure::Drawn => "The drawn frame",
        };
        let mut remark = match cause {
            "memory" => "; memory is the limit, not time",
            "limit" => "; that is the most allowed, and time is not the limit",
            _ => "",
        }
        .to_owned();
        let row = report.rows.iter().rfind(|row| row.count(quantity) == count);
        if let (Figure::Drawn, Some(drawn)) = (figure, row.and_then(|row| row.drawn)) {
            remark = format!(", with {} drawn{remark}", counted(drawn, "bubble"));
        }
        if let Some(count) = by_median {
            remark += &format!(
                ". Some frames were far slower than the rest: the machine was busy, unless the scene has spikes. By the median, {} fit",
                grouped(count)
            );
        }
        let fit = if count == 1 { "fits" } else { "fit" };
        let count = counted(count, quantity.singular());
        let place = if figure == Figure::Drawn { 0 } else { report.findings.len() };
        report
            .findings
            .insert(place, format!("{what}: {count} {fit} in {budget} ms at p99{remark}."));
    }
}

fn ceiling(scene: &NamedScene, job: &Job, quantity: Quantity, packing: Packing) -> Ceiling {
    let needed = |count: usize| scene.bytes_needed(quantity.set(job.load, count), packing);
    // The margin is for what the allocator keeps of earlier trials.
    let fits =
        |count: usize| needed(count).is_ok_and(|bytes| machine::has_room_for(bytes + bytes / 2));
    let mut low = 0;
    let mut high = quantity.limit() + 1;
    while high - low > 1 {
        let middle = low + (high - low) / 2;
        *(if fits(middle) { &mut low } else { &mut high }) = middle;
    }
    Ceiling { count: low, cause: if needed(high).is_ok() { "memory" } else { "limit" } }
}

/// The largest count up to `ceiling` that was seen to fit; `None` if `try_count` gave up.
fn search(
    mut trials: Vec<Trial>,
    budget: f64,
    ceiling: usize,
    mut try_count: impl FnMut(usize) -> Outcome<Option<Trial>>,
) -> Outcome<Option<usize>> {
    let start = Instant::now();
    let earlier = trials.len();
    loop {
        let fitting =
            trials.iter().filter(|trial| trial.slow <= budget).max_by_key(|trial| trial.count);
        let low = fitting.map_or(0, |trial| trial.count).min(ceiling);
        // A count whose typical step is well inside the budget has to fail twice.
        let failures = |count: usize| trials.iter().filter(|trial| trial.count == count).count();
        let too_many =
            trials.iter().filter(|trial| trial.count > low).min_by_key(|trial| trial.count);
        let doubtful = too_many.filter(|trial| {
            trial.typical < 0.7 * budget && failures(trial.count) < 2 && trial.count <= ceiling
        });
        let high = too_many.map_or(usize::MAX, |trial| trial.count).min(ceiling + 1);
        let is_out_of_time = low > 0
            && too_many.is_some()
            && (trials.len() - earlier >= MOST_TRIALS || start.elapsed() > TIME_LIMIT);
        let is_close =
            high - low <= 1 || too_many.is_some() && high as f64 <= low as f64 * PRECISION;
        if is_out_of_time || is_close && doubtful.is_none() {
            return Ok(Some(low));
        }
        let next = doubtful.map_or_else(
            || next_count(fitting, too_many, budget).clamp(low + 1, high - 1),
            |trial| trial.count,
        );
        let Some(trial) = try_count(next)? else { return Ok(None) };
        trials.push(trial);
    }
}

/// Where the budget would fall if time were in proportion to count.
fn next_count(fitting: Option<&Trial>, too_many: Option<&Trial>, budget: f64) -> usize {
    let scaled =
        |trial: &Trial| trial.count as f64 * budget / trial.slow.min(1.3 * trial.typical).max(1e-6);
    let guess = match (fitting, too_many) {
        (None, None) => 10_000.0,
        (Some(low), None) => scaled(low).clamp(1.1 * low.count as f64, 30.0 * low.count as f64),
        (None, Some(high)) => scaled(high).min(0.3 * high.count as f64),
        (Some(low), Some(high)) => {
            let fraction =
                ((budget / low.slow).ln() / (high.slow / low.slow).ln()).clamp(0.25, 0.75);
            low.count as f64 * (high.count as f64 / low.count as f64).powf(fraction)
        }
    };
    guess as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(ceiling: usize, mut samples: impl FnMut(usize) -> Vec<f64>) -> usize {
        search(Vec::new(), 4.0, ceiling, |count| Ok(Some(Trial::of(count, &samples(count)))))
            .unwrap()
            .unwrap()
    }

    fn steady(count: usize) -> Vec<f64> {
        vec![0.2 + count as f64 * 1e-6; 50]
    }

    #[test]
    fn finds_the_count_at_the_budget_from_below() {
        assert!((3_600_000..=3_800_000).contains(&answer(200_000_000, steady)));
    }

    #[test]
    fn a_stray_step_in_every_trial_and_a_whole_bad_trial_change_little() {
        let mut trials = 0;
        let found = answer(200_000_000, |count| {
            trials += 1;
            let mut samples = steady(count);
            samples[..if trials == 2 { 10 } else { 1 }].fill(50.0);
            samples
        });
        assert!((3_600_000..=3_800_000).contains(&found), "{found}");
    }

    #[test]
    fn a_busy_machine_is_noticed_and_the_median_still_gives_the_answer() {
        // A tenth of the frames lose the core for 3.7 ms, which leaves room for only 100,000.
        let busy = |count: usize| {
            let mut samples = steady(count);
            samples[..5].iter_mut().for_each(|ms| *ms += 3.7);
            Trial::of(count, &samples)
        };
        assert!(was_disturbed(&[busy(99_000), busy(103_000)], 99_000, 4.0));
        let quiet = [3_700_000, 3_850_000].map(|count| Trial::of(count, &steady(count)));
        assert!(!was_disturbed(&quiet, 3_700_000, 4.0));
        let found = search(Vec::new(), 4.0, 200_000_000, |count| Ok(Some(busy(count).by_median())));
        assert!((3_600_000..=3_800_000).contains(&found.unwrap().unwrap()));
    }

    #[test]
    fn stops_at_the_ceiling_and_at_zero() {
        assert_eq!(answer(1_234_567, steady), 1_234_567);
        assert_eq!(answer(1_000_000, |_| vec![5.0; 50]), 0);
    }
}
