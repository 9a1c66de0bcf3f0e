//! What a renderer draws for each bubble.

use bytemuck::{Pod, Zeroable};

/// One bubble, lit and ready to draw: 32 bytes for a vertex buffer. `docs/rendering.md` says how to
/// draw it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct Sprite {
    /// In metres, in the world.
    pub position: [f32; 3],
    /// In metres.
    pub radius: f32,
    /// The lit red, green and blue, encoded as sRGB, and the alpha with all fades in it. Not
    /// premultiplied.
    pub color: [u8; 4],
    /// How many bubbles it stands for: 1, or more where they have been thinned.
    pub weight: f32,
    /// The direction in which its motion or its flattening stretches it, to the right and up on the screen. The vector
    /// `(streak − 128) / 63` has the length by which it is longer than wide, from 0 to 2.
    pub streak: [u8; 2],
    /// From 0 for a bubble alone toward 255 for one among many on its line of sight.
    pub crowding: u8,
    /// The share of its light that is added to the picture instead of covering it, 0 to 255.
    pub glow: u8,
    /// A random number that stays the same for the bubble's whole life.
    pub seed: u16,
    /// What to draw: 0 for a bubble, 1 for a puff, 2 for a mote and 3 for a spark, plus
    /// [`HAS_TILE`](Self::HAS_TILE) if `tile` takes the place of that.
    pub look: u8,
    /// A tile of your own atlas.
    pub tile: u8,
}

impl Sprite {
    /// The bit of `look` that is set if `tile` is to be drawn.
    pub const HAS_TILE: u8 = 128;
    /// In pixels. A smaller bubble would flicker between pixels, so draw it with this radius, and dim
    /// it by its area.
    pub const LEAST_RADIUS: f32 = 0.8;
    /// In pixels: the width of the largest point that every desktop and browser draws. See
    /// [`Sprites::wide_ranges`](crate::Sprites::wide_ranges).
    pub const LARGEST_POINT: f32 = 64.0;
    /// The share of the light that a bubble of full alpha stops, averaged over its disc.
    pub const OPACITY: f32 = 0.6;
}
