//! Parses a cell as a number, with any decimal mark, thousands separators, currency and unit.

use serde::{Deserialize, Serialize};

use super::feet_and_inches::parse_length;
use super::notation::Notation;
use super::{annotations, duration, likert, unit};
use crate::table::cells::is_missing;

/// The decimal separator. The other character may separate thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DecimalMark {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

impl DecimalMark {
    #[inline(always)]
    pub(crate) fn to_byte(self) -> u8 {
        match self {
            Self::Point => b'.',
            Self::Comma => b',',
        }
    }
}

/// The unit, symbol and notation of a number. The unit and the symbol may be empty.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Affixes {
    pub unit: &'static str,
    /// A currency or percent symbol.
    pub symbol: &'static str,
    pub notation: Notation,
}

/// The number format of a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ColumnFormat {
    /// `None` if no cell has determined it.
    pub known_mark: Option<DecimalMark>,
    /// The affixes of most of its numbers. A number with other affixes is converted if possible,
    /// and otherwise rejected.
    pub affixes: Affixes,
}

impl ColumnFormat {
    #[inline]
    pub fn decimal_mark(&self) -> DecimalMark {
        self.known_mark.unwrap_or(DecimalMark::Point)
    }
}

impl From<DecimalMark> for ColumnFormat {
    fn from(mark: DecimalMark) -> Self {
        Self {
            known_mark: Some(mark),
            affixes: Affixes::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CellValue {
    Number(f64),
    Missing,
    Text,
}

impl CellValue {
    fn as_number(self) -> Option<f64> {
        match self {
            Self::Number(value) => Some(value),
            Self::Missing | Self::Text => None,
        }
    }
}

/// A longer cell is treated as text, so that the digits fit in a stack buffer.
const MAX_DECORATED_BYTES: usize = 64;

/// The full-width forms that East Asian keyboards type, in the same order as their ASCII
/// equivalents.
const FULL_WIDTH_FORMS: std::ops::RangeInclusive<char> = '！'..='～';

// The single bytes are from Windows' code pages.
const SPACES: &[&[u8]] = &[
    b" ",
    "\u{a0}".as_bytes(),
    "\u{202f}".as_bytes(),
    "\u{2009}".as_bytes(),
    b"\xa0",
];
const APOSTROPHES: &[&[u8]] = &[b"'", "’".as_bytes(), b"\x92"];
const MINUSES: &[&[u8]] = &[b"-", "−".as_bytes(), "–".as_bytes(), b"\x96"];

/// Splits a cell into its number and its unit suffix. The unit is empty if none is recognised.
pub(crate) fn split_unit(cell: &[u8]) -> (&[u8], &'static str) {
    let (number, mut rest) = cell.split_at(
        cell.iter()
            .rposition(u8::is_ascii_digit)
            .map_or(0, |last| last + 1),
    );
    strip_any_prefix(&mut rest, SPACES);
    if number.is_empty() || rest.is_empty() {
        return (cell, "");
    }
    unit::find_unit(rest).map_or((cell, ""), |unit| (number, unit))
}

/// Returns the cell without any bound prefix such as `<`.
fn trim_bound(cell: &[u8]) -> &[u8] {
    annotations::strip_bound(cell).unwrap_or(cell)
}

/// Returns the numeric part of a cell, without bound, symbol, unit, multiplier or footnote.
pub(crate) fn strip_decorations(cell: &[u8]) -> &[u8] {
    if cell.last().is_none_or(u8::is_ascii_digit) {
        return trim_bound(cell);
    }
    let mut cell = trim_bound(cell);
    strip_affixes(&mut cell);
    let strip_multiplier = || annotations::split_multiplier(cell).map(|(number, ..)| number);
    match split_unit(cell) {
        (_, "") => strip_multiplier()
            .or_else(|| annotations::strip_footnote(cell))
            .unwrap_or(cell),
        (number, _) => number,
    }
}

/// Returns the multiplier suffix after a cell's number, if it has one.
pub(crate) fn find_multiplier(cell: &[u8]) -> Option<&[u8]> {
    let mut cell = trim_bound(cell);
    strip_affixes(&mut cell);
    let (number, suffix, _) = annotations::split_multiplier(cell)?;
    is_number(number).then_some(suffix)
}

/// Returns the first notation in which `cell` parses as a number, if any.
pub(crate) fn detect_notation(cell: &[u8]) -> Option<Notation> {
    [Notation::Plain, Notation::Amounts, Notation::Hours]
        .into_iter()
        .find(|&notation| {
            let affixes = Affixes {
                notation,
                ..detect_affixes(cell)
            };
            let parses_with = |mark| {
                parse_number(
                    cell,
                    ColumnFormat {
                        known_mark: Some(mark),
                        affixes,
                    },
                )
                .is_some()
            };
            parses_with(DecimalMark::Point) || parses_with(DecimalMark::Comma)
        })
}

/// Returns the unit and the currency or percent symbol of `cell`, always with `Notation::Plain`. A
/// length in feet and inches has the unit `in`.
pub(crate) fn detect_affixes(cell: &[u8]) -> Affixes {
    let cell = trim_bound(cell);
    let is_length = parse_length(cell).is_some_and(|length| length.has_both_parts);
    let unit = if is_length { "in" } else { split_unit(cell).1 };
    let has_digit = cell.iter().any(u8::is_ascii_digit);
    Affixes {
        unit,
        symbol: if has_digit {
            strip_affixes(&mut &*cell).symbol
        } else {
            ""
        },
        notation: Notation::Plain,
    }
}

/// Parses a trimmed cell as a number, a missing value or text. A value below the detection limit is
/// 0.
pub(crate) fn parse_cell(cell: &[u8], format: impl Into<ColumnFormat>) -> CellValue {
    let format: ColumnFormat = format.into();
    let notation_value = match format.affixes.notation {
        Notation::Text => return parse_unannotated(cell, format),
        Notation::Minutes | Notation::Hours => {
            duration::parse_duration(trim_bound(cell)).map(|(seconds, _)| seconds)
        }
        Notation::Ordinal(scale) => scale.parse_rank(cell),
        Notation::Amounts => parse_amount(trim_bound(cell), format),
        Notation::Plain | Notation::Padded(_) => None,
    };
    match notation_value.map_or_else(|| parse_unannotated(cell, format), CellValue::Number) {
        CellValue::Text if likert::is_non_response(cell) => CellValue::Missing,
        CellValue::Text if annotations::is_non_detect(cell) => CellValue::Number(0.0),
        // In a column of centimetres, `7 s` has the wrong unit; the `s` is not a status flag.
        CellValue::Text
            if format.affixes.unit.is_empty()
                || split_unit(cell).1.is_empty()
                || trim_bound(cell) != cell =>
        {
            let rest = annotations::strip_bound(cell)
                .or_else(|| annotations::strip_footnote(cell))
                .unwrap_or(cell);
            if rest.len() < cell.len() && !rest.is_empty() && cell.len() <= MAX_DECORATED_BYTES {
                parse_cell(rest, format)
            } else {
                CellValue::Text
            }
        }
        value => value,
    }
}

/// Parses a number with a multiplier suffix, such as `€8.5M` or `40k`.
fn parse_amount(mut cell: &[u8], format: ColumnFormat) -> Option<f64> {
    let StrippedAffixes {
        is_negative,
        symbol,
    } = strip_affixes(&mut cell);
    let (number, _, factor) = annotations::split_multiplier(cell)?;
    let magnitude =
        annotations::apply_multiplier(parse_decorated(number, format.decimal_mark(), "")?, factor);
    (is_symbol_compatible(symbol, format.affixes.symbol) && magnitude.is_finite())
        .then_some(if is_negative { -magnitude } else { magnitude })
}

/// Whether `symbol` is absent or matches the column's, so that euros are not read as dollars.
fn is_symbol_compatible(symbol: &str, column_symbol: &str) -> bool {
    column_symbol.is_empty() || symbol.is_empty() || symbol == column_symbol
}

/// Parses a number that may have a unit and a symbol, but no bound, footnote or multiplier.
fn parse_unannotated(cell: &[u8], format: ColumnFormat) -> CellValue {
    if is_obviously_text(cell, format.affixes.unit) {
        return if is_missing(cell) {
            CellValue::Missing
        } else {
            CellValue::Text
        };
    }
    let Affixes { unit, symbol, .. } = format.affixes;
    let mark = format.decimal_mark();
    if !unit.is_empty()
        && let Some(length) = parse_length(cell)
    {
        return unit::convert_unit(length.inches, "in", unit)
            .map_or(CellValue::Text, CellValue::Number);
    }
    if !unit.is_empty()
        && let (number, cell_unit) = split_unit(cell)
        && !cell_unit.is_empty()
    {
        let converted = parse_unannotated(number, mark.into())
            .as_number()
            .and_then(|value| unit::convert_unit(value, cell_unit, unit));
        return converted
            .filter(|value| value.is_finite())
            .map_or(CellValue::Text, CellValue::Number);
    }
    if let Some(ascii) = normalise_full_width(cell) {
        return parse_unannotated(ascii.as_bytes(), format);
    }
    let plain_value = if mark == DecimalMark::Point || !cell.contains(&b'.') {
        fast_float2::parse::<f64, _>(cell).ok()
    } else {
        None
    };
    match plain_value.or_else(|| parse_decorated(cell, mark, symbol)) {
        Some(value) if value.is_finite() => CellValue::Number(value),
        Some(_) => CellValue::Missing,
        None if is_missing(cell) => CellValue::Missing,
        None => CellValue::Text,
    }
}

/// Fast rejection of most text: no currency has four letters or two words, and every number has a
/// digit.
#[inline]
fn is_obviously_text(cell: &[u8], unit: &str) -> bool {
    let is_alphabetic = |bytes: &[u8]| {
        bytes
            .iter()
            .all(|byte| byte.is_ascii_alphabetic() || *byte == b' ')
    };
    let ends_in_letters = || {
        cell.last_chunk::<4>()
            .is_some_and(|last| last.iter().all(u8::is_ascii_alphabetic))
    };
    let is_infinite = || {
        [&b"inf"[..], b"infinity", b"-infinity", b"+infinity"]
            .iter()
            .any(|token| token.eq_ignore_ascii_case(cell))
    };
    (is_alphabetic(&cell[..cell.len().min(5)]) || (unit.is_empty() && ends_in_letters()))
        && !is_infinite()
}

/// Converts full-width characters to ASCII. Returns `None` unless the cell starts with one.
#[inline]
fn normalise_full_width(cell: &[u8]) -> Option<String> {
    // Full-width digits and signs start with these UTF-8 bytes, which rejects most cells quickly.
    if !cell.starts_with(&[0xef, 0xbc]) {
        return None;
    }
    let text = std::str::from_utf8(cell).ok()?;
    let to_ascii = |c: char| {
        if !FULL_WIDTH_FORMS.contains(&c) {
            return c;
        }
        char::from(b'!' + (u32::from(c) - u32::from(*FULL_WIDTH_FORMS.start())) as u8)
    };
    text.starts_with(|c| FULL_WIDTH_FORMS.contains(&c))
        .then(|| text.chars().map(to_ascii).collect())
}

pub(crate) fn parse_number(cell: &[u8], format: impl Into<ColumnFormat>) -> Option<f64> {
    parse_cell(cell, format).as_number()
}

/// Parses a cell whose column format is not yet known, with a point and then with a comma.
/// Annotated numbers are rejected, because they may be names.
pub(crate) fn parse_with_either_mark(cell: &[u8]) -> Option<f64> {
    let (cell, _) = split_unit(cell);
    let parse_with = |mark: DecimalMark| parse_unannotated(cell, mark.into()).as_number();
    parse_with(DecimalMark::Point).or_else(|| parse_with(DecimalMark::Comma))
}

/// Whether [`parse_with_either_mark`] succeeds.
pub(crate) fn is_number(cell: &[u8]) -> bool {
    parse_with_either_mark(cell).is_some()
}

/// Parses yes and true as 1, and no and false as 0.
pub(crate) fn parse_boolean(cell: &[u8]) -> Option<f64> {
    let matches_any = |tokens: [&str; 5]| {
        tokens
            .iter()
            .any(|token| token.as_bytes().eq_ignore_ascii_case(cell))
    };
    if matches_any(["yes", "true", "y", "t", "1"]) {
        Some(1.0)
    } else {
        matches_any(["no", "false", "n", "f", "0"]).then_some(0.0)
    }
}

/// Removes the first matching prefix from `cell`, and returns whether one matched.
fn strip_any_prefix(cell: &mut &[u8], prefixes: &[&[u8]]) -> bool {
    let Some(rest) = prefixes
        .iter()
        .find_map(|prefix| cell.strip_prefix(*prefix))
    else {
        return false;
    };
    *cell = rest;
    true
}

/// Removes the first matching suffix from `cell`, and returns whether one matched.
fn strip_any_suffix(cell: &mut &[u8], suffixes: &[&[u8]]) -> bool {
    let Some(rest) = suffixes
        .iter()
        .find_map(|suffix| cell.strip_suffix(*suffix))
    else {
        return false;
    };
    *cell = rest;
    true
}

/// What was stripped from around a number.
struct StrippedAffixes {
    is_negative: bool,
    symbol: &'static str,
}

/// Strips currency and percent symbols, and every form of plus and minus sign.
fn strip_affixes(cell: &mut &[u8]) -> StrippedAffixes {
    let mut is_negative = false;
    let mut symbol = "";
    while cell.first().is_some_and(|byte| !byte.is_ascii_digit())
        || cell.last().is_some_and(|byte| !byte.is_ascii_digit())
    {
        // Accounting notation writes negative amounts in parentheses.
        if !is_negative && let [b'(', inner @ .., b')'] = *cell {
            *cell = inner;
            is_negative = true;
        } else if !is_negative && strip_any_prefix(cell, MINUSES) {
            is_negative = true;
        } else if let Some((rest, found_symbol)) = unit::split_symbol(cell) {
            *cell = rest;
            symbol = found_symbol;
        } else if !(strip_any_prefix(cell, SPACES)
            || strip_any_suffix(cell, SPACES)
            || strip_any_prefix(cell, &[b"+", b"'"]))
        {
            break;
        }
    }
    StrippedAffixes {
        is_negative,
        symbol,
    }
}

/// Parses a number with symbols or thousands separators.
fn parse_decorated(mut cell: &[u8], mark: DecimalMark, column_symbol: &str) -> Option<f64> {
    if cell.len() > MAX_DECORATED_BYTES || !cell.iter().any(u8::is_ascii_digit) {
        return None;
    }
    let StrippedAffixes {
        is_negative,
        symbol,
    } = strip_affixes(&mut cell);
    if !is_symbol_compatible(symbol, column_symbol) {
        return None;
    }
    let mut buffer = [0; MAX_DECORATED_BYTES];
    let mut length = take_integer_digits(&mut cell, mark, &mut buffer)?;
    for (index, &byte) in cell.iter().enumerate() {
        buffer[length] = match byte {
            _ if byte == mark.to_byte() && index == 0 => b'.',
            b'0'..=b'9' | b'e' | b'E' => byte,
            b'+' | b'-' if index > 0 => byte,
            _ => return None,
        };
        length += 1;
    }
    let magnitude: f64 = fast_float2::parse(&buffer[..length]).ok()?;
    Some(if is_negative { -magnitude } else { magnitude })
}

/// Moves the digits before the decimal mark from `cell` to `buffer`, and returns their count.
/// Returns `None` if the thousands grouping is invalid.
#[inline]
fn take_integer_digits(cell: &mut &[u8], mark: DecimalMark, buffer: &mut [u8]) -> Option<usize> {
    let thousands_separator = if mark == DecimalMark::Point {
        b","
    } else {
        b"."
    };
    let mut length = 0;
    let mut is_grouped = false;
    let mut group_length = 0;
    loop {
        if let [digit @ b'0'..=b'9', rest @ ..] = *cell {
            buffer[length] = *digit;
            *cell = rest;
            length += 1;
            group_length += 1;
        } else if cell.first() != Some(&mark.to_byte())
            && (strip_any_prefix(cell, &[thousands_separator])
                || strip_any_prefix(cell, SPACES)
                || strip_any_prefix(cell, APOSTROPHES))
        {
            // The Indian numbering system has groups of two digits: 12,34,567.
            let is_valid_group = if is_grouped {
                (2..=3).contains(&group_length)
            } else {
                (1..=3).contains(&group_length) && buffer[0] != b'0'
            };
            if !is_valid_group {
                return None;
            }
            is_grouped = true;
            group_length = 0;
        } else {
            return (!is_grouped || group_length == 3).then_some(length);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn decorated_numbers_parse_to_their_value() {
        let cases = [
            ("$1,200.50", Point, 1200.5),
            ("1.200,50 €", Comma, 1200.5),
            ("1\u{a0}200,5", Comma, 1200.5),
            ("1'200.5", Point, 1200.5),
            ("12,34,567", Point, 1_234_567.0),
            ("($3.50)", Point, -3.5),
            ("-$3.50", Point, -3.5),
            ("−2,5e-3", Comma, -0.0025),
            ("10.5 %", Point, 10.5),
            (",5", Comma, 0.5),
        ];
        for (cell, mark, expected) in cases {
            assert_eq!(
                parse_number(cell.as_bytes(), mark),
                Some(expected),
                "{cell}"
            );
        }
    }

    #[test]
    fn malformed_numbers_parse_as_text() {
        for cell in [
            "9.O",
            "1,5",
            "0,123",
            "2024-01-02",
            "12:30",
            "1.2.3",
            "--5",
            "1 2",
            "A12",
            "2b",
            "<",
            "<5-10",
        ] {
            assert_eq!(
                parse_cell(cell.as_bytes(), Point),
                CellValue::Text,
                "{cell}"
            );
        }
        assert_eq!(parse_cell(b"1.5", Comma), CellValue::Text);
        assert_eq!(parse_cell(b"1e999", Point), CellValue::Missing);
    }
}
