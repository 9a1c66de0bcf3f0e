//! Putting saved bubbles in pages: in their saved layout if the file has one, or else side by side.

use crate::bubble::conditions::Conditions;
use crate::bubble::evaluate::{Environment, Evaluator, StripBuffers};
use crate::bubble::store::bounds::StateBounds;
use crate::bubble::store::page::{
    COHORTS, ColumnsMut, LARGEST_PAGE, Page, PageHeader, PageSize, Ranking, WHOLE_BLOCK,
};
use crate::bubble::store::pages::Pages;
use crate::bubble::store::pool::Pool;
use crate::bubble::style::clock::PageClock;
use crate::bubble::water::flow::PHASES;
use crate::error::{Error, Result, require};
use crate::lanes::{Aabb, BLOCK, Column, Group, Scalar, iter_set_bits};
use crate::limits::MAX_DURATION;
use crate::save::records::*;

/// In seconds. An emitter that is prewarmed has births before time 0.
const EARLIEST_BIRTH: f64 = -3.0 * MAX_DURATION as f64;

pub(super) fn import(
    groups: &[GroupRecord],
    bubbles: &BubbleColumns,
    layout: Option<&LayoutRecord>,
    environment: Environment<'_>,
    step: &Conditions,
) -> Result<Pages> {
    groups.iter().try_for_each(|group| check_group(group, environment, step))?;
    let mut pages = Pages::default();
    let mut bubbles = Cursor::new(bubbles);
    if let Some(layout) = layout {
        let mut padding = Cursor::new(&layout.padding);
        let mut groups = groups.iter();
        for record in &layout.pages {
            let page = match record {
                Some(record) => page_in_saved_layout(
                    &pages.pool,
                    groups.next().ok_or_else(mismatch)?,
                    record,
                    &mut bubbles,
                    &mut padding,
                    step,
                )?,
                None => {
                    let mut page = Page::vacant();
                    page.serial = pages.list.last().map_or(0, |last| last.serial);
                    page
                }
            };
            pages.vacant += usize::from(!page.is_in_use());
            pages.list.push(page);
        }
        padding.finish()?;
    } else {
        for group in groups {
            for first in (0..group.count as usize).step_by(LARGEST_PAGE) {
                let page = fresh_page(&pages.pool, group, first, &mut bubbles)?;
                pages.list.push(page);
            }
        }
    }
    bubbles.finish()?;
    for page in pages.list.iter_mut().filter(|page| page.is_in_use()) {
        page.has_children = environment.styles.get(page.style).has_children;
        if layout.is_none() {
            measure(page, environment, step)?;
        }
    }
    Ok(pages)
}

fn mismatch() -> Error {
    Error::Invalid { field: "groups", problem: "do not match the bubbles".to_owned() }
}

fn check_group(group: &GroupRecord, environment: Environment<'_>, step: &Conditions) -> Result<()> {
    let styles = environment.styles;
    // In turbulence, a step moves a page through every tick since its epoch.
    let oldest = if step.water.turbulence > 0.0 { step.start - 1.0 } else { EARLIEST_BIRTH };
    let words = if group.source_solid.is_some() { group.count.div_ceil(32) } else { 0 };
    let cohorts = &group.cohorts;
    let cohorts_add_up = cohorts.len() == COHORTS
        && cohorts.iter().all(|&size| usize::from(size) <= BLOCK)
        && cohorts.iter().map(|&size| u32::from(size)).sum::<u32>() == group.count;
    let is_valid = (cohorts.is_empty() || cohorts_add_up && !group.has_own_styles)
        && styles.contains(group.style)
        && styles.get(group.style).clock.tick == group.tick
        && group.turbulence_phase < PHASES
        && (oldest..=step.time).contains(&group.time)
        && group.inside_source.len() == words as usize;
    require(is_valid, "groups", "are out of range")
}

/// The part of the saved columns that is yet to be put in pages.
struct Cursor<'a> {
    fields: [&'a [u32]; 8],
    styles: &'a [u32],
}

impl<'a> Cursor<'a> {
    fn new(columns: &'a BubbleColumns) -> Self {
        Self { fields: columns.each().map(Vec::as_slice), styles: &columns.style.0 }
    }

    /// Fills some lanes of a page's block.
    fn fill(&mut self, page: &mut Page, block: usize, lanes: u32) -> Result<()> {
        let ColumnsMut { blocks, styles, .. } = page.columns_mut();
        let fields: &mut [Column; 8] = bytemuck::cast_mut(&mut blocks[block]);
        let styles = styles.get_mut(block).map(|column| (column, &mut self.styles));
        for (column, words) in fields.iter_mut().zip(&mut self.fields).chain(styles) {
            let words = words.split_off(..lanes.count_ones() as usize).ok_or_else(mismatch)?;
            let column: &mut [u32; BLOCK] = bytemuck::cast_mut(column);
            match lanes {
                WHOLE_BLOCK => column.copy_from_slice(words),
                _ => iter_set_bits(lanes).zip(words).for_each(|(lane, &word)| column[lane] = word),
            }
        }
        Ok(())
    }

    fn finish(self) -> Result<()> {
        let is_used_up = self.fields.iter().all(|words| words.is_empty()) && self.styles.is_empty();
        if is_used_up { Ok(()) } else { Err(mismatch()) }
    }
}

fn empty_page(pool: &Pool, group: &GroupRecord, lanes: usize) -> Result<Page> {
    let size = PageSize { lanes, is_shared: group.has_own_styles };
    let memory = pool.take(size).ok_or(Error::OutOfMemory)?;
    let mut page = Page::new(memory, size, group.style, PageClock { tick: group.tick }, group.time);
    page.serial = group.serial;
    page.phase = group.turbulence_phase;
    page.source_solid = group.source_solid;
    page.last_contact = group.last_contact.unwrap_or(f64::MIN);
    Ok(page)
}

/// Fills some lanes of a block with the next bubbles of a group. `first` is the index in the group
/// of the page's first bubble.
fn add_bubbles(
    page: &mut Page,
    block: usize,
    lanes: u32,
    group: &GroupRecord,
    first: usize,
    bubbles: &mut Cursor<'_>,
) -> Result<()> {
    bubbles.fill(page, block, lanes)?;
    let mut inside_source = 0;
    if group.source_solid.is_some() {
        for (lane, index) in iter_set_bits(lanes).zip(first + page.alive as usize..) {
            inside_source |=
                (group.inside_source.get(index / 32).ok_or_else(mismatch)? >> (index % 32) & 1)
                    << lane;
        }
    }
    let masks = &mut page.columns_mut().all_masks[block / BLOCK];
    masks.alive[block % BLOCK] = lanes as u16;
    masks.inside_source[block % BLOCK] = inside_source as u16;
    page.alive += lanes.count_ones();
    Ok(())
}

fn page_in_saved_layout(
    pool: &Pool,
    group: &GroupRecord,
    record: &PageRecord,
    bubbles: &mut Cursor<'_>,
    padding: &mut Cursor<'_>,
    step: &Conditions,
) -> Result<Page> {
    let &PageRecord {
        lanes,
        len,
        positions,
        velocities,
        accelerations,
        least_damping,
        most_damping,
        ..
    } = record;
    let starts = &record.cohort_starts;
    let has_valid_starts = starts.len() == group.cohorts.len()
        && starts
            .iter()
            .map(|&start| start.into())
            .chain([len])
            .is_sorted_by(|a, b| (*a..=a + BLOCK as u32).contains(b));
    let fewest = PageSize::fewest_lanes(!group.cohorts.is_empty());
    let is_valid = (fewest..=LARGEST_PAGE).contains(&lanes)
        && (starts.is_empty() || has_valid_starts)
        && lanes.is_power_of_two()
        && (1..=lanes).contains(&(len as usize))
        && record.just_died as usize <= lanes
        && (record.first_block as usize).checked_add(record.alive.len())
            == Some((len as usize).div_ceil(BLOCK))
        && record.next_deaths.len() == (lanes / BLOCK).next_multiple_of(BLOCK)
        && (EARLIEST_BIRTH..=step.time).contains(&record.earliest_birth);
    require(is_valid, "pages", "are out of range")?;
    let mut page = empty_page(pool, group, lanes)?;
    page.len = record.len;
    page.first_block = record.first_block;
    page.just_died = record.just_died;
    page.varying_rows = record.varying_rows;
    page.next_death = record.next_death;
    page.due = record.due;
    page.bounds = record.bounds;
    page.largest_radius = record.largest_radius;
    page.earliest_birth = record.earliest_birth;
    page.latest_birth = record.latest_birth;
    page.closes = record.closes;
    page.next_compaction = record.next_compaction;
    page.state_bounds =
        StateBounds { positions, velocities, accelerations, least_damping, most_damping };
    for (masks, ticks) in page.every_mask_mut().iter_mut().zip(record.next_deaths.as_chunks().0) {
        masks.next_deaths = Column(ticks.map(f32::from_bits));
    }
    for (block, &alive) in page.live_blocks().zip(&record.alive) {
        let in_use = WHOLE_BLOCK >> ((block + 1) * BLOCK).saturating_sub(len as usize);
        let alive = u32::from(alive) & in_use;
        add_bubbles(&mut page, block, alive, group, 0, bubbles)?;
        padding.fill(&mut page, block, !alive & WHOLE_BLOCK)?;
    }
    if !group.cohorts.is_empty() {
        page.ranking = if starts.is_empty() { Ranking::Blocks } else { Ranking::ListedCohorts };
        page.cohort_starts_mut().copy_from_slice(starts);
    }
    let cohorts_match = group.cohorts.is_empty() || group.cohorts == page.cohort_sizes();
    if page.alive == group.count && cohorts_match { Ok(page) } else { Err(mismatch()) }
}

/// A page that takes no births, with as many of a group's bubbles from `first` on as fit.
fn fresh_page(
    pool: &Pool,
    group: &GroupRecord,
    first: usize,
    bubbles: &mut Cursor<'_>,
) -> Result<Page> {
    let count = (group.count as usize - first).min(LARGEST_PAGE);
    let fewest = PageSize::fewest_lanes(!group.cohorts.is_empty());
    let mut page = empty_page(pool, group, count.next_power_of_two().max(fewest))?;
    page.len = count as u32;
    for block in page.live_blocks() {
        let lanes = WHOLE_BLOCK >> ((block + 1) * BLOCK).saturating_sub(count);
        add_bubbles(&mut page, block, lanes, group, first, bubbles)?;
    }
    // There are no holes to close, but this also pads the last block and marks every block as due.
    page.compact(group.time);
    if !group.cohorts.is_empty() {
        page.set_cohort_sizes(&group.cohorts);
    }
    Ok(page)
}

/// Works out the rest of a fresh page's header from its bubbles.
fn measure(page: &mut Page, environment: Environment<'_>, step: &Conditions) -> Result<()> {
    let styles = environment.styles;
    let common = styles.get(page.style);
    let mut header = page.header;
    let mut include_style = |index: u32| {
        let style = styles.get(index);
        header.varying_rows |= common.differences(style);
        header.largest_radius = header.largest_radius.max(style.largest_radius);
        header.state_bounds.include(style, styles.details(index));
    };
    include_style(page.style);
    for index in page.columns().styles.iter().flat_map(|column| column.0.map(f32::to_bits)) {
        let can_share = styles.contains(index)
            && (index == page.style || styles.get(index).can_mix() && common.can_mix());
        require(can_share, "styles", "do not fit their group")?;
        include_style(index);
    }
    page.header = header;

    let mut buffers = StripBuffers::default();
    let mut evaluator = Evaluator::new(Scalar, page, environment, step.time, &mut buffers);
    let slack = 2.0 * f64::from(page.clock.tick);
    for blocks in page.strips() {
        let strip = page.columns().strip(blocks);
        evaluator.read_lives(Scalar, strip);
        for (index, block) in strip.blocks() {
            for lane in 0..BLOCK {
                let age = f64::from(evaluator.life(Group::single(lane), index).age);
                // The rounding of an `f32` age can be more than a tick.
                let slack = slack + age.abs() * f64::from(f32::EPSILON);
                header.earliest_birth = header.earliest_birth.min(step.time - age - slack);
                header.latest_birth = header.latest_birth.max(step.time - age + slack);
                let bounds = &mut header.state_bounds;
                bounds.positions = bounds.positions.union(Aabb::point(block.position.get(lane)));
                bounds.velocities = bounds.velocities.union(Aabb::point(block.velocity.get(lane)));
            }
        }
    }
    require(
        (EARLIEST_BIRTH..=step.time).contains(&header.earliest_birth),
        "death",
        "is out of range",
    )?;
    page.header = PageHeader { next_death: step.time, ..header };
    page.renew_bounds(environment, step);
    Ok(())
}
