//! The state of cameras in lanes. Views are flags, so any mix shares a block.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use hecs::Entity;

use crate::definition::{Camera, OffsetSpace, View};
use crate::lanes::{Column, Column3, Float, Group, Lanes, Mask};
use crate::state::{Shared, columns, state};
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
    /// Its lag must not tilt it either.
    pub const UPRIGHT: u32 = 1 << 8;
    /// Its subject is a delayed pose or a fixed point, and not its target's present pose.
    pub const OWN_SUBJECT: u32 = 1 << 9;
    /// It has neither a target nor a point to watch.
    pub const NO_SUBJECT: u32 = 1 << 10;
    pub const BOUNDED: u32 = 1 << 11;
    /// The camera is *directed*: it uses the columns of [`Direction`](super::Direction).
    pub const DIRECTED: u32 = 1 << 12;
    /// Its rig has a blend, or an orbit that the player holds.
    pub const BLENDING: u32 = 1 << 13;
    pub const MANUAL: u32 = 1 << 14;
    /// Always set, so that the column's bits are normal floats, which are fast.
    pub const NORMAL: u32 = 1 << 30;
    /// The views that do not turn to a look-at point.
    pub const FIXED_FACING: u32 = RIDES | LOOKS_DOWN | NO_SUBJECT;
}

/// What every step reads of a camera beside its block.
pub(crate) struct Link {
    /// `None` if the camera never had a target, or has lost it.
    pub target: Option<Entity>,
    /// Their `target` tells only whether the camera was given one.
    pub settings: Shared<Camera>,
}

state!(Link { target, settings });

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
    pub mode: Column,
    /// 1 while the camera is still rolling toward its up, else 0.
    pub rolling: Column,
    pub orbit_angle: Column,
    pub direction: Direction,
}

columns!(CameraBlock { pose, velocity, goal, offset, mode, rolling, orbit_angle, direction }
    unhashed { last_pose });

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Direction {
    /// The position that the law gives, and the facing that the view gives.
    pub law_pose: PoseColumns,
    /// Where the camera is once it has avoided solids, before any blend or shake.
    pub own_position: Column3,
    /// The point that the camera looks at.
    pub focus: Column3,
    /// The point that it must see: its target now, or else the point that it watches, or else itself.
    pub sighted: Column3,
    /// Where the subject was a step ago, if `has_subject` is 1.
    pub last_subject: Column3,
    pub has_subject: Column,
    /// The subject's velocity, smoothed.
    pub target_velocity: Column3,
    /// The rotation vector from the facing that the view gives to the camera's actual facing.
    pub lag: Column3,
    /// How far solids have pulled the camera toward its target, in metres.
    pub pull: Column,
    /// The gain of the shake on what the camera shows, which a blend can raise.
    pub shake_gain: Column,
    pub nearby: Nearby,
}

columns!(Direction { law_pose, own_position, focus, sighted, last_subject, has_subject, target_velocity,
        lag, pull, shake_gain }
    unhashed { nearby });

/// A box round a camera's line of sight, and the still solids in it. For as long as the line stays in the
/// box, no others need be looked for.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Nearby {
    pub bounds: [Column3; 2],
    /// The bits of each solid's slot plus 1, or of 0 for none. A first of [`CROWDED`](Self::CROWDED)
    /// stands for more solids than fit.
    pub solids: [Column; 2],
    /// A ball round those solids.
    pub centre: Column3,
    pub radius: Column,
}

impl Nearby {
    pub const CROWDED: u32 = 1 << 30;
}

/// What a camera's mode depends on beside its settings.
#[derive(Clone, Copy)]
pub(super) struct Roles {
    pub is_blending: bool,
    pub is_manual: bool,
    pub is_shown_by_another: bool,
}

impl CameraBlock {
    /// Writes a camera's mode and offset, and keeps its motion. `anchor` is where the fixed view stays, or
    /// the offset of an orbit that the player holds.
    pub(super) fn configure(&mut self, lane: usize, camera: &Camera, anchor: Vec3, roles: Roles) {
        use mode::*;
        let Roles { is_blending, is_manual, is_shown_by_another } = roles;
        let is_directed = is_blending || is_manual || is_shown_by_another || camera.is_directed();
        self.set_directed(lane, is_directed);
        let (view, offset) = match camera.view {
            View::Chase => (0, camera.offset.unwrap_or(Vec3::new(0.0, 2.0, 8.0))),
            View::Fixed => (ANCHORED | LEVEL, anchor),
            View::FirstPerson => (RIDES, Vec3::ZERO),
            View::Trail => (RIDES, camera.offset.unwrap_or_default()),
            View::Plan => (LOOKS_DOWN | WORLD_OFFSET | LEVEL, Vec3::Y * camera.height),
            View::Orbit if is_manual => (MANUAL | WORLD_OFFSET | LEVEL, anchor),
            View::Orbit => (ORBITS | LEVEL, Vec3::ZERO),
        };
        let has_subject = camera.target.is_some() || camera.look_at.is_some();
        let options = [
            (WORLD_OFFSET | WORLD_LOOK_AT, camera.offset_space == OffsetSpace::World),
            (WITH_HEADING, camera.with_heading),
            (LEVEL | UPRIGHT, camera.upright && camera.view != View::Plan && has_subject),
            (OWN_SUBJECT, camera.has_own_subject()),
            (NO_SUBJECT, !has_subject),
            (BOUNDED, camera.bounds.is_some()),
            (DIRECTED, is_directed),
            (BLENDING, is_blending),
        ];
        let options: u32 = options.iter().filter(|option| option.1).map(|option| option.0).sum();
        self.mode.0[lane] = f32::from_bits(NORMAL | view | options);
        self.offset.set(lane, offset);
    }

    pub(super) fn has(&self, lane: usize, flags: u32) -> bool {
        self.mode.0[lane].has_flag(flags)
    }

    /// Whether any lane has any of these flags.
    #[inline(always)]
    pub(super) fn any_has(&self, flags: u32) -> bool {
        self.mode.0.iter().fold(0, |all, mode| all | mode.to_bits()) & flags != 0
    }

    /// A bitmask of the lanes that have any of these flags.
    #[inline(always)]
    pub(super) fn lanes_with<L: Lanes>(&self, lanes: L, flags: u32) -> u32 {
        if !self.any_has(flags) {
            return 0;
        }
        let mut found = 0;
        for at in Group::all(lanes) {
            found |= at.load(&self.mode).has_flag(flags).to_bitmask() << at.first();
        }
        found
    }

    pub(super) fn law_pose_mut(&mut self, lane: usize) -> &mut PoseColumns {
        if self.has(lane, mode::DIRECTED) { &mut self.direction.law_pose } else { &mut self.pose }
    }

    /// Starts or ends a lane's use of [`Direction`]. Call this before the lane's mode is changed.
    fn set_directed(&mut self, lane: usize, is_directed: bool) {
        if is_directed == self.has(lane, mode::DIRECTED) {
            return;
        }
        let direction = &mut self.direction;
        if is_directed {
            direction.law_pose.set(lane, &self.pose.get(lane));
            for point in [&mut direction.own_position, &mut direction.focus, &mut direction.sighted]
            {
                point.set(lane, self.pose.position.get(lane));
            }
        } else {
            self.pose.set(lane, &direction.law_pose.get(lane));
            let columns: &mut [Column] = bytemuck::cast_slice_mut(std::slice::from_mut(direction));
            columns.iter_mut().for_each(|column| column.0[lane] = 0.0);
        }
    }
}
