//! The bubbles' part of a step, stage by stage.

use glam::Vec3;
use hecs::Entity;

use super::advance::pass::Pass;
use super::counts::StepWork;
use super::emit::emission::{Emission, ParentFacts};
use super::emit::emitters::Parent;
use super::emit::hold::HeldCount;
use super::evaluate::Environment;
use super::spawn::streams::SpawnTarget;
use super::water::flow::FlowSettings;
use super::{Bubbles, Conditions, MovingField};
use crate::error::{Error, Result};
use crate::lanes::dispatch;
use crate::pose::Pose;
use crate::substep::Substep;
use crate::tasks::Tasks;

/// Scaled time restarts from 0 past this, which keeps its rounding far under a millionth of a
/// birth.
const LARGEST_SCALED_TIME: f64 = 16.0;
/// A long step stores its queued births whenever the queue has this many batches.
const LONGEST_QUEUE: usize = 32_768;
/// The most times that a held step repeats its births.
const MOST_REPEATS: usize = 3;

impl Bubbles {
    /// Kills the bubbles that reach their lifetime in the step, and sets the step's factor on all
    /// rates.
    pub fn begin_step(&mut self, tasks: &Tasks, step: Conditions) {
        self.finish_behind();
        self.queue.begin_step(step.duration as f32);
        self.last_work = StepWork::default();
        let settings = FlowSettings::of(&step.water, self.seed, step.origin);
        let has_changed = settings != self.flow.settings();
        if has_changed {
            let environment = Environment {
                styles: &self.styles,
                flow: &self.flow,
                influences: &self.influences,
            };
            self.pages.rebase(tasks, environment, &step, 0, self.counts.alive);
            self.last_work.moved = self.counts.alive;
            self.flow.set(settings);
        }
        if step.duration == 0.0 {
            // Drawing between ticks keeps using the last step that had a duration.
            self.step = Conditions { start: self.step.start, duration: 0.0, ..step };
            return self.flow.cover(self.step.start, step.time);
        }
        self.step = step;
        self.flow.cover(step.start, step.time);
        let aged = self.pages.expire(tasks, &step, self.counts.alive);
        self.counts.add_deaths(aged);

        if self.scaled_time > LARGEST_SCALED_TIME {
            self.emitters.reset_scaled_time(std::mem::take(&mut self.scaled_time));
        }
        self.set_scales(tasks, aged);
    }

    /// Sets the factors on rates. `aged` bubbles reach their lifetime in the step.
    fn set_scales(&mut self, tasks: &Tasks, aged: usize) {
        self.scale = 1.0;
        self.play_scale = 1.0;
        let Some(hold) = &mut self.hold else { return };
        let Conditions { start, time, duration, .. } = self.step;
        self.emitters.expect_scheduled_rates(&self.styles, start..time);
        let of_emitters =
            dispatch!(tasks.backend, lanes => self.emitters.demand(lanes, duration as f32));
        let of_plays = self.plays.demand(&self.styles, &(start..time));
        self.scale = hold.scale(self.counts.alive, aged, of_emitters + of_plays, duration);
        // Effects keep their look: they give more than their own rates only where no emitter can.
        if self.scale > 1.0 && of_emitters.survivors > 1e-6 * of_plays.survivors {
            self.scale += (self.scale - 1.0) * of_plays.survivors / of_emitters.survivors;
        } else {
            self.play_scale = self.scale;
        }
    }

    /// Takes each box that bubbles wrap in to where its parent ends the step.
    pub fn move_wrap_boxes(&mut self, position_of: &dyn Fn(Entity) -> Option<Vec3>) {
        if self.styles.any_wraps() && self.step.duration > 0.0 {
            self.styles.move_wrap_boxes(position_of);
        }
    }

    /// Lists the fields of the effects for the step in progress.
    pub fn gather_played_fields(
        &self,
        pose_of: &dyn Fn(Entity) -> Option<Pose>,
        moving: &mut Vec<MovingField>,
    ) {
        let Conditions { start, time, .. } = self.present_step();
        self.plays.gather_fields(&(start..time), pose_of, moving);
    }

    /// Brings the flow up to date with a shift of the origin, which leaves the eddies where they were.
    pub(super) fn refresh_flow(&mut self) {
        self.flow.set(FlowSettings::of(&self.step.water, self.seed, self.step.origin));
        self.flow.cover(self.step.start, self.step.time);
    }

    /// Queues the emitters' births in one substep of the step. `pose_of` may give broken poses.
    pub fn emit<'a>(
        &mut self,
        tasks: &Tasks,
        substep: Substep,
        pose_of: impl Fn(&mut Parent) -> Option<&'a Pose> + Sync,
        parents: ParentFacts<'_>,
    ) {
        if substep.number > 1 && self.queue.len() > LONGEST_QUEUE {
            let wanted = self.queue.list();
            self.store_births(tasks, wanted);
            self.queue.clear();
            let aged = self.pages.expire(tasks, &self.step, self.counts.alive);
            self.counts.add_deaths(aged);
            self.evict_surplus(tasks);
        }
        self.unemitted = substep.remaining();
        self.scaled_time += self.scale * substep.duration;
        let Self { scale, scaled_time, ref styles, ref queue, .. } = *self;
        let is_held = self.hold.is_some();
        let time = self.step.time;
        Emission {
            substep,
            scale,
            scaled_time,
            is_held,
            time,
            parents,
            styles,
            output: &queue.output,
        }
        .run(&mut self.emitters, tasks, pose_of);
    }

    /// Takes the parents that had no usable pose when their emitters were due.
    pub fn take_broken_parents(&mut self) -> impl Iterator<Item = Entity> {
        self.queue.output.broken_parents.items().drain(..)
    }

    /// Stores all the births that the step has queued. The influences must be those of the step.
    pub fn spawn_queued(&mut self, tasks: &Tasks) {
        self.unemitted = 0.0;
        let pages = self.pages.list.len();
        self.catch_up(tasks);
        let expected = self.counts.alive + self.queue.in_bursts();
        self.queue.admit_bursts(self.hold.map_or(usize::MAX, |hold| hold.headroom(expected)));
        let wanted = self.queue.list();
        self.is_idle = self.step.duration == 0.0 && wanted == 0 && self.pages.list.len() == pages;
        if self.queue.would_drop(wanted, self.counts.alive) {
            // Bubbles that pop in this step make room too, so they are moved first.
            self.advance(tasks, (Pass::BeforeBirths, 0));
        }
        self.store_births(tasks, wanted);
    }

    /// Brings the pages that are due up to date.
    pub fn end_step(&mut self, tasks: &Tasks) -> Result<()> {
        if self.is_idle {
            return Ok(());
        }
        let parents = self.advance_parents(tasks, 0);
        self.advance(tasks, (Pass::All, 0));
        if self.step.duration > 0.0
            && let Some(hold) = self.hold
        {
            // Skip the top-up with children: they arrive one lifetime later, so a shortfall is
            // expected.
            if !self.styles.have_children() {
                self.top_up(tasks, hold);
            }
            let hold = self.hold.insert(hold);
            hold.measure(self.counts.alive, self.last_work.popped, parents, self.step.duration);
        }
        self.evict_surplus(tasks);

        self.queue.clear();
        if let Some(new_indices) = self.pages.sweep(&mut self.styles) {
            self.streams.renumber(new_indices);
        }
        self.pages.pool.reserve_for(self.counts.alive);
        self.plays.sweep(&mut self.styles, self.step.time);
        self.ledger.expire(self.step.time);
        self.retired.expire(self.step.time);
        self.styles.retire_unused(self.step.time);
        if self.queue.ran_out_of_memory { Err(Error::OutOfMemory) } else { Ok(()) }
    }

    /// The step in progress. A step of zero duration starts where it ends.
    fn present_step(&self) -> Conditions {
        let start = if self.step.duration == 0.0 { self.step.time } else { self.step.start };
        Conditions { start, ..self.step }
    }

    pub(super) fn store_births(&mut self, tasks: &Tasks, wanted: u64) {
        let step = &self.present_step();
        let mut target =
            SpawnTarget { pages: &mut self.pages, styles: &mut self.styles, step, population: 0 };
        self.queue.store_births(tasks, wanted, &mut self.streams, &mut target, &mut self.counts);
    }

    pub(super) fn advance(&mut self, tasks: &Tasks, pass: (Pass, usize)) -> StepWork {
        let step = self.present_step();
        let alive = self.counts.alive;
        let environment =
            Environment { styles: &self.styles, flow: &self.flow, influences: &self.influences };
        let work = self.pages.advance(tasks, environment, &step, pass, &self.children, alive);
        self.counts.add_deaths(work.aged + work.popped);
        self.last_work += work;
        work
    }

    /// Moves the bubbles that have children, spawns the children, and returns how many parents
    /// reached their lifetime.
    pub(super) fn advance_parents(&mut self, tasks: &Tasks, first_page: usize) -> usize {
        if !self.styles.have_children() {
            return 0;
        }
        let aged = self.advance(tasks, (Pass::Parents, first_page)).aged;
        self.queue.clear();
        self.queue.output.batches.append(&mut self.children);
        let asked = self.queue.list();
        let wanted =
            self.queue.cut(asked, self.hold.map_or(asked, |hold| hold.room(self.counts.alive)));
        self.counts.dropped += asked - wanted;
        self.store_births(tasks, wanted);
        aged
    }

    /// Repeats the births of a step while the population is short of the held count.
    fn top_up(&mut self, tasks: &Tasks, hold: HeldCount) {
        // The first estimate is that all births survived, which cannot lead to too many.
        let mut survivors = hold.asked();
        for _ in 0..MOST_REPEATS {
            let Some(factor) = hold.repeat(self.counts.alive, survivors) else { return };
            let before = self.counts.alive;
            let wanted = self.queue.repeat(factor);
            if wanted == 0 {
                return;
            }
            self.store_births(tasks, wanted);
            self.advance(tasks, (Pass::All, 0));
            survivors = self.counts.alive.saturating_sub(before) as f64;
        }
    }

    fn evict_surplus(&mut self, tasks: &Tasks) {
        if let Some(surplus @ 1..) = self.counts.alive.checked_sub(self.queue.capacity) {
            let environment = Environment {
                styles: &self.styles,
                flow: &self.flow,
                influences: &self.influences,
            };
            self.evictor.evict(
                tasks.backend,
                &mut self.pages,
                environment,
                surplus,
                self.step.time,
            );
            self.counts.add_deaths(surplus);
        }
    }
}
