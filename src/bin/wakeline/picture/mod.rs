//! `wakeline render`: a picture or an animation, with no display.

mod film;

use rayon::ThreadPool;
use wakeline::Stage;
use wakeline::hecs::Entity;

use crate::cli::RenderArgs;
use crate::eye::{self, Format};
use crate::failure::{Failure, Outcome};
use crate::screen::{Layer, Overlay, Screen, look_without};
use crate::setup::{self, FRAME, NamedScene, Packing};
use crate::timing::timed;
use crate::{console, machine};
use film::Film;

/// Larger pictures are not antialiased, which would take three times the memory.
const MOST_SMOOTH_PIXELS: u64 = 4096 * 4096;

pub fn run(args: &RenderArgs) -> Outcome {
    let scene = NamedScene::open(&args.scene.scene)?;
    let film = Film::plan(args, scene.path.as_deref())?;
    let pool = setup::pool(args.scene.threads)?;
    let packing = Packing::Drawn { budget: args.draw_budget.0, frames: film.frames };
    let mut stage = scene.start(args.scene.load(), args.scene.simd, packing)?;
    let camera = eye::chosen(&mut stage, &args.view)?;

    let mut look = look_without(&args.view.hide);
    let pixels = u64::from(args.view.size.0) * u64::from(args.view.size.1);
    look.antialiasing = pixels <= MOST_SMOOTH_PIXELS;
    look.budget = args.draw_budget.0;
    let for_pixels = pixels * if look.antialiasing { 64 } else { 26 };
    if !machine::has_room_for(scene.bytes_needed(args.scene.load(), packing)? + for_pixels) {
        return Err(no_memory(args));
    }
    let screen = Screen::without_display(args.view.size)?;
    let (steps, simulate) =
        timed(|| pool.install(|| setup::run_until(&mut stage, args.time, &[FRAME], |_| Ok(()))));
    let step_ms = simulate / steps?.max(1) as f64;

    let shows_hud = !args.view.hide.contains(&Layer::Hud);
    let format = Format { size: args.view.size, look, fraction: 1.0, shows_hud };
    let mut studio = Studio { args, pool, stage, screen, camera, name: None, format, step_ms };
    film.record(|index| studio.frame(index))
}

fn no_memory(args: &RenderArgs) -> Failure {
    let (width, height) = args.view.size;
    Failure::running(format!(
        "not enough memory for --size {width}x{height} with these bubbles; a smaller size or a --draw-budget needs less"
    ))
}

/// A running scene, and the means to draw it.
struct Studio<'a> {
    args: &'a RenderArgs,
    pool: ThreadPool,
    stage: Stage,
    screen: Screen,
    camera: Option<Entity>,
    /// A cache of one camera's name, because finding a name searches the whole scene.
    name: Option<(Entity, String)>,
    format: Format,
    /// How long a step has lately taken.
    step_ms: f64,
}

impl Studio<'_> {
    /// Draws the next frame, as RGB with the top row first. Frames must be asked for in order.
    fn frame(&mut self, index: usize) -> Outcome<Vec<u8>> {
        if index > 0 {
            self.advance_to(self.args.time + index as f64 / self.args.fps)?;
        }
        let camera = eye::or_any(&mut self.stage, self.camera, self.args.view.view)?;
        self.camera = Some(camera);
        let Self { pool, stage, screen, .. } = self;
        let framing = eye::framing(stage.sim(), camera, self.format)?;
        let shows_stats = !self.args.view.hide.contains(&Layer::Stats);

        let (packed, pack) = timed(|| screen.pack(stage.sim(), &framing, pool));
        packed?;
        let ((), upload) = timed(|| screen.upload());
        if shows_stats && index == 0 {
            screen.warm_up_shaders(&framing)?;
        }
        let (drawn, draw) = timed(|| screen.draw(&framing));
        drawn?;
        let ((), gpu) = timed(|| screen.gl.finish());
        if index == 0
            && let Some(warning) = screen.antialiasing_warning(&framing.shot)
        {
            console::print_error("warning", warning);
        }
        if shows_stats {
            let known = self.name.take().filter(|(named, _)| *named == camera);
            let (_, name) =
                self.name.insert(known.unwrap_or_else(|| (camera, eye::name(stage, camera))));
            let mut lines = screen.describe(stage.sim(), pool.current_num_threads());
            lines.push(format!("camera {name}"));
            let split = [Some(self.step_ms), Some(pack), Some(upload), Some(draw), Some(gpu), None];
            screen.draw_overlay(&framing, &Overlay { lines, split, ..Overlay::default() });
        }
        let picture = screen.finish(&framing, true);
        picture.filter(|_| !screen.gl.ran_out_of_memory()).ok_or_else(|| no_memory(self.args))
    }

    /// Steps stay at 60 Hz whatever the frame rate, and a frame between two is drawn between them.
    fn advance_to(&mut self, time: f64) -> Outcome {
        // Summed steps miss their end by rounding; that must not add a step.
        const SLACK: f64 = 1e-6;
        while self.stage.sim().time() < time - SLACK {
            let (stepped, step_ms) = timed(|| self.pool.install(|| self.stage.step(FRAME)));
            stepped?;
            self.step_ms = step_ms;
        }
        let ahead = self.stage.sim().time() - time;
        self.format.fraction = if ahead > SLACK { (1.0 - ahead / FRAME) as f32 } else { 1.0 };
        Ok(())
    }
}
