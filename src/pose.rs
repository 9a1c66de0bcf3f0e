//! Where a thing is and which way it faces.

use glam::{Mat3, Mat4, Quat, Vec3};

use crate::error::{Result, check_vector, require};
use crate::lanes::{Float, Frame, V3};
use crate::limits::MAX_DISTANCE;
use crate::state::state;

/// The squared distance from the origin past which a pose counts as broken.
pub(crate) const LOST_BEYOND_SQUARED: f32 = 1e24;

/// A position and an orientation: an ordinary hecs component.
///
/// Write it on your own entities, and cameras can follow them and emitters ride them. The
/// simulation writes it on its submarines, torpedoes, cameras and attachments.
///
/// Axes are right-handed with Y up; at rest, forward is −Z and right is +X.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Pose {
    /// In metres.
    pub position: Vec3,
    pub(crate) forward: Vec3,
    pub(crate) up: Vec3,
}

state!(Pose { position, forward, up });

/// The poses at which an entity began and ended a step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Movement {
    pub from: Pose,
    pub to: Pose,
}

state!(Movement { from, to });

impl Movement {
    pub fn still(pose: Pose) -> Self {
        Self { from: pose, to: pose }
    }

    pub fn translate(&mut self, by: Vec3) {
        self.from.position += by;
        self.to.position += by;
    }

    /// The pose at `fraction` of the way through.
    pub fn at(&self, fraction: f32) -> Pose {
        let Self { from, to } = *self;
        if fraction <= 0.0 || fraction >= 1.0 || from == to {
            return if fraction <= 0.0 { from } else { to };
        }
        let position = V3::from(from.position).lerp(to.position.into(), fraction);
        Pose::from_frame(position.into(), from.frame().blend(to.frame(), fraction))
    }
}

/// Euler angles in radians, for display.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Angles {
    /// Zero along −Z; positive to the left.
    pub heading: f32,
    /// Positive with the nose up.
    pub pitch: f32,
    /// Positive with the right side down.
    pub roll: f32,
}

impl Default for Pose {
    fn default() -> Self {
        Self::at(Vec3::ZERO)
    }
}

impl Pose {
    /// Stands for a pose that is missing.
    pub(crate) const LOST: Self = Self { position: Vec3::NAN, forward: Vec3::NAN, up: Vec3::NAN };

    /// A pose at `position`, facing −Z with +Y up.
    pub fn at(position: impl Into<Vec3>) -> Self {
        Self { position: position.into(), forward: Vec3::NEG_Z, up: Vec3::Y }
    }

    /// Turns the pose to face `forward`, with its top as near to `up` as can be. Neither need be a
    /// unit vector. If one is zero or they are parallel, the simulation refuses the pose by name.
    #[must_use]
    pub fn facing(self, forward: impl Into<Vec3>, up: impl Into<Vec3>) -> Self {
        let broken = V3::from(Vec3::NAN);
        // Scaling first keeps very long and very short vectors from overflowing.
        let unit = |v: Vec3| V3::from(v / v.abs().max_element()).normalize_or(0.5, broken);
        let forward = unit(forward.into());
        let up = unit(up.into()).reject(forward).normalize_or(1e-10, broken);
        let up = up.reject(forward).normalize_or(0.5, broken);
        Self::from_frame(self.position, Frame { forward, up })
    }

    /// Gives the pose the orientation that `rotation` turns the resting axes into.
    #[must_use]
    pub fn with_rotation(self, rotation: Quat) -> Self {
        let [x, y, z, w] = rotation.to_array();
        let back = [2.0 * (x * z + w * y), 2.0 * (y * z - w * x), w * w + z * z - x * x - y * y];
        let up = [2.0 * (x * y - w * z), w * w + y * y - x * x - z * z, 2.0 * (y * z + w * x)];
        self.facing(-Vec3::from(back), up)
    }

    /// The unit vector ahead.
    pub fn forward(&self) -> Vec3 {
        self.forward
    }

    /// The unit vector overhead.
    pub fn up(&self) -> Vec3 {
        self.up
    }

    /// The unit vector to starboard.
    pub fn right(&self) -> Vec3 {
        self.frame().right().into()
    }

    /// The orientation as a quaternion.
    pub fn rotation(&self) -> Quat {
        Quat::from_mat3(&self.axes())
    }

    /// The matrix from local to world coordinates.
    pub fn matrix(&self) -> Mat4 {
        Mat4::from_translation(self.position) * Mat4::from_mat3(self.axes())
    }

    /// A local point in world coordinates.
    #[inline]
    pub fn transform_point(&self, local: impl Into<Vec3>) -> Vec3 {
        self.position + self.transform_vector(local.into())
    }

    /// A pose given in this one's frame, in world coordinates.
    #[inline]
    #[must_use]
    pub fn transform_pose(&self, local: &Pose) -> Pose {
        let frame = Frame {
            forward: self.transform_vector(local.forward).into(),
            up: self.transform_vector(local.up).into(),
        };
        Self::from_frame(self.transform_point(local.position), frame.repaired())
    }

    /// A pose given in world coordinates, in this one's frame.
    pub(crate) fn relative(&self, world: &Pose) -> Pose {
        let local = |vector: Vec3| {
            let along = |axis: Vec3| V3::from(vector).dot(axis.into());
            Vec3::new(along(self.right()), along(self.up), -along(self.forward))
        };
        let position = local(world.position - self.position);
        Self { position, forward: local(world.forward), up: local(world.up) }
    }

    /// Heading, pitch and roll. They stay finite straight up and straight down.
    pub fn angles(&self) -> Angles {
        let forward = self.forward;
        let heading = libm::atan2f(-forward.x, -forward.z);
        let level_right = Vec3::new(libm::cosf(heading), 0.0, -libm::sinf(heading));
        Angles {
            heading,
            pitch: libm::atan2f(forward.y, libm::hypotf(forward.x, forward.z)),
            roll: libm::atan2f(self.up.dot(level_right), self.right().dot(level_right)),
        }
    }

    fn axes(&self) -> Mat3 {
        Mat3::from_cols(self.right(), self.up, -self.forward)
    }

    #[inline]
    pub(crate) fn transform_vector(&self, local: Vec3) -> Vec3 {
        self.frame().rotate(local.into()).into()
    }

    #[inline]
    pub(crate) fn frame(&self) -> Frame<f32> {
        Frame { forward: self.forward.into(), up: self.up.into() }
    }

    #[inline]
    pub(crate) fn from_frame(position: Vec3, frame: Frame<f32>) -> Self {
        Self { position, forward: frame.forward.into(), up: frame.up.into() }
    }

    /// Whether the simulation can use a pose that it found in the world.
    #[inline]
    pub(crate) fn is_usable(&self) -> bool {
        is_usable::<f32>(self.position.into(), self.up.into())
    }

    pub(crate) fn validate(&self, position_field: &'static str) -> Result<()> {
        check_vector(position_field, self.position, MAX_DISTANCE)?;
        require(self.forward.is_finite(), "forward", "must be finite and not zero")?;
        require(self.up.is_finite(), "up", "must be finite, not zero and not parallel to `forward`")
    }

    #[inline(always)]
    pub(crate) fn floats(&self) -> [f32; 9] {
        let Self { position, forward, up } = self;
        [position.x, position.y, position.z, forward.x, forward.y, forward.z, up.x, up.y, up.z]
    }

    #[inline(always)]
    pub(crate) fn from_floats(&[a, b, c, d, e, f, g, h, i]: &[f32; 9]) -> Self {
        Self { position: Vec3::new(a, b, c), forward: Vec3::new(d, e, f), up: Vec3::new(g, h, i) }
    }
}

/// Whether the simulation can use a pose with this position and up.
#[inline(always)]
pub(crate) fn is_usable<F: Float>(position: V3<F>, up: V3<F>) -> F::Mask {
    // A broken frame always has NaN throughout `up`.
    (position.length_squared() + up.x).below(LOST_BEYOND_SQUARED)
}
