//! The water, and how many bubbles it holds.

use glam::Vec3;

use crate::error::{Result, check_range, check_vector, require};
use crate::limits::{MAX_DISTANCE, MAX_SPEED};

/// The water that everything moves in. By default it is still, with no surface and no seabed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Water {
    pub(crate) current: Vec3,
    pub(crate) turbulence: f32,
    pub(crate) eddy_size: f32,
    pub(crate) surface: Option<f32>,
    pub(crate) seabed: Option<f32>,
    pub(crate) solid_seabed: bool,
}

impl Default for Water {
    fn default() -> Self {
        Self {
            current: Vec3::ZERO,
            turbulence: 0.0,
            eddy_size: 6.0,
            surface: None,
            seabed: None,
            solid_seabed: false,
        }
    }
}

impl Water {
    setters! {
        /// The water's velocity in m/s. It carries bubbles, through their damping.
        current: impl Into<Vec3>,
        /// The root-mean-square speed of the swirling on top of the current, in m/s.
        turbulence: f32,
        /// About how far across its eddies are, in metres. Default 6.
        eddy_size: f32,
        /// The height at which bubbles pop, and submarines and cameras stop.
        surface: f32,
        /// The height at which torpedoes end, and submarines and cameras stop.
        seabed: f32,
        /// Whether bubbles meet the seabed as they would a [`Solid`](crate::Solid). Default false.
        solid_seabed: bool,
    }

    getters! {
        get_current: current -> Vec3,
        get_turbulence: turbulence -> f32,
        get_eddy_size: eddy_size -> f32,
        get_solid_seabed: solid_seabed -> bool,
    }

    /// The height of the surface, if there is one.
    pub fn get_surface(&self) -> Option<f32> {
        self.surface
    }

    /// The height of the seabed, if there is one.
    pub fn get_seabed(&self) -> Option<f32> {
        self.seabed
    }

    pub(crate) fn ceiling(&self) -> f32 {
        self.surface.unwrap_or(f32::MAX)
    }

    pub(crate) fn floor(&self) -> f32 {
        self.seabed.unwrap_or(f32::MIN)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        check_vector("current", self.current, MAX_SPEED)?;
        check_range("turbulence", self.turbulence, 0.0, MAX_SPEED)?;
        check_range("eddy_size", self.eddy_size, 1e-3, MAX_DISTANCE)?;
        check_range("surface", self.surface.unwrap_or(0.0), -MAX_DISTANCE, MAX_DISTANCE)?;
        check_range("seabed", self.seabed.unwrap_or(0.0), -MAX_DISTANCE, MAX_DISTANCE)?;
        require(self.floor() < self.ceiling(), "seabed", "must be below `surface`")
    }
}

/// What happens to a birth when the most bubbles allowed are alive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum WhenFull {
    /// It is refused, and counted as dropped.
    #[default]
    Drop,
    /// The oldest bubble expires to make room.
    ReplaceOldest,
}

crate::state::state!(Water { surface, seabed } bubbles { current, turbulence, eddy_size, solid_seabed }
    blank(Water::default()) after_load(Water::validate));
