//! What a step does to a page that is due.
//!
//! A page that can reach a field or a solid is moved through the step in short legs. Any other
//! only has its epoch brought up to the turbulence's last tick. Then its box is renewed, and what
//! has reached the surface pops. In still water most pages are due a few times a second, for the box.

use std::ops::AddAssign;

use glam::{DVec3, Vec3};

use super::children::Litters;
use super::page::Page;
use super::reader::{Medium, Stages};
use super::reap::reap;
use super::release::Release;
use super::style::row;
use super::surface::pop;
use super::surroundings::{Leg, Neighbours};
use crate::definition::Water;
use crate::lanes::{Aabb, Lanes, apart};
use crate::state::state;
use crate::tasks::Inbox;

/// How long a page's box is good for in still water, in seconds. A longer time makes it looser.
const LEASE: f64 = 0.25;
/// In seconds: a 60 Hz step that runs a tenth late is still one leg.
const LONGEST_LEG: f64 = 1.0 / 54.0;
const SHORTEST_LEG: f64 = 1.0 / 960.0;
/// In a leg, the fields round a page turn its bubbles by no more than this many radians.
const LARGEST_TURN: f64 = 0.15;

/// What the bubbles need to know of a step.
#[derive(Clone, Copy, Default)]
pub(crate) struct Conditions {
    pub start: f64,
    /// When the step ends.
    pub time: f64,
    pub duration: f64,
    pub water: Water,
    /// The sum of all shifts of the origin.
    pub origin: DVec3,
}

state!(Conditions { start, time } unhashed { water, origin } cached { duration });

impl Conditions {
    /// How far through the step a time is.
    pub(super) fn share(&self, time: f64) -> f32 {
        if time < self.time { ((time - self.start) / (self.time - self.start)) as f32 } else { 1.0 }
    }
}

/// What has been done to pages, in bubbles.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    /// Ended at their lifetime, and before it.
    pub aged: usize,
    pub popped: usize,
    /// Read and rewritten.
    pub moved: usize,
    /// Moved through a leg, among fields or solids.
    pub disturbed: usize,
    /// Put on the surface of a solid.
    pub contacts: usize,
}

impl AddAssign for Tally {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.aged += other.aged;
        self.popped += other.popped;
        self.moved += other.moved;
        self.disturbed += other.disturbed;
        self.contacts += other.contacts;
    }
}

/// Advances pages, one after another.
pub(super) struct Mover<'a> {
    pub medium: Medium<'a>,
    pub step: &'a Conditions,
    pub stages: Stages,
    pub near: Neighbours,
    pub litters: Litters<'a>,
    /// For the page in progress.
    pub tally: Tally,
}

/// The next epoch of a page, and whether fields or solids act on the way.
#[derive(Clone, Copy)]
struct Move {
    epoch: f64,
    is_disturbed: bool,
}

impl<'a> Mover<'a> {
    pub fn new(medium: Medium<'a>, step: &'a Conditions, children: &'a Inbox<Release>) -> Self {
        let (stages, near, tally) = Default::default();
        let litters = Litters { inbox: children, batch: Default::default(), page: 0 };
        Self { medium, step, stages, near, litters, tally }
    }

    /// Brings the page with this index to the end of the step.
    #[inline(always)]
    pub fn advance<L: Lanes>(&mut self, lanes: L, index: usize, page: &mut Page) -> Tally {
        let Self { medium, step, .. } = *self;
        let mut was_disturbed = false;
        self.litters.page = index;
        loop {
            let next = self.next_move(lanes, page, was_disturbed);
            // Births can be dead by the end of their own step. Those that have children must get there.
            let horizon = next.filter(|_| page.has_children).map_or(step.time, |next| next.epoch);
            if page.next_death <= horizon {
                let Self { litters, stages, .. } = self;
                apart!(lanes, litters.add_for_aged(lanes, page, medium, step, horizon, stages));
                self.tally.aged += reap(lanes, page, horizon);
            }
            let Some(Move { epoch, is_disturbed }) = next.filter(|_| page.alive > 0) else { break };
            was_disturbed = is_disturbed;
            self.tally.disturbed += if was_disturbed { page.alive as usize } else { 0 };
            apart!(lanes, self.rebase(lanes, page, epoch));
        }
        self.stages.flows.clear();
        self.stages.obstacles.clear();
        if page.alive > 0 {
            self.renew_box(lanes, page);
        }
        std::mem::take(&mut self.tally)
    }

    /// Also leaves the fields and solids that act on the way in the stages.
    #[inline(always)]
    fn next_move<L: Lanes>(
        &mut self,
        lanes: L,
        page: &mut Page,
        was_disturbed: bool,
    ) -> Option<Move> {
        let Self { medium, step, .. } = *self;
        self.stages.flows.clear();
        self.stages.obstacles.clear();
        let from = page.epoch.max(step.start);
        // A step of no length still puts its bursts out of solids.
        if from >= step.time && (was_disturbed || page.is_settled()) {
            return None;
        }
        let Some(to) = self.end_of_leg(lanes, page, from) else {
            page.leave_shelter();
            return next_epoch(page, medium, step).map(|epoch| Move { epoch, is_disturbed: false });
        };
        if page.epoch < from {
            return Some(Move { epoch: from, is_disturbed: false });
        }
        let leg = Leg { from: step.share(from), to: step.share(to), duration: (to - from) as f32 };
        self.stages.flows.extend(medium.surroundings.flows(&self.near, leg));
        self.stages.obstacles.extend(medium.surroundings.obstacles(&self.near, leg, page.shelter));
        if !self.stages.obstacles.iter().any(|obstacle| obstacle.is_shelter) {
            page.leave_shelter();
        }
        Some(Move { epoch: to, is_disturbed: true })
    }

    /// Finds what a page can reach from a time on; `None` if that is nothing, for the rest of the step.
    #[inline(always)]
    fn end_of_leg<L: Lanes>(&mut self, lanes: L, page: &Page, from: f64) -> Option<f64> {
        let Self { medium, step, .. } = *self;
        let surroundings = medium.surroundings;
        if surroundings.is_empty() {
            return None;
        }
        let passes = medium.styles.get(page.style).rows[row::CONTACT][2] > 0.0;
        let heeds_solids = !passes || page.varying_rows & 1 << row::CONTACT != 0;
        let (mut reach, mut length) = (page.reach_over(medium, from, step.time), LONGEST_LEG);
        // The fields that it finds can carry it further, to others.
        for _ in 0..2 {
            surroundings.find(lanes, &reach, heeds_solids, &mut self.near);
            let pace = f64::from(surroundings.pace(&self.near));
            if pace == 0.0 {
                break;
            }
            length = (LARGEST_TURN / pace).clamp(SHORTEST_LEG, LONGEST_LEG);
            reach = reach.grown(Vec3::splat(surroundings.top_speed(&self.near) * length as f32));
        }
        let (rest, has_any) = (step.time - from, !self.near.is_empty());
        let legs = (rest / length) as u32 + 1;
        has_any.then_some(if legs == 1 { step.time } else { from + rest / f64::from(legs) })
    }

    #[inline(always)]
    fn renew_box<L: Lanes>(&mut self, lanes: L, page: &mut Page) {
        let Self { medium, step, .. } = *self;
        let tick = medium.flow.tick_at(page.epoch, page.phase);
        page.due = tick.map_or(step.time + LEASE, |tick| tick.end);
        page.reach = page.reach_over(medium, step.start, page.due);
        let surface = step.water.ceiling();
        if page.reach.max.y >= surface
            && page.reach_over(medium, step.time, step.time).max.y >= surface
        {
            self.tally.popped += apart!(lanes, pop(lanes, page, medium, step, &mut self.stages));
        }
    }
}

/// The epoch that an undisturbed page must move to next, if it must before the end of the step.
#[inline(always)]
pub(super) fn next_epoch(page: &Page, medium: Medium<'_>, step: &Conditions) -> Option<f64> {
    if let Some(tick) = medium.flow.tick_at(page.epoch, page.phase) {
        return (tick.end <= step.time).then_some(tick.end);
    }
    // Once a page has had its last birth, holding all its bubbles at one instant spares each of
    // them an exponential in every frame. It lags by a step, so that the whole step can be drawn.
    let is_complete = page.room(step.start) == 0 && page.latest_birth <= step.start;
    let gains = !page.is_settled() && page.varying_rows & 1 << row::MOTION == 0;
    (is_complete && gains).then_some(step.start)
}

impl Page {
    /// Holds every bubble at all times from `from` to `to`, if no field or solid acts on it.
    #[inline(always)]
    fn reach_over(&self, medium: Medium<'_>, from: f64, to: f64) -> Aabb {
        let slack = 2.0 * f64::from(self.clock.tick);
        let shortest = (from - self.latest_birth).max(0.0).min(from - self.epoch) - slack;
        let longest = to - self.earliest_birth.max(self.epoch) + slack;
        self.envelope.reach(medium.flow, shortest as f32, longest as f32)
    }
}
