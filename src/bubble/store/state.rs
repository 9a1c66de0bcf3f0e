//! Copying pages for snapshots, and showing their bubbles to checksums one column at a time.

use std::alloc::{Layout, handle_alloc_error};

use super::bounds::StateBounds;
use super::page::{BubbleBlock, Page, PageHeader, PageSize};
use super::pages::{BUBBLES_PER_TASK, Pages};
use crate::bubble::style::clock::PageClock;
use crate::lanes::{Aabb, BLOCK, Column};
use crate::state::{State, Visitor, state};
use crate::tasks::fork;

state!(Aabb { min, max });
state!(StateBounds { positions, velocities, accelerations, least_damping, most_damping });
state!(PageSize { lanes, is_shared });
state!(PageClock { tick });
state!(PageHeader { due, bounds, largest_radius, alive, len, first_block, serial, style, just_died, varying_rows,
        phase, size, clock, epoch, earliest_birth, latest_birth, closes, next_compaction,
        has_children, source_solid, state_bounds }
    unhashed { next_death, last_contact, ranking });

/// The names of a [`BubbleBlock`]'s columns. The last holds integers.
const FIELDS: [&str; size_of::<BubbleBlock>() / size_of::<Column>()] =
    ["x", "y", "z", "velocity_x", "velocity_y", "velocity_z", "variant", "death"];

impl State for Pages {
    fn duplicate(&self) -> Self {
        let mut copy = Self::default();
        copy.copy_from(self);
        copy
    }

    fn copy_from(&mut self, other: &Self) {
        for page in self.list.drain(..).filter(|page| !page.memory.is_empty()) {
            self.pool.give_back(page.memory);
        }
        self.list.extend(other.list.iter().map(|page| {
            let size = page.size;
            let memory = if page.is_in_use() { self.pool.take(size) } else { Some(Box::default()) };
            // Copying state cannot return an error, so this aborts as any failed allocation would.
            // Callers check for room first.
            let memory = memory.unwrap_or_else(|| handle_alloc_error(Layout::new::<Column>()));
            Page { header: page.header, memory }
        }));
        self.pool.trim();
        self.vacant = other.vacant;
        self.next_serial = other.next_serial;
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
        visitor.words(&[self.list.len() as u32, self.next_serial]);
        for page in &self.list {
            page.is_in_use().walk(visitor);
            if page.is_in_use() {
                page.header.walk(visitor);
                walk_bubbles(page, visitor);
            }
        }
    }
}

fn walk_bubbles(page: &Page, visitor: &mut dyn Visitor) {
    let columns = page.columns();
    let live_blocks = page.live_blocks();
    visitor.enter("is_alive");
    live_blocks.clone().for_each(|block| columns.alive(block).walk(visitor));
    visitor.leave();
    visitor.enter("has_source");
    if page.source_solid.is_some() {
        for block in live_blocks.clone() {
            let inside = columns.all_masks[block / BLOCK].inside_source[block % BLOCK];
            (u32::from(inside) & columns.alive(block)).walk(visitor);
        }
    }
    visitor.leave();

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
    visitor.enter("cohorts");
    visitor.words(&[page.ranking as u32]);
    page.cohort_starts().iter().for_each(|&start| u32::from(start).walk(visitor));
    visitor.leave();
    visitor.enter("styles");
    visitor.words(bytemuck::cast_slice(columns.styles.get(live_blocks).unwrap_or_default()));
    visitor.leave();
}
