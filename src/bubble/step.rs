//! The bubbles' part of a step, stage by stage.

use hecs::Entity;

use super::advance::Tally;
use super::emission::{Emission, Slice};
use super::emitters::Parent;
use super::feed::Site;
use super::flow::Currents;
use super::hold::Hold;
use super::pages::Pass;
use super::reader::Medium;
use super::{Bubbles, Conditions};
use crate::error::{Error, Result};
use crate::lanes::dispatch;
use crate::pose::Pose;
use crate::tasks::Tasks;

/// The meter starts again past this, which keeps its rounding far under a millionth of a birth.
const LARGEST_METER: f64 = 16.0;
/// A long step delivers what it has queued whenever that is this many releases.
const LONGEST_QUEUE: usize = 32_768;
/// The most times that a held step repeats its births.
const MOST_REPEATS: usize = 3;

impl Bubbles {
    /// Ends the bubbles that reach their lifetime in the step, and settles its rates.
    pub fn begin_step(&mut self, tasks: &Tasks, step: Conditions) {
        self.queue.begin_step(step.duration as f32);
        self.last_work = Tally::default();
        let currents = Currents::of(&step.water, self.seed, step.origin);
        let has_changed = currents != self.flow.currents();
        if has_changed {
            let medium =
                Medium { styles: &self.styles, flow: &self.flow, surroundings: &self.surroundings };
            self.pages.rebase(tasks, medium, &step, self.counts.alive);
            self.last_work.moved = self.counts.alive;
            self.flow.set(currents);
        }
        if step.duration == 0.0 {
            // The last step that had any length stays the one that is drawn within.
            self.step = Conditions { start: self.step.start, duration: 0.0, ..step };
            return self.flow.cover(self.step.start, step.time);
        }
        self.step = step;
        self.flow.cover(step.start, step.time);
        let aged = self.pages.reap(tasks, step.time, self.counts.alive);
        self.counts.bury(aged);

        if self.meter > LARGEST_METER {
            self.emitters.reset_meter(std::mem::take(&mut self.meter));
        }
        self.scale = self.hold.as_mut().map_or(1.0, |hold| {
            self.emitters.pace_schedules(&self.styles, step.start..step.time);
            let demand =
                dispatch!(tasks.backend, lanes => self.emitters.demand(lanes, step.duration as f32));
            hold.scale(self.counts.alive, aged, demand, step.duration)
        });
    }

    /// Brings the flow up to date with a shift of the origin, which leaves the eddies where they were.
    pub(super) fn refresh_flow(&mut self) {
        self.flow.set(Currents::of(&self.step.water, self.seed, self.step.origin));
        self.flow.cover(self.step.start, self.step.time);
    }

    /// Queues the emitters' births in one slice of the step. `pose_of` may give broken poses.
    pub fn release<'a>(
        &mut self,
        tasks: &Tasks,
        slice: Slice,
        pose_of: impl Fn(&mut Parent) -> Option<&'a Pose> + Sync,
        shelter_of: Option<&(dyn Fn(Entity) -> Option<Entity> + Sync)>,
    ) {
        if slice.number > 1 && self.queue.len() > LONGEST_QUEUE {
            let wanted = self.queue.list();
            self.deliver(tasks, wanted);
            self.queue.clear();
            let aged = self.pages.reap(tasks, self.step.time, self.counts.alive);
            self.counts.bury(aged);
            self.evict_surplus(tasks);
        }
        self.meter += self.scale * slice.duration;
        let Self { scale, meter, ref styles, ref queue, .. } = *self;
        let (is_held, time) = (self.hold.is_some(), self.step.time);
        Emission { slice, scale, meter, is_held, time, shelter_of, styles, outbox: &queue.outbox }
            .run(&mut self.emitters, tasks, pose_of);
    }

    /// Takes the parents that had no usable pose when their emitters were due.
    pub fn take_stranded(&mut self) -> impl Iterator<Item = Entity> {
        self.queue.outbox.stranded.items().drain(..)
    }

    /// Gives birth to all that the step has queued. The surroundings must be those of the step.
    pub fn give_birth(&mut self, tasks: &Tasks) {
        let wanted = self.queue.list();
        self.is_idle = self.step.duration == 0.0 && wanted == 0;
        if self.queue.would_drop(wanted, self.counts.alive) {
            // Those that pop in this step make room too.
            self.advance(tasks, Pass::BeforeBirths);
        }
        self.deliver(tasks, wanted);
    }

    /// Brings the pages that are due up to date.
    pub fn end_step(&mut self, tasks: &Tasks) -> Result<()> {
        if self.is_idle {
            return Ok(());
        }
        let parents = self.advance_parents(tasks);
        self.advance(tasks, Pass::All);
        if let Some(hold) = self.hold.filter(|_| self.step.duration > 0.0) {
            // Children fill the water a life late, so a shortfall is then no sign of anything.
            if !self.styles.have_children() {
                self.make_up_for_pops(tasks, hold);
            }
            let hold = self.hold.insert(hold);
            hold.measure(self.counts.alive, self.last_work.popped, parents, self.step.duration);
        }
        self.evict_surplus(tasks);

        self.queue.clear();
        if let Some(new_indices) = self.pages.sweep(&mut self.styles) {
            self.feeds.renumber(new_indices);
        }
        self.pages.pool.restock(self.counts.alive);
        self.styles.retire_unused(self.step.time);
        if self.queue.ran_out_of_memory { Err(Error::OutOfMemory) } else { Ok(()) }
    }

    /// The step in progress. One of no length starts where it ends.
    fn present_step(&self) -> Conditions {
        let start = if self.step.duration == 0.0 { self.step.time } else { self.step.start };
        Conditions { start, ..self.step }
    }

    fn deliver(&mut self, tasks: &Tasks, wanted: u64) {
        let step = &self.present_step();
        let mut site =
            Site { pages: &mut self.pages, styles: &mut self.styles, step, population: 0 };
        self.queue.deliver(tasks, wanted, &mut self.feeds, &mut site, &mut self.counts);
    }

    fn advance(&mut self, tasks: &Tasks, pass: Pass) -> Tally {
        let (step, alive) = (self.present_step(), self.counts.alive);
        let medium =
            Medium { styles: &self.styles, flow: &self.flow, surroundings: &self.surroundings };
        let tally = self.pages.advance(tasks, medium, &step, pass, alive);
        self.counts.bury(tally.aged + tally.popped);
        self.last_work += tally;
        tally
    }

    /// Moves the bubbles that have children, gives birth to those, and returns how many of the
    /// parents reached their lifetime.
    fn advance_parents(&mut self, tasks: &Tasks) -> usize {
        if !self.styles.have_children() {
            return 0;
        }
        let aged = self.advance(tasks, Pass::Parents).aged;
        self.queue.clear();
        self.queue.outbox.releases.items().append(self.pages.children.items());
        let asked = self.queue.list();
        let wanted =
            self.queue.cut(asked, self.hold.map_or(asked, |hold| hold.room(self.counts.alive)));
        self.counts.dropped += asked - wanted;
        self.deliver(tasks, wanted);
        aged
    }

    /// Repeats the births of a held step for as long as it ends short.
    fn make_up_for_pops(&mut self, tasks: &Tasks, hold: Hold) {
        // The first guess is that all of them survived, which cannot lead to too many.
        let mut survivors = hold.asked();
        for _ in 0..MOST_REPEATS {
            let Some(factor) = hold.repeat(self.counts.alive, survivors) else { return };
            let (before, wanted) = (self.counts.alive, self.queue.repeat(factor));
            if wanted == 0 {
                return;
            }
            self.deliver(tasks, wanted);
            self.advance(tasks, Pass::All);
            survivors = self.counts.alive.saturating_sub(before) as f64;
        }
    }

    fn evict_surplus(&mut self, tasks: &Tasks) {
        if let Some(surplus @ 1..) = self.counts.alive.checked_sub(self.queue.capacity) {
            let medium =
                Medium { styles: &self.styles, flow: &self.flow, surroundings: &self.surroundings };
            self.evictor.evict(tasks.backend, &mut self.pages, medium, surplus, self.step.time);
            self.counts.bury(surplus);
        }
    }
}
