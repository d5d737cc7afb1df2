//! Selects the column that names the rows, and formats row names.

use std::collections::HashSet;

use super::cells::is_missing_category;
use super::parsed_table::Table;
use super::roles::{ColumnList, ColumnName, Reason};
use super::scan::ColumnType;
use crate::Result;
use crate::error::ListUse;
use crate::text::decode_name;

/// The number of leading rows that are inspected for name length and repetition.
const INSPECTED_ROW_COUNT: usize = 64;
/// Cells that are longer than this on average are free text, not names.
const MAX_MEAN_NAME_BYTES: usize = 48;
/// A text column with fewer repeated levels than this is categorical, not a column of names.
const MIN_REPEATED_NAME_LEVELS: usize = 30;
/// A column counts as unique at this fraction of distinct cells, since two people may share a name.
const MIN_UNIQUE_FRACTION: f64 = 0.9;
const NAME_WORDS: &[&str] = &["name", "names", "title", "rownames"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RowNameColumn {
    pub column: usize,
    uniqueness: Uniqueness,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Uniqueness {
    Unique,
    /// Names repeat, and the year or date column at this index disambiguates them.
    Dated(usize),
    /// Names repeat, so the row number disambiguates them.
    Repeated,
}

impl Table {
    /// Returns the `requested` column, or else the likeliest row-name column if there is one.
    pub(crate) fn find_row_name_column(
        &self,
        requested: Option<&ColumnList>,
    ) -> Result<Option<RowNameColumn>> {
        let requested = match requested {
            Some(list) => list
                .find(&self.names(), ListUse::RowNames)?
                .first()
                .copied(),
            None => None,
        };
        let candidates: Vec<usize> = match requested {
            Some(column) => vec![column],
            None => (0..self.columns.len())
                .filter(|&column| self.can_name_rows(column))
                .collect(),
        };
        if candidates.is_empty() {
            return Ok(None);
        }
        let first_rows: Vec<_> = (0..self.len().min(INSPECTED_ROW_COUNT))
            .map(|row| self.cells(row))
            .collect();
        let is_short = |&column: &usize| {
            let bytes: usize = first_rows.iter().map(|cells| cells[column].len()).sum();
            requested.is_some() || bytes <= MAX_MEAN_NAME_BYTES * first_rows.len()
        };
        // Prefer names that can be told apart, then text over IDs, then a header such as `name`.
        let rank = |name_column: &RowNameColumn| {
            let column = &self.columns[name_column.column];
            let name = ColumnName::from_column(column);
            let is_text = column.column_type == ColumnType::Text && name.last_word() != "id";
            (
                name_column.uniqueness != Uniqueness::Repeated,
                is_text,
                name.has_any_word(NAME_WORDS),
            )
        };
        let name_columns = candidates
            .into_iter()
            .filter(is_short)
            .map(|column| RowNameColumn {
                column,
                uniqueness: self.classify_uniqueness(column, &first_rows),
            });
        let is_acceptable = |name_column: &RowNameColumn| {
            let has_name_word =
                ColumnName::from_column(&self.columns[name_column.column]).has_any_word(NAME_WORDS);
            requested.is_some() || name_column.uniqueness != Uniqueness::Repeated || has_name_word
        };
        // Ties go to the first column.
        Ok(name_columns.filter(is_acceptable).rev().max_by_key(rank))
    }

    /// Whether the column is free or mixed text, a category with many levels, or an ID that does
    /// not merely count the rows.
    fn can_name_rows(&self, column_index: usize) -> bool {
        let column = &self.columns[column_index];
        match self.inferred_roles[column_index].reason {
            Reason::FreeText | Reason::TextAndNumbers => true,
            Reason::Category { levels } => levels >= MIN_REPEATED_NAME_LEVELS,
            // A sequential ID adds nothing to the row number.
            Reason::Id => !(column.is_increasing && column.stats.max <= self.len() as f64),
            _ => false,
        }
    }

    /// Determines whether the names in `column` are nearly unique and, if not, what disambiguates
    /// them. `first_rows` serves as a sample if the column's levels are unknown.
    fn classify_uniqueness(&self, column: usize, first_rows: &[Vec<String>]) -> Uniqueness {
        let is_nearly_unique =
            |count: usize, total: usize| count as f64 >= MIN_UNIQUE_FRACTION * total as f64;
        let is_unique = match &self.columns[column].levels {
            Some(levels) => is_nearly_unique(levels.len(), self.len()),
            None => {
                let distinct: HashSet<_> = first_rows.iter().map(|cells| &cells[column]).collect();
                is_nearly_unique(distinct.len(), first_rows.len())
            }
        };
        let is_temporal = |column_index: &usize| {
            matches!(
                self.inferred_roles[*column_index].reason,
                Reason::Years | Reason::Dates
            )
        };
        match (0..self.columns.len()).find(is_temporal) {
            _ if is_unique => Uniqueness::Unique,
            Some(time_column) => Uniqueness::Dated(time_column),
            None => Uniqueness::Repeated,
        }
    }

    /// Returns the display name of `row`, or `None` if its cell is missing.
    pub(crate) fn row_name(&self, name_column: RowNameColumn, row: usize) -> Option<String> {
        let cells = self.storage.cells(row);
        let cell = |column: usize| {
            let cell = cells.get(column)?;
            (!cell.is_empty() && !is_missing_category(cell)).then(|| decode_name(cell))
        };
        let mut name = cell(name_column.column)?;
        // A bare number would be mistaken for the row number.
        if self.is_numeric(name_column.column) {
            let column = &self.columns[name_column.column];
            let has_descriptive_name = column.is_named && !NAME_WORDS.contains(&&*column.name);
            name = format!(
                "{} {name}",
                if has_descriptive_name {
                    &column.name
                } else {
                    "ID"
                }
            );
        }
        Some(match name_column.uniqueness {
            Uniqueness::Unique => name,
            Uniqueness::Dated(time_column) => {
                format!("{name} {}", cell(time_column).unwrap_or_default())
            }
            Uniqueness::Repeated => format!("{name} (row {})", row + 1),
        })
    }
}
