//! Splitting pages into their live bubbles, which any version can read, and their layout.

use crate::bubble::store::page::{Page, Ranking, WHOLE_BLOCK};
use crate::error::Result;
use crate::lanes::{BLOCK, Column, iter_set_bits};
use crate::save::records::*;

#[derive(Default)]
pub(super) struct ExportedPages {
    pub groups: Vec<GroupRecord>,
    pub bubbles: BubbleColumns,
    pub layouts: Vec<Option<PageRecord>>,
    pub padding: BubbleColumns,
}

pub(super) fn export(pages: &[Page]) -> Result<ExportedPages> {
    let mut exported = ExportedPages::default();
    reserve(&mut exported.bubbles, pages, |page| page.alive as usize)?;
    reserve(&mut exported.padding, pages, |page| {
        page.live_blocks().len() * BLOCK - page.alive as usize
    })?;
    exported.groups.try_reserve_exact(pages.len())?;
    exported.layouts.try_reserve_exact(pages.len())?;
    for page in pages {
        exported.layouts.push(page.is_in_use().then(|| layout_of(page)));
        if page.is_in_use() {
            exported.groups.push(group_of(page));
            append(&mut exported.bubbles, page, |alive| alive);
            append(&mut exported.padding, page, |alive| !alive & WHOLE_BLOCK);
        }
    }
    Ok(exported)
}

fn reserve(
    columns: &mut BubbleColumns,
    pages: &[Page],
    count: impl Fn(&Page) -> usize,
) -> Result<()> {
    let total = pages.iter().map(&count).sum();
    columns.each_mut().into_iter().try_for_each(|column| column.try_reserve_exact(total))?;
    let with_own_styles = pages.iter().filter(|page| page.size.is_shared).map(&count).sum();
    Ok(columns.style.0.try_reserve_exact(with_own_styles)?)
}

/// Appends the lanes of a page that `select` gives for each block's mask of live lanes.
fn append(out: &mut BubbleColumns, page: &Page, select: impl Fn(u32) -> u32) {
    let append_lanes = |out: &mut Vec<u32>, column: &Column, lanes: u32| {
        let words: &[u32; BLOCK] = bytemuck::cast_ref(column);
        match lanes {
            WHOLE_BLOCK => out.extend_from_slice(words),
            _ => out.extend(iter_set_bits(lanes).map(|lane| words[lane])),
        }
    };
    let columns = page.columns();
    for block in page.live_blocks() {
        let lanes = select(columns.alive(block));
        if lanes == 0 {
            continue;
        }
        let fields: &[Column; 8] = bytemuck::cast_ref(&columns.blocks[block]);
        for (out, field) in out.each_mut().into_iter().zip(fields) {
            append_lanes(out, field, lanes);
        }
        if let Some(styles) = columns.styles.get(block) {
            append_lanes(&mut out.style.0, styles, lanes);
        }
    }
}

fn group_of(page: &Page) -> GroupRecord {
    let columns = page.columns();
    let inside_source = page.live_blocks().flat_map(|block| {
        let inside = columns.all_masks[block / BLOCK].inside_source[block % BLOCK];
        iter_set_bits(columns.alive(block)).map(move |lane| inside >> lane & 1 == 1)
    });
    GroupRecord {
        count: page.alive,
        serial: page.serial,
        cohorts: if page.ranking == Ranking::Variants {
            Vec::new()
        } else {
            page.cohort_sizes().into()
        },
        time: page.epoch,
        tick: page.clock.tick,
        turbulence_phase: page.phase,
        style: page.style,
        has_own_styles: page.size.is_shared,
        last_contact: (page.last_contact > f64::MIN).then_some(page.last_contact),
        source_solid: page.source_solid,
        inside_source: if page.source_solid.is_some() {
            pack_bits(inside_source)
        } else {
            Vec::new()
        },
    }
}

fn layout_of(page: &Page) -> PageRecord {
    let columns = page.columns();
    PageRecord {
        lanes: page.size.lanes,
        len: page.len,
        first_block: page.first_block,
        just_died: page.just_died,
        varying_rows: page.varying_rows,
        next_death: page.next_death,
        due: page.due,
        bounds: page.bounds,
        largest_radius: page.largest_radius,
        earliest_birth: page.earliest_birth,
        latest_birth: page.latest_birth,
        closes: page.closes,
        next_compaction: page.next_compaction,
        positions: page.state_bounds.positions,
        velocities: page.state_bounds.velocities,
        accelerations: page.state_bounds.accelerations,
        cohort_starts: page.cohort_starts().into(),
        least_damping: page.state_bounds.least_damping,
        most_damping: page.state_bounds.most_damping,
        alive: page.live_blocks().map(|block| columns.alive(block) as u16).collect(),
        next_deaths: page
            .every_mask()
            .iter()
            .flat_map(|masks| masks.next_deaths.0.map(f32::to_bits))
            .collect(),
    }
}
