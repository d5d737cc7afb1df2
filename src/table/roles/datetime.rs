//! Detects columns of years, dates and times, which are not used as features by default.

use std::ops::RangeInclusive;

use super::name::ColumnName;
use super::role::Reason;
use crate::table::csv::DeclaredType;
use crate::table::numbers::{Notation, is_number};
use crate::table::scan::{Column, ColumnStats};

#[rustfmt::skip]
const YEAR_WORDS: &[&str] = &[
    "year", "yr", "yyyy", "rok", "jahr", "année", "annee", "año", "ano", "anno", "vintage",
    "season", "born", "built",
];
#[rustfmt::skip]
const TIME_WORDS: &[&str] = &[
    "date", "datetime", "timestamp", "time", "ts", "epoch", "datum", "data", "day", "created",
    "updated", "at", "dob", "period", "month",
];
#[rustfmt::skip]
const DURATION_WORDS: &[&str] = &[
    "duration", "elapsed", "length", "runtime", "pace", "lap", "split", "total", "overall", "net",
    "gun", "chip", "wait", "spent", "taken", "avg", "average", "swim", "bike", "run", "sleep", "to",
];
#[rustfmt::skip]
const CLOCK_WORDS: &[&str] = &[
    "start", "end", "begin", "at", "clock", "hour", "timestamp", "departure", "arrival", "dep", "arr",
    "sunrise", "sunset", "open", "opens", "close", "closes", "created", "utc", "bedtime",
];
const HOURS_IN_A_DAY: f64 = 24.0;
/// A column that reaches `NOON` and spans `WORKING_HOURS` holds times of day: few durations, such
/// as those of races or songs, are so long or vary so much.
const NOON: f64 = 12.0;
const WORKING_HOURS: f64 = 8.0;
/// The mean of evenly increasing times is within this fraction of their range from the midpoint.
const MAX_MEAN_OFFSET_FRACTION: f64 = 0.005;
/// With one of these words, a name with "year" denotes an amount, as in `sales last year`.
const AMOUNT_WORDS: &[&str] = &["per", "last", "this"];

/// The plausible four-digit years in a column whose name indicates years.
const YEARS: RangeInclusive<f64> = 1000.0..=2200.0;
/// In an unnamed column, only values in this range are more likely years than a continuous feature.
const RECENT_YEARS: RangeInclusive<f64> = 1950.0..=2035.0;
/// In an unnamed column, each year must occur at least this many times on average.
const MIN_ROWS_PER_YEAR: usize = 3;
/// Years without their century.
const TWO_DIGIT_YEARS: RangeInclusive<f64> = 0.0..=99.0;
/// Days from 1900 to 2100, written as YYYYMMDD.
const YYYYMMDD_RANGE: RangeInclusive<f64> = 19_000_101.0..=21_001_231.0;
/// Months from 1900 to 2100, written as YYYYMM.
const YYYYMM_RANGE: RangeInclusive<f64> = 190_001.0..=210_012.0;
/// Unix time from 1985 to 2096.
const UNIX_SECONDS: RangeInclusive<f64> = 5e8..=4e9;
/// Unix time is counted in seconds, milliseconds, microseconds or nanoseconds.
const TICKS_PER_SECOND: [f64; 4] = [1.0, 1e3, 1e6, 1e9];
/// A spreadsheet's days since 1900, from 1954 to 2064.
const SPREADSHEET_DAYS: RangeInclusive<f64> = 20_000.0..=60_000.0;
/// Months, and so quarters and weekdays too, counted from 0 or from 1.
const MONTHS: RangeInclusive<f64> = 0.0..=12.0;
/// Days of a month, and so hours too.
const DAYS: RangeInclusive<f64> = 0.0..=31.0;

/// Whether a cell of text is like `2024-01-02`, `2024-01` or `12:30`.
pub(super) fn is_date(cell: &[u8]) -> bool {
    // A list of decimals has as many points as a date.
    if cell.starts_with(b"[")
        || cell
            .split(|byte| *byte == b',')
            .all(|item| is_number(item.trim_ascii()))
    {
        return false;
    }
    let parts = cell.split(|byte| b"-/.:".contains(byte));
    match parts
        .filter(|part| part.first().is_some_and(u8::is_ascii_digit))
        .count()
    {
        0 | 1 => false,
        2 => cell.contains(&b':') || cell.get("YYYY".len()) == Some(&b'-'),
        _ => true,
    }
}

/// Returns the reason not to use a numeric column, if it holds years, dates or times.
pub(super) fn find_exclusion_reason(column: &Column) -> Option<Reason> {
    let name = ColumnName::from_column(column);
    if column.notation.is_duration() {
        (column.declared != DeclaredType::Durations && is_time_of_day_column(column, &name))
            .then_some(Reason::Dates)
    } else if is_year_column(column, &name) {
        Some(Reason::Years)
    } else if is_date_column(column, &name) {
        Some(Reason::Dates)
    } else {
        None
    }
}

fn is_within(column: &Column, range: RangeInclusive<f64>) -> bool {
    column.stats.min >= *range.start() && column.stats.max <= *range.end()
}

/// Distinguishes times of day from durations, since `12:30` may be either.
fn is_time_of_day_column(column: &Column, name: &ColumnName) -> bool {
    let ColumnStats {
        min,
        max,
        sum,
        number_count,
        ..
    } = column.stats;
    // Values with two fields were parsed as minutes and seconds.
    let units_per_hour = if column.notation == Notation::Minutes {
        60.0
    } else {
        3600.0
    };
    if name.has_any_word(DURATION_WORDS) || min < 0.0 || max > HOURS_IN_A_DAY * units_per_hour {
        return false;
    }
    // A data logger's times increase evenly, whereas race results do not.
    let is_evenly_increasing = column.is_increasing
        && (sum / number_count as f64 - min.midpoint(max)).abs()
            < MAX_MEAN_OFFSET_FRACTION * (max - min);
    let has_time_name = name.has_any_word(TIME_WORDS) || name.words.is_empty();
    name.has_any_word(CLOCK_WORDS)
        || is_evenly_increasing
        || (max >= NOON * units_per_hour
            && (has_time_name || max - min >= WORKING_HOURS * units_per_hour))
}

/// Whether the name and the value range of `column` indicate calendar years. An unnamed column must
/// have recent years that repeat.
fn is_year_column(column: &Column, name: &ColumnName) -> bool {
    if !column.is_named {
        let repeats = column.distinct_count * MIN_ROWS_PER_YEAR <= column.compared_count;
        return column.is_integer() && is_within(column, RECENT_YEARS) && repeats;
    }
    if name.equals_any(&["year", "yr", "model year"])
        && column.is_integer()
        && is_within(column, TWO_DIGIT_YEARS)
    {
        return true;
    }
    let has_year_name =
        name.has_any_word(YEAR_WORDS) || name.words.iter().any(|word| word.ends_with("year"));
    has_year_name
        && !name.has_any_word(AMOUNT_WORDS)
        && (column.is_integer() || name.words.len() == 1)
        && is_within(column, YEARS)
}

/// Whether a numeric column's name and value range indicate dates, timestamps or date parts such as
/// months. Increasing integer Unix times qualify under any name.
fn is_date_column(column: &Column, name: &ColumnName) -> bool {
    let is_unix_time = TICKS_PER_SECOND.iter().any(|ticks| {
        is_within(
            column,
            UNIX_SECONDS.start() * ticks..=UNIX_SECONDS.end() * ticks,
        )
    });
    let is_timestamp =
        is_unix_time || is_within(column, YYYYMMDD_RANGE) || is_within(column, YYYYMM_RANGE);
    let is_part_of_date = (name.equals_any(&["month", "quarter", "weekday"])
        && is_within(column, MONTHS))
        || (name.equals_any(&["day", "hour"]) && is_within(column, DAYS));
    name.equals_any(&["date", "datetime", "timestamp"])
        || (name.has_any_word(TIME_WORDS) && is_timestamp)
        || (name.has_any_word(&["date"]) && is_within(column, SPREADSHEET_DAYS))
        || (column.is_integer() && is_unix_time && column.is_increasing)
        || (column.is_integer() && is_part_of_date)
}
