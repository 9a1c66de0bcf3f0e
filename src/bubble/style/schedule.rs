//! When an emitter is on, what it does as it comes on, and how much its nozzle's path adds to its rate.

use std::ops::Range;

use crate::definition::Emitter;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    pub per_metre: f32,
    pub burst: u32,
    pub prewarm: bool,
    /// In seconds from when the emitter was mounted. The last two may be `f64::MAX`.
    pub start: f64,
    pub duration: f64,
    pub period: f64,
}

impl Schedule {
    /// `None` for an emitter that is always on, at a steady rate.
    pub fn of(emitter: &Emitter) -> Option<Self> {
        let &Emitter { per_metre, burst, prewarm, start, duration, period, .. } = emitter;
        (per_metre > 0.0 || burst > 0 || prewarm || start > 0.0 || duration.is_some()).then_some(
            Self {
                per_metre,
                burst: burst as u32,
                prewarm,
                start,
                duration: duration.or(period).unwrap_or(f64::MAX),
                period: period.unwrap_or(f64::MAX),
            },
        )
    }

    pub fn repeats(self) -> bool {
        self.period < f64::MAX
    }

    /// The times at which it comes on, from the last that is no later than `times` to the end of them.
    #[inline]
    fn openings_about(self, times: &Range<f64>) -> impl Iterator<Item = f64> + use<> {
        let passed = ((times.start - self.start) / self.period).max(0.0) as i64;
        let end = times.end;
        (passed..)
            .map(move |number| self.start + number as f64 * self.period)
            .take_while(move |&opens| opens < end)
    }

    /// The times in a range at which the emitter comes on, in order.
    #[inline]
    pub fn openings(self, times: Range<f64>) -> impl Iterator<Item = f64> {
        // Starting a period early allows for the rounding of the division.
        let early = times.start - if self.repeats() { self.period } else { 0.0 };
        self.openings_about(&(early..times.end)).filter(move |&opens| opens >= times.start)
    }

    /// The parts of a range of times in which the emitter is on, in order.
    #[inline]
    pub fn windows(self, times: Range<f64>) -> impl Iterator<Item = Range<f64>> {
        self.openings_about(&times)
            .map(move |opens| opens.max(times.start)..(opens + self.duration).min(times.end))
            .filter(|window| window.start < window.end)
    }

    /// The most seconds for which it is on within any `span` seconds.
    pub fn time_on_within(self, span: f64) -> f64 {
        let whole = (span / self.period) as i64 as f64;
        whole * self.duration + self.duration.min(span - whole * self.period)
    }

    /// Whether an emitter with this rate has no births after `time`.
    pub fn is_over(self, time: f64, rate: f32) -> bool {
        let length = if rate > 0.0 || self.per_metre > 0.0 { self.duration } else { 0.0 };
        !self.repeats() && time > self.start + length
    }
}

/// The time before which an emitter has come on, if it has been mounted for `elapsed` seconds. Steps
/// that should add up to the time of an opening can pass it by rounding, and it belongs to the next.
pub(crate) fn opened_by(elapsed: f64) -> f64 {
    elapsed - 1e-6 - 1e-7 * elapsed
}
