//! Spawners and bursts as records.

use crate::bubble::Bubbles;
use crate::bubble::emit::batch::SpawnBatch;
use crate::bubble::emit::emitters::{ON_TIME, Spawner, Timer};
use crate::bubble::style::nozzle::Nozzle;
use crate::error::{Error, Result, check_range, require};
use crate::limits::{MAX_BUBBLES, MAX_STEP, ROLLBACK_SECONDS};
use crate::pose::Pose;
use crate::save::records::*;

/// In seconds: more than a saved run's time can be.
const FURTHEST_TIME: f64 = 2e12;
/// In seconds: more than any emitter or effect can be behind the others.
const FURTHEST_BEHIND: f64 = ROLLBACK_SECONDS + 2.0 * MAX_STEP;

pub(super) fn unknown_style() -> Error {
    Error::Invalid { field: "styles", problem: "lack one that is in use".to_owned() }
}

pub(super) fn export_spawner(spawner: &Spawner) -> SpawnerRecord {
    let Nozzle { offset, velocity, spread, inherit } = spawner.nozzle;
    SpawnerRecord {
        serial: spawner.number,
        style: spawner.style,
        nozzle: NozzleRecord { offset, velocity, spread, inherit },
        random_key: spawner.key,
        mounted_at: spawner.mounted_at,
        released: spawner.released,
        released_before_style: spawner.restyled_at,
        carry: spawner.carry,
        carry_time: spawner.carry_time,
        timer: spawner
            .timer
            .map(|Timer { speed, opened_until }| TimerRecord { nozzle_speed: speed, opened_until }),
        emitted_until: Some(spawner.behind_since).filter(|&since| since != ON_TIME),
    }
}

pub(super) fn import_spawner(record: SpawnerRecord) -> Result<Spawner> {
    // An emitter's periods are counted from these times.
    let opened_until = record.timer.as_ref().map_or(0.0, |timer| timer.opened_until);
    check_range("mounted_at", record.mounted_at, -FURTHEST_TIME, FURTHEST_TIME)?;
    check_range("opened_until", opened_until, -FURTHEST_TIME, FURTHEST_TIME)?;
    let NozzleRecord { offset, velocity, spread, inherit } = record.nozzle;
    Ok(Spawner {
        key: record.random_key,
        number: record.serial,
        released: record.released,
        restyled_at: record.released_before_style,
        carry: record.carry,
        carry_time: record.carry_time,
        timer: record.timer.map(|TimerRecord { nozzle_speed, opened_until }| Timer {
            speed: nozzle_speed,
            opened_until,
        }),
        mounted_at: record.mounted_at,
        behind_since: record.emitted_until.unwrap_or(ON_TIME),
        ..Spawner::new(Nozzle { offset, velocity, spread, inherit }, record.style)
    })
}

impl Bubbles {
    /// Refuses a time that something would take too long to catch up from.
    pub(super) fn check_recent(&self, time: f64) -> Result<()> {
        require(time >= self.step.time - FURTHEST_BEHIND, "emitted_until", "is out of range")
    }

    /// A spawner that holds its style.
    pub(super) fn import_running_spawner(&mut self, record: SpawnerRecord) -> Result<Spawner> {
        let mut spawner = import_spawner(record)?;
        let settings = &self.styles.source(spawner.style).ok_or_else(unknown_style)?.emitter;
        spawner.configure(settings, self.styles.get(spawner.style), self.step.time);
        self.check_recent(spawner.behind_since)?;
        self.styles.retain(spawner.style);
        Ok(spawner)
    }

    pub(super) fn import_burst(&self, record: BurstRecord) -> Result<SpawnBatch> {
        let BurstRecord { count, style, parent_pose: pose, offset, velocity, spread, .. } = record;
        check_range("count", count as usize, 1, MAX_BUBBLES)?;
        self.styles.source(style).ok_or_else(unknown_style)?;
        let spawner = Spawner {
            key: record.random_key,
            number: record.serial,
            released: record.released.into(),
            ..Spawner::new(Nozzle { offset, velocity, spread, inherit: 0.0 }, style)
        };
        let batch = SpawnBatch {
            inherited: record.inherited.into(),
            ..spawner.batch(count, self.styles.get(style))
        };
        Ok(batch.along(&pose, &pose).out_of(record.source_solid))
    }
}

pub(super) fn export_burst(batch: &SpawnBatch) -> BurstRecord {
    BurstRecord {
        serial: batch.spawner,
        random_key: batch.key,
        released: batch.serial,
        count: batch.count,
        style: batch.style,
        parent_pose: Pose {
            position: batch.to_position.into(),
            forward: batch.to_forward.into(),
            up: batch.to_up.into(),
        },
        offset: batch.offset.into(),
        velocity: batch.velocity.into(),
        spread: batch.spread,
        inherited: batch.inherited.into(),
        source_solid: batch.source_solid(),
    }
}
