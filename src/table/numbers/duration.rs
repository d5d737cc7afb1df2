//! Parses a cell as a duration.

const SECONDS_PER_MINUTE: f64 = 60.0;
const SECONDS_PER_HOUR: f64 = 3600.0;
const SECONDS_PER_DAY: f64 = 86_400.0;
const UNITS: [(&[&str], f64); 4] = [
    (&["d", "day", "days"], SECONDS_PER_DAY),
    (&["h", "hr", "hrs", "hour", "hours"], SECONDS_PER_HOUR),
    (
        &["m", "min", "mins", "minute", "minutes", "'"],
        SECONDS_PER_MINUTE,
    ),
    (&["s", "sec", "secs", "second", "seconds", "\"", "''"], 1.0),
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DurationFormat {
    /// `63:46`
    TwoFields,
    /// `1:03:46`, `1h 4m`, `PT1H4M` or `0 days 01:03:46`
    MultiPart,
    /// `45m`, which could also be metres.
    SingleUnit,
}

/// Returns the duration in seconds and its format. Two fields are read as minutes and seconds.
pub(crate) fn parse_duration(cell: &[u8]) -> Option<(f64, DurationFormat)> {
    let (sign, mut rest) = match cell {
        [b'-', rest @ ..] => (-1.0, rest),
        [b'+', rest @ ..] => (1.0, rest),
        _ => (1.0, cell),
    };
    let is_iso = rest.starts_with(b"P");
    rest = rest
        .strip_prefix(b"PT")
        .or(rest.strip_prefix(b"P"))
        .unwrap_or(rest);
    let mut total = 0.0;
    let mut part_count = usize::from(is_iso);
    let mut last_unit = f64::INFINITY;
    while !rest.is_empty() {
        if let Some((seconds, format)) = parse_clock(rest).filter(|_| last_unit >= SECONDS_PER_DAY)
        {
            return Some((
                sign * (total + seconds),
                if part_count > 0 {
                    DurationFormat::MultiPart
                } else {
                    format
                },
            ));
        }
        let count = parse_decimal(take_prefix_while(&mut rest, |byte| {
            byte.is_ascii_digit() || matches!(byte, b'.' | b',')
        }))?;
        let unit_name = take_prefix_while(&mut rest, |byte| !byte.is_ascii_digit()).trim_ascii();
        let unit_name = unit_name
            .strip_suffix(b",")
            .or(unit_name.strip_suffix(b"T").filter(|_| is_iso))
            .unwrap_or(unit_name);
        let is_match = |name: &&str| name.as_bytes().eq_ignore_ascii_case(unit_name);
        let unit = match UNITS.iter().find(|(names, _)| names.iter().any(is_match)) {
            Some((_, unit)) => *unit,
            // As in `1h30`.
            None if unit_name.is_empty() && last_unit == SECONDS_PER_HOUR => SECONDS_PER_MINUTE,
            None => return None,
        };
        if unit >= last_unit {
            return None;
        }
        total += count * unit;
        part_count += 1;
        last_unit = unit;
    }
    let format = if part_count > 1 {
        DurationFormat::MultiPart
    } else {
        DurationFormat::SingleUnit
    };
    last_unit.is_finite().then_some((sign * total, format))
}

/// Removes and returns the longest prefix of `text` whose bytes satisfy `predicate`.
fn take_prefix_while<'a>(text: &mut &'a [u8], predicate: impl Fn(u8) -> bool) -> &'a [u8] {
    let length = text.iter().take_while(|byte| predicate(**byte)).count();
    text.split_off(..length).unwrap_or_default()
}

/// Parses an unsigned number with either decimal mark.
fn parse_decimal(text: &[u8]) -> Option<f64> {
    let mut halves = text.splitn(2, |byte| matches!(byte, b'.' | b','));
    let integer_part = parse_integer(halves.next()?)?;
    match halves.next() {
        Some(decimals) => {
            let divisor = 10f64.powi(decimals.len() as i32);
            Some((integer_part * divisor + self::parse_integer(decimals)?) / divisor)
        }
        None => Some(integer_part),
    }
}

/// Parses 1 to 12 ASCII digits, without a sign or white space.
fn parse_integer(digits: &[u8]) -> Option<f64> {
    /// Longer numbers could lose precision.
    const MAX_DIGITS: usize = 12;
    let are_digits =
        (1..=MAX_DIGITS).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit);
    are_digits.then(|| {
        digits
            .iter()
            .fold(0.0, |value, digit| 10.0 * value + f64::from(digit - b'0'))
    })
}

/// Parses `m:ss` or `h:mm:ss` into seconds. Each field after the first must have two digits and be
/// below 60.
fn parse_clock(text: &[u8]) -> Option<(f64, DurationFormat)> {
    let parse_base_60_field = |field: &[u8]| {
        let digit_count = field
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        parse_decimal(field).filter(|value| digit_count == 2 && *value < SECONDS_PER_MINUTE)
    };
    let mut fields = text.splitn(3, |byte| *byte == b':');
    let minutes =
        parse_integer(fields.next()?)? * SECONDS_PER_MINUTE + parse_base_60_field(fields.next()?)?;
    Some(match fields.next() {
        Some(seconds) => (
            minutes * SECONDS_PER_MINUTE + parse_base_60_field(seconds)?,
            DurationFormat::MultiPart,
        ),
        None => (minutes, DurationFormat::TwoFields),
    })
}
