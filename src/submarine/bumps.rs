//! Sliding one hull, and noting what it bumps.

use glam::Vec3;
use hecs::Entity;

use super::block::SubmarineBlock;
use super::collision::{Contact, Contacts, Hull, HullWalls, plan_escape};
use crate::collision::SearchStack;
use crate::lanes::V3;
use crate::tasks::Inbox;

/// A hull's first touch on a solid or the ground.
#[derive(Clone, Copy)]
pub(crate) struct Bump {
    pub hull: Entity,
    pub target: Option<Entity>,
    /// The fraction of the substep.
    pub fraction: f32,
    pub position: Vec3,
    pub normal: Vec3,
    pub speed: f32,
    /// The hull's serial number, and the contact's place among those of the hull.
    pub order: (u64, usize),
}

/// One hull, beside its lane of a block.
pub(super) struct Bumper<'a> {
    pub entity: Entity,
    pub serial: u64,
    /// The solids that it has bumped and is not yet clear of. `None` is the ground.
    pub touching: &'a mut Vec<Option<Entity>>,
}

/// Moves a hull that has just sailed into something back onto its surface.
#[inline(never)]
pub(super) fn slide_one(
    block: &mut SubmarineBlock,
    lane: usize,
    Bumper { entity, serial, touching }: Bumper<'_>,
    walls: &HullWalls<'_>,
    bumps: &Inbox<Bump>,
    stack: &mut SearchStack,
) {
    let mut hull = Hull {
        entity,
        width: block.collision_radius.0[lane],
        radius: block.radius.0[lane],
        start: block.start.get(lane),
        goal: block.pose.position.get(lane),
    };
    let mut contacts = Contacts::new();
    let end = walls.slide(&mut hull, &mut contacts, stack);
    block.pose.position.set(lane, end);
    if !contacts.is_empty() {
        block.slide.set(lane, (end - hull.goal) / walls.duration);
        plan_escape(block, lane, &contacts);
    }

    let velocity = block.pose.forward.get(lane) * block.speed.0[lane];
    let on_seabed = walls.on_seabed(&hull, end, velocity);
    let all = || contacts.iter().chain(&on_seabed);
    touching.retain(|&wall| {
        all().any(|contact| contact.solid == wall) || !walls.is_clear_of(wall, &hull, end, stack)
    });
    for (index, &Contact { touch, solid, motion, .. }) in all().enumerate() {
        let point = touch.centre_at(0.0);
        let wall_velocity = motion.rate_at(point) * walls.duration.recip();
        let speed = (wall_velocity - V3::from(velocity)).dot(touch.surface.normal);
        if speed > 0.0 && !touching.contains(&solid) {
            touching.push(solid);
            bumps.push(Bump {
                hull: entity,
                target: solid,
                fraction: touch.at,
                position: motion.carry_back(point.into(), 1.0 - touch.at),
                normal: motion.turn_back(touch.surface.normal, 1.0 - touch.at).into(),
                speed,
                order: (serial, index),
            });
        }
    }
    block.is_touching.0[lane] = f32::from(!touching.is_empty());
}
