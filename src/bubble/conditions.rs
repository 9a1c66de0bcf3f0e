//! The times and the water of one step, as the bubbles see them.

use glam::DVec3;

use crate::definition::Water;
use crate::state::state;

/// In seconds: the longest step whose dead stay in their pages until the next. After a longer one they
/// could take as much memory as the living.
pub(crate) const LONGEST_TICK: f64 = 0.25;

/// What the bubbles need to know about a step.
#[derive(Clone, Copy, Default)]
pub(crate) struct Conditions {
    pub start: f64,
    /// When the step ends.
    pub time: f64,
    pub duration: f64,
    pub water: Water,
    /// The sum of all shifts of the origin.
    pub origin: DVec3,
}

state!(Conditions { start, time } unhashed { water, origin, duration });

impl Conditions {
    /// Whether the bubbles that die in the step can still be drawn as they were within it.
    pub(crate) fn keeps_dead(&self) -> bool {
        self.time - self.start <= LONGEST_TICK
    }

    /// The fraction of the step that has passed at `time`.
    pub(crate) fn fraction(&self, time: f64) -> f32 {
        if time < self.time { ((time - self.start) / (self.time - self.start)) as f32 } else { 1.0 }
    }
}
