//! The kernel that settles a block's simple contacts, and finds the rest.

use std::ops::ControlFlow::Break;

use glam::Vec3;

use super::candidates::Candidates;
use super::ground::{meet_seabed, meet_terrain, stuck_to_ground};
use super::walls::{ContactBlock, Contacts, NEAR, Obstacle, Walls, grip};
use crate::bubble::store::page::STRIP;
use crate::bubble::water::influences::Influences;
use crate::collision::Surface;
use crate::lanes::{Aabb, Column, Column3, Float, Group, Lanes, Mask, V3, apart, iter_set_bits};

/// Bitmasks of what the solids have found about a block's lanes.
#[derive(Default)]
struct Findings {
    /// The lanes that came within their own move of one solid, and of two.
    near: u32,
    near_two: u32,
    /// The lanes that slid on a solid or cut its edge, which is safe only with nothing else near.
    grazing: u32,
    contacts: Contacts,
}

#[inline(always)]
pub(crate) fn collide<L: Lanes>(
    lanes: L,
    influences: &Influences,
    walls: &Walls,
    candidates: &Candidates,
    block: &mut ContactBlock<'_>,
) -> Contacts {
    let heeding = block.present & !block.responses.passes;
    let sticky = heeding & block.responses.sticks & !block.newborn;
    let stuck =
        if sticky == 0 { 0 } else { apart!(lanes, hold(lanes, influences, walls, block, sticky)) };
    let mut findings = Findings::default();
    if walls.are_scattered {
        findings.contacts.unsettled =
            apart!(lanes, near_any_solid(lanes, influences, block, heeding));
    } else if candidates.obstacles != 0 {
        meet_solids(lanes, walls, candidates, block, heeding, stuck, &mut findings);
    }
    let Findings { near, near_two, grazing, mut contacts } = findings;
    contacts.unsettled |= grazing & near_two;

    let open = heeding & !stuck & !contacts.unsettled;
    let mut on_ground = Contacts::default();
    if let Some(height) = influences.seabed.filter(|_| walls.has_seabed) {
        meet_seabed(lanes, height, block, open, &mut on_ground);
    }
    if let Some(terrain) = walls.terrain(influences) {
        meet_terrain(lanes, terrain, block, open, &mut on_ground);
    }
    Contacts {
        touched: contacts.touched | on_ground.touched | stuck,
        unsettled: contacts.unsettled | on_ground.unsettled | on_ground.touched & near,
        inside_source: contacts.inside_source | block.inside_source & !block.present,
    }
}

/// Keeps the bubbles that are stuck to a still wall where they are, and returns their lanes.
#[inline(always)]
fn hold<L: Lanes>(
    lanes: L,
    influences: &Influences,
    walls: &Walls,
    block: &mut ContactBlock<'_>,
    sticky: u32,
) -> u32 {
    let mut stuck = 0;
    for at in Group::all(lanes) {
        let is_at_rest = !at.load3(block.start_velocities).magnitude().above(0.0);
        let resting = is_at_rest.to_bitmask() << at.first() & sticky & !block.inside_source;
        if resting == 0 {
            continue;
        }
        let start = at.load3(block.start_positions);
        let mut held = stuck_to_ground(lanes, influences, walls, start, is_at_rest);
        for Obstacle { solid, .. } in &walls.obstacles {
            if solid.motion.is_still() {
                let gap = solid.surface(start).distance.abs();
                held |= gap.le(grip(solid.skin(start), is_at_rest)).to_bitmask();
            }
        }
        let held = held << at.first() & resting;
        at.store3_where(at.mask(held), block.positions, start);
        at.store3_where(at.mask(held), block.velocities, V3::splat(lanes, Vec3::ZERO));
        stuck |= held;
    }
    stuck
}

/// A bitmask of the lanes whose moves come near the box of any solid.
#[inline(always)]
fn near_any_solid<L: Lanes>(
    lanes: L,
    influences: &Influences,
    block: &ContactBlock<'_>,
    heeding: u32,
) -> u32 {
    let mut reaches = Column::default();
    for at in Group::all(lanes) {
        let path = at.load3(block.positions) - at.load3(block.start_positions);
        at.store(&mut reaches, path.length() + NEAR);
    }
    let candidates = match influences.moving.solids.is_empty() {
        true => heeding & influences.still.candidate_lanes(lanes, block.positions, &reaches),
        false => heeding,
    };
    let mut near = 0;
    for lane in iter_set_bits(candidates) {
        let bounds = Aabb::around(block.positions.get(lane), Vec3::splat(reaches.0[lane]));
        near |= u32::from(influences.each_solid(lanes, &bounds, |_| Break(())).is_break()) << lane;
    }
    near
}

#[inline(always)]
fn meet_solids<L: Lanes>(
    lanes: L,
    walls: &Walls,
    candidates: &Candidates,
    block: &mut ContactBlock<'_>,
    heeding: u32,
    stuck: u32,
    findings: &mut Findings,
) {
    let mut ignoring = 0;
    if block.inside_source & heeding != 0 {
        let [at_start, at_end] = apart!(lanes, inside_sources(lanes, walls, block));
        ignoring = block.inside_source & heeding & at_start;
        findings.contacts.inside_source = ignoring & at_end;
    }
    let per_second = walls.interval.per_second();
    let mut left = candidates.obstacles;
    while left != 0 {
        let index = left.trailing_zeros() as usize;
        left &= left - 1;
        let obstacle = &walls.obstacles[index];
        let mut open = u32::from(candidates.lanes[index]) & heeding & !findings.contacts.unsettled;
        open &= if obstacle.is_source { !ignoring } else { !0 };
        open &= if stuck != 0 && obstacle.solid.motion.is_still() { !stuck } else { !0 };
        meet_solid(lanes, obstacle, per_second, block, open, findings);
    }
}

/// Bitmasks of the lanes that are inside a solid that they come out of, at the start and at the end.
#[inline(always)]
fn inside_sources<L: Lanes>(lanes: L, walls: &Walls, block: &ContactBlock<'_>) -> [u32; 2] {
    let mut inside = [0; 2];
    for Obstacle { solid, .. } in walls.obstacles.iter().filter(|obstacle| obstacle.is_source) {
        for at in Group::all(lanes) {
            let share = at.load(block.elapsed) * walls.interval.per_second();
            let start = solid.motion.carry(at.load3(block.start_positions), share);
            for (inside, point) in inside.iter_mut().zip([start, at.load3(block.positions)]) {
                let is_inside = solid.surface(point).distance.lt(solid.skin(point) * 0.5);
                *inside |= is_inside.to_bitmask() << at.first();
            }
        }
    }
    inside
}

/// A solid lies behind the plane at its nearest point to a bubble's end. A bubble that began in front of
/// that plane has either missed the solid, or come in by that face.
#[inline(always)]
fn meet_solid<L: Lanes>(
    lanes: L,
    obstacle: &Obstacle,
    per_second: f32,
    block: &mut ContactBlock<'_>,
    candidates: u32,
    findings: &mut Findings,
) {
    let solid = &obstacle.solid;
    for at in Group::all(lanes) {
        if !at.has_any_of(candidates) {
            continue;
        }
        let end = at.load3(block.positions);
        let share = at.load(block.elapsed) * per_second;
        let path = end - solid.motion.carry(at.load3(block.start_positions), share);
        let Surface { distance, normal } = solid.surface(end);
        let skin = solid.skin(end);
        let room = (distance - skin * 4.0 - NEAR).at_least(0.0);
        let near = (room * room).le(path.length_squared()).to_bitmask() << at.first() & candidates;
        findings.near_two |= findings.near & near;
        findings.near |= near;

        let start_gap = distance - normal.dot(path);
        let sunk = distance.lt(skin * 0.5).to_bitmask() << at.first() & near;
        let behind = start_gap.below(0.0).to_bitmask() << at.first() & near;
        let far_behind = start_gap.below(-obstacle.deepest_cut).to_bitmask() << at.first() & near;
        findings.grazing |= sunk | behind;
        findings.contacts.unsettled |= far_behind | near & block.responses.sticks;
        let wall_speed = solid.motion.rate_at(end).dot(normal) * per_second;
        let before = at.load3(block.start_velocities).dot(normal) - wall_speed;
        let after = at.load3(block.velocities).dot(normal) - wall_speed;
        let sliding = sunk & block.sliding(at.first(), start_gap.lt(skin * 2.0), before, after);
        block.correct(at, sliding, normal, skin - distance, after.at_most(0.0));
        findings.contacts.touched |= sliding;
        findings.contacts.unsettled |= sunk & !sliding;
    }
}

/// What a strip that moves among walls keeps between its stages.
#[derive(Default)]
pub(crate) struct ContactBuffers {
    /// The positions and the velocities as the interval began.
    pub starts: [[Column3; 2]; STRIP],
    pub candidates: [Candidates; STRIP],
}
