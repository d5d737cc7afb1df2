//! The ground-truth class labels that clusters are compared with.

use crate::preprocess::RowMap;
use crate::table::{CategoryLookup, Table};
use crate::text::decode_name;

/// The class column: its distinct values, and each point's index into them.
pub(crate) struct ClassLabels {
    pub name: String,
    pub values: Vec<String>,
    /// [`ClassLabels::MISSING`] for an empty cell.
    pub codes: Vec<u32>,
}

impl ClassLabels {
    pub const MISSING: u32 = u32::MAX;

    /// Reads the labels of the `point_count` rows in `used` from the column at `column_index`.
    pub(crate) fn read(
        table: &Table,
        column_index: usize,
        used: &RowMap,
        point_count: usize,
    ) -> Option<Self> {
        let mut class = if table.is_numeric(column_index) {
            Self::from_numeric_column(table, column_index)
        } else {
            Self::from_text_column(table, column_index)?
        };
        class.codes = (0..point_count)
            .map(|point| class.codes[used.row(point)])
            .collect();
        class.drop_unused_values();
        Some(class)
    }

    /// Returns a code for every row of the table, used or not.
    fn from_numeric_column(table: &Table, column_index: usize) -> Self {
        let numbers = table.read_column_numbers(column_index);
        let mut distinct: Vec<f64> = Vec::new();
        for &number in numbers.iter().flatten() {
            if let Err(position) = distinct.binary_search_by(|other| other.total_cmp(&number)) {
                distinct.insert(position, number);
            }
        }
        let code = |number: f64| distinct.partition_point(|other| *other < number) as u32;
        Self {
            name: table.columns[column_index].name.clone(),
            values: distinct.iter().map(f64::to_string).collect(),
            codes: numbers
                .iter()
                .map(|number| number.map_or(Self::MISSING, code))
                .collect(),
        }
    }

    /// Returns a code for every row of the table, used or not.
    fn from_text_column(table: &Table, column_index: usize) -> Option<Self> {
        let column = &table.columns[column_index];
        let levels = column.levels.as_ref()?;
        let lookup = CategoryLookup::from_levels(levels);
        Some(Self {
            name: column.name.clone(),
            values: levels.keys().map(|level| decode_name(level)).collect(),
            codes: table.map_column(column_index, |cell| {
                lookup.find_code(cell).unwrap_or(Self::MISSING)
            }),
        })
    }

    /// Values that occur only in unused rows would be empty lines in the contingency table.
    fn drop_unused_values(&mut self) {
        let mut is_used = vec![false; self.values.len()];
        for &code in &self.codes {
            if code != Self::MISSING {
                is_used[code as usize] = true;
            }
        }
        let mut new_codes = Vec::new();
        for (value, is_used) in std::mem::take(&mut self.values).into_iter().zip(is_used) {
            new_codes.push(self.values.len() as u32);
            if is_used {
                self.values.push(value);
            }
        }
        for code in &mut self.codes {
            if *code != Self::MISSING {
                *code = new_codes[*code as usize];
            }
        }
    }
}
