//! One table of a scene file: a thing, how many copies of it there are, and where they go.

use glam::Vec3;

use crate::definition::{Body, Camera, Emitter, Field, Submarine, Torpedo};
use crate::lanes::sin_cos;
use crate::limits::{MAX_DISTANCE, MAX_SPEED};
use crate::pose::Pose;
use crate::random::unit;
use crate::sim::Sim;

#[derive(Clone, Debug)]
pub(super) struct EntityGroup {
    pub name: Option<String>,
    /// For what rides on something, the copies on each parent.
    pub count: Count,
    pub placement: Placement,
    /// What the group rides on or follows.
    pub link: Option<Members>,
    pub kind: Template,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Count {
    Exactly(usize),
    /// One for each camera in the scene.
    Cameras,
}

/// A group, or one copy in it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Members {
    pub group: usize,
    pub copy: Option<usize>,
}

impl Members {
    pub fn among<T>(self, all: &[T]) -> &[T] {
        self.copy.map_or(all, |copy| all.get(copy..=copy).unwrap_or_default())
    }
}

#[derive(Clone, Debug)]
pub(super) enum Template {
    Body(Body),
    Submarine(Box<Submarine>, Pilot),
    Torpedo(Box<Salvo>),
    Emitter(Box<Emitter>),
    Field(Field),
    Camera(Box<Camera>),
}

impl Template {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Body(_) => "body",
            Self::Submarine(..) => "submarine",
            Self::Torpedo(_) => "torpedo",
            Self::Emitter(_) => "emitter",
            Self::Field(_) => "field",
            Self::Camera(_) => "camera",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Pilot {
    None,
    Auto,
    Player,
}

/// Torpedoes that are in flight from the start.
#[derive(Clone, Debug)]
pub(super) struct Salvo {
    pub torpedo: Torpedo,
    /// From the torpedo to its sighting line, in its own frame.
    pub sight_offset: Vec3,
    /// Whether each that ends is replaced, with ages staggered so that they end evenly.
    pub replace: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Placement {
    pub spacing: Vec3,
    pub scatter: Vec3,
    pub heading_spread: f32,
}

/// Where something starts, and how it is moving.
#[derive(Clone, Copy)]
pub(super) struct InitialMotion {
    pub pose: Pose,
    pub velocity: Vec3,
}

impl InitialMotion {
    pub fn at_rest(pose: Pose) -> Self {
        Self { pose, velocity: Vec3::ZERO }
    }

    /// A file gives the coordinates of time 0, and the origin may have been shifted since.
    pub fn in_coordinates_of(mut self, sim: &Sim) -> Self {
        self.pose.position = shifted(self.pose.position, sim);
        self
    }
}

/// A position of the file's, in the simulation's present coordinates.
pub(super) fn shifted(position: Vec3, sim: &Sim) -> Vec3 {
    within_range((position.as_dvec3() - sim.origin()).as_vec3())
}

impl Placement {
    /// The initial motion of a copy. `key` is the copy's random seed.
    pub fn place(
        &self,
        InitialMotion { pose, velocity }: InitialMotion,
        copy: usize,
        key: u64,
    ) -> InitialMotion {
        let signed = |channel: u64| 2.0 * unit(key, channel) - 1.0;
        let scatter = Vec3::new(signed(0), signed(1), signed(2)) * self.scatter;
        let position = pose.position + self.spacing * copy as f32 + scatter;
        let pose = Pose { position: within_range(position), ..pose };
        if self.heading_spread == 0.0 {
            return InitialMotion { pose, velocity };
        }
        let (sin, cos) = sin_cos(signed(3) * self.heading_spread);
        let turn = |v: Vec3| Vec3::new(v.x * cos + v.z * sin, v.y, v.z * cos - v.x * sin);
        let velocity = turn(velocity).clamp(Vec3::splat(-MAX_SPEED), Vec3::splat(MAX_SPEED));
        InitialMotion { pose: pose.facing(turn(pose.forward), turn(pose.up)), velocity }
    }
}

impl EntityGroup {
    /// What one of `copies` is called. A lone camera keeps its bare name when a load copies it.
    pub fn name_of(&self, copy: usize, copies: usize) -> Option<String> {
        let is_alone = copies == 1 || matches!(self.kind, Template::Camera(_));
        let is_bare = copy == 0 && is_alone && self.count == Count::Exactly(1);
        let name = self.name.as_ref()?;
        Some(if is_bare { name.clone() } else { format!("{name}#{}", copy + 1) })
    }
}

/// A camera that a load adds would sit exactly on the one that it copies, so it takes another place
/// round their target: on any side, and up to four times as far.
pub(super) fn vary_placement(mut camera: Camera, key: u64) -> Camera {
    let further =
        |length: f32, channel: u64| (length * (1.0 + 3.0 * unit(key, channel))).min(MAX_DISTANCE);
    let (sin, cos) = sin_cos(std::f32::consts::TAU * unit(key, 0));
    let offset = camera.offset.unwrap_or(Vec3::new(0.0, 2.0, 8.0));
    let away = further(offset.x.abs().max(offset.z.abs()), 1);
    camera.offset = Some(within_range(Vec3::new(
        sin * away,
        further(offset.y, 2) - 2.0 * offset.y,
        cos * away,
    )));
    camera.range = further(camera.range, 1);
    camera.height = further(camera.height, 2);
    camera.rise = further(camera.rise, 2) * sin;
    camera.orbit_rate *= cos;
    camera
}

/// The group's name and the copy in a name such as `fleet#3`.
pub(super) fn split_copy(name: &str) -> Option<(&str, usize)> {
    let (group, number) = name.rsplit_once('#')?;
    Some((group, number.parse::<usize>().ok()?.checked_sub(1)?))
}

pub(super) fn within_range(position: Vec3) -> Vec3 {
    position.clamp(Vec3::splat(-MAX_DISTANCE), Vec3::splat(MAX_DISTANCE))
}
