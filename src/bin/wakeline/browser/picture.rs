//! The demo on the page's canvas. The page asks for each frame, so it knows when one fails.

use std::cell::RefCell;

use miniquad::conf::{Conf, Platform, WebGLVersion};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::choices::{self, Choices, Refusal, Reply};
use crate::cli::{DemoArgs, Quantity};
use crate::demo::{Command, Events, Flight, FrameLoop, Surface};

thread_local! {
    static FRAMES: RefCell<Option<Reply<FrameLoop>>> = const { RefCell::new(None) };
}

/// The commands that the page carries out, by the names that it knows them by.
const PAGE_COMMANDS: [(Command, &str); 3] = [
    (Command::NextScene, "nextScene"),
    (Command::Screenshot, "screenshot"),
    (Command::Quit, "leave"),
];

/// The page's buttons for a screen with no keyboard.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Button {
    Fire,
    Lock,
    Camera,
}

impl Button {
    fn command(self) -> Command {
        match self {
            Self::Fire => Command::Fire,
            Self::Lock => Command::Lock,
            Self::Camera => Command::NextCamera,
        }
    }
}

struct Page;

impl Surface for Page {
    fn with_frames(&mut self, change: impl FnOnce(&mut FrameLoop)) {
        // The page was told when the picture failed to open.
        let _ = with_frames(|frames| {
            change(frames);
            Ok(())
        });
    }
}

fn with_frames<T>(work: impl FnOnce(&mut FrameLoop) -> Reply<T>) -> Reply<T> {
    FRAMES.with_borrow_mut(|frames| match frames {
        Some(Ok(frames)) => work(frames),
        Some(Err(refusal)) => Err(refusal.clone()),
        None => Err(Refusal::new("the picture is not open")),
    })
}

/// Opens on empty water, which shows until the first scene has warmed up.
pub fn open(shows_keys: bool) -> Reply {
    let mut flight = Flight::new(choices::parse("", "")?, DemoArgs::default())?;
    flight.shows_keys = shows_keys;
    let platform = Platform {
        webgl_version: WebGLVersion::WebGL2,
        blocking_event_loop: true,
        ..Default::default()
    };
    miniquad::start(Conf { high_dpi: true, platform, ..Default::default() }, move || {
        FRAMES.set(Some(FrameLoop::new(flight).map_err(Refusal::from)));
        Box::new(Events(Page))
    });
    with_frames(|_| Ok(Value::Null))
}

/// Shows a scene. If it is refused, the old scene keeps running.
pub fn show(choices: &Choices) -> Reply {
    with_frames(|frames| {
        let (scene, load) = choices.read()?;
        frames.flight.is_paused = false;
        frames.flight.start(scene, load, None)?;
        Ok(Value::Null)
    })
}

pub fn press(button: Button) -> Reply {
    with_frames(|frames| {
        frames.flight.input.commands.push(button.command());
        Ok(Value::Null)
    })
}

/// Runs one frame, and gives what the page shows or acts on. After `has_slept`, as in a hidden tab,
/// the time since the last frame does not count.
pub fn frame(has_slept: bool) -> Reply {
    with_frames(|frames| {
        if has_slept {
            frames.forget_last_frame();
        }
        let commands = &mut frames.flight.input.commands;
        let given = PAGE_COMMANDS.iter().filter(|(command, _)| commands.contains(command));
        let for_page: Vec<&str> = given.map(|&(_, name)| name).collect();
        commands.retain(|command| PAGE_COMMANDS.iter().all(|(known, _)| known != command));
        // A scene that fails is paused and not ended, since the editor can mend it.
        let failure = frames.frame().err().map(|failure| failure.message().to_owned());
        frames.flight.is_paused |= failure.is_some();
        Ok(status(&frames.flight, &for_page, failure))
    })
}

fn status(flight: &Flight, for_page: &[&str], failure: Option<String>) -> Value {
    let sim = flight.stage.sim();
    let load = flight.stage.load();
    let held = Quantity::ALL.map(|quantity| (quantity.name(), json!(quantity.held(load))));
    let stats = sim.stats();
    let counts = [stats.bubbles.alive, stats.torpedoes, stats.cameras];
    let most_numerous = flight.quantities.iter().rev().max_by_key(|&&its| counts[its as usize]);
    let buttons = [Button::Fire, Button::Lock, Button::Camera];
    let buttons: Vec<Button> =
        buttons.into_iter().filter(|button| flight.can_run(button.command())).collect();
    let player = flight.player().and_then(|player| sim.pose(player));
    json!({
        "warmedUp": flight.upcoming.as_ref().map(|upcoming| upcoming.progress()),
        "scene": flight.scene.name,
        "held": Value::from_iter(held),
        "quantities": flight.quantities,
        "mostNumerous": most_numerous,
        "buttons": buttons,
        "commands": for_page,
        "failure": failure,
        "isPaused": flight.is_paused,
        "time": sim.time(),
        "alive": stats.bubbles.alive,
        "launches": flight.launches,
        "heading": player.map(|pose| pose.angles().heading),
    })
}
