//! Making a batch of the births that are due in an interval, along a straight path.

use std::ops::Range;

use glam::Vec3;

use super::batch::SpawnBatch;
use super::emitters::{ROUNDING, Spawner};
use crate::bubble::style::table::Styles;
use crate::limits::MAX_BUBBLES;
use crate::pose::Pose;

/// Births that are never stored: they were dead by the end of the step, or past the limit of bubbles.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Unstored {
    pub expired: u64,
    pub dropped: u64,
}

/// How far a nozzle at `offset` moves as its parent goes from one pose to another.
#[inline(always)]
pub(super) fn chord(from: &Pose, to: &Pose, offset: Vec3) -> Vec3 {
    let turned = to.transform_vector(offset) - from.transform_vector(offset);
    to.position - from.position + turned
}

/// A span of time in which an emitter has at least one birth.
pub(super) struct SpawnInterval<'a> {
    pub rate: f64,
    pub duration: f64,
    /// The part of the interval in which the emitter is on, in seconds from its start.
    pub on: Range<f64>,
    /// The seconds from the end of the interval to the end of the step.
    pub remaining: f64,
    pub from: &'a Pose,
    pub to: &'a Pose,
}

impl SpawnInterval<'_> {
    /// Makes a batch of the whole births in the spawner's carry, and leaves the fraction.
    #[inline(always)]
    pub fn batch(self, spawner: &mut Spawner, styles: &Styles, lost: &mut Unstored) -> SpawnBatch {
        let style = styles.get(spawner.style);
        let due = (spawner.carry + ROUNDING) as i64;
        spawner.carry = (spawner.carry - due as f64).min(1.0);
        spawner.released = spawner.released.wrapping_add(due as u64);
        let interval = self.rate.recip();
        let since_on = (spawner.carry * interval).min(self.on.end - self.on.start).max(0.0);
        let since_newest = since_on + (self.duration - self.on.end);
        let age = self.remaining + since_newest;
        let margin = f64::from(style.max_lifetime_with_children) - age;
        let young = if margin > 0.0 { due.min((margin * self.rate + 1.0) as i64) } else { 0 };
        let count = young.min(MAX_BUBBLES as i64);
        lost.expired += (due - young).min(1 << 40) as u64 * spawner.bubbles_per_spawn as u64;
        lost.dropped += (young - count).min(1 << 40) as u64;

        let Self { from, to, .. } = &self;
        let nozzle = spawner.nozzle;
        let mut inherited = Vec3::ZERO;
        if nozzle.inherit != 0.0 {
            let fraction = nozzle.inherit / (self.duration as f32).max(1e-9);
            inherited = chord(from, to, nozzle.offset) * fraction;
        }
        // With one birth the interval is unused, and may be too long for an f32.
        let interval = interval.min(self.duration);
        let per_duration = self.duration.recip();
        SpawnBatch {
            population: spawner.population(self.rate as f32, style),
            inherited: inherited.into(),
            age: age as f32,
            interval: interval as f32,
            progress: 1.0 - (since_newest * per_duration) as f32,
            stride: (interval * per_duration) as f32,
            ..spawner.batch(count as u32, style)
        }
        .along(from, to)
    }
}
