//! Starting a scene: at first, again, when its file is saved, or in place of another.

use std::path::Path;

use wakeline::{Load, Scene};

use super::flight::Flight;
use super::upcoming::{Upcoming, opening_time};
use super::watch::Watch;
use crate::cli::Quantity;
use crate::failure::Outcome;
use crate::setup::{self, FRAME, NamedScene};
use crate::{console, eye};

impl Flight {
    /// Brings the stage that the flight was made with to where the demo opens.
    pub fn begin(&mut self) -> Outcome {
        let time = opening_time(&self.scene, self.stage.load(), self.args.from);
        self.pool.install(|| self.scene.run_up(&mut self.stage, time, FRAME))?;
        if self.scene.path.is_some() && self.args.from.is_none() {
            self.scene.warn_of_actions_before(self.stage.sim().time());
        }
        self.take_the_helm()
    }

    /// With the counts that are being held now.
    pub fn restart(&mut self) -> Outcome {
        self.start(self.scene.clone(), self.stage.load(), Some("restarted"))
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
        self.start(scene, self.args.scene.load(), Some("reloaded"))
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
        let watch = scene.path.as_deref().map(Watch::new);
        self.start(scene, load, None)?;
        (self.watch, self.error) = (watch, None);
        Ok(())
    }

    /// The old scene stays until the new one has warmed up, and for good if that fails.
    pub fn start(
        &mut self,
        scene: NamedScene,
        load: Load,
        notice: Option<&'static str>,
    ) -> Outcome {
        let simd = self.stage.sim().simd();
        self.upcoming = Some(Upcoming::new(scene, load, self.args.from, simd, &self.pool, notice)?);
        self.warm_up_upcoming()
    }

    pub fn warm_up_upcoming(&mut self) -> Outcome {
        let Some(mut upcoming) = self.upcoming.take() else { return Ok(()) };
        if self.pool.install(|| upcoming.warm_up())? {
            return self.change_to(upcoming);
        }
        self.upcoming = Some(upcoming);
        Ok(())
    }

    /// When the same scene starts again, the camera in use stays so if it still has one of that name.
    fn change_to(&mut self, Upcoming { scene, stage, notice, .. }: Upcoming) -> Outcome {
        let is_same = (&scene.name, &scene.path) == (&self.scene.name, &self.scene.path);
        let kept = self.named.take().filter(|_| is_same).and_then(|(_, name)| stage.entity(&name));
        (self.scene, self.stage) = (scene, stage);
        if let Some(notice) = notice {
            self.announce(notice);
        }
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
        self.quantities = self.scene.quantities(self.stage.load());
        self.eye().map(drop)
    }
}
