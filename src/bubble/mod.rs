//! Bubbles. A frame costs what is born, what dies and what is in view, and little for the rest.
//!
//! A step goes through these buffers:
//!
//! 1. [`Bubbles::begin_step`] counts the deaths by age (`reap`), and sets the factor on rates (`hold`).
//! 2. [`Bubbles::release`] turns each emitter's path into batches (`emission`), a slice at a time.
//! 3. [`Bubbles::spawn_queued`] admits them (`queue`), finds them pages by neighbourhood (`feed`) and
//!    writes them (`birth`).
//! 4. [`Bubbles::end_step`] visits the pages that are due (`advance`): those whose turbulence ticks,
//!    and those that can reach a field, a solid or the surface.
//!
//! Nothing else moves a bubble. Packing (`pack`) works out those that it needs (`evaluator`).

mod advance;
mod conditions;
mod counts;
mod emit;
mod evaluate;
mod motion;
mod pack;
mod spawn;
mod step;
mod store;
mod style;
mod water;

use std::sync::Mutex;

use glam::Vec3;
use hecs::Entity;

use crate::definition::{Emitter, WhenFull};
use crate::error::{Result, require};
use crate::lanes::Backend;
use crate::limits::{MAX_BUBBLES, MAX_STEP};
use crate::pose::Pose;
use crate::random::{combine, stagger};
use crate::state::state;
use crate::tasks::Inbox;
use advance::evict::Evictor;
pub(crate) use conditions::Conditions;
pub use counts::BubbleCounts;
use counts::StepWork;
use emit::batch::SpawnBatch;
pub(crate) use emit::emitters::Parent;
use emit::emitters::{Emitters, Mount, Spawner, Timer};
use emit::hold::HeldCount;
use evaluate::Environment;
pub use pack::listing::Bubble;
pub use pack::{BubbleInstance, Instance, PackOptions, PackStats, RichBubbleInstance};
pub(crate) use pack::{Layout, Plan};
use spawn::queue::Queue;
use spawn::streams::Streams;
use store::page::Page;
use store::pages::{BUBBLES_PER_TASK, Pages};
use store::pool::Usage;
use style::clock::PageClock;
use style::nozzle::Nozzle;
use style::table::Styles;
use water::flow::{Flow, PHASES};
use water::influences::Influences;
pub(crate) use water::influences::{MovingField, MovingSolid};

pub(crate) struct Bubbles {
    pub emitters: Emitters,
    pub counts: BubbleCounts,
    styles: Styles,
    pages: Pages,
    feeds: Streams,
    flow: Flow,
    /// Of the last step.
    pub surroundings: Influences,
    queue: Queue,
    hold: Option<HeldCount>,
    /// The step in progress, or the last that had any length.
    step: Conditions,
    /// The factor on every rate in that step, and the sum of the steps times their factors.
    scale: f64,
    meter: f64,
    seed: u64,
    sources_made: u64,
    /// What that step did.
    pub last_work: StepWork,
    /// Whether it has no length and no births.
    is_idle: bool,
    /// The batches of the children of the bubbles that have died in this step.
    children: Inbox<SpawnBatch>,
    evictor: Evictor,
    pack_buffers: Mutex<pack::PackBuffers>,
}

state!(Bubbles { emitters, counts, styles, pages, feeds, queue, hold, step, meter, seed, sources_made }
    cached { flow, surroundings, scale, last_work }
    scratch { is_idle, children, evictor, pack_buffers }
    blank(Bubbles::new(0, MAX_BUBBLES, WhenFull::Drop))
    after_load(Bubbles::check_and_link));

impl Bubbles {
    pub fn new(seed: u64, capacity: usize, when_full: WhenFull) -> Self {
        Self {
            emitters: Emitters::default(),
            counts: BubbleCounts::default(),
            styles: Styles::default(),
            pages: Pages::default(),
            feeds: Streams::default(),
            flow: Flow::default(),
            surroundings: Influences::default(),
            is_idle: false,
            queue: Queue::new(capacity, when_full),
            hold: None,
            step: Conditions::default(),
            scale: 1.0,
            meter: 0.0,
            seed,
            sources_made: 0,
            last_work: StepWork::default(),
            children: Inbox::default(),
            evictor: Evictor::default(),
            pack_buffers: Mutex::default(),
        }
    }

    fn new_spawner(&mut self, emitter: &Emitter) -> Spawner {
        self.sources_made += 1;
        Spawner {
            key: combine(self.seed, self.sources_made) as u32,
            number: self.sources_made,
            carry: emitter.phase.into(),
            counted: self.meter,
            mounted_at: self.step.time,
            ..Spawner::new(Nozzle::of(emitter), self.styles.join(emitter))
        }
    }

    /// A phase that keeps the next emitter out of step with the last few.
    pub fn next_phase(&self) -> f32 {
        stagger(self.sources_made)
    }

    pub fn add_emitter(&mut self, entity: Entity, parent: Entity, pose: Pose, emitter: &Emitter) {
        let source = self.new_spawner(emitter);
        let mount =
            Mount { parent: Parent { entity: parent, hint: 0 }, last: pose, is_sliced: false };
        let slot = self.emitters.push(entity, mount, source);
        self.configure(slot, emitter);
    }

    /// Sets the rate, and what a held count needs to know.
    fn configure(&mut self, slot: usize, emitter: &Emitter) {
        // This counts the births so far, in the way that it has been counting them.
        self.set_rate(slot, 0.0);
        let (count, child_life) = emitter
            .get_children()
            .map_or((0.0, 0.0), |(count, children)| (count as f32, children.lifetime));
        let source = &mut self.emitters.cold[slot];
        let timer = source.timer.unwrap_or(Timer { speed: 0.0 });
        source.timer = self.styles.get(source.style).has_schedule.then_some(timer);
        source.descent = 1.0 + count;
        let (block, lane) = self.emitters.lane_mut(slot);
        block.lifetime.0[lane] = (emitter.lifetime + count * child_life) / (1.0 + count);
        block.lifetime_spread.0[lane] = emitter.lifetime_spread / (1.0 + count);
        self.set_rate(slot, emitter.rate);
    }

    pub fn change_emitter(&mut self, slot: usize, emitter: &Emitter) {
        self.change_style(slot, emitter);
        self.emitters.cold[slot].nozzle = Nozzle::of(emitter);
        self.configure(slot, emitter);
    }

    fn change_style(&mut self, slot: usize, emitter: &Emitter) {
        let (style, source) = (self.styles.join(emitter), &mut self.emitters.cold[slot]);
        if style == source.style {
            return self.styles.leave(style);
        }
        self.styles.leave_at(std::mem::replace(&mut source.style, style), self.step.time);
        // A page of one emitter has one style, so the new one needs pages of its own.
        self.sources_made += 1;
        (source.number, source.restyled_at) = (self.sources_made, source.released);
    }

    pub fn remove_emitter(&mut self, slot: usize) {
        let source = self.emitters.remove(slot);
        self.styles.leave_at(source.style, self.step.time);
    }

    pub fn rate(&self, slot: usize) -> f32 {
        let (block, lane) = self.emitters.lane(slot);
        block.rate.0[lane]
    }

    pub fn set_rate(&mut self, slot: usize, rate: f32) {
        self.emitters.set_rate(slot, rate, self.meter);
    }

    /// Queues births for the start of the next step, from a parent with this pose and velocity.
    /// `shelter` is the solid that they come out of.
    pub fn burst(
        &mut self,
        slot: usize,
        count: usize,
        pose: Pose,
        velocity: Vec3,
        shelter: Option<Entity>,
    ) {
        if self.allows_burst(count) {
            let source = &mut self.emitters.cold[slot];
            let release =
                source.burst(count as u32, self.styles.get(source.style), &pose, velocity);
            self.queue.push_for_next_step(release.out_of(shelter));
        }
    }

    /// Likewise from no emitter.
    pub fn burst_at(&mut self, emitter: &Emitter, count: usize, pose: Pose) {
        if self.allows_burst(count) {
            let burst = self.burst_without_emitter(emitter, count, pose);
            self.queue.push_for_next_step(burst);
        }
    }

    fn allows_burst(&self, count: usize) -> bool {
        count > 0 && self.hold.is_none_or(|hold| hold.population > 0)
    }

    /// Queues births from no emitter, `age` seconds before the end of the step in progress.
    pub fn explode(&mut self, emitter: &Emitter, count: usize, position: Vec3, age: f32) {
        let expected = self.counts.alive + self.queue.in_bursts();
        let count = self.hold.map_or(count, |hold| count.min(hold.headroom(expected)));
        if count > 0 {
            let burst = self.burst_without_emitter(emitter, count, Pose::at(position));
            self.queue.push(SpawnBatch { age, ..burst });
        }
    }

    fn burst_without_emitter(&mut self, emitter: &Emitter, count: usize, pose: Pose) -> SpawnBatch {
        let mut source = self.new_spawner(emitter);
        let burst = source.burst(count as u32, self.styles.get(source.style), &pose, Vec3::ZERO);
        self.styles.leave_at(source.style, self.step.time);
        burst
    }

    /// A hold that is changed keeps what it has measured.
    pub fn hold(&mut self, population: Option<usize>) {
        self.hold = population.map(|population| self.hold.unwrap_or_default().at(population));
    }

    pub fn translate(&mut self, by: Vec3) {
        self.pages.translate(by, self.counts.alive);
        self.emitters.hot.iter_mut().for_each(|mount| mount.last.position += by);
        self.queue.translate(by);
        self.surroundings.translate(by);
        self.step.origin -= by.as_dvec3();
        self.refresh_flow();
    }

    /// Whether there can be any by the end of the step in progress, explosions aside.
    pub fn may_have_bubbles(&mut self) -> bool {
        self.counts.alive > 0 || !self.emitters.is_empty() || self.queue.len() > 0
    }

    pub fn is_worth_threads(&self) -> bool {
        self.counts.alive >= 2 * BUBBLES_PER_TASK
    }

    fn environment(&self) -> Environment<'_> {
        Environment { styles: &self.styles, flow: &self.flow, surroundings: &self.surroundings }
    }

    /// Works out which bubbles a packing takes. The options must be valid.
    pub fn plan(&self, backend: Backend, options: &PackOptions) -> Plan<'_> {
        let Conditions { start, time: now, .. } = self.step;
        let time = now - (now - start) * (1.0 - f64::from(options.between));
        let source = pack::PackInput {
            pages: &self.pages.list,
            environment: self.environment(),
            backend,
            now,
            time,
            share: options.between,
        };
        Plan::new(source, options, &self.pack_buffers)
    }

    pub fn iter(&self) -> impl Iterator<Item = Bubble> + '_ {
        let pages = self.pages.list.iter().filter(|page| page.alive > 0);
        pages.flat_map(|page| pack::listing::list(page, self.environment(), self.step.time))
    }

    pub fn styles(&self) -> usize {
        self.styles.len()
    }

    pub fn usage(&self) -> Usage {
        self.pages.usage()
    }

    /// The seconds that they have been moved for.
    #[cfg(feature = "save")]
    pub fn time(&self) -> f64 {
        self.step.time
    }

    /// After loading: refuses what would make a step panic or hang, and counts the users of styles.
    fn check_and_link(&mut self) -> Result<()> {
        let (Conditions { start, time, .. }, styles) = (self.step, &self.styles);
        let is_recent = 0.0 <= start && (0.0..=2.0 * MAX_STEP).contains(&(time - start));
        require(is_recent && time < 1e15 && self.meter.is_finite(), "step", "is out of range")?;
        let live_pages = || self.pages.list.iter().filter(|page| page.alive > 0);
        let oldest_epoch =
            if self.step.water.turbulence > 0.0 { (start - 1.0).max(0.0) } else { 0.0 };
        let is_sound = |page: &Page| {
            styles.contains(page.style)
                && page.clock.tick >= PageClock::FINEST.tick
                && page.phase < PHASES
                && (oldest_epoch..=time).contains(&page.epoch)
                && (-1.0..=time).contains(&page.earliest_birth)
        };
        require(live_pages().all(is_sound), "pages", "are out of range")?;
        require(self.feeds.are_sound(self.pages.list.len()), "feeds", "do not match the pages")?;
        let alive: usize = live_pages().map(|page| page.alive as usize).sum();
        let BubbleCounts { born, expired, dropped, .. } = self.counts;
        let adds_up = alive == self.counts.alive && born.checked_sub(expired) == Some(alive as u64);
        let fits = alive <= self.queue.capacity && self.queue.capacity <= MAX_BUBBLES;
        require(adds_up && fits && born.max(dropped) < 1 << 63, "counts", "do not add up")?;
        let mut waiting = self.queue.waiting.iter();
        let are_known = self.emitters.cold.iter().all(|source| styles.contains(source.style))
            && waiting.all(|burst| {
                styles.contains(burst.style) && (1..=MAX_BUBBLES).contains(&(burst.count as usize))
            });
        require(are_known, "styles", "lack one that is in use")?;

        live_pages().for_each(|page| self.styles.share(page.style));
        self.emitters.cold.iter().for_each(|source| self.styles.share(source.style));
        self.refresh_flow();
        Ok(())
    }
}
