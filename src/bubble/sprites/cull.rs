//! Testing each page against the view, and judging how much its bubbles matter to the picture.
//!
//! This reads one cache line of each page's header, and none of its bubbles.

use std::sync::{Mutex, PoisonError};

use bytemuck::Zeroable;
use glam::{DVec3, Vec3};

use crate::bubble::pack::PackStats;
use crate::bubble::pack::input::PackInput;
use crate::bubble::pack::select::{EVERY_SIDE, Frustum, OUTSIDE};
use crate::bubble::store::cohorts::least_rank;
use crate::bubble::store::page::{Page, Ranking};
use crate::error::Result;
use crate::lanes::{BLOCK, Column, Column3, Float, Group, Lanes, V3, dispatch};
use crate::tasks::{Chunked, Tasks, make_room};

const BLOCKS_PER_TASK: usize = 64;
/// In seconds. A page's bounds jump when they are renewed, so its importance comes from a box that
/// follows them with this delay.
const SMOOTHING_TIME: f64 = 0.15;

/// Sixteen pages, as a view sees them.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct PageBlock {
    /// Each page's [`ClipMask`](crate::bubble::pack::select::ClipMask), as a number.
    pub clips: Column,
    /// Each page's live bubbles if it is within the reach of the light, and if it is in view; else 0.
    pub lit: Column,
    pub candidates: Column,
    /// An estimate of how many of the candidates are in view.
    pub visible: Column,
    /// The fraction of a page that is kept is in proportion to this.
    pub importances: Column,
    pub light_importances: Column,
    /// A page keeps nothing if that fraction is under this.
    pub least_ranks: Column,
}

/// A page's smoothed bounds.
#[derive(Clone, Copy, Default)]
struct Tracked {
    serial: u32,
    is_alive: bool,
    min: Vec3,
    max: Vec3,
}

#[derive(Default)]
pub(super) struct PageTable {
    pub blocks: Vec<PageBlock>,
    /// A box for each page at this packing and at the last, and the last one's time and origin.
    tracked: Vec<Tracked>,
    earlier: Vec<Tracked>,
    time: f64,
    origin: DVec3,
}

/// What culling finds of all the pages together.
#[derive(Clone, Copy)]
pub(super) struct Culled {
    pub stats: PackStats,
    /// The least and the greatest distance of any bubble in view.
    pub nearest: f32,
    pub furthest: f32,
}

impl Culled {
    fn nothing() -> Self {
        Self { stats: PackStats::default(), nearest: f32::MAX, furthest: 0.0 }
    }

    fn add(&mut self, other: &Self) {
        self.stats.pages += other.stats.pages;
        self.stats.pages_culled += other.stats.pages_culled;
        self.stats.pages_tested += other.stats.pages_tested;
        self.stats.bubbles_culled += other.stats.bubbles_culled;
        self.stats.bubbles_tested += other.stats.bubbles_tested;
        self.nearest = self.nearest.min(other.nearest);
        self.furthest = self.furthest.max(other.furthest);
    }
}

impl PageTable {
    /// `lit` is the wider frustum whose bubbles can shade those in `view`.
    pub fn cull(
        &mut self,
        tasks: &Tasks,
        input: PackInput<'_>,
        view: &Frustum,
        lit: &Frustum,
    ) -> Result<Culled> {
        let pages = input.pages;
        std::mem::swap(&mut self.tracked, &mut self.earlier);
        resize(&mut self.tracked, pages.len(), Tracked::default())?;
        resize(&mut self.blocks, pages.len().div_ceil(BLOCK), PageBlock::zeroed())?;
        let elapsed = (input.time - std::mem::replace(&mut self.time, input.time)).abs();
        let shift = (std::mem::replace(&mut self.origin, input.origin) - input.origin).as_vec3();
        let culler =
            Culler { input, view, lit, shift, follow: (elapsed / SMOOTHING_TIME).min(1.0) as f32 };
        let earlier = &self.earlier[..];
        let total = Mutex::new(Culled::nothing());
        let outputs = (&mut self.blocks[..], Chunked::<_, BLOCK>(&mut self.tracked[..]));
        tasks.for_each(outputs, BLOCKS_PER_TASK, |first, (blocks, tracked)| {
            let pages = &pages[first * BLOCK..];
            let passed = earlier.partition_point(|old| is_before(old.serial, pages[0].serial));
            let mut earlier = &earlier[passed..];
            let mut culled = Culled::nothing();
            let mut headers = Headers::default();
            dispatch!(tasks.backend, lanes => {
                let pairs = blocks.iter_mut().zip(tracked.0.chunks_mut(BLOCK));
                for (index, (block, tracked)) in pairs.enumerate() {
                    headers.alive = Column::default();
                    for (lane, tracked) in (0..BLOCK).zip(tracked) {
                        let pages = &pages[index * BLOCK + lane..];
                        lanes.prefetch(pages.get(2 * BLOCK).map(|later| &later.next_death));
                        *tracked = culler.track(&pages[0], &mut earlier);
                        culler.load(&pages[0], tracked, &mut headers, lane);
                    }
                    culler.judge(lanes, &headers, block, &mut culled);
                }
            });
            total.lock().unwrap_or_else(PoisonError::into_inner).add(&culled);
        });
        Ok(total.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

fn resize<T: Clone>(list: &mut Vec<T>, len: usize, value: T) -> Result<()> {
    // A few bursts can treble a small number of pages.
    make_room(list, len.max(16_384 / size_of::<T>()));
    list.try_reserve(len.saturating_sub(list.len()))?;
    list.resize(len, value);
    Ok(())
}

#[inline(always)]
fn is_before(serial: u32, other: u32) -> bool {
    (serial.wrapping_sub(other) as i32) < 0
}

/// The headers of sixteen pages. Corners are relative to the eye.
#[derive(Default)]
struct Headers {
    alive: Column,
    radii: Column,
    serials: Column,
    /// 1 where a page has cohorts, and where its bounds do not hold.
    has_cohorts: Column,
    is_unbounded: Column,
    corners: [Column3; 2],
    smoothed_corners: [Column3; 2],
}

struct Culler<'a> {
    input: PackInput<'a>,
    view: &'a Frustum,
    lit: &'a Frustum,
    /// How far a shift of the origin has moved everything since the last packing.
    shift: Vec3,
    /// The fraction of the way to a page's bounds that its smoothed box moves.
    follow: f32,
}

impl Culler<'_> {
    /// `earlier` is advanced to the page, as both lists are in order of serial number.
    #[inline(always)]
    fn track(&self, page: &Page, earlier: &mut &[Tracked]) -> Tracked {
        let mut tracked = Tracked {
            serial: page.serial,
            is_alive: page.is_in_use(),
            min: page.bounds.min,
            max: page.bounds.max,
        };
        while let [old, rest @ ..] = *earlier
            && is_before(old.serial, page.serial)
        {
            *earlier = rest;
        }
        if let [old, ..] = *earlier
            && old.serial == page.serial
            && old.is_alive
            && tracked.is_alive
        {
            tracked.min += (old.min + self.shift - tracked.min) * (1.0 - self.follow);
            tracked.max += (old.max + self.shift - tracked.max) * (1.0 - self.follow);
        }
        tracked
    }

    #[inline(always)]
    fn load(&self, page: &Page, tracked: &Tracked, headers: &mut Headers, lane: usize) {
        let count = self.input.count(page);
        if count == 0 {
            return;
        }
        headers.alive.0[lane] = count as f32;
        headers.radii.0[lane] = page.largest_radius;
        headers.serials.0[lane] = f32::from_bits(page.serial);
        headers.has_cohorts.0[lane] = f32::from(page.ranking != Ranking::Variants);
        headers.is_unbounded.0[lane] = f32::from(self.input.is_moved_out_of_solids(page));
        headers.corners[0].set(lane, page.bounds.min);
        headers.corners[1].set(lane, page.bounds.max);
        headers.smoothed_corners[0].set(lane, tracked.min);
        headers.smoothed_corners[1].set(lane, tracked.max);
    }

    #[inline(always)]
    fn judge<L: Lanes>(
        &self,
        lanes: L,
        headers: &Headers,
        block: &mut PageBlock,
        culled: &mut Culled,
    ) {
        let zero = lanes.splat(0.0);
        for at in Group::all(lanes) {
            let alive = at.load(&headers.alive);
            let radius = at.load(&headers.radii);
            let is_unbounded = at.load(&headers.is_unbounded).above(0.0);
            let bounds = SeenBox::new(at, &headers.corners, self.view.eye);
            let clip = at
                .splat(EVERY_SIDE.into())
                .when(is_unbounded, self.view.clip(bounds.centre, bounds.half, radius));
            let is_candidate = clip.below(OUTSIDE.into()) & alive.above(0.0);
            let is_lit = is_candidate
                | self.lit.clip(bounds.centre, bounds.half, radius).below(OUTSIDE.into());
            at.store(&mut block.clips, clip);
            at.store(&mut block.lit, alive.when(is_lit, zero));
            at.store(&mut block.candidates, alive.when(is_candidate, zero));
            let smoothed = SeenBox::new(at, &headers.smoothed_corners, self.view.eye);
            at.store(&mut block.importances, screen_share(smoothed, alive, radius, OF_DRAWING));
            // The root spreads the light's samples more evenly, as far clouds need their shadows too.
            at.store(
                &mut block.light_importances,
                screen_share(smoothed, alive, radius, OF_LIGHT).sqrt(),
            );
            let least: L::Float = least_rank(at.load(&headers.serials).to_bits());
            at.store(&mut block.least_ranks, least * at.load(&headers.has_cohorts));
            culled.nearest = culled
                .nearest
                .min(bounds.nearest().when(is_candidate, at.splat(f32::MAX)).least_lane());
            culled.furthest =
                culled.furthest.max(bounds.furthest().when(is_candidate, zero).greatest_lane());
        }
        block.visible = block.candidates;
        let stats = &mut culled.stats;
        for (&alive, &clip) in headers.alive.0.iter().zip(&block.clips.0) {
            let alive = alive as u32 as usize;
            let outside = if clip == f32::from(OUTSIDE) { alive } else { 0 };
            let tested = if clip > 0.0 { alive - outside } else { 0 };
            stats.pages += usize::from(alive > 0);
            stats.pages_culled += usize::from(outside > 0);
            stats.pages_tested += usize::from(tested > 0);
            stats.bubbles_culled += outside;
            stats.bubbles_tested += tested;
        }
    }
}

/// A box whose centre is relative to the eye.
#[derive(Clone, Copy)]
struct SeenBox<F> {
    centre: V3<F>,
    half: V3<F>,
}

impl<F: Float> SeenBox<F> {
    #[inline(always)]
    fn new<L: Lanes<Float = F>>(at: Group<L>, [min, max]: &[Column3; 2], eye: Vec3) -> Self {
        let eye = V3::splat(at.lanes, eye);
        let min = at.load3(min) - eye;
        let max = at.load3(max) - eye;
        Self { centre: (min + max) * at.splat(0.5), half: (max - min) * at.splat(0.5) }
    }

    #[inline(always)]
    fn nearest(self) -> F {
        let gap = self.centre.max(-self.centre) - self.half;
        gap.max(V3::like(gap.x, Vec3::ZERO)).length_squared().sqrt()
    }

    #[inline(always)]
    fn furthest(self) -> F {
        (self.centre.max(-self.centre) + self.half).length_squared().sqrt()
    }
}

/// How much a crowd lessens what each of its bubbles matters. The figures were fitted to the pictures
/// of `aqua` with and without a budget.
#[derive(Clone, Copy)]
struct Saturation {
    /// A bubble matters half as much once its box's outline is covered the inverse of this many times.
    rate: f32,
    /// The angle, in radians, that even the smallest box's outline is taken to span.
    least_angle: f32,
}

const OF_DRAWING: Saturation = Saturation { rate: 0.2, least_angle: 0.005 };
/// The light is coarser than the picture, so it needs fewer of a small, dense cloud.
const OF_LIGHT: Saturation = Saturation { rate: 1.0, least_angle: 0.08 };

/// The share of the picture that each of `count` bubbles in a box accounts for. It is never zero.
///
/// That is the bubble's size on the screen. Where the bubbles would cover the box's outline several
/// times, that outline's size is shared among them instead.
#[inline(always)]
fn screen_share<F: Float>(bounds: SeenBox<F>, count: F, radius: F, saturation: Saturation) -> F {
    let half = bounds.half + V3::new(radius, radius, radius);
    let middle = (bounds.nearest() + bounds.centre.length_squared().sqrt()) * 0.5;
    let distance_squared = (middle * middle).max(half.length_squared() * 0.05);
    let least_outline = distance_squared * (saturation.least_angle * saturation.least_angle);
    let outline = half.x * half.y + half.y * half.z + half.z * half.x + least_outline;
    let disc = radius * radius;
    let area = disc * outline / (outline + count * disc * saturation.rate).at_least(1e-30);
    let share = (area / distance_squared.at_least(1e-30)).at_most(1.0);
    share.when(share.above(1e-18), share.constant(1e-18))
}
