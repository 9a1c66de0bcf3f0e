//! The flags of `demo` and `render`.

use std::path::PathBuf;

use clap::{Args, Parser};
use wakeline::View;

use super::scene::SceneArgs;
use super::values::{DemoBudget, DrawBudget, count, number, size};
use crate::host;
use crate::screen::Layer;
use crate::setup::Packing;

#[derive(Args)]
#[cfg_attr(target_arch = "wasm32", derive(Default))]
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
// A page has no flags, and parsing an empty command line would add clap's 250 kB to its download.
#[cfg_attr(target_arch = "wasm32", derive(Default))]
pub struct DemoArgs {
    #[command(flatten)]
    pub scene: SceneArgs,
    #[command(flatten)]
    pub view: ViewArgs,
    /// Start at this time [default: 0 for a file, unless --bubbles is held; else at steady state]
    #[arg(long, value_name = "S", value_parser = number(0.0, 1e8))]
    pub from: Option<f64>,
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
    /// Thin the bubbles in view to this many, or with auto to as many as hold the display's rate
    #[arg(long, value_name = "N|off|auto", default_value = "auto")]
    pub draw_budget: DemoBudget,
    /// Find how many bubbles, torpedoes or cameras hold the display's rate in this window, and exit
    #[arg(long, conflicts_with_all = ["frames", "seconds", "autopilot"])]
    pub find_max: bool,
    /// Write a report on exit; - for standard output
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
}

impl DemoArgs {
    /// The most that `--draw-budget auto` chooses. More would take a whole 60 Hz frame to upload.
    pub const LARGEST_AUTO_BUDGET: usize = if host::IS_BROWSER { 2_000_000 } else { 8_000_000 };

    pub fn packing(&self) -> Packing {
        let budget = match self.draw_budget {
            DemoBudget::Auto => Some(Self::LARGEST_AUTO_BUDGET),
            DemoBudget::Fixed(budget) => budget.0,
        };
        Packing::Drawn { budget, frames: self.frames.unwrap_or(usize::MAX) }
    }

    /// On macOS miniquad paces every frame to the display, whatever it is asked.
    pub fn has_vsync(&self) -> bool {
        !self.no_vsync || cfg!(target_os = "macos")
    }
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
    /// Make an animation from --time up to this time, of at most 10,000 frames
    #[arg(long, value_name = "S", value_parser = number(0.0, 1e8))]
    pub until: Option<f64>,
    /// The animation's frames a second
    #[arg(long, default_value = "30", value_parser = number(0.01, 600.0), requires = "until")]
    pub fps: f64,
    /// Thin the bubbles in view to this many
    #[arg(long, value_name = "N|off", default_value = "off")]
    pub draw_budget: DrawBudget,
    /// Where the picture goes: a.png or a.gif, or for an animation also a-%04d.png
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
}
