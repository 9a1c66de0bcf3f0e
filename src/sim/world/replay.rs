//! The clock of the visuals: bubbles and cameras. They stand still while gameplay replays steps
//! that they have already taken.

use hecs::Entity;

use crate::state::state;

/// Steps that should add up to the time that was rolled back can miss it by rounding.
const ROUNDING: f64 = 1e-6;

#[derive(Default)]
pub(crate) struct VisualClock {
    /// The seconds that bubbles and cameras have been moved for. It is the simulation's time,
    /// unless gameplay has been restored without them.
    pub time: f64,
    /// The seconds that gameplay must replay to catch up.
    pub ahead: f64,
    /// Emitters whose paths start at the poses held as the next step begins.
    pub fresh_emitters: Vec<Entity>,
}

state!(VisualClock { time, ahead } unhashed { fresh_emitters });

impl VisualClock {
    pub fn is_replaying(&self) -> bool {
        self.ahead > 0.0
    }

    /// The seconds at the end of a step that are new to the visuals; `None` if it is all replay.
    pub fn new_part(&self, duration: f64) -> Option<f64> {
        let new = duration - self.ahead;
        (self.ahead == 0.0 || new > ROUNDING).then_some(new)
    }

    /// Records that gameplay has taken a step.
    pub fn take_step(&mut self, duration: f64) {
        self.rewind(-duration);
    }

    /// Records that gameplay has gone back by this many seconds, or forward if that is negative.
    pub fn rewind(&mut self, seconds: f64) {
        let ahead = self.ahead + seconds;
        self.ahead = if ahead > ROUNDING { ahead } else { 0.0 };
    }
}
