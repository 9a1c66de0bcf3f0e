//! Bubbles. A frame pays for the bubbles that are born, die or are in view, and little for the
//! rest.
//!
//! A step has four stages:
//!
//! 1. [`Bubbles::begin_step`] counts the deaths by age (`store`), and sets the factor on all rates.
//! 2. [`Bubbles::emit`] turns each emitter's path into batches of births, one substep at a time
//!    (`emit`). [`Bubbles::emit_plays`] does the same for effects.
//! 3. [`Bubbles::spawn_queued`] admits the batches, chooses their pages and writes the bubbles
//!    (`spawn`). Births from before the step first take a long step of their own (`catch_up`).
//! 4. [`Bubbles::end_step`] moves the pages that are due (`advance`): those whose turbulence ticks,
//!    and those that can reach a field or the surface (`water`), or a solid or the ground (`contact`).
//!
//! `mounts` and `shows` take the calls that start births, and check with `replay` that each is new.
//! Nothing else moves a bubble. Packing, as instances (`pack`) or as `sprites`, works out the
//! positions that it needs (`evaluate`).

mod advance;
mod catch_up;
mod conditions;
mod contact;
mod counts;
mod emit;
mod evaluate;
mod motion;
mod mounts;
mod pack;
#[cfg(feature = "save")]
mod records;
mod replay;
mod shows;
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
use crate::lanes::{Backend, Column};
use crate::limits::MAX_BUBBLES;
use crate::state::state;
use crate::store::Store;
use advance::evict::Evictor;
pub(crate) use catch_up::Parents;
pub(crate) use conditions::Conditions;
pub use counts::BubbleCounts;
use counts::StepWork;
use emit::batch_list::BatchList;
pub(crate) use emit::emission::ParentFacts;
use emit::emitters::{Emitters, Spawner};
pub(crate) use emit::emitters::{Mount, Parent};
use emit::hold::HeldCount;
pub use emit::plays::PlayId;
use emit::plays::{Play, Plays};
use evaluate::Environment;
pub(crate) use mounts::PathStart;
use pack::input::PackInput;
pub use pack::listing::Bubble;
pub use pack::{BubbleInstance, Instance, PackOptions, PackStats, RichBubbleInstance};
pub(crate) use pack::{Layout, Plan};
pub(crate) use replay::ledger::{Call, Moment};
use replay::ledger::{Ledger, Showing};
use replay::retired::{Retired, RetiredEmitter};
use spawn::queue::Queue;
use spawn::streams::Streams;
pub use sprites::{Sprite, SpriteOptions, Sprites};
use store::pages::{BUBBLES_PER_TASK, Pages};
use store::pool::Usage;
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
    pub plays: Plays,
    pub counts: BubbleCounts,
    styles: Styles,
    pages: Pages,
    streams: Streams,
    flow: Flow,
    /// The fields and solids of the last step.
    pub influences: Influences,
    queue: Queue,
    ledger: Ledger,
    retired: Retired,
    /// The emitters that may have a `behind_since`.
    behind: Vec<Entity>,
    hold: Option<HeldCount>,
    /// The step in progress, or else the last step with a duration.
    step: Conditions,
    /// The factor on every rate in that step, and the scaled time: the sum of the steps times their
    /// factors.
    scale: f64,
    scaled_time: f64,
    /// The factor on the rates of effects.
    play_scale: f64,
    seed: u64,
    /// How many serial numbers have been given outside replays, and in them. They are counted apart, so
    /// that a replay changes nothing that is made after it.
    spawners_made: u64,
    made_in_replays: u64,
    /// The seconds of the step in progress that the emitters have yet to emit for.
    unemitted: f64,
    /// The streams of late births.
    late_streams: Streams,
    /// What that step did.
    pub last_work: StepWork,
    /// True if the step has zero duration and spawns nothing.
    is_idle: bool,
    /// The batches of the children of the bubbles that have died in this step.
    children: BatchList,
    evictor: Evictor,
    pack_buffers: Mutex<pack::PackBuffers>,
}

state!(Bubbles { emitters, fields, plays, counts, styles, pages, streams, queue, ledger, retired, hold, step, scaled_time, seed,
        spawners_made }
    unhashed { flow, influences, behind, scale, play_scale, made_in_replays, last_work }
    scratch { unemitted, late_streams, is_idle, children, evictor, pack_buffers });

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
            made_in_replays: 0,
            plays: Plays::default(),
            ledger: Ledger::default(),
            retired: Retired::default(),
            behind: Vec::new(),
            play_scale: 1.0,
            unemitted: 0.0,
            late_streams: Streams::default(),
            last_work: StepWork::default(),
            children: BatchList::default(),
            evictor: Evictor::default(),
            pack_buffers: Mutex::default(),
        }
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
        self.plays.translate(by);
        self.retired.translate(by);
        self.styles.translate(by);
        self.influences.translate(by);
        self.step.origin -= by.as_dvec3();
        self.refresh_flow();
    }

    /// Whether there can be any bubbles by the end of the step in progress.
    pub fn may_have_bubbles(&mut self) -> bool {
        let has_sources = !self.emitters.is_empty() || !self.plays.list.is_empty();
        !self.pages.list.is_empty() || has_sources || self.queue.len() + self.queue.late.len() > 0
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
        let pages = &self.pages.list;
        let died =
            if fraction < 1.0 { pages.iter().map(|page| page.just_died as usize).sum() } else { 0 };
        PackInput {
            pages,
            environment: self.environment(),
            backend,
            alive: self.counts.alive + died,
            ceiling: self.step.water.ceiling(),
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
        let input = self.pack_input(Backend::widest(), 1.0);
        pages.flat_map(move |page| pack::listing::list(page, input))
    }

    pub fn styles(&self) -> usize {
        self.styles.len()
    }

    /// The approximate size of the styles, the page headers, the waiting births, the plays and what is
    /// remembered for a replay.
    pub fn bytes_beside_pages(&self) -> usize {
        self.styles.len() * size_of::<(Emitter, Style, StyleDetails)>()
            + size_of_val(&self.pages.list[..])
            + size_of_val(&self.queue.waiting[..])
            + size_of_val(&self.queue.late[..])
            + self.plays.list.len() * size_of::<Play>()
            + self.plays.spawners.len() * size_of::<Spawner>()
            + self.ledger.showings.len() * size_of::<Showing>()
            + self.retired.list.len() * size_of::<RetiredEmitter>()
    }

    pub fn usage(&self) -> Usage {
        self.pages.usage()
    }
}
