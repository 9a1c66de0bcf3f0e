//! Collision: the shapes of solids, and finding what a moving sphere touches or a cone sees.

mod broad_phase;
mod obstacles;
mod solid;

pub(crate) use broad_phase::{BroadPhase, Cells, Cone, QueryHit, SearchStack, Sphere, Sweep};
pub(crate) use obstacles::Obstacles;
pub use solid::Solid;
pub(crate) use solid::{PlacedSolid, Surface};
