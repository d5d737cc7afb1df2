//! The statistics that a scan of the cells collects in addition to their values.

use crate::table::cells::{Levels, levels};

/// A numeric column may have one text cell per this many cells; those are treated as typos.
const CELLS_PER_TYPO: usize = 5;
/// This many text cells among numbers are treated as typos, however short the column.
pub(crate) const ALWAYS_TOLERATED_TYPOS: usize = 2;

pub(super) fn is_mostly_numeric(number_count: usize, text_count: usize) -> bool {
    number_count > text_count
        && text_count <= ((number_count + text_count) / CELLS_PER_TYPO).max(ALWAYS_TOLERATED_TYPOS)
}

/// The cell counts and summary statistics of one column.
#[derive(Clone, Debug)]
pub(crate) struct ColumnStats {
    pub number_count: usize,
    /// The number of cells that are neither numeric nor missing.
    pub text_count: usize,
    /// The row index of the first such cell.
    pub first_text_row: Option<usize>,
    pub min: f64,
    pub max: f64,
    pub sum: f64,
    pub all_integers: bool,
    /// Whether the file declares the column as categorical, whatever its cells look like.
    pub is_categorical: bool,
}

impl Default for ColumnStats {
    fn default() -> Self {
        Self {
            number_count: 0,
            text_count: 0,
            first_text_row: None,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            sum: 0.0,
            all_integers: true,
            is_categorical: false,
        }
    }
}

impl ColumnStats {
    /// Adds the statistics of `later` rows.
    pub(crate) fn merge(&mut self, later: &Self) {
        self.number_count += later.number_count;
        self.text_count += later.text_count;
        self.first_text_row = self.first_text_row.or(later.first_text_row);
        self.min = self.min.min(later.min);
        self.max = self.max.max(later.max);
        self.sum += later.sum;
        self.all_integers &= later.all_integers;
    }

    /// Returns the number of non-missing cells.
    pub fn present_count(&self) -> usize {
        self.number_count + self.text_count
    }

    /// Whether the column is numeric, allowing for a few typos.
    pub fn is_numeric(&self) -> bool {
        !self.is_categorical && is_mostly_numeric(self.number_count, self.text_count)
    }

    /// Whether the column is text or categorical, so that its distinct values are needed.
    pub fn is_text(&self) -> bool {
        self.is_categorical || (!self.is_numeric() && self.text_count > 0)
    }

    pub fn is_binary(&self) -> bool {
        self.all_integers && self.min >= 0.0 && self.max <= 1.0
    }
}

/// The statistics of a scan over all columns. Row indices are ascending.
#[derive(Clone, Default)]
pub(crate) struct ScanStats {
    pub column_stats: Vec<ColumnStats>,
    /// For each column, the counts of its non-numeric values, or `None` if there are too many
    /// distinct ones.
    pub(in crate::table) text_levels: Vec<Option<Levels>>,
    /// Rows with too many or too few cells, whose values may be in the wrong columns.
    pub misaligned_rows: Vec<usize>,
    /// Whether any row's cell count differs from the column count.
    pub is_ragged: bool,
    /// Summary rows (totals and averages) at the start or the end of the table.
    pub total_rows: Vec<usize>,
}

impl ScanStats {
    /// Adds the statistics of `later` rows.
    pub(crate) fn merge(&mut self, later: Self) {
        for (stats, later) in self.column_stats.iter_mut().zip(&later.column_stats) {
            stats.merge(later);
        }
        levels::merge_levels(&mut self.text_levels, later.text_levels);
        self.misaligned_rows.extend(later.misaligned_rows);
        self.is_ragged |= later.is_ragged;
    }

    /// Whether a row is misaligned or a summary row, and so is excluded whichever columns are used.
    pub fn is_excluded(&self, row: usize) -> bool {
        self.misaligned_rows.binary_search(&row).is_ok() || self.total_rows.contains(&row)
    }

    pub fn excluded_row_count(&self) -> usize {
        self.misaligned_rows.len() + self.total_rows.len()
    }
}
