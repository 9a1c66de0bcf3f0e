//! Collision: solids and the terrain, and what a moving ball touches among them.
//!
//! Every solid is a rounded box (`solid`), and the terrain is triangles (`terrain`). Both are convex
//! pieces, so one routine finds the first touch on either (`touch`), and a touch gives a plane to slide
//! along (`planes`). A solid's move and turn are taken out by carrying the other party along with it
//! (`motion`). `index` finds the solids near a box or a ray, `broad_phase` the moving spheres near a
//! path, and `obstacles` joins the two for hulls, torpedoes and cameras.

mod broad_phase;
mod escape;
mod index;
mod motion;
mod obstacles;
mod planes;
mod solid;
mod terrain;
mod touch;

pub(crate) use broad_phase::{BroadPhase, Cells, Cone, QueryHit, SearchStack, Sphere, Sweep};
pub(crate) use escape::way_out;
pub(crate) use index::{BoxTree, IndexIdentity, Ray, SolidTree, StillSolids};
pub(crate) use motion::RigidMotion;
pub(crate) use obstacles::Obstacles;
pub(crate) use planes::Planes;
pub(crate) use solid::PlacedSolid;
pub use solid::Solid;
pub(crate) use terrain::{Facet, FacetId};
pub use terrain::{Noise, Terrain};
pub(crate) use touch::{Surface, Touch};
