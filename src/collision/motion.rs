//! How a solid moves through a span of time.

use glam::Vec3;

use crate::lanes::{Float, Frame, V3, small_sin_cos};
use crate::pose::{Movement, Pose};

/// In radians. Seen from a solid that turns by less, a straight path is taken to stay straight, which
/// errs by under 1/2,000 of its distance from the axis.
pub(super) const LARGEST_STRAIGHT_TURN: f32 = 0.06;

/// A steady move, and a steady turn about a point that moves with it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct RigidMotion {
    pub shift: Vec3,
    /// The turn, in radians, about a unit vector through `pivot`.
    pub angle: f32,
    pub axis: Vec3,
    /// Where the pivot ends.
    pub pivot: Vec3,
}

impl RigidMotion {
    pub fn straight(shift: Vec3) -> Self {
        Self { shift, ..Self::default() }
    }

    /// The motion from one pose to another, by the shortest turn.
    pub fn of(Movement { from, to }: &Movement) -> Self {
        let straight = Self::straight(to.position - from.position);
        if (from.forward, from.up) == (to.forward, to.up) {
            return straight;
        }
        let [before, after] =
            [from, to].map(|pose| [pose.forward, pose.up, pose.right()].map(V3::from));
        // Over the three axes, the cross products add up to twice the sine along the axis of the turn,
        // and the dot products to one more than twice the cosine.
        let mut crosses = V3::from(Vec3::ZERO);
        let mut dots = 0.0;
        let mut longest_sum = crosses;
        for (before, after) in before.into_iter().zip(after) {
            crosses = crosses + before.cross(after);
            dots += before.dot(after);
            if (before + after).length_squared() > longest_sum.length_squared() {
                longest_sum = before + after;
            }
        }
        let angle = libm::atan2f(crosses.length_squared().sqrt(), dots - 1.0);
        // A half turn has no sine. There each axis and its image add up to a vector along the turn's.
        let axis = if angle > std::f32::consts::PI - 1.6e-3 { longest_sum } else { crosses };
        straight.turning(axis.into(), angle, to.position)
    }

    /// Adds a turn about `axis`, which need not be a unit vector.
    pub fn turning(self, axis: Vec3, angle: f32, pivot: Vec3) -> Self {
        let axis = Vec3::from(V3::from(axis).normalize_or(1e-30, Vec3::ZERO.into()));
        if axis == Vec3::ZERO || angle == 0.0 { self } else { Self { angle, axis, pivot, ..self } }
    }

    #[inline(always)]
    pub fn turns(&self) -> bool {
        self.angle != 0.0
    }

    #[inline(always)]
    pub fn is_still(&self) -> bool {
        self.shift == Vec3::ZERO && !self.turns()
    }

    /// The part from one fraction of the motion to another, which may be earlier.
    pub fn during(&self, from: f32, to: f32) -> Self {
        Self {
            shift: self.shift * (to - from),
            angle: self.angle * (to - from).abs(),
            axis: if to < from { -self.axis } else { self.axis },
            pivot: self.pivot - self.shift * (1.0 - to),
        }
    }

    /// Where a point ends if it moves with the solid through the last `share` of the motion.
    #[inline(always)]
    pub fn carry<F: Float>(&self, point: V3<F>, share: F) -> V3<F> {
        let moved = point + V3::like(share, self.shift) * share;
        if !self.turns() {
            return moved;
        }
        moved + self.swing(moved - V3::like(share, self.pivot), share)
    }

    /// The inverse of [`carry`](Self::carry).
    pub fn carry_back(&self, point: Vec3, share: f32) -> Vec3 {
        let turned = match self.turns() {
            true => point + Vec3::from(self.swing(V3::from(point - self.pivot), -share)),
            false => point,
        };
        turned - self.shift * share
    }

    /// What a pose at the end of the motion was before its last `share`.
    pub fn rewind(&self, pose: &Pose, share: f32) -> Pose {
        let position = self.carry_back(pose.position, share);
        if !self.turns() || share == 0.0 {
            return Pose { position, ..*pose };
        }
        let [forward, up] = [pose.forward, pose.up].map(|axis| self.turn_back(axis.into(), share));
        Pose::from_frame(position, Frame { forward, up })
    }

    /// What a direction at the end of the motion was before its last `share`.
    pub fn turn_back(&self, direction: V3<f32>, share: f32) -> V3<f32> {
        direction + self.swing(direction, -share)
    }

    /// What a share of the turn adds to a vector.
    #[inline(always)]
    fn swing<F: Float>(&self, arm: V3<F>, share: F) -> V3<F> {
        let axis = V3::like(share, self.axis);
        let (sin, cos) = small_sin_cos(share * self.angle);
        let across = axis.cross(arm);
        across * sin + axis.cross(across) * (-cos + 1.0)
    }

    /// The velocity of the solid's point that ends at `point`, in metres for the whole motion.
    #[inline(always)]
    pub fn rate_at<F: Float>(&self, point: V3<F>) -> V3<F> {
        let shift = V3::like(point.x, self.shift);
        if !self.turns() {
            return shift;
        }
        let turn = V3::like(point.x, self.axis * self.angle);
        shift + turn.cross(point - V3::like(point.x, self.pivot))
    }

    /// The furthest that the turn takes a point within `radius` of `centre`.
    pub fn longest_swing(&self, centre: Vec3, radius: f32) -> f32 {
        if !self.turns() {
            return 0.0;
        }
        self.angle.min(2.0) * (V3::from(centre - self.pivot).length() + radius)
    }
}
