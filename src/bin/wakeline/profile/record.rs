//! Stepping a stage, and keeping what each step did.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use wakeline::hecs::Entity;
use wakeline::{Span, Stage};

use crate::failure::Outcome;
use crate::setup::FRAME;
use crate::timing::in_ms;
use crate::{console, interrupt, machine};

/// The time of a step outside the simulation's own phases: actions, and replacing torpedoes.
const SCENE_PHASE: &str = "scene";

pub struct Step {
    /// The simulation's time as it began.
    pub time: f64,
    pub start: Instant,
    pub total_ms: f64,
    /// Beside [`Recording::phases`]. Phases that were first seen later are left off the end.
    pub phase_ms: Vec<f64>,
    pub events: BTreeMap<&'static str, usize>,
    pub births: u64,
    pub bubbles: usize,
    pub torpedoes: usize,
    pub cameras: usize,
    pub hit_candidates: usize,
    pub allocations: usize,
}

pub struct Recording {
    pub start: Instant,
    pub phases: Vec<&'static str>,
    pub steps: Vec<Step>,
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
    /// Call it on the pool. Ctrl-C cuts it short.
    pub fn of(stage: &mut Stage, steps: usize, keeps_spans: bool) -> Outcome<Self> {
        let mut recording = Self {
            released: stage
                .sim()
                .emitters()
                .map(|emitter| (emitter.entity, emitter.released))
                .collect(),
            start: Instant::now(),
            phases: vec![SCENE_PHASE],
            steps: Vec::new(),
            busy_ms: vec![0.0; rayon::current_num_threads()],
            main_worker: rayon::current_thread_index().unwrap_or(0),
            phase_spans: Vec::new(),
            task_spans: Vec::new(),
        };
        let bar = console::progress(steps as u64, "profiling");
        while recording.steps.len() < steps && !interrupt::is_raised() {
            recording.add_step(stage)?;
            if keeps_spans {
                recording.phase_spans.extend(stage.sim().phases());
                recording.task_spans.extend(stage.sim().tasks());
            }
            bar.inc(1);
        }
        Ok(recording)
    }

    fn add_step(&mut self, stage: &mut Stage) -> Outcome {
        let (time, born) = (stage.sim().time(), stage.sim().stats().bubbles.born);
        let (allocated, start) = (machine::allocations(), Instant::now());
        stage.step(FRAME)?;
        let (total_ms, allocations) = (in_ms(start.elapsed()), machine::allocations() - allocated);

        let (sim, stats) = (stage.sim(), stage.sim().stats());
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
        self.steps.push(Step {
            time,
            start,
            total_ms,
            phase_ms,
            events,
            births: stats.bubbles.born - born,
            bubbles: stats.bubbles.alive,
            torpedoes: stats.torpedoes,
            cameras: stats.cameras,
            hit_candidates: stats.hit_candidates,
            allocations,
        });
        Ok(())
    }
}
