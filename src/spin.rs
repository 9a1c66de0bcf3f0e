//! The path of an entity that spins, or rides on what does. Two poses cannot tell it, because a
//! propeller can turn many times in a step.

use glam::Vec3;
use smallvec::SmallVec;

use crate::lanes::{Frame, V3, sin_cos};
use crate::pose::{Movement, Pose};

/// The most attachments that a chain covers. A spin further up is taken as the shortest turn.
pub(crate) const LONGEST_CHAIN: usize = 8;

/// A pose after it has turned at `angular` rad/s for some seconds, which may be negative.
pub(crate) fn turned(pose: &Pose, angular: Vec3, seconds: f32) -> Pose {
    let rate = V3::from(angular).length();
    if rate <= 1e-15 {
        return *pose;
    }
    let axis = V3::from(angular / rate);
    let (sin, cos) = sin_cos(rate * seconds);
    let turn = |v: V3<f32>| v * cos + axis.cross(v) * sin + axis * (axis.dot(v) * (1.0 - cos));
    let Frame { forward, up } = pose.frame();
    let frame = Frame { forward: turn(forward).flushed(), up: turn(up).flushed() };
    Pose::from_frame(pose.position, frame.repaired())
}

/// A pose and its spin, both in the frame of the entity's parent.
#[derive(Clone, Copy)]
pub(crate) struct SpinLink {
    pub pose: Pose,
    pub angular: Vec3,
}

/// An entity and its ancestors, up to the last whose spin moves it.
#[derive(Clone)]
pub(crate) struct SpinChain {
    /// The highest of them, in the world.
    pub top: SpinLink,
    /// The attachments from the entity upward.
    pub links: SmallVec<[SpinLink; LONGEST_CHAIN]>,
}

/// What the spins of attachments add to the motion of a point on the last of them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Swing {
    /// In rad/s about world axes.
    pub angular: Vec3,
    /// Where the lowest attachment that spins is, and what the others add to its velocity.
    pub pivot: Vec3,
    pub velocity: Vec3,
}

impl Swing {
    pub fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.velocity + Vec3::from(V3::from(self.angular).cross((point - self.pivot).into()))
    }
}

impl SpinChain {
    /// In rad/s: the fastest that the entity can turn.
    pub fn rate(&self) -> f32 {
        self.links.iter().chain([&self.top]).map(|link| V3::from(link.angular).length()).sum()
    }

    /// The entity's pose in the frame of the top, some seconds ago.
    pub fn on_top(&self, ago: f32) -> Pose {
        self.links.iter().fold(Pose::default(), |pose, link| {
            turned(&link.pose, link.angular, -ago).transform_pose(&pose)
        })
    }

    /// The entity's pose at a fraction of the last `duration` seconds, at whose start it was at `from`.
    pub fn pose_at(&self, from: &Pose, duration: f32, fraction: f32) -> Pose {
        let top_from = from.transform_pose(&self.on_top(duration).relative(&Pose::default()));
        let ago = duration * (1.0 - fraction);
        let mut top = Movement { from: top_from, to: self.top.pose }.at(fraction);
        if self.top.angular != Vec3::ZERO {
            top = Pose { position: top.position, ..turned(&self.top.pose, self.top.angular, -ago) };
        }
        top.transform_pose(&self.on_top(ago))
    }

    pub fn swing(&self) -> Swing {
        let mut swing = Swing::default();
        let mut parent = self.top.pose;
        for link in self.links.iter().rev() {
            let pose = parent.transform_pose(&link.pose);
            if link.angular != Vec3::ZERO {
                swing = Swing {
                    angular: swing.angular + parent.transform_vector(link.angular),
                    pivot: pose.position,
                    velocity: swing.velocity_at(pose.position),
                };
            }
            parent = pose;
        }
        swing
    }
}
