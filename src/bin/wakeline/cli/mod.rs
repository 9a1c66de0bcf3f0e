//! The command line.

mod measuring;
mod picture;
mod run;
mod scene;
mod values;

use clap::{Args, Parser, Subcommand};

pub use measuring::{BenchArgs, BudgetFor, CompareArgs, ProfileArgs, Quantity};
pub use picture::{DemoArgs, RenderArgs, ViewArgs};
pub use run::RunArgs;
pub use values::{DemoBudget, List, Threads};
#[cfg(target_arch = "wasm32")]
pub use values::{seed, whole_number};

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
    /// Time frames, find how many fit a budget, or gate a change against another build
    Bench(BenchArgs),
    /// Compare two reports of `bench`
    Compare(CompareArgs),
    /// Show where the time of a frame goes
    Profile(ProfileArgs),
    /// List the built-in scenes, or print one as a file to edit
    Scenes(ScenesArgs),
}

#[derive(Args)]
pub struct ScenesArgs {
    /// The scene to print
    pub name: Option<String>,
}
