//! Finding the walls that one bubble meets, is stuck to, or is buried in.

use std::ops::ControlFlow::Continue;

use glam::Vec3;
use hecs::Entity;

use super::flight::WallPlane;
use super::walls::{grip, seabed_skin};
use crate::bubble::motion::Kinematics;
use crate::bubble::water::influences::{Influences, Interval};
use crate::collision::{PlacedSolid, RigidMotion, Touch, way_out};
use crate::lanes::{Aabb, Portable, Scalar, V3};

/// Where a bubble meets a wall.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    /// The fraction of the bubble's path.
    pub at: f32,
    pub plane: WallPlane,
    /// The point on that path, carried with the wall to the end of the interval.
    pub point: V3<f32>,
    /// How far inside the wall the bubble was to begin with; 0 or less if it was not.
    pub depth: f32,
    /// `None` for the ground.
    pub solid: Option<Entity>,
    pub motion: RigidMotion,
    /// Breaks ties. The ground comes last.
    seniority: u64,
}

impl Hit {
    /// Whether the bubble began deeper in the wall than rounding can take it.
    pub fn is_buried(&self) -> bool {
        self.depth > 2.0 * self.plane.skin
    }

    fn on_ground(at: f32, point: V3<f32>, above: f32, normal: V3<f32>, skin: f32) -> Self {
        let lifted = V3 { y: point.y - above + skin, ..point };
        Self {
            at,
            plane: WallPlane {
                point: lifted,
                normal,
                skin: skin * normal.y,
                velocity: Vec3::ZERO.into(),
            },
            point,
            depth: if at == 0.0 { -above } else { 0.0 },
            solid: None,
            motion: RigidMotion::default(),
            seniority: u64::MAX,
        }
    }
}

/// The walls of an interval, as one bubble sees them. Times are given as the seconds left until its end.
pub(super) struct Search<'a> {
    pub influences: &'a Influences,
    pub interval: Interval,
    /// The solid that the bubble is still coming out of. It ignores that, and those that it rides on.
    pub source: Option<Entity>,
}

impl Search<'_> {
    pub fn share(&self, left: f32) -> f32 {
        left * self.interval.per_second()
    }

    fn each_solid(&self, bounds: &Aabb, mut visit: impl FnMut(PlacedSolid)) {
        let _ = self.influences.each_solid(Portable, bounds, |solid| {
            if !self.influences.is_source(solid, self.source) {
                visit(solid.during(self.interval.from, self.interval.to));
            }
            Continue(())
        });
    }

    pub fn is_in_source(&self, point: V3<f32>, left: f32) -> bool {
        let mut is_inside = false;
        Self { source: None, ..*self }.each_solid(&Aabb::point(point.into()), |solid| {
            let point = solid.motion.carry(point, self.share(left));
            is_inside |= self.influences.is_source(&solid, self.source)
                && solid.surface(point).distance < 0.5 * solid.skin(point);
        });
        is_inside
    }

    fn hit_on(&self, solid: &PlacedSolid, touch: Touch) -> Hit {
        let skin = solid.skin(touch.centre);
        let point = touch.centre_at(skin);
        let velocity = solid.motion.rate_at(point) * self.interval.per_second();
        Hit {
            at: touch.at,
            plane: WallPlane { point, normal: touch.surface.normal, skin, velocity },
            point: touch.centre,
            depth: if touch.at == 0.0 { -touch.surface.distance } else { 0.0 },
            solid: Some(solid.entity),
            motion: solid.motion,
            seniority: solid.seniority,
        }
    }

    /// The first wall on a straight path that ends with the interval, other than the solids of `passed`.
    pub fn first_hit(
        &self,
        start: V3<f32>,
        left: f32,
        end: V3<f32>,
        passed: &[Hit],
    ) -> Option<Hit> {
        let mut first: Option<Hit> = None;
        let mut offer = |hit: Hit| {
            let rank = |hit: &Hit| (hit.at, -hit.depth, hit.seniority);
            first = first.filter(|first| rank(first) <= rank(&hit)).or(Some(hit));
        };
        let bounds = Aabb { min: start.min(end).into(), max: start.max(end).into() };
        self.each_solid(&bounds, |solid| {
            // The path is taken to be straight as the solid sees it. Solids that turn together then agree
            // on it, so it cannot slip round the seam between two.
            let start = solid.motion.carry(start, self.share(left));
            if passed.iter().all(|hit| hit.solid != Some(solid.entity))
                && let Some(touch) = solid.cast(start, end - start, 1.0, 0.0)
            {
                offer(self.hit_on(&solid, touch));
            }
        });
        if let Some(height) = self.influences.seabed
            && (end.y < height || start.y < height - 2.0 * seabed_skin(height))
        {
            let at = if start.y > height { (start.y - height) / (start.y - end.y) } else { 0.0 };
            let point = start.lerp(end, at);
            offer(Hit::on_ground(at, point, point.y - height, Vec3::Y.into(), seabed_skin(height)));
        }
        if let Some(terrain) = &self.influences.terrain
            && let Some(Touch { at, centre, surface }) = terrain.cast_ray(start, end - start, 1.0)
        {
            let facet = terrain.facet(Scalar, centre.x, centre.z);
            offer(Hit::on_ground(
                at,
                centre,
                centre.y - facet.height,
                surface.normal,
                terrain.skin(&facet),
            ));
        }
        first
    }

    /// The ground under a point, as a hit.
    fn ground_under(&self, point: V3<f32>) -> Option<Hit> {
        let on_seabed = self.influences.seabed.map(|height| {
            Hit::on_ground(0.0, point, point.y - height, Vec3::Y.into(), seabed_skin(height))
        });
        let on_terrain = self.influences.terrain.as_ref().map(|terrain| {
            let facet = terrain.facet(Scalar, point.x, point.z);
            Hit::on_ground(0.0, point, point.y - facet.height, Vec3::Y.into(), terrain.skin(&facet))
        });
        on_seabed
            .into_iter()
            .chain(on_terrain)
            .max_by(|a, b| a.plane.point.y.total_cmp(&b.plane.point.y))
    }

    /// The point, or the ground above it.
    pub fn above_ground(&self, point: V3<f32>) -> V3<f32> {
        let plane = self.ground_under(point).map(|hit| hit.plane);
        plane
            .filter(|plane| point.y < plane.point.y - plane.skin)
            .map_or(point, |plane| plane.point)
    }

    /// The wall that a sticky bubble is stuck to. One that moves takes it from one that does not.
    ///
    /// Being stuck is no more than lying on the wall, so a solid that goes or jumps lets its bubbles go.
    pub fn holder(&self, bubble: Kinematics<f32>, left: f32) -> Option<Hit> {
        let is_at_rest = bubble.velocity.magnitude() == 0.0;
        let holds = |Hit { plane, point, .. }: &Hit| {
            (plane.gap(*point, 0.0) + plane.skin).abs() <= grip(plane.skin, is_at_rest)
        };
        let mut holder = self.ground_under(bubble.position).filter(holds);
        self.each_solid(&Aabb::point(bubble.position.into()), |solid| {
            let centre = solid.motion.carry(bubble.position, self.share(left));
            let hit =
                self.hit_on(&solid, Touch { at: 0.0, centre, surface: solid.surface(centre) });
            let rank = |hit: &Hit| (hit.motion.is_still(), hit.seniority);
            if holds(&hit) && holder.is_none_or(|holder| rank(&hit) < rank(&holder)) {
                holder = Some(hit);
            }
        });
        holder
    }

    /// A free place for a bubble that is buried; `None` if there is none.
    pub fn way_out(&self, point: V3<f32>, left: f32) -> Option<V3<f32>> {
        let instant = 1.0 - self.share(left);
        let solid_around = |point: Vec3| {
            let mut found: Option<PlacedSolid> = None;
            self.each_solid(&Aabb::point(point), |solid| {
                let solid = solid.during(instant, instant);
                if solid.surface(V3::from(point)).distance < 0.0
                    && found.is_none_or(|found| solid.seniority < found.seniority)
                {
                    found = Some(solid);
                }
            });
            found
        };
        let is_above_ground = |point: Vec3| self.above_ground(point.into()).y == point.y;
        way_out(self.above_ground(point).into(), &solid_around, &is_above_ground).map(V3::from)
    }
}
