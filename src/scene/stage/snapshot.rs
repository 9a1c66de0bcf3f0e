//! Snapshots of a stage: the simulation's, with how far the scene has got.

use std::sync::Arc;

use super::{Progress, Stage};
use crate::error::{Result, require};
use crate::scene::group::Template;
use crate::scene::plan::Scene;
use crate::sim::Snapshot;
use crate::state::State;

/// A copy of a [`Stage`]: a [`Snapshot`] of its simulation, with its names, its held counts and the
/// actions still to come. Keep it and fill it again, and it reuses its memory.
///
/// Needs the feature `scene`.
#[derive(Default)]
pub struct StageSnapshot {
    sim: Snapshot,
    scene: Option<Arc<Scene>>,
    progress: Progress,
}

impl Clone for StageSnapshot {
    fn clone(&self) -> Self {
        let Self { sim, scene, progress } = self;
        Self { sim: sim.clone(), scene: scene.clone(), progress: progress.duplicate() }
    }
}

impl std::fmt::Debug for StageSnapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("StageSnapshot").field("sim", &self.sim).finish_non_exhaustive()
    }
}

impl StageSnapshot {
    /// One that holds nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The simulation's part, with its time, checksums and differences.
    pub fn sim(&self) -> &Snapshot {
        &self.sim
    }
}

impl Stage {
    /// As [`Sim::snapshot`](crate::Sim::snapshot).
    pub fn snapshot(&self, snapshot: &mut StageSnapshot) -> Result<()> {
        self.sim.snapshot(&mut snapshot.sim).map(|()| self.copy_progress(snapshot))
    }

    /// As [`Sim::snapshot_gameplay`](crate::Sim::snapshot_gameplay). A replay passes over the actions
    /// on cameras and emitters, which have had them.
    pub fn snapshot_gameplay(&self, snapshot: &mut StageSnapshot) -> Result<()> {
        self.sim.snapshot_gameplay(&mut snapshot.sim).map(|()| self.copy_progress(snapshot))
    }

    fn copy_progress(&self, snapshot: &mut StageSnapshot) {
        snapshot.scene = Some(Arc::clone(&self.scene));
        snapshot.progress.copy_from(&self.progress);
    }

    /// As [`Sim::restore`](crate::Sim::restore). A snapshot of gameplay must be of the same scene.
    pub fn restore(&mut self, snapshot: &StageSnapshot) -> Result<()> {
        let scene = Arc::clone(snapshot.scene.as_ref().unwrap_or(&self.scene));
        let is_same = Arc::ptr_eq(&scene, &self.scene) || scene.source == self.scene.source;
        require(snapshot.sim.is_whole() || is_same, "snapshot", "is of another scene")?;
        self.sim.restore(&snapshot.sim)?;
        if snapshot.sim.is_whole() {
            self.progress.copy_from(&snapshot.progress);
        } else {
            self.restore_gameplay_progress(&snapshot.progress);
        }
        self.scene = scene;
        Ok(())
    }

    fn restore_gameplay_progress(&mut self, from: &Progress) {
        let Progress { load, members, next_action, steps, resupply } = &mut self.progress;
        load.torpedoes = from.load.torpedoes;
        *next_action = from.next_action;
        *steps = from.steps;
        resupply.copy_from(&from.resupply);
        for ((members, from), group) in
            members.iter_mut().zip(&from.members).zip(&self.scene.groups)
        {
            if !matches!(group.kind, Template::Camera(_)) {
                members.clone_from(from);
            }
        }
    }
}
