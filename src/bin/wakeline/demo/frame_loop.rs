//! Each frame of the demo: run commands, step, pack, upload and draw, with every part timed.

use miniquad::window;
use wakeline::glam::Vec2;

use super::auto_budget::AutoBudget;
use super::controls::keys::{self, Command, Row};
use super::flight::Flight;
use super::frames::{self, Frames};
use crate::cli::DemoBudget;
use crate::console::{self, grouped};
use crate::failure::Outcome;
use crate::host::{self, Instant};
use crate::screen::{Framing, Gl, KeyPanel, Layer, Overlay, PARTS, Screen, Split};
use crate::setup::FRAME;
use crate::timing::{in_ms, timed};

const NOTICE_SECONDS: u64 = 3;
/// In points. On a page whose shorter side is less than this, the full overlay would hide the
/// picture.
const ROOMY_SIDE: f32 = 500.0;

pub struct FrameLoop {
    pub flight: Flight,
    pub screen: Screen,
    /// The list of keys as it was last drawn, and where.
    rows: Vec<Row>,
    key_panel: KeyPanel,
    pub frames: Frames,
    /// When the last frame began, and its parts.
    last: Option<(Instant, Split)>,
    pub times_gpu: bool,
    /// `None` if the user has set the budget.
    pub auto_budget: Option<AutoBudget>,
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
        flight.look.antialiasing = !is_software;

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
            rows: Vec::new(),
            key_panel: KeyPanel::default(),
            frames: Frames::default(),
            last: None,
            #[cfg(feature = "gamepad")]
            gamepads: super::controls::gamepad::Gamepads::open(),
        })
    }

    /// A click on the list of keys does what that row says, on any keyboard. Elsewhere it fires.
    pub fn click(&mut self, place: Vec2) {
        let row = self.key_panel.row_at(place).and_then(|row| self.rows.get(row));
        let fire = self.flight.can_run(Command::Fire).then_some(Command::Fire);
        self.flight.input.commands.extend(row.map_or(fire, |row| row.command));
    }

    /// Runs one frame, and returns whether the demo goes on.
    pub fn frame(&mut self) -> Outcome<bool> {
        let now = Instant::now();
        let elapsed = self.last.take().map_or(FRAME, |(start, split)| {
            self.frames.add(split, in_ms(now - start));
            if let Some(auto) = &mut self.auto_budget {
                auto.add_frame(
                    frames::work(&split),
                    in_ms(now - start),
                    self.screen.packed.written,
                );
                self.flight.look.budget = Some(auto.budget());
            }
            (now - start).as_secs_f64()
        });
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
        let framing = flight.framing(size())?;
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
        self.screen.pixel_density = host::pixel_density();
        self.screen.draw(framing)?;
        let flight = &self.flight;
        let shows_stats = !flight.args.view.hide.contains(&Layer::Stats);
        self.rows = match (shows_stats, flight.shows_keys) {
            (false, _) => Vec::new(),
            (true, false) => vec![keys::HELP_ROW],
            (true, true) => keys::rows(|command| flight.can_run(command)),
        };
        let panels = if shows_stats { self.panels(framing) } else { Overlay::default() };
        let overlay = Overlay { error: flight.error.clone(), ..panels };
        self.key_panel = self.screen.draw_overlay(framing, &overlay);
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
            || host::is_interrupted()
    }

    fn panels(&self, framing: &Framing) -> Overlay {
        let flight = &self.flight;
        let split = self.frames.recent_mean();
        let packed = self.screen.packed;
        let (view, follow) = flight.view_and_law();
        let mut lines = self.screen.describe(flight.stage.sim(), flight.pool.current_num_threads());
        let scene: String = console::escaped(&flight.scene.name).chars().take(24).collect();
        let camera = flight.camera_name.as_ref().map_or("", |(_, name)| name);
        lines.push(format!("scene {scene}   camera {camera}"));
        let frame = frames::whole(&split);
        lines.push(format!(
            "view {view}   follow {follow}{}",
            if follow == "rigid" { " (spring off)" } else { "" }
        ));
        let budget = flight.look.budget.map_or("off".to_owned(), grouped);
        lines.push(format!(
            "draw budget {budget}{}",
            if self.auto_budget.is_some() { " (auto)" } else { "" }
        ));
        let (width, height) = framing.shot.size;
        let is_cramped = (width.min(height) as f32) < ROOMY_SIDE * self.screen.pixel_density;
        let is_brief = host::IS_BROWSER && is_cramped && !flight.shows_keys;
        lines.truncate(if is_brief { 1 } else { lines.len() });
        lines.push(format!(
            "frame    {frame:7.2} ms   {:.0} a second",
            if frame > 0.0 { 1000.0 / frame } else { 0.0 }
        ));
        let notice =
            flight.notice.as_ref().filter(|(_, since)| since.elapsed().as_secs() < NOTICE_SECONDS);
        let warnings = [
            (packed.written < packed.in_view)
                .then(|| format!("thinned from about {} in view", grouped(packed.in_view))),
            self.screen.antialiasing_warning(&framing.shot).map(str::to_owned),
            (flight.clock.lost > 0.0)
                .then(|| format!("{:.2} s lost to long frames", flight.clock.lost)),
            cfg!(debug_assertions).then(|| "debug build: these timings mislead".to_owned()),
            flight.is_paused.then(|| "paused".to_owned()),
            notice.map(|(notice, _)| notice.clone()),
        ];
        let warnings = warnings.into_iter().flatten().collect();
        let keys = keys::as_text(&self.rows);
        let brief = Overlay { lines, warnings, keys, ..Overlay::default() };
        if is_brief {
            return brief;
        }
        Overlay {
            split: std::array::from_fn(|part| {
                Some(split[part]).filter(|_| self.times_gpu || PARTS[part].0 != "gpu")
            }),
            history: self.frames.recent.iter().copied().collect(),
            ..brief
        }
    }
}
