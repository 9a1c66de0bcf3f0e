//! A step, phase by phase.

use std::time::Instant;

use super::Sim;
use crate::bubble::Conditions;
use crate::error::{Result, check_range};
use crate::limits::MAX_STEP;
use crate::scopes::scoped;
use crate::substep::Substep;
use crate::tasks::Span;
use crate::torpedo::FlightStep;

/// Submarines, torpedoes and spinning bodies take longer steps in slices.
const LONGEST_SUBSTEP: f64 = 0.05;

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
            rayon::join(|| scoped("step", || self.run_phases(duration)), || ()).0
        } else {
            scoped("step", || self.run_phases(duration))
        }
    }

    fn is_worth_threads(&self) -> bool {
        self.bubbles.is_worth_threads() || self.world.len() >= 4096
    }

    fn run_phases(&mut self, duration: f64) -> Result<()> {
        self.phases.clear();
        // The seconds for which bubbles and cameras move: all of the step, except in a replay.
        let effects = self.effects.take_step(duration);
        self.phase("upkeep", |sim| sim.begin_step(duration, effects.is_some()));
        let conditions = effects.map(|duration| self.conditions(duration));
        if let Some(conditions) = conditions {
            self.phase("deaths", |sim| sim.bubbles.begin_step(&sim.tasks, conditions));
        }
        let count = self.plan_substeps(duration);
        for number in 1..=count {
            self.run_substep(Substep { number, count, duration: duration / count as f64 }, effects);
        }
        let births = conditions.map_or(Ok(()), |_| {
            self.phase("births", |sim| sim.bubbles.spawn_queued(&sim.tasks));
            self.phase("bubbles", |sim| sim.bubbles.end_step(&sim.tasks))
        });
        self.game.time += duration;
        self.effects.time += effects.unwrap_or(0.0);
        self.phase("upkeep", |sim| sim.end_step(duration));
        self.task_spans.clear();
        self.task_spans.append(self.tasks.spans.items());
        births
    }

    fn conditions(&self, duration: f64) -> Conditions {
        let (start, water, origin) = (self.effects.time, self.game.water, self.game.origin);
        Conditions { start, time: start + duration, duration, water, origin }
    }

    fn begin_step(&mut self, duration: f64, has_effects: bool) {
        self.catch_up();
        self.settle_riders();
        if duration > 0.0 {
            self.enrol_newcomers();
            self.fire_on_autopilot();
        }
        self.game.torpedoes.candidates = 0;
        if has_effects {
            self.start_fresh_paths();
        }
    }

    fn run_substep(&mut self, substep: Substep, effects: Option<f64>) {
        let duration = substep.duration as f32;
        let start = self.game.time + (substep.number - 1) as f64 * substep.duration;
        let (step, mut has_targets) = (FlightStep::new(start, duration, &self.game.water), false);
        // Even with no time to move in, the kernels would mend rounding, and so change the state.
        if substep.duration > 0.0 {
            self.phase("bodies", |sim| {
                sim.coast(duration);
                sim.spin(duration);
            });
            self.phase("submarines", |sim| sim.sail(substep));
            if self.game.torpedoes.has_homing() {
                has_targets = self.phase("seekers", |sim| sim.guide_torpedoes(substep, step));
            }
            self.phase("torpedoes", |sim| sim.fly_torpedoes(step));
        }
        self.phase("attachments", Self::place_attachments);
        self.phase("hits", |sim| sim.find_endings(substep, step, has_targets));
        if let Some(seconds) = effects {
            self.jolt_for_hits(substep, seconds);
            if substep.is_last() {
                let end = start + substep.duration;
                self.phase("cameras", |sim| sim.follow_targets(substep, end, seconds));
                self.phase("fields", |sim| sim.gather_fields(substep));
                self.phase("solids", |sim| sim.gather_surroundings(substep));
            }
            let substep = Substep { duration: seconds / substep.count as f64, ..substep };
            self.phase("emitters", |sim| sim.release_bubbles(substep));
        }
        self.phase("upkeep", |sim| sim.retire_torpedoes(start, substep, effects));
    }

    fn end_step(&mut self, duration: f64) {
        if duration > 0.0 {
            self.game.last_step = duration;
            self.extend_traces();
        }
        self.finish_reloading();
        self.report_faults();
        std::mem::swap(&mut self.game.events, &mut self.game.new_events);
        self.game.new_events.clear();
    }

    fn plan_substeps(&mut self, duration: f64) -> usize {
        let can_curve = !self.game.submarines.store.is_empty()
            || !self.game.torpedoes.store.is_empty()
            || self.has_spinners();
        // An `f32` 0.05 is a little over, and is still one substep.
        let count = (duration / LONGEST_SUBSTEP * (1.0 - 1e-6)).ceil() as usize;
        let count = if can_curve { count.max(1) } else { 1 };
        if duration > 0.0 {
            self.game.torpedoes.begin_step(count);
        }
        if count > 1 {
            self.mark_sliced_emitters();
        }
        count
    }

    fn phase<R>(&mut self, name: &'static str, work: impl FnOnce(&mut Self) -> R) -> R {
        self.tasks.phase = name;
        let start = self.tasks.profiling.then(Instant::now);
        let result = scoped(name, || work(self));
        self.phases.extend(start.map(|start| Span::since(name, start)));
        result
    }

    /// Turns the timing of steps on or off. It never changes a result.
    ///
    /// On `wasm32-unknown-unknown` the standard library has no clock, so it stays off.
    pub fn set_profiling(&mut self, on: bool) {
        let has_clock = !cfg!(all(target_family = "wasm", target_os = "unknown"));
        self.tasks.profiling = on && has_clock;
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
