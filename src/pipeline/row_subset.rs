//! The subset of a table's rows that is used for training.

use std::sync::Arc;

use crate::error::ColumnError;
use crate::settings::RowSelection;
use crate::table::Table;
use crate::{Result, Watch};

pub(super) struct RowSubset {
    /// A separate table, so that column types and roles are inferred from these rows only.
    pub table: Arc<Table>,
    /// The indices of these rows in the source table.
    pub row_indices: Arc<[u32]>,
}

impl RowSubset {
    /// Applies `selection`. If it is restricted to one cluster, `members` marks that cluster's
    /// rows.
    pub fn from_selection(
        source_table: &Table,
        selection: &RowSelection,
        members: Option<&[bool]>,
        watch: &Watch,
    ) -> Result<Self> {
        let mut is_selected = match &selection.filter {
            Some(filter) => filter.evaluate(source_table)?,
            None => vec![true; source_table.len()],
        };
        for &row in selection.excluded.iter().flatten() {
            let row_count = source_table.len();
            *is_selected
                .get_mut(row)
                .ok_or(ColumnError::NoRowToSetAside {
                    row,
                    rows: row_count,
                })? = false;
        }
        let is_kept = |&row: &u32| {
            let row = row as usize;
            is_selected[row]
                && members.is_none_or(|members| members[row])
                && !source_table.scan_stats.is_excluded(row)
        };
        let row_indices: Arc<[u32]> = (0..source_table.len() as u32).filter(is_kept).collect();
        if row_indices.is_empty() {
            return Err(ColumnError::NoRowChosen.into());
        }
        Ok(Self {
            table: Arc::new(source_table.select_rows(&row_indices, watch)?),
            row_indices,
        })
    }
}
