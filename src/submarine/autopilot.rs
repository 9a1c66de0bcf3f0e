//! The autopilot: it works the stick and throttle to chase a point that wanders round its home.

use std::f32::consts::TAU;

use super::block::{Depths, SubmarineBlock};
use super::lookout::{Heading, steer_clear};
use crate::collision::Terrain;
use crate::lanes::{Float, Group, Lanes, Mask, V3, apart, flush, sin_cos};

/// The clearance that the autopilot keeps between the hull and the ground or the surface, in
/// metres.
const CLEARANCE: f32 = 8.0;
/// The sine of the steepest climb.
const STEEPEST: f32 = 0.3;

#[inline(always)]
pub(super) fn steer<L: Lanes>(
    at: Group<L>,
    block: &mut SubmarineBlock,
    h: f32,
    depths: Depths,
    terrain: Option<&Terrain>,
) {
    let engaged = at.load(&block.route.engaged).above(0.0);
    if !engaged.any() {
        return;
    }
    let zero = at.splat(0.0);
    let one = at.splat(1.0);
    let roam = at.load(&block.route.roam).at_least(1.0);
    let cruise = at.load(&block.cruise_speed);
    let old_angle = at.load(&block.route.angle);
    let angle = old_angle + (cruise / roam * (0.5 * h)).at_most(1.0);
    let angle = (angle - TAU).when(angle.above(TAU), angle);
    at.store(&mut block.route.angle, angle.when(engaged, old_angle));

    // A Lissajous figure, whose corners are 0.92 of the roam from home.
    let skew = at.load(&block.route.skew);
    let figure = V3::new(
        sin_cos(angle * 2.0 + skew).0 * 0.65,
        sin_cos(angle * 5.0 + skew).0 * 0.06,
        sin_cos(angle * 3.0).0 * 0.65,
    );
    let mut goal = at.load3(&block.route.home) + figure * roam;
    let margin =
        (at.load(&block.radius) + CLEARANCE).at_most(0.4 * depths.ceiling - 0.4 * depths.floor);
    goal.y = goal.y.max(margin + depths.floor).min(-margin + depths.ceiling);

    let frame = block.pose.load_frame(at);
    let mut to_goal = goal - at.load3(&block.pose.position);
    let right = frame.right();
    let escape_for = at.load(&block.route.escape_for);
    at.store(&mut block.route.escape_for, (escape_for - h).at_least(0.0).when(engaged, escape_for));
    let course =
        at.load3(&block.route.escape).when(escape_for.above(0.0), V3 { y: zero, ..to_goal });
    let mut course = course.normalize_or(1e-6, frame.forward);
    if let Some(terrain) = terrain {
        let lanes = at.lanes;
        let Heading { direction, ground } =
            apart!(lanes, steer_clear(at, block, terrain, course, depths));
        course = direction;
        let least_height = (ground + margin).min(-margin + depths.ceiling);
        to_goal.y = to_goal.y.max(least_height - at.load(&block.pose.position.0[1]));
    }
    let off_course = -course.dot(right);
    let hard_over = one.when(off_course.above(0.0), -one);
    let yaw = hard_over.when(course.dot(frame.forward).below(0.0), off_course * 1.5);
    // The rudder is used less as the hull rolls: on its side it would change the depth, and upside
    // down it works backward.
    let yaw = yaw.within(-0.6, 0.6) * frame.up.y.at_least(0.0);
    let climb = (to_goal.y * 0.06).within(-STEEPEST, STEEPEST);
    let is_inverted = frame.up.y.below(0.0);
    let pitch = (climb - frame.forward.y) * (-one).when(is_inverted, one) * 3.0;
    let into_the_turn = (right.y - yaw * 0.3) * 2.0;
    let roll = one.when(right.y.above(0.0), -one).when(is_inverted, into_the_turn);
    let throttle = cruise - at.load(&block.speed);

    for (column, value) in [
        (&mut block.stick.pitch, pitch),
        (&mut block.stick.roll, roll),
        (&mut block.stick.yaw, yaw),
        (&mut block.throttle, throttle),
    ] {
        let held = at.load(column);
        at.store(column, flush(value.within(-1.0, 1.0)).when(engaged, held));
    }
}
