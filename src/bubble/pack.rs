//! Turning pages into plain data for a renderer.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::page::{AHEAD, Life, Page, prefetch_start};
use super::stream::{MOVES_PER_TASK, Stream};
use super::style::Style;
use crate::error::{Error, Result};
use crate::lanes::{
    BLOCK, Backend, Bits, Column3, Float, Group, Lanes, Mask, V3, dispatch, set_lanes, to_rows,
};
use crate::random::one_to_two;
use crate::tasks::fork;
use crate::viewpoint::{HalfSpace, Viewpoint};

/// The part of the kept bubbles that fades toward the thinning cut, so that none blinks.
const SOFT_EDGE: f32 = 0.1;

/// One bubble as a renderer wants it: 20 bytes, ready for a vertex buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct BubbleInstance {
    /// In metres.
    pub position: [f32; 3],
    /// In metres.
    pub radius: f32,
    /// Red, green, blue and alpha, with the fade in the alpha. Not premultiplied.
    pub color: [u8; 4],
}

/// Which bubbles to pack.
#[derive(Clone, Copy)]
struct Filter {
    eye: Vec3,
    sides: Option<[HalfSpace; 6]>,
    /// The share that thinning keeps.
    keep: f32,
}

/// One page's part of the work.
struct Job<'a> {
    page: &'a Page,
    style: &'a Style,
    now: u32,
    /// Whether a side of the view passes through the page.
    is_cut: bool,
    count: usize,
    out: &'a mut [BubbleInstance],
}

/// Fills `out` with the bubbles in view, thinned to `budget`, and returns how many were in view.
pub(super) fn pack(
    (streams, time): (&[Stream], f64),
    backend: Backend,
    (view, budget): (Option<&Viewpoint>, usize),
    out: &mut Vec<BubbleInstance>,
) -> Result<usize> {
    let eye = view.map_or(Vec3::ZERO, |view| view.pose.position);
    let mut filter = Filter { eye, sides: view.map(Viewpoint::half_spaces), keep: 1.0 };
    let mut jobs = Vec::with_capacity(streams.iter().map(|stream| stream.pages.len()).sum());
    for Stream { style, pages, .. } in streams {
        let now = style.ticks(time);
        jobs.extend(pages.iter().filter_map(|page| {
            let is_cut = filter.cuts(page, style)?;
            Some(Job { page, style, now, is_cut, count: page.alive, out: &mut [] })
        }));
    }
    let total = |jobs: &[Job<'_>]| jobs.iter().map(|job| job.count).sum::<usize>();
    let grain = MOVES_PER_TASK / 2 * jobs.len() / total(&jobs).max(1);
    let recount = |jobs: &mut [Job<'_>], filter: &Filter| {
        fork(&mut *jobs, grain, &|_, jobs| dispatch!(backend, lanes => count(lanes, jobs, filter)));
        total(jobs)
    };

    let visible = if view.is_some() { recount(&mut jobs, &filter) } else { total(&jobs) };
    let mut kept = visible;
    while kept > budget {
        filter.keep *= 0.98 * budget as f32 / kept as f32;
        kept = recount(&mut jobs, &filter);
    }

    out.try_reserve(kept.saturating_sub(out.len())).map_err(|_| Error::OutOfMemory)?;
    out.resize(kept, BubbleInstance::default());
    let mut rest = &mut out[..];
    for job in &mut jobs {
        (job.out, rest) = rest.split_at_mut(job.count);
    }
    fork(&mut jobs[..], grain, &|_, jobs| dispatch!(backend, lanes => write(lanes, jobs, &filter)));
    Ok(visible)
}

impl Filter {
    /// Whether the view cuts through a page; `None` if the page is wholly outside.
    fn cuts(&self, page: &Page, style: &Style) -> Option<bool> {
        let (min, max) = page.bounds;
        let (centre, half) = ((min + max) * 0.5 - self.eye, (max - min) * 0.5);
        let mut is_cut = false;
        for side in self.sides.iter().flatten() {
            let distance = side.normal.dot(centre) + side.offset + style.largest_radius();
            let reach = side.normal.abs().dot(half);
            if distance + reach < 0.0 {
                return None;
            }
            is_cut |= distance - reach < 0.0;
        }
        Some(is_cut)
    }

    /// The lanes of a block that pass, as a bitmask.
    #[inline(always)]
    fn select<L: Lanes>(&self, lanes: L, job: &Job<'_>, block: (&Column3, &Life)) -> u32 {
        let mut bitmask = 0;
        for at in Group::all(lanes) {
            let variant = at.load(&block.1.variant);
            let mut passes = variant.above(0.0);
            if self.keep < 1.0 {
                passes = passes & thinning_rank(variant).below(self.keep);
            }
            if let (true, Some(sides)) = (job.is_cut, &self.sides) {
                let seen = at.load3(block.0) - V3::splat(lanes, self.eye);
                for side in sides {
                    let limit = -side.offset - job.style.largest_radius();
                    passes = passes & seen.dot(V3::splat(lanes, side.normal)).above(limit);
                }
            }
            bitmask |= passes.to_bitmask() << at.first();
        }
        bitmask
    }
}

/// Uniform in `0..1`, and the same all through a bubble's life: thinning keeps the low ranks.
#[inline(always)]
fn thinning_rank<F: Float>(variant: F) -> F {
    let bits = variant.to_bits();
    one_to_two::<F>(bits * bits.constant(0x9e37_79b9)) - 1.0
}

#[inline(always)]
fn count<L: Lanes>(lanes: L, jobs: &mut [Job<'_>], filter: &Filter) {
    for job in jobs {
        if job.is_cut || filter.keep < 1.0 {
            let (positions, _, lives) = job.page.blocks();
            job.count = 0;
            for block in positions.iter().zip(lives) {
                job.count += filter.select(lanes, job, block).count_ones() as usize;
            }
        }
    }
}

#[inline(always)]
fn write<L: Lanes>(lanes: L, jobs: &mut [Job<'_>], filter: &Filter) {
    for index in 0..jobs.len() {
        lanes.prefetch(jobs.get(index + 3).map(|later| later.page));
        if let Some(next) = jobs.get(index + 1) {
            let (positions, _, lives) = next.page.blocks();
            prefetch_start(lanes, positions);
            prefetch_start(lanes, lives);
            prefetch_start(lanes, next.out.as_chunks::<BLOCK>().0);
        }
        let job = &mut jobs[index];
        let (all_positions, _, lives) = job.page.blocks();
        let (style, mut written) = (*job.style, 0);
        for (block, (positions, life)) in all_positions.iter().zip(lives).enumerate() {
            lanes.prefetch(all_positions.get(block + AHEAD));
            lanes.prefetch(lives.get(block + AHEAD));
            lanes.prefetch(
                job.out.get(written + AHEAD * BLOCK..).and_then(<[_]>::first_chunk::<BLOCK>),
            );
            let chosen = filter.select(lanes, job, (positions, life));
            if chosen == 0 {
                continue;
            }
            let out: &mut [Instance] =
                bytemuck::cast_slice_mut(&mut job.out[written..][..chosen.count_ones() as usize]);
            written += out.len();
            if let Ok(whole) = <&mut [Instance; BLOCK]>::try_from(&mut *out) {
                shade(lanes, (positions, life), (&style, job.now), filter.keep, whole);
            } else {
                let mut block = [[0.0; 5]; BLOCK];
                shade(lanes, (positions, life), (&style, job.now), filter.keep, &mut block);
                set_lanes(chosen).zip(out).for_each(|(lane, out)| *out = block[lane]);
            }
        }
    }
}

/// The words of a [`BubbleInstance`].
type Instance = [f32; 5];

#[inline(always)]
fn shade<L: Lanes>(
    lanes: L,
    (positions, life): (&Column3, &Life),
    (style, now): (&Style, u32),
    keep: f32,
    out: &mut [Instance; BLOCK],
) {
    for at in Group::all(lanes) {
        let variant = at.load(&life.variant);
        let (radius, [red, green, blue, mut alpha]) =
            style.looks(style.age(now, at.load(&life.birth)), variant);
        if keep < 1.0 {
            let edge = (keep * SOFT_EDGE).min(1.0 - keep).max(1e-9);
            alpha = alpha * ((-thinning_rank(variant) + keep) * edge.recip()).within(0.0, 1.0);
        }
        let color = byte(red, 0) | byte(green, 1) | byte(blue, 2) | byte(alpha, 3);
        let V3 { x, y, z } = at.load3(positions);
        at.store_rows(out, to_rows::<L, 5>([x, y, z, radius, L::Float::from_bits(color)]));
    }
}

/// A channel as the byte at `place` in a word's memory.
#[inline(always)]
fn byte<F: Float>(channel: F, place: u32) -> F::Bits {
    (channel * 255.0 + 0.5)
        .to_int()
        .shift_left(8 * if cfg!(target_endian = "big") { 3 - place } else { place })
}
