//! The kernels that work out a page's bubbles at an instant. Packing, the turbulence's tick, the
//! surface and [`Sim::bubbles`](crate::Sim::bubbles) all go through them, and so agree to the bit.
//!
//! From a stored bubble to its position is one long chain of dependent operations, which a CPU
//! cannot overlap with the next. So a strip of blocks goes through it a stage at a time, and waits
//! in the L1 cache between stages. A stage that all of a page's lanes share runs once.

use glam::Vec3;

use super::flow::Flow;
use super::look::{Life, Look, lifetime_of};
use super::motion::{Drift, State};
use super::page::{Block, Page, STRIP, Strip};
use super::style::{Clock, Row, Style, row};
use super::styles::Styles;
use super::turbulence::Eddies;
use crate::lanes::{Bits, Column, Column3, Float, Group, Lanes, V3};

/// What reading any page takes.
#[derive(Clone, Copy)]
pub(super) struct Medium<'a> {
    pub styles: &'a Styles,
    pub flow: &'a Flow,
}

/// What the stages leave for each block of a strip.
#[derive(Default)]
pub(super) struct Stages {
    ages: [Column; STRIP],
    lifetimes: [Column; STRIP],
    /// The fields of a [`Drift`].
    drifts: [[Column; 3]; STRIP],
    /// Where the water is sampled.
    samples: [Column3; STRIP],
    /// First the water's velocity, and then the push.
    pushes: [Column3; STRIP],
}

/// Reads a page at one instant.
pub(super) struct Reader<'a> {
    styles: &'a Styles,
    /// The page's first style, and the rows in which others differ from it.
    style: &'a Style,
    varying_rows: u8,
    clock: Clock,
    now: u32,
    /// The seconds from the epoch, which are negative before it.
    since_epoch: f32,
    current: Vec3,
    eddies: Option<&'a Eddies>,
    /// The seconds to the end of the turbulence's tick.
    rest_of_tick: f32,
    /// Masks for a block's index in a strip: 0 where the first block's value serves for all.
    own_drift: usize,
    own_push: usize,
    stages: &'a mut Stages,
}

impl<'a> Reader<'a> {
    /// `time` is no later than the end of the tick that the page's epoch falls in.
    #[inline(always)]
    pub fn new<L: Lanes>(
        lanes: L,
        page: &Page,
        Medium { styles, flow }: Medium<'a>,
        time: f64,
        stages: &'a mut Stages,
    ) -> Self {
        let (clock, style) = (page.clock, styles.get(page.style));
        let since_epoch = clock.between(page.epoch, time);
        let tick = flow.tick_at(page.epoch, page.phase).filter(|_| since_epoch > 0.0);
        let has_one_motion = page.varying_rows & 1 << row::MOTION == 0;
        let [x, y, z, damping] = style.rows[row::MOTION];
        let drift = if since_epoch <= 0.0 {
            Some(Drift::backward(-since_epoch))
        } else {
            (has_one_motion && page.is_settled()).then(|| Drift::new(damping, since_epoch))
        };
        let push = Vec3::new(x, y, z) + flow.current() * damping;
        let has_one_push = since_epoch <= 0.0 || has_one_motion && tick.is_none();
        for at in Group::all(lanes) {
            if let Some(Drift { decay, first, second }) = drift {
                let [decay, first, second, _] = at.splat_row([decay, first, second, 0.0]);
                store_drift(at, &mut stages.drifts[0], Drift { decay, first, second });
            }
            at.store3(&mut stages.pushes[0], V3::splat(lanes, push));
        }
        Self {
            styles,
            style,
            varying_rows: page.varying_rows,
            clock,
            now: clock.ticks(time),
            since_epoch,
            current: flow.current(),
            eddies: tick.map(|tick| tick.eddies),
            rest_of_tick: tick.map_or(0.0, |tick| clock.between(time, tick.end)),
            own_drift: if drift.is_some() { 0 } else { STRIP - 1 },
            own_push: if has_one_push { 0 } else { STRIP - 1 },
            stages,
        }
    }

    /// Whether any of these rows differ among the page's bubbles.
    #[inline(always)]
    pub fn varies(&self, rows: u8) -> bool {
        self.varying_rows & rows != 0
    }

    /// A row of each lane's style. Where a loop is known not to need it, `MAY_VARY` is false, and
    /// the row is then splatted once, outside the loop.
    #[inline(always)]
    fn row<const MAY_VARY: bool, L: Lanes>(
        &self,
        at: Group<L>,
        styles: Option<&Column>,
        row: usize,
        common: Row,
    ) -> [L::Float; 4] {
        match styles {
            Some(styles) if MAY_VARY && self.varies(1 << row) => {
                at.gather(self.styles.table(row), styles)
            }
            _ => at.splat_row(common),
        }
    }

    /// Makes [`life`](Self::life) hold for a strip.
    #[inline(always)]
    pub fn read_lives<L: Lanes>(&mut self, lanes: L, strip: Strip<'_>) {
        match self.varies(1 << row::LIFE) {
            true => self.lives::<true, L>(lanes, strip),
            false => self.lives::<false, L>(lanes, strip),
        }
    }

    #[inline(always)]
    fn lives<const MAY_VARY: bool, L: Lanes>(&mut self, lanes: L, strip: Strip<'_>) {
        let (common, clock, now) = (self.style.rows[row::LIFE], self.clock, self.now);
        for (index, block) in strip.blocks() {
            for at in Group::all(lanes) {
                let [lifetime, spread, ..] =
                    self.row::<MAY_VARY, L>(at, strip.styles.get(index), row::LIFE, common);
                let lifetime = lifetime_of(at.load(&block.variant), lifetime, spread);
                let birth = at.load(&block.death).to_bits() - clock.span_of(lifetime);
                let age = L::Float::from_int(birth.constant(now) - birth) * clock.tick;
                at.store(&mut self.stages.ages[index], age);
                at.store(&mut self.stages.lifetimes[index], lifetime);
            }
        }
    }

    /// The age is negative for a bubble that is yet to be born.
    #[inline(always)]
    pub fn life<L: Lanes>(&self, at: Group<L>, index: usize) -> Life<L::Float> {
        let Stages { ages, lifetimes, .. } = &*self.stages;
        Life { age: at.load(&ages[index % STRIP]), lifetime: at.load(&lifetimes[index % STRIP]) }
    }

    /// Makes [`state`](Self::state) hold for a strip, and with `lives`, [`life`](Self::life) too.
    #[inline(always)]
    pub fn read<L: Lanes>(&mut self, lanes: L, strip: Strip<'_>, lives: bool) {
        if lives || self.own_drift != 0 {
            self.read_lives(lanes, strip);
        }
        if let Some(eddies) = self.eddies {
            self.sample_water(lanes, strip, eddies);
        }
        if self.own_drift | self.own_push != 0 {
            self.drifts_and_pushes(lanes, strip);
        }
    }

    /// How long each lane has moved from its stored state.
    #[inline(always)]
    fn elapsed<L: Lanes>(&self, at: Group<L>, index: usize) -> L::Float {
        match self.own_drift {
            0 => at.splat(self.since_epoch),
            _ => at.load(&self.stages.ages[index]).within(0.0, self.since_epoch),
        }
    }

    #[inline(always)]
    fn sample_water<L: Lanes>(&mut self, lanes: L, strip: Strip<'_>, eddies: &Eddies) {
        for (index, block) in strip.blocks() {
            for at in Group::all(lanes) {
                // Sampling midway through the tick makes the path good to second order.
                let midway = (self.elapsed(at, index) + self.rest_of_tick) * 0.5;
                let sample = at.load3(&block.position) + at.load3(&block.velocity) * midway;
                at.store3(&mut self.stages.samples[index], sample);
                at.store3(&mut self.stages.pushes[index], V3::splat(lanes, self.current));
            }
        }
        eddies.add_to(lanes, &self.stages.samples[..strip.blocks.len()], &mut self.stages.pushes);
    }

    #[inline(always)]
    fn drifts_and_pushes<L: Lanes>(&mut self, lanes: L, strip: Strip<'_>) {
        let common = self.style.rows[row::MOTION];
        for (index, _) in strip.blocks() {
            for at in Group::all(lanes) {
                let [x, y, z, damping] =
                    self.row::<true, L>(at, strip.styles.get(index), row::MOTION, common);
                if self.own_push != 0 {
                    let water = match self.eddies {
                        Some(_) => at.load3(&self.stages.pushes[index]),
                        None => V3::splat(lanes, self.current),
                    };
                    at.store3(&mut self.stages.pushes[index], V3::new(x, y, z) + water * damping);
                }
                // The damping waits here for the next loop, whose chain is long enough by itself.
                if self.own_drift != 0 {
                    at.store(&mut self.stages.drifts[index][0], damping);
                }
            }
        }
        for (index, _) in strip.blocks().filter(|_| self.own_drift != 0) {
            for at in Group::all(lanes) {
                let elapsed = at.load(&self.stages.ages[index]).within(0.0, self.since_epoch);
                let drift = Drift::new(at.load(&self.stages.drifts[index][0]), elapsed);
                store_drift(at, &mut self.stages.drifts[index], drift);
            }
        }
    }

    /// `block` is the one at `index` in the strip.
    #[inline(always)]
    pub fn state<L: Lanes>(&self, at: Group<L>, block: &Block, index: usize) -> State<L::Float> {
        let [decay, first, second] = &self.stages.drifts[(index & self.own_drift) % STRIP];
        let drift = Drift { decay: at.load(decay), first: at.load(first), second: at.load(second) };
        let stored =
            State { position: at.load3(&block.position), velocity: at.load3(&block.velocity) };
        drift.apply(stored, at.load3(&self.stages.pushes[(index & self.own_push) % STRIP]))
    }

    /// The rows of the page's first style, to hand to [`look`](Self::look).
    #[inline(always)]
    pub fn common_rows(&self) -> [Row; row::COUNT] {
        self.style.rows
    }

    #[inline(always)]
    pub fn look<const MAY_VARY: bool, L: Lanes>(
        &self,
        at: Group<L>,
        styles: Option<&Column>,
        common: &[Row; row::COUNT],
    ) -> Look<L::Float> {
        use row::{COLOR, COLOR_CHANGE, LIFE, SIZE};
        let [_, _, per_fade, glow] = self.row::<MAY_VARY, L>(at, styles, LIFE, common[LIFE]);
        Look {
            per_fade,
            glow,
            size: self.row::<MAY_VARY, L>(at, styles, SIZE, common[SIZE]),
            color: self.row::<MAY_VARY, L>(at, styles, COLOR, common[COLOR]),
            color_change: self.row::<MAY_VARY, L>(at, styles, COLOR_CHANGE, common[COLOR_CHANGE]),
        }
    }
}

#[inline(always)]
fn store_drift<L: Lanes>(
    at: Group<L>,
    [decay, first, second]: &mut [Column; 3],
    drift: Drift<L::Float>,
) {
    at.store(decay, drift.decay);
    at.store(first, drift.first);
    at.store(second, drift.second);
}
