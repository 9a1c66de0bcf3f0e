//! The water's velocity: a current, and turbulence.
//!
//! The turbulence is an Arnold–Beltrami–Childress flow whose three waves drift. No component
//! depends on its own coordinate, so it has no divergence, whatever the shape of the waves. That
//! lets them be short polynomials in place of sines.

use glam::{DVec3, Vec3};

use crate::definition::Water;
use crate::lanes::{Float, Lanes, V3, round};

/// Wavelengths a second, at speeds that never line up.
const DRIFT: [f64; 3] = [0.113, -0.071, 0.157];

/// `t g` and `g²`, with `g = ¼ − t²`, over a period of `t`.
const ODD_WAVE_RMS: f32 = 0.034_503_28;
const EVEN_WAVE_MEAN: f32 = 1.0 / 30.0;
const EVEN_WAVE_RMS: f32 = 0.021_821_79;

/// The water's velocity at one instant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Flow {
    pub current: Vec3,
    /// The RMS of each of the six waves.
    amplitude: f32,
    waves_per_metre: f32,
    phase: Vec3,
}

impl Flow {
    /// `origin` is how far the origin has been shifted, so that a shift leaves the eddies in place.
    pub fn new(water: &Water, time: f64, origin: DVec3) -> Self {
        let waves_per_metre = water.eddy_size.recip();
        let phase = |axis: usize| {
            let waves = origin[axis] * f64::from(waves_per_metre) + time * DRIFT[axis];
            (waves - waves.floor()) as f32
        };
        Self {
            current: water.current,
            amplitude: water.turbulence / 6.0_f32.sqrt(),
            waves_per_metre,
            phase: Vec3::new(phase(0), phase(1), phase(2)),
        }
    }

    #[inline(always)]
    pub fn is_turbulent(&self) -> bool {
        self.amplitude > 0.0
    }

    /// `b = a + k w`, for bubbles with acceleration `a` and damping `k`.
    #[inline(always)]
    pub fn push<L: Lanes>(&self, lanes: L, acceleration: Vec3, damping: f32) -> Push<L::Float> {
        let odd = self.amplitude * damping / ODD_WAVE_RMS;
        let even = self.amplitude * damping / EVEN_WAVE_RMS;
        let steady = acceleration + self.current * damping - even * EVEN_WAVE_MEAN;
        Push {
            steady: V3::splat(lanes, steady),
            odd: lanes.splat(odd),
            even: lanes.splat(even),
            waves_per_metre: lanes.splat(self.waves_per_metre),
            phase: V3::splat(lanes, self.phase),
        }
    }
}

/// What buoyancy and the water together do to a bubble at rest.
#[derive(Clone, Copy)]
pub(crate) struct Push<F> {
    /// The whole of it, where there is no turbulence.
    pub steady: V3<F>,
    odd: F,
    even: F,
    waves_per_metre: F,
    phase: V3<F>,
}

impl<F: Float> Push<F> {
    #[inline(always)]
    pub fn at(&self, position: V3<F>) -> V3<F> {
        let waves = position * self.waves_per_metre + self.phase;
        let (x, y, z) = (wave(waves.x), wave(waves.y), wave(waves.z));
        self.steady + V3::new(z.0, x.0, y.0) * self.odd + V3::new(y.1, z.1, x.1) * self.even
    }
}

/// Stand-ins for sine and cosine, with period 1 and a continuous slope.
#[inline(always)]
fn wave<F: Float>(waves: F) -> (F, F) {
    let t = waves - round(waves);
    // Never negative, unless the position is so large that rounding has failed.
    let g = (t.constant(0.25) - t * t).at_least(0.0);
    (t * g, g * g)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lanes::Scalar;
    use crate::random::unit;

    fn velocity(time: f64, at: Vec3) -> Vec3 {
        let flow = Flow::new(&Water::default().turbulence(2.0), time, DVec3::ZERO);
        flow.push(Scalar, Vec3::ZERO, 1.0).at(at.into()).into()
    }

    fn points() -> impl Iterator<Item = Vec3> {
        (0..20_000).map(|i| Vec3::new(unit(i, 0), unit(i, 1), unit(i, 2)) * 12.0)
    }

    #[test]
    fn has_no_mean_and_the_stated_strength() {
        let mean = points().map(|at| velocity(3.0, at)).sum::<Vec3>() / 20_000.0;
        let square = points().map(|at| velocity(3.0, at).length_squared()).sum::<f32>() / 20_000.0;
        assert!(mean.length() < 0.04, "{mean}");
        assert!((square.sqrt() - 2.0).abs() < 0.03, "{square}");
    }

    #[test]
    fn is_smooth_drifts_and_has_no_divergence() {
        let mut drift = 0.0;
        for at in points() {
            let slope = |axis| (velocity(3.0, at + axis * 0.01) - velocity(3.0, at)) / 0.01;
            let (x, y, z) = (slope(Vec3::X), slope(Vec3::Y), slope(Vec3::Z));
            assert!((x.x + y.y + z.z).abs() < 1e-3);
            assert!(x.length().max(y.length()).max(z.length()) < 2.5, "{at}");
            drift += velocity(3.0, at).distance(velocity(4.0, at)) / 20_000.0;
        }
        assert!(drift > 0.5, "{drift}");
    }
}
