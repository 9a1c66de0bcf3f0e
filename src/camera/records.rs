//! Cameras as the records of a saved file.

use hecs::Entity;

use super::block::{Link, mode};
use super::history::{History, Sample};
use super::kernel::Restart;
use super::law::{RecentSteps, StepRange};
use super::orbit::ManualOrbit;
use super::output::blend::{Blend, DEFAULT_FOCUS_DISTANCE, Progress};
use super::output::mix::{Anchor, CameraOutput, Lens, Turn};
use super::output::shake::Jolt;
use super::output::sightline::pulled;
use super::settings::shareable;
use super::{Cameras, Rig};
use crate::definition::View;
use crate::error::{Result, check_count, require};
use crate::limits::MAX_JOLTS;
use crate::pose::Pose;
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
        let directed = block.has(lane, mode::DIRECTED).then(|| DirectedRecord {
            law_pose: direction.law_pose.get(lane),
            own_position: Some(direction.own_position.get(lane)),
            sighted: Some(direction.sighted.get(lane)),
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
            settings: self.settings(slot),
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
            orbit_angle: block.orbit_angle.0[lane],
            directed,
            history: rig
                .history
                .iter()
                .flat_map(|history| &history.samples)
                .map(|sample| (sample.time, sample.pose))
                .collect(),
            blend: rig.blend.as_deref().map(export_blend),
            has_been_shown: rig.has_been_shown,
            orbit: rig.orbit.as_deref().map(
                |&ManualOrbit { goal, lag, velocity, is_new, paused_offset }| OrbitRecord {
                    goal,
                    lag,
                    velocity,
                    is_new,
                    paused_offset,
                },
            ),
        }
    }

    /// `pose_of` gives the poses of the cameras' targets, for what format 1 did not hold.
    pub fn import(record: CamerasRecord, pose_of: &dyn Fn(Entity) -> Option<Pose>) -> Result<Self> {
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
        record.list.into_iter().try_for_each(|camera| cameras.import_one(camera, pose_of))?;
        // A blend can mix only cameras that keep their look-at points, which in format 1 none had to.
        for slot in 0..cameras.store.len() {
            let Some(blend) = &cameras.store.cold[slot].blend else { continue };
            for camera in [Some(blend.to), blend.source].into_iter().flatten() {
                if let Some(other) = cameras
                    .store
                    .slot(camera)
                    .filter(|&other| !cameras.store.cold[other].has_been_shown)
                {
                    cameras.prepare_to_be_shown(
                        other,
                        cameras.store.hot[other].target.and_then(pose_of),
                    );
                }
            }
        }
        Ok(cameras)
    }

    fn import_one(
        &mut self,
        record: CameraRecord,
        pose_of: &dyn Fn(Entity) -> Option<Pose>,
    ) -> Result<()> {
        let restart = match (record.restart.was_running, record.restart.is_moved) {
            (false, true) => Restart::OnItsGoal,
            (false, false) => Restart::Placed,
            (true, false) => Restart::Redirected,
            (true, true) => Restart::Carried,
        };
        require(
            record.orbit.is_none() || record.settings.view == View::Orbit,
            "orbit",
            "does not fit the camera's view",
        )?;
        let has_history = !record.history.is_empty();
        let samples =
            record.history.into_iter().map(|(time, pose)| Sample { time, pose }).collect();
        let target =
            record.settings.watched_point().or_else(|| Some(pose_of(record.following?)?.position));
        let anchor = Anchor {
            entity: record.following,
            position: target.unwrap_or(record.pose.position),
            weight: 1.0,
        };
        let orbit =
            record.orbit.map(|OrbitRecord { goal, lag, velocity, is_new, paused_offset }| {
                Box::new(ManualOrbit { goal, lag, velocity, is_new, paused_offset })
            });
        let rig = Rig {
            has_been_shown: record.has_been_shown,
            history: has_history.then(|| Box::new(History { samples })),
            blend: record.blend.map(|blend| Box::new(import_blend(blend, anchor))),
            orbit,
            ..Rig::new(record.serial, record.settings.target, restart)
        };
        let link = Link {
            target: record.following,
            settings: self.settings.share(&shareable(&record.settings)),
        };
        let slot = self.store.import(record.entity, link, rig)?;
        let (block, lane) = self.store.lane_mut(slot);
        block.offset.set(lane, record.anchor);
        self.update_mode(slot);
        let (block, lane) = self.store.lane_mut(slot);
        block.pose.set(lane, &record.pose);
        block.last_pose.set(lane, &record.last_pose);
        block.velocity.set(lane, record.velocity);
        block.goal.set(lane, record.goal);
        block.rolling.0[lane] = record.is_rolling.into();
        block.orbit_angle.0[lane] = record.orbit_angle;
        require(
            block.has(lane, mode::DIRECTED) == record.directed.is_some(),
            "directed",
            "does not fit the camera's settings",
        )?;
        if let Some(directed) = record.directed {
            let direction = &mut block.direction;
            direction.law_pose.set(lane, &directed.law_pose);
            let to_focus = || {
                pulled(directed.law_pose.position.into(), directed.focus.into(), directed.pull)
                    .into()
            };
            direction.own_position.set(lane, directed.own_position.unwrap_or_else(to_focus));
            direction.sighted.set(lane, directed.sighted.unwrap_or(anchor.position));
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
    let anchor = |Anchor { entity, position, weight }| AnchorRecord { entity, position, weight };
    let shown = |output: CameraOutput| ShownRecord {
        pose: output.pose,
        lens: lens(output.lens),
        shake: output.shake,
        aim: Some(AimRecord {
            focus_distance: output.focus_distance,
            target: output.target,
            anchors: output.anchors.map(anchor).into(),
            avoid: output.avoid,
        }),
    };
    BlendRecord {
        to: blend.to,
        source: blend.source,
        from: shown(blend.from),
        shown: shown(blend.shown),
        duration: blend.over,
        elapsed: blend.elapsed,
        turn: blend.turn.vector,
        pull: blend.pull,
        last_lens: lens(blend.last_lens),
    }
}

/// An output whose record has no aim is held relative to `own_target`.
fn import_blend(record: BlendRecord, own_target: Anchor) -> Blend {
    let lens = |LensRecord { fov_degrees, near, far }| Lens { fov_degrees, near, far };
    let anchor = |AnchorRecord { entity, position, weight }| Anchor { entity, position, weight };
    let output = |shown: ShownRecord| {
        let held = CameraOutput {
            pose: shown.pose,
            lens: lens(shown.lens),
            shake: shown.shake,
            focus_distance: DEFAULT_FOCUS_DISTANCE,
            target: own_target.position,
            anchors: [own_target, Anchor::default()],
            avoid: None,
        };
        shown.aim.map_or(held, |AimRecord { focus_distance, target, anchors, avoid }| {
            CameraOutput {
                focus_distance,
                target,
                anchors: <[_; 2]>::from(anchors).map(anchor),
                avoid,
                ..held
            }
        })
    };
    Blend {
        to: record.to,
        source: record.source,
        from: output(record.from),
        shown: output(record.shown),
        over: record.duration,
        elapsed: record.elapsed,
        turn: Turn { vector: record.turn },
        pull: record.pull,
        last_lens: lens(record.last_lens),
        progress: Progress::Done,
    }
}
