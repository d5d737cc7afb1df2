//! Detects the columns that alike adds to a labelled table, which a refit must not use as features.

use super::role::Reason;
use crate::table::csv::{DeclaredType, SOURCE_FILE_COLUMN, SOURCE_KEY_COLUMN};
use crate::table::scan::{Column, ColumnType};

pub(crate) const CLUSTER_COLUMN: &str = "cluster";
pub(crate) const SCORE_COLUMN: &str = "oddness";
pub(crate) const REASON_COLUMN: &str = "odd_because";

/// Returns the reason not to use the column at `index`, if alike added it.
pub(super) fn find_reason(columns: &[Column], index: usize) -> Option<Reason> {
    let column = &columns[index];
    let has_column = |name: &str| {
        columns
            .iter()
            .any(|other| other.name.eq_ignore_ascii_case(name))
    };
    // A name that is taken gets a suffix: `cluster_2`.
    let stem = match column.name.rsplit_once('_') {
        Some((stem, suffix)) if suffix.parse::<usize>().is_ok() => stem,
        _ => &column.name,
    };
    let is_output = match stem {
        _ if column.declared == DeclaredType::Source => return Some(Reason::Source),
        SOURCE_FILE_COLUMN | SOURCE_KEY_COLUMN if column.column_type == ColumnType::Text => {
            return Some(Reason::Source);
        }
        CLUSTER_COLUMN => {
            has_column(CLUSTER_COLUMN)
                && (column.is_integer() || column.column_type == ColumnType::Text)
        }
        SCORE_COLUMN | REASON_COLUMN => {
            has_column(CLUSTER_COLUMN) || (has_column(SCORE_COLUMN) && has_column(REASON_COLUMN))
        }
        _ => false,
    };
    is_output.then_some(Reason::EarlierOutput)
}
