//! The births that can fall before the step in progress: those of effects, of emitters that a replay has
//! found, and of a prewarming.

use hecs::Entity;

use super::advance::pass::Pass;
use super::emit::batch::SpawnBatch;
use super::emit::emission::ParentFacts;
use super::emit::emitters::ON_TIME;
use super::emit::interval::Unstored;
use super::emit::span::{BatchKind, Births, EmitSpan};
use super::evaluate::Environment;
use super::replay::ledger::{Moment, TIME_ROUNDING};
use super::water::flow::{Flow, FlowSettings};
use super::{Bubbles, Conditions};
use crate::limits::MAX_STEP;
use crate::pose::Pose;
use crate::substep::Substep;
use crate::tasks::Tasks;

/// The batches of effects have this bit in their ranks, which puts them after those of emitters.
const RANK_OF_PLAYS: u64 = 1 << 47;

/// The entities that emitters and effects ride on, at the end of a substep.
#[derive(Clone, Copy)]
pub(crate) struct Parents<'a> {
    /// Gives `None` for an entity that is gone. The pose may be broken.
    pub pose_of: &'a dyn Fn(Entity) -> Option<Pose>,
    pub facts: ParentFacts<'a>,
}

impl Bubbles {
    pub fn has_plays_or_late_emitters(&self) -> bool {
        !self.plays.list.is_empty() || !self.behind.is_empty()
    }

    /// Queues the births of the effects up to `remaining` seconds before the end of the latest step.
    /// `substep` is `None` in a replay. An effect whose parent is gone is stopped as of `moment`.
    pub fn emit_plays(
        &mut self,
        substep: Option<Substep>,
        remaining: f64,
        moment: Moment,
        parents: Parents<'_>,
    ) {
        let Self { ref styles, ref mut queue, play_scale: scale, step, .. } = *self;
        let is_held = self.hold.is_some();
        let mut rank = (substep.map_or(0, |substep| substep.number) as u64) << 48 | RANK_OF_PLAYS;
        let mut lost = Unstored::default();
        for (play, spawners) in self.plays.running() {
            let mut end = step.time - remaining;
            let pose = play.parent.map_or(Some(play.pose), parents.pose_of);
            if pose.is_none() {
                // An effect whose parent goes before its first step still makes its first bursts.
                play.stopped = Some(moment);
                end = play.emitted_until;
            } else if end - play.emitted_until <= TIME_ROUNDING {
                continue;
            }
            let to = pose.filter(Pose::is_usable).unwrap_or(play.pose);
            let spins = play.parent.and_then(|parent| parents.facts.spins(parent));
            let span = EmitSpan {
                end,
                duration: end - play.emitted_until,
                remaining: step.time - end,
                from: &play.pose,
                to: &to,
                spins: spins.as_ref(),
                scale,
                is_held,
                styles,
            };
            let is_late =
                substep.is_none() || play.emitted_until < step.time - step.duration - TIME_ROUNDING;
            let source_solid = play.parent.and_then(|parent| parents.facts.source_solid(parent));
            let mut add = |batch: SpawnBatch, kind| {
                let batch = SpawnBatch { rank, ..batch.out_of(source_solid) };
                rank += 1;
                match kind {
                    BatchKind::Steady if !is_late => queue.output.batches.add(&[batch]),
                    BatchKind::Burst if !is_late => queue.output.bursts.add(&[batch]),
                    _ => queue.push_late(batch),
                }
            };
            for (emitter, spawner) in play.effect.emitters.iter().zip(spawners) {
                span.emit(spawner, emitter.rate, &mut Births { add: &mut add, lost: &mut lost });
            }
            play.pose = to;
            play.emitted_until = end;
        }
        self.count_unstored(lost);
    }

    /// Queues the births of the emitters that are behind, up to `remaining` seconds before the end of the
    /// latest step. With no `parents`, each stays where it was.
    pub fn emit_behind(&mut self, remaining: f64, parents: Option<Parents<'_>>) {
        let Self { ref styles, ref mut queue, ref mut emitters, scale, step, .. } = *self;
        let end = step.time - remaining;
        let is_held = self.hold.is_some();
        let mut lost = Unstored::default();
        for &entity in &self.behind {
            let Some(slot) = emitters.slot(entity) else { continue };
            let duration = end - emitters.cold[slot].behind_since;
            if duration <= TIME_ROUNDING {
                continue;
            }
            let (block, lane) = emitters.lane(slot);
            let rate = block.rate.0[lane];
            let mount = &mut emitters.hot[slot];
            let parent = mount.parent.entity;
            let from = Some(mount.last).filter(Pose::is_usable);
            let to = parents.and_then(|parents| (parents.pose_of)(parent)).filter(Pose::is_usable);
            let spawner = &mut emitters.cold[slot];
            spawner.behind_since = end;
            let Some((from, to)) = from.or(to).zip(to.or(from)) else { continue };
            let spins = parents.and_then(|parents| parents.facts.spins(parent));
            let source_solid = parents.and_then(|parents| parents.facts.source_solid(parent));
            let spins = spins.as_ref();
            let span = EmitSpan {
                end,
                duration,
                remaining,
                from: &from,
                to: &to,
                spins,
                scale,
                is_held,
                styles,
            };
            let mut add = |batch: SpawnBatch, _| queue.push_late(batch.out_of(source_solid));
            span.emit(spawner, rate, &mut Births { add: &mut add, lost: &mut lost });
            mount.last = to;
            emitters.set_rate(slot, rate, self.scaled_time);
        }
        self.count_unstored(lost);
    }

    /// Brings every emitter that is still behind up to the end of the last step.
    pub(super) fn finish_behind(&mut self) {
        self.emit_behind(0.0, None);
        for entity in self.behind.drain(..) {
            if let Some(slot) = self.emitters.slot(entity) {
                self.emitters.cold[slot].behind_since = ON_TIME;
            }
        }
    }

    fn count_unstored(&mut self, lost: Unstored) {
        self.counts.add_short_lived(lost.expired);
        self.counts.dropped += lost.dropped;
    }

    /// Stores the late births in pages of their own, and takes those through one long step that ends with
    /// the step in progress. Its solids and fields stand for those of the whole time.
    pub(super) fn catch_up(&mut self, tasks: &Tasks) {
        let Some(oldest) = self.queue.gather_late() else { return };
        let Self { step, last_work, .. } = *self;
        let step_from = |start: f64| Conditions { start, duration: step.time - start, ..step };
        let first_page = self.pages.list.len();
        self.late_streams.restart_like(&self.streams);
        std::mem::swap(&mut self.streams, &mut self.late_streams);
        self.queue.swap_late();

        self.step = step_from(step.time - f64::from(oldest.next_up()).max(TIME_ROUNDING));
        let asked = self.queue.list();
        let wanted =
            self.queue.cut(asked, self.hold.map_or(asked, |hold| hold.room(self.counts.alive)));
        self.store_births(tasks, wanted);
        for page in &mut self.pages.list[first_page..] {
            page.epoch = page.epoch.max(page.earliest_birth);
            page.closes = f64::MIN;
        }
        if self.step.duration > MAX_STEP {
            self.step = step_from(step.time - MAX_STEP);
            self.drift_to_start(tasks, first_page);
        }
        self.flow.cover(self.step.start.min(step.start), step.time);
        self.advance_parents(tasks, first_page);
        self.advance(tasks, (Pass::All, first_page));
        for page in self.pages.list[first_page..].iter_mut().filter(|page| page.is_in_use()) {
            // The bounds that hold for all of the long step are far too wide for this one.
            page.due = f64::MIN;
        }

        self.queue.clear();
        self.queue.swap_late();
        std::mem::swap(&mut self.streams, &mut self.late_streams);
        self.streams.pages_opened = self.late_streams.pages_opened;
        self.step = step;
        self.last_work = last_work;
        self.flow.cover(step.start, step.time);
    }

    /// Moves the pages from `first_page` on to the start of the step in the current alone, which takes
    /// the same time however old their bubbles are.
    fn drift_to_start(&mut self, tasks: &Tasks, first_page: usize) {
        let mut flow = Flow::default();
        flow.set(FlowSettings { current: self.flow.current(), ..FlowSettings::default() });
        let environment =
            Environment { styles: &self.styles, flow: &flow, influences: &self.influences };
        self.pages.rebase(tasks, environment, &self.step, first_page, self.counts.alive);
    }
}
