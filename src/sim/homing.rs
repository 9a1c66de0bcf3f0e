//! Giving torpedoes targets, and their seekers' part of a step.

use glam::Vec3;
use hecs::Entity;

use super::Sim;
use super::registry::Kind;
use crate::collision::{BroadPhase, SearchStack};
use crate::error::{Result, require};
use crate::event::EventKind;
use crate::lanes::Scalar;
use crate::substep::Substep;
use crate::torpedo::{Collidables, FlightStep, Lock, Seeker, TargetMotion};

impl Sim {
    /// Has a torpedo in flight home on `target`, which may be any entity with a [`Pose`](crate::Pose).
    /// With `None` it runs on the way that it points, and its seeker looks for a target.
    pub fn retarget(&mut self, torpedo: Entity, target: impl Into<Option<Entity>>) -> Result<()> {
        let (slot, target, time) = (self.torpedo_slot(torpedo)?, target.into(), self.game.time);
        target.map(|target| self.usable_pose(target, "target")).transpose()?;
        require(target != Some(torpedo), "target", "must not be the torpedo itself")?;
        match (self.game.torpedoes.target(slot), target) {
            (Some(old), Some(new)) if old == new => {}
            (_, Some(target)) => {
                self.game.torpedoes.home(slot, Some(target), time);
                self.report(time, EventKind::Lock { torpedo, target });
            }
            (Some(target), None) => {
                self.game.torpedoes.release(slot, time);
                self.report(time, EventKind::LockLost { torpedo, target });
            }
            (None, None) => self.game.torpedoes.home(slot, None, time),
        }
        Ok(())
    }

    /// What the seeker of a submarine's torpedo would lock, were it to look now from where the submarine
    /// is: for a sight, or for [`fire_at`](Self::fire_at). It goes through every target.
    pub fn seek(&self, submarine: Entity) -> Option<Entity> {
        let (slot, submarines) =
            (self.slot(Kind::Submarine, submarine)?, &self.game.submarines.store);
        let (block, lane) = submarines.lane(slot);
        let cone = Seeker::of(&submarines.cold[slot].torpedo).cone(&block.pose.get(lane));
        let (mut targets, now) =
            (BroadPhase::default(), Substep { number: 1, count: 1, duration: 0.0 });
        let spheres = targets.refill();
        self.list_targets(now, false, spheres, &mut Vec::new());
        spheres.iter_mut().for_each(|sphere| sphere.motion = Vec3::ZERO);
        let (obstacles, attachments) = (&self.obstacles, &self.game.attachments);
        let surroundings = Collidables { targets: &targets, obstacles, attachments };
        surroundings.nearest_target(
            Scalar,
            &cone,
            &mut SearchStack::default(),
            [Some(submarine), None],
        )
    }

    /// Ends the locks on what has gone, lets seekers look, and notes where each target is as the step
    /// begins. Tells whether the list of targets will still be right after the torpedoes have flown.
    pub(super) fn guide_torpedoes(&mut self, substep: Substep, step: FlightStep) -> bool {
        let has_late_targets = self.gather_targets(substep, false);
        self.game.torpedoes.tidy_quarries();
        if self.game.torpedoes.has_locks() && self.follow_quarries(substep) {
            self.game.torpedoes.release_lost(step.start);
            self.report_locks(step, |torpedo, target| EventKind::LockLost { torpedo, target });
        }
        let (obstacles, attachments) = (&self.obstacles, &self.game.attachments);
        let surroundings = Collidables { targets: &self.targets, obstacles, attachments };
        self.game.torpedoes.search(&self.tasks, &surroundings, step.start);
        if !self.game.torpedoes.locks.items().is_empty() {
            self.report_locks(step, |torpedo, target| EventKind::Lock { torpedo, target });
            self.follow_quarries(substep);
        }
        !has_late_targets
    }

    fn report_locks(&mut self, step: FlightStep, event: impl Fn(Entity, Entity) -> EventKind) {
        let mut locks = std::mem::take(self.game.torpedoes.locks.items());
        for Lock { slot, target } in locks.drain(..) {
            self.report(step.start, event(self.game.torpedoes.store.owners()[slot], target));
        }
        *self.game.torpedoes.locks.items() = locks;
    }

    /// Tells whether any has gone, or has lost its pose.
    fn follow_quarries(&mut self, substep: Substep) -> bool {
        let mut quarries = std::mem::take(&mut self.game.torpedoes.quarries);
        let per_second = (substep.duration as f32).max(1e-9).recip();
        let swept_to = |end: Vec3, motion: Vec3| TargetMotion {
            position: end - motion,
            velocity: motion * per_second,
        };
        for sphere in self.targets.spheres() {
            quarries.see(sphere.entity, || swept_to(sphere.centre, sphere.motion));
        }
        let has_lost_any = quarries.see_the_rest(|entity| {
            let pose = self.usable_pose(entity, "target").ok()?;
            Some(match self.kind(entity)? {
                Kind::Free | Kind::Submarine => {
                    let swept = self.sweep(entity, &pose, substep);
                    swept_to(swept.end, swept.motion)
                }
                // These have yet to move in this substep.
                Kind::Torpedo | Kind::Camera | Kind::Emitter | Kind::Attached => {
                    TargetMotion { position: pose.position, velocity: self.velocity(entity)? }
                }
            })
        });
        self.game.torpedoes.quarries = quarries;
        has_lost_any
    }
}
