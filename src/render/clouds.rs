//! The shade of clouds of bubbles: a small map of how much sunlight they stop.
//!
//! The bubbles are packed as the sun would see them, with a small budget, so the cost does not grow
//! with their number and does not depend on what the eye sees.

use std::f32::consts::PI;

use glam::{Vec2, Vec3, vec3};
use miniquad::{RenderingBackend, TextureId};

use super::region::ShadowFrame;
use super::shader::SUN;
use super::shot::Shot;
use crate::{Pose, Result, Sim, Sprite, SpriteOptions, Sprites, Viewpoint};

/// The cells along a side of the map.
const SIDE: usize = 96;
const SAMPLES: usize = 3000;
/// In metres: how far off the sun's view is taken from, and how far either way from the eye it reaches.
const SUN_DISTANCE: f32 = 1500.0;
const SUN_REACH: f32 = 150.0;
/// A cloud scatters light onward, so even the thickest stops no more than this.
const DEEPEST_SHADE: f32 = 0.9;

#[derive(Default)]
pub struct CloudShade {
    sprites: Sprites,
    /// The optical depth of each cell, with a border of one cell all round.
    depths: Vec<f32>,
    /// The shade is in alpha.
    texels: Vec<[u8; 4]>,
    texture: Option<TextureId>,
}

impl CloudShade {
    pub fn pack(&mut self, sim: &Sim, shot: &Shot, frame: ShadowFrame) -> Result<()> {
        const ROW: usize = SIDE + 2;
        const CELL: f32 = ShadowFrame::SIDE / SIDE as f32;
        self.sprites.clear();
        if shot.look.bubbles {
            sim.pack_sprites(&options_from_sun(shot, frame), &mut self.sprites)?;
        }
        self.depths.clear();
        self.depths.resize(ROW * ROW, 0.0);
        for sprite in self.sprites.iter() {
            let ray = Vec3::from(sprite.position) - shot.view.pose.position;
            let place = frame.place(ray) / CELL + 0.5 * (ROW - 1) as f32;
            if !(place.cmpge(Vec2::ZERO) & place.cmplt(Vec2::splat((ROW - 1) as f32))).all() {
                continue;
            }
            let opacity = f32::from(sprite.color[3]) * f32::from(255 - sprite.glow) / 65_025.0;
            let area = PI * sprite.radius * sprite.radius * sprite.weight;
            let depth = Sprite::OPACITY * opacity * area / (CELL * CELL);
            let first = place.y as usize * ROW + place.x as usize;
            let beyond = place.fract();
            for (row, share) in [(first, 1.0 - beyond.y), (first + ROW, beyond.y)] {
                self.depths[row] += depth * share * (1.0 - beyond.x);
                self.depths[row + 1] += depth * share * beyond.x;
            }
        }
        self.texels.clear();
        for rows in self.depths.windows(3 * ROW).step_by(ROW) {
            let blurred = |x: usize| rows[x] + 2.0 * rows[x + ROW] + rows[x + 2 * ROW];
            self.texels.extend((0..SIDE).map(|x| {
                let depth = (blurred(x) + 2.0 * blurred(x + 1) + blurred(x + 2)) / 16.0;
                [0, 0, 0, (255.0 * DEEPEST_SHADE * depth / (depth + 0.5)) as u8]
            }));
        }
        Ok(())
    }

    pub fn upload(&mut self, context: &mut dyn RenderingBackend) {
        let bytes = self.texels.as_flattened();
        match self.texture {
            Some(texture) => context.texture_update(texture, bytes),
            None => {
                self.texture = Some(context.new_texture_from_rgba8(SIDE as u16, SIDE as u16, bytes))
            }
        }
    }

    /// The map that was last uploaded.
    pub fn texture(&self) -> Option<TextureId> {
        self.texture
    }
}

fn options_from_sun(shot: &Shot, frame: ShadowFrame) -> SpriteOptions {
    let centre = shot.view.pose.position + vec3(frame.centre.x, 0.0, frame.centre.y);
    let half_angle = (0.56 * ShadowFrame::SIDE / SUN_DISTANCE).atan();
    let view = Viewpoint {
        pose: Pose::at(centre + SUN_DISTANCE * SUN).facing(-SUN, Vec3::NEG_Z),
        fov_degrees: 2.0 * half_angle.to_degrees(),
        aspect: 1.0,
        near: SUN_DISTANCE - SUN_REACH,
        far: SUN_DISTANCE + SUN_REACH,
    };
    let options = SpriteOptions::new(view, (SIDE as u32, SIDE as u32));
    options.between(shot.fraction).budget(SAMPLES).light_quality(0.0)
}
