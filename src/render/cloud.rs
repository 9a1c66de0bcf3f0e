//! The light inside clouds of bubbles.
//!
//! Bubbles shade each other, which is what gives a dense cloud its form. A sample of them is spread
//! over a grid that fills the view: columns and rows across the picture, and slices whose thickness
//! grows with distance, so that every cell looks equally large. From each cell that holds anything,
//! a short march toward the sun adds up what is in the way. `bubble.glsl` reads the result.
//!
//! The cost is bounded however many bubbles there are, and no float texture is needed.

use glam::{UVec3, Vec2, Vec3, Vec3Swizzles, uvec3, vec2, vec3};

use super::shader::{SUN, tan_half_fov};
use crate::{RichBubbleInstance, Viewpoint};

/// Columns, rows and slices.
pub const CELLS: UVec3 = uvec3(128, 72, 40);
/// The texture holds the slices as tiles, this many to a row.
pub const TILES_ACROSS: u32 = 8;
pub const TEXTURE_SIZE: (u32, u32) = (CELLS.x * TILES_ACROSS, CELLS.y * CELLS.z / TILES_ACROSS);
/// The share of the light that a bubble of full alpha stops, averaged over its disc.
pub const OPACITY: f32 = 0.6;

const MOST_SAMPLES: usize = 100_000;
/// The steps of the march, and the length of each in rows.
const STEPS: usize = 8;
const STEP_ROWS: f32 = 1.7;
/// Light leaks round what is far overhead, so each step counts for this share of the one before.
const FALLOFF: f32 = 0.86;
/// The optical depth that the underside of a dense, thin trail gains.
const ROUNDING: f32 = 3.0;

/// Where the slices lie: a depth's slice is `ln(depth) × per_log + offset`.
#[derive(Clone, Copy, Default)]
pub struct Slicing {
    pub per_log: f32,
    pub offset: f32,
}

/// The grid, laid over one view.
struct Frustum {
    eye: Vec3,
    right: Vec3,
    up: Vec3,
    forward: Vec3,
    /// Columns and rows for each unit of slope from the line of sight.
    per_slope: Vec2,
    slicing: Slicing,
}

pub struct CloudLight {
    /// For each cell, its optical depth along the line of sight.
    cover: Vec<f32>,
    /// The cells whose cover is not 0.
    occupied: Vec<u32>,
    /// Shade and crowding from 0 to 255 for a cell, and then for the one behind it, so that one
    /// filtered read gives a shader all eight neighbours.
    pub texels: Vec<[u8; 4]>,
    pub slicing: Slicing,
}

impl CloudLight {
    pub fn new() -> Self {
        let count = CELLS.element_product() as usize;
        Self {
            cover: vec![0.0; count],
            occupied: Vec::new(),
            texels: vec![[0; 4]; count],
            slicing: Slicing::default(),
        }
    }

    /// Each of `bubbles` stands for `weight` of them.
    pub fn update(&mut self, view: &Viewpoint, bubbles: &[RichBubbleInstance], weight: f32) {
        for index in self.occupied.drain(..) {
            self.cover[index as usize] = 0.0;
        }
        self.texels.fill([0; 4]);

        let stride = bubbles.len().div_ceil(MOST_SAMPLES).max(1);
        let frustum = Frustum::new(view, bubbles);
        for bubble in bubbles.iter().step_by(stride) {
            self.deposit(&frustum, bubble, weight * stride as f32);
        }
        for position in 0..self.occupied.len() {
            let cell = cell_at(self.occupied[position]);
            let crowding = self.crowding(cell);
            let bytes = [self.shade(&frustum, cell, crowding), crowding];
            let bytes = bytes.map(|share| (255.0 * share) as u8);
            self.texels[texel_of(cell)][..2].copy_from_slice(&bytes);
            if cell.z > 0 {
                self.texels[texel_of(cell - UVec3::Z)][2..].copy_from_slice(&bytes);
            }
        }
        self.slicing = frustum.slicing;
    }

    /// A bubble that is larger than a cell goes in as several pieces, on a spiral over its disc.
    fn deposit(&mut self, frustum: &Frustum, bubble: &RichBubbleInstance, weight: f32) {
        const MOST_PIECES: f32 = 12.0;
        const GOLDEN_TURN: Vec2 = vec2(-0.737_369, 0.675_490);
        let seen = frustum.seen(bubble);
        let across = frustum.per_slope * (bubble.radius / seen.z);
        let area = (std::f32::consts::PI * across.x * across.y).min(MOST_PIECES);
        let cover = weight * area * f32::from(bubble.color[3]) * (OPACITY / 255.0);
        let middle = frustum.place(seen);
        if !(cover > 0.0 && middle.is_finite() && across.is_finite()) {
            return;
        }
        if area < 2.0 {
            return self.add_cover(middle, cover);
        }
        let pieces = area.floor();
        let mut outward = Vec2::X;
        for piece in 0..pieces as u32 {
            let offset = outward * across * ((piece as f32 + 0.5) / pieces).sqrt();
            self.add_cover(middle + offset.extend(0.0), cover / pieces);
            outward = outward.rotate(GOLDEN_TURN);
        }
    }

    /// Shares it among the eight cells round a place.
    fn add_cover(&mut self, place: Vec3, cover: f32) {
        let (place, share) = within(place, CELLS.as_vec3() - 1.001);
        let cover = cover * share;
        let first = place.as_uvec3();
        let beyond = place - first.as_vec3();
        let shares = [1.0 - beyond, beyond];
        for corner in 0..8_usize {
            let [x, y, z] = [corner & 1, corner >> 1 & 1, corner >> 2];
            let index = index_of(first + uvec3(x as u32, y as u32, z as u32));
            let held = &mut self.cover[index as usize];
            if *held == 0.0 {
                self.occupied.push(index);
            }
            *held += cover * shares[x].x * shares[y].y * shares[z].z + f32::MIN_POSITIVE;
        }
    }

    /// From 0 in full sunlight toward 1 in the heart of a cloud.
    fn shade(&self, frustum: &Frustum, cell: UVec3, crowding: f32) -> f32 {
        let (step, slices_long) = frustum.step_to_sun(cell);
        let middle = cell.as_vec3() + 0.5;
        let cover_at = |steps: f32| {
            let (place, share) = within(middle + step * steps, CELLS.as_vec3() - 0.5);
            share * self.cover[index_of(place.as_uvec3()) as usize]
        };
        let mut depth = 0.0;
        let mut weight = slices_long;
        for steps in 1..=STEPS {
            depth += weight * cover_at(steps as f32);
            weight *= FALLOFF;
        }
        // Bubbles scatter light and absorb none, so it dies away far slower than exponentially. The
        // denser the cloud is here, the slower: that leaves even the thickest a lit side.
        let here = cover_at(0.0);
        depth /= (1.0 + 2.0 * here * slices_long).sqrt();
        // A trail hardly wider than a cell is too thin for the march. It is rounded by how much more
        // of it lies toward the sun than away.
        let toward = cover_at(0.6);
        let away = cover_at(-0.6);
        depth += ROUNDING * crowding * ((toward - away) / (toward + here + away)).max(0.0);
        depth / (1.0 + depth)
    }

    /// From 0 for a bubble alone toward 1 for one among many on its line of sight.
    fn crowding(&self, cell: UVec3) -> f32 {
        let slices = cell.z.saturating_sub(2)..(cell.z + 3).min(CELLS.z);
        let depth: f32 = slices.map(|z| self.cover[index_of(cell.with_z(z)) as usize]).sum();
        depth / (2.0 + depth)
    }
}

impl Frustum {
    fn new(view: &Viewpoint, bubbles: &[RichBubbleInstance]) -> Self {
        let mut frustum = Self {
            eye: view.pose.position,
            right: view.pose.right(),
            up: view.pose.up(),
            forward: view.pose.forward(),
            per_slope: (CELLS.xy() - 1).as_vec2()
                / (2.0 * tan_half_fov(view) * vec2(view.aspect, 1.0)),
            slicing: Slicing::default(),
        };
        frustum.slicing = frustum.slicing_for(bubbles);
        frustum
    }

    /// Slices from the nearest bubbles to the furthest. A sample passes over the odd stray.
    fn slicing_for(&self, bubbles: &[RichBubbleInstance]) -> Slicing {
        let sample = bubbles.iter().step_by(bubbles.len().div_ceil(500).max(1));
        let depths = sample.map(|bubble| self.seen(bubble).z);
        let furthest = depths.clone().fold(1e-3, f32::max);
        let nearest = depths.fold(furthest, f32::min).max(furthest / 100.0);
        let first = nearest.ln() - 0.15;
        let last = furthest.ln() + 0.05;
        let per_log = (CELLS.z - 1) as f32 / (last - first);
        Slicing { per_log, offset: -first * per_log }
    }

    /// Right, up and ahead of the eye.
    fn seen(&self, bubble: &RichBubbleInstance) -> Vec3 {
        let ray = Vec3::from(bubble.position) - self.eye;
        vec3(ray.dot(self.right), ray.dot(self.up), ray.dot(self.forward))
    }

    fn place(&self, seen: Vec3) -> Vec3 {
        let across = seen.xy() / seen.z * self.per_slope + middle();
        across.extend(seen.z.ln() * self.slicing.per_log + self.slicing.offset)
    }

    /// One step of the march in cells, and its length over the thickness of a slice. Steps and cells
    /// both grow with distance, so neither depends on the slice.
    fn step_to_sun(&self, cell: UVec3) -> (Vec3, f32) {
        // Against the light a cloud would show only its shadow, and lit from straight above a plume
        // would look flat. So the sun is kept on the eye's side, and drawn a little to the right.
        let sun =
            vec3(SUN.dot(self.right) + 0.25, SUN.dot(self.up), SUN.dot(self.forward).min(-0.3));
        let length = STEP_ROWS / self.per_slope.y;
        let slope = (cell.xy().as_vec2() - middle()) / self.per_slope;
        let across = (sun.xy() - slope * sun.z) * self.per_slope;
        (length * across.extend(sun.z * self.slicing.per_log), length * self.slicing.per_log)
    }
}

/// The nearest place in the grid, and how much it has to do with `place`: less the further that is.
fn within(place: Vec3, last: Vec3) -> (Vec3, f32) {
    let inside = place.clamp(Vec3::ZERO, last);
    (inside, 1.0 / (1.0 + (place - inside).abs().element_sum()))
}

fn middle() -> Vec2 {
    0.5 * (CELLS.xy() - 1).as_vec2()
}

fn index_of(cell: UVec3) -> u32 {
    (cell.z * CELLS.y + cell.y) * CELLS.x + cell.x
}

fn cell_at(index: u32) -> UVec3 {
    uvec3(index % CELLS.x, index / CELLS.x % CELLS.y, index / (CELLS.x * CELLS.y))
}

fn texel_of(cell: UVec3) -> usize {
    let x = cell.z % TILES_ACROSS * CELLS.x + cell.x;
    let y = cell.z / TILES_ACROSS * CELLS.y + cell.y;
    (y * TEXTURE_SIZE.0 + x) as usize
}
