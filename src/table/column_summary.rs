//! Column summaries for display.

use super::parsed_table::Table;
use super::scan::{Column, ColumnStats, ColumnType};

use crate::text;
use crate::text::format_count;

/// A column's range, missing count and histogram.
pub(crate) struct ColumnSummary {
    /// The formatted minimum and maximum, or the number of levels.
    pub range: String,
    pub missing_count: usize,
    pub histogram: Vec<f64>,
}

impl Table {
    /// Summarises every column. Histograms are computed from a sample of the rows.
    pub(crate) fn summarise_columns(&self, bin_count: usize) -> Vec<ColumnSummary> {
        let summarise = |column: &Column| {
            ColumnSummary::new(
                column,
                compute_histogram(&column.stats, &column.sample, bin_count),
            )
        };
        self.columns.iter().map(summarise).collect()
    }
}

/// Counts the non-NaN `values` in `bin_count` equal-width bins from `stats.min` to `stats.max`.
fn compute_histogram(stats: &ColumnStats, values: &[f64], bin_count: usize) -> Vec<f64> {
    let mut counts = vec![0.0; bin_count];
    for value in values.iter().filter(|value| !value.is_nan()) {
        // Halve the operands so that the differences cannot overflow.
        let fraction = (value / 2.0 - stats.min / 2.0) / (stats.max / 2.0 - stats.min / 2.0);
        counts[((fraction * bin_count as f64) as usize).min(bin_count - 1)] += 1.0;
    }
    counts
}

impl ColumnSummary {
    /// `histogram` is used for a numeric column. A text column gets one bar for each of its first
    /// levels.
    fn new(column: &Column, histogram: Vec<f64>) -> Self {
        let Column {
            stats,
            missing_count,
            ..
        } = column;
        let create_summary = |range, histogram| Self {
            range,
            missing_count: *missing_count,
            histogram,
        };
        let format_value = |value| {
            if column.notation.is_duration() {
                column.notation.format_value(value, 1.0)
            } else {
                text::format_number(value)
            }
        };
        match (column.column_type, &column.levels) {
            (ColumnType::Numeric, _) => create_summary(
                format!("{} – {}", format_value(stats.min), format_value(stats.max)),
                histogram,
            ),
            (_, Some(levels)) => {
                let counts = levels
                    .values()
                    .take(histogram.len())
                    .map(|&count| count as f64);
                create_summary(format_count(levels.len(), "value"), counts.collect())
            }
            (ColumnType::Empty, None) => create_summary(String::new(), Vec::new()),
            (_, None) => create_summary("many values".into(), Vec::new()),
        }
    }
}
