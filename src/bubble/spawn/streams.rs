//! Which page a birth goes to, so that pages are compact in space and can be culled whole.
//!
//! A stream is a run of pages. A busy emitter has one to itself. Small emitters share one for each
//! cell of a grid, whose cells grow and shrink so that there are enough bubbles in each.

use glam::{DVec3, Vec3};

use super::entry::QueueEntry;
use crate::bubble::conditions::Conditions;
use crate::bubble::emit::batch::SpawnBatch;
use crate::bubble::store::page::{LARGEST_PAGE, Page, PageSize, Ranking, SMALLEST_PAGE};
use crate::bubble::store::pages::Pages;
use crate::bubble::style::table::Styles;
use crate::bubble::water::flow::PHASES;
use crate::lanes::BLOCK;
use crate::random::stagger;
use crate::state::state;
use crate::tasks::{OutputRanges, make_room};

/// An emitter that keeps this many bubbles alive has a stream to itself, as has a burst of this
/// size.
const OWN_STREAM_POPULATION: f32 = 384.0;
/// An emitter's bubbles are ranked by cohort if it keeps this many alive, and either they are a burst
/// or it has this many births a second. The cohorts of a slower emitter would show as dashes.
const BUSY_POPULATION: usize = 4096;
const BUSY_RATE: f32 = 2000.0;
/// The cells grow until the shared streams have this many bubbles each, on average.
const BUBBLES_PER_CELL: usize = 4096;
const SMALLEST_CELL: f64 = 8.0;
/// At this level there is one cell. Each level below halves the cells.
const COARSEST: u8 = 28;
const FIRST_LEVEL: u8 = 3;
/// The least time between two shrinkings of the cells, in seconds.
const SHRINK_DELAY: f64 = 0.25;
/// With fewer bubbles a whole tick of the turbulence fits any step, so all pages tick together.
const LEAST_STAGGERED: usize = 65_536;

/// A stream's key is either this bit and an emitter's number, or a family and a cell.
const OWN: u64 = 1 << 63;
const CELL_BITS: u32 = 13;
const FAMILY_SHIFT: u32 = 3 * CELL_BITS;

/// The newest page of a stream.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stream {
    pub key: u64,
    pub page: u32,
    pub opened: f64,
    pub closes: f64,
}

/// The births that one page takes in a step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PageAppend {
    pub page: u32,
    /// The queue entry that the page's first new bubble comes from, and the number of that birth.
    pub entry: u32,
    pub first: u32,
    pub count: u32,
}

impl OutputRanges for &[PageAppend] {
    fn start(&self) -> usize {
        self[0].page as usize
    }
}

pub(crate) struct Streams {
    /// The open streams, in order of key.
    pub list: Vec<Stream>,
    pub level: u8,
    /// When the level last changed.
    pub level_time: f64,
    pub pages_opened: u64,
    /// The next `list`, as it is built.
    merged: Vec<Stream>,
    pub appends: Vec<PageAppend>,
}

state!(Stream { key, page, opened, closes });
state!(Streams { list, level, level_time, pages_opened } scratch { merged, appends });

impl Default for Streams {
    fn default() -> Self {
        let list = Vec::with_capacity(64);
        let merged = Vec::with_capacity(64);
        let appends = Vec::with_capacity(64);
        Self { list, level: FIRST_LEVEL, level_time: 0.0, pages_opened: 0, merged, appends }
    }
}

/// Where [`Streams::route`] finds and makes pages.
pub(crate) struct SpawnTarget<'a> {
    pub pages: &'a mut Pages,
    pub styles: &'a mut Styles,
    pub step: &'a Conditions,
    /// The bubbles that there will be after the births.
    pub population: usize,
}

impl Streams {
    /// Gives each entry its stream, and sorts them by stream and then by rank.
    pub fn sort(
        &mut self,
        entries: &mut [QueueEntry],
        batches: &[SpawnBatch],
        target: &SpawnTarget<'_>,
    ) {
        let start = target.step.start;
        self.list.retain(|stream| start < stream.closes);
        let cells = CellCount::of(self.list.iter().map(|stream| stream.key));
        if cells.is_crowded(target.population) {
            self.set_level(self.level + 1, start);
        } else if cells.is_sparse(target.population) && start >= self.level_time + SHRINK_DELAY {
            self.set_level(self.level.saturating_sub(1), start);
        }
        loop {
            for entry in &mut *entries {
                entry.stream = self.key(&batches[entry.batch as usize], target);
            }
            entries.sort_unstable_by_key(|entry| {
                u128::from(entry.stream) << 64 | u128::from(entry.rank)
            });
            let cells = CellCount::of(entries.iter().map(|entry| entry.stream));
            if self.level == COARSEST || !cells.is_crowded(target.population) {
                return;
            }
            self.set_level(self.level + 1, start);
        }
    }

    /// Closes every stream, and takes the size of the cells and the count of pages from `other`.
    pub fn restart_like(&mut self, other: &Self) {
        self.list.clear();
        self.level = other.level;
        self.level_time = f64::MAX;
        self.pages_opened = other.pages_opened;
    }

    /// Changes the size of the cells. The pages of the old cells take no more births.
    fn set_level(&mut self, level: u8, time: f64) {
        if level != self.level && level <= COARSEST {
            self.level = level;
            self.level_time = time;
            self.list.retain(|stream| stream.key & OWN != 0);
        }
    }

    #[inline]
    fn key(&self, batch: &SpawnBatch, target: &SpawnTarget<'_>) -> u64 {
        let family = u64::from(batch.family);
        // A page records only one source solid, so an emitter inside a solid needs its own stream.
        if batch.population >= OWN_STREAM_POPULATION
            || batch.source_solid != 0
            || family >= OWN >> FAMILY_SHIFT
        {
            return OWN | batch.spawner;
        }
        if self.level == COARSEST {
            return family << FAMILY_SHIFT;
        }
        // Scenes are laid out on round numbers, so the cells' walls are offset from those.
        const OFFSET: DVec3 = DVec3::splat((1_u64 << 40) as f64 + 0.618);
        let cells_per_metre = (SMALLEST_CELL * f64::from(1_u32 << self.level)).recip();
        let place = (Vec3::from(batch.to_position).as_dvec3() + target.step.origin)
            * cells_per_metre
            + OFFSET;
        // Cells that are very far apart can share a key, which only makes a page's box large.
        let cell = place.to_array().map(|along| along as i64 as u64 % (1 << CELL_BITS));
        family << FAMILY_SHIFT | cell[0] << (2 * CELL_BITS) | cell[1] << CELL_BITS | cell[2]
    }

    /// Finds room for the births of sorted entries, and lists the appends in order of page.
    /// Returns how many births there was no memory for.
    pub fn route(
        &mut self,
        entries: &[QueueEntry],
        batches: &[SpawnBatch],
        target: &mut SpawnTarget<'_>,
    ) -> usize {
        self.appends.clear();
        self.merged.clear();
        make_room(&mut self.merged, self.list.len());
        make_room(&mut self.appends, self.list.len());
        let old = std::mem::take(&mut self.list);
        let mut passed = 0;
        let mut first_entry = 0;
        let mut first_birth = 0;
        let mut without_memory = 0;
        for run in entries.chunk_by(|a, b| a.stream == b.stream) {
            let key = run[0].stream;
            let end = run[run.len() - 1].end;
            while let Some(idle) = old.get(passed).filter(|stream| stream.key < key) {
                self.merged.push(*idle);
                passed += 1;
            }
            let mut stream = old.get(passed).copied().filter(|stream| stream.key == key);
            passed += usize::from(stream.is_some());

            let source_solid = batches[run[0].batch as usize].source_solid();
            let open = stream
                .map(|stream| target.page(stream.page))
                .filter(|page| page.source_solid == source_solid);
            let mut room = open.map_or(0, |page| page.room(target.step.start));
            let mut entry = 0;
            let mut population = None;
            while first_birth < end {
                let wanted = (end - first_birth) as usize;
                entry += run[entry..].partition_point(|entry| entry.end <= first_birth);
                if room == 0 {
                    let batch = &batches[run[entry].batch as usize];
                    let population = *population
                        .get_or_insert_with(|| target.expected_population(stream, run, batches));
                    let size = PageSize {
                        lanes: lanes_for(population, wanted),
                        is_shared: key & OWN == 0,
                    };
                    let has_grown = stream
                        .is_none_or(|stream| target.page(stream.page).size.lanes < size.lanes);
                    let Some(opened) = self.open(key, size, batch.style, target) else { break };
                    let page = &mut target.pages.list[opened.page as usize];
                    page.source_solid = source_solid;
                    let is_fast =
                        batch.is_burst() || population as f32 >= BUSY_RATE * batch.lifetime;
                    if !size.is_shared && population >= BUSY_POPULATION && is_fast {
                        page.ranking = Ranking::Blocks;
                    }
                    if has_grown && !batch.is_burst() {
                        // Equal emitters that start together would all fill and empty their pages
                        // in the same step. So each leaves a different part of its first page of
                        // each size unused.
                        let spare = size.lanes.saturating_sub(wanted) / BLOCK;
                        page.skip_blocks((spare as f32 * stagger(opened.page.into())) as u32);
                    }
                    stream = Some(opened);
                    room = size.lanes - page.len as usize;
                }
                let page = stream.map_or(0, |stream| stream.page);
                let count = room.min(wanted) as u32;
                let entry = (first_entry + entry) as u32;
                self.appends.push(PageAppend { page, entry, first: first_birth, count });
                first_birth += count;
                room = 0;
            }
            self.merged.extend(stream);
            without_memory += (end - first_birth) as usize;
            first_entry += run.len();
            first_birth = end;
        }
        self.merged.extend_from_slice(&old[passed..]);
        self.list = std::mem::replace(&mut self.merged, old);
        self.appends.sort_unstable_by_key(|job| job.page);
        without_memory
    }

    fn open(
        &mut self,
        key: u64,
        size: PageSize,
        style: u32,
        target: &mut SpawnTarget<'_>,
    ) -> Option<Stream> {
        let opened = target.step.start;
        let closes = opened + f64::from(target.styles.get(style).longest_life());
        let index = target.pages.open(size, style, target.styles, opened)?;
        let page = &mut target.pages.list[index as usize];
        page.closes = closes;
        if target.population >= LEAST_STAGGERED {
            // An odd stride visits every phase, and keeps neighbours in the list far apart.
            self.pages_opened = self.pages_opened.wrapping_add(1);
            page.phase = (self.pages_opened.wrapping_mul(7) % u64::from(PHASES)) as u8;
        }
        Some(Stream { key, page: index, opened, closes })
    }

    /// Whether the loaded streams are in order, and name only pages that exist, each once.
    #[cfg(feature = "save")]
    pub fn are_valid(&self, pages: usize) -> bool {
        let mut is_named = vec![false; pages];
        let mut name = |stream: &Stream| {
            is_named
                .get_mut(stream.page as usize)
                .is_some_and(|named| !std::mem::replace(named, true))
        };
        self.level <= COARSEST
            && self.list.is_sorted_by(|a, b| a.key < b.key)
            && self.list.iter().all(&mut name)
    }

    /// Updates the streams' page indices after a sweep, and drops the streams whose pages are gone.
    pub fn renumber(&mut self, new_indices: &[u32]) {
        self.list.retain_mut(|stream| {
            stream.page = new_indices[stream.page as usize];
            stream.page != u32::MAX
        });
    }
}

impl SpawnTarget<'_> {
    #[inline]
    fn page(&self, index: u32) -> &Page {
        &self.pages.list[index as usize]
    }

    /// How many bubbles a stream is likely to keep alive. Only some of a shared stream's emitters
    /// spawn in any one step, so the estimate also uses how fast the stream's last page filled.
    fn expected_population(
        &self,
        stream: Option<Stream>,
        run: &[QueueEntry],
        batches: &[SpawnBatch],
    ) -> usize {
        let stated = run.iter().map(|entry| batches[entry.batch as usize].population);
        if run[0].stream & OWN != 0 {
            return stated.fold(0.0, f32::max) as usize;
        }
        let observed = stream.map_or(0.0, |Stream { page, opened, closes, .. }| {
            let filling_time = (self.step.time - opened).max(1e-3);
            f64::from(self.page(page).alive) * (closes - opened) / filling_time
        });
        (stated.sum::<f32>() as usize).max(observed as usize).min(4 * self.population)
    }
}

/// The page size for a stream with `population` bubbles, of which `wanted` need a lane now. A
/// stream's newest and oldest pages are half empty, so it should have about five pages. But each
/// page has a fixed cost, so a small stream gets just one.
fn lanes_for(population: usize, wanted: usize) -> usize {
    let lanes = (population / 7).max(population.min(128)).max(wanted);
    lanes.clamp(SMALLEST_PAGE, LARGEST_PAGE).next_power_of_two()
}

/// How many shared streams there are, and how many families they fall in.
struct CellCount {
    cells: usize,
    families: usize,
}

impl CellCount {
    /// Counts the streams with these keys, which must be in order.
    fn of(keys: impl Iterator<Item = u64>) -> Self {
        let mut count = Self { cells: 0, families: 0 };
        let mut last = OWN;
        for key in keys.take_while(|key| key & OWN == 0) {
            count.cells += usize::from(key != last);
            count.families += usize::from(key >> FAMILY_SHIFT != last >> FAMILY_SHIFT);
            last = key;
        }
        count
    }

    fn allowance(&self, population: usize) -> usize {
        4 * self.families + population / BUBBLES_PER_CELL
    }

    fn is_crowded(&self, population: usize) -> bool {
        self.cells > self.allowance(population)
    }

    /// Whether even eight times the cells would be within the allowance.
    fn is_sparse(&self, population: usize) -> bool {
        self.cells > 0 && 8 * self.cells <= self.allowance(population)
    }
}
