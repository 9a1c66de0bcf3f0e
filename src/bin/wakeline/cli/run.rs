//! The flags of `run`.

use std::path::PathBuf;

use clap::Args;

use super::scene::SceneArgs;
use super::values::{self, List, number};

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub scene: SceneArgs,
    /// The time to end at, in seconds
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
    /// Save the state at the end
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Go on from a saved run, in place of SCENE and the counts
    #[arg(long, value_name = "FILE", conflicts_with_all = ["scene", "bubbles", "torpedoes", "cameras", "seed"])]
    pub resume: Option<PathBuf>,
    /// List every live bubble
    #[arg(long)]
    pub list_bubbles: bool,
}
