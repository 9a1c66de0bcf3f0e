//! Visiting only the runs of sixteen cells that hold anything.

use bytemuck::Pod;

use super::grid::Layout;
use crate::lanes::{BLOCK, iter_set_bits};
use crate::tasks::{Split, Tasks};

const RUNS_PER_TASK: usize = 384;

/// For each row of each slice, a bit for each run.
pub(super) type RunMasks = Vec<u16>;

/// Also marks the runs that are `by` rows after marked ones.
pub(super) fn spread_forward(masks: &mut [u16], by: usize) {
    (by..masks.len()).rev().for_each(|row| masks[row] |= masks[row - by]);
}

/// Also marks the runs that are `by` rows before marked ones.
pub(super) fn spread_back(masks: &mut [u16], by: usize) {
    (by..masks.len()).for_each(|row| masks[row - by] |= masks[row]);
}

/// Calls `visit` with the first cell of each marked run, counted from the first slice of `masks`.
#[inline(always)]
pub(super) fn for_each_run(layout: &Layout, masks: &[u16], mut visit: impl FnMut(usize)) {
    for (slice, rows) in masks.chunks(layout.rows).enumerate() {
        if rows.iter().fold(0, |any, runs| any | runs) == 0 {
            continue;
        }
        for (row, &runs) in rows.iter().enumerate() {
            for run in iter_set_bits(runs.into()) {
                visit(slice * layout.slice_stride() + row * layout.row_stride() + run * BLOCK);
            }
        }
    }
}

/// Writes the marked runs of some slices. It is given the index of their first cell, their masks and
/// their cells.
type FillRuns<'a, T> = &'a (dyn Fn(usize, &[u16], &mut [T]) + Sync);

/// Fills the `wanted` runs of `cells` in parallel, and zeroes the others that were `filled` before.
pub(super) fn update_runs<T: Pod + Send>(
    tasks: &Tasks,
    layout: &Layout,
    cells: &mut [T],
    filled: &mut [u16],
    wanted: &[u16],
    fill: FillRuns<'_, T>,
) {
    filled.iter_mut().zip(wanted).for_each(|(filled, wanted)| *filled &= !wanted);
    let cells = &mut cells[layout.origin()..];
    for_each_run(layout, filled, |cell| cells[cell..][..BLOCK].fill(T::zeroed()));
    filled.copy_from_slice(wanted);

    let is_used = |slice: &usize| {
        wanted[slice * layout.rows..][..layout.rows].iter().fold(0, |any, runs| any | runs) != 0
    };
    let Some(first) = (0..layout.slices).find(is_used) else { return };
    let end = (0..layout.slices).rfind(is_used).unwrap_or(first) + 1;
    let masks = &wanted[first * layout.rows..end * layout.rows];
    let runs: u32 = masks.iter().map(|runs| runs.count_ones()).sum();
    let slices = Slices { layout, masks, cells: &mut cells[first * layout.slice_stride()..] };
    tasks.for_each(
        slices,
        (RUNS_PER_TASK * (end - first)).div_ceil(runs as usize),
        |offset, slices| {
            fill(
                layout.origin() + (first + offset) * layout.slice_stride(),
                slices.masks,
                slices.cells,
            );
        },
    );
}

struct Slices<'a, T> {
    layout: &'a Layout,
    masks: &'a [u16],
    cells: &'a mut [T],
}

impl<T: Send> Split for Slices<'_, T> {
    fn len(&self) -> usize {
        self.masks.len() / self.layout.rows
    }

    fn split_at(self, middle: usize) -> (Self, Self) {
        let Self { layout, masks, cells } = self;
        let masks = masks.split_at(middle * layout.rows);
        let cells = cells.split_at_mut(middle * layout.slice_stride());
        (
            Self { layout, masks: masks.0, cells: cells.0 },
            Self { layout, masks: masks.1, cells: cells.1 },
        )
    }
}
