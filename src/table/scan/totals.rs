//! Detects summary rows: totals and averages.

use super::scan_stats::ColumnStats;
use crate::table::csv::{IndexedRows, SourceFormat};

/// How many of the last rows may be totals or averages.
pub(super) const MAX_FOOTER_ROWS: usize = 4;
/// A summary row needs at least two other rows.
const MIN_ROWS: usize = 3;
/// A label that recurs within this many rows is an ordinary value of its column.
const LABEL_SEARCH_ROWS: usize = 500;
/// With fewer values, a row may equal their sum by chance.
const MIN_SUMMANDS: usize = 4;
/// The relative error allowed in a total, because it and its terms are rounded for display.
const SUM_RELATIVE_TOLERANCE: f64 = 1e-4;

#[rustfmt::skip]
const SUMMARY_LABELS: &[&str] = &[
    "total", "totals", "grand total", "sum", "subtotal", "average", "mean", "median", "suma",
    "razem", "ogółem", "summe", "gesamt", "totaal", "totale", "somme", "итого", "合計", "合计",
];

/// Whether a cell of `row` is a label such as `Total` that does not recur in its column.
pub(super) fn has_summary_label(rows: &IndexedRows, row: usize) -> bool {
    // Record formats such as JSON and Parquet have no summary rows.
    if rows.len() < MIN_ROWS || matches!(rows.text.source_info.source_format, SourceFormat::Records)
    {
        return false;
    }
    let is_repeated = |column: usize, cell: &[u8]| {
        let mut nearby_rows =
            row.saturating_sub(LABEL_SEARCH_ROWS)..rows.len().min(row + LABEL_SEARCH_ROWS);
        nearby_rows.any(|other| {
            other != row
                && rows
                    .split_cells(other)
                    .get(column)
                    .is_some_and(|other_cell| other_cell == cell)
        })
    };
    let mut is_total = false;
    rows.make_splitter()
        .for_each_cell(rows.get_record(row), |column, cell| {
            let may_be_label = !cell.last().is_none_or(u8::is_ascii_digit);
            if may_be_label {
                let label = String::from_utf8_lossy(cell).to_lowercase();
                is_total |= SUMMARY_LABELS.contains(&label.trim_end_matches([':', ' ']))
                    && !is_repeated(column, cell);
            }
        });
    is_total
}

/// Whether each number in a row equals its column's sum, within rounding. Two further pieces of
/// evidence are required: each sum outside its column's range is one, and having a blank cell is
/// one.
pub(super) fn is_sum_row(values: &[f64], column_stats: &[ColumnStats]) -> bool {
    let mut out_of_range_count = 0;
    let mut has_blank = false;
    for (&value, stats) in values.iter().zip(column_stats) {
        if value.is_nan() {
            has_blank |= stats.present_count() > 0;
            continue;
        }
        let is_sum = stats.number_count >= MIN_SUMMANDS
            && (value - stats.sum).abs() <= SUM_RELATIVE_TOLERANCE * value.abs();
        if !is_sum {
            return false;
        }
        out_of_range_count += usize::from(value > stats.max || value < stats.min);
    }
    out_of_range_count + usize::from(has_blank) >= 2
}
