//! The water, and how many bubbles it holds.

use glam::Vec3;

use super::choice::choices;
use super::settings::{between, settings, within};
use crate::error::{Result, require};
use crate::limits::{MAX_DISTANCE, MAX_SPEED};

settings! {
    /// The water that everything moves in. By default it is still, with no surface and no seabed.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Water {
        keys {
            /// The water's velocity in m/s. It carries bubbles, through their damping.
            current: Vec3 = Vec3::ZERO,
                set(impl Into<Vec3>), get(get_current), check(within(MAX_SPEED)), part(Bubbles);
            /// The root-mean-square speed of the swirling on top of the current, in m/s.
            turbulence: f32 = 0.0,
                set(f32), get(get_turbulence), check(between(0.0, MAX_SPEED)), part(Bubbles);
            /// About how far across its eddies are, in metres. Default 6.
            eddy_size: f32 = 6.0,
                set(f32), get(get_eddy_size), check(between(1e-3, MAX_DISTANCE)), part(Bubbles);
            /// The height at which bubbles pop, and submarines and cameras stop.
            surface: Option<f32> = None, set(f32), unset(without_surface),
                get(get_surface), check(within(MAX_DISTANCE));
            /// The height at which torpedoes end, and submarines and cameras stop.
            seabed: Option<f32> = None, set(f32), unset(without_seabed),
                get(get_seabed), check(within(MAX_DISTANCE));
            /// Whether bubbles meet the seabed as they would a [`Solid`](crate::Solid). Default false.
            solid_seabed: bool = false, set(bool), get(get_solid_seabed), part(Bubbles);
        }
        other {}
    }
}

impl Default for Water {
    fn default() -> Self {
        Self::defaults()
    }
}

impl Water {
    pub(crate) fn ceiling(&self) -> f32 {
        self.surface.unwrap_or(f32::MAX)
    }

    pub(crate) fn floor(&self) -> f32 {
        self.seabed.unwrap_or(f32::MIN)
    }

    /// Checks every setting, as a simulation does when it is given these.
    pub fn validate(&self) -> Result<()> {
        self.check_each()?;
        require(self.floor() < self.ceiling(), "seabed", "must be below `surface`")
    }
}

choices! {
    /// What happens to a birth when the most bubbles allowed are alive.
    #[derive(Default)]
    pub enum WhenFull {
        /// It is refused, and counted as dropped.
        #[default]
        Drop = "drop",
        /// The oldest bubble expires to make room.
        ReplaceOldest = "replace_oldest",
    }
}
