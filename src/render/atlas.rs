//! A game's own pictures for bubbles.

use glam::{Vec3, vec3};
use miniquad::TextureId;

use crate::error::{Result, check_range};

/// A texture of equal tiles, for emitters that have a [`tile`](crate::Emitter::tile).
///
/// Tiles are numbered from 0 along the texture's first row, which is the top of the picture. Each is drawn
/// upright on the square round its bubble, times the bubble's colour. Its alpha is not premultiplied. A
/// bubble whose tile is past the last is drawn as its `look`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Atlas {
    pub(super) texture: TextureId,
    columns: u32,
    rows: u32,
}

impl Atlas {
    /// An atlas with from 1 to 256 columns, and likewise rows.
    pub fn new(texture: TextureId, columns: u32, rows: u32) -> Result<Self> {
        check_range("columns", columns, 1, 256)?;
        check_range("rows", rows, 1, 256)?;
        Ok(Self { texture, columns, rows })
    }

    /// The columns, the rows and the number of tiles.
    pub(super) fn grid(&self) -> Vec3 {
        vec3(self.columns as f32, self.rows as f32, (self.columns * self.rows) as f32)
    }
}
