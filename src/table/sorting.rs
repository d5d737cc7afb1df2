//! Sort keys for ordering the rows by one column.

use rayon::prelude::*;

use super::parsed_table::Table;

impl Table {
    /// Returns a key per row that sorts in the order of the cells in `column`, with NaN for a
    /// missing value.
    pub(crate) fn compute_sort_keys(&self, column: usize) -> Vec<f64> {
        if self.is_numeric(column) {
            let numbers = self.read_column_numbers(column).into_iter();
            return numbers.map(|number| number.unwrap_or(f64::NAN)).collect();
        }
        if let Some([(_, dates), ..]) = self.parse_dates(column).as_deref() {
            return Vec::from_iter(
                dates
                    .iter()
                    .map(|date| date.map_or(f64::NAN, |date| date.to_seconds())),
            );
        }
        let cells = self.map_column(column, <[u8]>::to_ascii_lowercase);
        let mut sorted: Vec<&Vec<u8>> = cells.iter().collect();
        sorted.par_sort_unstable();
        let rank = |cell: &Vec<u8>| sorted.partition_point(|other| *other < cell) as f64;
        cells
            .par_iter()
            .map(|cell| {
                if cell.is_empty() {
                    f64::NAN
                } else {
                    rank(cell)
                }
            })
            .collect()
    }
}
