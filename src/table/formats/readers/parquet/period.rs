//! pandas' periods, which are stored as a count of periods since 1970.

use chrono::{DateTime, NaiveDateTime};

const EPOCH_YEAR: i128 = 1970;
const NANOSECONDS_PER_SECOND: i128 = 1_000_000_000;
const NANOSECONDS_PER_DAY: i128 = 86_400 * NANOSECONDS_PER_SECOND;
const WEEKDAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Frequency {
    Year,
    Quarter,
    Month,
    /// The week ends this many days after a Sunday.
    Week(u8),
    BusinessDay,
    /// A day or less, in nanoseconds.
    Fixed(i64),
}

/// A period's name in pandas, or else its start time.
pub(super) enum Period {
    Name(String),
    Start(NaiveDateTime),
}

impl Frequency {
    /// Parses a frequency alias such as `M`, `Q-DEC` or `15min`. A multiple does not change the
    /// ordinals.
    pub fn parse(alias: &str) -> Option<Self> {
        let alias = alias.trim_start_matches(|first: char| first.is_ascii_digit());
        let (unit, anchor) = alias.split_once('-').unwrap_or((alias, "SUN"));
        Some(match unit {
            "Y" | "A" => Self::Year,
            "Q" => Self::Quarter,
            "M" => Self::Month,
            "W" => Self::Week(WEEKDAYS.iter().position(|day| *day == anchor)? as u8),
            "B" => Self::BusinessDay,
            "D" => Self::Fixed(86_400_000_000_000),
            "h" | "H" => Self::Fixed(3_600_000_000_000),
            "min" | "T" => Self::Fixed(60_000_000_000),
            "s" | "S" => Self::Fixed(1_000_000_000),
            "ms" | "L" => Self::Fixed(1_000_000),
            "us" | "U" => Self::Fixed(1000),
            "ns" | "N" => Self::Fixed(1),
            _ => return None,
        })
    }

    /// Returns the period with this `ordinal`, or `None` if it is outside the range of dates.
    pub fn get_period(self, ordinal: i128) -> Option<Period> {
        let split_year = |per_year: i128| {
            (
                EPOCH_YEAR + ordinal.div_euclid(per_year),
                ordinal.rem_euclid(per_year) + 1,
            )
        };
        // 1 January 1970 was a Thursday, in week 1.
        let nanoseconds = match self {
            Self::Year => return Some(Period::Name((EPOCH_YEAR + ordinal).to_string())),
            Self::Quarter => {
                let (year, quarter) = split_year(4);
                return Some(Period::Name(format!("{year}Q{quarter}")));
            }
            Self::Month => {
                let (year, month) = split_year(12);
                return Some(Period::Name(format!("{year}-{month:02}")));
            }
            Self::Week(last_day) => (7 * ordinal - 10 + i128::from(last_day)) * NANOSECONDS_PER_DAY,
            Self::BusinessDay => {
                let since_monday = ordinal + 3;
                (7 * since_monday.div_euclid(5) + since_monday.rem_euclid(5) - 3)
                    * NANOSECONDS_PER_DAY
            }
            Self::Fixed(length) => ordinal * i128::from(length),
        };
        to_datetime(nanoseconds).map(Period::Start)
    }
}

/// Converts nanoseconds since 1970. Returns `None` outside the range of dates.
pub(super) fn to_datetime(nanoseconds: i128) -> Option<NaiveDateTime> {
    let seconds = nanoseconds
        .div_euclid(NANOSECONDS_PER_SECOND)
        .try_into()
        .ok()?;
    let fraction = nanoseconds.rem_euclid(NANOSECONDS_PER_SECOND) as u32;
    Some(DateTime::from_timestamp(seconds, fraction)?.naive_utc())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ordinals are pandas' for the period that contains 2024-05-15 10:20.
    #[test]
    fn period_ordinals_match_pandas() {
        for (alias, ordinal, expected) in [
            ("Y-DEC", 54, "2024"),
            ("Q-DEC", 217, "2024Q2"),
            ("M", 652, "2024-05"),
            ("W-SUN", 2838, "2024-05-13 00:00:00"),
            ("W-WED", 2837, "2024-05-09 00:00:00"),
            ("B", 14_184, "2024-05-15 00:00:00"),
            ("2D", 19_858, "2024-05-15 00:00:00"),
            ("min", 28_596_140, "2024-05-15 10:20:00"),
        ] {
            let actual = match Frequency::parse(alias)
                .unwrap()
                .get_period(ordinal)
                .unwrap()
            {
                Period::Name(name) => name,
                Period::Start(datetime) => datetime.to_string(),
            };
            assert_eq!(actual, expected, "{alias}");
        }
    }
}
