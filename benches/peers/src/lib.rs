//! Wakeline's loads, written as a capable user of other tools would write them.
//! Each function returns one 60 Hz step at steady state, or one batch of casts.

pub mod bubbles;
pub mod cameras;
pub mod casts;
pub mod torpedoes;

const FRAME: f32 = 1.0 / 60.0;
