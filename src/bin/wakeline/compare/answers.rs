//! Comparing two reports of `--find-max` by their answers. Their rows are only the counts that
//! each search happened to try.

use super::findings::{Findings, Loss};
use super::rows::{is_same_load, is_same_setup};
use crate::bench::PRECISION;
use crate::bench::report::{Figure, Report};
use crate::cli::Quantity;
use crate::console::{self, grouped, say};

struct Answer {
    quantity: Quantity,
    figure: Figure,
    count: u64,
    is_limited_by_time: bool,
    /// The noise of the trial nearest to the answer, as a fraction.
    noise: f64,
}

pub fn is_search(report: &Report) -> bool {
    !answers(report).is_empty() && !report.rows.is_empty()
}

fn answers(report: &Report) -> Vec<Answer> {
    let answer = |quantity: Quantity, figure: Figure| {
        let count = report.answers.get(&figure.answer_key(quantity))?.as_u64()?;
        let cause = report.answers.get(&figure.cause_key());
        let nearest =
            report.rows.iter().min_by_key(|row| count.abs_diff(row.count(quantity) as u64));
        let noise =
            nearest.and_then(|row| row.timing(figure)).map_or(0.0, |timing| timing.uncertainty());
        let is_limited_by_time = cause.is_none_or(|cause| cause == "time");
        Some(Answer { quantity, figure, count, is_limited_by_time, noise })
    };
    let keys = Quantity::ALL
        .into_iter()
        .flat_map(|quantity| Figure::ALL.map(|figure| answer(quantity, figure)));
    keys.flatten().collect()
}

/// Compares two reports, which must both be of `--find-max`.
pub fn compare(old: &Report, new: &Report, findings: &mut Findings) {
    let old_row = &old.rows[0];
    let new_row = &new.rows[0];
    let new_answers = answers(new);
    let budget = old.budget_ms.unwrap_or(0.0);
    let is_same_question = |varied: Quantity| {
        let mut others = Quantity::ALL.into_iter().filter(|&quantity| quantity != varied);
        old.budget_ms == new.budget_ms
            && is_same_setup(old_row, new_row, old.machine != new.machine)
            && others.all(|quantity| is_same_load(old_row, new_row, quantity))
    };
    let mut lines = Vec::new();
    let mut unmatched = Vec::new();
    for old in answers(old) {
        let name = old.quantity.name();
        let figure = old.figure.noun();
        let label =
            format!("{}: {name} in a {figure} of {budget} ms, {}", old_row.scene, old_row.rung());
        // An older build has no drawn frame, and is judged on its other answers.
        if old.figure == Figure::Drawn && new_row.drawn_ms.is_none() {
            continue;
        }
        let new =
            new_answers.iter().find(|new| new.quantity == old.quantity && new.figure == old.figure);
        match new.filter(|_| is_same_question(old.quantity)) {
            Some(new) => lines.push(line(&old, new, label, findings)),
            None => unmatched.push(label),
        }
    }
    console::table(&["the most that fit", "old", "new", "change", "noise", "", ""], lines);
    if old.budget_ms != new.budget_ms {
        say!("The budgets differ: {budget} ms against {} ms.", new.budget_ms.unwrap_or(0.0));
    }
    unmatched.iter().for_each(|label| findings.add_unmatched(label));
}

fn line(old: &Answer, new: &Answer, label: String, findings: &mut Findings) -> Vec<String> {
    let change = if old.count == new.count {
        0.0
    } else {
        100.0 * (new.count as f64 / old.count as f64 - 1.0)
    };
    // An answer that ran into memory says only that at least so many are quick enough.
    let noise = match new.is_limited_by_time {
        true => 100.0 * old.noise.hypot(new.noise).hypot(PRECISION - 1.0),
        false => 100.0,
    };
    let verdict = findings.judge(Loss { amount: -change, noise }, "the most that fit fell", &label);
    let remark = if old.is_limited_by_time && new.is_limited_by_time {
        ""
    } else {
        "time was not the limit"
    };
    let change = format!("{change:+.1}%");
    let noise = format!("±{noise:.1}%");
    vec![
        label,
        grouped(old.count),
        grouped(new.count),
        change,
        noise,
        verdict.to_owned(),
        remark.to_owned(),
    ]
}
