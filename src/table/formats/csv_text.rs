//! Formats a text cell as CSV.

use crate::table::cells::is_missing;

/// Appends a text cell, quoted if necessary. Text that could be mistaken for a comment, a formula
/// or a typed decimal number is quoted too, which marks it as text.
pub(crate) fn push_text(out: &mut Vec<u8>, text: &[u8]) {
    let has_safe_start = text
        .first()
        .is_none_or(|first| first.is_ascii_alphanumeric() || !first.is_ascii());
    let needs_no_quotes = !text
        .iter()
        .any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r'))
        && !has_decimal_point(text)
        && (has_safe_start || is_missing(text) || fast_float2::parse::<f64, _>(text).is_ok());
    if needs_no_quotes {
        out.extend_from_slice(text);
        return;
    }
    out.push(b'"');
    for segment in text.split_inclusive(|byte| *byte == b'"') {
        out.extend_from_slice(segment);
        if segment.ends_with(b"\"") {
            out.push(b'"');
        }
    }
    out.push(b'"');
}

/// Whether a point precedes a digit in a cell that is not a timestamp.
fn has_decimal_point(text: &[u8]) -> bool {
    text.windows(2)
        .any(|pair| pair[0] == b'.' && pair[1].is_ascii_digit())
        && !text.contains(&b':')
}
