//! A scene that has been read and checked, and what it would take to run.

use super::action::{Action, Deed};
use super::census::{Census, armed};
use super::error::SceneError;
use super::group::{Count, Group, Kind};
use super::{Load, file, text};
use crate::definition::Emitter;
use crate::error::{Error, Result, require};
use crate::limits::{MAX_BUBBLES, MAX_SCENE_BYTES};
use crate::sim::SimBuilder;

const BUILT_IN: [(&str, &str); 5] = [
    ("aqua", include_str!("../../assets/aqua.toml")),
    ("fountain", include_str!("../../assets/fountain.toml")),
    ("swirl", include_str!("../../assets/swirl.toml")),
    ("salvo", include_str!("../../assets/salvo.toml")),
    ("escort", include_str!("../../assets/escort.toml")),
];

/// A scene file, read and checked. Run it with a [`Stage`](crate::Stage).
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
    pub(super) builder: SimBuilder,
    /// The file's `[hold]`.
    pub(super) load: Load,
    pub(super) groups: Vec<Group>,
    /// The groups, each after the one that it rides on or follows.
    pub(super) order: Vec<usize>,
    /// In order of time.
    pub(super) actions: Vec<Action>,
    /// The line of the rate that takes the scene past the limit of bubbles, if one does.
    pub(super) flooding_line: Option<usize>,
}

impl Scene {
    /// Reads the contents of a scene file, in UTF-8 or UTF-16.
    pub fn parse(contents: impl AsRef<[u8]>) -> Result<Self, SceneError> {
        if contents.as_ref().len() > MAX_SCENE_BYTES {
            return Err(SceneError::of_file("the file is larger than 16 MiB, which is the limit"));
        }
        let text = text::decode(contents.as_ref())?;
        let text = text.trim_start_matches('\u{feff}');
        file::read(text).map_err(|fault| fault.located(text.as_bytes()))
    }

    /// The name and the file of each built-in scene.
    pub fn built_in() -> impl Iterator<Item = (&'static str, &'static str)> {
        BUILT_IN.into_iter()
    }

    /// About how many bubbles a load keeps alive, and how many bytes the whole simulation takes.
    /// It fails as [`Stage::new`](crate::Stage::new) would, but at once.
    pub fn estimate(&self, load: Load) -> Result<Estimate> {
        let census = self.census(load)?;
        let has_bubbles = census.bubbles > 0.0;
        let lives = self.emitters().map(|emitter| emitter.lifetime + emitter.lifetime_spread);
        let longest = if has_bubbles { f64::from(lives.fold(0.0, f32::max)) } else { 0.0 };
        Ok(Estimate {
            bubbles: census.bubbles as usize,
            bytes: census.bytes() as u64,
            settling_time: self.time_to_fill_with_torpedoes(load) + 1.25 * longest + 1.0,
        })
    }

    /// How long autopilots take to have as many torpedoes in flight as they will keep up.
    fn time_to_fill_with_torpedoes(&self, load: Load) -> f64 {
        const LONGEST: f32 = 60.0;
        let is_held = load.or(self.load).torpedoes.is_some();
        let firing =
            self.groups.iter().filter_map(armed).filter(|submarine| {
                submarine.autopilot && submarine.fire_interval > 0.0 && !is_held
            });
        let times =
            firing.map(|submarine| 1.25 * submarine.fire_interval + submarine.torpedo.lifetime);
        times.fold(0.0, f32::max).min(LONGEST).into()
    }

    pub(super) fn census(&self, load: Load) -> Result<Census> {
        let load = load.or(self.load);
        self.check_load(load)?;
        if let Some(line) = self.flooding_line.filter(|_| load.bubbles.is_none()) {
            let problem = format!(
                "on line {line} keeps more bubbles alive than the limit of {MAX_BUBBLES}; lower it, or set `max_bubbles`"
            );
            return Err(Error::Invalid { field: "rate", problem });
        }
        let census = Census::of(self, load);
        census.excess.map_or(Ok(census), |excess| Err(excess.error()))
    }

    pub(super) fn check_load(&self, load: Load) -> Result<()> {
        load.validate()?;
        let has = |kind: &str| self.groups.iter().any(|group| group.kind.name() == kind);
        let is_armed = has("torpedo") || self.groups.iter().any(|group| armed(group).is_some());
        let starts_later = self
            .actions
            .iter()
            .any(|action| matches!(action.deed, Deed::SetRate(rate) if rate > 0.0));
        let has_source = starts_later || Census::of(self, load.bubbles(None)).sources > 0.0;
        let is_met = |count: Option<usize>, has_source: bool| has_source || count.unwrap_or(0) == 0;
        let no_emitter =
            "must be 0 here: this scene has no emitter, wake or trail with a rate above 0";
        require(is_met(load.bubbles, has_source), "bubbles", no_emitter)?;
        let no_torpedo =
            "must be 0 here: this scene has no torpedoes, and no submarine with hardpoints";
        require(is_met(load.torpedoes, is_armed), "torpedoes", no_torpedo)?;
        require(
            is_met(load.cameras, has("camera")),
            "cameras",
            "must be 0 here: this scene has no camera",
        )
    }

    /// Every emitter, wake and trail that the scene could use.
    fn emitters(&self) -> impl Iterator<Item = &Emitter> {
        let groups = self.groups.iter().filter(|group| group.count != Count::Exactly(0));
        let pairs = groups.map(|group| match &group.kind {
            Kind::Emitter(emitter) => [Some(&**emitter), None],
            Kind::Submarine(submarine, _) => {
                [submarine.wake.as_ref(), submarine.torpedo.trail.as_ref()]
            }
            Kind::Torpedo(salvo) => [salvo.torpedo.trail.as_ref(), None],
            Kind::Body(_) | Kind::Camera(_) => [None, None],
        });
        pairs.flatten().flatten()
    }
}

/// What a scene is expected to come to under a load.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// Bubbles alive.
    pub bubbles: usize,
    /// Memory, without any buffer of packed bubbles.
    pub bytes: u64,
    /// The seconds from the start until births and deaths balance.
    pub settling_time: f64,
}
