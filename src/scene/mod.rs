//! Scene files: TOML that describes a simulation, and what happens in it.

mod action;
mod armoury;
mod census;
mod definitions;
mod error;
mod file;
mod group;
mod load;
mod plan;
mod stage;
mod table;
mod text;
mod value;

pub use error::SceneError;
pub use load::Load;
pub use plan::{Estimate, Scene};
pub use stage::Stage;
