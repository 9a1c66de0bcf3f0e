//! The light inside clouds of bubbles.
//!
//! Bubbles shade each other, which is what gives a dense cloud its form. A `sample` of them is spread
//! over a `grid` that fills the view. A `march` toward the sun from each cell that holds anything adds
//! up what is in the way, and each sprite then looks up the eight cells round it.
//!
//! The light is built afresh for every packing, so it never lags, and a cut costs no more than any other
//! frame. Only the runs of sixteen cells that hold bubbles are touched.

mod grid;
mod march;
mod runs;
mod sample;

use glam::{Vec4, vec4};

use super::options::SpriteOptions;
use super::source::{Detail, Evaluated, Job, Source, jobs_of_part, part_count};
use crate::bubble::store::page::STRIP;
use crate::error::{Error, Result};
use crate::lanes::{BLOCK, Bits, Column, Column3, Float, Group, Lanes, V3, dispatch, four_to_rows};
use crate::tasks::{Tasks, make_room};
pub(super) use grid::LIGHT_MARGIN;
use grid::{Grid, Layout};
use march::March;
use runs::{RunMasks, for_each_run, spread_back, spread_forward, update_runs};
use sample::{Sample, take_samples};

/// As many as the parts that the samples of the default quality can be cut into.
const FEWEST_SAMPLE_LISTS: usize = 8;

#[derive(Default)]
pub(super) struct Light {
    /// `None` if there is no shading.
    grid: Option<Grid>,
    layout: Layout,
    /// The samples of each part of the jobs.
    samples: Vec<Vec<Sample>>,
    /// For each cell, its optical depth along the line of sight.
    cover: Vec<f32>,
    /// For each cell, the word that [`March::run`] gives.
    values: Vec<f32>,
    /// For each cell, the values of the eight cells from it on, so that one read serves an interpolation.
    corners: Vec<[f32; 4]>,
    /// The runs of each of those three that are not all zeros.
    covered: RunMasks,
    valued: RunMasks,
    cornered: RunMasks,
    wanted: RunMasks,
}

/// The light on a strip of bubbles.
#[derive(Default)]
pub(super) struct Lighting {
    /// 0 in full sunlight, and toward 1 in the heart of a cloud.
    pub shades: [Column; STRIP],
    /// From 0 to 1.
    pub crowdings: [Column; STRIP],
    /// Each bubble's cell, and its place within that.
    cells: [Column; STRIP],
    fractions: [Column3; STRIP],
}

impl Light {
    /// How many samples the light wants, in a world of so many bubbles.
    pub fn samples_for(options: &SpriteOptions, bubbles: usize) -> f32 {
        let at_full_quality = (32.0 * (bubbles as f32).sqrt()).clamp(2048.0, 32_000.0);
        (at_full_quality * options.light_quality * options.light_quality).max(2048.0)
    }

    /// Builds the light from the bubbles of `jobs`, and has each job count those in view.
    pub fn build(
        &mut self,
        tasks: &Tasks,
        options: &SpriteOptions,
        load: Load,
        source: &dyn Source,
        jobs: &[Job],
    ) -> Result<()> {
        let grid = Grid::new(options, load.bubbles, load.furthest);
        self.grid = None;
        let parts = part_count(jobs);
        let lists = self.samples.len().max(parts.next_power_of_two()).max(FEWEST_SAMPLE_LISTS);
        self.samples.resize_with(lists, Vec::new);
        // The number of parts changes with the view, so each list has room for the largest share that it can get.
        for (part, samples) in self.samples.iter_mut().enumerate() {
            samples.clear();
            make_room(samples, load.samples / (part + 1));
        }
        tasks.for_each(&mut self.samples[..parts], 1, |first, lists| {
            for (part, samples) in (first..).zip(lists) {
                source.read(jobs_of_part(jobs, part, parts), Detail::Everything, &mut |strip| {
                    dispatch!(tasks.backend, lanes => take_samples(lanes, &grid, strip, samples))
                });
            }
        });
        if options.light_quality == 0.0 || jobs.is_empty() {
            return Ok(());
        }
        self.clear(Layout::of(&grid))?;
        tasks.run(|| (0..parts).for_each(|part| self.deposit(part)));
        self.march(tasks, &March::new(&grid, &self.layout, options.sun));
        self.gather_corners(tasks);
        self.grid = Some(grid);
        Ok(())
    }

    fn clear(&mut self, layout: Layout) -> Result<()> {
        fn zeros<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
            bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory)
        }
        if !self.layout.suits(&layout) {
            self.layout = Layout::default();
            self.cover = zeros(layout.cells())?;
            self.values = zeros(layout.cells())?;
            self.corners = zeros(layout.cells())?;
            for masks in [&mut self.covered, &mut self.valued, &mut self.cornered, &mut self.wanted]
            {
                *masks = zeros(layout.rows * layout.slices)?;
            }
            self.layout = layout;
        }
        let cover = &mut self.cover[self.layout.origin()..];
        for_each_run(&self.layout, &self.covered, |cell| cover[cell..][..BLOCK].fill(0.0));
        self.covered.fill(0);
        Ok(())
    }

    /// Shares each sample of a part among the eight cells round it.
    fn deposit(&mut self, part: usize) {
        let Layout { rows, .. } = self.layout;
        let row_stride = self.layout.row_stride();
        let slice_stride = self.layout.slice_stride();
        let cover = &mut self.cover[self.layout.origin()..];
        for &sample in &self.samples[part] {
            let sample = Vec4::from(sample);
            let [x, y, z] = [sample.x, sample.y, sample.z].map(|along| along as u16 as usize);
            let beyond = sample - vec4(x as f32, y as f32, z as f32, 0.0);
            let across = vec4(1.0 - beyond.x, beyond.x, 1.0 - beyond.x, beyond.x);
            let plane =
                across * vec4(1.0 - beyond.y, 1.0 - beyond.y, beyond.y, beyond.y) * sample.w;
            let first = z * slice_stride + y * row_stride + x;
            for (first, shares) in
                [(first, plane * (1.0 - beyond.z)), (first + slice_stride, plane * beyond.z)]
            {
                let cells = &mut cover[first..first + row_stride + 2];
                cells[0] += shares.x;
                cells[1] += shares.y;
                cells[row_stride] += shares.z;
                cells[row_stride + 1] += shares.w;
            }
            // The cell before is marked too, because its corners include this one.
            self.covered[z * rows + y] |=
                1 << (x.saturating_sub(1) / BLOCK) | 1 << ((x + 1) / BLOCK);
        }
    }

    fn march(&mut self, tasks: &Tasks, march: &March) {
        let layout = self.layout;
        // Each sample has marked only the first of its two rows and two slices.
        spread_forward(&mut self.covered, 1);
        spread_forward(&mut self.covered, layout.rows);
        // Crowding counts the slices before and behind.
        self.wanted.copy_from_slice(&self.covered);
        spread_forward(&mut self.wanted, layout.rows);
        spread_back(&mut self.wanted, layout.rows);
        let cover = &self.cover[..];
        update_runs(
            tasks,
            &layout,
            &mut self.values,
            &mut self.valued,
            &self.wanted,
            &|first, masks, values| {
                dispatch!(tasks.backend, lanes => for_each_run(&layout, masks, #[inline(always)] |cell| {
                    march.run(lanes, cover, first + cell, &mut values[cell..]);
                }));
            },
        );
    }

    fn gather_corners(&mut self, tasks: &Tasks) {
        let layout = self.layout;
        spread_back(&mut self.wanted, 1);
        spread_back(&mut self.wanted, layout.rows);
        let values = &self.values[..];
        let pairs = layout.pair_offsets();
        update_runs(
            tasks,
            &layout,
            &mut self.corners,
            &mut self.cornered,
            &self.wanted,
            &|first, masks, corners| {
                dispatch!(tasks.backend, lanes => for_each_run(&layout, masks, #[inline(always)] |cell| {
                    if let Some(run) = corners[cell..].first_chunk_mut() {
                        gather_run(lanes, &values[first + cell..], pairs, run);
                    }
                }));
            },
        );
    }

    /// Interpolates the light at each bubble of a strip. With no shading, `out` is left as it is.
    #[inline(always)]
    pub fn look_up<L: Lanes>(&self, lanes: L, strip: &Evaluated, out: &mut Lighting) {
        let Some(grid) = &self.grid else { return };
        let corners = &self.corners[self.layout.origin()..];
        let Lighting { shades, crowdings, cells, fractions } = out;
        for (index, _) in strip.marked_blocks() {
            for at in Group::all(lanes) {
                let cell = grid.place(at.load3(&strip.positions[index])).cell;
                let first = V3::new(floor(cell.x), floor(cell.y), floor(cell.z));
                let number = first.z * self.layout.slice_stride() as f32
                    + first.y * self.layout.row_stride() as f32
                    + first.x;
                at.store(&mut cells[index], L::Float::from_bits(number.to_int()));
                at.store3(&mut fractions[index], cell - first);
            }
        }
        for (index, _) in strip.marked_blocks() {
            for at in Group::all(lanes) {
                let [shade, crowding] =
                    interpolate(at.gather(corners, &cells[index]), at.load3(&fractions[index]));
                at.store(&mut shades[index], shade);
                at.store(&mut crowdings[index], crowding);
            }
        }
    }
}

/// What the light is built for.
#[derive(Clone, Copy)]
pub(super) struct Load {
    /// The bubbles in the world, and about how many samples of them the jobs keep.
    pub bubbles: f32,
    pub samples: usize,
    /// No bubble in view is further from the eye.
    pub furthest: f32,
}

#[inline(always)]
fn floor<F: Float>(positive: F) -> F {
    F::from_int(positive.to_int())
}

/// Each word of a cell's corners holds the values of two cells side by side in a row.
#[inline(always)]
fn gather_run<L: Lanes>(lanes: L, values: &[f32], pairs: [usize; 4], run: &mut [[f32; 4]; BLOCK]) {
    for at in Group::all(lanes) {
        let mut words = [lanes.splat(0.0); 4];
        for (word, offset) in words.iter_mut().zip(pairs) {
            let pair = &values[offset + at.first()..][..L::WIDTH + 1];
            *word = L::Float::from_bits(
                lanes.load(&pair[..L::WIDTH]).to_bits()
                    | lanes.load(&pair[1..]).to_bits().shift_left(16),
            );
        }
        at.store_rows(run, four_to_rows(words));
    }
}

/// The shade and the crowding at a fraction of the way across a cell.
#[inline(always)]
fn interpolate<F: Float>(words: [F; 4], fraction: V3<F>) -> [F; 2] {
    // The four weights add up to 256, so the two bytes of a word that are weighted together stay apart.
    let up = (fraction.y * 16.0 + 0.5).to_int();
    let back = (fraction.z * 16.0 + 0.5).to_int();
    let both = up * back;
    let only_up = up.shift_left(4) - both;
    let weights =
        [up.constant(256) - back.shift_left(4) - only_up, only_up, back.shift_left(4) - both, both];
    let mut results = [fraction.x; 2];
    for (byte, result) in results.iter_mut().enumerate() {
        let mut sum = up.constant(0);
        for (word, weight) in words.into_iter().zip(weights) {
            sum = sum
                + (word.to_bits().shift_right(8 * byte as u32) & up.constant(0x00ff_00ff)) * weight;
        }
        let left = F::from_int(sum & up.constant(0xffff));
        let right = F::from_int(sum.shift_right(16));
        *result = (left + (right - left) * fraction.x) * (1.0 / (255.0 * 256.0));
    }
    results
}
