//! Finding the table in a JSON document, and naming the parts that are not read.

use std::borrow::Cow;
use std::collections::HashSet;

use rayon::prelude::*;

use super::keyed::read_keyed_table;
use super::syntax::{Document, Fields, parse_string};
use super::table::JsonTable;
use crate::error::ReadError;
use crate::note::Note;

/// The maximum nesting of wrapper objects that is searched for a table.
const MAX_WRAPPER_DEPTH: usize = 8;
/// An array with more items than this is a list of rows, not a wrapper.
const MAX_WRAPPER_ITEMS: usize = 4;

pub(super) fn find_table(document: Document<'_>) -> Result<JsonTable<'_>, ReadError> {
    let text = document.0;
    let is_non_empty = |line: &&str| !line.is_empty();
    let is_row = |line: &&str| matches!(line.as_bytes(), [b'{', .., b'}'] | [b'[', .., b']']);
    let first_lines = text
        .lines()
        .map(str::trim_ascii)
        .filter(is_non_empty)
        .take(2);
    // JSON Lines are split without parsing, on all threads.
    let values = if first_lines.filter(is_row).count() == 2 {
        text.par_lines()
            .map(str::trim_ascii)
            .filter(is_non_empty)
            .collect()
    } else if text.trim_ascii_start().starts_with('[') {
        vec![text.trim_ascii()]
    } else {
        document.split_values()?
    };
    if let [value] = values[..] {
        return TableSearch {
            document,
            skipped: Vec::new(),
            opened: Vec::new(),
        }
        .search_root(value);
    }
    if !is_list_of_objects(values[0]) {
        return Ok(JsonTable::from_rows(values));
    }
    // Each line is a page of records.
    let pages = values.iter().map(|page| document.split_array(page));
    Ok(JsonTable::from_rows(
        pages.collect::<Result<Vec<_>, _>>()?.concat(),
    ))
}

fn get_first_item_byte(value: &str) -> Option<u8> {
    value.strip_prefix('[')?.trim_ascii_start().bytes().next()
}

fn is_list_of_objects(value: &str) -> bool {
    get_first_item_byte(value) == Some(b'{')
}

fn is_list_of_rows(value: &str) -> bool {
    matches!(get_first_item_byte(value), Some(b'{' | b'['))
}

fn is_list_of_scalars(value: &str) -> bool {
    !matches!(get_first_item_byte(value), None | Some(b'{' | b'[' | b']'))
}

/// Estimates the number of scalars in `value` by counting commas. Unlike the byte length, this
/// ignores long descriptions.
fn estimate_value_count(value: &str) -> usize {
    memchr::memchr_iter(b',', value.as_bytes()).count()
}

struct TableSearch<'a> {
    document: Document<'a>,
    /// The paths of the fields that hold the table, and of those that do not.
    opened: Vec<String>,
    skipped: Vec<String>,
}

impl<'a> TableSearch<'a> {
    fn search_root(mut self, root: &'a str) -> Result<JsonTable<'a>, ReadError> {
        let Some(mut table) = self.search_value(root, "", 0)? else {
            return Ok(JsonTable::from_rows(vec![root]));
        };
        let Self {
            opened, skipped, ..
        } = self;
        table
            .notes
            .extend((!skipped.is_empty()).then_some(Note::Skipped { opened, skipped }));
        Ok(table)
    }

    /// Searches `value`, found at `path`, for a table. Returns `None` if it contains no list.
    fn search_value(
        &mut self,
        value: &'a str,
        path: &str,
        depth: usize,
    ) -> Result<Option<JsonTable<'a>>, ReadError> {
        let fields = match value.as_bytes()[0] {
            b'{' if depth <= MAX_WRAPPER_DEPTH => self.document.split_object(value)?,
            b'[' => {
                let items = self.document.split_array(value)?;
                // As in `[{"page": 1}, [{…}, {…}]]`.
                if items.len() > MAX_WRAPPER_ITEMS
                    || !items.iter().any(|item| is_list_of_objects(item))
                {
                    return Ok(Some(JsonTable::from_rows(items)));
                }
                (0..)
                    .map(|index: usize| index.to_string().into())
                    .zip(items)
                    .collect()
            }
            _ => return Ok(None),
        };
        if let Some(table) = read_keyed_table(self.document, &fields)? {
            self.opened.push(path.into());
            return Ok(Some(table));
        }
        // `data` ranks first, because a sibling list of column names or row labels may be larger.
        let get_rank = |&index: &usize| {
            let (key, value) = &fields[index];
            (
                key == "data" && get_first_item_byte(value) == Some(b'['),
                value.starts_with(['[', '{']),
                estimate_value_count(value),
            )
        };
        let Some(largest) = (0..fields.len()).rev().max_by_key(get_rank) else {
            return Ok(None);
        };
        let (key, value) = &fields[largest];
        let mut is_used = vec![false; fields.len()];
        is_used[largest] = true;
        let table = if value.starts_with('{') {
            self.search_value(value, &join_path(path, key), depth + 1)?
        } else if is_list_of_objects(value) {
            Some(self.concatenate_lists(&fields, largest, &mut is_used)?)
        } else if is_list_of_rows(value) || is_list_of_scalars(value) {
            Some(self.read_parallel_lists(&fields, largest, &mut is_used)?)
        } else {
            None
        };
        for ((key, value), is_used) in fields.iter().zip(is_used) {
            if !is_used {
                self.skipped.push(join_path(path, key));
            } else if value.starts_with('[') {
                self.opened.push(join_path(path, key));
            }
        }
        Ok(table)
    }

    /// Concatenates the list of records in `fields[largest]` with every other list whose first
    /// record has similar keys (Jaccard index of at least 2/3).
    fn concatenate_lists(
        &self,
        fields: &Fields<'a>,
        largest: usize,
        is_used: &mut [bool],
    ) -> Result<JsonTable<'a>, ReadError> {
        let get_keys = |rows: &[&'a str]| -> Result<HashSet<Cow<str>>, ReadError> {
            Ok(self
                .document
                .split_object(rows[0])?
                .into_iter()
                .map(|(key, _)| key)
                .collect())
        };
        let mut lists = Vec::new();
        for (index, (_, value)) in fields.iter().enumerate() {
            if is_list_of_objects(value) {
                let rows = self.document.split_array(value)?;
                lists.push((index, get_keys(&rows)?, rows));
            }
        }
        let main_keys = lists
            .iter()
            .find(|(index, ..)| *index == largest)
            .map(|(_, keys, _)| keys.clone())
            .unwrap_or_default();
        let mut table = JsonTable::default();
        for (index, keys, rows) in lists {
            // A record may lack an optional field.
            if 3 * keys.intersection(&main_keys).count() >= 2 * keys.union(&main_keys).count() {
                is_used[index] = true;
                table.rows.extend(rows);
                table
                    .sources
                    .push((fields[index].0.clone(), table.rows.len()));
            }
        }
        if table.sources.len() == 1 {
            table.sources.clear();
        }
        Ok(table)
    }

    /// Reads `fields[largest]`, a list of arrays or one column, with its sibling lists of scalars.
    /// A sibling is either the names of the arrays' items or, if it has one value per row, another
    /// column.
    fn read_parallel_lists(
        &self,
        fields: &Fields<'a>,
        largest: usize,
        is_used: &mut [bool],
    ) -> Result<JsonTable<'a>, ReadError> {
        let items = self.document.split_array(fields[largest].1)?;
        let row_count = items.len();
        let mut table = JsonTable::default();
        let mut item_count = 0;
        if is_list_of_rows(fields[largest].1) {
            item_count = self.document.split_array(items[0])?.len();
            table.rows = items;
        }
        let to_labels = |values: Vec<&'a str>| {
            Vec::from_iter(
                values
                    .into_iter()
                    .map(|value| parse_string(value).unwrap_or(value.into())),
            )
        };
        for (index, (key, value)) in fields.iter().enumerate() {
            if !is_list_of_scalars(value) {
                continue;
            }
            let values = self.document.split_array(value)?;
            let are_names = values.len() == item_count
                && (key == "columns"
                    || (key != "index" && values[0].starts_with('"') && !key.contains("target")));
            if are_names && table.item_names.is_empty() {
                table.item_names = to_labels(values);
            } else if values.len() != row_count {
                continue;
            } else if key == "index" && item_count > 0 {
                table = table.with_index(to_labels(values));
            } else {
                table.columns.push((key.clone(), values));
            }
            is_used[index] = true;
        }
        Ok(table)
    }
}

/// Returns the path of a field, for a note. `parent` is truncated, because it is repeated for each
/// of its fields.
fn join_path(parent: &str, key: &str) -> String {
    const MAX_PARENT_CHARACTERS: usize = 40;
    let parent = parent
        .chars()
        .take(MAX_PARENT_CHARACTERS)
        .chain((!parent.is_empty()).then_some('.'));
    parent.chain(key.chars()).collect()
}
