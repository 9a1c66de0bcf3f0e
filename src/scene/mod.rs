//! Scene files: TOML that describes a simulation, and what happens in it.

mod action;
mod estimate;
mod group;
mod load;
mod plan;
mod read;
mod stage;
mod totals;

pub use estimate::Estimate;
pub use load::Load;
pub use plan::Scene;
pub use read::error::SceneError;
pub use read::keys::SceneKey;
pub use stage::Stage;
pub use stage::snapshot::StageSnapshot;
