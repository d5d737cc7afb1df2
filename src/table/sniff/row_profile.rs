//! Profiles the column types of the data rows, to distinguish header and title lines from data.

use std::collections::HashSet;
use std::ops::Range;

use super::line_sample::Line;
use crate::table::cells::is_missing;
use crate::table::numbers::{
    Notation, detect_notation, is_non_response, is_number, parse_with_either_mark, split_unit,
};

/// Integers in this range are treated as years when they name columns.
const YEAR_RANGE: Range<f64> = 1800.0..2200.0;

/// The column types of the data rows, inferred from the second half of the sampled lines to avoid
/// titles.
pub(super) struct RowProfile {
    pub column_count: usize,
    /// Indices of the mostly numeric columns, ascending.
    pub numeric_columns: Vec<usize>,
    /// For each column, the notations of the cells that are not plain numbers.
    notations: Vec<Vec<Notation>>,
    /// For each column, whether any of its numbers has a unit or a multiplier.
    has_units: Vec<bool>,
    /// The number of columns up to and including the last non-empty one.
    pub used_column_count: usize,
    /// Whether the first column is unique and has no fractions, so that it could be R's unnamed row
    /// names.
    has_row_names: bool,
}

impl RowProfile {
    /// Profiles the second half of the lines that have `column_count` cells, so that titles and
    /// headers do not affect the result.
    pub fn new(rows: &[&Line], column_count: usize) -> Self {
        let full_width_lines: Vec<_> = rows
            .iter()
            .filter(|line| line.cells.len() == column_count)
            .collect();
        let second_half = &full_width_lines[full_width_lines.len() / 2..];
        let cells = |column: usize| second_half.iter().map(move |line| &line.cells[column]);
        let text_cells = |column: usize| cells(column).filter(|cell| is_text(cell));
        let notations: Vec<Vec<Notation>> = (0..column_count)
            .map(|column| {
                text_cells(column)
                    .filter_map(|cell| detect_notation(cell))
                    .collect()
            })
            .collect();
        let is_numeric = |&column: &usize| {
            let annotated_count = notations[column].len();
            let number_count =
                cells(column).filter(|cell| is_number(cell)).count() + annotated_count;
            number_count > 0 && number_count >= text_cells(column).count() - annotated_count
        };
        let last_used =
            (0..column_count).rfind(|&column| cells(column).any(|cell| !cell.is_empty()));
        let first_cells: HashSet<&Vec<u8>> = cells(0).collect();
        let is_fraction =
            |cell: &[u8]| parse_with_either_mark(cell).is_some_and(|number| number.fract() != 0.0);
        Self {
            column_count,
            numeric_columns: (0..column_count).filter(is_numeric).collect(),
            has_units: (0..column_count)
                .map(|column| {
                    cells(column).any(|cell| has_unit(cell))
                        || notations[column].contains(&Notation::Amounts)
                })
                .collect(),
            notations,
            used_column_count: last_used.map_or(column_count, |last| last + 1),
            has_row_names: first_cells.len() == second_half.len()
                && !first_cells.iter().any(|cell| is_fraction(cell)),
        }
    }

    /// Whether a header with `name_count` names is in R's style, which omits the row-name column.
    pub fn is_row_name_header_missing(&self, name_count: usize) -> bool {
        name_count + 1 == self.used_column_count && self.has_row_names
    }

    /// Whether a line has a cell for every column, or for all but the row names.
    pub fn is_wide_enough(&self, line: &Line) -> bool {
        line.cells.len() + 1 >= self.used_column_count
    }

    /// Whether a line has enough cells to be a data row or a header rather than a title.
    pub fn could_be_row_or_header(&self, line: &Line) -> bool {
        let needs_one_name =
            self.used_column_count == 1 || (self.used_column_count == 2 && line.cells.len() == 1);
        self.is_wide_enough(line)
            && (line.non_empty_count() > 1 || needs_one_name || line.has_number())
    }

    /// Returns the numeric columns that header detection examines.
    fn get_tested_columns(&self) -> &[usize] {
        /// More columns than this do not improve header detection.
        const MAX_TESTED_COLUMNS: usize = 1000;
        &self.numeric_columns[..self.numeric_columns.len().min(MAX_TESTED_COLUMNS)]
    }

    /// Returns the column index and the cell of `line` for each numeric column.
    pub fn get_numeric_column_cells<'a>(
        &'a self,
        line: &'a Line,
    ) -> impl Iterator<Item = (usize, &'a Vec<u8>)> {
        let shift = usize::from(self.is_row_name_header_missing(line.cells.len()));
        self.get_tested_columns()
            .iter()
            .filter_map(move |&column| Some((column, line.cells.get(column.checked_sub(shift)?)?)))
    }

    /// Parses the numbers that `line` has in the numeric columns.
    pub fn parse_numbers(&self, line: &Line) -> Vec<f64> {
        self.get_numeric_column_cells(line)
            .filter(|(column, cell)| !self.has_unexpected_unit(*column, cell))
            .filter_map(|(_, cell)| parse_with_either_mark(cell))
            .collect()
    }

    /// Whether `cell` has a unit although its column has none, like the names `5K` and `100m` above
    /// race times.
    fn has_unexpected_unit(&self, column: usize, cell: &[u8]) -> bool {
        has_unit(cell) && !self.has_units[column]
    }

    /// Whether a line has text in the numeric columns, beyond a single mistyped number.
    pub fn has_column_names(&self, line: &Line) -> bool {
        let is_name = |&(column, cell): &(usize, &Vec<u8>)| {
            let has_other_notation = || {
                detect_notation(cell)
                    .is_none_or(|notation| !self.notations[column].contains(&notation))
            };
            (is_text(cell) && has_other_notation()) || self.has_unexpected_unit(column, cell)
        };
        let names: Vec<_> = self
            .get_numeric_column_cells(line)
            .filter(is_name)
            .map(|(_, cell)| cell)
            .collect();
        let numbers = self.parse_numbers(line);
        let has_non_digit_name = names.iter().any(|name| !name[0].is_ascii_digit());
        names.len() > numbers.len() || (has_non_digit_name && is_regular_sequence(&numbers))
    }

    /// Whether any cell of `line` in a numeric column parses as a number in some notation.
    pub fn has_numeric_values(&self, line: &Line) -> bool {
        self.get_numeric_column_cells(line)
            .any(|(_, cell)| detect_notation(cell).is_some())
    }

    /// Whether `line` has no numbers in the numeric columns, and too much text there to be a row
    /// with a typo.
    pub fn has_only_text(&self, line: &Line) -> bool {
        let text_count = self
            .get_numeric_column_cells(line)
            .filter(|(_, cell)| is_text(cell) && !is_non_response(cell))
            .count();
        text_count > 1
            && 2 * text_count >= self.get_tested_columns().len()
            && !self.has_numeric_values(line)
    }

    /// Whether `line` spans all used columns, has no column names, and has a non-missing cell in a
    /// numeric column.
    pub fn is_data_row(&self, line: &Line) -> bool {
        line.cells.len() >= self.used_column_count
            && !self.has_column_names(line)
            && self
                .get_numeric_column_cells(line)
                .any(|(_, cell)| !is_missing(cell))
    }
}

fn has_unit(cell: &[u8]) -> bool {
    !split_unit(cell).1.is_empty() && is_number(cell)
}

fn is_text(cell: &[u8]) -> bool {
    !is_missing(cell) && !is_number(cell)
}

pub(super) fn are_years(numbers: &[f64]) -> bool {
    numbers
        .iter()
        .all(|number| number.fract() == 0.0 && YEAR_RANGE.contains(number))
}

/// Whether `numbers` are an arithmetic sequence of integers, like column indices, or ascending
/// years.
pub(super) fn is_regular_sequence(numbers: &[f64]) -> bool {
    let steps: Vec<f64> = numbers.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let are_integers = numbers.iter().all(|number| number.fract() == 0.0);
    let has_constant_step = steps.iter().all(|&step| step != 0.0 && step == steps[0]);
    (are_integers && has_constant_step)
        || (are_years(numbers) && steps.iter().all(|&step| step > 0.0))
}
