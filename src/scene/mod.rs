//! Scene files: TOML that describes a simulation, and what happens in it.

mod action;
mod census;
mod definitions;
mod effects;
mod error;
mod estimate;
mod file;
mod group;
mod load;
mod open;
mod plan;
mod resupply;
mod slip;
mod snapshot;
mod stage;
mod table;
mod text;
mod value;

pub use error::SceneError;
pub use estimate::Estimate;
pub use load::Load;
pub use plan::Scene;
pub use snapshot::StageSnapshot;
pub use stage::Stage;
