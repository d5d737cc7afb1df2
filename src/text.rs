//! Formats numbers and untrusted text for display.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt::Write;
use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// The maximum display width of user text in a message, which leaves room for the rest of the
/// message.
const MAX_QUOTED_WIDTH: usize = 60;
/// Magnitudes outside this range are written in scientific notation.
const FIXED_NOTATION_RANGE: Range<f64> = 1e-5..1e15;
/// Enough to check a step by hand, and few enough to read.
const DEFAULT_DIGITS: usize = 4;
/// Any more digits of an `f64` may be floating-point error.
const MAX_DIGITS: f64 = f64::DIGITS as f64;

/// Decodes bytes as UTF-8 and escapes invalid ones, so that different names stay different.
pub fn decode_name(bytes: &[u8]) -> String {
    let mut name = String::new();
    for chunk in bytes.utf8_chunks() {
        name.push_str(chunk.valid());
        name.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    name
}

/// Whether a terminal would interpret this character, or reorder the line for it, instead of
/// displaying it.
pub fn is_terminal_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Returns `text` as one line, with control characters escaped.
pub fn escape_controls(text: &str) -> Cow<'_, str> {
    if !text.contains(is_terminal_control) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '\n' | '\r' | '\t' => escaped.push(' '),
            // Caret notation, such as `^[` for Esc.
            '\0'..='\x1f' | '\x7f' => escaped.extend(['^', char::from(c as u8 ^ 0x40)]),
            c if is_terminal_control(c) => escaped.extend(c.escape_unicode()),
            c => escaped.push(c),
        }
    }
    escaped.into()
}

/// Transliterates alike's own symbols to ASCII, and replaces other non-ASCII characters with `?`.
pub fn to_ascii(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    text.graphemes(true)
        .map(transliterate_grapheme)
        .collect::<String>()
        .into()
}

/// Returns an ASCII equivalent of `grapheme`, which may be several characters long, or `?` if it
/// has none.
fn transliterate_grapheme(grapheme: &str) -> &str {
    match grapheme {
        "ρ" => "rho",
        "α" => "alpha",
        "β" => "beta",
        "η" => "eta",
        "Σ" => "sum",
        "∧" => "&",
        "≥" => ">=",
        "≤" => "<=",
        "→" => "->",
        "←" => "<-",
        "²" => "^2",
        "‖" => "||",
        "…" => "~",
        "×" => "x",
        "±" => "+-",
        "·" | "◆" | "•" => "*",
        "−" | "–" | "—" | "─" | "━" => "-",
        "│" | "┃" => "|",
        "▶" | "›" => ">",
        "‹" | "◀" => "<",
        "↑" | "▲" => "^",
        "↓" | "▼" => "v",
        "█" | "▇" | "▆" | "■" | "▓" => "#",
        "▅" | "▄" | "▒" | "▀" => "=",
        "▃" | "▂" | "░" => ":",
        "▁" => ".",
        "“" | "”" => "\"",
        "’" => "'",
        "┌" | "┐" | "└" | "┘" | "├" | "┤" | "┬" | "┴" | "┼" | "┏" | "┓" | "┗" | "┛" => {
            "+"
        }
        other if other.is_ascii() => other,
        _ => "?",
    }
}

/// At most `width` columns of `text`, ending in `…` where it was cut.
///
/// unicode-truncate would do this, but in a debug build it panics on ligatures such as Arabic's.
pub fn truncate_to_width(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return text.into();
    }
    if width == 0 {
        return "".into();
    }
    let mut truncated = String::new();
    // The `…` takes a column.
    let mut used_width = 1;
    for grapheme in text.graphemes(true) {
        used_width += grapheme.width();
        if used_width > width {
            break;
        }
        truncated.push_str(grapheme);
    }
    truncated.push('…');
    truncated.into()
}

/// `text` broken at spaces into lines of at most `width` columns. Longer words break anywhere.
///
/// textwrap measures and breaks by code point, so it would cut a joined emoji apart.
pub fn wrap_text(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = String::new();
    // Measuring `line` for each grapheme would be quadratic in its length.
    let mut line_width = 0;
    for word in text.split(' ') {
        let word_width = word.width();
        let fits_here = line.is_empty() || line_width + 1 + word_width <= width;
        if !fits_here && word_width <= width {
            lines.push(std::mem::take(&mut line));
            line_width = 0;
        }
        let space = if line.is_empty() { None } else { Some(" ") };
        for grapheme in space.into_iter().chain(word.graphemes(true)) {
            if !line.is_empty() && line_width + grapheme.width() > width {
                lines.push(std::mem::take(&mut line));
                line_width = 0;
            }
            line.push_str(grapheme);
            line_width += grapheme.width();
        }
    }
    lines.push(line);
    lines
}

/// Escapes, truncates and quotes user text for a message.
pub fn quote_text(text: &str) -> String {
    format!(
        "\"{}\"",
        truncate_to_width(&escape_controls(text), MAX_QUOTED_WIDTH)
    )
}

/// Formats `value` to about `digits` significant digits, without trailing zeros. Integer digits are
/// never dropped.
pub fn format_significant(value: f64, digits: usize) -> String {
    let magnitude = value.abs();
    if magnitude == 0.0 {
        return "0".into();
    }
    if !FIXED_NOTATION_RANGE.contains(&magnitude) {
        let text = format!("{value:.*e}", digits.saturating_sub(1));
        return match text.split_once('e') {
            Some((mantissa, exponent)) => {
                format!("{}e{exponent}", trim_trailing_zeros(mantissa))
            }
            None => text,
        };
    }
    let decimals = (digits as i32 - 1 - magnitude.log10().floor() as i32).max(0) as usize;
    trim_trailing_zeros(&format!("{value:.decimals$}")).into()
}

/// Removes the trailing zeros of the fractional part, and the decimal point if no digit follows it.
fn trim_trailing_zeros(number: &str) -> &str {
    if number.contains('.') {
        number.trim_end_matches('0').trim_end_matches('.')
    } else {
        number
    }
}

/// Formats `value` to four significant digits.
pub fn format_number(value: f64) -> String {
    format_significant(value, DEFAULT_DIGITS)
}

/// Formats `value` with enough digits to distinguish it from a value that is `resolution` away.
pub fn format_to_resolution(value: f64, resolution: f64) -> String {
    let digits = (value.abs().log10().floor() - resolution.log10().floor() + 1.0).min(MAX_DIGITS);
    if digits >= 1.0 {
        format_significant(value, digits as usize)
    } else {
        "0".into()
    }
}

/// Like [`format_to_resolution`], but with separators or suffixes: `12,300`, `27.3M` or `1.21bn`.
pub fn format_compact(value: f64, resolution: f64) -> String {
    const SUFFIXES: [(f64, &str); 3] = [(1e12, "tn"), (1e9, "bn"), (1e6, "M")];
    /// Four digits read well enough as they are, and may be a year.
    const MIN_GROUPED_MAGNITUDE: f64 = 1e4;
    let magnitude = value.abs();
    if !(MIN_GROUPED_MAGNITUDE..FIXED_NOTATION_RANGE.end).contains(&magnitude) || resolution < 1.0 {
        return format_to_resolution(value, resolution);
    }
    let step = 10f64.powf(resolution.min(magnitude).log10().floor());
    let rounded = (magnitude / step).round() * step;
    let sign = if value < 0.0 { "-" } else { "" };
    match SUFFIXES
        .iter()
        .find(|(multiple, _)| rounded >= *multiple && step >= multiple / 1e3)
    {
        Some((multiple, suffix)) => format!(
            "{sign}{}{suffix}",
            format_to_resolution(rounded / multiple, step / multiple * 1.5)
        ),
        None => format!("{sign}{}", format_thousands(rounded as usize)),
    }
}

/// Formats `value` so that it parses back bit for bit.
pub fn format_exact(value: f64) -> String {
    if value == 0.0 || FIXED_NOTATION_RANGE.contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

/// Rounds `value` as [`format_to_resolution`] displays it.
pub fn round_to_resolution(value: f64, resolution: f64) -> f64 {
    format_to_resolution(value, resolution)
        .parse()
        .ok()
        .filter(|rounded: &f64| rounded.is_finite())
        .unwrap_or(value)
}

/// Formats `seconds` as `63:46`, or `with_hours` as `1:03:46`, with at most `decimals` decimal
/// places.
pub fn format_duration(seconds: f64, decimals: usize, with_hours: bool) -> String {
    let ticks_per_second = 10u64.pow(decimals as u32);
    let ticks = (seconds.abs() * ticks_per_second as f64).round() as u64;
    let sign = if seconds < 0.0 && ticks > 0 { "-" } else { "" };
    let (minutes, second) = (ticks / ticks_per_second / 60, ticks / ticks_per_second % 60);
    let fraction = format!(".{:01$}", ticks % ticks_per_second, decimals);
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    if with_hours {
        format!(
            "{sign}{}:{:02}:{second:02}{fraction}",
            minutes / 60,
            minutes % 60
        )
    } else {
        format!("{sign}{minutes}:{second:02}{fraction}")
    }
}

/// A fraction as a percentage. It is `0%` or `100%` only if the fraction is 0 or 1.
pub fn format_percentage(fraction: f64) -> String {
    /// A fraction this near to 0 or 1 differs from it by floating-point error alone.
    const ROUNDING_ERROR: f64 = 1e-9;
    let percent = 100.0 * fraction.abs();
    let distance_from_bound = percent.min(100.0 - percent);
    match distance_from_bound {
        distance if !(100.0 * ROUNDING_ERROR..1.0).contains(&distance) => format!("{percent:.0}%"),
        0.1.. => format!("{}%", trim_trailing_zeros(&format!("{percent:.1}"))),
        _ if percent < 1.0 => "<0.1%".into(),
        _ => ">99.9%".into(),
    }
}

/// Formats `count` with thousands separators.
pub fn format_thousands(count: usize) -> String {
    let digits = count.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// Formats a count with its pluralised noun: `1 row`, `2 rows`.
pub fn format_count(count: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        format_thousands(count),
        if count == 1 { "" } else { "s" }
    )
}

/// Joins the first `max_count` items with commas, and says how many more there are.
pub fn format_list(items: impl ExactSizeIterator<Item = String>, max_count: usize) -> String {
    let omitted_count = items.len().saturating_sub(max_count);
    let mut text = items.take(max_count).collect::<Vec<_>>().join(", ");
    if omitted_count > 0 {
        let _ = write!(text, " and {} more", format_thousands(omitted_count));
    }
    text
}

/// As [`format_list`], with each name quoted.
pub fn format_quoted_names(names: &[String], max_count: usize) -> String {
    format_list(names.iter().map(|name| quote_text(name)), max_count)
}

/// A bar for each value, from the shortest at `low` to the tallest at the largest value.
pub fn format_sparkline(values: &[f64], low: f64) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let high = values.iter().copied().fold(low, f64::max);
    let max_height = BARS.len() - 1;
    let to_bar = |value: &f64| {
        let fraction = (value - low) / (high - low);
        let height = (fraction * max_height as f64).ceil() as usize;
        BARS[height.min(max_height)]
    };
    values.iter().map(to_bar).collect()
}

/// Quotes one command-line argument so that sh, bash, zsh and fish all read it alike.
pub fn quote_shell_argument(word: impl AsRef<OsStr>, ascii_only: bool) -> String {
    let bytes = word.as_ref().as_encoded_bytes();
    let Ok(word) = std::str::from_utf8(bytes) else {
        return quote_with_printf(bytes);
    };
    if word.contains(is_terminal_control) || (ascii_only && !word.is_ascii()) {
        return quote_with_printf(bytes);
    }
    let is_safe = |c: char| c.is_alphanumeric() || "-_./:,+@%".contains(c);
    if !word.is_empty() && word.chars().all(is_safe) {
        return word.into();
    }
    shlex::try_quote(word)
        .map(Cow::into_owned)
        .unwrap_or_default()
}

/// Quotes bytes as a `printf` command substitution, because only bash and zsh have `$'…'`.
/// Substitution strips trailing line feeds, so those are quoted separately.
fn quote_with_printf(bytes: &[u8]) -> String {
    let line_feeds = bytes
        .iter()
        .rev()
        .take_while(|&&byte| byte == b'\n')
        .count();
    let mut format = String::new();
    for &byte in &bytes[..bytes.len() - line_feeds] {
        // printf would take a leading `-` for an option.
        let is_inner_dash = byte == b'-' && !format.is_empty();
        if byte.is_ascii_alphanumeric() || b" _./:,;+=".contains(&byte) || is_inner_dash {
            format.push(byte.into());
        } else {
            let _ = write!(format, "\\{byte:03o}");
        }
    }
    format!("\"$(printf '{format}')\"{}", "'\n'".repeat(line_feeds))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn number_formats_keep_significant_digits() {
        assert_eq!(format_number(11.0 / 3.0), "3.667");
        assert_eq!(format_number(1_700_000_003.2), "1700000003");
        assert_eq!(format_number(1.2e-15), "1.2e-15");
        assert_eq!(format_to_resolution(1_700_000_003.24, 0.1), "1700000003.2");
        assert_eq!(format_to_resolution(1e-17, 0.01), "0");
        assert_eq!(format_compact(1_214_539_714.0, 1e7), "1.21bn");
        assert_eq!(format_compact(-27_299_527.0, 2e5), "-27.3M");
        assert_eq!(format_compact(12_345.6, 120.0), "12,300");
        assert_eq!(format_compact(1_700_000_003.0, 1.0), "1,700,000,003");
    }

    #[test]
    fn a_percentage_is_0_or_100_only_for_none_or_all() {
        let cases = [
            (0.0, "0%"),
            (1e-17, "0%"),
            (1e-5, "<0.1%"),
            (1.0 / 246.0, "0.4%"),
            (0.616, "62%"),
            (245.0 / 246.0, "99.6%"),
            (0.99999, ">99.9%"),
            (1.0, "100%"),
        ];
        for (fraction, expected) in cases {
            assert_eq!(format_percentage(fraction), expected);
        }
    }

    #[test]
    fn control_characters_are_escaped() {
        assert_eq!(escape_controls("\x1b[2J\u{9b}a\n"), "^[[2J\\u{9b}a ");
        assert_eq!(
            quote_shell_argument("a\x1b'", false),
            r#""$(printf 'a\033\047')""#
        );
        assert_eq!(quote_shell_argument("a b;c", false), "'a b;c'");
    }

    #[test]
    fn wide_and_combining_characters_are_measured_in_columns() {
        assert_eq!(truncate_to_width("日本語です", 6), "日本…");
        assert_eq!(truncate_to_width("e\u{301}e\u{301}", 2), "e\u{301}e\u{301}");
        assert_eq!(wrap_text("日本語です ab", 4), ["日本", "語で", "す", "ab"]);
    }

    /// In quadratic time this would not end.
    #[test]
    fn a_very_long_word_is_wrapped() {
        let word = "a".repeat(2_000_000);
        assert_eq!(wrap_text(&word, usize::MAX), [word.as_str()]);
    }

    #[test]
    fn grapheme_clusters_are_not_split() {
        let family = "👨\u{200d}👩\u{200d}👧";
        assert_eq!(wrap_text(&format!("{family} ab"), 2), [family, "ab"]);
        assert_eq!(truncate_to_width("لا لا لا", 4), "لا …");
    }

    #[test]
    fn overlong_word_starts_on_the_current_line() {
        assert_eq!(
            wrap_text("see /a/long/path.csv", 10),
            ["see /a/lon", "g/path.csv"]
        );
        assert_eq!(wrap_text("a  b well-known", 10), ["a  b", "well-known"]);
    }
}
