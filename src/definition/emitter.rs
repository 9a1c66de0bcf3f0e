//! A source of bubbles.

use glam::{Vec3, Vec4};

use crate::error::{Result, check_positive, check_range, check_vector};
use crate::limits::{MAX_DISTANCE, MAX_DURATION, MAX_RATE, MAX_SPEED};

/// A nozzle that releases bubbles, and what those bubbles are like.
/// Mount it with [`Sim::add_emitter`](crate::Sim::add_emitter).
#[derive(Clone, Debug, PartialEq)]
pub struct Emitter {
    pub(crate) rate: f32,
    pub(crate) phase: f32,
    pub(crate) offset: Vec3,
    pub(crate) velocity: Vec3,
    pub(crate) spread: f32,
    pub(crate) inherit: f32,
    pub(crate) lifetime: f32,
    pub(crate) lifetime_spread: f32,
    pub(crate) fade: f32,
    pub(crate) acceleration: Vec3,
    pub(crate) damping: f32,
    pub(crate) radius: f32,
    pub(crate) end_radius: Option<f32>,
    pub(crate) radius_spread: f32,
    pub(crate) color: Vec4,
    pub(crate) end_color: Option<Vec4>,
}

impl Default for Emitter {
    fn default() -> Self {
        Self::new(2000.0)
    }
}

impl Emitter {
    /// An emitter of `rate` bubbles a second.
    pub fn new(rate: f32) -> Self {
        Self {
            rate,
            phase: 0.0,
            offset: Vec3::ZERO,
            velocity: Vec3::ZERO,
            spread: 0.0,
            inherit: 0.0,
            lifetime: 4.0,
            lifetime_spread: 0.0,
            fade: 1.0,
            acceleration: Vec3::Y,
            damping: 1.5,
            radius: 0.03,
            end_radius: None,
            radius_spread: 0.0,
            color: Vec4::new(207.0, 234.0, 255.0, 255.0) / 255.0,
            end_color: None,
        }
    }

    setters! {
        /// Births a second.
        rate: f32,
        /// The share of its first birth that is already due, 0 to 1. Vary it so that many slow
        /// emitters do not release in unison. Default 0.
        phase: f32,
        /// Where the nozzle is, in its parent's frame. Default 0.
        offset: impl Into<Vec3>,
        /// The release velocity in m/s, in its parent's frame. Default 0.
        velocity: impl Into<Vec3>,
        /// Adds a random velocity, uniform in a ball of this radius in m/s. Default 0.
        spread: f32,
        /// The share of the nozzle's own velocity that a bubble starts with. Default 0.
        inherit: f32,
        /// In seconds. Default 4.
        lifetime: f32,
        /// Each bubble lives up to this many seconds more or less; at most `lifetime`. Default 0.
        lifetime_spread: f32,
        /// The last seconds of life, over which alpha falls to 0. Default 1.
        fade: f32,
        /// Buoyancy in m/s², in world axes. Default (0, 1, 0).
        acceleration: impl Into<Vec3>,
        /// How fast a bubble takes on the water's velocity, in 1/s. Default 1.5.
        damping: f32,
        /// At birth, in metres. Default 0.03.
        radius: f32,
        /// At death, in metres. Default: as at birth.
        end_radius: f32,
        /// Each bubble is larger or smaller by up to this share of its radius, 0 to 1. Default 0.
        radius_spread: f32,
        /// Red, green, blue and alpha at birth, each 0 to 1. Default: opaque pale blue.
        color: impl Into<Vec4>,
    }

    /// The colour at death. Default: as at birth.
    #[must_use]
    pub fn end_color(mut self, end_color: impl Into<Vec4>) -> Self {
        self.end_color = Some(end_color.into());
        self
    }

    getters! {
        get_rate: rate -> f32,
        get_phase: phase -> f32,
        get_offset: offset -> Vec3,
        get_velocity: velocity -> Vec3,
        get_spread: spread -> f32,
        get_inherit: inherit -> f32,
        get_lifetime: lifetime -> f32,
        get_lifetime_spread: lifetime_spread -> f32,
        get_fade: fade -> f32,
        get_acceleration: acceleration -> Vec3,
        get_damping: damping -> f32,
        get_radius: radius -> f32,
        get_end_radius: end_radius -> Option<f32>,
        get_radius_spread: radius_spread -> f32,
        get_color: color -> Vec4,
        get_end_color: end_color -> Option<Vec4>,
    }

    /// What is left is its style, which many emitters may share.
    pub(crate) fn without_nozzle(&self) -> Self {
        let still = self.clone().rate(0.0).phase(0.0).offset(Vec3::ZERO).velocity(Vec3::ZERO);
        still.spread(0.0).inherit(0.0)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        check_range("rate", self.rate, 0.0, MAX_RATE)?;
        check_range("phase", self.phase, 0.0, 1.0)?;
        check_vector("offset", self.offset, MAX_DISTANCE)?;
        check_vector("velocity", self.velocity, MAX_SPEED)?;
        check_range("spread", self.spread, 0.0, MAX_SPEED)?;
        check_range("inherit", self.inherit, -100.0, 100.0)?;
        check_positive("lifetime", self.lifetime, MAX_DURATION)?;
        check_range("lifetime_spread", self.lifetime_spread, 0.0, self.lifetime)?;
        check_range("fade", self.fade, 0.0, MAX_DURATION)?;
        check_vector("acceleration", self.acceleration, MAX_SPEED)?;
        check_range("damping", self.damping, 0.0, MAX_SPEED)?;
        check_range("radius", self.radius, 0.0, MAX_DISTANCE)?;
        check_range("end_radius", self.end_radius.unwrap_or(0.0), 0.0, MAX_DISTANCE)?;
        check_range("radius_spread", self.radius_spread, 0.0, 1.0)?;
        check_color("color", self.color)?;
        check_color("end_color", self.end_color.unwrap_or(self.color))
    }
}

fn check_color(field: &'static str, color: Vec4) -> Result<()> {
    color.to_array().into_iter().try_for_each(|channel| check_range(field, channel, 0.0, 1.0))
}

crate::state::state!(Emitter {
    rate, phase, offset, velocity, spread, inherit, lifetime, lifetime_spread, fade, acceleration,
    damping, radius, end_radius, radius_spread, color, end_color
} blank(Emitter::default()) after_load(Emitter::validate));
