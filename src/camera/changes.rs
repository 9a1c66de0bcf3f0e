//! Changes to one camera between steps: adding it, new settings, restarts and jumps.

use glam::Vec3;
use hecs::Entity;

use super::block::{Link, Roles, mode};
use super::kernel::{self, Restart};
use super::limits::StepLimits;
use super::settings::{SettingColumns, WholeSettings, shareable};
use super::{Cameras, Rig};
use crate::definition::{Camera, OffsetSpace, View};
use crate::lanes::BLOCK;
use crate::pose::Pose;
use crate::store::PoseRows;

impl Cameras {
    /// Adds a camera. Call [`settle`](Self::settle) next.
    pub fn add(&mut self, entity: Entity, camera: Camera) {
        let position = camera.position.unwrap_or_default();
        self.added += 1;
        let link =
            Link { target: camera.target, settings: self.settings.share(&shareable(&camera)) };
        let slot =
            self.store.push(entity, link, Rig::new(self.added, camera.target, Restart::Placed));
        let (block, lane) = self.store.lane_mut(slot);
        block.pose.set(lane, &Pose { position, ..camera.orientation });
        block.goal.set(lane, position);
        block.offset.set(lane, position);
        block.velocity.set(lane, camera.velocity);
        self.configure(slot, camera);
    }

    /// Changes a camera's settings without moving it. A view that becomes fixed with no position
    /// stays where the camera is.
    pub fn configure(&mut self, slot: usize, camera: Camera) {
        if camera.view != View::Orbit {
            self.release_orbit(slot);
        } else if self.store.cold[slot].orbit.is_some()
            && camera.range != self.store.hot[slot].settings.range
        {
            self.set_orbit(slot, self.orbit(slot).with_z(camera.range));
        }
        let rig = &mut self.store.cold[slot];
        let link = &mut self.store.hot[slot];
        let old_view = link.settings.view;
        if rig.given_target != camera.target || old_view != View::Trail {
            rig.history = None;
        }
        if rig.given_target != camera.target {
            rig.given_target = camera.target;
            link.target = camera.target;
        }
        link.settings = self.settings.share(&shareable(&camera));
        rig.whole_settings = WholeSettings::default();
        self.has_had_shake |= camera.shake > 0.0;
        self.has_had_avoid |= camera.avoid.is_some();
        if camera.view == View::Fixed {
            let (block, lane) = self.store.lane_mut(slot);
            let here = block.law_pose_mut(lane).position.get(lane);
            let anchor = camera.position.unwrap_or(if old_view == View::Fixed {
                block.offset.get(lane)
            } else {
                here
            });
            block.offset.set(lane, anchor);
            block.goal.set(lane, anchor);
        }
        self.update_mode(slot);
        self.note_dependencies(slot);
    }

    /// Brings a camera's block up to date with its settings and its rig.
    pub(super) fn update_mode(&mut self, slot: usize) {
        let rig = &self.store.cold[slot];
        let roles = Roles {
            is_blending: rig.blend.is_some(),
            is_manual: rig.orbit.is_some(),
            is_shown_by_another: rig.has_been_shown,
        };
        self.may_have_rigs |= roles.is_blending || roles.is_manual;
        let block = &mut self.store.blocks[slot / BLOCK];
        block.configure(
            slot % BLOCK,
            &self.store.hot[slot].settings,
            block.offset.get(slot % BLOCK),
            roles,
        );
    }

    fn columns(&self, slot: usize) -> SettingColumns {
        SettingColumns::single(slot % BLOCK, &self.store.hot[slot].settings)
    }

    /// Has a camera keep its look-at point and its target's position from now on, as a blend needs them.
    pub fn prepare_to_be_shown(&mut self, slot: usize, target: Option<Pose>) {
        self.store.cold[slot].has_been_shown = true;
        self.update_mode(slot);
        self.find_focus(slot, target);
    }

    /// Sets the look-at point and the target's position of a camera that has only just become directed.
    pub fn find_focus(&mut self, slot: usize, target: Option<Pose>) {
        let settings = self.columns(slot);
        let subject = self.store.hot[slot].settings.watched_point().map(Pose::at).or(target);
        let (block, lane) = self.store.lane_mut(slot);
        let is_new = block.direction.focus.get(lane) == block.direction.law_pose.position.get(lane);
        if let Some(subject) = subject.filter(|_| is_new && block.has(lane, mode::DIRECTED)) {
            let focus = kernel::focus_for(lane, block, &settings, &subject);
            block.direction.focus.set(lane, focus);
            block.direction.sighted.set(lane, subject.position);
        }
    }

    /// Changes settings other than the target and the view. The goal is moved by exactly the change
    /// that they make to it, so that the law does not mistake that for a move of the target.
    pub fn adjust(&mut self, slot: usize, camera: Camera, target: Option<Pose>) {
        let goal_for = |cameras: &mut Self| {
            let settings = cameras.columns(slot);
            let (block, lane) = cameras.store.lane_mut(slot);
            target.map_or(Vec3::ZERO, |target| kernel::goal_for(lane, block, &settings, &target))
        };
        let old_goal = goal_for(self);
        let is_fixed = camera.view == View::Fixed;
        self.configure(slot, camera);
        let change = goal_for(self) - old_goal;
        let (block, lane) = self.store.lane_mut(slot);
        block.goal.translate(lane, if is_fixed { Vec3::ZERO } else { change });
    }

    /// Restarts a camera's goal from its target. A camera that is blending keeps showing the same
    /// picture.
    pub fn settle(
        &mut self,
        slot: usize,
        target: Option<Pose>,
        time: f64,
        limits: StepLimits<'_>,
        restart: Restart,
    ) {
        let shown = self.movement(slot);
        let mut subjects = PoseRows::new();
        let settings = self.columns(slot);
        let block = &mut self.store.blocks[slot / BLOCK];
        let lane = slot % BLOCK;
        let subject = match block.has(lane, mode::OWN_SUBJECT) {
            true => self.store.cold[slot].own_subject(
                block,
                lane,
                &self.store.hot[slot].settings,
                target.as_ref(),
                time,
            ),
            false => target,
        };
        subjects.set(lane, subject.as_ref());
        kernel::settle(lane, block, &settings, &subjects, limits, restart);
        if block.has(lane, mode::BLENDING) {
            block.pose.set(lane, &shown.to);
            block.last_pose.set(lane, &shown.from);
        }
    }

    pub fn stop(&mut self, slot: usize) {
        self.stop_orbit(slot);
        let (block, lane) = self.store.lane_mut(slot);
        block.velocity.set(lane, Vec3::ZERO);
    }

    /// Sets the velocity that a camera uses for look-ahead.
    pub fn set_target_velocity(&mut self, slot: usize, velocity: Vec3) {
        let (block, lane) = self.store.lane_mut(slot);
        if block.has(lane, mode::DIRECTED) {
            block.direction.target_velocity.set(lane, velocity);
        }
    }

    /// Moves a camera, its goal and its history by its target's jump. Call [`settle`](Self::settle)
    /// next.
    pub fn carry(&mut self, slot: usize, before: &Pose, after: &Pose) {
        let camera = &self.store.hot[slot].settings;
        let history = self.store.cold[slot].history.iter_mut();
        let has_turned = (before.forward, before.up) != (after.forward, after.up);
        let moved = |pose: Pose, turns: bool| match turns && has_turned {
            true => after.transform_pose(&before.relative(&pose)),
            false => Pose { position: pose.position + (after.position - before.position), ..pose },
        };
        history.flat_map(|history| history.poses_mut()).for_each(|pose| *pose = moved(*pose, true));
        let turns = match camera.view {
            View::Fixed => return,
            View::Chase => camera.offset_space == OffsetSpace::Target,
            View::FirstPerson | View::Trail => true,
            View::Plan | View::Orbit => false,
        };
        let (block, lane) = self.store.lane_mut(slot);
        let law_pose = block.law_pose_mut(lane);
        law_pose.set(lane, &moved(law_pose.get(lane), turns));
        let is_directed = block.has(lane, mode::DIRECTED);
        let of_directed = [&mut block.direction.own_position, &mut block.direction.focus];
        for point in of_directed.into_iter().filter(|_| is_directed).chain([&mut block.goal]) {
            point.set(lane, moved(Pose::at(point.get(lane)), turns).position);
        }
        let vectors =
            [&mut block.velocity, &mut block.direction.target_velocity, &mut block.direction.lag];
        if turns && has_turned {
            for vector in vectors.into_iter() {
                let local =
                    Pose { position: Vec3::ZERO, ..*before }.relative(&Pose::at(vector.get(lane)));
                vector.set(lane, after.transform_vector(local.position));
            }
        }
    }

    pub fn translate(&mut self, by: Vec3) {
        self.jolts.translate(by);
        for slot in 0..self.store.len() {
            let Rig { history, blend, whole_settings, .. } = &mut self.store.cold[slot];
            history
                .iter_mut()
                .flat_map(|history| history.poses_mut())
                .for_each(|pose| pose.position += by);
            blend.iter_mut().for_each(|blend| blend.translate(by));
            let old = &self.store.hot[slot].settings;
            let is_fixed = old.view == View::Fixed;
            if old.position.is_some() || old.bounds.is_some() || old.watched_point().is_some() {
                let camera = Camera {
                    position: old.position.map(|position| position + by),
                    bounds: old.bounds.map(|(min, max)| (min + by, max + by)),
                    look_at: old.watched_point().map(|point| point + by).or(old.look_at),
                    ..Camera::clone(old)
                };
                self.store.hot[slot].settings = self.settings.share(&camera);
                *whole_settings = WholeSettings::default();
            }
            let (block, lane) = self.store.lane_mut(slot);
            let is_directed = block.has(lane, mode::DIRECTED);
            let direction = &mut block.direction;
            let of_all = [&mut block.pose.position, &mut block.last_pose.position, &mut block.goal];
            let of_directed = [
                &mut direction.law_pose.position,
                &mut direction.own_position,
                &mut direction.focus,
                &mut direction.sighted,
                &mut direction.last_subject,
            ];
            let points = of_all.into_iter().chain(of_directed.into_iter().filter(|_| is_directed));
            points
                .chain(is_fixed.then_some(&mut block.offset))
                .for_each(|point| point.translate(lane, by));
        }
    }
}
