//! Keeping a block of cameras clear of solids and the terrain. Lanes tell which lines may be blocked, and
//! `sightline` tests those one by one.

use glam::Vec3;
use hecs::Entity;

use super::sightline::{Occluders, Sightline, Suspects, eased, may_touch, pulled};
use crate::camera::block::{CameraBlock, Link, Nearby, mode};
use crate::camera::settings::SettingColumns;
use crate::collision::StillSolids;
use crate::lanes::{Aabb, Column, Column3, Float, Group, Lanes, Mask, V3, iter_set_bits};

/// In metres: how far a line can move before the solids near it are looked for again.
const NEARBY_MARGIN: f32 = 2.0;

/// A block of cameras, apart from its columns of state.
pub(in crate::camera) struct Members<'a> {
    pub cameras: &'a [Entity],
    pub links: &'a [Link],
    pub settings: &'a SettingColumns,
    pub occluders: &'a Occluders<'a>,
}

/// Bitmasks of the lanes whose lines may touch each kind of thing.
#[derive(Clone, Copy, Default)]
pub(in crate::camera) struct Candidates {
    /// The solids of [`Nearby`].
    listed: u32,
    unlisted: u32,
    terrain: u32,
}

impl Candidates {
    pub fn any(self) -> u32 {
        self.listed | self.unlisted | self.terrain
    }

    pub fn suspects<'a>(
        self,
        lane: usize,
        nearby: &Nearby,
        still: &'a StillSolids,
    ) -> Suspects<'a> {
        let listed =
            |column: &Column| still.get((column.0[lane].to_bits() as usize).checked_sub(1)?);
        let solids = (self.unlisted >> lane & 1 == 0)
            .then(|| [listed(&nearby.solids[0]), listed(&nearby.solids[1])]);
        Suspects { solids, terrain: self.terrain >> lane & 1 == 1 }
    }
}

impl<'a> Members<'a> {
    pub fn sightline(&self, block: &CameraBlock, lane: usize) -> Sightline<'a> {
        let link = &self.links[lane];
        Sightline {
            occluders: self.occluders,
            settings: &link.settings,
            target: block.direction.sighted.get(lane),
            radius: self.settings.avoid.0[lane],
            own: [Some(self.cameras[lane]), link.target, None],
        }
    }

    /// A bitmask of the lanes that have `avoid`, if there is anything to avoid.
    #[inline(always)]
    pub fn avoiding<L: Lanes>(&self, lanes: L) -> u32 {
        if self.occluders.obstacles.is_empty() && self.occluders.limits.terrain.is_none() {
            return 0;
        }
        let mut avoiding = 0;
        for at in Group::all(lanes) {
            avoiding |= (!at.load(&self.settings.avoid).below(0.0)).to_bitmask() << at.first();
        }
        avoiding & ((1 << self.links.len()) - 1)
    }

    /// Which of the `wanted` lanes' lines, from their targets to `eyes`, may be blocked.
    #[inline(always)]
    pub fn candidates<L: Lanes>(
        &self,
        lanes: L,
        nearby: &mut Nearby,
        targets: &Column3,
        eyes: &Column3,
        wanted: u32,
    ) -> Candidates {
        let Occluders { obstacles, limits, .. } = self.occluders;
        let mut found = Candidates::default();
        let mut middles = Column3::default();
        let mut reaches = Column::default();
        for at in Group::all(lanes) {
            let eye = at.load3(eyes);
            let target = at.load3(targets);
            let radius = at.load(&self.settings.avoid);
            if !obstacles.still.is_empty() {
                let room = (eye.min(target) - at.load3(&nearby.bounds[0]))
                    .min(at.load3(&nearby.bounds[1]) - eye.max(target));
                let has_left = !radius.lt(room.x.min(room.y).min(room.z));
                for lane in iter_set_bits(has_left.to_bitmask() << at.first() & wanted) {
                    nearby.refresh(
                        lane,
                        [targets.get(lane), eyes.get(lane)],
                        self.settings.avoid.0[lane],
                        &obstacles.still,
                    );
                }
                let first = at.load(&nearby.solids[0]);
                let reach = at.load(&nearby.radius) + radius;
                let is_near = may_touch(target, eye - target, at.load3(&nearby.centre), reach);
                found.listed |=
                    (first.has_flag(Nearby::CROWDED - 1) & is_near).to_bitmask() << at.first();
                found.unlisted |= first.has_flag(Nearby::CROWDED).to_bitmask() << at.first();
            }
            if !obstacles.moving.is_empty() {
                at.store3(&mut middles, eye.lerp(target, at.splat(0.5)));
                at.store(&mut reaches, (eye - target).length() * 0.5 + radius);
            }
            if let Some(terrain) = limits.terrain {
                found.terrain |= terrain.may_touch(lanes, eye, eye - target, radius) << at.first();
            }
        }
        found.unlisted |= obstacles.moving_candidate_lanes(lanes, &middles, &reaches);
        Candidates {
            listed: found.listed & wanted,
            unlisted: found.unlisted & wanted,
            terrain: found.terrain & wanted,
        }
    }

    /// Sets each directed camera's own position: the law's, pulled toward the target until it sees that.
    #[inline(always)]
    pub fn avoid<L: Lanes>(&self, lanes: L, block: &mut CameraBlock) {
        let limits = &self.occluders.limits;
        let avoiding = self.avoiding(lanes);
        let mut needed = Column::default();
        let mut in_conflict = 0;
        if avoiding != 0 {
            let direction = &mut block.direction;
            let candidates = self.candidates(
                lanes,
                &mut direction.nearby,
                &direction.sighted,
                &direction.law_pose.position,
                avoiding,
            );
            for lane in iter_set_bits(candidates.any()) {
                let suspects = candidates.suspects(
                    lane,
                    &block.direction.nearby,
                    &self.occluders.obstacles.still,
                );
                let blockage = self
                    .sightline(block, lane)
                    .blockage(block.direction.law_pose.position.get(lane), suspects);
                needed.0[lane] = blockage.pull;
                in_conflict |= u32::from(blockage.is_target_inside) << lane;
            }
        }
        for at in Group::all(lanes) {
            let direction = &mut block.direction;
            let mut position = at.load3(&direction.law_pose.position);
            let pull = at.load(&direction.pull);
            if pull.max(at.load(&needed)).above(0.0).any() {
                let pull = eased(pull, at.load(&needed), limits.duration);
                at.store(&mut direction.pull, pull);
                let free = pulled(position, at.load3(&direction.sighted), pull);
                let is_pulled = pull.above(0.0) & at.load(&block.mode).has_flag(mode::DIRECTED);
                position = limits.confine(at, self.settings, free).when(is_pulled, position);
                in_conflict |= (is_pulled & (position - free).magnitude().above(0.0)).to_bitmask()
                    << at.first();
            }
            at.store3(&mut direction.own_position, position);
        }
        for lane in iter_set_bits(in_conflict & avoiding) {
            let place = self.sightline(block, lane).place(block.direction.own_position.get(lane));
            block.direction.own_position.set(lane, place);
        }
    }
}

impl Nearby {
    /// Puts a lane's box round a line with these ends, and lists the solids in it.
    #[inline(never)]
    fn refresh(&mut self, lane: usize, [from, to]: [Vec3; 2], radius: f32, still: &StillSolids) {
        let bounds = Aabb { min: from.min(to), max: from.max(to) }
            .grown(Vec3::splat(radius + NEARBY_MARGIN));
        self.bounds[0].set(lane, bounds.min);
        self.bounds[1].set(lane, bounds.max);
        let Some(slots) = still.two_slots_in(&bounds) else {
            self.solids[0].0[lane] = f32::from_bits(Self::CROWDED);
            return;
        };
        for (column, slot) in self.solids.iter_mut().zip(slots) {
            column.0[lane] = f32::from_bits(slot.map_or(0, |slot| slot as u32 + 1));
        }
        if let Some(first) = slots[0] {
            let [first, last] =
                [first, slots[1].unwrap_or(first)].map(|slot| still.indexed_at(slot));
            let half_gap = 0.5 * (last.pose.position - first.pose.position);
            self.centre.set(lane, first.pose.position + half_gap);
            self.radius.0[lane] =
                V3::from(half_gap).length() + first.bounding_radius().max(last.bounding_radius());
        }
    }
}
