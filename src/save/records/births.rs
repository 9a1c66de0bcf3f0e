//! What makes bubbles, and births that are waiting.

use glam::Vec3;
use hecs::Entity;

use crate::pose::Pose;
use crate::save::codec::records;

records! {
    /// How far an emitter has got.
    struct SpawnerRecord {
        serial: u64,
        style: u32,
        nozzle: NozzleRecord,
        random_key: u32,
        mounted_at: f64,
        /// Its births in all, and when it took its present style.
        released: u64,
        released_before_style: u64,
        /// The fraction of its next birth that was due when the scaled time was `carry_time`.
        carry: f64,
        carry_time: f64,
        /// Present for an emitter with a schedule.
        timer: Option<TimerRecord>,
        /// Present for one that has been removed, or that a replay has left behind the others.
        emitted_until: Option<f64>,
    }

    struct TimerRecord {
        /// In the last step.
        nozzle_speed: f32,
        /// The seconds from its mounting before which it has made every burst.
        opened_until: f64,
    }

    struct NozzleRecord {
        offset: Vec3,
        velocity: Vec3,
        spread: f32,
        inherit: f32,
    }

    struct BurstRecord {
        /// The serial number and the key of its emitter, and that emitter's births up to its end.
        serial: u64,
        random_key: u32,
        released: u32,
        count: u32,
        style: u32,
        parent_pose: Pose,
        offset: Vec3,
        velocity: Vec3,
        spread: f32,
        /// Added to each bubble's velocity, in world axes.
        inherited: Vec3,
        /// The solid that its bubbles come out of.
        source_solid: Option<Entity>,
    }
}
