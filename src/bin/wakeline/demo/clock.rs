//! How much simulated time each frame gets.

use crate::setup::FRAME;

/// A longer frame is cut to this many seconds, so that catching up never makes the next one longer.
pub const LONGEST_FRAME: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// One step, as long as the last frame took.
    Free,
    /// As many 60 Hz steps as keep up with real time: the same flight at any frame rate.
    Fixed,
    /// One 60 Hz step, however long the frame took.
    StepPerFrame,
}

pub struct Clock {
    pace: Pace,
    owed: f64,
    /// The real seconds that were never simulated.
    pub lost: f64,
}

impl Clock {
    pub fn new(pace: Pace) -> Self {
        // The clock starts half a step ahead, so that jitter around 60 Hz does not alternate no
        // steps with two.
        Self { pace, owed: FRAME / 2.0, lost: 0.0 }
    }

    /// How far real time has come through the step after the last. Showing the last step at that
    /// fraction is one step late, and moves in every frame.
    pub fn fraction(&self) -> f32 {
        if self.pace == Pace::Fixed { (self.owed / FRAME).clamp(0.0, 1.0) as f32 } else { 1.0 }
    }

    /// How many steps to take after a frame of `elapsed` seconds, and their length.
    pub fn steps(&mut self, elapsed: f64) -> (u64, f64) {
        let kept = elapsed.min(LONGEST_FRAME);
        self.lost += elapsed - kept;
        match self.pace {
            Pace::Free => (1, kept),
            Pace::StepPerFrame => (1, FRAME),
            Pace::Fixed => {
                let count = ((self.owed + kept) / FRAME).floor();
                self.owed += kept - count * FRAME;
                (count as u64, FRAME)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hour_asleep_is_lost_and_not_caught_up() {
        for pace in [Pace::Free, Pace::Fixed] {
            let mut clock = Clock::new(pace);
            let (count, length) = clock.steps(3600.0);
            assert!((count as f64 * length - 0.1).abs() < 1e-9);
            assert!((clock.lost - 3599.9).abs() < 1e-9);
            let (count, length) = clock.steps(FRAME);
            assert!((count as f64 * length - FRAME).abs() < 1e-9);
        }
    }

    #[test]
    fn steps_that_cost_twice_their_length_do_not_spiral() {
        for pace in [Pace::Free, Pace::Fixed] {
            let mut clock = Clock::new(pace);
            let mut elapsed = FRAME;
            for _ in 0..100 {
                let (count, length) = clock.steps(elapsed);
                elapsed = 2.0 * count as f64 * length;
                assert!(elapsed < 0.2001);
            }
            assert!(clock.lost > 9.0, "{}", clock.lost);
        }
    }

    #[test]
    fn a_fixed_pace_shows_an_instant_that_moves_evenly_between_its_steps() {
        let mut clock = Clock::new(Pace::Fixed);
        let mut steps = 0;
        for frame in 1..=144 {
            steps += clock.steps(1.0 / 144.0).0;
            let shown = (steps as f64 - 1.0 + f64::from(clock.fraction())) * FRAME;
            assert!((shown - (f64::from(frame) / 144.0 - FRAME / 2.0)).abs() < 1e-6);
        }
    }

    #[test]
    fn a_fixed_pace_keeps_real_time_at_any_frame_rate() {
        for rate in [24, 60, 144, 1000] {
            let mut clock = Clock::new(Pace::Fixed);
            assert_eq!(
                (0..10 * rate).map(|_| clock.steps(1.0 / f64::from(rate)).0).sum::<u64>(),
                600
            );
        }
    }
}
