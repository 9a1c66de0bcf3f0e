//! Noticing that a file has been saved.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::host::Instant;

const BETWEEN_LOOKS: Duration = Duration::from_millis(150);

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    modified: SystemTime,
    length: u64,
}

/// It goes by the file's name, so it follows an editor that saves by renaming a new file into place.
pub struct Watch {
    path: PathBuf,
    /// `None` while there is no such file.
    loaded: Option<Stamp>,
    seen: Option<Stamp>,
    looked: Instant,
}

impl Watch {
    pub fn new(path: &Path) -> Self {
        let stamp = stamp(path);
        Self { path: path.to_owned(), loaded: stamp, seen: stamp, looked: Instant::now() }
    }

    /// True once for each change, when the file has been the same for two looks: an editor may
    /// empty a file before it writes it.
    pub fn was_saved(&mut self) -> bool {
        if self.looked.elapsed() < BETWEEN_LOOKS {
            return false;
        }
        let now = stamp(&self.path);
        self.looked = Instant::now();
        let has_settled = std::mem::replace(&mut self.seen, now) == now;
        has_settled && std::mem::replace(&mut self.loaded, now) != now
    }
}

/// A pipe has none, as it cannot be read twice.
fn stamp(path: &Path) -> Option<Stamp> {
    let file = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
    Some(Stamp { modified: file.modified().ok()?, length: file.len() })
}
