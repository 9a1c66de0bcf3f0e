//! The counts that a scene is run at.

use crate::definition::setters;
use crate::error::{Result, check_range};
use crate::limits::{MAX_BUBBLES, MAX_CAMERAS, MAX_TORPEDOES};

/// Counts to hold, and a seed, in place of a scene's own. The default changes nothing.
///
/// Needs the feature `scene`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Load {
    /// Bubbles alive. Every emitter's rate is scaled to reach it, whatever `max_bubbles` says.
    pub bubbles: Option<usize>,
    /// Torpedoes in flight. Autopilots and `fire` actions then hold their fire.
    pub torpedoes: Option<usize>,
    /// Cameras. The scene's own are copied or left out in proportion.
    pub cameras: Option<usize>,
    /// The source of all randomness.
    pub seed: Option<u64>,
}

impl Load {
    setters! {
        /// Holds this many bubbles alive.
        bubbles: impl Into<Option<usize>>,
        /// Holds this many torpedoes in flight.
        torpedoes: impl Into<Option<usize>>,
        /// Makes this many cameras.
        cameras: impl Into<Option<usize>>,
        /// Replaces the seed.
        seed: impl Into<Option<u64>>,
    }

    pub(super) fn or(self, other: Self) -> Self {
        Self {
            bubbles: self.bubbles.or(other.bubbles),
            torpedoes: self.torpedoes.or(other.torpedoes),
            cameras: self.cameras.or(other.cameras),
            seed: self.seed.or(other.seed),
        }
    }

    pub(super) fn validate(&self) -> Result<()> {
        check_range("bubbles", self.bubbles.unwrap_or(0), 0, MAX_BUBBLES)?;
        check_range("torpedoes", self.torpedoes.unwrap_or(0), 0, MAX_TORPEDOES)?;
        check_range("cameras", self.cameras.unwrap_or(0), 0, MAX_CAMERAS)
    }
}

crate::state::state!(Load { bubbles, torpedoes, cameras, seed });
