//! Which pages, and which of their bubbles, a packing takes.

use glam::Vec3;

use super::input::PackInput;
use super::presenter::ShownStrip;
use crate::bubble::evaluate::Evaluator;
use crate::bubble::store::page::{Page, STRIP, Strip};
use crate::bubble::store::presence::Presence;
use crate::bubble::style::look::thinning_rank;
use crate::lanes::{Column3, Float, Group, Lanes, Mask, V3, iter_set_bits};
use crate::viewpoint::{HalfSpace, Viewpoint};

/// One bit for each lane of a block.
pub(crate) type LaneMask = u16;

#[derive(Clone, Copy)]
pub(crate) struct Frustum {
    pub eye: Vec3,
    sides: [HalfSpace; 6],
}

/// A bitmask of the sides of a frustum that pass through a page.
pub(crate) type ClipMask = u8;
/// The [`ClipMask`] of a page that is wholly outside the frustum.
pub(crate) const OUTSIDE: ClipMask = ClipMask::MAX;

/// The [`ClipMask`] of a page whose bounds cannot be trusted.
pub(crate) const EVERY_SIDE: ClipMask = (1 << 6) - 1;
/// How much wider than the picture bubbles are kept, for renderers that enlarge far ones.
pub(crate) const CULLING_MARGIN: f32 = 1.05;

impl Frustum {
    /// The frustum of a picture that is `widening` times as wide and as high as that of `view`.
    pub fn of(view: &Viewpoint, widening: f32) -> Self {
        Self { eye: view.pose.position, sides: view.half_spaces(widening) }
    }

    #[inline]
    pub fn clip_page(&self, page: &Page) -> ClipMask {
        let min = page.bounds.min - self.eye;
        let max = page.bounds.max - self.eye;
        self.clip(((min + max) * 0.5).into(), ((max - min) * 0.5).into(), page.largest_radius)
            as ClipMask
    }

    /// The [`ClipMask`], as a number, of bubbles of up to `radius` in a box. The box's centre is
    /// relative to the eye.
    #[inline(always)]
    pub fn clip<F: Float>(&self, centre: V3<F>, half: V3<F>, radius: F) -> F {
        let mut clip = radius.constant(0.0);
        let mut least = clip;
        for (index, side) in self.sides.iter().enumerate() {
            let distance = V3::like(radius, side.normal).dot(centre) + side.offset + radius;
            let reach = V3::like(radius, side.normal.abs()).dot(half);
            least = least.min(distance + reach);
            clip = (clip + (1 << index) as f32).when(distance.lt(reach), clip);
        }
        clip.constant(OUTSIDE.into()).when(least.below(0.0), clip)
    }

    /// Clears the marks of the bubbles that are outside any side in `clip`.
    #[inline(always)]
    pub fn unmark_outside<L: Lanes>(
        &self,
        lanes: L,
        clip: ClipMask,
        radius: f32,
        positions: &[Column3],
        marks: &mut [LaneMask],
    ) {
        let eye = V3::splat(lanes, self.eye);
        for side in iter_set_bits(clip.into()).filter_map(|side| self.sides.get(side)) {
            let normal = V3::splat(lanes, side.normal);
            let limit = -side.offset - radius;
            for (mark, position) in marks.iter_mut().zip(positions) {
                for at in Group::all(lanes) {
                    let is_outside = !(at.load3(position) - eye).dot(normal).above(limit);
                    *mark &= !(is_outside.to_bitmask() << at.first()) as LaneMask;
                }
            }
        }
    }
}

/// Clears the marks of the bubbles of a strip that are not born yet at the evaluator's instant.
#[inline(always)]
pub(crate) fn unmark_unborn<L: Lanes>(
    lanes: L,
    evaluator: &mut Evaluator<'_>,
    strip: Strip<'_>,
    marks: &mut [LaneMask],
) {
    evaluator.read_lives(lanes, strip);
    for (index, mark) in marks.iter_mut().enumerate() {
        for at in Group::all(lanes) {
            let is_unborn = evaluator.life(at, index).age.below(0.0);
            *mark &= !(is_unborn.to_bitmask() << at.first()) as LaneMask;
        }
    }
}

/// The tests that a bubble must pass to be packed.
#[derive(Clone, Copy)]
pub(super) struct Selection<'a> {
    pub input: PackInput<'a>,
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
    let mut positions = [Column3::default(); STRIP];
    let presence = test.input.presence(page);
    let presenter = test.input.presenter(page);
    for (blocks, marks) in page.strips().zip(marks.chunks_mut(STRIP)) {
        let strip = columns.strip(blocks.clone());
        for (mark, block) in marks.iter_mut().zip(blocks.clone()) {
            *mark = presence.in_block(lanes, columns, block) as LaneMask;
        }
        let frustum = if test.clip != 0 { test.frustum } else { None };
        if test.input.may_be_unborn(page) {
            unmark_unborn(lanes, evaluator, strip, marks);
        }
        if let Some(frustum) = frustum {
            evaluator.read_to_draw(lanes, strip);
            for (index, block) in strip.blocks() {
                lanes.prefetch(columns.blocks.get(blocks.end + index));
                for at in Group::all(lanes) {
                    at.store3(&mut positions[index], evaluator.state(at, block, index).position);
                }
            }
            if let Some(presenter) = presenter {
                presenter.place(lanes, strip, &mut positions, &mut ShownStrip::default());
            }
            frustum.unmark_outside(lanes, test.clip, page.largest_radius, &positions, marks);
        }
        count += marks.iter().map(|mark| mark.count_ones()).sum::<u32>();
    }
    count
}

/// Leaves only the marks of bubbles that are present and whose rank is under `keep`, and counts them.
#[inline(always)]
pub(crate) fn thin<L: Lanes>(
    lanes: L,
    page: &Page,
    presence: Presence,
    keep: f32,
    marks: &mut [LaneMask],
) -> u32 {
    let columns = page.columns();
    let mut count = 0;
    for (index, mark) in page.live_blocks().zip(marks) {
        lanes.prefetch(columns.blocks.get(index + 2 * STRIP).map(|later| &later.variant));
        let mut kept = 0;
        for at in Group::all(lanes) {
            let rank = thinning_rank(at.load(&columns.blocks[index].variant));
            kept |= rank.below(keep).to_bitmask() << at.first();
        }
        *mark &= (kept & presence.in_block(lanes, columns, index)) as LaneMask;
        count += mark.count_ones();
    }
    count
}
