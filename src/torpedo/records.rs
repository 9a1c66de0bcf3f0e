//! Torpedoes as the records of a saved file.

use super::block::NOT_SEARCHING;
use super::seeker::Lock;
use super::settings::{Seeker, TorpedoSettings};
use super::{EndedFlight, TorpedoDetails, Torpedoes};
use crate::error::{Result, check_range};
use crate::limits::MAX_BUBBLES;
use crate::pose::Pose;
use crate::save::records::*;

impl Torpedoes {
    pub fn export(&self) -> Result<TorpedoesRecord> {
        let list = self.store.export(|slot, entity| {
            let (block, lane) = self.store.lane(slot);
            let settings = &self.store.hot[slot];
            let next_look = block.homing.next_look.0[lane];
            let listed = self.locked.list.get(block.target_index(lane));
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
                locked_on: details.lock.target,
                is_found: details.lock.is_found,
                has_target_jumped: listed
                    .is_some_and(|listed| listed.jumps != details.lock.jumps_seen),
                time_to_go: block.homing.time_to_go.0[lane],
                next_look: (next_look < NOT_SEARCHING).then_some(next_look),
                thrust: settings.thrust,
                max_speed: settings.max_speed,
                aim_ahead: settings.aim_ahead,
                turn_rate: settings.turn_rate,
                spin: settings.spin,
                steer_after: settings.steer_after,
                lifetime: settings.lifetime,
                launcher: details.launcher,
                tag: details.tag,
                seeker_range: settings.seeker.range,
                seeker_degrees: settings.seeker.degrees,
                team: settings.seeker.team,
                reacquire: settings.seeker.reacquires,
                fuse: settings.fuse,
                arm_after: settings.arm_after,
                burst: settings.burst,
                explosion: settings.explosion.clone(),
                explosion_effect: settings.explosion_effect.clone(),
            }
        })?;
        let ended = self.ended.iter().map(|&EndedFlight { torpedo, movement, until }| {
            EndedFlightRecord { torpedo, movement, until }
        });
        Ok(TorpedoesRecord {
            launched: self.launched,
            hit_candidates: self.candidates,
            list,
            ended: ended.collect(),
        })
    }

    pub fn import(record: TorpedoesRecord) -> Result<Self> {
        let TorpedoesRecord { launched, hit_candidates, list, ended } = record;
        let ended = ended.into_iter().map(|EndedFlightRecord { torpedo, movement, until }| {
            EndedFlight { torpedo, movement, until }
        });
        let mut torpedoes = Self {
            launched,
            candidates: hit_candidates,
            ended: ended.collect(),
            ..Self::default()
        };
        list.iter().try_for_each(|record| torpedoes.import_one(record))?;
        let jumped = list.iter().filter(|record| record.has_target_jumped);
        jumped
            .filter_map(|record| record.locked_on)
            .for_each(|target| torpedoes.locked.note_jump(target));
        for (slot, _) in list.iter().enumerate().filter(|(_, record)| !record.has_target_jumped) {
            let (block, lane) = torpedoes.store.lane(slot);
            let listed = torpedoes.locked.list.get(block.target_index(lane));
            torpedoes.store.cold[slot].lock.jumps_seen = listed.map_or(0, |listed| listed.jumps);
        }
        Ok(torpedoes)
    }

    fn import_one(&mut self, record: &TorpedoRecord) -> Result<()> {
        let &TorpedoRecord { entity, serial, launcher, tag, .. } = record;
        check_range("burst", record.burst, 0, MAX_BUBBLES)?;
        let settings = self.settings.share(&TorpedoSettings {
            thrust: record.thrust,
            max_speed: record.max_speed,
            aim_ahead: record.aim_ahead,
            turn_rate: record.turn_rate,
            spin: record.spin,
            steer_after: record.steer_after,
            lifetime: record.lifetime,
            fuse: record.fuse,
            arm_after: record.arm_after,
            seeker: Seeker::new(
                record.seeker_range,
                record.seeker_degrees,
                record.team,
                record.reacquire,
            ),
            burst: record.burst,
            explosion: record.explosion.clone(),
            explosion_effect: record.explosion_effect.clone(),
        });
        let details = TorpedoDetails { launcher, tag, serial, lock: Lock::default() };
        let slot = self.store.import(entity, settings, details)?;
        self.count_features(slot, 1);
        self.set_lock(
            slot,
            record.locked_on,
            record.is_found,
            record.next_look.unwrap_or(NOT_SEARCHING),
        );
        let (block, lane) = self.store.lane_mut(slot);
        block.homing.time_to_go.0[lane] = record.time_to_go;
        block.set_launch_time(lane, record.launch_time);
        block.pose.set(lane, &record.pose);
        block.velocity.set(lane, record.velocity);
        block.last_forward.set(lane, record.last_forward);
        block.sight_origin.set(lane, record.sight_origin);
        block.sight_direction.set(lane, record.sight_direction);
        if let Some(pose) = record.last_pose {
            let id = entity.id() as usize;
            self.starts.resize(self.starts.len().max(id + 1), Pose::LOST);
            self.starts[id] = pose;
        }
        Ok(())
    }
}
