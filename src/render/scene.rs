//! The whole scene. A frame is packed, uploaded and drawn, and only packing reads the simulation.
//!
//! Drawing takes three passes: the solids' distances, for bubbles to fade against; the picture
//! itself, off the screen, so that it has 24 bits of depth on any window; and a copy to the user's pass.

use std::fmt;

use glam::{Vec3Swizzles, vec3};
use miniquad::{PassAction, RenderPass, RenderingBackend, TextureId};

use super::atlas::Atlas;
use super::backdrop::Backdrop;
use super::bubbles::{BubbleRenderer, Setting};
use super::generated::caustics::Caustics;
use super::gl::{CAN_MASK_DEPTH, Driver};
use super::shader::{CAUSTIC_TILE, DriverError, SUN, Uniforms, open_driver};
use super::shot::{Shot, Specular};
use super::solids::{Models, Solids};
use super::target::Target;
use crate::{PackStats, Result, Sim, Sprites};

const SAMPLES: i32 = 4;

/// The meshes, textures and shaders, which never change and so can be shared between renderers.
#[derive(Clone)]
struct Scenery {
    driver: Driver,
    models: Models,
    caustics: Caustics,
    dome: Backdrop,
    copy: Backdrop,
}

/// What [`SceneRenderer::pack`] keeps for drawing, besides the sprites.
#[derive(Clone, Copy)]
struct Packed {
    shot: Shot,
    uniforms: Uniforms,
    caustics: TextureId,
}

struct Targets {
    size: (u32, u32),
    wants_antialiasing: bool,
    is_antialiased: bool,
    picture: Target,
    distances: Target,
}

/// Draws a whole simulation: the water, the seabed, everything in it, and the bubbles.
///
/// ```no_run
/// # use wakeline::render::{SceneRenderer, Shot, miniquad::RenderingBackend};
/// # use wakeline::{Sim, hecs::Entity};
/// # fn frame(context: &mut dyn RenderingBackend, sim: &Sim, camera: Entity) -> Result<(), Box<dyn std::error::Error>> {
/// let mut renderer = SceneRenderer::new(context)?;
///
/// // In each frame:
/// renderer.pack(sim, &Shot::new(sim.viewpoint(camera, 16.0 / 9.0)?, (1280, 720)))?;
/// renderer.draw(context, None)?;
/// context.commit_frame();
/// # Ok(()) }
/// ```
pub struct SceneRenderer {
    scenery: Scenery,
    solids: Solids,
    bubbles: BubbleRenderer,
    sprites: Sprites,
    packed: Option<Packed>,
    is_uploaded: bool,
    targets: Option<Targets>,
}

impl fmt::Debug for SceneRenderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SceneRenderer").finish_non_exhaustive()
    }
}

impl SceneRenderer {
    /// Generates the meshes and textures, and compiles the shaders.
    pub fn new(context: &mut dyn RenderingBackend) -> Result<Self, DriverError> {
        let driver = open_driver(context)?;
        let info = context.info();
        if !info.features.instancing {
            return Err(DriverError(format!(
                "drawing needs instancing, from OpenGL 3.1 or OpenGL ES 3, and this driver is {}",
                info.gl_version_string
            )));
        }
        let scenery = Scenery {
            driver,
            models: Models::new(context)?,
            caustics: Caustics::new(context),
            dome: Backdrop::dome(context)?,
            copy: Backdrop::copy(context)?,
        };
        Ok(Self::with(scenery, BubbleRenderer::among(context, Setting::Scene)?))
    }

    /// A renderer for another view in the same frame, such as an inset or half of a split screen.
    /// It shares this one's meshes, textures and shaders.
    #[must_use]
    pub fn share(&self) -> Self {
        Self::with(self.scenery.clone(), self.bubbles.share())
    }

    /// As [`BubbleRenderer::set_atlas`]. A renderer that is [shared](Self::share) afterwards has it too.
    pub fn set_atlas(
        &mut self,
        context: &mut dyn RenderingBackend,
        atlas: impl Into<Option<Atlas>>,
    ) -> Result<(), DriverError> {
        self.bubbles.set_atlas(context, atlas)
    }

    fn with(scenery: Scenery, bubbles: BubbleRenderer) -> Self {
        Self {
            scenery,
            solids: Solids::default(),
            bubbles,
            sprites: Sprites::new(),
            packed: None,
            is_uploaded: false,
            targets: None,
        }
    }

    /// Copies all that the picture needs out of the simulation, which is then free to step on.
    pub fn pack(&mut self, sim: &Sim, shot: &Shot) -> Result<PackStats> {
        self.packed = None;
        self.sprites.clear();
        let has_pixels = shot.size.0.min(shot.size.1) > 0;
        let mut stats = PackStats::default();
        if shot.look.bubbles && has_pixels {
            stats = sim.pack_sprites(&shot.sprite_options(), &mut self.sprites)?;
        }
        let (caustics, toward_next) = self.scenery.caustics.at(sim.time());
        let uniforms = uniforms(sim, shot, toward_next);
        self.solids.gather(sim, shot);
        self.packed = has_pixels.then_some(Packed { shot: *shot, uniforms, caustics });
        self.is_uploaded = false;
        Ok(stats)
    }

    /// Hands what was packed to the driver. [`draw`](Self::draw) does so if you have not: call this
    /// only to time the two apart.
    pub fn upload(&mut self, context: &mut dyn RenderingBackend) {
        if self.packed.is_some() && !std::mem::replace(&mut self.is_uploaded, true) {
            self.solids.upload(context);
            self.bubbles.upload(context, &self.sprites);
        }
    }

    /// Draws what was packed over its rectangle of `pass`, or of the window. Call it with no pass
    /// in progress.
    ///
    /// # Errors
    ///
    /// If the driver cannot draw a picture of the shot's size.
    pub fn draw(
        &mut self,
        context: &mut dyn RenderingBackend,
        pass: Option<RenderPass>,
    ) -> Result<(), DriverError> {
        let Some(Packed { shot, uniforms, caustics }) = self.packed else {
            return Ok(());
        };
        self.upload(context);
        let Scenery { driver, models, dome, copy, .. } = &self.scenery;
        let targets = Targets::fit(self.targets.take(), context, *driver, &shot)?;
        let Targets { picture, distances, .. } = self.targets.insert(targets);

        if !self.sprites.is_empty() {
            context.begin_pass(Some(distances.pass), PassAction::clear_color(1.0, 1.0, 1.0, 1.0));
            self.solids.draw_distances(context, models, &uniforms);
            context.end_render_pass();
        }

        context.begin_pass(Some(picture.pass), PassAction::clear_color(0.0, 0.0, 0.0, 1.0));
        self.solids.draw(context, models, &uniforms, caustics, shot.look.specular);
        if shot.look.dome {
            dome.draw(context, &uniforms, caustics);
        }
        self.bubbles.draw_uploaded(context, &uniforms, Some(distances.picture));
        context.end_render_pass();

        let (x, y) = shot.corner;
        let (width, height) = shot.size;
        context.begin_pass(pass, PassAction::Nothing);
        context.apply_viewport(x as i32, y as i32, width as i32, height as i32);
        copy.draw(context, &uniforms, picture.picture);
        context.end_render_pass();
        Ok(())
    }

    /// Whether the last picture was antialiased. Where the driver cannot, it is drawn without.
    pub fn is_antialiased(&self) -> bool {
        self.targets.as_ref().is_some_and(|targets| targets.is_antialiased)
    }
}

impl Targets {
    /// The render targets for a shot: `old` if they suit it, and otherwise new ones.
    fn fit(
        old: Option<Self>,
        context: &mut dyn RenderingBackend,
        driver: Driver,
        shot: &Shot,
    ) -> Result<Self, DriverError> {
        let size = shot.size;
        let wants_antialiasing = shot.look.antialiasing;
        if let Some(old) = old {
            if (old.size, old.wants_antialiasing) == (size, wants_antialiasing) {
                return Ok(old);
            }
            old.picture.delete(context, driver);
            old.distances.delete(context, driver);
        }
        let refusal = || {
            let (width, height) = size;
            let largest = driver.largest_texture();
            DriverError(format!(
                "the GL driver cannot draw a picture of {width}x{height}; its limit is {largest} a side"
            ))
        };
        let smooth =
            wants_antialiasing.then(|| Target::new(context, driver, size, SAMPLES)).flatten();
        let is_antialiased = smooth.is_some();
        let picture =
            smooth.or_else(|| Target::new(context, driver, size, 1)).ok_or_else(refusal)?;
        // Half the resolution is enough for fading bubbles. Where the map also hides them, it needs
        // the full resolution.
        let coarse = if CAN_MASK_DEPTH { (size.0.div_ceil(2), size.1.div_ceil(2)) } else { size };
        let Some(distances) = Target::new(context, driver, coarse, 1) else {
            picture.delete(context, driver);
            return Err(refusal());
        };
        Ok(Self { size, wants_antialiasing, is_antialiased, picture, distances })
    }
}

fn uniforms(sim: &Sim, shot: &Shot, toward_next_caustic: f32) -> Uniforms {
    // The distortion that the shaders apply to the caustics repeats after this many tiles.
    const TILES: f64 = 16.0;
    let place = sim.origin() + shot.view.pose.position.as_dvec3();
    let sun = SUN.as_dvec3();
    let in_pattern = (place.xz() - sun.xz() * (place.y / sun.y)) / f64::from(CAUSTIC_TILE);
    let in_pattern = in_pattern.map(|tiles| tiles.rem_euclid(TILES)).as_vec2();
    let look = shot.look;
    Uniforms {
        shown: vec3(look.fog.into(), look.caustics.into(), (look.specular != Specular::Off).into()),
        caustic_phase: in_pattern.extend(toward_next_caustic),
        ..Uniforms::clear_water(&shot.view, shot.size)
    }
}
