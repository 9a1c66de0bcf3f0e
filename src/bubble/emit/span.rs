//! The births of one emitter over a span of time, in the general case: with windows, bursts, a
//! prewarming, or a parent that spins.

use std::ops::Range;

use glam::Vec3;

use super::batch::SpawnBatch;
use super::emitters::{ROUNDING, Spawner};
use super::interval::{SpawnInterval, Unstored, chord};
use crate::bubble::style::schedule::{Schedule, opened_by};
use crate::bubble::style::table::Styles;
use crate::lanes::V3;
use crate::limits::{MAX_BUBBLES, MAX_STEP};
use crate::pose::{Movement, Pose};
use crate::spin::SpinChain;

/// In radians: the path of a parent that spins is cut into pieces that turn by no more than this.
const LARGEST_TURN: f64 = 0.25;
const MOST_PIECES: usize = 1024;

/// What a batch comes from, which decides how it is queued.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum BatchKind {
    /// A rate, or bursts that repeat. A held count has scaled it.
    Steady,
    /// A single burst, which a held count cuts to fit.
    Burst,
    /// The time before the emitter came on.
    Prewarm,
}

/// Takes the batches of an emitter, and counts the births that are not in them.
pub(crate) struct Births<'a> {
    pub add: &'a mut dyn FnMut(SpawnBatch, BatchKind),
    pub lost: &'a mut Unstored,
}

pub(crate) struct EmitSpan<'a> {
    /// When the span ends, its length, and the seconds from its end to that of the step.
    pub end: f64,
    pub duration: f64,
    pub remaining: f64,
    /// The parent's poses at the ends of the span, and the spins that move it between them.
    pub from: &'a Pose,
    pub to: &'a Pose,
    pub spins: Option<&'a SpinChain>,
    /// The factor on every rate.
    pub scale: f64,
    pub is_held: bool,
    pub styles: &'a Styles,
}

/// How many pieces the path of a parent with these spins needs, over some seconds.
pub(super) fn pieces(spins: Option<&SpinChain>, duration: f64) -> usize {
    let turn = spins.map_or(0.0, |spins| f64::from(spins.rate()) * duration);
    ((turn / LARGEST_TURN) as usize + 1).min(MOST_PIECES)
}

impl EmitSpan<'_> {
    /// `rate` is the emitter's own. The spawner's carry must not yet include the span.
    pub fn emit(&self, spawner: &mut Spawner, rate: f32, births: &mut Births<'_>) {
        let schedule = self.styles.details(spawner.style).schedule;
        let rate = f64::from(rate) * self.scale;
        let end = self.end - spawner.mounted_at;
        let begin = end - self.duration;
        if let Some((schedule, timer)) = schedule.zip(spawner.timer.as_mut()) {
            let until = opened_by(end).max(begin.max(0.0).next_up()).max(timer.opened_until);
            let times = std::mem::replace(&mut timer.opened_until, until)..until;
            if schedule.burst > 0 || schedule.prewarm {
                for opens in schedule.openings(times) {
                    self.open(spawner, schedule, rate, opens, births);
                }
            }
        }
        if self.duration <= 0.0 {
            return;
        }
        let count = pieces(self.spins, self.duration);
        let duration = self.duration / count as f64;
        let per_metre = schedule.map_or(0.0, |schedule| f64::from(schedule.per_metre));
        // A held count set its scale from the nozzle's speed in the last step, so that speed is used.
        let held_speed = spawner.timer.filter(|_| self.is_held).map(|timer| f64::from(timer.speed));
        let mut length = 0.0;
        let mut from = *self.from;
        for number in 1..=count {
            let fraction = number as f32 / count as f32;
            let to = if number == count { *self.to } else { self.pose_at(fraction) };
            let mut rate = rate;
            if per_metre > 0.0 {
                let middle = fraction - 0.5 / count as f32;
                let arc = f64::from(self.arc(&from, middle, &to, spawner.nozzle.offset));
                length += arc;
                rate += self.scale * per_metre * held_speed.unwrap_or(arc / duration);
            }
            let later = (count - number) as f64 * duration;
            let begin = end - later - duration;
            let remaining = self.remaining + later;
            let mut stream = |on| {
                let interval =
                    SpawnInterval { rate, duration, on, remaining, from: &from, to: &to };
                self.stream(spawner, interval, BatchKind::Steady, births);
            };
            match schedule {
                _ if rate <= 0.0 => {}
                Some(schedule) => schedule
                    .windows(begin..end - later)
                    .for_each(|on| stream(on.start - begin..on.end - begin)),
                None => stream(0.0..duration),
            }
            from = to;
        }
        if let Some(timer) = &mut spawner.timer {
            timer.speed = (length / self.duration).min(1e12) as f32;
        }
    }

    fn pose_at(&self, fraction: f32) -> Pose {
        match self.spins {
            Some(spins) => spins.pose_at(self.from, self.duration as f32, fraction),
            None => Movement { from: *self.from, to: *self.to }.at(fraction),
        }
    }

    /// The length of a nozzle's path between two poses, whose middle is at a fraction of the span.
    fn arc(&self, from: &Pose, middle: f32, to: &Pose, offset: Vec3) -> f32 {
        let length = |from: &Pose, to: &Pose| V3::from(chord(from, to, offset)).length();
        let turns = offset != Vec3::ZERO && (from.forward, from.up) != (to.forward, to.up);
        if !turns && self.spins.is_none() {
            return length(from, to);
        }
        // Two chords fall short of an arc by a quarter as much as one does.
        let middle = self.pose_at(middle);
        let halves = length(from, &middle) + length(&middle, to);
        halves + (halves - length(from, to)) / 3.0
    }

    fn stream(
        &self,
        spawner: &mut Spawner,
        interval: SpawnInterval<'_>,
        kind: BatchKind,
        births: &mut Births<'_>,
    ) {
        spawner.carry += interval.rate * (interval.on.end - interval.on.start);
        if interval.rate > 0.0 && spawner.carry >= 1.0 - ROUNDING {
            let batch = interval.batch(spawner, self.styles, births.lost);
            if batch.count > 0 {
                (births.add)(batch, kind);
            }
        }
    }

    /// Emits what an emitter does as it comes on, `opens` seconds after it was mounted.
    fn open(
        &self,
        spawner: &mut Spawner,
        schedule: Schedule,
        rate: f64,
        opens: f64,
        births: &mut Births<'_>,
    ) {
        let before_end = (self.end - spawner.mounted_at - opens).max(0.0);
        let fraction = (1.0 - before_end / self.duration.max(1e-9)).max(0.0) as f32;
        let pose = if fraction == 0.0 { *self.from } else { self.pose_at(fraction) };
        let age = self.remaining + before_end;
        if schedule.prewarm && opens == schedule.start {
            self.prewarm(
                spawner,
                schedule,
                rate,
                Instant { pose, age, velocity: Vec3::ZERO },
                births,
            );
        }
        let velocity =
            chord(self.from, self.to, spawner.nozzle.offset) / (self.duration as f32).max(1e-9);
        let kind = if schedule.repeats() { BatchKind::Steady } else { BatchKind::Burst };
        self.burst(spawner, schedule, Instant { pose, age, velocity }, kind, births);
    }

    fn burst(
        &self,
        spawner: &mut Spawner,
        schedule: Schedule,
        at: Instant,
        kind: BatchKind,
        births: &mut Births<'_>,
    ) {
        let mut count = schedule.burst;
        if self.is_held && schedule.repeats() {
            spawner.carry += f64::from(count) * self.scale;
            count = spawner.carry.min(MAX_BUBBLES as f64) as u32;
            spawner.carry = (spawner.carry - f64::from(count)).min(1.0);
        }
        let style = self.styles.get(spawner.style);
        let batch = spawner.burst(count, style, &at.pose, at.velocity);
        if at.age >= f64::from(style.max_lifetime_with_children) {
            births.lost.expired += u64::from(count) * spawner.bubbles_per_spawn as u64;
        } else if count > 0 {
            (births.add)(SpawnBatch { age: at.age as f32, ..batch }, kind);
        }
    }

    /// Emits what would still be alive if the schedule had begun long before its first opening.
    fn prewarm(
        &self,
        spawner: &mut Spawner,
        schedule: Schedule,
        rate: f64,
        at: Instant,
        births: &mut Births<'_>,
    ) {
        let style = self.styles.get(spawner.style);
        // A page's clock covers a lifetime and the longest step.
        let duration = f64::from(style.max_lifetime_with_children)
            .min(f64::from(style.longest_life()) + MAX_STEP);
        let Instant { pose, age: remaining, .. } = at;
        let interval = |on: Range<f64>| SpawnInterval {
            rate,
            duration,
            on,
            remaining,
            from: &pose,
            to: &pose,
        };
        if !schedule.repeats() {
            return self.stream(spawner, interval(0.0..duration), BatchKind::Prewarm, births);
        }
        for number in (1..=(duration / schedule.period) as u32 + 1).rev() {
            let before = f64::from(number) * schedule.period;
            let on = (duration - before).max(0.0)..duration - before + schedule.duration;
            if before <= duration {
                self.burst(
                    spawner,
                    schedule,
                    Instant { age: remaining + before, ..at },
                    BatchKind::Prewarm,
                    births,
                );
            }
            if on.start < on.end {
                self.stream(spawner, interval(on), BatchKind::Prewarm, births);
            }
        }
    }
}

/// The parent's pose and the nozzle's velocity at an instant, and the seconds from it to the end of the step.
#[derive(Clone, Copy)]
struct Instant {
    pose: Pose,
    velocity: Vec3,
    age: f64,
}
