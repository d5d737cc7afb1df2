//! The net effect of a list of edits: which rows remain, and which have new values.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::edit::{Cells, Edit};
use crate::error::ColumnError;
use crate::table::parsed_table::Table;
use crate::table::row_id::RowId;

pub(super) struct ResolvedEdits {
    /// The edited table's rows, in order.
    pub rows: Vec<RowId>,
    pub changed: HashMap<RowId, Cells>,
}

impl ResolvedEdits {
    /// Applies `edits` in order. Fails if one refers to a row that does not exist, or has more
    /// cells than the table has columns.
    pub fn new(table: &Table, edits: &[Edit]) -> Result<Self, ColumnError> {
        let column_count = table.columns.len();
        let totals_start = table.find_totals_start();
        let mut resolved = Self {
            rows: (0..table.len() as u32).map(RowId::File).collect(),
            changed: HashMap::new(),
        };
        for edit in edits {
            match edit {
                Edit::Move(row, _) | Edit::Delete(row) if *row >= resolved.rows.len() => {
                    return Err(ColumnError::NoSuchRow {
                        row: *row,
                        edit: edit.to_string(),
                    });
                }
                Edit::Add(cells) | Edit::Move(_, cells) if cells.len() > column_count => {
                    return Err(ColumnError::EditTooWide {
                        edit: edit.to_string(),
                    });
                }
                Edit::Add(cells) => resolved.add_row(cells, totals_start),
                Edit::Move(row, cells) => resolved.update_row(*row, cells, column_count),
                Edit::Delete(row) => {
                    resolved.rows.remove(*row);
                }
            }
        }
        Ok(resolved)
    }

    /// Adds a row above the totals, which are the file's rows from `totals_start` on.
    fn add_row(&mut self, cells: &Cells, totals_start: usize) {
        let bits: Vec<_> = cells.iter().map(|cell| cell.map(f64::to_bits)).collect();
        let values_hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(bits);
        let mut duplicate_index = 0;
        while self.changed.contains_key(&RowId::Added {
            values_hash,
            duplicate_index,
        }) {
            duplicate_index += 1;
        }
        let row_id = RowId::Added {
            values_hash,
            duplicate_index,
        };
        let is_total =
            |row_id: &&RowId| matches!(row_id, RowId::File(row) if *row as usize >= totals_start);
        let totals_count = self.rows.iter().rev().take_while(is_total).count();
        self.rows.insert(self.rows.len() - totals_count, row_id);
        self.changed.insert(row_id, cells.clone());
    }

    /// Merges `cells` into the row's earlier changes. A `None` cell keeps its previous value.
    fn update_row(&mut self, row: usize, cells: &Cells, column_count: usize) {
        let values = self.changed.entry(self.rows[row]).or_default();
        values.resize(column_count, None);
        for (value, new) in values.iter_mut().zip(cells) {
            *value = new.or(*value);
        }
    }
}
