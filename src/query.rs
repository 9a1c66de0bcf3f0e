//! The questions that can be asked about solids, targets and the ground, and their answers.

use std::fmt;

use glam::Vec3;
use hecs::Entity;

use crate::error::{Result, check_range, check_vector, require};
use crate::lanes::V3;
use crate::limits::MAX_DISTANCE;

/// A ray, or a sphere that moves in a straight line. See [`Sim::cast`](crate::Sim::cast).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cast {
    pub(crate) origin: Vec3,
    pub(crate) direction: Vec3,
    pub(crate) range: f32,
    pub(crate) radius: f32,
    pub(crate) ignored: Option<Entity>,
}

impl Cast {
    /// A ray that goes `range` metres, which may be infinite. `direction` need not be a unit vector.
    pub fn ray(origin: impl Into<Vec3>, direction: impl Into<Vec3>, range: f32) -> Self {
        let direction = direction.into();
        // Scaling first keeps very long and very short vectors from overflowing.
        let scaled = V3::from(direction / direction.abs().max_element());
        let direction = scaled.normalize_or(0.5, Vec3::NAN.into()).into();
        Self { origin: origin.into(), direction, range, radius: 0.0, ignored: None }
    }

    /// A ray from one point to another, as for a line of sight.
    pub fn between(from: impl Into<Vec3>, to: impl Into<Vec3>) -> Self {
        let from = from.into();
        let path = to.into() - from;
        Self::ray(
            from,
            if path == Vec3::ZERO { Vec3::NEG_Y } else { path },
            V3::from(path).length(),
        )
    }

    /// Makes it a sphere with this radius in metres.
    #[must_use]
    pub fn radius(self, radius: f32) -> Self {
        Self { radius, ..self }
    }

    /// Passes through an entity and all that rides on it, such as the hull that the cast starts in.
    #[must_use]
    pub fn ignoring(self, entity: Entity) -> Self {
        Self { ignored: Some(entity), ..self }
    }

    #[inline]
    pub(crate) fn validate(&self) -> Result<()> {
        check_vector("origin", self.origin, MAX_DISTANCE)?;
        require(self.direction.is_finite(), "direction", "must be finite and not zero")?;
        check_range("range", self.range, 0.0, f32::INFINITY)?;
        check_range("radius", self.radius, 0.0, MAX_DISTANCE)
    }
}

/// A sphere to look within. See [`Sim::overlap`](crate::Sim::overlap).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overlap {
    pub(crate) centre: Vec3,
    pub(crate) radius: f32,
    pub(crate) ignored: Option<Entity>,
}

impl Overlap {
    /// A sphere with this radius in metres.
    pub fn sphere(centre: impl Into<Vec3>, radius: f32) -> Self {
        Self { centre: centre.into(), radius, ignored: None }
    }

    /// Leaves out an entity and all that rides on it.
    #[must_use]
    pub fn ignoring(self, entity: Entity) -> Self {
        Self { ignored: Some(entity), ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        check_vector("centre", self.centre, MAX_DISTANCE)?;
        check_range("radius", self.radius, 0.0, MAX_DISTANCE)
    }
}

/// What a cast or an overlap can find. The default is everything.
#[derive(Clone, Copy)]
pub struct Filter<'a> {
    pub(crate) solids: bool,
    pub(crate) targets: bool,
    pub(crate) ground: bool,
    pub(crate) team: u16,
    pub(crate) test: Option<&'a (dyn Fn(Entity) -> bool + Sync)>,
}

impl Default for Filter<'_> {
    fn default() -> Self {
        Self::ALL
    }
}

impl<'a> Filter<'a> {
    /// Every solid and target, and the ground.
    pub const ALL: Self = Self { solids: true, targets: true, ground: true, team: 0, test: None };

    /// Whether a [`Solid`](crate::Solid) counts.
    #[must_use]
    pub fn solids(self, solids: bool) -> Self {
        Self { solids, ..self }
    }

    /// Whether the sphere of a [`Target`](crate::Target) counts. One of radius 0 never does.
    #[must_use]
    pub fn targets(self, targets: bool) -> Self {
        Self { targets, ..self }
    }

    /// Whether the [`Terrain`](crate::Terrain) and the seabed count.
    #[must_use]
    pub fn ground(self, ground: bool) -> Self {
        Self { ground, ..self }
    }

    /// Passes over the targets of a team, as its seekers do. 0 is no team.
    #[must_use]
    pub fn except_team(self, team: u16) -> Self {
        Self { team, ..self }
    }

    /// Passes over the entities for which `test` is false. It may be called in any order, on any thread, and
    /// for entities that turn out not to be in the way.
    #[must_use]
    pub fn only(self, test: &'a (dyn Fn(Entity) -> bool + Sync)) -> Self {
        Self { test: Some(test), ..self }
    }
}

impl fmt::Debug for Filter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Filter");
        fields
            .field("solids", &self.solids)
            .field("targets", &self.targets)
            .field("ground", &self.ground);
        fields.field("except_team", &self.team).finish_non_exhaustive()
    }
}

/// What kind of thing a [`Hit`] is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum HitKind {
    /// An entity's [`Solid`](crate::Solid).
    Solid,
    /// The sphere of an entity's [`Target`](crate::Target).
    Target,
    /// The [`Terrain`](crate::Terrain) or the seabed.
    Ground,
}

/// Something that a cast or an overlap has found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// `None` for the ground.
    pub entity: Option<Entity>,
    /// What kind of thing it is.
    pub kind: HitKind,
    /// In metres. For a cast, how far it went: 0 if it starts inside. For an overlap, from the centre to
    /// the surface: negative if the centre is inside.
    pub distance: f32,
    /// The point on its surface.
    pub point: Vec3,
    /// The unit vector out of it there.
    pub normal: Vec3,
}
