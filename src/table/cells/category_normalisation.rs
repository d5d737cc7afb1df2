//! Merges variants of one category value, such as `Paris`, `PARIS` and `paris.`.

use std::cmp::Reverse;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::levels::Levels;
use super::missing_values::is_missing_category;

/// In a value of up to this many bytes, case may be significant, as in `Co` and `CO`. Such a
/// variant is merged only if the canonical form is `MIN_FREQUENCY_RATIO` times as frequent.
const MAX_CASE_SENSITIVE_BYTES: usize = 2;
const MIN_FREQUENCY_RATIO: usize = 5;

/// Returns the matching key of a value: NFKC, lower case, single spaces and no trailing full stop.
fn normalise_category(value: &[u8]) -> Vec<u8> {
    // Genotypes such as `Aa` and `AaBb` differ only in case, and are kept unchanged.
    let is_pair = |pair: &[u8]| matches!(pair, [a, b] if a.eq_ignore_ascii_case(b));
    if value.chunks(2).all(is_pair) {
        return value.to_vec();
    }
    let Ok(text) = str::from_utf8(value) else {
        return value.to_ascii_lowercase();
    };
    let text = String::from_iter(text.nfkc()).to_lowercase();
    let text = text.strip_suffix('.').unwrap_or(&text);
    Vec::from_iter(text.split_whitespace()).join(" ").into()
}

/// Merges the counts of each value's variants under the most frequent variant.
pub(crate) fn merge_variants(levels: &mut Levels) {
    let mut by_count = Vec::from_iter(std::mem::take(levels));
    by_count.sort_by_key(|(_, count)| Reverse(*count));
    let mut canonical_forms = HashMap::default();
    for (value, count) in by_count {
        let canonical = canonical_forms
            .entry(normalise_category(&value))
            .or_insert(value.clone());
        match levels.get_mut(canonical) {
            Some(canonical_count)
                if value.len() > MAX_CASE_SENSITIVE_BYTES
                    || *canonical_count >= MIN_FREQUENCY_RATIO * count =>
            {
                *canonical_count += count
            }
            _ => drop(levels.insert(value, count)),
        }
    }
}

/// Maps a cell to a category code, by exact match and then by normalised match.
pub(crate) struct CategoryLookup {
    exact: HashMap<Vec<u8>, u32>,
    normalised: HashMap<Vec<u8>, u32>,
}

impl CategoryLookup {
    /// Builds the lookup from pairs of a value and its code.
    pub fn new<'a>(values: impl Iterator<Item = (&'a [u8], u32)>) -> Self {
        let mut lookup = Self {
            exact: HashMap::default(),
            normalised: HashMap::default(),
        };
        for (value, code) in values {
            lookup.exact.insert(value.to_vec(), code);
            lookup
                .normalised
                .entry(normalise_category(value))
                .or_insert(code);
        }
        lookup
    }

    /// Builds a lookup whose codes are the indices of `levels`.
    pub fn from_levels(levels: &Levels) -> Self {
        Self::new(levels.keys().map(Vec::as_slice).zip(0..))
    }

    /// Returns the code of the level that matches `cell` exactly, or else after normalisation.
    /// Returns `None` for a missing or unknown value.
    #[inline]
    pub fn find_code(&self, cell: &[u8]) -> Option<u32> {
        match self.exact.get(cell) {
            Some(code) => Some(*code),
            None if cell.is_empty() || is_missing_category(cell) => None,
            None => self.normalised.get(&normalise_category(cell)).copied(),
        }
    }
}
