//! Where scenes come from: a file's bytes, or the built-in files.

use super::error::SceneError;
use super::{file, text};
use crate::limits::MAX_SCENE_BYTES;
use crate::scene::plan::Scene;

const BUILT_IN: [(&str, &str); 7] = [
    ("aqua", include_str!("../../../assets/aqua.toml")),
    ("fountain", include_str!("../../../assets/fountain.toml")),
    ("swirl", include_str!("../../../assets/swirl.toml")),
    ("salvo", include_str!("../../../assets/salvo.toml")),
    ("escort", include_str!("../../../assets/escort.toml")),
    ("hunt", include_str!("../../../assets/hunt.toml")),
    ("maelstrom", include_str!("../../../assets/maelstrom.toml")),
];

impl Scene {
    /// Reads the contents of a scene file, in UTF-8, or in UTF-16 with a byte-order mark.
    pub fn parse(contents: impl AsRef<[u8]>) -> Result<Self, SceneError> {
        if contents.as_ref().len() > MAX_SCENE_BYTES {
            return Err(SceneError::of_file("the file is larger than 16 MiB, which is the limit"));
        }
        let text = text::decode(contents.as_ref())?;
        file::read(&text).map_err(|fault| fault.located(text.as_bytes()))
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
