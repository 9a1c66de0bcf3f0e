//! Running frames, and keeping what the step and the packing of each did.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use wakeline::hecs::Entity;
use wakeline::{BubbleInstance, PackOptions, PackStats, Span, Stage, Stats};

use crate::failure::Outcome;
use crate::setup::{self, FRAME};
use crate::timing::{Timing, in_ms};
use crate::{console, interrupt, machine};

/// The time of a step outside the simulation's own phases: actions, and replacing torpedoes.
const SCENE_PHASE: &str = "scene";

pub struct Frame {
    pub step: Step,
    pub pack: Pack,
}

pub struct Step {
    /// The simulation's time as the step began.
    pub time: f64,
    pub start: Instant,
    pub total_ms: f64,
    /// The time of each of [`Recording::phases`]. Phases that were first seen later are left off
    /// the end.
    pub phase_ms: Vec<f64>,
    pub events: BTreeMap<&'static str, usize>,
    pub births: u64,
    /// The counts as the step ended.
    pub stats: Stats,
    pub allocations: usize,
}

pub struct Pack {
    pub start: Instant,
    pub ms: f64,
    pub stats: PackStats,
    pub allocations: usize,
}

pub struct Recording {
    pub start: Instant,
    /// The camera of the first frame.
    pub camera: Option<Entity>,
    pub phases: Vec<&'static str>,
    pub frames: Vec<Frame>,
    /// The time that each worker spent in tasks.
    pub busy_ms: Vec<f64>,
    /// The worker that ran the steps.
    pub main_worker: usize,
    /// Kept only for a trace.
    pub phase_spans: Vec<Span>,
    pub task_spans: Vec<Span>,
    /// What each emitter had released before the first step.
    pub released: HashMap<Entity, u64>,
}

impl Recording {
    /// Records some frames. Call this on the pool. Without a `camera` it packs for the scene's
    /// first, or else packs every bubble. Ctrl-C cuts it short.
    pub fn of(
        stage: &mut Stage,
        camera: Option<Entity>,
        frames: usize,
        keeps_spans: bool,
    ) -> Outcome<Self> {
        let camera_of = |stage: &Stage| camera.or_else(|| stage.main_camera());
        // The first packing fills the buffer.
        let mut instances = Vec::new();
        pack(stage, camera_of(stage), &mut instances)?;
        let mut recording = Self {
            released: stage
                .sim()
                .emitters()
                .map(|emitter| (emitter.entity, emitter.released))
                .collect(),
            start: Instant::now(),
            phases: vec![SCENE_PHASE],
            camera: camera_of(stage),
            frames: Vec::new(),
            busy_ms: vec![0.0; rayon::current_num_threads()],
            main_worker: rayon::current_thread_index().unwrap_or(0),
            phase_spans: Vec::new(),
            task_spans: Vec::new(),
        };
        let bar = console::progress(frames as u64, "profiling");
        while recording.frames.len() < frames && !interrupt::is_raised() {
            let frame = recording.run_frame(stage, camera_of, &mut instances)?;
            recording.frames.push(frame);
            if keeps_spans {
                recording.phase_spans.extend(stage.sim().phases());
                recording.task_spans.extend(stage.sim().tasks());
            }
            bar.inc(1);
        }
        Ok(recording)
    }

    pub fn timing(&self, ms: impl Fn(&Frame) -> f64) -> Timing {
        Timing::of(&self.frames.iter().map(ms).collect::<Vec<_>>())
    }

    pub fn mean(&self, count: impl Fn(&Frame) -> usize) -> f64 {
        self.frames.iter().map(|frame| count(frame) as f64).sum::<f64>() / self.frames.len() as f64
    }

    fn run_frame(
        &mut self,
        stage: &mut Stage,
        camera_of: impl Fn(&Stage) -> Option<Entity>,
        instances: &mut Vec<BubbleInstance>,
    ) -> Outcome<Frame> {
        let time = stage.sim().time();
        let born = stage.sim().stats().bubbles.born;
        let allocated = machine::allocations();
        let start = Instant::now();
        stage.step(FRAME)?;
        let total_ms = in_ms(start.elapsed());
        let allocations = machine::allocations() - allocated;
        // Packing follows at once, as in a game, and the statistics are collected afterwards.
        let pack = pack(stage, camera_of(stage), instances)?;

        let sim = stage.sim();
        let stats = stage.sim().stats();
        let mut phase_ms = vec![0.0; self.phases.len()];
        for span in sim.phases() {
            let index =
                self.phases.iter().position(|&name| name == span.name).unwrap_or_else(|| {
                    self.phases.push(span.name);
                    phase_ms.push(0.0);
                    phase_ms.len() - 1
                });
            phase_ms[index] += in_ms(span.duration);
        }
        phase_ms[0] = (total_ms - phase_ms.iter().sum::<f64>()).max(0.0);
        sim.tasks().iter().for_each(|span| self.busy_ms[span.worker] += in_ms(span.duration));
        let mut events = BTreeMap::new();
        sim.events().iter().for_each(|event| *events.entry(event.kind.name()).or_default() += 1);
        let births = stats.bubbles.born - born;
        let step = Step { time, start, total_ms, phase_ms, events, births, stats, allocations };
        Ok(Frame { step, pack })
    }
}

fn pack(
    stage: &Stage,
    camera: Option<Entity>,
    instances: &mut Vec<BubbleInstance>,
) -> Outcome<Pack> {
    let allocated = machine::allocations();
    let start = Instant::now();
    let view = camera.map(|camera| setup::view_from(stage.sim(), camera)).transpose()?;
    let stats = stage.sim().pack(&view.map_or(PackOptions::all(), PackOptions::view), instances)?;
    Ok(Pack {
        start,
        ms: in_ms(start.elapsed()),
        stats,
        allocations: machine::allocations() - allocated,
    })
}
