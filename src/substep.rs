//! One of the equal parts that a long step is cut into.

/// One substep of a step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Substep {
    /// Counted from 1.
    pub number: usize,
    pub count: usize,
    pub duration: f64,
}

impl Substep {
    pub fn is_last(&self) -> bool {
        self.number == self.count
    }

    /// The seconds from the end of this substep to the end of the step.
    pub fn remaining(&self) -> f64 {
        (self.count - self.number) as f64 * self.duration
    }
}
