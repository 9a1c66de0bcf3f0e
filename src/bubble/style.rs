//! What the bubbles of an emitter have in common, as rows of four numbers that a kernel can splat
//! for a whole page or gather for each lane.

use crate::definition::Emitter;
use crate::lanes::{Bits, Float};
use crate::limits::MAX_STEP;

/// The rows of a [`Style`]. What is read together lies together, so a page whose styles differ in
/// one way gathers one row.
pub(super) mod row {
    /// Acceleration, and damping.
    pub const MOTION: usize = 0;
    /// The lifetime, twice its spread, one over the fade, and the glow.
    pub const LIFE: usize = 1;
    /// The radius at birth, its change over life, and twice its spread.
    pub const SIZE: usize = 2;
    pub const COLOR: usize = 3;
    /// From birth to death.
    pub const COLOR_CHANGE: usize = 4;
    pub const COUNT: usize = 5;
}

pub(super) type Row = [f32; 4];

/// Everything about a bubble but its position, velocity, death and variant.
#[derive(Clone, Copy, Debug)]
pub(super) struct Style {
    pub rows: [Row; row::COUNT],
    pub clock: Clock,
}

impl Style {
    pub fn of(emitter: &Emitter) -> Self {
        let end_radius = emitter.end_radius.unwrap_or(emitter.radius);
        let end_color = emitter.end_color.unwrap_or(emitter.color);
        let mut rows = [[0.0; 4]; row::COUNT];
        rows[row::MOTION] = emitter.acceleration.extend(emitter.damping).into();
        rows[row::LIFE] =
            [emitter.lifetime, 2.0 * emitter.lifetime_spread, emitter.fade.max(1e-20).recip(), 0.0];
        rows[row::SIZE] =
            [emitter.radius, end_radius - emitter.radius, 2.0 * emitter.radius_spread, 0.0];
        rows[row::COLOR] = emitter.color.into();
        rows[row::COLOR_CHANGE] = (end_color - emitter.color).into();
        Self { rows, clock: Clock::for_lives_up_to(emitter.lifetime + emitter.lifetime_spread) }
    }

    /// Whether its bubbles can lie in one page with those of other styles.
    pub fn can_mix(&self) -> bool {
        self.clock == Clock::FINEST
    }

    pub fn lifetime(&self) -> f32 {
        self.rows[row::LIFE][0]
    }

    pub fn longest_life(&self) -> f32 {
        self.lifetime() + self.rows[row::LIFE][1] / 2.0
    }

    pub fn largest_radius(&self) -> f32 {
        let [radius, change, spread, _] = self.rows[row::SIZE];
        (radius + change.max(0.0)) * (1.0 + spread / 2.0)
    }

    /// A bitmask of the rows in which two styles differ.
    #[inline(always)]
    pub fn differences(&self, other: &Self) -> u8 {
        let mut rows = 0;
        for (index, (own, other)) in self.rows.iter().zip(&other.rows).enumerate() {
            rows |= u8::from(bytemuck::cast::<_, u128>(*own) != bytemuck::cast(*other)) << index;
        }
        rows
    }
}

/// Times as wrapping 32-bit counts of a short tick, so that a bubble's death is written once and
/// its age is exact however long the simulation has run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Clock {
    /// In seconds. A power of two.
    pub tick: f32,
}

impl Clock {
    /// For lives of up to 67 s, which is nearly all, so that their bubbles can share pages.
    pub const FINEST: Self = Self { tick: 128.0 / (1 << 30) as f32 };

    /// In ticks: no life is longer.
    pub const FAR_OFF: f32 = (1 << 30) as f32;

    /// A page takes births for one life at most, and lasts one more life and a step. Every
    /// difference of times within it must fit 31 bits.
    fn for_lives_up_to(longest: f32) -> Self {
        let span = (longest as u32 + MAX_STEP as u32 + 1).next_power_of_two();
        Self { tick: (span as f32 / (1 << 30) as f32).max(Self::FINEST.tick) }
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

    /// Likewise in ticks, kept as their bits.
    #[inline(always)]
    pub fn just_before(now: u32, ticks: f32) -> f32 {
        f32::from_bits(now.wrapping_add((ticks - ticks.abs() * 1e-6) as i32 as u32))
    }

    /// The ticks that a bubble lives. They fall short of `lifetime` by one rounding, so that no
    /// age, as an `f32`, ever reaches it.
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
