//! Telling the bubbles where the solids are, and how those moved in a step.

use hecs::{Entity, Satisfies, World};

use super::Sim;
use super::bridge::archetypes_with;
use super::registry::Kind;
use crate::attachment::Attachments;
use crate::bubble::MovingSolid;
use crate::collision::{PlacedSolid, Solid};
use crate::component::{IsAttached, Trace};
use crate::pose::{Movement, Pose};
use crate::substep::Substep;

/// The first solid among an entity and what it rides on.
pub(super) fn nearest_solid(
    world: &World,
    attachments: &Attachments,
    entity: Entity,
) -> Option<Entity> {
    let parent =
        |rider: &Entity| Some(attachments.store.hot[attachments.store.slot(*rider)?].parent);
    std::iter::successors(Some(entity), parent).find(|&entity| world.satisfies::<&Solid>(entity))
}

impl Sim {
    pub(super) fn solid_count(&self) -> usize {
        archetypes_with::<Solid>(&self.world).map(|archetype| archetype.len() as usize).sum()
    }

    /// Where an entity that is now at `to` began the step whose last substep this is.
    pub(super) fn stride_so_far(&self, entity: Entity, to: Pose, substep: Substep) -> Movement {
        let root = self.last_root(entity);
        let is_traced = matches!(self.kind(root), Some(Kind::Free | Kind::Submarine));
        let trace = self.world.get::<&Trace>(root).ok().filter(|_| is_traced);
        let from = match trace.zip(self.written_pose(root)) {
            Some((trace, root)) => trace.stride.to.transform_pose(&root.relative(&to)),
            None => {
                let seconds = (substep.duration * substep.count as f64) as f32;
                Pose {
                    position: to.position - self.velocity(entity).unwrap_or_default() * seconds,
                    ..to
                }
            }
        };
        Movement { from: if from.is_usable() { from } else { to }, to }
    }

    /// Lists the solids for the bubbles, in the last substep of a step, once the fields are listed.
    pub(super) fn gather_surroundings(&mut self, substep: Substep) {
        let mut solids = std::mem::take(&mut self.bubbles.surroundings.solids);
        solids.clear();
        let may_have_bubbles =
            self.bubbles.may_have_bubbles() || !self.game.torpedoes.endings.items().is_empty();
        if may_have_bubbles && self.solid_count() > 0 {
            type Row<'a> =
                (Entity, &'a Pose, &'a Solid, Option<&'a Trace>, Satisfies<&'a IsAttached>);
            for (entity, &to, solid, trace, is_rider) in &mut self.world.query::<Row<'_>>() {
                if !to.is_usable() || !solid.is_usable() {
                    continue;
                }
                let (stride, seniority) =
                    match trace.filter(|trace| !is_rider && trace.stride.to.is_usable()) {
                        Some(trace) => (Movement { from: trace.stride.to, to }, trace.serial),
                        None => (self.stride_so_far(entity, to, substep), self.seniority(entity)),
                    };
                let parent = is_rider.then(|| self.parent(entity)).flatten();
                let carrier = parent
                    .and_then(|parent| nearest_solid(&self.world, &self.game.attachments, parent));
                solids.push(MovingSolid {
                    solid: PlacedSolid::new(entity, solid, to, seniority),
                    stride,
                    carrier,
                });
            }
        }
        let (surroundings, water) = (&mut self.bubbles.surroundings, &self.game.water);
        surroundings.solids = solids;
        surroundings.seabed = water.seabed.filter(|_| water.solid_seabed);
        surroundings.index();
    }
}
