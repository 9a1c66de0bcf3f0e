//! A thing that moves at constant velocity.

use glam::Vec3;

use crate::error::{Result, check_range, check_vector};
use crate::limits::{MAX_DISTANCE, MAX_SPEED, MAX_TURN_RATE};
use crate::pose::Pose;
use crate::solid::Solid;

/// Something that moves at constant velocity: a mount for emitters, or a thing to follow or hit.
///
/// It becomes an entity with a [`Pose`], a [`Velocity`](crate::Velocity) if it moves, and a
/// [`Target`](crate::Target) if it has a radius.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    pub(crate) pose: Pose,
    pub(crate) velocity: Vec3,
    pub(crate) spin: Vec3,
    pub(crate) radius: f32,
    pub(crate) team: u16,
    pub(crate) solid: Option<Solid>,
}

impl Body {
    /// A body at rest, which torpedoes pass through.
    pub fn new(pose: Pose) -> Self {
        Self { pose, ..Self::default() }
    }

    setters! {
        /// Where it starts.
        pose: Pose,
        /// In m/s, in world axes.
        velocity: impl Into<Vec3>,
        /// In rad/s about world axes. It gives the entity a [`Spin`](crate::Spin).
        spin: impl Into<Vec3>,
        /// The radius of the sphere that torpedoes hit, in metres.
        radius: f32,
        /// The team of its [`Target`](crate::Target). Default 0, which is no team.
        team: u16,
        /// Its shape as an obstacle. Default: none.
        solid: impl Into<Option<Solid>>,
    }

    getters! {
        get_pose: pose -> Pose,
        get_velocity: velocity -> Vec3,
        get_spin: spin -> Vec3,
        get_radius: radius -> f32,
        get_team: team -> u16,
        get_solid: solid -> Option<Solid>,
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.pose.validate("position")?;
        self.solid.as_ref().map_or(Ok(()), Solid::validate)?;
        check_vector("velocity", self.velocity, MAX_SPEED)?;
        check_vector("spin", self.spin, MAX_TURN_RATE)?;
        check_range("radius", self.radius, 0.0, MAX_DISTANCE)
    }
}
