//! The terrain: a grid of heights, as two triangles a cell.
//!
//! `grid` holds the heights, and a pyramid of the greatest in ever larger tiles. `facet` finds the
//! triangle under a point, in lanes. `ray` and `ball` find where a path first meets the ground, and
//! pass over each tile that they stay above. `noise` makes heights.

mod ball;
mod facet;
mod grid;
mod noise;
mod ray;
mod shape;

pub(crate) use ball::FacetId;
pub(crate) use facet::Facet;
pub use noise::Noise;
pub use shape::Terrain;
