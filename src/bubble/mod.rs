//! Bubbles. A frame pays for the bubbles that are born, die or are in view, and little for the
//! rest.
//!
//! A step has four stages:
//!
//! 1. [`Bubbles::begin_step`] counts the deaths by age (`store`), and sets the factor on all rates.
//! 2. [`Bubbles::emit`] turns each emitter's path into batches of births, one substep at a time
//!    (`emit`).
//! 3. [`Bubbles::spawn_queued`] admits the batches, chooses their pages and writes the bubbles
//!    (`spawn`).
//! 4. [`Bubbles::end_step`] moves the pages that are due (`advance`): those whose turbulence ticks,
//!    and those that can reach a field or the surface (`water`), or a solid or the ground (`contact`).
//!
//! Nothing else moves a bubble. Packing, as instances (`pack`) or as `sprites`, works out the
//! positions that it needs (`evaluate`).

mod advance;
mod conditions;
mod contact;
mod counts;
mod emit;
mod evaluate;
mod motion;
mod pack;
#[cfg(feature = "save")]
mod records;
mod spawn;
mod sprites;
mod step;
mod store;
mod style;
mod water;

use std::sync::Mutex;

use glam::Vec3;
use hecs::Entity;

use crate::definition::{Emitter, WhenFull};
use crate::error::Result;
use crate::lanes::{Backend, Column};
use crate::limits::MAX_BUBBLES;
use crate::pose::Pose;
use crate::random::{combine, stagger};
use crate::state::state;
use crate::store::Store;
use advance::evict::Evictor;
pub(crate) use conditions::Conditions;
pub use counts::BubbleCounts;
use counts::StepWork;
use emit::batch::SpawnBatch;
use emit::batch_list::{BatchList, reserve_batches};
pub(crate) use emit::emission::ParentFacts;
use emit::emitters::{Emitters, Spawner};
pub(crate) use emit::emitters::{Mount, Parent};
use emit::hold::HeldCount;
use evaluate::Environment;
use pack::input::PackInput;
pub use pack::listing::Bubble;
pub use pack::{BubbleInstance, Instance, PackOptions, PackStats, RichBubbleInstance};
pub(crate) use pack::{Layout, Plan};
use spawn::queue::Queue;
use spawn::streams::Streams;
pub use sprites::{Sprite, SpriteOptions, Sprites};
use store::pages::{BUBBLES_PER_TASK, Pages};
use store::pool::Usage;
use style::nozzle::Nozzle;
use style::table::Styles;
use style::{Style, StyleDetails};
pub(crate) use water::field_set::MovingField;
use water::flow::Flow;
use water::influences::Influences;
pub(crate) use water::influences::StepInfluences;

/// What each field rides on, and its serial number. A field's settings are a component in the
/// world.
pub(crate) type Fields = Store<[Column; 0], Mount, u64>;

pub(crate) struct Bubbles {
    pub emitters: Emitters,
    pub fields: Fields,
    pub counts: BubbleCounts,
    styles: Styles,
    pages: Pages,
    streams: Streams,
    flow: Flow,
    /// The fields and solids of the last step.
    pub influences: Influences,
    queue: Queue,
    hold: Option<HeldCount>,
    /// The step in progress, or else the last step with a duration.
    step: Conditions,
    /// The factor on every rate in that step, and the scaled time: the sum of the steps times their
    /// factors.
    scale: f64,
    scaled_time: f64,
    seed: u64,
    spawners_made: u64,
    /// What that step did.
    pub last_work: StepWork,
    /// True if the step has zero duration and spawns nothing.
    is_idle: bool,
    /// The batches of the children of the bubbles that have died in this step.
    children: BatchList,
    evictor: Evictor,
    pack_buffers: Mutex<pack::PackBuffers>,
}

state!(Bubbles { emitters, fields, counts, styles, pages, streams, queue, hold, step, scaled_time, seed,
        spawners_made }
    unhashed { flow, influences, scale, last_work }
    scratch { is_idle, children, evictor, pack_buffers });

impl Default for Bubbles {
    fn default() -> Self {
        Self::new(0, MAX_BUBBLES, WhenFull::Drop)
    }
}

impl Bubbles {
    pub fn new(seed: u64, capacity: usize, when_full: WhenFull) -> Self {
        Self {
            emitters: Emitters::default(),
            fields: Fields::default(),
            counts: BubbleCounts::default(),
            styles: Styles::default(),
            pages: Pages::default(),
            streams: Streams::default(),
            flow: Flow::default(),
            influences: Influences::default(),
            is_idle: false,
            queue: Queue::new(capacity, when_full),
            hold: None,
            step: Conditions::default(),
            scale: 1.0,
            scaled_time: 0.0,
            seed,
            spawners_made: 0,
            last_work: StepWork::default(),
            children: BatchList::default(),
            evictor: Evictor::default(),
            pack_buffers: Mutex::default(),
        }
    }

    fn new_spawner(&mut self, emitter: &Emitter) -> Spawner {
        self.spawners_made += 1;
        Spawner {
            key: combine(self.seed, self.spawners_made) as u32,
            number: self.spawners_made,
            carry: emitter.phase.into(),
            carry_time: self.scaled_time,
            mounted_at: self.step.time,
            ..Spawner::new(Nozzle::of(emitter), self.styles.acquire(emitter))
        }
    }

    /// A phase that keeps the next emitter's births apart from those of the last few emitters.
    pub fn next_phase(&self) -> f32 {
        stagger(self.spawners_made)
    }

    pub fn add_emitter(&mut self, entity: Entity, parent: Entity, pose: Pose, emitter: &Emitter) {
        let spawner = self.new_spawner(emitter);
        let mount = Mount::new(parent, pose);
        let slot = self.emitters.push(entity, mount, spawner);
        self.configure(slot, emitter);
    }

    /// Sets an emitter's rate, and what a held count needs to know about it.
    fn configure(&mut self, slot: usize, emitter: &Emitter) {
        // Setting the rate first counts the births so far under the old schedule.
        self.set_rate(slot, 0.0);
        self.emitters.set_expectations(
            slot,
            emitter,
            self.styles.get(self.emitters.cold[slot].style),
        );
        self.set_rate(slot, emitter.rate);
    }

    /// A field takes its serial number from the same count as emitters do.
    pub fn add_field(&mut self, entity: Entity, parent: Entity, pose: Pose) {
        self.spawners_made += 1;
        self.fields.push(entity, Mount::new(parent, pose), self.spawners_made);
    }

    /// What an emitter or a field rides on.
    pub fn mount_mut(&mut self, entity: Entity) -> Option<&mut Mount> {
        match self.emitters.slot(entity) {
            Some(slot) => Some(&mut self.emitters.hot[slot]),
            None => self.fields.slot(entity).map(|slot| &mut self.fields.hot[slot]),
        }
    }

    pub fn change_emitter(&mut self, slot: usize, emitter: &Emitter) {
        self.change_style(slot, emitter);
        self.emitters.cold[slot].nozzle = Nozzle::of(emitter);
        self.configure(slot, emitter);
    }

    fn change_style(&mut self, slot: usize, emitter: &Emitter) {
        let style = self.styles.acquire(emitter);
        let spawner = &mut self.emitters.cold[slot];
        if style == spawner.style {
            return self.styles.release(style);
        }
        self.styles.release_after(std::mem::replace(&mut spawner.style, style), self.step.time);
        // A page that one emitter owns has one style, so a new serial number starts new pages.
        self.spawners_made += 1;
        spawner.number = self.spawners_made;
        spawner.restyled_at = spawner.released;
    }

    pub fn remove_emitter(&mut self, slot: usize) {
        let spawner = self.emitters.remove(slot);
        self.styles.release_after(spawner.style, self.step.time);
    }

    pub fn rate(&self, slot: usize) -> f32 {
        let (block, lane) = self.emitters.lane(slot);
        block.rate.0[lane]
    }

    pub fn set_rate(&mut self, slot: usize, rate: f32) {
        self.emitters.set_rate(slot, rate, self.scaled_time);
    }

    pub fn reserve_burst(&mut self) -> Result<()> {
        reserve_batches(&mut self.queue.waiting, 1)
    }

    /// Queues births for the start of the next step, from a parent with this pose and velocity.
    /// `source_solid` is the solid that they come out of.
    pub fn burst(
        &mut self,
        slot: usize,
        count: usize,
        pose: Pose,
        velocity: Vec3,
        source_solid: Option<Entity>,
    ) {
        if self.allows_burst(count) {
            let spawner = &mut self.emitters.cold[slot];
            let batch =
                spawner.burst(count as u32, self.styles.get(spawner.style), &pose, velocity);
            self.queue.push_for_next_step(batch.out_of(source_solid));
        }
    }

    /// Queues a burst at a pose, with no emitter, for the start of the next step.
    pub fn burst_at(&mut self, emitter: &Emitter, count: usize, pose: Pose) {
        if self.allows_burst(count) {
            let burst = self.burst_without_emitter(emitter, count, pose);
            self.queue.push_for_next_step(burst);
        }
    }

    fn allows_burst(&self, count: usize) -> bool {
        count > 0 && self.hold.is_none_or(|hold| hold.population > 0)
    }

    /// Queues a burst with no emitter, `age` seconds before the end of the step in progress.
    pub fn explode(&mut self, emitter: &Emitter, count: usize, position: Vec3, age: f32) {
        let expected = self.counts.alive + self.queue.in_bursts();
        let count = self.hold.map_or(count, |hold| count.min(hold.headroom(expected)));
        if count > 0 {
            let burst = self.burst_without_emitter(emitter, count, Pose::at(position));
            self.queue.push(SpawnBatch { age, ..burst });
        }
    }

    fn burst_without_emitter(&mut self, emitter: &Emitter, count: usize, pose: Pose) -> SpawnBatch {
        let mut spawner = self.new_spawner(emitter);
        let burst = spawner.burst(count as u32, self.styles.get(spawner.style), &pose, Vec3::ZERO);
        self.styles.release_after(spawner.style, self.step.time);
        burst
    }

    /// Sets or ends the held count. Changing the count keeps what has been measured of early
    /// deaths.
    pub fn hold(&mut self, population: Option<usize>) {
        self.hold = population.map(|population| self.hold.unwrap_or_default().at(population));
    }

    pub fn translate(&mut self, by: Vec3) {
        self.pages.translate(by, self.counts.alive);
        self.emitters
            .hot
            .iter_mut()
            .chain(&mut self.fields.hot)
            .for_each(|mount| mount.last.position += by);
        self.queue.translate(by);
        self.influences.translate(by);
        self.step.origin -= by.as_dvec3();
        self.refresh_flow();
    }

    /// Whether there can be any bubbles by the end of the step in progress, apart from explosions.
    pub fn may_have_bubbles(&mut self) -> bool {
        self.counts.alive > 0 || !self.emitters.is_empty() || self.queue.len() > 0
    }

    pub fn is_worth_threads(&self) -> bool {
        self.counts.alive >= 2 * BUBBLES_PER_TASK
    }

    fn environment(&self) -> Environment<'_> {
        Environment { styles: &self.styles, flow: &self.flow, influences: &self.influences }
    }

    /// What a packing reads, at a fraction of the last step.
    pub fn pack_input(&self, backend: Backend, fraction: f32) -> PackInput<'_> {
        let Conditions { start, time: now, origin, .. } = self.step;
        PackInput {
            pages: &self.pages.list,
            environment: self.environment(),
            backend,
            alive: self.counts.alive,
            origin,
            now,
            time: now - (now - start) * (1.0 - f64::from(fraction)),
            fraction,
        }
    }

    /// Works out which bubbles a packing takes. The options must be valid.
    pub fn plan(&self, backend: Backend, options: &PackOptions) -> Plan<'_> {
        Plan::new(self.pack_input(backend, options.between), options, &self.pack_buffers)
    }

    pub fn iter(&self) -> impl Iterator<Item = Bubble> + '_ {
        let pages = self.pages.list.iter().filter(|page| page.alive > 0);
        pages.flat_map(|page| pack::listing::list(page, self.environment(), self.step.time))
    }

    pub fn styles(&self) -> usize {
        self.styles.len()
    }

    /// The approximate size of the styles, the page headers and the waiting bursts.
    pub fn bytes_beside_pages(&self) -> usize {
        self.styles.len() * size_of::<(Emitter, Style, StyleDetails)>()
            + size_of_val(&self.pages.list[..])
            + size_of_val(&self.queue.waiting[..])
    }

    pub fn usage(&self) -> Usage {
        self.pages.usage()
    }
}
