//! `wakeline bench`.
//!
//! `plan` turns the flags into jobs, and `measure` turns each job into a row of the `report`. With
//! a `rival`, the row is then `paired` with it; with `--find-max`, `search` chooses the jobs. The
//! report goes to the `table` and to each output file, and last of all to the `gate`.

mod bencher;
mod gate;
mod markdown;
mod measure;
mod paired;
mod plan;
mod plot;
mod ratio;
pub mod read;
pub mod report;
mod rival;
mod search;
mod spreadsheet;
mod table;
mod yardstick;

use std::path::Path;
use std::time::Instant;

use crate::cli::{BenchArgs, BudgetFor, Quantity};
use crate::console::{self, counted};
use crate::failure::{Failure, Outcome};
use crate::setup::{self, NamedScene};
use crate::{interrupt, output};
use measure::{Job, Method};
use paired::Pairing;
use report::{Budget, Figure, Report};
pub use search::PRECISION;

pub fn run(args: &BenchArgs) -> Outcome {
    let fallback = ["fountain", "salvo", "escort"][args.vary.unwrap_or(Quantity::Bubbles) as usize];
    let scene = NamedScene::open(args.scene.as_deref().unwrap_or(Path::new(fallback)))?;
    let other_scene = args.against_scene.as_deref().map(NamedScene::open).transpose()?;
    let scenes = || [Some(&scene), other_scene.as_ref()].into_iter().flatten();
    let wanted = [
        ("--json", args.json.as_deref()),
        ("--csv", args.csv.as_deref()),
        ("--plot", args.plot.as_deref()),
        ("--markdown", args.markdown.as_deref()),
        ("--bencher", args.bencher.as_deref()),
    ];
    let inputs = scenes().filter_map(|scene| scene.path.as_deref()).chain(args.against.as_deref());
    let [json, csv, plot, markdown, bencher] = output::prepare(inputs, wanted)?;
    let jobs = plan::jobs(&scene, args)?;
    for scene in scenes() {
        jobs.iter().try_for_each(|job| scene.estimate(job.load).map(drop))?;
        jobs.iter().try_for_each(|job| scene.check(job.load, measure::packing(args)))?;
    }
    console::warn_if_debug_build();
    interrupt::catch();
    let pairing = Pairing::asked_for(args, &scene, other_scene.as_ref())?;

    let budget = budget(args);
    let method = Method::new(&scene, args, budget);
    let mut report = Report::new(budget);
    let measured = match budget.filter(|_| args.find_max) {
        Some(budget) => search::find_max(&method, &jobs, args, budget.ms, &mut report),
        None => measure_all(&method, &jobs, pairing.as_ref(), &mut report),
    };
    report.against = pairing.as_ref().map(Pairing::described);
    report.interrupted = interrupt::is_raised();
    if !report.rows.is_empty() {
        table::print(&report, plan::is_sweep(args));
        let gated = if !args.find_max { budget } else { None };
        // Every output is tried, so that one full disk does not lose the rest.
        let written = [
            json.map(|json| json.write_json(&report)),
            csv.map(|csv| csv.write(|sink| spreadsheet::write(&report, sink))),
            plot.map(|plot| plot.write(|sink| plot::write(&report, sink))),
            markdown.map(|page| page.write(|sink| markdown::write(&report, gated, sink))),
            bencher.map(|bencher| bencher.write_json(&bencher::metrics(&report))),
        ];
        written.into_iter().flatten().collect::<Outcome>()?;
    }
    if report.interrupted {
        let kept = counted(report.rows.len(), "finished row");
        return Err(Failure::running(format!("interrupted, with {kept} kept")));
    }
    measured?;
    if args.find_max { Ok(()) } else { gate::judge(&report, budget, args.fail_over) }
}

fn budget(args: &BenchArgs) -> Option<Budget> {
    let figure = match args.budget_for {
        BudgetFor::Step => Figure::Step,
        BudgetFor::Frame => Figure::plain(args.camera.is_some()),
        BudgetFor::Drawn => Figure::Drawn,
    };
    args.budget_ms.map(|ms| Budget { ms, figure })
}

fn measure_all(
    method: &Method,
    jobs: &[Job],
    pairing: Option<&Pairing>,
    report: &mut Report,
) -> Outcome {
    let bar = console::progress(jobs.len() as u64, "");
    for job in jobs {
        bar.set_message(job.to_string());
        let start = Instant::now();
        let Some(mut measured) = method.measure(job, &setup::pool(job.threads)?)? else { break };
        if let Some(pairing) = pairing {
            pairing.take_turns(job, &mut measured.row, start)?;
        }
        report.rows.push(measured.row);
        bar.inc(1);
    }
    Ok(())
}
