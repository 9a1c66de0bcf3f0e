//! `wakeline demo`: opening a window on a desktop, and reporting when it closes.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

use miniquad::conf::{Conf, LinuxBackend, Platform};
use miniquad::window;
use wakeline::glam::Vec2;

use super::events::{Events, Surface};
use super::flight::Flight;
use super::frame_loop::FrameLoop;
use super::report::Report;
use crate::cli::DemoArgs;
use crate::failure::{Failure, Outcome};
use crate::screen::PACKAGES;
use crate::setup::NamedScene;
use crate::{console, interrupt, output};

const INSTEAD: &str = "`wakeline bench` and `wakeline render` need none";

pub fn run(args: DemoArgs) -> Outcome {
    let scene = NamedScene::open(&args.scene.scene)?;
    let [json] = output::prepare(scene.path.as_deref(), [("--json", args.json.as_deref())])?;
    let mut flight = Flight::new(scene, args)?;
    let platform = platform(&flight.args)?;
    console::warn_if_debug_build();
    interrupt::catch();
    if flight.args.no_vsync && flight.args.has_vsync() {
        console::print_error(
            "warning",
            "--no-vsync has no effect on macOS: frames wait for the display",
        );
    }
    if !flight.args.find_max {
        flight.begin()?;
    }
    let on_close = move |report: &Report, outcome: Outcome| {
        report.print();
        json.map_or(Ok(()), |json| json.write_json(report)).and(outcome)
    };
    show(flight, platform, Box::new(on_close))
}

fn platform(args: &DemoArgs) -> Outcome<Platform> {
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
        swap_interval: Some(args.has_vsync().into()),
        linux_wm_class: "wakeline",
        ..Default::default()
    })
}

/// Publishes a run's report, and returns the final outcome of the run.
type OnClose = Box<dyn FnOnce(&Report, Outcome) -> Outcome>;

/// Runs until the window closes. `on_close` is called before it does, because on macOS Cmd-Q ends
/// the process without returning here.
fn show(flight: Flight, platform: Platform, on_close: OnClose) -> Outcome {
    let window_width = flight.args.view.size.0 as i32;
    let window_height = flight.args.view.size.1 as i32;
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
            scale_to_the_screen(flight.args.view.size);
            // An input method would take the keys that steer.
            window::set_ime_enabled(false);
            let frames =
                first_frames(flight).map_err(|failure| handler.replace(Some(Err(failure)))).ok();
            Box::new(Events(Window { frames, on_close: Some(on_close), ending: handler }))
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

fn first_frames(flight: Flight) -> Outcome<FrameLoop> {
    let mut frames = FrameLoop::new(flight)?;
    if frames.flight.args.find_max {
        frames.start_search()?;
    }
    Ok(frames)
}

/// macOS and Wayland scale a new window to the screen's density. X11 and Windows leave that to us.
fn scale_to_the_screen((width, height): (u32, u32)) {
    let asked = Vec2::new(width as f32, height as f32);
    let density = window::dpi_scale();
    // Windows rounds a size down on its way through points: at 150%, 1280 comes back as 1279.
    if density > 1.0 && Vec2::from(window::screen_size()).abs_diff_eq(asked, density) {
        let scaled = (asked * density).round();
        window::set_window_size(scaled.x as u32, scaled.y as u32);
    }
}

/// Runs the frame loop, and leaves its outcome where [`show`] finds it.
struct Window {
    frames: Option<FrameLoop>,
    on_close: Option<OnClose>,
    ending: Rc<RefCell<Option<Outcome>>>,
}

impl Window {
    fn end(&mut self, outcome: Outcome) {
        if let Some((frames, on_close)) = self.frames.take().zip(self.on_close.take()) {
            self.ending.replace(Some(on_close(&Report::new(&frames), outcome)));
        }
        window::order_quit();
    }
}

impl Surface for Window {
    fn with_frames(&mut self, change: impl FnOnce(&mut FrameLoop)) {
        if let Some(frames) = &mut self.frames {
            change(frames);
        }
    }

    fn draw(&mut self) {
        match self.frames.as_mut().map_or(Ok(false), FrameLoop::frame) {
            Ok(true) => {}
            outcome => self.end(outcome.map(drop)),
        }
    }

    fn close(&mut self) {
        self.end(Ok(()));
    }
}
