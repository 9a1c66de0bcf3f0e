//! The components that the simulation reads from, or keeps in, the hecs world. [`Pose`](crate::Pose)
//! has its own file.

use glam::{Vec3, Vec3A};
use hecs::Entity;
use smallvec::SmallVec;

/// Moves an entity's [`Pose`](crate::Pose) at a constant velocity. It is ignored on submarines,
/// torpedoes, cameras and attachments, which move by their own rules.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Velocity {
    /// In m/s, in world axes.
    pub linear: Vec3,
    /// What rounding took from the last move. Adding it back keeps the path the same at any step.
    pub(crate) residual: Vec3A,
}

impl Velocity {
    /// A velocity in m/s.
    pub fn new(linear: impl Into<Vec3>) -> Self {
        Self { linear: linear.into(), residual: Vec3A::ZERO }
    }
}

/// Makes an entity with a [`Pose`](crate::Pose) a sphere that torpedoes hit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Target {
    /// In metres. Torpedoes pass through a target of radius 0.
    pub radius: f32,
}

impl Target {
    /// A sphere with this radius in metres.
    pub fn new(radius: f32) -> Self {
        Self { radius }
    }
}

/// On each of a submarine's hardpoints, for renderers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hardpoint {
    pub(crate) is_loaded: bool,
}

impl Hardpoint {
    /// Whether a torpedo rides here now.
    pub fn is_loaded(&self) -> bool {
        self.is_loaded
    }
}

/// On each of a submarine's fins, for renderers. The fin is centred on its pose and spans its
/// right axis, about which the stick turns it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hydroplane {
    /// From tip to tip, in metres.
    pub span: f32,
    /// From leading to trailing edge, in metres.
    pub chord: f32,
}

// Markers of the entities that have a slot in a store. Users cannot make them, so an entity that
// lacks its marker has been despawned, or its value reused after `World::clear`.
pub(crate) struct IsTorpedo;
pub(crate) struct IsSubmarine;
pub(crate) struct IsCamera;
pub(crate) struct IsEmitter;
pub(crate) struct IsAttached;

/// The emitters and attachments on an entity. Some may have left since.
#[derive(Default)]
pub(crate) struct Children(pub SmallVec<[Entity; 2]>);
