//! An orbit that the player holds. The law smooths its yaw, pitch and range here, and the kernel then
//! follows the target with the offset that they give.

use std::f32::consts::FRAC_PI_2;

use glam::Vec3;

use super::Cameras;
use super::law::{self, StepRange};
use super::settings::SettingColumns;
use super::view::{levelled, place_in_orbit, wrapped};
use crate::lanes::{Frame, Group, V3, sin_cos};
use crate::state::state;

/// Each vector is a yaw, a pitch and a range.
#[derive(Clone, Copy)]
pub(super) struct ManualOrbit {
    pub goal: Vec3,
    /// The present values less the goal.
    pub lag: Vec3,
    pub velocity: Vec3,
    /// Whether the goal has been set since the last step.
    pub is_new: bool,
    /// While the game is paused, how far the camera was from its goal as the pause began. Keeping that
    /// lets it come back from being stopped by the ground.
    pub paused_offset: Option<Vec3>,
}

state!(ManualOrbit { goal, lag, velocity, is_new, paused_offset });

/// The yaw, pitch and range of an offset.
fn angles_of(offset: Vec3) -> Vec3 {
    let level = V3::from(offset.with_y(0.0)).length();
    Vec3::new(
        libm::atan2f(offset.x, offset.z),
        libm::atan2f(offset.y, level),
        V3::from(offset).length(),
    )
}

impl ManualOrbit {
    /// The offset from the target, and the level frame that looks back along it.
    fn arm(&self) -> (Vec3, Frame<f32>) {
        let [yaw, pitch, range] = (self.goal + self.lag).into();
        let (yaw_sin, yaw_cos) = sin_cos(yaw);
        let (sin, cos) = sin_cos(pitch.clamp(-FRAC_PI_2, FRAC_PI_2));
        let outward = V3::new(cos * yaw_sin, sin, cos * yaw_cos);
        let up = V3::new(-sin * yaw_sin, cos, -sin * yaw_cos);
        ((outward * range.max(0.0)).into(), Frame { forward: -outward, up })
    }

    /// Yaw changes by the shorter way, so the caller may wrap it or not.
    fn set_goal(&mut self, goal: Vec3) {
        let change = goal - self.goal;
        self.lag -= change.with_x(wrapped(change.x));
        self.goal = goal.with_x(wrapped(goal.x));
    }

    fn advance(&mut self, settings: &mut SettingColumns, h: f32) {
        law::prepare(Group::single(0), settings, h, StepRange { shortest: h, longest: h });
        let gains = &settings.gains;
        let to_goal = -self.lag;
        let turn = Vec3::X * (settings.orbit_rate.0[0] * h);
        let moved = to_goal * gains.q.0[0] + self.velocity * gains.s.0[0] + turn * gains.r.0[0];
        let velocity =
            to_goal * gains.vd.0[0] + self.velocity * gains.vv.0[0] + turn * gains.vm.0[0];
        self.velocity = V3::from(velocity).flushed().into();
        self.lag = V3::from(self.lag + moved - turn).flushed().into();
        self.goal.x = wrapped(self.goal.x + turn.x);
    }
}

impl Cameras {
    /// The yaw, pitch and range of an orbit camera's goal.
    pub fn orbit(&self, slot: usize) -> Vec3 {
        let (block, lane) = self.store.lane(slot);
        let own = || {
            let pitch = angles_of(self.place_in_own_orbit(slot)).y;
            Vec3::new(block.orbit_angle.0[lane], pitch, self.store.hot[slot].settings.range)
        };
        self.store.cold[slot].orbit.as_ref().map_or_else(own, |orbit| orbit.goal)
    }

    fn place_in_own_orbit(&self, slot: usize) -> Vec3 {
        let (block, lane) = self.store.lane(slot);
        let settings = &self.store.hot[slot].settings;
        place_in_orbit(block.orbit_angle.0[lane], settings.range, settings.rise).into()
    }

    /// Gives an orbit camera a goal of this yaw, pitch and range. It moves on from where it is.
    pub fn set_orbit(&mut self, slot: usize, goal: Vec3) {
        if self.store.cold[slot].orbit.is_none() {
            let own_place = self.place_in_own_orbit(slot);
            let (block, lane) = self.store.lane_mut(slot);
            let position = block.law_pose_mut(lane).position.get(lane);
            let offset = position - (block.goal.get(lane) - own_place);
            block.goal.set(lane, position);
            block.offset.set(lane, offset);
            let orbit = ManualOrbit {
                goal: angles_of(offset),
                lag: Vec3::ZERO,
                velocity: Vec3::ZERO,
                is_new: true,
                paused_offset: None,
            };
            self.store.cold[slot].orbit = Some(Box::new(orbit));
            self.update_mode(slot);
        }
        if let Some(orbit) = &mut self.store.cold[slot].orbit {
            orbit.set_goal(goal);
            orbit.is_new = true;
        }
    }

    /// Lets a camera orbit by itself again, from the yaw that it has. It tells whether the player held it.
    pub fn release_orbit(&mut self, slot: usize) -> bool {
        let Some(orbit) = self.store.cold[slot].orbit.take() else { return false };
        let (block, lane) = self.store.lane_mut(slot);
        block.orbit_angle.0[lane] = orbit.goal.x;
        self.update_mode(slot);
        true
    }

    /// Puts a held orbit on its goal.
    pub(super) fn stop_orbit(&mut self, slot: usize) {
        let Some(orbit) = &mut self.store.cold[slot].orbit else { return };
        **orbit =
            ManualOrbit { lag: Vec3::ZERO, velocity: Vec3::ZERO, paused_offset: None, ..**orbit };
        let (offset, _) = orbit.arm();
        let (block, lane) = self.store.lane_mut(slot);
        block.offset.set(lane, offset);
    }

    /// Swings a held orbit through a step of `h` seconds. The camera and its goal both move with the arm,
    /// so the kernel's law sees only the target's move. A step of no duration goes to a new goal at once.
    pub(super) fn advance_orbit(&mut self, slot: usize, h: f32) {
        let Some(mut orbit) = self.store.cold[slot].orbit.as_deref().copied() else { return };
        let settings = &mut SettingColumns::single(0, &self.store.hot[slot].settings);
        let (block, lane) = self.store.lane_mut(slot);
        let mut from_goal = block.direction.law_pose.position.get(lane) - block.goal.get(lane);
        if h > 0.0 {
            orbit.advance(settings, h);
            orbit.paused_offset = None;
        } else if orbit.is_new {
            orbit.lag = Vec3::ZERO;
            orbit.velocity = Vec3::ZERO;
            from_goal = *orbit.paused_offset.get_or_insert(from_goal);
        } else {
            return;
        }
        orbit.is_new = false;
        let (offset, frame) = orbit.arm();
        block.goal.translate(lane, offset - block.offset.get(lane));
        block.offset.set(lane, offset);
        let position = block.goal.get(lane) + from_goal;
        let law_pose = &mut block.direction.law_pose;
        // The frame swings too, or the limit on rolling would tilt the horizon in a fast turn.
        let swung =
            V3::from(block.direction.focus.get(lane) - position).normalize_or(1e-4, frame.forward);
        let frame = levelled(frame.facing(swung));
        law_pose.position.set(lane, position);
        law_pose.store_frame(Group::single(lane), frame);
        self.store.cold[slot].orbit.iter_mut().for_each(|stored| **stored = orbit);
    }
}
