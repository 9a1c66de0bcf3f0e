//! What the bubbles of an emitter have in common, as rows of four numbers that a kernel can splat
//! for a whole page or gather for each lane.

pub(super) mod clock;
pub(super) mod curve;
pub(super) mod look;
pub(super) mod nozzle;
pub(super) mod power_law;
pub(super) mod presentation;
pub(super) mod rise;
pub(super) mod schedule;
pub(super) mod shape;
pub(super) mod table;

use glam::{Vec3, Vec4};

use crate::definition::{Contact, Emitter, Rise};
use clock::PageClock;
use curve::Curve;
use nozzle::{ChildSpawn, Nozzle};
use power_law::PowerLaw;
use presentation::Presentation;
use rise::{RiseSizes, TERMINAL_SPEED};
use schedule::Schedule;
use shape::Spray;

/// The rows of a [`Style`]. What is read together lies together, so a page whose styles differ in
/// one way gathers one row.
pub(crate) mod row {
    /// Acceleration, and damping.
    pub const MOTION: usize = 0;
    /// The lifetime, twice its spread, one over the fade, and the glow.
    pub const LIFE: usize = 1;
    /// The radius at death, how much more it is at birth, and twice its spread.
    pub const SIZE: usize = 2;
    /// The colour at death, and how much more it is at birth.
    pub const COLOR: usize = 3;
    pub const COLOR_CHANGE: usize = 4;
    /// See [`contact_row`](super::contact_row).
    pub const CONTACT: usize = 5;
    pub const COUNT: usize = 6;
    /// A bitmask of the rows that a bubble's appearance comes from.
    pub const OF_LOOKS: u8 = 1 << LIFE | 1 << SIZE | 1 << COLOR | 1 << COLOR_CHANGE;
}

pub(crate) type Row = [f32; 4];

/// Everything about a bubble but its position, velocity, death and variant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Style {
    pub rows: [Row; row::COUNT],
    pub clock: PageClock,
    pub largest_radius: f32,
    /// The most seconds from a birth until that bubble and its children are gone.
    pub max_lifetime_with_children: f32,
    /// Which parts of the [`StyleDetails`] are present, so that a plain style never reads its
    /// details.
    pub has_spray_or_power_law: bool,
    pub has_schedule: bool,
    pub has_curves: bool,
    pub has_own_rise: bool,
    pub has_children: bool,
    pub has_presentation: bool,
}

/// The parts of a style that few styles have.
#[derive(Clone, Copy)]
pub(crate) struct StyleDetails {
    pub spray: Option<Spray>,
    pub power_law: Option<PowerLaw>,
    pub presentation: Presentation,
    pub schedule: Option<Schedule>,
    pub radius_curve: Option<Curve<1>>,
    pub color_curve: Option<Curve<4>>,
    /// Present if each bubble rises at the speed of its own size.
    pub rise: Option<RiseSizes>,
    pub child_spawn: Option<ChildSpawn>,
}

impl StyleDetails {
    /// `child_style` is the style of the emitter's children, if it has any.
    pub fn of(emitter: &Emitter, child_style: Option<u32>) -> Self {
        let children = emitter.get_children().zip(child_style);
        Self {
            spray: Spray::of(emitter),
            power_law: PowerLaw::of(emitter),
            presentation: Presentation::of(emitter),
            schedule: Schedule::of(emitter),
            radius_curve: emitter
                .radius_curve
                .as_ref()
                .map(|keys| Curve::through(keys, |factor| [factor])),
            color_curve: emitter.color_curve.as_ref().map(|keys| Curve::through(keys, Vec4::into)),
            rise: sizes_at_birth(emitter).filter(|sizes| sizes.spread > 0.0),
            child_spawn: children.map(|((count, children), style)| ChildSpawn {
                count: count as u32,
                style,
                nozzle: Nozzle::of(children),
            }),
        }
    }
}

/// The radii of an emitter's bubbles at birth; `None` unless they set how fast the bubbles rise.
fn sizes_at_birth(emitter: &Emitter) -> Option<RiseSizes> {
    let radius =
        emitter.radius * emitter.get_radius_curve().first().map_or(1.0, |(_, factor)| *factor);
    (emitter.rise == Rise::Physical)
        .then_some(RiseSizes { radius, spread: 2.0 * emitter.radius_spread })
}

impl Style {
    pub fn of(emitter: &Emitter, details: &StyleDetails) -> Self {
        let end_radius = emitter.end_radius.unwrap_or(emitter.radius);
        let end_color = emitter.end_color.unwrap_or(emitter.color);
        let lift =
            |sizes: RiseSizes| Vec3::Y * (emitter.damping * TERMINAL_SPEED.at(sizes.radius)[0]);
        let acceleration = sizes_at_birth(emitter).map_or(emitter.acceleration, lift);
        let per_fade = emitter.get_fade().max(1e-20).recip();
        let mut rows = [[0.0; 4]; row::COUNT];
        rows[row::MOTION] = acceleration.extend(emitter.damping).into();
        rows[row::LIFE] = [emitter.lifetime, 2.0 * emitter.lifetime_spread, per_fade, emitter.glow];
        rows[row::SIZE] =
            [end_radius, emitter.radius - end_radius, 2.0 * emitter.radius_spread, 0.0];
        rows[row::COLOR] = end_color.into();
        rows[row::COLOR_CHANGE] = (emitter.color - end_color).into();
        rows[row::CONTACT] = contact_row(emitter);
        let largest_factor =
            details.radius_curve.map_or(1.0, |curve| curve.segments().extremes(0.0, 1.0)[1]);
        Self {
            rows,
            clock: PageClock::for_lives_up_to(emitter.lifetime + emitter.lifetime_spread),
            largest_radius: emitter.radius.max(end_radius)
                * (1.0 + emitter.radius_spread)
                * largest_factor,
            max_lifetime_with_children: emitter.max_lifetime_with_children(),
            has_spray_or_power_law: details.spray.is_some() || details.power_law.is_some(),
            has_schedule: details.schedule.is_some(),
            has_curves: details.radius_curve.is_some() || details.color_curve.is_some(),
            has_own_rise: details.rise.is_some(),
            has_children: details.child_spawn.is_some(),
            has_presentation: details.presentation != Presentation::default(),
        }
    }

    /// Whether the style's bubbles can share a page with those of other styles. For that,
    /// everything that is read after their birth must be in the rows.
    pub fn can_mix(&self) -> bool {
        self.clock == PageClock::FINEST
            && !(self.has_curves || self.has_own_rise || self.has_children || self.has_presentation)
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

/// The contact row of a style: the share of its closing speed that a bubble bounces with, and then
/// whether it pops, passes through and sticks, as 0 or 1.
fn contact_row(emitter: &Emitter) -> [f32; 4] {
    match emitter.on_contact {
        Contact::Slide => [0.0; 4],
        Contact::Bounce => [emitter.bounce + 0.0, 0.0, 0.0, 0.0],
        Contact::Pop => [0.0, 1.0, 0.0, 0.0],
        Contact::Pass => [0.0, 0.0, 1.0, 0.0],
        Contact::Stick => [0.0, 0.0, 0.0, 1.0],
    }
}
