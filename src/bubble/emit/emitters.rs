//! The store of emitters.
//!
//! In most steps most small emitters have no birth. So none counts its births at every step:
//! each notes when, on a meter that all share, its next is due, and is left alone until then.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use hecs::Entity;

use super::batch::SpawnBatch;
use super::hold::Demand;
use crate::bubble::style::nozzle::Nozzle;
use crate::bubble::style::table::Styles;
use crate::bubble::style::{Style, row};
use crate::lanes::{BLOCK, Column, Float, Group, Lanes};
use crate::pose::Pose;
use crate::state::{State, columns, state};
use crate::store::Store;
use crate::substep::Substep;

/// Steps that should add up to a whole birth can fall short of it by rounding.
pub(crate) const ROUNDING: f64 = 1e-6;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct EmitterBlock {
    /// It has no birth before the meter reads this.
    pub due: Column,
    /// SpawnInput a second.
    pub rate: Column,
    /// For a held count: the births a second that it will ask for in this step, and their lifetime.
    /// Both count children in.
    pub pace: Column,
    pub lifetime: Column,
    pub lifetime_spread: Column,
}

/// What an emitter rides on.
pub(crate) struct Parent {
    pub entity: Entity,
    /// For whoever finds its pose, to note where that was. It starts at 0.
    pub hint: u32,
}

/// What every step reads and writes of an emitter.
pub(crate) struct Mount {
    pub parent: Parent,
    /// The parent's pose when births were last counted. If it is not usable, the path starts
    /// wherever the parent is next seen.
    pub last: Pose,
    /// Whether the parent moves in the slices of a long step.
    pub is_sliced: bool,
}

/// What is read only when a birth is due.
pub(crate) struct Spawner {
    pub(crate) nozzle: Nozzle,
    pub(crate) style: u32,
    pub(crate) key: u32,
    /// No two emitters have the same.
    pub(crate) number: u64,
    pub released: u64,
    /// What `released` was when it took its present style.
    pub(crate) restyled_at: u64,
    /// The share of its next birth that was already due when the meter read `counted`.
    pub(crate) carry: f64,
    pub(crate) counted: f64,
    /// The bubbles that each of its own comes to, with its children.
    pub(crate) descent: f32,
    /// Only if it keeps to a schedule. It then counts its births in every step, and not by the meter.
    pub(crate) timer: Option<Timer>,
    pub(crate) mounted_at: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Timer {
    /// Its nozzle's speed in the last step.
    pub speed: f32,
}

columns!(EmitterBlock { due, rate, pace, lifetime, lifetime_spread });
state!(Parent { entity } cached { hint });
state!(Mount { parent, last } cached { is_sliced });
state!(Spawner {
    nozzle,
    style,
    key,
    number,
    released,
    restyled_at,
    carry,
    counted,
    descent,
    timer,
    mounted_at
});
state!(Timer { speed });

impl Spawner {
    pub(crate) fn new(nozzle: Nozzle, style: u32) -> Self {
        Self { nozzle, style, descent: 1.0, ..State::blank() }
    }

    /// The bubbles that it keeps alive at this rate. One that soon stops, or whose style is changed
    /// again and again, would leave large pages nearly empty, so it must earn them.
    #[inline(always)]
    pub(crate) fn population(&self, rate: f32, style: &Style) -> f32 {
        let earned = 12.0 * self.released.wrapping_sub(self.restyled_at) as i64 as f32;
        (rate * style.lifetime()).min(earned)
    }

    /// Adds the births since it last counted to its carry.
    #[inline(always)]
    pub(crate) fn count(&mut self, rate: f32, meter: f64) {
        if self.timer.is_none() {
            self.carry += f64::from(rate) * (meter - self.counted);
        }
        self.counted = meter;
    }

    /// A reading of the meter just before its next birth.
    #[inline(always)]
    pub(crate) fn next_due(&self, rate: f32) -> f32 {
        if self.timer.is_some() {
            return f32::MIN;
        } else if rate == 0.0 {
            return f32::MAX;
        }
        let due = self.counted + (1.0 - ROUNDING - self.carry) / f64::from(rate);
        (due as f32).next_down().min(f32::MAX)
    }

    /// `count` births at once, at the end of the step, from a parent at rest on the origin.
    #[inline(always)]
    pub(crate) fn release(&self, count: u32, style: &Style) -> SpawnBatch {
        let Nozzle { offset, velocity, spread, .. } = self.nozzle;
        let [lifetime, lifetime_spread, ..] = style.rows[row::LIFE];
        SpawnBatch {
            source: self.number,
            count,
            style: self.style,
            population: count as f32,
            family: if style.can_mix() { 0 } else { self.style + 1 },
            key: self.key,
            serial: self.released as u32,
            progress: 1.0,
            offset: offset.into(),
            spread,
            velocity: velocity.into(),
            lifetime,
            lifetime_spread,
            ..SpawnBatch::zeroed()
        }
    }

    /// `count` births at once from a parent at `pose`.
    pub(crate) fn burst(
        &mut self,
        count: u32,
        style: &Style,
        pose: &Pose,
        velocity: Vec3,
    ) -> SpawnBatch {
        self.released = self.released.wrapping_add(count.into());
        let inherited = (velocity * self.nozzle.inherit).into();
        SpawnBatch { inherited, ..self.release(count, style) }.along(pose, pose)
    }
}

pub(crate) type Emitters = Store<EmitterBlock, Mount, Spawner>;

impl Emitters {
    /// Changes an emitter's rate from the time that the meter reads.
    pub(crate) fn set_rate(&mut self, slot: usize, rate: f32, meter: f64) {
        let (block, lane) = self.lane(slot);
        let (old_rate, source) = (block.rate.0[lane], &mut self.cold[slot]);
        source.count(old_rate, meter);
        let (due, pace) = (source.next_due(rate), rate * source.descent);
        let (block, lane) = self.lane_mut(slot);
        (block.rate.0[lane], block.pace.0[lane], block.due.0[lane]) = (rate, pace, due);
    }

    /// Lets the meter start again from 0, before it is too large to be precise.
    pub(crate) fn reset_meter(&mut self, meter: f64) {
        for slot in 0..self.len() {
            let (block, lane) = self.lane(slot);
            let rate = block.rate.0[lane];
            self.cold[slot].count(rate, meter);
            self.cold[slot].counted = 0.0;
            self.set_rate(slot, rate, 0.0);
        }
    }

    /// Sets the pace of each emitter that keeps to a schedule, for a step.
    pub(crate) fn pace_schedules(&mut self, styles: &Styles, step: Range<f64>) {
        for (block, sources) in self.blocks.iter_mut().zip(self.cold.chunks(BLOCK)) {
            if !block.due.0.contains(&f32::MIN) {
                continue;
            }
            for (lane, source) in sources.iter().enumerate() {
                if let Some(timer) = source.timer
                    && let Some(schedule) = styles.details(source.style).schedule
                {
                    let windows = schedule
                        .windows(step.start - source.mounted_at..step.end - source.mounted_at);
                    // A step can be too short to move the clock.
                    let length = (step.end - step.start).max(f64::MIN_POSITIVE);
                    let share_on = windows.map(|on| on.end - on.start).sum::<f64>() / length;
                    let rate = block.rate.0[lane] + schedule.per_metre * timer.speed;
                    block.pace.0[lane] = rate * source.descent * share_on as f32 + 0.0;
                }
            }
        }
    }

    /// For a step of this length. Each lane of a block has its own sums, so that they are the same
    /// at any width of vector.
    #[inline(always)]
    pub(crate) fn demand<L: Lanes>(&self, lanes: L, duration: f32) -> Demand {
        let [mut rates, mut populations, mut survivors] = [Column::default(); 3];
        for block in &self.blocks {
            for at in Group::all(lanes) {
                let (rate, lifetime) = (at.load(&block.pace), at.load(&block.lifetime));
                // The mean of the least of the step and a lifetime that is uniform over its range.
                let spread = at.load(&block.lifetime_spread);
                let seen = (lifetime + spread).at_most(duration);
                let past_shortest = (seen - (lifetime - spread)).at_least(0.0);
                let lived = seen - past_shortest * past_shortest / (spread * 4.0).at_least(1e-20);
                for (sum, term) in [
                    (&mut rates, rate),
                    (&mut populations, rate * lifetime),
                    (&mut survivors, rate * lived),
                ] {
                    at.store(sum, at.load(sum) + term);
                }
            }
        }
        let total = |sums: Column| sums.0.into_iter().map(f64::from).sum();
        Demand { rate: total(rates), population: total(populations), survivors: total(survivors) }
    }
}

impl Mount {
    /// The seconds for which it emits in a substep: unless it follows substeps, the whole step in the last.
    #[inline(always)]
    pub(crate) fn emitting_time(&self, substep: Substep) -> f64 {
        let whole = if substep.is_last() { substep.duration * substep.count as f64 } else { 0.0 };
        if self.is_sliced { substep.duration } else { whole }
    }
}
