//! Effects, and what is remembered for a replay, as records.

use super::births::{export_burst, export_spawner, import_spawner};
use crate::bubble::Bubbles;
use crate::bubble::emit::batch::SpawnBatch;
use crate::bubble::emit::plays::Play;
use crate::bubble::replay::ledger::{Ledger, Moment, Showing};
use crate::bubble::replay::retired::{Retired, RetiredEmitter};
use crate::definition::EffectLibrary;
use crate::error::{Result, check_range, require};
use crate::limits::{MAX_DURATION, ROLLBACK_CALLS};
use crate::pose::Pose;
use crate::save::records::*;

fn export_moment(Moment { time, order }: Moment) -> (f64, u64) {
    (time, order)
}

fn import_moment((time, order): (f64, u64)) -> Moment {
    Moment { time, order }
}

impl Bubbles {
    pub(super) fn export_effects(&self) -> EffectsRecord {
        let mut spawners = self.plays.spawners.iter().map(export_spawner);
        let plays = self.plays.list.iter().map(|play| PlayRecord {
            id: play.id,
            effect: play.effect.clone(),
            parent: play.parent,
            pose: play.pose,
            started: play.started,
            emitted_until: play.emitted_until,
            called: export_moment(play.called),
            stopped: play.stopped.map(export_moment),
            spawners: spawners.by_ref().take(play.effect.emitters.len()).collect(),
        });
        EffectsRecord {
            library: self.plays.library.list.clone(),
            plays: plays.collect(),
            last_id: self.plays.last_id,
            jumped: self.plays.jumped.clone(),
        }
    }

    pub(super) fn import_effects(&mut self, record: EffectsRecord) -> Result<()> {
        let EffectsRecord { library, plays, last_id, jumped } = record;
        let is_in_order =
            library.is_sorted_by(|a, b| *a.0 < *b.0) && plays.is_sorted_by(|a, b| a.id < b.id);
        require(is_in_order && last_id < 1 << 63, "effects", "are out of order")?;
        library.iter().try_for_each(|(_, effect)| effect.validate())?;
        self.plays.library = EffectLibrary { list: library };
        self.plays.last_id = last_id;
        self.plays.jumped = jumped;
        for PlayRecord {
            id,
            effect,
            parent,
            pose,
            started,
            emitted_until,
            called,
            stopped,
            spawners,
        } in plays
        {
            effect.validate()?;
            self.check_recent(emitted_until)?;
            require(
                spawners.len() == effect.emitters.len(),
                "spawners",
                "do not match their effect",
            )?;
            for spawner in spawners {
                let spawner = self.import_running_spawner(spawner)?;
                self.plays.spawners.push(spawner);
            }
            let called = import_moment(called);
            let stopped = stopped.map(import_moment);
            self.plays.list.push(Play {
                id,
                effect,
                parent,
                pose,
                started,
                emitted_until,
                called,
                stopped,
            });
        }
        Ok(())
    }

    pub(super) fn export_replay(&self) -> ReplayRecord {
        let shown = self.ledger.showings.iter().map(|showing| {
            let &Showing { kind, seniority, position, moment, shown_at, handle, is_undone } =
                showing;
            ShowingRecord {
                kind,
                seniority,
                position,
                called: export_moment(moment),
                shown_at,
                handle,
                is_undone,
            }
        });
        let removed = self.retired.list.iter().map(
            |&RetiredEmitter { entity, has_returned, parent_pose, ref spawner }| {
                RemovedEmitterRecord {
                    entity,
                    has_returned,
                    parent_pose,
                    spawner: export_spawner(spawner),
                }
            },
        );
        let late = self.queue.late.iter().map(|batch| {
            let &SpawnBatch { age, interval, progress, stride, population, .. } = batch;
            let [position, forward, up] =
                [batch.from_position, batch.from_forward, batch.from_up].map(Into::into);
            let from = Pose { position, forward, up };
            LateBirthsRecord {
                burst: export_burst(batch),
                from,
                age,
                interval,
                progress,
                stride,
                population,
            }
        });
        ReplayRecord {
            shown: shown.collect(),
            forgotten_until: Some(self.ledger.forgotten_until).filter(|&time| time > f64::MIN),
            removed_emitters: removed.collect(),
            late_births: late.collect(),
            behind: self.behind.clone(),
            serials: self.made_in_replays,
        }
    }

    pub(super) fn import_replay(&mut self, record: ReplayRecord) -> Result<()> {
        check_range(
            "shown",
            record.shown.len().max(record.removed_emitters.len()),
            0,
            ROLLBACK_CALLS,
        )?;
        self.made_in_replays = record.serials;
        self.behind = record.behind;
        let shown = record.shown.into_iter().map(|showing| {
            let ShowingRecord { kind, seniority, position, called, shown_at, handle, is_undone } =
                showing;
            Showing {
                kind,
                seniority,
                position,
                moment: import_moment(called),
                shown_at,
                handle,
                is_undone,
            }
        });
        self.ledger = Ledger::new(shown.collect(), record.forgotten_until.unwrap_or(f64::MIN));
        let mut retired = Retired::default();
        for RemovedEmitterRecord { entity, has_returned, parent_pose, spawner } in
            record.removed_emitters
        {
            let spawner = import_spawner(spawner)?;
            retired.push(RetiredEmitter { entity, has_returned, parent_pose, spawner });
        }
        self.retired = retired;
        for LateBirthsRecord { burst, from, age, interval, progress, stride, population } in
            record.late_births
        {
            let to = burst.parent_pose;
            let batch = SpawnBatch {
                age,
                interval,
                progress,
                stride,
                population,
                ..self.import_burst(burst)?
            };
            check_range("age", age.min(interval), 0.0, f32::MAX)?;
            check_range("age", batch.oldest_age(), 0.0, 3.0 * MAX_DURATION)?;
            self.queue.push_late(batch.along(&from, &to));
        }
        Ok(())
    }
}
