//! Solids: their shapes, and how far a point or a path is from one.

use glam::Vec3;
use hecs::Entity;

use super::motion::{LARGEST_STRAIGHT_TURN, RigidMotion};
use super::touch::{Ball, Surface, Touch};
use crate::error::{Result, check_range};
use crate::lanes::{Aabb, Float, Frame, V3};
use crate::limits::MAX_DISTANCE;
use crate::pose::Pose;
use crate::state::{State, Visitor, copied_by_clone};

/// Makes an entity with a [`Pose`] an obstacle, centred on that pose and turned with it. Torpedoes hit
/// it, hulls and bubbles slide along it, and cameras can keep clear of it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Solid {
    /// A ball.
    Sphere {
        /// In metres.
        radius: f32,
    },
    /// A cylinder along the entity's forward, with round ends.
    Capsule {
        /// In metres.
        radius: f32,
        /// Between the centres of its ends, in metres.
        length: f32,
    },
    /// A box on the entity's axes.
    Box {
        /// From its centre to its faces, in metres.
        half_extents: Vec3,
    },
}

impl State for Solid {
    copied_by_clone!();

    fn walk(&self, visitor: &mut dyn Visitor) {
        visitor.field("core", &self.core());
        visitor.field("rounding", &self.rounding());
    }
}

impl Solid {
    /// Every shape is the set of points within some distance of a box. These are that box's half
    /// extents.
    fn core(&self) -> Vec3 {
        match *self {
            Self::Sphere { .. } => Vec3::ZERO,
            Self::Capsule { length, .. } => Vec3::new(0.0, 0.0, length / 2.0),
            Self::Box { half_extents } => half_extents,
        }
    }

    /// The distance from the [`core`](Self::core) to the surface.
    fn rounding(&self) -> f32 {
        match *self {
            Self::Sphere { radius } | Self::Capsule { radius, .. } => radius,
            Self::Box { .. } => 0.0,
        }
    }

    /// The radius of the largest ball around the centre that fits inside.
    pub(crate) fn inner_radius(&self) -> f32 {
        self.core().min_element() + self.rounding()
    }

    pub(crate) fn is_usable(&self) -> bool {
        let sizes = self.core().extend(self.rounding()).to_array();
        sizes.iter().all(|size| (0.0..=MAX_DISTANCE).contains(size))
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let sizes = match *self {
            Self::Sphere { radius } => [radius; 3],
            Self::Capsule { radius, length } => [radius, length, length],
            Self::Box { half_extents } => half_extents.to_array(),
        };
        sizes.into_iter().try_for_each(|size| check_range("solid", size, 0.0, MAX_DISTANCE))
    }
}

/// A solid, at its pose at the end of its motion.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlacedSolid {
    pub entity: Entity,
    /// The top of the solid's chain of parents, which is its own entity if it rides on nothing.
    pub root: Entity,
    /// Breaks ties between solids.
    pub seniority: u64,
    pub pose: Pose,
    pub motion: RigidMotion,
    /// The solid is the points within `rounding` of a box with these half extents.
    pub core: Vec3,
    pub rounding: f32,
}

impl PlacedSolid {
    /// A solid that has not moved, and rides on nothing.
    pub fn new(entity: Entity, solid: &Solid, pose: Pose, seniority: u64) -> Self {
        let core = solid.core();
        let rounding = solid.rounding();
        let motion = RigidMotion::default();
        Self { entity, root: entity, seniority, pose, motion, core, rounding }
    }

    /// Whether this is `solid` at `pose`.
    #[inline]
    pub fn is(&self, solid: &Solid, pose: &Pose) -> bool {
        self.pose == *pose && self.core == solid.core() && self.rounding == solid.rounding()
    }

    /// The solid from one fraction of its motion to another, which may be earlier.
    pub fn during(&self, from: f32, to: f32) -> Self {
        if self.motion.is_still() {
            return *self;
        }
        let pose = self.motion.rewind(&self.pose, 1.0 - to);
        Self { pose, motion: self.motion.during(from, to), ..*self }
    }

    /// The radius of a ball around the centre that holds the solid.
    pub fn bounding_radius(&self) -> f32 {
        V3::from(self.core).length() + self.rounding
    }

    /// The radius of the largest ball that fits inside.
    pub fn inner_radius(&self) -> f32 {
        self.core.min_element() + self.rounding
    }

    /// A box that holds the solid throughout its motion, with a margin for rounding.
    pub fn bounds(&self) -> Aabb {
        let Self { pose, motion, core, .. } = self;
        let turned =
            pose.right().abs() * core.x + pose.up.abs() * core.y + pose.forward.abs() * core.z;
        let swing = motion.longest_swing(pose.position, self.bounding_radius());
        let half = turned + self.rounding + swing;
        let margin = 4e-3 + 1e-5 * (pose.position.abs() + half + motion.shift.abs()).max_element();
        let end = Aabb::around(pose.position, half + margin);
        end.union(end.translated(-motion.shift))
    }

    /// Boxes that together hold the solid. One box would fit a long, slanting solid badly.
    pub fn pieces(&self) -> impl Iterator<Item = Aabb> + use<> {
        const MOST_PIECES: f32 = 16.0;
        let whole = self.bounds();
        let longest = self.core.max_position();
        let mut across = self.core;
        across[longest] = 0.0;
        let thickness = across.max_element() + self.rounding;
        let size = whole.max - whole.min;
        let middle_side = size.element_sum() - size.max_element() - size.min_element();
        let wanted = if self.motion.is_still() { middle_side / (8.0 * thickness) } else { 1.0 };
        let count = wanted.clamp(1.0, MOST_PIECES) as u32;
        let mut piece = *self;
        piece.core[longest] /= count as f32;
        let centre = self.pose;
        (0..count).map(move |index| {
            if count == 1 {
                return whole;
            }
            let mut offset = Vec3::ZERO;
            offset[longest] = piece.core[longest] * ((2 * index + 1) as f32 - count as f32);
            piece.pose.position = centre.transform_point(offset);
            piece.bounds()
        })
    }

    #[inline(always)]
    fn frame<F: Float>(&self, any: F) -> Frame<F> {
        Frame { forward: V3::like(any, self.pose.forward), up: V3::like(any, self.pose.up) }
    }

    /// A vector in the solid's axes.
    #[inline(always)]
    fn to_local<F: Float>(self, vector: V3<F>) -> V3<F> {
        let frame = self.frame(vector.x);
        V3::new(vector.dot(frame.right()), vector.dot(frame.up), -vector.dot(frame.forward))
    }

    #[inline(always)]
    pub fn surface<F: Float>(&self, point: V3<F>) -> Surface<F> {
        let offset = point - V3::like(point.x, self.pose.position);
        if self.core == Vec3::ZERO {
            let length = offset.length();
            let outward = offset * length.at_least(1e-10).recip();
            let normal = outward.when(length.above(1e-10), V3::like(length, self.pose.up));
            return Surface { distance: length - self.rounding, normal };
        }
        let local = self.local_surface(self.to_local(offset));
        Surface { normal: self.frame(point.x).rotate(local.normal), ..local }
    }

    #[inline(always)]
    fn local_surface<F: Float>(&self, local: V3<F>) -> Surface<F> {
        let zero = local.x.constant(0.0);
        let one = local.x.constant(1.0);
        let beyond =
            V3::new(local.x.abs(), local.y.abs(), local.z.abs()) - V3::like(zero, self.core);
        let outside = beyond.max(V3::new(zero, zero, zero));
        let deepest = beyond.x.max(beyond.y).max(beyond.z);

        // From inside the core the way out is through the nearest face; from a centre, it is up.
        let is_y = deepest.le(beyond.y);
        let is_x = deepest.le(beyond.x) & !is_y;
        let face = V3::new(one.when(is_x, zero), one.when(is_y, zero), zero.when(is_x | is_y, one));
        let out = outside.normalize_or(1e-20, face);
        let normal = V3::new(
            (-out.x).when(local.x.below(0.0), out.x),
            (-out.y).when(local.y.below(0.0), out.y),
            (-out.z).when(local.z.below(0.0), out.z),
        );
        Surface { distance: outside.length() + deepest.at_most(0.0) - self.rounding, normal }
    }

    /// A gap near `point` that rounding cannot close, in metres.
    #[inline(always)]
    pub fn skin<F: Float>(&self, point: V3<F>) -> F {
        (point.magnitude() + self.pose.position.abs().max_element()) * 1e-6 + 2e-5
    }

    /// The first touch of a ball that moves from `start` by up to `limit` times `path`, with the solid
    /// standing at its pose.
    pub fn cast(&self, start: V3<f32>, path: V3<f32>, limit: f32, width: f32) -> Option<Touch> {
        let ball = Ball {
            start: self.to_local(start - self.pose.position.into()),
            path: self.to_local(path),
            limit,
            width,
            tolerance: 0.5 * self.skin(start),
        };
        let Touch { at, surface, .. } = ball.first_touch(|local| self.local_surface(local))?;
        let normal = self.pose.frame().rotate(surface.normal);
        Some(Touch { at, centre: start + path * at, surface: Surface { normal, ..surface } })
    }

    /// The first touch of a ball that moves from `start` to `end` in the last `share` of the solid's
    /// motion. The touch is given as it is once carried to the end of that motion.
    pub fn sweep(&self, start: V3<f32>, end: V3<f32>, share: f32, width: f32) -> Option<Touch> {
        const MOST_PARTS: u32 = 1024;
        let parts =
            ((self.motion.angle * share / LARGEST_STRAIGHT_TURN) as u32).min(MOST_PARTS) + 1;
        let mut from = self.motion.carry(start, share);
        for part in 1..=parts {
            let done = part as f32 / parts as f32;
            let to = match part == parts {
                true => end,
                false => self.motion.carry(start.lerp(end, done), share * (1.0 - done)),
            };
            if let Some(touch) = self.cast(from, to - from, 1.0, width) {
                return Some(Touch { at: ((part - 1) as f32 + touch.at) / parts as f32, ..touch });
            }
            from = to;
        }
        None
    }

    /// How far a point inside must go along a unit vector to be outside. It may say too far.
    pub(super) fn distance_out(&self, point: Vec3, direction: Vec3) -> f32 {
        let local = Vec3::from(self.to_local(V3::from(point - self.pose.position)));
        let along = Vec3::from(self.to_local(V3::from(direction)));
        let room = self.core + self.rounding - local * along.signum();
        (room / along.abs().max(Vec3::splat(1e-20))).min_element()
    }
}
