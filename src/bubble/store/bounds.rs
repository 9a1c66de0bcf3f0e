//! Where a page's bubbles can be at some time, worked out without reading any of them.

use glam::Vec3;

use crate::bubble::motion::Propagator;
use crate::bubble::style::{Style, StyleDetails, row};
use crate::bubble::water::flow::Flow;
use crate::lanes::Aabb;

/// A bound on the rounding of a kernel's sums, as a fraction of their terms.
const ROUNDING: f32 = 4e-6;

/// The ranges of what a page stores, and of the motions of its styles.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StateBounds {
    pub positions: Aabb,
    pub velocities: Aabb,
    pub accelerations: Aabb,
    pub least_damping: f32,
    pub most_damping: f32,
}

impl Default for StateBounds {
    fn default() -> Self {
        let (positions, velocities, accelerations) = Default::default();
        Self { positions, velocities, accelerations, least_damping: f32::MAX, most_damping: 0.0 }
    }
}

impl StateBounds {
    #[inline(always)]
    pub fn include(&mut self, style: &Style, details: &StyleDetails) {
        let [x, y, z, damping] = style.rows[row::MOTION];
        self.accelerations = self.accelerations.union(Aabb::point(Vec3::new(x, y, z)));
        if style.has_own_rise
            && let Some(sizes) = details.rise
        {
            for speed in sizes.extremes() {
                self.accelerations =
                    self.accelerations.union(Aabb::point(Vec3::Y * (damping * speed)));
            }
        }
        self.least_damping = self.least_damping.min(damping);
        self.most_damping = self.most_damping.max(damping);
    }

    /// A box that holds every bubble that has moved for `shortest` to `longest` seconds from its
    /// stored state.
    ///
    /// A position is `x + v first + b second`. Both coefficients grow with time and shrink with
    /// damping, so their ranges come from the two corners. A push that varies within its range
    /// cannot take a bubble further than one that stays at the edge of it.
    #[inline(always)]
    pub fn reach(&self, flow: &Flow, shortest: f32, longest: f32) -> Aabb {
        let least = match shortest > 0.0 {
            true => Propagator::new(self.most_damping, shortest),
            false => Propagator::backward(-shortest),
        };
        let most = Propagator::new(self.least_damping, longest.max(0.0));
        let water = Aabb::around(flow.current(), Vec3::splat(flow.strongest_gust()));
        let pushes = self.accelerations.plus(water.times(self.least_damping, self.most_damping));
        let thrown = self.velocities.times(least.first, most.first);
        let pushed = pushes.times(least.second, most.second);
        let size = self.positions.magnitude() + thrown.magnitude() + pushed.magnitude();
        self.positions.plus(thrown).plus(pushed).grown(size * ROUNDING)
    }
}
