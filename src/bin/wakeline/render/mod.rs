//! The renderer. A frame is packed, uploaded and drawn, and only packing reads the simulation.

mod bubbles;
mod canvas;
mod caustics;
mod dome;
mod gl;
mod hud;
mod mesh;
mod models;
mod overlay;
mod seabed;
mod shader;
mod shot;
mod solids;
mod target;
mod textures;

use embedded_graphics::mono_font::ascii::{FONT_7X14, FONT_10X20};
use miniquad::{PassAction, RenderPass, RenderingBackend};
use wakeline::Sim;
use wakeline::glam::{Vec3, Vec3Swizzles, vec2, vec3};

pub use gl::{Gl, PACKAGES};
pub use overlay::{GRAPH_FRAMES, Overlay, PARTS, Split};
pub use shot::{Layer, Look, Shot, Specular};

use crate::console::grouped;
use crate::failure::{Failure, Outcome};
use bubbles::Bubbles;
use canvas::Canvas;
use caustics::Caustics;
use dome::Dome;
use shader::{CAUSTIC_TILE, SUN, Uniforms};
use solids::Solids;
use target::Target;

const SAMPLES: i32 = 4;

/// What packing keeps of the simulation, besides instances.
#[derive(Default)]
struct Moment {
    time: f64,
    origin: wakeline::glam::DVec3,
    surface: f32,
}

pub struct Renderer {
    pub gl: Gl,
    pub driver: String,
    solids: Solids,
    dome: Dome,
    bubbles: Bubbles,
    caustics: Caustics,
    hud: Canvas,
    overlay: Canvas,
    /// Where the scene is drawn when it is antialiased.
    multisampled: Option<Target>,
    /// Where the picture goes when there is no window.
    offscreen: Option<Target>,
    moment: Moment,
}

impl Renderer {
    pub fn new(mut gl: Gl) -> Outcome<Self> {
        let context = &mut gl.context;
        Ok(Self {
            solids: Solids::new(context)?,
            dome: Dome::new(context)?,
            bubbles: Bubbles::new(context)?,
            caustics: Caustics::new(context),
            hud: Canvas::new(context, &FONT_10X20)?,
            overlay: Canvas::new(context, &FONT_7X14)?,
            multisampled: None,
            offscreen: None,
            moment: Moment::default(),
            driver: gl.driver(),
            gl,
        })
    }

    pub fn without_display(size: (u32, u32)) -> Outcome<Self> {
        let mut renderer = Self::new(Gl::without_display()?)?;
        let largest = renderer.gl.largest_texture();
        if size.0.max(size.1) > largest {
            return Err(Failure::input(format!(
                "--size can be at most {largest} a side on {}",
                renderer.driver
            )));
        }
        renderer.offscreen = Some(Target::new(&mut renderer.gl.context, size, 1));
        Ok(renderer)
    }

    pub fn is_software(&self) -> bool {
        let driver = self.driver.to_lowercase();
        ["llvmpipe", "softpipe", "swiftshader", "software", "basic render"]
            .iter()
            .any(|name| driver.contains(name))
    }

    /// The bubbles that were packed, and those that were in view before thinning.
    pub fn bubbles_drawn(&self) -> (usize, usize) {
        (self.bubbles.instances.len(), self.bubbles.in_view)
    }

    /// The counts, back end and driver, as lines for an overlay.
    pub fn describe(&self, sim: &Sim, threads: usize) -> Vec<String> {
        let stats = sim.stats();
        vec![
            format!(
                "bubbles  {} alive, {} drawn",
                grouped(stats.bubbles.alive),
                grouped(self.bubbles_drawn().0)
            ),
            format!("torpedoes {}   cameras {}", grouped(stats.torpedoes), grouped(stats.cameras)),
            format!("simd {}   threads {threads}", sim.simd()),
            self.driver.chars().take(48).collect(),
        ]
    }

    /// Copies out all that the frame needs. Bubbles are packed on `pool`.
    pub fn pack(&mut self, sim: &Sim, shot: &Shot, pool: &rayon::ThreadPool) -> Outcome {
        self.moment = Moment {
            time: sim.time(),
            origin: sim.origin(),
            surface: sim.water().get_surface().unwrap_or(-sim.origin().y as f32),
        };
        self.solids.gather(sim, shot);
        let bubbles = &mut self.bubbles;
        pool.install(|| bubbles.pack(sim, shot))
    }

    pub fn upload(&mut self) {
        self.solids.upload(&mut self.gl.context);
        self.bubbles.upload(&mut self.gl.context);
    }

    /// Draws the scene and the HUD, and leaves the pass open for [`finish`](Self::finish).
    pub fn draw(&mut self, shot: &Shot) {
        let screen = self.offscreen.as_ref().map(|target| target.pass);
        let is_antialiased = shot.look.is_antialiased && self.gl.most_samples() >= SAMPLES;
        if let Some(old) =
            self.multisampled.take_if(|target| !is_antialiased || target.size != shot.size)
        {
            old.delete(&mut self.gl.context);
        }
        if is_antialiased {
            let &mut Target { pass, picture, .. } = self
                .multisampled
                .get_or_insert_with(|| Target::new(&mut self.gl.context, shot.size, SAMPLES));
            self.draw_scene(Some(pass), shot);
            self.gl.context.end_render_pass();
            self.gl.context.begin_pass(screen, PassAction::clear_color(0.0, 0.0, 0.0, 1.0));
            self.overlay.begin(vec2(1.0, 1.0));
            self.overlay.copy(&mut self.gl.context, picture);
        } else {
            self.draw_scene(screen, shot);
        }
        if shot.shows(Layer::Hud) {
            hud::draw(&mut self.hud, &mut self.gl.context, shot, self.moment.surface);
        }
    }

    /// Draws a frame for nobody. Drivers compile shaders at their first use, which would spoil a timing.
    pub fn rehearse(&mut self, shot: &Shot) {
        self.draw(shot);
        self.finish(shot, false);
        self.gl.finish();
    }

    pub fn draw_overlay(&mut self, shot: &Shot, overlay: &Overlay) {
        if shot.shows(Layer::Stats) {
            overlay.draw(&mut self.overlay, &mut self.gl.context, shot.size);
        }
    }

    /// Ends the frame, and with `keeps_pixels` returns it as RGB, top row first.
    pub fn finish(&mut self, shot: &Shot, keeps_pixels: bool) -> Option<Vec<u8>> {
        let pixels = keeps_pixels.then(|| self.gl.read_pixels(shot.size));
        self.gl.context.end_render_pass();
        self.gl.context.commit_frame();
        pixels
    }

    fn draw_scene(&mut self, pass: Option<RenderPass>, shot: &Shot) {
        let (caustics, toward_next) = self.caustics.at(self.moment.time);
        let uniforms = self.uniforms(shot, toward_next);
        let context = &mut self.gl.context;
        context.begin_pass(pass, PassAction::clear_color(0.0, 0.0, 0.0, 1.0));
        self.solids.draw(context, &uniforms, caustics, shot.look.specular);
        if shot.shows(Layer::Dome) {
            self.dome.draw(context, &uniforms, caustics);
        }
        self.bubbles.draw(&mut self.gl, &uniforms);
    }

    fn uniforms(&self, shot: &Shot, toward_next_caustic: f32) -> Uniforms {
        // The shaders' bending of the pattern repeats after this many tiles.
        const TILES: f64 = 16.0;
        let (eye, mut from_origin) = (shot.view.pose, shot.view);
        from_origin.pose.position = Vec3::ZERO;
        let (place, sun) = (self.moment.origin + eye.position.as_dvec3(), SUN.as_dvec3());
        let in_pattern = (place.xz() - sun.xz() * (place.y / sun.y)) / f64::from(CAUSTIC_TILE);
        let (width, height) = (shot.size.0 as f32, shot.size.1 as f32);
        Uniforms {
            view_projection: (shot.view.projection() * from_origin.view()).to_cols_array(),
            eye: eye.position,
            eye_right: eye.right(),
            eye_up: eye.up(),
            eye_forward: eye.forward(),
            screen: vec3(width, height, 0.5 * height / shot.rise()),
            shown: [Layer::Fog, Layer::Caustics, Layer::Specular]
                .map(|layer| f32::from(shot.shows(layer)))
                .into(),
            caustic_phase: in_pattern
                .map(|tiles| tiles.rem_euclid(TILES))
                .as_vec2()
                .extend(toward_next_caustic),
        }
    }
}
