//! A source of bubbles.

use std::sync::Arc;

use glam::{Vec3, Vec4};

use super::emitter_parts::{BubbleLook, Contact, Key, Rise, Shape, curve};
use super::settings::{between, positive, settings, within};
use crate::error::{Result, check_range, require};
use crate::limits::{MAX_BUBBLES, MAX_CHILDREN, MAX_DISTANCE, MAX_DURATION, MAX_RATE, MAX_SPEED};
use crate::state::state;

/// In seconds. Each period costs time, whether or not it has a birth.
const SHORTEST_PERIOD: f64 = 1e-3;
/// The limit on a start, a duration or a period, in seconds.
pub(super) const LONGEST_TIME: f64 = 1e12;
/// The most periods in the lifetime of an emitter that is prewarmed, all of which fall in one step.
const MOST_PREWARMED_PERIODS: f64 = 100_000.0;

settings! {
    /// A nozzle that releases bubbles, and what those bubbles are like.
    /// Mount it with [`Sim::add_emitter`](crate::Sim::add_emitter).
    #[derive(Clone, Debug, PartialEq)]
    pub struct Emitter {
        keys {
            /// Births a second.
            rate: f32 = 2000.0, set(f32), get(get_rate), check(between(0.0, MAX_RATE));
            /// The share of its first birth that is already due, 0 to 1. Vary it so that many slow
            /// emitters do not release in unison. Default 0.
            phase: f32 = 0.0, set(f32), get(get_phase), check(between(0.0, 1.0));
            /// Where the nozzle is, in its parent's frame. Default 0.
            offset: Vec3 = Vec3::ZERO,
                set(impl Into<Vec3>), get(get_offset), check(within(MAX_DISTANCE));
            /// The release velocity in m/s, in its parent's frame. Default 0.
            velocity: Vec3 = Vec3::ZERO,
                set(impl Into<Vec3>), get(get_velocity), check(within(MAX_SPEED));
            /// Adds a random velocity, uniform in a ball of this radius in m/s. Default 0.
            spread: f32 = 0.0, set(f32), get(get_spread), check(between(0.0, MAX_SPEED));
            /// The share of the nozzle's own velocity that a bubble starts with. Default 0.
            inherit: f32 = 0.0, set(f32), get(get_inherit), check(within(100.0));
            /// In seconds. Default 4.
            lifetime: f32 = 4.0, set(f32), get(get_lifetime), check(positive(MAX_DURATION));
            /// Each bubble lives up to this many seconds more or less; at most `lifetime`. Default 0.
            lifetime_spread: f32 = 0.0,
                set(f32), get(get_lifetime_spread), check(between(0.0, *lifetime));
            /// The last seconds of life, over which alpha falls to 0. Default 1, or `lifetime` if that
            /// is shorter.
            fade: Option<f32> = None, set(f32), unset(without_fade), check(between(0.0, MAX_DURATION));
            /// Buoyancy in m/s², in world axes. Default (0, 1, 0).
            acceleration: Vec3 = Vec3::Y,
                set(impl Into<Vec3>), get(get_acceleration), check(within(MAX_SPEED));
            /// How fast a bubble takes on the water's velocity, in 1/s. Default 1.5.
            damping: f32 = 1.5, set(f32), get(get_damping), check(between(0.0, MAX_SPEED));
            /// The radius at birth, in metres. Default 0.03.
            radius: f32 = 0.03, set(f32), get(get_radius), check(between(0.0, MAX_DISTANCE));
            /// The radius at death, in metres. Default: as at birth.
            end_radius: Option<f32> = None,
                set(f32), unset(without_end_radius),
                get(get_end_radius), check(between(0.0, MAX_DISTANCE));
            /// Each bubble is larger or smaller by up to this share of its radius, 0 to 1. Default 0.
            radius_spread: f32 = 0.0, set(f32), get(get_radius_spread), check(between(0.0, 1.0));
            /// Red, green, blue and alpha at birth, each 0 to 1. Default: opaque pale blue.
            color: Vec4 = Vec4::new(207.0, 234.0, 255.0, 255.0) / 255.0,
                set(impl Into<Vec4>), get(get_color), check(between(0.0, 1.0));
            /// The colour at death. Default: as at birth.
            end_color: Option<Vec4> = None,
                set_some(impl Into<Vec4>), unset(without_end_color),
                get(get_end_color), check(between(0.0, 1.0));
            /// Where its bubbles are born, about its offset. Default: a point.
            shape: Shape = Shape::Point, set(Shape), get(get_shape);
            /// Adds this many m/s along a direction in the cone. Default 0.
            speed: f32 = 0.0, set(f32), get(get_speed), check(within(MAX_SPEED));
            /// Each bubble's `speed` is more or less by up to this. Default 0.
            speed_spread: f32 = 0.0, set(f32), get(get_speed_spread), check(between(0.0, MAX_SPEED));
            /// The axis of the cone, in its parent's frame. Default (0, 1, 0).
            direction: Vec3 = Vec3::Y,
                set(impl Into<Vec3>), get(get_direction), check(check_direction);
            /// The cone's half angle, up to 180, which makes a shell. Default 0.
            cone_degrees: f32 = 0.0, set(f32), get(get_cone_degrees), check(between(0.0, 180.0));
            /// Adds this many m/s along the line from the shape's centre to the birth. Default 0.
            outward: f32 = 0.0, set(f32), get(get_outward), check(within(MAX_SPEED));
            /// Births for each metre that the nozzle moves, on top of `rate`. Default 0.
            per_metre: f32 = 0.0, set(f32), get(get_per_metre), check(between(0.0, MAX_RATE));
            /// The seconds from its mounting until it comes on. Default 0.
            start: f64 = 0.0, set(f64), get(get_start), check(between(0.0, LONGEST_TIME));
            /// The seconds for which it stays on. Default: for ever.
            duration: Option<f64> = None,
                set(impl Into<Option<f64>>), get(get_duration), check(between(0.0, LONGEST_TIME));
            /// The seconds from each coming on to the next: at least `duration`, and 1 ms. An emitter of
            /// bursts alone needs no `duration`. Default: once.
            period: Option<f64> = None,
                set(impl Into<Option<f64>>), get(get_period),
                check(between(SHORTEST_PERIOD, LONGEST_TIME));
            /// Up to 8 keys in order, each a share of life and a factor on the radius.
            radius_curve: Option<Arc<Vec<Key<f32>>>> = None, unset(without_radius_curve),
                check(curve(1e6));
            /// Up to 8 keys in order, each a share of life and a colour. It replaces both colours.
            color_curve: Option<Arc<Vec<Key<Vec4>>>> = None, unset(without_color_curve),
                check(curve(1.0));
            /// The share of a bubble's light that is added to the picture instead of covering it, 0 to 1.
            /// Renderers get it in a [`RichBubbleInstance`](crate::RichBubbleInstance). Default 0.
            glow: f32 = 0.0, set(f32), get(get_glow), check(between(0.0, 1.0));
            /// What lifts its bubbles. Default: `acceleration`.
            rise: Rise = Rise::Given, set(Rise), get(get_rise);
            /// What its bubbles do at a solid. Default: they slide.
            on_contact: Contact = Contact::Slide, set(Contact), get(get_on_contact);
            /// The share of its inward speed that a bouncing bubble leaves with, 0 to 1. Default 0.5.
            bounce: f32 = 0.5, set(f32), get(get_bounce), check(between(0.0, 1.0));
            /// The bubbles that it releases at once each time that it comes on, beside its `rate`.
            /// Default 0.
            burst: usize = 0, set(usize), get(get_burst), check(between(0, MAX_BUBBLES)), since(2, 0);
            /// Whether it starts as if it had been on for a lifetime, where it is then. Default false.
            prewarm: bool = false, set(bool), get(get_prewarm), since(2, false);
            /// The radius in metres of a sideways spiral that each bubble is shown on, at a phase and
            /// a rate of its own. A large bubble that wobbles also flattens as it rises. Default 0.
            wobble: f32 = 0.0,
                set(f32), get(get_wobble), check(between(0.0, MAX_DISTANCE)), since(2, 0.0);
            /// From 0 to 10. Within `radius_spread`, a radius r is as likely as r to minus this power,
            /// which gives many small bubbles and a few large. Breaking waves give 10/3. Default 0.
            radius_power: f32 = 0.0,
                set(f32), get(get_radius_power), check(between(0.0, 10.0)), since(2, 0.0);
            /// What its bubbles are drawn as. Default: bubbles.
            look: BubbleLook = BubbleLook::Bubble, set(BubbleLook), get(get_look), since(2, BubbleLook::Bubble);
            /// A tile of your own atlas, which is drawn in place of the `look`. Default: none.
            tile: Option<u8> = None, set(impl Into<Option<u8>>), get(get_tile), since(2, None);
        }
        other {
            /// The shape's half extents along its parent's axes, in metres. Default 1 on each.
            size: Vec3 = Vec3::ONE,
                set(impl Into<Vec3>), get(get_size), check(between(0.0, MAX_DISTANCE));
            /// Shows its bubbles in a box round its parent, with these half extents in world axes, from
            /// 1 mm. One that leaves by a side comes in by the opposite one, and fades near either. They
            /// meet no solid, field or surface. Default: none.
            wrap: Option<Vec3> = None, set_some(impl Into<Vec3>), unset(without_wrap),
                get(get_wrap), check(between(1e-3, MAX_DISTANCE)), since(2, None);
            children: Option<Arc<Children>> = None, unset(without_children), check(check_children);
        }
    }
}

impl Default for Emitter {
    fn default() -> Self {
        Self::defaults()
    }
}

impl Emitter {
    /// An emitter of `rate` bubbles a second.
    pub fn new(rate: f32) -> Self {
        Self { rate, ..Self::defaults() }
    }

    /// Multiplies the radius over a bubble's life. Each key is a share of that life, from 0 to 1, and
    /// a factor. There are from 1 to [`MAX_CURVE_KEYS`](crate::limits::MAX_CURVE_KEYS), in order. The
    /// curve is linear between them, and flat outside them.
    #[must_use]
    pub fn radius_curve(mut self, keys: impl IntoIterator<Item = (f32, f32)>) -> Self {
        self.radius_curve = Some(Arc::new(keys.into_iter().collect()));
        self
    }

    /// Takes the place of `color` and `end_color`, with keys like those of
    /// [`radius_curve`](Self::radius_curve). `fade` still applies.
    #[must_use]
    pub fn color_curve(mut self, keys: impl IntoIterator<Item = (f32, impl Into<Vec4>)>) -> Self {
        let keys = keys.into_iter().map(|(share, color)| (share, color.into()));
        self.color_curve = Some(Arc::new(keys.collect()));
        self
    }

    /// Each bubble that ends at its lifetime or on a solid gives `count` more, up to
    /// [`MAX_CHILDREN`], there and then, as a burst from `children` would. Their `inherit` is of its
    /// velocity, and their axes are the world's. They cannot have children of their own.
    #[must_use]
    pub fn children(mut self, count: usize, children: Emitter) -> Self {
        self.children = Some(Arc::new(Children { count, emitter: children }));
        self
    }

    /// Its [`fade`](Self::fade).
    pub fn get_fade(&self) -> f32 {
        self.fade.unwrap_or(self.lifetime.min(1.0))
    }

    /// Its [`radius_curve`](Self::radius_curve); empty if it has none.
    pub fn get_radius_curve(&self) -> &[(f32, f32)] {
        self.radius_curve.as_deref().map_or(&[], Vec::as_slice)
    }

    /// Its [`color_curve`](Self::color_curve); empty if it has none.
    pub fn get_color_curve(&self) -> &[(f32, Vec4)] {
        self.color_curve.as_deref().map_or(&[], Vec::as_slice)
    }

    /// The count and the description of its [`children`](Self::children), if it has any.
    pub fn get_children(&self) -> Option<(usize, &Emitter)> {
        let children = self.children.as_deref().filter(|children| children.count > 0);
        children.map(|children| (children.count, &children.emitter))
    }

    /// Whether the emitter releases any bubbles other than bursts.
    pub(crate) fn runs(&self) -> bool {
        self.rate > 0.0 || self.per_metre > 0.0
    }

    /// Whether the emitter releases any bubbles by itself.
    pub(crate) fn emits(&self) -> bool {
        self.runs() || self.burst > 0
    }

    /// The most seconds from a birth until that bubble and its children are gone.
    pub(crate) fn max_lifetime_with_children(&self) -> f32 {
        let children =
            self.get_children().map_or(0.0, |(_, children)| children.max_lifetime_with_children());
        self.lifetime + self.lifetime_spread + children
    }

    /// The emitter's style, which many emitters may share: all its settings but the nozzle and the
    /// rate.
    pub(crate) fn without_nozzle(&self) -> Self {
        let still = self.clone().rate(0.0).phase(0.0).offset(Vec3::ZERO).velocity(Vec3::ZERO);
        still.spread(0.0).inherit(0.0)
    }

    /// Checks every setting, as a simulation does when it is given these.
    pub fn validate(&self) -> Result<()> {
        self.check_each()?;
        let Some(period) = self.period else { return Ok(()) };
        let problem = "must be no shorter than `duration`, which is for ever unless it is given";
        let only_bursts = self.burst > 0 && !self.runs();
        require(
            self.duration.map_or(only_bursts, |duration| duration <= period),
            "period",
            problem,
        )?;
        let periods = f64::from(self.lifetime + self.lifetime_spread) / period;
        let problem = "cannot cover a lifetime of more than 100,000 periods";
        require(!self.prewarm || periods <= MOST_PREWARMED_PERIODS, "prewarm", problem)
    }
}

/// What a bubble turns into.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Children {
    pub count: usize,
    pub emitter: Emitter,
}

state!(Children { count, emitter });

fn check_children(name: &'static str, children: &Option<Arc<Children>>) -> Result<()> {
    let Some(Children { count, emitter }) = children.as_deref() else { return Ok(()) };
    require(emitter.children.is_none(), name, "cannot have children of their own")?;
    check_range("count", *count, 0, MAX_CHILDREN)?;
    emitter.validate()
}

fn check_direction(name: &'static str, direction: &Vec3) -> Result<()> {
    require(direction.is_finite() && *direction != Vec3::ZERO, name, "must be finite and not zero")
}
