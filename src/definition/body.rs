//! A thing that moves at constant velocity.

use glam::Vec3;

use super::settings::{between, settings, within};
use crate::collision::Solid;
use crate::error::Result;
use crate::limits::{MAX_DISTANCE, MAX_SIGNATURE, MAX_SPEED, MAX_TURN_RATE};
use crate::pose::Pose;

settings! {
    /// Something that moves at constant velocity: a mount for emitters, or a thing to follow or hit.
    ///
    /// It becomes an entity with a [`Pose`], a [`Velocity`](crate::Velocity) if it moves, and a
    /// [`Target`](crate::Target) if it has a radius or a signature.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Body {
        keys {
            /// In m/s, in world axes.
            velocity: Vec3 = Vec3::ZERO,
                set(impl Into<Vec3>), get(get_velocity), check(within(MAX_SPEED));
            /// In rad/s about world axes, or its parent's once it is attached. It gives the entity a [`Spin`](crate::Spin).
            spin: Vec3 = Vec3::ZERO,
                set(impl Into<Vec3>), get(get_spin), check(within(MAX_TURN_RATE));
            /// The radius of the sphere that torpedoes hit, in metres.
            radius: f32 = 0.0, set(f32), get(get_radius), check(between(0.0, MAX_DISTANCE));
            /// The team of its [`Target`](crate::Target). Default 0, which is no team.
            team: u16 = 0, set(u16), get(get_team);
            /// How loud its [`Target`](crate::Target) is to seekers. Default 1.
            signature: f32 = 1.0, set(f32), get(get_signature), check(between(0.0, MAX_SIGNATURE));
        }
        other {
            /// Where it starts.
            pose: Pose = Pose::default(), set(Pose), get(get_pose);
            /// Its shape as an obstacle. Default: none.
            solid: Option<Solid> = None, set(impl Into<Option<Solid>>), get(get_solid);
        }
    }
}

impl Default for Body {
    fn default() -> Self {
        Self::defaults()
    }
}

impl Body {
    /// A body at rest, which torpedoes pass through.
    pub fn new(pose: Pose) -> Self {
        Self { pose, ..Self::default() }
    }

    /// Checks every setting, as a simulation does when it is given these.
    pub fn validate(&self) -> Result<()> {
        self.pose.validate("position")?;
        self.solid.as_ref().map_or(Ok(()), Solid::validate)?;
        self.check_each()
    }
}
