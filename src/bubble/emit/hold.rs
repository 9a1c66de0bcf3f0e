//! Scaling every emitter's rate to keep a set number of bubbles alive.
//!
//! Only the lifetimes that emitters state are taken on trust, and those can only be too long. How
//! soon bubbles really end, at the surface or on a solid, is measured. So a wrong guess leaves the
//! water short for a step, and never floods it.

/// The share by which the bursts of hits may lift the population over its target.
const HEADROOM: f64 = 0.01;
/// A step that ends short by more than this share gives birth again to make it up.
const TOLERANCE: f64 = 0.01;
/// The pops of one step are expected again in the next, up to this share: all that they can be
/// wrong by. Any more are made up after they have happened.
const MOST_POPS_EXPECTED: f64 = 0.015;
/// One repeat of a step's births is at most this many times as large.
const LARGEST_REPEAT: f64 = 32.0;
/// The seconds over which early deaths are remembered.
const MEMORY: f64 = 1.0;

/// What all emitters would give at their own rates, if every bubble reached its lifetime.
#[derive(Clone, Copy, Default)]
pub(crate) struct Demand {
    /// SpawnInput a second.
    pub rate: f64,
    /// At steady state.
    pub population: f64,
    /// Of this step's births, at the end of it.
    pub survivors: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct HeldCount {
    pub population: usize,
    /// The survivors that this step asked of the emitters, and the population that it aims at.
    pub asked: f64,
    pub goal: f64,
    /// The bubbles that ended early in the last step, and its length.
    pub last_popped: f64,
    pub last_duration: f64,
    /// Fading sums of early deaths, and of the seconds that bubbles have lived.
    pub popped: f64,
    pub exposure: f64,
}

crate::state::state!(HeldCount { population, last_popped, last_duration, popped, exposure }
    unhashed { asked, goal });

impl HeldCount {
    pub fn at(self, population: usize) -> Self {
        Self { population, ..self }
    }

    /// The factor on all rates for this step. `alive` is after `aged` have reached their lifetime.
    pub fn scale(&mut self, alive: usize, aged: usize, demand: Demand, duration: f64) -> f64 {
        (self.asked, self.goal) = (0.0, 0.0);
        if self.population == 0 || demand.survivors < 1e-30 {
            return 0.0;
        }
        let target = self.population as f64;
        let pops = self.last_popped * (duration / self.last_duration.max(1e-9)).min(1.0);
        let pops = pops.min(alive as f64).min(MOST_POPS_EXPECTED * target);
        let (deaths, left) = (aged as f64 + pops, alive as f64 - pops);

        // The births that would keep up the target: surely no fewer than `least`, likely `steady`.
        let least = target * demand.survivors / demand.population;
        let steady = least.max(target * duration * self.popped / self.exposure.max(1.0));
        self.asked = if left > 1.05 * target {
            // Wakes thin evenly, and do not break off, while a surplus dies away.
            least
        } else {
            (target - left).max(0.7 * deaths.min(least)).min(deaths + steady)
        };
        self.goal = target.min(left + self.asked);
        (self.asked / demand.survivors).min(1e15 / (demand.rate * duration))
    }

    /// How many times over to repeat the emitters' births, if the step has ended short.
    /// `survivors` is how many they came to the last time.
    pub fn repeat(&self, alive: usize, survivors: f64) -> Option<f64> {
        let shortfall = self.goal - alive as f64;
        let is_short = shortfall > (TOLERANCE * self.population as f64).max(2.0);
        is_short.then(|| (shortfall / survivors.max(1.0)).min(LARGEST_REPEAT))
    }

    /// The survivors that the emitters were asked for.
    pub fn asked(&self) -> f64 {
        self.asked
    }

    /// Takes note of a step in which `popped` ended before their lifetime, and `parents` at it, but
    /// too late to be known when the rates were set.
    pub fn measure(&mut self, alive: usize, popped: usize, parents: usize, duration: f64) {
        (self.last_popped, self.last_duration) = ((popped + parents) as f64, duration);
        let kept = MEMORY / (MEMORY + duration);
        self.popped = kept * self.popped + popped as f64;
        self.exposure = kept * self.exposure + (alive + popped) as f64 * duration;
    }

    /// How many more bubbles there is room for, once the emitters' own have been born.
    pub fn room(&self, alive: usize) -> u64 {
        (self.population as f64 * (1.0 + HEADROOM) - alive as f64) as u64
    }

    /// How many more bubbles a burst may add.
    pub fn headroom(&self, alive: usize) -> usize {
        let pops = self.last_popped.min(self.asked).min(HEADROOM * self.population as f64);
        (self.population as f64 * (1.0 + HEADROOM) - self.asked + pops - alive as f64) as usize
    }
}
