//! The births of a step: their order, how many there is room for, and their delivery.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use glam::Vec3;

use super::advance::Conditions;
use super::birth::{Queue, Release, Ticket};
use super::emitters::stream_of;
use super::evict::Evictor;
use super::pool::Pool;
use super::release::Outbox;
use super::stream::{BIRTHS_PER_TASK, Stream};
use crate::definition::WhenFull;
use crate::error::{Error, Result};
use crate::random::hash_floats;
use crate::tasks::{Tasks, fork};

/// What a release costs to deliver, in births.
const COST_OF_A_RELEASE: usize = 8;

/// The ledger of bubbles. `born` is always `alive + expired`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BubbleCounts {
    /// Since the start.
    pub born: u64,
    /// Now.
    pub alive: usize,
    /// Died of age, popped at the surface, or replaced.
    pub expired: u64,
    /// Refused for want of room, and so never born.
    pub dropped: u64,
}

impl BubbleCounts {
    pub(super) fn bury(&mut self, count: usize) {
        self.alive -= count;
        self.expired += count as u64;
    }

    fn add_short_lived(&mut self, count: u64) {
        self.born += count;
        self.expired += count;
    }
}

pub(super) struct Nursery {
    pub outbox: Outbox,
    capacity: usize,
    when_full: WhenFull,
    /// Bursts that were asked for between steps.
    waiting: Vec<Release>,
    bursts: usize,
    in_bursts: usize,
    tickets: Vec<Ticket>,
    evictor: Evictor,
}

impl Nursery {
    pub fn new(capacity: usize, when_full: WhenFull) -> Self {
        let (outbox, waiting, tickets, evictor) = Default::default();
        Self { outbox, capacity, when_full, waiting, bursts: 0, in_bursts: 0, tickets, evictor }
    }

    pub fn queue_for_next_step(&mut self, burst: Release) {
        self.waiting.push(burst);
    }

    pub fn queue(&mut self, mut burst: Release) {
        burst.rank |= self.bursts as u64;
        self.bursts += 1;
        self.in_bursts += burst.count as usize;
        self.outbox.releases.items().push(burst);
    }

    /// The births in this step's bursts so far.
    pub fn in_bursts(&self) -> usize {
        self.in_bursts
    }

    pub fn begin_step(&mut self, duration: f32) {
        (self.bursts, self.in_bursts) = (0, 0);
        for index in 0..self.waiting.len() {
            self.queue(Release { age: (duration, 0.0), ..self.waiting[index] });
        }
        self.waiting.clear();
    }

    pub fn translate(&mut self, by: Vec3) {
        for burst in &mut self.waiting {
            burst.from.position += by;
            burst.to.position += by;
        }
    }

    pub fn state_hash(&self) -> u64 {
        let hashes =
            self.waiting.iter().map(|burst| hash_floats(burst.count.into(), burst.to.floats()));
        hashes.fold(0, u64::wrapping_add)
    }

    pub fn deliver(
        &mut self,
        streams: &mut [Stream],
        pool: &Pool,
        counts: &mut BubbleCounts,
        tasks: &Tasks,
        conditions: &Conditions,
    ) -> Result<()> {
        for unstored in self.outbox.unstored.items().drain(..) {
            counts.add_short_lived(unstored.expired);
            counts.dropped += unstored.dropped;
        }
        let admitted = self.admit(counts);
        let queue = Queue { releases: self.outbox.releases.items(), tickets: &self.tickets };
        let (died, without_memory) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let work = admitted + COST_OF_A_RELEASE * queue.tickets.len();
        let grain = BIRTHS_PER_TASK * streams.len() / work.max(1);
        fork(&mut *streams, grain, &|first, streams| {
            let mut pass = |in_tasks: bool| {
                for (index, before, tickets) in
                    by_stream(queue.tickets, first..first + streams.len())
                {
                    let births = tickets[tickets.len() - 1].end as usize - before;
                    if in_tasks == (births + COST_OF_A_RELEASE * tickets.len() >= BIRTHS_PER_TASK) {
                        let queue = (Queue { tickets, ..queue }, before);
                        let threads = (tasks.backend, in_tasks.then_some(tasks));
                        let outcome =
                            streams[index - first].give_birth(queue, threads, pool, conditions);
                        if outcome.died + outcome.without_memory > 0 {
                            died.fetch_add(outcome.died, Relaxed);
                            without_memory.fetch_add(outcome.without_memory, Relaxed);
                        }
                    }
                }
            };
            tasks.run(|| pass(false));
            pass(true);
        });
        self.outbox.releases.items().clear();

        let without_memory = without_memory.into_inner();
        counts.born += (admitted - without_memory) as u64;
        counts.alive += admitted - without_memory;
        counts.dropped += without_memory as u64;
        counts.bury(died.into_inner());
        if counts.alive > self.capacity {
            let surplus = counts.alive - self.capacity;
            self.evictor.evict(streams, surplus, conditions.time, pool);
            counts.bury(surplus);
        }
        if without_memory == 0 { Ok(()) } else { Err(Error::OutOfMemory) }
    }

    /// Puts the releases in order, and cuts each by the same share if they do not all fit.
    fn admit(&mut self, counts: &mut BubbleCounts) -> usize {
        let releases = self.outbox.releases.items();
        self.tickets.clear();
        let mut wanted = 0_u64;
        self.tickets.extend((0..).zip(&*releases).map(
            |(release, &Release { rank, count, .. })| {
                wanted += u64::from(count);
                Ticket { rank, release, end: count }
            },
        ));
        self.tickets.sort_unstable_by_key(|ticket| ticket.rank);

        let drops = self.when_full == WhenFull::Drop;
        let room = (self.capacity - if drops { counts.alive } else { 0 }) as u64;
        let (mut asked, mut admitted) = (0_u64, 0);
        self.tickets.retain_mut(|ticket| {
            let mut count = ticket.end;
            if wanted > room {
                asked += u64::from(count);
                count =
                    (u128::from(asked) * u128::from(room) / u128::from(wanted)) as u32 - admitted;
                let release = &mut releases[ticket.release as usize];
                if drops {
                    release.keep_earliest(count);
                }
            }
            admitted += count;
            ticket.end = admitted;
            count > 0
        });
        let refused = wanted - u64::from(admitted);
        if drops {
            counts.dropped += refused;
        } else {
            counts.add_short_lived(refused);
        }
        admitted as usize
    }
}

/// For each of `streams` that has births: its index, the births before it, and its tickets.
fn by_stream(
    tickets: &[Ticket],
    streams: std::ops::Range<usize>,
) -> impl Iterator<Item = (usize, usize, &[Ticket])> {
    let mut next = tickets.partition_point(|ticket| stream_of(ticket.rank) < streams.start);
    std::iter::from_fn(move || {
        let (start, stream) = (next, stream_of(tickets.get(next)?.rank));
        let is_alone = tickets.get(next + 1).is_none_or(|ticket| stream_of(ticket.rank) != stream);
        next = match is_alone {
            true => start + 1,
            false => tickets.partition_point(|ticket| stream_of(ticket.rank) <= stream),
        };
        let before = start.checked_sub(1).map_or(0, |previous| tickets[previous].end as usize);
        streams.contains(&stream).then_some((stream, before, &tickets[start..next]))
    })
}
