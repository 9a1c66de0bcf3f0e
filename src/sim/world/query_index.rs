//! The index that casts and overlaps search. The first query after a change builds it.

use std::ops::ControlFlow::Continue;
use std::sync::{Mutex, OnceLock, PoisonError};

use glam::Vec3;
use hecs::{Entity, World};

use super::SimState;
use super::still::{Still, StillIndex};
use crate::attachment::Attachments;
use crate::collision::{Obstacles, PlacedSolid, Ray, Solid, SolidTree, Surface, Terrain, Touch};
use crate::component::{Target, Trace};
use crate::lanes::{Aabb, Lanes, Portable, V3};
use crate::limits::MAX_DISTANCE;
use crate::pose::Pose;
use crate::query::{Cast, Filter, Hit, HitKind, Overlap};

#[derive(Default)]
pub(crate) struct QueryCache {
    index: OnceLock<QueryIndex>,
    /// The memory of the last index.
    spare: Mutex<Option<QueryIndex>>,
}

impl QueryCache {
    /// Notes that a solid or a target may have changed.
    #[inline]
    pub fn clear(&mut self) {
        if self.index.get().is_some() {
            self.spare = Mutex::new(self.index.take());
        }
    }
}

#[derive(Default)]
struct QueryIndex {
    still: StillIndex,
    /// The solids that `still` has not indexed.
    solids: SolidTree,
    /// Each target as a sphere, and its team.
    targets: SolidTree,
    teams: Vec<u16>,
}

impl QueryIndex {
    fn fill(&mut self, state: &SimState) {
        let world: &World = &state.world;
        self.still.clone_from(&state.still);
        self.still.catch_up(world, state.registry.loan());
        let place = |entity: Entity, solid: &Solid, pose: &Pose, trace: Option<&Trace>| {
            let root = state.root(entity);
            let (pose, seniority) = match trace {
                Some(trace) if root == entity => (*pose, trace.serial),
                _ => (state.pose(entity)?, state.seniority(entity)),
            };
            let is_usable = pose.is_usable() && solid.is_usable();
            is_usable
                .then(|| PlacedSolid { root, ..PlacedSolid::new(entity, solid, pose, seniority) })
        };
        type Row<'a, T> = (Entity, &'a T, &'a Pose, Option<&'a Trace>);
        let place_row =
            |(entity, solid, pose, trace): Row<'_, Solid>| place(entity, solid, pose, trace);
        self.solids.solids.clear();
        self.solids.solids.extend(
            world.query::<Row<'_, Solid>>().without::<Still<'_>>().iter().filter_map(place_row),
        );
        for entity in self.still.loose() {
            self.solids
                .solids
                .extend(world.query_one::<Row<'_, Solid>>(entity).get().ok().and_then(place_row));
        }
        self.solids.index();

        self.targets.solids.clear();
        self.teams.clear();
        for (entity, &Target { radius, team, .. }, pose, trace) in
            &mut world.query::<Row<'_, Target>>()
        {
            if let Some(sphere) =
                place(entity, &Solid::Sphere { radius }, pose, trace).filter(|_| radius > 0.0)
            {
                self.targets.solids.push(sphere);
                self.teams.push(team);
            }
        }
        self.targets.index();
    }
}

/// All that queries read.
#[derive(Clone, Copy)]
pub(crate) struct Searchable<'a> {
    index: &'a QueryIndex,
    attachments: &'a Attachments,
    terrain: Option<&'a Terrain>,
    seabed: Option<f32>,
    filter: Filter<'a>,
}

impl SimState {
    fn query_index(&self) -> &QueryIndex {
        self.queries.index.get_or_init(|| {
            let spare = self.queries.spare.lock().unwrap_or_else(PoisonError::into_inner).take();
            let mut index = spare.unwrap_or_default();
            index.fill(self);
            index
        })
    }

    /// The solids as queries see them between steps. The moving ones are not yet indexed.
    pub(crate) fn obstacles_now(&self) -> Obstacles {
        let index = self.query_index();
        let mut obstacles = Obstacles::default();
        obstacles.still.clone_from(&index.still.indexed);
        obstacles.moving.clone_from(&index.solids.solids);
        obstacles
    }

    pub(crate) fn searchable<'a>(&'a self, filter: Filter<'a>) -> Searchable<'a> {
        Searchable {
            index: self.query_index(),
            attachments: &self.game.attachments,
            terrain: self.game.terrain.as_ref().filter(|_| filter.ground),
            seabed: self.game.water.seabed.filter(|_| filter.ground),
            filter,
        }
    }
}

/// A touch, and what it is on.
#[derive(Clone, Copy)]
struct Found<'a> {
    touch: Touch,
    kind: HitKind,
    solid: Option<&'a PlacedSolid>,
}

impl Found<'_> {
    /// Breaks ties. Only entities that no step has seen share a seniority.
    fn rank(&self) -> (u64, u32, HitKind) {
        let (seniority, id) =
            self.solid.map_or((u64::MAX, u32::MAX), |solid| (solid.seniority, solid.entity.id()));
        (seniority, id, self.kind)
    }

    fn hit(&self, distance: f32) -> Hit {
        Hit {
            entity: self.solid.map(|solid| solid.entity),
            kind: self.kind,
            distance: distance + 0.0,
            point: self.touch.centre_at(0.0).into(),
            normal: Vec3::from(self.touch.surface.normal) + 0.0,
        }
    }
}

/// The first thing that a cast has met so far.
struct CastInProgress<'a> {
    within: &'a Searchable<'a>,
    cast: &'a Cast,
    limit: f32,
    first: Option<Found<'a>>,
}

impl<'a> CastInProgress<'a> {
    #[inline]
    fn offer(&mut self, found: Found<'a>) {
        if self
            .first
            .is_none_or(|first| (found.touch.at, found.rank()) < (first.touch.at, first.rank()))
        {
            self.limit = found.touch.at;
            self.first = Some(found);
        }
    }

    /// Returns how far the cast now goes.
    fn try_solid(&mut self, solid: &'a PlacedSolid, kind: HitKind) -> f32 {
        let Cast { origin, direction, radius, ignored, range } = *self.cast;
        // The solid gets the whole range, so that its touch does not depend on what was found before.
        if let Some(touch) =
            solid.cast(origin.into(), direction.into(), range.min(LONGEST_RANGE), radius)
            && touch.at <= self.limit
            && self.within.accepts(solid, ignored)
        {
            self.offer(Found { touch, kind, solid: Some(solid) });
        }
        self.limit
    }
}

/// Nothing is further from an origin than this.
const LONGEST_RANGE: f32 = 8.0 * MAX_DISTANCE;

impl<'a> Searchable<'a> {
    fn accepts(&self, solid: &PlacedSolid, ignored: Option<Entity>) -> bool {
        let is_ignored = ignored.is_some_and(|ignored| {
            solid.entity == ignored
                || solid.root != solid.entity && self.attachments.rides_on(solid.entity, ignored)
        });
        !is_ignored && self.filter.test.is_none_or(|test| test(solid.entity))
    }

    fn accepts_target(&self, index: usize) -> bool {
        self.filter.team == 0 || self.index.teams[index] != self.filter.team
    }

    fn seabed_from(&self, centre: V3<f32>) -> Option<Surface<f32>> {
        self.seabed.map(|height| Surface { distance: centre.y - height, normal: Vec3::Y.into() })
    }

    /// `cast` must be valid.
    #[inline(always)]
    pub fn cast<L: Lanes>(&self, lanes: L, cast: &Cast) -> Option<Hit> {
        let mut search = CastInProgress {
            within: self,
            cast,
            limit: cast.range.min(LONGEST_RANGE),
            first: None,
        };
        let origin = V3::from(cast.origin);
        let direction = V3::from(cast.direction);
        if let Some(Surface { distance, normal }) = self.seabed_from(origin) {
            let gap = distance - cast.radius;
            if gap < 0.0 || gap <= -direction.y * search.limit && direction.y < 0.0 {
                let at = if gap > 0.0 { gap / -direction.y } else { 0.0 };
                let surface = Surface { distance: distance.min(cast.radius), normal };
                let touch = Touch { at, centre: origin + direction * at, surface };
                search.offer(Found { touch, kind: HitKind::Ground, solid: None });
            }
        }
        if let Some(touch) = self
            .terrain
            .and_then(|terrain| terrain.cast(origin, direction, search.limit, cast.radius))
        {
            search.offer(Found { touch, kind: HitKind::Ground, solid: None });
        }
        let ray = Ray::new(cast.origin, cast.direction, cast.radius);
        let QueryIndex { still, solids, targets, .. } = self.index;
        if self.filter.solids {
            still.indexed.each_along(lanes, &ray, search.limit, |solid| {
                search.try_solid(solid, HitKind::Solid)
            });
            solids.boxes.each_along(lanes, &ray, search.limit, |index| {
                search.try_solid(&solids.solids[index], HitKind::Solid)
            });
        }
        if self.filter.targets {
            targets.boxes.each_along(lanes, &ray, search.limit, |index| {
                match self.accepts_target(index) {
                    true => search.try_solid(&targets.solids[index], HitKind::Target),
                    false => search.limit,
                }
            });
        }
        let found = search.first?;
        // A search stops just short of the surface.
        let Touch { at, surface, .. } = found.touch;
        let rest =
            (surface.distance - cast.radius).max(0.0) / (-surface.normal.dot(direction)).max(0.01);
        let touch = Touch {
            centre: found.touch.centre + direction * rest,
            surface: Surface { distance: surface.distance.min(cast.radius), ..surface },
            ..found.touch
        };
        Some(Found { touch, ..found }.hit((at + rest).min(cast.range)))
    }

    /// `overlap` must be valid.
    pub fn overlap(&self, overlap: &Overlap, hits: &mut Vec<Hit>) {
        let &Overlap { centre, radius, ignored } = overlap;
        let point = V3::from(centre);
        let at_centre = |surface: Surface<f32>| Touch { at: 0.0, centre: point, surface };
        let mut found = smallvec::SmallVec::<[Found<'_>; 32]>::new();
        let mut offer = |solid: &'a PlacedSolid, kind: HitKind| {
            let surface = solid.surface(point);
            if surface.distance <= radius && self.accepts(solid, ignored) {
                found.push(Found { touch: at_centre(surface), kind, solid: Some(solid) });
            }
            Continue(())
        };
        let bounds = Aabb::around(centre, Vec3::splat(1.0001 * radius));
        let QueryIndex { still, solids, targets, .. } = self.index;
        if self.filter.solids {
            let _ = still.indexed.each_in(Portable, &bounds, |solid| offer(solid, HitKind::Solid));
            let _ = solids.each_in(Portable, &bounds, |solid| offer(solid, HitKind::Solid));
        }
        if self.filter.targets {
            let _ = targets.boxes.each_in(Portable, &bounds, |index| {
                match self.accepts_target(index) {
                    true => offer(&targets.solids[index], HitKind::Target),
                    false => Continue(()),
                }
            });
        }
        let on_seabed = self.seabed_from(point).filter(|surface| surface.distance <= radius);
        let on_terrain = self.terrain.and_then(|terrain| terrain.nearest(point, radius));
        let ground = on_seabed
            .into_iter()
            .chain(on_terrain)
            .min_by(|a, b| a.distance.total_cmp(&b.distance));
        found.extend(ground.map(|surface| Found {
            touch: at_centre(surface),
            kind: HitKind::Ground,
            solid: None,
        }));

        let distance = |found: &Found<'_>| found.touch.surface.distance + 0.0;
        found.sort_unstable_by(|a, b| {
            distance(a).total_cmp(&distance(b)).then(a.rank().cmp(&b.rank()))
        });
        found.dedup_by_key(|found| found.rank());
        hits.clear();
        hits.extend(found.iter().map(|found| found.hit(distance(found))));
    }
}
