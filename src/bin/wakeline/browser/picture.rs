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
    Slower,
    Faster,
    Level,
    Camera,
    Ride,
    Lock,
    Fire,
}

impl Button {
    const ALL: [Self; 7] =
        [Self::Slower, Self::Faster, Self::Level, Self::Camera, Self::Ride, Self::Lock, Self::Fire];

    fn command(self) -> Command {
        match self {
            Self::Slower => Command::Slower,
            Self::Faster => Command::Faster,
            Self::Level => Command::Level,
            Self::Camera => Command::NextCamera,
            Self::Ride => Command::RideTorpedo,
            Self::Lock => Command::Lock,
            Self::Fire => Command::Fire,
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
pub fn open(is_by_touch: bool) -> Reply {
    let mut flight = Flight::new(choices::parse("", "")?, DemoArgs::default())?;
    flight.is_by_touch = is_by_touch;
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

/// Shows a scene, and ends any search. If it is refused, the old scene keeps running. The reply is
/// the scene's warnings.
pub fn show(choices: &Choices) -> Reply {
    with_frames(|frames| {
        let (scene, load) = choices.read()?;
        let warnings = scene.scene.warnings().iter();
        let scene_warnings: Vec<Value> =
            warnings.map(|its| json!({ "message": its.to_string(), "line": its.line() })).collect();
        frames.flight.is_paused = false;
        frames.search = None;
        frames.flight.start(scene, load, None)?;
        Ok(json!(scene_warnings))
    })
}

pub fn search() -> Reply {
    with_frames(|frames| Ok(frames.start_search().map(|()| Value::Null)?))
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
        Ok(status(frames, &for_page, failure))
    })
}

fn status(frames: &FrameLoop, for_page: &[&str], failure: Option<String>) -> Value {
    let flight = &frames.flight;
    let sim = flight.stage.sim();
    let load = flight.chosen_load();
    let held = Quantity::ALL.map(|quantity| (quantity.name(), json!(quantity.held(load))));
    let buttons: Vec<Button> =
        Button::ALL.into_iter().filter(|button| flight.can_run(button.command())).collect();
    let player = flight.player().and_then(|player| sim.submarine(player));
    let search = frames.search.as_ref().map(|search| {
        json!({ "text": search.text(), "answer": search.is_done.then_some(&search.answer) })
    });
    let eye = flight.camera.and_then(|camera| sim.pose(camera));
    json!({
        "warmedUp": flight.upcoming.as_ref().map(|upcoming| upcoming.progress()),
        "scene": flight.scene.name,
        "held": Value::from_iter(held),
        "seed": load.seed.map(|seed| seed.to_string()),
        "autoCount": flight.auto_count.is_on.then_some(flight.auto_count.count),
        "quantities": flight.quantities,
        "buttons": buttons,
        "commands": for_page,
        "search": search,
        "failure": failure,
        "isPaused": flight.is_paused,
        "time": sim.time(),
        "alive": sim.stats().bubbles.alive,
        "launches": flight.launches,
        "hits": flight.hits.count,
        "isLocked": flight.lock.is_some(),
        "isRiding": flight.ride.is_some(),
        "heading": player.map(|player| player.pose.angles().heading),
        "speed": player.map(|player| player.speed),
        "eye": eye.map(|eye| eye.position.to_array()),
    })
}
