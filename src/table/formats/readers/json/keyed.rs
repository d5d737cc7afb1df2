//! Reads an object of objects, as pandas' `to_json` writes with `orient="columns"` or `"index"`.

use std::borrow::Cow;
use std::collections::HashSet;

use super::syntax::{Document, Fields};
use super::table::{JsonTable, is_range_index};
use crate::error::ReadError;

use crate::note::Note;

/// The number of inner objects that are compared to infer the orientation.
const MAX_COMPARED_OBJECTS: usize = 16;
/// On the shorter axis, fewer keys than this that count from 0 are more likely column indices than
/// row labels.
const MIN_RANGE_INDEX_LENGTH: usize = 10;

/// Reads `outer` as a table. Returns `None` unless every value is an object, and those share at
/// least half of their keys.
pub(super) fn read_keyed_table<'a>(
    document: Document<'a>,
    outer: &Fields<'a>,
) -> Result<Option<JsonTable<'a>>, ReadError> {
    if outer.is_empty() || !outer.iter().all(|(_, value)| value.starts_with('{')) {
        return Ok(None);
    }
    let compared = outer
        .iter()
        .take(MAX_COMPARED_OBJECTS)
        .map(|(_, value)| document.split_object(value));
    let inner: Vec<Fields> = compared.collect::<Result<_, _>>()?;
    let first_keys: HashSet<&str> = inner[0].iter().map(|(key, _)| &**key).collect();
    let shares_keys = |fields: &Fields| {
        let shared_count = fields
            .iter()
            .filter(|(key, _)| first_keys.contains(&**key))
            .count();
        2 * shared_count >= fields.len().min(first_keys.len()).max(1)
    };
    // One or two objects around a list or another object are a wrapper.
    let is_wrapper = outer.len() <= 2
        && inner
            .iter()
            .flatten()
            .any(|(_, value)| value.starts_with(['[', '{']));
    if is_wrapper || !inner.iter().all(shares_keys) {
        return Ok(None);
    }
    let (outer_keys_are_rows, is_certain) = infer_orientation(outer, &inner);
    let mut table = if outer_keys_are_rows {
        let (labels, rows) = outer.iter().cloned().unzip();
        JsonTable::from_rows(rows).with_index(labels)
    } else {
        read_columns(document, outer)?
    };
    table
        .notes
        .extend((!is_certain).then_some(Note::JsonOrientation {
            outer_keys_are_rows,
        }));
    Ok(Some(table))
}

/// Returns whether the outer keys name rows, and whether that is certain.
fn infer_orientation(outer: &Fields, inner: &[Fields]) -> (bool, bool) {
    // A column has one type, and a row may have several.
    let is_mixed = |fields: &Fields| has_text_and_numbers(fields.iter().map(|(_, value)| *value));
    let mixed_count = inner.iter().filter(|fields| is_mixed(fields)).count();
    if mixed_count == inner.len() {
        return (true, true);
    }
    if mixed_count == 0 && has_text_and_numbers(inner.iter().flatten().map(|(_, value)| *value)) {
        return (false, true);
    }
    let has_more_outer_keys = outer.len() > inner[0].len();
    match [outer, &inner[0]].map(|fields| is_range_index(fields.iter().map(|(key, _)| key))) {
        [true, false] if has_more_outer_keys || outer.len() >= MIN_RANGE_INDEX_LENGTH => {
            (true, has_more_outer_keys)
        }
        [false, true] if !has_more_outer_keys || inner[0].len() >= MIN_RANGE_INDEX_LENGTH => {
            (false, !has_more_outer_keys)
        }
        _ => (has_more_outer_keys, false),
    }
}

fn has_text_and_numbers<'a>(mut values: impl Iterator<Item = &'a str> + Clone) -> bool {
    values.clone().any(|value| value.starts_with('"'))
        && values
            .any(|value| value.starts_with(|first: char| first == '-' || first.is_ascii_digit()))
}

/// Reads each inner object as a column, with its keys as row labels.
fn read_columns<'a>(
    document: Document<'a>,
    outer: &Fields<'a>,
) -> Result<JsonTable<'a>, ReadError> {
    let mut labels: Vec<Cow<str>> = Vec::new();
    let mut row_by_label = foldhash::HashMap::default();
    let mut table = JsonTable::default();
    for (name, object) in outer {
        let mut values = Vec::new();
        for (position, (label, value)) in document.split_object(object)?.into_iter().enumerate() {
            // Columns nearly always list their rows in one order.
            let row = match labels.get(position) {
                Some(known) if *known == label => position,
                _ => *row_by_label.entry(label.clone()).or_insert_with(|| {
                    labels.push(label);
                    labels.len() - 1
                }),
            };
            values.resize(values.len().max(row + 1), "");
            values[row] = value;
        }
        ReadError::check_size(labels.len(), outer.len())?;
        table.columns.push((name.clone(), values));
    }
    for (_, values) in &mut table.columns {
        values.resize(labels.len(), "");
    }
    Ok(table.with_index(labels))
}
