//! Adding, changing and removing emitters and fields.

use hecs::Entity;

use super::Bubbles;
use super::emit::emitters::{Mount, ON_TIME, Spawner};
use super::replay::ledger::{Call, TIME_ROUNDING, Verdict};
use super::replay::retired::{RetiredEmitter, RetiredKey};
use super::style::nozzle::Nozzle;
use super::style::presentation::WrapCentre;
use crate::definition::Emitter;
use crate::pose::Pose;
use crate::random::{combine, stagger};

/// Serial numbers that are given in a replay have this bit.
const IN_REPLAY: u64 = 1 << 62;

/// Where the next path of an emitter that has just been added starts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PathStart {
    /// At the pose that it was given.
    Given,
    /// Where it had got to before a rollback.
    Kept,
    /// Wherever its parent is when the replay ends.
    Unknown,
}

impl Bubbles {
    fn next_serial(&mut self, is_replayed: bool) -> u64 {
        let count = if is_replayed { &mut self.made_in_replays } else { &mut self.spawners_made };
        *count += 1;
        *count | if is_replayed { IN_REPLAY } else { 0 }
    }

    /// A spawner that starts at the time `mounted_at`, for an emitter whose style has been acquired.
    pub(super) fn new_spawner(
        &mut self,
        emitter: &Emitter,
        style: u32,
        mounted_at: f64,
        is_replayed: bool,
    ) -> Spawner {
        let number = self.next_serial(is_replayed);
        let mut spawner = Spawner {
            key: combine(self.seed, number) as u32,
            number,
            carry: emitter.phase.into(),
            carry_time: self.scaled_time,
            mounted_at,
            ..Spawner::new(Nozzle::of(emitter), style)
        };
        spawner.configure(emitter, self.styles.get(style), mounted_at);
        spawner
    }

    /// A phase that keeps the next emitter's births apart from those of the last few emitters.
    pub fn next_phase(&self) -> f32 {
        stagger(self.spawners_made)
    }

    /// Adds an emitter to a parent at `pose`. If the call repeats one that was shown, the emitter goes on
    /// from where that one had got to.
    pub fn add_emitter(
        &mut self,
        entity: Entity,
        parent: Entity,
        pose: Pose,
        emitter: &Emitter,
        call: &Call,
    ) -> PathStart {
        let style = self.styles.acquire(emitter, WrapCentre::new(Some(parent), pose.position));
        let kind = self.styles.hash(style);
        let verdict = self.ledger.judge(kind, call, &self.step);
        if let Verdict::Repeat { handle, has_moved } = verdict
            && let Some(earlier) = self.retired.take(RetiredKey::Spawner(handle as u32))
        {
            let mount = Mount::new(parent, if has_moved { pose } else { earlier.parent_pose });
            self.revive(entity, mount, earlier.spawner, emitter, style);
            return if has_moved { PathStart::Unknown } else { PathStart::Kept };
        }
        let mounted_at = self.step.time - call.age;
        let is_new = verdict == Verdict::New;
        let mut spawner = self.new_spawner(emitter, style, mounted_at, call.is_replayed || !is_new);
        if is_new {
            self.ledger.record(kind, call, &self.step, spawner.key.into());
            spawner.behind_since = mounted_at;
        } else {
            spawner.skip_to(self.step.time);
        }
        self.push_emitter(entity, Mount::new(parent, pose), spawner, emitter);
        if is_new { PathStart::Given } else { PathStart::Unknown }
    }

    /// Adds an emitter whose entity a restore of gameplay has brought back.
    pub fn restart_emitter(
        &mut self,
        entity: Entity,
        parent: Entity,
        pose: Pose,
        emitter: &Emitter,
    ) -> PathStart {
        let style = self.styles.acquire(emitter, WrapCentre::new(Some(parent), pose.position));
        if let Some(earlier) = self.retired.take(RetiredKey::Entity(entity)) {
            self.revive(
                entity,
                Mount::new(parent, earlier.parent_pose),
                earlier.spawner,
                emitter,
                style,
            );
            return PathStart::Kept;
        }
        let spawner = self.new_spawner(emitter, style, self.step.time, true);
        self.push_emitter(entity, Mount::new(parent, pose), spawner, emitter);
        PathStart::Unknown
    }

    fn revive(
        &mut self,
        entity: Entity,
        mount: Mount,
        earlier: Spawner,
        emitter: &Emitter,
        style: u32,
    ) {
        let mut spawner =
            Spawner { nozzle: Nozzle::of(emitter), carry_time: self.scaled_time, ..earlier };
        if style != spawner.style {
            spawner.restyle(style, self.next_serial(true));
        }
        self.push_emitter(entity, mount, spawner, emitter);
    }

    fn push_emitter(
        &mut self,
        entity: Entity,
        mount: Mount,
        mut spawner: Spawner,
        emitter: &Emitter,
    ) {
        if spawner.behind_since < self.step.time - TIME_ROUNDING {
            self.behind.push(entity);
        } else {
            spawner.behind_since = ON_TIME;
        }
        let slot = self.emitters.push(entity, mount, spawner);
        self.configure(slot, emitter);
    }

    /// Sets an emitter's rate, and what a held count needs to know about it.
    fn configure(&mut self, slot: usize, emitter: &Emitter) {
        // Setting the rate first counts the births so far under the old schedule.
        self.set_rate(slot, 0.0);
        let style = self.styles.get(self.emitters.cold[slot].style);
        self.emitters.set_expectations(slot, emitter, style, self.step.time);
        self.set_rate(slot, emitter.rate);
    }

    /// A field takes its serial number from the same count as emitters do.
    pub fn add_field(&mut self, entity: Entity, parent: Entity, pose: Pose, is_replayed: bool) {
        let serial = self.next_serial(is_replayed);
        self.fields.push(entity, Mount::new(parent, pose), serial);
    }

    /// What an emitter or a field rides on.
    pub fn mount_mut(&mut self, entity: Entity) -> Option<&mut Mount> {
        match self.emitters.slot(entity) {
            Some(slot) => Some(&mut self.emitters.hot[slot]),
            None => self.fields.slot(entity).map(|slot| &mut self.fields.hot[slot]),
        }
    }

    pub fn change_emitter(&mut self, slot: usize, emitter: &Emitter, is_replayed: bool) {
        let Mount { parent, last, .. } = &self.emitters.hot[slot];
        let position = if last.is_usable() { last.position } else { glam::Vec3::ZERO };
        let style = self.styles.acquire(emitter, WrapCentre::new(Some(parent.entity), position));
        let old = self.emitters.cold[slot].style;
        if style == old {
            self.styles.release(style);
        } else {
            self.styles.release_after(old, self.step.time);
            let number = self.next_serial(is_replayed);
            self.emitters.cold[slot].restyle(style, number);
        }
        self.emitters.cold[slot].nozzle = Nozzle::of(emitter);
        self.configure(slot, emitter);
    }

    pub fn remove_emitter(&mut self, slot: usize) {
        let entity = Some(self.emitters.owners()[slot]);
        let parent_pose = self.emitters.hot[slot].last;
        let rate = self.rate(slot);
        let mut spawner = self.emitters.remove(slot);
        self.styles.release_after(spawner.style, self.step.time);
        spawner.count(rate, self.scaled_time);
        spawner.behind_since = spawner.behind_since.min(self.step.time - self.unemitted);
        self.retired.push(RetiredEmitter { entity, has_returned: false, parent_pose, spawner });
    }

    pub fn rate(&self, slot: usize) -> f32 {
        let (block, lane) = self.emitters.lane(slot);
        block.rate.0[lane]
    }

    pub fn set_rate(&mut self, slot: usize, rate: f32) {
        self.emitters.set_rate(slot, rate, self.scaled_time);
    }
}
