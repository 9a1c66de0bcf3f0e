//! A camera: a view that gives a goal, and a law that follows it.

use std::fmt;
use std::str::FromStr;

use glam::Vec3;
use hecs::Entity;

use super::choice::{Choice, choices, choose};
use super::settings::{between, positive, settings, within};
use crate::error::{Error, Result, check_positive, check_range, check_vector, require};
use crate::limits::{MAX_DISTANCE, MAX_SPEED, MAX_TURN_RATE};
use crate::pose::Pose;

choices! {
    /// Where a camera wants to be, and what it looks at.
    #[derive(Default)]
    pub enum View {
        /// At an offset from the target, looking at it, with the target's up.
        #[default]
        Chase = "chase",
        /// At its own position, looking at the target if it has one.
        Fixed = "fixed",
        /// At the target's own pose.
        FirstPerson = "first_person",
        /// At the pose that the target had `delay` seconds ago, plus the offset.
        Trail = "trail",
        /// At `height` above the target, looking straight down.
        Plan = "plan",
        /// Circling the target at `range`, rising and sinking, or where
        /// [`set_orbit`](crate::Sim::set_orbit) puts it.
        Orbit = "orbit",
    }

    /// How a camera moves toward its goal.
    #[derive(Default)]
    pub enum Follow {
        /// It is always on its goal.
        Rigid = "rigid",
        /// Its velocity is `rate` times the distance left.
        Lerp = "lerp",
        /// A critically damped spring, with damping `rate`.
        Damped = "damped",
        /// A spring with `stiffness`, `damping` and `mass`.
        #[default]
        Spring = "spring",
    }

    /// How a follow law is stepped.
    #[derive(Default)]
    pub enum Integrator {
        /// The exact solution: the same path at any frame rate.
        #[default]
        Exact = "exact",
        /// The widely published Euler steps, snapping included, for cameras that were tuned with them.
        Euler = "euler",
    }

    /// The axes that a camera's offsets are given in.
    #[derive(Default)]
    pub enum OffsetSpace {
        /// They turn with the target.
        #[default]
        Target = "target",
        /// They stay as the world's.
        World = "world",
    }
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
        f.pad(self.name())
    }
}

impl FromStr for View {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        choose("view", text, Self::NAMES.iter().copied())
    }
}

impl fmt::Display for Follow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Follow {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        choose("follow", text, Self::NAMES.iter().copied())
    }
}

settings! {
    /// A camera. Any view works with any law, and a setting that neither uses is kept for later.
    /// Add it with [`Sim::add_camera`](crate::Sim::add_camera).
    #[derive(Clone, Debug, PartialEq)]
    pub struct Camera {
        keys {
            /// Where it wants to be.
            view: View = View::default(), set(View), get(get_view);
            /// How it gets there. Default: spring.
            follow: Follow = Follow::default(), set(Follow), get(get_follow);
            /// How the law is stepped. Default: exact.
            integrator: Integrator = Integrator::default(), set(Integrator), get(get_integrator);
            /// The axes of `offset` and `look_at`. Default: the target's.
            offset_space: OffsetSpace = OffsetSpace::default(),
                set(OffsetSpace), get(get_offset_space);
            /// The offset from the target in the chase and trail views.
            /// Default: (0, 2, 8) for chase, and none for trail.
            offset: Option<Vec3> = None,
                set_some(impl Into<Vec3>), unset(without_offset),
                get(get_offset), check(within(MAX_DISTANCE));
            /// The offset from the target to the point that the chase, fixed and orbit views look at.
            /// For a fixed camera with no target, that point in the world.
            look_at: Option<Vec3> = None,
                set_some(impl Into<Vec3>), unset(without_look_at),
                get(get_look_at), check(within(MAX_DISTANCE));
            /// The velocity it starts with, in m/s. Default 0.
            velocity: Vec3 = Vec3::ZERO,
                set(impl Into<Vec3>), get(get_velocity), check(within(MAX_SPEED));
            /// The least and greatest corners of a box that it stays in. Default: none.
            bounds: Option<(Vec3, Vec3)> = None, unset(without_bounds),
                get(get_bounds), check(check_bounds);
            /// The spring's stiffness, in N/m. Default 1800.
            stiffness: f32 = 1800.0, set(f32), get(get_stiffness);
            /// The spring's damping, in N s/m. Default 600.
            damping: f32 = 600.0, set(f32), get(get_damping);
            /// The mass on the spring, in kg. Default 50.
            mass: f32 = 50.0, set(f32), get(get_mass), check(positive(1e12));
            /// The rate of the lerp and damped laws, in 1/s. Default 2.
            rate: f32 = 2.0, set(f32), get(get_rate), check(between(0.0, 1e6));
            /// How far the trail view is behind, in seconds. Default 1.
            delay: f32 = 1.0, set(f32), get(get_delay), check(between(0.0, 3600.0));
            /// How far the plan view is above the target, in metres. Default 30.
            height: f32 = 30.0, set(f32), get(get_height), check(between(0.0, MAX_DISTANCE));
            /// Whether the plan view turns with the target's heading. Default false: −Z is up.
            with_heading: bool = false, set(bool), get(get_with_heading);
            /// The radius of the orbit, in metres. Default 15.
            range: f32 = 15.0, set(f32), get(get_range), check(between(0.0, MAX_DISTANCE));
            /// How far the orbit rises and sinks, in metres. Default 3.
            rise: f32 = 3.0, set(f32), get(get_rise), check(within(MAX_DISTANCE));
            /// How fast the orbit goes round, in rad/s. Default 0.3.
            orbit_rate: f32 = 0.3, set(f32), get(get_orbit_rate), check(within(MAX_TURN_RATE));
            /// The vertical field of view. Default 45.
            fov_degrees: f32 = 45.0, set(f32), get(get_fov_degrees);
            /// The near plane, in metres. Default 0.1.
            near: f32 = 0.1, set(f32), get(get_near);
            /// The far plane, in metres. Default 1000.
            far: f32 = 1000.0, set(f32), get(get_far);
            /// The seconds of its target's velocity that it adds to its goal and to the point that it
            /// looks at. Default 0.
            look_ahead: f32 = 0.0, set(f32), get(get_look_ahead), check(between(0.0, 3600.0));
            /// How fast its facing catches up, in 1/s, or `None` for no lag, which is the default.
            turn_rate: Option<f32> = None,
                set(impl Into<Option<f32>>), get(get_turn_rate), check(between(0.0, 1e6));
            /// How far the point that its goal would take can stray before the goal moves, in metres.
            /// Default 0.
            dead_zone: f32 = 0.0, set(f32), get(get_dead_zone), check(between(0.0, MAX_DISTANCE));
            /// The metres inside its bounds over which it eases to a stop. Default 0.
            soft_bounds: f32 = 0.0, set(f32), get(get_soft_bounds), check(between(0.0, MAX_DISTANCE));
            /// The metres by which it keeps the line from its target clear of [`Solid`](crate::Solid)s and the
            /// terrain, or `None` to pass through them, which is the default.
            avoid: Option<f32> = None,
                set(impl Into<Option<f32>>), get(get_avoid), check(between(0.0, MAX_DISTANCE));
            /// Whether it keeps the horizon level, whatever its target's roll. Default false.
            upright: bool = false, set(bool), get(get_upright), since(2, false);
            /// The gain of its shaking at hits and [jolts](crate::Sim::jolt). Default 0.
            shake: f32 = 0.0, set(f32), get(get_shake), check(between(0.0, 1000.0));
        }
        other {
            /// What it follows, or followed until that was lost. Only the fixed view can do without.
            target: Option<Entity> = None, set(Entity), unset(without_target), get(get_target);
            /// Where it starts, and where the fixed view stays. Default: on its goal.
            position: Option<Vec3> = None,
                set_some(impl Into<Vec3>), unset(without_position),
                get(get_position), check(within(MAX_DISTANCE));
            /// The way that a fixed camera with nothing to look at faces. Its position is not used.
            orientation: Pose = Pose::default();
        }
    }
}

impl Camera {
    /// A spring camera behind `target`, which may be any entity with a [`Pose`].
    pub fn chase(target: Entity) -> Self {
        Self::defaults().target(target)
    }

    /// A camera that stays at `pose`. Give it a [`target`](Self::target), and it turns to watch.
    pub fn fixed(pose: Pose) -> Self {
        Self { orientation: pose, ..Self::defaults() }.view(View::Fixed).position(pose.position)
    }

    /// Whether the camera has look-ahead, a turn rate, a dead zone, soft bounds, avoidance or
    /// shake.
    pub(crate) fn is_directed(&self) -> bool {
        let amounts = [self.look_ahead, self.dead_zone, self.soft_bounds, self.shake];
        amounts.iter().any(|&amount| amount > 0.0) || self.turn_rate.or(self.avoid).is_some()
    }

    /// Whether the camera's subject is a delayed pose or a fixed point, and not its target's
    /// present pose.
    pub(crate) fn has_own_subject(&self) -> bool {
        self.view == View::Trail || self.watched_point().is_some()
    }

    /// The point in the world that it looks at in place of a target.
    pub(crate) fn watched_point(&self) -> Option<Vec3> {
        if self.target.is_none() { self.look_at } else { None }
    }

    /// A box that it never leaves.
    #[must_use]
    pub fn bounds(mut self, min: impl Into<Vec3>, max: impl Into<Vec3>) -> Self {
        self.bounds = Some((min.into(), max.into()));
        self
    }

    /// Checks every setting, as a simulation does when it is given these.
    pub fn validate(&self) -> Result<()> {
        self.check_each()?;
        self.orientation.validate("position")?;
        check_range("stiffness", self.stiffness, 0.0, 1e12 * self.mass)?;
        check_range("damping", self.damping, 0.0, 1e8 * self.mass)?;
        Self::validate_lens(self.fov_degrees, self.near, self.far)
    }

    pub(crate) fn validate_lens(fov_degrees: f32, near: f32, far: f32) -> Result<()> {
        check_range("fov_degrees", fov_degrees, 0.01, 179.0)?;
        check_range("near", near, 1e-6, MAX_DISTANCE)?;
        check_positive("far", far, MAX_DISTANCE)?;
        require(far > near, "far", "must be beyond `near`")
    }
}

fn check_bounds(name: &'static str, bounds: &Option<(Vec3, Vec3)>) -> Result<()> {
    let Some((min, max)) = *bounds else { return Ok(()) };
    check_vector(name, min, MAX_DISTANCE)?;
    check_vector(name, max, MAX_DISTANCE)?;
    require(min.cmple(max).all(), name, "must have its least corner first")
}
