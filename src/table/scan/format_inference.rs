//! Infers each column's number format: its decimal mark, unit and notation.

use std::ops::Range;

use super::unit_inference::infer_column_affixes;
use crate::Result;
use crate::error::ReadError;
use crate::parallel::Parallel;
use crate::table::csv::{IndexedRows, Reading};
use crate::table::numbers::{Affixes, ColumnFormat, DecimalMark, parse_number, strip_decorations};
use crate::text::decode_name;

/// Further rows are examined only if these leave some column's decimal mark undecided.
const DECIMAL_MARK_SAMPLE_ROWS: usize = 256;
/// Counting stops when one decimal mark leads the other by this many cells.
const DECISIVE_VOTE_MARGIN: usize = 16;

/// The evidence in a column's cells for each decimal mark.
#[derive(Clone, Default)]
struct DecimalMarkCounts {
    point_count: usize,
    comma_count: usize,
    /// The first row with a cell like `1,234` or `1.234`, which parses with either mark.
    first_ambiguous_row: Option<usize>,
    /// Whether some number has no mark, so that the two interpretations differ by more than a scale
    /// factor.
    has_unmarked_number: bool,
    text_count: usize,
}

impl DecimalMarkCounts {
    /// Returns the more frequent decimal mark, the point on a tie, or `None` if neither was
    /// counted.
    fn get_majority_mark(&self) -> Option<DecimalMark> {
        (self.point_count + self.comma_count > 0).then_some(
            if self.comma_count > self.point_count {
                DecimalMark::Comma
            } else {
                DecimalMark::Point
            },
        )
    }

    fn merge(self, later: &Self) -> Self {
        Self {
            point_count: self.point_count + later.point_count,
            comma_count: self.comma_count + later.comma_count,
            first_ambiguous_row: self.first_ambiguous_row.or(later.first_ambiguous_row),
            has_unmarked_number: self.has_unmarked_number || later.has_unmarked_number,
            text_count: self.text_count + later.text_count,
        }
    }
}

/// What is known of a column's decimal mark.
#[derive(Clone, Copy)]
enum DecimalMarkState {
    /// No cell has depended on the mark yet. Contains the mark to assume if one does.
    Unknown(Option<DecimalMark>),
    /// Ambiguous cells have already been parsed with this mark.
    Assumed(DecimalMark),
    Certain(DecimalMark),
}

impl DecimalMarkState {
    /// Whether `rows` must be examined to decide or confirm the mark.
    fn needs_counts(self, rows: &IndexedRows) -> bool {
        match self {
            Self::Certain(_) => false,
            Self::Unknown(Some(DecimalMark::Comma)) | Self::Assumed(_) => true,
            // In a comma-delimited file without quotes, no cell can contain a comma.
            Self::Unknown(_) => rows.layout.syntax.delimiter != b',' || rows.has_quotes,
        }
    }
}

/// Infers the column formats, and keeps them consistent across the chunks of a file.
pub(crate) struct FormatInferrer {
    marks: Vec<DecimalMarkState>,
    affixes: Vec<Option<Affixes>>,
}

impl FormatInferrer {
    pub fn new(column_count: usize, options: &Reading) -> Self {
        let state = options
            .decimal
            .map_or(DecimalMarkState::Unknown(None), DecimalMarkState::Certain);
        Self {
            marks: vec![state; column_count],
            affixes: vec![None; column_count],
        }
    }

    /// Forces a column's affixes, whatever its cells contain.
    pub fn set_affixes(&mut self, column: usize, affixes: Affixes) {
        self.affixes[column] = Some(affixes);
    }

    /// Sets a column's default decimal mark, used unless its cells show the other one.
    pub fn prefer_decimal_mark(&mut self, column: usize, mark: DecimalMark) {
        if let DecimalMarkState::Unknown(preferred) = &mut self.marks[column] {
            *preferred = Some(mark);
        }
    }

    /// Forces a column's decimal mark, unless it has already been decided.
    pub fn set_decimal_mark(&mut self, column: usize, mark: DecimalMark) {
        if let DecimalMarkState::Unknown(_) = self.marks[column] {
            self.marks[column] = DecimalMarkState::Certain(mark);
        }
    }

    /// Returns the column formats for `rows`, the next chunk of the file.
    pub fn infer_formats(&mut self, rows: &IndexedRows) -> Result<Vec<ColumnFormat>> {
        if rows.len() > 0 && self.affixes.contains(&None) {
            for (affixes, inferred) in self.affixes.iter_mut().zip(infer_column_affixes(rows)) {
                affixes.get_or_insert(inferred);
            }
        }
        self.infer_decimal_marks(rows)?;
        let format = |(state, affixes): (&DecimalMarkState, &Option<Affixes>)| ColumnFormat {
            known_mark: match *state {
                DecimalMarkState::Unknown(preferred) => preferred,
                DecimalMarkState::Assumed(mark) | DecimalMarkState::Certain(mark) => Some(mark),
            },
            affixes: affixes.unwrap_or_default(),
        };
        Ok(self.marks.iter().zip(&self.affixes).map(format).collect())
    }

    /// Updates each column's decimal mark. In order of priority: the column's own cells, the other
    /// columns, the preferred mark, and the convention for the delimiter.
    fn infer_decimal_marks(&mut self, rows: &IndexedRows) -> Result<()> {
        // Each file of a union has had its own decimal marks converted to points.
        if rows.text.source_info.metadata.is_union() {
            self.marks
                .fill(DecimalMarkState::Certain(DecimalMark::Point));
        }
        if !self.marks.iter().any(|state| state.needs_counts(rows)) {
            return Ok(());
        }
        let columns = self.collect_mark_counts(rows);
        // A stray number in a text column is not evidence for the other columns.
        let numeric = columns
            .iter()
            .filter(|counts| counts.text_count < counts.point_count + counts.comma_count);
        let file_mark = numeric
            .fold(DecimalMarkCounts::default(), DecimalMarkCounts::merge)
            .get_majority_mark();
        for (column, (state, counts)) in self.marks.iter_mut().zip(&columns).enumerate() {
            *state = match (
                *state,
                counts.get_majority_mark(),
                counts.first_ambiguous_row,
            ) {
                (DecimalMarkState::Assumed(assumed), Some(observed), _) if observed != assumed => {
                    return Err(ReadError::MarkChanges {
                        column: rows.layout.names[column].clone(),
                    }
                    .into());
                }
                (
                    DecimalMarkState::Unknown(_) | DecimalMarkState::Assumed(_),
                    Some(observed),
                    _,
                ) => DecimalMarkState::Certain(observed),
                (DecimalMarkState::Unknown(preferred), None, Some(row)) => {
                    match file_mark.or(preferred) {
                        Some(mark) => DecimalMarkState::Assumed(mark),
                        None => DecimalMarkState::Assumed(infer_mark_from_delimiter(
                            rows, row, column, counts,
                        )?),
                    }
                }
                // A model must not store a decimal comma for a column of typed numbers.
                (DecimalMarkState::Unknown(_), None, None) if rows.layout.is_typed => *state,
                (DecimalMarkState::Unknown(preferred), None, None) => {
                    DecimalMarkState::Unknown(file_mark.or(preferred))
                }
                (settled, ..) => settled,
            };
        }
        Ok(())
    }

    /// Counts the evidence in the first rows, and in all rows for columns that remain undecided.
    fn collect_mark_counts(&self, rows: &IndexedRows) -> Vec<DecimalMarkCounts> {
        let sample_size = rows.len().min(DECIMAL_MARK_SAMPLE_ROWS);
        let initial_counts =
            count_decimal_marks(rows, 0..sample_size, &vec![true; self.marks.len()]);
        let is_undecided = |((counts, state), affixes): (
            (&DecimalMarkCounts, &DecimalMarkState),
            &Option<Affixes>,
        )| {
            let has_decimals = affixes.is_none_or(|affixes| affixes.notation.has_decimal_mark());
            state.needs_counts(rows)
                && has_decimals
                && counts.get_majority_mark().is_none()
                && counts.text_count == 0
        };
        let mut undecided: Vec<bool> = initial_counts
            .iter()
            .zip(&self.marks)
            .zip(&self.affixes)
            .map(is_undecided)
            .collect();
        undecided.truncate(
            undecided
                .iter()
                .rposition(|is_undecided| *is_undecided)
                .map_or(0, |last| last + 1),
        );
        if undecided.is_empty() {
            return initial_counts;
        }
        let later = |range: Range<usize>| {
            count_decimal_marks(rows, range.start.max(sample_size)..range.end, &undecided)
        };
        let later: Vec<Vec<DecimalMarkCounts>> = rows.split_into_chunks().par_map(later);
        later.into_iter().fold(initial_counts, |mut all, later| {
            for (counts, later) in all.iter_mut().zip(&later) {
                *counts = counts.clone().merge(later);
            }
            all
        })
    }
}

/// Returns the conventional decimal mark for the file's delimiter, for a column whose cell in `row`
/// is ambiguous. Fails if there is no safe choice.
fn infer_mark_from_delimiter(
    rows: &IndexedRows,
    row: usize,
    column: usize,
    counts: &DecimalMarkCounts,
) -> Result<DecimalMark> {
    let delimiter = rows.layout.syntax.delimiter;
    let cell = rows.split_cells(row).swap_remove(column);
    match (delimiter, cell.contains(&b',')) {
        (b',', _) => Ok(DecimalMark::Point),
        (b';', true) if !counts.has_unmarked_number => Ok(DecimalMark::Comma),
        (_, false)
            if (!counts.has_unmarked_number && delimiter != b';') || counts.text_count > 0 =>
        {
            Ok(DecimalMark::Point)
        }
        _ => {
            let column = rows.layout.names[column].clone();
            Err(ReadError::AmbiguousMark {
                line: rows.get_line_number(row),
                cell: decode_name(&cell),
                column,
            }
            .into())
        }
    }
}

/// Counts the decimal mark evidence in the rows of `range`, for the columns flagged in `undecided`.
fn count_decimal_marks(
    rows: &IndexedRows,
    range: Range<usize>,
    undecided: &[bool],
) -> Vec<DecimalMarkCounts> {
    let mut columns = vec![DecimalMarkCounts::default(); undecided.len()];
    let mut splitter = rows.make_splitter();
    let is_typed = rows.layout.is_typed;
    for row in range {
        let record = rows.get_record(row);
        if is_typed && !record.contains(&b'"') {
            continue;
        }
        splitter.for_each_leading_cell(record, undecided.len(), |column, cell, raw_cell| {
            let counts = &mut columns[column];
            let is_typed_cell = is_typed && !raw_cell.starts_with(b"\"");
            if is_typed_cell
                || !undecided[column]
                || counts.point_count.abs_diff(counts.comma_count) >= DECISIVE_VOTE_MARGIN
            {
                return;
            }
            let cell = if cell.iter().all(u8::is_ascii_digit) {
                cell
            } else {
                strip_decorations(cell)
            };
            if !cell.iter().any(|byte| matches!(byte, b'.' | b',')) {
                counts.has_unmarked_number |=
                    cell.last().is_some_and(u8::is_ascii_digit) && cell != b"0";
                return;
            }
            match (
                parse_number(cell, DecimalMark::Point),
                parse_number(cell, DecimalMark::Comma),
            ) {
                (Some(_), None) => counts.point_count += 1,
                (None, Some(_)) => counts.comma_count += 1,
                (Some(point), Some(comma)) if point != comma => {
                    counts.first_ambiguous_row = counts.first_ambiguous_row.or(Some(row))
                }
                (Some(_), Some(_)) => counts.has_unmarked_number = true,
                (None, None) => counts.text_count += 1,
            }
        });
    }
    columns
}
