//! A hashed grid that tells a point which spheres could be near it.
//!
//! Each sphere is grown by the reach of the sweeps, and entered in the cells that it then overlaps,
//! so a sweep looks in one cell. There is a level of cells for each size of sphere, so one huge
//! sphere does not coarsen the grid for the rest.

use glam::{Vec3, Vec4};

use super::Sphere;
use crate::lanes::{Bits, Float, ROUNDER, V3, iter_set_bits};
use crate::random::scramble;

/// Cells of level `n` are `4^n` metres wide.
const LEVELS: u32 = 16;

/// How wide cells are, compared with the grown spheres in them.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Cells {
    /// A sphere overlaps at most 8 cells: for many spheres, and short sweeps.
    #[default]
    Coarse,
    /// A sphere overlaps about 30 cells, and at most 216: for sweeps that are long compared with
    /// the gaps.
    Fine,
}

/// The filter has `2^FINER` bits for each bucket.
const FINER: u32 = 3;

#[derive(Default)]
pub(super) struct Grid {
    /// The greatest reach of a sweep that the grid serves.
    reach: f32,
    cells: Cells,
    /// The cube that each sphere was entered as: its centre, and half its side.
    cubes: Vec<(Vec3, f32)>,
    /// A ball around each sphere's whole path, as a centre and a radius, packed for the cache.
    balls: Vec<Vec4>,
    /// Bit `n` is set if level `n` has a sphere.
    levels: u32,
    /// The shift that turns a hash into the index of a bit of the filter.
    shift: u32,
    /// A bitmap that is small enough for the cache, and tells most sweeps that their cell is empty.
    filter: Vec<u64>,
    /// Bucket `b` holds `members[starts[b]..starts[b + 1]]`.
    starts: Vec<u32>,
    members: Vec<u32>,
    entries: Vec<(u32, u32)>,
}

/// A cell's coordinate as an integer in the low bits. Very far cells merge, which only costs time.
#[inline(always)]
fn cell<F: Float>(coordinate: F, level: usize) -> F::Bits {
    let cells_per_metre = ((1_u32 << (2 * level)) as f32).recip();
    ((coordinate * cells_per_metre).within(-4e6, 4e6) + ROUNDER).to_bits()
}

#[inline(always)]
fn hash<B: Bits>(x: B, y: B, z: B, level: usize) -> B {
    let sum =
        x * x.constant(0x8da6_b343) + y * x.constant(0xd816_3841) + z * x.constant(0xcb1a_b31f);
    scramble(sum + x.constant(level as u32))
}

impl Grid {
    /// Rebuilds the cells, unless every sphere still fits the cube that it was entered as.
    pub fn update(&mut self, spheres: &[Sphere], travel: f32, cells: Cells) {
        self.reach = travel;
        self.cells = cells;
        self.balls.clear();
        self.balls.extend(spheres.iter().map(|sphere| {
            sphere.centre.extend(sphere.reach(0.0) + sphere.motion.abs().element_sum())
        }));
        let fits = |(sphere, &(centre, half)): (&Sphere, &(Vec3, f32))| {
            let reach = sphere.reach(travel);
            (sphere.centre - centre).abs().max_element() + reach <= half && half <= 4.0 * reach
        };
        if self.cubes.len() != spheres.len() || !spheres.iter().zip(&self.cubes).all(fits) {
            self.rebuild(spheres, travel);
        }
    }

    fn rebuild(&mut self, spheres: &[Sphere], travel: f32) {
        let entries = spheres.len() * if self.cells == Cells::Fine { 64 } else { 8 };
        let buckets = entries.next_power_of_two().max(256);
        self.shift = 32 - FINER - buckets.ilog2();
        self.levels = 0;
        self.cubes.clear();
        self.entries.clear();
        self.entries.reserve(entries);
        spheres.iter().enumerate().for_each(|(index, sphere)| self.enter(index, sphere, travel));

        self.filter.clear();
        self.filter.resize((buckets << FINER) / 64, 0);
        self.starts.clear();
        self.starts.resize(buckets + 1, 0);
        for &(key, _) in &self.entries {
            self.filter[key as usize / 64] |= 1 << (key % 64);
            self.starts[(key >> FINER) as usize] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.members.resize(self.entries.capacity(), 0);
        for &(key, sphere) in &self.entries {
            let start = &mut self.starts[(key >> FINER) as usize];
            *start -= 1;
            self.members[*start as usize] = sphere;
        }
    }

    fn enter(&mut self, index: usize, sphere: &Sphere, travel: f32) {
        // The margin lets sweeps grow, and the sphere move for some steps, before the next rebuild.
        let centre = sphere.centre;
        let reach = sphere.reach(if self.cells == Cells::Fine { 1.05 } else { 1.25 } * travel);
        let reach = reach + (16.0 * sphere.motion.abs().max_element()).min(reach);
        self.cubes.push((centre, reach));
        let least_width = if self.cells == Cells::Fine { 0.45 } else { 2.5 } * reach;
        let width = (least_width as u32).max(1);
        let level = (width.ilog2() / 2 + 1).min(LEVELS - 1) as usize;
        self.levels |= 1 << level;
        let cells = |axis: usize| {
            let reach = reach.min(4e9);
            cell(centre[axis] - reach, level).0..=cell(centre[axis] + reach, level).0
        };
        for x in cells(0).map(std::num::Wrapping) {
            for y in cells(1).map(std::num::Wrapping) {
                for z in cells(2).map(std::num::Wrapping) {
                    self.entries.push((hash(x, y, z, level).0 >> self.shift, index as u32));
                }
            }
        }
    }

    #[inline(always)]
    pub fn reach(&self) -> f32 {
        self.reach
    }

    #[inline(always)]
    pub fn levels(&self) -> impl Iterator<Item = usize> + use<> {
        iter_set_bits(self.levels)
    }

    #[inline(always)]
    pub fn key<F: Float>(&self, point: V3<F>, level: usize) -> F::Bits {
        let x = cell(point.x, level);
        let y = cell(point.y, level);
        let z = cell(point.z, level);
        hash(x, y, z, level).shift_right(self.shift)
    }

    #[inline(always)]
    pub fn may_hold(&self, key: u32) -> bool {
        self.filter[key as usize / 64] >> (key % 64) & 1 == 1
    }

    /// Whether a sweep with this anchor and reach can touch any of some members.
    #[inline(always)]
    pub fn is_any_within(&self, members: &[u32], anchor: Vec3, reach: f32) -> bool {
        let mut is_any = false;
        for &member in members {
            let ball = self.balls[member as usize];
            let most = ball.w + 1.001 * reach;
            is_any |= ball.truncate().distance_squared(anchor) <= most * most;
        }
        is_any
    }

    #[inline(always)]
    pub fn members(&self, key: u32) -> &[u32] {
        let bucket = (key >> FINER) as usize;
        if !self.may_hold(key) {
            return &[];
        }
        &self.members[self.starts[bucket] as usize..self.starts[bucket + 1] as usize]
    }
}

impl Sphere {
    /// The greatest distance along any axis from the sphere's centre to the anchor of a sweep that
    /// touches it.
    fn reach(&self, travel: f32) -> f32 {
        let rounding = self.centre.abs().max_element() * 1e-6;
        (self.radius + travel + self.motion.abs().max_element()) * 1.001 + rounding
    }
}
