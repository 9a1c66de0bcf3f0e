//! The report of `bench`, for people.

use super::report::{Report, Row};
use crate::console::{self, grouped, harmless, ms, say};

/// The count at which a sweep shows its ladder. Above it, only the widest back end is quick enough.
pub const LADDER_COUNT: usize = 1_000_000;

pub fn print(report: &Report, is_sweep: bool) {
    let Report { machine, build, rows, .. } = report;
    let (scene, cpu) = (harmless(&rows[0].scene), harmless(&machine.cpu));
    say!("{scene} on {cpu}, {} cores, {} build. Times are in ms.\n", machine.cores, build.profile);
    let heading = [
        "simd",
        "threads",
        "alive",
        "births",
        "torpedoes",
        "cameras",
        "step p50",
        "p99",
        "max",
        "mean",
        "ns/bubble",
        "pack p50",
        "memory",
        "checksum",
        "",
    ];
    console::table(&heading, rows.iter().map(cells));
    if rows.iter().any(|row| row.noisy) {
        say!("\nnoisy: the median strayed by over 10% during the row, or p99 is over twice p50.");
    }
    if is_sweep {
        print_ladder(rows);
    }
    if !report.findings.is_empty() {
        say!("\n{}", report.findings.join("\n"));
    }
}

fn cells(row: &Row) -> Vec<String> {
    let step = row.step_ms;
    let mut cells = vec![row.simd.clone(), row.threads.to_string()];
    cells.extend(
        [row.alive, row.births_per_step.round() as usize, row.torpedoes, row.cameras].map(grouped),
    );
    cells.extend([step.p50, step.p99, step.max, step.mean].map(ms));
    cells.push(row.ns_per_bubble.map_or("-".to_owned(), |time| format!("{time:.2}")));
    cells.extend([ms(row.pack_ms.p50), console::bytes(row.memory_bytes), row.checksum.clone()]);
    cells.push(if row.noisy { "noisy" } else { "" }.to_owned());
    cells
}

fn print_ladder(rows: &[Row]) {
    let count = rows
        .iter()
        .map(|row| row.bubbles)
        .filter(|&count| count <= LADDER_COUNT)
        .max()
        .unwrap_or(0);
    let rungs: Vec<&Row> = rows.iter().filter(|row| row.bubbles == count).collect();
    say!("\nThe ladder at {} bubbles:\n", grouped(count));
    let gain = |from: &Row, to: &Row| format!("{:.2}x", from.step_ms.p50 / to.step_ms.p50);
    let lines = rungs.iter().enumerate().map(|(index, row)| {
        vec![
            row.rung(),
            ms(row.step_ms.p50),
            gain(rungs[index.saturating_sub(1)], row),
            gain(rungs[0], row),
        ]
    });
    console::table(&["rung", "step p50", "gain", "over scalar"], lines);
}
