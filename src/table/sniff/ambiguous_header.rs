//! Detects a header that has the same types as the data rows: years or column indices above numeric
//! columns, or text above text.

use super::line_sample::Line;
use super::row_profile::{RowProfile, are_years, is_regular_sequence};
use crate::table::cells::is_missing;
use crate::table::numbers::parse_with_either_mark;

/// A first line 0, 1, 2, … of this length is a header, because a data row almost never is such a
/// sequence.
const MIN_CONCLUSIVE_INDEX_LENGTH: usize = 8;
/// A sequence 0, 1, 2, … of this length may be data, and needs further evidence. A shorter one is
/// ignored.
const MIN_INDEX_LENGTH: usize = 3;
/// That further evidence: a value outside its column's range by this multiple of the range.
const OUT_OF_RANGE_DISTANCE: f64 = 0.5;
/// A value outside its column's range by this multiple of the range is not data.
const FAR_OUT_OF_RANGE_DISTANCE: f64 = 10.0;
/// The range of fewer values is unreliable.
const MIN_ROWS_FOR_RANGE: usize = 3;
/// Fewer numbers than this are often in order by chance.
const MIN_ORDERED_LENGTH: usize = 4;
/// More than this fraction of the numbers must be atypical for their columns, because a single one
/// may be an outlier.
const MIN_ATYPICAL_FRACTION: f64 = 0.75;

/// Whether the first of `rows` is a header, although it has the same types as the others.
pub(super) fn is_first_line_header(profile: &RowProfile, rows: &[&Line]) -> bool {
    rows.split_first().is_some_and(|(first_line, other_lines)| {
        HeaderCandidate {
            profile,
            first_line,
            other_lines,
        }
        .is_header()
    })
}

struct HeaderCandidate<'a> {
    profile: &'a RowProfile,
    first_line: &'a Line,
    other_lines: &'a [&'a Line],
}

impl HeaderCandidate<'_> {
    /// Whether the first line is a header. In a text-only table, most of its cells must not recur
    /// below; otherwise none may, and its numbers must be column indices or ordered.
    fn is_header(&self) -> bool {
        let recurring_count = self
            .get_text_columns()
            .filter(|&column| self.is_repeated_below(column))
            .count();
        // Category values recur in their column; column names do not.
        if self.profile.numeric_columns.is_empty() {
            return recurring_count * 2 < self.profile.used_column_count;
        }
        if self.other_lines.is_empty() || recurring_count > 0 {
            return false;
        }
        self.is_column_numbering() || self.is_ordered_numeric_header()
    }

    /// Whether the line is 0, 1, 2, …, which pandas writes for unnamed columns.
    fn is_column_numbering(&self) -> bool {
        let used_column_count = self.profile.used_column_count;
        let is_outside = || {
            (0..used_column_count)
                .any(|column| self.compute_distance_from_range(column) > OUT_OF_RANGE_DISTANCE)
        };
        self.is_range_index()
            && (self.has_text_columns()
                || used_column_count >= MIN_CONCLUSIVE_INDEX_LENGTH
                || (used_column_count >= MIN_INDEX_LENGTH && is_outside()))
    }

    /// Whether the line is ordered numbers, such as years or wavelengths, with further evidence
    /// that they are names.
    fn is_ordered_numeric_header(&self) -> bool {
        let numbers = self.profile.parse_numbers(self.first_line);
        let is_regular = is_regular_sequence(&numbers);
        let is_increasing = numbers.is_sorted_by(|before, after| before < after);
        if numbers.len() < 2 || !(is_regular || is_increasing) {
            return false;
        }
        let are_years = are_years(&numbers);
        let has_empty_corner = self.first_line.cells[0].is_empty()
            && self.get_cells_below(0).all(|cell| !cell.is_empty());
        if (is_regular && has_empty_corner) || (are_years && self.has_text_columns()) {
            return true;
        }
        let evidence_count = numbers.len() + usize::from(self.has_text_columns());
        let is_informative =
            self.is_range_index() || are_years || evidence_count >= MIN_ORDERED_LENGTH;
        let numeric = &self.profile.numeric_columns;
        let count_atypical = || {
            numeric
                .iter()
                .filter(|&&column| self.is_atypical_for_column(column))
                .count()
        };
        is_informative && count_atypical() as f64 > MIN_ATYPICAL_FRACTION * numeric.len() as f64
    }

    fn get_cells_below(&self, column: usize) -> impl Iterator<Item = &Vec<u8>> {
        self.other_lines
            .iter()
            .filter_map(move |line| line.cells.get(column))
    }

    fn get_text_columns(&self) -> impl Iterator<Item = usize> {
        let column_count = self
            .profile
            .used_column_count
            .min(self.first_line.cells.len());
        (0..column_count)
            .filter(|column| self.profile.numeric_columns.binary_search(column).is_err())
    }

    fn has_text_columns(&self) -> bool {
        self.get_text_columns().next().is_some()
    }

    fn is_repeated_below(&self, column: usize) -> bool {
        self.get_cells_below(column)
            .any(|cell| self.first_line.cells.get(column) == Some(cell))
    }

    /// Whether the first line is exactly 0, 1, 2 and so on, like the default header of pandas.
    fn is_range_index(&self) -> bool {
        self.first_line
            .cells
            .iter()
            .enumerate()
            .all(|(column, cell)| *cell == column.to_string().as_bytes())
    }

    /// Returns how far the first line's value lies outside the range of its column, as a multiple
    /// of that range.
    fn compute_distance_from_range(&self, column: usize) -> f64 {
        let mut min = f64::MAX;
        let mut max = f64::MIN;
        for value in self
            .get_cells_below(column)
            .filter_map(|cell| parse_with_either_mark(cell))
        {
            min = min.min(value);
            max = max.max(value);
        }
        match self
            .first_line
            .cells
            .get(column)
            .and_then(|cell| parse_with_either_mark(cell))
        {
            Some(name) if min <= max => {
                (name - max).max(min - name) / (max - min).max(f64::MIN_POSITIVE)
            }
            _ => f64::INFINITY,
        }
    }

    /// Whether the first line's value is far outside its column's range, or is an integer where all
    /// others have decimals.
    fn is_atypical_for_column(&self, column: usize) -> bool {
        let has_mark = |cell: &Vec<u8>| cell.contains(&b'.') || cell.contains(&b',');
        let is_far = self.other_lines.len() >= MIN_ROWS_FOR_RANGE
            && self.compute_distance_from_range(column) > FAR_OUT_OF_RANGE_DISTANCE;
        let is_integer = !self.first_line.cells.get(column).is_some_and(has_mark);
        is_far
            || (is_integer
                && self
                    .get_cells_below(column)
                    .all(|cell| is_missing(cell) || has_mark(cell)))
    }
}
