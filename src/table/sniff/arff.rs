//! Parses the header of Weka's ARFF files. The data rows are ordinary delimited lines.

use crate::error::ReadError;
use crate::limits;
use crate::table::cells::is_missing;
use crate::table::csv::{
    DeclaredType, Header, Layout, Quoting, Splitter, Syntax, WHITESPACE_DELIMITER,
};

struct Attribute {
    name: Vec<u8>,
    declared: DeclaredType,
    /// The values of a nominal attribute.
    values: Vec<Vec<u8>>,
}

/// Parses the ARFF header. Returns `None` if `text` is not ARFF.
pub(super) fn parse_layout(text: &[u8]) -> Result<Option<Layout>, ReadError> {
    let mut names = Vec::new();
    let mut declared_types = Vec::new();
    let mut declared_missing_tokens = Vec::new();
    let mut is_arff = false;
    let mut end = 0;
    for raw_line in split_lines(text) {
        let start = end;
        end += raw_line.len();
        let line = raw_line.trim_ascii();
        if !has_content(line) {
            continue;
        } else if strip_keyword(line, "@relation").is_some() {
            is_arff = true;
        } else if !is_arff {
            return Ok(None);
        } else if let Some(declaration) = strip_keyword(line, "@attribute") {
            let attribute = parse_attribute(declaration);
            let missing_tokens = attribute
                .values
                .into_iter()
                .filter(|value| !value.is_empty() && is_missing(value));
            declared_missing_tokens.extend(missing_tokens.map(|token| (names.len(), token)));
            names.push(attribute.name);
            declared_types.push(attribute.declared);
            if names.len() > limits::MAX_COLUMNS {
                return Err(ReadError::TooManyAttributes);
            }
        } else if strip_keyword(line, "@data").is_some() && !names.is_empty() {
            let syntax = make_syntax(detect_delimiter(&text[end..], names.len())?);
            let layout = Layout::new(
                syntax,
                &names,
                Header::Arff {
                    data_keyword_offset: start,
                },
                end,
            );
            return Ok(Some(Layout {
                declared_types,
                declared_missing_tokens,
                ..layout
            }));
        }
    }
    if is_arff {
        Err(ReadError::ArffWithoutRows)
    } else {
        Ok(None)
    }
}

/// Splits `text` into lines, each with its line break.
fn split_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|byte| matches!(byte, b'\n' | b'\r'))
}

/// Whether a trimmed line is neither blank nor a comment.
fn has_content(line: &[u8]) -> bool {
    !matches!(line, [] | [b'%', ..])
}

/// Returns the rest of `line` if it starts with `keyword`, ignoring case.
fn strip_keyword<'a>(line: &'a [u8], keyword: &str) -> Option<&'a [u8]> {
    let (prefix, rest) = line.split_at_checked(keyword.len())?;
    prefix
        .eq_ignore_ascii_case(keyword.as_bytes())
        .then(|| rest.trim_ascii_start())
}

/// Detects the delimiter (comma or white space) of `rows`, the text after `@data`.
fn detect_delimiter(rows: &[u8], column_count: usize) -> Result<u8, ReadError> {
    if rows.trim_ascii_start().starts_with(b"{") {
        return Err(ReadError::SparseArff);
    }
    let first_row = split_lines(rows)
        .map(<[u8]>::trim_ascii)
        .find(|line| has_content(line));
    let has_commas = column_count == 1 || first_row.is_none_or(|row| row.contains(&b','));
    Ok(if has_commas {
        b','
    } else {
        WHITESPACE_DELIMITER
    })
}

/// Returns the ARFF quoting rules with this `delimiter`.
fn make_syntax(delimiter: u8) -> Syntax {
    Syntax {
        quoting: Quoting::Arff,
        ..Syntax::from_delimiter(delimiter)
    }
}

/// Parses the name and the type that follow `@attribute`.
fn parse_attribute(declaration: &[u8]) -> Attribute {
    let is_quoted = matches!(declaration.first(), Some(b'\'' | b'"'));
    // A brace need not be preceded by a space.
    let before_type = match memchr::memchr(b'{', declaration) {
        Some(brace) if !is_quoted => &declaration[..brace],
        _ => declaration,
    };
    let mut splitter = Splitter::new(make_syntax(WHITESPACE_DELIMITER));
    let name = splitter.parse_cell(before_type, 0);
    let type_text = declaration[name.length..].trim_ascii_start();
    let value_list = type_text
        .strip_prefix(b"{")
        .map(|rest| &rest[..memchr::memrchr(b'}', rest).unwrap_or(rest.len())]);
    let declared = match type_text {
        [b'{', ..] => DeclaredType::Categorical,
        type_text if strip_keyword(type_text, "date").is_some() => DeclaredType::Dates,
        type_text if strip_keyword(type_text, "string").is_some() => DeclaredType::Text,
        _ => DeclaredType::Unspecified,
    };
    Attribute {
        name: name.text.to_vec(),
        declared,
        values: value_list.map_or(Vec::new(), |list| {
            Splitter::new(make_syntax(b',')).split_cells(list)
        }),
    }
}
