//! The second part of the output stage: blending from a camera's own output to another camera's.

use glam::Vec3;
use hecs::Entity;

use super::Cameras;
use super::direction::own_pose;
use super::rotation::{opposite_turn, turn_between, turned};
use crate::lanes::{Group, V3};
use crate::pose::Pose;
use crate::state::state;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Lens {
    pub fov_degrees: f32,
    pub near: f32,
    pub far: f32,
}

state!(Lens { fov_degrees, near, far });

impl Lens {
    pub fn toward(self, to: Self, fraction: f32) -> Self {
        let mix = |from: f32, to: f32| from * (1.0 - fraction) + to * fraction;
        let near = mix(self.near, to.near);
        let far = mix(self.far, to.far);
        let mixed = Self { fov_degrees: mix(self.fov_degrees, to.fov_degrees), near, far };
        if self == to { to } else { mixed }
    }
}

/// What a camera shows, before any shake.
#[derive(Clone, Copy)]
pub(super) struct CameraOutput {
    pub pose: Pose,
    pub lens: Lens,
    /// The gain of the shake that is applied afterwards.
    pub shake: f32,
}

state!(CameraOutput { pose, lens, shake });

pub(super) struct Blend {
    /// The camera to blend to, which is the camera itself when it blends back.
    pub to: Entity,
    pub from: CameraOutput,
    /// The duration of the blend, in seconds.
    pub over: f32,
    pub elapsed: f64,
    /// The rotation vector from the facing of `from` to that of `to`, in the last step.
    pub turn: Vec3,
    pub shown: CameraOutput,
    /// The lens as the last step began.
    pub last_lens: Lens,
    /// Whether the step in progress has yet to advance this blend.
    pub is_due: bool,
}

state!(Blend { to, from, over, elapsed, turn, shown } unhashed { last_lens } scratch { is_due });

impl Blend {
    pub fn translate(&mut self, by: Vec3) {
        self.from.pose.position += by;
        self.shown.pose.position += by;
    }

    fn is_over(&self) -> bool {
        self.elapsed >= f64::from(self.over) * (1.0 - 1e-6)
    }

    fn restart(&mut self, to: Entity) {
        self.to = to;
        self.from = self.shown;
        self.elapsed = 0.0;
        self.turn = Vec3::ZERO;
    }

    fn show(&mut self, other: CameraOutput) {
        let t = (self.elapsed / f64::from(self.over)) as f32;
        let from = self.from;
        let fraction = t * t * (3.0 - 2.0 * t);
        if self.is_over() {
            return self.shown = other;
        }
        // A blend keeps turning the way that it began to, even once the other way is shorter.
        let short = turn_between(from.pose.frame(), other.pose.frame());
        let last = V3::from(self.turn);
        let is_long =
            (opposite_turn(short) - last).length_squared() < (short - last).length_squared();
        let turn =
            if is_long && short.length_squared() > 0.01 { opposite_turn(short) } else { short };
        let position = V3::from(from.pose.position).lerp(other.pose.position.into(), fraction);
        self.turn = turn.into();
        self.shown = CameraOutput {
            pose: Pose::from_frame(position.into(), turned(from.pose.frame(), turn * fraction)),
            lens: from.lens.toward(other.lens, fraction),
            shake: from.shake + (other.shake - from.shake) * fraction,
        };
    }
}

impl Cameras {
    /// The lens as the last step began, and as it is now.
    pub fn lenses(&self, slot: usize) -> [Lens; 2] {
        let rig = &self.store.cold[slot];
        rig.blend.as_ref().map_or([rig.lens(); 2], |blend| [blend.last_lens, blend.shown.lens])
    }

    /// The other camera that a camera shows or is blending to, if there is one.
    pub fn blend_target(&self, slot: usize) -> Option<Entity> {
        let to = self.store.cold[slot].blend.as_ref()?.to;
        (to != self.store.owners()[slot]).then_some(to)
    }

    fn own_output(&self, slot: usize) -> CameraOutput {
        let rig = &self.store.cold[slot];
        let (block, lane) = self.store.lane(slot);
        let own = own_pose(Group::single(lane), &block.direction);
        let directed = Pose::from_frame(own.position.into(), own.frame);
        let pose = if block.is_directed(lane) { directed } else { block.pose.get(lane) };
        CameraOutput { pose, lens: rig.lens(), shake: rig.camera.shake }
    }

    fn output(&self, slot: usize) -> CameraOutput {
        let blend = self.store.cold[slot].blend.as_ref().filter(|blend| !blend.is_due);
        blend.map_or_else(|| self.own_output(slot), |blend| blend.shown)
    }

    /// Starts a blend from what a camera shows now. A blend of no duration is a cut.
    pub fn start_blend(&mut self, slot: usize, to: Entity, over: f32) {
        if to == self.store.owners()[slot] && self.store.cold[slot].blend.is_none() {
            return;
        }
        let from = self.output(slot);
        let [last_lens, _] = self.lenses(slot);
        let turn = Vec3::ZERO;
        let blend =
            Blend { to, from, over, elapsed: 0.0, turn, shown: from, last_lens, is_due: false };
        match &mut self.store.cold[slot].blend {
            Some(running) => **running = blend,
            None => self.set_blend(slot, Some(Box::new(blend))),
        }
        if over == 0.0 {
            self.advance_blend(slot, 0.0);
            let (block, lane) = self.store.lane_mut(slot);
            block.last_pose.set(lane, &block.pose.get(lane));
            self.store.cold[slot]
                .blend
                .iter_mut()
                .for_each(|blend| blend.last_lens = blend.shown.lens);
        }
    }

    fn set_blend(&mut self, slot: usize, blend: Option<Box<Blend>>) {
        self.store.cold[slot].blend = blend;
        self.configure(slot, self.store.cold[slot].camera.clone());
    }

    /// Advances every blend, each after the blend of the camera that it goes to. In a cycle of
    /// blends, the camera that closes the cycle uses the oldest camera's own output.
    pub(super) fn advance_blends(&mut self, seconds: f64) {
        let mut slots = std::mem::take(&mut self.blending);
        slots.extend((0..self.store.len()).filter(|&slot| self.store.hot[slot].is_blending));
        slots.sort_unstable_by_key(|&slot| self.store.cold[slot].serial);
        let count = slots.len();
        slots.iter().for_each(|&slot| {
            self.store.cold[slot].blend.iter_mut().for_each(|it| it.is_due = true)
        });
        for index in 0..count {
            // The chain of blends is appended to the list. A cleared `is_due` marks those already
            // on it.
            let mut next = Some(slots[index]);
            while let Some(slot) = next.filter(|&slot| self.store.hot[slot].is_blending)
                && let Some(blend) =
                    self.store.cold[slot].blend.as_ref().filter(|blend| blend.is_due)
            {
                next = self.store.slot(blend.to);
                self.store.hot[slot].is_blending = false;
                slots.push(slot);
            }
            for slot in slots.drain(count..).rev() {
                self.store.hot[slot].is_blending = true;
                self.advance_blend(slot, seconds);
            }
        }
        slots.clear();
        self.blending = slots;
    }

    fn advance_blend(&mut self, slot: usize, seconds: f64) {
        let own = self.own_output(slot);
        let camera = self.store.owners()[slot];
        let Some(mut blend) = self.store.cold[slot].blend.take() else { return };
        let other = self.store.slot(blend.to).unwrap_or_else(|| {
            blend.restart(camera);
            slot
        });
        let was_over = blend.is_over();
        if seconds > 0.0 {
            blend.last_lens = blend.shown.lens;
        }
        blend.elapsed = (blend.elapsed + seconds).min(blend.over.into());
        blend.show(self.output(other));
        blend.is_due = false;

        let others_start = self.movement(other).from;
        let (block, lane) = self.store.lane_mut(slot);
        block.pose.set(lane, &blend.shown.pose);
        block.direction.shake_gain.0[lane] = own.shake.max(blend.shown.shake);
        if was_over && other != slot && own.shake <= blend.shown.shake {
            // This keeps the picture from smearing when the other camera has been teleported.
            block.last_pose.set(lane, &others_start);
        }
        match blend.is_over() && other == slot {
            true => self.set_blend(slot, None),
            false => self.store.cold[slot].blend = Some(blend),
        }
    }
}
