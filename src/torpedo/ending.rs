//! How and when a flight ended.

use hecs::Entity;

use super::block::{FlightStep, TorpedoBlock};
use crate::lanes::BLOCK;

/// In order of precedence, when two fall on the same instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum EndCause {
    Hit { seniority: u64, target: Entity },
    Grounded,
    Expired,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ending {
    pub slot: usize,
    pub cause: EndCause,
    /// The fraction of the substep at which the flight ended.
    pub fraction: f32,
}

/// The ending of a torpedo that the kernel has found too old or too low.
#[cold]
pub(super) fn expiry_or_grounding(block: &TorpedoBlock, slot: usize, step: FlightStep) -> Ending {
    let lane = slot % BLOCK;
    let share_of = |part: f32, whole: f32| if part > 0.0 { (part / whole).min(1.0) } else { 0.0 };
    let expiry = share_of(block.lifetime.0[lane] - block.age(lane, step.start), step.duration);
    let height = block.pose.position.get(lane).y;
    let fall = -block.velocity.get(lane).y * step.duration;
    let grounding = share_of(height + fall - step.seabed, fall.max(0.0));
    match height <= step.seabed && grounding <= expiry {
        true => Ending { slot, cause: EndCause::Grounded, fraction: grounding },
        false => Ending { slot, cause: EndCause::Expired, fraction: expiry },
    }
}
