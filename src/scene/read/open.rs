//! Where scenes come from: a file, its bytes, or the built-in files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::str::FromStr;
use std::sync::LazyLock;

use super::error::SceneError;
use super::image::HeightImage;
use super::terrain::Images;
use super::{file, image, text};
use crate::definition::EffectLibrary;
use crate::limits::{MAX_IMAGE_BYTES, MAX_SCENE_BYTES};
use crate::scene::plan::Scene;
use crate::wording::excerpt;

const BUILT_IN: [(&str, &str); 8] = [
    ("aqua", include_str!("../../../assets/aqua.toml")),
    ("fountain", include_str!("../../../assets/fountain.toml")),
    ("swirl", include_str!("../../../assets/swirl.toml")),
    ("salvo", include_str!("../../../assets/salvo.toml")),
    ("escort", include_str!("../../../assets/escort.toml")),
    ("hunt", include_str!("../../../assets/hunt.toml")),
    ("maelstrom", include_str!("../../../assets/maelstrom.toml")),
    ("canyon", include_str!("../../../assets/canyon.toml")),
];

impl Scene {
    /// Reads the contents of a scene file, in UTF-8, or in UTF-16 with a byte-order mark. A terrain's
    /// `image` is refused: see [`open`](Self::open) and [`parse_with_images`](Self::parse_with_images).
    pub fn parse(contents: impl AsRef<[u8]>) -> Result<Self, SceneError> {
        Self::read(contents.as_ref(), &mut refuse_image)
    }

    /// Like [`parse`](Self::parse). `images` gives the contents of the PNG file that a terrain names.
    pub fn parse_with_images<Contents: AsRef<[u8]>>(
        contents: impl AsRef<[u8]>,
        mut images: impl FnMut(&str) -> io::Result<Contents>,
    ) -> Result<Self, SceneError> {
        Self::read(contents.as_ref(), &mut |name| {
            let file = images(name)
                .map_err(|error| format!("cannot be read: {}", excerpt(&error.to_string())))?;
            image::decode(file.as_ref()).map(Some)
        })
    }

    /// Like [`parse`](Self::parse), for the contents of the file at `path`. A terrain's `image` is found
    /// beside that file.
    pub fn parse_beside(
        contents: impl AsRef<[u8]>,
        path: impl AsRef<Path>,
    ) -> Result<Self, SceneError> {
        Self::parse_with_images(contents, |name| {
            read_limited(
                &path.as_ref().parent().unwrap_or(Path::new("")).join(name),
                MAX_IMAGE_BYTES,
            )
        })
    }

    /// Reads a scene file, and the `image` of its terrain from beside it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SceneError> {
        Self::parse_beside(read_file(path.as_ref())?, path)
    }

    fn read(contents: &[u8], images: Images<'_>) -> Result<Self, SceneError> {
        check_size(contents)?;
        Self::read_text(&text::decode(contents)?, images)
    }

    pub(in crate::scene) fn read_text(text: &str, images: Images<'_>) -> Result<Self, SceneError> {
        file::read(text, images, EffectLibrary::built_in)
            .map_err(|fault| fault.located(text.as_bytes()))
    }

    /// Its effects, with those of the built-in library that it names.
    pub fn effects(&self) -> &EffectLibrary {
        &self.effects
    }

    /// The keys that were accepted but probably do not do what was meant: at most 20, in order of line.
    pub fn warnings(&self) -> &[SceneError] {
        &self.warnings
    }

    /// The time of each of the file's actions, earliest first.
    pub fn action_times(&self) -> impl Iterator<Item = f64> + '_ {
        self.actions.iter().map(|action| action.at)
    }

    /// The name and the file of each built-in scene.
    pub fn built_in() -> impl Iterator<Item = (&'static str, &'static str)> {
        BUILT_IN.into_iter()
    }
}

/// [`Scene::parse`] for what is already text. A program that uses only this is built without the
/// decoder, which is over 100 kB.
impl FromStr for Scene {
    type Err = SceneError;

    fn from_str(text: &str) -> Result<Self, SceneError> {
        check_size(text.as_bytes())?;
        Self::read_text(text.trim_start_matches('\u{feff}'), &mut refuse_image)
    }
}

/// Needs the feature `scene`.
impl EffectLibrary {
    /// Reads the `[[effect]]` tables of a file. It may be a whole scene, such as one that shows them off.
    /// For its warnings, use [`Scene::parse`] and [`Scene::effects`].
    ///
    /// ```
    /// use wakeline::{EffectLibrary, Pose, Sim};
    ///
    /// let mut sim = Sim::new();
    /// sim.add_effects(&EffectLibrary::parse("[[effect]]\nname = 'boom'\nemitters = [{ burst = 500 }]")?)?;
    /// sim.play("boom", Pose::at([0.0, -20.0, 0.0]))?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn parse(contents: impl AsRef<[u8]>) -> Result<Self, SceneError> {
        Scene::read(contents.as_ref(), &mut |_| Ok(None)).map(|scene| scene.effects)
    }

    /// [`parse`](Self::parse) for the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SceneError> {
        Self::parse(read_file(path.as_ref())?)
    }

    /// The effects that come with Wakeline, which any scene may name.
    pub fn built_in() -> &'static Self {
        static LIBRARY: LazyLock<EffectLibrary> = LazyLock::new(|| {
            let scene = EffectLibrary::BUILT_IN_FILE.parse::<Scene>();
            scene.expect("the built-in effects are valid").effects
        });
        &LIBRARY
    }

    /// The file that [`built_in`](Self::built_in) reads: a start for effects of your own.
    pub const BUILT_IN_FILE: &str = include_str!("../../../assets/effects.toml");
}

fn refuse_image(_name: &str) -> Result<Option<HeightImage>, String> {
    Err("cannot be read, as this scene has no files beside it; use `heights` or `noise`".to_owned())
}

fn check_size(contents: &[u8]) -> Result<(), SceneError> {
    if contents.len() > MAX_SCENE_BYTES {
        return Err(SceneError::of_file("the file is larger than 16 MiB, which is the limit"));
    }
    Ok(())
}

fn read_file(path: &Path) -> Result<Vec<u8>, SceneError> {
    read_limited(path, MAX_SCENE_BYTES)
        .map_err(|error| SceneError::of_file(format!("the file cannot be read: {error}")))
}

/// Reads one byte past `limit` at most, so that an endless file is refused.
fn read_limited(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
