//! What the program shows: the library's picture of the scene, and over it insets, a HUD and panels.

mod canvas;
mod gl;
mod graph;
mod hud;
mod layer;
mod overlay;

use embedded_graphics::mono_font::ascii::{FONT_7X14, FONT_10X20};
use miniquad::{FilterMode, PassAction, RenderPass, RenderingBackend, TextureParams};
use wakeline::render::{SceneRenderer, Shot};
use wakeline::{PackStats, Sim};

pub use gl::{Gl, PACKAGES};
pub use graph::{GRAPH_FRAMES, PARTS, Split};
pub use hud::{Lock, Readings};
pub use layer::{Layer, look_without};
pub use overlay::{Area, Overlay, sheet_reaches_hud};

use crate::console::grouped;
use crate::failure::{Failure, Outcome};
use crate::host::Pool;
use canvas::Canvas;

/// Everything that one frame shows.
pub struct Framing {
    pub shot: Shot,
    /// `None` where a HUD does not apply, or is hidden.
    pub readings: Option<Readings>,
    pub insets: Vec<Inset>,
    /// How bright the flash of a hit is, from 0 to 1.
    pub flash: f32,
}

impl Framing {
    /// A picture with nothing over it.
    pub fn of(shot: Shot) -> Self {
        Self { shot, readings: None, insets: Vec::new(), flash: 0.0 }
    }
}

/// A small picture through another camera.
#[derive(Clone)]
pub struct Inset {
    pub shot: Shot,
    pub name: String,
}

pub struct Screen {
    pub gl: Gl,
    pub driver: String,
    /// The statistics of the main picture's last packing.
    pub packed: PackStats,
    /// Pixels to a point: 2 on a screen at 200%.
    pub pixel_density: f32,
    scene: SceneRenderer,
    insets: Vec<SceneRenderer>,
    hud: Canvas,
    panels: Canvas,
    /// Where the picture goes when there is no window.
    offscreen: Option<RenderPass>,
}

impl Screen {
    pub fn new(mut gl: Gl) -> Outcome<Self> {
        let context = &mut gl.context;
        Ok(Self {
            scene: SceneRenderer::new(context).map_err(Failure::running)?,
            insets: Vec::new(),
            hud: Canvas::new(context, &FONT_10X20, FilterMode::Linear)?,
            // The panels are scaled by whole multiples, where filtering would only blur them.
            panels: Canvas::new(context, &FONT_7X14, FilterMode::Nearest)?,
            offscreen: None,
            packed: PackStats::default(),
            pixel_density: 1.0,
            driver: gl.driver(),
            gl,
        })
    }

    pub fn without_display((width, height): (u32, u32)) -> Outcome<Self> {
        let mut screen = Self::new(Gl::without_display()?)?;
        let largest = screen.gl.largest_texture();
        if width.max(height) > largest {
            return Err(Failure::input(format!(
                "--size can be at most {largest} a side on {}",
                screen.driver
            )));
        }
        let context = &mut screen.gl.context;
        let picture =
            context.new_render_texture(TextureParams { width, height, ..Default::default() });
        screen.offscreen = Some(context.new_render_pass(picture, None));
        Ok(screen)
    }

    pub fn is_software(&self) -> bool {
        let driver = self.driver.to_lowercase();
        ["llvmpipe", "softpipe", "swiftshader", "software", "basic render"]
            .iter()
            .any(|name| driver.contains(name))
    }

    /// What to tell a user who wanted antialiasing in the last frame, and did not get it.
    pub fn antialiasing_warning(&self, shot: &Shot) -> Option<&'static str> {
        (shot.look.antialiasing && !self.scene.is_antialiased())
            .then_some("this driver cannot antialias the picture, so it is drawn without")
    }

    /// The counts, back end and driver, as lines for an overlay.
    pub fn describe(&self, sim: &Sim, threads: usize) -> Vec<String> {
        let stats = sim.stats();
        let alive = grouped(stats.bubbles.alive);
        let drawn = grouped(self.packed.written);
        vec![
            format!("bubbles  {alive} alive, {drawn} drawn"),
            format!("torpedoes {}   cameras {}", grouped(stats.torpedoes), grouped(stats.cameras)),
            format!("simd {}   threads {threads}", sim.simd()),
            self.driver.chars().take(46).collect(),
        ]
    }

    /// Copies out all that the frame needs, on `pool`.
    pub fn pack(&mut self, sim: &Sim, framing: &Framing, pool: &Pool) -> Outcome {
        let Self { scene, insets, packed, .. } = self;
        insets.resize_with(insets.len().max(framing.insets.len()), || scene.share());
        pool.install(|| {
            *packed = scene.pack(sim, &framing.shot)?;
            for (renderer, inset) in insets.iter_mut().zip(&framing.insets) {
                renderer.pack(sim, &inset.shot)?;
            }
            Ok(())
        })
    }

    pub fn upload(&mut self) {
        for renderer in [&mut self.scene].into_iter().chain(&mut self.insets) {
            renderer.upload(&mut self.gl.context);
        }
    }

    /// Draws everything but the panels, and leaves the pass open for those and
    /// [`finish`](Self::finish).
    pub fn draw(&mut self, framing: &Framing) -> Outcome {
        let context = &mut self.gl.context;
        let insets = &mut self.insets[..framing.insets.len()];
        for renderer in [&mut self.scene].into_iter().chain(insets) {
            renderer.draw(context, self.offscreen).map_err(Failure::running)?;
        }
        context.begin_pass(self.offscreen, PassAction::Nothing);
        if framing.flash > 0.0 {
            hud::flash(&mut self.hud, context, framing.flash);
        }
        if let Some(readings) = &framing.readings {
            hud::draw(&mut self.hud, context, &framing.shot, readings, self.pixel_density);
        }
        Ok(())
    }

    /// Draws a frame that is not shown. Drivers compile shaders at their first use, which would
    /// spoil a timing.
    pub fn warm_up_shaders(&mut self, framing: &Framing) -> Outcome {
        self.draw(framing)?;
        self.finish(framing, false);
        self.gl.finish();
        Ok(())
    }

    /// Draws the panels, and returns the area of each hint and then of each key.
    pub fn draw_overlay(&mut self, framing: &Framing, overlay: &Overlay) -> Vec<Area> {
        let areas = overlay.draw(&mut self.panels, framing, self.pixel_density);
        self.panels.flush(&mut self.gl.context);
        areas
    }

    /// Ends the frame, and with `keeps_pixels` returns it as RGB, top row first.
    pub fn finish(&mut self, framing: &Framing, keeps_pixels: bool) -> Option<Vec<u8>> {
        let pixels = keeps_pixels.then(|| self.gl.read_pixels(framing.shot.size));
        self.gl.context.end_render_pass();
        self.gl.context.commit_frame();
        pixels
    }
}
