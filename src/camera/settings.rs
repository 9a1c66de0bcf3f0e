//! Changes to one camera between steps: adding it, new settings, restarts and jumps.

use glam::Vec3;
use hecs::Entity;

use super::kernel::{self, Restart, StepLimits};
use super::{Cameras, Rig, TargetLink};
use crate::definition::{Camera, OffsetSpace, View};
use crate::lanes::BLOCK;
use crate::pose::Pose;
use crate::store::PoseRows;

impl Cameras {
    /// Adds a camera. Call [`settle`](Self::settle) next.
    pub fn add(&mut self, entity: Entity, camera: Camera) {
        let position = camera.position.unwrap_or_default();
        let pose = Pose { position, ..camera.orientation };
        let velocity = camera.velocity;
        self.added += 1;
        let serial = self.added;
        let restart = Restart::Placed;
        let history = Default::default();
        let rig = Rig { serial, camera: camera.clone(), restart, history, blend: None };
        let link = TargetLink { target: camera.target, has_own_subject: false, is_blending: false };
        let slot = self.store.push(entity, link, rig);
        let (block, lane) = self.store.lane_mut(slot);
        block.pose.set(lane, &pose);
        block.goal.set(lane, position);
        block.offset.set(lane, position);
        block.velocity.set(lane, velocity);
        self.configure(slot, camera);
        self.prepared_for = None;
    }

    /// Changes a camera's settings without moving it. A view that becomes fixed with no position
    /// stays where the camera is.
    pub fn configure(&mut self, slot: usize, camera: Camera) {
        let rig = &mut self.store.cold[slot];
        let link = &mut self.store.hot[slot];
        let old = &rig.camera;
        if old.target != camera.target || old.view != View::Trail {
            rig.history.clear();
        }
        if old.target != camera.target {
            link.target = camera.target;
        }
        link.has_own_subject = camera.has_own_subject();
        link.is_blending = rig.blend.is_some();
        let law =
            |it: &Camera| (it.follow, it.integrator, [it.stiffness, it.damping, it.mass, it.rate]);
        self.prepared_for.take_if(|_| law(old) != law(&camera));
        self.has_had_shake |= camera.shake > 0.0;
        self.has_had_avoid |= camera.avoid.is_some();

        let block = &mut self.store.blocks[slot / BLOCK];
        let lane = slot % BLOCK;
        let here = block.law_pose_mut(lane).position.get(lane);
        let anchor = camera.position.unwrap_or(if old.view == View::Fixed {
            block.offset.get(lane)
        } else {
            here
        });
        block.configure(lane, &camera, anchor, link.is_blending);
        if camera.view == View::Fixed {
            block.goal.set(lane, anchor);
        }
        self.followers.take_if(|pairs| pairs.len() > 2 * self.store.len());
        if let Some((pairs, target)) = self.followers.as_mut().zip(camera.target) {
            pairs.insert((target, self.store.owners()[slot]));
        }
        self.store.cold[slot].camera = camera;
    }

    /// Changes settings other than the target and the view. The goal is moved by exactly the change
    /// that they make to it, so that the law does not mistake that for a move of the target.
    pub fn adjust(&mut self, slot: usize, camera: Camera, target: Option<Pose>) {
        let goal_for = |cameras: &mut Self| {
            let (block, lane) = cameras.store.lane_mut(slot);
            target.map_or(Vec3::ZERO, |target| kernel::goal_for(lane, block, &target))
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
        let link = &self.store.hot[slot];
        let rig = &mut self.store.cold[slot];
        rig.observe(link, target.as_ref(), time, &mut subjects, slot % BLOCK);
        let is_blending = link.is_blending;
        let (block, lane) = self.store.lane_mut(slot);
        kernel::settle(lane, block, &subjects, limits, restart);
        if is_blending {
            block.pose.set(lane, &shown.to);
            block.last_pose.set(lane, &shown.from);
        }
    }

    pub fn stop(&mut self, slot: usize) {
        let (block, lane) = self.store.lane_mut(slot);
        block.velocity.set(lane, Vec3::ZERO);
    }

    /// Sets the velocity that a camera uses for look-ahead.
    pub fn set_target_velocity(&mut self, slot: usize, velocity: Vec3) {
        let (block, lane) = self.store.lane_mut(slot);
        if block.is_directed(lane) {
            block.direction.target_velocity.set(lane, velocity);
        }
    }

    /// Moves a camera, its goal and its history by its target's jump. Call [`settle`](Self::settle)
    /// next.
    pub fn carry(&mut self, slot: usize, before: &Pose, after: &Pose) {
        let Rig { camera, history, .. } = &mut self.store.cold[slot];
        let has_turned = (before.forward, before.up) != (after.forward, after.up);
        let moved = |pose: Pose, turns: bool| match turns && has_turned {
            true => after.transform_pose(&before.relative(&pose)),
            false => Pose { position: pose.position + (after.position - before.position), ..pose },
        };
        history.poses_mut().for_each(|pose| *pose = moved(*pose, true));
        let turns = match camera.view {
            View::Fixed => return,
            View::Chase => camera.offset_space == OffsetSpace::Target,
            View::FirstPerson | View::Trail => true,
            View::Plan | View::Orbit => false,
        };
        let (block, lane) = self.store.lane_mut(slot);
        let law_pose = block.law_pose_mut(lane);
        law_pose.set(lane, &moved(law_pose.get(lane), turns));
        block.goal.set(lane, moved(Pose::at(block.goal.get(lane)), turns).position);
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
            let Rig { camera, history, blend, .. } = &mut self.store.cold[slot];
            history.poses_mut().for_each(|pose| pose.position += by);
            blend.iter_mut().for_each(|blend| blend.translate(by));
            camera.position = camera.position.map(|position| position + by);
            camera.bounds = camera.bounds.map(|(min, max)| (min + by, max + by));
            camera.look_at = camera.watched_point().map(|point| point + by).or(camera.look_at);
            let is_fixed = camera.view == View::Fixed;
            let (block, lane) = self.store.lane_mut(slot);
            let is_directed = block.is_directed(lane);
            let [low, high] = &mut block.bounds;
            let direction = &mut block.direction;
            let of_all = [
                &mut block.pose.position,
                &mut block.last_pose.position,
                &mut block.goal,
                low,
                high,
            ];
            let of_directed = [
                &mut direction.law_pose.position,
                &mut direction.focus,
                &mut direction.last_subject,
            ];
            let points = of_all.into_iter().chain(of_directed.into_iter().filter(|_| is_directed));
            points
                .chain(is_fixed.then_some(&mut block.offset))
                .for_each(|point| point.translate(lane, by));
        }
    }
}
