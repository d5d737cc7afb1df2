//! Detects the delimiter when the caller does not specify one.

use super::line_sample::{Line, filter_out_comments, find_modal_column_count, sample_lines};
use crate::error::ReadError;
use crate::table::cells::is_missing;
use crate::table::csv::{Syntax, WHITESPACE_DELIMITER, find_line_end};
use crate::table::numbers::{detect_notation, is_number};

/// In order of preference: the first wins a tie.
const CANDIDATES: [u8; 5] = [b',', b'\t', b';', b'|', WHITESPACE_DELIMITER];
/// Only this many cells of each line are tested for being numeric.
const MAX_SCORED_CELLS_PER_LINE: usize = 256;
/// No duration or amount is longer. Under a wrong delimiter a whole line is one cell, which is slow
/// to parse.
const MAX_NOTATION_BYTES: usize = 100;
/// A consistent column count outweighs the numeric fraction, because a table may be all text.
const CONSISTENCY_WEIGHT: f64 = 2.0;
/// Any text splits consistently into one column, so that result needs this fraction of numeric
/// cells.
const SINGLE_COLUMN_MIN_NUMERIC_FRACTION: f64 = 0.5;
/// Subtracted from a single-column score, so that it loses a tie with several columns.
const SINGLE_COLUMN_PENALTY: f64 = 1e-6;
/// The score of a single column with too few numbers: just below `MIN_CONFIDENT_SCORE`.
const SINGLE_COLUMN_FALLBACK_SCORE: f64 = 0.9;
/// Below this score, a parse error under another delimiter is reported instead.
const MIN_CONFIDENT_SCORE: f64 = 1.0;

/// A spreadsheet's `sep=` line.
#[derive(Clone, Copy)]
pub(super) struct SepDirective {
    pub delimiter: u8,
    /// The byte offset of the end of the line.
    pub end: usize,
}

/// Parses a first line such as `sep=;`, which declares the delimiter for Excel.
pub(super) fn parse_sep_directive(text: &[u8]) -> Option<SepDirective> {
    let end = find_line_end(text, 0);
    let line = &text[..end];
    let (key, rest) = line
        .strip_prefix(b"\"")
        .unwrap_or(line)
        .split_at_checked("sep=".len())?;
    let delimiter = *rest.first()?;
    let is_directive =
        key.eq_ignore_ascii_case(b"sep=") && delimiter.is_ascii() && delimiter != b'"';
    is_directive.then_some(SepDirective { delimiter, end })
}

/// Returns the delimiter that gives the most consistent column count and the most numeric cells.
/// This accounts for the decimal mark too: `1,2;10,5` is two numbers when split at semicolons, but
/// not at commas.
pub(super) fn detect_delimiter(text: &[u8], start: usize) -> Result<u8, ReadError> {
    let mut best = CANDIDATES[0];
    let mut best_score = f64::MIN;
    let mut first_error = None;
    for delimiter in CANDIDATES {
        match sample_lines(text, start, Syntax::from_delimiter(delimiter)) {
            Ok(lines) => {
                let score = score_delimiter(text, &lines, delimiter);
                if score > best_score {
                    best = delimiter;
                    best_score = score;
                }
            }
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    match first_error {
        Some(error) if best_score < MIN_CONFIDENT_SCORE => Err(error),
        _ => Ok(best),
    }
}

/// Whether some delimiter splits several lines of `text` into a consistent column count, which
/// rules out prose.
pub(crate) fn is_delimited(text: &[u8]) -> bool {
    /// The score of an all-text table in which 90% of the lines have the modal column count.
    const MIN_SCORE: f64 = 0.9 * CONSISTENCY_WEIGHT;
    const MIN_LINE_COUNT: usize = 3;
    CANDIDATES.into_iter().any(|delimiter| {
        sample_lines(text, 0, Syntax::from_delimiter(delimiter)).is_ok_and(|lines| {
            lines.len() >= MIN_LINE_COUNT && score_delimiter(text, &lines, delimiter) >= MIN_SCORE
        })
    })
}

/// Scores `delimiter` by the fraction of `lines` with the modal column count and the fraction of
/// numeric cells. Higher is better.
fn score_delimiter(text: &[u8], lines: &[Line], delimiter: u8) -> f64 {
    let column_count = find_modal_column_count(lines);
    let rows = filter_out_comments(lines);
    let full_width_lines: Vec<_> = rows
        .iter()
        .filter(|line| line.cells.len() == column_count)
        .collect();
    let present_cells: Vec<_> = full_width_lines
        .iter()
        .flat_map(|line| line.cells.iter().take(MAX_SCORED_CELLS_PER_LINE))
        .filter(|cell| !is_missing(cell))
        .collect();
    // Splitting `21m 40s` or `7.5 M €` at spaces also yields numbers, so the unsplit cell must
    // count as one. A tab never precedes a unit.
    let is_value = |cell: &[u8]| {
        let has_notation = || cell.len() <= MAX_NOTATION_BYTES && detect_notation(cell).is_some();
        !cell.contains(&b'\t') && (is_number(cell) || has_notation())
    };
    let numeric_fraction = compute_fraction(
        present_cells.iter().filter(|cell| is_value(cell)).count(),
        present_cells.len(),
    );
    let consistency = compute_fraction(full_width_lines.len(), rows.len());
    if column_count == 1 {
        if numeric_fraction < SINGLE_COLUMN_MIN_NUMERIC_FRACTION
            || has_separating_commas(text, &rows)
        {
            return SINGLE_COLUMN_FALLBACK_SCORE;
        }
        return CONSISTENCY_WEIGHT * consistency + numeric_fraction - SINGLE_COLUMN_PENALTY;
    }
    // The spaces may only be padding around another delimiter.
    if delimiter == WHITESPACE_DELIMITER
        && present_cells
            .iter()
            .any(|cell| cell.contains(&b';') || cell.ends_with(b","))
    {
        return consistency + numeric_fraction;
    }
    CONSISTENCY_WEIGHT * consistency + numeric_fraction
}

fn compute_fraction(count: usize, total: usize) -> f64 {
    count as f64 / total.max(1) as f64
}

/// Whether the commas in a single column are delimiters. They are decimal marks only below a header
/// without a comma.
fn has_separating_commas(text: &[u8], rows: &[&Line]) -> bool {
    let has_comma = |line: &&Line| text[line.range.clone()].contains(&b',');
    let is_value = |line: &&Line| is_number(&line.cells[0]);
    let has_no_header = rows.first().is_some_and(is_value);
    rows.iter()
        .any(|line| has_comma(line) && (has_no_header || !is_value(line)))
}
