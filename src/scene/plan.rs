//! A scene that has been read and checked.

use super::action::Action;
use super::group::EntityGroup;
use super::load::Load;
use crate::sim::SimBuilder;

/// A scene file, read and checked. Run it with a [`Stage`](crate::Stage).
///
/// Needs the feature `scene`.
///
/// ```
/// use wakeline::{Load, Scene, Stage};
///
/// let scene = Scene::parse("[[body]]\nname = 'vent'\n[[emitter]]\non = 'vent'\nrate = 100")?;
/// let mut stage = Stage::new(&scene, Load::default())?;
/// stage.step(1.0)?;
/// assert_eq!(stage.sim().stats().bubbles.alive, 100);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scene {
    /// The text that it was read from, which is how a saved file holds it.
    pub(super) source: std::sync::Arc<str>,
    pub(super) builder: SimBuilder,
    /// The file's `[hold]`.
    pub(super) load: Load,
    pub(super) groups: Vec<EntityGroup>,
    /// The groups, each after the one that it rides on or follows.
    pub(super) order: Vec<usize>,
    /// In order of time.
    pub(super) actions: Vec<Action>,
    /// The line of the rate that takes the scene past the limit of bubbles, if one does.
    pub(super) excess_rate_line: Option<usize>,
}
