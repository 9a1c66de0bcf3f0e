//! The water's velocity as bubbles feel it: a current, and turbulence that is sampled on a tick.
//!
//! The ticks fall at fixed times, so a path does not depend on the steps. Each page has one of
//! sixteen phases, so that each step brings an equal part of the pages up to date.

use std::collections::VecDeque;

use glam::{DVec3, Vec3};

use super::turbulence::{Eddies, PEAK, Turbulence};
use crate::definition::Water;

pub(crate) const PHASES: u8 = 16;
/// In seconds. Powers of two, so that every tick falls on an exact time.
const LONGEST_TICK: f64 = 1.0 / 8.0;
const SHORTEST_TICK: f64 = 1.0 / 64.0;
/// The tick is shortened until the water crosses no more than this fraction of an eddy in one tick.
const FRACTION_OF_AN_EDDY: f64 = 1.0 / 40.0;
/// The eddies change slowly, so they are computed for only this many instants a second.
const INSTANTS_A_SECOND: f64 = 128.0;

/// What a flow is made from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct FlowSettings {
    pub current: Vec3,
    pub turbulence: Turbulence,
}

impl FlowSettings {
    pub fn of(water: &Water, seed: u64, origin: DVec3) -> Self {
        let turbulence = match water.turbulence {
            0.0 => Turbulence::default(),
            speed => Turbulence { speed, eddy_size: water.eddy_size, seed, origin },
        };
        Self { current: water.current, turbulence }
    }
}

#[derive(Default)]
pub(crate) struct Flow {
    settings: FlowSettings,
    /// In seconds.
    tick: f64,
    /// The eddies of the ticks that overlap the last step, from the instant numbered `first`.
    /// Working them out for each page would cost more than moving a small one.
    eddies: VecDeque<Eddies>,
    first: i64,
}

impl Clone for Flow {
    fn clone(&self) -> Self {
        Self { eddies: self.eddies.clone(), ..*self }
    }

    /// Reuses the memory, so that a snapshot that is filled again does not allocate.
    fn clone_from(&mut self, other: &Self) {
        self.eddies.clone_from(&other.eddies);
        *self = Self { eddies: std::mem::take(&mut self.eddies), ..*other };
    }
}

/// A span of time over which the turbulence's push on a bubble is constant.
#[derive(Clone, Copy)]
pub(crate) struct Tick<'a> {
    pub end: f64,
    /// The eddies in the middle of the tick.
    pub eddies: &'a Eddies,
}

impl Flow {
    pub fn settings(&self) -> FlowSettings {
        self.settings
    }

    /// Changes the settings. Call [`cover`](Self::cover) next.
    pub fn set(&mut self, settings: FlowSettings) {
        let Turbulence { speed, eddy_size, .. } = settings.turbulence;
        self.settings = settings;
        self.tick = LONGEST_TICK;
        while self.tick > SHORTEST_TICK
            && self.tick * f64::from(speed) > FRACTION_OF_AN_EDDY * f64::from(eddy_size)
        {
            self.tick /= 2.0;
        }
        self.eddies.clear();
    }

    #[inline(always)]
    pub fn is_turbulent(&self) -> bool {
        self.settings.turbulence.speed > 0.0
    }

    #[inline(always)]
    pub fn current(&self) -> Vec3 {
        self.settings.current
    }

    /// The most that turbulence adds to any part of the current.
    #[inline(always)]
    pub fn strongest_gust(&self) -> f32 {
        PEAK * self.settings.turbulence.speed
    }

    /// Works out the eddies of every tick that overlaps a step.
    pub fn cover(&mut self, start: f64, end: f64) {
        if !self.is_turbulent() {
            return;
        }
        let first = instant(start - self.tick);
        let last = instant(end + self.tick);
        let stale = usize::try_from(first - self.first).unwrap_or(usize::MAX);
        self.eddies.drain(..stale.min(self.eddies.len()));
        self.first = first;
        let missing = first + self.eddies.len() as i64..=last;
        let turbulence = self.settings.turbulence;
        self.eddies.extend(missing.map(|number| turbulence.at(number as f64 / INSTANTS_A_SECOND)));
    }

    /// The tick of this phase that `time` falls in; `None` in water with no turbulence.
    #[inline(always)]
    pub fn tick_at(&self, time: f64, phase: u8) -> Option<Tick<'_>> {
        if !self.is_turbulent() {
            return None;
        }
        let offset = f64::from(phase) / f64::from(PHASES);
        let begun = (time / self.tick + (1.0 - offset)) as i64;
        let end = (begun as f64 + offset) * self.tick;
        let index = (instant(end - self.tick / 2.0) - self.first).max(0) as usize;
        Some(Tick { end, eddies: self.eddies.get(index).or(self.eddies.back())? })
    }
}

#[inline(always)]
fn instant(time: f64) -> i64 {
    (time * INSTANTS_A_SECOND + 0.5) as i64
}
