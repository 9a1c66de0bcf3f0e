//! How much memory the state takes, and checking that there is room before it grows.

use super::SimState;
use crate::error::{Result, check_count};
use crate::event::Event;
use crate::limits::MAX_TORPEDOES;
use crate::memory;

/// Bytes for each item, measured and rounded up: in the lists that double as they grow, and in the
/// lists that a step fills or that ids index.
const TORPEDO: Cost = Cost { stored: 260, working: 250 };
const EMITTER: Cost = Cost { stored: 240, working: 450 };
const CAMERA: Cost = Cost { stored: 760, working: 100 };
/// A body, an attachment, an emitter that is no trail, or a part of a submarine.
const OTHER: Cost = Cost { stored: 300, working: 450 };
/// What a snapshot holds for each id, and for each sample of a trail camera's history.
const BYTES_PER_ID: usize = 48;
const BYTES_PER_SAMPLE: usize = 48;

#[derive(Clone, Copy)]
struct Cost {
    stored: usize,
    working: usize,
}

pub(crate) struct MemoryGuard {
    pub torpedoes: GrowthGuard,
    pub trails: GrowthGuard,
    pub cameras: GrowthGuard,
    pub others: GrowthGuard,
}

impl Default for MemoryGuard {
    fn default() -> Self {
        // The first 1,024 items take less than the margin of any check.
        let [torpedoes, trails, cameras, others] =
            [TORPEDO, EMITTER, CAMERA, OTHER].map(|cost| GrowthGuard { cost, checked_for: 1024 });
        Self { torpedoes, trails, cameras, others }
    }
}

/// Checks for memory each time that the count of one kind of thing has grown by an eighth.
pub(crate) struct GrowthGuard {
    cost: Cost,
    checked_for: usize,
}

impl GrowthGuard {
    pub fn ensure(&mut self, count: usize) -> Result<()> {
        if count > self.checked_for {
            let capacity = count.next_power_of_two();
            let doubled =
                if capacity > self.checked_for.next_power_of_two() { capacity } else { 0 };
            memory::ensure(
                doubled
                    .saturating_mul(self.cost.stored)
                    .saturating_add(count.saturating_mul(self.cost.working)),
            )?;
            self.checked_for = capacity.min(count + count / 8);
        }
        Ok(())
    }
}

/// About how many bytes a copy of some state takes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Footprint {
    pub entities: usize,
    pub bubbles: usize,
}

impl Footprint {
    /// Checks that a copy of this size fits, in place of one of the size `held`.
    pub fn ensure_beyond(self, held: Self) -> Result<()> {
        // Lists double as they grow, and the pool of pages keeps a tenth to spare.
        let lists =
            if self.entities > held.entities { 2 * self.entities - held.entities } else { 0 };
        let needed = lists + self.bubbles.saturating_sub(held.bubbles) / 8 * 9;
        if needed > 1 << 20 { memory::ensure(needed) } else { Ok(()) }
    }

    /// The footprint with the spare room that lists and the pool of pages usually have.
    pub fn with_slack(self) -> Self {
        Self::default().with_room_for(self)
    }

    /// The larger of each part, with room to fluctuate, so that a steady run is not checked again.
    pub fn with_room_for(self, needed: Self) -> Self {
        let room =
            |held: usize, needed: usize| if needed > held { needed + needed / 16 } else { held };
        Self {
            entities: room(self.entities, needed.entities),
            bubbles: room(self.bubbles, needed.bubbles),
        }
    }
}

impl SimState {
    /// Refuses one more torpedo if it would pass the limit or not fit in memory.
    pub(crate) fn check_room_for_torpedo(&mut self) -> Result<()> {
        let count = self.game.torpedoes.store.len() + 1;
        check_count("torpedoes", count, MAX_TORPEDOES)?;
        self.game.torpedoes.store.check_room_for_one()?;
        self.bubbles.emitters.check_room_for_one()?;
        self.memory.torpedoes.ensure(count)?;
        self.memory.trails.ensure(self.bubbles.emitters.len() + 1)
    }

    /// `component_bytes` is what the world's components take.
    pub(crate) fn footprint(&self, component_bytes: usize, with_visuals: bool) -> Footprint {
        let game = &self.game;
        let mut entities = component_bytes
            + self.ids.total(&self.world) * BYTES_PER_ID
            + game.torpedoes.store.bytes()
            + 2 * game.submarines.store.bytes()
            + game.attachments.store.bytes()
            + (game.events.len() + game.new_events.len()) * size_of::<Event>();
        if !with_visuals {
            return Footprint { entities, bubbles: 0 };
        }
        entities += self.cameras.store.bytes()
            + self.cameras.history_len() * BYTES_PER_SAMPLE
            + self.bubbles.emitters.bytes()
            + self.bubbles.bytes_beside_pages();
        Footprint { entities, bubbles: self.bubbles.usage().bytes_in_use }
    }
}
