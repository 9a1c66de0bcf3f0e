//! How the values of a component type go into the record of a table, and come out of it.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result, require};
use crate::save::records::{Bytes, OwnComponent, TableRecord, UserColumnRecord};

pub(crate) struct FileMethods<T> {
    /// The name that a type of the user's is saved under.
    pub name: Option<&'static str>,
    export: fn(&str, Vec<T>, &mut TableRecord) -> Result<()>,
    import: fn(&str, &mut TableRecord) -> Result<Option<Vec<T>>>,
}

// Deriving these would ask that `T` be `Copy`.
impl<T> Copy for FileMethods<T> {}

impl<T> Clone for FileMethods<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> FileMethods<T> {
    pub fn of_own() -> Self
    where
        T: OwnComponent,
    {
        let export = |_: &str, values, table: &mut TableRecord| {
            *T::column(table) = Some(values);
            Ok(())
        };
        Self { name: None, export, import: |_, table| Ok(T::column(table).take()) }
    }

    pub fn of_users(name: &'static str) -> Self
    where
        T: Serialize + DeserializeOwned,
    {
        Self { name: Some(name), export: serialize, import: deserialize }
    }

    pub fn export(
        methods: &Option<Self>,
        type_name: &str,
        values: Vec<T>,
        table: &mut TableRecord,
    ) -> Result<()> {
        let Some(Self { name, export, .. }) = methods else {
            let problem = format!("was not called for `{type_name}`, so the file would lose it");
            return Err(Error::Invalid { field: "saved", problem });
        };
        export(name.unwrap_or_default(), values, table)
    }

    /// `None` if the table does not have this type.
    pub fn import(methods: &Option<Self>, table: &mut TableRecord) -> Result<Option<Vec<T>>> {
        let Some(Self { name, import, .. }) = methods else { return Ok(None) };
        let values = import(name.unwrap_or_default(), table)?;
        let fits = values.as_ref().is_none_or(|values| values.len() == table.entities.len());
        require(fits, "tables", "have more or fewer values than entities")?;
        Ok(values)
    }
}

fn serialize<T: Serialize>(name: &str, values: Vec<T>, table: &mut TableRecord) -> Result<()> {
    let values = values.iter().map(|value| postcard::to_stdvec(value).map(Bytes));
    let values = values.collect::<Result<_, _>>().map_err(|error| Error::Invalid {
        field: "saved",
        problem: format!("was given `{}`, which {error}", std::any::type_name::<T>()),
    })?;
    table.user.push(UserColumnRecord { name: name.to_owned(), values });
    Ok(())
}

fn deserialize<T: DeserializeOwned>(name: &str, table: &mut TableRecord) -> Result<Option<Vec<T>>> {
    let Some(index) = table.user.iter().position(|column| column.name == name) else {
        return Ok(None);
    };
    let read = |Bytes(bytes): Bytes| match postcard::take_from_bytes(&bytes) {
        // Bytes that are left over were fields that the type no longer has.
        Ok((value, [])) => Ok(value),
        _ => {
            let problem = format!(
                "holds a component {name:?} that does not fit the type that is registered under that name"
            );
            Err(Error::BadSave { problem })
        }
    };
    table.user.remove(index).values.into_iter().map(read).collect::<Result<_>>().map(Some)
}
