//! The line from a camera's target to the camera: how much of it is clear, and where the camera can stand.

use std::cell::Cell;

use glam::Vec3;
use hecs::Entity;

use crate::attachment::Attachments;
use crate::camera::limits::StepLimits;
use crate::collision::{Obstacles, PlacedSolid, SearchStack, Sweep, way_out};
use crate::definition::Camera;
use crate::lanes::{Float, Portable, Relaxation, V3, flush};

/// How fast a pull toward the target decays, in 1/s: 5% is left after half a second.
const RELEASE_RATE: f32 = 6.0;

/// What keeps cameras from where they would be. Solids are treated as standing at their present poses.
pub(crate) struct Occluders<'a> {
    pub obstacles: &'a Obstacles,
    pub attachments: &'a Attachments,
    pub limits: StepLimits<'a>,
}

/// A camera that avoids solids.
pub(in crate::camera) struct Sightline<'a> {
    pub occluders: &'a Occluders<'a>,
    pub settings: &'a Camera,
    pub target: Vec3,
    /// How far the line must stay from solids, in metres.
    pub radius: f32,
    /// The solids in the chains of these entities do not count: the camera, and its targets.
    pub own: [Option<Entity>; 3],
}

/// What blocks a line.
#[derive(Clone, Copy, Default)]
pub(in crate::camera) struct Blockage {
    /// How far the camera must come toward its target, in metres.
    pub pull: f32,
    /// Whether the target is inside a solid, which then blocks no line but may hold the camera too.
    pub is_target_inside: bool,
}

/// Which solids and ground a line can touch.
#[derive(Clone, Copy)]
pub(in crate::camera) struct Suspects<'a> {
    /// `None` for any solid.
    pub solids: Option<[Option<&'a PlacedSolid>; 2]>,
    pub terrain: bool,
}

impl Suspects<'_> {
    pub const ALL: Self = Self { solids: None, terrain: true };
}

impl Sightline<'_> {
    fn is_own(&self, solid: &PlacedSolid) -> bool {
        let root = |&entity: &Entity| self.occluders.attachments.root(entity);
        self.own[0] == Some(solid.root)
            || self.own[1..].iter().flatten().map(root).any(|root| root == solid.root)
    }

    /// The result does not depend on the `suspects`, so long as they hold all that the line touches.
    pub fn blockage(&self, eye: Vec3, suspects: Suspects<'_>) -> Blockage {
        let line = eye - self.target;
        let length = V3::from(line).length();
        let is_target_inside = Cell::new(false);
        let width_toward = |solid: &PlacedSolid| {
            let reach = solid.bounding_radius() + self.radius;
            if !may_touch(self.target.into(), line.into(), solid.pose.position.into(), reach)
                || self.is_own(solid)
            {
                return None;
            }
            let width = usable_width(self.radius, solid.surface(V3::from(self.target)).distance);
            is_target_inside.set(is_target_inside.get() || width.is_none());
            width
        };
        let mut clear: f32 = match suspects.solids {
            Some(solids) => {
                let touch_on = |solid: &PlacedSolid| {
                    solid.sweep((eye - line).into(), eye.into(), 1.0, width_toward(solid)?)
                };
                solids
                    .into_iter()
                    .flatten()
                    .filter_map(touch_on)
                    .fold(1.0, |clear, touch| clear.min(touch.at))
            }
            None => {
                let anchor = V3::from(eye).lerp(self.target.into(), 0.5).into();
                let reach = 0.5 * length + self.radius;
                let sweep = Sweep {
                    end: eye,
                    motion: line,
                    span: 1.0,
                    width: self.radius,
                    team: 0,
                    anchor,
                    reach,
                };
                let found = self.occluders.obstacles.first_touch(
                    Portable,
                    &sweep,
                    &mut SearchStack::default(),
                    width_toward,
                );
                found.map_or(1.0, |(touch, _)| touch.at)
            }
        };
        // A search that is blocked at once need not have come to the solid that holds the target.
        let is_target_inside = is_target_inside.get() || clear == 0.0;
        if let Some(terrain) = self.occluders.limits.terrain.filter(|_| suspects.terrain) {
            let nearest = terrain.nearest(self.target.into(), 1.02 * self.radius + 2e-3);
            let width =
                usable_width(self.radius, nearest.map_or(f32::MAX, |surface| surface.distance));
            let touch =
                width.and_then(|width| terrain.cast(self.target.into(), line.into(), 1.0, width));
            clear = touch.map_or(clear, |touch| clear.min(touch.at));
        }
        Blockage { pull: (1.0 - clear) * length, is_target_inside }
    }

    /// The place for a camera that would be at `eye`. The ground, the surface and the bounds come first,
    /// then being outside solids, and then a clear line.
    pub fn place(&self, eye: Vec3) -> Vec3 {
        /// Confining a camera changes its line, which may then be blocked again.
        const MOST_ROUNDS: usize = 4;
        let confine = |place: Vec3| self.occluders.limits.confine_one(self.settings, place);
        let mut eye = confine(eye);
        for _ in 0..MOST_ROUNDS {
            let Blockage { pull, is_target_inside } = self.blockage(eye, Suspects::ALL);
            let clear = pulled(eye.into(), self.target.into(), pull).into();
            eye = confine(clear);
            match (eye == clear, is_target_inside) {
                (true, false) => return eye,
                (true, true) => break,
                (false, _) => {}
            }
        }
        let is_allowed = |place: Vec3| confine(place) == place;
        let outside_by =
            |margin: f32| way_out(eye, &|place| self.solid_near(place, margin), &is_allowed);
        outside_by(self.radius).or_else(|| outside_by(0.0)).unwrap_or(eye)
    }

    /// A solid that is within `margin` of a place, grown by that margin.
    fn solid_near(&self, place: Vec3, margin: f32) -> Option<PlacedSolid> {
        // The sweep is a little wider, so that it touches all that the exact test would take.
        let width = margin + 1e-3 + 4e-6 * place.abs().max_element();
        let sweep = Sweep {
            end: place,
            motion: Vec3::ZERO,
            span: 1.0,
            width,
            team: 0,
            anchor: place,
            reach: f32::MAX,
        };
        let width_toward = |solid: &PlacedSolid| {
            (solid.surface(V3::from(place)).distance < margin && !self.is_own(solid))
                .then_some(width)
        };
        let (_, solid) = self.occluders.obstacles.first_touch(
            Portable,
            &sweep,
            &mut SearchStack::default(),
            width_toward,
        )?;
        Some(PlacedSolid { rounding: solid.rounding + margin, ..*solid })
    }
}

/// False if a line surely passes further than `reach` from a centre.
#[inline(always)]
pub(in crate::camera) fn may_touch<F: Float>(
    start: V3<F>,
    line: V3<F>,
    centre: V3<F>,
    reach: F,
) -> F::Mask {
    let offset = centre - start;
    let along = (offset.dot(line) / line.length_squared().at_least(1e-20)).within(0.0, 1.0);
    let reach = reach * 1.01 + (start.magnitude() + centre.magnitude()) * 4e-6 + 2e-3;
    (offset - line * along).length_squared().le(reach * reach)
}

/// The radius to keep clear of something that is `room` from the target. A target within the avoidance
/// radius would be blocked from everywhere, so the radius is then reduced. What holds the target is ignored.
fn usable_width(width: f32, room: f32) -> Option<f32> {
    (room > 1e-3).then_some(if room > 1.01 * width { width } else { 0.9 * room })
}

/// A pull after a step of `h` seconds. It grows at once to what is needed, and any excess decays.
#[inline(always)]
pub(in crate::camera) fn eased<F: Float>(pull: F, needed: F, h: f32) -> F {
    let kept = Relaxation::new(RELEASE_RATE * h).decay;
    let eased = if h > 0.0 { needed + flush(pull - needed) * kept } else { pull };
    eased.max(needed)
}

/// A position, moved `pull` metres toward a target but not past it.
#[inline(always)]
pub(in crate::camera) fn pulled<F: Float>(position: V3<F>, target: V3<F>, pull: F) -> V3<F> {
    let fraction = pull / (target - position).length().at_least(1e-20);
    position.lerp(target, fraction.at_most(1.0)).when(pull.above(0.0), position)
}
