//! Talking to the terminal: text, tables and progress.

use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use thousands::Separable;

static IS_MUTED: AtomicBool = AtomicBool::new(false);
static WRITE_FAILURE: OnceLock<String> = OnceLock::new();

/// `println!` that never panics. A command carries on past a closed pipe, to write its files.
macro_rules! say {
    ($($format:tt)*) => { $crate::console::print_line(&format!($($format)*)) };
}
pub(crate) use say;

pub fn print_line(line: &str) {
    if !is_muted() {
        note_failure(writeln!(io::stdout(), "{line}"));
    }
}

/// Stops printing, so that standard output holds only a report.
pub fn mute() {
    IS_MUTED.store(true, Relaxed);
}

pub fn is_muted() -> bool {
    IS_MUTED.load(Relaxed)
}

pub fn note_failure(written: io::Result<()>) {
    if let Some(error) = written.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        WRITE_FAILURE.get_or_init(|| format!("cannot write to standard output: {error}"));
    }
}

/// Flushes standard output, and gives the first failure to write to it.
pub fn finish() -> Result<(), &'static str> {
    note_failure(io::stdout().flush());
    WRITE_FAILURE.get().map_or(Ok(()), |message| Err(message))
}

pub fn print_error(kind: &str, message: &str) {
    // If standard error cannot be written either, there is nowhere to report that.
    let _ = writeln!(io::stderr(), "{kind}: {}", escaped(message));
}

/// A user's text, escaped so that it cannot move the cursor, start a line or reverse what follows.
pub fn escaped(text: &str) -> String {
    let mut shown = String::new();
    for letter in text.chars() {
        let is_special = matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}');
        match letter.is_control() || is_special {
            true => shown.extend(letter.escape_default()),
            false => shown.push(letter),
        }
    }
    shown
}

pub fn warn_if_debug_build() {
    if cfg!(debug_assertions) {
        print_error(
            "warning",
            "this is a debug build, and its timings mislead; build with --release",
        );
    }
}

/// Prints rows under a heading, the first column to the left and the rest to the right.
pub fn table(heading: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
    let heading: Vec<String> = heading.iter().map(|&title| title.to_owned()).collect();
    let clean = |row: Vec<String>| row.iter().map(|cell| escaped(cell)).collect();
    let rows: Vec<Vec<String>> = [heading].into_iter().chain(rows).map(clean).collect();
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(200)
    };
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    for row in &rows {
        let cells =
            row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| match column {
                0 => format!("{cell:<width$}"),
                _ => format!("{cell:>width$}"),
            });
        say!("{}", cells.collect::<Vec<_>>().join("  ").trim_end());
    }
}

/// 1234567 as `1,234,567`.
pub fn grouped(count: impl TryInto<u64>) -> String {
    count.try_into().unwrap_or(u64::MAX).separate_with_commas()
}

/// `1 camera`, `1,200 torpedoes`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count if noun.ends_with('o') => format!("{} {noun}es", grouped(count)),
        count => format!("{} {noun}s", grouped(count)),
    }
}

pub fn bytes(count: u64) -> String {
    format!("{:.2}", bytesize::ByteSize(count))
}

/// Milliseconds, to about three figures.
pub fn ms(value: f64) -> String {
    let decimals = match value {
        100.0.. => 0,
        10.0.. => 1,
        1.0.. => 2,
        0.1.. => 3,
        _ => 4,
    };
    // An empty sum is −0.0, and adding 0.0 drops the sign.
    format!("{:.decimals$}", value + 0.0)
}

/// A bar on standard error, shown only on a terminal.
#[cfg(not(target_arch = "wasm32"))]
pub fn progress(length: u64, message: &str) -> indicatif::ProgressBar {
    use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

    let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {wide_msg}");
    let bar = ProgressBar::new(length).with_finish(ProgressFinish::AndClear);
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(escaped(message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_plain_words() {
        let counts = [counted(1, "camera"), counted(0, "camera"), counted(1200, "torpedo")];
        assert_eq!(counts, ["1 camera", "0 cameras", "1,200 torpedoes"]);
        assert_eq!([1023, 1536, 5 << 30].map(bytes), ["1023 B", "1.50 KiB", "5.00 GiB"]);
        assert_eq!([-0.0, 0.1234, 12.34, 1234.0].map(ms), ["0.0000", "0.123", "12.3", "1234"]);
    }
}
