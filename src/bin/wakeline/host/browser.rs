//! A WebAssembly module with one thread, and no clock but the page's.

use std::alloc::System;
use std::ops::Sub;
use std::time::Duration;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

use crate::failure::{Failure, Outcome};

/// How long one frame may spend on warming up the next scene, so that the page stays responsive.
pub const WARM_UP_SLICE: Duration = Duration::from_millis(30);
/// `scripts/web.sh` caps the memory at 2 GiB, past which miniquad's loader treats an address as
/// negative. The rest is a margin for fragmentation, as this memory never shrinks.
const MOST_BYTES: u64 = 7 << 28;
/// A scene stays in memory while the next warms up, and freed memory is left in pieces. So one scene
/// may have only this part of it.
const PARTS_OF_MEMORY: u64 = 3;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[allow(unsafe_code)]
#[link(wasm_import_module = "env")]
unsafe extern "C" {
    /// `performance.now`, from `web/site/program.js`. miniquad's own clock has whole milliseconds.
    safe fn milliseconds_now() -> f64;
    /// From miniquad's loader. The crate asks it only once, and so misses a zoom.
    safe fn dpi_scale() -> f32;
}

/// A replacement for the standard library's `Instant`, which panics on this target.
#[derive(Clone, Copy)]
pub struct Instant {
    milliseconds: f64,
}

impl Instant {
    pub fn now() -> Self {
        Self { milliseconds: milliseconds_now() }
    }

    pub fn elapsed(self) -> Duration {
        Self::now() - self
    }
}

impl Sub for Instant {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        Duration::from_secs_f64((self.milliseconds - earlier.milliseconds).max(0.0) / 1000.0)
    }
}

/// The page's own thread. rayon cannot build a pool here, and its global one runs work in place.
pub struct Pool;

impl Pool {
    pub fn install<R>(&self, work: impl FnOnce() -> R) -> R {
        work()
    }

    pub fn current_num_threads(&self) -> usize {
        1
    }
}

pub fn pool(_threads: usize) -> Outcome<Pool> {
    Ok(Pool)
}

pub fn cores() -> usize {
    1
}

pub fn has_room_for(bytes: u64) -> bool {
    let stats = ALLOCATOR.stats();
    let held = stats.bytes_allocated.wrapping_sub(stats.bytes_deallocated);
    bytes <= MOST_BYTES / PARTS_OF_MEMORY && bytes + held as u64 <= MOST_BYTES
}

pub fn is_interrupted() -> bool {
    false
}

pub fn pixel_density() -> f32 {
    dpi_scale()
}

/// There is no terminal to show a bar on.
pub struct NoProgress;

impl NoProgress {
    pub fn set_position(&self, _position: u64) {}
}

pub fn progress(_length: u64, _message: &str) -> NoProgress {
    NoProgress
}

pub fn save_screenshot(_size: (u32, u32), _pixels: &[u8]) -> Outcome<String> {
    Err(Failure::running("only the page can save a picture"))
}
