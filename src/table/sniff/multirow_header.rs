//! Parses a header of several lines: names under merged cells, a line of units, and the extra lines
//! of data loggers and survey services.

use std::collections::HashSet;
use std::ops::Range;

use super::ambiguous_header;
use super::line_sample::Line;
use super::row_profile::RowProfile;
use crate::table::numbers::unit;

/// The maximum number of header lines below the detected one. A data logger writes three.
const MAX_EXTRA_HEADER_LINES: usize = 4;
/// The prefix of each cell in the last header line of a Qualtrics export.
const QUALTRICS_IMPORT_ID: &[u8] = b"{\"ImportId\"";
/// What SurveyMonkey writes below a question that has no parts.
const SURVEYMONKEY_RESPONSE_LABELS: [&[u8]; 2] = [b"Response", b"Open-Ended Response"];

pub(super) struct MultiRowHeader {
    pub names: Vec<Vec<u8>>,
    /// Empty if the file gives none.
    pub units: Vec<Vec<u8>>,
    /// The indices of the header's lines. The name of an added column goes on the first.
    pub lines: Range<usize>,
}

/// Parses the header that contains the line at `line_index`.
pub(super) fn parse_multirow_header(
    profile: &RowProfile,
    rows: &[&Line],
    line_index: usize,
) -> MultiRowHeader {
    let end = find_header_end(profile, rows, line_index);
    let units_line =
        (line_index + 1..end).find(|&index| is_units_line(profile, rows[index], rows[index - 1]));
    // A data logger writes its own description, then the names, then the units.
    let names_line = units_line.map_or(line_index, |index| index - 1);
    let is_merged = |upper: usize| {
        !rows[upper + 1].follows_blank_line
            && has_merged_cells(profile, rows[upper], rows[upper + 1])
    };
    let (top, names) = if names_line > 0 && is_merged(names_line - 1) {
        (
            names_line - 1,
            join_header_lines(rows[names_line - 1], rows[names_line]),
        )
    } else if units_line.is_none() && names_line + 1 < end && is_merged(names_line) {
        (
            names_line,
            join_header_lines(rows[names_line], rows[names_line + 1]),
        )
    } else {
        (names_line, rows[names_line].cells.clone())
    };
    let to_unit = |cell: &Vec<u8>| unit::strip_brackets(cell).to_vec();
    MultiRowHeader {
        names,
        units: units_line.map_or(Vec::new(), |index| {
            rows[index].cells.iter().map(to_unit).collect()
        }),
        lines: top..end,
    }
}

/// Returns the index of the first line after the header.
fn find_header_end(profile: &RowProfile, rows: &[&Line], line_index: usize) -> usize {
    // The last line is always a data row.
    let candidates = line_index + 1..(rows.len() - 1).min(line_index + 1 + MAX_EXTRA_HEADER_LINES);
    let is_qualtrics = |&index: &usize| {
        rows[index]
            .cells
            .iter()
            .any(|cell| cell.starts_with(QUALTRICS_IMPORT_ID))
    };
    if let Some(last) = candidates.clone().find(is_qualtrics) {
        return last + 1;
    }
    let continues_header = |&index: &usize| {
        let (line, above) = (rows[index], rows[index - 1]);
        let has_no_id = line.cells[0].is_empty();
        // A spreadsheet's header may continue with years under a merged cell.
        let has_years = || {
            above.cells.iter().any(Vec::is_empty)
                && ambiguous_header::is_first_line_header(profile, &rows[index..])
        };
        profile.has_only_text(line)
            || is_units_line(profile, line, above)
            || (index == line_index + 1
                && profile.has_column_names(line)
                && !profile.has_numeric_values(line)
                && has_merged_cells(profile, above, line))
            || (has_no_id
                && line
                    .cells
                    .iter()
                    .any(|cell| SURVEYMONKEY_RESPONSE_LABELS.contains(&&cell[..])))
            || (has_no_id && index == line_index + 1 && has_years())
    };
    line_index + 1 + candidates.take_while(continues_header).count()
}

/// Whether at least half of the cells of `line` in numeric columns are units, and each is below a
/// name.
fn is_units_line(profile: &RowProfile, line: &Line, names: &Line) -> bool {
    let cells: Vec<_> = profile
        .get_numeric_column_cells(line)
        .filter(|(_, cell)| !cell.is_empty())
        .collect();
    let unit_count = cells
        .iter()
        .filter(|(_, cell)| unit::is_unit_like(cell))
        .count();
    let is_named = |(column, _): &(usize, _)| {
        names
            .cells
            .get(*column)
            .is_some_and(|name| !name.is_empty())
    };
    unit_count > 0
        && 2 * unit_count >= cells.len()
        && cells.iter().all(is_named)
        && !profile.has_numeric_values(line)
}

/// Whether the names in `upper` each span several columns of `lower`, and are not a title or a
/// note.
fn has_merged_cells(profile: &RowProfile, upper: &Line, lower: &Line) -> bool {
    let pairs = || upper.cells.iter().zip(&lower.cells);
    let has_span = pairs()
        .skip(1)
        .any(|(above, below)| above.is_empty() && !below.is_empty());
    let has_tall_cell = pairs().any(|(above, below)| !above.is_empty() && below.is_empty());
    let is_indented = upper.cells[0].is_empty();
    let has_evidence = if has_duplicate_names(lower) {
        (has_span || has_duplicate_names(upper)) && (upper.non_empty_count() > 1 || is_indented)
    } else {
        has_span && upper.non_empty_count() > 1 && (is_indented || has_tall_cell)
    };
    has_evidence && profile.is_wide_enough(upper)
}

fn has_duplicate_names(line: &Line) -> bool {
    let names = line.cells.iter().filter(|cell| !cell.is_empty());
    HashSet::<&Vec<u8>>::from_iter(names).len() < line.non_empty_count()
}

/// Joins two header lines: `Nucleus` in a merged cell above `Area` gives `Nucleus Area`.
fn join_header_lines(upper: &Line, lower: &Line) -> Vec<Vec<u8>> {
    let are_distinct = !has_duplicate_names(lower);
    let mut parent_name: &[u8] = &[];
    let join = |column: usize| {
        let [above, below] =
            [upper, lower].map(|line| line.cells.get(column).map_or(&[][..], Vec::as_slice));
        if below.is_empty() || SURVEYMONKEY_RESPONSE_LABELS.contains(&below) {
            parent_name = &[];
            return above.to_vec();
        }
        if !above.is_empty() {
            parent_name = above;
        }
        let is_complete_name =
            parent_name == below || (below.iter().all(u8::is_ascii_digit) && are_distinct);
        if parent_name.is_empty() || is_complete_name {
            below.to_vec()
        } else {
            [parent_name, below].join(&b' ')
        }
    };
    (0..upper.cells.len().max(lower.cells.len()))
        .map(join)
        .collect()
}
