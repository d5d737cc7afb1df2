//! The notation of a column's values, such as durations, amounts or ratings.

use serde::{Deserialize, Serialize};

use super::likert::OrdinalScale;
use crate::text::{format_compact, format_duration, format_to_resolution};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Notation {
    /// A number, optionally with a bound prefix and a footnote mark.
    #[default]
    Plain,
    /// The same, for integers zero-padded to this many digits.
    Padded(usize),
    /// The same, with multiplier suffixes such as `k`, `M` or `bn`.
    Amounts,
    /// Seconds, written as `63:46`.
    Minutes,
    /// Seconds, written as `1:03:46` or `1h 4m`.
    Hours,
    /// The labels of a Likert scale.
    #[serde(rename = "scale")]
    Ordinal(OrdinalScale),
    /// A text column, in which `<18` and `10K` are category names.
    #[serde(rename = "words")]
    Text,
}

impl Notation {
    pub fn is_plain(&self) -> bool {
        *self == Self::Plain
    }

    /// Whether parsing depends on the decimal mark.
    pub fn has_decimal_mark(self) -> bool {
        matches!(self, Self::Plain | Self::Padded(_) | Self::Amounts)
    }

    pub fn is_duration(self) -> bool {
        matches!(self, Self::Minutes | Self::Hours)
    }

    /// Like [`format_value`](Self::format_value), but abbreviated.
    pub fn format_brief(self, value: f64, resolution: f64) -> String {
        if self.is_duration() {
            self.format_value(value, resolution)
        } else {
            format_compact(value, resolution)
        }
    }

    /// Formats `value` with enough digits to distinguish it from a value that differs by
    /// `resolution`.
    pub fn format_value(self, value: f64, resolution: f64) -> String {
        /// Milliseconds, the precision of a stopwatch.
        const MAX_DURATION_DECIMALS: f64 = 3.0;
        if self.is_duration() {
            let decimals = (-resolution.log10())
                .ceil()
                .clamp(0.0, MAX_DURATION_DECIMALS);
            format_duration(value, decimals as usize, self == Self::Hours)
        } else {
            format_to_resolution(value, resolution)
        }
    }
}
