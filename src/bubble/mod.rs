//! Bubbles: emitters queue releases, and pages of one style each hold what is born.

mod advance;
mod birth;
mod emitters;
mod evict;
mod flow;
mod hold;
mod nursery;
mod pack;
mod page;
mod pool;
mod release;
mod stream;
mod style;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use glam::{Vec3, Vec4};
use hecs::Entity;

pub(crate) use advance::Conditions;
use birth::Nozzle;
pub(crate) use emitters::Parent;
use emitters::{Emitters, Mount, Source};
pub(crate) use flow::Flow;
use hold::Hold;
pub use nursery::BubbleCounts;
use nursery::Nursery;
pub use pack::BubbleInstance;
use pool::{Pool, Usage};
pub(crate) use release::Slice;
use stream::{MOVES_PER_TASK, Stream, Streams, prefetch_streams};
use style::Style;

use crate::definition::{Emitter, WhenFull};
use crate::error::Result;
use crate::lanes::{Backend, dispatch};
use crate::pose::Pose;
use crate::random::{combine, hash_floats, stagger};
use crate::tasks::{Sweep, Tasks, fork, fork_in};
use crate::viewpoint::Viewpoint;

/// One live bubble in full. To draw them, use [`Sim::pack_bubbles`](crate::Sim::pack_bubbles).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bubble {
    /// In metres.
    pub position: Vec3,
    /// In m/s.
    pub velocity: Vec3,
    /// In seconds.
    pub age: f32,
    /// The age at which it will die.
    pub lifetime: f32,
    /// In metres.
    pub radius: f32,
    /// Red, green, blue and alpha, with the fade in the alpha.
    pub color: Vec4,
}

pub(crate) struct Bubbles {
    pub emitters: Emitters,
    pub counts: BubbleCounts,
    streams: Streams,
    pool: Pool,
    nursery: Nursery,
    hold: Option<Hold>,
    /// The factor on every rate in this step.
    scale: f64,
    /// Steps go to and fro, so that each starts on the pages that the last left in the cache.
    sweep: Sweep,
    seed: u64,
    sources_made: u64,
}

impl Bubbles {
    pub fn new(seed: u64, capacity: usize, when_full: WhenFull) -> Self {
        Self {
            emitters: Emitters::default(),
            counts: BubbleCounts::default(),
            streams: Streams::default(),
            pool: Pool::default(),
            nursery: Nursery::new(capacity, when_full),
            hold: None,
            scale: 1.0,
            sweep: Sweep::Forward,
            seed,
            sources_made: 0,
        }
    }

    fn new_source(&mut self, emitter: &Emitter) -> Source {
        let style = Style::of(emitter);
        self.sources_made += 1;
        Source {
            nozzle: Nozzle::of(emitter),
            stream: self.streams.join(style),
            key: combine(self.seed, self.sources_made) as u32,
            longest_life: style.longest_life(),
            released: 0,
        }
    }

    /// A phase that keeps the next emitter out of step with the last few.
    pub fn next_phase(&self) -> f32 {
        stagger(self.sources_made)
    }

    /// `depth` is how far below the surface the parent is.
    pub fn add_emitter(
        &mut self,
        entity: Entity,
        parent: (Entity, Pose),
        emitter: &Emitter,
        depth: f32,
    ) {
        let source = self.new_source(emitter);
        let (parent, last, carry) =
            (Parent { entity: parent.0, hint: 0 }, parent.1, emitter.phase.into());
        let mount = Mount { parent, last, is_sliced: false, carry };
        let slot = self.emitters.push(entity, mount, source);
        let (block, lane) = self.emitters.lane_mut(slot);
        (block.rate.0[lane], block.life.0[lane]) = (emitter.rate, emitter.expected_life(depth));
    }

    pub fn remove_emitter(&mut self, slot: usize) {
        let source = self.emitters.remove(slot);
        self.streams.leave(source.stream);
    }

    pub fn rate(&self, slot: usize) -> f32 {
        let (block, lane) = self.emitters.lane(slot);
        block.rate.0[lane]
    }

    pub fn set_rate(&mut self, slot: usize, rate: f32) {
        let (block, lane) = self.emitters.lane_mut(slot);
        block.rate.0[lane] = rate;
    }

    /// Queues births for the start of the next step, from a parent with this pose and velocity.
    pub fn burst(&mut self, slot: usize, count: usize, pose: Pose, velocity: Vec3) {
        if self.hold.is_none_or(|hold| hold.population > 0) {
            let release = self.emitters.cold[slot].burst(count as u32, pose, velocity, 0.0);
            self.nursery.queue_for_next_step(release);
        }
    }

    /// Queues births from no emitter, `age` seconds before the end of the step in progress.
    pub fn explode(&mut self, emitter: &Emitter, count: usize, position: Vec3, age: f32) {
        let expected = self.counts.alive + self.nursery.in_bursts();
        let count = self.hold.map_or(count, |hold| count.min(hold.headroom(expected)));
        if count > 0 {
            let mut source = self.new_source(emitter);
            self.nursery.queue(source.burst(count as u32, Pose::at(position), Vec3::ZERO, age));
            self.streams.leave(source.stream);
        }
    }

    pub fn hold(&mut self, population: Option<usize>) {
        let expired = self.counts.expired;
        self.hold = population.map(|population| Hold { population, expired, births: 0.0 });
    }

    /// Moves the bubbles that were alive when the step began, and settles the step's rates.
    pub fn advance(&mut self, tasks: &Tasks, conditions: &Conditions) {
        self.sweep = self.sweep.reversed();
        let (died, pool, sweep) = (AtomicUsize::new(0), &self.pool, self.sweep);
        let grain = MOVES_PER_TASK * self.streams.list.len() / self.counts.alive.max(1);
        fork_in(sweep, &mut self.streams.list[..], grain, &|_, streams: &mut [Stream]| {
            let mut count = 0;
            // Small streams first: one that a large pass has just thinned must not move twice.
            if streams.iter().any(|stream| stream.alive > 0 && !stream.is_large()) {
                tasks.run(|| {
                    dispatch!(tasks.backend, lanes => for index in 0..streams.len() {
                        prefetch_streams(lanes, &streams[index..]);
                        let stream = &mut streams[index];
                        if stream.alive > 0 && !stream.is_large() {
                            count += stream.advance(lanes, pool, conditions);
                        }
                    });
                });
            }
            for stream in streams.iter_mut().filter(|stream| stream.is_large()) {
                count += stream.advance_in_tasks((tasks, sweep), pool, conditions);
            }
            died.fetch_add(count, Relaxed);
        });
        self.counts.bury(died.into_inner());
        self.nursery.begin_step(conditions.duration);
        let BubbleCounts { alive, expired, .. } = self.counts;
        let duration = conditions.duration.into();
        let emitters = &self.emitters;
        self.scale = self
            .hold
            .as_mut()
            .map_or(1.0, |hold| hold.scale(alive, expired, emitters.demand(), duration));
    }

    pub fn release<'a>(
        &mut self,
        tasks: &Tasks,
        slice: Slice,
        pose_of: impl Fn(&mut Parent) -> Option<&'a Pose> + Sync,
    ) {
        release::release(
            &mut self.emitters,
            tasks,
            (slice, self.scale),
            pose_of,
            &self.nursery.outbox,
        );
    }

    /// Takes the parents that had no usable pose when their emitters were due.
    pub fn take_stranded(&mut self) -> impl Iterator<Item = Entity> {
        self.nursery.outbox.stranded.items().drain(..)
    }

    /// Gives birth to all that the step has queued.
    pub fn give_birth(&mut self, tasks: &Tasks, conditions: &Conditions) -> Result<()> {
        let streams = &mut self.streams.list[..];
        let result = self.nursery.deliver(streams, &self.pool, &mut self.counts, tasks, conditions);
        self.streams.retire_unused();
        self.pool.trim();
        result
    }

    pub fn translate(&mut self, by: Vec3) {
        for stream in &mut self.streams.list {
            fork(&mut stream.pages[..], 8, &|_, pages| {
                pages.iter_mut().for_each(|page| page.translate(by));
            });
        }
        self.emitters.hot.iter_mut().for_each(|mount| mount.last.position += by);
        self.nursery.translate(by);
    }

    pub fn pack(
        &self,
        (time, backend): (f64, Backend),
        view: Option<&Viewpoint>,
        budget: usize,
        out: &mut Vec<BubbleInstance>,
    ) -> Result<usize> {
        pack::pack((&self.streams.list, time), backend, (view, budget), out)
    }

    pub fn iter(&self, time: f64) -> impl Iterator<Item = Bubble> + '_ {
        self.streams.list.iter().flat_map(move |Stream { style, pages, .. }| {
            let rows = pages.iter().flat_map(|page| page.live_lanes().map(|lane| page.get(lane)));
            let now = style.ticks(time);
            rows.map(move |row| {
                let (age, lifetime) = (style.age(now, row.birth), style.life(row.variant));
                let (radius, color) = style.looks(age, row.variant);
                let (position, velocity) = (row.position, row.velocity);
                Bubble { position, velocity, age, lifetime, radius, color: color.into() }
            })
        })
    }

    pub fn styles(&self) -> usize {
        self.streams.styles()
    }

    pub fn usage(&self) -> Usage {
        self.pool.usage()
    }

    pub fn checksum(&self) -> u64 {
        let sum = std::sync::atomic::AtomicU64::new(self.emitters.state_hash());
        for Stream { style, pages, .. } in &self.streams.list {
            let key = style.key().into_iter().fold(0, |key, word| combine(key, word.into()));
            fork(&pages[..], 4, &|_, pages| {
                let rows =
                    pages.iter().flat_map(|page| page.live_lanes().map(|lane| page.get(lane)));
                let part = rows.fold(0, |sum: u64, row| {
                    let life =
                        u64::from(row.birth.to_bits()) << 32 | u64::from(row.variant.to_bits());
                    let motion = row.position.to_array().into_iter().chain(row.velocity.to_array());
                    sum.wrapping_add(hash_floats(key ^ life, motion))
                });
                sum.fetch_add(part, Relaxed);
            });
        }
        let BubbleCounts { born, expired, dropped, .. } = self.counts;
        [born, expired, dropped, self.nursery.state_hash()]
            .into_iter()
            .fold(sum.into_inner(), combine)
    }
}
