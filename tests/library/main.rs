//! The library, through its public API.

mod bubbles;
mod cameras;
mod held_counts;
mod packing;
mod properties;
mod reference;
mod same_bits;
mod scene_errors;
mod scenes;
mod submarines;
mod support;
mod torpedoes;
mod turbulence;
mod world;
