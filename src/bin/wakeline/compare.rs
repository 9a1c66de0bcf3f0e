//! `wakeline compare`: what changed between two reports of `bench`.

use std::path::Path;

use wakeline::text::{self, Slip};

use crate::bench::report::{Report, Row};
use crate::cli::CompareArgs;
use crate::console::{self, harmless, ms, say};
use crate::failure::{Failure, Outcome};
use crate::output::REPORT_FORMAT;
use crate::setup::read_limited;
use crate::timing::Timing;

const LARGEST_REPORT: usize = 256 << 20;

pub fn run(args: &CompareArgs) -> Outcome {
    let (old, new) = (read(&args.old)?, read(&args.new)?);
    let machines_differ = old.machine != new.machine;
    if machines_differ {
        let describe = |report: &Report| {
            format!("{}, {} cores", harmless(&report.machine.cpu), report.machine.cores)
        };
        say!(
            "The machines differ, so the times may too: {} against {}.",
            describe(&old),
            describe(&new)
        );
    }
    if old.build != new.build {
        let describe = |report: &Report| {
            harmless(&format!(
                "{} {} ({})",
                report.build.version, report.build.profile, report.build.rustc
            ))
        };
        say!("The builds differ: {} against {}.", describe(&old), describe(&new));
    }
    let mut unused: Vec<&Row> = new.rows.iter().collect();
    let matches: Vec<_> =
        old.rows.iter().map(|row| (row, take_match(row, &mut unused, machines_differ))).collect();
    let pairs: Vec<(&Row, &Row)> =
        matches.iter().filter_map(|&(old, new)| Some((old, new?))).collect();
    let heading = [
        "p50 in ms",
        "old step",
        "new step",
        "change",
        "noise",
        "old pack",
        "new pack",
        "change",
        "noise",
        "checksum",
    ];
    console::table(&heading, pairs.iter().map(|&(old, new)| cells(old, new)));

    let mut faults = Vec::new();
    for (row, _) in matches.iter().filter(|(_, new)| new.is_none()) {
        faults.push(format!("{} has no match in the new report", row.label()));
        say!("No match in the new report: {}", harmless(&row.label()));
    }
    unused.iter().for_each(|row| say!("Only in the new report: {}", harmless(&row.label())));
    if pairs.iter().any(|(old, new)| old.checksum != new.checksum) {
        say!(
            "Where checksums differ, the rows did not simulate the same: the scene, seed, steps or version changed."
        );
    }
    let Some(limit) = args.fail_over else { return Ok(()) };
    faults.extend(pairs.iter().flat_map(|&(old, new)| regressions(old, new, limit)));
    match faults.as_slice() {
        [] if pairs.is_empty() => Err(Failure::running("there are no rows to compare")),
        [] => {
            say!("No row has grown by more than {limit}%.");
            Ok(())
        }
        [only] => Err(Failure::running(only)),
        [first, rest @ ..] => Err(Failure::running(format!("{first}; and {} more", rest.len()))),
    }
}

/// Removes and returns the row that measured the same thing as `old`.
fn take_match<'a>(old: &Row, rows: &mut Vec<&'a Row>, machines_differ: bool) -> Option<&'a Row> {
    let same_rung = |new: &Row| (old.threads, &old.simd) == (new.threads, &new.simd);
    let same_work = |new: &Row| {
        let same_torpedoes =
            old.torpedoes == new.torpedoes || old.torpedoes_vary && new.torpedoes_vary;
        // On another machine `max` and `auto` resolve to other values.
        let same_request = machines_differ && !old.asked.is_empty() && old.asked == new.asked;
        (&old.scene, old.bubbles, old.cameras, old.hz)
            == (&new.scene, new.bubbles, new.cameras, new.hz)
            && same_torpedoes
            && (same_rung(new) || same_request)
    };
    let candidates = rows.iter().enumerate().filter(|(_, new)| same_work(new));
    let (index, _) = candidates.min_by_key(|(_, new)| (!same_rung(new), old.seed != new.seed))?;
    Some(rows.remove(index))
}

/// In per cent.
fn growth(old: Timing, new: Timing) -> f64 {
    if new.p50 == old.p50 { 0.0 } else { 100.0 * (new.p50 - old.p50) / old.p50 }
}

fn regressions(old: &Row, new: &Row, limit: f64) -> Vec<String> {
    // Packing nothing takes nanoseconds, and their ratio means nothing.
    let packs =
        (old.alive > 0 || new.alive > 0).then_some(("pack", growth(old.pack_ms, new.pack_ms)));
    let changes = [("step", growth(old.step_ms, new.step_ms))].into_iter().chain(packs);
    let over = changes.filter(|&(_, change)| change > limit + 1e-9);
    over.map(|(what, change)| {
        format!(
            "regression: the p50 {what} grew by {change:.1}%, over {limit}%, for {}",
            old.label()
        )
    })
    .collect()
}

fn cells(old: &Row, new: &Row) -> Vec<String> {
    let mut cells = vec![old.label()];
    for (old, new) in [(old.step_ms, new.step_ms), (old.pack_ms, new.pack_ms)] {
        let noise = 100.0 * old.noise.hypot(new.noise);
        cells.extend([
            ms(old.p50),
            ms(new.p50),
            format!("{:+.1}%", growth(old, new)),
            format!("±{noise:.1}%"),
        ]);
    }
    cells.push(if old.checksum == new.checksum { "same" } else { "differs" }.to_owned());
    cells
}

fn read(path: &Path) -> Outcome<Report> {
    let fail = |problem: String| Failure::input(format!("{}: {problem}", path.display()));
    let bytes = read_limited(path, LARGEST_REPORT)
        .map_err(|error| fail(format!("cannot read it: {error}")))?;
    if bytes.len() > LARGEST_REPORT {
        return Err(fail("a report can be at most 256 MiB".to_owned()));
    }
    // Damage inside a name does no harm, and anywhere else the JSON will not parse.
    parse(text::decode(&bytes).text()).map_err(fail)
}

fn parse(text: &str) -> Result<Report, String> {
    let mut value: serde_json::Value = serde_json::from_str(text).map_err(|error| {
        let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
        let comma = Slip::DecimalComma.is_in(line).then_some(Slip::DecimalComma);
        match Slip::lookalike_in(line).or(comma) {
            _ if error.is_eof() => {
                format!("the report is truncated: it ends early, at line {}", error.line())
            }
            Some(slip) => format!("line {}: {slip}", error.line()),
            None => format!("this is not JSON: {error}"),
        }
    })?;
    make_whole_numbers_integers(&mut value);
    match value["format"].as_u64() {
        Some(REPORT_FORMAT) => {}
        Some(other) => {
            return Err(format!(
                "`format` is {other}, and this Wakeline reads format {REPORT_FORMAT}"
            ));
        }
        None => {
            return Err(
                "`format` is missing or is no number: this is not a report of `wakeline bench`"
                    .to_owned(),
            );
        }
    }
    let not_bench = |error: serde_json::Error| {
        // The text has line numbers, which the value has lost.
        let error = serde_json::from_str::<Report>(text).err().unwrap_or(error);
        format!("this is not a report of `wakeline bench`: {error}")
    };
    let report: Report = serde_json::from_value(value).map_err(not_bench)?;
    match report.rows.iter().find(|row| row.step_ms.p50 < 0.0 || row.pack_ms.p50 < 0.0) {
        Some(row) => Err(format!("`p50` is negative for {}", row.label())),
        None => Ok(report),
    }
}

/// Some tools write 2 as 2.0.
fn make_whole_numbers_integers(value: &mut serde_json::Value) {
    match value {
        serde_json::Value::Array(items) => items.iter_mut().for_each(make_whole_numbers_integers),
        serde_json::Value::Object(fields) => {
            fields.values_mut().for_each(make_whole_numbers_integers)
        }
        _ => {
            let whole = value
                .as_f64()
                .filter(|number| number.fract() == 0.0 && (0.0..9e15).contains(number));
            whole.into_iter().for_each(|number| *value = (number as u64).into());
        }
    }
}
