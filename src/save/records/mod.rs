//! What a saved file holds, in the user's terms.
//!
//! The names of these fields are their names in files. A change to any record needs a new format number,
//! and a reader for the old one. `layout` alone may change freely.

mod births;
mod bubbles;
mod cameras;
mod effects;
mod gameplay;
mod layout;
mod values;
mod world;

pub(crate) use super::codec::{Bytes, Words};
pub(crate) use births::*;
pub(crate) use bubbles::*;
pub(crate) use cameras::*;
pub(crate) use effects::*;
pub(crate) use gameplay::*;
pub(crate) use layout::*;
pub(super) use values::ValidateSaved;
pub(crate) use world::*;

use hecs::Entity;

use super::codec::records;

records! {
    /// A whole saved run.
    struct Run {
        world: WorldRecord,
        gameplay: GameplayRecord,
        visuals: VisualClockRecord,
        bubbles: BubblesRecord,
        cameras: CamerasRecord,
        /// `None` for a simulation with no scene.
        stage: Option<StageRecord>,
    }

    /// The clock of bubbles and cameras.
    struct VisualClockRecord {
        time: f64,
        /// The seconds that gameplay must replay before they move again.
        replay_left: f64,
        /// The emitters and fields whose paths start afresh at the next step.
        restarting: Vec<Entity>,
    }

    struct StageRecord {
        /// The text of the scene file.
        scene: String,
        held_bubbles: Option<usize>,
        held_torpedoes: Option<usize>,
        held_cameras: Option<usize>,
        held_seed: Option<u64>,
        /// The copies of each table of the scene.
        members: Vec<Vec<Entity>>,
        actions_done: usize,
        steps: u64,
        seed: u64,
        has_trails: bool,
        /// The submarines that supply a held count of torpedoes.
        suppliers: Vec<Entity>,
        /// The torpedoes that the stage has launched.
        launched: u64,
        salvo_members: Vec<SalvoMemberRecord>,
    }

    /// Which copy of which table of the scene a torpedo is.
    struct SalvoMemberRecord {
        torpedo: Entity,
        table: u32,
        copy: u32,
    }
}
