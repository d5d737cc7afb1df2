//! The tokens that denote a missing value.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use super::levels::Levels;

/// Tokens that denote a missing value in any column.
const MISSING_TOKENS: &[&str] = &[
    "na", "n/a", "n.a.", "nan", "null", "?", "<na>", "\\n", "#n/a",
];
/// Tokens that denote a missing value only in a numeric column. In a categorical one they may be
/// values: `None`, or `-` with `+`.
#[rustfmt::skip]
const NUMERIC_ONLY_MISSING_TOKENS: &[&str] = &[
    "", "-nan", "none", "nil", "missing", "-", "--", ".", "–", "—", "#div/0!", "#value!", "#num!",
    "#ref!", "#null!", "#name?", "..", "...", ":", "n.d.", "nd", "#nv",
];
const MAX_TOKEN_BYTES: usize = 7;

/// Whether `cell` equals one of `tokens`, ignoring ASCII case. A token that starts with a digit, or
/// with an ASCII letter other than `n` or `m`, never matches.
fn matches_token(tokens: &[&str], cell: &[u8]) -> bool {
    // Fast rejection: no token starts with a digit or with a letter other than n or m.
    let is_candidate = cell
        .first()
        .is_none_or(|first| !first.is_ascii_alphanumeric() || b"nNmM".contains(first));
    is_candidate
        && cell.len() <= MAX_TOKEN_BYTES
        && tokens
            .iter()
            .any(|token| token.as_bytes().eq_ignore_ascii_case(cell))
}

/// Whether `cell` is a missing value in a numeric column.
pub(crate) fn is_missing(cell: &[u8]) -> bool {
    matches_token(NUMERIC_ONLY_MISSING_TOKENS, cell) || matches_token(MISSING_TOKENS, cell)
}

/// Whether `cell` is a missing value in a categorical column, unless it is one of the column's
/// levels.
pub(crate) fn is_missing_category(cell: &[u8]) -> bool {
    matches_token(MISSING_TOKENS, cell)
}

/// Removes the missing-value tokens from a column's levels. Among two-letter codes `NA` is kept, as
/// North America or Namibia, and `Na` as sodium. A value that the file declares is kept too.
pub(crate) fn remove_missing_levels(levels: &mut Levels, is_declared: impl Fn(&[u8]) -> bool) {
    let is_two_letter_code =
        |value: &[u8]| value.len() == 2 && value.iter().all(u8::is_ascii_alphabetic);
    let others = levels.keys().filter(|value| !is_missing_category(value));
    let code_count = others
        .clone()
        .filter(|value| is_two_letter_code(value))
        .count();
    let are_codes = code_count > 1 && 2 * code_count >= others.count();
    levels.retain(|value, _| {
        !is_missing_category(value)
            || (are_codes && is_two_letter_code(value))
            || is_declared(value)
    });
}

/// Additional missing-value codes that apply to every column, parsed from a list such as
/// `98,99,refused`.
#[derive(Clone, Debug, Default, PartialEq)]
#[doc(alias("missing_values", "na_values", "MissingValueTokens"))]
pub struct GapCodes {
    cells: Vec<String>,
    /// The numeric codes, which also match other notations of the same number.
    numbers: Vec<f64>,
}

impl GapCodes {
    #[inline]
    pub(crate) fn contains_cell(&self, cell: &[u8]) -> bool {
        self.cells
            .iter()
            .any(|code| code.as_bytes().eq_ignore_ascii_case(cell))
    }

    pub(crate) fn contains_number(&self, number: f64) -> bool {
        self.numbers.contains(&number)
    }

    /// Replaces every value that equals a numeric code with NaN.
    pub(crate) fn replace_with_nan(&self, values: &mut [f64]) {
        for code in &self.numbers {
            for value in values.iter_mut().filter(|value| *value == code) {
                *value = f64::NAN;
            }
        }
    }
}

impl FromStr for GapCodes {
    type Err = Infallible;

    fn from_str(list: &str) -> Result<Self, Infallible> {
        let cells: Vec<String> = list.split(',').map(|code| code.trim().into()).collect();
        let numbers = cells.iter().filter_map(|code| code.parse().ok()).collect();
        Ok(Self { cells, numbers })
    }
}

impl fmt::Display for GapCodes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.cells.join(","))
    }
}
