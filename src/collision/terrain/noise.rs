//! Heights from seeded noise, with or without a canyon through them.

use std::f32::consts::TAU;

use glam::{Vec2, vec2};

use super::grid::check_side;
use super::shape::{Terrain, check_size};
use crate::error::{Result, check_range};
use crate::lanes::sin_cos;
use crate::limits::MAX_DISTANCE;
use crate::random::{combine, unit};

/// Unless a count is given, there are this many samples to a wavelength, and at most this many a side.
const SAMPLES_PER_WAVELENGTH: f32 = 16.0;
const MOST_SAMPLES_BY_DEFAULT: usize = 1025;
const MOST_OCTAVES: u64 = 5;
/// Each octave has half the wavelength of the last, and this share of its height.
const PERSISTENCE: f32 = 0.45;

/// Rolling ground for [`Terrain::from_noise`]. The same settings give the same heights on every CPU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Noise {
    wavelength: f32,
    height: f32,
    seed: u64,
    samples: Option<usize>,
    canyon: Option<Canyon>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Canyon {
    width: f32,
    bend: f32,
    period: f32,
}

impl Noise {
    /// Hills about `wavelength` metres apart, with finer ones on them. The lowest point is at 0, and the
    /// highest at `height`.
    pub fn new(wavelength: f32, height: f32) -> Self {
        Self { wavelength, height, seed: 0, samples: None, canyon: None }
    }

    /// Default 0.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The samples along the longer side. Default: 16 to a wavelength, and at most 1,025.
    #[must_use]
    pub fn samples(self, samples: usize) -> Self {
        Self { samples: Some(samples), ..self }
    }

    /// Cuts a canyon along Z, whose floor is about `width` across. Its middle is at
    /// x = `bend` × sin(2π z / `period`), from the middle of the terrain.
    #[must_use]
    pub fn canyon(self, width: f32, bend: f32, period: f32) -> Self {
        Self { canyon: Some(Canyon { width, bend, period }), ..self }
    }

    /// Refuses settings that cannot make a terrain of this size.
    pub(crate) fn validate(&self, size: Vec2) -> Result<()> {
        check_size(size)?;
        check_range("wavelength", self.wavelength, 1e-3, MAX_DISTANCE)?;
        check_range("height", self.height, 0.0, MAX_DISTANCE)?;
        self.samples.map_or(Ok(()), |samples| check_side("samples", "samples a side", samples))?;
        self.canyon.map_or(Ok(()), |Canyon { width, bend, period }| {
            check_range("width", width, 1e-3, MAX_DISTANCE)?;
            check_range("bend", bend, -MAX_DISTANCE, MAX_DISTANCE)?;
            check_range("period", period, 1e-3, MAX_DISTANCE)
        })
    }

    /// The samples along X and along Z, for a terrain of this size.
    pub(crate) fn sample_counts(&self, size: Vec2) -> [usize; 2] {
        let longer = size.max_element();
        let wanted = (longer / self.wavelength * SAMPLES_PER_WAVELENGTH).ceil() as usize;
        let cells =
            self.samples.map_or(wanted.min(MOST_SAMPLES_BY_DEFAULT - 1), |samples| samples - 1);
        size.to_array().map(|side| ((side / longer * cells as f32).round() as usize).max(1) + 1)
    }

    /// From about −1 to 1.
    fn hills(&self, place: Vec2, octaves: u64) -> f32 {
        let mut place = place * (2.0 / self.wavelength);
        let mut weight = 0.7;
        let mut sum = 0.0;
        for octave in 0..octaves {
            // Turning each octave hides the rows of its lattice.
            place = vec2(0.8 * place.x - 0.6 * place.y, 0.6 * place.x + 0.8 * place.y) + 0.37;
            sum += weight * value_noise(combine(self.seed, octave), place);
            place *= 2.0;
            weight *= PERSISTENCE;
        }
        sum
    }
}

impl Canyon {
    /// A height from about 0 to 1, where the hills have this one.
    fn cut(&self, place: Vec2, hills: f32) -> f32 {
        let (sin, cos) = sin_cos((place.y / self.period).fract() * TAU);
        let slant = self.bend * TAU / self.period * cos;
        let from_middle = (place.x - self.bend * sin).abs() / (1.0 + slant * slant).sqrt();
        let up_wall = ((from_middle / self.width - 0.5 + 0.13 * hills) * 3.2).clamp(0.0, 1.0);
        let wall = up_wall * up_wall * (3.0 - 2.0 * up_wall);
        0.05 * hills + wall * (0.9 + 0.05 * hills)
    }
}

/// Random values from −1 to 1 at whole coordinates, joined smoothly.
fn value_noise(key: u64, place: Vec2) -> f32 {
    let cell = place.floor();
    let part = place - cell;
    let ease = part * part * part * (part * (part * 6.0 - 15.0) + 10.0);
    let along_z = |x: f32| {
        let column = combine(key, x as i64 as u64);
        let [near, far] = [cell.y, cell.y + 1.0].map(|z| 2.0 * unit(column, z as i64 as u64) - 1.0);
        near + (far - near) * ease.y
    };
    let [west, east] = [cell.x, cell.x + 1.0].map(along_z);
    west + (east - west) * ease.x
}

impl Terrain {
    /// A terrain of this `size` in metres, with its middle on the origin, and heights from noise.
    pub fn from_noise(size: impl Into<Vec2>, noise: Noise) -> Result<Self> {
        let size = size.into();
        noise.validate(size)?;
        let [columns, rows] = noise.sample_counts(size);
        let cell = size / vec2((columns - 1) as f32, (rows - 1) as f32);
        // The finest octave has at least four cells to its wavelength.
        let finest = (noise.wavelength / (2.0 * cell.max_element())) as u64;
        let octaves = u64::from(finest.max(2).ilog2()).min(MOST_OCTAVES);
        let mut heights = Vec::new();
        heights.try_reserve_exact(columns * rows)?;
        for row in 0..rows {
            heights.extend((0..columns).map(|column| {
                let place = vec2(column as f32, row as f32) * cell - size * 0.5;
                let hills = noise.hills(place, octaves);
                noise.canyon.map_or(hills, |canyon| canyon.cut(place, hills))
            }));
        }
        let lowest = heights.iter().copied().fold(f32::MAX, f32::min);
        let range = (heights.iter().copied().fold(f32::MIN, f32::max) - lowest).max(1e-20);
        heights.iter_mut().for_each(|height| *height = (*height - lowest) / range * noise.height);
        Self::new(size, &heights, columns)
    }
}
