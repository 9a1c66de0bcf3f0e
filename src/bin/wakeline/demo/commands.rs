//! What each key does.

use wakeline::render::Specular;
use wakeline::{Follow, Simd, View};

use super::controls::keys::Command;
use super::flight::{Flight, Sheet};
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

/// Doubling from a handful of bubbles would take many presses to show anything.
const FEWEST_DOUBLED_BUBBLES: usize = 500;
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
            Command::Fire
            | Command::Lock
            | Command::Autopilot
            | Command::Level
            | Command::Faster
            | Command::Slower => self.player().is_some(),
            Command::MouseSteering => self.player().is_some() && !self.is_by_touch,
            Command::NextView | Command::NextLaw | Command::ResetCamera => is_following(),
            Command::NextCamera | Command::Insets => stats.cameras > 1,
            Command::RideTorpedo => self.carries(Quantity::Torpedoes),
            Command::Halve(quantity) | Command::Double(quantity) => self.carries(quantity),
            Command::NextSpecular => self.look.specular != Specular::Off,
            Command::Quit => !self.is_by_touch,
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
            Command::Level => self.input.is_levelling = true,
            Command::Faster => self.input.nudge_throttle(1.0),
            Command::Slower => self.input.nudge_throttle(-1.0),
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
            Command::NextCamera => {
                let camera = self.eye()?;
                self.blend_to(after(self.stage.sim().cameras(), camera))?;
            }
            Command::Insets => self.toggle_insets()?,
            Command::RideTorpedo if self.ride.is_some() => self.ride = None,
            Command::RideTorpedo => self.board_torpedo()?,
            Command::Halve(quantity) => {
                // The picture needs a camera, and one that the demo added would spoil the count.
                let least = usize::from(quantity == Quantity::Cameras);
                self.hold(quantity, (self.count_of(quantity) / 2).max(least))?;
            }
            Command::Double(Quantity::Bubbles) => {
                let count = self.count_of(Quantity::Bubbles).max(FEWEST_DOUBLED_BUBBLES);
                self.hold(Quantity::Bubbles, 2 * count)?;
            }
            Command::Double(quantity) => {
                self.hold(quantity, (2 * self.count_of(quantity)).max(1))?
            }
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
            Command::Help => self.sheet = self.sheet.toggled(Sheet::Keys),
            Command::Figures => self.sheet = self.sheet.toggled(Sheet::Figures),
            // The frame loop handles these.
            Command::Screenshot | Command::Quit => {}
        }
        Ok(())
    }

    /// The count that is held, or else the number that there are.
    fn count_of(&self, quantity: Quantity) -> usize {
        let stats = self.stage.sim().stats();
        let present = [stats.bubbles.alive, stats.torpedoes, stats.cameras];
        quantity.held(self.stage.load()).unwrap_or(present[quantity as usize])
    }

    fn hold(&mut self, quantity: Quantity, count: usize) -> Outcome {
        if !self.carries(quantity) {
            return Err(Failure::running(format!("this scene has no {}", quantity.name())));
        }
        let load = self.scene.holding(self.stage.load(), quantity, count, self.args.packing());
        self.stage.set_load(load.map_err(Failure::running)?)?;
        self.auto_count.is_on &= quantity != Quantity::Bubbles;
        self.announce(format!("holding {} {}", grouped(count), quantity.name()));
        Ok(())
    }
}
