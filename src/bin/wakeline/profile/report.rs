//! What a recording shows, as it is stored.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use wakeline::hecs::Entity;
use wakeline::{PackStats, Stage};

use super::record::{DRAWING_PHASES, Frame, Recording};
use super::traffic::Traffic;
use crate::failure::Outcome;
use crate::onlooker;
use crate::output::{self, REPORT_FORMAT};
use crate::timing::{Timing, timed};

const MOST_LISTED: usize = 5;
const PACKS: usize = 9;

#[derive(Serialize)]
pub struct Report {
    pub format: u64,
    pub scene: String,
    pub threads: usize,
    pub simd: String,
    pub steps: usize,
    pub alive: usize,
    pub torpedoes: usize,
    pub cameras: usize,
    pub fields: usize,
    pub solids: usize,
    pub checksum: String,
    /// `None` only if Ctrl-C came before the drawn frames.
    #[serde(flatten)]
    pub drawn: Option<Drawn>,
    pub step_ms: Timing,
    /// Packing every bubble, whatever the camera.
    pub pack_ms: Timing,
    /// A step, and the packing of `packing`.
    pub frame_ms: Timing,
    pub packing: Packing,
    pub memory: Traffic,
    pub phases: Vec<Phase>,
    pub workers: Vec<Worker>,
    pub allocations_per_step: f64,
    pub hit_candidates_per_step: f64,
    /// The bubbles that were read and rewritten, for turbulence, a field or a solid.
    pub bubbles_moved_per_step: f64,
    /// Those of them that were near a field or a solid.
    pub bubbles_disturbed_per_step: f64,
    pub bubble_contacts_per_step: f64,
    pub pages: Pages,
    pub slowest_steps: Vec<SlowStep>,
    pub heaviest_emitters: Vec<Emitter>,
}

#[derive(Serialize)]
pub struct Drawn {
    /// A step, and the packing of `drawing`.
    pub drawn_ms: Timing,
    pub drawn: usize,
    pub draw_budget: Option<usize>,
    pub drawing: Drawing,
}

#[derive(Serialize)]
pub struct Drawing {
    #[serde(flatten)]
    pub packing: Packing,
    /// The steps of the drawn frames.
    pub step_ms: Timing,
    /// Their shares are of the packing.
    pub phases: Vec<Phase>,
}

#[derive(Serialize)]
pub struct Phase {
    pub name: &'static str,
    pub p50_ms: f64,
    pub p99_ms: f64,
    pub share: f64,
}

/// The counts are means over the frames.
#[derive(Serialize)]
pub struct Packing {
    /// `None` if every bubble was packed.
    pub camera: Option<String>,
    pub ms: Timing,
    pub pages: Culling,
    pub bubbles: Culling,
    pub drawn: f64,
    pub allocations_per_frame: f64,
}

#[derive(Serialize)]
pub struct Culling {
    pub all: f64,
    /// Those left out a page at a time, without being read.
    pub culled: f64,
    /// Those tested bubble by bubble, because an edge of the view passes through their page.
    pub tested: f64,
}

#[derive(Serialize)]
pub struct Worker {
    pub busy_ms_per_step: f64,
    /// The worker's fraction of all the time in tasks.
    pub share: f64,
}

#[derive(Serialize)]
pub struct Pages {
    pub count: usize,
    pub styles: usize,
    /// The fraction of the pages' lanes that hold live bubbles.
    pub fill: f64,
    pub bytes: usize,
}

#[derive(Serialize)]
pub struct SlowStep {
    pub time: f64,
    pub ms: f64,
    pub pack_ms: f64,
    pub births: u64,
    pub phases_ms: BTreeMap<&'static str, f64>,
    pub events: BTreeMap<&'static str, usize>,
}

#[derive(Serialize)]
pub struct Emitter {
    pub name: String,
    pub births_per_step: f64,
}

pub fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

impl Report {
    pub fn new(scene: &str, stage: &Stage, recording: &Recording) -> Outcome<Self> {
        let sim = stage.sim();
        let stats = stage.sim().stats();
        let steps = recording.frames.len();
        let frame_ms = recording.timing(|frame| frame.step.total_ms + frame.pack.ms);
        let all_busy: f64 = recording.busy_ms.iter().sum();
        let worker = |&busy: &f64| Worker {
            busy_ms_per_step: busy / steps as f64,
            share: share(busy, all_busy),
        };
        Ok(Self {
            format: REPORT_FORMAT,
            scene: scene.to_owned(),
            threads: recording.busy_ms.len(),
            simd: sim.simd().to_string(),
            steps,
            alive: stats.bubbles.alive,
            torpedoes: stats.torpedoes,
            cameras: stats.cameras,
            fields: stats.fields,
            solids: stats.solids,
            checksum: output::checksum(sim),
            drawn: None,
            step_ms: recording.timing(|frame| frame.step.total_ms),
            pack_ms: packing_of_all(stage)?,
            frame_ms,
            packing: packing(stage, recording),
            memory: Traffic::of(recording, frame_ms),
            phases: phases(&recording.phases, |index| {
                recording.timing(|frame| frame.step.phase_ms.get(index).copied().unwrap_or(0.0))
            }),
            workers: recording.busy_ms.iter().map(worker).collect(),
            allocations_per_step: recording.mean(|frame| frame.step.allocations),
            hit_candidates_per_step: recording.mean(|frame| frame.step.stats.hit_candidates),
            bubbles_moved_per_step: recording.mean(|frame| frame.step.stats.bubbles_moved),
            bubbles_disturbed_per_step: recording.mean(|frame| frame.step.stats.bubbles_disturbed),
            bubble_contacts_per_step: recording.mean(|frame| frame.step.stats.bubble_contacts),
            pages: Pages {
                count: stats.bubble_pages,
                styles: stats.bubble_styles,
                fill: share(stats.bubbles.alive as f64, stats.bubble_capacity as f64),
                bytes: stats.bubble_bytes,
            },
            slowest_steps: slowest_steps(recording),
            heaviest_emitters: heaviest_emitters(stage, recording),
        })
    }

    /// Adds a recording of drawn frames.
    pub fn add_drawing(
        &mut self,
        stage: &Stage,
        recording: &Recording,
        draw_budget: Option<usize>,
    ) {
        let timing = |index: usize| recording.timing(|frame| frame.pack.phase_ms[index]);
        self.drawn = Some(Drawn {
            drawn_ms: recording.timing(|frame| frame.step.total_ms + frame.pack.ms),
            drawn: recording.frames.last().map_or(0, |frame| frame.pack.stats.written),
            draw_budget,
            drawing: Drawing {
                packing: packing(stage, recording),
                step_ms: recording.timing(|frame| frame.step.total_ms),
                phases: phases(&DRAWING_PHASES, timing),
            },
        });
    }
}

fn packing_of_all(stage: &Stage) -> Outcome<Timing> {
    let mut instances = Vec::new();
    let mut times = Vec::new();
    for _ in 0..=PACKS {
        let (packed, time) = timed(|| stage.sim().pack_all_bubbles(&mut instances));
        packed?;
        times.push(time);
    }
    // The first packing is left out, as it allocated the buffer.
    Ok(Timing::of(&times[1..]))
}

fn packing(stage: &Stage, recording: &Recording) -> Packing {
    let name = |camera: Entity| {
        let named = stage.names().find(|&(_, entity)| entity == camera);
        let unnamed =
            if onlooker::is_one(stage.sim(), camera) { "the onlooker" } else { "the first camera" };
        named.map_or(unnamed.to_owned(), |(name, _)| name)
    };
    let mean = |count: fn(&PackStats) -> usize| recording.mean(|frame| count(&frame.pack.stats));
    Packing {
        camera: recording.camera.map(name),
        ms: recording.timing(|frame| frame.pack.ms),
        pages: Culling {
            all: mean(|stats| stats.pages),
            culled: mean(|stats| stats.pages_culled),
            tested: mean(|stats| stats.pages_tested),
        },
        bubbles: Culling {
            all: recording.mean(|frame| frame.step.stats.bubbles.alive),
            culled: mean(|stats| stats.bubbles_culled),
            tested: mean(|stats| stats.bubbles_tested),
        },
        drawn: mean(|stats| stats.written),
        allocations_per_frame: recording.mean(|frame| frame.pack.allocations),
    }
}

fn phases(names: &[&'static str], timing: impl Fn(usize) -> Timing) -> Vec<Phase> {
    let timings: Vec<Timing> = (0..names.len()).map(timing).collect();
    let whole: f64 = timings.iter().map(|timing| timing.mean).sum();
    let phases = names.iter().zip(timings);
    phases
        .map(|(name, timing)| Phase {
            name,
            p50_ms: timing.p50,
            p99_ms: timing.p99,
            share: share(timing.mean, whole),
        })
        .collect()
}

fn slowest_steps(recording: &Recording) -> Vec<SlowStep> {
    let mut frames: Vec<&Frame> = recording.frames.iter().collect();
    frames.sort_by(|a, b| b.step.total_ms.total_cmp(&a.step.total_ms));
    let describe = |Frame { step, pack }: &Frame| SlowStep {
        time: step.time,
        ms: step.total_ms,
        pack_ms: pack.ms,
        births: step.births,
        phases_ms: recording.phases.iter().copied().zip(step.phase_ms.iter().copied()).collect(),
        events: step.events.clone(),
    };
    frames.into_iter().take(MOST_LISTED).map(describe).collect()
}

/// The emitters with the most births, among those that still exist. Copies count together, as do a
/// submarine's nozzles.
fn heaviest_emitters(stage: &Stage, recording: &Recording) -> Vec<Emitter> {
    let group = |name: String| match name
        .rsplit_once('#')
        .filter(|(_, copy)| copy.parse::<usize>().is_ok())
    {
        Some((group, _)) => format!("{group} (all copies)"),
        None => name,
    };
    let names: HashMap<Entity, String> =
        stage.names().map(|(name, entity)| (entity, group(name))).collect();
    let sim = stage.sim();
    let mut births = BTreeMap::<String, u64>::new();
    for emitter in sim.emitters() {
        let name = names.get(&emitter.entity).cloned().unwrap_or_else(|| {
            match names.get(&emitter.parent) {
                _ if sim.torpedo(emitter.parent).is_some() => "torpedo trails".to_owned(),
                Some(parent) if sim.submarine(emitter.parent).is_some() => {
                    format!("the wake of {parent}")
                }
                Some(parent) => format!("unnamed, on {parent}"),
                None => "unnamed".to_owned(),
            }
        });
        *births.entry(name).or_default() +=
            emitter.released - recording.released.get(&emitter.entity).unwrap_or(&0);
    }
    let mut births: Vec<(String, u64)> = births.into_iter().collect();
    births.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let per_step = |count: u64| count as f64 / recording.frames.len() as f64;
    births
        .into_iter()
        .take(MOST_LISTED)
        .map(|(name, count)| Emitter { name, births_per_step: per_step(count) })
        .collect()
}
