//! Hulls against solids and the ground. A hull is a ball, which slides along what it would have entered.
//!
//! Each solid or triangle on the straight line from a hull's start to its end gives a plane, and the end is
//! moved in front of all those planes. When that line is clear, the hull has crossed nothing.

use std::cell::Cell;

use glam::Vec3;
use hecs::Entity;
use smallvec::SmallVec;

use super::block::{Depths, SubmarineBlock};
use crate::collision::{
    FacetId, Obstacles, PlacedSolid, Planes, RigidMotion, SearchStack, Surface, Sweep, Terrain,
    Touch, way_out,
};
use crate::lanes::{Column, Float, Group, Lanes, Mask, Portable, V3};

/// In metres: the gap that is left, so that rounding does not put a hull back inside.
const SKIN: f32 = 1e-3;
/// In metres: how far a hull must be from what it has bumped to be clear of it.
pub(super) const CLEAR: f32 = 0.1;
/// A hull that meets more faces than this in one substep stays where it was.
pub(super) const MOST_CONTACTS: usize = 10;
/// How long an autopilot steers away from what it has run into, in seconds.
const ESCAPE_TIME: f32 = 6.0;

/// What stops hulls in a substep.
pub(crate) struct HullWalls<'a> {
    pub obstacles: &'a Obstacles,
    pub terrain: Option<&'a Terrain>,
    pub depths: Depths,
    pub duration: f32,
}

/// A hull's touch on a face.
#[derive(Clone, Copy)]
pub(super) struct Contact {
    pub touch: Touch,
    /// `None` for the ground.
    pub solid: Option<Entity>,
    pub motion: RigidMotion,
    facet: FacetId,
}

pub(super) type Contacts = SmallVec<[Contact; MOST_CONTACTS + 1]>;

/// One hull in a substep.
pub(super) struct Hull {
    pub entity: Entity,
    /// Its radius toward solids and the terrain, and toward the seabed and the surface.
    pub width: f32,
    pub radius: f32,
    pub start: Vec3,
    /// Where it would end if nothing were in its way.
    pub goal: Vec3,
}

impl HullWalls<'_> {
    /// A bitmask of the lanes whose hulls may have touched something, or are not yet clear of it.
    #[inline(always)]
    pub(super) fn candidate_lanes<L: Lanes>(&self, lanes: L, block: &SubmarineBlock) -> u32 {
        let mut near = 0;
        let mut reaches = Column::default();
        for at in Group::all(lanes) {
            let end = at.load3(&block.pose.position);
            let path = end - at.load3(&block.start);
            let width = at.load(&block.collision_radius) + CLEAR;
            at.store(&mut reaches, path.length() + width);
            let is_low = (end.y - at.load(&block.radius)).below(self.depths.floor + CLEAR);
            near |= (is_low | at.load(&block.is_touching).above(0.0)).to_bitmask() << at.first();
            if let Some(terrain) = self.terrain {
                near |= terrain.may_touch(lanes, end, path, width) << at.first();
            }
        }
        near | self.obstacles.candidate_lanes(lanes, &block.pose.position, &reaches)
    }

    fn first_solid(
        &self,
        [start, end]: [Vec3; 2],
        width: f32,
        stack: &mut SearchStack,
        is_wanted: &dyn Fn(&PlacedSolid) -> bool,
    ) -> Option<(Touch, &PlacedSolid)> {
        let motion = end - start;
        let reach = V3::from(motion).length() + width;
        let sweep = Sweep { end, motion, span: 1.0, width, team: 0, anchor: end, reach };
        self.obstacles
            .first_touch(Portable, &sweep, stack, |solid| is_wanted(solid).then_some(width))
    }

    /// The first face, other than those `met`, that a hull touches on its way to `end`.
    fn first_contact(
        &self,
        hull: &Hull,
        end: Vec3,
        met: &Contacts,
        stack: &mut SearchStack,
    ) -> Option<Contact> {
        let is_new = |solid: &PlacedSolid| {
            solid.root != hull.entity
                && met.iter().all(|contact| contact.solid != Some(solid.entity))
        };
        let on_solid = self.first_solid([hull.start, end], hull.width, stack, &is_new).map(
            |(touch, solid)| Contact {
                touch,
                solid: Some(solid.entity),
                motion: solid.motion,
                facet: FacetId::MAX,
            },
        );
        let on_terrain = self.terrain.and_then(|terrain| {
            let skipped: SmallVec<[FacetId; MOST_CONTACTS + 1]> =
                met.iter().map(|contact| contact.facet).collect();
            let path = V3::from(end - hull.start);
            // A point would find no side to an edge between triangles.
            let (touch, facet) = terrain.cast_ball(
                hull.start.into(),
                path,
                1.0,
                hull.width.max(0.5 * SKIN),
                &skipped,
            )?;
            Some(Contact { touch, solid: None, motion: RigidMotion::default(), facet })
        });
        let rank = |contact: &Contact| (contact.touch.at, contact.touch.surface.distance);
        match (on_solid, on_terrain) {
            (Some(solid), Some(terrain)) if rank(&terrain) < rank(&solid) => on_terrain,
            _ => on_solid.or(on_terrain),
        }
    }

    /// Where a hull ends. `contacts` gets the faces that it met, in order. A hull that starts inside
    /// something is first moved out, goal and all.
    pub(super) fn slide(
        &self,
        hull: &mut Hull,
        contacts: &mut Contacts,
        stack: &mut SearchStack,
    ) -> Vec3 {
        let mut end = hull.goal;
        let mut may_be_buried = true;
        while let Some(contact) = self.first_contact(hull, end, contacts, stack) {
            let Touch { at, surface, .. } = contact.touch;
            if at == 0.0
                && surface.distance < hull.width - SKIN
                && std::mem::take(&mut may_be_buried)
            {
                let outside = self.way_out(hull).unwrap_or(hull.start);
                let freed = self.pushed_clear(hull, outside, stack).unwrap_or(outside);
                hull.goal += freed - hull.start;
                hull.start = freed;
                end = hull.goal;
                contacts.clear();
                continue;
            }
            contacts.push(contact);
            let slid = self
                .in_front_of(contacts, hull, false)
                .or_else(|| self.in_front_of(contacts, hull, true));
            match slid.filter(|_| contacts.len() <= MOST_CONTACTS) {
                Some(slid) => end = slid,
                None => return hull.start,
            }
        }
        // The planes of the narrowest hulls are only good to rounding.
        let terrain = self.terrain.filter(|_| !contacts.is_empty());
        terrain.map_or(end, |terrain| {
            end.with_y(end.y.max(terrain.height_at(end.x, end.z) + 0.5 * SKIN))
        })
    }

    /// A place near `start` at which a hull overlaps nothing; `None` if it is wedged. Its centre must be
    /// outside. The deepest overlap is undone first, since that undoes most others.
    #[cold]
    fn pushed_clear(&self, hull: &Hull, start: Vec3, stack: &mut SearchStack) -> Option<Vec3> {
        let is_other = |solid: &PlacedSolid| solid.root != hull.entity;
        let mut planes = self.water_planes(hull, start);
        let mut place = start;
        for _ in 0..MOST_CONTACTS {
            let on_terrain =
                self.terrain.and_then(|terrain| terrain.nearest(place.into(), hull.width));
            let deepest = Cell::new(on_terrain.map(|surface| (surface, u64::MAX)));
            self.first_solid([place; 2], hull.width, stack, &|solid| {
                let found = (solid.during(0.0, 0.0).surface(V3::from(place)), solid.seniority);
                let rank =
                    |(surface, seniority): (Surface<f32>, u64)| (surface.distance, seniority);
                if is_other(solid)
                    && found.0.distance < hull.width
                    && deepest.get().is_none_or(|old| rank(found) < rank(old))
                {
                    deepest.set(Some(found));
                }
                false
            });
            let Some((Surface { distance, normal }, _)) = deepest.get() else {
                let is_cut_off = |solid: &PlacedSolid| {
                    is_other(solid)
                        && solid
                            .during(0.0, 0.0)
                            .sweep(start.into(), place.into(), 1.0, 0.0)
                            .is_some()
                };
                return self
                    .first_solid([place; 2], 2.0 * hull.width + 1.0, stack, &is_cut_off)
                    .is_none()
                    .then_some(place);
            };
            let skin = skin_at(start);
            planes.add(normal, normal.dot((place - start).into()) + hull.width + skin - distance);
            place = start + Vec3::from(planes.correction(0.1 * skin)?);
        }
        None
    }

    /// The planes that keep a hull in the water, for corrections to `place`.
    fn water_planes(&self, hull: &Hull, place: Vec3) -> Planes {
        let [lowest, highest] = self.depths.range(hull.radius);
        let mut planes = Planes::default();
        planes.add(Vec3::Y.into(), lowest - place.y);
        // Where the ground is too near the surface, the ground comes first.
        planes.add(Vec3::NEG_Y.into(), place.y - highest.max(hull.start.y));
        planes
    }

    #[cold]
    fn way_out(&self, hull: &Hull) -> Option<Vec3> {
        let ground = |point: Vec3| {
            self.terrain.map_or(f32::MIN, |terrain| terrain.height_at(point.x, point.z))
        };
        let solid_around = |point: Vec3| {
            let is_around = |solid: &PlacedSolid| {
                solid.root != hull.entity
                    && solid.during(0.0, 0.0).surface(V3::from(point)).distance < 0.0
            };
            let (_, solid) =
                self.first_solid([point; 2], SKIN, &mut SearchStack::default(), &is_around)?;
            Some(solid.during(0.0, 0.0))
        };
        let [lowest, highest] = self.depths.range(hull.radius);
        let start = hull.start.with_y(hull.start.y.max(ground(hull.start) + SKIN));
        let is_in_water =
            |point: Vec3| point.y >= ground(point) && (lowest..=highest).contains(&point.y);
        way_out(start, &solid_around, &is_in_water)
    }

    /// The point nearest to a hull's goal that is in the water and in front of every face. For a hull that
    /// `is_wedged` it is enough to go no deeper into those that it started in.
    fn in_front_of(&self, contacts: &[Contact], hull: &Hull, is_wedged: bool) -> Option<Vec3> {
        let goal = V3::from(hull.goal);
        let skin = skin_at(hull.goal);
        let mut planes = self.water_planes(hull, hull.goal);
        for Contact { touch, .. } in contacts {
            let point = touch.centre_at(if is_wedged {
                touch.surface.distance.max(skin)
            } else {
                hull.width + skin
            });
            planes.add(touch.surface.normal, (point - goal).dot(touch.surface.normal));
        }
        Some((goal + planes.correction(0.1 * skin)?).into())
    }

    /// Whether a hull that is at `place` is clear of a solid, or with `None` of the ground.
    pub(super) fn is_clear_of(
        &self,
        wall: Option<Entity>,
        hull: &Hull,
        place: Vec3,
        stack: &mut SearchStack,
    ) -> bool {
        let reach = hull.width + CLEAR;
        match wall {
            Some(entity) => self
                .first_solid([place; 2], reach, stack, &|solid| solid.entity == entity)
                .is_none(),
            None => {
                place.y - hull.radius >= self.depths.floor + CLEAR
                    && self
                        .terrain
                        .is_none_or(|terrain| terrain.nearest(place.into(), reach).is_none())
            }
        }
    }

    /// A hull's touch on the seabed, if it ends there.
    pub(super) fn on_seabed(&self, hull: &Hull, end: Vec3, velocity: Vec3) -> Option<Contact> {
        let [lowest, _] = self.depths.range(hull.radius);
        if end.y > lowest || velocity.y >= 0.0 {
            return None;
        }
        let at = ((lowest - hull.start.y) / (velocity.y * self.duration)).clamp(0.0, 1.0);
        let centre = V3::from((hull.start + velocity * (self.duration * at)).with_y(lowest));
        let surface = Surface { distance: lowest - self.depths.floor, normal: Vec3::Y.into() };
        Some(Contact {
            touch: Touch { at, centre, surface },
            solid: None,
            motion: RigidMotion::default(),
            facet: FacetId::MAX,
        })
    }
}

fn skin_at(place: Vec3) -> f32 {
    SKIN + 1e-6 * place.abs().max_element()
}

/// Gives an autopilot a level course along and away from what it has touched, unless it already has one.
pub(super) fn plan_escape(block: &mut SubmarineBlock, lane: usize, contacts: &[Contact]) {
    let route = &mut block.route;
    if route.engaged.0[lane] == 0.0 || route.escape_for.0[lane] > 0.0 {
        return;
    }
    let level = |vector: V3<f32>| V3 { y: 0.0, ..vector };
    let ahead = level(block.pose.forward.get(lane).into()).normalize_or(1e-6, Vec3::X.into());
    let outward = contacts
        .iter()
        .fold(V3::from(Vec3::ZERO), |sum, contact| sum + contact.touch.surface.normal);
    let outward = level(outward).normalize_or(1e-4, ahead);
    let along = ahead.reject(outward).normalize_or(1e-4, outward.cross(Vec3::Y.into()));
    let course = if ahead.dot(outward) > 0.9 { ahead } else { along + outward * 0.6 };
    route.escape.set(lane, course.into());
    route.escape_for.0[lane] = ESCAPE_TIME;
}
