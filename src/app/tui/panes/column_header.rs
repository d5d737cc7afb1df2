//! Abbreviates a column name to a given width.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::explain::DisplayName;
use crate::text::truncate_to_width;

/// Words are not abbreviated to fewer letters than this.
const MIN_WORD_LENGTH: usize = 3;

/// Abbreviates `name` if it exceeds `width`: `bill_length_mm` loses its unit, then becomes `bill
/// len`. Unlike truncation, this keeps names with a common prefix distinct.
pub(super) fn abbreviate_name(name: &str, width: usize) -> String {
    if name.width() <= width {
        return name.into();
    }
    abbreviate_words(name, width)
}

/// Like `abbreviate_name`, but also splits a name that already fits into words.
pub(super) fn abbreviate_words(name: &str, width: usize) -> String {
    // For a one-hot feature, `column=level`, the level is the informative part.
    let name = name.split_once('=').map_or(name, |(_, value)| value);
    let display_name = DisplayName::from_name(name, "");
    let mut words: Vec<Vec<&str>> = display_name
        .words
        .iter()
        .flat_map(|word| split_camel_case(word))
        .map(|word| word.graphemes(true).collect())
        .collect();
    let join_words =
        |words: &[Vec<&str>]| Vec::from_iter(words.iter().map(|word| word.concat())).join(" ");
    if words.len() == 1 {
        return truncate_to_width(&join_words(&words), width).into();
    }
    while join_words(&words).width() > width {
        let can_shorten = |word: &&mut Vec<&str>| {
            word.len() > MIN_WORD_LENGTH && !word[0].starts_with(char::is_numeric)
        };
        let count = words.len();
        match words
            .iter_mut()
            .filter(can_shorten)
            .max_by_key(|word| word.len())
        {
            Some(longest) => drop(longest.pop()),
            // Keep the last word, which most often distinguishes similar names.
            None if count > 2 => drop(words.remove(count - 2)),
            None => break,
        }
    }
    truncate_to_width(&join_words(&words), width).into()
}

/// Splits `UrbanPop` into `Urban` and `Pop`, and `pixel12` into `pixel` and `12`.
fn split_camel_case(word: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut previous = ' ';
    for (offset, letter) in word.char_indices() {
        if previous.is_lowercase() && (letter.is_uppercase() || letter.is_numeric()) {
            parts.push(&word[start..offset]);
            start = offset;
        }
        previous = letter;
    }
    parts.push(&word[start..]);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_with_common_prefix_stay_distinct() {
        let names = [
            "bill_length_mm",
            "bill_depth_mm",
            "measurement12",
            "island=Torgersen",
            "temperature",
            "x",
        ];
        assert_eq!(
            names.map(|name| abbreviate_name(name, 8)),
            [
                "bill len",
                "bill dep",
                "measu 12",
                "Torgers…",
                "tempera…",
                "x"
            ]
        );
    }
}
