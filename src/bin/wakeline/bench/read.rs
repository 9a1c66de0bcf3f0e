//! Reading a report back, as people and their tools have saved it.

use std::path::Path;

use super::report::{Figure, Report, Row};
use crate::failure::{Failure, Outcome};
use crate::output::REPORT_FORMAT;
use crate::setup::read_limited;
use crate::slip::Slip;

const LARGEST_REPORT: usize = 256 << 20;

pub fn file(path: &Path) -> Outcome<Report> {
    let fail = |problem: String| Failure::input(format!("{}: {problem}", path.display()));
    let bytes = read_limited(path, LARGEST_REPORT)
        .map_err(|error| fail(format!("cannot read it: {error}")))?;
    if bytes.len() > LARGEST_REPORT {
        return Err(fail("a report can be at most 256 MiB".to_owned()));
    }
    parse(&bytes).map_err(fail)
}

pub fn parse(bytes: &[u8]) -> Result<Report, String> {
    // Invalid UTF-8 inside a name does no harm, and anywhere else the JSON will not parse.
    let text = &*encoding_rs::UTF_8.decode(bytes).0;
    let mut value: serde_json::Value = serde_json::from_str(text).map_err(|error| {
        let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
        let comma = Slip::DecimalComma.is_in(line).then_some(Slip::DecimalComma);
        match Slip::lookalike_in(line).or(comma) {
            _ if text.contains('\0') => {
                "this is not UTF-8 text, nor UTF-16 with a byte-order mark; save the file as UTF-8"
                    .to_owned()
            }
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
        // Parsing the text again gives line numbers, which the value has lost.
        let error = serde_json::from_str::<Report>(text).err().unwrap_or(error);
        format!("this is not a report of `wakeline bench`: {error}")
    };
    let report: Report = serde_json::from_value(value).map_err(not_bench)?;
    let has_negative_time = |row: &&Row| {
        let timings = Figure::ALL.into_iter().filter_map(|figure| row.timing(figure));
        timings.chain([row.pack_ms]).chain(row.yardstick_ms).any(|timing| timing.p50 < 0.0)
    };
    match report.rows.iter().find(has_negative_time) {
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
