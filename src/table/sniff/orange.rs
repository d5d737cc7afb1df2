//! Parses the three header lines of Orange's files: names, types and flags.

use super::line_sample::Line;
use super::row_profile::RowProfile;
use crate::table::csv::DeclaredType;

const TYPES: [&str; 9] = [
    "c",
    "d",
    "s",
    "t",
    "continuous",
    "discrete",
    "string",
    "text",
    "time",
];
const FLAGS: [&str; 8] = ["c", "m", "i", "w", "class", "meta", "ignore", "weight"];

/// Returns the header's line count and each column's declared type, or `None` if `lines` do not
/// start with an Orange header. A line of empty flags is blank, and so is not in `lines`.
pub(super) fn parse_header(
    profile: &RowProfile,
    lines: &[&Line],
) -> Option<(usize, Vec<DeclaredType>)> {
    let [names, types, third, ..] = lines else {
        return None;
    };
    let matches_any =
        |tokens: &[&str], cell: &[u8]| tokens.iter().any(|token| token.as_bytes() == cell);
    // A discrete column may list its values instead of its type.
    let is_type =
        |cell: &Vec<u8>| cell.is_empty() || matches_any(&TYPES, cell) || cell.contains(&b' ');
    let is_continuous = |&column: &usize| {
        types
            .cells
            .get(column)
            .is_some_and(|cell| matches_any(&["c", "continuous"], cell))
    };
    // Single letters could also be the values of a categorical table.
    let has_evidence = profile.numeric_columns.iter().any(is_continuous)
        || types.cells.iter().any(|cell| cell == b"discrete");
    // Below a merged cell, they could be column names.
    if !has_evidence
        || names.non_empty_count() < names.cells.len()
        || !types.cells.iter().all(is_type)
    {
        return None;
    }
    let split_flags = |cell: &'_ [u8]| {
        Vec::from_iter(
            cell.split(|byte| *byte == b' ')
                .filter(|flag| !flag.is_empty())
                .map(<[u8]>::to_vec),
        )
    };
    let flags = Vec::from_iter(third.cells.iter().map(|cell| split_flags(cell)));
    let has_flags = !third.follows_blank_line
        && flags
            .iter()
            .flatten()
            .all(|flag| matches_any(&FLAGS, flag) || flag.contains(&b'='));
    let get_declared_type = |(column, type_name): (usize, &Vec<u8>)| {
        let has_flag = |tokens: &[&str]| {
            has_flags
                && flags
                    .get(column)
                    .is_some_and(|flags| flags.iter().any(|flag| matches_any(tokens, flag)))
        };
        if has_flag(&["c", "class"]) {
            DeclaredType::Class
        } else if has_flag(&FLAGS) {
            DeclaredType::Excluded
        } else if matches_any(&["t", "time"], type_name) {
            DeclaredType::Dates
        } else if matches_any(&["s", "string", "text"], type_name) {
            DeclaredType::Text
        } else {
            DeclaredType::Unspecified
        }
    };
    Some((
        2 + usize::from(has_flags),
        types
            .cells
            .iter()
            .enumerate()
            .map(get_declared_type)
            .collect(),
    ))
}
