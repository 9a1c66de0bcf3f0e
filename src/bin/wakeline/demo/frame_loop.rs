//! Each frame in the window: obey, step, pack, upload and draw, with every part timed.

use std::path::PathBuf;
use std::time::Instant;

use miniquad::window;

use super::flight::Flight;
use super::frames::{self, Frames};
use super::input::{Command, KEYS};
use super::report::Report;
use crate::console::grouped;
use crate::failure::Outcome;
use crate::render::{Gl, Overlay, PARTS, Renderer, Split};
use crate::setup::FRAME;
use crate::timing::{in_ms, timed};
use crate::{interrupt, output};

/// About what llvmpipe draws in a 60 Hz frame.
const SOFTWARE_BUDGET: usize = 30_000;
const NOTICE_SECONDS: u64 = 3;

pub struct FrameLoop {
    pub flight: Flight,
    renderer: Renderer,
    frames: Frames,
    /// When the last frame began, and its parts.
    last: Option<(Instant, Split)>,
    times_gpu: bool,
    #[cfg(feature = "gamepad")]
    gamepads: super::gamepad::Gamepads,
}

fn size() -> (u32, u32) {
    let (width, height) = window::screen_size();
    ((width as u32).clamp(1, 65_536), (height as u32).clamp(1, 65_536))
}

impl FrameLoop {
    pub fn new(mut flight: Flight) -> Outcome<Self> {
        let mut renderer = Renderer::new(Gl::of_window())?;
        let is_software = renderer.is_software();
        flight.look.draw_budget = flight
            .args
            .draw_budget
            .map_or(is_software.then_some(SOFTWARE_BUDGET), |budget| budget.0);
        flight.look.is_antialiased = !is_software;

        let shot = flight.shot(size())?;
        renderer.pack(flight.stage.sim(), &shot, &flight.pool)?;
        renderer.upload();
        renderer.rehearse(&shot);
        Ok(Self {
            // A software driver's work would otherwise pass for waiting.
            times_gpu: flight.args.no_vsync || is_software,
            flight,
            renderer,
            frames: Frames::default(),
            last: None,
            #[cfg(feature = "gamepad")]
            gamepads: super::gamepad::Gamepads::open(),
        })
    }

    /// Returns whether to go on.
    pub fn frame(&mut self) -> Outcome<bool> {
        let now = Instant::now();
        let elapsed = self.last.take().map_or(FRAME, |(start, split)| {
            self.frames.add(split, in_ms(now - start));
            (now - start).as_secs_f64()
        });
        #[cfg(feature = "gamepad")]
        self.gamepads.poll(&mut self.flight.input);
        let commands = std::mem::take(&mut self.flight.input.commands);
        for &command in &commands {
            self.flight
                .obey(command)
                .unwrap_or_else(|failure| self.flight.announce(failure.message()));
        }
        if self.is_over() {
            return Ok(false);
        }
        let Self { flight, renderer, .. } = self;
        flight.advance(elapsed)?;
        let (simulate, shot) = (in_ms(now.elapsed()), flight.shot(size())?);
        let (packed, pack) = timed(|| renderer.pack(flight.stage.sim(), &shot, &flight.pool));
        packed?;
        let ((), upload) = timed(|| renderer.upload());
        let (pixels, draw) = timed(|| {
            let overlay = self.overlay();
            self.renderer.draw(&shot);
            self.renderer.draw_overlay(&shot, &overlay);
            self.renderer.finish(&shot, commands.contains(&Command::Screenshot))
        });
        let gpu = if self.times_gpu { timed(|| self.renderer.gl.finish()).1 } else { 0.0 };
        self.last = Some((now, [simulate, pack, upload, draw, gpu, 0.0]));
        if let Some(pixels) = pixels {
            self.flight.announce(
                save_screenshot(shot.size, &pixels)
                    .unwrap_or_else(|failure| failure.message().to_owned()),
            );
        }
        Ok(!commands.contains(&Command::Quit))
    }

    pub fn report(&self) -> Report {
        Report::new(&self.flight, &self.frames, &self.renderer, (size(), self.times_gpu))
    }

    fn is_over(&self) -> bool {
        let args = &self.flight.args;
        let is_time = match self.flight.last_step() {
            Some(last) => self.flight.steps >= last,
            None => args.seconds.is_some_and(|seconds| self.frames.seconds >= seconds),
        };
        is_time
            || args.frames.is_some_and(|frames| self.frames.count >= frames)
            || interrupt::is_raised()
    }

    fn overlay(&self) -> Overlay {
        let (flight, split) = (&self.flight, self.frames.lately());
        let ((view, follow), (drawn, in_view)) =
            (flight.camera_names(), self.renderer.bubbles_drawn());
        let mut lines =
            self.renderer.describe(flight.stage.sim(), flight.pool.current_num_threads());
        let frame = frames::whole(&split);
        lines.push(format!(
            "view {view}   follow {follow}{}",
            if follow == "rigid" { " (spring off)" } else { "" }
        ));
        lines.push(format!(
            "frame    {frame:7.2} ms   {:.0} a second",
            if frame > 0.0 { 1000.0 / frame } else { 0.0 }
        ));
        let notice =
            flight.notice.as_ref().filter(|(_, since)| since.elapsed().as_secs() < NOTICE_SECONDS);
        let warnings = [
            (drawn < in_view).then(|| format!("thinned from {} in view", grouped(in_view))),
            (flight.clock.lost > 0.0)
                .then(|| format!("{:.2} s lost to long frames", flight.clock.lost)),
            cfg!(debug_assertions).then(|| "debug build: these timings mislead".to_owned()),
            flight.is_paused.then(|| "paused".to_owned()),
            notice.map(|(notice, _)| notice.clone()),
        ];
        let keys = KEYS.iter().map(|(keys, effect)| format!("{keys:<16}{effect}"));
        Overlay {
            lines,
            warnings: warnings.into_iter().flatten().collect(),
            split: std::array::from_fn(|part| {
                Some(split[part]).filter(|_| self.times_gpu || PARTS[part].0 != "gpu")
            }),
            history: self.frames.recent.iter().copied().collect(),
            keys: if flight.shows_keys { keys.collect() } else { vec!["H keys".to_owned()] },
        }
    }
}

/// Saves under the first free name in the current folder, and says so.
fn save_screenshot(size: (u32, u32), pixels: &[u8]) -> Outcome<String> {
    let mut names = (1..=u32::MAX).map(|number| PathBuf::from(format!("wakeline-{number:03}.png")));
    let path = names.find(|path| !path.exists()).unwrap_or_default();
    output::prepare(None, [("the screenshot", Some(&path))])?
        .iter()
        .flatten()
        .try_for_each(|file| file.write_png(size, pixels))?;
    Ok(format!("saved {}", path.display()))
}
