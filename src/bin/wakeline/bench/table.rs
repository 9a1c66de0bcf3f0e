//! The report of `bench`, for people.

use super::ratio::Ratio;
use super::report::{Against, Figure, Report, Row};
use crate::cli::Quantity;
use crate::console::{self, counted, escaped, grouped, ms, say};

/// The count at which a sweep compares the back ends. Above it, only the widest is quick enough to
/// measure.
pub const LADDER_COUNT: usize = 1_000_000;

/// A table that is built a column at a time, so that each title stands beside its values.
pub struct Columns<'a> {
    rows: &'a [Row],
    pub titles: Vec<String>,
    pub lines: Vec<Vec<String>>,
}

impl<'a> Columns<'a> {
    pub fn of(rows: &'a [Row]) -> Self {
        Self { rows, titles: Vec::new(), lines: vec![Vec::new(); rows.len()] }
    }

    pub fn add(&mut self, title: &str, cell: impl Fn(&Row) -> String) {
        self.titles.push(title.to_owned());
        self.lines.iter_mut().zip(self.rows).for_each(|(line, row)| line.push(cell(row)));
    }

    /// The drawn frame, and then the other figures.
    pub fn add_times(&mut self) {
        self.add("drawn", |row| grouped(row.drawn.unwrap_or(0)));
        self.add("drawn p50", |row| ms(row.headline_ms().p50));
        self.add("p99", |row| ms(row.headline_ms().p99));
        self.add("max", |row| ms(row.headline_ms().max));
        if self.rows[0].camera.is_some() {
            self.add("in view", |row| grouped(row.in_view.unwrap_or(0)));
            self.add("view p50", |row| ms(row.view_ms.unwrap_or_default().p50));
        }
        self.add("frame p50", |row| ms(row.frame_ms.p50));
        self.add("step p50", |row| ms(row.step_ms.p50));
        self.add("pack p50", |row| ms(row.pack_ms.p50));
    }

    pub fn add_ratios(&mut self) {
        let mut add = |title: &str, cell: fn(Ratio) -> String| {
            self.add(title, |row| row.against.map(cell).unwrap_or_default());
        };
        add("ours", |ratio| ms(ratio.ours_ms));
        add("theirs", |ratio| ms(ratio.theirs_ms));
        add("ratio", |ratio| format!("{:.3}", ratio.ratio));
        add("95% interval", |ratio| format!("{:.3} to {:.3}", ratio.low, ratio.high));
        add("pairs", |ratio| grouped(ratio.pairs));
        add("verdict", |ratio| ratio.verdict.name().to_owned());
    }

    fn print(self) {
        console::table(&self.titles.iter().map(String::as_str).collect::<Vec<_>>(), self.lines);
    }
}

pub fn print(report: &Report, is_sweep: bool) {
    let Report { machine, build, rows, .. } = report;
    let scene = escaped(&rows[0].scene);
    let cpu = escaped(&machine.cpu);
    let cores = counted(machine.cores, "core");
    say!("{scene} on {cpu}, {cores}, {} build.", build.profile);
    say!("{}\n", legend(&rows[0], escaped));
    let is_noisy = |row: &Row| row.headline_ms().is_noisy();
    let mut columns = Columns::of(rows);
    columns.add("simd", |row| row.simd.clone());
    columns.add("threads", |row| row.threads.to_string());
    columns.add("births", |row| grouped(row.births_per_step.round() as u64));
    for quantity in [Quantity::Torpedoes, Quantity::Cameras] {
        if rows.iter().any(|row| row.count(quantity) > 0) {
            columns.add(quantity.name(), |row| grouped(row.count(quantity)));
        }
    }
    columns.add("alive", |row| grouped(row.alive));
    columns.add_times();
    columns.add("ns/bubble", |row| match row.alive {
        0 => "-".to_owned(),
        alive => format!("{:.2}", row.headline_ms().mean * 1e6 / alive as f64),
    });
    columns.add("memory", |row| console::bytes(row.memory_bytes));
    columns.add("checksum", |row| row.checksum.clone());
    columns.add("", |row| if is_noisy(row) { "noisy" } else { "" }.to_owned());
    columns.print();
    if rows.iter().any(is_noisy) {
        say!("\nnoisy: the median strayed by over 10% during the row, or p99 is over twice p50.");
    }
    if is_sweep {
        print_ladder(rows);
    }
    if let Some(against) = &report.against {
        say!("\n{}\n", legend_of_ratios(against, escaped));
        let mut columns = Columns::of(rows);
        columns.add("row", Row::setting);
        columns.add_ratios();
        columns.print();
    }
    if !report.findings.is_empty() {
        say!("\n{}", report.findings.join("\n"));
    }
}

/// What the times are. `as_text` makes a user's name safe for where this will be shown.
pub fn legend(row: &Row, as_text: fn(&str) -> String) -> String {
    let camera = row.camera.as_deref().map_or("the demo's first camera".to_owned(), as_text);
    let budget = row.draw_budget.map(|most| format!(", at most {} of them", grouped(most)));
    let view = if row.camera.is_some() { "; a view packs only what the camera sees" } else { "" };
    format!(
        "Times are in ms. A drawn frame is a step and all that the CPU does to draw the bubbles for {camera}{}.\n\
         A frame is a step and packing every bubble, unlit and unsorted{view}.",
        budget.unwrap_or_default()
    )
}

pub fn legend_of_ratios(against: &Against, as_text: fn(&str) -> String) -> String {
    format!(
        "Against {}, in alternating turns: our median {} over theirs. Within {}% is the same.",
        as_text(against.name()),
        against.figure.unwrap_or(Figure::Drawn).noun(),
        against.margin_percent
    )
}

fn print_ladder(rows: &[Row]) {
    let counts = || rows.iter().map(|row| row.bubbles);
    let count =
        counts().filter(|&count| count <= LADDER_COUNT).max().or(counts().min()).unwrap_or(0);
    let rungs: Vec<&Row> = rows.iter().filter(|row| row.bubbles == count).collect();
    say!("\nThe ladder at {}:\n", counted(count, "bubble"));
    let gain =
        |from: &Row, to: &Row| format!("{:.2}x", from.headline_ms().p50 / to.headline_ms().p50);
    let lines = rungs.iter().enumerate().map(|(index, row)| {
        let below = rungs[index.saturating_sub(1)];
        vec![row.rung(), ms(row.headline_ms().p50), gain(below, row), gain(rungs[0], row)]
    });
    console::table(&["rung", "drawn p50", "gain", "over scalar"], lines);
}
