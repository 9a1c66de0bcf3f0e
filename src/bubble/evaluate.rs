//! The kernels that work out a page's bubbles at an instant. Packing, the turbulence's tick, the
//! surface and [`Sim::bubbles`](crate::Sim::bubbles) all use them, and so agree to the bit.
//!
//! Getting from a stored bubble to its position is one long chain of dependent operations, which a
//! CPU cannot overlap with the next bubble's. So a strip of blocks goes through the chain a stage
//! at a time, and waits in the L1 cache between stages. A stage whose result is the same for all of
//! a page's lanes runs once.

use glam::Vec3;
use smallvec::SmallVec;

use super::contact::block::collide;
use super::contact::candidates::{Candidates, longest_moves};
use super::contact::flight::Flight;
use super::contact::single::{Outcome, Response, Traveller, follow};
use super::contact::walls::{ContactBlock, Responses, Walls};
use super::motion::{Kinematics, Propagator};
use super::store::page::{BubbleBlock, Page, STRIP, Strip, WHOLE_BLOCK};
use super::style::clock::PageClock;
use super::style::curve::Segments;
use super::style::look::{Appearance, Curves, LookRows, lifetime_of, size_factor};
use super::style::rise::RiseSizes;
use super::style::table::Styles;
use super::style::{Row, Style, StyleDetails, row};
use super::water::field::LocalFlow;
use super::water::flow::Flow;
use super::water::influences::Influences;
use super::water::turbulence::Eddies;
use crate::lanes::{
    BLOCK, Bits, Column, Column3, Float, Group, Lanes, Mask, V3, apart, iter_set_bits,
};

/// What is needed, beside a page, to evaluate its bubbles.
#[derive(Clone, Copy)]
pub(crate) struct Environment<'a> {
    pub styles: &'a Styles,
    pub flow: &'a Flow,
    pub influences: &'a Influences,
}

/// The inputs of the stages, and their results for each block of a strip.
#[derive(Default)]
pub(crate) struct StripBuffers {
    /// The fields and walls that act on the page between its epoch and the instant. The caller
    /// fills these.
    pub flows: SmallVec<[LocalFlow; 64]>,
    /// Where each bubble looks up its own fields: the fraction of the step to take them at.
    pub scattered_flows: Option<f32>,
    pub walls: Walls,
    ages: [Column; STRIP],
    lifetimes: [Column; STRIP],
    /// The fields of a [`Propagator`].
    propagators: [[Column; 3]; STRIP],
    /// Where the water is sampled.
    samples: [Column3; STRIP],
    /// First the water's velocity, and then the push: the acceleration of a bubble at rest.
    pushes: [Column3; STRIP],
}

impl StripBuffers {
    /// Takes away the fields and the walls.
    #[inline(always)]
    pub fn clear_influences(&mut self) {
        self.flows.clear();
        self.scattered_flows = None;
        self.walls.clear();
    }

    #[inline(always)]
    fn has_flows(&self) -> bool {
        !self.flows.is_empty() || self.scattered_flows.is_some()
    }
}

/// A bubble's age and lifetime, in seconds.
#[derive(Clone, Copy)]
pub(crate) struct Life<F> {
    pub age: F,
    pub lifetime: F,
}

/// Evaluates one page at one instant.
pub(crate) struct Evaluator<'a> {
    styles: &'a Styles,
    influences: &'a Influences,
    /// The page's first style, and the rows in which others differ from it.
    style: &'a Style,
    varying_rows: u8,
    clock: PageClock,
    now: u32,
    /// The seconds from the epoch, which are negative before it.
    since_epoch: f32,
    current: Vec3,
    eddies: Option<&'a Eddies>,
    /// The seconds to the end of the turbulence's tick.
    rest_of_tick: f32,
    /// Whether the water's velocity differs from lane to lane.
    has_varying_flow: bool,
    /// The range of sizes and their terminal speeds, if each bubble rises at the speed of its own
    /// size.
    rise: Option<(RiseSizes, Segments<'static, 1>)>,
    curves: Curves<'a>,
    stops_at_death: bool,
    /// Masks for a block's index in a strip. A mask is 0 if the first block's value serves for all
    /// blocks.
    own_propagator: usize,
    own_push: usize,
    buffers: &'a mut StripBuffers,
}

impl<'a> Evaluator<'a> {
    /// `time` is no later than the end of the tick that the page's epoch falls in.
    #[inline(always)]
    pub fn new<L: Lanes>(
        lanes: L,
        page: &Page,
        Environment { styles, flow, influences }: Environment<'a>,
        time: f64,
        buffers: &'a mut StripBuffers,
    ) -> Self {
        let clock = page.clock;
        let style = styles.get(page.style);
        let since_epoch = clock.between(page.epoch, time);
        let tick = if since_epoch > 0.0 { flow.tick_at(page.epoch, page.phase) } else { None };
        let has_one_motion = page.varying_rows & 1 << row::MOTION == 0;
        let [x, y, z, damping] = style.rows[row::MOTION];
        let propagator = if since_epoch <= 0.0 {
            Some(Propagator::backward(-since_epoch))
        } else {
            (has_one_motion && page.is_settled()).then(|| Propagator::new(damping, since_epoch))
        };
        let push = Vec3::new(x, y, z) + flow.current() * damping;
        let has_varying_flow = since_epoch > 0.0 && (tick.is_some() || buffers.has_flows());
        let has_one_push =
            since_epoch <= 0.0 || has_one_motion && !has_varying_flow && !style.has_own_rise;
        // Among fields or solids, the push is constant over an interval that ends at the instant.
        let is_interval = buffers.has_flows() || !buffers.walls.is_empty();
        let details = styles.details(page.style);
        for at in Group::all(lanes) {
            if let Some(Propagator { decay, first, second }) = propagator {
                let [decay, first, second, _] = at.splat_row([decay, first, second, 0.0]);
                store_propagator(
                    at,
                    &mut buffers.propagators[0],
                    Propagator { decay, first, second },
                );
            }
            at.store3(&mut buffers.pushes[0], V3::splat(lanes, push));
        }
        Self {
            styles,
            influences,
            style,
            varying_rows: page.varying_rows,
            clock,
            now: clock.ticks(time),
            since_epoch,
            current: flow.current(),
            eddies: tick.map(|tick| tick.eddies),
            rest_of_tick: tick
                .filter(|_| !is_interval)
                .map_or(0.0, |tick| clock.between(time, tick.end)),
            has_varying_flow,
            rise: style
                .has_own_rise
                .then(|| details.rise.map(|sizes| (sizes, sizes.speeds())))
                .flatten(),
            curves: if style.has_curves {
                curves_for(page, style, details, time)
            } else {
                Curves::default()
            },
            stops_at_death: false,
            own_propagator: if propagator.is_some() { 0 } else { STRIP - 1 },
            own_push: if has_one_push { 0 } else { STRIP - 1 },
            buffers,
        }
    }

    /// Evaluates each bubble that has reached its lifetime as it was when it died.
    #[inline(always)]
    pub fn stopping_at_death(self) -> Self {
        let own_propagator = if self.since_epoch > 0.0 { STRIP - 1 } else { 0 };
        Self { stops_at_death: true, own_propagator, ..self }
    }

    #[inline(always)]
    pub fn walls(&self) -> &Walls {
        &self.buffers.walls
    }

    /// What the bubbles of a block do at a wall.
    #[inline(always)]
    pub fn responses<L: Lanes>(&self, lanes: L, styles: Option<&Column>) -> Responses {
        let common = self.style.rows[row::CONTACT];
        let mut masks = [0; 4];
        for (mask, value) in masks.iter_mut().zip(common) {
            *mask = if value > 0.0 { WHOLE_BLOCK } else { 0 };
        }
        if self.varies(1 << row::CONTACT) {
            masks = [0; 4];
            for at in Group::all(lanes) {
                let fields = self.row::<true, L>(at, styles, row::CONTACT, common);
                for (mask, field) in masks.iter_mut().zip(fields) {
                    *mask |= field.above(0.0).to_bitmask() << at.first();
                }
            }
        }
        let [bounces, pops, passes, sticks] = masks;
        Responses { bounces, pops, passes, sticks }
    }

    /// One bubble as it was stored, with what moves it until the instant. `index` is that of its block
    /// in the strip.
    pub fn traveller(
        &self,
        start: Kinematics<f32>,
        styles: Option<&Column>,
        index: usize,
        lane: usize,
    ) -> Traveller {
        let at = Group::single(lane);
        let row = |row: usize| self.row::<true, _>(at, styles, row, self.style.rows[row]);
        let flight = Flight {
            start,
            push: at.load3(&self.buffers.pushes[(index & self.own_push) % STRIP]),
            damping: row(row::MOTION)[3],
            duration: self.elapsed(at, index).max(0.0),
        };
        let response = match row(row::CONTACT) {
            [bounce, ..] if bounce > 0.0 => Response::Bounce(bounce),
            [_, 1.0, ..] => Response::Pop,
            [.., 1.0] => Response::Stick,
            _ => Response::Slide,
        };
        Traveller { flight, response, is_newborn: false, is_inside_source: false }
    }

    /// Follows one bubble among the walls, until `early` seconds before the instant.
    pub fn follow(&self, bubble: Traveller, early: f32) -> Outcome {
        follow(self.influences, &self.buffers.walls, bubble, early)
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

    /// Prepares a strip for [`life`](Self::life).
    #[inline(always)]
    pub fn read_lives<L: Lanes>(&mut self, lanes: L, strip: Strip<'_>) {
        match self.varies(1 << row::LIFE) {
            true => apart!(lanes, self.lives::<true, L>(lanes, strip)),
            false => apart!(lanes, self.lives::<false, L>(lanes, strip)),
        }
    }

    #[inline(always)]
    fn lives<const MAY_VARY: bool, L: Lanes>(&mut self, lanes: L, strip: Strip<'_>) {
        let common = self.style.rows[row::LIFE];
        let clock = self.clock;
        let now = self.now;
        for (index, block) in strip.blocks() {
            for at in Group::all(lanes) {
                let [lifetime, spread, ..] =
                    self.row::<MAY_VARY, L>(at, strip.styles.get(index), row::LIFE, common);
                let lifetime = lifetime_of(at.load(&block.variant), lifetime, spread);
                let birth = at.load(&block.death).to_bits() - clock.span_of(lifetime);
                let age = L::Float::from_int(birth.constant(now) - birth) * clock.tick;
                at.store(&mut self.buffers.ages[index], age);
                at.store(&mut self.buffers.lifetimes[index], lifetime);
            }
        }
    }

    /// The age is negative for a bubble that is yet to be born.
    #[inline(always)]
    pub fn life<L: Lanes>(&self, at: Group<L>, index: usize) -> Life<L::Float> {
        let StripBuffers { ages, lifetimes, .. } = &*self.buffers;
        Life { age: at.load(&ages[index % STRIP]), lifetime: at.load(&lifetimes[index % STRIP]) }
    }

    /// Prepares a strip for [`state`](Self::state).
    #[inline(always)]
    pub fn read<L: Lanes>(&mut self, lanes: L, strip: Strip<'_>) {
        if self.own_propagator != 0 {
            self.read_lives(lanes, strip);
        }
        if self.has_varying_flow {
            apart!(lanes, self.sample_water(lanes, strip));
        }
        if self.own_propagator | self.own_push != 0 {
            apart!(lanes, self.propagators_and_pushes(lanes, strip));
        }
    }

    /// [`read`](Self::read), for an instant that may be before the epoch. Moving a bubble that has
    /// bounced back along its velocity can take it into a wall, so it slides on those on the way.
    #[inline(always)]
    pub fn read_to_draw<L: Lanes>(&mut self, lanes: L, strip: Strip<'_>) {
        if self.buffers.walls.is_empty() {
            self.read(lanes, strip);
        } else {
            apart!(lanes, self.read_among_walls(lanes, strip));
        }
    }

    #[inline(always)]
    fn read_among_walls<L: Lanes>(&mut self, lanes: L, strip: Strip<'_>) {
        // Going back in time does not use the push, so the push holds the correction, with a
        // coefficient of 1.
        self.own_push = STRIP - 1;
        self.buffers.propagators[0][2] = Column([1.0; BLOCK]);
        let duration = -self.since_epoch;
        let elapsed = Column([duration; BLOCK]);
        let mut candidates = Candidates::default();
        for (index, block) in strip.blocks() {
            let mut free = Column3::default();
            let mut backward = Column3::default();
            for at in Group::all(lanes) {
                let velocity = -at.load3(&block.velocity);
                at.store3(&mut backward, velocity);
                at.store3(&mut free, at.load3(&block.position) + velocity * at.splat(duration));
            }
            let longest = longest_moves(lanes, lanes.splat(0.0), &block.position, &free);
            candidates.find(lanes, self.walls(), &free, longest.greatest_lane().sqrt());
            let mut clear = free;
            let passes = self.responses(lanes, strip.styles.get(index)).passes;
            let mut contact_block = ContactBlock {
                start_positions: &block.position,
                start_velocities: &backward,
                positions: &mut clear,
                velocities: &mut backward.clone(),
                elapsed: &elapsed,
                responses: Responses { passes, ..Responses::default() },
                present: WHOLE_BLOCK,
                newborn: 0,
                inside_source: if self.walls().has_source() { WHOLE_BLOCK } else { 0 },
            };
            let contacts = collide(
                lanes,
                self.influences,
                &self.buffers.walls,
                &candidates,
                &mut contact_block,
            );
            for lane in iter_set_bits(contacts.unsettled) {
                let position = block.position.get(lane).into();
                let start = Kinematics { position, velocity: backward.get(lane).into() };
                let flight = Flight { start, push: Vec3::ZERO.into(), damping: 0.0, duration };
                let response = Response::Show;
                let bubble =
                    Traveller { flight, response, is_newborn: false, is_inside_source: true };
                clear.set(lane, self.follow(bubble, 0.0).end.position.into());
            }
            for at in Group::all(lanes) {
                at.store3(&mut self.buffers.pushes[index], at.load3(&clear) - at.load3(&free));
            }
        }
    }

    /// The seconds for which each lane has moved from its stored state.
    #[inline(always)]
    pub fn elapsed<L: Lanes>(&self, at: Group<L>, index: usize) -> L::Float {
        match self.own_propagator {
            0 => at.splat(self.since_epoch),
            _ => at.load(&self.buffers.ages[index]).within(0.0, self.since_epoch),
        }
    }

    #[inline(always)]
    fn sample_water<L: Lanes>(&mut self, lanes: L, strip: Strip<'_>) {
        for (index, block) in strip.blocks() {
            // This is the first stage to read a strip, so it would wait for the next one's motion.
            for column in block.motion() {
                lanes.prefetch_after(column, STRIP * size_of::<BubbleBlock>());
            }
            for at in Group::all(lanes) {
                // Sampling midway through the tick makes the path good to second order.
                let midway = (self.elapsed(at, index) + self.rest_of_tick) * 0.5;
                let sample = at.load3(&block.position) + at.load3(&block.velocity) * midway;
                at.store3(&mut self.buffers.samples[index], sample);
                at.store3(&mut self.buffers.pushes[index], V3::splat(lanes, self.current));
            }
        }
        let StripBuffers { flows, scattered_flows, samples, pushes, .. } = self.buffers;
        if let Some(eddies) = self.eddies {
            eddies.add_to(lanes, &samples[..strip.blocks.len()], pushes);
        }
        for flow in flows {
            flow.add_to(lanes, &samples[..strip.blocks.len()], pushes);
        }
        if let Some(fraction) = *scattered_flows {
            let fields = &self.influences.fields;
            apart!(
                lanes,
                fields.add_scattered(lanes, fraction, &samples[..strip.blocks.len()], pushes)
            );
        }
    }

    #[inline(always)]
    fn propagators_and_pushes<L: Lanes>(&mut self, lanes: L, strip: Strip<'_>) {
        let common = self.style.rows[row::MOTION];
        for (index, block) in strip.blocks() {
            for at in Group::all(lanes) {
                let [x, mut y, z, damping] =
                    self.row::<true, L>(at, strip.styles.get(index), row::MOTION, common);
                if self.own_push != 0 {
                    if let Some((RiseSizes { radius, spread }, speeds)) = self.rise {
                        let radius =
                            size_factor(at.load(&block.variant), at.splat(spread)) * radius;
                        y = damping * speeds.at(radius)[0];
                    }
                    let water = match self.has_varying_flow {
                        true => at.load3(&self.buffers.pushes[index]),
                        false => V3::splat(lanes, self.current),
                    };
                    at.store3(&mut self.buffers.pushes[index], V3::new(x, y, z) + water * damping);
                }
                // The damping is stored for the next loop, so that neither loop's dependency chain
                // is too long.
                if self.own_propagator != 0 {
                    at.store(&mut self.buffers.propagators[index][0], damping);
                }
            }
        }
        if self.own_propagator != 0 {
            for (index, _) in strip.blocks() {
                for at in Group::all(lanes) {
                    let Life { age, lifetime } = self.life(at, index);
                    let mut elapsed = age.within(0.0, self.since_epoch);
                    if self.stops_at_death {
                        elapsed = (elapsed - (age - lifetime).at_least(0.0)).at_least(0.0);
                    }
                    let propagator =
                        Propagator::new(at.load(&self.buffers.propagators[index][0]), elapsed);
                    store_propagator(at, &mut self.buffers.propagators[index], propagator);
                }
            }
        }
    }

    /// `block` is the one at `index` in the strip.
    #[inline(always)]
    pub fn state<L: Lanes>(
        &self,
        at: Group<L>,
        block: &BubbleBlock,
        index: usize,
    ) -> Kinematics<L::Float> {
        let [decay, first, second] =
            &self.buffers.propagators[(index & self.own_propagator) % STRIP];
        let propagator =
            Propagator { decay: at.load(decay), first: at.load(first), second: at.load(second) };
        let stored =
            Kinematics { position: at.load3(&block.position), velocity: at.load3(&block.velocity) };
        propagator.apply(stored, at.load3(&self.buffers.pushes[(index & self.own_push) % STRIP]))
    }

    /// What [`LookEvaluator::at`] needs, copied out so that a loop can keep it in registers.
    #[inline(always)]
    pub fn looks(&self) -> LookEvaluator<'_> {
        LookEvaluator {
            evaluator: self,
            common: self.style.rows,
            curves: self.curves,
            tick: self.clock.tick,
            now: self.now,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct LookEvaluator<'a> {
    evaluator: &'a Evaluator<'a>,
    common: [Row; row::COUNT],
    curves: Curves<'a>,
    tick: f32,
    now: u32,
}

impl LookEvaluator<'_> {
    /// Whether the page's bubbles have styles that look different. Such a page never has curves.
    #[inline(always)]
    pub fn is_mixed(&self) -> bool {
        self.evaluator.varies(row::OF_LOOKS)
    }

    #[inline(always)]
    pub fn has_curves(&self) -> bool {
        self.curves.radius.is_some() || self.curves.color.is_some()
    }

    /// Gathers the looks of a strip's bubbles. It is a loop of its own, so that many reads of the table
    /// of styles are under way at once.
    #[inline(always)]
    pub fn gather<L: Lanes>(&self, lanes: L, strip: Strip<'_>, out: &mut GatheredLooks) {
        for (place, row) in LOOK_ROWS.into_iter().enumerate() {
            let varies = self.evaluator.varies(1 << row) && !strip.styles.is_empty();
            out.own[place] = if varies { STRIP - 1 } else { 0 };
            let table = self.evaluator.styles.table(row);
            let blocks = if varies { strip.styles.len() } else { 1 };
            for (index, columns) in out.rows[place].iter_mut().enumerate().take(blocks) {
                for at in Group::all(lanes) {
                    let fields = if varies {
                        lanes.prefetch_after(&strip.styles[index], size_of::<[Column; STRIP]>());
                        at.gather(table, &strip.styles[index])
                    } else {
                        at.splat_row(self.common[row])
                    };
                    for (column, field) in columns.iter_mut().zip(fields) {
                        at.store(column, field);
                    }
                }
            }
        }
    }

    /// The look of the page's first style, which is every bubble's unless [`is_mixed`](Self::is_mixed).
    #[inline(always)]
    pub fn common<L: Lanes>(&self, at: Group<L>) -> LookRows<L::Float> {
        LookRows {
            life: at.splat_row(self.common[row::LIFE]),
            size: at.splat_row(self.common[row::SIZE]),
            color: at.splat_row(self.common[row::COLOR]),
            color_change: at.splat_row(self.common[row::COLOR_CHANGE]),
        }
    }

    /// The appearance of some lanes, with colour channels from 0 to `white`. `CURVED` must be true if
    /// [`has_curves`](Self::has_curves) is, and may be true for any page.
    #[inline(always)]
    pub fn at<const CURVED: bool, L: Lanes>(
        &self,
        at: Group<L>,
        block: &BubbleBlock,
        look: LookRows<L::Float>,
        white: f32,
    ) -> Appearance<L::Float> {
        let Self { curves, tick, now, .. } = self;
        let left = PageClock::ticks_left(at.load(&block.death), *now) * *tick;
        look.at(
            left,
            at.load(&block.variant),
            if CURVED { *curves } else { Curves::default() },
            white,
        )
    }
}

/// The rows of a style that make a [`LookRows`], in the order of its fields.
const LOOK_ROWS: [usize; 4] = [row::LIFE, row::SIZE, row::COLOR, row::COLOR_CHANGE];

/// The look of each bubble of a strip.
#[derive(Default)]
pub(crate) struct GatheredLooks {
    rows: [[[Column; 4]; STRIP]; 4],
    /// For each row, a mask for a block's index. It is 0 if the first block's value serves for all.
    own: [usize; 4],
}

impl GatheredLooks {
    #[inline(always)]
    pub fn get<L: Lanes>(&self, at: Group<L>, index: usize) -> LookRows<L::Float> {
        LookRows {
            life: self.row(at, index, 0),
            size: self.row(at, index, 1),
            color: self.row(at, index, 2),
            color_change: self.row(at, index, 3),
        }
    }

    #[inline(always)]
    fn row<L: Lanes>(&self, at: Group<L>, index: usize, place: usize) -> [L::Float; 4] {
        let [a, b, c, d] = &self.rows[place][(index & self.own[place]) % STRIP];
        [at.load(a), at.load(b), at.load(c), at.load(d)]
    }
}

/// The parts of a style's curves that the bubbles of a page can have reached at a time.
fn curves_for<'a>(page: &Page, style: &Style, details: &'a StyleDetails, time: f64) -> Curves<'a> {
    let longest = style.longest_life();
    let shortest = 2.0 * style.lifetime() - style.longest_life();
    let least = (time - page.latest_birth) as f32 / longest - 1e-5;
    let most = (time - page.earliest_birth) as f32 / shortest.max(1e-30) + 1e-5;
    Curves {
        radius: details.radius_curve.as_ref().map(|curve| curve.segments().within(least, most)),
        color: details.color_curve.as_ref().map(|curve| curve.segments().within(least, most)),
    }
}

#[inline(always)]
fn store_propagator<L: Lanes>(
    at: Group<L>,
    [decay, first, second]: &mut [Column; 3],
    propagator: Propagator<L::Float>,
) {
    at.store(decay, propagator.decay);
    at.store(first, propagator.first);
    at.store(second, propagator.second);
}
