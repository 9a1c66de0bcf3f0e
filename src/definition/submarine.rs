//! A submarine and its controls.

use glam::Vec3;

use super::{Emitter, Torpedo};
use crate::error::{Result, check_positive, check_range, check_vector};
use crate::limits::{MAX_DISTANCE, MAX_DURATION, MAX_SPEED, MAX_TURN_RATE};
use crate::pose::Pose;
use crate::solid::Solid;

/// Stick and throttle, each from −1 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    /// Positive lifts the nose.
    pub pitch: f32,
    /// Positive lowers the right side.
    pub roll: f32,
    /// Positive turns left.
    pub yaw: f32,
    /// Positive speeds up; 0 holds the speed.
    pub throttle: f32,
}

impl Controls {
    pub(crate) fn validate(&self) -> Result<()> {
        check_range("pitch", self.pitch, -1.0, 1.0)?;
        check_range("roll", self.roll, -1.0, 1.0)?;
        check_range("yaw", self.yaw, -1.0, 1.0)?;
        check_range("throttle", self.throttle, -1.0, 1.0)
    }
}

/// A submarine about 7 m long, with hydroplanes, hardpoints and a wake.
/// Add it with [`Sim::add_submarine`](crate::Sim::add_submarine).
#[derive(Clone, Debug, PartialEq)]
pub struct Submarine {
    pub(crate) pose: Pose,
    pub(crate) radius: f32,
    pub(crate) team: u16,
    pub(crate) solid: Option<Solid>,
    pub(crate) speed: f32,
    pub(crate) min_speed: f32,
    pub(crate) max_speed: f32,
    pub(crate) acceleration: f32,
    pub(crate) cruise_speed: f32,
    pub(crate) min_flow: f32,
    pub(crate) pitch_authority: f32,
    pub(crate) roll_authority: f32,
    pub(crate) yaw_authority: f32,
    pub(crate) autopilot: bool,
    pub(crate) roam: f32,
    pub(crate) fire_interval: f32,
    pub(crate) reload: f32,
    pub(crate) hardpoints: Vec<Pose>,
    pub(crate) torpedo: Torpedo,
    pub(crate) nozzles: Vec<Vec3>,
    pub(crate) wake: Option<Emitter>,
}

impl Default for Submarine {
    fn default() -> Self {
        Self::new(Pose::default())
    }
}

impl Submarine {
    /// A submarine at `pose`, cruising with its controls centred.
    pub fn new(pose: Pose) -> Self {
        Self {
            pose,
            radius: 0.0,
            team: 0,
            solid: None,
            speed: 5.0,
            min_speed: -2.0,
            max_speed: 20.0,
            acceleration: 2.0,
            cruise_speed: 5.0,
            min_flow: 0.25,
            pitch_authority: 0.5,
            roll_authority: 0.5,
            yaw_authority: 0.5,
            autopilot: false,
            roam: 300.0,
            fire_interval: 8.0,
            reload: 1.0,
            hardpoints: vec![Pose::at([1.0, -0.5, 0.0]), Pose::at([-1.0, -0.5, 0.0])],
            torpedo: Torpedo::default(),
            nozzles: [[0.0, 0.2, 3.6], [0.2, -0.1, 3.6], [-0.2, -0.1, 3.6]].map(Vec3::from).into(),
            wake: Some(Self::default_wake()),
        }
    }

    /// The wake that a submarine has unless it is given another: a start for one of your own.
    pub fn default_wake() -> Emitter {
        Emitter::new(300.0)
            .velocity([0.0, 0.0, 2.0])
            .spread(0.7)
            .lifetime_spread(1.0)
            .radius_spread(0.5)
    }

    setters! {
        /// Where it starts.
        pose: Pose,
        /// The radius of the sphere that torpedoes hit, and that stays in the water and out of solids.
        /// Default 0.
        radius: f32,
        /// The team of its [`Target`](crate::Target), and of its torpedoes. Default 0, which is no team.
        team: u16,
        /// Its shape as an obstacle. Default: none.
        solid: impl Into<Option<Solid>>,
        /// The speed it starts with, in m/s. Default 5.
        speed: f32,
        /// In m/s; negative is astern. Default −2.
        min_speed: f32,
        /// In m/s. Default 20.
        max_speed: f32,
        /// At full throttle, in m/s². Default 2.
        acceleration: f32,
        /// The speed from which the hydroplanes have their full effect, and that the autopilot
        /// holds, in m/s. Default 5.
        cruise_speed: f32,
        /// The share of their effect that the hydroplanes keep at rest, 0 to 1. Default 0.25.
        min_flow: f32,
        /// In rad/s at full stick. Default 0.5.
        pitch_authority: f32,
        /// In rad/s at full stick. Default 0.5.
        roll_authority: f32,
        /// In rad/s at full stick. Default 0.5.
        yaw_authority: f32,
        /// Whether it steers and fires by itself. Default false.
        autopilot: bool,
        /// How far from the origin the autopilot roams, up to 900 m. Default 300.
        roam: f32,
        /// The seconds between the autopilot's shots; 0 for none. Default 8.
        fire_interval: f32,
        /// The seconds that a fired hardpoint stays empty. Default 1.
        reload: f32,
        /// Where it carries torpedoes, in its own frame. Default: at (±1, −0.5, 0).
        hardpoints: impl Into<Vec<Pose>>,
        /// What it fires. Firing sets the pose, velocity, sight and launcher.
        torpedo: Torpedo,
        /// Where the wake leaves, in its own frame. Default: three round the stern.
        nozzles: impl Into<Vec<Vec3>>,
        /// The wake at cruise speed, shared among the nozzles, or `None`. Its rate follows the
        /// speed. Default: 300 bubbles a second.
        wake: impl Into<Option<Emitter>>,
    }

    getters! {
        get_pose: pose -> Pose,
        get_radius: radius -> f32,
        get_team: team -> u16,
        get_solid: solid -> Option<Solid>,
        get_speed: speed -> f32,
        get_min_speed: min_speed -> f32,
        get_max_speed: max_speed -> f32,
        get_acceleration: acceleration -> f32,
        get_cruise_speed: cruise_speed -> f32,
        get_min_flow: min_flow -> f32,
        get_pitch_authority: pitch_authority -> f32,
        get_roll_authority: roll_authority -> f32,
        get_yaw_authority: yaw_authority -> f32,
        get_autopilot: autopilot -> bool,
        get_roam: roam -> f32,
        get_fire_interval: fire_interval -> f32,
        get_reload: reload -> f32,
    }

    /// Its [`hardpoints`](Self::hardpoints).
    pub fn get_hardpoints(&self) -> &[Pose] {
        &self.hardpoints
    }

    /// Its [`torpedo`](Self::torpedo).
    pub fn get_torpedo(&self) -> &Torpedo {
        &self.torpedo
    }

    /// Its [`nozzles`](Self::nozzles).
    pub fn get_nozzles(&self) -> &[Vec3] {
        &self.nozzles
    }

    /// Its [`wake`](Self::wake).
    pub fn get_wake(&self) -> Option<&Emitter> {
        self.wake.as_ref()
    }

    /// What it fires, on its own team unless that has another.
    pub(crate) fn weapon(&self) -> Torpedo {
        self.torpedo.clone().team(if self.torpedo.team == 0 {
            self.team
        } else {
            self.torpedo.team
        })
    }

    /// The entities that it takes: its hull, four fins, its hardpoints and its nozzles.
    pub(crate) fn entities(&self) -> usize {
        5 + self.hardpoints.len() + self.nozzles.len()
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.pose.validate("position")?;
        self.solid.as_ref().map_or(Ok(()), Solid::validate)?;
        check_range("radius", self.radius, 0.0, MAX_DISTANCE)?;
        check_range("min_speed", self.min_speed, -MAX_SPEED, MAX_SPEED)?;
        check_range("max_speed", self.max_speed, self.min_speed, MAX_SPEED)?;
        check_range("speed", self.speed, self.min_speed, self.max_speed)?;
        check_range("acceleration", self.acceleration, 0.0, MAX_SPEED)?;
        check_range("cruise_speed", self.cruise_speed, 1e-3, MAX_SPEED)?;
        check_range("min_flow", self.min_flow, 0.0, 1.0)?;
        check_range("pitch_authority", self.pitch_authority, 0.0, MAX_TURN_RATE)?;
        check_range("roll_authority", self.roll_authority, 0.0, MAX_TURN_RATE)?;
        check_range("yaw_authority", self.yaw_authority, 0.0, MAX_TURN_RATE)?;
        check_positive("roam", self.roam, 900.0)?;
        check_range("fire_interval", self.fire_interval, 0.0, MAX_DURATION)?;
        check_range("reload", self.reload, 0.0, MAX_DURATION)?;
        self.hardpoints.iter().try_for_each(|hardpoint| hardpoint.validate("hardpoints"))?;
        self.nozzles.iter().try_for_each(|&at| check_vector("nozzles", at, MAX_DISTANCE))?;
        self.wake.as_ref().map_or(Ok(()), Emitter::validate)?;
        self.torpedo.validate()
    }
}
