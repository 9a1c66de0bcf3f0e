//! Measuring one row: a pass of steps, a pass of frames, with a camera a pass of its views, and a pass
//! of drawn frames. That comes last, as it may add a camera to the scene.
//!
//! The passes are separate because packing changes what the next step finds in the cache. At steady
//! state each pass carries on from the last. With `--from` each starts afresh, so that all of them
//! cover the same time span of the scene.

use std::fmt;
use std::hint::black_box;
use std::sync::Once;

use rayon::ThreadPool;
use wakeline::hecs::Entity;
use wakeline::{BubbleInstance, Load, Simd, Stage, Stats};

use super::report::{Budget, Figure, Row, Slowest};
use super::yardstick::Yardstick;
use crate::cli::{BenchArgs, Quantity, Threads};
use crate::console::counted;
use crate::drawn::DrawnView;
use crate::failure::Outcome;
use crate::setup::{self, NamedScene, Packing};
use crate::timing::{Timing, timed};
use crate::{interrupt, machine, output};

/// The most frames in a pass at steady state. That is enough for two outliers not to move the 99th
/// percentile.
const MOST_FRAMES: usize = 240;
/// The most times that a span is replayed to confirm its slowest step.
const MOST_REPLAYS: usize = 3;
/// A pass that packs is never cut shorter than this.
const FEWEST_FRAMES: usize = 5;
/// The fraction of a paired row's time limit that one pass of its own frames may take.
const FRACTION_OF_TIME_LIMIT: f64 = 0.1;

/// What differs from row to row.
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
        for quantity in Quantity::ALL {
            if let Some(count) = quantity.held(self.load) {
                write!(f, "{}, ", counted(count, quantity.singular()))?;
            }
        }
        write!(f, "simd {}, threads {}", self.simd, self.threads)
    }
}

pub fn packing(args: &BenchArgs) -> Packing {
    Packing::Timed { budget: args.draw_budget.0 }
}

/// What all rows share.
pub struct Method<'a> {
    pub scene: &'a NamedScene,
    camera: Option<&'a str>,
    draw_budget: Option<usize>,
    from: Option<f64>,
    budget: Option<Budget>,
    is_search: bool,
    /// The time limit of a paired run, in ms.
    time_limit: Option<f64>,
    warning_of_actions: Once,
}

pub struct Measured {
    pub row: Row,
    /// The times behind the row, by [`Figure`].
    samples: [Vec<f64>; Figure::ALL.len()],
}

impl Measured {
    pub fn samples(&self, figure: Figure) -> &[f64] {
        &self.samples[figure as usize]
    }
}

/// A stage that is ready to be timed.
struct Subject {
    stage: Stage,
    camera: Option<Entity>,
    instances: Vec<BubbleInstance>,
    /// Set for the pass of drawn frames.
    drawn_view: Option<DrawnView>,
}

/// The times of a pass in ms, in the order that they were taken.
#[derive(Default)]
struct Pass {
    wholes: Vec<f64>,
    packs: Vec<f64>,
    /// The bubbles of the last packing.
    packed: usize,
}

impl<'a> Method<'a> {
    pub fn new(scene: &'a NamedScene, args: &'a BenchArgs, budget: Option<Budget>) -> Self {
        Self {
            scene,
            camera: args.camera.as_deref(),
            draw_budget: args.draw_budget.0,
            from: args.from,
            budget,
            is_search: args.find_max,
            time_limit: args.is_paired().then_some(1000.0 * args.time_limit),
            warning_of_actions: Once::new(),
        }
    }

    /// Measures a row on `pool`, which has the job's threads. `None` if Ctrl-C cut it short.
    pub fn measure(&self, job: &Job, pool: &ThreadPool) -> Outcome<Option<Measured>> {
        let measured = pool.install(|| self.measure_on_pool(job))?;
        Ok((!interrupt::is_raised()).then_some(measured))
    }

    fn measure_on_pool(&self, job: &Job) -> Outcome<Measured> {
        let mut steps = Pass { wholes: Vec::with_capacity(job.steps), ..Pass::default() };
        let mut yardstick = Yardstick::new();
        let held_before = machine::bytes_held();
        let mut subject = self.start(job)?;
        let start_time = subject.stage.sim().time();
        let before = subject.stage.sim().stats();
        yardstick.measure();
        self.add_pass(&mut subject, job, Figure::Step, &mut steps)?;
        let memory_bytes = machine::bytes_held().saturating_sub(held_before) as u64;
        let mut row =
            self.row(job, &mut subject, &before, Timing::of(&steps.wholes), memory_bytes)?;

        let mut passes = [steps, Pass::default(), Pass::default(), Pass::default()];
        for figure in [Figure::Frame, Figure::View, Figure::Drawn] {
            if figure != Figure::View || self.camera.is_some() {
                subject = self.for_next_pass(subject, job)?;
                yardstick.measure();
                self.add_pass(&mut subject, job, figure, &mut passes[figure as usize])?;
            }
        }
        yardstick.measure();
        drop(subject);
        let [_, frames, views, drawn] = &passes;
        row.pack_ms = Timing::of(&frames.packs);
        row.frame_ms = Timing::of(&frames.wholes);
        row.view_ms = self.camera.map(|_| Timing::of(&views.wholes));
        row.drawn_ms = Some(Timing::of(&drawn.wholes));
        row.drawn = Some(drawn.packed);
        row.yardstick_ms = Some(yardstick.timing());

        let mut measured = Measured { row, samples: passes.map(|pass| pass.wholes) };
        if self.from.is_some()
            && !self.is_search
            && let Some(budget) = self.budget
        {
            let first_times = measured.samples(budget.figure);
            measured.row.slowest = self.confirmed_slowest(job, budget, start_time, first_times)?;
        }
        Ok(measured)
    }

    fn start(&self, job: &Job) -> Outcome<Subject> {
        let mut stage =
            self.scene.start(job.load, job.simd, Packing::Timed { budget: self.draw_budget })?;
        let camera = self.camera.map(|name| setup::camera_named(&stage, name)).transpose()?;
        self.scene.run_up(&mut stage, self.from, 1.0 / job.hz)?;
        if self.from.is_none() {
            let warm_up = stage.sim().time();
            self.warning_of_actions.call_once(|| self.scene.warn_of_actions_before(warm_up));
        }
        Ok(Subject { stage, camera, instances: Vec::new(), drawn_view: None })
    }

    fn for_next_pass(&self, subject: Subject, job: &Job) -> Outcome<Subject> {
        if self.from.is_none() {
            return Ok(subject);
        }
        // The old stage is dropped first, as memory may not hold two.
        drop(subject);
        self.start(job)
    }

    fn add_pass(
        &self,
        subject: &mut Subject,
        job: &Job,
        figure: Figure,
        pass: &mut Pass,
    ) -> Outcome {
        let packs = figure != Figure::Step;
        let count =
            if packs && self.from.is_none() { job.steps.min(MOST_FRAMES) } else { job.steps };
        if figure == Figure::Drawn {
            // Memory may not hold both kinds of buffer.
            subject.instances = Vec::new();
            subject.drawn_view =
                Some(DrawnView::new(&mut subject.stage, subject.camera, self.draw_budget)?);
        }
        // The first packing fills the buffer.
        subject.pack(figure)?;
        while pass.wholes.len() < count && !interrupt::is_raised() {
            let (stepped, mut whole) = timed(|| subject.stage.step(1.0 / job.hz));
            stepped?;
            if packs {
                let (packed, pack) = subject.pack(figure)?;
                pass.packed = packed;
                pass.packs.push(pack);
                whole += pack;
            }
            pass.wholes.push(whole);
            if packs && self.has_enough_frames(&pass.wholes) {
                break;
            }
        }
        Ok(())
    }

    /// Whether more frames would only waste time: a search is far over its budget, or a paired run
    /// needs the time for its turns.
    fn has_enough_frames(&self, times: &[f64]) -> bool {
        let Some(latest) = times.last_chunk::<FEWEST_FRAMES>() else { return false };
        match self.budget {
            Some(budget) => self.is_search && latest.iter().all(|&time| time > 2.0 * budget.ms),
            None => {
                let limit = if self.from.is_none() { self.time_limit } else { None };
                limit
                    .is_some_and(|limit| times.iter().sum::<f64>() > FRACTION_OF_TIME_LIMIT * limit)
            }
        }
    }

    /// The slowest step of a span. A replay does exactly the same work, so the least time of each
    /// step is due to the scene, and any more was the machine's noise.
    fn confirmed_slowest(
        &self,
        job: &Job,
        budget: Budget,
        start_time: f64,
        first_times: &[f64],
    ) -> Outcome<Option<Slowest>> {
        let mut least = first_times.to_vec();
        for _ in 0..MOST_REPLAYS {
            if least.iter().all(|&time| time <= budget.ms) {
                break;
            }
            let mut replay = Pass::default();
            self.add_pass(&mut self.start(job)?, job, budget.figure, &mut replay)?;
            least.iter_mut().zip(replay.wholes).for_each(|(least, time)| *least = least.min(time));
        }
        let slowest = least.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1));
        Ok(slowest.map(|(index, &ms)| Slowest { time: start_time + index as f64 / job.hz, ms }))
    }

    /// The row, with what is known after the pass of steps.
    fn row(
        &self,
        job: &Job,
        subject: &mut Subject,
        before: &Stats,
        step_ms: Timing,
        memory_bytes: u64,
    ) -> Outcome<Row> {
        let in_view = self.camera.map(|_| subject.pack(Figure::View)).transpose()?;
        let stage = &subject.stage;
        let sim = subject.stage.sim();
        let after = sim.stats();
        let expected = self.scene.estimate(job.load)?.bubbles;
        let (alive, per_step) = (after.bubbles.alive, |total: u64| total as f64 / job.steps as f64);
        let births = after.bubbles.born - before.bubbles.born;
        // The camera of a scene of bubbles only watches them, and does not count as load.
        let cameras = if expected == 0 { before.cameras } else { 0 };
        let load = before.bubbles.alive + before.torpedoes + before.submarines + cameras;
        let asked_for_none =
            Quantity::ALL.iter().any(|quantity| quantity.held(stage.load()) == Some(0));
        Ok(Row {
            scene: self.scene.name.clone(),
            bubbles: expected,
            torpedoes: after.torpedoes,
            cameras: after.cameras,
            threads: job.threads.count(),
            simd: sim.simd().to_string(),
            steps: job.steps,
            hz: job.hz,
            seed: job.load.seed,
            alive,
            births_per_step: per_step(births),
            deaths_per_step: per_step(after.bubbles.expired - before.bubbles.expired),
            checksum: output::checksum(sim),
            step_ms,
            steps_per_second: step_ms.per_second(),
            ns_per_bubble: (alive > 0).then(|| step_ms.mean * 1e6 / alive as f64),
            memory_bytes,
            noisy: step_ms.is_noisy(),
            torpedoes_vary: stage.load().torpedoes.is_none() && after.submarines > 0,
            asked: format!("{} threads, {}", job.threads, job.simd),
            own: Quantity::ALL
                .into_iter()
                .filter(|quantity| quantity.held(job.load).is_none())
                .collect(),
            empty: load == 0 && births == 0 && !asked_for_none,
            from: self.from,
            camera: self.camera.map(str::to_owned),
            in_view: in_view.map(|(count, _)| count),
            draw_budget: self.draw_budget,
            ..Row::default()
        })
    }
}

impl Subject {
    /// Packs what `figure` calls for. Returns how many bubbles that was, and the ms that it took.
    fn pack(&mut self, figure: Figure) -> Outcome<(usize, f64)> {
        if let Some(view) = &mut self.drawn_view {
            let options = view.aim(&mut self.stage)?;
            let (stats, ms) = timed(|| view.pack(self.stage.sim(), &options));
            return Ok((stats?.written, ms));
        }
        let sim = self.stage.sim();
        let instances = black_box(&mut self.instances);
        let (packed, ms) = timed(|| -> Outcome {
            match (figure, self.camera) {
                (Figure::Step, _) => Ok(()),
                (Figure::View, Some(camera)) => {
                    Ok(sim.pack_bubbles(&setup::view_from(sim, camera)?, instances)?)
                }
                _ => Ok(sim.pack_all_bubbles(instances)?),
            }
        });
        packed.map(|()| (instances.len(), ms))
    }
}
