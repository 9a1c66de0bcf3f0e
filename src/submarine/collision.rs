//! Hulls against solids. A hull is a ball, which slides along what it would have entered.

use glam::Vec3;
use hecs::Entity;
use smallvec::SmallVec;

use super::block::{Depths, SubmarineBlock};
use crate::collision::{Obstacles, SearchStack, Sweep};
use crate::lanes::{Column, Float, Group, Lanes, V3, iter_set_bits};

/// In metres: the gap that is left, so that rounding does not put a hull back inside.
const SKIN: f32 = 1e-3;
/// Enough for a corner.
const MOST_CONTACTS: usize = 3;
/// How long an autopilot steers away from what it has run into, in seconds.
const ESCAPE_TIME: f32 = 6.0;

/// A plane that a hull's centre must stay in front of.
struct ContactPlane {
    solid: Entity,
    point: V3<f32>,
    normal: V3<f32>,
}

/// Moves each hull of a block that has just sailed into a solid back onto its surface.
#[inline(always)]
pub(super) fn slide<L: Lanes>(
    lanes: L,
    block: &mut SubmarineBlock,
    hulls: &[Entity],
    obstacles: &Obstacles,
    depths: Depths,
    h: f32,
    stack: &mut SearchStack,
) {
    let mut reaches = Column::default();
    for at in Group::all(lanes) {
        at.store(&mut reaches, at.load(&block.speed).abs() * h + at.load(&block.collision_radius));
    }
    let near = obstacles.bounds.candidate_lanes(lanes, &block.pose.position, &reaches);
    for lane in iter_set_bits(near & ((1 << hulls.len()) - 1)) {
        let advanced_to = block.pose.position.get(lane);
        let width = block.collision_radius.0[lane];
        let start = advanced_to - block.pose.forward.get(lane) * (block.speed.0[lane] * h);
        let mut end = advanced_to;
        let mut contacts = SmallVec::<[ContactPlane; MOST_CONTACTS]>::new();
        while contacts.len() < MOST_CONTACTS {
            let motion = end - start;
            let reach = V3::from(motion).length_squared().sqrt() + width;
            let sweep = Sweep { end, motion, span: 1.0, width, team: 0, anchor: end, reach };
            let Some(found) = obstacles.first_touch(lanes, &sweep, stack, |solid| {
                let is_met = contacts.iter().any(|contact| contact.solid == solid.entity);
                (solid.root != hulls[lane] && !is_met).then_some(width)
            }) else {
                break;
            };
            let solid = &obstacles.solids[found.index];
            let touch = V3::from(end - (motion - solid.motion) * (1.0 - found.at));
            let surface = solid.surface(touch);
            let point = touch + surface.normal * (width + SKIN - surface.distance);
            contacts.push(ContactPlane { solid: solid.entity, point, normal: surface.normal });
            end = in_front_of(&contacts, end, block.radius.0[lane], depths);
        }
        if !contacts.is_empty() {
            block.pose.position.set(lane, end);
            block.slide.set(lane, (end - advanced_to) / h);
            plan_escape(block, lane, &contacts);
        }
    }
}

/// A point near `position` that is in the water and in front of every plane, where there is one.
#[cold]
fn in_front_of(contacts: &[ContactPlane], position: Vec3, radius: f32, depths: Depths) -> Vec3 {
    const ROUNDS: usize = 32;
    let mut position = V3::from(position);
    for _ in 0..ROUNDS {
        let mut deepest: f32 = 0.0;
        for ContactPlane { point, normal, .. } in contacts {
            let depth = (*point - position).dot(*normal).max(0.0);
            position = position + *normal * depth;
            deepest = deepest.max(depth);
        }
        position.y = depths.confine(position.y, radius);
        if deepest < SKIN / 2.0 {
            break;
        }
    }
    position.into()
}

/// Gives an autopilot a level course along and away from the solid that it has touched, unless it
/// already has one.
#[cold]
fn plan_escape(block: &mut SubmarineBlock, lane: usize, contacts: &[ContactPlane]) {
    let route = &mut block.route;
    if route.engaged.0[lane] == 0.0 || route.escape_for.0[lane] > 0.0 {
        return;
    }
    let level = |vector: V3<f32>| V3 { y: 0.0, ..vector };
    let ahead = level(block.pose.forward.get(lane).into()).normalize_or(1e-6, Vec3::X.into());
    let outward = contacts.iter().fold(V3::from(Vec3::ZERO), |sum, contact| sum + contact.normal);
    let outward = level(outward).normalize_or(1e-4, ahead);
    let along = ahead.reject(outward).normalize_or(1e-4, outward.cross(Vec3::Y.into()));
    let course = if ahead.dot(outward) > 0.9 { ahead } else { along + outward * 0.6 };
    route.escape.set(lane, course.into());
    route.escape_for.0[lane] = ESCAPE_TIME;
}
