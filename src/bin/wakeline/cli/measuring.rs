//! The flags of `bench`, `compare` and `profile`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use wakeline::limits::{MAX_BUBBLES, MAX_CAMERAS, MAX_TORPEDOES};
use wakeline::{Load, Simd};

use super::scene::SceneArgs;
use super::values::{List, Threads, count, count_list, list, number, seed, simd};

const MOST_STEPS: usize = 10_000_000;

/// Each load flag takes a comma list, and the rows are every combination. With none of them and no
/// budget, it sweeps from 1,000 to 10M bubbles.
#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct BenchArgs {
    /// A built-in scene or a TOML file [default: fountain]
    pub scene: Option<PathBuf>,
    /// Hold this many bubbles alive [default: the scene's own]
    #[arg(long, value_name = "N,...", value_parser = count_list(MAX_BUBBLES), help_heading = "Load", allow_hyphen_values = true)]
    pub bubbles: Option<List<usize>>,
    /// Hold this many torpedoes in flight
    #[arg(long, value_name = "N,...", value_parser = count_list(MAX_TORPEDOES), help_heading = "Load", allow_hyphen_values = true)]
    pub torpedoes: Option<List<usize>>,
    /// Make this many cameras
    #[arg(long, value_name = "N,...", value_parser = count_list(MAX_CAMERAS), help_heading = "Load", allow_hyphen_values = true)]
    pub cameras: Option<List<usize>>,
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
    /// Write a report; - for standard output
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Write the rows as CSV
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Plot time against count
    #[arg(long, value_name = "FILE.svg")]
    pub plot: Option<PathBuf>,
    /// Exit 1 if a row's p99 step takes longer
    #[arg(long, value_name = "MS", value_parser = number(1e-9, 1e9))]
    pub budget_ms: Option<f64>,
    /// Find the most that fit the budget
    #[arg(long, requires = "budget_ms")]
    pub find_max: bool,
    /// What to find the most of [default: bubbles]
    #[arg(long, requires = "find_max", ignore_case = true)]
    pub vary: Option<Quantity>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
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
    /// Exit 1 if a p50 of step or pack has grown by more, or an old row has no match
    #[arg(long, value_name = "PERCENT", value_parser = |text: &str| number(0.0, 1e9)(text.trim_end_matches('%')))]
    pub fail_over: Option<f64>,
}

#[derive(Args)]
pub struct ProfileArgs {
    #[command(flatten)]
    pub scene: SceneArgs,
    /// Steps to profile, at 60 Hz
    #[arg(long, value_name = "N", default_value = "240", value_parser = count(1, MOST_STEPS))]
    pub steps: usize,
    /// Start at this time [default: at steady state]
    #[arg(long, value_name = "S", value_parser = number(0.0, 1e8))]
    pub from: Option<f64>,
    /// Write a Chrome trace, for Perfetto or Tracy
    #[arg(long, value_name = "FILE.json")]
    pub trace: Option<PathBuf>,
    /// Write a report; - for standard output
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
}
