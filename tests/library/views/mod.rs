//! Cameras.

mod cameras;
mod directing;
mod orbits;
mod output;
