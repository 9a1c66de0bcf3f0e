//! The table of the styles in use. Equal styles share an entry, which a bubble names by its index.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use glam::Vec3;
use hecs::Entity;

use super::presentation::WrapCentre;
use super::{Row, Style, StyleDetails, row};
use crate::definition::Emitter;
#[cfg(feature = "save")]
use crate::error::{Result, require};
use crate::random::combine;
use crate::state::{Hasher, Identities, State, state};

/// The settings that an entry is computed from.
pub(crate) struct StyleSource {
    /// The emitter, with its nozzle and rate left out.
    pub emitter: Emitter,
    /// When the last bubble of an emitter that no longer uses the style will have died, with its
    /// children.
    pub needed_until: f64,
    /// The style of the children. This entry counts as one of that style's users.
    pub child: Option<u32>,
    /// Present if the bubbles or their children wrap. Only the emitters of one parent share such a style.
    pub wrap_centre: Option<WrapCentre>,
}

state!(StyleSource { emitter, needed_until, child, wrap_centre });

#[derive(Clone, Copy)]
struct StyleEntry {
    style: Style,
    /// The number of emitters that have the style, and of pages that take their common rows from
    /// it.
    users: u32,
    /// The [`hash`] of its settings.
    hash: u64,
    is_orphan: bool,
}

#[derive(Default)]
pub(crate) struct Styles {
    /// `None` for an index that is not in use.
    pub sources: Vec<Option<StyleSource>>,
    entries: Vec<StyleEntry>,
    details: Vec<StyleDetails>,
    /// The entries that have lost their last user.
    orphans: Vec<u32>,
    vacant: BinaryHeap<Reverse<u32>>,
    /// Each row of every entry, side by side, so that gathering one leaves the rest out of the cache.
    tables: [Vec<Row>; row::COUNT],
    by_hash: HashMap<u64, u32>,
    /// The number of entries in use that have children.
    parents: usize,
    /// The number that have a `wrap_centre`.
    wrapping: usize,
}

state!(Styles { sources }
    unhashed { entries, details, orphans, vacant, tables, by_hash, parents, wrapping });

/// A hash of an emitter's settings.
pub(crate) fn hash(emitter: &Emitter) -> u64 {
    let identities = Identities::default();
    let mut hasher = Hasher::new(&identities);
    emitter.walk(&mut hasher);
    hasher.finish().gameplay
}

/// The key of a style in `by_hash`; `None` for a style that is never shared.
fn lookup_key(hash: u64, wrap_centre: Option<WrapCentre>) -> Option<u64> {
    wrap_centre.map_or(Some(hash), |centre| Some(combine(hash, centre.parent?.to_bits().get())))
}

impl Styles {
    pub fn len(&self) -> usize {
        self.entries.len() - self.vacant.len()
    }

    pub fn have_children(&self) -> bool {
        self.parents > 0
    }

    #[cfg(feature = "save")]
    pub fn contains(&self, index: u32) -> bool {
        self.source(index).is_some()
    }

    pub fn source(&self, index: u32) -> Option<&StyleSource> {
        self.sources.get(index as usize)?.as_ref()
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> &Style {
        &self.entries[index as usize].style
    }

    #[inline(always)]
    pub fn details(&self, index: u32) -> &StyleDetails {
        &self.details[index as usize]
    }

    #[inline(always)]
    pub fn table(&self, row: usize) -> &[Row] {
        &self.tables[row]
    }

    /// The [`hash`] of a style's settings.
    pub fn hash(&self, index: u32) -> u64 {
        self.entries[index as usize].hash
    }

    /// The index of an emitter's style, which is kept until a matching [`release`](Self::release).
    /// `centre` is used only if the bubbles wrap.
    pub fn acquire(&mut self, emitter: &Emitter, centre: WrapCentre) -> u32 {
        let emitter = emitter.without_nozzle();
        let children = emitter.get_children().map(|(_, children)| children);
        let wraps = emitter.wrap.or(children.and_then(|children| children.wrap)).is_some();
        let wrap_centre = wraps.then_some(centre);
        let parent_of = |centre: Option<WrapCentre>| centre.map(|centre| centre.parent);
        let is_equal = |source: &StyleSource| {
            source.emitter == emitter && parent_of(source.wrap_centre) == parent_of(wrap_centre)
        };
        let known = lookup_key(hash(&emitter), wrap_centre).and_then(|key| self.by_hash.get(&key));
        let known = known.copied().filter(|&index| self.source(index).is_some_and(is_equal));
        let index = known.unwrap_or_else(|| {
            // Children start from their parent's state, which only the same box brings into view.
            let child = emitter.get_children().map(|(_, children)| {
                self.acquire(
                    &Emitter { wrap: children.wrap.or(emitter.wrap), ..children.clone() },
                    centre,
                )
            });
            let index = self.vacant.pop().map_or(self.sources.len() as u32, |Reverse(index)| index);
            let source = StyleSource { emitter, needed_until: 0.0, child, wrap_centre };
            put(&mut self.sources, index, Some(source));
            self.compute_entry(index);
            index
        });
        self.retain(index);
        index
    }

    /// The centre and the half extents of the box that a style's bubbles wrap in.
    #[inline(always)]
    pub fn wrap_box(&self, index: u32) -> Option<(WrapCentre, Vec3)> {
        if !self.get(index).has_presentation {
            return None;
        }
        let half_extents = self.details(index).presentation.wrap?;
        Some((self.source(index)?.wrap_centre?, half_extents))
    }

    /// Takes each box that bubbles wrap in to where its parent ends the step.
    pub fn move_wrap_boxes(&mut self, position_of: &dyn Fn(Entity) -> Option<Vec3>) {
        for source in self.sources.iter_mut().flatten() {
            if let Some((centre, half_extents)) =
                source.wrap_centre.as_mut().zip(source.emitter.wrap)
            {
                centre.move_to(
                    centre.parent.and_then(position_of).unwrap_or(centre.to),
                    half_extents,
                );
            }
        }
    }

    pub fn any_wraps(&self) -> bool {
        self.wrapping > 0
    }

    pub fn translate(&mut self, by: Vec3) {
        for centre in
            self.sources.iter_mut().flatten().filter_map(|source| source.wrap_centre.as_mut())
        {
            centre.from += by;
            centre.to += by;
        }
    }

    /// Computes an entry from its source.
    fn compute_entry(&mut self, index: u32) {
        let unused = Emitter::default();
        let source = self.sources[index as usize].as_ref();
        let emitter = source.map_or(&unused, |source| &source.emitter);
        let child = source.and_then(|source| source.child);
        let details = StyleDetails::of(emitter, child);
        let style = Style::of(emitter, &details);
        put(&mut self.details, index, details);
        for (table, row) in self.tables.iter_mut().zip(style.rows) {
            put(table, index, row);
        }
        let hash = hash(emitter);
        put(&mut self.entries, index, StyleEntry { style, users: 0, hash, is_orphan: false });
        let Some(source) = source else { return self.vacant.push(Reverse(index)) };
        self.by_hash.extend(lookup_key(hash, source.wrap_centre).map(|key| (key, index)));
        self.parents += usize::from(child.is_some());
        self.wrapping += usize::from(source.wrap_centre.is_some());
    }

    /// A table in which every entry is an orphan, until its users [`retain`](Self::retain) it.
    #[cfg(feature = "save")]
    pub fn from_sources(sources: Vec<Option<StyleSource>>) -> Result<Self> {
        let mut styles = Self { sources, ..Self::default() };
        let indices = 0..styles.sources.len() as u32;
        for index in indices.clone() {
            styles.compute_entry(index);
            if styles.contains(index) {
                styles.retain(index);
                styles.release(index);
            }
        }
        for index in indices {
            if let Some(child) = styles.source(index).and_then(|source| source.child) {
                let is_childless = styles.source(child).is_some_and(|child| child.child.is_none());
                require(is_childless, "children", "have no style of their own")?;
                styles.retain(child);
            }
        }
        Ok(styles)
    }

    /// [`acquire`](Self::acquire), for a style that is already in the table.
    pub fn retain(&mut self, index: u32) {
        self.entries[index as usize].users += 1;
    }

    /// Releases the style of an emitter whose last birth is no later than `time`. The style is kept
    /// for one more lifetime, which is cheaper than counting each style's bubbles in shared pages.
    pub fn release_after(&mut self, index: u32, time: f64) {
        let last_death = time + f64::from(self.get(index).max_lifetime_with_children);
        if let Some(source) = &mut self.sources[index as usize] {
            source.needed_until = source.needed_until.max(last_death);
        }
        self.release(index);
    }

    pub fn release(&mut self, index: u32) {
        let entry = &mut self.entries[index as usize];
        entry.users -= 1;
        if entry.users == 0 && !std::mem::replace(&mut entry.is_orphan, true) {
            self.orphans.push(index);
        }
    }

    /// Frees the entries that have neither users nor bubbles. No batch may be waiting.
    pub fn retire_unused(&mut self, time: f64) {
        let mut next = 0;
        while let Some(&index) = self.orphans.get(next) {
            let source = &mut self.sources[index as usize];
            let entry = &mut self.entries[index as usize];
            if entry.users == 0 && source.as_ref().is_some_and(|source| time < source.needed_until)
            {
                next += 1;
                continue;
            }
            entry.is_orphan = false;
            self.orphans.swap_remove(next);
            if entry.users == 0
                && let Some(source) = source.take()
            {
                if let Some(key) = lookup_key(entry.hash, source.wrap_centre) {
                    self.by_hash.remove(&key);
                }
                self.wrapping -= usize::from(source.wrap_centre.is_some());
                self.vacant.push(Reverse(index));
                if let Some(child) = source.child {
                    self.parents -= 1;
                    // The child style goes to the end of the orphans, so this loop still reaches
                    // it.
                    self.release(child);
                }
            }
        }
    }
}

/// Replaces an item, or adds it just past the end.
fn put<T>(list: &mut Vec<T>, index: u32, item: T) {
    match list.get_mut(index as usize) {
        Some(old) => *old = item,
        None => list.push(item),
    }
}
