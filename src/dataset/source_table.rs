//! The source table of a dataset.

use std::sync::Arc;

use crate::table::{Reason, Role, RowNameColumn, ScaleOverride, Table, Verdict};

/// The source table of a dataset, and the role of each of its columns.
#[doc(alias("SourceColumns", "SourceTable"))]
pub struct Selection {
    pub(crate) table: Arc<Table>,
    /// One for each column.
    pub(crate) column_roles: Vec<Verdict>,
    /// The column index of each feature.
    pub(crate) feature_columns: Vec<usize>,
    pub(crate) row_name_column: Option<RowNameColumn>,
    /// The rows that passed the row filter, in ascending order; `None` if there was no filter.
    pub(crate) selected_rows: Option<Arc<[u32]>>,
}

impl Selection {
    /// The name of a row, counted from 0, if a column names the rows.
    pub fn row_name(&self, row: usize) -> Option<String> {
        self.table.row_name(self.row_name_column?, row)
    }

    /// Whether the row names are text, which is more informative than numeric IDs.
    pub(crate) fn has_text_row_names(&self) -> bool {
        self.row_name_column
            .is_some_and(|row_name_column| !self.table.is_numeric(row_name_column.column))
    }

    /// The indices of the numeric columns that feature selection dropped as unrelated.
    pub(super) fn unrelated_numeric_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.column_roles.len()).filter(|&column_index| {
            self.column_roles[column_index].reason == Reason::Unrelated
                && self.table.is_numeric(column_index)
        })
    }

    /// Returns the user's scale override for each feature.
    pub(super) fn collect_scale_overrides(&self) -> Vec<Option<ScaleOverride>> {
        self.feature_columns
            .iter()
            .map(|&column_index| self.column_roles[column_index].reason.scale_override())
            .collect()
    }

    /// The zero-based index of the class column that clusters are compared with.
    pub fn class_column(&self) -> Option<usize> {
        self.column_roles
            .iter()
            .position(|column_role| column_role.role == Role::Class)
    }
}
