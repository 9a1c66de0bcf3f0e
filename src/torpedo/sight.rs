//! What a torpedo can see: the line of sight of its seeker and of its fuse.

use glam::Vec3;
use hecs::Entity;

use crate::attachment::Attachments;
use crate::collision::{
    BroadPhase, Cone, Obstacles, PlacedSolid, SearchStack, Sphere, Sweep, Terrain,
};
use crate::lanes::{Lanes, Portable, V3};

/// The targets of a substep, and what can hide them from a torpedo.
pub(crate) struct Collidables<'a> {
    pub targets: &'a BroadPhase,
    pub obstacles: &'a Obstacles,
    pub terrain: Option<&'a Terrain>,
    pub attachments: &'a Attachments,
}

/// A torpedo and its launcher. The torpedo ignores both, and all that rides on them.
pub(super) type Ignored = [Option<Entity>; 2];

impl Collidables<'_> {
    pub(super) fn is_ignored(&self, entity: Entity, is_rider: bool, ignored: Ignored) -> bool {
        let is_of =
            |one: Entity| entity == one || is_rider && self.attachments.rides_on(entity, one);
        ignored.into_iter().flatten().any(is_of)
    }

    pub(super) fn is_ignored_solid(&self, solid: &PlacedSolid, ignored: Ignored) -> bool {
        self.is_ignored(solid.entity, solid.root != solid.entity, ignored)
    }

    /// The target in sight that has the least distance² / signature, as the substep begins.
    #[inline(always)]
    pub fn loudest_target<L: Lanes>(
        &self,
        lanes: L,
        cone: &Cone,
        stack: &mut SearchStack,
        ignored: Ignored,
    ) -> Option<&Sphere> {
        let found = self.targets.loudest(lanes, cone, stack, |target| {
            !self.is_ignored(target.entity, target.is_rider, ignored)
                && self.is_in_sight(cone.apex, target, 1.0, ignored)
        });
        Some(&self.targets.spheres()[found?.index])
    }

    /// Whether the line from `eye` to a target's surface is clear, with the last `rest` of the substep
    /// still to go.
    #[inline(never)]
    pub(super) fn is_in_sight(
        &self,
        eye: Vec3,
        target: &Sphere,
        rest: f32,
        ignored: Ignored,
    ) -> bool {
        let centre = target.centre - target.motion * rest;
        self.terrain.is_none_or(|terrain| terrain.can_see(eye, centre, target.radius))
            && (self.obstacles.is_empty() || !self.is_behind_a_solid(eye, target, rest, ignored))
    }

    /// The line is swept while the solids move, from the eye as it is to the target as it will be.
    fn is_behind_a_solid(&self, eye: Vec3, target: &Sphere, rest: f32, ignored: Ignored) -> bool {
        let line = target.centre - eye;
        let distance = V3::from(line).length();
        // The last centimetre is left out, so that what lies on a solid is not hidden by it.
        let clear = distance - target.radius - 0.01;
        if clear <= 0.0 {
            return false;
        }
        let path = line * (clear / distance);
        let span = rest.max(0.01);
        let end = eye + path;
        let sweep = Sweep {
            end,
            motion: path / span,
            span,
            width: 0.0,
            team: 0,
            anchor: end,
            reach: f32::MAX,
        };
        let root =
            if target.is_rider { self.attachments.root(target.entity) } else { target.entity };
        let found =
            self.obstacles.first_touch(Portable, &sweep, &mut SearchStack::default(), |solid| {
                // A hull hides a target on its far side, but not one that is inside it.
                let is_targets_own = self.is_ignored_solid(solid, [Some(target.entity), None])
                    || solid.root == root && solid.surface(V3::from(target.centre)).distance < 0.0;
                (!is_targets_own && !self.is_ignored_solid(solid, ignored)).then_some(0.0)
            });
        found.is_some()
    }
}
