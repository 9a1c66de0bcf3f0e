//! The births of a step: how many there is room for, and storing them in pages.

use glam::Vec3;

use super::entry::QueueEntry;
use super::kernel::{SpawnInput, fill};
use super::streams::{SpawnTarget, Streams};
use crate::bubble::counts::BubbleCounts;
use crate::bubble::emit::batch::SpawnBatch;
use crate::bubble::emit::batch_list::reserve_batches;
use crate::bubble::emit::emission::EmissionOutput;
use crate::bubble::emit::interval::Unstored;
use crate::bubble::store::pages::COST_OF_A_PAGE;
use crate::definition::WhenFull;
use crate::lanes::dispatch;
use crate::limits::MAX_BUBBLES;
use crate::random::scramble;
use crate::state::state;
use crate::tasks::{JobsWithOutput, Tasks};

const BIRTHS_PER_TASK: usize = 4096;
/// The fixed cost of storing a batch, in births.
const COST_OF_A_BATCH: usize = 8;

pub(crate) struct Queue {
    pub output: EmissionOutput,
    pub capacity: usize,
    pub when_full: WhenFull,
    /// Bursts that were asked for between steps.
    pub waiting: Vec<SpawnBatch>,
    /// Births from before the step in progress or the next, aged as of the end of the latest step.
    pub late: Vec<SpawnBatch>,
    bursts: usize,
    in_bursts: usize,
    entries: Vec<QueueEntry>,
    /// Whether some births of this step found no memory.
    pub ran_out_of_memory: bool,
}

state!(Queue { capacity, when_full, waiting, late }
    scratch { output, bursts, in_bursts, entries, ran_out_of_memory });

impl Queue {
    pub fn new(capacity: usize, when_full: WhenFull) -> Self {
        Self {
            output: EmissionOutput::default(),
            capacity,
            when_full,
            waiting: Vec::new(),
            late: Vec::new(),
            bursts: 0,
            in_bursts: 0,
            entries: Vec::new(),
            ran_out_of_memory: false,
        }
    }

    pub fn push_for_next_step(&mut self, burst: SpawnBatch) {
        self.waiting.push(burst);
    }

    pub fn push(&mut self, mut burst: SpawnBatch) {
        burst.rank = self.bursts as u64;
        self.bursts += 1;
        self.in_bursts += burst.count as usize;
        self.output.batches.add(&[burst]);
    }

    pub fn push_late(&mut self, batch: SpawnBatch) {
        if reserve_batches(&mut self.late, 1).is_ok() {
            self.late.push(SpawnBatch { rank: self.late.len() as u64, ..batch });
        } else {
            self.output.unstored.push(Unstored { expired: 0, dropped: batch.count.into() });
        }
    }

    /// Adds the emitters' single bursts to the batches. If they come to more than `room`, each is cut by
    /// the same fraction.
    pub fn admit_bursts(&mut self, room: usize) {
        let bursts = self.output.bursts.items();
        let wanted: u64 = bursts.iter().map(|burst| u64::from(burst.count)).sum();
        if wanted > room as u64 {
            bursts.retain_mut(|burst| {
                burst.count = (u64::from(burst.count) * room as u64 / wanted) as u32;
                burst.population = burst.count as f32;
                burst.count > 0
            });
        }
        self.output.batches.append(&mut self.output.bursts);
    }

    /// Exchanges the batches of the step for the late ones.
    pub fn swap_late(&mut self) {
        std::mem::swap(self.output.batches.items(), self.output.late.items());
    }

    /// The seconds from the earliest late birth to the end of the step; `None` if there is none.
    pub fn gather_late(&mut self) -> Option<f32> {
        self.output.late.add(&self.late);
        self.late.clear();
        self.output.batches.take_dropped_of(&mut self.output.late);
        self.output.late.items().iter().map(SpawnBatch::oldest_age).reduce(f32::max)
    }

    /// The number of births in this step's bursts so far.
    pub fn in_bursts(&self) -> usize {
        self.in_bursts
    }

    pub fn len(&mut self) -> usize {
        self.output.batches.items().len()
    }

    pub fn begin_step(&mut self, duration: f32) {
        self.bursts = 0;
        self.in_bursts = 0;
        self.ran_out_of_memory = false;
        for index in 0..self.waiting.len() {
            self.push(SpawnBatch { age: duration, ..self.waiting[index] });
        }
        self.waiting.clear();
        self.late.iter_mut().for_each(|batch| batch.age += duration);
    }

    pub fn clear(&mut self) {
        self.output.batches.items().clear();
    }

    pub fn translate(&mut self, by: Vec3) {
        self.waiting.iter_mut().chain(&mut self.late).for_each(|batch| batch.translate(by));
    }

    /// Lists the batches, and returns how many births they ask for.
    pub fn list(&mut self) -> u64 {
        let batches = self.output.batches.items();
        self.entries.clear();
        self.entries.reserve(batches.capacity());
        let mut wanted = 0;
        self.entries.extend((0..).zip(&*batches).map(
            |(batch, &SpawnBatch { rank, count, .. })| {
                wanted += u64::from(count);
                QueueEntry { stream: 0, rank, batch, end: count }
            },
        ));
        wanted
    }

    /// Limits the `wanted` births that [`list`](Self::list) found to `room`, and returns how many
    /// are left.
    pub fn cut(&mut self, wanted: u64, room: u64) -> u64 {
        if wanted > room {
            apportion(&mut self.entries, room, wanted, |_| ());
        }
        wanted.min(room)
    }

    /// Whether `wanted` births would be refused for want of room.
    pub fn would_drop(&self, wanted: u64, alive: usize) -> bool {
        self.when_full == WhenFull::Drop && wanted > (self.capacity - alive) as u64
    }

    /// Writes the `wanted` births that [`list`](Self::list) found to pages, as they were born.
    pub fn store_births(
        &mut self,
        tasks: &Tasks,
        wanted: u64,
        streams: &mut Streams,
        target: &mut SpawnTarget<'_>,
        counts: &mut BubbleCounts,
    ) {
        for unstored in self.output.unstored.items().drain(..) {
            counts.add_short_lived(unstored.expired);
            counts.dropped += unstored.dropped;
        }
        let without_memory = self.output.batches.take_dropped();
        counts.dropped += without_memory;
        self.ran_out_of_memory |= without_memory > 0;
        let admitted = self.admit(wanted, counts);
        if admitted == 0 {
            return;
        }
        target.population = counts.alive + admitted;
        self.limit_populations();
        let entries = &mut self.entries;
        let batches = &self.output.batches.items()[..];
        streams.sort(entries, batches, target);
        let mut total = 0;
        for entry in &mut *entries {
            total += entry.end;
            entry.end = total;
        }
        let without_memory = streams.route(entries, batches, target);

        let births = SpawnInput { batches, entries, styles: target.styles, step: target.step };
        let jobs = &streams.appends[..];
        let work = admitted + COST_OF_A_BATCH * entries.len() + COST_OF_A_PAGE * jobs.len();
        let shares = JobsWithOutput { jobs, items: &mut target.pages.list[..], first: 0 };
        tasks.for_each(shares, BIRTHS_PER_TASK * jobs.len() / work, |_, share| {
            dispatch!(tasks.backend, lanes => fill(lanes, share, &births));
        });
        counts.born += (admitted - without_memory) as u64;
        counts.alive += admitted - without_memory;
        counts.dropped += without_memory as u64;
        self.ran_out_of_memory |= without_memory > 0;
    }

    /// Limits each batch's population, because no emitter can keep much more than its part of the
    /// capacity alive.
    fn limit_populations(&mut self) {
        let batches = self.output.batches.items();
        let each = self.capacity / self.entries.len();
        if self.capacity < MAX_BUBBLES {
            for entry in self.entries.iter() {
                let batch = &mut batches[entry.batch as usize];
                batch.population = batch.population.min((4 * each).max(entry.end as usize) as f32);
            }
        }
    }

    /// Reduces every batch by the same fraction if they do not all fit, and returns the births
    /// left.
    fn admit(&mut self, wanted: u64, counts: &mut BubbleCounts) -> usize {
        let drops = self.when_full == WhenFull::Drop;
        let room = (self.capacity - if drops { counts.alive } else { 0 }) as u64;
        if wanted <= room {
            return wanted as usize;
        }
        let batches = self.output.batches.items();
        apportion(&mut self.entries, room, wanted, |entry| {
            if drops {
                batches[entry.batch as usize].keep_earliest(entry.end);
            }
        });
        if drops {
            counts.dropped += wanted - room;
        } else {
            counts.add_short_lived(wanted - room);
        }
        room as usize
    }

    /// Queues the emitters' batches of this step once more, with fresh randomness and `factor`
    /// times the births, and returns how many that is. The bursts are left out.
    pub fn repeat(&mut self, factor: f64) -> u64 {
        self.output.batches.items().retain(|batch| batch.count > 0 && !batch.is_burst());
        let before = self.list();
        let wanted = (before as f64 * factor).min(self.capacity as f64) as u64;
        let batches = self.output.batches.items();
        apportion(&mut self.entries, wanted, before, |entry| {
            let batch = &mut batches[entry.batch as usize];
            batch.key = scramble(std::num::Wrapping(batch.key)).0.wrapping_add(1);
            batch.respace(entry.end);
        });
        wanted
    }
}

/// Scales entries that ask for `asked` births so that they add up to `total`, calls `on_change` for
/// each, and drops those left with none. Each remainder is carried to the next entry in rank.
fn apportion(
    entries: &mut Vec<QueueEntry>,
    total: u64,
    asked: u64,
    mut on_change: impl FnMut(&QueueEntry),
) {
    entries.sort_unstable_by_key(|entry| entry.rank);
    let mut passed = 0_u64;
    let mut given = 0;
    entries.retain_mut(|entry| {
        passed += u64::from(entry.end);
        entry.end = (u128::from(passed) * u128::from(total) / u128::from(asked)) as u32 - given;
        given += entry.end;
        on_change(entry);
        entry.end > 0
    });
}
