//! Annotations on a number that do not change its unit: bound prefixes (`<`), footnote marks and
//! multiplier suffixes (`k`).

/// Prefixes of censored values, such as a laboratory's detection limit. The last two mark
/// estimates.
const BOUND_PREFIXES: [&str; 10] = ["<=", ">=", "<", ">", "≤", "≥", "＜", "＞", "~", "≈"];
/// `+` means "or more".
const FOOTNOTE_SYMBOLS: [&str; 12] = ["*", "†", "‡", "§", "#", "^", "+", "¹", "²", "³", "⁴", "⁵"];
/// Laboratory tokens for a value below the detection limit.
#[rustfmt::skip]
const NON_DETECT_TOKENS: [&str; 10] = [
    "bdl", "bld", "bql", "<dl", "<lod", "<loq", "<mdl", "<rl", "not detected", "undetected",
];
/// Statistical offices' flags, such as b for a break in the series and p for provisional.
const STATUS_FLAGS: &[u8] = b"abcdefinprsuzEPR";
const MAX_STATUS_FLAGS: usize = 3;
/// The maximum length of a note in square brackets, such as `[p]` or `[note 12]`.
const MAX_NOTE_BYTES: usize = 12;

#[rustfmt::skip]
const MULTIPLIERS: &[(&str, f64)] = &[
    ("k", 1e3), ("thousand", 1e3), ("tsd", 1e3), ("tys", 1e3),
    ("m", 1e6), ("mn", 1e6), ("mln", 1e6), ("mio", 1e6), ("mil", 1e6), ("mm", 1e6), ("million", 1e6),
    ("b", 1e9), ("bn", 1e9), ("mld", 1e9), ("mrd", 1e9), ("billion", 1e9), ("g", 1e9),
    ("t", 1e12), ("tn", 1e12), ("trillion", 1e12),
];

/// Strips a bound prefix: `<0.5` gives `0.5`. Returns `None` if there is none.
pub(crate) fn strip_bound(cell: &[u8]) -> Option<&[u8]> {
    let rest = BOUND_PREFIXES
        .iter()
        .find_map(|bound| cell.strip_prefix(bound.as_bytes()));
    rest.map(<[u8]>::trim_ascii_start)
}

/// Whether a cell denotes a value below the detection limit.
pub(crate) fn is_non_detect(cell: &[u8]) -> bool {
    NON_DETECT_TOKENS
        .iter()
        .any(|token| token.as_bytes().eq_ignore_ascii_case(cell))
}

/// Strips a footnote mark: `9.1*`, `9.1 b`, `9.1p`, `9.1 (e)` and `9.1[3]` all give `9.1`. Returns
/// `None` if there is none.
pub(super) fn strip_footnote(cell: &[u8]) -> Option<&[u8]> {
    let rest = strip_footnote_symbols(cell)
        .or_else(|| strip_bracketed_note(cell))
        .or_else(|| strip_status_flags(cell));
    rest.map(<[u8]>::trim_ascii_end)
        .filter(|rest| !rest.is_empty())
}

/// Returns `cell` without its trailing footnote symbols, or `None` if it has none.
fn strip_footnote_symbols(cell: &[u8]) -> Option<&[u8]> {
    let get_symbol_length = |cell: &'_ &[u8]| {
        FOOTNOTE_SYMBOLS
            .iter()
            .find(|symbol| cell.ends_with(symbol.as_bytes()))
            .map(|symbol| symbol.len())
    };
    let mut rest = cell;
    while let Some(length) = get_symbol_length(&rest) {
        rest = &rest[..rest.len() - length];
    }
    (rest.len() < cell.len()).then_some(rest)
}

/// Strips a trailing note in brackets. Digits in parentheses are a percentage or a standard error,
/// not a note.
fn strip_bracketed_note(cell: &[u8]) -> Option<&[u8]> {
    let bracket_index = cell.iter().rposition(|byte| matches!(byte, b'(' | b'['))?;
    let is_note = match &cell[bracket_index..] {
        [b'(', note @ .., b')'] => {
            note.len() <= MAX_STATUS_FLAGS && note.iter().all(u8::is_ascii_alphabetic)
        }
        [b'[', note @ .., b']'] => note.len() <= MAX_NOTE_BYTES,
        _ => false,
    };
    is_note.then_some(&cell[..bracket_index])
}

/// Strips trailing status flags. Without a space before them, the number needs decimals to rule out
/// a name such as `2b`.
fn strip_status_flags(cell: &[u8]) -> Option<&[u8]> {
    let flag_count = cell
        .iter()
        .rev()
        .take_while(|byte| STATUS_FLAGS.contains(byte))
        .count();
    let rest = &cell[..cell.len() - flag_count];
    let is_separated = rest.ends_with(b" ") || rest.iter().any(|byte| matches!(byte, b'.' | b','));
    ((1..=MAX_STATUS_FLAGS).contains(&flag_count) && is_separated).then_some(rest)
}

/// Splits a cell into its number, its multiplier suffix and that suffix's factor.
pub(super) fn split_multiplier(cell: &[u8]) -> Option<(&[u8], &[u8], f64)> {
    let cell = cell.strip_suffix(b"+").unwrap_or(cell);
    let (number, suffix) = cell.split_at(cell.iter().rposition(u8::is_ascii_digit)? + 1);
    let trimmed = suffix
        .strip_prefix("\u{a0}".as_bytes())
        .unwrap_or(suffix)
        .trim_ascii_start();
    let trimmed = trimmed.strip_suffix(b".").unwrap_or(trimmed);
    let (_, factor) = MULTIPLIERS
        .iter()
        .find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(trimmed))?;
    Some((number, suffix, *factor))
}

/// Multiplies without binary rounding error, so that 8.2 million is exactly 8,200,000.
pub(super) fn apply_multiplier(value: f64, factor: f64) -> f64 {
    const MILLIONTHS: f64 = 1e6;
    (value * MILLIONTHS).round() * factor / MILLIONTHS
}
