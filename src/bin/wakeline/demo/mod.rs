//! `wakeline demo`: a scene in a window, with live timings.

mod clock;
mod commands;
mod flight;
mod frame_loop;
mod frames;
#[cfg(feature = "gamepad")]
mod gamepad;
mod input;
mod keys;
mod report;
mod restart;
mod wall;
mod watch;
mod weapons;
mod window;

use crate::cli::DemoArgs;
use crate::failure::Outcome;
use crate::setup::NamedScene;
use crate::{console, interrupt, output};
use flight::Flight;
use report::Report;

pub fn run(args: DemoArgs) -> Outcome {
    let scene = NamedScene::open(&args.scene.scene)?;
    let [json] = output::prepare(scene.path.as_deref(), [("--json", args.json.as_deref())])?;
    let mut flight = Flight::new(scene, args)?;
    let platform = window::platform(&flight.args)?;
    console::warn_if_debug_build();
    interrupt::catch();
    if flight.args.no_vsync && flight.args.has_vsync() {
        console::complain(
            "warning",
            "--no-vsync has no effect on macOS: frames wait for the display",
        );
    }
    flight.begin()?;
    let farewell = move |report: &Report, outcome: Outcome| {
        report.print();
        json.map_or(Ok(()), |json| json.write_json(report)).and(outcome)
    };
    window::show(flight, platform, Box::new(farewell))
}
