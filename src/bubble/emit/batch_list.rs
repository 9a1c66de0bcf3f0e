//! A list of batches that tasks add to, which drops what there is no memory for.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::batch::SpawnBatch;
use crate::error::Result;
use crate::memory;
use crate::tasks::Inbox;

#[derive(Default)]
pub(crate) struct BatchList {
    batches: Inbox<SpawnBatch>,
    /// The births in the batches that did not fit.
    dropped: AtomicU64,
}

impl BatchList {
    /// A list that, unlike the default, has no memory reserved.
    pub fn empty() -> Self {
        Self { batches: Inbox::empty(), dropped: AtomicU64::new(0) }
    }

    pub fn add(&self, batches: &[SpawnBatch]) {
        let mut list = self.batches.lock();
        if reserve_batches(&mut list, batches.len()).is_ok() {
            list.extend_from_slice(batches);
        } else {
            self.dropped
                .fetch_add(batches.iter().map(|batch| u64::from(batch.count)).sum(), Relaxed);
        }
    }

    pub fn append(&mut self, other: &mut Self) {
        self.add(other.items());
        other.items().clear();
        self.take_dropped_of(other);
    }

    pub fn take_dropped_of(&mut self, other: &mut Self) {
        *self.dropped.get_mut() += other.take_dropped();
    }

    pub fn items(&mut self) -> &mut Vec<SpawnBatch> {
        self.batches.items()
    }

    pub fn take_dropped(&mut self) -> u64 {
        std::mem::take(self.dropped.get_mut())
    }
}

/// Makes room in a list of batches, if there is also memory for the lists that are made from it.
pub(crate) fn reserve_batches(list: &mut Vec<SpawnBatch>, more: usize) -> Result<()> {
    const CHECKED_FROM: usize = 4096;
    if list.len() + more > list.capacity().max(CHECKED_FROM) {
        memory::ensure(3 * size_of::<SpawnBatch>() * (list.len() + more))?;
    }
    Ok(list.try_reserve(more)?)
}
