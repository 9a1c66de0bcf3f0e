//! What a step does to a page that is due.
//!
//! A page that can reach a field or a solid is moved through the step in short intervals. Any other
//! only has its epoch brought up to the turbulence's last tick. Then the page's bounds are renewed,
//! and bubbles that have reached the surface pop. In still water a page is due only a few times a
//! second, to renew its bounds.

use glam::Vec3;

use super::children::ChildBatches;
use super::surface::pop;
use crate::bubble::conditions::Conditions;
use crate::bubble::contact::block::ContactBuffers;
use crate::bubble::counts::StepWork;
use crate::bubble::emit::batch_list::BatchList;
use crate::bubble::evaluate::{Environment, StripBuffers};
use crate::bubble::store::expire::expire;
use crate::bubble::store::page::Page;
use crate::bubble::style::row;
use crate::bubble::water::field_set::Strength;
use crate::bubble::water::influences::{Interval, NearWalls, Neighbours};
use crate::lanes::{Aabb, Lanes, apart};

/// The seconds for which a page's bounds hold in still water. A longer time makes the bounds
/// looser.
const BOUNDS_LIFETIME: f64 = 0.25;
/// In seconds: a 60 Hz step that runs a tenth late is still one interval.
const LONGEST_INTERVAL: f64 = 1.0 / 54.0;
const SHORTEST_INTERVAL: f64 = 1.0 / 960.0;
/// The most radians by which the fields near a page may turn its bubbles in one interval.
const LARGEST_TURN: f64 = 0.15;
/// The most radians by which the solids near a page may turn in one interval.
const LARGEST_SOLID_TURN: f64 = 0.08;

/// Advances pages, one after another.
pub(crate) struct PageStepper<'a> {
    pub environment: Environment<'a>,
    pub step: &'a Conditions,
    pub buffers: StripBuffers,
    /// Made by the first page that reaches a wall.
    pub contact_buffers: Option<ContactBuffers>,
    pub near: Neighbours<'a>,
    pub children: ChildBatches<'a>,
    /// What has been done to the page in progress.
    pub work: StepWork,
}

/// The next epoch of a page, and whether fields or solids act on the way.
#[derive(Clone, Copy)]
struct Move {
    epoch: f64,
    is_influenced: bool,
}

impl<'a> PageStepper<'a> {
    pub fn new(
        environment: Environment<'a>,
        step: &'a Conditions,
        children: &'a BatchList,
    ) -> Self {
        let (buffers, near, work) = Default::default();
        let children = ChildBatches { inbox: children, batch: Default::default(), page: 0 };
        Self { environment, step, buffers, contact_buffers: None, near, children, work }
    }

    /// Brings the page with this index to the end of the step.
    #[inline(always)]
    pub fn advance<L: Lanes>(&mut self, lanes: L, index: usize, page: &mut Page) -> StepWork {
        let Self { environment, step, .. } = *self;
        let mut was_influenced = false;
        self.children.page = index;
        loop {
            let next = self.next_move(page, was_influenced);
            // A bubble can die in the step of its birth. If it has children, it must first be moved
            // to where it dies.
            let horizon = match next {
                Some(next) if page.has_children => next.epoch,
                _ => step.time,
            };
            if page.next_death <= horizon {
                let Self { children, buffers, .. } = self;
                apart!(
                    lanes,
                    children.add_for_expired(lanes, page, environment, step, horizon, buffers)
                );
                self.work.aged += expire(lanes, page, horizon);
            }
            if page.alive == 0 && !step.keeps_dead() {
                break;
            }
            let Some(Move { epoch, is_influenced }) = next else {
                break;
            };
            was_influenced = is_influenced;
            self.work.disturbed += if was_influenced { page.alive as usize } else { 0 };
            apart!(lanes, self.rebase(lanes, page, epoch));
        }
        self.buffers.clear_influences();
        if page.alive > 0 || step.keeps_dead() {
            self.update_bounds(lanes, page);
        }
        std::mem::take(&mut self.work)
    }

    /// The page's next move, if it needs one. The fields and solids that act during the move are
    /// left in the buffers.
    #[inline(always)]
    fn next_move(&mut self, page: &mut Page, was_influenced: bool) -> Option<Move> {
        let Self { environment, step, .. } = *self;
        self.buffers.clear_influences();
        let from = page.epoch.max(step.start);
        // A step of zero duration still moves its bursts out of solids.
        if from >= step.time && (was_influenced || page.is_settled()) {
            return None;
        }
        let is_open_water =
            environment.influences.is_empty() || environment.styles.wrap_box(page.style).is_some();
        let to = if is_open_water { None } else { self.end_of_interval(page, from) };
        let Some(to) = to else {
            page.clear_inside_source();
            return next_epoch(page, environment, step)
                .map(|epoch| Move { epoch, is_influenced: false });
        };
        if page.epoch < from {
            return Some(Move { epoch: from, is_influenced: false });
        }
        let interval = Interval {
            from: step.fraction(from),
            to: step.fraction(to),
            duration: (to - from) as f32,
        };
        let influences = environment.influences;
        let midway = (interval.from + interval.to) / 2.0;
        self.buffers.flows.extend(influences.fields.flows(&self.near.fields, midway));
        self.buffers.scattered_flows = self.near.fields.are_scattered.then_some(midway);
        self.buffers.walls.set(influences, &self.near.walls, interval, page.source_solid);
        if self.buffers.walls.is_empty() {
            page.clear_inside_source();
        }
        Some(Move { epoch: to, is_influenced: true })
    }

    /// Lists the fields and solids that the page can reach from time `from`, and returns when the
    /// next interval ends. `None` if the page reaches none in the rest of the step.
    fn end_of_interval(&mut self, page: &Page, from: f64) -> Option<f64> {
        let Self { environment, step, .. } = *self;
        let influences = environment.influences;
        let passes = environment.styles.get(page.style).rows[row::CONTACT][2] > 0.0;
        let with_solids = !passes || page.varying_rows & 1 << row::CONTACT != 0;
        let mut bounds = page.bounds_over(environment, from, step.time);
        let mut length = LONGEST_INTERVAL;
        // The fields that are found can carry the page's bubbles to other fields, so the search
        // runs twice.
        for _ in 0..2 {
            influences.fields.find(&bounds, &mut self.near.fields);
            let Strength { change_rate, top_speed } = influences.fields.strength(&self.near.fields);
            if change_rate == 0.0 {
                break;
            }
            length =
                (LARGEST_TURN / f64::from(change_rate)).clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL);
            bounds = bounds.grown(Vec3::splat(top_speed * length as f32));
        }
        self.near.walls =
            if with_solids { influences.find_walls(&bounds) } else { NearWalls::default() };
        let turn = f64::from(self.near.walls.largest_turn);
        if turn > 0.0 {
            length = (LARGEST_SOLID_TURN / turn * (step.time - step.start))
                .clamp(SHORTEST_INTERVAL, length);
        }
        let rest = step.time - from;
        let has_any = !self.near.fields.is_empty() || !self.near.walls.is_empty();
        let intervals = (rest / length) as u32 + 1;
        has_any.then_some(if intervals == 1 {
            step.time
        } else {
            from + rest / f64::from(intervals)
        })
    }

    #[inline(always)]
    fn update_bounds<L: Lanes>(&mut self, lanes: L, page: &mut Page) {
        let Self { environment, step, .. } = *self;
        page.renew_bounds(environment, step);
        let surface = step.water.ceiling();
        if page.bounds.max.y >= surface
            && environment.styles.wrap_box(page.style).is_none()
            && page.bounds_over(environment, step.time, step.time).max.y >= surface
        {
            self.work.popped +=
                apart!(lanes, pop(lanes, page, environment, step, &mut self.buffers));
        }
    }
}

/// The epoch that an undisturbed page must move to next, if it must before the end of the step.
#[inline(always)]
pub(crate) fn next_epoch(
    page: &Page,
    environment: Environment<'_>,
    step: &Conditions,
) -> Option<f64> {
    if let Some(tick) = environment.flow.tick_at(page.epoch, page.phase) {
        return (tick.end <= step.time).then_some(tick.end);
    }
    // After a page's last birth, storing all its bubbles at one instant saves an exponential for
    // each in every frame. That instant is the start of the step, so that any time in the step can
    // be drawn.
    let is_complete = page.room(step.start) == 0 && page.latest_birth <= step.start;
    let gains = !page.is_settled() && page.varying_rows & 1 << row::MOTION == 0;
    (is_complete && gains).then_some(step.start)
}

impl Page {
    /// Sets when the page is next due, and bounds that hold its bubbles, as they are shown, from the
    /// start of the step until then.
    #[inline(always)]
    pub fn renew_bounds(&mut self, environment: Environment<'_>, step: &Conditions) {
        let styles = environment.styles;
        if let Some((centre, half_extents)) = styles.wrap_box(self.style) {
            // The box can move in any step.
            self.due = step.time;
            self.bounds = centre.bounds(half_extents);
            return;
        }
        let tick = environment.flow.tick_at(self.epoch, self.phase);
        self.due = tick.map_or(step.time + BOUNDS_LIFETIME, |tick| tick.end);
        self.bounds = self.bounds_over(environment, step.start, self.due);
        if styles.get(self.style).has_presentation {
            let wobble = styles.details(self.style).presentation.wobble;
            self.bounds = self.bounds.grown(Vec3::new(wobble, 0.0, wobble));
        }
    }

    /// A box that holds every bubble from time `from` to time `to`, if no field or solid acts on
    /// the page.
    #[inline(always)]
    fn bounds_over(&self, environment: Environment<'_>, from: f64, to: f64) -> Aabb {
        let slack = 2.0 * f64::from(self.clock.tick);
        let shortest = (from - self.latest_birth).max(0.0).min(from - self.epoch) - slack;
        let longest = to - self.earliest_birth.max(self.epoch) + slack;
        self.state_bounds.reach(environment.flow, shortest as f32, longest as f32)
    }
}
