//! The kernel that moves submarines.

use super::autopilot::steer;
use super::block::{Depths, SubmarineBlock};
use crate::collision::Terrain;
use crate::lanes::{Float, Frame, Group, Lanes, V3, flush, small_sin_cos};

#[inline(always)]
pub(super) fn advance<L: Lanes>(
    lanes: L,
    block: &mut SubmarineBlock,
    h: f32,
    depths: Depths,
    terrain: Option<&Terrain>,
) {
    for at in Group::all(lanes) {
        steer(at, block, h, depths, terrain);
        let speed =
            at.load(&block.speed) + at.load(&block.throttle) * at.load(&block.acceleration) * h;
        let speed = flush(speed.max(at.load(&block.min_speed)).min(at.load(&block.max_speed)));
        let flow = speed.abs() / at.load(&block.cruise_speed).at_least(1e-3);
        let turn = flow.max(at.load(&block.min_flow)).at_most(1.0) * h;
        let stick = &block.stick;
        let authority = &block.authority;
        let yaw = at.load(&stick.yaw) * at.load(&authority.yaw) * turn;
        let pitch = at.load(&stick.pitch) * at.load(&authority.pitch) * turn;
        let roll = at.load(&stick.roll) * at.load(&authority.roll) * turn;

        let frame = block.pose.load_frame(at);
        let (forward, left) = rotate(frame.forward, -frame.right(), yaw);
        let (forward, up) = rotate(forward, frame.up, pitch);
        let (up, _) = rotate(up, -left, roll);
        let frame = Frame { forward: forward.flushed(), up: up.flushed() }.repaired();

        let start = at.load3(&block.pose.position);
        at.store3(&mut block.start, start);
        let (mut position, residual) =
            start.moved_by(frame.forward * (speed * h), at.load3(&block.residual));
        at.store3(&mut block.residual, residual);
        position.y = depths.confine(position.y, at.load(&block.radius));
        at.store3(&mut block.slide, V3::splat(lanes, glam::Vec3::ZERO));
        at.store3(&mut block.pose.position, position);
        block.pose.store_frame(at, frame);
        at.store(&mut block.speed, speed);
    }
}

/// Two unit vectors at right angles, turned in their plane so that `a` moves toward `b`.
#[inline(always)]
fn rotate<F: Float>(a: V3<F>, b: V3<F>, angle: F) -> (V3<F>, V3<F>) {
    let (sin, cos) = small_sin_cos(angle);
    (a * cos + b * sin, b * cos - a * sin)
}
