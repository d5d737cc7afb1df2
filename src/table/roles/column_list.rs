//! Column selection by names, positions and ranges.

use std::fmt;
use std::ops::RangeInclusive;

use crate::Result;
use crate::error::{ColumnError, ListUse};
use crate::table::csv::{Splitter, Syntax};
use crate::text::decode_name;

/// Shorter runs of adjacent columns are more readable as names than as a range.
const MIN_RANGE_LENGTH: usize = 6;

/// A column selection, such as `width,3,"a,b"` or `2-5`. Positions are one-based, and a name takes
/// precedence over a position.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnList(String);

impl From<&str> for ColumnList {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for ColumnList {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl ColumnList {
    /// Creates a list that [`find`](Self::find) resolves to the zero-based `indices`. Long runs
    /// become ranges of positions.
    ///
    /// # Panics
    ///
    /// May panic if an index is out of bounds for `names`.
    #[doc(alias("from_indices"))]
    pub fn of(names: &[&str], indices: &[usize]) -> Self {
        let mut items = Vec::new();
        for run in indices.chunk_by(|before, after| before + 1 == *after) {
            if run.len() >= MIN_RANGE_LENGTH {
                items.push(format!("{}-{}", run[0] + 1, run[run.len() - 1] + 1));
            } else {
                items.extend(run.iter().map(|&index| quote_list_item(names[index])));
            }
        }
        Self(items.join(","))
    }

    /// Adds the columns of `other` at the end.
    pub fn append(&mut self, other: Self) {
        self.0.push(',');
        self.0.push_str(&other.0);
    }

    /// Returns the zero-based indices of the listed columns in `names`. An error carries
    /// `used_for`.
    pub fn find(&self, names: &[&str], used_for: ListUse) -> Result<Vec<usize>> {
        // A single name needs no quotes, even if it contains a comma.
        if let Some(index) = find_by_name(names, &self.0) {
            return Ok(vec![index]);
        }
        let mut indices = Vec::new();
        for item in split_list(&self.0) {
            if let Some(index) =
                find_by_name(names, &item).or_else(|| find_by_position(names, &item))
            {
                indices.push(index);
            } else if let Some(range) = find_by_range(names, &item) {
                indices.extend(range);
            } else {
                let known = names.iter().map(|name| name.to_string()).collect();
                return Err(ColumnError::NoSuchColumn {
                    used_for,
                    name: item,
                    known,
                }
                .into());
            }
        }
        Ok(indices)
    }
}

/// Splits a comma-separated list with CSV quoting into its items.
pub(crate) fn split_list(list: &str) -> Vec<String> {
    let cells = Splitter::new(Syntax::from_delimiter(b',')).split_cells(list.as_bytes());
    cells.iter().map(|cell| decode_name(cell)).collect()
}

/// Quotes `name` for such a list, if it needs quotes.
pub(crate) fn quote_list_item(name: &str) -> String {
    if name.contains([',', '"', '\n', '\r']) {
        format!("\"{}\"", name.replace('"', "\"\""))
    } else {
        name.into()
    }
}

/// Returns the index of the name that equals `item`, or else of the first that matches it ignoring
/// ASCII case.
fn find_by_name(names: &[&str], item: &str) -> Option<usize> {
    let exact = names.iter().position(|name| *name == item);
    exact.or_else(|| {
        names
            .iter()
            .position(|name| name.eq_ignore_ascii_case(item))
    })
}

fn find_by_position(names: &[&str], item: &str) -> Option<usize> {
    let index = item.parse::<usize>().ok()?.checked_sub(1)?;
    (index < names.len()).then_some(index)
}

fn find_by_range(names: &[&str], item: &str) -> Option<RangeInclusive<usize>> {
    let (first, last) = item.split_once('-')?;
    let range = find_by_position(names, first)?..=find_by_position(names, last)?;
    (!range.is_empty()).then_some(range)
}
