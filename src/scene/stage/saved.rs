//! Saved files of a stage: the simulation's, with the scene and how far it has got.

use std::sync::Arc;

use super::resupply::{Resupply, SalvoMember};
use super::{Progress, Stage};
use crate::error::{Error, Result, check_range, require};
use crate::limits::MAX_SAVED_COUNT;
use crate::save;
use crate::save::records::*;
use crate::scene::load::Load;
use crate::scene::plan::Scene;
use crate::sim::Sim;

impl Stage {
    /// As [`Sim::save`], with the scene itself and the actions still to come.
    ///
    /// Needs the feature `save`.
    pub fn save(&self) -> Result<Vec<u8>> {
        let Progress { load, members, next_action, steps, resupply } = &self.progress;
        let salvo_members =
            resupply.origins.iter().flatten().map(|&SalvoMember { torpedo, group, copy }| {
                SalvoMemberRecord { torpedo, table: group, copy }
            });
        let stage = StageRecord {
            scene: self.scene.source.to_string(),
            held_bubbles: load.bubbles,
            held_torpedoes: load.torpedoes,
            held_cameras: load.cameras,
            held_seed: load.seed,
            members: members.clone(),
            actions_done: *next_action,
            steps: *steps,
            seed: resupply.seed,
            has_trails: resupply.has_trails,
            suppliers: resupply.submarines.clone(),
            launched: resupply.launched,
            salvo_members: salvo_members.collect(),
        };
        save::encode(&Run { stage: Some(stage), ..self.sim.export()? })
    }

    /// The stage in a saved file. It runs in `sim`, which keeps its back end and the components
    /// that you have registered, and loses all else. A file from [`Sim::save`] has an empty scene.
    ///
    /// Needs the feature `save`.
    ///
    /// # Errors
    ///
    /// As for [`Sim::resume`].
    pub fn resume(mut sim: Sim, contents: &[u8]) -> Result<Self> {
        let damaged = |problem: String| Error::BadSave { problem };
        let mut run = save::decode(contents)?;
        let record = run.stage.take();
        // The run holds its own terrain, so the scene's image is not needed.
        let text = record.as_ref().map_or("", |record| &record.scene);
        let scene = Scene::read_text(text, &mut |_| Ok(None))
            .map_err(|error| damaged(format!("holds a scene that cannot be read: {error}")))?;
        let progress =
            record.map(|record| import_progress(record, &scene, run.world.id_limit)).transpose();
        let progress = progress.map_err(|error| damaged(format!("is damaged: {error}")))?;
        sim.import(run)?;
        Ok(Self { sim, scene: Arc::new(scene), progress: progress.unwrap_or_default() })
    }
}

fn import_progress(record: StageRecord, scene: &Scene, id_limit: u32) -> Result<Progress> {
    let StageRecord { members, steps, seed, has_trails, launched, .. } = record;
    require(members.len() == scene.groups.len(), "members", "are not those of its scene")?;
    check_range("steps", steps, 0, MAX_SAVED_COUNT)?;
    check_range("launched", launched, 0, MAX_SAVED_COUNT)?;
    let load = Load {
        bubbles: record.held_bubbles,
        torpedoes: record.held_torpedoes,
        cameras: record.held_cameras,
        seed: record.held_seed,
    };
    load.validate()?;
    let mut resupply = Resupply {
        seed,
        has_trails,
        submarines: record.suppliers,
        launched,
        ..Resupply::default()
    };
    // A torpedo whose id the world no longer has was cleared from it, and can never end.
    for member in record.salvo_members.into_iter().filter(|member| member.torpedo.id() < id_limit) {
        resupply.note(SalvoMember {
            torpedo: member.torpedo,
            group: member.table,
            copy: member.copy,
        });
    }
    Ok(Progress { load, members, next_action: record.actions_done, steps, resupply })
}
