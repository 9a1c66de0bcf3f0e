//! The buckets of distance that sprites are sorted into.

use glam::Vec3;

use super::source::Evaluated;
use crate::bubble::store::page::WHOLE_BLOCK;
use crate::lanes::{BLOCK, Bits, Column, Float, Group, Lanes, V3, iter_set_bits};

pub(super) const BUCKETS: usize = 2048;
/// Dropping this many bits of a squared distance leaves 128 buckets for each doubling of the distance.
const FINEST_SHIFT: u32 = 17;

pub(super) type BucketCounts = [u32; BUCKETS];

/// Turns a position into a bucket. The bits of a float rise evenly in its logarithm, so a bucket is
/// under 0.8% of its distance deep. Its walls stay put unless the furthest distance is over about
/// 65,000 times the nearest, when buckets are joined in pairs until they fit.
#[derive(Clone, Copy)]
pub(super) struct Buckets {
    eye: Vec3,
    /// The least and the greatest squared distance.
    nearest: f32,
    furthest: f32,
    shift: u32,
}

impl Buckets {
    pub fn new(eye: Vec3, nearest: f32, furthest: f32) -> Self {
        let furthest = furthest.clamp(1e-3, 1e18);
        let [nearest, furthest] = [nearest.clamp(1e-3, furthest), furthest].map(|far| far * far);
        let mut buckets = Self { eye, nearest, furthest, shift: FINEST_SHIFT };
        while buckets.len() > BUCKETS {
            buckets.shift += 1;
        }
        buckets
    }

    pub fn len(&self) -> usize {
        ((self.furthest.to_bits() >> self.shift) - (self.nearest.to_bits() >> self.shift)) as usize
            + 1
    }

    /// The bucket of each lane, as the bits of a float.
    #[inline(always)]
    pub fn of<F: Float>(&self, position: V3<F>) -> F {
        let squared = (position - V3::like(position.x, self.eye)).length_squared();
        let key = squared.within(self.nearest, self.furthest).to_bits().shift_right(self.shift);
        F::from_bits(key.constant(self.furthest.to_bits() >> self.shift) - key)
    }

    /// Adds the bubbles of a strip to `counts`, and returns how many there are.
    #[inline(always)]
    pub fn count<L: Lanes>(self, lanes: L, strip: &Evaluated, counts: &mut BucketCounts) -> u32 {
        let mut total = 0;
        for (index, marks) in strip.marked_blocks() {
            let mut keys = Column::default();
            for at in Group::all(lanes) {
                at.store(&mut keys, self.of(at.load3(&strip.positions[index])));
            }
            let keys: &[u32; BLOCK] = bytemuck::cast_ref(&keys);
            if marks == WHOLE_BLOCK {
                keys.iter().for_each(|&key| counts[key as usize % BUCKETS] += 1);
            } else {
                iter_set_bits(marks)
                    .for_each(|lane| counts[keys[lane % BLOCK] as usize % BUCKETS] += 1);
            }
            total += marks.count_ones();
        }
        total
    }
}
