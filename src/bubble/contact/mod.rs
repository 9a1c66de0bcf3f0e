//! Keeping bubbles from crossing solids and the ground, which are together called walls.
//!
//! A bubble is first moved through an interval as if there were no walls. `block` then settles the common
//! cases in lanes: a bubble that met nothing, one that slides on a single wall, and one that is stuck to a
//! still one. Any other goes to `single`, which follows it from wall to wall (`search`), and bounces it at
//! the instant of contact (`flight`).

pub(super) mod block;
pub(super) mod candidates;
pub(super) mod flight;
mod ground;
mod search;
pub(super) mod single;
pub(super) mod walls;
