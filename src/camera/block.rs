//! The layout of cameras in lanes. Views and laws are flags and coefficients, so any mix shares a
//! block.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::definition::{Camera, Follow, Integrator, OffsetSpace, View};
use crate::lanes::{Column, Column3, Float};
use crate::state::columns;
use crate::store::PoseColumns;

/// The bits of [`CameraBlock::mode`].
pub(super) mod mode {
    /// The goal's offset, or the look-at offset, is in world axes.
    pub const WORLD_OFFSET: u32 = 1 << 0;
    pub const WORLD_LOOK_AT: u32 = 1 << 1;
    /// The offset is the goal itself.
    pub const ANCHORED: u32 = 1 << 2;
    pub const ORBITS: u32 = 1 << 3;
    /// The camera faces as its target does.
    pub const RIDES: u32 = 1 << 4;
    pub const LOOKS_DOWN: u32 = 1 << 5;
    pub const WITH_HEADING: u32 = 1 << 6;
    /// The camera's up comes from the world, not from its target.
    pub const LEVEL: u32 = 1 << 7;
    pub const RIGID: u32 = 1 << 8;
    pub const LERP: u32 = 1 << 9;
    /// With Euler steps, the camera stops dead near its goal.
    pub const DAMPED: u32 = 1 << 10;
    pub const EULER: u32 = 1 << 11;
    pub const BOUNDED: u32 = 1 << 12;
    /// The camera is *directed*: it uses the columns of [`Direction`].
    pub const DIRECTED: u32 = 1 << 13;
    /// Always set, so that the column's bits are normal floats, which are fast.
    pub const NORMAL: u32 = 1 << 30;
}

/// A step of any exact law is `x += q d + s v + r m` and `v = vd d + vv v + vm m`, where `d` is the
/// vector to the old goal and `m` is the goal's move.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Gains {
    pub q: Column,
    pub s: Column,
    pub r: Column,
    pub vd: Column,
    pub vv: Column,
    pub vm: Column,
    /// How many Euler steps to take instead; 0 for the exact law.
    pub euler_steps: Column,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Orbit {
    pub angle: Column,
    pub rate: Column,
    pub range: Column,
    pub rise: Column,
}

/// The columns that most cameras need come first, so that the rest stay out of the cache.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CameraBlock {
    pub pose: PoseColumns,
    /// The pose as the last step began.
    pub last_pose: PoseColumns,
    pub velocity: Column3,
    pub goal: Column3,
    pub offset: Column3,
    pub look_at: Column3,
    pub mode: Column,
    /// 1 while the camera is still rolling toward its up, else 0.
    pub rolling: Column,
    /// The gains for the duration of the last step.
    pub gains: Gains,
    /// The spring's stiffness and damping over its mass. For the lerp law, the damping is the rate.
    pub stiffness: Column,
    pub damping: Column,
    pub orbit: Orbit,
    pub bounds: [Column3; 2],
    pub direction: Direction,
}

columns!(Orbit { angle, rate, range, rise });
columns!(CameraBlock { pose, velocity, goal, offset, look_at, mode, rolling, stiffness, damping,
        orbit, bounds, direction }
    unhashed { last_pose, gains });

impl CameraBlock {
    /// Writes a camera's settings, and keeps its motion. `anchor` is where the fixed view stays.
    pub(super) fn configure(
        &mut self,
        lane: usize,
        camera: &Camera,
        anchor: Vec3,
        is_blending: bool,
    ) {
        use mode::*;
        let is_directed = is_blending || camera.is_directed();
        self.direct(lane, is_directed.then_some(camera));
        let (view, offset) = match camera.view {
            View::Chase => (0, camera.offset.unwrap_or(Vec3::new(0.0, 2.0, 8.0))),
            View::Fixed => (ANCHORED | LEVEL, anchor),
            View::FirstPerson => (RIDES, Vec3::ZERO),
            View::Trail => (RIDES, camera.offset.unwrap_or_default()),
            View::Plan => (LOOKS_DOWN | WORLD_OFFSET | LEVEL, Vec3::Y * camera.height),
            View::Orbit => (ORBITS | LEVEL, Vec3::ZERO),
        };
        let (law, stiffness, damping) = match camera.follow {
            Follow::Rigid => (RIGID, 0.0, 0.0),
            Follow::Lerp => (LERP, 0.0, camera.rate),
            Follow::Damped => (DAMPED, camera.rate * camera.rate / 4.0, camera.rate),
            Follow::Spring => (0, camera.stiffness / camera.mass, camera.damping / camera.mass),
        };
        let options = [
            (WORLD_OFFSET | WORLD_LOOK_AT, camera.offset_space == OffsetSpace::World),
            (EULER, camera.integrator == Integrator::Euler && law != RIGID),
            (WITH_HEADING, camera.with_heading),
            (DIRECTED, is_directed),
            (BOUNDED, camera.bounds.is_some()),
        ];
        let options: u32 = options.iter().filter(|option| option.1).map(|option| option.0).sum();
        self.mode.0[lane] = f32::from_bits(NORMAL | view | law | options);
        self.offset.set(lane, offset);
        self.look_at
            .set(lane, camera.look_at.filter(|_| camera.target.is_some()).unwrap_or_default());
        self.stiffness.0[lane] = stiffness;
        self.damping.0[lane] = damping;
        self.orbit.rate.0[lane] = camera.orbit_rate;
        self.orbit.range.0[lane] = camera.range;
        self.orbit.rise.0[lane] = camera.rise;
        let (min, max) = camera.bounds.unwrap_or((Vec3::MIN, Vec3::MAX));
        self.bounds[0].set(lane, min);
        self.bounds[1].set(lane, max);
    }
}

/// The value of a setting that is off.
const OFF: f32 = -1.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Direction {
    /// The position that the law gives, and the facing that the view gives.
    pub law_pose: PoseColumns,
    /// The point that the camera looks at.
    pub focus: Column3,
    /// Where the subject was a step ago, if `has_subject` is 1.
    pub last_subject: Column3,
    pub has_subject: Column,
    /// The subject's velocity, smoothed.
    pub target_velocity: Column3,
    /// The rotation vector from the facing that the view gives to the camera's actual facing.
    pub lag: Column3,
    /// How far solids have pulled the camera toward its focus, in metres.
    pub pull: Column,
    /// The gain of the shake on what the camera shows, which a blend can raise.
    pub shake_gain: Column,
    pub look_ahead: Column,
    pub turn_rate: Column,
    pub dead_zone: Column,
    pub soft_bounds: Column,
    pub avoid: Column,
    pub shake: Column,
}

columns!(Direction {
    law_pose,
    focus,
    last_subject,
    has_subject,
    target_velocity,
    lag,
    pull,
    shake_gain,
    look_ahead,
    turn_rate,
    dead_zone,
    soft_bounds,
    avoid,
    shake
});

impl CameraBlock {
    pub(super) fn is_directed(&self, lane: usize) -> bool {
        self.mode.0[lane].has_flag(mode::DIRECTED)
    }

    pub(super) fn law_pose_mut(&mut self, lane: usize) -> &mut PoseColumns {
        if self.is_directed(lane) { &mut self.direction.law_pose } else { &mut self.pose }
    }

    /// Gives a lane the settings of a directed camera, or with `None` removes them. Call this
    /// before the lane's mode is changed.
    pub(super) fn direct(&mut self, lane: usize, camera: Option<&Camera>) {
        let was_directed = self.is_directed(lane);
        let direction = &mut self.direction;
        let Some(camera) = camera else {
            if was_directed {
                self.pose.set(lane, &direction.law_pose.get(lane));
                let columns: &mut [Column] =
                    bytemuck::cast_slice_mut(std::slice::from_mut(direction));
                columns.iter_mut().for_each(|column| column.0[lane] = 0.0);
            }
            return;
        };
        if !was_directed {
            direction.law_pose.set(lane, &self.pose.get(lane));
            direction.focus.set(lane, self.pose.position.get(lane));
        }
        direction.look_ahead.0[lane] = camera.look_ahead;
        direction.turn_rate.0[lane] = camera.turn_rate.unwrap_or(OFF);
        direction.dead_zone.0[lane] = camera.dead_zone;
        direction.soft_bounds.0[lane] = camera.soft_bounds;
        direction.avoid.0[lane] = camera.avoid.unwrap_or(OFF);
        direction.shake.0[lane] = camera.shake;
    }
}
