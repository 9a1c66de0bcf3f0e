//! The options of a packing into sprites.

use glam::Vec3;

use crate::definition::setters;
use crate::error::{Result, check_range, require};
use crate::viewpoint::Viewpoint;

const LARGEST_SIDE: usize = 65_536;

/// The picture that sprites are for. For [`Sim::pack_sprites`](crate::Sim::pack_sprites).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpriteOptions {
    pub(crate) view: Viewpoint,
    pub(crate) size: (u32, u32),
    pub(crate) budget: usize,
    pub(crate) between: f32,
    pub(crate) sun: Vec3,
    pub(crate) light_quality: f32,
}

impl SpriteOptions {
    /// The default direction toward the sun, which is the demo's.
    pub const SUN: Vec3 = Vec3::new(0.28, 0.9, -0.334);

    /// What `view` sees, in a picture whose width and height are each from 1 to 65,536 pixels.
    pub fn new(view: Viewpoint, size: (u32, u32)) -> Self {
        Self { view, size, budget: usize::MAX, between: 1.0, sun: Self::SUN, light_quality: 1.0 }
    }

    setters! {
        /// The most sprites. Bubbles that are small on the screen, and densely packed there, are
        /// thinned first. The same ones are kept from frame to frame, and those near the cut fade.
        /// Default: no limit.
        budget: usize,
        /// As [`PackOptions::between`](crate::PackOptions::between). Default 1.
        between: f32,
        /// The direction toward the sun, of any length. Default [`SUN`](Self::SUN).
        sun: impl Into<Vec3>,
        /// How finely clouds shade themselves, from 0 to 2: a factor on the resolution of the light. At
        /// 0 nothing is shaded, and every bubble has its own colour. Default 1.
        light_quality: f32,
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.view.validate()?;
        check_range("width", self.size.0 as usize, 1, LARGEST_SIDE)?;
        check_range("height", self.size.1 as usize, 1, LARGEST_SIDE)?;
        require(self.sun.try_normalize().is_some(), "sun", "must be finite, and not zero")?;
        check_range("light_quality", self.light_quality, 0.0, 2.0)?;
        check_range("between", self.between, 0.0, 1.0)
    }

    /// The pixels that one metre covers at a depth of one metre.
    pub(super) fn focal_length(&self) -> f32 {
        0.5 * self.size.1 as f32 / self.view.tan_half_fov()
    }
}
