//! The types that Arrow and pandas store in a Parquet file's key-value metadata, because Parquet has
//! none for them: durations, periods and a data frame's index.

use base64::Engine;
use parquet::file::metadata::FileMetaData;
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{FieldRef, MessageHeaderRef, MessageRef, TimeUnit, TypeRef};
use serde::Deserialize;

use super::logical_type::ValueType;
use super::period::Frequency;

/// The Arrow schema has at most this many fields for each Parquet column, unless it is damaged.
const MAX_FIELDS_PER_COLUMN: usize = 64;

fn get_metadata_value<'a>(metadata: &'a FileMetaData, key: &str) -> Option<&'a str> {
    let entry = metadata
        .key_value_metadata()?
        .iter()
        .find(|entry| entry.key == key)?;
    entry.value.as_deref()
}

/// The names of the columns that hold a pandas index.
pub(super) fn find_index_columns(metadata: &FileMetaData) -> Vec<String> {
    #[derive(Deserialize)]
    struct Pandas {
        /// A range index is an object here, and has no column.
        index_columns: Vec<serde_json::Value>,
    }
    let pandas = get_metadata_value(metadata, "pandas")
        .and_then(|json| serde_json::from_str::<Pandas>(json).ok());
    let entries = pandas.into_iter().flat_map(|pandas| pandas.index_columns);
    entries
        .filter_map(|entry| entry.as_str().map(String::from))
        .collect()
}

/// Returns each column's logical type if only the Arrow schema records it. Returns `None` if the
/// file has no Arrow schema that matches its columns.
pub(super) fn find_arrow_types(metadata: &FileMetaData) -> Option<Vec<Option<ValueType>>> {
    let encoded = get_metadata_value(metadata, "ARROW:schema")?;
    let bytes = base64::engine::general_purpose::STANDARD
        .decode(encoded)
        .ok()?;
    // An IPC message follows its 32-bit length, and since Arrow 0.15 a marker before that.
    let message = bytes.strip_prefix(&[0xff; 4]).unwrap_or(&bytes).get(4..)?;
    let MessageHeaderRef::Schema(schema) =
        MessageRef::read_as_root(message).ok()?.header().ok()??
    else {
        return None;
    };
    let column_count = metadata.schema_descr().num_columns();
    let mut value_types = Vec::new();
    // Parquet's columns are the leaves of the schema, depth first.
    let mut stack = vec![schema.fields().ok()??.iter()];
    for _ in 0..MAX_FIELDS_PER_COLUMN * column_count {
        let Some(siblings) = stack.last_mut() else {
            break;
        };
        let Some(field) = siblings.next() else {
            stack.pop();
            continue;
        };
        let field = field.ok()?;
        match field
            .children()
            .ok()?
            .filter(|children| !children.is_empty())
        {
            Some(children) => stack.push(children.iter()),
            None => value_types.push(get_arrow_type(field)),
        }
    }
    (value_types.len() == column_count).then_some(value_types)
}

/// Returns the type of a duration or pandas period field, and `None` for any other field.
fn get_arrow_type(field: FieldRef) -> Option<ValueType> {
    if let TypeRef::Duration(duration) = field.type_().ok()?? {
        return Some(ValueType::Duration(match duration.unit().ok()? {
            TimeUnit::Second => 1_000_000_000,
            TimeUnit::Millisecond => 1_000_000,
            TimeUnit::Microsecond => 1000,
            TimeUnit::Nanosecond => 1,
        }));
    }
    let get_extension_value = |key| {
        let mut entries = field.custom_metadata().ok()??.iter().flatten();
        entries
            .find(|entry| entry.key().ok().flatten() == Some(key))?
            .value()
            .ok()?
    };
    if get_extension_value("ARROW:extension:name")? != "pandas.period" {
        return None;
    }
    let extension: serde_json::Value =
        serde_json::from_str(get_extension_value("ARROW:extension:metadata")?).ok()?;
    Frequency::parse(extension["freq"].as_str()?).map(ValueType::Period)
}
