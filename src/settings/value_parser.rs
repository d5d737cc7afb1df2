//! Parsers of setting values: how each type is parsed, formatted and stepped up or down.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use strum::VariantArray;

use super::display::Overlay;
use crate::Error;
use crate::cluster::{Join, Lattice, hyperparameters};
use crate::text::{format_significant, format_thousands};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Direction {
    Up,
    Down,
}

/// Why a value could not be parsed.
pub(super) enum ParseError {
    /// A description of the accepted values, which completes "must be …".
    Expected(String),
    Other(Error),
}

impl<E: Into<Error>> From<E> for ParseError {
    fn from(error: E) -> Self {
        Self::Other(error.into())
    }
}

/// A number that is outside its valid `range`.
pub(super) struct RangeViolation {
    pub value: f64,
    pub range: RangeInclusive<f64>,
}

pub(super) trait ValueParser: Sync {
    type Value: Clone + PartialEq;

    /// `text` is not empty, unless the parser has [`completions`](Self::completions) or parses a
    /// number.
    fn parse_value(&self, text: &str) -> Result<Self::Value, ParseError>;

    /// Returns text that parses back to the same value.
    fn format_value(&self, value: &Self::Value) -> String;

    fn placeholder(&self) -> String;

    /// Checks a value that was set without parsing, as a builder's is.
    fn find_range_violation(&self, _: &Self::Value) -> Option<RangeViolation> {
        None
    }

    /// Returns the values that tab completion offers.
    fn completions(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// Returns the next value in `direction`, if there is one.
    fn step_value(&self, _: &Self::Value, _: Direction) -> Option<Self::Value> {
        None
    }

    /// Returns the character that joins a list's values when its flag is repeated.
    fn separator(&self) -> Option<char> {
        None
    }
}

pub(super) struct IntRange<T>(pub RangeInclusive<T>);

const PROTOTYPE_COUNT: IntRange<usize> = IntRange(hyperparameters::PROTOTYPE_COUNT_RANGE);

impl<T: Copy + PartialOrd + Sync + Display + FromStr + TryFrom<u64> + TryInto<u64>> ValueParser
    for IntRange<T>
{
    type Value = T;

    fn parse_value(&self, text: &str) -> Result<T, ParseError> {
        text.trim()
            .parse()
            .ok()
            .filter(|value| self.0.contains(value))
            .ok_or_else(|| {
                let min = self.0.start();
                ParseError::Expected(match (*self.0.end()).try_into() {
                    Ok(max) if max < u64::MAX => {
                        format!(
                            "an integer from {min} to {}",
                            format_thousands(max as usize)
                        )
                    }
                    _ => format!("an integer from {min} up"),
                })
            })
    }

    fn format_value(&self, value: &T) -> String {
        value.to_string()
    }

    fn placeholder(&self) -> String {
        "N".into()
    }

    fn find_range_violation(&self, value: &T) -> Option<RangeViolation> {
        let to_float = |integer: &T| (*integer).try_into().unwrap_or(u64::MAX) as f64;
        (!self.0.contains(value)).then(|| RangeViolation {
            value: to_float(value),
            range: to_float(self.0.start())..=to_float(self.0.end()),
        })
    }

    /// Steps by one in the second significant digit, so that large numbers change noticeably.
    fn step_value(&self, value: &T, direction: Direction) -> Option<T> {
        let value: u64 = (*value).try_into().ok()?;
        let get_increment = |value: u64| 10u64.pow(value.max(1).ilog10().saturating_sub(1));
        let next = match direction {
            Direction::Up => value.checked_add(get_increment(value))?,
            Direction::Down => value.checked_sub(get_increment(value.saturating_sub(1)))?,
        };
        T::try_from(next).ok().filter(|next| self.0.contains(next))
    }
}

pub(super) struct FloatRange(pub RangeInclusive<f64>, pub Increment);

pub(super) enum Increment {
    Fixed(f64),
    Tenfold,
}

impl ValueParser for FloatRange {
    type Value = f64;

    fn parse_value(&self, text: &str) -> Result<f64, ParseError> {
        match text.trim().replace(',', ".").parse::<f64>() {
            // −0 is in range, and should not be shown.
            Ok(value) if self.0.contains(&value) => Ok(value.abs()),
            _ => Err(ParseError::Expected(format!(
                "a number from {} to {}",
                format_significant(*self.0.start(), 1),
                self.0.end()
            ))),
        }
    }

    fn format_value(&self, value: &f64) -> String {
        value.to_string()
    }

    fn placeholder(&self) -> String {
        "X".into()
    }

    fn find_range_violation(&self, value: &f64) -> Option<RangeViolation> {
        (!self.0.contains(value)).then(|| RangeViolation {
            value: *value,
            range: self.0.clone(),
        })
    }

    fn step_value(&self, value: &f64, direction: Direction) -> Option<f64> {
        /// The power of ten that follows 0 when stepping.
        const MIN_POSITIVE_VALUE: f64 = 1e-6;
        // Rounded, so that 0.6 / 0.05 counts as a whole number of steps.
        let count_steps = |step: f64| (value / step * 1e6).round() / 1e6;
        let next = match (&self.1, direction) {
            (Increment::Fixed(step), Direction::Up) => (count_steps(*step).floor() + 1.0) * step,
            (Increment::Fixed(step), Direction::Down) => (count_steps(*step).ceil() - 1.0) * step,
            (Increment::Tenfold, Direction::Up) if *value == 0.0 => MIN_POSITIVE_VALUE,
            (Increment::Tenfold, Direction::Down) if *value <= MIN_POSITIVE_VALUE => 0.0,
            (Increment::Tenfold, Direction::Up) => value * 10.0,
            (Increment::Tenfold, Direction::Down) => value / 10.0,
        };
        self.parse_value(&format_significant(next, 9)).ok()
    }
}

/// Parses one of a list of keywords, each with its value.
pub(super) struct KeywordParser<T>(pub fn() -> Vec<(&'static str, T)>);

/// Returns each variant of an enum with its name.
pub(super) fn list_variants<T: VariantArray + Copy + Into<&'static str>>() -> Vec<(&'static str, T)>
{
    T::VARIANTS
        .iter()
        .map(|&value| (value.into(), value))
        .collect()
}

impl<T: Copy + PartialEq> ValueParser for KeywordParser<T> {
    type Value = T;

    fn parse_value(&self, text: &str) -> Result<T, ParseError> {
        let word = match text.trim() {
            "point" | "dot" => ".",
            "comma" => ",",
            other => other,
        };
        match self.0()
            .into_iter()
            .find(|(candidate, _)| candidate.eq_ignore_ascii_case(word))
        {
            Some((_, value)) => Ok(value),
            None => Err(ParseError::Expected(format!(
                "one of {}",
                self.completions().join(" | ")
            ))),
        }
    }

    fn format_value(&self, value: &T) -> String {
        self.0()
            .into_iter()
            .filter(|(_, candidate)| candidate == value)
            .map(|(word, _)| word)
            .collect()
    }

    fn placeholder(&self) -> String {
        self.completions().join("|")
    }

    fn completions(&self) -> Vec<&'static str> {
        self.0().into_iter().map(|(word, _)| word).collect()
    }

    /// Cycles through the keywords.
    fn step_value(&self, value: &T, direction: Direction) -> Option<T> {
        let keywords = self.0();
        let index = keywords
            .iter()
            .position(|(_, candidate)| candidate == value)?;
        let offset = if direction == Direction::Up {
            1
        } else {
            keywords.len() - 1
        };
        Some(keywords[(index + offset) % keywords.len()].1)
    }
}

pub(super) struct OverlayListParser;

impl OverlayListParser {
    const NONE: &str = "none";
}

impl ValueParser for OverlayListParser {
    type Value = Vec<Overlay>;

    fn parse_value(&self, text: &str) -> Result<Vec<Overlay>, ParseError> {
        let names = text
            .split(',')
            .filter(|word| !word.trim().eq_ignore_ascii_case(Self::NONE));
        let overlays: Result<_, _> = names
            .map(|word| KeywordParser(list_variants::<Overlay>).parse_value(word))
            .collect();
        overlays.map_err(|_| ParseError::Expected(format!("some of {}", self.placeholder())))
    }

    fn format_value(&self, overlays: &Vec<Overlay>) -> String {
        if overlays.is_empty() {
            Self::NONE.into()
        } else {
            join_items(overlays, ",")
        }
    }

    fn placeholder(&self) -> String {
        self.completions().join(",")
    }

    fn completions(&self) -> Vec<&'static str> {
        [
            KeywordParser(list_variants::<Overlay>).completions(),
            vec![Self::NONE],
        ]
        .concat()
    }

    fn separator(&self) -> Option<char> {
        Some(',')
    }
}

/// Parses `--join`. Its values step through off, auto, and then the numbers from 2 up.
pub(super) struct MergeModeParser;

impl MergeModeParser {
    const KEYWORDS: KeywordParser<Join> =
        KeywordParser(|| vec![("off", Join::Off), ("auto", Join::Auto)]);
}

impl ValueParser for MergeModeParser {
    type Value = Join;

    fn parse_value(&self, text: &str) -> Result<Join, ParseError> {
        let join = Self::KEYWORDS
            .parse_value(text)
            .or_else(|_| PROTOTYPE_COUNT.parse_value(text).map(Join::Into));
        join.map_err(|_| ParseError::Expected("a number of clusters, auto or off".into()))
    }

    fn format_value(&self, join: &Join) -> String {
        match join {
            Join::Into(cluster_count) => cluster_count.to_string(),
            _ => Self::KEYWORDS.format_value(join),
        }
    }

    fn placeholder(&self) -> String {
        "N|auto|off".into()
    }

    fn find_range_violation(&self, join: &Join) -> Option<RangeViolation> {
        match join {
            Join::Into(cluster_count) => PROTOTYPE_COUNT.find_range_violation(cluster_count),
            Join::Off | Join::Auto => None,
        }
    }

    fn completions(&self) -> Vec<&'static str> {
        Self::KEYWORDS.completions()
    }

    fn step_value(&self, join: &Join, direction: Direction) -> Option<Join> {
        match (join, direction) {
            (Join::Off, Direction::Down) => None,
            (Join::Auto, Direction::Down) => Some(Join::Off),
            (Join::Off, Direction::Up) | (Join::Into(..=2), Direction::Down) => Some(Join::Auto),
            (Join::Auto, Direction::Up) => Some(Join::Into(2)),
            (Join::Into(cluster_count), _) => PROTOTYPE_COUNT
                .step_value(cluster_count, direction)
                .map(Join::Into),
        }
    }
}

pub(super) struct GridParser;

impl GridParser {
    fn try_new_lattice(rows: usize, columns: usize) -> Option<Lattice> {
        hyperparameters::PROTOTYPE_COUNT_RANGE
            .contains(&rows.checked_mul(columns)?)
            .then_some(Lattice { rows, columns })
    }
}

impl ValueParser for GridParser {
    type Value = Lattice;

    fn parse_value(&self, text: &str) -> Result<Lattice, ParseError> {
        let dimensions = text.split_once(['x', 'X', '×']);
        let lattice = dimensions.and_then(|(rows, columns)| {
            Self::try_new_lattice(rows.trim().parse().ok()?, columns.trim().parse().ok()?)
        });
        let max_neurons = format_thousands(*hyperparameters::PROTOTYPE_COUNT_RANGE.end());
        lattice.ok_or_else(|| {
            ParseError::Expected(format!(
                "ROWSxCOLUMNS, such as 8x8, with 1 to {max_neurons} neurons"
            ))
        })
    }

    fn format_value(&self, lattice: &Lattice) -> String {
        format!("{}x{}", lattice.rows, lattice.columns)
    }

    fn placeholder(&self) -> String {
        "ROWSxCOLUMNS".into()
    }

    fn find_range_violation(&self, lattice: &Lattice) -> Option<RangeViolation> {
        PROTOTYPE_COUNT.find_range_violation(&lattice.rows.saturating_mul(lattice.columns))
    }

    /// Steps towards a square grid, and then changes columns and rows alternately.
    fn step_value(
        &self,
        &Lattice { rows, columns }: &Lattice,
        direction: Direction,
    ) -> Option<Lattice> {
        match direction {
            Direction::Up if rows < columns => Self::try_new_lattice(rows + 1, columns),
            Direction::Up => Self::try_new_lattice(rows, columns + 1),
            Direction::Down if rows < columns => Self::try_new_lattice(rows, columns - 1),
            Direction::Down => Self::try_new_lattice(rows - 1, columns),
        }
    }
}

pub(super) fn join_items(items: impl IntoIterator<Item: Display>, separator: &str) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(separator)
}
