//! Comparing two reports row by row.

use super::findings::{Findings, Loss};
use crate::bench::report::{Report, Row};
use crate::cli::Quantity;
use crate::console::{self, escaped, grouped, ms, say};
use crate::timing::Timing;

struct Match<'a> {
    old: &'a Row,
    new: &'a Row,
    /// How much the machine's own speed may have differed between the two, as a fraction.
    drift: f64,
}

struct Change {
    name: &'static str,
    old: Timing,
    new: Timing,
}

pub fn compare(old: &Report, new: &Report, findings: &mut Findings) {
    let mut unused: Vec<&Row> = new.rows.iter().collect();
    let mut matches = Vec::new();
    let mut unmatched = Vec::new();
    let machines_differ = old.machine != new.machine;
    for row in &old.rows {
        match take_match(row, &mut unused, machines_differ) {
            Some(new) => {
                let drift = if machines_differ { 0.0 } else { drift(row, new) };
                matches.push(Match { old: row, new, drift });
            }
            None => unmatched.push(row),
        }
    }
    let lines: Vec<Vec<String>> = matches.iter().flat_map(|pair| pair.lines(findings)).collect();
    console::table(&["p50 in ms", "", "old", "new", "change", "noise", "", "checksum"], lines);
    matches.iter().for_each(Match::print_change_of_load);
    unmatched.iter().for_each(|row| findings.add_unmatched(&row.label()));
    unused.iter().for_each(|row| say!("Only in the new report: {}", escaped(&row.label())));
    if matches.iter().any(|pair| pair.old.checksum != pair.new.checksum) {
        say!(
            "Where checksums differ, the rows did not simulate the same: the scene, seed, steps or version changed."
        );
    }
}

/// The change of the yardstick between two rows, with its own noise. 0 if either has none.
fn drift(old: &Row, new: &Row) -> f64 {
    match old.yardstick_ms.zip(new.yardstick_ms) {
        Some((old, new)) if old.p50 > 0.0 => {
            (new.p50 / old.p50 - 1.0).abs() + old.noise.hypot(new.noise)
        }
        _ => 0.0,
    }
}

/// Whether two rows ran the same scene in the same way, whatever their counts.
pub fn is_same_setup(old: &Row, new: &Row, machines_differ: bool) -> bool {
    // On another machine `max` and `auto` resolve to other values.
    let is_same_request = machines_differ && !old.asked.is_empty() && old.asked == new.asked;
    old.scene == new.scene
        && old.hz == new.hz
        && old.from == new.from
        && (old.camera.is_none() || old.camera == new.camera)
        && (old.drawn_ms.is_none()
            || new.drawn_ms.is_none()
            || (old.draw_budget, &old.camera) == (new.draw_budget, &new.camera))
        && (is_same_rung(old, new) || is_same_request)
}

fn is_same_rung(old: &Row, new: &Row) -> bool {
    old.threads == new.threads && old.simd == new.simd
}

fn has_same_count(old: &Row, new: &Row, quantity: Quantity) -> bool {
    let is_chance = quantity == Quantity::Torpedoes && old.torpedoes_vary && new.torpedoes_vary;
    is_chance || old.count(quantity) == new.count(quantity)
}

/// A count that was left to the scene both times matches, whatever an edit has made of it.
pub fn is_same_load(old: &Row, new: &Row, quantity: Quantity) -> bool {
    has_same_count(old, new, quantity) || old.own.contains(&quantity) && new.own.contains(&quantity)
}

/// Removes and returns the row that measured the same thing as `old`.
fn take_match<'a>(old: &Row, rows: &mut Vec<&'a Row>, machines_differ: bool) -> Option<&'a Row> {
    let is_match = |new: &Row| {
        Quantity::ALL.into_iter().all(|quantity| is_same_load(old, new, quantity))
            && is_same_setup(old, new, machines_differ)
    };
    let differences =
        |new: &Row| [old.own != new.own, !is_same_rung(old, new), old.seed != new.seed];
    let candidates = rows.iter().enumerate().filter(|(_, new)| is_match(new));
    let (index, _) = candidates.min_by_key(|(_, new)| differences(new))?;
    Some(rows.remove(index))
}

impl Match<'_> {
    fn changes(&self) -> Vec<Change> {
        let Self { old, new, .. } = self;
        let drawn = old.drawn_ms.zip(new.drawn_ms);
        let mut changes =
            Vec::from_iter(drawn.map(|(old, new)| Change { name: "drawn", old, new }));
        changes.push(Change { name: "step", old: old.step_ms, new: new.step_ms });
        // Packing nothing takes nanoseconds, and their ratio means nothing.
        if old.alive > 0 || new.alive > 0 {
            changes.push(Change { name: "pack", old: old.pack_ms, new: new.pack_ms });
        }
        if old.frame_ms.p50 > 0.0 && new.frame_ms.p50 > 0.0 {
            changes.push(Change { name: "frame", old: old.frame_ms, new: new.frame_ms });
        }
        changes.extend(old.view_ms.zip(new.view_ms).map(|(old, new)| Change {
            name: "view",
            old,
            new,
        }));
        changes
    }

    /// Judges each figure, and gives a line of the table for it.
    fn lines(&self, findings: &mut Findings) -> Vec<Vec<String>> {
        let label = self.old.label();
        let checksum = if self.old.checksum == self.new.checksum { "same" } else { "differs" };
        let line = |(index, Change { name, old, new }): (usize, Change)| {
            let amount =
                if new.p50 == old.p50 { 0.0 } else { 100.0 * (new.p50 - old.p50) / old.p50 };
            let noise = 100.0 * (old.uncertainty().hypot(new.uncertainty()) + self.drift);
            let verdict =
                findings.judge(Loss { amount, noise }, &format!("the p50 {name} grew"), &label);
            let once = |text: &str| if index == 0 { text } else { "" }.to_owned();
            let change = format!("{amount:+.1}%");
            let noise = format!("±{noise:.1}%");
            vec![
                once(&label),
                name.to_owned(),
                ms(old.p50),
                ms(new.p50),
                change,
                noise,
                verdict.to_owned(),
                once(checksum),
            ]
        };
        self.changes().into_iter().enumerate().map(line).collect()
    }

    fn print_change_of_load(&self) {
        for quantity in Quantity::ALL {
            if has_same_count(self.old, self.new, quantity) {
                continue;
            }
            let old = self.old.count(quantity);
            let new = self.new.count(quantity);
            let growth =
                (old > 0).then(|| format!(" ({:+.1}%)", 100.0 * (new as f64 / old as f64 - 1.0)));
            say!(
                "The scene's own load went from {} to {} {}{}, for {}",
                grouped(old),
                grouped(new),
                quantity.name(),
                growth.unwrap_or_default(),
                escaped(&self.old.label())
            );
        }
    }
}
