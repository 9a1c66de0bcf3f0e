//! Bubbles, emitters and fields as the records of a saved file.

mod births;
mod effects;
mod export_pages;
mod import_pages;

use hecs::Entity;

use super::Bubbles;
use super::conditions::Conditions;
use super::counts::BubbleCounts;
use super::emit::emitters::Mount;
use super::emit::hold::HeldCount;
use super::spawn::streams::Stream;
use super::style::presentation::WrapCentre;
use super::style::table::{StyleSource, Styles};
use crate::collision::{PlacedSolid, Solid};
use crate::error::{Result, check_range, require};
use crate::limits::{MAX_BUBBLES, MAX_RATE, MAX_STEP};
use crate::save::records::*;
use births::{export_burst, export_spawner, unknown_style};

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
            wrap_centre: source
                .wrap_centre
                .map(|WrapCentre { parent, from, to }| WrapCentreRecord { parent, from, to }),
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
            rate_scales: (self.scale, self.play_scale),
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
            effects: self.export_effects(),
            replay: self.export_replay(),
            groups: pages.groups,
            next_group_serial: self.pages.next_serial,
            bubbles: pages.bubbles,
            layout: Layout(Some(layout)),
        })
    }

    fn export_emitter(&self, slot: usize, entity: Entity) -> EmitterRecord {
        let Mount { parent, last, .. } = &self.emitters.hot[slot];
        let spawner = export_spawner(&self.emitters.cold[slot]);
        EmitterRecord {
            entity,
            parent: parent.entity,
            parent_pose: *last,
            rate: self.rate(slot),
            spawner,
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
        let held = record.held.as_ref().map_or(0, |held| held.population);
        check_range("population", held, 0, MAX_BUBBLES)?;
        require(
            born.checked_sub(expired) == Some(alive as u64) && born.max(dropped) < 1 << 63,
            "counts",
            "do not add up",
        )?;
        let style = |style: StyleRecord| StyleSource {
            emitter: style.settings,
            needed_until: style.needed_until,
            child: style.children_style,
            wrap_centre: style
                .wrap_centre
                .map(|WrapCentreRecord { parent, from, to }| WrapCentre { parent, from, to }),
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
            scale: record.rate_scales.0,
            play_scale: record.rate_scales.1,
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
        for burst in record.waiting_bursts {
            let batch = bubbles.import_burst(burst)?;
            bubbles.queue.push_for_next_step(batch);
        }
        bubbles.import_effects(record.effects)?;
        bubbles.import_replay(record.replay)?;
        let layout = record.layout.0;
        bubbles.pages = import_pages::import(
            &record.groups,
            &record.bubbles,
            layout.as_ref(),
            bubbles.environment(),
            &bubbles.step,
        )?;
        bubbles.pages.next_serial = record.next_group_serial;
        for page in bubbles.pages.list.iter().filter(|page| page.is_in_use()) {
            bubbles.styles.retain(page.style);
        }
        layout.map_or(Ok(()), |layout| bubbles.import_layout(layout))?;
        Ok(bubbles)
    }

    fn import_emitter(&mut self, record: EmitterRecord) -> Result<()> {
        let EmitterRecord { entity, parent, parent_pose, rate, spawner } = record;
        check_range("rate", rate, 0.0, MAX_RATE)?;
        let spawner = self.import_running_spawner(spawner)?;
        let slot = self.emitters.import(entity, Mount::new(parent, parent_pose), spawner)?;
        let settings = &self.styles.source(spawner.style).ok_or_else(unknown_style)?.emitter;
        self.emitters.set_expectations(
            slot,
            settings,
            self.styles.get(spawner.style),
            self.step.time,
        );
        self.emitters.set_rate(slot, rate, spawner.carry_time);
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
