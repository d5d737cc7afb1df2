//! Recognises JSON from the first bytes of a file.

use std::borrow::Cow;

use serde::de::IgnoredAny;

/// Python writes these for non-finite numbers, which JSON lacks.
const NON_FINITE_LITERALS: [&str; 3] = ["NaN", "-Infinity", "Infinity"];

/// Whether `text` starts like JSON, and not like a bracketed cell such as a GUID or a unit.
pub(crate) fn starts_like_json(text: &[u8]) -> bool {
    let mut bytes = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    match [bytes.next(), bytes.next(), bytes.next()] {
        [Some(b'{'), Some(b'"' | b'}'), _]
        | [Some(b'['), Some(b'{'), Some(b'"' | b'}')]
        | [Some(b'['), Some(b'[' | b']' | b'"'), _] => true,
        [Some(b'['), ..] => {
            // The first bytes of a file may end inside a `NaN`.
            let text = String::from_utf8_lossy(text);
            begins_with_array(&replace_non_finite_with_null(
                text.trim_end_matches(char::is_alphabetic),
            ))
        }
        _ => false,
    }
}

/// Whether `text` starts with an array that ends its line or is truncated. A CSV cell such as `[1]`
/// is followed by more cells.
fn begins_with_array(text: &str) -> bool {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Ok(_)) => text[values.byte_offset()..]
            .lines()
            .next()
            .is_none_or(|rest| rest.trim().is_empty()),
        Some(Err(error)) => error.is_eof(),
        None => false,
    }
}

/// Replaces each of [`NON_FINITE_LITERALS`] outside a string with `null`.
pub(super) fn replace_non_finite_with_null(text: &str) -> Cow<'_, str> {
    let has = |literal: &str| memchr::memmem::find(text.as_bytes(), literal.as_bytes()).is_some();
    if rayon::join(|| has("NaN"), || has("Infinity")) == (false, false) {
        return text.into();
    }
    let mut replaced = String::with_capacity(text.len());
    let mut is_in_string = false;
    for segment in text.split_inclusive('"') {
        let mut segment_text = Cow::Borrowed(segment);
        for literal in NON_FINITE_LITERALS
            .iter()
            .filter(|literal| !is_in_string && segment.contains(*literal))
        {
            segment_text = segment_text.replace(literal, "null").into();
        }
        replaced += &segment_text;
        let backslash_count = segment
            .bytes()
            .rev()
            .skip(1)
            .take_while(|byte| *byte == b'\\')
            .count();
        is_in_string = !is_in_string || backslash_count % 2 == 1;
    }
    replaced.into()
}
