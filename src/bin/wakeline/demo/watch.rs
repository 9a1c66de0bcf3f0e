//! Noticing that a file has been saved.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::host::Instant;

const POLL_INTERVAL: Duration = Duration::from_millis(150);

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    modified: SystemTime,
    length: u64,
}

/// Watches a file by its name, and so follows an editor that saves by renaming a new file into
/// place.
pub struct Watch {
    path: PathBuf,
    /// The stamp of the file that was last loaded; `None` while there is no such file.
    loaded: Option<Stamp>,
    seen: Option<Stamp>,
    polled: Instant,
}

impl Watch {
    pub fn new(path: &Path) -> Self {
        let stamp = stamp(path);
        Self { path: path.to_owned(), loaded: stamp, seen: stamp, polled: Instant::now() }
    }

    /// True once for each change, when the file has been the same for two polls: an editor may
    /// empty a file before it writes it.
    pub fn was_saved(&mut self) -> bool {
        if self.polled.elapsed() < POLL_INTERVAL {
            return false;
        }
        let now = stamp(&self.path);
        self.polled = Instant::now();
        let has_settled = std::mem::replace(&mut self.seen, now) == now;
        has_settled && std::mem::replace(&mut self.loaded, now) != now
    }
}

/// A file's time and length. A pipe has no stamp, as it cannot be read twice.
fn stamp(path: &Path) -> Option<Stamp> {
    let file = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
    Some(Stamp { modified: file.modified().ok()?, length: file.len() })
}
