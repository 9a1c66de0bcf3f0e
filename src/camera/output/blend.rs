//! Blends: the mix of two live cameras that a camera shows in place of its own output.

use glam::Vec3;
use hecs::Entity;

use super::mix::{Anchor, CameraOutput, Lens, Turn};
use super::sightline::{Occluders, Sightline, Suspects, eased, pulled};
use crate::camera::Cameras;
use crate::camera::block::mode;
use crate::camera::direction::own_pose;
use crate::definition::Camera;
use crate::lanes::{Group, V3};
use crate::pose::Pose;
use crate::state::state;

/// In metres: how far ahead a view with no look-at point looks.
pub(in crate::camera) const DEFAULT_FOCUS_DISTANCE: f32 = 10.0;

/// Where an entity is, if it has a usable pose.
pub(crate) type PositionOf<'a> = &'a dyn Fn(Entity) -> Option<Vec3>;

/// How far the step in progress has got with a blend.
#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::camera) enum Progress {
    #[default]
    Done,
    Due,
    /// It waits for the blends of the cameras that it mixes.
    Waiting,
}

pub(in crate::camera) struct Blend {
    /// The camera to blend to, which is the camera itself when it blends back.
    pub to: Entity,
    /// The camera to blend from. With `None`, `from` is held relative to its target.
    pub source: Option<Entity>,
    pub from: CameraOutput,
    /// The duration of the blend, in seconds.
    pub over: f32,
    pub elapsed: f64,
    pub turn: Turn,
    /// How far solids have pulled the mix toward its target, in metres.
    pub pull: f32,
    pub shown: CameraOutput,
    /// The lens as the last step began.
    pub last_lens: Lens,
    pub progress: Progress,
}

state!(Blend { to, source, from, over, elapsed, turn, pull, shown } unhashed { last_lens } scratch { progress });

impl Blend {
    pub fn translate(&mut self, by: Vec3) {
        self.from.translate(by);
        self.shown.translate(by);
    }

    fn is_over(&self) -> bool {
        self.elapsed >= f64::from(self.over) * (1.0 - 1e-6)
    }

    /// The cameras that it mixes, and the entities that it is held relative to.
    pub fn dependencies(&self) -> impl Iterator<Item = Entity> + use<> {
        let [first, second] = self.from.anchors.map(|anchor| anchor.entity);
        let others = match self.source {
            _ if self.is_over() => [None, None],
            Some(source) => [Some(source), None],
            None => [first, second],
        };
        [Some(self.to)].into_iter().chain(others).flatten()
    }

    /// Starts again from what is shown: live if that is one camera's output, and else held.
    fn restart(&mut self, to: Entity, over: f32, is_live: bool) {
        self.source = is_live.then_some(self.to);
        self.pull = if is_live { self.pull } else { 0.0 };
        self.to = to;
        self.over = over;
        self.from = self.shown;
        self.elapsed = 0.0;
        self.turn = Turn::default();
    }

    /// Mixes `from` with the other output, and keeps the result where `camera` may be.
    fn show(
        &mut self,
        other: &CameraOutput,
        camera: Entity,
        settings: &Camera,
        occluders: &Occluders<'_>,
    ) {
        let t = (self.elapsed / f64::from(self.over)) as f32;
        let fraction = t * t * (3.0 - 2.0 * t);
        self.shown = if self.is_over() { *other } else { self.from.toward(other, fraction) };
        self.shown.avoid = settings.avoid.or(other.avoid.filter(|_| self.is_over()));
        let mut position = occluders.limits.confine_one(settings, self.shown.pose.position);
        if settings.avoid.is_some()
            && let Some(line) = self.sightline(camera, settings, occluders)
        {
            self.pull = eased(
                self.pull,
                line.blockage(position, Suspects::ALL).pull,
                occluders.limits.duration,
            );
            position = line.place(pulled(position.into(), line.target.into(), self.pull).into());
        }
        if self.is_over() {
            self.shown.move_to(position);
        } else {
            self.shown.pose.position = position;
            self.turn.face(&mut self.shown, &self.from, other, fraction);
        }
    }

    /// The line to the mixed target, if what is shown avoids solids.
    pub fn sightline<'a>(
        &self,
        camera: Entity,
        settings: &'a Camera,
        occluders: &'a Occluders<'a>,
    ) -> Option<Sightline<'a>> {
        let CameraOutput { target, anchors, avoid, .. } = self.shown;
        let own = [Some(camera), anchors[0].entity, anchors[1].entity];
        Some(Sightline { occluders, settings, target, radius: avoid?, own })
    }
}

impl Cameras {
    fn blend(&self, slot: usize) -> Option<&Blend> {
        self.store.cold[slot].blend.as_deref()
    }

    fn own_lens(&self, slot: usize) -> Lens {
        let Camera { fov_degrees, near, far, .. } = *self.store.hot[slot].settings;
        Lens { fov_degrees, near, far }
    }

    /// The lens as the last step began, and as it is now.
    pub fn lenses(&self, slot: usize) -> [Lens; 2] {
        self.blend(slot)
            .map_or([self.own_lens(slot); 2], |blend| [blend.last_lens, blend.shown.lens])
    }

    /// The other camera that a camera shows or is blending to, if there is one.
    pub fn blend_target(&self, slot: usize) -> Option<Entity> {
        let to = self.blend(slot)?.to;
        (to != self.store.owners()[slot]).then_some(to)
    }

    /// The output of a directed camera's own law.
    fn own_output(&self, slot: usize) -> CameraOutput {
        let link = &self.store.hot[slot];
        let (block, lane) = self.store.lane(slot);
        let own = own_pose(Group::single(lane), block);
        let target = block.direction.sighted.get(lane);
        let distance = match block.has(lane, mode::FIXED_FACING) {
            true if block.has(lane, mode::LOOKS_DOWN) => own.position.y - target.y,
            true => 0.0,
            false => (V3::from(block.direction.focus.get(lane)) - own.position).length(),
        };
        CameraOutput {
            pose: Pose::from_frame(own.position.into(), own.frame),
            focus_distance: if distance > 1e-3 { distance } else { DEFAULT_FOCUS_DISTANCE },
            target,
            anchors: [
                Anchor { entity: link.target, position: target, weight: 1.0 },
                Anchor::default(),
            ],
            lens: self.own_lens(slot),
            shake: link.settings.shake,
            avoid: link.settings.avoid,
        }
    }

    fn output(&self, slot: usize) -> CameraOutput {
        let blend = self.blend(slot).filter(|blend| blend.progress == Progress::Done);
        blend.map_or_else(|| self.own_output(slot), |blend| blend.shown)
    }

    /// Starts a blend from what a camera shows now. Both cameras must have been
    /// [prepared](Self::prepare_to_be_shown). A blend of no duration is a cut, which
    /// [`refresh_blend`](Self::refresh_blend) shows.
    pub fn start_blend(&mut self, slot: usize, to: Entity, over: f32) {
        let camera = self.store.owners()[slot];
        if let Some(running) = &mut self.store.cold[slot].blend {
            running.restart(to, over, running.is_over());
        } else if to != camera {
            let from = self.own_output(slot);
            self.store.cold[slot].blend = Some(Box::new(Blend {
                to,
                source: Some(camera),
                from,
                over,
                elapsed: 0.0,
                turn: Turn::default(),
                pull: 0.0,
                shown: from,
                last_lens: from.lens,
                progress: Progress::Done,
            }));
            self.update_mode(slot);
        }
        self.note_dependencies(slot);
    }

    /// Shows at once a jump of what a camera mixes.
    pub fn refresh_blend(
        &mut self,
        slot: usize,
        occluders: &Occluders<'_>,
        position_of: PositionOf<'_>,
    ) {
        self.advance_blend(slot, 0.0, occluders, position_of);
        let (block, lane) = self.store.lane_mut(slot);
        block.last_pose.set(lane, &block.pose.get(lane));
        if let Some(blend) = &mut self.store.cold[slot].blend {
            blend.last_lens = blend.shown.lens;
        }
    }

    /// Advances the blends of `slots`, each after those of the cameras that it mixes. In a cycle of blends,
    /// the camera that closes the cycle uses the oldest camera's own output.
    pub(in crate::camera) fn advance_blends(
        &mut self,
        slots: &mut Vec<usize>,
        seconds: f64,
        occluders: &Occluders<'_>,
        position_of: PositionOf<'_>,
    ) {
        self.sort_slots(slots);
        slots.reverse();
        slots.iter().for_each(|&slot| self.set_progress(slot, Progress::Due));
        while let Some(&slot) = slots.last() {
            let Some(blend) = self.blend(slot).filter(|blend| blend.progress != Progress::Done)
            else {
                slots.pop();
                continue;
            };
            let is_due = |&other: &usize| {
                other != slot
                    && self.blend(other).is_some_and(|blend| blend.progress == Progress::Due)
            };
            match blend.dependencies().filter_map(|other| self.store.slot(other)).find(is_due) {
                Some(other) => {
                    self.set_progress(slot, Progress::Waiting);
                    slots.push(other);
                }
                None => self.advance_blend(slot, seconds, occluders, position_of),
            }
        }
    }

    fn set_progress(&mut self, slot: usize, progress: Progress) {
        self.store.cold[slot].blend.iter_mut().for_each(|blend| blend.progress = progress);
    }

    fn advance_blend(
        &mut self,
        slot: usize,
        seconds: f64,
        occluders: &Occluders<'_>,
        position_of: PositionOf<'_>,
    ) {
        let camera = self.store.owners()[slot];
        let Some(mut blend) = self.store.cold[slot].blend.take() else { return };
        let other = self.store.slot(blend.to).unwrap_or_else(|| {
            blend.restart(camera, blend.over, false);
            self.followers = None;
            slot
        });
        let was_over = blend.is_over();
        if seconds > 0.0 {
            blend.last_lens = blend.shown.lens;
        }
        blend.elapsed = (blend.elapsed + seconds).min(blend.over.into());
        if !blend.is_over() {
            match blend.source.and_then(|source| self.store.slot(source)) {
                Some(source) => blend.from = self.output(source),
                None => blend.from.follow_anchors(position_of),
            }
            if blend.source.take_if(|source| self.store.slot(*source).is_none()).is_some() {
                self.followers = None;
            }
        }
        let others = self.output(other);
        let settings = &self.store.hot[slot].settings;
        blend.show(&others, camera, settings, occluders);
        blend.progress = Progress::Done;

        let own_shake = settings.shake;
        let others_start = self.movement(other).from;
        let (block, lane) = self.store.lane_mut(slot);
        block.pose.set(lane, &blend.shown.pose);
        block.direction.shake_gain.0[lane] = own_shake.max(blend.shown.shake);
        if was_over
            && other != slot
            && own_shake <= blend.shown.shake
            && blend.shown.pose == others.pose
        {
            // This keeps the picture from smearing when the other camera has been reset.
            block.last_pose.set(lane, &others_start);
        }
        if blend.is_over() && other == slot {
            block.direction.pull.0[lane] += blend.pull;
            self.update_mode(slot);
        } else {
            self.store.cold[slot].blend = Some(blend);
        }
    }
}
