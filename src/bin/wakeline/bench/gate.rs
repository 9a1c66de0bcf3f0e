//! Whether a report passes: `--budget-ms`, and `--fail-over` of a paired run.

use super::ratio::Verdict;
use super::report::{Budget, Figure, Report, Row};
use crate::console::{self, counted, ms, say};
use crate::failure::{Failure, Outcome};

pub fn judge(report: &Report, budget: Option<Budget>, fail_over: Option<f64>) -> Outcome {
    let rows = &report.rows;
    if let Some(row) = rows.iter().find(|row| row.empty) {
        let message = format!(
            "nothing was in the water to time, for {}; choose another stretch with --from, such as --from 0, or say --bubbles 0 if that is meant",
            row.label()
        );
        if budget.is_some() || fail_over.is_some() {
            return Err(Failure::running(message));
        }
        console::print_error("warning", &message);
    }
    let saw_none =
        |row: &&Row| row.in_view == Some(0) || row.drawn == Some(0) && row.draw_budget != Some(0);
    if let Some(row) = rows.iter().filter(saw_none).find(|row| row.alive > 0) {
        console::print_error("warning", &format!("the camera saw no bubble, for {}", row.label()));
    }
    let judged = [
        budget.map(|budget| judge_budget(rows, budget)),
        fail_over.map(|limit| judge_pairs(rows, limit)),
    ];
    let faults: Vec<String> = judged.into_iter().flatten().filter_map(Result::err).collect();
    if faults.is_empty() { Ok(()) } else { Err(Failure::running(faults.join(". Also, "))) }
}

/// The time that is compared with the budget. With `--from` it is the slowest step, confirmed by
/// replays. At steady state it is the 99th percentile.
fn gated_ms(row: &Row, figure: Figure) -> f64 {
    row.slowest.map_or(p99(row, figure), |slowest| slowest.ms)
}

pub fn is_over(row: &Row, budget: Budget) -> bool {
    gated_ms(row, budget.figure) > budget.ms
}

fn p99(row: &Row, figure: Figure) -> f64 {
    row.timing(figure).map_or(0.0, |timing| timing.p99)
}

fn judge_budget(rows: &[Row], budget: Budget) -> Result<(), String> {
    let time = |row: &Row| gated_ms(row, budget.figure);
    let Some(worst) = rows.iter().max_by(|a, b| time(a).total_cmp(&time(b))) else { return Ok(()) };
    let limit = budget.ms;
    let gated = budget.figure.noun();
    let other = if budget.figure == Figure::Step { Figure::Drawn } else { Figure::Step };
    let figure = match worst.slowest {
        Some(slowest) => {
            format!("the slowest {gated}, at {:.3} s, is {} ms", slowest.time, ms(slowest.ms))
        }
        None => format!("the worst p99 {gated} is {} ms", ms(time(worst))),
    };
    let figures = format!("{figure}, with a p99 {} of {} ms", other.noun(), ms(p99(worst, other)));
    match rows.iter().filter(|row| is_over(row, budget)).count() {
        0 => {
            say!("\nEvery row is within the budget of {limit} ms for a {gated}: {figures}.");
            if budget.figure != Figure::Drawn
                && rows.iter().any(|row| p99(row, Figure::Drawn) > limit)
            {
                say!("A row's drawn frame is over, which --budget-for drawn would fail.");
            }
            Ok(())
        }
        over => Err(format!(
            "{over} of {} rows are over the budget of {limit} ms; {figures}, for {}",
            rows.len(),
            worst.label()
        )),
    }
}

fn judge_pairs(rows: &[Row], limit: f64) -> Result<(), String> {
    let with = |verdict: Verdict| {
        rows.iter().filter_map(move |row| {
            Some((row, row.against.filter(|ratio| ratio.verdict == verdict)?))
        })
    };
    let Some((row, worst)) = with(Verdict::Slower).max_by(|a, b| a.1.ratio.total_cmp(&b.1.ratio))
    else {
        match with(Verdict::Unsure).count() {
            0 => say!("\nNo row is slower by more than {limit}%."),
            unsure => say!(
                "\nNo row is surely slower by more than {limit}%, with {} unsure. A longer --time-limit narrows the interval.",
                counted(unsure, "row")
            ),
        }
        return Ok(());
    };
    Err(format!(
        "regression: {} slower by more than {limit}%; a frame takes up to {:.2} times as long ({:.2} to {:.2}), for {}",
        counted(with(Verdict::Slower).count(), "row"),
        worst.ratio,
        worst.low,
        worst.high,
        row.label()
    ))
}
