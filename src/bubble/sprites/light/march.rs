//! The kernel that works out the shade and the crowding of a run of cells.
//!
//! Every cell marches toward the sun by the same steps in the grid. So a march is a weighted sum of
//! the cover at fixed offsets, and sixteen cells read sixteen consecutive values at each.

use glam::{Vec3, Vec3Swizzles, vec3};

use super::grid::{FULL_ROWS, Grid, Layout, PADDING_SLICES};
use super::sample::LARGEST_AREA;
use crate::bubble::sprites::Sprite;
use crate::lanes::{BLOCK, Bits, Float, Group, Lanes, V3};

const STEPS: usize = 6;
/// The length of a step in rows, in a grid of [`FULL_ROWS`]. A coarser grid takes steps of the same size
/// on the screen, but of at least a row.
const STEP_ROWS: f32 = 2.2;
/// Light leaks round what is far overhead, so each step counts for this share of the one before.
const FALLOFF: f32 = 0.82;
/// The optical depth that the underside of a dense, thin trail gains.
const ROUNDING: f32 = 3.0;

/// The eight cells round a point that is a fixed distance from each cell.
#[derive(Clone, Copy)]
struct Probe {
    offset: isize,
    weights: [f32; 8],
}

impl Probe {
    fn new(layout: &Layout, cells: Vec3, weight: f32) -> Self {
        let first = cells.floor();
        let shares = [1.0 - (cells - first), cells - first];
        let [x, y, z] = first.to_array().map(|along| along as isize);
        Self {
            offset: x + y * layout.row_stride() as isize + z * layout.slice_stride() as isize,
            weights: std::array::from_fn(|corner| {
                weight * shares[corner & 1].x * shares[corner >> 1 & 1].y * shares[corner >> 2].z
            }),
        }
    }
}

pub(super) struct March {
    /// The offsets of the four pairs of cells of a probe.
    pairs: [usize; 4],
    steps: [Probe; STEPS],
    /// A little way toward the sun, and away from it.
    toward: Probe,
    away: Probe,
    /// The length of a step over the thickness of a slice. Both grow with depth alike.
    slices_long: f32,
}

impl March {
    pub fn new(grid: &Grid, layout: &Layout, sun: Vec3) -> Self {
        // Against the light a cloud would show only its shadow, and lit from straight above a plume
        // would look flat. So the sun is kept on the eye's side, and drawn a little to the right.
        let sun = V3::from(sun).normalize_or(0.0, Vec3::Y.into());
        let [right, up, forward] =
            [grid.right, grid.up, grid.forward].map(|axis| sun.dot(axis.into()));
        let sun = vec3((right + 0.25).min(1.0), up, forward.min(-0.3));
        let rows = (STEP_ROWS * grid.rows_in_view / FULL_ROWS).clamp(1.0, STEP_ROWS);
        let length = rows / grid.per_slope.y;
        let slices_long = length * grid.slices_per_octave * std::f32::consts::LOG2_E;
        let across = (length * sun.xy() * grid.per_slope).clamp_length_max(1.1 * STEP_ROWS);
        let step =
            across.extend((sun.z * slices_long).max(-((PADDING_SLICES - 1) as f32) / STEPS as f32));
        let mut weight = slices_long / FALLOFF;
        Self {
            pairs: layout.pair_offsets(),
            steps: std::array::from_fn(|index| {
                weight *= FALLOFF;
                Probe::new(layout, step * (index + 1) as f32, weight)
            }),
            toward: Probe::new(layout, step / rows, 1.0),
            away: Probe::new(layout, -step / rows, 1.0),
            slices_long,
        }
    }

    /// The shade and the crowding of the run that starts at cell `first`, each from 0 to 255, as the two
    /// low bytes of a word.
    #[inline(always)]
    pub fn run<L: Lanes>(&self, lanes: L, cover: &[f32], first: usize, out: &mut [f32]) {
        for at in Group::all(lanes) {
            let cell = first + at.first();
            let slice = self.pairs[2];
            let here = lanes.load(&cover[cell..][..L::WIDTH]);
            let in_line = here
                + lanes.load(&cover[cell - slice..][..L::WIDTH])
                + lanes.load(&cover[cell + slice..][..L::WIDTH]);
            // As much cover as one bubble can give is no crowd.
            let others = (in_line - LARGEST_AREA * Sprite::OPACITY).at_least(0.0);
            let crowding = others / (others + 2.0);
            let mut depth = lanes.splat(0.0);
            for step in &self.steps {
                depth = depth + self.probe(lanes, cover, cell, step);
            }
            // Bubbles scatter light and absorb none, so it dies away far slower than exponentially. The
            // denser the cloud is here, the slower: that leaves even the thickest a lit side.
            depth = depth / (here * (2.0 * self.slices_long) + 1.0).sqrt();
            // A trail hardly wider than a cell is too thin for the march. It is rounded by how much more
            // of it lies toward the sun than away.
            let toward = self.probe(lanes, cover, cell, &self.toward);
            let away = self.probe(lanes, cover, cell, &self.away);
            depth = depth
                + crowding * ROUNDING * (toward - away).at_least(0.0)
                    / (toward + here + away + 1e-20);
            let shade = depth / (depth + 1.0);
            let word = (shade * 255.0).to_int() | (crowding * 255.0).to_int().shift_left(8);
            L::Float::from_bits(word).store(&mut out[..BLOCK][at.first()..][..L::WIDTH]);
        }
    }

    #[inline(always)]
    fn probe<L: Lanes>(&self, lanes: L, cover: &[f32], cell: usize, probe: &Probe) -> L::Float {
        let mut sums = [lanes.splat(0.0); 4];
        let first = cell.wrapping_add_signed(probe.offset);
        for (index, sum) in sums.iter_mut().enumerate() {
            let pair = &cover[first + self.pairs[index]..][..L::WIDTH + 1];
            *sum = lanes.load(&pair[..L::WIDTH]) * probe.weights[2 * index]
                + lanes.load(&pair[1..]) * probe.weights[2 * index + 1];
        }
        (sums[0] + sums[1]) + (sums[2] + sums[3])
    }
}
