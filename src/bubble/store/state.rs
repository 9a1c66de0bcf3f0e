//! The pages' part of the walk over state: copying them at the speed of memory, and showing and
//! reading their bubbles a field at a time, in the order that they are drawn.

use std::alloc::{Layout, handle_alloc_error};

use super::bounds::StateBounds;
use super::page::{
    BubbleBlock, LARGEST_PAGE, Page, PageHeader, PageSize, SMALLEST_PAGE, WHOLE_BLOCK,
};
use super::pages::{BUBBLES_PER_TASK, Pages};
use crate::bubble::style::clock::PageClock;
use crate::lanes::{Aabb, BLOCK, Column};
use crate::state::{Loaded, Reader, State, Visitor, state};
use crate::tasks::fork;

state!(Aabb { min, max });
state!(StateBounds { positions, velocities, accelerations, least_damping, most_damping });
state!(PageSize { lanes, is_shared });
state!(PageClock { tick });
state!(PageHeader {
    due, reach, largest_radius, alive, len, first_block, style, varying_rows, phase, size, clock,
    epoch, earliest_birth, latest_birth, closes, next_tidying, has_children, shelter, envelope
} unhashed { next_death, last_contact });

/// The names of a [`BubbleBlock`]'s columns. The last holds integers.
const FIELDS: [&str; size_of::<BubbleBlock>() / size_of::<Column>()] =
    ["x", "y", "z", "velocity_x", "velocity_y", "velocity_z", "variant", "death"];

impl State for Pages {
    fn blank() -> Self {
        Self::default()
    }

    fn copy_from(&mut self, other: &Self) {
        for page in self.list.drain(..).filter(|page| !page.memory.is_empty()) {
            self.pool.give_back(page.memory);
        }
        self.list.extend(other.list.iter().map(|page| {
            let size = page.size;
            let memory = if page.alive == 0 { Some(Box::default()) } else { self.pool.take(size) };
            // A copy of state cannot fail, so this ends as the growth of any other list would.
            let memory = memory.unwrap_or_else(|| handle_alloc_error(Layout::new::<Column>()));
            Page { header: page.header, memory }
        }));
        self.pool.trim();
        self.vacant = other.vacant;
        let bubbles: usize = other.list.iter().map(|page| page.len as usize).sum();
        let grain = 2 * BUBBLES_PER_TASK * self.list.len() / bubbles.max(1);
        fork((&mut self.list[..], &other.list[..]), grain, &|_, (pages, originals)| {
            pages
                .iter_mut()
                .zip(originals)
                .for_each(|(page, original)| page.copy_bubbles(original));
        });
    }

    fn walk(&self, visitor: &mut dyn Visitor) {
        visitor.words(&[self.list.len() as u32]);
        for page in &self.list {
            (page.alive > 0).walk(visitor);
            if page.alive > 0 {
                page.header.walk(visitor);
                walk_bubbles(page, visitor);
            }
        }
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Loaded {
        *self = Self::default();
        reader.list(|reader| {
            if !reader.value::<bool>()? {
                self.vacant += 1;
                self.list.push(Page::vacant());
                return Ok(());
            }
            let header: PageHeader = reader.value()?;
            let lanes = header.size.lanes;
            let is_sound = (SMALLEST_PAGE..=LARGEST_PAGE).contains(&lanes)
                && lanes.is_power_of_two()
                && header.len as usize <= lanes
                && (header.first_block as usize) < (header.len as usize).div_ceil(BLOCK);
            let memory = is_sound.then(|| self.pool.take(header.size)).flatten();
            let memory = memory.ok_or_else(|| reader.damage("has a page of no possible size"))?;
            let mut page = Page::new(memory, header.size, header.style, header.clock, 0.0);
            page.header = header;
            load_bubbles(&mut page, reader)?;
            self.list.push(page);
            Ok(())
        })
    }
}

fn walk_bubbles(page: &Page, visitor: &mut dyn Visitor) {
    let (columns, live_blocks) = (page.columns(), page.live_blocks());
    visitor.enter("is_alive");
    live_blocks.clone().for_each(|block| columns.alive(block).walk(visitor));
    visitor.leave();
    visitor.enter("is_sheltered");
    for block in live_blocks.clone().filter(|_| page.shelter.is_some()) {
        columns.all_masks[block / BLOCK].sheltered[block % BLOCK].walk(visitor);
    }
    visitor.leave();
    // These decide when a page is next visited, and a visit can change its box.
    if visitor.is_saving() {
        visitor.enter("next_deaths");
        columns.all_masks.iter().for_each(|masks| masks.next_deaths.walk(visitor));
        visitor.leave();
    }
    let blocks: &[[Column; FIELDS.len()]] =
        bytemuck::cast_slice(&columns.blocks[live_blocks.clone()]);
    for (field, name) in FIELDS.into_iter().enumerate() {
        visitor.enter(name);
        for block in blocks {
            match field + 1 == FIELDS.len() {
                true => visitor.words(bytemuck::cast_slice(&block[field].0)),
                false => block[field].walk(visitor),
            }
        }
        visitor.leave();
    }
    visitor.enter("styles");
    visitor.words(bytemuck::cast_slice(columns.styles.get(live_blocks).unwrap_or_default()));
    visitor.leave();
}

fn load_bubbles(page: &mut Page, reader: &mut Reader<'_>) -> Loaded {
    let (live_blocks, len, mut alive) = (page.live_blocks(), page.len as usize, 0);
    // For a file without its next deaths: the next step finds them.
    let overdue = f32::from_bits(page.clock.ticks(page.epoch));
    let (has_shelter, columns) = (page.shelter.is_some(), page.columns_mut());
    reader.within("is_alive", |reader| {
        for block in live_blocks.clone() {
            let lanes = reader.word()? & WHOLE_BLOCK >> ((block + 1) * BLOCK).saturating_sub(len);
            let masks = &mut columns.all_masks[block / BLOCK];
            (masks.alive[block % BLOCK], masks.next_deaths.0[block % BLOCK]) =
                (lanes as u16, overdue);
            alive += lanes.count_ones();
        }
        Ok(())
    })?;
    reader.within("is_sheltered", |reader| {
        let mut sheltered = live_blocks.clone().filter(|_| has_shelter);
        sheltered.try_for_each(|block| {
            columns.all_masks[block / BLOCK].sheltered[block % BLOCK].load(reader)
        })
    })?;
    reader.within("next_deaths", |reader| {
        columns.all_masks.iter_mut().try_for_each(|masks| masks.next_deaths.load(reader))
    })?;
    let blocks: &mut [[Column; FIELDS.len()]] =
        bytemuck::cast_slice_mut(&mut columns.blocks[live_blocks.clone()]);
    for (field, name) in FIELDS.into_iter().enumerate() {
        reader.within(name, |reader| {
            blocks.iter_mut().try_for_each(|block| block[field].load(reader))
        })?;
    }
    let styles = columns.styles.get_mut(live_blocks).unwrap_or_default();
    reader
        .within("styles", |reader| styles.iter_mut().try_for_each(|column| column.load(reader)))?;
    match alive > 0 && alive == page.alive {
        true => Ok(()),
        false => Err(reader.damage("has a page whose bubbles do not add up")),
    }
}
