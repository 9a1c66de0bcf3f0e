//! Starting a scene: at first, again, when its file is saved, or in place of another.

use std::path::Path;

use wakeline::{Load, Scene, Stage};

use super::flight::Flight;
use super::watch::Watch;
use crate::cli::Quantity;
use crate::failure::Outcome;
use crate::setup::{self, FRAME, NamedScene, Packing};
use crate::{console, eye};

impl Flight {
    /// Brings the stage that the flight was made with to where the demo opens.
    pub fn begin(&mut self) -> Outcome {
        self.pool.install(|| run_in(&self.scene, &mut self.stage, self.args.from))?;
        if self.scene.path.is_some() && self.args.from.is_none() {
            self.scene.warn_of_actions_before(self.stage.sim().time());
        }
        self.take_the_helm()
    }

    /// With the counts that are being held now.
    pub fn restart(&mut self) -> Outcome {
        let stage = self.staged(&self.scene, self.stage.load())?;
        self.change_stage(stage)?;
        self.announce("restarted");
        Ok(())
    }

    /// A file that does not load leaves the old scene running, and its error on screen.
    pub fn reload_if_saved(&mut self) {
        if self.watch.as_mut().is_some_and(Watch::was_saved) {
            self.error = self.reload().err().map(|failure| {
                console::complain("warning", failure.message());
                console::harmless(failure.message())
            });
        }
    }

    fn reload(&mut self) -> Outcome {
        let scene = NamedScene::open(&self.args.scene.scene)?;
        // The flags' counts, and not those that are held: the file may have changed its own.
        let stage = self.staged(&scene, self.args.scene.load())?;
        self.scene = scene;
        self.change_stage(stage)?;
        self.announce("reloaded");
        Ok(())
    }

    /// After the last built-in scene comes the file that the demo was given, if it was given one.
    pub fn next_built_in_scene(&mut self) -> Outcome {
        let given = self.args.scene.scene.as_path();
        let file = setup::built_in(&given.to_string_lossy()).is_none().then_some(given);
        let names: Vec<&Path> =
            Scene::built_in().map(|(name, _)| Path::new(name)).chain(file).collect();
        let current = self.scene.path.as_deref().unwrap_or(Path::new(&self.scene.name));
        let next = names.iter().position(|&name| name == current).map_or(0, |index| index + 1);
        let scene = NamedScene::open(names[next % names.len()])?;

        // Those of the flags' counts that this scene can carry.
        let asked = self.args.scene.load();
        let mut load = Load::default().seed(asked.seed);
        let counts = [asked.bubbles, asked.torpedoes, asked.cameras];
        for (quantity, count) in Quantity::ALL.into_iter().zip(counts) {
            let with_it = count.map(|count| quantity.set(load, count));
            load = with_it.filter(|&load| scene.estimate(load).is_ok()).unwrap_or(load);
        }
        let stage = self.staged(&scene, load)?;
        (self.watch, self.error) = (scene.path.as_deref().map(Watch::new), None);
        (self.scene, self.named) = (scene, None);
        self.change_stage(stage)
    }

    fn staged(&self, scene: &NamedScene, load: Load) -> Outcome<Stage> {
        let mut stage = scene.start(load, self.stage.sim().simd(), Packing::Yes)?;
        self.pool.install(|| run_in(scene, &mut stage, self.args.from))?;
        Ok(stage)
    }

    /// The camera in use stays so if the new stage has one of its name.
    fn change_stage(&mut self, stage: Stage) -> Outcome {
        let kept = self.named.take().and_then(|(_, name)| stage.entity(&name));
        self.stage = stage;
        let asked = eye::chosen(&mut self.stage, &self.args.view).ok().flatten();
        self.camera = kept.filter(|&camera| self.stage.sim().camera(camera).is_some()).or(asked);
        (self.ride, self.lock, self.has_restarted) = (None, None, true);
        self.insets.clear();
        self.take_the_helm()
    }

    fn take_the_helm(&mut self) -> Outcome {
        if let Some(player) = self.player().filter(|_| self.args.autopilot) {
            self.stage.sim_mut().set_autopilot(player, true)?;
        }
        let can_hold_one =
            |&quantity: &Quantity| self.scene.estimate(quantity.set(self.stage.load(), 1)).is_ok();
        self.quantities = Quantity::ALL.into_iter().filter(can_hold_one).collect();
        self.eye().map(drop)
    }
}

/// An author wants to see a file from its first instant. A built-in scene, or a held count of
/// bubbles, is for seeing at full strength.
fn run_in(scene: &NamedScene, stage: &mut Stage, from: Option<f64>) -> Outcome {
    let is_authored = scene.path.is_some() && stage.load().bubbles.is_none();
    scene.run_up(stage, from.or(is_authored.then_some(0.0)), FRAME)
}
