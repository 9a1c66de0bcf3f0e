//! A fixed piece of work that shows how fast the machine is running just now.
//!
//! It uses none of the library, so it takes the same time in every version. Changing it would make
//! every stored report look as if the machine had drifted.

use std::hint::black_box;

use rayon::prelude::*;

use crate::timing::{Timing, timed};

/// 4 MiB, which is more than most cores keep to themselves.
const WORDS: usize = 1 << 20;
const WORDS_PER_TASK: usize = 1 << 15;
const RUNS: usize = 7;

pub struct Yardstick {
    words: Vec<u32>,
    times: Vec<f64>,
}

impl Yardstick {
    pub fn new() -> Self {
        Self { words: vec![1; WORDS], times: Vec::with_capacity(8 * RUNS) }
    }

    /// Times the work a few more times. Call this on the pool.
    pub fn measure(&mut self) {
        let mix = |word: &mut u32| {
            *word = (*word ^ (*word >> 7)).wrapping_mul(0x9e37_79b9).rotate_left(5)
        };
        for _ in 0..RUNS {
            let tasks = black_box(&mut self.words).par_chunks_mut(WORDS_PER_TASK);
            self.times.push(timed(|| tasks.for_each(|words| words.iter_mut().for_each(mix))).1);
        }
    }

    pub fn timing(&self) -> Timing {
        Timing::of(&self.times)
    }
}
