//! The first touch of a moving ball on a convex shape.

use crate::lanes::V3;

/// The nearest part of a shape's surface to a point.
#[derive(Clone, Copy)]
pub(crate) struct Surface<F> {
    /// The signed distance, which is negative inside.
    pub distance: F,
    /// The unit vector outward.
    pub normal: V3<F>,
}

/// Where a ball first touches a shape.
#[derive(Clone, Copy)]
pub(crate) struct Touch {
    /// How far along the ball's path, in lengths of the path.
    pub at: f32,
    /// The ball's centre then.
    pub centre: V3<f32>,
    pub surface: Surface<f32>,
}

impl Touch {
    /// Where the ball's centre is when it is `distance` from the shape, along the normal.
    pub fn centre_at(&self, distance: f32) -> V3<f32> {
        self.centre + self.surface.normal * (distance - self.surface.distance)
    }
}

/// A ball that moves from `start` by up to `limit` times `path`.
#[derive(Clone, Copy)]
pub(super) struct Ball {
    pub start: V3<f32>,
    pub path: V3<f32>,
    pub limit: f32,
    pub width: f32,
    /// A gap of up to this counts as a touch. It must be more than the rounding of the positions.
    pub tolerance: f32,
}

impl Ball {
    /// The first touch on the convex shape whose surface is given. A ball that overlaps the shape
    /// touches it at 0; one that only rests on it, and does not move inward, does not.
    ///
    /// A convex shape lies wholly behind the plane at its nearest point. Going on to that plane therefore
    /// never passes the shape, and a path that leads away from the plane misses it. Each advance stops
    /// just short, so that the normal is that of the side which the ball came from.
    #[inline]
    pub fn first_touch(&self, surface_at: impl Fn(V3<f32>) -> Surface<f32>) -> Option<Touch> {
        const MOST_ADVANCES: usize = 32;
        let mut at = 0.0;
        let mut advances = 0;
        loop {
            let centre = self.start + self.path * at;
            let surface = surface_at(centre);
            let gap = surface.distance - self.width;
            let approach = -surface.normal.dot(self.path);
            let advance = gap - 0.5 * self.tolerance;
            if approach <= 0.0 && gap >= -self.tolerance {
                return None;
            } else if gap <= self.tolerance || advances == MOST_ADVANCES {
                return Some(Touch { at, centre, surface });
            } else if advance > approach * (self.limit - at) {
                return None;
            }
            at = (at + advance / approach).min(self.limit);
            advances += 1;
        }
    }
}
