//! Solids: their shapes, and how far a point or a path is from one.

use glam::Vec3;
use hecs::Entity;

use crate::error::{Result, check_range};
use crate::lanes::{Float, Frame, V3};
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

/// A solid, at its pose at the end of a substep.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlacedSolid {
    pub entity: Entity,
    /// The top of the solid's chain of parents, which is its own entity if it rides on nothing.
    pub root: Entity,
    /// Breaks ties between solids.
    pub seniority: u64,
    pub pose: Pose,
    /// How far the solid moved in the substep.
    pub motion: Vec3,
    /// The solid is the points within `rounding` of a box with these half extents.
    pub core: Vec3,
    pub rounding: f32,
}

/// The nearest part of a solid's surface to a point.
#[derive(Clone, Copy)]
pub(crate) struct Surface<F> {
    /// The signed distance, which is negative inside.
    pub distance: F,
    /// The unit vector outward.
    pub normal: V3<F>,
}

impl PlacedSolid {
    /// A solid that has not moved, and rides on nothing.
    pub fn new(entity: Entity, solid: &Solid, pose: Pose, seniority: u64) -> Self {
        let core = solid.core();
        let rounding = solid.rounding();
        Self { entity, root: entity, seniority, pose, motion: Vec3::ZERO, core, rounding }
    }

    /// The radius of a ball around the centre that holds the solid.
    pub fn bounding_radius(&self) -> f32 {
        V3::from(self.core).length_squared().sqrt() + self.rounding
    }

    #[inline(always)]
    pub fn surface<F: Float>(&self, point: V3<F>) -> Surface<F> {
        let any = point.x;
        let zero = any.constant(0.0);
        let one = any.constant(1.0);
        let frame =
            Frame { forward: V3::like(any, self.pose.forward), up: V3::like(any, self.pose.up) };
        let offset = point - V3::like(any, self.pose.position);
        let local =
            V3::new(offset.dot(frame.right()), offset.dot(frame.up), -offset.dot(frame.forward));
        let beyond =
            V3::new(local.x.abs(), local.y.abs(), local.z.abs()) - V3::like(any, self.core);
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
        let distance = outside.length_squared().sqrt() + deepest.at_most(0.0) - self.rounding;
        Surface { distance, normal: frame.rotate(normal) }
    }

    /// The fraction of `path` at which a ball of radius `width` from `start` first touches the
    /// solid.
    ///
    /// The solid is convex, so it lies wholly behind the plane at its nearest point. Going on to
    /// that plane therefore never passes it, and a path that leads away from the plane misses.
    pub fn first_touch(&self, start: Vec3, path: Vec3, width: f32) -> Option<f32> {
        const MOST_ADVANCES: usize = 32;
        let tolerance = 1e-5 + 2e-7 * (start.abs() + path.abs()).max_element();
        let start = V3::from(start);
        let path = V3::from(path);
        let mut fraction = 0.0;
        for _ in 0..MOST_ADVANCES {
            let Surface { distance, normal } = self.surface(start + path * fraction);
            let gap = distance - width;
            let approach = -normal.dot(path);
            if gap <= tolerance {
                break;
            } else if gap > approach * (1.0 - fraction) {
                return None;
            }
            fraction += gap / approach;
        }
        Some(fraction.min(1.0))
    }
}
