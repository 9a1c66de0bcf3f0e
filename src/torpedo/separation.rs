//! How hard a torpedo may be pushed off its hardpoint near the ground.

use glam::Vec3;

use super::guidance::aim_on_line;
use crate::definition::{Guidance, Torpedo};
use crate::lanes::{V3, sin_cos, turn_toward};
use crate::pose::Pose;

/// In metres: the room that is kept under a level shot.
const CLEARANCE: f32 = 0.2;
/// The step of a predicted flight in seconds, and the most steps.
const STEP: f32 = 0.05;
const MOST_STEPS: usize = 200;

/// A torpedo about to leave a hull.
pub(crate) struct Release<'a> {
    pub torpedo: &'a Torpedo,
    pub hull: Pose,
    /// The hardpoint in the hull's frame.
    pub hardpoint: &'a Pose,
    /// The hull's speed along its forward.
    pub speed: f32,
}

impl Release<'_> {
    /// The torpedo's `separation`, cut so that it does not sink onto the ground. `ground_at` gives the
    /// height of that under a place.
    pub fn separation(&self, ground_at: impl Fn(Vec3) -> f32) -> f32 {
        let Torpedo { separation, max_speed, guidance, .. } = *self.torpedo;
        let sink_rate = separation * self.hull.up.y;
        let drift_time = self.drift_time();
        let start = self.hull.transform_point(self.hardpoint.position);
        let stride = self.hull.forward * (max_speed * drift_time.min(10.0) / 12.0);
        let ground = (0..8_u8)
            .map(|index| ground_at(start + stride * f32::from(index)))
            .fold(f32::MIN, f32::max);
        let room = (start.y - ground - CLEARANCE).max(0.0);
        if sink_rate * drift_time <= room {
            return separation;
        }
        // This much is safe even if the torpedo never steers, and homing may correct it only gently.
        let mut safe = separation * (room / (sink_rate * drift_time));
        if guidance == Guidance::Line {
            let clears = |push: f32| self.depth_of_dip(push) * self.hull.up.y.abs() <= room;
            if clears(separation) {
                return separation;
            }
            let mut too_much = separation;
            for _ in 0..4 {
                let middle = 0.5 * (safe + too_much);
                *(if clears(middle) { &mut safe } else { &mut too_much }) = middle;
            }
        }
        safe
    }

    /// The seconds' worth of its push that an unsteered torpedo drifts. It keeps the push until it reaches
    /// its top speed, and then loses it at the rate of thrust over top speed.
    fn drift_time(&self) -> f32 {
        let Torpedo { thrust, max_speed, lifetime, .. } = *self.torpedo;
        ((2.0 * max_speed - self.speed.min(max_speed)) / thrust.max(1e-6)).min(lifetime)
    }

    /// How far a push takes the torpedo before its steering has stopped that, in the hull's frame.
    fn depth_of_dip(&self, push: f32) -> f32 {
        let Torpedo { thrust, max_speed, aim_ahead, turn_rate, steer_after, .. } = *self.torpedo;
        let limit = sin_cos((turn_rate * STEP).min(1.0));
        let mut position = V3::from(self.hardpoint.position);
        let mut forward = V3::from(self.hardpoint.forward);
        let mut velocity = V3::new(0.0, -push, -self.speed);
        for step in 0..MOST_STEPS {
            if step as f32 * STEP >= steer_after {
                let aim = aim_on_line(position, Vec3::NEG_Z.into(), aim_ahead);
                (forward, _) = turn_toward(forward, aim, self.hardpoint.up.into(), limit);
            }
            velocity = velocity + forward * (thrust * STEP);
            velocity = velocity * (max_speed / velocity.length().max(max_speed).max(1e-20));
            if velocity.y * push >= 0.0 {
                // A finer step would steer a little later, so the dip is taken as two steps' push deeper.
                return (position.y - self.hardpoint.position.y).abs() + 2.0 * STEP * push.abs();
            }
            position = position + velocity * STEP;
        }
        f32::MAX
    }
}
