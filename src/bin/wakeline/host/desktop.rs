//! A process with threads, files and signals.

use std::path::PathBuf;
use std::time::Duration;
pub use std::time::Instant;

pub use miniquad::window::dpi_scale as pixel_density;
pub use rayon::ThreadPool as Pool;

pub use crate::console::progress;
use crate::failure::{Failure, Outcome};
pub use crate::interrupt::is_raised as is_interrupted;
pub use crate::machine::{cores, has_room_for};
use crate::{machine, output};

/// How long one frame may spend on warming up the next scene: a window waits for all of it.
pub const WARM_UP_SLICE: Duration = Duration::MAX;

pub fn pool(threads: usize) -> Outcome<Pool> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(threads);
    let pool = builder.thread_name(|index| format!("worker {index}")).build();
    let pool = pool
        .map_err(|error| Failure::running(format!("cannot start --threads {threads}: {error}")))?;
    pool.broadcast(|_| machine::claim_arena());
    Ok(pool)
}

/// Saves under the first free name in the current folder, and says so.
pub fn save_screenshot(size: (u32, u32), pixels: &[u8]) -> Outcome<String> {
    let mut names = (1..=u32::MAX).map(|number| PathBuf::from(format!("wakeline-{number:03}.png")));
    let path = names.find(|path| !path.exists()).unwrap_or_default();
    output::prepare(None, [("the screenshot", Some(&path))])?
        .iter()
        .flatten()
        .try_for_each(|file| file.write_png(size, pixels))?;
    Ok(format!("saved {}", path.display()))
}
