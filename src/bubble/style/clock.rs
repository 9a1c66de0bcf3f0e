//! The integer time in which a page stores deaths.

use crate::lanes::{Bits, Float};
use crate::limits::MAX_STEP;

/// Times as wrapping 32-bit counts of a short tick, so that a bubble's death is written once and
/// its age is exact however long the simulation has run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PageClock {
    /// In seconds. A power of two.
    pub tick: f32,
}

impl PageClock {
    /// The clock for lifetimes of up to 67 s. That covers nearly all styles, so their bubbles can
    /// share pages.
    pub const FINEST: Self = Self { tick: 128.0 / (1 << 30) as f32 };

    /// More ticks than any lifetime has.
    pub const FAR_OFF: f32 = (1 << 30) as f32;

    /// The finest clock for these lifetimes. A page takes births for one lifetime at most, and
    /// lasts one more lifetime and a step. Every difference of times within it must fit in 31 bits.
    pub fn for_lives_up_to(longest: f32) -> Self {
        let span = (longest as u32 + MAX_STEP as u32 + 1).next_power_of_two();
        Self { tick: (span as f32 / (1 << 30) as f32).max(Self::FINEST.tick) }
    }

    /// In seconds: longer than any lifetime and a step.
    #[inline(always)]
    pub fn span(self) -> f64 {
        f64::from(Self::FAR_OFF * self.tick)
    }

    #[inline(always)]
    pub fn ticks(self, time: f64) -> u32 {
        (time * f64::from(self.tick.recip()) + 0.5) as i64 as u32
    }

    /// The seconds from one time to another, as a kernel would count them.
    #[inline(always)]
    pub fn between(self, from: f64, to: f64) -> f32 {
        self.ticks(to).wrapping_sub(self.ticks(from)) as i32 as f32 * self.tick
    }

    /// The time that is so many ticks after `time`, a little early, to allow for rounding.
    #[inline(always)]
    pub fn no_later_than(self, time: f64, ticks: f32) -> f64 {
        time + f64::from(ticks - ticks.abs() * 1e-6 - 1.0) * f64::from(self.tick)
    }

    /// The tick that is `ticks` after `now`, a little early, as the bits of a float.
    #[inline(always)]
    pub fn just_before(now: u32, ticks: f32) -> f32 {
        f32::from_bits(now.wrapping_add((ticks - ticks.abs() * 1e-6) as i32 as u32))
    }

    /// The ticks that a bubble lives. They are one rounding short of `lifetime`, so that an `f32`
    /// age never reaches it.
    #[inline(always)]
    pub fn span_of<F: Float>(self, lifetime: F) -> F::Bits {
        (lifetime * (self.tick.recip() * (1.0 - f32::EPSILON))).to_int()
    }

    /// The ticks that each lane has left at `now`: above 0 for a live bubble.
    #[inline(always)]
    pub fn ticks_left<F: Float>(death: F, now: u32) -> F {
        let death = death.to_bits();
        F::from_int(death - death.constant(now))
    }
}
