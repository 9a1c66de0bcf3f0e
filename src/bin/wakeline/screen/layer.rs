//! The parts of a picture that `--hide` can leave out.

use clap::ValueEnum;
use wakeline::render::{Look, Specular};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Layer {
    Bubbles,
    Cameras,
    Caustics,
    Dome,
    Fog,
    Shadows,
    Surface,
    Shafts,
    Absorption,
    Tone,
    Specular,
    Hud,
    Stats,
}

pub fn look_without(hidden: &[Layer]) -> Look {
    let shows = |layer: Layer| !hidden.contains(&layer);
    let mut look = Look::default();
    look.bubbles = shows(Layer::Bubbles);
    look.cameras = shows(Layer::Cameras);
    look.caustics = shows(Layer::Caustics);
    look.dome = shows(Layer::Dome);
    look.fog = shows(Layer::Fog);
    look.shadows = shows(Layer::Shadows);
    look.surface = shows(Layer::Surface);
    look.shafts = shows(Layer::Shafts);
    look.absorption = shows(Layer::Absorption);
    look.tone = shows(Layer::Tone);
    look.specular = if shows(Layer::Specular) { Specular::Mixed } else { Specular::Off };
    look
}
