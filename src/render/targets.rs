//! The pictures that a scene is drawn through, off the screen.

use miniquad::{FilterMode, MipmapFilterMode, RenderingBackend};

use super::gl::{CAN_MASK_DEPTH, Driver};
use super::shader::DriverError;
use super::shot::Shot;
use super::target::Target;

const SAMPLES: i32 = 4;

pub struct Targets {
    size: (u32, u32),
    wants_antialiasing: bool,
    pub is_antialiased: bool,
    pub picture: Target,
    pub distances: Target,
    pub shafts: Target,
    pub shadows: Target,
}

impl Targets {
    /// The render targets for a shot: `old` if they suit it, and otherwise new ones.
    pub fn fit(
        old: Option<Self>,
        context: &mut dyn RenderingBackend,
        driver: Driver,
        shot: &Shot,
    ) -> Result<Self, DriverError> {
        let size = shot.size;
        let wants_antialiasing = shot.look.antialiasing;
        if let Some(old) = old {
            if (old.size, old.wants_antialiasing) == (size, wants_antialiasing) {
                return Ok(old);
            }
            for target in [old.picture, old.distances, old.shafts, old.shadows] {
                target.delete(context, driver);
            }
        }
        let smooth =
            wants_antialiasing.then(|| Target::new(context, driver, size, SAMPLES)).flatten();
        let is_antialiased = smooth.is_some();
        let picture = smooth.or_else(|| Target::new(context, driver, size, 1));

        let reduced = |factor: u32| (size.0.div_ceil(factor), size.1.div_ceil(factor));
        // Half the resolution is enough for fading bubbles. Where the map also hides them, it needs
        // the full resolution.
        let distances = reduced(if CAN_MASK_DEPTH { 2 } else { 1 });
        let finest_shadows = if wants_antialiasing { 1024 } else { 512 };
        let shadows = size.1.clamp(128, finest_shadows / 2).next_power_of_two() * 2;
        let [distances, shafts, shadows] = [distances, reduced(4), (shadows, shadows)]
            .map(|size| Target::new(context, driver, size, 1));
        match [picture, distances, shafts, shadows] {
            [Some(picture), Some(distances), Some(shafts), Some(shadows)] => {
                for map in [shafts.picture, shadows.picture] {
                    context.texture_set_filter(map, FilterMode::Linear, MipmapFilterMode::None);
                }
                Ok(Self {
                    size,
                    wants_antialiasing,
                    is_antialiased,
                    picture,
                    distances,
                    shafts,
                    shadows,
                })
            }
            some => {
                some.into_iter().flatten().for_each(|target| target.delete(context, driver));
                let (width, height) = size;
                let largest = driver.largest_texture();
                Err(DriverError(format!(
                    "the GL driver cannot draw a picture of {width}x{height}; its limit is {largest} a side"
                )))
            }
        }
    }
}
