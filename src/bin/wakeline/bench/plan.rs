//! Which rows to measure.

use wakeline::{Load, Simd};

use super::measure::{Job, packing};
use super::table::LADDER_COUNT;
use crate::cli::{BenchArgs, List, Threads};
use crate::console::{self, grouped};
use crate::failure::{Failure, Outcome};
use crate::setup::NamedScene;

const DEFAULT_STEPS: usize = 240;
const STEPS_OF_A_HUGE_ROW: usize = 100;
const SWEEP: [usize; 5] = [1_000, 10_000, 100_000, 1_000_000, 10_000_000];
const MOST_ROWS: usize = 100_000;

pub fn jobs(scene: &NamedScene, args: &BenchArgs) -> Outcome<Vec<Job>> {
    if is_sweep(args) { sweep(scene, args) } else { combinations(args) }
}

pub fn is_sweep(args: &BenchArgs) -> bool {
    let has_count = args.bubbles.is_some() || args.torpedoes.is_some() || args.cameras.is_some();
    let has_setting = args.seed.is_some() || args.threads.is_some() || args.simd.is_some();
    !(has_count || has_setting || args.budget_ms.is_some() || args.is_paired())
}

fn plain_job(args: &BenchArgs) -> Job {
    let steps = args.steps.unwrap_or(DEFAULT_STEPS);
    Job { load: Load::default(), threads: Threads::Max, simd: Simd::Auto, steps, hz: args.hz }
}

fn combinations(args: &BenchArgs) -> Outcome<Vec<Job>> {
    let jobs = vec![plain_job(args)];
    let jobs = cross(jobs, &args.bubbles, |job, n| Job { load: job.load.bubbles(n), ..job })?;
    let jobs = cross(jobs, &args.torpedoes, |job, n| Job { load: job.load.torpedoes(n), ..job })?;
    let jobs = cross(jobs, &args.cameras, |job, n| Job { load: job.load.cameras(n), ..job })?;
    let jobs = cross(jobs, &args.seed, |job, seed| Job { load: job.load.seed(seed), ..job })?;
    let jobs = cross(jobs, &args.threads, |job, threads| Job { threads, ..job })?;
    cross(jobs, &args.simd, |job, simd| Job { simd, ..job })
}

/// Each of `jobs` with each of a flag's `values`.
fn cross<T: Copy>(
    jobs: Vec<Job>,
    values: &Option<List<T>>,
    set: fn(Job, T) -> Job,
) -> Outcome<Vec<Job>> {
    let Some(List(values)) = values else { return Ok(jobs) };
    if jobs.len() * values.len() > MOST_ROWS {
        let most = grouped(MOST_ROWS);
        return Err(Failure::input(format!("these lists make more than {most} rows")));
    }
    Ok(jobs.iter().flat_map(|&job| values.iter().map(move |&value| set(job, value))).collect())
}

/// The jobs of a sweep: each count that memory holds, on each back end with one thread, and on the
/// widest with all.
fn sweep(scene: &NamedScene, args: &BenchArgs) -> Outcome<Vec<Job>> {
    let on_one_thread = |simd: Simd| Job { simd, threads: Threads::Exactly(1), ..plain_job(args) };
    let mut rungs: Vec<Job> = Simd::available().map(on_one_thread).collect();
    if Threads::Max.count() > 1 {
        rungs.push(plain_job(args));
    }
    // A scene whose bubbles all come in bursts has no rate to scale.
    let can_hold_bubbles = scene.estimate(Load::default())?.bubbles > 0
        && scene.estimate(Load::default().bubbles(SWEEP[0])).is_ok();
    if !can_hold_bubbles {
        return Ok(rungs);
    }
    let mut jobs = Vec::new();
    for count in SWEEP {
        let load = Load::default().bubbles(count);
        if count > SWEEP[0] && scene.check(load, packing(args)).is_err() {
            let message =
                format!("no memory for {} bubbles: the sweep stops there", grouped(count));
            console::print_error("warning", &message);
            break;
        }
        if count > LADDER_COUNT {
            let steps = args.steps.unwrap_or(STEPS_OF_A_HUGE_ROW);
            jobs.extend(rungs.last().map(|&rung| Job { load, steps, ..rung }));
        } else {
            jobs.extend(rungs.iter().map(|&rung| Job { load, ..rung }));
        }
    }
    Ok(jobs)
}
