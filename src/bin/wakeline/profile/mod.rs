//! `wakeline profile`: where the time of a frame goes.
//!
//! `record` runs the frames and keeps what each did: first plain frames, and then drawn ones, which
//! may add a camera to the scene. `report` sums that up, with the `traffic` to
//! memory, and `table` prints it. `trace` writes the recording out whole.

mod record;
mod report;
mod table;
mod trace;
mod traffic;

use wakeline::Stage;
use wakeline::hecs::Entity;

use crate::cli::ProfileArgs;
use crate::drawn::DrawnView;
use crate::failure::{Failure, Outcome};
use crate::setup::{self, FRAME, NamedScene, Packing};
use crate::{console, interrupt, output};
use record::{Packer, Recording};
use report::Report;

pub fn run(args: &ProfileArgs) -> Outcome {
    let scene = NamedScene::open(&args.scene.scene)?;
    let wanted = [("--json", args.json.as_deref()), ("--trace", args.trace.as_deref())];
    let [json, trace] = output::prepare(scene.path.as_deref(), wanted)?;
    console::warn_if_debug_build();
    interrupt::catch();
    setup::pool(args.scene.threads)?.install(|| {
        let (mut stage, mut camera) = start(&scene, args)?;
        if args.from.is_none() {
            scene.warn_of_actions_before(stage.sim().time());
        }
        let packer = Packer::Instances { camera, instances: Vec::new() };
        let mut recording = Recording::of(&mut stage, packer, args.steps, trace.is_some())?;
        let mut report = None;
        if !recording.frames.is_empty() {
            report = Some(Report::new(&scene.name, &stage, &recording)?);
        }
        if let Some(report) = &mut report
            && !interrupt::is_raised()
        {
            if args.from.is_some() {
                // The old stage is dropped first, as memory may not hold two.
                drop(stage);
                (stage, camera) = start(&scene, args)?;
            }
            let packer =
                Packer::Sprites(Box::new(DrawnView::new(&mut stage, camera, args.draw_budget.0)?));
            let drawn = Recording::of(&mut stage, packer, args.steps, trace.is_some())?;
            if !drawn.frames.is_empty() {
                report.add_drawing(&stage, &drawn, args.draw_budget.0);
                recording = drawn;
            }
        }
        let traced = trace.map_or(Ok(()), |trace| {
            trace.write(|sink| trace::write(&scene.name, &recording, sink))
        });
        if let Some(report) = report {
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

/// The stage after its run-up, and the camera of `--camera`.
fn start(scene: &NamedScene, args: &ProfileArgs) -> Outcome<(Stage, Option<Entity>)> {
    let packing = Packing::Timed { budget: args.draw_budget.0 };
    let mut stage = scene.start(args.scene.load(), args.scene.simd, packing)?;
    // A wrong name is refused before the long warm-up.
    let camera = args.camera.as_ref().map(|name| setup::camera_named(&stage, name)).transpose()?;
    stage.sim_mut().set_profiling(true);
    scene.run_up(&mut stage, args.from, FRAME)?;
    Ok((stage, camera))
}
