//! One bubble's free motion, and how a wall changes it.

use crate::bubble::motion::{Kinematics, Propagator};
use crate::lanes::V3;

/// A wall where a bubble meets it, as it is at the end of the interval.
#[derive(Clone, Copy)]
pub(super) struct WallPlane {
    /// A point that is `skin` in front of the wall.
    pub point: V3<f32>,
    pub normal: V3<f32>,
    pub skin: f32,
    pub velocity: V3<f32>,
}

impl WallPlane {
    /// How far in front of the plane a point is, `left` seconds before the end.
    pub fn gap(&self, position: V3<f32>, left: f32) -> f32 {
        self.normal.dot(position - self.point + self.velocity * left)
    }

    /// How fast something moves away from the wall.
    pub fn parting_speed(&self, velocity: V3<f32>) -> f32 {
        self.normal.dot(velocity - self.velocity)
    }
}

/// A bubble's motion for the rest of an interval, if it meets nothing.
#[derive(Clone, Copy)]
pub(crate) struct Flight {
    pub start: Kinematics<f32>,
    /// The acceleration of the bubble at rest.
    pub push: V3<f32>,
    pub damping: f32,
    pub duration: f32,
}

impl Flight {
    pub(super) fn at(&self, time: f32) -> Kinematics<f32> {
        Propagator::new(self.damping, time).apply(self.start, self.push)
    }

    pub(super) fn end(&self) -> Kinematics<f32> {
        self.at(self.duration)
    }

    /// When the bubble comes to a wall, if it ends behind that.
    fn time_of_impact(&self, wall: &WallPlane) -> Option<f32> {
        let end = self.end();
        let first_gap = wall.gap(self.start.position, self.duration).max(0.0);
        let last_gap = wall.gap(end.position, 0.0);
        if last_gap >= 0.0 {
            return None;
        }
        // The gap as a parabola in the fraction of the flight, which is exact with no damping.
        let curve = 0.5 * self.duration * wall.normal.dot(end.velocity - self.start.velocity);
        let slope = last_gap - first_gap - curve;
        let root = (slope * slope - 4.0 * curve * first_gap).max(0.0).sqrt();
        let fraction = match slope <= 0.0 {
            true => 2.0 * first_gap / (root - slope).max(1e-30),
            false => (slope + root) / (-2.0 * curve).max(1e-30),
        };
        let mut time = fraction.min(1.0) * self.duration;
        if self.damping > 0.0 {
            for _ in 0..3 {
                let state = self.at(time);
                let closing = -wall.parting_speed(state.velocity);
                if closing > 1e-6 {
                    time += wall.gap(state.position, self.duration - time) / closing;
                    time = time.max(0.0).min(self.duration);
                }
            }
        }
        Some(time)
    }

    /// Goes on to a wall and bounces off it, and tells whether the bubble was fast enough to.
    ///
    /// The rest of the flight starts from a state of the old one with a part of its velocity reversed, so
    /// whatever the error in the instant, no energy is added.
    pub(super) fn bounce(&mut self, wall: &WallPlane, restitution: f32) -> bool {
        let Some(time) = self.time_of_impact(wall) else { return false };
        let Kinematics { position, velocity } = self.at(time);
        let closing = -wall.parting_speed(velocity);
        // A fall through the skin alone must not keep a bubble hopping.
        let pull = -wall.normal.dot(self.push - wall.velocity * self.damping);
        if closing <= 0.0 || closing * closing <= 4.0 * pull * wall.skin {
            return false;
        }
        let velocity = velocity + wall.normal * ((1.0 + restitution) * closing);
        self.start = Kinematics { position, velocity };
        self.duration -= time;
        true
    }

    /// Makes the rest of the flight a slide along a wall.
    pub(super) fn lie_on(&mut self, wall: &WallPlane) {
        let Kinematics { position, velocity } = &mut self.start;
        *position = *position - wall.normal * wall.gap(*position, self.duration);
        *velocity = *velocity - wall.normal * wall.parting_speed(*velocity);
        self.push =
            self.push - wall.normal * wall.normal.dot(self.push - wall.velocity * self.damping);
    }
}
