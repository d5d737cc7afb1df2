//! The `Table` type: a file's text, its rows and its column types.

use std::collections::HashSet;
use std::sync::Mutex;

use rayon::prelude::*;

use super::cells::CategoryLookup;
use super::csv::Splitter;
use super::numbers::{ColumnFormat, number};
use super::roles::{Columns, Reason, Roles, Verdict};
use super::row_id::RowId;
use super::scan::{Column, ColumnType, ScanStats, row_scan, sample_row_indices};
use super::storage::TableStorage;
use crate::numeric::Matrix;
use crate::parallel::Parallel;
use crate::text::decode_name;
use crate::{Result, Watch, limits};

/// A parsed table. It keeps the file's original text, so that labelling it changes no cell.
pub struct Table {
    pub(crate) storage: TableStorage,
    pub(crate) formats: Vec<ColumnFormat>,
    pub(crate) scan_stats: ScanStats,
    pub(crate) columns: Vec<Column>,
    pub(super) inferred_roles: Vec<Verdict>,
    /// The ID of each row. Empty unless the table was edited.
    pub(super) row_ids: Vec<RowId>,
    /// The parsed numbers. The first dataset takes them and scales them in place; later ones parse
    /// the text again. The public constructors accept a shared `Arc<Table>`, so without the mutex
    /// the first dataset would need a copy of the matrix or a second parse.
    pub(super) numbers: Mutex<Option<Matrix>>,
}

impl Table {
    /// The number of data rows.
    pub fn len(&self) -> usize {
        self.storage.len()
    }

    /// Whether there are no data rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The columns' names. Those that the file does not name are `column1`, `column2`, …
    pub fn names(&self) -> Vec<&str> {
        self.storage
            .layout()
            .names
            .iter()
            .map(String::as_str)
            .collect()
    }

    /// A row's cells as text, one for each column.
    pub fn cells(&self, row: usize) -> Vec<String> {
        let mut cells: Vec<String> = self
            .storage
            .cells(row)
            .iter()
            .map(|cell| decode_name(cell))
            .collect();
        cells.resize(self.columns.len(), String::new());
        cells
    }

    /// Returns the identity of `row`, which edits do not change. In an unedited table it is the
    /// row's index in the file.
    pub(crate) fn row_id(&self, row: usize) -> RowId {
        self.row_ids
            .get(row)
            .copied()
            .unwrap_or(RowId::File(row as u32))
    }

    /// Returns the index of the first trailing totals row, or the row count if there is none.
    /// Totals must stay last to be recognised.
    pub(crate) fn find_totals_start(&self) -> usize {
        (0..self.len())
            .rfind(|row| !self.scan_stats.total_rows.contains(row))
            .map_or(0, |last| last + 1)
    }

    /// Returns a matrix with one column per element of `column_indices`: that column's numbers, or
    /// NaN for `None`.
    pub(crate) fn take_numbers(
        &self,
        column_indices: &[Option<usize>],
        watch: &Watch,
    ) -> Result<Matrix> {
        let cached = self
            .numbers
            .lock()
            .ok()
            .and_then(|mut cached| cached.take());
        match (cached, &self.storage) {
            (Some(numbers), _) => numbers.into_columns(column_indices),
            _ if column_indices.is_empty() => Ok(Matrix::new(1)),
            (None, TableStorage::Text(rows)) => {
                let scanned = row_scan::scan_table(rows, &self.formats, &[], watch)?;
                scanned.numbers.into_columns(column_indices)
            }
            (None, TableStorage::Parquet { file, .. }) => {
                file.read_numbers(column_indices, &self.formats, watch)
            }
        }
    }

    /// Returns the address of the parsed numbers, or `None` once a dataset has taken them.
    #[cfg(test)]
    pub(crate) fn get_numbers_address(&self) -> Option<*const f64> {
        Some(self.numbers.lock().unwrap().as_ref()?.values().as_ptr())
    }

    pub(crate) fn read_cell_number(&self, row: usize, column: usize) -> Option<f64> {
        match &self.storage {
            TableStorage::Text(rows) => {
                self.parse_record_number(&mut rows.make_splitter(), rows.get_record(row), column)
            }
            TableStorage::Parquet { .. } => {
                self.parse_number(self.storage.cells(row).get(column)?, self.formats[column])
            }
        }
    }

    fn parse_record_number(
        &self,
        splitter: &mut Splitter,
        record: &[u8],
        column: usize,
    ) -> Option<f64> {
        let start = splitter.skip_cells(record, 0, column)?;
        let format = self
            .storage
            .layout()
            .get_cell_format(self.formats[column], &record[start..]);
        self.parse_number(splitter.parse_cell(record, start).text, format)
    }

    fn parse_number(&self, cell: &[u8], format: ColumnFormat) -> Option<f64> {
        let missing_tokens = &self.storage.layout().missing_tokens;
        number::parse_number(cell, format).filter(|number| !missing_tokens.contains_number(*number))
    }

    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        self.columns[column].column_type == ColumnType::Numeric
    }

    /// Whether a column is numeric, or has few enough levels to be encoded.
    pub(crate) fn can_be_feature(&self, column: usize) -> bool {
        self.is_numeric(column) || self.columns[column].levels.is_some()
    }

    /// Whether a column appears to have few enough distinct values to be a class.
    pub(crate) fn has_level_count(&self, column: usize) -> bool {
        self.columns[column].level_count().is_some()
    }

    /// The reason for a column's inferred role, before any override.
    pub(crate) fn inferred_reason(&self, column: usize) -> Reason {
        self.inferred_roles[column].reason
    }

    /// Returns each column's inferred role, with the overrides in `columns` applied.
    pub(crate) fn resolve_roles(&self, columns: &Columns) -> Result<Roles> {
        columns.apply_overrides(&self.inferred_roles, &self.names(), |column| {
            self.has_few_values(column)
        })
    }

    /// Whether a column has few enough distinct values to be a class, counted over all rows.
    fn has_few_values(&self, column: usize) -> bool {
        let Column { stats, levels, .. } = &self.columns[column];
        if !self.is_numeric(column) {
            return levels.is_some();
        }
        if stats.all_integers && stats.max - stats.min < limits::MAX_LEVELS as f64 {
            return true;
        }
        let mut seen = HashSet::new();
        for number in self.read_column_numbers(column).into_iter().flatten() {
            seen.insert(number.to_bits());
            if seen.len() > limits::MAX_LEVELS {
                return false;
            }
        }
        true
    }

    /// Parses one column of every row. A missing or non-numeric cell is `None`.
    pub(crate) fn read_column_numbers(&self, column: usize) -> Vec<Option<f64>> {
        self.map_rows(&[column], |splitter, record| {
            self.parse_record_number(splitter, record, column)
        })
    }

    /// Applies `read` to each record. Cells outside `column_indices` may be empty.
    fn map_rows<T: Send>(
        &self,
        column_indices: &[usize],
        read: impl Fn(&mut Splitter, &[u8]) -> T + Sync,
    ) -> Vec<T> {
        let mut results = Vec::new();
        // The rows of a Parquet file that can no longer be read are empty.
        let _: Result<()> = self.storage.for_each_chunk(column_indices, |_, rows| {
            let row_indices = (0..rows.len())
                .into_par_iter()
                .with_min_len(rows.rows_per_chunk());
            results.par_extend(row_indices.map_init(
                || rows.make_splitter(),
                |splitter, row| read(splitter, rows.get_record(row)),
            ));
            Ok(())
        });
        let mut splitter = Splitter::new(self.storage.layout().syntax);
        results.resize_with(self.len(), || read(&mut splitter, &[]));
        results
    }

    /// Applies `read` to each cell of `column`, or to an empty slice where a row is too short.
    pub(crate) fn map_column<T: Send>(
        &self,
        column: usize,
        read: impl Fn(&[u8]) -> T + Sync,
    ) -> Vec<T> {
        self.map_rows(&[column], |splitter, record| {
            read(splitter.get_cell(record, column))
        })
    }

    /// Returns the same sample of rows from each column in `column_indices`. Text is encoded as its
    /// level index, and a missing value as NaN.
    pub(crate) fn sample_columns(&self, column_indices: &[usize]) -> Result<Vec<Vec<f64>>> {
        let rows = sample_row_indices(self.len(), self.columns.len());
        let sample_column = |&column_index: &usize| {
            let column = &self.columns[column_index];
            let encode = create_text_encoder(column);
            match &self.storage {
                _ if column.column_type == ColumnType::Numeric => Ok(column.sample.clone()),
                TableStorage::Parquet { file, .. } => {
                    Ok(file.read_selected_cells(column_index, &rows, &encode)?)
                }
                TableStorage::Text(text) => {
                    let mut splitter = text.make_splitter();
                    let encode_row = |&row: &usize| {
                        if self.scan_stats.is_excluded(row) {
                            f64::NAN
                        } else {
                            encode(splitter.get_cell(text.get_record(row), column_index))
                        }
                    };
                    Ok(rows.iter().map(encode_row).collect())
                }
            }
        };
        column_indices.try_par_map(sample_column)
    }

    /// As [`sample_columns`](Self::sample_columns), for all rows of one column.
    pub(crate) fn encode_column(&self, index: usize) -> Vec<f64> {
        let column = &self.columns[index];
        if column.column_type != ColumnType::Numeric {
            return self.map_column(index, create_text_encoder(column));
        }
        let numbers = self.read_column_numbers(index).into_iter();
        numbers
            .map(|number| {
                number
                    .filter(|_| number != column.missing_code)
                    .unwrap_or(f64::NAN)
            })
            .collect()
    }

    /// Returns whether each row's text contains `needle`, ignoring case.
    pub(crate) fn mark_rows_containing(&self, needle: &str) -> Vec<bool> {
        let needle = needle.to_lowercase();
        let all_columns = Vec::from_iter(0..self.columns.len());
        self.map_rows(&all_columns, |_, record| {
            String::from_utf8_lossy(record)
                .to_lowercase()
                .contains(&needle)
        })
    }
}

/// A function from a cell of a text `column` to the index of its value, or to 1 or 0 for yes or no.
fn create_text_encoder(column: &Column) -> impl Fn(&[u8]) -> f64 + Sync {
    let lookup = column.levels.as_ref().map(CategoryLookup::from_levels);
    move |cell| match (column.column_type, &lookup) {
        (ColumnType::Boolean, _) => number::parse_boolean(cell).unwrap_or(f64::NAN),
        (_, Some(lookup)) => lookup.find_code(cell).map_or(f64::NAN, f64::from),
        (_, None) => f64::NAN,
    }
}
