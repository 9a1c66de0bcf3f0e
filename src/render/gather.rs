//! Choosing a shape for each thing in a simulation, and leaving out those that cannot be seen.

use glam::{Vec3, vec3};
use hecs::Entity;

use super::generated::ground::{Coverage, Ground, Patch};
use super::generated::models::Detail;
use super::region::Region;
use super::shader::tan_half_fov;
use super::shot::Shot;
use crate::{Hardpoint, Hydroplane, Pose, Sim, Solid, Target, Velocity};

/// An object gets its coarse mesh when its size is under this fraction of its distance.
const COARSE_BELOW: f32 = 0.035;
/// In metres: how far a camera's frustum is drawn.
const FRUSTUM_LENGTH: f32 = 0.5;
/// In metres: a camera nearer than this is not drawn, as it is the eye itself or would block the
/// view.
const NEAREST_CAMERA: f32 = 2.5;
/// In metres: the margin for culling between ticks, for how far an object may have moved within the
/// step.
const STEP_REACH: f32 = 3.0;
/// In metres: how far the ground is drawn with no fog.
const FURTHEST_GROUND: f32 = 16_000.0;

/// The colours of teams 1 to 6, which repeat for those after. The last byte says that there is one.
const TEAM_COLORS: [[u8; 4]; 6] = [
    [70, 170, 255, 255],
    [255, 56, 40, 255],
    [110, 235, 70, 255],
    [225, 100, 255, 255],
    [255, 255, 255, 255],
    [255, 130, 20, 255],
];

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Hull,
    Hydroplane,
    Propeller,
    Torpedo,
    /// A target at rest.
    Mine,
    /// A target under way.
    Drone,
    Camera,
    Boulder,
    Column,
    Block,
    Seabed,
    Terrain,
}

impl Shape {
    pub const ALL: [Self; 12] = [
        Self::Hull,
        Self::Hydroplane,
        Self::Propeller,
        Self::Torpedo,
        Self::Mine,
        Self::Drone,
        Self::Camera,
        Self::Boulder,
        Self::Column,
        Self::Block,
        Self::Seabed,
        Self::Terrain,
    ];
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Instance {
    /// The position, relative to the eye.
    origin: Vec3,
    forward: Vec3,
    up: Vec3,
    scale: Vec3,
    team_color: [u8; 4],
}

#[derive(Default)]
pub struct Gathered {
    /// The fine and then the coarse instances of each of [`Shape::ALL`].
    pub batches: [Vec<Instance>; 2 * Shape::ALL.len()],
    /// The vertices of the seabed, and of the terrain.
    pub patches: [Patch; 2],
}

impl Gathered {
    /// Copies what is in a region out of the simulation.
    pub fn refill(&mut self, sim: &Sim, shot: &Shot, region: Region) {
        self.batches.iter_mut().for_each(Vec::clear);
        let mut gatherer = Gatherer::new(&mut self.batches, sim, shot, region);
        gatherer.add_submarines();
        gatherer.add_torpedoes();
        gatherer.add_targets();
        gatherer.add_rocks();
        if shot.look.cameras && !region.is_for_shadows() {
            gatherer.add_cameras();
        }
        let [seabed, terrain] = &mut self.patches;
        if let Some(height) = sim.water().get_seabed()
            && !region.is_for_shadows()
        {
            gatherer.add_ground(Shape::Seabed, Ground::Seabed { height }, seabed);
        }
        if let Some(ground) = sim.terrain() {
            gatherer.add_ground(Shape::Terrain, Ground::Terrain(ground.clone()), terrain);
        }
    }
}

struct Gatherer<'a> {
    batches: &'a mut [Vec<Instance>],
    sim: &'a Sim,
    shot: &'a Shot,
    region: Region,
    /// The factor on an object's size when its detail is chosen.
    zoom: f32,
    /// The team of what is being added.
    team: u16,
}

impl<'a> Gatherer<'a> {
    fn new(batches: &'a mut [Vec<Instance>], sim: &'a Sim, shot: &'a Shot, region: Region) -> Self {
        // A picture up to 720 pixels high has the same detail as one of that height.
        let zoom = 0.45 / tan_half_fov(&shot.view) * (shot.size.1 as f32 / 720.0).max(1.0);
        // A shadow is too soft to show more than the coarse shape.
        let zoom = if region.is_for_shadows() { 0.0 } else { zoom };
        Self { batches, sim, shot, region, zoom, team: 0 }
    }

    /// The team of an entity, or of what it rides on.
    fn team_of(&self, entity: Entity) -> u16 {
        let owner = self.sim.parent(entity).unwrap_or(entity);
        let of_target = self.sim.world().get::<&Target>(owner).ok().map(|target| target.team);
        of_target.or_else(|| Some(self.sim.submarine(owner)?.team)).unwrap_or(0)
    }

    fn add_submarines(&mut self) {
        let sim = self.sim;
        for submarine in sim.submarines() {
            let Some(pose) = self.shown_pose(submarine.entity, &submarine.pose, 4.0) else {
                continue;
            };
            self.team = self.team_of(submarine.entity);
            if self.add(Shape::Hull, &pose, Vec3::ONE, 4.0) == Detail::Fine {
                let spin = f64::from(submarine.speed.clamp(-1.0, 1.0).round());
                let (sin, cos) = (sim.time() * 9.0 * spin).sin_cos();
                let screw =
                    Pose::at([0.0, 0.0, 3.55]).facing(Vec3::NEG_Z, [sin as f32, cos as f32, 0.0]);
                self.add(Shape::Propeller, &pose.transform_pose(&screw), Vec3::ONE, 0.5);
            }
        }
        for (entity, pose, fin) in &mut sim.world().query::<(Entity, &Pose, &Hydroplane)>() {
            if let Some(pose) = self.shown_pose(entity, pose, fin.span) {
                self.team = self.team_of(entity);
                self.add(Shape::Hydroplane, &pose, vec3(fin.span, 1.0, fin.chord), fin.span);
            }
        }
    }

    fn add_torpedoes(&mut self) {
        let sim = self.sim;
        self.team = 0;
        let mut hardpoints = sim.world().query::<(Entity, &Pose, &Hardpoint)>();
        let loaded = hardpoints.iter().filter(|(_, _, hardpoint)| hardpoint.is_loaded());
        let flying = sim.torpedoes().map(|torpedo| (torpedo.entity, torpedo.pose));
        for (entity, pose) in loaded.map(|(entity, pose, _)| (entity, *pose)).chain(flying) {
            if let Some(pose) = self.shown_pose(entity, &pose, 1.2) {
                self.add(Shape::Torpedo, &pose, Vec3::ONE, 1.2);
            }
        }
        for (entity, pose) in sim.ending_torpedoes(self.shot.fraction) {
            if self.can_see(pose.position, 1.2) && self.shot.inside != Some(entity) {
                self.add(Shape::Torpedo, &pose, Vec3::ONE, 1.2);
            }
        }
    }

    fn add_targets(&mut self) {
        let sim = self.sim;
        let mut targets = sim.world().query::<(Entity, &Pose, &Target, Option<&Velocity>)>();
        for (entity, pose, &Target { radius, team, .. }, velocity) in &mut targets {
            let pose = self.shown_pose(entity, pose, 2.0 * radius);
            let Some(pose) = pose.filter(|_| radius > 0.0 && sim.submarine(entity).is_none())
            else {
                continue;
            };
            self.team = team;
            let course = velocity.map(|velocity| pose.facing(velocity.linear, pose.up()));
            match course.filter(|course| course.up().is_normalized()) {
                Some(course) => self.add(Shape::Drone, &course, Vec3::splat(radius), 2.0 * radius),
                None => self.add(Shape::Mine, &pose, Vec3::splat(radius), 1.3 * radius),
            };
        }
    }

    /// Adds the solids that are not already drawn as a submarine, or as a target that is as large.
    fn add_rocks(&mut self) {
        let sim = self.sim;
        self.team = 0;
        let mut solids = sim.world().query::<(Entity, &Pose, &Solid, Option<&Target>)>();
        for (entity, pose, solid, target) in &mut solids {
            let (shape, scale, cap) = match *solid {
                Solid::Sphere { radius } => (Shape::Boulder, Vec3::splat(radius), None),
                Solid::Box { half_extents } => (Shape::Block, half_extents, None),
                Solid::Capsule { radius, length } => {
                    (Shape::Column, vec3(radius, radius, (0.5 * length).max(1e-3)), Some(radius))
                }
            };
            let reach = scale.length() + cap.unwrap_or(0.0);
            let furthest = match *solid {
                Solid::Sphere { radius } => radius,
                Solid::Box { half_extents } => half_extents.length(),
                Solid::Capsule { radius, length } => radius + 0.5 * length,
            };
            let is_target = target.is_some_and(|target| target.radius >= furthest);
            let pose = self.shown_pose(entity, pose, reach);
            let Some(pose) = pose.filter(|_| !is_target && sim.submarine(entity).is_none()) else {
                continue;
            };
            self.add(shape, &pose, scale, reach);
            if let Some(radius) = cap {
                for end in [-scale.z, scale.z] {
                    let end = pose.transform_pose(&Pose::at([0.0, 0.0, end]));
                    self.add(Shape::Boulder, &end, Vec3::splat(radius), reach);
                }
            }
        }
    }

    fn add_cameras(&mut self) {
        let sim = self.sim;
        let eye = self.shot.view.pose.position;
        for camera in sim.cameras() {
            let pose = sim.pose(camera).and_then(|pose| self.shown_pose(camera, &pose, 1.0));
            let pose = pose.filter(|pose| pose.position.distance(eye) > NEAREST_CAMERA);
            if let Some((pose, Ok(lens))) = pose.map(|pose| (pose, sim.viewpoint(camera, 1.5))) {
                let corner = vec3(1.5 * tan_half_fov(&lens), tan_half_fov(&lens), 1.0).normalize();
                self.add(Shape::Camera, &pose, FRUSTUM_LENGTH * corner, 1.5 * FRUSTUM_LENGTH);
            }
        }
    }

    fn add_ground(&mut self, shape: Shape, ground: Ground, patch: &mut Patch) {
        let coverage = Coverage {
            origin: self.sim.origin(),
            eye: self.shot.view.pose.position,
            range: self.region.reach().min(FURTHEST_GROUND),
            can_see: &|centre, radius| self.can_see(centre, radius),
            is_for_shadows: self.region.is_for_shadows(),
        };
        patch.cover(ground, &coverage);
        if patch.index_count() > 0 {
            self.add(shape, &Pose::at(patch.anchor), Vec3::ONE, f32::INFINITY);
        }
    }

    /// The pose at the shot's instant of an entity that is now at `pose`; `None` if it is not
    /// visible.
    fn shown_pose(&self, entity: Entity, pose: &Pose, radius: f32) -> Option<Pose> {
        let Shot { fraction, inside, .. } = *self.shot;
        let slack = if fraction < 1.0 { STEP_REACH } else { 0.0 };
        let is_ridden = || {
            inside.is_some_and(|ridden| entity == ridden || self.sim.parent(entity) == Some(ridden))
        };
        if !self.can_see(pose.position, radius + slack)
            || !self.region.is_for_shadows() && is_ridden()
        {
            return None;
        }
        if fraction < 1.0 { self.sim.pose_between(entity, fraction).ok() } else { Some(*pose) }
    }

    fn can_see(&self, position: Vec3, radius: f32) -> bool {
        self.region.touches(position - self.shot.view.pose.position, radius)
    }

    fn add(&mut self, shape: Shape, pose: &Pose, scale: Vec3, radius: f32) -> Detail {
        let origin = pose.position - self.shot.view.pose.position;
        let is_small = radius * self.zoom < COARSE_BELOW * origin.length();
        let detail = if is_small { Detail::Coarse } else { Detail::Fine };
        let team_color = match usize::from(self.team) {
            0 => [0; 4],
            team => TEAM_COLORS[(team - 1) % TEAM_COLORS.len()],
        };
        let instance =
            Instance { origin, forward: pose.forward(), up: pose.up(), scale, team_color };
        self.batches[2 * shape as usize + detail as usize].push(instance);
        detail
    }
}
