//! Saving a simulation, and resuming one.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::registration::Registration;
use crate::error::Result;
use crate::save::records::Run;
use crate::sim::Sim;
use crate::sim::snapshot::records;
use crate::sim::snapshot::saved_components::FileMethods;
use crate::sim::snapshot::tables::Scope;
use crate::{memory, save};

impl<T: Serialize + DeserializeOwned> Registration<'_, T> {
    /// Puts the component in saved files too, under a name that you must keep. Its values are
    /// stored as [postcard](https://docs.rs/postcard) stores them, so use a new name when its
    /// fields change.
    ///
    /// Needs the feature `save`.
    pub fn saved(mut self, name: &'static str) -> Self {
        if let Some(methods) = &mut self.methods {
            methods.file = Some(FileMethods::of_users(name));
        }
        self
    }
}

impl Sim {
    /// All state as the contents of a file. The version that wrote it resumes it bit for bit, and
    /// later versions open it whole.
    ///
    /// Needs the feature `save`.
    ///
    /// # Errors
    ///
    /// If an entity has a component of yours that is neither [`saved`](Registration::saved) nor
    /// [left out](Self::leave_out), and [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn save(&self) -> Result<Vec<u8>> {
        save::encode(&self.export()?)
    }

    /// Replaces all state with that of a saved file. Register your components first.
    ///
    /// Of a file that a `Stage` saved, this takes the simulation alone. `Stage::resume` also takes
    /// the scene, its names and the actions still to come.
    ///
    /// Needs the feature `save`.
    ///
    /// # Errors
    ///
    /// [`Error::BadSave`](crate::Error::BadSave) if the file is cut short, altered, of another
    /// program or from a newer version, or holds a component that is not registered. Otherwise as
    /// for [`restore`](Self::restore).
    pub fn resume(&mut self, contents: &[u8]) -> Result<()> {
        self.import(save::decode(contents)?)
    }

    pub(crate) fn export(&self) -> Result<Run> {
        // Exporting the bubbles checks its own allocations. The rest is copied twice: into records,
        // and then into words.
        memory::ensure(2 * self.footprint(Scope::Everything).entities)?;
        records::export(&self.state, &self.component_types)
    }

    /// Replaces all state with that of a run, whose stage is left to the caller.
    pub(crate) fn import(&mut self, run: Run) -> Result<()> {
        self.restore(&records::import(run, &self.component_types)?)
    }
}
