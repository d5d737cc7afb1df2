//! Splits text into records, and records into cells.
//!
//! A CSV crate would lose each cell's byte range, which the labelled output needs. It would also
//! not handle runs of white space, ARFF's two quote characters, or the stray quotes of
//! tab-separated files.

use std::ops::Range;

use memchr::{memchr, memchr2, memchr3};

use super::syntax::{Cell, Quoting, Syntax, WHITESPACE_DELIMITER, compute_match_mask, find_byte};
use crate::table::cells::is_missing;
use crate::table::numbers::parse_with_either_mark;

/// A quote that never closes, or closes only by accident on a later line.
#[derive(Debug)]
pub(crate) struct UnclosedQuote {
    pub offset: usize,
    /// The record's byte range, if the quote may be treated as a literal character.
    pub fallback_record: Option<Range<usize>>,
}

pub(crate) struct Splitter {
    syntax: Syntax,
    unquoted: Vec<u8>,
}

impl Splitter {
    pub fn new(syntax: Syntax) -> Self {
        Self {
            syntax,
            unquoted: Vec::new(),
        }
    }

    /// Parses the cell that starts at `offset` in `record`.
    #[inline]
    pub fn parse_cell<'a>(&'a mut self, record: &'a [u8], offset: usize) -> Cell<'a> {
        match self.syntax.parse_simple_cell(&record[offset..]) {
            Some(cell) => cell,
            None => self.parse_general_cell(record, offset),
        }
    }

    /// The slow path of `parse_cell`, which handles padding, escapes and stray quotes.
    fn parse_general_cell<'a>(&'a mut self, record: &'a [u8], offset: usize) -> Cell<'a> {
        let syntax = self.syntax;
        let padding = record[offset..]
            .iter()
            .take_while(|&&byte| syntax.is_padding(byte))
            .count();
        let content = &record[offset + padding..];
        let find_cell_end = |from: usize| {
            from + content[from..]
                .iter()
                .position(|&byte| syntax.is_cell_terminator(byte))
                .unwrap_or(content.len() - from)
        };
        let is_quoted = content.first().is_some_and(|&byte| syntax.is_quote(byte));
        let closing_index = if is_quoted {
            syntax.find_closing_quote(content)
        } else {
            None
        };
        match closing_index {
            Some(closing_index)
                if !(syntax.delimiter == b'\t'
                    && content[..closing_index].contains(&b'\t')
                    && syntax.is_complete_tsv_row(record)) =>
            {
                let length = find_cell_end(closing_index + 1);
                Cell {
                    text: self.unquote(&content[..length], closing_index).trim_ascii(),
                    length: padding + length,
                }
            }
            _ => {
                let length = find_cell_end(0);
                let text = content[..length].trim_ascii();
                let is_arff_missing = syntax.quoting == Quoting::Arff && text == b"?";
                Cell {
                    text: if is_arff_missing { &[] } else { text },
                    length: padding + length,
                }
            }
        }
    }

    /// Returns `cell` without its enclosing quotes and escapes, in the splitter's buffer. Any text
    /// after the closing quote at `closing_index` is kept.
    fn unquote<'a>(&'a mut self, cell: &'a [u8], closing_index: usize) -> &'a [u8] {
        let inside = &cell[1..closing_index];
        let after = &cell[closing_index + 1..];

        let escape = self.syntax.get_escape_byte(cell[0]);
        self.unquoted.clear();
        let mut rest = inside;
        while let Some(offset) = find_byte(escape, rest) {
            self.unquoted.extend_from_slice(&rest[..offset]);
            self.unquoted.extend(rest.get(offset + 1));
            rest = rest.get(offset + 2..).unwrap_or_default();
        }
        self.unquoted.extend_from_slice(rest);
        self.unquoted.extend_from_slice(after);
        &self.unquoted
    }

    /// Returns the start of the cell after the one that ends at `end`, or `None` if that was the
    /// last.
    #[inline]
    pub fn find_next_cell(&self, record: &[u8], end: usize) -> Option<usize> {
        let rest = record.get(end + 1..)?;
        if self.syntax.delimiter != WHITESPACE_DELIMITER {
            return Some(end + 1);
        }
        rest.iter()
            .position(|byte| !byte.is_ascii_whitespace())
            .map(|blank_count| end + 1 + blank_count)
    }

    /// Returns the start of the cell `count` cells after the one at `offset`, or `None` if the
    /// record is too short.
    #[inline]
    pub fn skip_cells(
        &mut self,
        record: &[u8],
        mut offset: usize,
        mut count: usize,
    ) -> Option<usize> {
        let Syntax {
            delimiter, quoting, ..
        } = self.syntax;
        let can_use_fast_path = quoting == Quoting::Csv && delimiter != WHITESPACE_DELIMITER;
        // Up to the first quote, every delimiter ends a cell.
        let (words, _) = record[offset..].as_chunks();
        for (word, word_offset) in words.iter().zip((offset..).step_by(8)) {
            if !can_use_fast_path || count == 0 || compute_match_mask(b'"', word) != 0 {
                break;
            }
            let mut delimiters = compute_match_mask(delimiter, word);
            while delimiters != 0 && count > 0 {
                offset = word_offset + delimiters.trailing_zeros() as usize / 8 + 1;
                delimiters &= delimiters - 1;
                count -= 1;
            }
        }
        for _ in 0..count {
            let end = offset + self.parse_cell(record, offset).length;
            offset = self.find_next_cell(record, end)?;
        }
        Some(offset)
    }

    /// Returns the text of the cell in `column`, which is empty if the record is too short.
    pub fn get_cell<'a>(&'a mut self, record: &'a [u8], column: usize) -> &'a [u8] {
        match self.skip_cells(record, 0, column) {
            Some(offset) => self.parse_cell(record, offset).text,
            None => &[],
        }
    }

    /// Calls `visit` with each cell's column index and text, and returns the cell count.
    pub fn for_each_cell(&mut self, record: &[u8], mut visit: impl FnMut(usize, &[u8])) -> usize {
        self.for_each_leading_cell(record, usize::MAX, |column, cell, _| visit(column, cell))
    }

    /// Like `for_each_cell`, for at most `max_cells` cells. `visit` also receives the raw cell,
    /// with its quotes.
    pub fn for_each_leading_cell(
        &mut self,
        record: &[u8],
        max_cells: usize,
        mut visit: impl FnMut(usize, &[u8], &[u8]),
    ) -> usize {
        let mut next = Some(0);
        let mut count = 0;
        while let Some(offset) = next.filter(|_| count < max_cells) {
            let Cell { text, length } = self.parse_cell(record, offset);
            visit(count, text, &record[offset..offset + length]);
            next = self.find_next_cell(record, offset + length);
            count += 1;
        }
        count
    }

    pub fn count_cells(&mut self, record: &[u8]) -> usize {
        self.for_each_cell(record, |_, _| ())
    }

    pub fn split_cells(&mut self, record: &[u8]) -> Vec<Vec<u8>> {
        let mut cells = Vec::new();
        self.for_each_cell(record, |_, cell| cells.push(cell.to_vec()));
        cells
    }

    /// Returns the byte range of each cell in `record`, including quotes.
    pub fn find_cell_ranges(&mut self, record: &[u8]) -> Vec<Range<usize>> {
        let mut next = Some(0);
        let mut ranges = Vec::new();
        while let Some(offset) = next {
            let end = offset + self.parse_cell(record, offset).length;
            ranges.push(offset..end);
            next = self.find_next_cell(record, end);
        }
        ranges
    }

    /// Returns the byte range of the first record at or after `from`, without its line break. Empty
    /// lines are skipped.
    pub fn find_record(
        &mut self,
        text: &[u8],
        from: usize,
    ) -> Option<Result<Range<usize>, UnclosedQuote>> {
        let start = from
            + text[from..]
                .iter()
                .position(|byte| !matches!(byte, b'\n' | b'\r'))?;
        if self.syntax.quoting == Quoting::Arff {
            return Some(Ok(start..find_line_end(text, start)));
        }
        let stop =
            memchr3(b'\n', b'\r', b'"', &text[start..]).map_or(text.len(), |length| start + length);
        if text.get(stop) != Some(&b'"') {
            return Some(Ok(start..stop));
        }
        let line = start..find_line_end(text, stop);
        let record = self.find_quoted_record(text, line.clone());
        if !is_comment(&text[line.clone()]) {
            return Some(record);
        }
        // A data row may start like a comment, but quotes in a real comment are ignored.
        let is_row = |record: &Range<usize>| {
            Some(self.count_cells(&text[record.clone()])) == self.syntax.column_count
        };
        Some(Ok(record.ok().filter(is_row).unwrap_or(line)))
    }

    /// Returns the byte range of the record that starts with `line`, extended over line breaks
    /// inside quotes.
    fn find_quoted_record(
        &self,
        text: &[u8],
        line: Range<usize>,
    ) -> Result<Range<usize>, UnclosedQuote> {
        let syntax = self.syntax;
        let Range { start, mut end } = line;
        let mut offset = start;
        while let Some(opening_offset) =
            memchr(b'"', &text[offset..end]).map(|length| offset + length)
        {
            offset = opening_offset + 1;
            if !syntax.is_cell_start(&text[start..opening_offset]) {
                continue;
            }
            if let Some(length) = syntax.find_closing_quote(&text[opening_offset..end]) {
                offset += length;
                continue;
            }
            if self.is_stray_quote(text, start..end, opening_offset) {
                continue;
            }
            match syntax.find_closing_quote(&text[opening_offset..]) {
                Some(length) if syntax.has_cell_ended(&text[offset + length..]) => {
                    if are_separate_rows(&text[start..find_line_end(text, offset + length)], syntax)
                    {
                        continue;
                    }
                    offset += length;
                }
                _ => {
                    // A cell of one quote alone is a ditto mark.
                    let is_ditto_mark = syntax.has_cell_ended(&text[offset..])
                        && Some(Self::new(syntax).count_cells(&text[start..end]))
                            == syntax.column_count;
                    return Err(UnclosedQuote {
                        offset: opening_offset,
                        fallback_record: (syntax.delimiter == b'\t' || is_ditto_mark)
                            .then_some(start..end),
                    });
                }
            }
            end = find_line_end(text, offset);
        }
        Ok(start..end)
    }

    /// Whether a quote left open on its line is a literal character, because closing it later would
    /// absorb further cells of that row, or the next row.
    fn is_stray_quote(&self, text: &[u8], line: Range<usize>, opening_offset: usize) -> bool {
        if !self.syntax.is_complete_tsv_row(&text[line.clone()]) {
            return false;
        }
        let break_count = text[line.end..]
            .iter()
            .take_while(|byte| matches!(byte, b'\n' | b'\r'))
            .count();
        let next = line.end + break_count;
        let next = &text[next..find_line_end(text, next)];
        text[opening_offset..line.end].contains(&b'\t')
            || (self.syntax.is_complete_tsv_row(next)
                && has_matching_numeric_column(next, &text[line], self.syntax))
    }

    /// Returns the byte length of an ARFF line without its trailing instance weight, such as `{2}`,
    /// and comment.
    pub fn measure_arff_row(&self, line: &[u8]) -> usize {
        let mut end = 0;
        while end < line.len() && line[end] != b'%' {
            let opens = self.syntax.is_quote(line[end]) && self.syntax.is_cell_start(&line[..end]);
            end += 1 + if opens {
                self.syntax.find_closing_quote(&line[end..]).unwrap_or(0)
            } else {
                0
            };
        }
        let row = line[..end].trim_ascii_end();
        match memchr::memrchr(b'{', row) {
            Some(weight) if row.ends_with(b"}") => {
                let cells = row[..weight].trim_ascii_end();
                cells.strip_suffix(b",").unwrap_or(cells).len()
            }
            _ => row.len(),
        }
    }

    /// Whether a record contains only delimiters, quotes and white space, as a spreadsheet saves an
    /// empty row.
    pub fn is_blank(&self, record: &[u8]) -> bool {
        const END_OF_FILE: u8 = 0x1a;
        record.iter().all(|&byte| {
            byte == self.syntax.delimiter
                || self.syntax.is_quote(byte)
                || byte.is_ascii_whitespace()
                || byte == END_OF_FILE
        })
    }
}

/// Whether the lines of a `record` are complete rows by themselves, so that the two quotes which join
/// the lines are unrelated characters of two cells.
pub(super) fn are_separate_rows(record: &[u8], syntax: Syntax) -> bool {
    /// Without numbers to compare, fewer lines may have a row's delimiters by chance.
    const MIN_TEXT_LINES: usize = 4;
    /// At most one line in this many may be a short row or a comment.
    const MIN_LINES_PER_INCOMPLETE_ROW: usize = 4;
    let (Some(column_count @ 2..), Some(first_end)) =
        (syntax.column_count, memchr2(b'\n', b'\r', record))
    else {
        return false;
    };
    let first = &record[..first_end];
    let last = &record[memchr::memrchr2(b'\n', b'\r', record).unwrap_or(first_end)..];
    // This rules out nearly every cell with a line break, before any line is split.
    let has_enough_delimiters = |line: &[u8]| {
        line.iter()
            .filter(|byte| syntax.is_delimiter(**byte))
            .count()
            + 1
            >= column_count
    };
    let mut splitter = Splitter::new(syntax);
    if !has_enough_delimiters(last)
        || !has_enough_delimiters(first)
        || splitter.count_cells(first) != column_count
    {
        return false;
    }
    let has_numbers = splitter
        .split_cells(first)
        .iter()
        .any(|cell| parse_with_either_mark(cell).is_some());
    let lines = record
        .split(|byte| matches!(byte, b'\n' | b'\r'))
        .filter(|line| !line.is_empty());
    let line_count = lines.clone().count();
    let row_count = lines
        .filter(|line| {
            splitter.count_cells(line) == column_count
                && has_matching_numeric_column(line, first, syntax)
        })
        .count();
    (has_numbers || row_count >= MIN_TEXT_LINES)
        && line_count - row_count <= line_count / MIN_LINES_PER_INCOMPLETE_ROW
}

/// Whether `line` has a number or a missing value in some column where `row` has a number, or `row`
/// has no numbers. This distinguishes a row from the continuation of a cell that contains
/// delimiters.
fn has_matching_numeric_column(line: &[u8], row: &[u8], syntax: Syntax) -> bool {
    let mut splitter = Splitter::new(syntax);
    let pairs = splitter
        .split_cells(row)
        .into_iter()
        .zip(splitter.split_cells(line));
    let mut numeric_pairs = pairs
        .filter(|(above, _)| parse_with_either_mark(above).is_some())
        .peekable();
    numeric_pairs.peek().is_none()
        || numeric_pairs
            .any(|(_, cell)| is_missing(&cell) || parse_with_either_mark(&cell).is_some())
}

/// Returns the offset of the first line break at or after `from`, or the length of `text`.
pub(crate) fn find_line_end(text: &[u8], from: usize) -> usize {
    memchr2(b'\n', b'\r', &text[from..]).map_or(text.len(), |length| from + length)
}

/// Whether a record is a comment. A `#` directly followed by a letter or digit may start a cell,
/// such as `#12` or `#N/A`.
pub(crate) fn is_comment(record: &[u8]) -> bool {
    matches!(
        record.trim_ascii_start(),
        [b'#' | b'%'] | [b'#' | b'%', b' ' | b'#' | b'%' | b'!', ..] | [b'/', b'/', ..]
    )
}

/// Counts the line breaks in `text`: LF, CR or CRLF.
pub(crate) fn count_line_breaks(text: &[u8]) -> usize {
    memchr::memchr2_iter(b'\n', b'\r', text)
        .filter(|&offset| text[offset] == b'\n' || text.get(offset + 1) != Some(&b'\n'))
        .count()
}

/// Returns the 1-based number of the line that contains the byte at `offset`.
pub(crate) fn get_line_number(text: &[u8], offset: usize) -> usize {
    count_line_breaks(&text[..offset]) + 1
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn get_cell_matches_split_cells(
            record in "[a1,,\t\t é-]{0,30}[a,\t \"]{0,20}",
            delimiter in prop::sample::select(vec![b',', b'\t', WHITESPACE_DELIMITER]),
        ) {
            let mut splitter = Splitter::new(Syntax::from_delimiter(delimiter));
            let mut cells = splitter.split_cells(record.as_bytes());
            cells.push(Vec::new());
            for (column, cell) in cells.iter().enumerate() {
                prop_assert_eq!(splitter.get_cell(record.as_bytes(), column), cell);
            }
        }
    }
}
