//! The whole scene. A frame is packed, uploaded and drawn, and only packing reads the simulation.
//!
//! Drawing takes five passes: the shadow map; the shafts of light; the solids' distances, for bubbles to
//! fade against; the picture itself, off the screen, so that it has 24 bits of depth on any window; and a
//! copy to the user's pass.

use std::f64::consts::TAU;
use std::fmt;

use glam::{Vec3, vec3};
use miniquad::{PassAction, RenderPass, RenderingBackend, TextureId};

use super::atlas::Atlas;
use super::backdrop::Backdrop;
use super::bubbles::{BubbleRenderer, Setting};
use super::clouds::CloudShade;
use super::dome::{Dome, Overhead};
use super::generated::caustics::{Caustics, PERIOD};
use super::generated::textures;
use super::gl::Driver;
use super::region::{Region, ShadowFrame};
use super::shader::{CAUSTIC_TILE, DriverError, Uniforms, along_sun, open_driver};
use super::shot::{Shot, Specular};
use super::solids::{LightMaps, Models, Solids};
use super::targets::Targets;
use crate::{PackStats, Result, Sim, Solid, Sprites};

/// The share of red, green and blue that a metre of depth takes. Real water takes far more, which
/// would leave no colour at the depths of these scenes.
const ABSORPTION: Vec3 = vec3(0.0056, 0.0019, 0.0009);

/// The meshes, textures and shaders, which never change and so can be shared between renderers.
#[derive(Clone)]
struct Scenery {
    driver: Driver,
    models: Models,
    caustics: Caustics,
    dome: Dome,
    shafts: Backdrop,
    shaft_pattern: TextureId,
    copy: Backdrop,
}

/// What [`SceneRenderer::pack`] keeps for drawing, besides the sprites.
#[derive(Clone, Copy)]
struct Packed {
    shot: Shot,
    uniforms: Uniforms,
    caustics: TextureId,
    has_shadows: bool,
    overhead: Overhead,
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
    /// What casts shadows, in view or not.
    casters: Solids,
    clouds: CloudShade,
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
            dome: Dome::new(context)?,
            shafts: Backdrop::shafts(context)?,
            shaft_pattern: textures::paint(context, 128, textures::shafts),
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
            casters: Solids::default(),
            clouds: CloudShade::default(),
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
        self.solids.gather(sim, shot, Region::seen_in(shot));
        let has_shadows = shot.look.shadows && has_pixels && has_ground(sim);
        let shadow_frame = has_shadows.then(|| ShadowFrame::new(shot, sim.origin()));
        if let Some(frame) = shadow_frame {
            self.casters.gather(sim, shot, Region::Shadowed(frame));
            self.clouds.pack(sim, shot, frame)?;
        }
        let uniforms = uniforms(sim, shot, toward_next, shadow_frame);
        let overhead = match sim.water().get_surface() {
            Some(height) if shot.look.surface && height > shot.view.pose.position.y => {
                Overhead::Surface
            }
            None if shot.look.surface => Overhead::Glitter,
            _ => Overhead::Nothing,
        };
        self.packed =
            has_pixels.then_some(Packed { shot: *shot, uniforms, caustics, has_shadows, overhead });
        self.is_uploaded = false;
        Ok(stats)
    }

    /// Hands what was packed to the driver. [`draw`](Self::draw) does so if you have not: call this
    /// only to time the two apart.
    pub fn upload(&mut self, context: &mut dyn RenderingBackend) {
        let Some(packed) = &self.packed else { return };
        if !std::mem::replace(&mut self.is_uploaded, true) {
            self.solids.upload(context);
            self.bubbles.upload(context, &self.sprites);
            if packed.has_shadows {
                self.casters.upload(context);
                self.clouds.upload(context);
            }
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
        let Some(Packed { shot, uniforms, caustics, has_shadows, overhead }) = self.packed else {
            return Ok(());
        };
        self.upload(context);
        let Scenery { driver, models, dome, copy, .. } = &self.scenery;
        let targets = Targets::fit(self.targets.take(), context, *driver, &shot)?;
        let Targets { picture, distances, shafts, shadows, .. } = self.targets.insert(targets);

        if has_shadows && let Some(clouds) = self.clouds.texture() {
            // The clouds cover every texel, so only the depth needs clearing.
            let clear = PassAction::Clear { color: None, depth: Some(1.0), stencil: None };
            context.begin_pass(Some(shadows.pass), clear);
            copy.draw(context, &uniforms, &[clouds]);
            self.casters.draw_shadows(context, models, &uniforms);
            context.end_render_pass();
        }

        if shot.look.shafts && shot.look.dome {
            context.begin_pass(Some(shafts.pass), PassAction::Nothing);
            self.scenery.shafts.draw(context, &uniforms, &[self.scenery.shaft_pattern]);
            context.end_render_pass();
        }

        if !self.sprites.is_empty() {
            context.begin_pass(Some(distances.pass), PassAction::clear_color(1.0, 1.0, 1.0, 1.0));
            self.solids.draw_distances(context, models, &uniforms);
            context.end_render_pass();
        }

        context.begin_pass(Some(picture.pass), PassAction::clear_color(0.0, 0.0, 0.0, 1.0));
        let maps = LightMaps { caustics, shafts: shafts.picture, shadows: shadows.picture };
        self.solids.draw(context, models, &uniforms, maps, shot.look.specular);
        if shot.look.dome {
            dome.draw(context, &uniforms, overhead, &[caustics, maps.shafts]);
        }
        self.bubbles.draw_uploaded(context, &uniforms, Some(distances.picture));
        context.end_render_pass();

        let (x, y) = shot.corner;
        let (width, height) = shot.size;
        context.begin_pass(pass, PassAction::Nothing);
        context.apply_viewport(x as i32, y as i32, width as i32, height as i32);
        copy.draw(context, &uniforms, &[picture.picture]);
        context.end_render_pass();
        Ok(())
    }

    /// Whether the last picture was antialiased. Where the driver cannot, it is drawn without.
    pub fn is_antialiased(&self) -> bool {
        self.targets.as_ref().is_some_and(|targets| targets.is_antialiased)
    }
}

/// Whether there is sand or rock for shadows to fall on.
fn has_ground(sim: &Sim) -> bool {
    sim.water().get_seabed().is_some()
        || sim.terrain().is_some()
        || sim.world().query::<&Solid>().iter().len() > 0
}

fn uniforms(
    sim: &Sim,
    shot: &Shot,
    toward_next_caustic: f32,
    shadow_frame: Option<ShadowFrame>,
) -> Uniforms {
    // The distortion that the shaders apply to the caustics repeats after this many tiles.
    const TILES: f64 = 16.0;
    let eye = shot.view.pose.position;
    let in_pattern = along_sun(sim.origin() + eye.as_dvec3()) / f64::from(CAUSTIC_TILE);
    let in_pattern = in_pattern.map(|tiles| tiles.rem_euclid(TILES)).as_vec2();
    let look = shot.look;
    let depth = sim.water().get_surface().map(|surface| surface - eye.y);
    let absorption = if look.absorption && depth.is_some() { ABSORPTION } else { Vec3::ZERO };
    let depth = depth.unwrap_or(0.0).max(0.0);
    let wave_phase = TAU * (sim.time() / PERIOD).fract();
    Uniforms {
        shown: vec3(look.fog.into(), look.caustics.into(), (look.specular != Specular::Off).into()),
        caustic_phase: in_pattern.extend(toward_next_caustic),
        lighting: [shadow_frame.is_some(), look.shafts && look.dome, look.tone]
            .map(f32::from)
            .into(),
        surface: vec3(depth, wave_phase as f32, 0.0),
        daylight: (-absorption * depth).exp(),
        absorption,
        shadow_frame: shadow_frame
            .map_or(Vec3::ZERO, |frame| frame.centre.extend(1.0 / ShadowFrame::SIDE)),
        ..Uniforms::clear_water(&shot.view, shot.size)
    }
}
