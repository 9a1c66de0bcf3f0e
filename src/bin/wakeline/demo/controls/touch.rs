//! Fingers on the picture: one that is dragged is a stick, and one that is not is a tap.

use miniquad::TouchPhase;
use wakeline::glam::Vec2;

/// In points: a touch that moves less than this is a tap.
const TAP_SLOP: f32 = 10.0;
/// In points: the drag that holds the stick fully over.
const FULL_TRAVEL: f32 = 70.0;

struct Finger {
    id: u64,
    landed: Vec2,
    /// In points.
    drag: Vec2,
    has_dragged: bool,
}

#[derive(Default)]
pub struct Fingers(Vec<Finger>);

impl Fingers {
    /// Handles a touch event, and returns whether it ends a tap. `place` is in pixels, with
    /// `density` of them to a point.
    pub fn touch(&mut self, phase: TouchPhase, id: u64, place: Vec2, density: f32) -> bool {
        let known = self.0.iter().position(|finger| finger.id == id);
        match (phase, known) {
            (TouchPhase::Started, None) => {
                self.0.push(Finger { id, landed: place, drag: Vec2::ZERO, has_dragged: false });
            }
            (TouchPhase::Moved, Some(index)) => {
                let finger = &mut self.0[index];
                finger.drag = (place - finger.landed) / density;
                finger.has_dragged |= finger.drag.length() > TAP_SLOP;
            }
            (TouchPhase::Ended, Some(index)) => return !self.0.remove(index).has_dragged,
            (TouchPhase::Cancelled, Some(index)) => drop(self.0.remove(index)),
            _ => {}
        }
        false
    }

    /// The stick's deflection, right and down, with 1 for full travel.
    pub fn stick(&self) -> Vec2 {
        let steering = self.0.iter().find(|finger| finger.has_dragged);
        steering.map_or(Vec2::ZERO, |finger| finger.drag / FULL_TRAVEL)
    }
}

#[cfg(test)]
mod tests {
    use TouchPhase::{Cancelled, Ended, Moved, Started};
    use wakeline::glam::vec2;

    use super::*;

    #[test]
    fn one_finger_steers_while_another_taps() {
        let mut fingers = Fingers::default();
        let mut touch =
            |phase, id, x| (fingers.touch(phase, id, vec2(x, 0.0), 2.0), fingers.stick().x);
        assert_eq!(touch(Started, 1, 100.0), (false, 0.0));
        assert_eq!(touch(Moved, 1, 170.0), (false, 0.5));
        assert_eq!(touch(Started, 2, 400.0), (false, 0.5));
        assert_eq!(touch(Moved, 2, 410.0), (false, 0.5));
        assert_eq!(touch(Ended, 2, 410.0), (true, 0.5));
        assert_eq!(touch(Moved, 1, 100.0), (false, 0.0));
        assert_eq!(touch(Ended, 1, 100.0), (false, 0.0));
        assert_eq!(touch(Started, 3, 0.0), (false, 0.0));
        assert_eq!(touch(Cancelled, 3, 0.0), (false, 0.0));
    }
}
