//! Each frame of the demo: run commands, step, pack, upload and draw, with every part timed.

use miniquad::window;
use wakeline::glam::Vec2;

use super::controls::keys::Command;
use super::flight::Flight;
use super::frames::{self, Frames};
use super::panels::{self, Figures};
use super::tuning::auto_budget::AutoBudget;
use super::tuning::search::{self, Search};
use crate::cli::DemoBudget;
use crate::console;
use crate::failure::Outcome;
use crate::host::{self, Instant};
use crate::screen::{Area, Framing, Gl, Screen, Split};
use crate::setup::FRAME;
use crate::timing::{in_ms, timed};

/// From this many pixels to a point, edges are too fine for multisampling to be worth its cost.
const DENSE_SCREEN: f32 = 2.0;

pub struct FrameLoop {
    pub flight: Flight,
    pub screen: Screen,
    /// The hints and keys as they were last drawn, with their commands.
    buttons: Vec<(Area, Option<Command>)>,
    pub frames: Frames,
    /// When the last frame began, and its parts.
    last: Option<(Instant, Split)>,
    pub times_gpu: bool,
    /// `None` if the user has set the budget.
    pub auto_budget: Option<AutoBudget>,
    pub search: Option<Search>,
    #[cfg(feature = "gamepad")]
    gamepads: super::controls::gamepad::Gamepads,
}

pub fn size() -> (u32, u32) {
    let (width, height) = window::screen_size();
    ((width as u32).clamp(1, 65_536), (height as u32).clamp(1, 65_536))
}

impl FrameLoop {
    pub fn new(mut flight: Flight) -> Outcome<Self> {
        let mut screen = Screen::new(Gl::of_window())?;
        let is_software = screen.is_software();
        let mut auto_budget = None;
        flight.look.budget = match flight.args.draw_budget {
            DemoBudget::Fixed(budget) => budget.0,
            DemoBudget::Auto => Some(
                auto_budget.insert(AutoBudget::new(is_software, flight.args.has_vsync())).budget(),
            ),
        };
        flight.look.antialiasing = !is_software && host::pixel_density() < DENSE_SCREEN;

        let framing = flight.framing(size())?;
        screen.pack(flight.stage.sim(), &framing, &flight.pool)?;
        screen.warm_up_shaders(&framing)?;
        if let Some(warning) = screen.antialiasing_warning(&framing.shot) {
            console::print_error("warning", warning);
        }
        Ok(Self {
            // Without this, a software driver's work would count as waiting. WebGL cannot wait for
            // the GPU.
            times_gpu: !host::IS_BROWSER && (flight.args.no_vsync || is_software),
            auto_budget,
            flight,
            screen,
            buttons: Vec::new(),
            search: None,
            frames: Frames::default(),
            last: None,
            #[cfg(feature = "gamepad")]
            gamepads: super::controls::gamepad::Gamepads::open(),
        })
    }

    /// A click on a hint or a key does what that says, on any keyboard. Elsewhere it fires.
    pub fn click(&mut self, place: Vec2) {
        let button = self.buttons.iter().find(|(area, _)| area.contains(place));
        let fire = self.flight.can_run(Command::Fire).then_some(Command::Fire);
        self.flight.input.commands.extend(button.map_or(fire, |&(_, command)| command));
    }

    pub fn start_search(&mut self) -> Outcome {
        self.search = Some(Search::start(&mut self.flight)?);
        self.last = None;
        Ok(())
    }

    /// Records a frame, and fits the budget and the counts to it.
    fn learn_from(&mut self, split: Split, whole_ms: f64) -> Outcome {
        let Self { flight, auto_budget, .. } = self;
        let drawn = self.screen.packed.written;
        self.frames.add(split, whole_ms);
        if let Some(auto) = auto_budget {
            auto.add_frame(frames::work(&split), whole_ms, drawn);
            flight.look.budget = Some(auto.budget());
        }
        if flight.upcoming.is_some() {
            return Ok(());
        }
        let period_ms = auto_budget.as_ref().map_or(1000.0 * FRAME, AutoBudget::period_ms);
        let [step_ms, ..] = split;
        let alive = flight.stage.sim().stats().bubbles.alive;
        if !flight.is_paused
            && let Some(count) = flight.auto_count.add_frame(step_ms, period_ms, alive)
            && let load = flight.stage.load().bubbles(count)
            && flight.scene.check(load, flight.args.packing()).is_ok()
        {
            flight.auto_count.count = count;
            flight.stage.set_load(load)?;
        }
        let frame = search::Frame { whole_ms, step_ms, period_ms, drawn };
        self.search.as_mut().map_or(Ok(()), |search| search.add_frame(flight, &frame))
    }

    /// Runs one frame, and returns whether the demo goes on.
    pub fn frame(&mut self) -> Outcome<bool> {
        let now = Instant::now();
        let mut elapsed = FRAME;
        if let Some((start, split)) = self.last.take() {
            elapsed = (now - start).as_secs_f64();
            self.learn_from(split, in_ms(now - start))?;
        }
        #[cfg(feature = "gamepad")]
        self.gamepads.poll(&mut self.flight.input);
        let commands = std::mem::take(&mut self.flight.input.commands);
        for &command in &commands {
            self.flight
                .run_command(command)
                .unwrap_or_else(|failure| self.flight.announce(failure.message()));
        }
        if self.is_over() {
            return Ok(false);
        }
        self.flight.reload_if_saved();
        if self.flight.upcoming.is_some() {
            return self.flight.warm_up_upcoming().map(|()| true);
        }
        let Self { flight, screen, .. } = self;
        // Starting a scene afresh takes long, and is no part of a frame.
        let now = if std::mem::take(&mut flight.has_restarted) { Instant::now() } else { now };
        flight.advance(elapsed)?;
        let simulate = in_ms(now.elapsed());
        let mut framing = flight.framing(size())?;
        screen.pixel_density = host::pixel_density();
        if panels::hide_the_hud(flight, screen, size()) {
            framing.readings = None;
        }
        let (packed, pack) = timed(|| screen.pack(flight.stage.sim(), &framing, &flight.pool));
        packed?;
        let ((), upload) = timed(|| screen.upload());
        let (pixels, draw) = timed(|| self.draw(&framing, commands.contains(&Command::Screenshot)));
        let pixels = pixels?;
        let gpu = if self.times_gpu { timed(|| self.screen.gl.finish()).1 } else { 0.0 };
        self.last = Some((now, [simulate, pack, upload, draw, gpu, 0.0]));
        if let Some(pixels) = pixels {
            self.flight.announce(
                host::save_screenshot(framing.shot.size, &pixels)
                    .unwrap_or_else(|failure| failure.message().to_owned()),
            );
        }
        Ok(!commands.contains(&Command::Quit))
    }

    fn draw(&mut self, framing: &Framing, keeps_pixels: bool) -> Outcome<Option<Vec<u8>>> {
        self.screen.draw(framing)?;
        let Self { flight, screen, frames, search, .. } = self;
        let figures = Figures {
            frames,
            times_gpu: self.times_gpu,
            has_auto_budget: self.auto_budget.is_some(),
        };
        let (overlay, commands) =
            panels::overlay(flight, screen, framing, &figures, search.as_ref());
        self.buttons = screen.draw_overlay(framing, &overlay).into_iter().zip(commands).collect();
        Ok(self.screen.finish(framing, keeps_pixels))
    }

    /// Leaves the time since the last frame out of the figures and out of the simulation.
    #[cfg(target_arch = "wasm32")]
    pub fn forget_last_frame(&mut self) {
        self.last = None;
    }

    fn is_over(&self) -> bool {
        let args = &self.flight.args;
        let is_time = match self.flight.last_step() {
            Some(last) => self.flight.steps >= last,
            None => args.seconds.is_some_and(|seconds| self.frames.seconds >= seconds),
        };
        is_time
            || args.frames.is_some_and(|frames| self.frames.count >= frames)
            || args.find_max && self.search.as_ref().is_some_and(|search| search.is_done)
            || host::is_interrupted()
    }
}
