//! The kernels that move bubbles and end them.

use super::flow::Flow;
use super::page::{AHEAD, Extent, NO_BOUNDS, Page, prefetch_start};
use super::style::Style;
use crate::lanes::{BLOCK, Float, Group, Lanes, Mask, Relaxation, V3};

/// What the bubbles need to know of a step.
#[derive(Clone, Copy)]
pub(crate) struct Conditions {
    /// When the step ends.
    pub time: f64,
    pub duration: f32,
    pub flow: Flow,
    pub surface: f32,
}

/// The exact solution of `v' = b − k v` over one stretch of time.
#[derive(Clone, Copy)]
pub(super) struct Drift<F> {
    decay: F,
    /// `h φ1`
    first: F,
    /// `h² φ2`
    second: F,
}

impl<F: Float> Drift<F> {
    #[inline(always)]
    pub fn new(damping: f32, duration: F) -> Self {
        let Relaxation { decay, phi1, phi2 } = Relaxation::new(duration * damping);
        Self { decay, first: duration * phi1, second: duration * duration * phi2 }
    }

    #[inline(always)]
    pub fn apply(self, position: V3<F>, velocity: V3<F>, push: V3<F>) -> (V3<F>, V3<F>) {
        (
            position + (velocity * self.first + push * self.second),
            (velocity * self.decay + push * self.first).flushed(),
        )
    }
}

/// Moves pages of one style through a step, and returns how many bubbles died.
#[inline(always)]
pub(super) fn advance<L: Lanes>(
    lanes: L,
    pages: &mut [Page],
    style: &Style,
    conditions: &Conditions,
) -> usize {
    let drift = Drift::new(style.damping, lanes.splat(conditions.duration));
    let push = conditions.flow.push(lanes, style.acceleration.into(), style.damping);
    let mut died = 0;
    for index in 0..pages.len() {
        if let Some((positions, velocities, _)) = pages.get(index + 1).map(Page::blocks) {
            prefetch_start(lanes, positions);
            prefetch_start(lanes, velocities);
        }
        let page = &mut pages[index];
        let will_reap = may_have_deaths(page, style, conditions);
        if conditions.flow.is_turbulent() {
            move_page(
                lanes,
                (page, will_reap),
                drift,
                #[inline(always)]
                |position| push.at(position),
            );
        } else {
            move_page(
                lanes,
                (page, will_reap),
                drift,
                #[inline(always)]
                |_| push.steady,
            );
        }
        died += reap(lanes, (page, 0), style, conditions);
        if page.is_sparse() {
            page.compact();
        }
    }
    died
}

#[inline(always)]
fn move_page<L: Lanes>(
    lanes: L,
    (page, will_reap): (&mut Page, bool),
    drift: Drift<L::Float>,
    push_at: impl Fn(V3<L::Float>) -> V3<L::Float>,
) {
    let mut extent = Extent::new(lanes, NO_BOUNDS);
    let (positions, velocities, lives) = page.blocks_mut();
    let lives = if will_reap { &lives[..] } else { &[] };
    for block in 0..positions.len().min(velocities.len()) {
        lanes.prefetch(positions.get(block + AHEAD));
        lanes.prefetch(velocities.get(block + AHEAD));
        lanes.prefetch(lives.get(block));
        let (positions, velocities) = (&mut positions[block], &mut velocities[block]);
        for at in Group::all(lanes) {
            let position = at.load3(positions);
            let (position, velocity) =
                drift.apply(position, at.load3(velocities), push_at(position));
            at.store3(positions, position);
            at.store3(velocities, velocity);
            extent.include(position);
        }
    }
    page.bounds = extent.bounds();
}

#[inline(always)]
fn may_have_deaths(page: &Page, style: &Style, conditions: &Conditions) -> bool {
    let eldest = (conditions.time - page.born.0) as f32 * 1.000_001 + 2.0 * style.tick;
    eldest >= style.shortest_life() || page.bounds.1.y >= conditions.surface
}

/// Empties the lanes of bubbles that are past their lifetime or at the surface, and counts them.
/// Most pages can have neither, and their lives are not even read.
#[inline(always)]
pub(super) fn reap<L: Lanes>(
    lanes: L,
    (page, first_lane): (&mut Page, usize),
    style: &Style,
    conditions: &Conditions,
) -> usize {
    if !may_have_deaths(page, style, conditions) {
        return 0;
    }
    let (now, surface) = (style.ticks(conditions.time), lanes.splat(conditions.surface));
    let (positions, _, lives) = page.blocks_mut();
    let mut died = 0;
    for (positions, lives) in positions.iter().zip(lives).skip(first_lane / BLOCK) {
        for at in Group::all(lanes) {
            let variant = at.load(&lives.variant);
            let is_young = style.age(now, at.load(&lives.birth)).lt(style.life(variant));
            let dies = variant.above(0.0) & !(is_young & at.load(&positions.0[1]).lt(surface));
            // Most blocks have none, and then their memory need not be written back.
            if dies.any() {
                at.store(&mut lives.variant, at.splat(0.0).when(dies, variant));
                died += dies.to_bitmask().count_ones() as usize;
            }
        }
    }
    page.alive -= died;
    died
}
