//! Infers each column's number format and type, and parses all cells in parallel.

mod column;
mod format_inference;
pub(crate) mod row_scan;
mod scan_stats;
mod totals;
mod unit_inference;
mod value_counts;

pub(crate) use column::{Column, ColumnType, ColumnView, sample_row_indices};
pub(crate) use format_inference::FormatInferrer;
pub(crate) use row_scan::{ScanResult, scan_table};
pub(crate) use scan_stats::{ALWAYS_TOLERATED_TYPOS, ColumnStats, ScanStats};
