//! Opening the window, and each frame in it.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

use miniquad::conf::{Conf, LinuxBackend, Platform};
use miniquad::{EventHandler, KeyCode, KeyMods, MouseButton, window};
use wakeline::glam::Vec2;

use super::flight::Flight;
use super::frames::{self, Frames};
use super::input::{Command, Input, KEYS};
use super::report::Report;
use crate::cli::DemoArgs;
use crate::console::{self, grouped};
use crate::failure::{Failure, Outcome};
use crate::output;
use crate::render::{Gl, Overlay, PACKAGES, PARTS, Renderer, Split};
use crate::setup::FRAME;
use crate::timing::{in_ms, timed};

/// About what llvmpipe draws in a 60 Hz frame.
const SOFTWARE_BUDGET: usize = 30_000;
const NOTICE_SECONDS: u64 = 3;
const INSTEAD: &str = "`wakeline bench` and `wakeline render` need none";

pub fn platform(args: &DemoArgs) -> Outcome<Platform> {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let linux_backend = match (is_set("DISPLAY"), is_set("WAYLAND_DISPLAY")) {
        (false, false) if cfg!(target_os = "linux") => {
            return Err(Failure::running(format!(
                "there is no display to open the demo on; {INSTEAD}"
            )));
        }
        (false, true) => LinuxBackend::WaylandOnly,
        _ => LinuxBackend::X11Only,
    };
    Ok(Platform {
        linux_backend,
        swap_interval: Some((!args.no_vsync).into()),
        linux_wm_class: "wakeline",
        ..Default::default()
    })
}

/// A run's report, and whatever ended it; or why there was no run.
type Ending = Outcome<(Report, Outcome)>;

/// Runs until the window closes.
pub fn show(flight: Flight, platform: Platform) -> Ending {
    let (window_width, window_height) =
        (flight.args.view.size.0 as i32, flight.args.view.size.1 as i32);
    let conf = Conf {
        window_title: "Wakeline".to_owned(),
        window_width,
        window_height,
        high_dpi: true,
        platform,
        ..Default::default()
    };
    let ending = Rc::new(RefCell::new(None));
    let handler = Rc::clone(&ending);
    // miniquad's only way to say that it cannot open a window is to panic.
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(|_| ()));
    let started = panic::catch_unwind(AssertUnwindSafe(|| {
        miniquad::start(conf, move || {
            panic::set_hook(usual_hook);
            Box::new(Handler {
                window: Window::new(flight)
                    .map_err(|failure| handler.replace(Some(Err(failure))))
                    .ok(),
                ending: handler,
            })
        });
    }));
    let cause = started.err().map(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        text.unwrap_or_default().to_owned()
    });
    ending.take().unwrap_or_else(|| {
        let cause = cause.unwrap_or_default();
        Err(Failure::running(format!(
            "cannot open a window on this display ({cause}); {INSTEAD}. If libraries are missing: {PACKAGES} libx11-6 libxi6 libxkbcommon0"
        )))
    })
}

struct Window {
    flight: Flight,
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

impl Window {
    fn new(mut flight: Flight) -> Outcome<Self> {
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
    fn frame(&mut self) -> Outcome<bool> {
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

    fn is_over(&self) -> bool {
        let args = &self.flight.args;
        let is_time = match self.flight.last_step() {
            Some(last) => self.flight.steps >= last,
            None => args.seconds.is_some_and(|seconds| self.frames.seconds >= seconds),
        };
        is_time
            || args.frames.is_some_and(|frames| self.frames.count >= frames)
            || console::is_interrupted()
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

/// Passes miniquad's events to the window, and leaves the report where [`show`] finds it.
struct Handler {
    window: Option<Window>,
    ending: Rc<RefCell<Option<Ending>>>,
}

impl Handler {
    fn end(&mut self, outcome: Outcome) {
        if let Some(Window { flight, frames, renderer, times_gpu, .. }) = self.window.take() {
            self.ending.replace(Some(Ok((
                Report::new(&flight, &frames, &renderer, (size(), times_gpu)),
                outcome,
            ))));
        }
        window::order_quit();
    }

    fn input(&mut self, change: impl FnOnce(&mut Input)) {
        if let Some(window) = &mut self.window {
            change(&mut window.flight.input);
        }
    }
}

impl EventHandler for Handler {
    fn update(&mut self) {}

    fn draw(&mut self) {
        match self.window.as_mut().map_or(Ok(false), Window::frame) {
            Ok(true) => {}
            outcome => self.end(outcome.map(drop)),
        }
    }

    fn key_down_event(&mut self, key: KeyCode, _: KeyMods, is_repeat: bool) {
        self.input(|input| input.press(key, is_repeat));
    }

    fn key_up_event(&mut self, key: KeyCode, _: KeyMods) {
        self.input(|input| input.release(key));
    }

    fn mouse_motion_event(&mut self, x: f32, y: f32) {
        self.input(|input| {
            input.mouse =
                2.0 * Vec2::new(x, y) / Vec2::from(window::screen_size()).max(Vec2::ONE) - 1.0
        });
    }

    fn mouse_button_down_event(&mut self, button: MouseButton, _: f32, _: f32) {
        self.input(|input| {
            input.commands.extend((button == MouseButton::Left).then_some(Command::Fire))
        });
    }

    // On X11 this is also how the loss of focus arrives.
    fn window_minimized_event(&mut self) {
        self.input(Input::release_all);
    }

    fn quit_requested_event(&mut self) {
        self.end(Ok(()));
    }
}
