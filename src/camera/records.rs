//! Cameras as the records of a saved file.

use hecs::Entity;

use super::blend::{Blend, CameraOutput, Lens};
use super::history::{History, Sample};
use super::kernel::Restart;
use super::law::{RecentSteps, StepRange};
use super::shake::Jolt;
use super::{Cameras, Rig, TargetLink};
use crate::error::{Result, check_count, require};
use crate::limits::MAX_JOLTS;
use crate::save::records::*;

impl Cameras {
    pub fn export(&self) -> Result<CamerasRecord> {
        let ends = |range: StepRange| (range.shortest, range.longest);
        let jolts = self.jolts.live.iter().map(|&Jolt { time, position, strength, axes }| {
            JoltRecord { time, position, strength, axes: axes.into() }
        });
        Ok(CamerasRecord {
            added: self.added,
            list: self.store.export(|slot, entity| self.export_one(slot, entity))?,
            restarting: self.fresh.clone(),
            last_step: self.last_step,
            recent_steps: self.recent_steps.this_window.map(ends),
            earlier_steps: self.recent_steps.last_window.map(ends),
            recent_time: self.recent_steps.elapsed,
            has_had_shake: self.has_had_shake,
            has_had_avoid: self.has_had_avoid,
            jolts: jolts.collect(),
            jolts_asked: self.jolts.asked,
        })
    }

    fn export_one(&self, slot: usize, entity: Entity) -> CameraRecord {
        let (block, lane) = self.store.lane(slot);
        let rig = &self.store.cold[slot];
        let direction = &block.direction;
        let directed = block.is_directed(lane).then(|| DirectedRecord {
            law_pose: direction.law_pose.get(lane),
            focus: direction.focus.get(lane),
            last_subject: direction.last_subject.get(lane),
            target_velocity: direction.target_velocity.get(lane),
            lag: direction.lag.get(lane),
            had_subject: direction.has_subject.0[lane] > 0.0,
            pull: direction.pull.0[lane],
            shake: direction.shake_gain.0[lane],
        });
        CameraRecord {
            entity,
            serial: rig.serial,
            settings: rig.camera.clone(),
            following: self.store.hot[slot].target,
            restart: RestartRecord {
                was_running: matches!(rig.restart, Restart::Redirected | Restart::Carried),
                is_moved: matches!(rig.restart, Restart::OnItsGoal | Restart::Carried),
            },
            pose: block.pose.get(lane),
            last_pose: block.last_pose.get(lane),
            velocity: block.velocity.get(lane),
            goal: block.goal.get(lane),
            anchor: block.offset.get(lane),
            is_rolling: block.rolling.0[lane] > 0.0,
            orbit_angle: block.orbit.angle.0[lane],
            directed,
            history: rig.history.samples.iter().map(|sample| (sample.time, sample.pose)).collect(),
            blend: rig.blend.as_deref().map(export_blend),
        }
    }

    pub fn import(record: CamerasRecord) -> Result<Self> {
        let CamerasRecord { added, last_step, has_had_shake, has_had_avoid, .. } = record;
        let range = |(shortest, longest)| StepRange { shortest, longest };
        let recent_steps = RecentSteps {
            this_window: record.recent_steps.map(range),
            last_window: record.earlier_steps.map(range),
            elapsed: record.recent_time,
        };
        let mut cameras = Self {
            added,
            fresh: record.restarting,
            has_had_shake,
            has_had_avoid,
            last_step,
            recent_steps,
            ..Self::default()
        };
        check_count("jolts", record.jolts.len(), MAX_JOLTS)?;
        let jolts =
            record.jolts.into_iter().map(|JoltRecord { time, position, strength, axes }| Jolt {
                time,
                position,
                strength,
                axes: axes.into(),
            });
        cameras.jolts.live.extend(jolts);
        cameras.jolts.asked = record.jolts_asked;
        record.list.into_iter().try_for_each(|camera| cameras.import_one(camera))?;
        Ok(cameras)
    }

    fn import_one(&mut self, record: CameraRecord) -> Result<()> {
        let restart = match (record.restart.was_running, record.restart.is_moved) {
            (false, true) => Restart::OnItsGoal,
            (false, false) => Restart::Placed,
            (true, false) => Restart::Redirected,
            (true, true) => Restart::Carried,
        };
        let samples =
            record.history.into_iter().map(|(time, pose)| Sample { time, pose }).collect();
        let is_blending = record.blend.is_some();
        let link = TargetLink {
            target: record.following,
            has_own_subject: record.settings.has_own_subject(),
            is_blending,
        };
        let rig = Rig {
            serial: record.serial,
            camera: record.settings.clone(),
            restart,
            history: History { samples },
            blend: record.blend.map(import_blend).map(Box::new),
        };
        let slot = self.store.import(record.entity, link, rig)?;
        let (block, lane) = self.store.lane_mut(slot);
        block.configure(lane, &record.settings, record.anchor, is_blending);
        block.pose.set(lane, &record.pose);
        block.last_pose.set(lane, &record.last_pose);
        block.velocity.set(lane, record.velocity);
        block.goal.set(lane, record.goal);
        block.rolling.0[lane] = record.is_rolling.into();
        block.orbit.angle.0[lane] = record.orbit_angle;
        require(
            block.is_directed(lane) == record.directed.is_some(),
            "directed",
            "does not fit the camera's settings",
        )?;
        if let Some(directed) = record.directed {
            let direction = &mut block.direction;
            direction.law_pose.set(lane, &directed.law_pose);
            direction.focus.set(lane, directed.focus);
            direction.last_subject.set(lane, directed.last_subject);
            direction.target_velocity.set(lane, directed.target_velocity);
            direction.lag.set(lane, directed.lag);
            direction.has_subject.0[lane] = directed.had_subject.into();
            direction.pull.0[lane] = directed.pull;
            direction.shake_gain.0[lane] = directed.shake;
        }
        Ok(())
    }
}

fn export_blend(blend: &Blend) -> BlendRecord {
    let lens = |Lens { fov_degrees, near, far }| LensRecord { fov_degrees, near, far };
    let shown = |output: CameraOutput| ShownRecord {
        pose: output.pose,
        lens: lens(output.lens),
        shake: output.shake,
    };
    BlendRecord {
        to: blend.to,
        from: shown(blend.from),
        shown: shown(blend.shown),
        duration: blend.over,
        elapsed: blend.elapsed,
        turn: blend.turn,
        last_lens: lens(blend.last_lens),
    }
}

fn import_blend(record: BlendRecord) -> Blend {
    let lens = |LensRecord { fov_degrees, near, far }| Lens { fov_degrees, near, far };
    let output = |shown: ShownRecord| CameraOutput {
        pose: shown.pose,
        lens: lens(shown.lens),
        shake: shown.shake,
    };
    Blend {
        to: record.to,
        from: output(record.from),
        shown: output(record.shown),
        over: record.duration,
        elapsed: record.elapsed,
        turn: record.turn,
        last_lens: lens(record.last_lens),
        is_due: false,
    }
}
