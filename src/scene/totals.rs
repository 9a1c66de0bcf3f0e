//! How much of everything a scene makes under a load, worked out before any of it is made.

use super::action::Operation;
use super::group::{Count, EntityGroup, Template};
use super::load::Load;
use super::plan::Scene;
use crate::camera::history_capacity;
use crate::definition::{Emitter, Submarine, Torpedo, View};
use crate::error::{Error, Result, require};
use crate::limits::{MAX_BUBBLES, MAX_CAMERAS, MAX_OTHER_ENTITIES, MAX_TORPEDOES};

/// Measured, and rounded up.
const BYTES_PER_BUBBLE: f64 = 42.0;
const BYTES_PER_TORPEDO: f64 = 530.0;
const BYTES_PER_CAMERA: f64 = 860.0;
const BYTES_PER_BATCH: f64 = 400.0;
const BYTES_PER_POSE: f64 = 48.0;
const BYTES_PER_OTHER: f64 = 320.0;

/// In m/s: what is assumed of a nozzle that gives births by the metre.
const LIKELY_SPEED: f64 = 10.0;

#[derive(Default)]
pub(super) struct Totals {
    /// The number of copies of each group.
    pub copies: Vec<usize>,
    pub bubbles: f64,
    pub torpedoes: f64,
    pub cameras: f64,
    pub others: f64,
    pub trails: f64,
    /// The poses that trail cameras remember.
    pub history: f64,
    /// The bubbles that emitters, wakes and trails keep alive at their own rates.
    pub sources: f64,
    /// The first limit that is passed.
    pub excess: Option<Excess>,
}

#[derive(Clone, Copy)]
pub(super) struct Excess {
    pub group: usize,
    pub what: &'static str,
    pub limit: usize,
}

impl Excess {
    pub fn error(self) -> Error {
        Error::TooMany { what: self.what, limit: self.limit }
    }
}

impl Totals {
    pub fn of(scene: &Scene, load: Load) -> Self {
        let mut totals = Self { copies: copies(scene, load), ..Self::default() };
        let is_capped = load.bubbles.is_some() || scene.builder.max_bubbles < MAX_BUBBLES;
        for (index, group) in scene.groups.iter().enumerate() {
            totals.add(group, totals.copies[index] as f64, load);
            let limits = [
                ("entities", totals.others, MAX_OTHER_ENTITIES),
                ("torpedoes", totals.torpedoes, MAX_TORPEDOES),
                ("cameras", totals.cameras, MAX_CAMERAS),
                ("bubbles", if is_capped { 0.0 } else { totals.bubbles }, MAX_BUBBLES),
            ];
            let over = limits.into_iter().find(|&(_, total, limit)| total > limit as f64);
            totals.excess =
                totals.excess.or(over.map(|(what, _, limit)| Excess { group: index, what, limit }));
        }
        totals.add_unlisted(scene, load);
        totals
    }

    fn add(&mut self, group: &EntityGroup, copies: f64, load: Load) {
        match &group.kind {
            Template::Body(_) | Template::Field(_) => self.others += copies,
            Template::Submarine(submarine, _) => {
                self.others += copies * submarine.entities() as f64;
                self.bubbles += copies * population(submarine.wake.as_ref());
            }
            Template::Torpedo(salvo) => self.add_torpedoes(&salvo.torpedo, copies, load),
            Template::Emitter(emitter) => {
                self.others += copies;
                self.bubbles += copies * population(Some(emitter));
            }
            Template::Camera(camera) => {
                self.cameras += copies;
                if camera.view == View::Trail {
                    self.history += copies * history_capacity(camera.delay) as f64;
                }
            }
        }
    }

    fn add_torpedoes(&mut self, torpedo: &Torpedo, count: f64, load: Load) {
        let trail = if load.bubbles == Some(0) { 0.0 } else { population(torpedo.trail.as_ref()) };
        self.torpedoes += count;
        self.trails += if trail > 0.0 { count } else { 0.0 };
        self.bubbles += count * trail;
    }

    /// Adds what no group makes: torpedoes from submarines, and the bubbles of actions.
    fn add_unlisted(&mut self, scene: &Scene, load: Load) {
        if let (Some(held), Some(submarine)) = (load.torpedoes, scene.groups.iter().find_map(armed))
        {
            self.add_torpedoes(&submarine.torpedo, (held as f64 - self.torpedoes).max(0.0), load);
        }
        let mut single_plays = 0.0_f64;
        for action in &scene.actions {
            let Some(effect) = action.effect.as_ref().and_then(|name| scene.effects.get(name))
            else {
                continue;
            };
            let copies =
                action.on.map_or(1, |on| on.copy.map_or(self.copies[on.group], |_| 1)) as f64;
            let bubbles = copies
                * effect.emitters.iter().map(|emitter| population(Some(emitter))).sum::<f64>();
            if effect.length().is_finite() {
                single_plays = single_plays.max(bubbles);
            } else {
                self.bubbles += bubbles;
            }
        }
        self.sources = self.bubbles;
        let peaks = scene.actions.iter().filter_map(|action| {
            let on = action.on?;
            let copies = on.copy.map_or(self.copies[on.group], |_| 1) as f64;
            match (action.operation, &scene.groups[on.group].kind) {
                (Operation::Burst(count), Template::Emitter(emitter)) => {
                    let children = emitter.get_children().map_or(0, |(count, _)| count);
                    Some(copies * count as f64 * (1 + children) as f64)
                }
                (Operation::SetRate(rate), Template::Emitter(emitter)) => {
                    Some(copies * population(Some(&emitter.as_ref().clone().rate(rate))))
                }
                _ => None,
            }
        });
        let natural = (self.bubbles + peaks.fold(single_plays, f64::max))
            .min(scene.builder.max_bubbles as f64);
        self.bubbles = load.bubbles.map_or(natural, |held| held as f64);
    }

    pub fn bytes(&self) -> f64 {
        // Lists double as they grow.
        let room = |count: f64| (count as u32).next_power_of_two() as f64;
        self.bubbles * BYTES_PER_BUBBLE
            + room(self.torpedoes) * BYTES_PER_TORPEDO
            + room(self.cameras) * BYTES_PER_CAMERA
            + self.history * BYTES_PER_POSE
            + room(self.others + self.trails) * BYTES_PER_OTHER
            + self.trails * BYTES_PER_BATCH
    }
}

impl Scene {
    pub(super) fn totals(&self, load: Load) -> Result<Totals> {
        let load = load.or(self.load);
        self.check_load(load)?;
        if load.bubbles.is_none()
            && let Some(line) = self.excess_rate_line
        {
            let problem = format!(
                "on line {line} keeps more bubbles alive than the limit of {MAX_BUBBLES}; lower it, or set `max_bubbles`"
            );
            return Err(Error::Invalid { field: "rate", problem });
        }
        let totals = Totals::of(self, load);
        totals.excess.map_or(Ok(totals), |excess| Err(excess.error()))
    }

    pub(super) fn check_load(&self, load: Load) -> Result<()> {
        load.validate()?;
        let has = |kind: &str| self.groups.iter().any(|group| group.kind.name() == kind);
        let is_armed = has("torpedo") || self.groups.iter().any(|group| armed(group).is_some());
        let starts_later = self
            .actions
            .iter()
            .any(|action| matches!(action.operation, Operation::SetRate(rate) if rate > 0.0));
        let has_source = || starts_later || Totals::of(self, load.bubbles(None)).sources > 0.0;
        let is_unasked = |count: Option<usize>| count.unwrap_or(0) == 0;
        let no_emitter =
            "must be 0 here: this scene has no emitter, wake or trail with a rate above 0";
        require(is_unasked(load.bubbles) || has_source(), "bubbles", no_emitter)?;
        let no_torpedo =
            "must be 0 here: this scene has no torpedoes, and no submarine with hardpoints";
        require(is_unasked(load.torpedoes) || is_armed, "torpedoes", no_torpedo)?;
        require(
            is_unasked(load.cameras) || has("camera"),
            "cameras",
            "must be 0 here: this scene has no camera",
        )
    }
}

pub(super) fn armed(group: &EntityGroup) -> Option<&Submarine> {
    let Template::Submarine(submarine, _) = &group.kind else { return None };
    (!submarine.hardpoints.is_empty() && group.count != Count::Exactly(0)).then_some(submarine)
}

/// The most bubbles that an emitter keeps alive, children included.
fn population(emitter: Option<&Emitter>) -> f64 {
    let Some(emitter) = emitter else { return 0.0 };
    let rate = f64::from(emitter.rate) + f64::from(emitter.per_metre) * LIKELY_SPEED;
    let births_within = |seconds: f32| {
        let seconds = f64::from(seconds);
        let windows = emitter.period.map_or(1.0, |period| (seconds / period).ceil());
        let is_always_on = emitter.prewarm && emitter.period.is_none();
        let duration = emitter.duration.filter(|_| !is_always_on).unwrap_or(f64::MAX);
        rate * seconds.min(windows * duration) + windows * emitter.burst as f64
    };
    let children =
        emitter.get_children().map(|(count, young)| count as f64 * births_within(young.lifetime));
    births_within(emitter.lifetime) + children.unwrap_or(0.0)
}

fn copies(scene: &Scene, load: Load) -> Vec<usize> {
    let written =
        |group: &EntityGroup| if let Count::Exactly(count) = group.count { count } else { 0 };
    let mut copies: Vec<usize> = scene.groups.iter().map(written).collect();
    let of_kind = |kind: &str| -> Vec<usize> {
        (0..scene.groups.len()).filter(|&index| scene.groups[index].kind.name() == kind).collect()
    };
    apportion(load.torpedoes, &of_kind("torpedo"), &mut copies);
    let cameras = apportion(load.cameras, &of_kind("camera"), &mut copies);
    for &index in &scene.order {
        let group = &scene.groups[index];
        if group.count == Count::Cameras {
            copies[index] = cameras;
        }
        if let (Some(link), Template::Body(_) | Template::Emitter(_) | Template::Field(_)) =
            (group.link, &group.kind)
        {
            let parents =
                link.copy.map_or(copies[link.group], |copy| usize::from(copy < copies[link.group]));
            copies[index] = copies[index].saturating_mul(parents);
        }
        if load.bubbles == Some(0) && matches!(group.kind, Template::Emitter(_)) {
            copies[index] = 0;
        }
    }
    copies
}

/// Divides a `held` total among some groups in proportion to their counts, and returns the total.
fn apportion(held: Option<usize>, groups: &[usize], copies: &mut [usize]) -> usize {
    let written = groups.iter().fold(0_usize, |sum, &group| sum.saturating_add(copies[group]));
    let Some(held) = held else { return written };
    let weight = |count: usize| if written == 0 { 1 } else { count as u128 };
    let whole: u128 = groups.iter().map(|&group| weight(copies[group])).sum();
    let mut passed = 0;
    let mut given = 0;
    for &group in groups {
        passed += weight(copies[group]);
        // Rounding up favours the first, so a scene's main camera is the last to go.
        let due = (passed * held as u128).div_ceil(whole) as usize;
        copies[group] = due - std::mem::replace(&mut given, due);
    }
    given
}
