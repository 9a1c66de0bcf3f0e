//! The bytes that a frame moves, beside how fast this machine can move them.

use std::hint::black_box;

use rayon::prelude::*;
use serde::Serialize;
use wakeline::BubbleInstance;

use super::record::{Frame, Recording};
use crate::machine;
use crate::timing::{Timing, timed};

/// What is written at a birth, and read to move or pack a bubble.
const BYTES_PER_BUBBLE: usize = 32;
/// The position and velocity, which moving a bubble writes back.
const BYTES_PER_MOTION: usize = 24;
/// About what a step reads and writes for each, poses included. A submarine has six attached parts.
const BYTES_PER_TORPEDO: usize = 300;
const BYTES_PER_SUBMARINE: usize = 2000;
const BYTES_PER_CAMERA: usize = 750;
const BYTES_PER_EMITTER: usize = 20;
/// Fractions of the floor's speed. Above the first a frame is mostly waiting for memory, and under
/// the second it is mostly computing.
const MEMORY_BOUND: f64 = 2.0 / 3.0;
const ARITHMETIC_BOUND: f64 = 1.0 / 3.0;
/// The limits on the floor's buffer. With less, only the start of the threads would be timed; the
/// most is larger than any cache.
const LEAST_BYTES: u64 = 1 << 20;
const MOST_BYTES: u64 = 1 << 30;
const PASSES: usize = 9;

#[derive(Serialize)]
pub struct Traffic {
    /// The bytes read and written, estimated from counts.
    pub bytes_per_frame: f64,
    pub bytes_per_second: f64,
    /// The *floor*: the speed of a loop that only reads and rewrites as many bytes, on the same
    /// threads.
    pub floor_bytes_per_second: f64,
    pub share_of_floor: f64,
    pub limited_by: &'static str,
}

impl Traffic {
    /// Measures the floor and compares the recording with it. Call this on the pool.
    pub fn of(recording: &Recording, frame_ms: Timing) -> Self {
        let bytes_per_frame = recording.mean(bytes_moved);
        let bytes_per_second = bytes_per_frame * frame_ms.per_second();
        let floor_bytes_per_second = floor(bytes_per_frame as u64);
        let share_of_floor = bytes_per_second / floor_bytes_per_second;
        let limited_by = match share_of_floor {
            MEMORY_BOUND.. => "memory",
            ARITHMETIC_BOUND.. => "both",
            _ => "arithmetic",
        };
        Self {
            bytes_per_frame,
            bytes_per_second,
            floor_bytes_per_second,
            share_of_floor,
            limited_by,
        }
    }
}

fn bytes_moved(Frame { step, pack }: &Frame) -> usize {
    let packed = step.stats.bubbles.alive.saturating_sub(pack.stats.bubbles_culled);
    let moved = step.stats.bubbles_moved;
    let born = step.births as usize;
    (moved + born + packed) * BYTES_PER_BUBBLE
        + moved * BYTES_PER_MOTION
        + pack.stats.written * size_of::<BubbleInstance>()
        + step.stats.torpedoes * BYTES_PER_TORPEDO
        + step.stats.submarines * BYTES_PER_SUBMARINE
        + step.stats.cameras * BYTES_PER_CAMERA
        + step.stats.emitters * BYTES_PER_EMITTER
}

/// The floor, in bytes a second. The buffer has the frame's size, so a frame that fits a cache is
/// compared with the speed of that cache.
fn floor(bytes_per_frame: u64) -> f64 {
    const WORDS_PER_TASK: usize = 16 << 10;
    let mut bytes = (bytes_per_frame / 2).clamp(LEAST_BYTES, MOST_BYTES);
    while !machine::has_room_for(bytes) {
        bytes /= 2;
    }
    let mut words = vec![1_u32; bytes as usize / size_of::<u32>()];
    let mut pass = || {
        let tasks = black_box(&mut words).par_chunks_mut(WORDS_PER_TASK);
        tasks.for_each(|words| words.iter_mut().for_each(|word| *word = word.wrapping_add(1)));
    };
    let times: Vec<f64> = (0..PASSES).map(|_| timed(&mut pass).1).collect();
    2.0 * bytes as f64 * 1000.0 / Timing::of(&times).p50
}
