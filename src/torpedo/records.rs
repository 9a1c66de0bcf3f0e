//! Torpedoes as the records of a saved file.

use super::seeker::Seeker;
use super::{Homing, NOT_SEARCHING, TorpedoDetails, Torpedoes};
use crate::error::{Result, check_range};
use crate::limits::MAX_BUBBLES;
use crate::pose::Pose;
use crate::save::records::*;

impl Torpedoes {
    pub fn export(&self) -> Result<TorpedoesRecord> {
        let list = self.store.export(|slot, entity| {
            let (block, lane) = self.store.lane(slot);
            let Homing { target, next_look, fuse, .. } = self.store.hot[slot];
            let details = &self.store.cold[slot];
            let [high, low] = &block.launched;
            TorpedoRecord {
                entity,
                serial: details.serial,
                launch_time: f64::from(high.0[lane]) + f64::from(low.0[lane]),
                pose: block.pose.get(lane),
                velocity: block.velocity.get(lane),
                last_forward: block.last_forward.get(lane),
                sight_origin: block.sight_origin.get(lane),
                sight_direction: block.sight_direction.get(lane),
                last_pose: self.starts.get(entity.id() as usize).copied(),
                locked_on: target,
                next_look: (next_look < NOT_SEARCHING).then_some(next_look),
                thrust: block.thrust.0[lane],
                max_speed: block.max_speed.0[lane],
                aim_ahead: block.aim_ahead.0[lane],
                turn_rate: block.turn_rate.0[lane],
                spin: block.spin.0[lane],
                steer_after: block.steer_after.0[lane],
                lifetime: block.lifetime.0[lane],
                launcher: details.launcher,
                seeker_range: details.seeker.range,
                seeker_degrees: details.seeker.degrees,
                team: details.seeker.team,
                fuse,
                arm_after: details.arm_after,
                burst: details.burst,
                explosion: details.explosion.clone(),
            }
        })?;
        Ok(TorpedoesRecord { launched: self.launched, hit_candidates: self.candidates, list })
    }

    pub fn import(
        TorpedoesRecord { launched, hit_candidates, list }: TorpedoesRecord,
    ) -> Result<Self> {
        let mut torpedoes = Self { launched, candidates: hit_candidates, ..Self::default() };
        list.into_iter().try_for_each(|record| torpedoes.import_one(record))?;
        torpedoes.locked.rebuild(&mut torpedoes.store.hot);
        Ok(torpedoes)
    }

    fn import_one(&mut self, record: TorpedoRecord) -> Result<()> {
        let TorpedoRecord { entity, serial, launcher, burst, explosion, fuse, arm_after, .. } =
            record;
        check_range("burst", burst, 0, MAX_BUBBLES)?;
        let next_look = record.next_look.unwrap_or(NOT_SEARCHING);
        let homing = Homing { target: record.locked_on, next_look, target_index: 0, fuse };
        let seeker = Seeker::new(record.seeker_range, record.seeker_degrees, record.team);
        let details = TorpedoDetails { launcher, burst, explosion, serial, seeker, arm_after };
        self.feature_counts.count(&homing, 1);
        let slot = self.store.import(entity, homing, details)?;
        let (block, lane) = self.store.lane_mut(slot);
        block.set_launch_time(lane, record.launch_time);
        block.pose.set(lane, &record.pose);
        block.velocity.set(lane, record.velocity);
        block.last_forward.set(lane, record.last_forward);
        block.sight_origin.set(lane, record.sight_origin);
        block.sight_direction.set(lane, record.sight_direction);
        block.thrust.0[lane] = record.thrust;
        block.max_speed.0[lane] = record.max_speed;
        block.aim_ahead.0[lane] = record.aim_ahead;
        block.turn_rate.0[lane] = record.turn_rate;
        block.spin.0[lane] = record.spin;
        block.steer_after.0[lane] = record.steer_after;
        block.lifetime.0[lane] = record.lifetime;
        if let Some(pose) = record.last_pose {
            let id = entity.id() as usize;
            self.starts.resize(self.starts.len().max(id + 1), Pose::LOST);
            self.starts[id] = pose;
        }
        Ok(())
    }
}
