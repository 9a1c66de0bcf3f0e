//! The mouse: where it is, and how far it has been dragged and its wheel turned.

use wakeline::glam::Vec2;

/// In points: a press that moves less than this is a click.
const CLICK_SLOP: f32 = 4.0;
/// The factor on a range for one notch of the wheel. Platforms disagree on a notch's size, so only its
/// sign counts.
const ZOOM_STEP: f32 = 1.08;

#[derive(Default)]
pub struct Pointer {
    /// From −1 to 1, right and down from the middle of the window.
    pub from_middle: Vec2,
    /// In points, from the top left.
    place: Vec2,
    /// The length of the drag that is in progress, if there is one.
    dragged: Option<f32>,
    /// The drag and the notches since they were last taken.
    motion: Vec2,
    notches: i32,
}

impl Pointer {
    pub fn move_to(&mut self, place: Vec2) {
        if let Some(length) = &mut self.dragged {
            *length += place.distance(self.place);
            self.motion += place - self.place;
        }
        self.place = place;
    }

    pub fn start_drag(&mut self, place: Vec2) {
        self.place = place;
        self.dragged = Some(0.0);
    }

    /// Ends a drag, and returns whether it was so short as to be a click.
    pub fn end_drag(&mut self) -> bool {
        self.dragged.take().is_some_and(|length| length < CLICK_SLOP)
    }

    /// A positive `amount` is away from the user, which zooms in.
    pub fn turn_wheel(&mut self, amount: f32) {
        self.notches += i32::from(amount > 0.0) - i32::from(amount < 0.0);
    }

    /// The drag in points, and the factor on a range, since this was last called.
    pub fn take_motion(&mut self) -> (Vec2, f32) {
        (std::mem::take(&mut self.motion), ZOOM_STEP.powi(-std::mem::take(&mut self.notches)))
    }
}
