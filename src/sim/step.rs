//! A step, phase by phase.

use std::time::Instant;

use super::Sim;
use super::poses::{coast, write_poses};
use crate::bubble::{Conditions, Flow, Slice};
use crate::component::IsSubmarine;
use crate::error::{Result, check_range};
use crate::limits::MAX_STEP;
use crate::submarine::Depths;
use crate::tasks::Span;

/// Submarines and torpedoes take longer steps in slices.
const LONGEST_SLICE: f64 = 0.05;

impl Sim {
    /// Advances everything by `seconds`, from 0 to 60.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) comes after the step has been completed.
    pub fn step(&mut self, seconds: impl Into<f64>) -> Result<()> {
        let duration = seconds.into();
        check_range("seconds", duration, 0.0, MAX_STEP)?;
        if self.is_worth_threads() && rayon::current_thread_index().is_none() {
            // Enter the pool once, and not at every phase.
            rayon::join(|| self.run_phases(duration), || ()).0
        } else {
            self.run_phases(duration)
        }
    }

    fn is_worth_threads(&self) -> bool {
        self.bubbles.counts.alive >= 32_768 || self.world.len() >= 4096
    }

    fn run_phases(&mut self, duration: f64) -> Result<()> {
        self.phases.clear();
        let (start, end) = (self.time, self.time + duration);
        let conditions = Conditions {
            time: end,
            duration: duration as f32,
            flow: Flow::new(&self.water, start, self.origin),
            surface: self.water.ceiling(),
        };
        self.phase("upkeep", Self::begin_step);
        self.phase("bubbles", |sim| sim.bubbles.advance(&sim.tasks, &conditions));
        let count = self.plan_slices(duration);
        for number in 1..=count {
            let slice = Slice { number, count, duration: duration / count as f64 };
            self.run_slice(slice, &conditions);
        }
        let births = self.phase("births", |sim| sim.bubbles.give_birth(&sim.tasks, &conditions));
        self.time = end;
        self.phase("upkeep", Self::end_step);
        self.task_spans.clear();
        self.task_spans.append(self.tasks.spans.items());
        births
    }

    fn run_slice(&mut self, slice: Slice, step: &Conditions) {
        let duration = slice.duration as f32;
        let start = step.time - slice.remaining() - slice.duration;
        self.phase("bodies", |sim| coast(&sim.world, &sim.tasks, duration, &sim.faults.velocities));
        self.phase("submarines", |sim| sim.sail(duration));
        self.phase("torpedoes", |sim| sim.fly_torpedoes(start, duration));
        self.phase("attachments", Self::place_attachments);
        self.phase("hits", |sim| sim.find_endings(duration));
        if slice.is_last() {
            self.phase("cameras", |sim| sim.follow_targets(step.time, step.duration));
        }
        self.phase("emitters", |sim| sim.release_bubbles(slice));
        self.phase("upkeep", |sim| sim.retire_torpedoes(start, slice));
    }

    fn plan_slices(&mut self, duration: f64) -> usize {
        if self.submarines.store.is_empty() && self.torpedoes.store.is_empty() {
            return 1;
        }
        // An `f32` 0.05 is a little over, and is still one slice.
        let count = ((duration / LONGEST_SLICE * (1.0 - 1e-6)).ceil() as usize).max(1);
        if count > 1 {
            self.mark_sliced_emitters();
        }
        count
    }

    fn sail(&mut self, duration: f32) {
        let depths = Depths { floor: self.water.floor(), ceiling: self.water.ceiling() };
        self.submarines.sail(&self.tasks, duration, depths);
        let store = &self.submarines.store;
        write_poses::<IsSubmarine, _, _, _>(&self.world, &self.tasks, store, |block| &block.pose);
        self.match_wakes_to_speed();
    }

    fn phase<R>(&mut self, name: &'static str, work: impl FnOnce(&mut Self) -> R) -> R {
        if !self.tasks.profiling {
            return work(self);
        }
        self.tasks.phase = name;
        let start = Instant::now();
        let result = work(self);
        self.phases.push(Span::since(name, start));
        result
    }

    /// Turns the timing of steps on or off. It never changes a result.
    pub fn set_profiling(&mut self, on: bool) {
        self.tasks.profiling = on;
    }

    /// The phases of the last step in order, if profiling was on. A name may come more than once.
    pub fn phases(&self) -> &[Span] {
        &self.phases
    }

    /// The tasks that those phases handed to threads, in no fixed order.
    pub fn tasks(&self) -> &[Span] {
        &self.task_spans
    }
}
