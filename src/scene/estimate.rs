//! What a scene would take to run.

use super::group::{Count, EntityGroup, Template};
use super::load::Load;
use super::plan::{Scene, TerrainPlan};
use super::totals::armed;
use crate::definition::Emitter;
use crate::error::Result;
use crate::limits::ROLLBACK_SECONDS;

impl Scene {
    /// About how many bubbles a load keeps alive, and how many bytes the whole simulation takes.
    /// It fails as [`Stage::new`](crate::Stage::new) would, but at once.
    pub fn estimate(&self, load: Load) -> Result<Estimate> {
        let totals = self.totals(load)?;
        let has_bubbles = totals.bubbles > 0.0;
        let lives = self
            .emitters()
            .filter(|emitter| !emitter.prewarm)
            .map(Emitter::max_lifetime_with_children);
        let longest = if has_bubbles { f64::from(lives.fold(0.0, f32::max)) } else { 0.0 };
        let windows = if has_bubbles { self.time_to_open_windows() } else { 0.0 };
        let filling =
            (1.25 * longest).max(if has_bubbles { self.time_to_retire_trails(load) } else { 0.0 });
        Ok(Estimate {
            bubbles: totals.bubbles as usize,
            bytes: (totals.bytes() as u64)
                .saturating_add(self.terrain.as_ref().map_or(0, TerrainPlan::bytes)),
            settling_time: self.time_to_fill_with_torpedoes(load) + windows + filling + 1.0,
        })
    }

    /// The seconds until every repeating emitter has started and been through a period.
    fn time_to_open_windows(&self) -> f64 {
        const LONGEST: f64 = 60.0;
        let lasting = self
            .emitters()
            .filter(|emitter| emitter.period.is_some() || emitter.duration.is_none());
        let times = lasting.map(|emitter| emitter.start + emitter.period.unwrap_or(0.0));
        times.fold(0.0, f64::max).min(LONGEST)
    }

    /// The trail of a torpedo that is replaced is kept for rollback, so those build up for this long.
    fn time_to_retire_trails(&self, load: Load) -> f64 {
        let is_held = load.or(self.load).torpedoes.is_some_and(|count| count > 0);
        let replaces =
            |group: &EntityGroup| matches!(&group.kind, Template::Torpedo(salvo) if salvo.replace);
        if is_held || self.groups.iter().any(replaces) { ROLLBACK_SECONDS } else { 0.0 }
    }

    /// How long autopilots take to have as many torpedoes in flight as they will keep up.
    fn time_to_fill_with_torpedoes(&self, load: Load) -> f64 {
        const LONGEST: f32 = 60.0;
        let is_held = load.or(self.load).torpedoes.is_some();
        let firing =
            self.groups.iter().filter_map(armed).filter(|submarine| {
                submarine.autopilot && submarine.fire_interval > 0.0 && !is_held
            });
        let times =
            firing.map(|submarine| 1.25 * submarine.fire_interval + submarine.torpedo.lifetime);
        times.fold(0.0, f32::max).min(LONGEST).into()
    }

    /// Every emitter, wake, trail and part of an effect that the scene could use.
    fn emitters(&self) -> impl Iterator<Item = &Emitter> {
        let groups = self.groups.iter().filter(|group| group.count != Count::Exactly(0));
        let pairs = groups.map(|group| match &group.kind {
            Template::Emitter(emitter) => [Some(&**emitter), None],
            Template::Submarine(submarine, _) => {
                [submarine.wake.as_ref(), submarine.torpedo.trail.as_ref()]
            }
            Template::Torpedo(salvo) => [salvo.torpedo.trail.as_ref(), None],
            Template::Body(_) | Template::Field(_) | Template::Camera(_) => [None, None],
        });
        pairs
            .flatten()
            .flatten()
            .chain(self.effects.iter().flat_map(|(_, effect)| &effect.emitters))
    }
}

/// What a scene is expected to come to under a load.
///
/// Needs the feature `scene`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// Bubbles alive.
    pub bubbles: usize,
    /// Memory, without any buffer of packed bubbles.
    pub bytes: u64,
    /// The seconds from the start until births and deaths balance.
    pub settling_time: f64,
}
