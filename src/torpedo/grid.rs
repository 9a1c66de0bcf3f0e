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
    /// At the end of the leg.
    pub centre: Vec3,
    pub radius: f32,
    /// How far it moved in the leg.
    pub motion: Vec3,
}

#[derive(Default)]
pub(super) struct Grid {
    spheres: Vec<Sphere>,
    travel: f32,
    /// Bit `n` is set if level `n` has a target.
    levels: u32,
    /// Turns a hash into a bucket.
    shift: u32,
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
    /// Takes the spheres out of `spheres`, unless the grid that it has already serves for them.
    pub fn update(&mut self, spheres: &mut Vec<Sphere>, travel: f32) {
        if *spheres == self.spheres && (self.travel / 2.0..=self.travel).contains(&travel) {
            return;
        }
        std::mem::swap(&mut self.spheres, spheres);
        self.travel = travel * 1.25;
        let buckets = (8 * self.spheres.len()).next_power_of_two().max(256);
        (self.shift, self.levels) = (32 - buckets.ilog2(), 0);
        self.entries.clear();
        self.entries.reserve(8 * self.spheres.len());
        (0..self.spheres.len()).for_each(|index| self.enter(index));

        self.starts.clear();
        self.starts.resize(buckets + 1, 0);
        self.entries.iter().for_each(|&(bucket, _)| self.starts[bucket as usize] += 1);
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.members.resize(self.entries.capacity(), 0);
        for &(bucket, sphere) in &self.entries {
            self.starts[bucket as usize] -= 1;
            self.members[self.starts[bucket as usize] as usize] = sphere;
        }
    }

    fn enter(&mut self, index: usize) {
        let Sphere { centre, radius, motion, .. } = self.spheres[index];
        let rounding = centre.abs().max_element() * 1e-6;
        let reach = (radius + self.travel + motion.abs().max_element()) * 1.001 + rounding;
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
    pub fn bucket<F: Float>(&self, point: V3<F>, level: usize) -> F::Bits {
        let (x, y, z) = (cell(point.x, level), cell(point.y, level), cell(point.z, level));
        hash(x, y, z, level).shift_right(self.shift)
    }

    #[inline(always)]
    pub fn members(&self, bucket: u32) -> impl Iterator<Item = &Sphere> {
        let (start, end) = (self.starts[bucket as usize], self.starts[bucket as usize + 1]);
        self.members[start as usize..end as usize]
            .iter()
            .map(|&index| &self.spheres[index as usize])
    }
}

impl Sphere {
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
