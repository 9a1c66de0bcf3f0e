//! The library, through its public API.

mod bubbles;
mod cameras;
mod contacts;
mod directing;
mod emitters;
mod fields;
mod held_counts;
mod hits;
mod homing;
mod motion;
mod packing;
mod promises;
mod properties;
mod random_files;
mod reference;
mod same_bits;
#[cfg(feature = "save")]
mod saved;
mod scene_errors;
mod scenes;
mod snapshots;
mod strategies;
mod submarines;
mod support;
mod torpedoes;
mod turbulence;
mod world;
