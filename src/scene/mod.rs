//! Scene files: TOML that describes a simulation, and what happens in it.

mod action;
mod armoury;
mod census;
mod definitions;
mod error;
mod estimate;
mod file;
mod group;
mod load;
mod open;
mod plan;
mod stage;
mod table;
mod text;
mod value;

pub use error::SceneError;
pub use estimate::Estimate;
pub use load::Load;
pub use plan::Scene;
pub use stage::Stage;
