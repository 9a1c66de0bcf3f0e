//! When an emitter is on, and how much its nozzle's path adds to its rate.

use std::ops::Range;

use crate::definition::Emitter;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    pub per_metre: f32,
    /// In seconds from when the emitter was mounted. The last two may be `f64::MAX`.
    start: f64,
    duration: f64,
    period: f64,
}

impl Schedule {
    /// `None` for an emitter that is always on, at a steady rate.
    pub fn of(emitter: &Emitter) -> Option<Self> {
        let &Emitter { per_metre, start, duration, period, .. } = emitter;
        (per_metre > 0.0 || start > 0.0 || duration.is_some()).then_some(Self {
            per_metre,
            start,
            duration: duration.unwrap_or(f64::MAX),
            period: period.unwrap_or(f64::MAX),
        })
    }

    /// The parts of a range of times in which the emitter is on, in order.
    #[inline]
    pub fn windows(self, times: Range<f64>) -> impl Iterator<Item = Range<f64>> {
        let passed = ((times.start - self.start) / self.period).max(0.0) as i64;
        let openings = (passed..).map(move |number| self.start + number as f64 * self.period);
        openings
            .take_while(move |&opens| opens < times.end)
            .map(move |opens| opens.max(times.start)..(opens + self.duration).min(times.end))
            .filter(|window| window.start < window.end)
    }

    /// Whether the emitter will never be on after this time.
    pub fn is_over(self, time: f64) -> bool {
        self.period == f64::MAX && time >= self.start + self.duration
    }
}
