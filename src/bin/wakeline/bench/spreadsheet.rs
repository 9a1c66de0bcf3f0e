//! The rows as CSV.

use std::io::{self, Write};

use super::report::{Report, Row};
use crate::console::escaped;
use crate::timing::Timing;

#[derive(Default)]
struct Record {
    titles: Vec<String>,
    values: Vec<String>,
}

pub fn write(report: &Report, sink: &mut dyn Write) -> io::Result<()> {
    let mut text = csv::Writer::from_writer(Vec::new());
    for (index, record) in report.rows.iter().map(Record::of).enumerate() {
        if index == 0 {
            text.write_record(record.titles)?;
        }
        text.write_record(record.values)?;
    }
    text.flush()?;
    sink.write_all(text.get_ref())
}

impl Record {
    /// Scripts count columns, so a new one goes at the end.
    fn of(row: &Row) -> Self {
        let mut record = Self::default();
        record.add("scene", as_text(&row.scene));
        record.add("bubbles", row.bubbles);
        record.add("torpedoes", row.torpedoes);
        record.add("cameras", row.cameras);
        record.add("threads", row.threads);
        record.add("simd", &row.simd);
        record.add("steps", row.steps);
        record.add("hz", row.hz);
        record.add("seed", or_blank(row.seed));
        record.add("alive", row.alive);
        record.add("births_per_step", row.births_per_step);
        record.add("deaths_per_step", row.deaths_per_step);
        record.add("checksum", &row.checksum);
        record.add("steps_per_second", row.steps_per_second);
        record.add("ns_per_bubble", or_blank(row.ns_per_bubble));
        record.add("memory_bytes", row.memory_bytes);
        record.add("noisy", row.noisy);
        record.add_timing("step_ms", row.step_ms);
        record.add_timing("pack_ms", row.pack_ms);
        record.add_timing("frame_ms", row.frame_ms);
        if let Some(view_ms) = row.view_ms {
            record.add("camera", as_text(row.camera.as_deref().unwrap_or_default()));
            record.add("in_view", or_blank(row.in_view));
            record.add_timing("view_ms", view_ms);
        }
        if let Some(against) = row.against {
            record.add("against_ratio", against.ratio);
            record.add("against_low", against.low);
            record.add("against_high", against.high);
            record.add("against_verdict", against.verdict.name());
        }
        record.add("drawn", or_blank(row.drawn));
        record.add("draw_budget", or_blank(row.draw_budget));
        record.add_timing("drawn_ms", row.headline_ms());
        record
    }

    fn add(&mut self, title: &str, value: impl ToString) {
        self.titles.push(title.to_owned());
        self.values.push(value.to_string());
    }

    fn add_timing(&mut self, name: &str, Timing { p50, p99, max, mean, noise }: Timing) {
        for (part, value) in
            [("p50", p50), ("p99", p99), ("max", max), ("mean", mean), ("noise", noise)]
        {
            self.add(&format!("{name}_{part}"), value);
        }
    }
}

fn or_blank(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// A name that a spreadsheet will not take for a formula.
fn as_text(name: &str) -> String {
    let name = escaped(name);
    if name.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{name}") } else { name }
}
