//! The command line.

mod values;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use wakeline::limits::{MAX_BUBBLES, MAX_CAMERAS, MAX_TORPEDOES};
use wakeline::{Load, Simd, View};

pub use values::{DrawBudget, List, Threads};
use values::{count, count_list, list, number, seed, simd, size};

use crate::render::Layer;

const MOST_STEPS: usize = 10_000_000;

/// Bubbles, guided torpedoes and follow cameras, from thousands to millions.
///
/// With no command it opens the demo. Counts read as people type them: 250k, 1.5M, 1e6.
#[derive(Parser)]
#[command(name = "wakeline", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Fly a scene in a window, with live timings
    Demo(DemoArgs),
    /// Draw one picture to a PNG file, with no display
    Render(RenderArgs),
    /// Simulate from time 0, and report the final state
    Run(RunArgs),
    /// Time steps at steady state, or find how many fit a budget
    Bench(BenchArgs),
    /// Compare two reports of `bench`
    Compare(CompareArgs),
    /// Show where the time of a step goes
    Profile(ProfileArgs),
    /// List the built-in scenes, or print one as a file to edit
    Scenes(ScenesArgs),
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct SceneArgs {
    /// A built-in scene or a TOML file
    #[arg(default_value = "aqua")]
    pub scene: PathBuf,
    /// Hold this many bubbles alive [default: the scene's own]
    #[arg(long, value_name = "N", value_parser = count(0, MAX_BUBBLES), help_heading = "Load", allow_hyphen_values = true)]
    bubbles: Option<usize>,
    /// Hold this many torpedoes in flight
    #[arg(long, value_name = "N", value_parser = count(0, MAX_TORPEDOES), help_heading = "Load", allow_hyphen_values = true)]
    torpedoes: Option<usize>,
    /// Make this many cameras
    #[arg(long, value_name = "N", value_parser = count(0, MAX_CAMERAS), help_heading = "Load", allow_hyphen_values = true)]
    cameras: Option<usize>,
    /// The source of all randomness
    #[arg(long, value_name = "N", value_parser = seed, help_heading = "Load")]
    seed: Option<u64>,
    /// Worker threads
    #[arg(long, value_name = "N|max", default_value = "max", help_heading = "Load")]
    pub threads: Threads,
    /// The back end: auto, scalar, wide, avx2 or avx512
    #[arg(long, default_value = "auto", value_parser = simd, help_heading = "Load")]
    pub simd: Simd,
}

impl SceneArgs {
    pub fn load(&self) -> Load {
        Load::default()
            .bubbles(self.bubbles)
            .torpedoes(self.torpedoes)
            .cameras(self.cameras)
            .seed(self.seed)
    }
}

#[derive(Args)]
pub struct ViewArgs {
    /// The camera to look through, by its name in the scene [default: the first]
    #[arg(long, value_name = "NAME")]
    pub camera: Option<String>,
    /// chase, fixed, first_person, trail, plan or orbit [default: the camera's own]
    #[arg(long, value_name = "V")]
    pub view: Option<View>,
    /// In pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size, allow_hyphen_values = true)]
    pub size: (u32, u32),
    /// Layers to leave out
    #[arg(long, value_name = "LAYER,...", value_delimiter = ',', ignore_case = true)]
    pub hide: Vec<Layer>,
}

#[derive(Parser)]
pub struct DemoArgs {
    #[command(flatten)]
    pub scene: SceneArgs,
    #[command(flatten)]
    pub view: ViewArgs,
    /// Stop after this many frames
    #[arg(long, value_name = "N", value_parser = count(1, u32::MAX as usize), conflicts_with = "seconds")]
    pub frames: Option<usize>,
    /// Stop after this many seconds
    #[arg(long, value_name = "S", value_parser = number(1e-3, 1e9))]
    pub seconds: Option<f64>,
    /// Do not wait for the display, and time the GPU apart
    #[arg(long)]
    pub no_vsync: bool,
    /// Fly by itself in fixed steps: the same flight each time
    #[arg(long)]
    pub autopilot: bool,
    /// Thin the bubbles in view to this many [default: 30k on a software driver, else off]
    #[arg(long, value_name = "N|off")]
    pub draw_budget: Option<DrawBudget>,
    /// Write a report on exit; - for standard output
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
}

#[derive(Args)]
pub struct RenderArgs {
    #[command(flatten)]
    pub scene: SceneArgs,
    #[command(flatten)]
    pub view: ViewArgs,
    /// The seconds to simulate first, at 60 Hz
    #[arg(long, value_name = "S", value_parser = number(0.0, 1e8))]
    pub time: f64,
    /// Where the picture goes
    #[arg(long, value_name = "FILE.png")]
    pub out: PathBuf,
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub scene: SceneArgs,
    /// The seconds to simulate
    #[arg(long, value_name = "S", value_parser = number(0.0, 1e9))]
    pub time: f64,
    /// Steps a second
    #[arg(long, default_value = "60", value_parser = number(1.0 / 60.0, 1e6))]
    pub hz: f64,
    /// Step lengths in seconds, repeated in turn
    #[arg(long, value_name = "S,S,...", value_parser = values::step_lengths, conflicts_with = "hz", allow_hyphen_values = true)]
    pub dt: Option<List<f64>>,
    /// Write a report; - for standard output
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// List every live bubble
    #[arg(long)]
    pub list_bubbles: bool,
}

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

#[derive(Args)]
pub struct ScenesArgs {
    /// The scene to print
    pub name: Option<String>,
}
