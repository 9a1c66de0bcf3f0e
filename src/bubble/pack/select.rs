//! Which pages, and which of their bubbles, a packing takes.

use glam::Vec3;

use crate::bubble::evaluate::Evaluator;
use crate::bubble::store::page::{Page, STRIP};
use crate::bubble::style::look::thinning_rank;
use crate::lanes::{Column3, Float, Group, Lanes, Mask, V3, iter_set_bits};
use crate::viewpoint::{HalfSpace, Viewpoint};

/// One bit for each lane of a block.
pub(super) type LaneMask = u16;

#[derive(Clone, Copy)]
pub(super) struct Frustum {
    pub eye: Vec3,
    sides: [HalfSpace; 6],
}

/// A bitmask of the sides of a frustum that pass through a page.
pub(super) type ClipMask = u8;
/// The [`ClipMask`] of a page that is wholly outside the frustum.
pub(super) const OUTSIDE: ClipMask = ClipMask::MAX;

impl Frustum {
    pub fn of(view: &Viewpoint) -> Self {
        Self { eye: view.pose.position, sides: view.half_spaces() }
    }

    #[inline]
    pub fn clip(&self, page: &Page) -> ClipMask {
        let min = page.bounds.min - self.eye;
        let max = page.bounds.max - self.eye;
        let centre = (min + max) * 0.5;
        let half = (max - min) * 0.5;
        let mut clip = 0;
        for (index, side) in self.sides.iter().enumerate() {
            let distance = side.normal.dot(centre) + side.offset + page.largest_radius;
            let reach = side.normal.abs().dot(half);
            if distance + reach < 0.0 {
                return OUTSIDE;
            }
            clip |= ClipMask::from(distance - reach < 0.0) << index;
        }
        clip
    }
}

/// The tests that a live bubble must pass to be packed.
#[derive(Clone, Copy)]
pub(super) struct Selection<'a> {
    /// Whether some bubbles may not be born yet at the instant that is packed.
    pub may_be_unborn: bool,
    pub frustum: Option<&'a Frustum>,
    pub clip: ClipMask,
}

/// Marks the bubbles of a page that pass the tests, with a word for each live block, and counts
/// them.
#[inline(always)]
pub(super) fn select<L: Lanes>(
    lanes: L,
    page: &Page,
    evaluator: &mut Evaluator<'_>,
    test: Selection<'_>,
    marks: &mut [LaneMask],
) -> u32 {
    let columns = page.columns();
    let mut count = 0;
    let mut seen = [Column3::default(); STRIP];
    for (blocks, marks) in page.strips().zip(marks.chunks_mut(STRIP)) {
        let strip = columns.strip(blocks.clone());
        for (mark, block) in marks.iter_mut().zip(blocks.clone()) {
            *mark = columns.alive(block) as LaneMask;
        }
        let frustum = if test.clip != 0 { test.frustum } else { None };
        if test.may_be_unborn {
            evaluator.read_lives(lanes, strip);
        }
        if test.may_be_unborn {
            for (index, mark) in marks.iter_mut().enumerate() {
                for at in Group::all(lanes) {
                    *mark &= !(evaluator.life(at, index).age.below(0.0).to_bitmask() << at.first())
                        as LaneMask;
                }
            }
        }
        if let Some(Frustum { eye, sides }) = frustum {
            evaluator.read_to_draw(lanes, strip);
            for (index, block) in strip.blocks() {
                lanes.prefetch(columns.blocks.get(blocks.end + index));
                for at in Group::all(lanes) {
                    let position = evaluator.state(at, block, index).position;
                    at.store3(&mut seen[index], position - V3::splat(lanes, *eye));
                }
            }
            for side in iter_set_bits(test.clip.into()).filter_map(|side| sides.get(side)) {
                let normal = V3::splat(lanes, side.normal);
                let limit = -side.offset - page.largest_radius;
                for (mark, seen) in marks.iter_mut().zip(&seen) {
                    for at in Group::all(lanes) {
                        let is_outside = !at.load3(seen).dot(normal).above(limit);
                        *mark &= !(is_outside.to_bitmask() << at.first()) as LaneMask;
                    }
                }
            }
        }
        count += marks.iter().map(|mark| mark.count_ones()).sum::<u32>();
    }
    count
}

/// Leaves only the marks of live bubbles whose rank is under `keep`, and counts them.
#[inline(always)]
pub(super) fn thin<L: Lanes>(lanes: L, page: &Page, keep: f32, marks: &mut [LaneMask]) -> u32 {
    let columns = page.columns();
    let mut count = 0;
    for (index, mark) in page.live_blocks().zip(marks) {
        lanes.prefetch(columns.blocks.get(index + 2 * STRIP).map(|later| &later.variant));
        let mut kept = 0;
        for at in Group::all(lanes) {
            let rank = thinning_rank(at.load(&columns.blocks[index].variant));
            kept |= rank.below(keep).to_bitmask() << at.first();
        }
        *mark &= (kept & columns.alive(index)) as LaneMask;
        count += mark.count_ones();
    }
    count
}
