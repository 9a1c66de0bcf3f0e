//! `wakeline profile`: where the time of a frame goes.
//!
//! `record` runs the frames and keeps what each did. `report` sums that up, with the `traffic` to
//! memory, and `table` prints it. `trace` writes the recording out whole.

mod record;
mod report;
mod table;
mod trace;
mod traffic;

use crate::cli::ProfileArgs;
use crate::failure::{Failure, Outcome};
use crate::setup::{self, FRAME, NamedScene, Packing};
use crate::{console, interrupt, output};
use record::Recording;
use report::Report;

pub fn run(args: &ProfileArgs) -> Outcome {
    let scene = NamedScene::open(&args.scene.scene)?;
    let wanted = [("--json", args.json.as_deref()), ("--trace", args.trace.as_deref())];
    let [json, trace] = output::prepare(scene.path.as_deref(), wanted)?;
    console::warn_if_debug_build();
    interrupt::catch();
    setup::pool(args.scene.threads)?.install(|| {
        let mut stage = scene.start(args.scene.load(), args.scene.simd, Packing::Yes)?;
        let camera =
            args.camera.as_ref().map(|name| setup::camera_named(&stage, name)).transpose()?;
        stage.sim_mut().set_profiling(true);
        scene.run_up(&mut stage, args.from, FRAME)?;
        if args.from.is_none() {
            scene.warn_of_actions_before(stage.sim().time());
        }
        let recording = Recording::of(&mut stage, camera, args.steps, trace.is_some())?;
        let traced = trace.map_or(Ok(()), |trace| {
            trace.write(|sink| trace::write(&scene.name, &recording, sink))
        });
        if !recording.frames.is_empty() {
            let report = Report::new(&scene.name, &stage, &recording)?;
            table::print(&report);
            json.map_or(Ok(()), |json| json.write_json(&report))?;
        }
        traced?;
        match interrupt::is_raised() {
            true => Err(Failure::running(format!(
                "interrupted, with {} kept",
                console::counted(recording.frames.len(), "finished frame")
            ))),
            false => Ok(()),
        }
    })
}
