//! A sample of a file's first lines, from which its delimiter and header are inferred.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::error::ReadError;
use crate::limits;
use crate::table::csv::{
    Splitter, Syntax, UnclosedQuote, count_line_breaks, get_line_number, is_comment,
};
use crate::table::numbers::is_number;

/// Enough records to outnumber any titles and notes.
const MAX_RECORDS: usize = 200;
/// The lines are split once per candidate delimiter, so a wide table gets a smaller sample.
const MAX_BYTES: usize = 1 << 18;
/// Header detection needs some rows for comparison, however wide they are.
const MIN_RECORDS: usize = 8;
/// The weight of a line with a number in the vote on the column count, so that a few data rows
/// outweigh many titles.
const NUMERIC_LINE_WEIGHT: usize = 4;

pub(super) struct Line {
    pub range: Range<usize>,
    pub cells: Vec<Vec<u8>>,
    pub is_comment: bool,
    /// Whether an empty row comes just before it.
    pub follows_blank_line: bool,
}

impl Line {
    /// Returns the number of non-empty cells.
    pub fn non_empty_count(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    pub fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| is_number(cell))
    }
}

/// Returns the first non-blank lines from `offset`. Only the last of consecutive comment lines is
/// kept.
pub(super) fn sample_lines(
    text: &[u8],
    mut offset: usize,
    syntax: Syntax,
) -> Result<Vec<Line>, ReadError> {
    let mut splitter = Splitter::new(syntax);
    let mut lines: Vec<Line> = Vec::new();
    let mut record_count = 0;
    let mut byte_count = 0;
    let mut follows_blank_line = false;
    while record_count < MAX_RECORDS && (byte_count < MAX_BYTES || record_count < MIN_RECORDS) {
        // An unclosed quote is reported when the rows are indexed, once the delimiter is known.
        let range = match splitter.find_record(text, offset) {
            Some(
                Ok(range)
                | Err(UnclosedQuote {
                    fallback_record: Some(range),
                    ..
                }),
            ) => range,
            Some(Err(unclosed)) if record_count == 0 => {
                return Err(ReadError::OpenQuote {
                    line: get_line_number(text, unclosed.offset),
                });
            }
            _ => break,
        };
        let record = &text[range.clone()];
        follows_blank_line |= count_line_breaks(&text[offset..range.start]) > 1;
        offset = range.end;
        if splitter.is_blank(record) {
            follows_blank_line = true;
            continue;
        }
        let is_comment = is_comment(record) && !is_comment_like_header(record);
        if !is_comment {
            if splitter.count_cells(record) > limits::MAX_COLUMNS {
                return Err(ReadError::TooManyColumns {
                    line: get_line_number(text, range.start),
                });
            }
            record_count += 1;
            byte_count += record.len();
        } else if lines.last().is_some_and(|last| last.is_comment) {
            lines.pop();
        }
        lines.push(Line {
            cells: splitter.split_cells(record),
            range,
            is_comment,
            follows_blank_line,
        });
        follows_blank_line = false;
    }
    Ok(lines)
}

/// Whether a record that starts like a comment is a header, such as `# of rooms,area` or `%
/// fat;protein`.
fn is_comment_like_header(record: &[u8]) -> bool {
    (record.starts_with(b"# of ") || record.starts_with(b"% "))
        && record
            .windows(2)
            .any(|pair| b",;\t|".contains(&pair[0]) && pair[1] != b' ')
}

pub(super) fn filter_out_comments(lines: &[Line]) -> Vec<&Line> {
    lines.iter().filter(|line| !line.is_comment).collect()
}

/// Returns the most common cell count. Lines that contain a number weigh more than titles.
pub(super) fn find_modal_column_count(lines: &[Line]) -> usize {
    let mut votes = BTreeMap::new();
    for line in filter_out_comments(lines) {
        *votes.entry(line.cells.len()).or_insert(0) += if line.has_number() {
            NUMERIC_LINE_WEIGHT
        } else {
            1
        };
    }
    votes
        .into_iter()
        .max_by_key(|(_, votes)| *votes)
        .map_or(1, |(column_count, _)| column_count)
}
