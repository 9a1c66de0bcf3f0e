//! The laws that tell a torpedo which way to point.

use crate::lanes::{Float, V3};

/// The vector to the point of a sighting line that is `aim_ahead` further on. `offset` is the torpedo's
/// position from the line's origin.
#[inline(always)]
pub(super) fn aim_on_line<F: Float>(offset: V3<F>, line: V3<F>, aim_ahead: F) -> V3<F> {
    line * (aim_ahead + offset.dot(line)) - offset
}

/// A torpedo, and the target that it homes on.
pub(super) struct Pursuit<F> {
    /// From the torpedo to the target.
    pub offset: V3<F>,
    pub target_velocity: V3<F>,
    pub velocity: V3<F>,
    pub forward: V3<F>,
    pub thrust: F,
    pub max_speed: F,
    pub per_thrust: F,
    pub per_max_speed: F,
}

impl<F: Float> Pursuit<F> {
    /// The direction in which steady thrust would meet the target, and a better estimate of when, in
    /// seconds.
    ///
    /// The torpedo speeds up freely until it reaches its top speed, and from then on that limit acts as a
    /// drag. So after a time t, its velocity has carried it `drift` times that velocity, and its thrust has
    /// moved it `reach` in any direction that it likes. It meets the target when the gap that the drift
    /// leaves equals the reach. Each call takes one Newton step toward that time.
    #[inline(always)]
    pub fn aim(&self, time_to_go: F) -> (V3<F>, F) {
        let Self { offset, target_velocity, velocity, thrust, max_speed, .. } = *self;
        let along = velocity.dot(self.forward);
        let across_squared = velocity.length_squared() - along * along;
        let top_along = (max_speed * max_speed - across_squared).at_least(0.0).sqrt();
        let free = ((top_along - along) * self.per_thrust).at_least(0.0).min(time_to_go);
        let limited = time_to_go - free;
        let drag = thrust * self.per_max_speed * (top_along * self.per_max_speed);

        // Padé approximants of the decay of the velocity, and of its first two integrals.
        let z = drag * limited;
        let scale = (z * (z * (1.0 / 6.0) + 2.0 / 3.0) + 1.0).recip();
        let decay = (z * (-1.0 / 3.0) + 1.0) * scale;
        let first_integral = limited * ((z * (1.0 / 6.0) + 1.0) * scale);
        let second_integral = limited * limited * ((z * (1.0 / 6.0) + 0.5) * scale);
        let drift = free + first_integral;
        let reach = thrust * (free * (free * 0.5 + first_integral) + second_integral);

        let gap = offset + target_velocity * time_to_go - velocity * drift;
        let gap_rate = target_velocity - velocity * decay;
        let distance = gap.length();
        // The closing speed, times the distance. Its floor keeps the step bounded where the gap is opening.
        let closing = (thrust * (free * decay + first_integral) * distance - gap.dot(gap_rate))
            .max((max_speed * 0.25 + 1e-3) * distance);
        let change = (distance - reach) * (distance / closing.at_least(1e-10));
        let change = change.max(time_to_go * -0.5).at_most(1e6);
        (gap + gap_rate * change, time_to_go + change)
    }
}
