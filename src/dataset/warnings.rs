//! Collects the data-quality notes of a dataset.

use super::source_table::Selection;
use crate::note::Note;
use crate::preprocess::{Feature, RowMap, preprocessor};
use crate::table::{Header, Table};

/// A wide table could have a note for every column, which would bury the result.
const MAX_NOTES_PER_KIND: usize = 8;

/// How a dataset's missing values are imputed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ImputationMethod {
    None,
    Mean,
    NearestCentroid,
}

impl ImputationMethod {
    pub fn from_features(features: &[Feature], has_imputer: bool) -> Self {
        if has_imputer {
            Self::NearestCentroid
        } else if preprocessor::has_imputed_means(features) {
            Self::Mean
        } else {
            Self::None
        }
    }
}

/// Returns the notes for a dataset that uses `point_count` rows.
pub(super) fn collect_notes(
    selection: &Selection,
    features: &[Feature],
    imputation: ImputationMethod,
    used: &RowMap,
    point_count: usize,
) -> Vec<Note> {
    let Selection {
        table,
        feature_columns: column_indices,
        ..
    } = selection;
    let scan_stats = &table.scan_stats;
    let line = |row: usize| table.storage.line_number(row);
    let metadata = table.storage.metadata();
    let mut notes = metadata.notes.clone();
    if let Header::Line { further_lines, .. } = &table.storage.layout().header
        && !further_lines.is_empty()
    {
        notes.push(Note::HeaderLines {
            lines: further_lines.len() + 1,
        });
    }
    notes.extend(table.storage.has_weights().then_some(Note::Weights));
    notes.extend(
        scan_stats
            .total_rows
            .iter()
            .map(|&row| Note::Total { line: line(row) }),
    );
    if let Some(&row) = scan_stats.misaligned_rows.first() {
        notes.push(Note::Misaligned {
            rows: scan_stats.misaligned_rows.len(),
            line: line(row),
        });
    }
    notes.extend(
        column_indices
            .iter()
            .filter_map(|&column_index| find_non_numeric_note(table, column_index))
            .take(MAX_NOTES_PER_KIND),
    );
    notes.extend(
        features
            .iter()
            .flat_map(create_missing_code_notes)
            .take(MAX_NOTES_PER_KIND),
    );
    // Names escape invalid UTF-8 bytes with this prefix.
    if table
        .columns
        .iter()
        .any(|column| column.name.contains("\\x"))
    {
        notes.push(Note::NamesNotUtf8);
    }

    let selected_rows = selection.selected_rows.as_deref();
    let candidate_count =
        selected_rows.map_or(table.len() - scan_stats.excluded_row_count(), <[u32]>::len);
    let is_candidate = |row: usize| match selected_rows {
        Some(selected_rows) => selected_rows.binary_search(&(row as u32)).is_ok(),
        None => !scan_stats.is_excluded(row),
    };
    let dropped_count = candidate_count - point_count;
    if dropped_count > 0
        && let Some(first) =
            (0..table.len()).find(|&row| used.point(row).is_none() && is_candidate(row))
    {
        let line = line(first);
        notes.push(match imputation {
            ImputationMethod::None => Note::RowsWithGaps {
                rows: dropped_count,
                line,
            },
            ImputationMethod::Mean => Note::EmptyRows {
                rows: dropped_count,
                line,
            },
            ImputationMethod::NearestCentroid => Note::MostlyEmptyRows {
                rows: dropped_count,
                line,
            },
        });
    }
    let has_missing = |threshold: usize| {
        column_indices
            .iter()
            .any(|&column_index| table.columns[column_index].missing_count > threshold)
    };
    match imputation {
        ImputationMethod::Mean if has_missing(0) => notes.push(Note::GapsFilled),
        // Missing values in dropped rows have already been reported.
        ImputationMethod::NearestCentroid if has_missing(dropped_count) => {
            notes.push(Note::GapsFilledFromAlike)
        }
        _ => {}
    }
    Vec::from_iter(
        notes
            .into_iter()
            .map(|note| metadata.line_map.relocate(note)),
    )
}

/// Returns a note on the first non-numeric cell of a numeric column, if there is one.
fn find_non_numeric_note(table: &Table, column_index: usize) -> Option<Note> {
    if !table.is_numeric(column_index) {
        return None;
    }
    let column = &table.columns[column_index];
    let row = column.stats.first_text_row?;
    Some(Note::NotANumber {
        line: table.storage.line_number(row),
        cell: table.cells(row).swap_remove(column_index),
        column: column.name.clone(),
        others: column.stats.text_count - 1,
    })
}

fn create_missing_code_notes(feature: &Feature) -> impl Iterator<Item = Note> {
    feature.missing_codes.iter().map(|&code| Note::GapCode {
        code,
        feature: feature.name.clone(),
    })
}
