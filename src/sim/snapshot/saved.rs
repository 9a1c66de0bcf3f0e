//! Saving a simulation, and resuming one.

use std::any::TypeId;
use std::collections::HashMap;

use hecs::Entity;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::components::{ComponentTypes, FileMethods};
use super::tables::{ComponentTable, Scope, Tables, check_registered};
use super::{EffectsCopy, Snapshot};
use crate::error::{Error, Result};
use crate::sim::Sim;
use crate::sim::api::registration::Registration;
use crate::sim::world::registry::{Kind, Slots};
use crate::state::{Loaded, Reader, State, Visitor, Writer, file};

impl<T: Serialize + DeserializeOwned> Registration<'_, T> {
    /// Puts the component in saved files too, under a name that you must keep. Its values are stored
    /// as [postcard](https://docs.rs/postcard) stores them, so use a new name when its fields change.
    ///
    /// FeatureCounts the feature `save`.
    pub fn saved(mut self, name: &'static str) -> Self {
        if let Some(methods) = &mut self.methods {
            methods.name = name;
            methods.file = Some(FileMethods { save: save_value, load: load_value });
        }
        self
    }
}

fn save_value<T: Serialize>(value: &T, visitor: &mut dyn Visitor) -> Result<()> {
    let bytes = postcard::to_stdvec(value).map_err(|error| Error::Invalid {
        field: "saved",
        problem: format!("was given `{}`, which {error}", std::any::type_name::<T>()),
    })?;
    file::write_bytes(&bytes, visitor);
    Ok(())
}

fn load_value<T: DeserializeOwned>(reader: &mut Reader<'_>) -> Loaded<T> {
    postcard::from_bytes(&file::read_bytes(reader)?)
        .map_err(|_| reader.damage("does not fit the type that is registered under that name"))
}

impl Sim {
    /// All state as the contents of a file. The version that wrote it resumes it bit for bit, and later
    /// versions open it whole.
    ///
    /// FeatureCounts the feature `save`.
    ///
    /// # Errors
    ///
    /// If an entity has a component of yours that is neither [`saved`](Registration::saved) nor
    /// [left out](Self::leave_out).
    pub fn save(&self) -> Result<Vec<u8>> {
        let mut writer = Writer::default();
        self.write_state(&mut writer)?;
        Ok(file::encode(&writer))
    }

    /// Replaces all state with that of a saved file. Register your components first.
    ///
    /// FeatureCounts the feature `save`.
    ///
    /// # Errors
    ///
    /// [`Error::BadSave`] if the file is cut short, altered, of another program or from a newer
    /// version, or holds a component that is not registered. Otherwise as for [`restore`](Self::restore).
    pub fn resume(&mut self, contents: &[u8]) -> Result<()> {
        let snapshot = self.read_state(&mut file::decode(contents)?)?;
        self.restore(&snapshot)
    }

    pub(crate) fn write_state(&self, visitor: &mut dyn Visitor) -> Result<()> {
        check_registered(&self.state.world, &self.component_types, Scope::Everything)?;
        let mut tables = Tables::default();
        tables.capture(&self.state.world, &self.component_types, Scope::Everything);
        visitor.field("gameplay", &self.state.game);
        visitor.field("effects", &self.state.effects);
        visitor.field("bubbles", &self.state.bubbles);
        visitor.field("cameras", &self.state.cameras);
        visitor.field("free_entities", &tables.free);
        self.write_room_for_cleared_ids(tables.ids_ever_used, visitor);
        visitor.enter("world");
        visitor.words(&[tables.iter().count() as u32]);
        tables.iter().try_for_each(|table| self.write_table(table, visitor))?;
        visitor.leave();
        Ok(())
    }

    /// A reader takes no id that is beyond the file's length. Between `World::clear` and the next step,
    /// the stores hold ids that the world no longer lists, so this adds a word for each.
    fn write_room_for_cleared_ids(&self, ids_listed: u32, visitor: &mut dyn Visitor) {
        let owners = Kind::STORED
            .into_iter()
            .flat_map(|kind| self.state.slots(kind))
            .flat_map(Slots::owners);
        let held = owners.copied().chain(self.state.parent_links().map(|(_, parent)| parent));
        let ids_held = held.map(|entity| entity.id() + 1).max().unwrap_or(0);
        if ids_held > ids_listed {
            visitor.field("cleared_ids", &vec![0_u32; (ids_held - ids_listed) as usize]);
        }
    }

    fn write_table(&self, table: &ComponentTable, visitor: &mut dyn Visitor) -> Result<()> {
        table.entities.walk(visitor);
        visitor.words(&[table.columns.len() as u32]);
        for column in &table.columns {
            let name = column.name();
            if self.component_types.known.iter().filter(|known| known.name() == name).count() > 1 {
                let problem =
                    format!("needs a name of its own for each type, and `{name}` is taken");
                return Err(Error::Invalid { field: "saved", problem });
            }
            file::write_bytes(name.as_bytes(), visitor);
            visitor.enter(name);
            column.save(visitor).unwrap_or_else(|| {
                let problem = format!("was not called for `{name}`, so the file would lose it");
                Err(Error::Invalid { field: "saved", problem })
            })?;
            visitor.leave();
        }
        Ok(())
    }

    pub(crate) fn read_state(&self, reader: &mut Reader<'_>) -> Result<Snapshot> {
        let mut snapshot = Snapshot { is_filled: true, ..Snapshot::new() };
        let (mut effects, tables) = (EffectsCopy::blank(), &mut snapshot.tables);
        reader.field("gameplay", &mut snapshot.game)?;
        effects.load(reader)?;
        snapshot.effects = Some(effects);
        reader.within("free_entities", |reader| {
            reader.list(|reader| reader.listed_entity().map(|entity| tables.free.push(entity)))
        })?;
        reader.within("world", |reader| {
            reader.list(|reader| {
                read_table(reader, &self.component_types).map(|table| tables.list.push(table))
            })
        })?;
        let in_use: usize = tables.iter().map(|table| table.entities.len()).sum();
        tables.ids_ever_used = (in_use + tables.free.len()) as u32;
        match inconsistency(&snapshot, reader) {
            Some(problem) => Err(Error::BadSave { problem: format!("is damaged: {problem}") }),
            None => Ok(snapshot),
        }
    }
}

fn read_table(reader: &mut Reader<'_>, types: &ComponentTypes) -> Loaded<ComponentTable> {
    let mut table = ComponentTable::default();
    reader.list(|reader| reader.listed_entity().map(|entity| table.entities.push(entity)))?;
    reader.list(|reader| {
        let name = String::from_utf8_lossy(&file::read_bytes(reader)?).into_owned();
        let unregistered = || {
            let name: String = name.chars().take(60).collect();
            let problem = format!("holds the component {name:?}: register it as `saved` first");
            Error::BadSave { problem }
        };
        let known = types.known.iter().find(|known| known.name() == name);
        let mut column = known.ok_or_else(unregistered)?.emptied();
        reader.always_within(column.name(), |reader| {
            column.load(table.entities.len(), reader).unwrap_or_else(|| Err(unregistered()))
        })?;
        table.columns.push(column);
        Ok(())
    })?;
    Ok(table)
}

/// What would make a step panic or never end. The check of integrity has passed by now, so only a
/// file that was made by other means can have any of this.
fn inconsistency(snapshot: &Snapshot, reader: &Reader<'_>) -> Option<&'static str> {
    let Snapshot { tables, game, effects, .. } = snapshot;
    let entities = tables.iter().flat_map(|table| &table.entities).chain(&tables.free);
    let mut ids: Vec<u32> = entities.map(|entity| entity.id()).collect();
    ids.sort_unstable();
    let has_twin_columns = |table: &ComponentTable| {
        let types: Vec<TypeId> = table.columns.iter().map(|at| at.component_type()).collect();
        (1..types.len()).any(|index| types[..index].contains(&types[index]))
    };
    let mut parents = HashMap::new();
    let effects = effects.as_ref()?;
    let (attached, emitters) = (&game.attachments.store, &effects.bubbles.emitters);
    parents.extend(emitters.owners().iter().zip(emitters.hot.iter().map(|at| at.parent.entity)));
    parents.extend(attached.owners().iter().zip(attached.hot.iter().map(|joint| joint.parent)));
    let is_listed = |parent: &Entity| reader.could_list(*parent);
    let problems = [
        (ids.windows(2).any(|pair| pair[0] == pair[1]), "an entity is listed twice"),
        (tables.iter().any(has_twin_columns), "an entity has a component twice"),
        (!parents.values().all(is_listed), "something rides on no entity of this run"),
        (has_cycle(&parents), "attachments form a cycle"),
        (!(0.0..=1e12).contains(&game.time), "its time is out of range"),
        (effects.bubbles.time() != effects.effects.time, "its bubbles are of another time"),
    ];
    problems.into_iter().find_map(|(is_so, problem)| is_so.then_some(problem))
}

fn has_cycle(parents: &HashMap<&Entity, Entity>) -> bool {
    // For each entity that has been passed, the one that the walk began at.
    let mut reached_from = HashMap::new();
    parents.keys().any(|&start| {
        let mut way_up = std::iter::successors(Some(start), |&entity| parents.get(entity));
        let first_known = way_up.find(|&entity| {
            let is_known = reached_from.contains_key(entity);
            reached_from.entry(entity).or_insert(start);
            is_known
        });
        first_known.is_some_and(|entity| reached_from[entity] == start)
    })
}
