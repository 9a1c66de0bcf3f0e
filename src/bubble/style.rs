//! What the bubbles of an emitter have in common, as rows of four numbers that a kernel can splat
//! for a whole page or gather for each lane.

use glam::{Vec3, Vec4};

use super::contact;
use super::curve::Curve;
use super::nozzle::{Brood, Nozzle};
use super::rise::{Sizes, TERMINAL_SPEED};
use super::schedule::Schedule;
use super::shape::Spray;
use crate::definition::{Emitter, Rise};
use crate::lanes::{Bits, Float};
use crate::limits::MAX_STEP;

/// The rows of a [`Style`]. What is read together lies together, so a page whose styles differ in
/// one way gathers one row.
pub(super) mod row {
    /// Acceleration, and damping.
    pub const MOTION: usize = 0;
    /// The lifetime, twice its spread, one over the fade, and the glow.
    pub const LIFE: usize = 1;
    /// The radius at death, how much more it is at birth, and twice its spread.
    pub const SIZE: usize = 2;
    /// At death, and how much more it is at birth.
    pub const COLOR: usize = 3;
    pub const COLOR_CHANGE: usize = 4;
    /// See [`row_of`](crate::bubble::contact::row_of).
    pub const CONTACT: usize = 5;
    pub const COUNT: usize = 6;
    /// A bitmask of those that a bubble's looks come from.
    pub const OF_LOOKS: u8 = 1 << LIFE | 1 << SIZE | 1 << COLOR | 1 << COLOR_CHANGE;
}

pub(super) type Row = [f32; 4];

/// Everything about a bubble but its position, velocity, death and variant.
#[derive(Clone, Copy, Debug)]
pub(super) struct Style {
    pub rows: [Row; row::COUNT],
    pub clock: Clock,
    pub largest_radius: f32,
    /// The most seconds from a birth until that bubble and its children are gone.
    pub longest_line: f32,
    /// Which parts of its [`Details`] there are, so that plain styles never read those.
    pub has_spray: bool,
    pub has_schedule: bool,
    pub has_curves: bool,
    pub has_own_rise: bool,
    pub has_children: bool,
}

/// What few styles have.
#[derive(Clone, Copy)]
pub(super) struct Details {
    pub spray: Option<Spray>,
    pub schedule: Option<Schedule>,
    pub radius_curve: Option<Curve<1>>,
    pub color_curve: Option<Curve<4>>,
    /// Where each bubble rises at the speed of its own size.
    pub rise: Option<Sizes>,
    pub brood: Option<Brood>,
}

impl Details {
    /// `child_style` is that of its children, if it has any.
    pub fn of(emitter: &Emitter, child_style: Option<u32>) -> Self {
        let children = emitter.get_children().zip(child_style);
        Self {
            spray: Spray::of(emitter),
            schedule: Schedule::of(emitter),
            radius_curve: emitter
                .radius_curve
                .as_ref()
                .map(|keys| Curve::through(keys, |factor| [factor])),
            color_curve: emitter.color_curve.as_ref().map(|keys| Curve::through(keys, Vec4::into)),
            rise: sizes_at_birth(emitter).filter(|sizes| sizes.spread > 0.0),
            brood: children.map(|((count, children), style)| Brood {
                count: count as u32,
                style,
                nozzle: Nozzle::of(children),
            }),
        }
    }
}

/// `None` unless they set how fast its bubbles rise.
fn sizes_at_birth(emitter: &Emitter) -> Option<Sizes> {
    let radius =
        emitter.radius * emitter.get_radius_curve().first().map_or(1.0, |(_, factor)| *factor);
    (emitter.rise == Rise::Physical)
        .then_some(Sizes { radius, spread: 2.0 * emitter.radius_spread })
}

impl Style {
    pub fn of(emitter: &Emitter, details: &Details) -> Self {
        let end_radius = emitter.end_radius.unwrap_or(emitter.radius);
        let end_color = emitter.end_color.unwrap_or(emitter.color);
        let lift = |sizes: Sizes| Vec3::Y * (emitter.damping * TERMINAL_SPEED.at(sizes.radius)[0]);
        let acceleration = sizes_at_birth(emitter).map_or(emitter.acceleration, lift);
        let per_fade = emitter.fade.max(1e-20).recip();
        let mut rows = [[0.0; 4]; row::COUNT];
        rows[row::MOTION] = acceleration.extend(emitter.damping).into();
        rows[row::LIFE] = [emitter.lifetime, 2.0 * emitter.lifetime_spread, per_fade, emitter.glow];
        rows[row::SIZE] =
            [end_radius, emitter.radius - end_radius, 2.0 * emitter.radius_spread, 0.0];
        rows[row::COLOR] = end_color.into();
        rows[row::COLOR_CHANGE] = (emitter.color - end_color).into();
        rows[row::CONTACT] = contact::row_of(emitter);
        let swelling =
            details.radius_curve.map_or(1.0, |curve| curve.stretch().extremes(0.0, 1.0)[1]);
        Self {
            rows,
            clock: Clock::for_lives_up_to(emitter.lifetime + emitter.lifetime_spread),
            largest_radius: emitter.radius.max(end_radius)
                * (1.0 + emitter.radius_spread)
                * swelling,
            longest_line: emitter.longest_line(),
            has_spray: details.spray.is_some(),
            has_schedule: details.schedule.is_some(),
            has_curves: details.radius_curve.is_some() || details.color_curve.is_some(),
            has_own_rise: details.rise.is_some(),
            has_children: details.brood.is_some(),
        }
    }

    /// Whether its bubbles can lie in one page with those of other styles, which takes that all
    /// that is read of it after their births be in its rows.
    pub fn can_mix(&self) -> bool {
        self.clock == Clock::FINEST && !(self.has_curves || self.has_own_rise || self.has_children)
    }

    pub fn lifetime(&self) -> f32 {
        self.rows[row::LIFE][0]
    }

    pub fn longest_life(&self) -> f32 {
        self.lifetime() + self.rows[row::LIFE][1] / 2.0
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
