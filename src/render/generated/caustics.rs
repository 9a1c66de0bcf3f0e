//! The caustics' animation: light bent by a sea of waves that repeats in space and in time.

use std::f32::consts::TAU;

use glam::{Vec2, vec2};
use miniquad::{RenderingBackend, TextureId};

use super::textures::{hash, upload};

const SIZE: usize = 256;
const RAYS: usize = 384;
const FRAMES: usize = 32;
/// In seconds.
pub const PERIOD: f64 = 4.0;
/// Whole wavelengths across the tile, so that it has no seam.
const WAVES: [(i32, i32); 14] = [
    (4, 1),
    (-1, 4),
    (3, -4),
    (-5, -2),
    (2, 5),
    (6, -1),
    (-4, 5),
    (-3, -6),
    (7, 3),
    (1, -7),
    (-8, 2),
    (6, 7),
    (-9, -5),
    (5, -10),
];
/// How strongly each wave focuses. Together they just fold the light into lines.
const FOCUS: f32 = 0.33;

#[derive(Clone)]
pub struct Caustics(Vec<TextureId>);

impl Caustics {
    pub fn new(context: &mut dyn RenderingBackend) -> Self {
        let rays: Vec<[Vec2; 3]> = (0..RAYS * RAYS).map(ray).collect();
        let frames: Vec<Vec<u8>> =
            (0..FRAMES).map(|frame| light(&rays, TAU * frame as f32 / FRAMES as f32)).collect();
        let with_next = |frame: usize| {
            let pairs = frames[frame].iter().zip(&frames[(frame + 1) % FRAMES]);
            upload(context, SIZE, &pairs.map(|(&now, &next)| [now, next, 0, 0]).collect::<Vec<_>>())
        };
        Self((0..FRAMES).map(with_next).collect())
    }

    /// The texture for a time, and how far that time is toward its second frame.
    pub fn at(&self, time: f64) -> (TextureId, f32) {
        let frame = (time / PERIOD).fract() * FRAMES as f64;
        (self.0[frame as usize % FRAMES], frame.fract() as f32)
    }
}

/// Where a ray starts, and how it is bent at the start of the period and a quarter through it.
fn ray(index: usize) -> [Vec2; 3] {
    let start = vec2((index % RAYS) as f32, (index / RAYS) as f32) / RAYS as f32;
    WAVES.iter().fold([start, Vec2::ZERO, Vec2::ZERO], |[start, first, second], &(x, y)| {
        let wave = TAU * vec2(x as f32, y as f32);
        let (sin, cos) = (wave.dot(start) + TAU * hash(x.into(), y.into())).sin_cos();
        let bend = wave * (FOCUS / wave.length_squared());
        [start, first + bend * sin, second + bend * cos]
    })
}

/// The square root of the light that lands on each texel, which keeps the dark ones smooth.
fn light(rays: &[[Vec2; 3]], angle: f32) -> Vec<u8> {
    let (sin, cos) = angle.sin_cos();
    let mut landed = vec![0.0_f32; SIZE * SIZE];
    let index = |x: usize, y: usize| y % SIZE * SIZE + x % SIZE;
    for &[start, first, second] in rays {
        let at = (start + first * cos + second * sin + 1.0) * SIZE as f32;
        let x = at.x as usize;
        let y = at.y as usize;
        let right = at.x - x as f32;
        let down = at.y - y as f32;
        landed[index(x, y)] += (1.0 - right) * (1.0 - down);
        landed[index(x + 1, y)] += right * (1.0 - down);
        landed[index(x, y + 1)] += (1.0 - right) * down;
        landed[index(x + 1, y + 1)] += right * down;
    }
    let mean = (RAYS * RAYS) as f32 / (SIZE * SIZE) as f32;
    let texel = |(x, y): (usize, usize)| {
        let smooth = landed[index(x, y)]
            + landed[index(x + 1, y)]
            + landed[index(x, y + 1)]
            + landed[index(x + 1, y + 1)];
        (255.0 * (smooth / (4.0 * 6.0 * mean)).sqrt()) as u8
    };
    (0..SIZE * SIZE).map(|at| texel((at % SIZE, at / SIZE))).collect()
}
