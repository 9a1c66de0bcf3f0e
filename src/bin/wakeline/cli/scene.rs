//! The scene and its load, as every command that runs one stage takes them.

use std::path::PathBuf;

use clap::Args;
use wakeline::limits::{MAX_BUBBLES, MAX_CAMERAS, MAX_TORPEDOES};
use wakeline::{Load, Simd};

use super::values::{Threads, count, seed, simd};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
#[cfg_attr(target_arch = "wasm32", derive(Default))]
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
