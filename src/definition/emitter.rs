//! A source of bubbles.

use std::sync::Arc;

use glam::{Vec3, Vec4};

use super::effect::{Children, Contact, Key, Rise, Shape, check_curve};
use crate::error::{Result, check_positive, check_range, check_vector, require};
use crate::limits::{MAX_CHILDREN, MAX_DISTANCE, MAX_DURATION, MAX_RATE, MAX_SPEED};

/// In seconds. Each period costs a little, whether or not it has a birth.
const SHORTEST_PERIOD: f64 = 1e-3;
/// In seconds: of a start, a duration or a period.
const LONGEST_TIME: f64 = 1e12;

/// A nozzle that releases bubbles, and what those bubbles are like.
/// Mount it with [`Sim::add_emitter`](crate::Sim::add_emitter).
#[derive(Clone, Debug, PartialEq)]
pub struct Emitter {
    pub(crate) rate: f32,
    pub(crate) phase: f32,
    pub(crate) offset: Vec3,
    pub(crate) velocity: Vec3,
    pub(crate) spread: f32,
    pub(crate) inherit: f32,
    pub(crate) lifetime: f32,
    pub(crate) lifetime_spread: f32,
    pub(crate) fade: f32,
    pub(crate) acceleration: Vec3,
    pub(crate) damping: f32,
    pub(crate) radius: f32,
    pub(crate) end_radius: Option<f32>,
    pub(crate) radius_spread: f32,
    pub(crate) color: Vec4,
    pub(crate) end_color: Option<Vec4>,
    pub(crate) shape: Shape,
    pub(crate) size: Vec3,
    pub(crate) speed: f32,
    pub(crate) speed_spread: f32,
    pub(crate) direction: Vec3,
    pub(crate) cone_degrees: f32,
    pub(crate) outward: f32,
    pub(crate) per_metre: f32,
    pub(crate) start: f64,
    pub(crate) duration: Option<f64>,
    pub(crate) period: Option<f64>,
    pub(crate) radius_curve: Option<Arc<Vec<Key<f32>>>>,
    pub(crate) color_curve: Option<Arc<Vec<Key<Vec4>>>>,
    pub(crate) glow: f32,
    pub(crate) rise: Rise,
    pub(crate) on_contact: Contact,
    pub(crate) bounce: f32,
    pub(crate) children: Option<Arc<Children>>,
}

impl Default for Emitter {
    fn default() -> Self {
        Self::new(2000.0)
    }
}

impl Emitter {
    /// An emitter of `rate` bubbles a second.
    pub fn new(rate: f32) -> Self {
        Self {
            rate,
            phase: 0.0,
            offset: Vec3::ZERO,
            velocity: Vec3::ZERO,
            spread: 0.0,
            inherit: 0.0,
            lifetime: 4.0,
            lifetime_spread: 0.0,
            fade: 1.0,
            acceleration: Vec3::Y,
            damping: 1.5,
            radius: 0.03,
            end_radius: None,
            radius_spread: 0.0,
            color: Vec4::new(207.0, 234.0, 255.0, 255.0) / 255.0,
            end_color: None,
            shape: Shape::Point,
            size: Vec3::ONE,
            speed: 0.0,
            speed_spread: 0.0,
            direction: Vec3::Y,
            cone_degrees: 0.0,
            outward: 0.0,
            per_metre: 0.0,
            start: 0.0,
            duration: None,
            period: None,
            radius_curve: None,
            color_curve: None,
            glow: 0.0,
            rise: Rise::Given,
            on_contact: Contact::Slide,
            bounce: 0.5,
            children: None,
        }
    }

    setters! {
        /// Births a second.
        rate: f32,
        /// The share of its first birth that is already due, 0 to 1. Vary it so that many slow
        /// emitters do not release in unison. Default 0.
        phase: f32,
        /// Where the nozzle is, in its parent's frame. Default 0.
        offset: impl Into<Vec3>,
        /// The release velocity in m/s, in its parent's frame. Default 0.
        velocity: impl Into<Vec3>,
        /// Adds a random velocity, uniform in a ball of this radius in m/s. Default 0.
        spread: f32,
        /// The share of the nozzle's own velocity that a bubble starts with. Default 0.
        inherit: f32,
        /// In seconds. Default 4.
        lifetime: f32,
        /// Each bubble lives up to this many seconds more or less; at most `lifetime`. Default 0.
        lifetime_spread: f32,
        /// The last seconds of life, over which alpha falls to 0. Default 1.
        fade: f32,
        /// Buoyancy in m/s², in world axes. Default (0, 1, 0).
        acceleration: impl Into<Vec3>,
        /// How fast a bubble takes on the water's velocity, in 1/s. Default 1.5.
        damping: f32,
        /// At birth, in metres. Default 0.03.
        radius: f32,
        /// At death, in metres. Default: as at birth.
        end_radius: f32,
        /// Each bubble is larger or smaller by up to this share of its radius, 0 to 1. Default 0.
        radius_spread: f32,
        /// Red, green, blue and alpha at birth, each 0 to 1. Default: opaque pale blue.
        color: impl Into<Vec4>,
        /// Where its bubbles are born, about its offset. Default: a point.
        shape: Shape,
        /// The shape's half extents along its parent's axes, in metres. Default 1 on each.
        size: impl Into<Vec3>,
        /// Adds this many m/s along a direction in the cone. Default 0.
        speed: f32,
        /// Each bubble's `speed` is more or less by up to this. Default 0.
        speed_spread: f32,
        /// The axis of the cone, in its parent's frame. Default (0, 1, 0).
        direction: impl Into<Vec3>,
        /// The cone's half angle, up to 180, which makes a shell. Default 0.
        cone_degrees: f32,
        /// Adds this many m/s along the line from the shape's centre to the birth. Default 0.
        outward: f32,
        /// Births for each metre that the nozzle moves, on top of `rate`. Default 0.
        per_metre: f32,
        /// The seconds from its mounting until it comes on. Default 0.
        start: f64,
        /// The seconds for which it stays on. Default: for ever.
        duration: impl Into<Option<f64>>,
        /// The seconds from each coming on to the next: at least `duration`, and 1 ms. Default: once.
        period: impl Into<Option<f64>>,
        /// The share of a bubble's light that is added to the picture instead of covering it, 0 to 1.
        /// Renderers get it in a [`RichBubbleInstance`](crate::RichBubbleInstance). Default 0.
        glow: f32,
        /// What lifts its bubbles. Default: `acceleration`.
        rise: Rise,
        /// What its bubbles do at a solid. Default: they slide.
        on_contact: Contact,
        /// The share of its inward speed that a bouncing bubble leaves with, 0 to 1. Default 0.5.
        bounce: f32,
    }

    /// The colour at death. Default: as at birth.
    #[must_use]
    pub fn end_color(mut self, end_color: impl Into<Vec4>) -> Self {
        self.end_color = Some(end_color.into());
        self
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

    getters! {
        get_shape: shape -> Shape,
        get_size: size -> Vec3,
        get_speed: speed -> f32,
        get_speed_spread: speed_spread -> f32,
        get_direction: direction -> Vec3,
        get_cone_degrees: cone_degrees -> f32,
        get_outward: outward -> f32,
        get_per_metre: per_metre -> f32,
        get_start: start -> f64,
        get_duration: duration -> Option<f64>,
        get_period: period -> Option<f64>,
        get_glow: glow -> f32,
        get_rise: rise -> Rise,
        get_on_contact: on_contact -> Contact,
        get_bounce: bounce -> f32,
        get_rate: rate -> f32,
        get_phase: phase -> f32,
        get_offset: offset -> Vec3,
        get_velocity: velocity -> Vec3,
        get_spread: spread -> f32,
        get_inherit: inherit -> f32,
        get_lifetime: lifetime -> f32,
        get_lifetime_spread: lifetime_spread -> f32,
        get_fade: fade -> f32,
        get_acceleration: acceleration -> Vec3,
        get_damping: damping -> f32,
        get_radius: radius -> f32,
        get_end_radius: end_radius -> Option<f32>,
        get_radius_spread: radius_spread -> f32,
        get_color: color -> Vec4,
        get_end_color: end_color -> Option<Vec4>,
    }

    /// Whether it releases anything without being asked for a burst.
    pub(crate) fn runs(&self) -> bool {
        self.rate > 0.0 || self.per_metre > 0.0
    }

    /// The most seconds from a birth until that bubble and its children are gone.
    pub(crate) fn longest_line(&self) -> f32 {
        let children = self.get_children().map_or(0.0, |(_, children)| children.longest_line());
        self.lifetime + self.lifetime_spread + children
    }

    /// What is left is its style, which many emitters may share.
    pub(crate) fn without_nozzle(&self) -> Self {
        let still = self.clone().rate(0.0).phase(0.0).offset(Vec3::ZERO).velocity(Vec3::ZERO);
        still.spread(0.0).inherit(0.0)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        check_range("rate", self.rate, 0.0, MAX_RATE)?;
        check_range("phase", self.phase, 0.0, 1.0)?;
        check_vector("offset", self.offset, MAX_DISTANCE)?;
        check_vector("velocity", self.velocity, MAX_SPEED)?;
        check_range("spread", self.spread, 0.0, MAX_SPEED)?;
        check_range("inherit", self.inherit, -100.0, 100.0)?;
        check_positive("lifetime", self.lifetime, MAX_DURATION)?;
        check_range("lifetime_spread", self.lifetime_spread, 0.0, self.lifetime)?;
        check_range("fade", self.fade, 0.0, MAX_DURATION)?;
        check_vector("acceleration", self.acceleration, MAX_SPEED)?;
        check_range("damping", self.damping, 0.0, MAX_SPEED)?;
        check_range("radius", self.radius, 0.0, MAX_DISTANCE)?;
        check_range("end_radius", self.end_radius.unwrap_or(0.0), 0.0, MAX_DISTANCE)?;
        check_range("radius_spread", self.radius_spread, 0.0, 1.0)?;
        check_color("color", self.color)?;
        check_color("end_color", self.end_color.unwrap_or(self.color))?;
        self.validate_spray().and(self.validate_schedule()).and(self.validate_effects())
    }

    fn validate_spray(&self) -> Result<()> {
        self.size
            .to_array()
            .into_iter()
            .try_for_each(|half| check_range("size", half, 0.0, MAX_DISTANCE))?;
        check_range("speed", self.speed, -MAX_SPEED, MAX_SPEED)?;
        check_range("speed_spread", self.speed_spread, 0.0, MAX_SPEED)?;
        let is_direction = self.direction.is_finite() && self.direction != Vec3::ZERO;
        require(is_direction, "direction", "must be finite and not zero")?;
        check_range("cone_degrees", self.cone_degrees, 0.0, 180.0)?;
        check_range("outward", self.outward, -MAX_SPEED, MAX_SPEED)
    }

    fn validate_schedule(&self) -> Result<()> {
        check_range("per_metre", self.per_metre, 0.0, MAX_RATE)?;
        check_range("start", self.start, 0.0, LONGEST_TIME)?;
        check_range("duration", self.duration.unwrap_or(0.0), 0.0, LONGEST_TIME)?;
        let Some(period) = self.period else { return Ok(()) };
        check_range("period", period, SHORTEST_PERIOD, LONGEST_TIME)?;
        let problem = "must be no shorter than `duration`, which is for ever unless it is given";
        require(self.duration.is_some_and(|duration| duration <= period), "period", problem)
    }

    fn validate_effects(&self) -> Result<()> {
        if let Some(keys) = &self.radius_curve {
            check_curve("radius_curve", keys, |&factor| {
                check_range("radius_curve", factor, 0.0, 1e6)
            })?;
        }
        if let Some(keys) = &self.color_curve {
            check_curve("color_curve", keys, |&color| check_color("color_curve", color))?;
        }
        check_range("glow", self.glow, 0.0, 1.0)?;
        check_range("bounce", self.bounce, 0.0, 1.0)?;
        let Some(Children { count, emitter }) = self.children.as_deref() else { return Ok(()) };
        require(emitter.children.is_none(), "children", "cannot have children of their own")?;
        check_range("count", *count, 0, MAX_CHILDREN).and(emitter.validate())
    }
}

fn check_color(field: &'static str, color: Vec4) -> Result<()> {
    color.to_array().into_iter().try_for_each(|channel| check_range(field, channel, 0.0, 1.0))
}

crate::state::state!(Emitter {
    rate, phase, offset, velocity, spread, inherit, lifetime, lifetime_spread, fade, acceleration,
    damping, radius, end_radius, radius_spread, color, end_color, shape, size, speed, speed_spread,
    direction, cone_degrees, outward, per_metre, start, duration, period, radius_curve, color_curve,
    glow, rise, on_contact, bounce, children
} blank(Emitter::default()) after_load(Emitter::validate));
