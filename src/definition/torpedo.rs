//! A guided torpedo.

use glam::Vec3;
use hecs::Entity;

use super::choice::choices;
use super::settings::{between, positive, settings, within};
use super::{EffectName, Emitter};
use crate::error::{Result, require};
use crate::limits::{MAX_BUBBLES, MAX_DISTANCE, MAX_DURATION, MAX_SPEED, MAX_TURN_RATE};
use crate::pose::Pose;

choices! {
    /// What a torpedo steers by.
    #[derive(Default)]
    pub enum Guidance {
        /// Its sighting line.
        #[default]
        Line = "line",
        /// A target that it is given, or that its seeker finds. Until it has one, its sighting line.
        Homing = "homing",
    }
}

settings! {
    /// A torpedo that steers onto a sighting line, or homes.
    /// Start one with [`Sim::launch`](crate::Sim::launch),
    /// or arm a [`Submarine`](crate::Submarine) with it.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Torpedo {
        keys {
            /// Acceleration along its forward, in m/s². Default 6.
            thrust: f32 = 6.0, set(f32), get(get_thrust), check(between(0.0, MAX_SPEED));
            /// In m/s. Default 20.
            max_speed: f32 = 20.0, set(f32), get(get_max_speed), check(between(0.0, MAX_SPEED));
            /// How far ahead on the sighting line it aims, in metres. Default 10.
            aim_ahead: f32 = 10.0, set(f32), get(get_aim_ahead), check(between(0.0, MAX_DISTANCE));
            /// The fastest it turns, in rad/s. Default 0.5.
            turn_rate: f32 = 0.5, set(f32), get(get_turn_rate), check(between(0.0, MAX_TURN_RATE));
            /// The speed at which a submarine pushes it down off the hardpoint, in m/s. Near the ground
            /// it is cut so that a level shot clears that. Default 1.5.
            separation: f32 = 1.5, set(f32), get(get_separation), check(within(MAX_SPEED));
            /// Its roll in rad/s; positive is right side down. Default 3.
            spin: f32 = 3.0, set(f32), get(get_spin), check(within(MAX_TURN_RATE));
            /// The seconds for which it runs unguided. Default 1.
            steer_after: f32 = 1.0, set(f32), get(get_steer_after), check(between(0.0, f32::MAX));
            /// In seconds. Default 30.
            lifetime: f32 = 30.0, set(f32), get(get_lifetime), check(positive(MAX_DURATION));
            /// The bubbles that a hit releases. Default 300.
            burst: usize = 300,
                set(usize), get(get_burst), check(between(0, MAX_BUBBLES)), part(Bubbles);
            /// Default: line.
            guidance: Guidance = Guidance::Line, set(Guidance), get(get_guidance);
            /// How far its seeker sees, in metres. Default 300.
            seeker_range: f32 = 300.0,
                set(f32), get(get_seeker_range), check(between(0.0, MAX_DISTANCE));
            /// How far off its forward its seeker sees, up to 180. Default 60.
            seeker_degrees: f32 = 60.0, set(f32), get(get_seeker_degrees), check(between(0.0, 180.0));
            /// Its seeker passes over [`Target`](crate::Target)s of this team, and so does its fuse.
            /// Default 0, which is no team, or the team of the submarine that fires it.
            team: u16 = 0, set(u16), get(get_team);
            /// Whether its seeker goes on looking while it is locked, and changes to a target whose
            /// distance² / signature is at most half that of its own. Default false.
            reacquire: bool = false, set(bool), get(get_reacquire), since(2, false);
            /// How near it must come to a target to hit it, in metres. Default 0.
            fuse: f32 = 0.0, set(f32), get(get_fuse), check(between(0.0, MAX_DISTANCE));
            /// The age before which it hits no target, and is a dud on a solid, in seconds. Default 0.
            arm_after: f32 = 0.0, set(f32), get(get_arm_after), check(between(0.0, MAX_DURATION));
        }
        other {
            /// Where it starts.
            pose: Pose = Pose::default(), set(Pose), get(get_pose);
            /// The velocity it starts with, in m/s in world axes. Default 0.
            velocity: Vec3 = Vec3::ZERO,
                set(impl Into<Vec3>), get(get_velocity), check(within(MAX_SPEED));
            /// The line to steer onto: through this pose's position, along its forward.
            sight: Option<Pose> = None, set(Pose), unset(without_sight), get(get_sight);
            /// An entity that it never hits or locks, nor what rides on that.
            launcher: Option<Entity> = None, set(Entity), unset(without_launcher), get(get_launcher);
            /// A number of your own, which its [`Hit`](crate::EventKind::Hit) gives back. Default 0.
            tag: u64 = 0, set(u64), get(get_tag), since(2, 0);
            /// The seconds of its life that have already passed. Default 0.
            age: f32 = 0.0, set(f32), get(get_age), check(between(0.0, *lifetime));
            target: Option<Entity> = None, unset(without_target), get(get_target);
            /// The emitter that it carries, or `None`. Default: 200 bubbles a second from its tail.
            trail: Option<Emitter> = Some(Self::default_trail()),
                set(impl Into<Option<Emitter>>), part(Bubbles);
            /// What the bubbles of a hit are like. Its rate is not used, and a `burst` of its own takes the
            /// place of the torpedo's. With `None`, which is the default, they are those of
            /// [`default_explosion`](Self::default_explosion).
            explosion: Option<Emitter> = None, set(impl Into<Option<Emitter>>), part(Bubbles);
            explosion_effect: Option<EffectName> = None,
                unset(without_explosion_effect), part(Bubbles), since(2, None);
        }
    }
}

impl Default for Torpedo {
    fn default() -> Self {
        Self::new(Pose::default())
    }
}

impl Torpedo {
    /// A torpedo at rest at `pose`, which sights along its own forward.
    pub fn new(pose: Pose) -> Self {
        Self { pose, ..Self::defaults() }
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

    /// Has it home, locked from its launch on this entity, which may be any with a [`Pose`].
    #[must_use]
    pub fn target(self, target: Entity) -> Self {
        Self { guidance: Guidance::Homing, target: Some(target), ..self }
    }

    /// Has a hit play the [effect](crate::Sim::add_effect) that has this name at that time, in place of
    /// its `burst`. If the effect has a jolt, that takes the place of the hit's.
    #[must_use]
    pub fn explosion_effect(self, name: &str) -> Self {
        Self { explosion_effect: Some(name.into()), ..self }
    }

    /// Its [`explosion_effect`](Self::explosion_effect).
    pub fn get_explosion_effect(&self) -> Option<&str> {
        self.explosion_effect.as_deref()
    }

    /// Its [`trail`](Self::trail).
    pub fn get_trail(&self) -> Option<&Emitter> {
        self.trail.as_ref()
    }

    /// Its [`explosion`](Self::explosion).
    pub fn get_explosion(&self) -> Option<&Emitter> {
        self.explosion.as_ref()
    }

    /// Checks every setting, as a simulation does when it is given these.
    pub fn validate(&self) -> Result<()> {
        self.pose.validate("position")?;

        self.sight.map_or(Ok(()), |sight| sight.validate("sight"))?;
        self.check_each()?;
        let problem = "must be homing for a torpedo with a `target`";
        require(self.target.is_none() || self.guidance == Guidance::Homing, "guidance", problem)?;

        self.trail.iter().chain(&self.explosion).try_for_each(Emitter::validate)
    }
}
