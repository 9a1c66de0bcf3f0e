//! The part of the world that a pass draws: what the eye sees, or what the shadow map covers.

use glam::{DVec3, Vec2, Vec3};

use super::shader::{VISIBILITY, along_sun, tan_half_fov};
use super::shot::Shot;

/// The square that the shadow map covers, in the plane at the eye's height. Whatever lies on a ray
/// of sunlight through it is in the map.
#[derive(Clone, Copy)]
pub struct ShadowFrame {
    /// From the eye.
    pub centre: Vec2,
}

impl ShadowFrame {
    /// In metres.
    pub const SIDE: f32 = 144.0;
    /// In metres: how far ahead of the eye the middle is.
    const AHEAD: f32 = 40.0;
    /// The square moves by this fraction of its side at a time. That is whole texels of each of its
    /// maps, so the edges of shadows do not crawl as the eye moves.
    const STEP: f32 = 1.0 / 32.0;

    /// `origin` is the simulation's.
    pub fn new(shot: &Shot, origin: DVec3) -> Self {
        let eye = origin + shot.view.pose.position.as_dvec3();
        let wanted = along_sun(eye + (Self::AHEAD * shot.view.pose.forward()).as_dvec3());
        let step = f64::from(Self::STEP * Self::SIDE);
        Self { centre: ((wanted / step).round() * step - along_sun(eye)).as_vec2() }
    }

    /// Where a point is in the square, in metres from its middle. `ray` is from the eye.
    pub fn place(self, ray: Vec3) -> Vec2 {
        along_sun(ray.as_dvec3()).as_vec2() - self.centre
    }
}

#[derive(Clone, Copy)]
pub enum Region {
    /// A cone round the picture, with the sine and the cosine of the angle from its middle to a corner.
    Seen {
        forward: Vec3,
        sin: f32,
        cos: f32,
        reach: f32,
    },
    Shadowed(ShadowFrame),
}

impl Region {
    pub fn seen_in(shot: &Shot) -> Self {
        let (sin, cos) = (tan_half_fov(&shot.view) * shot.view.aspect.hypot(1.0)).atan().sin_cos();
        let reach = if shot.look.fog { VISIBILITY } else { f32::MAX };
        Self::Seen { forward: shot.view.pose.forward(), sin, cos, reach }
    }

    pub fn is_for_shadows(self) -> bool {
        matches!(self, Self::Shadowed(_))
    }

    /// In metres: how far from the eye the ground is drawn.
    pub fn reach(self) -> f32 {
        match self {
            Self::Seen { reach, .. } => reach,
            Self::Shadowed(_) => VISIBILITY,
        }
    }

    /// Whether any of a sphere may be within it. `ray` is from the eye to the sphere's centre.
    pub fn touches(self, ray: Vec3, radius: f32) -> bool {
        match self {
            Self::Seen { forward, sin, cos, reach } => {
                let distance = ray.length();
                let ahead = ray.dot(forward);
                let aside = (distance * distance - ahead * ahead).max(0.0).sqrt();
                distance - radius < reach && aside * cos - ahead * sin < radius
            }
            // Slanting light makes a shadow a little longer than the sphere is wide.
            Self::Shadowed(frame) => {
                frame.place(ray).abs().max_element() < 0.5 * ShadowFrame::SIDE + 1.2 * radius
            }
        }
    }
}
