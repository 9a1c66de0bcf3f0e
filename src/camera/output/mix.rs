//! What a camera shows before any shake, and the mix of two such outputs.

use glam::Vec3;
use hecs::Entity;

use crate::camera::rotation::{opposite_turn, turn_between, turned};
use crate::lanes::{Frame, V3};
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

/// One of the entities that an output's target is the mix of.
#[derive(Clone, Copy, Default)]
pub(in crate::camera) struct Anchor {
    pub entity: Option<Entity>,
    /// Where the entity last was, and its share of the mix.
    pub position: Vec3,
    pub weight: f32,
}

state!(Anchor { entity, position, weight });

#[derive(Clone, Copy)]
pub(in crate::camera) struct CameraOutput {
    pub pose: Pose,
    /// How far ahead its look-at point is, in metres.
    pub focus_distance: f32,
    /// The point that avoidance keeps in sight.
    pub target: Vec3,
    pub anchors: [Anchor; 2],
    pub lens: Lens,
    /// The gain of the shake that is applied afterwards, and the avoidance radius that this respects.
    pub shake: f32,
    pub avoid: Option<f32>,
}

state!(CameraOutput { pose, focus_distance, target, anchors, lens, shake, avoid });

fn mix(from: Vec3, to: Vec3, fraction: f32) -> Vec3 {
    V3::from(from).lerp(to.into(), fraction).into()
}

impl CameraOutput {
    pub fn focus(&self) -> Vec3 {
        self.pose.position + self.pose.forward * self.focus_distance
    }

    pub fn translate(&mut self, by: Vec3) {
        self.pose.position += by;
        self.target += by;
        self.anchors.iter_mut().for_each(|anchor| anchor.position += by);
    }

    /// Moves a held output by as much as its target has moved.
    pub fn follow_anchors(&mut self, position_of: &dyn Fn(Entity) -> Option<Vec3>) {
        for anchor in &mut self.anchors {
            let Some(position) = anchor.entity.and_then(position_of) else { continue };
            let moved =
                (position - std::mem::replace(&mut anchor.position, position)) * anchor.weight;
            self.pose.position += moved;
            self.target += moved;
        }
    }

    /// The mix with another output in all but its facing, which [`Turn::face`] then sets.
    pub fn toward(&self, to: &Self, fraction: f32) -> Self {
        let weighted = |anchors: [Anchor; 2], share: f32| {
            anchors.map(|anchor| Anchor { weight: anchor.weight * share, ..anchor })
        };
        Self {
            pose: Pose {
                position: mix(self.pose.position, to.pose.position, fraction),
                ..self.pose
            },
            target: mix(self.target, to.target, fraction),
            anchors: two_heaviest(
                weighted(self.anchors, 1.0 - fraction),
                weighted(to.anchors, fraction),
            ),
            lens: self.lens.toward(to.lens, fraction),
            shake: self.shake + (to.shake - self.shake) * fraction,
            ..*self
        }
    }

    /// Moves the camera, and turns it back to its look-at point.
    pub fn move_to(&mut self, position: Vec3) {
        if position != self.pose.position {
            let line = V3::from(self.focus() - position);
            let frame = self.pose.frame();
            let forward = line.normalize_or(1e-4, frame.forward);
            self.pose = Pose::from_frame(position, with_up(forward, up_hint(frame), frame));
            self.focus_distance = line.length();
        }
    }
}

/// The two entities that weigh most in both lists together. They take over the weight of any others.
fn two_heaviest(first: [Anchor; 2], second: [Anchor; 2]) -> [Anchor; 2] {
    let mut all = [first[0], first[1], second[0], second[1]];
    for later in 2..4 {
        if let Some(same) = (0..2).find(|&earlier| all[earlier].entity == all[later].entity) {
            all[same].weight += std::mem::take(&mut all[later]).weight;
        }
    }
    let total: f32 = all.iter().map(|anchor| anchor.weight).sum();
    let mut take_heaviest = || {
        let heaviest = (1..4)
            .fold(0, |best, index| if all[index].weight > all[best].weight { index } else { best });
        Some(std::mem::take(&mut all[heaviest]))
            .filter(|anchor| anchor.weight > 0.0)
            .unwrap_or_default()
    };
    let kept = [take_heaviest(), take_heaviest()];
    let scale = total / (kept[0].weight + kept[1].weight).max(1e-20);
    kept.map(|anchor| Anchor { weight: anchor.weight * scale, ..anchor })
}

/// The rotation vector from the facing of one output to that of another, in the last step.
#[derive(Clone, Copy, Default)]
pub(in crate::camera) struct Turn {
    pub vector: Vec3,
}

state!(Turn { vector });

impl Turn {
    /// Turns a mix of two outputs to the mix of their look-at points.
    ///
    /// Two cameras that face opposite ways have a mixed point that passes through the camera. Their facing
    /// leans to a plain turn from one to the other, so that it does not flip.
    pub fn face(
        &mut self,
        mixed: &mut CameraOutput,
        from: &CameraOutput,
        to: &CameraOutput,
        fraction: f32,
    ) {
        let frames = [from.pose.frame(), to.pose.frame()];
        // The plain turn keeps going the way that it began to, even once the other way is shorter.
        let short = turn_between(frames[0], frames[1]);
        let last = V3::from(self.vector);
        let is_long =
            (opposite_turn(short) - last).length_squared() < (short - last).length_squared();
        let turn =
            if is_long && short.length_squared() > 0.01 { opposite_turn(short) } else { short };
        self.vector = turn.into();
        let plain = turned(frames[0], turn * fraction);

        let line = V3::from(mix(from.focus(), to.focus(), fraction) - mixed.pose.position);
        let line = line + plain.forward * lean_between(from, to);
        let forward = line.flushed().normalize_or(1e-8, plain.forward);
        let hint = up_hint(frames[0]).lerp(up_hint(frames[1]), fraction);
        mixed.pose = Pose::from_frame(mixed.pose.position, with_up(forward, hint, plain));
        mixed.focus_distance = line.length();
    }
}

/// How many metres of a plain turn a blend adds to its line of sight. It is 0 unless the two outputs face
/// more than 140° apart, and look at different points.
fn lean_between(from: &CameraOutput, to: &CameraOutput) -> f32 {
    let [first, last] =
        [from, to].map(|output| V3::from(output.pose.forward) * output.focus_distance);
    let change = last - first;
    let nearest =
        first + change * (-first.dot(change) / change.length_squared().max(1e-20)).clamp(0.0, 1.0);
    let scale = from
        .focus_distance
        .min(to.focus_distance)
        .min(V3::from(to.focus() - from.focus()).length());
    4.0 * (0.34 * scale - nearest.length()).max(0.0)
}

/// A vector that gives a frame its roll. It is the world's up for a level frame, whatever its pitch, so a
/// mix of two level frames is level.
fn up_hint(frame: Frame<f32>) -> V3<f32> {
    (frame.up * frame.up.y.max(0.3) + frame.forward * frame.forward.y).normalize_or(1e-6, frame.up)
}

/// The frame along `forward` whose up is nearest to `hint`. Where those are nearly parallel the roll would
/// flip, so it leans to that of `fallback`.
fn with_up(forward: V3<f32>, hint: V3<f32>, fallback: Frame<f32>) -> Frame<f32> {
    // This is the up after the shortest turn to `forward`.
    let scale = fallback.up.dot(forward) / (1.0 + fallback.forward.dot(forward)).max(1e-3);
    let carried = Frame { up: fallback.up - (fallback.forward + forward) * scale, ..fallback }
        .facing(forward)
        .up;
    let upright = hint.reject(forward);
    let up = upright + carried * (0.6 - upright.length_squared() / 0.6).max(0.0);
    Frame { forward, up: up.normalize_or(1e-6, carried).flushed() }.repaired()
}
