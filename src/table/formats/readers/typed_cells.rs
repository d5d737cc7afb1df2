//! Formats numbers, dates and durations as CSV cells.

use std::io::Write;

use chrono::{NaiveDateTime, NaiveTime};

pub(super) fn push_float(out: &mut Vec<u8>, value: impl zmij::Float) {
    let mut buffer = zmij::Buffer::new();
    let digits = buffer.format(value);
    out.extend(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
}

/// Appends a date and time, or only the date if the time is midnight.
pub(super) fn push_datetime(out: &mut Vec<u8>, datetime: NaiveDateTime) {
    // Writing to memory cannot fail.
    let _ = match datetime.time() {
        NaiveTime::MIN => write!(out, "{}", datetime.date()),
        _ => write!(out, "{datetime}"),
    };
}

/// Appends a duration as `1:03:46`, with any fractional seconds.
pub(super) fn push_duration(out: &mut Vec<u8>, nanoseconds: i128) {
    const NANOSECONDS_PER_SECOND: u128 = 1_000_000_000;
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let seconds = nanoseconds.unsigned_abs() / NANOSECONDS_PER_SECOND;
    let _ = write!(
        out,
        "{sign}{}:{:02}:{:02}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    );
    let fraction = nanoseconds.unsigned_abs() % NANOSECONDS_PER_SECOND;
    if fraction > 0 {
        out.extend(format!(".{fraction:09}").trim_end_matches('0').as_bytes());
    }
}
