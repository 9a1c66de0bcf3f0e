//! The kernel that moves bubbles from where they are to where they are shown: on their wobble, and
//! within the box that they wrap in.

use std::f32::consts::PI;

use glam::Vec3;

use super::appearances::scale_alpha;
use crate::bubble::store::page::{BubbleBlock, STRIP, Strip};
use crate::bubble::style::clock::PageClock;
use crate::bubble::style::presentation::Presentation;
use crate::lanes::{Bits, Column, Column3, Float, Group, Lanes, V3, apart, round, sin_cos};

/// A wobble's rate is counted in turns for this many seconds, in which the finest clock wraps.
const WOBBLE_CYCLE: f32 = PageClock::FINEST.tick * (1_u64 << 32) as f32;
/// The least rate is 0.75 Hz. Each bubble adds nine random bits, for up to 1 Hz more.
const LEAST_WOBBLE_RATE: u32 = (0.75 * WOBBLE_CYCLE) as u32;
/// The outer part of a box's half extent, across which a bubble fades.
const FADING_PART: f32 = 0.25;

/// Shows the bubbles of one page at one instant.
#[derive(Clone, Copy)]
pub(crate) struct Presenter {
    pub settings: Presentation,
    /// The instant, in ticks of the finest clock.
    pub now: u32,
    /// The centre of the box, if the bubbles wrap.
    pub centre: Vec3,
    /// The height of the surface. Bubbles that wrap do not pop, and are hidden above it.
    pub ceiling: f32,
}

#[derive(Clone, Copy)]
pub(crate) struct Shown<F> {
    pub position: V3<F>,
    /// The factor on its alpha.
    pub fade: F,
    /// The sine of the phase of its wobble.
    pub sway: F,
}

/// The fields of [`Shown`] other than the position, for each block of a strip.
#[derive(Default)]
pub(crate) struct ShownStrip {
    fades: [Column; STRIP],
    pub sways: [Column; STRIP],
}

impl Presenter {
    #[inline(always)]
    pub fn at<L: Lanes>(
        &self,
        at: Group<L>,
        block: &BubbleBlock,
        position: V3<L::Float>,
    ) -> Shown<L::Float> {
        let mut shown = Shown { position, fade: at.splat(1.0), sway: at.splat(0.0) };
        if self.settings.wobble > 0.0 {
            // The phase is a wrapping integer, so it stays exact however long the simulation has run.
            let variant = at.load(&block.variant).to_bits();
            let hash = (variant ^ at.load(&block.death).to_bits()) * variant.constant(0x9e37_79b9);
            let rate = hash.shift_right(23) + hash.constant(LEAST_WOBBLE_RATE);
            let phase = rate * hash.constant(self.now) + hash.shift_left(9);
            let (sin, cos) = sin_cos(L::Float::from_int(phase) * (PI / (1_u32 << 31) as f32));
            shown.position.x = position.x + cos * self.settings.wobble;
            shown.position.z = position.z + sin * self.settings.wobble;
            shown.sway = sin;
        }
        if let Some(half) = self.settings.wrap {
            let V3 { x, y, z } = shown.position;
            let (x, x_margin) = wrap(x, self.centre.x, half.x);
            let (y, y_margin) = wrap(y, self.centre.y, half.y);
            let (z, z_margin) = wrap(z, self.centre.z, half.z);
            let margin = x_margin.min(y_margin).min(z_margin);
            shown.position = V3::new(x, y, z);
            shown.fade = (margin * FADING_PART.recip())
                .at_most(1.0)
                .when(y.below(self.ceiling), at.splat(0.0));
        }
        shown
    }

    /// Changes the `positions` of a strip to those that are shown.
    #[inline(always)]
    pub fn place<L: Lanes>(
        &self,
        lanes: L,
        strip: Strip<'_>,
        positions: &mut [Column3; STRIP],
        out: &mut ShownStrip,
    ) {
        if self.settings.wobble == 0.0 && self.settings.wrap.is_none() {
            return;
        }
        apart!(
            lanes,
            for (index, block) in strip.blocks() {
                for at in Group::all(lanes) {
                    let shown = self.at(at, block, at.load3(&positions[index]));
                    at.store3(&mut positions[index], shown.position);
                    at.store(&mut out.fades[index], shown.fade);
                    at.store(&mut out.sways[index], shown.sway);
                }
            }
        );
    }

    /// Applies the fades that [`place`](Self::place) found to the colours of the strip.
    #[inline(always)]
    pub fn fade<L: Lanes>(&self, lanes: L, shown: &ShownStrip, colors: &mut [Column; STRIP]) {
        if self.settings.wrap.is_some() {
            for (colors, fades) in colors.iter_mut().zip(&shown.fades) {
                for at in Group::all(lanes) {
                    at.store(colors, scale_alpha(at.load(colors), at.load(fades)));
                }
            }
        }
    }
}

/// A coordinate brought within `half` of `centre`, and its distance from the nearer side, over `half`.
#[inline(always)]
fn wrap<F: Float>(coordinate: F, centre: f32, half: f32) -> (F, F) {
    let widths = (coordinate - centre) * (0.5 / half);
    let part = (widths - round(widths)).within(-0.5, 0.5);
    (part * (2.0 * half) + centre, part.abs() * -2.0 + 1.0)
}
