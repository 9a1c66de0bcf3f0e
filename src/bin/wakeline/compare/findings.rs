//! What a comparison has found, and whether that fails the gate.

use crate::console::{escaped, say};
use crate::failure::{Failure, Outcome};

const ADVICE: &str = "The machine may have drifted between the two runs by more than the noise shows. A paired run cancels that: see `wakeline bench --against PROGRAM` and `--against-scene FILE`.";

/// A change for the worse, and how much of it could be chance. Both are in per cent.
#[derive(Clone, Copy)]
pub struct Loss {
    pub amount: f64,
    pub noise: f64,
}

pub struct Findings {
    /// The limit of `--fail-over`, in per cent.
    limit: Option<f64>,
    compared: usize,
    faults: Vec<String>,
    doubts: Vec<String>,
    has_loss: bool,
}

impl Findings {
    pub fn new(limit: Option<f64>) -> Self {
        Self { limit, compared: 0, faults: Vec::new(), doubts: Vec::new(), has_loss: false }
    }

    /// Notes a figure that both reports have, and returns a word for it in a table.
    /// `what` begins a sentence: "the p50 step grew".
    pub fn judge(&mut self, loss: Loss, what: &str, label: &str) -> &'static str {
        self.compared += 1;
        let Loss { amount, noise } = loss;
        let is_within_noise = amount.abs() <= noise;
        let Some(limit) = self.limit else {
            self.has_loss |= amount > 0.0;
            return if is_within_noise && amount != 0.0 { "unsure" } else { "" };
        };
        if amount <= limit + 1e-9 {
            return "";
        }
        self.has_loss = true;
        let change = format!("{what} by {amount:.1}%, over {limit}%");
        if is_within_noise {
            self.doubts.push(format!(
                "unsure: {change} but within its noise of ±{noise:.1}%, for {label}"
            ));
            "unsure"
        } else {
            self.faults.push(format!("regression: {change}, for {label}"));
            "worse"
        }
    }

    /// Notes something in the old report that cannot be judged.
    pub fn add_unmatched(&mut self, label: &str) {
        say!("No match in the new report: {}", escaped(label));
        self.faults.push(format!("{label} has no match in the new report"));
    }

    pub fn conclude(mut self, is_strict: bool) -> Outcome {
        self.doubts.iter().for_each(|uncertainty| say!("{}", escaped(uncertainty)));
        if self.has_loss {
            say!("{ADVICE}");
        }
        let Some(limit) = self.limit else { return Ok(()) };
        if is_strict {
            self.faults.append(&mut self.doubts);
        }
        match self.faults.as_slice() {
            [] if self.compared == 0 => Err(Failure::running("there are no rows to compare")),
            [] => {
                let surely = if self.doubts.is_empty() { "" } else { "surely " };
                say!("Nothing is {surely}worse by more than {limit}%.");
                Ok(())
            }
            [only] => Err(Failure::running(only)),
            [first, rest @ ..] => {
                Err(Failure::running(format!("{first}; and {} more", rest.len())))
            }
        }
    }
}
