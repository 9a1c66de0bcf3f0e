//! The store of emitters.
//!
//! Most small emitters have no birth in most steps, so an emitter does not count its births in
//! every step. It notes when its next birth is due, and is skipped until then. That time is in
//! *scaled time*: the sum of the steps, each multiplied by the factor that a held count puts on all
//! rates.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use hecs::Entity;

use super::batch::SpawnBatch;
use super::hold::Demand;
use crate::bubble::style::nozzle::Nozzle;
use crate::bubble::style::schedule::opened_by;
use crate::bubble::style::table::Styles;
use crate::bubble::style::{Style, row};
use crate::definition::Emitter;
use crate::lanes::{BLOCK, Column, Float, Group, Lanes};
use crate::pose::Pose;
use crate::state::{columns, state};
use crate::store::Store;
use crate::substep::Substep;

/// In births: steps that should add up to a whole birth can fall this far short by rounding.
pub(crate) const ROUNDING: f64 = 1e-6;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct EmitterBlock {
    /// The scaled time before which the emitter has no birth.
    pub due: Column,
    /// Births a second.
    pub rate: Column,
    /// For a held count: the births a second that the emitter will ask for in this step, and their
    /// lifetime. Both include children.
    pub expected_rate: Column,
    pub lifetime: Column,
    pub lifetime_spread: Column,
    /// For a held count: the bubbles that the emitter would keep alive.
    pub population: Column,
    /// 1 where no step can move the parent, so that [`Mount::last`] needs no update; otherwise 0.
    pub is_still: Column,
}

/// What an emitter rides on.
pub(crate) struct Parent {
    pub entity: Entity,
    /// A cache for the code that looks up the parent's pose: where it last found it. It starts at
    /// 0.
    pub hint: u32,
}

/// What every step reads and writes of an emitter.
pub(crate) struct Mount {
    pub parent: Parent,
    /// The parent's pose when births were last counted. If this pose is not usable, the path starts
    /// at the parent's next usable pose.
    pub last: Pose,
    /// Whether the parent moves in each substep of a long step.
    pub follows_substeps: bool,
}

/// The part of an emitter that is read only when a birth is due.
#[derive(Clone, Copy)]
pub(crate) struct Spawner {
    pub(crate) nozzle: Nozzle,
    pub(crate) style: u32,
    pub(crate) key: u32,
    /// A serial number that no other emitter has.
    pub(crate) number: u64,
    pub released: u64,
    /// The value of `released` when the emitter took its present style.
    pub(crate) restyled_at: u64,
    /// The fraction of the next birth that had built up by the scaled time `carry_time`.
    pub(crate) carry: f64,
    pub(crate) carry_time: f64,
    /// One, plus the number of children that each bubble has.
    pub(crate) bubbles_per_spawn: f32,
    /// Present only if the emitter has a schedule. Such an emitter counts its births in every step.
    pub(crate) timer: Option<Timer>,
    pub(crate) mounted_at: f64,
    /// The time up to which it has emitted, if a replay has left it behind the others; else [`ON_TIME`].
    pub(crate) behind_since: f64,
}

pub(crate) const ON_TIME: f64 = f64::MAX;

#[derive(Clone, Copy)]
pub(crate) struct Timer {
    /// The nozzle's speed in the last step.
    pub speed: f32,
    /// The seconds from its mounting before which it has made every burst.
    pub opened_until: f64,
}

columns!(EmitterBlock { due, rate, expected_rate, lifetime, lifetime_spread } unhashed { population, is_still });
state!(Parent { entity } unhashed { hint });
state!(Mount { parent, last } unhashed { follows_substeps });
state!(Spawner {
    nozzle,
    style,
    key,
    number,
    released,
    restyled_at,
    carry,
    carry_time,
    bubbles_per_spawn,
    timer,
    mounted_at,
    behind_since
});
state!(Timer { speed, opened_until });

impl Spawner {
    pub(crate) fn new(nozzle: Nozzle, style: u32) -> Self {
        Self {
            nozzle,
            style,
            key: 0,
            number: 0,
            released: 0,
            restyled_at: 0,
            carry: 0.0,
            carry_time: 0.0,
            bubbles_per_spawn: 1.0,
            timer: None,
            mounted_at: 0.0,
            behind_since: ON_TIME,
        }
    }

    /// Takes on the schedule and the children of an emitter, from `time` on.
    pub(crate) fn configure(&mut self, emitter: &Emitter, style: &Style, time: f64) {
        let timer =
            Timer { speed: 0.0, opened_until: time.min(self.behind_since) - self.mounted_at };
        self.timer = style.has_schedule.then_some(self.timer.unwrap_or(timer));
        self.bubbles_per_spawn =
            1.0 + emitter.get_children().map_or(0.0, |(count, _)| count as f32);
    }

    /// A page that one emitter owns has one style, so a new style comes with a new serial number.
    pub(crate) fn restyle(&mut self, style: u32, number: u64) {
        self.style = style;
        self.number = number;
        self.restyled_at = self.released;
    }

    /// Leaves out whatever it has yet to emit before `time`.
    pub(crate) fn skip_to(&mut self, time: f64) {
        self.behind_since = ON_TIME;
        if let Some(timer) = &mut self.timer {
            timer.opened_until = timer.opened_until.max(time - self.mounted_at);
        }
    }

    /// What an emitter with this rate, whose bubbles and their children have this mean lifetime, asks
    /// of a held count in a step: births a second, and the bubbles that it keeps alive at its fullest.
    pub(crate) fn expectation(
        &self,
        styles: &Styles,
        rate: f32,
        lifetime: f32,
        step: &Range<f64>,
    ) -> [f32; 2] {
        let Some((schedule, timer)) = styles.details(self.style).schedule.zip(self.timer) else {
            return [rate, rate * lifetime].map(|bubbles| bubbles * self.bubbles_per_spawn);
        };
        let times = step.start - self.mounted_at..step.end - self.mounted_at;
        let rate = f64::from(rate + schedule.per_metre * timer.speed);
        let lifetime = f64::from(lifetime);
        let mut births =
            rate * schedule.windows(times.clone()).map(|on| on.end - on.start).sum::<f64>();
        let mut population = rate * schedule.time_on_within(lifetime);
        if schedule.repeats() {
            let bursts = schedule.openings(timer.opened_until..opened_by(times.end)).count();
            births += f64::from(schedule.burst) * bursts as f64;
            population += f64::from(schedule.burst) * (lifetime / schedule.period).ceil();
        } else if births == 0.0 {
            population = 0.0;
        }
        // A step can be too short to move the clock.
        let length = (step.end - step.start).max(1e-9);
        [births / length, population].map(|bubbles| bubbles as f32 * self.bubbles_per_spawn + 0.0)
    }

    /// The bubbles that the emitter keeps alive at this rate, which sets the size of its pages. The
    /// estimate is limited by the births so far, because an emitter that soon stops or changes its
    /// style would leave large pages nearly empty.
    #[inline(always)]
    pub(crate) fn population(&self, rate: f32, style: &Style) -> f32 {
        let limit = 12.0 * self.released.wrapping_sub(self.restyled_at) as i64 as f32;
        (rate * style.lifetime()).min(limit)
    }

    /// Adds to the carry the births that have built up since `carry_time`.
    #[inline(always)]
    pub(crate) fn count(&mut self, rate: f32, scaled_time: f64) {
        if self.timer.is_none() {
            self.carry += f64::from(rate) * (scaled_time - self.carry_time);
        }
        self.carry_time = scaled_time;
    }

    /// A scaled time just before the next birth.
    #[inline(always)]
    pub(crate) fn next_due(&self, rate: f32) -> f32 {
        if self.timer.is_some() {
            return f32::MIN;
        } else if rate == 0.0 {
            return f32::MAX;
        }
        let due = self.carry_time + (1.0 - ROUNDING - self.carry) / f64::from(rate);
        (due as f32).next_down().min(f32::MAX)
    }

    /// `count` births at once, at the end of the step, from a parent at rest on the origin.
    #[inline(always)]
    pub(crate) fn batch(&self, count: u32, style: &Style) -> SpawnBatch {
        let Nozzle { offset, velocity, spread, .. } = self.nozzle;
        let [lifetime, lifetime_spread, ..] = style.rows[row::LIFE];
        SpawnBatch {
            spawner: self.number,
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
        SpawnBatch { inherited, ..self.batch(count, style) }.along(pose, pose)
    }
}

pub(crate) type Emitters = Store<EmitterBlock, Mount, Spawner>;

impl Emitters {
    /// Sets what a held count needs to know about an emitter, and whether the emitter has a
    /// schedule from `time` on.
    pub(crate) fn set_expectations(
        &mut self,
        slot: usize,
        emitter: &Emitter,
        style: &Style,
        time: f64,
    ) {
        self.cold[slot].configure(emitter, style, time);
        let spread = emitter.lifetime_spread / self.cold[slot].bubbles_per_spawn;
        let (block, lane) = self.lane_mut(slot);
        block.lifetime.0[lane] = mean_lifetime(emitter);
        block.lifetime_spread.0[lane] = spread;
    }

    /// Changes an emitter's rate from `scaled_time` on.
    pub(crate) fn set_rate(&mut self, slot: usize, rate: f32, scaled_time: f64) {
        let (block, lane) = self.lane(slot);
        let old_rate = block.rate.0[lane];
        let spawner = &mut self.cold[slot];
        spawner.count(old_rate, scaled_time);
        let due = spawner.next_due(rate);
        let expected_rate = rate * spawner.bubbles_per_spawn;
        let (block, lane) = self.lane_mut(slot);
        block.rate.0[lane] = rate;
        block.expected_rate.0[lane] = expected_rate;
        block.population.0[lane] = expected_rate * block.lifetime.0[lane];
        block.due.0[lane] = due;
    }

    /// Restarts scaled time from 0, before it grows too large to be precise.
    pub(crate) fn reset_scaled_time(&mut self, scaled_time: f64) {
        for slot in 0..self.len() {
            let (block, lane) = self.lane(slot);
            let rate = block.rate.0[lane];
            self.cold[slot].count(rate, scaled_time);
            self.cold[slot].carry_time = 0.0;
            self.set_rate(slot, rate, 0.0);
        }
    }

    /// Sets `expected_rate` and `population` for one step, for each emitter that has a schedule.
    pub(crate) fn expect_scheduled_rates(&mut self, styles: &Styles, step: Range<f64>) {
        for (block, spawners) in self.blocks.iter_mut().zip(self.cold.chunks(BLOCK)) {
            if !block.due.0.contains(&f32::MIN) {
                continue;
            }
            for (lane, spawner) in spawners.iter().enumerate() {
                if spawner.timer.is_some() {
                    [block.expected_rate.0[lane], block.population.0[lane]] = spawner.expectation(
                        styles,
                        block.rate.0[lane],
                        block.lifetime.0[lane],
                        &step,
                    );
                }
            }
        }
    }

    /// Sums what all emitters ask for in a step of this duration. Each lane of a block has its own
    /// sums, so that the result is the same for every vector width.
    #[inline(always)]
    pub(crate) fn demand<L: Lanes>(&self, lanes: L, duration: f32) -> Demand {
        let [mut rates, mut populations, mut survivors] = [Column::default(); 3];
        for block in &self.blocks {
            for at in Group::all(lanes) {
                let rate = at.load(&block.expected_rate);
                let lifetime = at.load(&block.lifetime);
                // `lived` is the mean of min(duration, lifetime), for a lifetime that is uniform
                // over its range.
                let spread = at.load(&block.lifetime_spread);
                let seen = (lifetime + spread).at_most(duration);
                let past_shortest = (seen - (lifetime - spread)).at_least(0.0);
                let lived = seen - past_shortest * past_shortest / (spread * 4.0).at_least(1e-20);
                for (sum, term) in [
                    (&mut rates, rate),
                    (&mut populations, at.load(&block.population)),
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

/// The mean lifetime of an emitter's bubbles and their children.
pub(crate) fn mean_lifetime(emitter: &Emitter) -> f32 {
    let (count, child_life) = emitter
        .get_children()
        .map_or((0.0, 0.0), |(count, children)| (count as f32, children.lifetime));
    (emitter.lifetime + count * child_life) / (1.0 + count)
}

impl Mount {
    pub(crate) fn new(parent: Entity, pose: Pose) -> Self {
        Self { parent: Parent { entity: parent, hint: 0 }, last: pose, follows_substeps: false }
    }

    /// The seconds for which the emitter emits in a substep. An emitter that does not follow
    /// substeps emits for the whole step in the last one.
    #[inline(always)]
    pub(crate) fn emitting_time(&self, substep: Substep) -> f64 {
        let whole = if substep.is_last() { substep.duration * substep.count as f64 } else { 0.0 };
        if self.follows_substeps { substep.duration } else { whole }
    }
}
