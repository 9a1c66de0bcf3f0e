//! The scene and counts that the page asks for, read as the command line reads them.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use wakeline::{Load, Scene};

use crate::cli::{self, DemoArgs, Quantity};
use crate::failure::Failure;
use crate::setup::NamedScene;

pub type Reply<T = serde_json::Value> = Result<T, Refusal>;

/// Why a request was not carried out, and what the page should point at.
#[derive(Clone, Serialize)]
pub struct Refusal {
    message: String,
    /// The count or seed at fault, or `text` for the scene itself.
    key: Option<&'static str>,
    line: Option<usize>,
}

impl Refusal {
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), key: None, line: None }
    }

    fn of(key: &'static str, message: impl Display) -> Self {
        Self { key: Some(key), ..Self::new(message) }
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self::new(failure.message())
    }
}

impl From<wakeline::Error> for Refusal {
    fn from(error: wakeline::Error) -> Self {
        Self::new(error)
    }
}

/// What the page has chosen. The counts and the seed are as they were typed.
#[derive(Deserialize)]
pub struct Choices {
    scene: String,
    text: String,
    bubbles: Option<String>,
    torpedoes: Option<String>,
    cameras: Option<String>,
    seed: Option<String>,
}

pub fn parse(name: &str, text: &str) -> Reply<NamedScene> {
    let scene = text
        .parse::<Scene>()
        .map_err(|error| Refusal { line: error.line(), ..Refusal::of("text", &error) })?;
    Ok(NamedScene { name: name.to_owned(), path: None, scene, contents: text.into() })
}

impl Choices {
    /// A scene, and a load that it can carry in the memory that there is.
    pub fn read(&self) -> Reply<(NamedScene, Load)> {
        let scene = parse(&self.scene, &self.text)?;
        let seed = self.seed.as_deref().map(cli::seed).transpose();
        let mut load = Load::default().seed(seed.map_err(|problem| Refusal::of("seed", problem))?);
        let typed = [&self.bubbles, &self.torpedoes, &self.cameras];
        let packing = DemoArgs::default().packing();
        let mut counts = Vec::new();
        for (quantity, text) in Quantity::ALL.into_iter().zip(typed) {
            let Some(text) = text else { continue };
            let refusal = |why| Refusal::of(quantity.name(), why);
            let count = cli::whole_number(text).map_err(refusal)?.ok_or_else(|| {
                refusal("must be a whole number, such as 250000, 250k or 1.5M".to_owned())
            })?;
            counts.push((quantity, usize::try_from(count).unwrap_or(usize::MAX)));
            load = quantity.set(load, 0);
        }
        // The counts are added one at a time, to learn which of them is too much.
        scene
            .check(load, packing)
            .map_err(|failure| Refusal::of("text", in_plain_words(&failure)))?;
        for (quantity, count) in counts {
            let holding = scene.holding(load, quantity, count, packing);
            load = holding.map_err(|why| Refusal::of(quantity.name(), why))?;
        }
        Ok((scene, load))
    }
}

/// A failure that is worded for the command line. The page has the same names without dashes.
fn in_plain_words(failure: &Failure) -> String {
    failure.message().replace(" --", " ")
}
