//! Determinism, snapshots, rollback and saved runs.

#[cfg(feature = "save")]
mod describe;
#[cfg(feature = "save")]
mod fixtures;
mod properties;
mod rollback;
mod same_bits;
#[cfg(feature = "save")]
mod samples;
#[cfg(feature = "save")]
mod saved;
mod shown_once;
mod snapshots;
