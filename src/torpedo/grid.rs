//! The broad phase: a hashed grid that tells a point which targets could be near it.
//!
//! Each target is grown by the furthest that any torpedo travels in a leg, and entered in the few
//! cells that it then overlaps, so a torpedo looks in one cell. There is a level of cells for each
//! size of target, so one huge target does not coarsen the grid for the rest.

use glam::Vec3;
use hecs::Entity;

use crate::lanes::{Bits, Float, ROUNDER, V3, set_lanes};
use crate::random::scramble;

/// Cells of level `n` are `4^n` metres wide.
const LEVELS: u32 = 16;

/// A sphere that torpedoes hit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sphere {
    pub entity: Entity,
    /// Breaks ties between targets.
    pub seniority: u64,
    /// At the end of the leg.
    pub centre: Vec3,
    pub radius: f32,
    /// How far it moved in the leg.
    pub motion: Vec3,
}

/// The filter has `2^FINER` bits for each bucket.
const FINER: u32 = 3;

#[derive(Default)]
pub(super) struct Grid {
    spheres: Vec<Sphere>,
    /// The cube that each sphere was entered as: its centre, and half its side.
    cubes: Vec<(Vec3, f32)>,
    /// Bit `n` is set if level `n` has a target.
    levels: u32,
    /// Turns a hash into a bit of the filter.
    shift: u32,
    /// Small enough for the cache, and tells most torpedoes that their cell is empty.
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
    /// Takes the spheres out of `spheres`. The cells are kept while every sphere still fits its cube.
    pub fn update(&mut self, spheres: &mut Vec<Sphere>, travel: f32) {
        std::mem::swap(&mut self.spheres, spheres);
        let fits = |(sphere, &(centre, half)): (&Sphere, &(Vec3, f32))| {
            let reach = sphere.reach(travel);
            (sphere.centre - centre).abs().max_element() + reach <= half && half <= 4.0 * reach
        };
        if self.cubes.len() != self.spheres.len() || !self.spheres.iter().zip(&self.cubes).all(fits)
        {
            self.rebuild(travel);
        }
    }

    fn rebuild(&mut self, travel: f32) {
        let buckets = (8 * self.spheres.len()).next_power_of_two().max(256);
        (self.shift, self.levels) = (32 - FINER - buckets.ilog2(), 0);
        self.cubes.clear();
        self.entries.clear();
        self.entries.reserve(8 * self.spheres.len());
        (0..self.spheres.len()).for_each(|index| self.enter(index, travel));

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

    fn enter(&mut self, index: usize, travel: f32) {
        let sphere = self.spheres[index];
        // Room for torpedoes to speed up, and for the sphere to move on for some steps.
        let (centre, reach) = (sphere.centre, sphere.reach(1.25 * travel));
        let reach = reach + (16.0 * sphere.motion.abs().max_element()).min(reach);
        self.cubes.push((centre, reach));
        // A cell at least as wide as the grown target, which then overlaps at most eight.
        let width = ((2.5 * reach) as u32).max(1);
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
    pub fn levels(&self) -> impl Iterator<Item = usize> + use<> {
        set_lanes(self.levels)
    }

    #[inline(always)]
    pub fn key<F: Float>(&self, point: V3<F>, level: usize) -> F::Bits {
        let (x, y, z) = (cell(point.x, level), cell(point.y, level), cell(point.z, level));
        hash(x, y, z, level).shift_right(self.shift)
    }

    #[inline(always)]
    pub fn may_hold(&self, key: u32) -> bool {
        self.filter[key as usize / 64] >> (key % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn members(&self, key: u32) -> impl Iterator<Item = &Sphere> {
        let bucket = (key >> FINER) as usize;
        let (start, end) = (self.starts[bucket], self.starts[bucket + 1]);
        self.members[start as usize..end as usize]
            .iter()
            .map(|&index| &self.spheres[index as usize])
    }
}

impl Sphere {
    /// How far from its centre, along any axis, a torpedo that touched it can end the leg.
    fn reach(&self, travel: f32) -> f32 {
        let rounding = self.centre.abs().max_element() * 1e-6;
        (self.radius + travel + self.motion.abs().max_element()) * 1.001 + rounding
    }

    /// How far through the leg a point that moved by `motion` to `end` first touched the sphere.
    #[inline]
    pub fn first_touch(&self, end: Vec3, motion: Vec3) -> Option<f32> {
        let path = V3::from(motion - self.motion);
        let start = V3::from(end - self.centre) - path;
        let radius_squared = self.radius * self.radius;
        if start.length_squared() <= radius_squared {
            return Some(0.0);
        }
        // From the closest approach: the textbook discriminant cancels for small, far spheres.
        let closest = -start.dot(path) / path.length_squared();
        let depth_squared = radius_squared - (start + path * closest).length_squared();
        if !(closest > 0.0 && depth_squared >= 0.0) {
            return None;
        }
        let share = closest - (depth_squared / path.length_squared()).sqrt();
        (share <= 1.0).then_some(share.max(0.0))
    }
}
