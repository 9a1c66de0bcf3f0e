//! The report of `bench`, as it is stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ratio::Ratio;
use crate::cli::Quantity;
use crate::console::counted;
use crate::machine::{Build, Machine};
use crate::output::REPORT_FORMAT;
use crate::timing::Timing;

/// One of the things that a row times.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Figure {
    Step,
    /// A step, and packing every bubble.
    Frame,
    /// A step, and packing what a camera sees.
    View,
    /// A step, and packing the sprites of a picture.
    Drawn,
}

impl Figure {
    pub const ALL: [Self; 4] = [Self::Step, Self::Frame, Self::View, Self::Drawn];

    /// A step and a plain packing: the view if there is a camera, and otherwise the frame.
    pub fn plain(has_camera: bool) -> Self {
        if has_camera { Self::View } else { Self::Frame }
    }

    pub fn name(self) -> &'static str {
        ["step", "frame", "view", "drawn"][self as usize]
    }

    /// Its name in a sentence.
    pub fn noun(self) -> &'static str {
        if self == Self::Drawn { "drawn frame" } else { self.name() }
    }

    /// The ending of this figure's keys in a report of `--find-max`.
    fn suffix(self) -> &'static str {
        ["", "_packed", "_view", "_drawn"][self as usize]
    }

    pub fn answer_key(self, quantity: Quantity) -> String {
        format!("max_{}{}", quantity.name(), self.suffix())
    }

    pub fn cause_key(self) -> String {
        format!("limited_by{}", self.suffix())
    }
}

#[derive(Clone, Copy)]
pub struct Budget {
    pub ms: f64,
    pub figure: Figure,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub format: u64,
    #[serde(default)]
    pub machine: Machine,
    #[serde(default)]
    pub build: Build,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget_ms: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget_for: Option<Figure>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub against: Option<Against>,
    /// The answers of `--find-max`, under [`Figure::answer_key`] and [`Figure::cause_key`].
    #[serde(flatten)]
    pub answers: BTreeMap<String, serde_json::Value>,
    /// The answers of `--find-max` as sentences.
    #[serde(skip)]
    pub findings: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interrupted: bool,
    pub rows: Vec<Row>,
}

/// What the rows of a paired run took turns with.
#[derive(Clone, Serialize, Deserialize)]
pub struct Against {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scene: Option<String>,
    /// The change that a verdict of `same` allows.
    pub margin_percent: f64,
    /// What was compared. A rival that has no drawn frame is judged on the frame or the view.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub figure: Option<Figure>,
}

impl Against {
    pub fn name(&self) -> &str {
        self.program.as_deref().or(self.scene.as_deref()).unwrap_or_default()
    }
}

/// The slowest step or frame of a row that was gated from a set time.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Slowest {
    /// The scene's time as it began.
    pub time: f64,
    pub ms: f64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Row {
    pub scene: String,
    /// The count that was asked for, or that is expected of the scene. `alive` is the measured
    /// count.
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drawn_ms: Option<Timing>,
    /// The sprites of the last drawn frame, and the limit on them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drawn: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub draw_budget: Option<usize>,
    /// A fixed piece of work, timed between the passes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub yardstick_ms: Option<Timing>,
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
    /// The counts that no flag set.
    #[serde(default)]
    pub own: Vec<Quantity>,
    /// Whether nothing was there to time, though no count of 0 was asked for.
    #[serde(default)]
    pub empty: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub camera: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub in_view: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub view_ms: Option<Timing>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slowest: Option<Slowest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub against: Option<Ratio>,
    /// From the same turns as `against`, but always of the frame, or of the view if there is a camera.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frame_against: Option<Ratio>,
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

    /// `None` for a view if the row has no camera, and for a drawn frame in an older report.
    pub fn timing(&self, figure: Figure) -> Option<Timing> {
        match figure {
            Figure::Step => Some(self.step_ms),
            Figure::Frame => Some(self.frame_ms),
            Figure::View => self.view_ms,
            Figure::Drawn => self.drawn_ms,
        }
    }

    /// The drawn frame, which every row that this build measures has.
    pub fn headline_ms(&self) -> Timing {
        self.drawn_ms.unwrap_or_default()
    }

    /// The row's load, back end and threads, such as `1,000 bubbles, 2 cameras, avx2, 1 thread`.
    pub fn setting(&self) -> String {
        let present = Quantity::ALL.into_iter().filter(|&quantity| self.count(quantity) > 0);
        let counts = present.map(|quantity| counted(self.count(quantity), quantity.singular()));
        let seed = self.seed.map(|seed| format!("seed {seed}"));
        counts.chain(seed).chain([self.rung()]).collect::<Vec<_>>().join(", ")
    }

    pub fn label(&self) -> String {
        format!("{}: {}", self.scene, self.setting())
    }
}

impl Report {
    pub fn new(budget: Option<Budget>) -> Self {
        Self {
            format: REPORT_FORMAT,
            machine: Machine::this(),
            build: Build::this(),
            budget_ms: budget.map(|budget| budget.ms),
            budget_for: budget.map(|budget| budget.figure),
            against: None,
            answers: BTreeMap::new(),
            findings: Vec::new(),
            interrupted: false,
            rows: Vec::new(),
        }
    }
}
