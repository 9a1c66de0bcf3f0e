//! Cameras.

mod cameras;
mod directing;
