//! Sliding: the least correction that puts a point in front of several planes.

use smallvec::SmallVec;

use crate::lanes::V3;

/// The square of the sine of the angle, about 2°, under which planes count as parallel.
const PARALLEL: f32 = 1e-3;

/// A correction `c` satisfies a plane if `normal · c` is at least `depth`.
#[derive(Clone, Copy)]
struct Plane {
    normal: V3<f32>,
    depth: f32,
}

#[derive(Default)]
pub(crate) struct Planes(SmallVec<[Plane; 12]>);

impl Planes {
    /// Adds a plane with this unit normal, which the point is `depth` behind.
    pub fn add(&mut self, normal: V3<f32>, depth: f32) {
        self.0.push(Plane { normal, depth });
    }

    /// The shortest correction that satisfies every plane to within `slack`; `None` if they leave no
    /// room.
    ///
    /// If the best correction for some planes fails the next one, the best for them all lies on that
    /// one. So the search narrows from a plane to a crease to a corner.
    pub fn correction(&self, slack: f32) -> Option<V3<f32>> {
        let planes = &self.0[..];
        let shortfall =
            |plane: &Plane, correction: V3<f32>| plane.depth - plane.normal.dot(correction);
        let mut best = V3::new(0.0, 0.0, 0.0);
        for (index, face) in planes.iter().enumerate() {
            if shortfall(face, best) <= 0.0 {
                continue;
            }
            let on_face = face.normal * face.depth;
            best = on_face;
            for (index, side) in planes[..index].iter().enumerate() {
                if shortfall(side, best) <= slack {
                    continue;
                }
                let across = side.normal.reject(face.normal);
                let sine_squared = across.length_squared();
                if sine_squared < PARALLEL && side.normal.dot(face.normal) > 0.0 {
                    best = best + side.normal * shortfall(side, best);
                    continue;
                } else if sine_squared < PARALLEL {
                    return None;
                }
                best = on_face + across * (shortfall(side, on_face) / sine_squared);
                let crease = face.normal.cross(side.normal);
                for end in &planes[..index] {
                    let rate = end.normal.dot(crease);
                    if shortfall(end, best) > slack && rate * rate > PARALLEL * sine_squared {
                        best = best + crease * (shortfall(end, best) / rate);
                    }
                }
            }
        }
        planes.iter().all(|plane| shortfall(plane, best) <= 2.0 * slack).then_some(best)
    }
}
