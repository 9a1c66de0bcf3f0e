//! A guided torpedo.

use glam::Vec3;
use hecs::Entity;

use super::Emitter;
use crate::error::{Result, check_positive, check_range, check_vector, require};
use crate::limits::{MAX_BUBBLES, MAX_DISTANCE, MAX_DURATION, MAX_SPEED, MAX_TURN_RATE};
use crate::pose::Pose;
use crate::state::{state, state_enum};

/// What a torpedo steers by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Guidance {
    /// Its sighting line.
    #[default]
    Line,
    /// A target that it is given, or that its seeker finds. Until it has one, its sighting line.
    Homing,
}

state_enum!(Guidance { Line = 0, Homing = 1 });

/// A torpedo that steers onto a sighting line, or homes.
/// Start one with [`Sim::launch`](crate::Sim::launch),
/// or arm a [`Submarine`](crate::Submarine) with it.
#[derive(Clone, Debug, PartialEq)]
pub struct Torpedo {
    pub(crate) pose: Pose,
    pub(crate) velocity: Vec3,
    pub(crate) sight: Option<Pose>,
    pub(crate) launcher: Option<Entity>,
    pub(crate) age: f32,
    pub(crate) thrust: f32,
    pub(crate) max_speed: f32,
    pub(crate) aim_ahead: f32,
    pub(crate) turn_rate: f32,
    pub(crate) separation: f32,
    pub(crate) spin: f32,
    pub(crate) steer_after: f32,
    pub(crate) lifetime: f32,
    pub(crate) trail: Option<Emitter>,
    pub(crate) burst: usize,
    pub(crate) explosion: Option<Emitter>,
    pub(crate) guidance: Guidance,
    pub(crate) target: Option<Entity>,
    pub(crate) seeker_range: f32,
    pub(crate) seeker_degrees: f32,
    pub(crate) team: u16,
    pub(crate) fuse: f32,
    pub(crate) arm_after: f32,
}

impl Default for Torpedo {
    fn default() -> Self {
        Self::new(Pose::default())
    }
}

impl Torpedo {
    /// A torpedo at rest at `pose`, which sights along its own forward.
    pub fn new(pose: Pose) -> Self {
        Self {
            pose,
            velocity: Vec3::ZERO,
            sight: None,
            launcher: None,
            age: 0.0,
            thrust: 6.0,
            max_speed: 20.0,
            aim_ahead: 10.0,
            turn_rate: 0.5,
            separation: 1.5,
            spin: 3.0,
            steer_after: 1.0,
            lifetime: 30.0,
            trail: Some(Self::default_trail()),
            burst: 300,
            explosion: None,
            guidance: Guidance::Line,
            target: None,
            seeker_range: 300.0,
            seeker_degrees: 60.0,
            team: 0,
            fuse: 0.0,
            arm_after: 0.0,
        }
    }

    /// The trail that a torpedo has unless it is given another: a start for one of your own.
    pub fn default_trail() -> Emitter {
        Emitter::new(200.0)
            .offset([0.0, 0.0, 1.1])
            .velocity([0.0, 0.0, 2.0])
            .spread(0.5)
            .lifetime(3.0)
            .lifetime_spread(0.5)
            .radius_spread(0.5)
    }

    /// The bubbles of a hit unless it is given others: a start for an explosion of your own.
    pub fn default_explosion() -> Emitter {
        let bubbles = Emitter::new(0.0).spread(12.0).damping(3.0).acceleration([0.0, 3.0, 0.0]);
        bubbles.lifetime(2.5).lifetime_spread(1.0).radius(0.08).end_radius(0.12).radius_spread(0.6)
    }

    setters! {
        /// Where it starts.
        pose: Pose,
        /// The velocity it starts with, in m/s in world axes. Default 0.
        velocity: impl Into<Vec3>,
        /// The line to steer onto: through this pose's position, along its forward.
        sight: Pose,
        /// An entity that it never hits or locks, nor what rides on that.
        launcher: Entity,
        /// The seconds of its life that have already passed. Default 0.
        age: f32,
        /// Acceleration along its forward, in m/s². Default 6.
        thrust: f32,
        /// In m/s. Default 20.
        max_speed: f32,
        /// How far ahead on the sighting line it aims, in metres. Default 10.
        aim_ahead: f32,
        /// The fastest it turns, in rad/s. Default 0.5.
        turn_rate: f32,
        /// The speed at which a submarine pushes it down off the hardpoint, in m/s. Default 1.5.
        separation: f32,
        /// Its roll in rad/s; positive is right side down. Default 3.
        spin: f32,
        /// The seconds for which it runs unguided. Default 1.
        steer_after: f32,
        /// In seconds. Default 30.
        lifetime: f32,
        /// The emitter that it carries, or `None`. Default: 200 bubbles a second from its tail.
        trail: impl Into<Option<Emitter>>,
        /// The bubbles that a hit releases. Default 300.
        burst: usize,
        /// What those bubbles are like; its rate is not used. With `None`, which is the default, they are
        /// those of [`default_explosion`](Self::default_explosion).
        explosion: impl Into<Option<Emitter>>,
        /// Default: line.
        guidance: Guidance,
        /// How far its seeker sees, in metres. Default 300.
        seeker_range: f32,
        /// How far off its forward its seeker sees, up to 180. Default 60.
        seeker_degrees: f32,
        /// Its seeker passes over [`Target`](crate::Target)s of this team, and so does its fuse.
        /// Default 0, which is no team, or the team of the submarine that fires it.
        team: u16,
        /// How near it must come to a target to hit it, in metres. Default 0.
        fuse: f32,
        /// The age before which it hits nothing, in seconds. Default 0.
        arm_after: f32,
    }

    /// Has it home, locked from its launch on this entity, which may be any with a [`Pose`].
    #[must_use]
    pub fn target(self, target: Entity) -> Self {
        Self { guidance: Guidance::Homing, target: Some(target), ..self }
    }

    getters! {
        get_pose: pose -> Pose,
        get_velocity: velocity -> Vec3,
        get_sight: sight -> Option<Pose>,
        get_launcher: launcher -> Option<Entity>,
        get_age: age -> f32,
        get_thrust: thrust -> f32,
        get_max_speed: max_speed -> f32,
        get_aim_ahead: aim_ahead -> f32,
        get_turn_rate: turn_rate -> f32,
        get_separation: separation -> f32,
        get_spin: spin -> f32,
        get_steer_after: steer_after -> f32,
        get_lifetime: lifetime -> f32,
        get_burst: burst -> usize,
        get_guidance: guidance -> Guidance,
        get_target: target -> Option<Entity>,
        get_seeker_range: seeker_range -> f32,
        get_seeker_degrees: seeker_degrees -> f32,
        get_team: team -> u16,
        get_fuse: fuse -> f32,
        get_arm_after: arm_after -> f32,
    }

    /// Its [`trail`](Self::trail).
    pub fn get_trail(&self) -> Option<&Emitter> {
        self.trail.as_ref()
    }

    /// Its [`explosion`](Self::explosion).
    pub fn get_explosion(&self) -> Option<&Emitter> {
        self.explosion.as_ref()
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.pose.validate("position")?;
        check_vector("velocity", self.velocity, MAX_SPEED)?;
        self.sight.map_or(Ok(()), |sight| sight.validate("sight"))?;
        check_range("thrust", self.thrust, 0.0, MAX_SPEED)?;
        check_range("max_speed", self.max_speed, 0.0, MAX_SPEED)?;
        check_range("aim_ahead", self.aim_ahead, 0.0, MAX_DISTANCE)?;
        check_range("turn_rate", self.turn_rate, 0.0, MAX_TURN_RATE)?;
        check_range("separation", self.separation, -MAX_SPEED, MAX_SPEED)?;
        check_range("spin", self.spin, -MAX_TURN_RATE, MAX_TURN_RATE)?;
        check_range("steer_after", self.steer_after, 0.0, f32::MAX)?;
        check_positive("lifetime", self.lifetime, MAX_DURATION)?;
        check_range("age", self.age, 0.0, self.lifetime)?;
        check_range("seeker_range", self.seeker_range, 0.0, MAX_DISTANCE)?;
        check_range("seeker_degrees", self.seeker_degrees, 0.0, 180.0)?;
        check_range("fuse", self.fuse, 0.0, MAX_DISTANCE)?;
        check_range("arm_after", self.arm_after, 0.0, MAX_DURATION)?;
        let problem = "must be homing for a torpedo with a `target`";
        require(self.target.is_none() || self.guidance == Guidance::Homing, "guidance", problem)?;
        check_range("burst", self.burst, 0, MAX_BUBBLES)?;
        self.trail.iter().chain(&self.explosion).try_for_each(Emitter::validate)
    }
}

state!(Torpedo {
    pose, velocity, sight, launcher, age, thrust, max_speed, aim_ahead, turn_rate, separation, spin,
    steer_after, lifetime, guidance, target, seeker_range, seeker_degrees, team, fuse, arm_after
} bubbles { trail, burst, explosion } blank(Torpedo::default()) after_load(Torpedo::validate));
