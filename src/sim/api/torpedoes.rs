//! Launching torpedoes, and guiding those in flight.

use glam::Vec3;
use hecs::Entity;

use crate::collision::{BroadPhase, SearchStack};
use crate::definition::Torpedo;
use crate::error::{Result, require};
use crate::event::EventKind;
use crate::lanes::Scalar;
use crate::pose::Pose;
use crate::sim::Sim;
use crate::sim::world::registry::Kind;
use crate::substep::Substep;
use crate::torpedo::{Collidables, Seeker};

/// A torpedo in flight.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TorpedoState {
    /// The torpedo.
    pub entity: Entity,
    /// Where it is, and which way it points.
    pub pose: Pose,
    /// In m/s. It need not be along the torpedo's forward.
    pub velocity: Vec3,
    /// In seconds.
    pub age: f32,
    /// The line that it steers onto: through this pose's position, along its forward.
    pub sight: Pose,
    /// What it is locked on.
    pub target: Option<Entity>,
    /// What fired it, which may be gone by now.
    pub launcher: Option<Entity>,
    /// Its [`team`](Torpedo::team).
    pub team: u16,
    /// Its [`tag`](Torpedo::tag).
    pub tag: u64,
}

impl Sim {
    /// Starts a torpedo. It is despawned when it hits, grounds or expires.
    ///
    /// # Errors
    ///
    /// Besides a bad setting: [`TooMany`](crate::Error::TooMany) at the limit, and
    /// [`OutOfMemory`](crate::Error::OutOfMemory).
    pub fn launch(&mut self, torpedo: Torpedo) -> Result<Entity> {
        torpedo.validate()?;
        self.check_explosion(&torpedo)?;
        torpedo.target.map(|target| self.state.usable_pose(target, "target")).transpose()?;
        self.state.check_room_for_torpedo()?;
        Ok(self.state.launch_valid(torpedo))
    }

    pub(crate) fn torpedo_slot(&self, torpedo: Entity) -> Result<usize> {
        let slot = self.state.slot(Kind::Torpedo, torpedo);
        slot.ok_or_else(|| self.state.wrong_entity(torpedo, "torpedo", "in flight"))
    }

    /// The torpedoes in flight, in no particular order.
    pub fn torpedoes(&self) -> impl Iterator<Item = TorpedoState> + '_ {
        self.state.game.torpedoes.store.owners().iter().filter_map(|&entity| self.torpedo(entity))
    }

    /// One torpedo, if it is in flight.
    pub fn torpedo(&self, entity: Entity) -> Option<TorpedoState> {
        let slot = self.state.slot(Kind::Torpedo, entity)?;
        let (block, lane) = self.state.game.torpedoes.store.lane(slot);
        let velocity = self.state.game.torpedoes.velocity(slot);
        let age = self.state.game.torpedoes.age(slot, self.state.game.time);
        Some(TorpedoState {
            entity,
            pose: block.pose.get(lane),
            velocity,
            age,
            sight: self.state.game.torpedoes.sight(slot),
            target: self.state.game.torpedoes.target(slot),
            launcher: self.state.game.torpedoes.store.cold[slot].launcher,
            team: self.state.game.torpedoes.store.hot[slot].seeker.team,
            tag: self.state.game.torpedoes.store.cold[slot].tag,
        })
    }

    /// The torpedoes that ended in the last step but still flew at this `fraction` of it, each with its
    /// pose then. Draw them beside the others' [`pose_between`](Self::pose_between).
    pub fn ending_torpedoes(&self, fraction: f32) -> impl Iterator<Item = (Entity, Pose)> + '_ {
        let flying =
            self.state.game.torpedoes.ended.iter().filter(move |ended| fraction < ended.until);
        flying.map(move |ended| (ended.torpedo, ended.movement.at(fraction / ended.until)))
    }

    /// Gives a torpedo in flight a new [`tag`](Torpedo::tag), as after [`fire`](Self::fire).
    pub fn set_tag(&mut self, torpedo: Entity, tag: u64) -> Result<()> {
        let slot = self.torpedo_slot(torpedo)?;
        self.state.game.torpedoes.store.cold[slot].tag = tag;
        Ok(())
    }

    /// Gives a torpedo in flight a new line to steer onto, as down a wire: through this pose's
    /// position, along its forward.
    pub fn set_sight(&mut self, torpedo: Entity, sight: Pose) -> Result<()> {
        sight.validate("sight")?;
        let slot = self.torpedo_slot(torpedo)?;
        self.state.game.torpedoes.set_sight(slot, &sight);
        Ok(())
    }

    /// Has a torpedo in flight home on `target`, which may be any entity with a [`Pose`](crate::Pose).
    /// With `None` it runs on the way that it points, and its seeker looks for a target.
    pub fn retarget(&mut self, torpedo: Entity, target: impl Into<Option<Entity>>) -> Result<()> {
        let slot = self.torpedo_slot(torpedo)?;
        let target = target.into();
        let time = self.state.game.time;
        target.map(|target| self.state.usable_pose(target, "target")).transpose()?;
        require(target != Some(torpedo), "target", "must not be the torpedo itself")?;
        match (self.state.game.torpedoes.target(slot), target) {
            (Some(old), Some(new)) if old == new => {}
            (_, Some(target)) => {
                self.state.game.torpedoes.home(slot, Some(target), time);
                self.state.game.report(time, EventKind::Lock { torpedo, target });
            }
            (Some(target), None) => {
                self.state.game.torpedoes.release(slot, time);
                self.state.game.report(time, EventKind::LockLost { torpedo, target });
            }
            (None, None) => self.state.game.torpedoes.home(slot, None, time),
        }
        Ok(())
    }

    /// What the seeker of a submarine's torpedo would lock, were it to look now from where the submarine
    /// is: for a sight, or for [`fire_at`](Self::fire_at). It goes through every target, and every solid that moves.
    pub fn seek(&self, submarine: Entity) -> Option<Entity> {
        let slot = self.state.slot(Kind::Submarine, submarine)?;
        let submarines = &self.state.game.submarines.store;
        let (block, lane) = submarines.lane(slot);
        let cone = Seeker::of(&submarines.cold[slot].torpedo).cone(&block.pose.get(lane));
        let mut targets = BroadPhase::default();
        let now = Substep { number: 1, count: 1, duration: 0.0 };
        self.state.gather_targets(now, false, &mut targets, |_, _| ());
        targets.stand_still();
        let mut obstacles = self.state.obstacles_now();
        obstacles.prepare_long_sweeps();
        let collidables = Collidables {
            targets: &targets,
            obstacles: &obstacles,
            terrain: self.state.game.terrain.as_ref(),
            attachments: &self.state.game.attachments,
        };
        let ignored = [Some(submarine), None];
        Some(
            collidables.loudest_target(Scalar, &cone, &mut SearchStack::default(), ignored)?.entity,
        )
    }
}
