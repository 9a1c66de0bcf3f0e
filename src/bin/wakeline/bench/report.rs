//! The report of `bench`, as JSON and as CSV.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use crate::cli::Quantity;
use crate::console::{counted, grouped, harmless};
use crate::machine::{Build, Machine};
use crate::output::REPORT_FORMAT;
use crate::timing::Timing;

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub format: u64,
    #[serde(default)]
    pub machine: Machine,
    #[serde(default)]
    pub build: Build,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget_ms: Option<f64>,
    #[serde(flatten, skip_deserializing)]
    pub answers: BTreeMap<String, serde_json::Value>,
    /// The answers of `--find-max` as sentences.
    #[serde(skip)]
    pub findings: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interrupted: bool,
    pub rows: Vec<Row>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    pub scene: String,
    /// Asked for, or expected of the scene. `alive` is counted.
    pub bubbles: usize,
    pub torpedoes: usize,
    pub cameras: usize,
    pub threads: usize,
    pub simd: String,
    #[serde(default)]
    pub steps: usize,
    #[serde(default = "sixty")]
    pub hz: f64,
    #[serde(default)]
    pub seed: Option<u64>,
    pub alive: usize,
    #[serde(default)]
    pub births_per_step: f64,
    #[serde(default)]
    pub deaths_per_step: f64,
    pub checksum: String,
    pub step_ms: Timing,
    pub pack_ms: Timing,
    /// A step and its packing together.
    #[serde(default)]
    pub frame_ms: Timing,
    #[serde(default)]
    pub steps_per_second: f64,
    #[serde(default)]
    pub ns_per_bubble: Option<f64>,
    /// All that the simulation holds, without the packed buffer.
    #[serde(default)]
    pub memory_bytes: u64,
    #[serde(default)]
    pub noisy: bool,
    /// Whether `torpedoes` is just the number that happened to be in flight.
    #[serde(default)]
    pub torpedoes_vary: bool,
    /// The threads and back end before `max` and `auto` were resolved.
    #[serde(default)]
    pub asked: String,
}

fn sixty() -> f64 {
    60.0
}

impl Row {
    pub fn count(&self, quantity: Quantity) -> usize {
        [self.bubbles, self.torpedoes, self.cameras][quantity as usize]
    }

    pub fn rung(&self) -> String {
        format!("{}, {}", self.simd, counted(self.threads, "thread"))
    }

    pub fn label(&self) -> String {
        let counts = Quantity::ALL.into_iter().filter(|&quantity| self.count(quantity) > 0);
        let counts = counts
            .map(|quantity| format!("{} {}, ", grouped(self.count(quantity)), quantity.name()));
        format!("{}: {}{}", self.scene, counts.collect::<String>(), self.rung())
    }

    /// Each column's title and value.
    fn flattened(&self) -> Vec<(String, String)> {
        let optional = |value: Option<String>| value.unwrap_or_default();
        let plain = [
            ("scene", as_text(&self.scene)),
            ("bubbles", self.bubbles.to_string()),
            ("torpedoes", self.torpedoes.to_string()),
            ("cameras", self.cameras.to_string()),
            ("threads", self.threads.to_string()),
            ("simd", self.simd.clone()),
            ("steps", self.steps.to_string()),
            ("hz", self.hz.to_string()),
            ("seed", optional(self.seed.map(|seed| seed.to_string()))),
            ("alive", self.alive.to_string()),
            ("births_per_step", self.births_per_step.to_string()),
            ("deaths_per_step", self.deaths_per_step.to_string()),
            ("checksum", self.checksum.clone()),
            ("steps_per_second", self.steps_per_second.to_string()),
            ("ns_per_bubble", optional(self.ns_per_bubble.map(|time| time.to_string()))),
            ("memory_bytes", self.memory_bytes.to_string()),
            ("noisy", self.noisy.to_string()),
        ];
        let timings =
            [("step_ms", self.step_ms), ("pack_ms", self.pack_ms), ("frame_ms", self.frame_ms)];
        let timings =
            timings.into_iter().flat_map(|(name, Timing { p50, p99, max, mean, noise })| {
                let parts =
                    [("p50", p50), ("p99", p99), ("max", max), ("mean", mean), ("noise", noise)];
                parts.map(|(part, value)| (format!("{name}_{part}"), value.to_string()))
            });
        plain.into_iter().map(|(title, value)| (title.to_owned(), value)).chain(timings).collect()
    }
}

/// A name that a spreadsheet will not take for a formula.
fn as_text(name: &str) -> String {
    let name = harmless(name);
    if name.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{name}") } else { name }
}

impl Report {
    pub fn new(budget_ms: Option<f64>) -> Self {
        let (machine, build) = (Machine::this(), Build::this());
        let (answers, findings, rows) = Default::default();
        Self {
            format: REPORT_FORMAT,
            machine,
            build,
            budget_ms,
            answers,
            findings,
            interrupted: false,
            rows,
        }
    }

    pub fn write_csv(&self, sink: &mut dyn Write) -> io::Result<()> {
        let mut text = csv::Writer::from_writer(Vec::new());
        for (index, row) in self.rows.iter().map(Row::flattened).enumerate() {
            if index == 0 {
                text.write_record(row.iter().map(|(title, _)| title))?;
            }
            text.write_record(row.iter().map(|(_, value)| value))?;
        }
        text.flush()?;
        sink.write_all(text.get_ref())
    }
}
