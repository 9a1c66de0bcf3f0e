//! How many births are due from each emitter, and where along its path they fall.

use std::ops::Range;

use glam::Vec3;
use hecs::Entity;
use smallvec::SmallVec;

use super::batch::SpawnBatch;
use super::batch_list::BatchList;
use super::emitters::{EmitterBlock, Emitters, Mount, Parent, ROUNDING, Spawner};
use crate::bubble::style::table::Styles;
use crate::lanes::{BLOCK, Column, Float, Group, Lanes, Mask, V3, dispatch, iter_set_bits};
use crate::limits::MAX_BUBBLES;
use crate::pose::Pose;
use crate::substep::Substep;
use crate::tasks::{Chunked, Inbox, Tasks};

const BLOCKS_PER_TASK: usize = 32;
/// Due emitters are found this many blocks ahead, which gives their spawners time to reach the
/// cache.
const PREFETCH_BLOCKS: usize = 8;

/// Where the emitters' tasks leave their results.
#[derive(Default)]
pub(crate) struct EmissionOutput {
    pub batches: BatchList,
    /// Births that are never stored: they were dead by the end of the step, or past the limit of
    /// bubbles.
    pub unstored: Inbox<Unstored>,
    /// The parents that had no usable pose for a birth.
    pub broken_parents: Inbox<Entity>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Unstored {
    pub expired: u64,
    pub dropped: u64,
}

/// What the emitters ask the world about their parents.
#[derive(Clone, Copy)]
pub(crate) struct ParentFacts<'a> {
    /// Gives the solid that bubbles from an entity come out of, if there are any solids.
    pub source_solid_of: Option<&'a (dyn Fn(Entity) -> Option<Entity> + Sync)>,
    /// Tells whether no step can move an entity. `None` if something other than a step may have moved
    /// any since the emitters last ran.
    pub is_still: Option<&'a (dyn Fn(Entity) -> bool + Sync)>,
}

/// What all emitters share in one substep.
#[derive(Clone, Copy)]
pub(crate) struct Emission<'a> {
    pub substep: Substep,
    /// The factor on every rate, and the scaled time at the end of the substep.
    pub scale: f64,
    pub scaled_time: f64,
    pub is_held: bool,
    /// When the step ends.
    pub time: f64,
    pub parents: ParentFacts<'a>,
    pub styles: &'a Styles,
    pub output: &'a EmissionOutput,
}

impl Emission<'_> {
    /// Queues the births of the substep. `pose_of` may give broken poses.
    pub fn run<'p>(
        self,
        emitters: &mut Emitters,
        tasks: &Tasks,
        pose_of: impl Fn(&mut Parent) -> Option<&'p Pose> + Sync,
    ) {
        let mounts = Chunked::<_, BLOCK>(&mut emitters.hot);
        let spawners = Chunked::<_, BLOCK>(&mut emitters.cold);
        let items = (&mut emitters.blocks[..], (mounts, spawners));
        tasks.for_each(
            items,
            BLOCKS_PER_TASK,
            |first, (rates, (Chunked(mounts), Chunked(spawners)))| {
                let first = first * BLOCK;
                let batch = SmallVec::new();
                let unstored = Unstored::default();
                let mut chunk = EmitterChunk {
                    emission: self,
                    first,
                    rates,
                    mounts,
                    spawners,
                    batch,
                    unstored,
                };
                dispatch!(tasks.backend, lanes => chunk.run(lanes, &pose_of));
                self.output.batches.add(&chunk.batch);
                if chunk.unstored != Unstored::default() {
                    self.output.unstored.push(chunk.unstored);
                }
            },
        );
    }
}

/// The emitters of one task, and the batches that they have produced so far.
struct EmitterChunk<'a> {
    emission: Emission<'a>,
    first: usize,
    rates: &'a mut [EmitterBlock],
    mounts: &'a mut [Mount],
    spawners: &'a mut [Spawner],
    batch: SmallVec<[SpawnBatch; 128]>,
    unstored: Unstored,
}

impl EmitterChunk<'_> {
    #[inline(always)]
    fn run<'p, L: Lanes>(&mut self, lanes: L, pose_of: impl Fn(&mut Parent) -> Option<&'p Pose>) {
        let mut due = [0; PREFETCH_BLOCKS];
        for ahead in 0..self.rates.len() + PREFETCH_BLOCKS {
            if let Some(block) = ahead.checked_sub(PREFETCH_BLOCKS) {
                for index in
                    iter_set_bits(due[block % PREFETCH_BLOCKS]).map(|lane| block * BLOCK + lane)
                {
                    let mount = &mut self.mounts[index];
                    let last = mount.last;
                    let is_still = self.emission.parents.is_still.is_some()
                        && self.rates[block].is_still.0[index % BLOCK] != 0.0;
                    let to = if is_still { Some(&last) } else { pose_of(&mut mount.parent) };
                    self.emit(index, to);
                }
                self.end_paths(lanes, block, &pose_of);
            }
            if ahead < self.rates.len() {
                due[ahead % PREFETCH_BLOCKS] = self.find_due(lanes, ahead);
            }
        }
    }

    /// Notes where a block's parents are, as the start of their emitters' next paths.
    #[inline(always)]
    fn end_paths<'p, L: Lanes>(
        &mut self,
        lanes: L,
        block: usize,
        pose_of: impl Fn(&mut Parent) -> Option<&'p Pose>,
    ) {
        let Emission { substep, parents, .. } = self.emission;
        if parents.is_still.is_none() {
            self.rates[block].is_still = Column::default();
        } else if self.is_all_still(lanes, block) {
            return;
        }
        let flags = &mut self.rates[block].is_still.0;
        for (mount, flag) in self.mounts[block * BLOCK..].iter_mut().zip(flags) {
            if *flag == 0.0 && (mount.follows_substeps || substep.is_last()) {
                let pose = pose_of(&mut mount.parent).unwrap_or(&Pose::LOST);
                if mount.last.position == pose.position
                    && parents.is_still.is_some_and(|is_still| is_still(mount.parent.entity))
                {
                    *flag = 1.0;
                }
                mount.last = *pose;
            }
        }
    }

    #[inline(always)]
    fn is_all_still<L: Lanes>(&self, lanes: L, block: usize) -> bool {
        let mut moving = 0;
        for at in Group::all(lanes) {
            moving |= at.load(&self.rates[block].is_still).below(0.5).to_bitmask();
        }
        moving == 0
    }

    /// A bitmask of the lanes of a block that may have a birth.
    #[inline(always)]
    fn find_due<L: Lanes>(&self, lanes: L, block: usize) -> u32 {
        if !self.is_all_still(lanes, block) {
            lanes.prefetch(self.mounts.as_chunks::<BLOCK>().0.get(block));
        }
        if let Some(later) = self.rates.get(block + PREFETCH_BLOCKS) {
            lanes.prefetch(Some(&later.due));
            lanes.prefetch(Some(&later.is_still));
        }
        let scaled_time = lanes.splat(self.emission.scaled_time as f32);
        let mut due = 0;
        for at in Group::all(lanes) {
            due |= at.load(&self.rates[block].due).le(scaled_time).to_bitmask() << at.first();
        }
        due &= (1 << (self.mounts.len() - block * BLOCK).min(BLOCK)) - 1;
        for lane in iter_set_bits(due) {
            lanes.prefetch(self.spawners.get(block * BLOCK + lane));
            lanes.prefetch(self.mounts.get(block * BLOCK + lane));
        }
        due
    }

    #[inline(always)]
    fn emit(&mut self, index: usize, to: Option<&Pose>) {
        let Emission { substep, scale, scaled_time, styles, output, .. } = self.emission;
        let mount = &self.mounts[index];
        let spawner = &mut self.spawners[index];
        let own_rate = self.rates[index / BLOCK].rate.0[index % BLOCK];
        let duration = mount.emitting_time(substep);
        let rate = f64::from(own_rate) * scale;
        let is_scheduled = spawner.timer.is_some();
        if duration <= 0.0 || rate <= 0.0 && !is_scheduled {
            return;
        }
        spawner.count(own_rate, scaled_time);
        if spawner.carry < 1.0 - ROUNDING && !is_scheduled {
            return;
        }
        let Some(to) = to.filter(|pose| pose.is_usable()) else {
            // The emitter stays due, so that the fault is found in every step until the pose is
            // mended.
            spawner.carry = spawner.carry.min(1.0);
            return output.broken_parents.push(mount.parent.entity);
        };
        let from = *if mount.last.is_usable() { &mount.last } else { to };
        let span = SpawnInterval {
            rate,
            duration,
            on: 0.0..duration,
            remaining: substep.remaining(),
            from: &from,
            to,
        };
        if is_scheduled {
            return self.emit_on_schedule(index, span);
        }
        let batch = span.batch(spawner, styles, &mut self.unstored);
        self.rates[index / BLOCK].due.0[index % BLOCK] = spawner.next_due(own_rate);
        self.queue(index, 0, batch);
    }

    /// Queues one batch for each window of the interval in which the emitter is on.
    fn emit_on_schedule(&mut self, index: usize, whole: SpawnInterval<'_>) {
        let Emission { scale, is_held, time, styles, .. } = self.emission;
        let spawner = &mut self.spawners[index];
        let (Some(schedule), Some(timer)) =
            (styles.details(spawner.style).schedule, &mut spawner.timer)
        else {
            return;
        };
        let path = V3::from(whole.nozzle_path(spawner.nozzle.offset)).length_squared().sqrt();
        let speed = f64::from(path) / whole.duration;
        // A held count set its scale from the nozzle's speed in the last step, so that speed is
        // used.
        let speed_before = std::mem::replace(&mut timer.speed, speed.min(1e12) as f32);
        let speed = if is_held { speed_before.into() } else { speed };
        let rate = whole.rate + scale * f64::from(schedule.per_metre) * speed;
        let end = time - whole.remaining - spawner.mounted_at;
        let begin = end - whole.duration;
        if rate > 0.0 {
            for (number, on) in (0..).zip(schedule.windows(begin..end)) {
                let spawner = &mut self.spawners[index];
                spawner.carry += rate * (on.end - on.start);
                if spawner.carry >= 1.0 - ROUNDING {
                    let span =
                        SpawnInterval { rate, on: on.start - begin..on.end - begin, ..whole };
                    let batch = span.batch(spawner, styles, &mut self.unstored);
                    self.queue(index, number, batch);
                }
            }
        }
        if schedule.is_over(end) {
            let rates = &mut self.rates[index / BLOCK];
            let lane = index % BLOCK;
            rates.due.0[lane] = f32::MAX;
            rates.expected_rate.0[lane] = 0.0;
        }
    }

    /// `window` counts the emitter's batches in this substep.
    #[inline(always)]
    fn queue(&mut self, index: usize, window: u64, batch: SpawnBatch) {
        let Emission { substep, parents, output, .. } = self.emission;
        if batch.count > 0 {
            // Bursts have lower ranks than any of these.
            let rank = (substep.number as u64) << 48 | ((self.first + index) as u64) << 20 | window;
            let source_solid = parents
                .source_solid_of
                .and_then(|source_solid_of| source_solid_of(self.mounts[index].parent.entity));
            self.batch.push(SpawnBatch { rank, ..batch.out_of(source_solid) });
        }
        if self.batch.len() == self.batch.inline_size() {
            output.batches.add(&self.batch);
            self.batch.clear();
        }
    }
}

/// A span of time in which an emitter has at least one birth.
struct SpawnInterval<'a> {
    rate: f64,
    duration: f64,
    /// The part of the interval in which the emitter is on, in seconds from its start.
    on: Range<f64>,
    /// The seconds from the end of the interval to the end of the step.
    remaining: f64,
    from: &'a Pose,
    to: &'a Pose,
}

impl SpawnInterval<'_> {
    /// How far a nozzle at `offset` moves.
    #[inline(always)]
    fn nozzle_path(&self, offset: Vec3) -> Vec3 {
        let turned = self.to.transform_vector(offset) - self.from.transform_vector(offset);
        self.to.position - self.from.position + turned
    }

    /// Makes a batch of the whole births in the spawner's carry, and leaves the fraction.
    #[inline(always)]
    fn batch(self, spawner: &mut Spawner, styles: &Styles, lost: &mut Unstored) -> SpawnBatch {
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
            inherited = self.nozzle_path(nozzle.offset) * fraction;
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
