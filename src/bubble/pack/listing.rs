//! Listing bubbles one at a time, with all their properties.

use glam::{Vec3, Vec4};

use super::input::PackInput;
use crate::bubble::evaluate::{GatheredLooks, StripBuffers};
use crate::bubble::store::page::Page;
use crate::bubble::style::look::Appearance;
use crate::definition::BubbleLook;
use crate::lanes::{Group, Portable, iter_set_bits};

/// One live bubble in full. To draw them, use [`Sim::pack_bubbles`](crate::Sim::pack_bubbles).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bubble {
    /// In metres.
    pub position: Vec3,
    /// In m/s.
    pub velocity: Vec3,
    /// In seconds.
    pub age: f32,
    /// The age at which it will die.
    pub lifetime: f32,
    /// In metres.
    pub radius: f32,
    /// Red, green, blue and alpha, with the fade in the alpha.
    pub color: Vec4,
    /// The share of its light that is added to the picture instead of covering it.
    pub glow: f32,
    /// What it is drawn as.
    pub look: BubbleLook,
    /// The tile of your own atlas that is drawn in place of that.
    pub tile: Option<u8>,
}

/// The bubbles of a page at the end of the last step.
pub(crate) fn list(page: &Page, input: PackInput<'_>) -> Vec<Bubble> {
    let mut buffers = StripBuffers::default();
    let mut looks = GatheredLooks::default();
    let mut bubbles = Vec::with_capacity(page.alive as usize);
    let mut evaluator = input.evaluator(Portable, page, &mut buffers);
    let presenter = input.presenter(page);
    let settings = presenter.map(|presenter| presenter.settings).unwrap_or_default();
    let columns = page.columns();
    for blocks in page.strips() {
        let strip = columns.strip(blocks.clone());
        evaluator.read_lives(Portable, strip);
        evaluator.read(Portable, strip);
        evaluator.looks().gather(Portable, strip, &mut looks);
        for (index, block) in strip.blocks() {
            bubbles.extend(iter_set_bits(columns.alive(blocks.start + index)).map(|lane| {
                let at = Group::single(lane);
                let life = evaluator.life(at, index);
                let state = evaluator.state(at, block, index);
                let Appearance { radius, mut color, glow } =
                    evaluator.looks().at::<true, _>(at, block, looks.get(at, index), 1.0);
                let shown = presenter.map(|presenter| presenter.at(at, block, state.position));
                color[3] *= shown.map_or(1.0, |shown| shown.fade);
                Bubble {
                    position: shown.map_or(state.position, |shown| shown.position).into(),
                    velocity: state.velocity.into(),
                    age: life.age,
                    lifetime: life.lifetime,
                    radius,
                    // Rounding can leave a channel just outside its range.
                    color: Vec4::from(color).clamp(Vec4::ZERO, Vec4::ONE),
                    glow,
                    look: settings.look,
                    tile: settings.tile,
                }
            }));
        }
    }
    bubbles
}
