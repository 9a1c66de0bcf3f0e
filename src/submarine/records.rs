//! Submarines as the records of a saved file.

use super::{Equipment, Rack, Submarines, Timers};
use crate::error::{Result, check_positive, check_range};
use crate::limits::{MAX_RATE, MAX_SPEED};
use crate::save::records::*;

impl Submarines {
    pub fn export(&self) -> Result<SubmarinesRecord> {
        let list = self.store.export(|slot, entity| {
            let (block, lane) = self.store.lane(slot);
            let Timers { next_shot, wake_speed, .. } = self.store.hot[slot];
            let equipment = &self.store.cold[slot];
            let hardpoints =
                equipment.racks.iter().map(|&Rack { hardpoint, ready_at, is_empty }| {
                    HardpointRecord { entity: hardpoint, ready_at, is_empty }
                });
            SubmarineRecord {
                entity,
                serial: equipment.serial,
                pose: block.pose.get(lane),
                rounding: block.residual.get(lane),
                controls: self.controls(slot),
                slide: block.slide.get(lane),
                touching: equipment.touching.clone(),
                autopilot: AutopilotRecord {
                    is_engaged: self.has_autopilot(slot),
                    home: block.route.home.get(lane),
                    escape: block.route.escape.get(lane),
                    angle: block.route.angle.0[lane],
                    skew: block.route.skew.0[lane],
                    escape_for: block.route.escape_for.0[lane],
                    next_shot,
                },
                hardpoints: hardpoints.collect(),
                next_hardpoint: equipment.next_rack,
                nozzles: equipment.nozzles.clone(),
                nozzle_rate: equipment.wake_rate,
                wake_speed: (!wake_speed.is_nan()).then_some(wake_speed),
                speed: block.speed.0[lane],
                collision_radius: block.collision_radius.0[lane],
                radius: block.radius.0[lane],
                min_speed: block.min_speed.0[lane],
                max_speed: block.max_speed.0[lane],
                acceleration: block.acceleration.0[lane],
                cruise_speed: block.cruise_speed.0[lane],
                min_flow: block.min_flow.0[lane],
                pitch_authority: block.authority.pitch.0[lane],
                roll_authority: block.authority.roll.0[lane],
                yaw_authority: block.authority.yaw.0[lane],
                roam: block.route.roam.0[lane],
                fire_interval: equipment.fire_interval,
                reload: equipment.reload,
                ammunition: equipment.ammunition,
                torpedo: equipment.torpedo.clone(),
            }
        })?;
        Ok(SubmarinesRecord { added: self.added, list })
    }

    pub fn import(SubmarinesRecord { added, list }: SubmarinesRecord) -> Result<Self> {
        let mut submarines = Self { added, ..Self::default() };
        list.into_iter().try_for_each(|record| submarines.import_one(record))?;
        Ok(submarines)
    }

    fn import_one(&mut self, record: SubmarineRecord) -> Result<()> {
        let SubmarineRecord {
            serial,
            autopilot,
            hardpoints,
            nozzles,
            torpedo,
            reload,
            fire_interval,
            ..
        } = record;
        check_range("next_hardpoint", record.next_hardpoint, 0, hardpoints.len())?;
        // The wake's rate follows from these two.
        check_range("nozzle_rate", record.nozzle_rate, 0.0, MAX_RATE)?;
        check_positive("cruise_speed", record.cruise_speed, MAX_SPEED)?;
        let racks = hardpoints.into_iter().map(|HardpointRecord { entity, ready_at, is_empty }| {
            Rack { hardpoint: entity, ready_at, is_empty }
        });
        let equipment = Equipment {
            serial,
            racks: racks.collect(),
            next_rack: record.next_hardpoint,
            nozzles,
            wake_rate: record.nozzle_rate,
            torpedo,
            reload,
            fire_interval,
            ammunition: record.ammunition,
            touching: record.touching.clone(),
        };
        let timers = Timers {
            next_shot: autopilot.next_shot,
            next_reload: equipment.next_reload(),
            wake_speed: record.wake_speed.unwrap_or(f32::NAN),
        };
        let slot = self.store.import(record.entity, timers, equipment)?;
        self.set_controls(slot, record.controls);
        self.set_autopilot(slot, autopilot.is_engaged);
        let (block, lane) = self.store.lane_mut(slot);
        block.pose.set(lane, &record.pose);
        block.residual.set(lane, record.rounding);
        block.slide.set(lane, record.slide);
        block.is_touching.0[lane] = f32::from(!record.touching.is_empty());
        block.route.home.set(lane, autopilot.home);
        block.route.escape.set(lane, autopilot.escape);
        block.route.angle.0[lane] = autopilot.angle;
        block.route.skew.0[lane] = autopilot.skew;
        block.route.escape_for.0[lane] = autopilot.escape_for;
        block.route.roam.0[lane] = record.roam;
        block.speed.0[lane] = record.speed;
        block.collision_radius.0[lane] = record.collision_radius;
        block.radius.0[lane] = record.radius;
        block.min_speed.0[lane] = record.min_speed;
        block.max_speed.0[lane] = record.max_speed;
        block.acceleration.0[lane] = record.acceleration;
        block.cruise_speed.0[lane] = record.cruise_speed;
        block.min_flow.0[lane] = record.min_flow;
        block.authority.pitch.0[lane] = record.pitch_authority;
        block.authority.roll.0[lane] = record.roll_authority;
        block.authority.yaw.0[lane] = record.yaw_authority;
        Ok(())
    }
}
