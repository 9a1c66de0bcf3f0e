//! A camera: a view that gives a goal, and a law that follows it.

use std::fmt;

use glam::Vec3;
use hecs::Entity;

use crate::error::{Result, check_positive, check_range, check_vector, require};
use crate::limits::{MAX_DISTANCE, MAX_SPEED, MAX_TURN_RATE};
use crate::pose::Pose;
use crate::state::{state, state_enum};

/// Where a camera wants to be, and what it looks at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum View {
    /// At an offset from the target, looking at it, with the target's up.
    #[default]
    Chase,
    /// At its own position, looking at the target if it has one.
    Fixed,
    /// At the target's own pose.
    FirstPerson,
    /// At the pose that the target had `delay` seconds ago, plus the offset.
    Trail,
    /// At `height` above the target, looking straight down.
    Plan,
    /// Circling the target at `range`, rising and sinking.
    Orbit,
}

/// How a camera moves toward its goal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Follow {
    /// It is always on its goal.
    Rigid,
    /// Its velocity is `rate` times the distance left.
    Lerp,
    /// A critically damped spring, with damping `rate`.
    Damped,
    /// A spring with `stiffness`, `damping` and `mass`.
    #[default]
    Spring,
}

/// How a follow law is stepped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Integrator {
    /// The exact solution: the same path at any frame rate.
    #[default]
    Exact,
    /// The widely published Euler steps, snapping included, for cameras that were tuned with them.
    Euler,
}

/// The axes that a camera's offsets are given in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OffsetSpace {
    /// They turn with the target.
    #[default]
    Target,
    /// They stay as the world's.
    World,
}

impl View {
    /// Every view.
    pub const ALL: &[Self] =
        &[Self::Chase, Self::Fixed, Self::FirstPerson, Self::Trail, Self::Plan, Self::Orbit];
}

impl Follow {
    /// Every law.
    pub const ALL: &[Self] = &[Self::Rigid, Self::Lerp, Self::Damped, Self::Spring];
}

impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Chase => "chase",
            Self::Fixed => "fixed",
            Self::FirstPerson => "first_person",
            Self::Trail => "trail",
            Self::Plan => "plan",
            Self::Orbit => "orbit",
        })
    }
}

impl fmt::Display for Follow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Rigid => "rigid",
            Self::Lerp => "lerp",
            Self::Damped => "damped",
            Self::Spring => "spring",
        })
    }
}

/// A camera. Any view works with any law, and a setting that neither uses is kept for later.
/// Add it with [`Sim::add_camera`](crate::Sim::add_camera).
#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    pub(crate) target: Option<Entity>,
    pub(crate) view: View,
    pub(crate) follow: Follow,
    pub(crate) integrator: Integrator,
    pub(crate) offset_space: OffsetSpace,
    pub(crate) offset: Option<Vec3>,
    pub(crate) look_at: Option<Vec3>,
    pub(crate) position: Option<Vec3>,
    pub(crate) orientation: Pose,
    pub(crate) velocity: Vec3,
    pub(crate) bounds: Option<(Vec3, Vec3)>,
    pub(crate) stiffness: f32,
    pub(crate) damping: f32,
    pub(crate) mass: f32,
    pub(crate) rate: f32,
    pub(crate) delay: f32,
    pub(crate) height: f32,
    pub(crate) with_heading: bool,
    pub(crate) range: f32,
    pub(crate) rise: f32,
    pub(crate) orbit_rate: f32,
    pub(crate) fov_degrees: f32,
    pub(crate) near: f32,
    pub(crate) far: f32,
    pub(crate) look_ahead: f32,
    pub(crate) turn_rate: Option<f32>,
    pub(crate) dead_zone: f32,
    pub(crate) soft_bounds: f32,
    pub(crate) avoid: Option<f32>,
    pub(crate) shake: f32,
}

impl Camera {
    pub(crate) fn untargeted() -> Self {
        Self {
            target: None,
            view: View::default(),
            follow: Follow::default(),
            integrator: Integrator::default(),
            offset_space: OffsetSpace::default(),
            offset: None,
            look_at: None,
            position: None,
            orientation: Pose::default(),
            velocity: Vec3::ZERO,
            bounds: None,
            stiffness: 1800.0,
            damping: 600.0,
            mass: 50.0,
            rate: 2.0,
            delay: 1.0,
            height: 30.0,
            with_heading: false,
            range: 15.0,
            rise: 3.0,
            orbit_rate: 0.3,
            fov_degrees: 45.0,
            near: 0.1,
            far: 1000.0,
            look_ahead: 0.0,
            turn_rate: None,
            dead_zone: 0.0,
            soft_bounds: 0.0,
            avoid: None,
            shake: 0.0,
        }
    }

    /// A spring camera behind `target`, which may be any entity with a [`Pose`].
    pub fn chase(target: Entity) -> Self {
        Self::untargeted().target(target)
    }

    /// A camera that stays at `pose`. Give it a [`target`](Self::target), and it turns to watch.
    pub fn fixed(pose: Pose) -> Self {
        Self { orientation: pose, ..Self::untargeted() }.view(View::Fixed).position(pose.position)
    }

    setters! {
        /// What it follows. Only the fixed view can do without.
        target: Entity,
        /// Where it wants to be.
        view: View,
        /// How it gets there. Default: spring.
        follow: Follow,
        /// How the law is stepped. Default: exact.
        integrator: Integrator,
        /// The axes of `offset` and `look_at`. Default: the target's.
        offset_space: OffsetSpace,
        /// The velocity it starts with, in m/s. Default 0.
        velocity: impl Into<Vec3>,
        /// Of the spring, in N/m. Default 1800.
        stiffness: f32,
        /// Of the spring, in N s/m. Default 600.
        damping: f32,
        /// On the spring, in kg. Default 50.
        mass: f32,
        /// Of the lerp and damped laws, in 1/s. Default 2.
        rate: f32,
        /// How far the trail view is behind, in seconds. Default 1.
        delay: f32,
        /// How far the plan view is above the target, in metres. Default 30.
        height: f32,
        /// Whether the plan view turns with the target's heading. Default false: −Z is up.
        with_heading: bool,
        /// The radius of the orbit, in metres. Default 15.
        range: f32,
        /// How far the orbit rises and sinks, in metres. Default 3.
        rise: f32,
        /// How fast the orbit goes round, in rad/s. Default 0.3.
        orbit_rate: f32,
        /// The vertical field of view. Default 45.
        fov_degrees: f32,
        /// The near plane, in metres. Default 0.1.
        near: f32,
        /// The far plane, in metres. Default 1000.
        far: f32,
        /// The seconds of its target's velocity that it adds to its goal and to the point that it
        /// looks at. Default 0.
        look_ahead: f32,
        /// How fast its facing catches up, in 1/s, or `None` for no lag, which is the default.
        turn_rate: impl Into<Option<f32>>,
        /// How far the point that its goal would take can stray before the goal moves, in metres.
        /// Default 0.
        dead_zone: f32,
        /// The metres inside its bounds over which it eases to a stop. Default 0.
        soft_bounds: f32,
        /// The metres by which it keeps its line of sight clear of [`Solid`](crate::Solid)s, or `None`
        /// to pass through them, which is the default.
        avoid: impl Into<Option<f32>>,
        /// The gain of its shaking at hits and [jolts](crate::Sim::jolt). Default 0.
        shake: f32,
    }

    /// The offset from the target to the point that the chase, fixed and orbit views look at. For a
    /// fixed camera with no target, that point in the world.
    #[must_use]
    pub fn look_at(mut self, look_at: impl Into<Vec3>) -> Self {
        self.look_at = Some(look_at.into());
        self
    }

    /// Whether it has any of the settings that most cameras do without.
    pub(crate) fn is_directed(&self) -> bool {
        let amounts = [self.look_ahead, self.dead_zone, self.soft_bounds, self.shake];
        amounts.iter().any(|&amount| amount > 0.0) || self.turn_rate.or(self.avoid).is_some()
    }

    /// The point in the world that it looks at in place of a target.
    pub(crate) fn watched_point(&self) -> Option<Vec3> {
        self.look_at.filter(|_| self.target.is_none())
    }

    /// The offset from the target in the chase and trail views.
    /// Default: (0, 2, 8) for chase, and none for trail.
    #[must_use]
    pub fn offset(mut self, offset: impl Into<Vec3>) -> Self {
        self.offset = Some(offset.into());
        self
    }

    /// Where it starts, and where the fixed view stays. Default: on its goal.
    #[must_use]
    pub fn position(mut self, position: impl Into<Vec3>) -> Self {
        self.position = Some(position.into());
        self
    }

    /// A box that it never leaves.
    #[must_use]
    pub fn bounds(mut self, min: impl Into<Vec3>, max: impl Into<Vec3>) -> Self {
        self.bounds = Some((min.into(), max.into()));
        self
    }

    /// What it follows, or followed until that was lost.
    pub fn get_target(&self) -> Option<Entity> {
        self.target
    }

    /// Its view.
    pub fn get_view(&self) -> View {
        self.view
    }

    /// Its follow law.
    pub fn get_follow(&self) -> Follow {
        self.follow
    }

    getters! {
        get_integrator: integrator -> Integrator,
        get_offset_space: offset_space -> OffsetSpace,
        get_offset: offset -> Option<Vec3>,
        get_position: position -> Option<Vec3>,
        get_look_at: look_at -> Option<Vec3>,
        get_velocity: velocity -> Vec3,
        get_bounds: bounds -> Option<(Vec3, Vec3)>,
        get_stiffness: stiffness -> f32,
        get_damping: damping -> f32,
        get_mass: mass -> f32,
        get_rate: rate -> f32,
        get_delay: delay -> f32,
        get_height: height -> f32,
        get_with_heading: with_heading -> bool,
        get_range: range -> f32,
        get_rise: rise -> f32,
        get_orbit_rate: orbit_rate -> f32,
        get_fov_degrees: fov_degrees -> f32,
        get_near: near -> f32,
        get_far: far -> f32,
        get_look_ahead: look_ahead -> f32,
        get_turn_rate: turn_rate -> Option<f32>,
        get_dead_zone: dead_zone -> f32,
        get_soft_bounds: soft_bounds -> f32,
        get_avoid: avoid -> Option<f32>,
        get_shake: shake -> f32,
    }

    pub(crate) fn validate(&self) -> Result<()> {
        check_vector("offset", self.offset.unwrap_or_default(), MAX_DISTANCE)?;
        check_vector("look_at", self.look_at.unwrap_or_default(), MAX_DISTANCE)?;
        check_vector("position", self.position.unwrap_or_default(), MAX_DISTANCE)?;
        self.orientation.validate("position")?;
        check_vector("velocity", self.velocity, MAX_SPEED)?;
        if let Some((min, max)) = self.bounds {
            check_vector("bounds", min, MAX_DISTANCE)?;
            check_vector("bounds", max, MAX_DISTANCE)?;
            require(min.cmple(max).all(), "bounds", "must have its least corner first")?;
        }
        check_positive("mass", self.mass, 1e12)?;
        check_range("stiffness", self.stiffness, 0.0, 1e12 * self.mass)?;
        check_range("damping", self.damping, 0.0, 1e8 * self.mass)?;
        check_range("rate", self.rate, 0.0, 1e6)?;
        check_range("delay", self.delay, 0.0, 3600.0)?;
        check_range("height", self.height, 0.0, MAX_DISTANCE)?;
        check_range("range", self.range, 0.0, MAX_DISTANCE)?;
        check_range("rise", self.rise, -MAX_DISTANCE, MAX_DISTANCE)?;
        check_range("orbit_rate", self.orbit_rate, -MAX_TURN_RATE, MAX_TURN_RATE)?;
        check_range("look_ahead", self.look_ahead, 0.0, 3600.0)?;
        check_range("turn_rate", self.turn_rate.unwrap_or(0.0), 0.0, 1e6)?;
        check_range("dead_zone", self.dead_zone, 0.0, MAX_DISTANCE)?;
        check_range("soft_bounds", self.soft_bounds, 0.0, MAX_DISTANCE)?;
        check_range("avoid", self.avoid.unwrap_or(0.0), 0.0, MAX_DISTANCE)?;
        check_range("shake", self.shake, 0.0, 1000.0)?;
        Self::validate_lens(self.fov_degrees, self.near, self.far)
    }

    pub(crate) fn validate_lens(fov_degrees: f32, near: f32, far: f32) -> Result<()> {
        check_range("fov_degrees", fov_degrees, 0.01, 179.0)?;
        check_range("near", near, 1e-6, MAX_DISTANCE)?;
        check_positive("far", far, MAX_DISTANCE)?;
        require(far > near, "far", "must be beyond `near`")
    }
}

state_enum!(View { Chase = 0, Fixed = 1, FirstPerson = 2, Trail = 3, Plan = 4, Orbit = 5 });
state_enum!(Follow { Rigid = 0, Lerp = 1, Damped = 2, Spring = 3 });
state_enum!(Integrator { Exact = 0, Euler = 1 });
state_enum!(OffsetSpace { Target = 0, World = 1 });
state!(Camera {
    target, view, follow, integrator, offset_space, offset, look_at, position, orientation, velocity,
    bounds, stiffness, damping, mass, rate, delay, height, with_heading, range, rise, orbit_rate,
    fov_degrees, near, far, look_ahead, turn_rate, dead_zone, soft_bounds, avoid, shake
} blank(Camera::untargeted()));
