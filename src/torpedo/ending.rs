//! How and when a flight ended.

use glam::Vec3;
use hecs::Entity;

use super::block::{FlightStep, TorpedoBlock};
use crate::lanes::BLOCK;
use crate::pose::Movement;

/// In order of precedence, when two fall on the same instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum EndCause {
    Hit {
        seniority: u64,
        target: Entity,
    },
    /// It met a solid before it was armed.
    Dud {
        seniority: u64,
        target: Entity,
    },
    Grounded,
    Expired,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ending {
    pub slot: usize,
    pub cause: EndCause,
    /// The fraction of the substep at which the flight ended.
    pub fraction: f32,
    /// The unit vector out of what was hit. Other endings have zero.
    pub normal: Vec3,
}

/// The last part of a flight that ended in the last step, for pictures between the steps.
#[derive(Clone, Copy)]
pub(crate) struct EndedFlight {
    pub torpedo: Entity,
    /// From the start of the step to the end of the flight.
    pub movement: Movement,
    /// The fraction of the step at which it ended.
    pub until: f32,
}

/// The ending of a torpedo that the kernel has found too old or too low.
#[cold]
pub(super) fn expiry_or_grounding(
    block: &TorpedoBlock,
    slot: usize,
    lifetime: f32,
    step: FlightStep,
) -> Ending {
    let lane = slot % BLOCK;
    let share_of = |part: f32, whole: f32| if part > 0.0 { (part / whole).min(1.0) } else { 0.0 };
    let expiry = share_of(lifetime - block.age(lane, step.start), step.duration);
    let height = block.pose.position.get(lane).y;
    let fall = -block.velocity.get(lane).y * step.duration;
    let grounding = share_of(height + fall - step.seabed, fall.max(0.0));
    let (cause, fraction) = match height <= step.seabed && grounding <= expiry {
        true => (EndCause::Grounded, grounding),
        false => (EndCause::Expired, expiry),
    };
    Ending { slot, cause, fraction, normal: Vec3::ZERO }
}
