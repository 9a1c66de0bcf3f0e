//! How the bubbles lay in memory, which only a bit-exact resume needs.
//!
//! Which page a birth goes to, and when a page is next moved, change later results by rounding. So a
//! file also holds these details, under a tag. A version with another tag leaves them out, and puts the
//! same bubbles in fresh pages.

use super::BubbleColumns;
use crate::error::Result;
use crate::lanes::Aabb;
use crate::random::combine;
use crate::save::Record;
use crate::save::codec::records;
use crate::save::reader::Reader;
use crate::save::writer::Writer;

/// Raise this when the meaning of a field below changes. A change of names changes the tag by itself.
const REVISION: u64 = 1;
const TAG: u64 = combine(LayoutRecord::SCHEMA, REVISION);

pub(crate) struct Layout(pub Option<LayoutRecord>);

impl Record for Layout {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.field("tag", &TAG);
        writer.field("details", &self.0);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        if reader.field::<u64>("tag")? == TAG {
            return reader.field("details").map(Self);
        }
        reader.within("details", |reader| {
            reader.skip_all_within();
            Ok(Self(None))
        })
    }
}

records! {
    struct LayoutRecord {
        /// One for each group in order, and `None` for each page that has emptied.
        pages: Vec<Option<PageRecord>>,
        /// The lanes of the pages that hold no live bubble. They move, and so widen bounds.
        padding: BubbleColumns,
        streams: Vec<StreamRecord>,
        cell_level: u8,
        cell_level_time: f64,
        pages_opened: u64,
        /// Each emitter's `due` and `expected_rate`.
        emitters: Vec<(f32, f32)>,
    }

    /// The fields of a page's header and masks that its group does not have.
    struct PageRecord {
        lanes: usize,
        len: u32,
        first_block: u32,
        just_died: u32,
        varying_rows: u8,
        next_death: f64,
        due: f64,
        bounds: Aabb,
        largest_radius: f32,
        earliest_birth: f64,
        latest_birth: f64,
        closes: f64,
        next_compaction: f64,
        positions: Aabb,
        velocities: Aabb,
        accelerations: Aabb,
        least_damping: f32,
        most_damping: f32,
        /// For each block from the first that is in use.
        alive: Vec<u16>,
        /// For each block that the page's masks cover.
        next_deaths: Vec<u32>,
        /// The first lane of each cohort, or none if each cohort is a block.
        cohort_starts: Vec<u16>,
    }

    struct StreamRecord {
        key: u64,
        page: u32,
        opened: f64,
        closes: f64,
    }
}
