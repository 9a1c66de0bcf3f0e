//! Scaling every emitter's rate to keep a set number of bubbles alive.

/// The share by which the bursts of hits may lift the population over its mark.
const HEADROOM: f64 = 0.01;

#[derive(Clone, Copy, Debug)]
pub(super) struct Hold {
    pub population: usize,
    /// The count of expired bubbles at the last step.
    pub expired: u64,
    /// The births asked of the emitters in this step.
    pub births: f64,
}

impl Hold {
    /// The factor on all rates for this step, once its deaths are known.
    ///
    /// A fixed factor would do for plain emitters, but not where torpedoes come and go or bubbles
    /// pop at the surface, so each step makes up the last one's shortfall.
    pub fn scale(&mut self, alive: usize, expired: u64, demand: (f64, f64), duration: f64) -> f64 {
        let deaths = (expired - std::mem::replace(&mut self.expired, expired)) as f64;
        let (rate, natural_population) = demand;
        self.births = 0.0;
        if self.population == 0 || natural_population * duration < 1e-30 {
            return 0.0;
        }
        let (mark, alive) = (self.population as f64, alive as f64);
        let mean_life = natural_population / rate;
        let steady = mark * duration / mean_life;
        let births = if duration >= mean_life {
            steady
        } else if alive > 1.05 * mark {
            // Wakes thin, and do not break off, while a surplus dies away.
            0.5 * steady
        } else {
            (mark - alive).clamp(0.7 * deaths.min(steady), deaths + steady)
        };
        self.births = births.min(1e12);
        self.births / (rate * duration)
    }

    /// How many more bubbles a burst may add.
    pub fn headroom(&self, alive: usize) -> usize {
        (self.population as f64 * (1.0 + HEADROOM) - self.births - alive as f64) as usize
    }
}
