//! Running frames, and keeping what the step and the packing of each did.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use wakeline::hecs::Entity;
use wakeline::{BubbleInstance, PackOptions, PackStats, Span, Stage, Stats};

use crate::drawn::DrawnView;
use crate::failure::Outcome;
use crate::setup::{self, FRAME};
use crate::timing::{Timing, in_ms};
use crate::{console, interrupt, machine};

/// The time of a step outside the simulation's own phases: actions, and replacing torpedoes.
const SCENE_PHASE: &str = "scene";
pub const DRAWING_PHASES: [&str; 5] = ["cull", "thin", "light", "shade", "sort"];

/// What a frame does after its step.
pub enum Packer {
    /// Without a camera it packs for the scene's first, or else packs every bubble.
    Instances {
        camera: Option<Entity>,
        instances: Vec<BubbleInstance>,
    },
    Sprites(Box<DrawnView>),
}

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
    /// The time of each of [`DRAWING_PHASES`], for sprites.
    pub phase_ms: [f64; DRAWING_PHASES.len()],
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
    /// Records some frames. Call this on the pool. Ctrl-C cuts it short.
    pub fn of(
        stage: &mut Stage,
        mut packer: Packer,
        frames: usize,
        keeps_spans: bool,
    ) -> Outcome<Self> {
        // The first packing fills the buffer.
        packer.pack(stage)?;
        let mut recording = Self {
            released: stage
                .sim()
                .emitters()
                .map(|emitter| (emitter.entity, emitter.released))
                .collect(),
            start: Instant::now(),
            phases: vec![SCENE_PHASE],
            camera: packer.camera(stage),
            frames: Vec::new(),
            busy_ms: vec![0.0; rayon::current_num_threads()],
            main_worker: rayon::current_thread_index().unwrap_or(0),
            phase_spans: Vec::new(),
            task_spans: Vec::new(),
        };
        let bar = console::progress(frames as u64, "profiling");
        while recording.frames.len() < frames && !interrupt::is_raised() {
            let frame = recording.run_frame(stage, &mut packer)?;
            recording.frames.push(frame);
            if keeps_spans {
                recording.phase_spans.extend(stage.sim().phases());
                recording.task_spans.extend(stage.sim().tasks());
                if let Packer::Sprites(view) = &packer {
                    recording.phase_spans.extend(view.sprites.phases());
                    recording.task_spans.extend(view.sprites.tasks());
                }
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

    fn run_frame(&mut self, stage: &mut Stage, packer: &mut Packer) -> Outcome<Frame> {
        let time = stage.sim().time();
        let born = stage.sim().stats().bubbles.born;
        let allocated = machine::allocations();
        let start = Instant::now();
        stage.step(FRAME)?;
        let total_ms = in_ms(start.elapsed());
        let allocations = machine::allocations() - allocated;
        // Packing follows at once, as in a game, and the statistics are collected afterwards.
        let pack = packer.pack(stage)?;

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

impl Packer {
    fn camera(&self, stage: &Stage) -> Option<Entity> {
        match self {
            Self::Instances { camera, .. } => camera.or_else(|| stage.main_camera()),
            Self::Sprites(view) => Some(view.camera),
        }
    }

    fn pack(&mut self, stage: &mut Stage) -> Outcome<Pack> {
        let camera = self.camera(stage);
        match self {
            Self::Instances { instances, .. } => Pack::of(|| {
                let view =
                    camera.map(|camera| setup::view_from(stage.sim(), camera)).transpose()?;
                Ok(stage
                    .sim()
                    .pack(&view.map_or(PackOptions::all(), PackOptions::view), instances)?)
            }),
            Self::Sprites(view) => {
                let options = view.aim(stage)?;
                let pack = Pack::of(|| view.pack(stage.sim(), &options))?;
                let phase_ms = DRAWING_PHASES.map(|name| {
                    let spans = view.sprites.phases().iter().filter(|span| span.name == name);
                    in_ms(spans.map(|span| span.duration).sum())
                });
                Ok(Pack { phase_ms, ..pack })
            }
        }
    }
}

impl Pack {
    fn of(pack: impl FnOnce() -> Outcome<PackStats>) -> Outcome<Self> {
        let allocated = machine::allocations();
        let start = Instant::now();
        let stats = pack()?;
        let ms = in_ms(start.elapsed());
        let allocations = machine::allocations() - allocated;
        Ok(Self { start, ms, phase_ms: Default::default(), stats, allocations })
    }
}
