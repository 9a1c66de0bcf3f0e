//! Stepping, and timing steps.

use crate::error::{Result, check_range};
use crate::limits::MAX_STEP;
use crate::scopes::scoped;
use crate::sim::{Sim, step};
use crate::tasks::{Span, in_pool_if};

impl Sim {
    /// Advances everything by `seconds`, from 0 to 60.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) comes after the step has been completed.
    pub fn step(&mut self, seconds: impl Into<f64>) -> Result<()> {
        let duration = seconds.into();
        check_range("seconds", duration, 0.0, MAX_STEP)?;
        let Self { state, component_types, buffers, tasks, .. } = self;
        tasks.phases.clear();
        let moving = (state.world.len() as usize).saturating_sub(state.still.indexed.len());
        let is_large = state.bubbles.is_worth_threads() || moving >= 4096;
        let outcome = in_pool_if(is_large, || {
            scoped("step", || step::run(state, buffers, tasks, duration, &component_types.left_out))
        });
        self.task_spans.clear();
        self.task_spans.append(self.tasks.spans.items());
        outcome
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
        &self.tasks.phases
    }

    /// The tasks that those phases handed to threads, in no fixed order.
    pub fn tasks(&self) -> &[Span] {
        &self.task_spans
    }
}
