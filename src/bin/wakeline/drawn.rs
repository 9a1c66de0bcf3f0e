//! The bubbles' part of a drawn frame, with no driver: what `bench` and `profile` time.
//!
//! The camera, the shot and the packing are those of the demo, by the same calls.

use wakeline::hecs::Entity;
use wakeline::render::Look;
use wakeline::{PackStats, Sim, SpriteOptions, Sprites, Stage};

use crate::eye::{self, Format};
use crate::failure::Outcome;
use crate::setup;

const SIZE: (u32, u32) = (1920, 1080);

pub struct DrawnView {
    pub camera: Entity,
    /// Whether the user has named the camera. Any other is replaced if it is despawned.
    is_named: bool,
    format: Format,
    pub sprites: Sprites,
}

impl DrawnView {
    /// Without a `named` camera it takes the one that the demo would start with, which may add one to
    /// the stage.
    pub fn new(stage: &mut Stage, named: Option<Entity>, budget: Option<usize>) -> Outcome<Self> {
        let mut look = Look::default();
        look.budget = budget;
        Ok(Self {
            camera: named.map_or_else(|| eye::or_any(stage, None, None), Ok)?,
            is_named: named.is_some(),
            format: Format { size: SIZE, look, fraction: 1.0, shows_hud: false },
            sprites: Sprites::new(),
        })
    }

    /// The options for what the camera sees now.
    pub fn aim(&mut self, stage: &mut Stage) -> Outcome<SpriteOptions> {
        if self.is_named {
            setup::check_camera(stage.sim(), self.camera)?;
        } else {
            self.camera = eye::or_any(stage, Some(self.camera), None)?;
        }
        Ok(eye::framing(stage.sim(), self.camera, self.format)?.shot.sprite_options())
    }

    pub fn pack(&mut self, sim: &Sim, options: &SpriteOptions) -> Outcome<PackStats> {
        Ok(sim.pack_sprites(options, std::hint::black_box(&mut self.sprites))?)
    }
}
