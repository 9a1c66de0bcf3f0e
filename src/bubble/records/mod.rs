//! Bubbles, emitters and fields as the records of a saved file.

mod export_pages;
mod import_pages;

use hecs::Entity;

use super::Bubbles;
use super::conditions::Conditions;
use super::counts::BubbleCounts;
use super::emit::batch::SpawnBatch;
use super::emit::emitters::{Mount, Spawner, Timer};
use super::emit::hold::HeldCount;
use super::spawn::streams::Stream;
use super::style::nozzle::Nozzle;
use super::style::table::{StyleSource, Styles};
use crate::collision::{PlacedSolid, Solid};
use crate::error::{Error, Result, check_range, require};
use crate::limits::{MAX_BUBBLES, MAX_RATE, MAX_STEP};
use crate::pose::Pose;
use crate::save::records::*;

impl Bubbles {
    pub fn export(&self) -> Result<BubblesRecord> {
        let pages = export_pages::export(&self.pages.list)?;
        let streams = self.streams.list.iter().map(|&Stream { key, page, opened, closes }| {
            StreamRecord { key, page, opened, closes }
        });
        let layout = LayoutRecord {
            pages: pages.layouts,
            padding: pages.padding,
            streams: streams.collect(),
            cell_level: self.streams.level,
            cell_level_time: self.streams.level_time,
            pages_opened: self.streams.pages_opened,
            emitters: self.emitters.export(|slot, _| {
                let (block, lane) = self.emitters.lane(slot);
                (block.due.0[lane], block.expected_rate.0[lane])
            })?,
        };
        let style = |source: &StyleSource| StyleRecord {
            settings: source.emitter.clone(),
            needed_until: source.needed_until,
            children_style: source.child,
        };
        // Which solids count as still is no part of the state, so the file must not show it.
        let mut solids: Vec<_> =
            self.influences.moving.solids.iter().chain(self.influences.still.iter()).collect();
        solids.sort_by_key(|solid| solid.seniority);
        Ok(BubblesRecord {
            seed: self.seed,
            max_bubbles: self.queue.capacity,
            when_full: self.queue.when_full,
            born: self.counts.born,
            expired: self.counts.expired,
            dropped: self.counts.dropped,
            step_start: self.step.start,
            step_end: self.step.time,
            water: self.step.water,
            origin: self.step.origin,
            solids: solids.into_iter().map(export_solid).collect(),
            carriers: self.influences.carriers.clone(),
            solid_seabed: self.influences.seabed,
            held: self.hold.map(
                |HeldCount {
                     population,
                     asked,
                     goal,
                     last_popped,
                     last_duration,
                     popped,
                     exposure,
                 }| HeldRecord {
                    population,
                    asked,
                    goal,
                    last_popped,
                    last_duration,
                    popped,
                    exposure,
                },
            ),
            scaled_time: self.scaled_time,
            last_serial: self.spawners_made,
            styles: self.styles.sources.iter().map(|source| source.as_ref().map(style)).collect(),
            emitters: self.emitters.export(|slot, entity| self.export_emitter(slot, entity))?,
            fields: self.fields.export(|slot, entity| {
                let Mount { parent, last, .. } = &self.fields.hot[slot];
                FieldRecord {
                    entity,
                    serial: self.fields.cold[slot],
                    parent: parent.entity,
                    parent_pose: *last,
                }
            })?,
            waiting_bursts: self.queue.waiting.iter().map(export_burst).collect(),
            groups: pages.groups,
            next_group_serial: self.pages.next_serial,
            bubbles: pages.bubbles,
            layout: Layout(Some(layout)),
        })
    }

    fn export_emitter(&self, slot: usize, entity: Entity) -> EmitterRecord {
        let mount = &self.emitters.hot[slot];
        let spawner = &self.emitters.cold[slot];
        let Nozzle { offset, velocity, spread, inherit } = spawner.nozzle;
        EmitterRecord {
            entity,
            serial: spawner.number,
            parent: mount.parent.entity,
            parent_pose: mount.last,
            style: spawner.style,
            nozzle: NozzleRecord { offset, velocity, spread, inherit },
            rate: self.rate(slot),
            random_key: spawner.key,
            mounted_at: spawner.mounted_at,
            released: spawner.released,
            released_before_style: spawner.restyled_at,
            carry: spawner.carry,
            carry_time: spawner.carry_time,
            nozzle_speed: spawner.timer.map(|timer| timer.speed),
        }
    }

    /// Builds the bubbles from their record, and refuses any value that would make a step panic or
    /// hang.
    pub fn import(record: BubblesRecord) -> Result<Self> {
        let BubblesRecord {
            step_start: start,
            step_end: time,
            water,
            origin,
            born,
            expired,
            dropped,
            ..
        } = record;
        let is_recent = 0.0 <= start && (0.0..=2.0 * MAX_STEP).contains(&(time - start));
        require(
            is_recent && time < 1e15 && record.scaled_time.is_finite(),
            "step",
            "is out of range",
        )?;
        let alive = record.bubbles.x.0.len();
        check_range("max_bubbles", record.max_bubbles, alive, MAX_BUBBLES)?;
        require(
            born.checked_sub(expired) == Some(alive as u64) && born.max(dropped) < 1 << 63,
            "counts",
            "do not add up",
        )?;
        let style = |style: StyleRecord| StyleSource {
            emitter: style.settings,
            needed_until: style.needed_until,
            child: style.children_style,
        };
        let mut bubbles = Self {
            counts: BubbleCounts { born, alive, expired, dropped },
            styles: Styles::from_sources(
                record.styles.into_iter().map(|record| record.map(style)).collect(),
            )?,
            hold: record.held.map(
                |HeldRecord {
                     population,
                     asked,
                     goal,
                     last_popped,
                     last_duration,
                     popped,
                     exposure,
                 }| HeldCount {
                    population,
                    asked,
                    goal,
                    last_popped,
                    last_duration,
                    popped,
                    exposure,
                },
            ),
            step: Conditions { start, time, duration: 0.0, water, origin },
            scaled_time: record.scaled_time,
            spawners_made: record.last_serial,
            ..Self::new(record.seed, record.max_bubbles, record.when_full)
        };
        bubbles.refresh_flow();
        bubbles.influences.moving.solids.extend(record.solids.into_iter().map(import_solid));
        bubbles.influences.moving.index();
        bubbles.influences.carriers = record.carriers;
        bubbles.influences.seabed = record.solid_seabed;
        record.emitters.into_iter().try_for_each(|emitter| bubbles.import_emitter(emitter))?;
        for FieldRecord { entity, serial, parent, parent_pose } in record.fields {
            bubbles.fields.import(entity, Mount::new(parent, parent_pose), serial)?;
        }
        record.waiting_bursts.into_iter().try_for_each(|burst| bubbles.import_burst(burst))?;
        let layout = record.layout.0;
        bubbles.pages = import_pages::import(
            &record.groups,
            &record.bubbles,
            layout.as_ref(),
            bubbles.environment(),
            &bubbles.step,
        )?;
        bubbles.pages.next_serial = record.next_group_serial;
        for page in bubbles.pages.list.iter().filter(|page| page.alive > 0) {
            bubbles.styles.retain(page.style);
        }
        layout.map_or(Ok(()), |layout| bubbles.import_layout(layout))?;
        Ok(bubbles)
    }

    fn import_emitter(&mut self, record: EmitterRecord) -> Result<()> {
        let EmitterRecord { style, rate, carry, carry_time, mounted_at, released, .. } = record;
        let NozzleRecord { offset, velocity, spread, inherit } = record.nozzle;
        check_range("rate", rate, 0.0, MAX_RATE)?;
        let settings = &self.styles.source(style).ok_or_else(unknown_style)?.emitter;
        let spawner = Spawner {
            key: record.random_key,
            number: record.serial,
            released,
            restyled_at: record.released_before_style,
            carry,
            carry_time,
            timer: record.nozzle_speed.map(|speed| Timer { speed }),
            mounted_at,
            ..Spawner::new(Nozzle { offset, velocity, spread, inherit }, style)
        };
        let slot = self.emitters.import(
            record.entity,
            Mount::new(record.parent, record.parent_pose),
            spawner,
        )?;
        self.emitters.set_expectations(slot, settings, self.styles.get(style));
        self.emitters.set_rate(slot, rate, carry_time);
        self.styles.retain(style);
        Ok(())
    }

    fn import_burst(&mut self, record: BurstRecord) -> Result<()> {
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
        self.queue.push_for_next_step(batch.along(&pose, &pose).out_of(record.source_solid));
        Ok(())
    }

    fn import_layout(&mut self, layout: LayoutRecord) -> Result<()> {
        let streams = layout
            .streams
            .into_iter()
            .map(|StreamRecord { key, page, opened, closes }| Stream { key, page, opened, closes });
        self.streams.list.extend(streams);
        self.streams.level = layout.cell_level;
        self.streams.level_time = layout.cell_level_time;
        self.streams.pages_opened = layout.pages_opened;
        require(
            self.streams.are_valid(self.pages.list.len()),
            "streams",
            "do not match the pages",
        )?;
        require(
            layout.emitters.len() == self.emitters.len(),
            "layout",
            "does not match the emitters",
        )?;
        for (slot, (due, expected_rate)) in layout.emitters.into_iter().enumerate() {
            let (block, lane) = self.emitters.lane_mut(slot);
            block.due.0[lane] = due;
            block.expected_rate.0[lane] = expected_rate;
        }
        Ok(())
    }
}

fn unknown_style() -> Error {
    Error::Invalid { field: "styles", problem: "lack one that is in use".to_owned() }
}

fn export_solid(solid: &PlacedSolid) -> SolidRecord {
    let &PlacedSolid { entity, seniority, core, rounding, pose, motion, .. } = solid;
    SolidRecord { entity, serial: seniority, half_extents: core, rounding, pose, motion }
}

fn import_solid(record: SolidRecord) -> PlacedSolid {
    let SolidRecord { entity, serial, half_extents, rounding, pose, motion } = record;
    PlacedSolid {
        rounding,
        motion,
        ..PlacedSolid::new(entity, &Solid::Box { half_extents }, pose, serial)
    }
}

fn export_burst(batch: &SpawnBatch) -> BurstRecord {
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
