//! Starting what is shown once and is no entity: bursts, explosions and effects.

use glam::Vec3;
use hecs::Entity;

use super::Bubbles;
use super::emit::batch::SpawnBatch;
use super::emit::batch_list::reserve_batches;
use super::emit::plays::Play;
use super::replay::ledger::{Call, Moment, Verdict};
use super::style::presentation::WrapCentre;
use super::style::table::hash;
use crate::definition::{Effect, EffectName, Emitter};
use crate::error::{Result, check_count};
use crate::limits::MAX_PLAYS;
use crate::pose::Pose;
use crate::random::combine;
use crate::state::Shared;

/// Room for the effects of an ordinary fight, so that a steady one does not allocate.
const FIRST_PLAYS: usize = 32;

/// What the ledger tells calls apart by, beside a hash of their settings.
#[derive(Clone, Copy)]
enum CallKind {
    Burst,
    Hit,
    Jolt,
    Play,
}

impl CallKind {
    fn with(self, hash: u64) -> u64 {
        combine(hash, self as u64)
    }
}

impl Bubbles {
    pub fn reserve_burst(&mut self) -> Result<()> {
        reserve_batches(&mut self.queue.waiting, 1)
    }

    /// Queues births from an emitter whose parent has this pose and velocity. `source_solid` is the solid
    /// that they come out of.
    pub fn burst(
        &mut self,
        slot: usize,
        count: usize,
        (pose, velocity): (Pose, Vec3),
        source_solid: Option<Entity>,
        call: &Call,
    ) {
        let style = self.emitters.cold[slot].style;
        if self.admits_burst(self.styles.hash(style), count, call) {
            let batch = self.emitters.cold[slot].burst(
                count as u32,
                self.styles.get(style),
                &pose,
                velocity,
            );
            self.queue_burst(batch.out_of(source_solid), call);
        }
    }

    /// Queues a burst at a pose, with no emitter.
    pub fn burst_at(&mut self, emitter: &Emitter, count: usize, pose: Pose, call: &Call) {
        if self.admits_burst(hash(&emitter.without_nozzle()), count, call) {
            let burst = self.burst_without_emitter(emitter, count, pose, call);
            self.queue_burst(burst, call);
        }
    }

    fn admits_burst(&mut self, style_hash: u64, count: usize, call: &Call) -> bool {
        count > 0
            && self.hold.is_none_or(|hold| hold.population > 0)
            && self.ledger.admit(CallKind::Burst.with(style_hash), call, &self.step)
    }

    fn queue_burst(&mut self, burst: SpawnBatch, call: &Call) {
        if call.is_replayed {
            self.queue.push_late(SpawnBatch { age: call.age as f32, ..burst });
        } else {
            self.queue.push_for_next_step(burst);
        }
    }

    /// Queues the burst of a hit, unless the hit has been shown. Returns whether it is new.
    pub fn explode(&mut self, emitter: &Emitter, count: usize, call: &Call) -> bool {
        if !self.ledger.admit(CallKind::Hit.with(0), call, &self.step) {
            return false;
        }
        let expected = self.counts.alive + self.queue.in_bursts();
        let count = self.hold.map_or(count, |hold| count.min(hold.headroom(expected)));
        if count > 0 {
            let burst = self.burst_without_emitter(emitter, count, Pose::at(call.position), call);
            let burst = SpawnBatch { age: call.age as f32, ..burst };
            if call.is_replayed { self.queue.push_late(burst) } else { self.queue.push(burst) }
        }
        true
    }

    fn burst_without_emitter(
        &mut self,
        emitter: &Emitter,
        count: usize,
        pose: Pose,
        call: &Call,
    ) -> SpawnBatch {
        let style = self.styles.acquire(emitter, WrapCentre::new(None, pose.position));
        let mut spawner = self.new_spawner(emitter, style, self.step.time, call.is_replayed);
        let burst = spawner.burst(count as u32, self.styles.get(style), &pose, Vec3::ZERO);
        self.styles.release_after(style, self.step.time);
        burst
    }

    /// Whether a call for a jolt is new.
    pub fn admits_jolt(&mut self, call: &Call) -> bool {
        self.ledger.admit(CallKind::Jolt.with(0), call, &self.step)
    }

    /// Plays an effect at a pose, or on the `parent` that has that pose. Returns the id of the play, and
    /// whether it is new.
    pub fn play(
        &mut self,
        name: &str,
        effect: &Shared<Effect>,
        parent: Option<Entity>,
        pose: Pose,
        call: &Call,
    ) -> Result<(u64, bool)> {
        let kind = CallKind::Play.with(EffectName::hash_of(name));
        let verdict = self.ledger.judge(kind, call, &self.step);
        if let Verdict::Repeat { handle, has_moved } = verdict {
            if let Some(play) = self.plays.get_mut(handle) {
                play.called = call.moment;
                play.stopped = None;
                play.parent = parent;
                if let Some(parent) = parent.filter(|_| has_moved) {
                    self.plays.note_jump(parent);
                }
            }
            return Ok((handle, false));
        }
        check_count("effects playing", self.plays.list.len() + 1, MAX_PLAYS)?;
        self.pages.pool.expects_bursts = true;
        let room = if self.plays.list.capacity() < FIRST_PLAYS { FIRST_PLAYS } else { 1 };
        self.plays.list.try_reserve(room)?;
        self.plays.spawners.try_reserve(effect.emitters.len().max(4 * room))?;
        let is_new = verdict == Verdict::New;
        let started = self.step.time - call.age;
        for emitter in &effect.emitters {
            let style = self.styles.acquire(emitter, WrapCentre::new(parent, pose.position));
            let mut spawner = self.new_spawner(emitter, style, started, call.is_replayed);
            if !is_new {
                spawner.skip_to(self.step.time);
            }
            self.plays.spawners.push(spawner);
        }
        self.plays.last_id += 1;
        let id = self.plays.last_id;
        let emitted_until = if is_new { started } else { self.step.time };
        let effect = effect.clone();
        self.plays.list.push(Play {
            id,
            effect,
            parent,
            pose,
            started,
            emitted_until,
            called: call.moment,
            stopped: None,
        });
        if is_new {
            self.ledger.record(kind, call, &self.step, id);
        } else if let Some(parent) = parent {
            self.plays.note_jump(parent);
        }
        Ok((id, is_new))
    }

    /// Undoes the calls that came after `moment`, as gameplay has gone back to it.
    pub fn roll_back(&mut self, moment: Moment) {
        self.ledger.roll_back(moment);
        self.plays.roll_back(moment);
        self.behind.sort_unstable();
        self.behind.dedup();
    }

    /// Gives up on a replay: what it has not reached is left out, and no later call counts as a repeat.
    pub fn end_replay(&mut self) {
        let now = self.step.time;
        self.ledger.abandon_undone();
        for slot in self
            .behind
            .drain(..)
            .filter_map(|entity| self.emitters.slot(entity))
            .collect::<Vec<_>>()
        {
            self.emitters.cold[slot].skip_to(now);
        }
        for (play, spawners) in self.plays.running().filter(|(play, _)| play.emitted_until < now) {
            play.emitted_until = now;
            spawners.iter_mut().for_each(|spawner| spawner.skip_to(now));
        }
        let parents = self.plays.list.iter().filter_map(|play| play.parent);
        self.plays.jumped.extend(parents);
    }
}
