//! How many births are due from each emitter, and where along its path they fall.

use hecs::Entity;
use smallvec::SmallVec;

use super::batch::SpawnBatch;
use super::batch_list::BatchList;
use super::emitters::{EmitterBlock, Emitters, Mount, Parent, ROUNDING, Spawner};
use super::interval::{SpawnInterval, Unstored};
use super::span::{BatchKind, Births, EmitSpan, pieces};
use crate::bubble::style::table::Styles;
use crate::lanes::{BLOCK, Column, Float, Group, Lanes, Mask, dispatch, iter_set_bits};
use crate::pose::Pose;
use crate::spin::SpinChain;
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
    /// Single bursts, which are yet to be cut to fit a held count.
    pub bursts: BatchList,
    /// Births from before the step.
    pub late: BatchList,
    pub unstored: Inbox<Unstored>,
    /// The parents that had no usable pose for a birth.
    pub broken_parents: Inbox<Entity>,
}

/// What the emitters ask the world about their parents.
#[derive(Clone, Copy)]
pub(crate) struct ParentFacts<'a> {
    /// Gives the solid that bubbles from an entity come out of, if there are any solids.
    pub source_solid_of: Option<&'a (dyn Fn(Entity) -> Option<Entity> + Sync)>,
    /// Gives the spins that move an entity, if anything spins.
    pub spins_of: Option<&'a (dyn Fn(Entity) -> Option<SpinChain> + Sync)>,
    /// Tells whether no step can move an entity. `None` if something other than a step may have moved
    /// any since the emitters last ran.
    pub is_still: Option<&'a (dyn Fn(Entity) -> bool + Sync)>,
}

impl ParentFacts<'_> {
    #[inline(always)]
    pub fn source_solid(&self, parent: Entity) -> Option<Entity> {
        self.source_solid_of.and_then(|source_solid_of| source_solid_of(parent))
    }

    #[inline(always)]
    pub fn spins(&self, parent: Entity) -> Option<SpinChain> {
        self.spins_of.and_then(|spins_of| spins_of(parent))
    }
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

type TaskBatches = SmallVec<[SpawnBatch; 128]>;

/// The emitters of one task, and the batches that they have produced so far.
struct EmitterChunk<'a> {
    emission: Emission<'a>,
    first: usize,
    rates: &'a mut [EmitterBlock],
    mounts: &'a mut [Mount],
    spawners: &'a mut [Spawner],
    batch: TaskBatches,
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
        let Emission { substep, scale, scaled_time, parents, styles, output, .. } = self.emission;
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
        if is_scheduled {
            return self.emit_span(index, &from, to, parents.spins(mount.parent.entity).as_ref());
        }
        if let Some(spins_of) = parents.spins_of
            && let Some(spins) = spins_of(mount.parent.entity)
            && pieces(Some(&spins), duration) > 1
        {
            spawner.carry -= rate * duration;
            return self.emit_span(index, &from, to, Some(&spins));
        }
        let remaining = substep.remaining();
        let interval =
            SpawnInterval { rate, duration, on: 0.0..duration, remaining, from: &from, to };
        let batch = interval.batch(spawner, styles, &mut self.unstored);
        self.rates[index / BLOCK].due.0[index % BLOCK] = spawner.next_due(own_rate);
        if batch.count > 0 {
            let rank = self.first_rank(index);
            let batch =
                SpawnBatch { rank, ..batch.out_of(parents.source_solid(mount.parent.entity)) };
            push_batch(&mut self.batch, batch, output);
        }
    }

    #[inline(never)]
    fn emit_span(&mut self, index: usize, from: &Pose, to: &Pose, spins: Option<&SpinChain>) {
        let Emission { substep, scale, is_held, time, parents, styles, output, .. } = self.emission;
        let mount = &self.mounts[index];
        let mut rank = self.first_rank(index);
        let spawner = &mut self.spawners[index];
        let rates = &mut self.rates[index / BLOCK];
        let lane = index % BLOCK;
        let remaining = substep.remaining();
        let duration = mount.emitting_time(substep);
        let span = EmitSpan {
            end: time - remaining,
            duration,
            remaining,
            from,
            to,
            spins,
            scale,
            is_held,
            styles,
        };
        let mut add = |batch: SpawnBatch, kind| {
            let batch =
                SpawnBatch { rank, ..batch.out_of(parents.source_solid(mount.parent.entity)) };
            rank += 1;
            match kind {
                BatchKind::Steady => push_batch(&mut self.batch, batch, output),
                BatchKind::Burst => output.bursts.add(&[batch]),
                BatchKind::Prewarm => output.late.add(&[batch]),
            }
        };
        let rate = rates.rate.0[lane];
        span.emit(spawner, rate, &mut Births { add: &mut add, lost: &mut self.unstored });
        rates.due.0[lane] = spawner.next_due(rate);
        let schedule = styles.details(spawner.style).schedule.zip(spawner.timer);
        if schedule.is_some_and(|(schedule, timer)| schedule.is_over(timer.opened_until, rate)) {
            rates.due.0[lane] = f32::MAX;
            rates.expected_rate.0[lane] = 0.0;
            rates.population.0[lane] = 0.0;
        }
    }

    /// The rank of an emitter's first batch in this substep. The bursts of calls and hits have lower ones.
    #[inline(always)]
    fn first_rank(&self, index: usize) -> u64 {
        (self.emission.substep.number as u64) << 48 | ((self.first + index) as u64) << 20
    }
}

#[inline(always)]
fn push_batch(batches: &mut TaskBatches, batch: SpawnBatch, output: &EmissionOutput) {
    batches.push(batch);
    if batches.len() == batches.inline_size() {
        output.batches.add(batches);
        batches.clear();
    }
}
