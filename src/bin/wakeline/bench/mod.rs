//! `wakeline bench`: which rows to measure, and what becomes of them.

mod measure;
mod plot;
pub mod report;
mod search;
mod table;

use std::path::Path;

use wakeline::{Load, Simd};

use crate::cli::{BenchArgs, List, Quantity, Threads};
use crate::console::{self, grouped, ms};
use crate::failure::{Failure, Outcome};
use crate::setup::{NamedScene, Packing};
use crate::{interrupt, output};
use measure::{Job, measure};
use report::Report;
use table::LADDER_COUNT;

const DEFAULT_STEPS: usize = 240;
const SWEEP: [usize; 5] = [1_000, 10_000, 100_000, 1_000_000, 10_000_000];
const MOST_ROWS: usize = 100_000;

pub fn run(args: &BenchArgs) -> Outcome {
    let fallback = ["fountain", "salvo", "escort"][args.vary.unwrap_or(Quantity::Bubbles) as usize];
    let scene = NamedScene::open(args.scene.as_deref().unwrap_or(Path::new(fallback)))?;
    let wanted = [
        ("--json", args.json.as_deref()),
        ("--csv", args.csv.as_deref()),
        ("--plot", args.plot.as_deref()),
    ];
    let [json, csv, plot] = output::prepare(scene.path.as_deref(), wanted)?;
    let is_sweep = !has_load_flag(args) && args.budget_ms.is_none();
    let jobs = if is_sweep { sweep(&scene, args)? } else { combinations(args)? };
    jobs.iter().try_for_each(|job| scene.estimate(job.load).map(drop))?;
    jobs.iter().try_for_each(|job| scene.check(job.load, Packing::Yes))?;
    console::warn_if_debug_build();
    interrupt::catch();

    let mut report = Report::new(args.budget_ms);
    let measured = match args.budget_ms.filter(|_| args.find_max) {
        Some(budget) => search::find_max(&scene, &jobs, args, budget, &mut report),
        None => measure_all(&scene, &jobs, &mut report),
    };
    report.interrupted = interrupt::is_raised();
    if !report.rows.is_empty() {
        table::print(&report, is_sweep);
        // Each is tried, so that one full disk does not lose the rest.
        let written = [
            json.map(|json| json.write_json(&report)),
            csv.map(|csv| csv.write(|sink| report.write_csv(sink))),
            plot.map(|plot| plot.write(|sink| plot::write(&report, sink))),
        ];
        written.into_iter().flatten().collect::<Outcome>()?;
    }
    measured?;
    if report.interrupted {
        return Err(Failure::running(format!(
            "interrupted; {} finished rows were kept",
            report.rows.len()
        )));
    }
    args.budget_ms.filter(|_| !args.find_max).map_or(Ok(()), |budget| gate(&report, budget))
}

fn has_load_flag(args: &BenchArgs) -> bool {
    let has_count = args.bubbles.is_some() || args.torpedoes.is_some() || args.cameras.is_some();
    has_count || args.seed.is_some() || args.threads.is_some() || args.simd.is_some()
}

fn plain_job(args: &BenchArgs) -> Job {
    let steps = args.steps.unwrap_or(DEFAULT_STEPS);
    Job { load: Load::default(), threads: Threads::Max, simd: Simd::Auto, steps, hz: args.hz }
}

fn combinations(args: &BenchArgs) -> Outcome<Vec<Job>> {
    fn cross<T: Copy>(
        jobs: Vec<Job>,
        values: &Option<List<T>>,
        set: fn(Job, T) -> Job,
    ) -> Outcome<Vec<Job>> {
        let Some(List(values)) = values else { return Ok(jobs) };
        if jobs.len() * values.len() > MOST_ROWS {
            return Err(Failure::input(format!(
                "these lists make more than {} rows",
                grouped(MOST_ROWS)
            )));
        }
        Ok(jobs.iter().flat_map(|&job| values.iter().map(move |&value| set(job, value))).collect())
    }
    let jobs = cross(vec![plain_job(args)], &args.bubbles, |job, n| Job {
        load: job.load.bubbles(n),
        ..job
    })?;
    let jobs = cross(jobs, &args.torpedoes, |job, n| Job { load: job.load.torpedoes(n), ..job })?;
    let jobs = cross(jobs, &args.cameras, |job, n| Job { load: job.load.cameras(n), ..job })?;
    let jobs = cross(jobs, &args.seed, |job, seed| Job { load: job.load.seed(seed), ..job })?;
    let jobs = cross(jobs, &args.threads, |job, threads| Job { threads, ..job })?;
    cross(jobs, &args.simd, |job, simd| Job { simd, ..job })
}

/// Each count that memory holds, on each rung from scalar to SIMD on all threads.
fn sweep(scene: &NamedScene, args: &BenchArgs) -> Outcome<Vec<Job>> {
    let mut rungs: Vec<(Simd, Threads)> =
        Simd::available().map(|simd| (simd, Threads::Exactly(1))).collect();
    if Threads::Max.count() > 1 {
        rungs.push((Simd::Auto, Threads::Max));
    }
    let has_bubbles = scene.estimate(Load::default())?.bubbles > 0;
    let counts = if has_bubbles { SWEEP.map(Some).to_vec() } else { vec![None] };
    let mut jobs = Vec::new();
    for count in counts {
        let mut job = Job { load: Load::default().bubbles(count), ..plain_job(args) };
        if count > Some(SWEEP[0]) && scene.check(job.load, Packing::Yes).is_err() {
            console::complain(
                "warning",
                &format!(
                    "no memory for {} bubbles: the sweep stops there",
                    grouped(count.unwrap_or(0))
                ),
            );
            break;
        }
        let is_huge = count > Some(LADDER_COUNT);
        job.steps = args.steps.unwrap_or(if is_huge { 100 } else { DEFAULT_STEPS });
        let first = if is_huge { rungs.len() - 1 } else { 0 };
        jobs.extend(rungs[first..].iter().map(|&(simd, threads)| Job { simd, threads, ..job }));
    }
    Ok(jobs)
}

fn measure_all(scene: &NamedScene, jobs: &[Job], report: &mut Report) -> Outcome {
    let bar = console::progress(jobs.len() as u64, "");
    for job in jobs {
        bar.set_message(job.to_string());
        let Some(measured) = measure(scene, job)? else { break };
        report.rows.push(measured.row);
        bar.inc(1);
    }
    Ok(())
}

fn gate(report: &Report, budget: f64) -> Outcome {
    let over: Vec<_> = report.rows.iter().filter(|row| row.step_ms.p99 > budget).collect();
    let Some(worst) = over.iter().max_by(|a, b| a.step_ms.p99.total_cmp(&b.step_ms.p99)) else {
        console::say!("\nEvery row is within the budget of {budget} ms.");
        return Ok(());
    };
    let (count, all, p99) = (over.len(), report.rows.len(), ms(worst.step_ms.p99));
    Err(Failure::running(format!(
        "{count} of {all} rows are over the budget of {budget} ms; the worst p99 step is {p99} ms, for {}",
        worst.label()
    )))
}
