//! `wakeline render`: one picture, with no display.

use crate::cli::RenderArgs;
use crate::failure::{Failure, Outcome};
use crate::render::{Layer, Look, Overlay, Renderer, Specular};
use crate::setup::{self, FRAME, NamedScene, Packing};
use crate::timing::timed;
use crate::{eye, machine, output};

/// Larger pictures are not antialiased, which would take five times the memory.
const MOST_SMOOTH_PIXELS: u64 = 4096 * 4096;

pub fn run(args: &RenderArgs) -> Outcome {
    let scene = NamedScene::open(&args.scene.scene)?;
    let outputs = output::prepare(scene.path.as_deref(), [("--out", Some(&args.out))])?;
    let pool = setup::pool(args.scene.threads)?;
    let mut stage = scene.start(args.scene.load(), args.scene.simd, Packing::Yes)?;
    let camera = eye::chosen(&mut stage, &args.view)?;

    let (width, height) = args.view.size;
    let pixels = u64::from(width) * u64::from(height);
    let is_antialiased = pixels <= MOST_SMOOTH_PIXELS;
    let no_memory = || Failure::running(format!("not enough memory for --size {width}x{height}"));
    if !machine::has_room_for(pixels * if is_antialiased { 52 } else { 14 }) {
        return Err(no_memory());
    }
    let mut renderer = Renderer::without_display(args.view.size)?;
    let (steps, simulate) =
        timed(|| pool.install(|| setup::run_until(&mut stage, args.time, &[FRAME], |_| ())));
    let simulate = simulate / steps?.max(1) as f64;

    let camera = eye::or_any(&mut stage, camera, args.view.view)?;
    let look = Look {
        hidden: args.view.hide.clone(),
        specular: Specular::default(),
        draw_budget: None,
        is_antialiased,
    };
    let shot = eye::shot(stage.sim(), camera, args.view.size, &look)?;
    let (packed, pack) = timed(|| renderer.pack(stage.sim(), &shot, &pool));
    packed?;
    let ((), upload) = timed(|| renderer.upload());
    if shot.shows(Layer::Stats) {
        renderer.rehearse(&shot);
    }
    let ((), draw) = timed(|| renderer.draw(&shot));
    let ((), gpu) = timed(|| renderer.gl.finish());
    let lines = renderer.describe(stage.sim(), pool.current_num_threads());
    let split = [Some(simulate), Some(pack), Some(upload), Some(draw), Some(gpu), None];
    renderer.draw_overlay(&shot, &Overlay { lines, split, ..Overlay::default() });
    let picture = renderer
        .finish(&shot, true)
        .filter(|_| !renderer.gl.ran_out_of_memory())
        .ok_or_else(no_memory)?;
    outputs.iter().flatten().try_for_each(|out| out.write_png(args.view.size, &picture))
}
