//! Detects which of a file's first lines, if any, is the header.

use super::line_sample::{Line, filter_out_comments, find_modal_column_count};
use super::multirow_header::MultiRowHeader;
use super::row_profile::RowProfile;
use super::{ambiguous_header, multirow_header, orange};
use crate::error::ReadError;
use crate::table::cells::is_missing;
use crate::table::csv::{
    DeclaredType, Header, Reading, Splitter, Syntax, WHITESPACE_DELIMITER, get_line_number,
};
use crate::table::numbers::is_number;

/// The maximum number of lines searched for a header below titles and notes.
const MAX_PREAMBLE_LINES: usize = 40;
/// A note may look like a data row, so the data starts only at this many consecutive such lines.
const MIN_CONSECUTIVE_DATA_ROWS: usize = 3;

pub(super) struct ParsedHeader {
    /// Empty for a column without a name.
    pub names: Vec<Vec<u8>>,
    /// Empty if the file gives none.
    pub units: Vec<Vec<u8>>,
    /// Empty if the file declares no types.
    pub declared_types: Vec<DeclaredType>,
    pub header: Header,
    /// The byte offset at which the data rows start.
    pub data_offset: usize,
}

pub(super) fn detect_header(
    text: &[u8],
    lines: &[Line],
    syntax: Syntax,
    options: &Reading,
) -> Result<ParsedHeader, ReadError> {
    let rows = filter_out_comments(lines);
    let profile = RowProfile::new(&rows, find_modal_column_count(lines));
    let first = rows
        .iter()
        .position(|line| profile.could_be_row_or_header(line))
        .unwrap_or(0);
    let start = rows.get(first).map_or(text.len(), |line| line.range.start);
    let make_headerless = || ParsedHeader {
        names: vec![Vec::new(); profile.column_count],
        units: Vec::new(),
        declared_types: Vec::new(),
        header: Header::None,
        data_offset: start,
    };
    if options.header == Some(false) {
        return Ok(make_headerless());
    }
    if let Some((line_count, declared_types)) = orange::parse_header(&profile, &rows) {
        let lines = &rows[..line_count];
        let end = lines[line_count - 1].range.end;
        return Ok(ParsedHeader {
            declared_types,
            ..build_header(&profile, lines[0].cells.clone(), Vec::new(), lines, end)
        });
    }
    if let Some(line_index) = find_header_line(&profile, &rows) {
        return parse_header_at(text, syntax, &profile, &rows, line_index);
    }
    let is_first_a_header = match options.header {
        Some(_) => !rows.is_empty(),
        None => ambiguous_header::is_first_line_header(&profile, &rows[first..]),
    };
    if is_first_a_header {
        return parse_header_at(text, syntax, &profile, &rows, first);
    }
    if let Some(comment) = lines
        .iter()
        .rfind(|line| line.is_comment && line.range.end <= start)
        && let Some(names) =
            parse_comment_header(&text[comment.range.clone()], syntax, profile.column_count)
    {
        return Ok(build_header(&profile, names, Vec::new(), &[comment], start));
    }
    Ok(make_headerless())
}

/// Returns the index of the line of names with the most non-empty cells before the data rows. A tie
/// goes to the first such line after a blank line, because notes precede a header and units follow
/// it.
fn find_header_line(profile: &RowProfile, rows: &[&Line]) -> Option<usize> {
    let search_limit = rows.len().min(MAX_PREAMBLE_LINES);
    let is_data_start = |&line_index: &usize| {
        rows[line_index..]
            .iter()
            .take(MIN_CONSECUTIVE_DATA_ROWS)
            .all(|line| profile.is_data_row(line))
    };
    let end = (0..search_limit)
        .find(is_data_start)
        .unwrap_or(search_limit);
    let is_full_row = |line: &Line| {
        profile.is_data_row(line)
            && profile
                .get_numeric_column_cells(line)
                .all(|(_, cell)| !is_missing(cell))
    };
    let mut best: Option<usize> = None;
    let mut has_blank_line_since_best = false;
    for (line_index, line) in rows[..end].iter().enumerate() {
        has_blank_line_since_best |= line.follows_blank_line;
        // A line of text directly below a complete numeric row is a malformed row, not a header.
        let is_below_row =
            line_index > 0 && !line.follows_blank_line && is_full_row(rows[line_index - 1]);
        if is_below_row
            && (best.is_some() || profile.numeric_columns.len() == profile.used_column_count)
        {
            break;
        }
        let beats = |best: usize| {
            let non_empty_count = rows[best].non_empty_count();
            line.non_empty_count() > non_empty_count
                || (has_blank_line_since_best && line.non_empty_count() == non_empty_count)
        };
        let is_half_full = line.non_empty_count() * 2
            >= profile
                .used_column_count
                .min(profile.numeric_columns.len() + 1);
        if profile.has_column_names(line)
            && profile.is_wide_enough(line)
            && is_half_full
            && best.is_none_or(beats)
        {
            best = Some(line_index);
            has_blank_line_since_best = false;
        }
    }
    best
}

/// Parses the header, possibly of several lines, that contains the line at `line_index`.
fn parse_header_at(
    text: &[u8],
    syntax: Syntax,
    profile: &RowProfile,
    rows: &[&Line],
    line_index: usize,
) -> Result<ParsedHeader, ReadError> {
    let MultiRowHeader {
        mut names,
        units,
        lines,
    } = multirow_header::parse_multirow_header(profile, rows, line_index);
    let line = rows[lines.start];
    if syntax.delimiter == WHITESPACE_DELIMITER && names.len() > profile.column_count {
        names = split_aligned_names(&text[line.range.clone()]);
        if !(profile.column_count - 1..=profile.column_count).contains(&names.len()) {
            return Err(ReadError::SpacesInNames {
                line: get_line_number(text, line.range.start),
            });
        }
    }
    let end = rows[lines.end - 1].range.end;
    Ok(build_header(profile, names, units, &rows[lines], end))
}

/// Splits space-aligned names at tabs and at runs of two or more spaces, so that a name may contain
/// single spaces.
fn split_aligned_names(line: &[u8]) -> Vec<Vec<u8>> {
    String::from_utf8_lossy(line)
        .replace('\t', "  ")
        .split("  ")
        .map(|name| name.trim().as_bytes().to_vec())
        .filter(|name| !name.is_empty())
        .collect()
}

/// Parses a comment that names the columns, such as `# x y z` but not `# size: 3`.
fn parse_comment_header(
    comment: &[u8],
    syntax: Syntax,
    column_count: usize,
) -> Option<Vec<Vec<u8>>> {
    let marker_length = comment
        .iter()
        .take_while(|byte| b"#%/ \t".contains(byte))
        .count();
    let names = Splitter::new(syntax).split_cells(&comment[marker_length..]);
    let are_names = names.len() == column_count
        && names
            .iter()
            .all(|name| !is_number(name) && !name.ends_with(b":"));
    are_names.then_some(names)
}

/// Builds the header from `names`, which come from `lines`, padded to one entry per column.
fn build_header(
    profile: &RowProfile,
    mut names: Vec<Vec<u8>>,
    units: Vec<Vec<u8>>,
    lines: &[&Line],
    data_offset: usize,
) -> ParsedHeader {
    let name_count = names.len();
    if profile.is_row_name_header_missing(names.len()) {
        names.insert(0, Vec::new());
    }
    // As in `#name,size`, where the header is also a comment.
    if let Some(first) = names.first_mut()
        && matches!(first[..], [b'#', letter, ..] if letter.is_ascii_alphabetic())
    {
        first.remove(0);
    }
    let padding_count = profile.column_count.saturating_sub(names.len());
    names.resize(names.len() + padding_count, Vec::new());
    let get_end_and_padding = |line: &&Line| {
        (
            line.range.end,
            (name_count + padding_count).saturating_sub(line.cells.len()),
        )
    };
    ParsedHeader {
        names,
        units,
        declared_types: Vec::new(),
        header: Header::Line {
            range: lines[0].range.clone(),
            padding_count: if lines.len() > 1 {
                get_end_and_padding(&lines[0]).1
            } else {
                padding_count
            },
            further_lines: lines[1..].iter().map(get_end_and_padding).collect(),
        },
        data_offset,
    }
}
