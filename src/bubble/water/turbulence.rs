//! The turbulence at one instant: six shear waves, along the six axes of an icosahedron.
//!
//! Each wave moves the water at right angles to its own axis, so the sum has no divergence
//! whatever the shape of the waves, and they can be parabolas in place of sines. Their lengths
//! share no multiple, so the pattern never repeats. Each one's direction of flow turns about its
//! axis, which closes any channel before a cloud can run down it. Its crests sway and never
//! travel, because travelling waves carry bubbles along with them.

use std::f64::consts::TAU;

use glam::{DVec3, Vec3};

use crate::lanes::{Column3, Float, Group, Lanes, V3, round, sin_cos};
use crate::random::{combine, unit};

const WAVES: usize = 6;
/// The two parts of an icosahedron's unit axis. The third is 0, which saves a multiplication.
const AXIS: [f32; 2] = [0.525_731_1, 0.850_650_8];
/// The wavelengths, as multiples of the eddy size.
const LENGTHS: [f32; WAVES] = [1.371, 0.779, 0.937, 1.193, 0.643, 1.051];
/// In turns a second: how fast each wave's direction of flow turns, and how fast its crests sway.
const TURNING: [f64; WAVES] = [0.093, -0.131, 0.109, -0.079, 0.149, -0.101];
const SWAYING: [f64; WAVES] = [0.043, 0.059, 0.037, 0.053, 0.067, 0.047];
/// How far the crests sway either way, in wavelengths.
const SWAY: f32 = 0.3;
/// The mean square of [`wave`] is 1/480, so this gives six waves an RMS speed of 1 together.
const AMPLITUDE: f32 = 8.944_272;
/// No part of the velocity is ever more than this many times the RMS speed.
pub(crate) const PEAK: f32 = 2.7;

/// What the turbulence depends on, apart from time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Turbulence {
    /// The RMS speed.
    pub speed: f32,
    pub eddy_size: f32,
    pub seed: u64,
    /// How far the origin has been shifted, so that a shift leaves the eddies in place.
    pub origin: DVec3,
}

#[derive(Clone, Copy, Debug, Default)]
struct Wave {
    /// The wave's frequency along the two world axes that its own axis lies between.
    waves_per_metre: [f32; 2],
    phase: f32,
    flow: Vec3,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Eddies([Wave; WAVES]);

impl Turbulence {
    pub fn at(&self, time: f64) -> Eddies {
        Eddies(std::array::from_fn(|index| self.wave(index, time)))
    }

    fn wave(&self, index: usize, time: f64) -> Wave {
        let key = combine(self.seed ^ 0x6564_6479, index as u64);
        let cycle = |turns_a_second: f64, channel: u64| {
            let turns = time * turns_a_second + f64::from(unit(key, channel));
            sin_cos((fraction(turns) * TAU) as f32)
        };
        let [first, second, third] = [0, 1, 2].map(|next| (index / 2 + next) % 3);
        let axis = [AXIS[0], if index.is_multiple_of(2) { AXIS[1] } else { -AXIS[1] }];
        let waves_per_metre = axis.map(|part| part / (self.eddy_size * LENGTHS[index]));
        let shift = self.origin[first] * f64::from(waves_per_metre[0])
            + self.origin[second] * f64::from(waves_per_metre[1]);
        let phase = fraction(shift) as f32 + unit(key, 0) + SWAY * cycle(SWAYING[index], 1).0;

        let (sin, cos) = cycle(TURNING[index], 2);
        let mut flow = Vec3::ZERO;
        flow[first] = axis[1] * cos;
        flow[second] = -axis[0] * cos;
        flow[third] = sin;
        Wave { waves_per_metre, phase, flow: flow * (AMPLITUDE * self.speed) }
    }
}

fn fraction(turns: f64) -> f64 {
    turns - turns as i64 as f64
}

impl Eddies {
    /// Adds the water's velocity at each of `places` to `velocities`. Each pair of waves has a loop
    /// of its own, which is short enough for a CPU to overlap its iterations.
    #[inline(always)]
    pub fn add_to<L: Lanes>(&self, lanes: L, places: &[Column3], velocities: &mut [Column3]) {
        for (axis, &[one, other]) in self.0.as_chunks::<2>().0.iter().enumerate() {
            for (Column3(place), velocity) in places.iter().zip(&mut *velocities) {
                for at in Group::all(lanes) {
                    let first = at.load(&place[axis % 3]);
                    let second = at.load(&place[(axis + 1) % 3]);
                    let flow = one.velocity(first, second) + other.velocity(first, second);
                    at.store3(velocity, at.load3(velocity) + flow);
                }
            }
        }
    }
}

impl Wave {
    #[inline(always)]
    fn velocity<F: Float>(&self, first: F, second: F) -> V3<F> {
        let [along_first, along_second] = self.waves_per_metre;
        let height = wave(first * along_first + second * along_second + self.phase);
        V3::new(height * self.flow.x, height * self.flow.y, height * self.flow.z)
    }
}

/// A stand-in for a sine, with period 1 and a continuous slope.
#[inline(always)]
fn wave<F: Float>(waves: F) -> F {
    let t = waves - round(waves);
    // The second factor is never negative, unless the position is so large that rounding has
    // failed.
    t * (t.constant(0.5) - t.abs()).at_least(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn velocity(time: f64, at: Vec3) -> Vec3 {
        let turbulence = Turbulence { speed: 2.0, eddy_size: 6.0, ..Turbulence::default() };
        let mut places = [Column3::default()];
        let mut velocities = [Column3::default()];
        places[0].set(0, at);
        turbulence.at(time).add_to(crate::lanes::Portable, &places, &mut velocities);
        velocities[0].get(0)
    }

    fn points() -> impl Iterator<Item = Vec3> {
        (0..20_000).map(|i| Vec3::new(unit(i, 0), unit(i, 1), unit(i, 2)) * 60.0)
    }

    #[test]
    fn has_no_mean_and_the_stated_strength() {
        let mean = points().map(|at| velocity(3.0, at)).sum::<Vec3>() / 20_000.0;
        let square = points().map(|at| velocity(3.0, at).length_squared()).sum::<f32>() / 20_000.0;
        assert!(mean.length() < 0.04, "{mean}");
        assert!((square.sqrt() - 2.0).abs() < 0.03, "{square}");
        assert!(points().all(|at| velocity(3.0, at).abs().max_element() < 2.0 * PEAK));
    }

    #[test]
    fn is_smooth_changes_and_has_no_divergence() {
        // Each wave is steepest at 1/2 a wavelength, and all six may be so at once.
        let steepest: f32 = LENGTHS.iter().map(|length| 2.0 * AMPLITUDE / 12.0 / length).sum();
        let mut change = 0.0;
        let mut divergence = 0.0;
        for at in points() {
            let slope = |axis: Vec3| {
                (velocity(3.0, at + axis / 64.0) - velocity(3.0, at - axis / 64.0)) * 32.0
            };
            let x = slope(Vec3::X);
            let y = slope(Vec3::Y);
            let z = slope(Vec3::Z);
            divergence += (x.x + y.y + z.z).abs() / 20_000.0;
            assert!(x.length().max(y.length()).max(z.length()) < steepest, "{at}");
            change += velocity(3.0, at).distance(velocity(4.0, at)) / 20_000.0;
        }
        assert!(divergence < 1e-3, "{divergence}");
        assert!(change > 0.5, "{change}");
    }
}
