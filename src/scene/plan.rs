//! A scene that has been read and checked.

use glam::{Vec2, Vec3};

use super::action::Action;
use super::group::EntityGroup;
use super::load::Load;
use super::read::error::SceneError;
use crate::collision::{Noise, Terrain};
use crate::definition::EffectLibrary;
use crate::error::Result;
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
    pub(super) terrain: Option<TerrainPlan>,
    /// The file's `[hold]`.
    pub(super) load: Load,
    pub(super) groups: Vec<EntityGroup>,
    /// The groups, each after the one that it rides on or follows.
    pub(super) order: Vec<usize>,
    /// In order of time.
    pub(super) actions: Vec<Action>,
    /// Its own effects, and those of the built-in library that it names.
    pub(super) effects: EffectLibrary,
    pub(super) warnings: Vec<SceneError>,
    /// The line of the rate that takes the scene past the limit of bubbles, if one does.
    pub(super) excess_rate_line: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum TerrainPlan {
    Ready(Terrain),
    /// Its heights wait for the seed, which a load can change.
    Noise {
        position: Vec3,
        size: Vec2,
        noise: Noise,
    },
}

impl TerrainPlan {
    pub fn build(&self, seed: u64) -> Result<Terrain> {
        match *self {
            Self::Ready(ref terrain) => Ok(terrain.clone()),
            Self::Noise { position, size, noise } => {
                Ok(Terrain::from_noise(size, noise.seed(seed))?.position(position))
            }
        }
    }

    /// About how much memory the terrain takes while it is built.
    pub fn bytes(&self) -> u64 {
        let [columns, rows] = match self {
            Self::Ready(terrain) => terrain.get_samples(),
            Self::Noise { size, noise, .. } => noise.sample_counts(*size),
        };
        14 * (columns * rows) as u64
    }
}
