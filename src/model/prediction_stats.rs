//! Counts the rows that were skipped, imputed or flagged during prediction.

use super::output_columns::OutputColumns;
use super::range_check::RangeCheck;
use crate::dataset::ImputationMethod;
use crate::note::Note;
use crate::numeric::MixedMatrix;
use crate::preprocess::{Feature, FeatureEncoding, RowMap};
use crate::table::{IndexedRows, ScanStats, is_missing, is_non_response};
use crate::text::decode_name;

/// The rows that need a warning after prediction.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PredictionStats {
    /// Rows that got no label because of a missing or invalid value.
    pub unlabelled: Option<RowOccurrences>,
    /// Totals rows, which get no label.
    pub totals: Option<RowOccurrences>,
    /// Rows with a category level that was not in the training data.
    pub unseen: Option<RowOccurrences>,
    /// Rows in which a non-numeric cell was imputed as a missing value.
    pub imputed_text: Option<RowOccurrences>,
    /// Outliers. `cell` holds the explanation for the first one.
    pub outliers: Option<RowOccurrences>,
    pub ranges: RangeCheck,
    /// What was skipped or assumed while the file was opened.
    pub notes: Vec<Note>,
}

/// A row count, with details of the first occurrence.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RowOccurrences {
    pub row_count: usize,
    /// Such as `line 7`, or `line 7 of a.csv` in a union of files.
    pub location: String,
    /// The offending cell, or an empty string.
    pub cell: String,
}

impl PredictionStats {
    /// Counts the unseen categories and non-numeric cells in one chunk. `values` hold the
    /// `features` from `column_indices`, before imputation.
    pub(super) fn count_unexpected_cells(
        &mut self,
        rows: &IndexedRows,
        scan_stats: &ScanStats,
        values: &MixedMatrix,
        features: &[Feature],
        imputation: ImputationMethod,
        column_indices: &[usize],
    ) {
        let has_categories = features
            .iter()
            .any(|feature| matches!(feature.encoding, FeatureEncoding::OneHot(_)));
        let has_imputation = imputation != ImputationMethod::None;
        if !has_categories && !has_imputation {
            return;
        }
        let mut buffer = Vec::new();
        for row in (0..values.len()).filter(|&row| !scan_stats.is_excluded(row)) {
            let values = values.get_dense_row(row, &mut buffer);
            if has_categories
                && let Some(column) = find_unseen_category(values, features, column_indices)
            {
                record_occurrence(&mut self.unseen, rows, row, Some(column));
            }
            if has_imputation
                && let Some(column) = find_imputed_text(rows, row, values, features, column_indices)
            {
                record_occurrence(&mut self.imputed_text, rows, row, Some(column));
            }
        }
    }

    /// Counts the outliers among the points of one chunk.
    pub(super) fn count_outliers(
        &mut self,
        rows: &IndexedRows,
        used: &RowMap,
        columns: &OutputColumns,
    ) {
        for point in (0..columns.label_codes.len()).filter(|&point| columns.is_outlier(point)) {
            let first = || RowOccurrences {
                row_count: 0,
                location: describe_location(rows, used.row(point)),
                cell: columns.describe_outlier(point),
            };
            self.outliers.get_or_insert_with(first).row_count += 1;
        }
    }

    /// Counts the rows of one chunk that are not in `used`.
    pub(super) fn count_unlabelled(
        &mut self,
        rows: &IndexedRows,
        scan_stats: &ScanStats,
        used: &RowMap,
    ) {
        for row in 0..rows.len() {
            if scan_stats.total_rows.contains(&row) {
                record_occurrence(&mut self.totals, rows, row, None);
            } else if used.point(row).is_none() {
                record_occurrence(&mut self.unlabelled, rows, row, None);
            }
        }
    }
}

/// Returns `line N` for `row`, followed by the file name if the table combines several files.
fn describe_location(rows: &IndexedRows, row: usize) -> String {
    let line = rows.get_line_number(row);
    match rows.text.source_info.metadata.line_map.locate(line) {
        Some((file, line)) => format!("line {line} of {file}"),
        None => format!("line {line}"),
    }
}

/// Increments `occurrences`. For the first one, it records the location and the cell in `column`.
fn record_occurrence(
    occurrences: &mut Option<RowOccurrences>,
    rows: &IndexedRows,
    row: usize,
    column: Option<usize>,
) {
    let first = || {
        let cell = column.and_then(|column| {
            rows.split_cells(row)
                .get(column)
                .map(|cell| decode_name(cell))
        });
        RowOccurrences {
            row_count: 0,
            location: describe_location(rows, row),
            cell: cell.unwrap_or_default(),
        }
    };
    occurrences.get_or_insert_with(first).row_count += 1;
}

/// Returns the first column in which the row has a level that was not in the training data.
fn find_unseen_category(
    values: &[f64],
    features: &[Feature],
    column_indices: &[usize],
) -> Option<usize> {
    let mut first = 0;
    for same_column in column_indices.chunk_by(PartialEq::eq) {
        let indicators = &values[first..first + same_column.len()];
        if matches!(features[first].encoding, FeatureEncoding::OneHot(_))
            && indicators.iter().all(|value| *value == 0.0)
        {
            return Some(same_column[0]);
        }
        first += same_column.len();
    }
    None
}

/// Returns the first column in which the row has unparseable text that will be imputed.
fn find_imputed_text(
    rows: &IndexedRows,
    row: usize,
    values: &[f64],
    features: &[Feature],
    column_indices: &[usize],
) -> Option<usize> {
    for ((value, feature), &column_index) in values.iter().zip(features).zip(column_indices) {
        let is_imputed = value.is_nan() && feature.missing_codes.is_empty();
        if is_imputed
            && rows.split_cells(row).get(column_index).is_some_and(|cell| {
                !is_missing(cell)
                    && !is_non_response(cell)
                    && !rows.layout.missing_tokens.contains_cell(cell)
            })
        {
            return Some(column_index);
        }
    }
    None
}
