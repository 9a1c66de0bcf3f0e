//! The flags of `bench`, `compare` and `profile`.

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum};
use serde::{Deserialize, Serialize};
use wakeline::limits::{MAX_BUBBLES, MAX_CAMERAS, MAX_TORPEDOES};
use wakeline::{Load, Simd};

use super::scene::SceneArgs;
use super::values::{
    DrawBudget, List, Threads, count, count_list, list, number, percent, seed, simd,
};

const MOST_STEPS: usize = 10_000_000;

const ROWS: &str = "Each load flag takes a comma list, and the rows are every combination. With no load flag, budget or paired run, it sweeps from 1,000 to 10M bubbles. `--bubbles own` times the scene as it is.";

#[derive(Args)]
#[command(allow_negative_numbers = true, after_help = ROWS, group = ArgGroup::new("rival").conflicts_with("find_max"))]
pub struct BenchArgs {
    /// A built-in scene or a TOML file [default: fountain]
    pub scene: Option<PathBuf>,
    /// Hold this many bubbles alive; `--bubbles own` is the scene's own load [default: a sweep, or
    /// own with any other load flag, a budget or a paired run]
    #[arg(long, value_name = "N|own,...", value_parser = count_list(MAX_BUBBLES), help_heading = "Load", allow_hyphen_values = true)]
    pub bubbles: Option<List<Option<usize>>>,
    /// Hold this many torpedoes in flight [default: own]
    #[arg(long, value_name = "N|own,...", value_parser = count_list(MAX_TORPEDOES), help_heading = "Load", allow_hyphen_values = true)]
    pub torpedoes: Option<List<Option<usize>>>,
    /// Make this many cameras [default: own]
    #[arg(long, value_name = "N|own,...", value_parser = count_list(MAX_CAMERAS), help_heading = "Load", allow_hyphen_values = true)]
    pub cameras: Option<List<Option<usize>>>,
    /// The source of all randomness
    #[arg(long, value_name = "N,...", value_parser = list(seed), help_heading = "Load")]
    pub seed: Option<List<u64>>,
    /// Worker threads, or max [default: max]
    #[arg(long, value_name = "N,...", value_parser = list(str::parse::<Threads>), help_heading = "Load")]
    pub threads: Option<List<Threads>>,
    /// Back ends: auto, scalar, wide, avx2 or avx512 [default: auto]
    #[arg(long, value_name = "SIMD,...", value_parser = list(simd), help_heading = "Load")]
    pub simd: Option<List<Simd>>,
    /// Timed steps in each row [default: 240]
    #[arg(long, value_name = "N", value_parser = count(1, MOST_STEPS))]
    pub steps: Option<usize>,
    /// Steps a second
    #[arg(long, default_value = "60", value_parser = number(1.0 / 60.0, 1e6))]
    pub hz: f64,
    /// Start at this time [default: at steady state]
    #[arg(long, value_name = "S", value_parser = number(0.0, 1e8))]
    pub from: Option<f64>,
    /// Draw for this camera, and also time packing what it sees [default: the demo's first]
    #[arg(long, value_name = "NAME")]
    pub camera: Option<String>,
    /// Thin the bubbles of the drawn frame to this many
    #[arg(long, value_name = "N|off", default_value = "off")]
    pub draw_budget: DrawBudget,
    /// Write a report; - for standard output
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub json: Option<PathBuf>,
    /// Write the rows as CSV
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub csv: Option<PathBuf>,
    /// Plot the time of a drawn frame against count
    #[arg(long, value_name = "FILE.svg", help_heading = "Output")]
    pub plot: Option<PathBuf>,
    /// Write the rows as a Markdown table, for a pull request
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub markdown: Option<PathBuf>,
    /// Write the rows in Bencher Metric Format
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub bencher: Option<PathBuf>,
    /// Exit 1 if a row's p99 takes longer, or with --from its slowest
    #[arg(long, value_name = "MS", value_parser = number(1e-9, 1e9), help_heading = "Budget")]
    pub budget_ms: Option<f64>,
    /// What must fit the budget
    #[arg(
        long,
        value_name = "step|frame|drawn",
        default_value = "drawn",
        requires = "budget_ms",
        ignore_case = true,
        help_heading = "Budget"
    )]
    pub budget_for: BudgetFor,
    /// Find the most that fit the budget
    #[arg(long, requires = "budget_ms", help_heading = "Budget")]
    pub find_max: bool,
    /// What to find the most of [default: bubbles]
    #[arg(long, requires = "find_max", ignore_case = true, help_heading = "Budget")]
    pub vary: Option<Quantity>,
    /// Take turns with another build of wakeline, and give the ratio of frame times
    #[arg(long, value_name = "PROGRAM", group = "rival", help_heading = "Paired runs")]
    pub against: Option<PathBuf>,
    /// Take turns with another scene
    #[arg(long, value_name = "FILE", group = "rival", help_heading = "Paired runs")]
    pub against_scene: Option<PathBuf>,
    /// Exit 1 if a row is surely slower by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percent, requires = "rival", help_heading = "Paired runs")]
    pub fail_over: Option<f64>,
    /// The seconds after which a row that has no clear verdict is left unsure
    #[arg(long, value_name = "S", default_value = "20", value_parser = number(0.0, 3600.0), requires = "rival", help_heading = "Paired runs")]
    pub time_limit: f64,
}

impl BenchArgs {
    pub fn is_paired(&self) -> bool {
        self.against.is_some() || self.against_scene.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum BudgetFor {
    /// The step alone
    Step,
    /// A step and its packing: of every bubble, or of those that --camera sees
    Frame,
    /// A step, and all that the CPU does to draw its bubbles
    Drawn,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Quantity {
    Bubbles,
    Torpedoes,
    Cameras,
}

impl Quantity {
    pub const ALL: [Self; 3] = [Self::Bubbles, Self::Torpedoes, Self::Cameras];

    pub fn name(self) -> &'static str {
        ["bubbles", "torpedoes", "cameras"][self as usize]
    }

    pub fn singular(self) -> &'static str {
        ["bubble", "torpedo", "camera"][self as usize]
    }

    /// The count that `load` holds, unless it is left to the scene.
    pub fn held(self, load: Load) -> Option<usize> {
        [load.bubbles, load.torpedoes, load.cameras][self as usize]
    }

    pub fn limit(self) -> usize {
        [MAX_BUBBLES, MAX_TORPEDOES, MAX_CAMERAS][self as usize]
    }

    pub fn set(self, load: Load, count: usize) -> Load {
        match self {
            Self::Bubbles => load.bubbles(count),
            Self::Torpedoes => load.torpedoes(count),
            Self::Cameras => load.cameras(count),
        }
    }
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct CompareArgs {
    /// The baseline
    #[arg(value_name = "OLD.json")]
    pub old: PathBuf,
    /// The report to judge
    #[arg(value_name = "NEW.json")]
    pub new: PathBuf,
    /// Exit 1 if a p50 has grown by more and past its noise, or an old row has no match
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub fail_over: Option<f64>,
    /// Exit 1 too if such a growth is within the noise
    #[arg(long, requires = "fail_over")]
    pub strict: bool,
}

#[derive(Args)]
pub struct ProfileArgs {
    #[command(flatten)]
    pub scene: SceneArgs,
    /// The camera to draw and pack for, at 1920 x 1080 [default: the demo's first]
    #[arg(long, value_name = "NAME")]
    pub camera: Option<String>,
    /// Thin the bubbles of the drawn frame to this many
    #[arg(long, value_name = "N|off", default_value = "off")]
    pub draw_budget: DrawBudget,
    /// Frames to profile, at 60 Hz
    #[arg(long, value_name = "N", default_value = "240", value_parser = count(1, MOST_STEPS))]
    pub steps: usize,
    /// Start at this time [default: at steady state]
    #[arg(long, value_name = "S", value_parser = number(0.0, 1e8))]
    pub from: Option<f64>,
    /// Write a Chrome trace, for Perfetto, or for Tracy through its import-chrome
    #[arg(long, value_name = "FILE.json")]
    pub trace: Option<PathBuf>,
    /// Write a report; - for standard output
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
}
