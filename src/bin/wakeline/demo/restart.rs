//! Starting a scene: at first, again, when its file is saved, or in place of another.

use std::path::Path;

use wakeline::{Load, Scene};

use super::flight::Flight;
use super::play::hits::Hits;
use super::tuning::auto_count::AutoCount;
use super::upcoming::{Upcoming, opening_time};
use super::watch::Watch;
use crate::cli::Quantity;
use crate::failure::Outcome;
use crate::setup::{self, FRAME, NamedScene};
use crate::{console, eye, onlooker};

impl Flight {
    /// Runs the initial stage up to the time at which the demo opens.
    pub fn begin(&mut self) -> Outcome {
        let time = opening_time(&self.scene, self.stage.load(), self.args.from);
        self.pool.install(|| self.scene.run_up(&mut self.stage, time, FRAME))?;
        if self.scene.path.is_some() && self.args.from.is_none() {
            self.scene.warn_of_actions_before(self.stage.sim().time());
        }
        self.init_controls()
    }

    /// Restarts the scene with the counts that are being held now.
    pub fn restart(&mut self) -> Outcome {
        self.start(self.scene.clone(), self.chosen_load(), Some("restarted"))
    }

    /// Reloads the scene's file if it has been saved. If it does not load, the old scene keeps
    /// running, with the error on screen.
    pub fn reload_if_saved(&mut self) {
        if self.watch.as_mut().is_some_and(Watch::was_saved) {
            self.error = self.reload().err().map(|failure| {
                console::print_error("warning", failure.message());
                console::escaped(failure.message())
            });
        }
    }

    fn reload(&mut self) -> Outcome {
        let scene = NamedScene::open(&self.args.scene.scene)?;
        // This uses the flags' counts and not the held ones, because the file may have changed its
        // own.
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

        // The new scene gets those of the flags' counts that it can hold.
        let asked = self.args.scene.load();
        let mut load = Load::default().seed(asked.seed);
        let counts = [asked.bubbles, asked.torpedoes, asked.cameras];
        for (quantity, count) in Quantity::ALL.into_iter().zip(counts) {
            let with_it = count.map(|count| quantity.set(load, count));
            load = with_it.filter(|&load| scene.estimate(load).is_ok()).unwrap_or(load);
        }
        let watch = scene.path.as_deref().map(Watch::new);
        self.start(scene, load, None)?;
        self.watch = watch;
        self.error = None;
        Ok(())
    }

    /// Starts a scene. The old one stays until the new one has warmed up, and for good if that
    /// fails.
    pub fn start(
        &mut self,
        scene: NamedScene,
        load: Load,
        notice: Option<&'static str>,
    ) -> Outcome {
        let simd = self.stage.sim().simd();
        let has_auto_count = load.bubbles.is_none() && AutoCount::applies(&scene, &self.args);
        let load = if has_auto_count { load.bubbles(self.auto_count.count) } else { load };
        let upcoming = Upcoming::new(scene, load, &self.args, simd, &self.pool, notice)?;
        self.upcoming = Some(upcoming);
        self.auto_count.is_on = has_auto_count;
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

    /// Switches to a scene that has warmed up. If it is the same scene, the camera in use is kept
    /// by its name.
    fn change_to(&mut self, Upcoming { scene, mut stage, notice, .. }: Upcoming) -> Outcome {
        let is_same = (&scene.name, &scene.path) == (&self.scene.name, &self.scene.path);
        let kept =
            self.camera_name.take().filter(|_| is_same).and_then(|(_, name)| stage.entity(&name));
        let kept = match self.camera {
            Some(camera) if is_same && stage.main_camera().is_none() => {
                onlooker::copy(self.stage.sim(), camera, stage.sim_mut())?
            }
            _ => kept,
        };
        self.scene = scene;
        self.stage = stage;
        self.notice = None;
        if let Some(notice) = notice {
            self.announce(notice);
        }
        let asked = eye::chosen(&mut self.stage, &self.args.view).ok().flatten();
        self.camera = kept.filter(|&camera| self.stage.sim().camera(camera).is_some()).or(asked);
        self.ride = None;
        self.lock = None;
        self.hits = Hits::default();
        self.input.centre_stick();
        self.has_restarted = true;
        self.insets.clear();
        self.init_controls()
    }

    fn init_controls(&mut self) -> Outcome {
        if self.args.autopilot
            && let Some(player) = self.player()
        {
            self.stage.sim_mut().set_autopilot(player, true)?;
        }
        self.quantities = self.scene.quantities(self.stage.load());
        self.eye().map(drop)
    }
}
