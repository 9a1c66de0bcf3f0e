//! What each key does.

use wakeline::render::Specular;
use wakeline::{Camera, Follow, Simd, View};

use super::controls::keys::Command;
use super::flight::Flight;
use crate::cli::{Quantity, Threads};
use crate::console::grouped;
use crate::failure::{Failure, Outcome};
use crate::host::IS_BROWSER;
use crate::setup::{self, FRAME};

/// The item after `current`, wrapping to the first.
fn after<T: Copy + PartialEq>(items: impl IntoIterator<Item = T>, current: T) -> T {
    let items: Vec<T> = items.into_iter().collect();
    let next = items.iter().position(|&item| item == current).map_or(0, |index| index + 1);
    items.get(next).or(items.first()).copied().unwrap_or(current)
}

const BLEND_SECONDS: f32 = 1.2;
const SPECULARS: [(Specular, &str); 3] = [
    (Specular::Mixed, "mixed"),
    (Specular::SphereMapped, "sphere-mapped"),
    (Specular::PerVertex, "per vertex"),
];

impl Flight {
    /// Whether a command can do anything in this scene.
    pub fn can_run(&self, command: Command) -> bool {
        let sim = self.stage.sim();
        let stats = self.stage.sim().stats();
        let is_following =
            || self.camera.and_then(|camera| sim.camera(camera)?.get_target()).is_some();
        match command {
            Command::Fire | Command::Lock | Command::Autopilot | Command::MouseSteering => {
                self.player().is_some()
            }
            Command::NextView | Command::NextLaw | Command::ResetCamera => is_following(),
            Command::NextCamera | Command::Insets => stats.cameras > 1,
            Command::RideTorpedo => self.carries(Quantity::Torpedoes),
            Command::Halve(quantity) | Command::Double(quantity) => self.carries(quantity),
            Command::NextSpecular => self.look.specular != Specular::Off,
            Command::NextThreadCount => !IS_BROWSER,
            _ => true,
        }
    }

    /// Runs a command. A failure is shown on screen, and the demo goes on.
    pub fn run_command(&mut self, command: Command) -> Outcome {
        let no_player = || Failure::running("this scene has no submarine with pilot = \"player\"");
        match command {
            Command::Fire => self.fire(self.player().ok_or_else(no_player)?)?,
            Command::Lock => self.toggle_lock(self.player().ok_or_else(no_player)?)?,
            Command::Autopilot => {
                let player = self.player().ok_or_else(no_player)?;
                let sim = self.stage.sim_mut();
                let engages = sim.submarine(player).is_some_and(|state| !state.autopilot);
                sim.set_autopilot(player, engages)?;
                self.announce(if engages { "autopilot on" } else { "autopilot off" });
            }
            Command::MouseSteering => {
                self.input.steers_by_mouse ^= true;
                self.announce(if self.input.steers_by_mouse {
                    "steering by mouse"
                } else {
                    "steering by keys"
                });
            }
            Command::NextView => self.change_camera(|camera| {
                let view = after(View::ALL.iter().copied(), camera.get_view());
                camera.view(view)
            })?,
            Command::NextLaw => self.change_camera(|camera| {
                let follow = after(Follow::ALL.iter().copied(), camera.get_follow());
                camera.follow(follow)
            })?,
            Command::ResetCamera => {
                let camera = self.eye()?;
                self.stage.sim_mut().reset_camera(camera)?;
            }
            Command::NextCamera => self.blend_to_next_camera()?,
            Command::Insets => self.toggle_insets()?,
            Command::RideTorpedo if self.ride.is_some() => self.ride = None,
            Command::RideTorpedo => self.ride_nearest_torpedo()?,
            Command::Halve(quantity) => self.change_count(quantity, |count| count / 2)?,
            Command::Double(quantity) => self.change_count(quantity, |count| (2 * count).max(1))?,
            Command::NextBackEnd => {
                let sim = self.stage.sim_mut();
                sim.set_simd(after(Simd::available(), sim.simd()))?;
            }
            Command::NextThreadCount => {
                let threads = self.pool.current_num_threads();
                let most = Threads::Max.count();
                self.pool = setup::pool(Threads::Exactly(if threads >= most {
                    1
                } else {
                    most.min(2 * threads)
                }))?;
            }
            Command::NextSpecular if self.look.specular == Specular::Off => {}
            Command::NextSpecular => {
                let current = SPECULARS.into_iter().find(|known| known.0 == self.look.specular);
                let (specular, name) = after(SPECULARS, current.unwrap_or(SPECULARS[0]));
                self.look.specular = specular;
                self.announce(format!("specular: {name}"));
            }
            Command::Antialiasing => self.look.antialiasing ^= true,
            Command::Restart => self.restart()?,
            Command::NextScene => self.next_built_in_scene()?,
            Command::Pause => self.is_paused ^= true,
            Command::SingleStep => {
                self.is_paused = true;
                self.step(FRAME)?;
            }
            Command::Help => self.shows_keys ^= true,
            // The frame loop handles these.
            Command::Screenshot | Command::Quit => {}
        }
        Ok(())
    }

    /// Switches to the next camera, which starts from this one's picture and blends to its own.
    fn blend_to_next_camera(&mut self) -> Outcome {
        let camera = self.eye()?;
        let sim = self.stage.sim_mut();
        let next = after(sim.cameras(), camera);
        // A blend goes by simulated time, so a paused scene gets a cut.
        if next != camera && !self.is_paused {
            sim.blend_camera(next, camera, 0.0)?;
            sim.blend_camera(next, next, BLEND_SECONDS)?;
        }
        self.camera = Some(next);
        self.ride = None;
        Ok(())
    }

    fn change_camera(&mut self, change: impl Fn(Camera) -> Camera) -> Outcome {
        let camera = self.eye()?;
        let sim = self.stage.sim_mut();
        self.ride = None;
        Ok(sim
            .camera(camera)
            .cloned()
            .map_or(Ok(()), |settings| sim.set_camera(camera, change(settings)))?)
    }

    fn ride_nearest_torpedo(&mut self) -> Outcome {
        let camera = self.eye()?;
        let sim = self.stage.sim();
        let eye = sim.pose(camera).unwrap_or_default().position;
        let nearest =
            sim.torpedoes().min_by_key(|torpedo| torpedo.pose.position.distance(eye) as u64);
        self.ride =
            Some(nearest.ok_or_else(|| Failure::running("no torpedo is in flight"))?.entity);
        Ok(())
    }

    fn change_count(&mut self, quantity: Quantity, change: fn(usize) -> usize) -> Outcome {
        let load = self.stage.load();
        let stats = self.stage.sim().stats();
        let counts = [
            load.bubbles.unwrap_or(stats.bubbles.alive),
            load.torpedoes.unwrap_or(stats.torpedoes),
            load.cameras.unwrap_or(stats.cameras),
        ];
        // Doubling from a handful of bubbles would take many presses to show anything.
        let least = if quantity == Quantity::Bubbles { 500 } else { 0 };
        let count = change(counts[quantity as usize].max(least));
        let load = quantity.set(load, count);
        self.scene.check(load, self.args.packing())?;
        self.stage.set_load(load)?;
        self.announce(format!("holding {} {}", grouped(count), quantity.name()));
        Ok(())
    }
}
