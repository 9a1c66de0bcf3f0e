//! A submarine and its controls.

use glam::Vec3;

use super::settings::{between, positive, settings, within};
use super::{Emitter, Torpedo};
use crate::collision::Solid;
use crate::error::{Result, check_range, check_vector};
use crate::limits::{MAX_DISTANCE, MAX_DURATION, MAX_SIGNATURE, MAX_SPEED, MAX_TURN_RATE};
use crate::pose::Pose;

const HARDPOINTS: [[f32; 3]; 2] = [[1.0, -0.5, 0.0], [-1.0, -0.5, 0.0]];
const NOZZLES: [[f32; 3]; 3] = [[0.0, 0.2, 3.6], [0.2, -0.1, 3.6], [-0.2, -0.1, 3.6]];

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

settings! {
    /// A submarine about 7 m long, with hydroplanes, hardpoints and a wake.
    /// Add it with [`Sim::add_submarine`](crate::Sim::add_submarine).
    #[derive(Clone, Debug, PartialEq)]
    pub struct Submarine {
        keys {
            /// The radius of the sphere that torpedoes hit, and that stays in the water and out of solids.
            /// Default 0.
            radius: f32 = 0.0, set(f32), get(get_radius), check(between(0.0, MAX_DISTANCE));
            /// The team of its [`Target`](crate::Target), and of its torpedoes. Default 0, which is no team.
            team: u16 = 0, set(u16), get(get_team);
            /// How loud its [`Target`](crate::Target) is to seekers. Default 1.
            signature: f32 = 1.0, set(f32), get(get_signature), check(between(0.0, MAX_SIGNATURE));
            /// In m/s; negative is astern. Default −2.
            min_speed: f32 = -2.0, set(f32), get(get_min_speed), check(within(MAX_SPEED));
            /// In m/s. Default 20.
            max_speed: f32 = 20.0,
                set(f32), get(get_max_speed), check(between(*min_speed, MAX_SPEED));
            /// The speed it starts with, in m/s. Default 5.
            speed: f32 = 5.0, set(f32), get(get_speed), check(between(*min_speed, *max_speed));
            /// At full throttle, in m/s². Default 2.
            acceleration: f32 = 2.0, set(f32), get(get_acceleration), check(between(0.0, MAX_SPEED));
            /// The speed from which the hydroplanes have their full effect, and that the autopilot
            /// holds, in m/s. Default 5.
            cruise_speed: f32 = 5.0, set(f32), get(get_cruise_speed), check(between(1e-3, MAX_SPEED));
            /// The share of their effect that the hydroplanes keep at rest, 0 to 1. Default 0.25.
            min_flow: f32 = 0.25, set(f32), get(get_min_flow), check(between(0.0, 1.0));
            /// In rad/s at full stick. Default 0.5.
            pitch_authority: f32 = 0.5,
                set(f32), get(get_pitch_authority), check(between(0.0, MAX_TURN_RATE));
            /// In rad/s at full stick. Default 0.5.
            roll_authority: f32 = 0.5,
                set(f32), get(get_roll_authority), check(between(0.0, MAX_TURN_RATE));
            /// In rad/s at full stick. Default 0.5.
            yaw_authority: f32 = 0.5,
                set(f32), get(get_yaw_authority), check(between(0.0, MAX_TURN_RATE));
            /// How far from the origin the autopilot roams, up to 900 m. Default 300.
            roam: f32 = 300.0, set(f32), get(get_roam), check(positive(900.0));
            /// The seconds between the autopilot's shots; 0 for none. Default 8.
            fire_interval: f32 = 8.0,
                set(f32), get(get_fire_interval), check(between(0.0, MAX_DURATION));
            /// The seconds that a fired hardpoint stays empty. Default 1.
            reload: f32 = 1.0, set(f32), get(get_reload), check(between(0.0, MAX_DURATION));
            /// The torpedoes that it has left to fire, or `None` for no limit, which is the default.
            ammunition: Option<usize> = None,
                set(impl Into<Option<usize>>), get(get_ammunition), check(between(0, u32::MAX as usize));
            /// Where the wake leaves, in its own frame. Default: three round the stern.
            nozzles: Vec<Vec3> = NOZZLES.map(Vec3::from).into(), set(impl Into<Vec<Vec3>>);
        }
        other {
            /// Where it starts.
            pose: Pose = Pose::default(), set(Pose), get(get_pose);
            /// Its shape as an obstacle. Default: none.
            solid: Option<Solid> = None, set(impl Into<Option<Solid>>), get(get_solid);
            /// Whether it steers and fires by itself. Default false.
            autopilot: bool = false, set(bool), get(get_autopilot);
            /// Where it carries torpedoes, in its own frame. Default: at (±1, −0.5, 0).
            hardpoints: Vec<Pose> = HARDPOINTS.map(Pose::at).into(), set(impl Into<Vec<Pose>>);
            /// What it fires. Firing sets the pose, velocity, sight and launcher.
            torpedo: Torpedo = Torpedo::default(), set(Torpedo);
            /// The wake at cruise speed, shared among the nozzles, or `None`. Its rate follows the
            /// speed. Default: 300 bubbles a second.
            wake: Option<Emitter> = Some(Self::default_wake()), set(impl Into<Option<Emitter>>);
        }
    }
}

impl Default for Submarine {
    fn default() -> Self {
        Self::new(Pose::default())
    }
}

impl Submarine {
    /// A submarine at `pose`, cruising with its controls centred.
    pub fn new(pose: Pose) -> Self {
        Self { pose, ..Self::defaults() }
    }

    /// The wake that a submarine has unless it is given another: a start for one of your own.
    pub fn default_wake() -> Emitter {
        Emitter::new(300.0)
            .velocity([0.0, 0.0, 2.0])
            .spread(0.7)
            .lifetime_spread(1.0)
            .radius_spread(0.5)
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

    /// The torpedo that the submarine fires, which is on the submarine's team unless it has a team
    /// of its own.
    pub(crate) fn weapon(&self) -> Torpedo {
        let team = if self.torpedo.team == 0 { self.team } else { self.torpedo.team };
        self.torpedo.clone().team(team)
    }

    /// The number of entities in a submarine: its hull, four fins, its hardpoints and its nozzles.
    pub(crate) fn entities(&self) -> usize {
        5 + self.hardpoints.len() + self.nozzles.len()
    }

    /// Checks every setting, as a simulation does when it is given these.
    pub fn validate(&self) -> Result<()> {
        self.pose.validate("position")?;
        self.solid.as_ref().map_or(Ok(()), Solid::validate)?;
        self.check_each()?;
        self.hardpoints.iter().try_for_each(|hardpoint| hardpoint.validate("hardpoints"))?;
        self.nozzles.iter().try_for_each(|&at| check_vector("nozzles", at, MAX_DISTANCE))?;
        self.wake.as_ref().map_or(Ok(()), Emitter::validate)?;
        self.torpedo.validate()
    }
}
