//! Effects, and what is remembered so that a replay shows nothing twice.

use glam::DVec3;
use hecs::Entity;

use super::births::{BurstRecord, SpawnerRecord};
use crate::definition::{Effect, EffectName};
use crate::pose::Pose;
use crate::save::codec::records;
use crate::state::Shared;

records! {
    #[derive(Default)]
    struct EffectsRecord {
        library: Vec<(EffectName, Shared<Effect>)>,
        /// In order of id.
        plays: Vec<PlayRecord>,
        last_id: u64,
        /// The entities on which paths start afresh at the next step.
        jumped: Vec<Entity>,
    }

    /// A moment, here and below, is gameplay's time and its count of calls.
    struct PlayRecord {
        id: u64,
        effect: Shared<Effect>,
        parent: Option<Entity>,
        /// Where its next path starts.
        pose: Pose,
        started: f64,
        emitted_until: f64,
        called: (f64, u64),
        stopped: Option<(f64, u64)>,
        /// One for each emitter of the effect.
        spawners: Vec<SpawnerRecord>,
    }

    #[derive(Default)]
    struct ReplayRecord {
        /// The recent calls that showed something, oldest first.
        shown: Vec<ShowingRecord>,
        /// The time of the latest that has been dropped from them.
        forgotten_until: Option<f64>,
        removed_emitters: Vec<RemovedEmitterRecord>,
        /// The emitters that may have an `emitted_until`, in the order that they catch up in.
        behind: Vec<Entity>,
        /// The births that a replay has found, which the next step will store.
        late_births: Vec<LateBirthsRecord>,
        /// The count of the serial numbers that have been given in replays.
        serials: u64,
    }

    struct ShowingRecord {
        /// A hash of what was shown. Another version may hash it otherwise, and then shows it again.
        kind: u64,
        /// The serial number of the entity that it was on, if it was on one.
        seniority: Option<u64>,
        /// In the coordinates of time 0.
        position: DVec3,
        called: (f64, u64),
        shown_at: f64,
        /// The id of a play, or the random key of an emitter.
        handle: u64,
        /// Whether a restore has undone its call, and no call has matched it since.
        is_undone: bool,
    }

    struct RemovedEmitterRecord {
        /// `None` if no restore can bring it back as that entity.
        entity: Option<Entity>,
        has_returned: bool,
        parent_pose: Pose,
        spawner: SpawnerRecord,
    }

    /// Evenly spaced births, as the parent goes from `from` to the burst's pose.
    struct LateBirthsRecord {
        burst: BurstRecord,
        from: Pose,
        /// The age of the newest, and the seconds between two.
        age: f32,
        interval: f32,
        /// The fraction of the path at which the newest is born, and the fraction between two.
        progress: f32,
        stride: f32,
        /// The bubbles that their emitter keeps alive.
        population: f32,
    }
}
