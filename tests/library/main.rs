//! The library, through its public API.

mod collision;
mod effects;
mod files;
mod gameplay;
mod promises;
mod reference;
mod state;
mod strategies;
mod support;
mod views;
