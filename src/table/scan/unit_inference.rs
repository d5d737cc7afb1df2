//! Infers each column's unit, currency and notation by majority over a sample of its cells.

use std::collections::HashSet;

use super::scan_stats::is_mostly_numeric;
use crate::parallel::Parallel;
use crate::table::cells::is_missing;
use crate::table::csv::IndexedRows;
use crate::table::numbers::{
    Affixes, CellValue, ColumnFormat, DecimalMark, DurationFormat, FAMILIES, LikertFamily,
    Notation, OrdinalScale, annotations, detect_affixes, duration, likert, number, parse_length,
    unit,
};

/// Enough rows to find the majority, and for a rare Likert level to occur in some column.
const MAX_SAMPLE_ROWS: usize = 256;
/// A very wide table gets a smaller sample.
const MAX_SAMPLE_CELLS: usize = 1 << 14;
const MIN_SAMPLE_ROWS: usize = 32;
/// A unit must lead by more than the cell count divided by this, so that a stray `5 m` does not set
/// a column's unit.
const UNIT_MARGIN_DIVISOR: usize = 4;
/// The minimum number of levels in a Likert scale. Two labels, such as "agree" and "disagree", are
/// categorical.
const MIN_LIKERT_LEVELS: u32 = 3;

/// A sample of a column's non-missing cells.
#[derive(Clone, Default)]
struct ColumnSample {
    plain_number_count: usize,
    /// The digit count of a plain number with leading zeros, if there is one.
    padded_digit_count: Option<usize>,
    other_cells: Vec<Vec<u8>>,
}

pub(super) fn infer_column_affixes(rows: &IndexedRows) -> Vec<Affixes> {
    let columns = sample_columns(rows);
    let mut affixes: Vec<Affixes> = columns.iter().map(ColumnSample::infer_affixes).collect();
    for family in FAMILIES {
        let is_likert = |&column_index: &usize| {
            affixes[column_index].notation == Notation::Text
                && columns[column_index].matches_likert_family(family)
        };
        let likert_columns: Vec<usize> = (0..columns.len()).filter(is_likert).collect();
        // The questions of one survey share a scale, although each may lack some levels.
        let answers = likert_columns
            .iter()
            .flat_map(|&column_index| &columns[column_index].other_cells);
        let level_mask = answers
            .filter_map(|cell| family.find_level_bit(cell))
            .fold(0, |mask, level_bit| mask | level_bit);
        // A single column of "poor" to "excellent" is more often the class label.
        let is_grade_column = family == LikertFamily::Quality && likert_columns.len() == 1;
        if level_mask.count_ones() >= MIN_LIKERT_LEVELS && !is_grade_column {
            for column_index in likert_columns {
                affixes[column_index].notation =
                    Notation::Ordinal(OrdinalScale { family, level_mask });
            }
        }
    }
    affixes
}

/// Returns a sample of each column's non-missing cells, from evenly spaced rows.
fn sample_columns(rows: &IndexedRows) -> Vec<ColumnSample> {
    let column_count = rows.layout.column_count();
    // An odd stride avoids aliasing with alternating classes.
    let stride = (rows.len()
        / (MAX_SAMPLE_CELLS / column_count).clamp(MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS))
        | 1;
    let read = |row_indices: &[usize]| {
        let mut columns = vec![ColumnSample::default(); column_count];
        let mut splitter = rows.make_splitter();
        for &row in row_indices {
            splitter.for_each_cell(rows.get_record(row), |column_index, cell| {
                if column_index < column_count && !rows.layout.missing_tokens.contains_cell(cell) {
                    columns[column_index].add(cell);
                }
            });
        }
        columns
    };
    let merge = |mut columns: Vec<ColumnSample>, later: Vec<ColumnSample>| {
        for (column, later) in columns.iter_mut().zip(later) {
            column.plain_number_count += later.plain_number_count;
            column.padded_digit_count = later.padded_digit_count.or(column.padded_digit_count);
            column.other_cells.extend(later.other_cells);
        }
        columns
    };
    let sample_rows = Vec::from_iter((0..rows.len()).step_by(stride));
    let parts = sample_rows.chunks(rows.rows_per_chunk()).par_map(read);
    parts.into_iter().reduce(merge).unwrap_or_else(|| read(&[]))
}

impl ColumnSample {
    /// Counts `cell` if it is a plain number, or else stores it in `other_cells`. Missing values,
    /// non-responses and non-detects are ignored.
    fn add(&mut self, cell: &[u8]) {
        if fast_float2::parse::<f64, _>(cell).is_ok_and(f64::is_finite) {
            self.plain_number_count += 1;
            if cell.len() > 1 && cell[0] == b'0' && cell.iter().all(u8::is_ascii_digit) {
                self.padded_digit_count = Some(cell.len());
            }
        } else if !is_missing(cell)
            && !likert::is_non_response(cell)
            && !annotations::is_non_detect(cell)
        {
            self.other_cells.push(cell.into());
        }
    }

    fn len(&self) -> usize {
        self.plain_number_count + self.other_cells.len()
    }

    /// Counts the cells, other than plain numbers, that satisfy `predicate`.
    fn count_matching(&self, predicate: impl Fn(&[u8]) -> bool) -> usize {
        self.other_cells
            .iter()
            .filter(|cell| predicate(cell))
            .count()
    }

    /// Returns the first candidate affixes under which the cells are mostly numeric, or else the
    /// text notation.
    fn infer_affixes(&self) -> Affixes {
        let cell_affixes: Vec<Affixes> = self
            .other_cells
            .iter()
            .map(|cell| detect_affixes(cell))
            .collect();
        let symbol = find_majority_unit(
            cell_affixes.iter().map(|affixes| affixes.symbol),
            self.len(),
        );
        let majority = Affixes {
            unit: find_majority_unit(cell_affixes.iter().map(|affixes| affixes.unit), self.len()),
            symbol,
            notation: self
                .padded_digit_count
                .map_or(Notation::Plain, Notation::Padded),
        };
        let with_notation = |notation| Affixes {
            unit: "",
            symbol,
            notation,
        };
        let amounts = self
            .has_multipliers(!symbol.is_empty())
            .then_some(Notation::Amounts);
        let mut candidates = self
            .infer_duration_notation()
            .into_iter()
            .chain(amounts)
            .map(with_notation)
            .chain([majority]);
        let text_affixes = Affixes {
            notation: Notation::Text,
            ..majority
        };
        candidates
            .find(|affixes| self.is_numeric_with(*affixes) && !self.are_interval_labels())
            .unwrap_or(text_affixes)
    }

    /// Whether all sampled cells, apart from a few typos, parse as numbers with `affixes`, under
    /// either decimal mark.
    fn is_numeric_with(&self, affixes: Affixes) -> bool {
        let is_text = |cell: &[u8]| {
            [DecimalMark::Point, DecimalMark::Comma]
                .into_iter()
                .all(|mark| {
                    number::parse_cell(
                        cell,
                        ColumnFormat {
                            known_mark: Some(mark),
                            affixes,
                        },
                    ) == CellValue::Text
                })
        };
        let text_count = self.count_matching(is_text);
        text_count == 0 || is_mostly_numeric(self.len() - text_count, text_count)
    }

    /// Whether every cell has a bound prefix and they are not all equal, like the labels `<=50K`
    /// and `>50K`.
    fn are_interval_labels(&self) -> bool {
        self.count_matching(|cell| annotations::strip_bound(cell).is_some()) == self.len()
            && HashSet::<&Vec<u8>>::from_iter(&self.other_cells).len() > 1
    }

    /// Returns `Hours` if any duration is multi-part, or else `Minutes`. Returns `None` if too few
    /// cells are durations, or if they are lengths in feet and inches.
    fn infer_duration_notation(&self) -> Option<Notation> {
        // `5'10"` is minutes and seconds only in a column whose second parts exceed 12.
        let length_count = self.count_matching(|cell| parse_length(cell).is_some());
        if is_mostly_numeric(
            length_count,
            self.count_matching(|cell| {
                parse_length(cell).is_none() && duration::parse_duration(cell).is_some()
            }),
        ) {
            return None;
        }
        let count_format = |requested| {
            self.count_matching(|cell| {
                duration::parse_duration(cell).is_some_and(|(_, format)| format == requested)
            })
        };
        let [two_fields, multi_part] =
            [DurationFormat::TwoFields, DurationFormat::MultiPart].map(count_format);
        let notation = if multi_part > 0 {
            Notation::Hours
        } else {
            Notation::Minutes
        };
        let duration_count = two_fields + multi_part + count_format(DurationFormat::SingleUnit);
        (two_fields + multi_part > 0 && duration_count * UNIT_MARGIN_DIVISOR > self.len())
            .then_some(notation)
    }

    /// Whether any cell has a multiplier suffix. Without a currency, `m`, `mm`, `b`, `g`, `t`, `B`
    /// and a separate `K` are more likely units or flags.
    fn has_multipliers(&self, is_money: bool) -> bool {
        let suffixes = self
            .other_cells
            .iter()
            .filter_map(|cell| number::find_multiplier(cell));
        let are_majority = 2 * suffixes.clone().count() > self.len();
        suffixes.into_iter().any(|suffix| match suffix {
            b" b" => is_money && are_majority,
            b" K" => is_money,
            _ => {
                is_money
                    || !matches!(
                        suffix.trim_ascii(),
                        [b'm' | b'b' | b'g' | b't' | b'B' | b'G' | b'T'] | b"mm"
                    )
            }
        })
    }

    /// Whether the cells are mostly labels of `family`, and no other family matches more of them.
    fn matches_likert_family(&self, family: LikertFamily) -> bool {
        let count_labels = |family: LikertFamily| {
            self.count_matching(|cell| family.find_level_bit(cell).is_some())
        };
        let label_count = count_labels(family);
        is_mostly_numeric(label_count, self.len() - label_count)
            && FAMILIES
                .into_iter()
                .all(|other| count_labels(other) <= label_count)
    }
}

/// Returns the most common unit or symbol if the names convertible to it clearly outnumber the
/// others, and otherwise "".
fn find_majority_unit(
    names: impl Iterator<Item = &'static str>,
    cell_count: usize,
) -> &'static str {
    let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
    let count_occurrences = |name: &&str| names.iter().filter(|other| *other == name).count();
    let Some(mode) = names.iter().copied().rev().max_by_key(count_occurrences) else {
        return "";
    };
    let convertible_count = names
        .iter()
        .filter(|name| unit::convert_unit(1.0, name, mode).is_some())
        .count();
    let margin = convertible_count.saturating_sub(names.len() - convertible_count);
    if margin * UNIT_MARGIN_DIVISOR > cell_count {
        mode
    } else {
        ""
    }
}
