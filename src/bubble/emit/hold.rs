//! Scaling every emitter's rate to keep a set number of bubbles alive.
//!
//! The scale assumes the lifetimes that emitters state, which are upper limits. Early deaths, at
//! the surface or on a solid, are measured. So a wrong estimate gives too few bubbles for one step,
//! and never too many.

/// The fraction by which explosions may lift the population over its target.
const HEADROOM: f64 = 0.01;
/// A step that ends short of the target by more than this fraction repeats its births.
const TOLERANCE: f64 = 0.01;
/// The pops of one step are expected again in the next, up to this fraction of the population,
/// which bounds the overshoot. Further pops are replaced after they have happened.
const MOST_POPS_EXPECTED: f64 = 0.015;
/// One repeat of a step's births is at most this many times as large.
const LARGEST_REPEAT: f64 = 32.0;
/// The seconds over which early deaths are remembered.
const MEMORY: f64 = 1.0;

/// What all emitters would give at their own rates, if every bubble reached its lifetime.
#[derive(Clone, Copy, Default)]
pub(crate) struct Demand {
    /// Births a second.
    pub rate: f64,
    /// The bubbles alive at steady state.
    pub population: f64,
    /// The births of this step that are still alive at its end.
    pub survivors: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct HeldCount {
    pub population: usize,
    /// The surviving births that this step asks of the emitters, and the population that it aims
    /// at.
    pub asked: f64,
    pub goal: f64,
    /// The bubbles that died early in the last step, and that step's duration.
    pub last_popped: f64,
    pub last_duration: f64,
    /// Exponentially decaying sums of early deaths, and of the seconds that bubbles have lived.
    pub popped: f64,
    pub exposure: f64,
}

crate::state::state!(HeldCount { population, last_popped, last_duration, popped, exposure }
    unhashed { asked, goal });

impl HeldCount {
    pub fn at(self, population: usize) -> Self {
        Self { population, ..self }
    }

    /// The factor on all rates for this step. `alive` does not include the `aged` bubbles, which
    /// reach their lifetime in it.
    pub fn scale(&mut self, alive: usize, aged: usize, demand: Demand, duration: f64) -> f64 {
        self.asked = 0.0;
        self.goal = 0.0;
        if self.population == 0 || demand.survivors < 1e-30 {
            return 0.0;
        }
        let target = self.population as f64;
        let pops = self.last_popped * (duration / self.last_duration.max(1e-9)).min(1.0);
        let pops = pops.min(alive as f64).min(MOST_POPS_EXPECTED * target);
        let deaths = aged as f64 + pops;
        let left = alive as f64 - pops;

        // The births that sustain the target: `least` is a lower bound, and `steady` the estimate.
        let least = target * demand.survivors / demand.population;
        let steady = least.max(target * duration * self.popped / self.exposure.max(1.0));
        self.asked = if left > 1.05 * target {
            // While a surplus dies away, emitters keep a low rate so that wakes thin and do not
            // break off.
            least
        } else {
            (target - left).max(0.7 * deaths.min(least)).min(deaths + steady)
        };
        self.goal = target.min(left + self.asked);
        (self.asked / demand.survivors).min(1e15 / (demand.rate * duration))
    }

    /// The factor with which to repeat the emitters' births, if the step has ended short of its
    /// goal. `survivors` is how many of them survived the last time.
    pub fn repeat(&self, alive: usize, survivors: f64) -> Option<f64> {
        let shortfall = self.goal - alive as f64;
        let is_short = shortfall > (TOLERANCE * self.population as f64).max(2.0);
        is_short.then(|| (shortfall / survivors.max(1.0)).min(LARGEST_REPEAT))
    }

    /// The survivors that the emitters were asked for.
    pub fn asked(&self) -> f64 {
        self.asked
    }

    /// Records a step's deaths: `popped` bubbles died early, and `parents` reached their lifetime
    /// too late in the step to be known when the rates were set.
    pub fn measure(&mut self, alive: usize, popped: usize, parents: usize, duration: f64) {
        self.last_popped = (popped + parents) as f64;
        self.last_duration = duration;
        let kept = MEMORY / (MEMORY + duration);
        self.popped = kept * self.popped + popped as f64;
        self.exposure = kept * self.exposure + (alive + popped) as f64 * duration;
    }

    /// How many children there is room for, after the emitters' own births.
    pub fn room(&self, alive: usize) -> u64 {
        (self.population as f64 * (1.0 + HEADROOM) - alive as f64) as u64
    }

    /// How many more bubbles a burst may add.
    pub fn headroom(&self, alive: usize) -> usize {
        let pops = self.last_popped.min(self.asked).min(HEADROOM * self.population as f64);
        (self.population as f64 * (1.0 + HEADROOM) - self.asked + pops - alive as f64) as usize
    }
}

impl std::ops::Add for Demand {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            rate: self.rate + other.rate,
            population: self.population + other.population,
            survivors: self.survivors + other.survivors,
        }
    }
}
