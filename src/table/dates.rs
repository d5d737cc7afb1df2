//! Dates and times in a column of text, for comparing and sorting.

use std::cmp::Ordering;

use chrono::{Datelike, Month, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Weekday};

use super::cells::is_missing;
use super::parsed_table::Table;

/// A two-digit year below this is in the 2000s, as in POSIX's `strptime`.
const CENTURY_PIVOT: u32 = 69;
/// No date with its time and zone is longer.
const MAX_BYTES: usize = 64;

/// How to read a date such as `06/07/2024`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum FieldOrder {
    DayFirst,
    MonthFirst,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Timestamp {
    /// The local time as written. A time with no date is on [`NaiveDate::MIN`].
    local: NaiveDateTime,
    utc_offset: Option<TimeDelta>,
}

/// A column's cells parsed under one field order. A cell that is not a date is `None`.
pub(super) type ParsedDates = (FieldOrder, Vec<Option<Timestamp>>);

impl Timestamp {
    /// Parses a date, a time or both. A month, a quarter or a day maps to its first instant.
    pub fn parse(text: &str, order: FieldOrder) -> Option<Self> {
        if text.len() > MAX_BYTES {
            return None;
        }
        let Some(colon) = text.find(':') else {
            return Some(Self {
                local: parse_date(text, order)?.into(),
                utc_offset: None,
            });
        };
        let date = text[..colon].trim_end_matches(|last: char| last.is_ascii_digit());
        let (time, utc_offset) = parse_time(&text[date.len()..])?;
        let date = if date.is_empty() {
            NaiveDate::MIN
        } else {
            parse_date(date, order)?
        };
        Some(Self {
            local: date.and_time(time),
            utc_offset,
        })
    }

    /// As [`parse`](Self::parse), but also accepts a year alone, or a date that is valid only in
    /// the other order.
    pub fn parse_bound(text: &str, order: FieldOrder) -> Option<Self> {
        [order, FieldOrder::DayFirst, FieldOrder::MonthFirst]
            .into_iter()
            .find_map(|order| Self::parse(text, order))
            .or_else(|| {
                Self::parse(&format!("{text}-01"), order).filter(|_| text.len() == "YYYY".len())
            })
    }

    /// Compares as instants if both have a time zone, and as local times otherwise. A `bound` with
    /// no date is compared with the time of day.
    pub fn compare(self, bound: Self) -> Ordering {
        match self.utc_offset.zip(bound.utc_offset) {
            _ if bound.local.date() == NaiveDate::MIN => self.local.time().cmp(&bound.local.time()),
            Some((offset, bound_offset)) => {
                (self.local - bound.local).cmp(&(offset - bound_offset))
            }
            None => self.local.cmp(&bound.local),
        }
    }

    pub fn to_seconds(self) -> f64 {
        (self.local - NaiveDateTime::default() - self.utc_offset.unwrap_or_default())
            .as_seconds_f64()
    }
}

/// Parses a date with a numeric or named month. A month or quarter without a day gives its first
/// day, and `order` applies only to three numbers with the year last.
fn parse_date(text: &str, order: FieldOrder) -> Option<NaiveDate> {
    let mut numbers = Vec::new();
    let mut named_month = None;
    let mut is_quarter = false;
    let is_same_class = |a: &u8, b: &u8| {
        (a.is_ascii_digit() && b.is_ascii_digit())
            || (a.is_ascii_alphabetic() && b.is_ascii_alphabetic())
    };
    for token in text.as_bytes().chunk_by(is_same_class) {
        let token = str::from_utf8(token).ok()?.to_ascii_lowercase();
        match &*token {
            " " | "-" | "/" | "." | "," | "t" | "st" | "nd" | "rd" | "th" => {}
            "q" => is_quarter = true,
            "sept" => named_month = Some(9),
            _ if token.parse::<Weekday>().is_ok() => {}
            _ => match token.parse::<Month>() {
                Ok(month) => named_month = Some(month.number_from_month()),
                Err(_) => numbers.push((token.parse::<u32>().ok()?, token.len())),
            },
        }
    }
    let (year, month, day) = match (named_month, &numbers[..]) {
        (Some(month), &[year @ (_, 4), (day, _)] | &[(day, _), year]) => (year, month, day),
        (Some(month), &[year]) => (year, month, 1),
        (None, &[year @ (_, 4), (month, _), (day, _)]) => (year, month, day),
        (None, &[(day, _), (month, _), year]) if order == FieldOrder::DayFirst => {
            (year, month, day)
        }
        (None, &[(month, _), (day, _), year]) => (year, month, day),
        (None, &[year @ (_, 4), (part, _)] | &[(part, _), year @ (_, 4)]) if is_quarter => (
            year,
            part.checked_sub(1)?.checked_mul(3)?.checked_add(1)?,
            1,
        ),
        // With a point between them, two numbers are a decimal.
        (None, &[year @ (_, 4), (month, _)] | &[(month, _), year @ (_, 4)])
            if text.contains(['-', '/']) =>
        {
            (year, month, 1)
        }
        _ => return None,
    };
    let year = match year {
        (year, 4) => year,
        (year, 2) if year < CENTURY_PIVOT => 2000 + year,
        (year, 2) => 1900 + year,
        _ => return None,
    };
    NaiveDate::from_ymd_opt(year as i32, month, day)
}

/// A time of day, and its offset from UTC if it has one.
fn parse_time(text: &str) -> Option<(NaiveTime, Option<TimeDelta>)> {
    let formats = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
    let (time, zone) = formats
        .iter()
        .find_map(|format| NaiveTime::parse_and_remainder(text, format).ok())?;
    let zone = zone.trim();
    let offset = match zone.trim_start_matches("UTC").trim_start_matches("GMT") {
        _ if zone.is_empty() => return Some((time, None)),
        "" | "Z" => 0,
        hours if hours.len() == "+01".len() => format!("{hours}:00")
            .parse::<chrono::FixedOffset>()
            .ok()?
            .local_minus_utc(),
        offset => offset
            .parse::<chrono::FixedOffset>()
            .ok()?
            .local_minus_utc(),
    };
    Some((time, Some(TimeDelta::seconds(offset.into()))))
}

impl Table {
    /// Parses the column as dates. Returns two results if both field orders fit equally well, and
    /// `None` unless most cells are dates.
    pub(super) fn parse_dates(&self, column: usize) -> Option<Vec<ParsedDates>> {
        // Avoid allocating two results for a column without digits.
        if !self
            .map_column(column, |cell| cell.iter().any(u8::is_ascii_digit))
            .contains(&true)
        {
            return None;
        }
        let orders = [FieldOrder::DayFirst, FieldOrder::MonthFirst];
        let parse_cell = |cell: &[u8]| {
            let text = str::from_utf8(cell)
                .ok()
                .filter(|_| cell.iter().any(u8::is_ascii_digit));
            let is_dotted = cell.iter().find(|byte| !byte.is_ascii_digit()) == Some(&b'.');
            (!is_missing(cell)).then(|| {
                (
                    orders.map(|order| Timestamp::parse(text?, order)),
                    is_dotted,
                )
            })
        };
        let cells = self.map_column(column, parse_cell);
        let mut candidates = Vec::from_iter((0..orders.len()).map(|index| {
            (
                orders[index],
                Vec::from_iter(
                    cells
                        .iter()
                        .map(|cell| cell.and_then(|(dates, _)| dates[index])),
                ),
            )
        }));
        let is_dotted = cells.iter().flatten().any(|(_, is_dotted)| *is_dotted);
        // If both orders parse as many cells, prefer the one that gives only first days of a month,
        // and then day-first for dates with dots.
        let get_rank = |(order, dates): &ParsedDates| {
            let are_month_starts = dates.iter().flatten().all(|date| date.local.day() == 1);
            (
                dates.iter().flatten().count(),
                are_month_starts,
                is_dotted && *order == FieldOrder::DayFirst,
            )
        };
        let best = candidates.iter().map(get_rank).max()?;
        candidates.retain(|candidate| get_rank(candidate) == best);
        (2 * best.0 > cells.iter().flatten().count()).then_some(candidates)
    }
}

#[cfg(test)]
mod tests {
    use super::FieldOrder::{DayFirst, MonthFirst};
    use super::*;

    #[test]
    fn dates_are_parsed_in_their_common_formats() {
        for (text, order, expected) in [
            ("2024-06-15", MonthFirst, "2024-06-15 00:00:00"),
            ("2024/6/15 9:05", DayFirst, "2024-06-15 09:05:00"),
            (
                "2024-06-15T09:05:01.25Z",
                DayFirst,
                "2024-06-15 09:05:01.250",
            ),
            ("6/7/24 1:05 PM", MonthFirst, "2024-06-07 13:05:00"),
            ("6/7/24 12:05:00am", DayFirst, "2024-07-06 00:05:00"),
            ("15.06.1999", DayFirst, "1999-06-15 00:00:00"),
            ("15-Jun-99", MonthFirst, "1999-06-15 00:00:00"),
            ("Saturday, June 15th, 2024", DayFirst, "2024-06-15 00:00:00"),
            ("06/2024", DayFirst, "2024-06-01 00:00:00"),
            ("2024Q3", DayFirst, "2024-07-01 00:00:00"),
        ] {
            let actual = Timestamp::parse(text, order).map(|date| date.local.to_string());
            assert_eq!(actual.as_deref(), Some(expected), "{text}");
        }
        for text in ["15/06/2024", "2024.5", "1.2.3", "May", "room 12", "25:00"] {
            assert_eq!(Timestamp::parse(text, MonthFirst), None, "{text}");
        }
    }

    #[test]
    fn timestamps_with_zones_compare_as_instants() {
        let parse = |text| Timestamp::parse(text, DayFirst).unwrap();
        let order = parse("2024-01-01 00:00+01").compare(parse("2023-12-31T23:00:00 UTC"));
        assert_eq!(order, Ordering::Equal);
    }
}
