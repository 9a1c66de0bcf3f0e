//! The rows in Bencher Metric Format, version 0: benchmarks by name, each with measures by name.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::report::{Figure, Report, Row};
use crate::cli::Quantity;
use crate::console::{counted, escaped, grouped};

/// Bencher allows 1,024 bytes for a whole name, which has two of the user's in it.
const LONGEST_PART: usize = 300;

#[derive(Serialize)]
pub struct Measures {
    /// Bencher's built-in measure, in nanoseconds.
    latency: Metric,
    #[serde(skip_serializing_if = "Option::is_none")]
    ratio: Option<Metric>,
}

#[derive(Serialize)]
struct Metric {
    value: f64,
    lower_value: f64,
    upper_value: f64,
}

pub fn metrics(report: &Report) -> BTreeMap<String, Measures> {
    let mut benchmarks = BTreeMap::new();
    let compared = report.against.as_ref().and_then(|against| against.figure);
    let mut uses = HashMap::<String, usize>::new();
    for row in &report.rows {
        let name = name(row);
        let repeat = match *uses.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => String::new(),
            number => format!(", run {number}"),
        };
        for figure in Figure::ALL {
            let Some(timing) = row.timing(figure) else { continue };
            let value = timing.p50 * 1e6;
            let latency = Metric {
                value,
                lower_value: value * (1.0 - timing.noise).max(0.0),
                upper_value: value * (1.0 + timing.noise),
            };
            let against = match figure {
                _ if Some(figure) == compared => row.against,
                _ if figure == Figure::plain(row.camera.is_some()) => row.frame_against,
                _ => None,
            };
            let ratio = against.map(|ratio| Metric {
                value: ratio.ratio,
                lower_value: ratio.low,
                upper_value: ratio.high,
            });
            let mut details = String::new();
            if let (Figure::View | Figure::Drawn, Some(camera)) = (figure, &row.camera) {
                details += &format!("{} ", part(camera));
            }
            if let (Figure::Drawn, Some(budget)) = (figure, row.draw_budget) {
                details += &format!("at most {} ", grouped(budget));
            }
            // The name ends in a word of ours, because Bencher treats some endings of a name as
            // instructions.
            benchmarks.insert(
                format!("{name}{repeat}: {details}{}", figure.name()),
                Measures { latency, ratio },
            );
        }
    }
    benchmarks
}

/// A row's name. Bencher tracks a benchmark by its name, so this holds only what was asked for, and
/// nothing that an edit of the scene or another machine would change.
fn name(row: &Row) -> String {
    let held = Quantity::ALL.into_iter().filter(|quantity| !row.own.contains(quantity));
    let mut parts = vec![part(&row.scene)];
    parts.extend(held.map(|quantity| counted(row.count(quantity), quantity.singular())));
    parts.extend(row.seed.map(|seed| format!("seed {seed}")));
    parts.extend((row.hz != 60.0).then(|| format!("{} Hz", row.hz)));
    parts.extend(row.from.map(|from| format!("from {from:.3} s")));
    parts.push(row.asked.replacen(
        " threads",
        if row.asked.starts_with("1 ") { " thread" } else { " threads" },
        1,
    ));
    parts.join(", ")
}

fn part(name: &str) -> String {
    let name = escaped(name);
    name[..name.floor_char_boundary(LONGEST_PART)].to_owned()
}
