//! The type and summary statistics of one column, inferred from all of its rows.

use std::collections::HashSet;

use super::scan_stats::ColumnStats;
use crate::table::cells::{Levels, category_normalisation, is_missing, missing_values};
use crate::table::csv::{DeclaredType, Layout};
use crate::table::numbers::{Affixes, Notation, parse_boolean};

use crate::limits;
use crate::numeric::{Matrix, random};

/// The sample size for counting distinct values and for comparing columns.
const MAX_SAMPLE_ROWS: usize = 2000;
/// The percentage of distinct values from which a column counts as unique. Real ID columns have
/// some duplicates.
const NEARLY_UNIQUE_PERCENT: usize = 80;
/// Sentinel values that instruments and surveys use for a missing value.
const MISSING_VALUE_CODES: [f64; 6] = [-999.0, -999.9, -999.99, -9999.0, -9999.9, -99999.0];
/// A sentinel is a missing-value code only if it is this many times further below zero than every
/// other value.
const MISSING_CODE_MIN_RATIO: f64 = 10.0;
/// A Boolean column may have one typo per this many Boolean cells. More are a third category.
const BOOLEANS_PER_TYPO: usize = 50;
/// With fewer Boolean cells than this, any other value is a third category.
const MIN_BOOLEANS_FOR_TYPOS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ColumnType {
    Numeric,
    /// yes and no, or true and false.
    Boolean,
    Text,
    Empty,
}

#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub name: String,
    /// Whether the file gives it a name other than its index.
    pub is_named: bool,
    pub declared: DeclaredType,
    /// The unit or currency from its cells, or else from the header. Empty if there is none.
    pub unit: String,
    pub notation: Notation,
    pub column_type: ColumnType,
    /// The number that encodes a missing value in this column, if any.
    pub missing_code: Option<f64>,
    pub stats: ColumnStats,
    pub levels: Option<Levels>,
    /// For a numeric column, its values in the rows from [`sample_row_indices`]. Missing values are
    /// NaN.
    pub sample: Vec<f64>,
    /// The number of cells without a usable value.
    pub missing_count: usize,
    /// For an integer column, the number of distinct values among `compared_count` evenly spaced
    /// rows.
    pub distinct_count: usize,
    pub compared_count: usize,
    /// Whether the values are strictly increasing.
    pub is_increasing: bool,
}

/// Returns a fixed-seed random sample of row indices, for histograms and column comparisons.
pub(crate) fn sample_row_indices(row_count: usize, column_count: usize) -> Vec<usize> {
    /// Caps the sample of a wide table, down to `MIN_SAMPLE_ROWS` rows.
    const MAX_SAMPLE_CELLS: usize = 400_000;
    const MIN_SAMPLE_ROWS: usize = 50;
    random::sample_indices(
        row_count,
        (MAX_SAMPLE_CELLS / column_count).clamp(MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS),
        0,
    )
}

/// One column of a numeric matrix.
pub(crate) struct ColumnView<'a> {
    pub matrix: &'a Matrix,
    pub index: usize,
    /// The number of rows that are not excluded.
    pub row_count: usize,
    /// The result of [`sample_row_indices`] for the table.
    pub sample_rows: &'a [usize],
}

impl Column {
    /// Infers the column's type and computes its statistics, after removing missing-value tokens
    /// from `levels` and merging their variants.
    pub fn new(
        layout: &Layout,
        column_index: usize,
        affixes: Affixes,
        stats: &ColumnStats,
        mut levels: Option<Levels>,
        ColumnView {
            matrix: numbers,
            index,
            row_count,
            sample_rows,
        }: ColumnView,
    ) -> Self {
        let values = |stride| {
            numbers
                .rows()
                .step_by(stride)
                .map(move |row| row[index])
                .filter(|value| !value.is_nan())
        };
        if let Some(levels) = &mut levels {
            let is_declared = |value: &[u8]| {
                layout
                    .declared_missing_tokens
                    .iter()
                    .any(|(column, token)| *column == column_index && token == value)
            };
            missing_values::remove_missing_levels(levels, is_declared);
            category_normalisation::merge_variants(levels);
        }
        let column_type = infer_column_type(stats, levels.as_ref());
        let header_unit = layout.units.get(column_index).map_or("", String::as_str);
        let mut units = [affixes.unit, affixes.symbol, header_unit].into_iter();
        let mut distinct_count = 0;
        let mut compared_count = 0;
        if column_type == ColumnType::Numeric && stats.all_integers {
            // An odd stride avoids aliasing with alternating classes.
            let stride = (numbers.len() / MAX_SAMPLE_ROWS) | 1;
            compared_count = values(stride).count();
            distinct_count = count_distinct(stats, values(stride));
        }
        let missing_code = detect_missing_code(stats, values(1));
        let coded_missing_count =
            missing_code.map_or(0, |code| values(1).filter(|value| *value == code).count());
        let name = layout.names[column_index].clone();
        Self {
            // A name that equals the column index carries no information.
            is_named: layout.is_named[column_index] && name != column_index.to_string(),
            name,
            declared: layout.declared_types[column_index],
            unit: units
                .find(|unit| !is_missing(unit.as_bytes()))
                .unwrap_or_default()
                .into(),
            notation: affixes.notation,
            column_type,
            missing_code,
            stats: stats.clone(),
            missing_count: row_count - count_usable_cells(column_type, stats, levels.as_ref())
                + coded_missing_count,
            sample: if column_type == ColumnType::Numeric {
                let number = |row: usize| {
                    Some(numbers.row(row)[index]).filter(|value| Some(*value) != missing_code)
                };
                sample_rows
                    .iter()
                    .map(|&row| number(row).unwrap_or(f64::NAN))
                    .collect()
            } else {
                Vec::new()
            },
            levels,
            distinct_count,
            compared_count,
            is_increasing: column_type == ColumnType::Numeric
                && values(1).is_sorted_by(|before, after| before < after),
        }
    }

    /// Returns the number of distinct values, or `None` if there are too many or they are not
    /// integers.
    pub fn level_count(&self) -> Option<usize> {
        match self.column_type {
            ColumnType::Numeric => (1..=limits::MAX_LEVELS)
                .contains(&self.distinct_count)
                .then_some(self.distinct_count),
            _ => self.levels.as_ref().map(Levels::len),
        }
    }

    /// Whether the file declares the column as categorical.
    pub fn is_nominal(&self) -> bool {
        self.declared == DeclaredType::Categorical
    }

    pub fn is_constant(&self) -> bool {
        match (self.column_type, &self.levels) {
            (ColumnType::Numeric, _) => self.stats.min == self.stats.max,
            (ColumnType::Boolean, Some(levels)) => {
                let mut booleans = levels.keys().filter_map(|value| parse_boolean(value));
                let first = booleans.next();
                booleans.all(|boolean| Some(boolean) == first)
            }
            _ => self.level_count() == Some(1),
        }
    }

    pub fn is_binary(&self) -> bool {
        self.column_type == ColumnType::Boolean
            || (self.column_type == ColumnType::Numeric && self.stats.is_binary())
    }

    pub fn is_integer(&self) -> bool {
        self.column_type == ColumnType::Numeric && self.stats.all_integers
    }

    /// Whether the values are integers that rarely repeat.
    pub fn is_nearly_unique(&self) -> bool {
        self.is_integer()
            && self.distinct_count * 100 >= self.compared_count * NEARLY_UNIQUE_PERCENT
    }
}

fn infer_column_type(stats: &ColumnStats, levels: Option<&Levels>) -> ColumnType {
    if stats.is_categorical {
        ColumnType::Text
    } else if stats.present_count() == 0 {
        ColumnType::Empty
    } else if stats.is_numeric() {
        ColumnType::Numeric
    } else if levels.is_some_and(is_boolean_column) {
        ColumnType::Boolean
    } else {
        ColumnType::Text
    }
}

fn is_boolean_token(value: &[u8]) -> bool {
    parse_boolean(value).is_some()
}

/// Returns the total cell count of the levels whose value satisfies `predicate`.
fn count_cells(levels: &Levels, predicate: impl Fn(&[u8]) -> bool) -> usize {
    levels
        .iter()
        .filter(|(value, _)| predicate(value))
        .map(|(_, count)| count)
        .sum()
}

/// Whether the values are Boolean tokens, apart from missing values and a few typos.
fn is_boolean_column(levels: &Levels) -> bool {
    let boolean_count = count_cells(levels, is_boolean_token);
    let other_count = count_cells(levels, |value| {
        !is_boolean_token(value) && !is_missing(value)
    });
    // `F` and `M` must not be read as "false" with many typos.
    let has_full_word = levels
        .keys()
        .any(|value| is_boolean_token(value) && value.len() > 1);
    let are_typos = has_full_word
        && boolean_count >= MIN_BOOLEANS_FOR_TYPOS
        && other_count <= (boolean_count / BOOLEANS_PER_TYPO).max(1);
    boolean_count > 0 && (other_count == 0 || are_typos)
}

/// Returns the number of cells that hold a non-missing value of `column_type`.
fn count_usable_cells(
    column_type: ColumnType,
    stats: &ColumnStats,
    levels: Option<&Levels>,
) -> usize {
    match (column_type, levels) {
        (ColumnType::Empty | ColumnType::Numeric, _) => stats.number_count,
        (ColumnType::Boolean, Some(levels)) => count_cells(levels, is_boolean_token),
        (ColumnType::Text, Some(levels)) => levels.values().sum(),
        (_, None) => stats.present_count(),
    }
}

fn count_distinct(stats: &ColumnStats, values: impl Iterator<Item = f64>) -> usize {
    if stats.is_binary() {
        return if stats.min < stats.max { 2 } else { 1 };
    }
    values.map(f64::to_bits).collect::<HashSet<_>>().len()
}

/// Returns the column's minimum if it is a known sentinel and lies far below all other values.
fn detect_missing_code(stats: &ColumnStats, mut values: impl Iterator<Item = f64>) -> Option<f64> {
    let code = stats.min;
    let is_code = MISSING_VALUE_CODES.contains(&code)
        && stats.max > code
        && values.all(|value| value == code || value > code / MISSING_CODE_MIN_RATIO);
    is_code.then_some(code)
}
