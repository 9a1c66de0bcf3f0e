//! The demo's state: the running scene, and what the user has chosen.

use wakeline::hecs::Entity;
use wakeline::render::Look;
use wakeline::{EventKind, Load, Stage};

use super::clock::{Clock, LONGEST_FRAME, Pace};
use super::controls::input::Input;
use super::play::hits::{EXPLOSION_BUBBLES, Hits};
use super::play::ride::Ride;
use super::tuning::auto_count::AutoCount;
use super::upcoming::Upcoming;
use super::watch::Watch;
use crate::cli::{DemoArgs, Quantity};
use crate::eye::{self, Format};
use crate::failure::Outcome;
use crate::host::{Instant, Pool};
use crate::screen::{Framing, Layer, look_without};
use crate::setup::{self, FRAME, NamedScene};

/// The origin is shifted to a player who has gone this many metres from it.
const FURTHEST: f32 = 2000.0;
/// A finger at full travel turns an orbit as a drag of this many points a second does.
const ORBIT_SPEED: f32 = 250.0;

/// What is open under the line of figures.
#[derive(Clone, Copy, PartialEq)]
pub enum Sheet {
    None,
    Keys,
    Figures,
}

impl Sheet {
    pub fn toggled(self, sheet: Self) -> Self {
        if self == sheet { Self::None } else { sheet }
    }
}

pub struct Flight {
    pub scene: NamedScene,
    pub args: DemoArgs,
    pub stage: Stage,
    /// The scene that is warming up. While there is one, the picture stands still.
    pub upcoming: Option<Upcoming>,
    pub pool: Pool,
    pub clock: Clock,
    pub input: Input,
    pub look: Look,
    pub camera: Option<Entity>,
    /// The shape of the last picture.
    pub aspect: f32,
    pub ride: Option<Ride>,
    pub hits: Hits,
    pub auto_count: AutoCount,
    /// What the player's next torpedo will home on.
    pub lock: Option<Entity>,
    /// The cameras of the insets, with their names.
    pub insets: Vec<(Entity, String)>,
    /// A cache of one camera's name, because finding a name searches the whole scene.
    pub camera_name: Option<(Entity, String)>,
    /// The counts that this scene can hold.
    pub quantities: Vec<Quantity>,
    pub watch: Option<Watch>,
    /// Why the scene's file, as it was last saved, is not running.
    pub error: Option<String>,
    /// Whether the scene has been started afresh since the last frame.
    pub has_restarted: bool,
    pub is_paused: bool,
    pub sheet: Sheet,
    /// Whether the user has a touch screen, and probably no keys.
    pub is_by_touch: bool,
    /// What the last command did, and when.
    pub notice: Option<(String, Instant)>,
    pub steps: u64,
    /// The torpedoes that the player's submarine has launched.
    pub launches: u64,
}

impl Flight {
    pub fn new(scene: NamedScene, args: DemoArgs) -> Outcome<Self> {
        let mut load = args.scene.load();
        let mut auto_count = AutoCount::default();
        auto_count.is_on = load.bubbles.is_none() && AutoCount::applies(&scene, &args);
        if auto_count.is_on {
            load = load.bubbles(auto_count.count);
        }
        let mut stage = scene.start(load, args.scene.simd, args.packing())?;
        let pace = match (args.autopilot, args.frames) {
            (false, _) => Pace::Free,
            (true, None) => Pace::Fixed,
            (true, Some(_)) => Pace::StepPerFrame,
        };
        Ok(Self {
            camera: eye::chosen(&mut stage, &args.view)?,
            pool: setup::pool(args.scene.threads)?,
            clock: Clock::new(pace),
            input: Input::default(),
            look: look_without(&args.view.hide),
            upcoming: None,
            aspect: 16.0 / 9.0,
            ride: None,
            hits: Hits::default(),
            auto_count,
            lock: None,
            insets: Vec::new(),
            camera_name: None,
            quantities: Vec::new(),
            watch: scene.path.as_deref().map(Watch::new),
            error: None,
            has_restarted: false,
            is_paused: false,
            sheet: Sheet::None,
            is_by_touch: false,
            notice: None,
            steps: 0,
            launches: 0,
            scene,
            args,
            stage,
        })
    }

    /// The counts that are held, without one that the demo chose.
    pub fn chosen_load(&self) -> Load {
        let load = self.stage.load();
        if self.auto_count.is_on { load.bubbles(None) } else { load }
    }

    pub fn carries(&self, quantity: Quantity) -> bool {
        self.quantities.contains(&quantity)
    }

    pub fn player(&self) -> Option<Entity> {
        self.stage.player().filter(|&player| self.stage.sim().submarine(player).is_some())
    }

    /// The camera in use. If it has been despawned, another is found or made.
    pub fn eye(&mut self) -> Outcome<Entity> {
        let camera = eye::or_any(&mut self.stage, self.camera, self.args.view.view)?;
        Ok(*self.camera.insert(camera))
    }

    /// The steps after which a flight on autopilot ends, so that it ends in the same state each time.
    pub fn last_step(&self) -> Option<u64> {
        self.args
            .seconds
            .filter(|_| self.args.autopilot)
            .map(|seconds| ((seconds / FRAME).round() as u64).max(1))
    }

    /// Steers and steps, after a frame that took `elapsed` seconds.
    pub fn advance(&mut self, elapsed: f64) -> Outcome {
        let (mut drag, zoom) = self.input.pointer.take_motion();
        if let Some(player) = self.player() {
            let sim = self.stage.sim_mut();
            let hull = sim.pose(player).unwrap_or_default();
            if let Some(controls) = self.input.move_stick(elapsed.min(LONGEST_FRAME) as f32, &hull)
            {
                sim.steer(player, controls)?;
            }
        } else {
            drag += ORBIT_SPEED * elapsed as f32 * self.input.fingers.stick();
        }
        self.turn_orbit(drag, zoom)?;
        if !self.is_paused {
            let (count, length) = self.clock.steps(elapsed);
            let count =
                self.last_step().map_or(count, |last| count.min(last.saturating_sub(self.steps)));
            (0..count).try_for_each(|_| self.step(length))?;
        }
        Ok(())
    }

    pub fn step(&mut self, length: f64) -> Outcome {
        let player = self.player();
        let stage = &mut self.stage;
        let pilot = |stage: &Stage| Some(stage.sim().submarine(player?)?.autopilot);
        let before = pilot(stage);
        // A held count leaves a burst only a hundredth of itself. The demo's own count can give way.
        let lifts_count = std::mem::take(&mut self.hits.is_exploding) && self.auto_count.is_on;
        if lifts_count {
            stage.sim_mut().hold_bubbles(Some(self.auto_count.count + EXPLOSION_BUBBLES))?;
        }
        self.pool.install(|| stage.step(length))?;
        if lifts_count {
            stage.sim_mut().hold_bubbles(Some(self.auto_count.count))?;
        }
        // Only the user can switch the autopilot off, so a `steer` action of the scene is
        // overridden.
        if let (Some(player), Some(true), Some(false)) = (player, before, pilot(stage)) {
            stage.sim_mut().set_autopilot(player, true)?;
        }
        let sim = stage.sim();
        let is_players = |kind: EventKind| matches!(kind, EventKind::Launch { launcher, .. } if player.is_some() && launcher == player);
        self.launches += sim.events().iter().filter(|event| is_players(event.kind)).count() as u64;
        self.steps += 1;
        self.ride = self.ride.and_then(|ride| ride.after_step(sim));
        if let Some(player) = player {
            self.react_to_hits(player)?;
        }
        let sim = self.stage.sim_mut();
        let place =
            player.and_then(|player| sim.pose(player)).map(|pose| pose.position.with_y(0.0));
        Ok(place
            .filter(|place| place.length() > FURTHEST)
            .map_or(Ok(()), |place| sim.shift_origin(place.round()))?)
    }

    pub fn framing(&mut self, size: (u32, u32)) -> Outcome<Framing> {
        let camera = self.eye()?;
        if self.camera_name.as_ref().is_none_or(|(camera_name, _)| *camera_name != camera) {
            self.camera_name = Some((camera, eye::name(&self.stage, camera)));
        }
        let sim = self.stage.sim();
        // A paused scene shows the very state that a single step leads to.
        let fraction = if self.is_paused { 1.0 } else { self.clock.fraction() };
        let shows_hud = !self.args.view.hide.contains(&Layer::Hud);
        let format = Format { size, look: self.look, fraction, shows_hud };
        let mut own = eye::framing(sim, camera, format)?;
        // The readings of another boat would pass for the player's.
        own.readings = own.readings.filter(|_| !self.is_watching());
        let ridden = self.ride.and_then(|ride| ride.framing(sim, &own, shows_hud));
        self.ride = self.ride.filter(|_| ridden.is_some());
        self.aspect = own.shot.view.aspect;
        let mut framing = ridden.unwrap_or(own);
        if shows_hud {
            framing.flash = self.hits.flash(sim, framing.shot.view.pose.position);
        }
        widen_if_upright(&mut framing.shot.view.fov_degrees, size);
        if let Some(readings) = &mut framing.readings {
            readings.lock = self.locked_target(fraction);
        }
        framing.insets = self.inset_shots(format);
        Ok(framing)
    }

    /// The view and the follow law in use.
    pub fn view_and_law(&self) -> (String, String) {
        let camera = self.camera.and_then(|camera| self.stage.sim().camera(camera));
        let (view, follow) = camera
            .map(|camera| (camera.get_view().to_string(), camera.get_follow().to_string()))
            .unwrap_or_default();
        (if self.ride.is_some() { "torpedo".to_owned() } else { view }, follow)
    }

    pub fn announce(&mut self, notice: impl Into<String>) {
        self.notice = Some((notice.into(), Instant::now()));
    }
}

/// A camera's field of view is vertical, so a phone held upright would see a sliver of it. This gives
/// such a picture as much to see as a square one.
fn widen_if_upright(fov_degrees: &mut f32, (width, height): (u32, u32)) {
    if width < height {
        let tallness = (height as f32 / width as f32).min(4.0);
        let rise = (fov_degrees.to_radians() / 2.0).tan() * tallness.sqrt();
        *fov_degrees = (2.0 * rise.atan().to_degrees()).min(fov_degrees.max(120.0));
    }
}
