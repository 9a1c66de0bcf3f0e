//! What a camera sees.

use glam::camera::rh;
use glam::{Mat4, Vec3};

use crate::definition::Camera;
use crate::error::{Result, check_positive, check_range, require};
use crate::pose::Pose;

/// An eye and its lens: all that a renderer needs of a camera.
/// Get one from [`Sim::viewpoint`](crate::Sim::viewpoint), or make one for a camera of your own.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Viewpoint {
    /// Where the eye is, and which way it looks.
    pub pose: Pose,
    /// The vertical field of view.
    pub fov_degrees: f32,
    /// Width over height.
    pub aspect: f32,
    /// The near plane, in metres.
    pub near: f32,
    /// The far plane, in metres.
    pub far: f32,
}

/// The points with `normal · (point − eye) + offset >= 0`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HalfSpace {
    pub normal: Vec3,
    pub offset: f32,
}

impl Viewpoint {
    /// A viewpoint at `pose`.
    pub fn new(pose: Pose, fov_degrees: f32, aspect: f32, near: f32, far: f32) -> Result<Self> {
        pose.validate("pose")?;
        Camera::validate_lens(fov_degrees, near, far)?;
        Self::validate_aspect(aspect)?;
        Ok(Self { pose, fov_degrees, aspect, near, far })
    }

    pub(crate) fn validate_aspect(aspect: f32) -> Result<()> {
        check_range("aspect", aspect, 1e-5, 1e5)
    }

    /// Checks fields that may have been written since. Any lens that has a frustum passes, so an
    /// infinite `far` does.
    pub(crate) fn validate(&self) -> Result<()> {
        require(self.pose.is_usable(), "pose", "must be finite")?;
        check_positive("fov_degrees", self.fov_degrees, 180.0_f32.next_down())?;
        check_positive("aspect", self.aspect, 1e9)?;
        check_range("near", self.near, 0.0, f32::MAX)?;
        check_range("far", self.far, self.near, f32::INFINITY)
    }

    /// The matrix from world to eye coordinates.
    pub fn view(&self) -> Mat4 {
        rh::view::look_to_mat4(self.pose.position, self.pose.forward, self.pose.up)
    }

    /// The projection for OpenGL: depth runs from −1 to 1.
    pub fn projection(&self) -> Mat4 {
        let fov = self.fov_degrees.to_radians();
        rh::proj::opengl::perspective(fov, self.aspect, self.near, self.far)
    }

    /// The projection for wgpu, Direct3D and Metal: depth runs from 0 to 1.
    pub fn projection_zero_to_one(&self) -> Mat4 {
        let fov = self.fov_degrees.to_radians();
        rh::proj::directx::perspective(fov, self.aspect, self.near, self.far)
    }

    /// The tangent of half the vertical field of view.
    pub(crate) fn tan_half_fov(&self) -> f32 {
        libm::tanf(self.fov_degrees.to_radians() / 2.0)
    }

    /// The sides of the frustum of a picture `widening` times as wide and as high. They are relative to
    /// the eye, to keep precision far from the origin.
    pub(crate) fn half_spaces(&self, widening: f32) -> [HalfSpace; 6] {
        let forward = self.pose.forward;
        let up = self.pose.up;
        let right = self.pose.right();
        let rise = self.tan_half_fov() * widening;
        let side = |inward: Vec3, slope: f32| HalfSpace {
            normal: (inward + forward * slope).normalize(),
            offset: 0.0,
        };
        [
            side(right, rise * self.aspect),
            side(-right, rise * self.aspect),
            side(up, rise),
            side(-up, rise),
            HalfSpace { normal: forward, offset: -self.near },
            HalfSpace { normal: -forward, offset: self.far },
        ]
    }
}
