//! Measuring one row.

use std::fmt;

use wakeline::{Load, Simd, Stage};

use super::report::Row;
use crate::cli::Threads;
use crate::console::grouped;
use crate::failure::Outcome;
use crate::setup::{self, NamedScene, Packing};
use crate::timing::{Timing, timed};
use crate::{interrupt, machine, output};

/// Enough for a 99th percentile that is not simply the slowest.
const MOST_PACKS: usize = 100;

#[derive(Clone, Copy)]
pub struct Job {
    pub load: Load,
    pub threads: Threads,
    pub simd: Simd,
    pub steps: usize,
    pub hz: f64,
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Load { bubbles, torpedoes, cameras, .. } = self.load;
        for (name, count) in [("bubbles", bubbles), ("torpedoes", torpedoes), ("cameras", cameras)]
        {
            count.map_or(Ok(()), |count| write!(f, "{} {name}, ", grouped(count)))?;
        }
        write!(f, "simd {}, threads {}", self.simd, self.threads)
    }
}

pub struct Measured {
    pub row: Row,
    /// Each step alone, and each step with its packing.
    pub steps: Vec<f64>,
    pub frames: Vec<f64>,
}

/// `None` if Ctrl-C cut it short.
pub fn measure(scene: &NamedScene, job: &Job) -> Outcome<Option<Measured>> {
    let measured = setup::pool(job.threads)?.install(|| measure_here(scene, job))?;
    Ok((!interrupt::is_raised()).then_some(measured))
}

fn measure_here(scene: &NamedScene, job: &Job) -> Outcome<Measured> {
    let (length, mut steps) = (1.0 / job.hz, Vec::with_capacity(job.steps));
    let held_before = machine::bytes_held();
    let mut stage = scene.start(job.load, job.simd, Packing::Yes)?;
    scene.warm_up(&mut stage, length)?;

    let before = stage.sim().stats().bubbles;
    while steps.len() < job.steps && !interrupt::is_raised() {
        let (stepped, time) = timed(|| stage.step(length));
        stepped?;
        steps.push(time);
    }
    let memory_bytes = machine::bytes_held().saturating_sub(held_before) as u64;
    let (stats, checksum, step_ms) =
        (stage.sim().stats(), output::checksum(stage.sim()), Timing::of(&steps));
    let (packs, frames) = measure_packing(&mut stage, length, job.steps.min(MOST_PACKS))?;

    let (alive, per_step) = (stats.bubbles.alive, |total: u64| total as f64 / job.steps as f64);
    let row = Row {
        scene: scene.name.clone(),
        bubbles: scene.estimate(job.load)?.bubbles,
        torpedoes: stats.torpedoes,
        cameras: stats.cameras,
        threads: job.threads.count(),
        simd: stage.sim().simd().to_string(),
        steps: job.steps,
        hz: job.hz,
        seed: job.load.seed,
        alive,
        births_per_step: per_step(stats.bubbles.born - before.born),
        deaths_per_step: per_step(stats.bubbles.expired - before.expired),
        checksum,
        step_ms,
        pack_ms: Timing::of(&packs),
        frame_ms: Timing::of(&frames),
        steps_per_second: step_ms.per_second(),
        ns_per_bubble: (alive > 0).then(|| step_ms.mean * 1e6 / alive as f64),
        memory_bytes,
        noisy: step_ms.is_noisy(),
        torpedoes_vary: stage.load().torpedoes.is_none() && stats.submarines > 0,
        asked: format!("{} threads, {}", job.threads, job.simd),
    };
    Ok(Measured { row, steps, frames })
}

/// The times of packing, and of step and packing together, as they alternate in a frame.
fn measure_packing(stage: &mut Stage, length: f64, count: usize) -> Outcome<(Vec<f64>, Vec<f64>)> {
    let (mut packs, mut frames, mut instances) = (Vec::new(), Vec::new(), Vec::new());
    stage.sim().pack_all_bubbles(&mut instances)?;
    while packs.len() < count && !interrupt::is_raised() {
        let (stepped, step) = timed(|| stage.step(length));
        let (packed, pack) =
            timed(|| stage.sim().pack_all_bubbles(std::hint::black_box(&mut instances)));
        stepped.and(packed)?;
        packs.push(pack);
        frames.push(step + pack);
    }
    Ok((packs, frames))
}
