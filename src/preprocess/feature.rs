//! Features: the column that each comes from, its encoding and its scale.

use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer, Serialize};

use crate::error::ColumnError;
use crate::table::{Column, ColumnType, Notation};
use crate::text::decode_name;
use crate::{Result, limits};

/// One numeric input dimension of a dataset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Feature {
    /// The column's name, or `column=value` for a one-hot encoded level.
    pub name: String,
    pub(crate) column: String,
    #[serde(rename = "coding")]
    pub(crate) encoding: FeatureEncoding,
    /// Whether it took only the values 0 and 1 in the training rows.
    #[serde(rename = "binary")]
    pub(crate) is_binary: bool,
    pub(crate) min: f64,
    pub(crate) max: f64,
    pub(crate) scale: Scale,
    /// The mean that replaces a missing value, under mean imputation.
    #[serde(rename = "fill")]
    pub(crate) imputed_value: Option<f64>,
    /// The missing-value codes, such as −999.
    #[serde(default, alias = "gap", deserialize_with = "deserialize_missing_codes")]
    #[serde(rename = "gaps")]
    pub(crate) missing_codes: Vec<f64>,
    /// The unit of measurement, if the file states one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) unit: String,
    /// The display format of a duration.
    #[serde(default, skip_serializing_if = "Notation::is_plain")]
    pub(crate) notation: Notation,
    /// A value outside this range is a data error, and is treated as missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "sound")]
    pub(crate) valid_range: Option<[f64; 2]>,
    /// Values are clipped to this range.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "cap")]
    pub(crate) clip_range: Option<[f64; 2]>,
    /// Why the feature was reweighted, if it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "weighing")]
    pub(crate) weight_reason: Option<WeightReason>,
}

/// Accepts a list of codes, or a single number or null as in version 1 of the model format.
fn deserialize_missing_codes<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<f64>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Codes {
        One(Option<f64>),
        Many(Vec<f64>),
    }
    Ok(match Codes::deserialize(deserializer)? {
        Codes::One(code) => Vec::from_iter(code),
        Codes::Many(codes) => codes,
    })
}

/// Why a feature's weight differs from 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum WeightReason {
    /// It shares a scale with the other spatial coordinates.
    Coordinate,
    /// It shares a scale with many columns that have the same bounds.
    Pixel,
    /// It shares one column's weight with the named feature and any other near-duplicates.
    #[serde(rename = "near-copy")]
    NearDuplicate {
        #[serde(rename = "of")]
        duplicate_of: String,
    },
    /// It is binary or categorical, in a table whose continuous features dominate.
    Category,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FeatureEncoding {
    Number,
    YesNo,
    /// 1 if the cell equals this level, and 0 otherwise.
    #[serde(rename = "equals")]
    OneHot(String),
}

/// Maps x to (x·prescale − offset) / divisor. `prescale` is 1 unless the arithmetic would overflow
/// or underflow.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scale {
    #[serde(rename = "shrink")]
    pub prescale: f64,
    pub offset: f64,
    pub divisor: f64,
    /// If set, x is first transformed by [`signed_log`] with this offset.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "log")]
    pub log_offset: Option<f64>,
}

/// Returns sign(x) · ln(1 + |x| / `log_offset`), which is defined for every x.
pub(super) fn signed_log(value: f64, log_offset: f64) -> f64 {
    (1.0 + (value.abs() / log_offset).clamp(0.0, f64::MAX))
        .ln()
        .copysign(value)
}

impl Scale {
    pub const IDENTITY: Self = Self {
        prescale: 1.0,
        offset: 0.0,
        divisor: 1.0,
        log_offset: None,
    };

    /// Scales `value`. The result saturates far outside the training range, so that no distance
    /// overflows.
    #[inline]
    pub fn apply(self, value: f64) -> f64 {
        let value = self
            .log_offset
            .map_or(value, |log_offset| signed_log(value, log_offset));
        ((value * self.prescale - self.offset) / self.divisor)
            .clamp(-limits::MAX_MAGNITUDE, limits::MAX_MAGNITUDE)
    }

    /// Converts a scaled value to original units, undoing any log transform. Overflow is clamped to
    /// the finite range.
    pub fn invert(self, scaled: f64) -> f64 {
        let value = (scaled * self.divisor + self.offset) / self.prescale;
        let invert_log = |log_offset: f64| (log_offset * value.abs().exp_m1()).copysign(value);
        self.log_offset
            .map_or(value, invert_log)
            .clamp(f64::MIN, f64::MAX)
    }

    /// As [`invert`](Self::invert), without rounding error: returns the number with the fewest
    /// decimals that scales to exactly `scaled`.
    pub fn invert_exactly(self, scaled: f64) -> f64 {
        let estimate = self.invert(scaled);
        let powers = std::iter::successors(Some(1.0), |power| Some(power * 10.0))
            .take(f64::DIGITS as usize + 1);
        let mut candidates = powers.map(|power| (estimate * power).round() / power + 0.0);
        candidates
            .find(|&candidate| self.apply(candidate) == scaled)
            .unwrap_or(estimate)
    }

    /// Converts a short scaled `length` to original units, by the derivative at the scaled
    /// `position`.
    pub fn invert_length(self, length: f64, position: f64) -> f64 {
        let derivative = self
            .log_offset
            .map_or(1.0, |log_offset| log_offset + self.invert(position).abs());
        length * self.divisor / self.prescale * derivative
    }
}

impl Feature {
    /// The constant c of the log transform sign(x) · ln(1 + |x| / c) that precedes scaling, or
    /// `None` if the feature is not log-transformed.
    pub fn log_offset(&self) -> Option<f64> {
        self.scale.log_offset
    }

    /// Creates a numeric feature for the column `name`, with placeholder bounds.
    pub(crate) fn unscaled(name: String) -> Self {
        Self {
            column: name.clone(),
            name,
            encoding: FeatureEncoding::Number,
            is_binary: false,
            min: 0.0,
            max: 1.0,
            scale: Scale::IDENTITY,
            imputed_value: None,
            missing_codes: Vec::new(),
            unit: String::new(),
            notation: Notation::Plain,
            valid_range: None,
            clip_range: None,
            weight_reason: None,
        }
    }

    /// Creates the unscaled features of `column`: one, or one per level of a categorical column.
    pub(crate) fn from_column(column: &Column) -> Result<Vec<Self>> {
        let feature = |name: String, encoding| Self {
            name,
            encoding,
            is_binary: column.column_type != ColumnType::Numeric || column.is_binary(),
            missing_codes: Vec::from_iter(column.missing_code),
            unit: column.unit.clone(),
            notation: Some(column.notation)
                .filter(|notation| notation.is_duration())
                .unwrap_or_default(),
            ..Self::unscaled(column.name.clone())
        };
        Ok(match (column.column_type, &column.levels) {
            (ColumnType::Numeric | ColumnType::Empty, _) => {
                vec![feature(column.name.clone(), FeatureEncoding::Number)]
            }
            (ColumnType::Boolean, _) => vec![feature(column.name.clone(), FeatureEncoding::YesNo)],
            (ColumnType::Text, Some(levels)) => {
                // An invalid UTF-8 byte and its literal escape sequence have the same name, so
                // deduplicate.
                let names: BTreeSet<String> =
                    levels.keys().map(|level| decode_name(level)).collect();
                names
                    .into_iter()
                    .map(|level| Self::one_hot(&column.name, level))
                    .collect()
            }
            (ColumnType::Text, None) => {
                return Err(ColumnError::TooManyCategories {
                    column: column.name.clone(),
                }
                .into());
            }
        })
    }

    /// Creates the indicator feature for one `level` of `column`.
    pub(crate) fn one_hot(column: &str, level: String) -> Self {
        Self {
            name: format!("{column}={level}"),
            encoding: FeatureEncoding::OneHot(level),
            is_binary: true,
            ..Self::unscaled(column.into())
        }
    }

    pub(crate) fn is_one_hot(&self) -> bool {
        matches!(self.encoding, FeatureEncoding::OneHot(_))
    }

    /// Whether both features come from the same column, as the one-hot features of a categorical
    /// column do.
    pub(crate) fn has_same_column(&self, other: &Self) -> bool {
        self.column == other.column
    }

    #[inline]
    pub(super) fn is_outside_valid_range(&self, value: f64) -> bool {
        self.valid_range
            .is_some_and(|[low, high]| value < low || value > high)
    }

    #[inline]
    pub(super) fn clip(&self, value: f64) -> f64 {
        self.clip_range
            .map_or(value, |[low, high]| value.clamp(low, high))
    }

    /// Multiplies the scaled values by `weight`, unless the divisor would overflow.
    pub(super) fn apply_weight(&mut self, weight: f64, reason: WeightReason) {
        let divisor = self.scale.divisor / weight;
        if divisor.is_finite() {
            self.scale.divisor = divisor;
            self.weight_reason = Some(reason);
        }
    }

    /// Whether its parameters are finite and consistent, so that no finite value scales to NaN.
    pub(crate) fn is_valid(&self) -> bool {
        let Scale {
            prescale,
            offset,
            divisor,
            log_offset,
        } = self.scale;
        let numbers = [
            prescale,
            offset,
            divisor,
            self.min,
            self.max,
            self.imputed_value.unwrap_or(0.0),
        ];
        numbers.into_iter().all(f64::is_finite)
            && divisor > 0.0
            && prescale > 0.0
            && self.min <= self.max
            && log_offset.is_none_or(|log_offset| log_offset > 0.0)
            && self
                .clip_range
                .iter()
                .chain(&self.valid_range)
                .all(|[low, high]| low <= high)
    }

    /// Formats `value` in the file's notation, with enough digits to resolve a difference of
    /// `resolution`.
    pub(crate) fn format_with_resolution(&self, value: f64, resolution: f64) -> String {
        self.notation.format_value(value, resolution)
    }

    /// Formats an unscaled `value`, with a precision that depends on the feature's range.
    pub(crate) fn format_value(&self, value: f64) -> String {
        /// A value near zero keeps about three significant digits.
        const VALUE_DIVISOR: f64 = 100.0;
        /// Digits below this fraction of a step are rounding error.
        const MIN_STEP_FRACTION: f64 = 1e-6;
        let step = self.compute_display_step();
        if step > 0.0 {
            self.format_with_resolution(
                value,
                step.min(value.abs() / VALUE_DIVISOR)
                    .max(step * MIN_STEP_FRACTION),
            )
        } else {
            crate::text::format_number(value)
        }
    }

    /// Formats an unscaled `value` compactly, as `12,300` or `1.21bn`.
    pub(crate) fn format_compact(&self, value: f64) -> String {
        /// Small values on a log scale keep about three significant digits.
        const LOG_VALUE_DIVISOR: f64 = 100.0;
        /// Other values keep two, unless they are negligible relative to the range.
        const LINEAR_VALUE_DIVISOR: f64 = 10.0;
        const MIN_STEP_FRACTION: f64 = 1e-3;
        let step = self.compute_display_step();
        let resolution = match self.scale.log_offset {
            _ if step <= 0.0 => return crate::text::format_number(value),
            Some(log_offset) => value.abs().max(log_offset) / LOG_VALUE_DIVISOR,
            None => (value.abs() / LINEAR_VALUE_DIVISOR).max(step * MIN_STEP_FRACTION),
        };
        self.notation.format_brief(value, resolution.min(step))
    }

    /// Returns the smallest difference that formatted values must resolve.
    fn compute_display_step(&self) -> f64 {
        const STEPS_PER_RANGE: f64 = 200.0;
        // Dividing first cannot overflow.
        self.max / STEPS_PER_RANGE - self.min / STEPS_PER_RANGE
    }
}

pub(crate) fn unscale_row(features: &[Feature], scaled: &[f64]) -> Vec<f64> {
    features
        .iter()
        .zip(scaled)
        .map(|(feature, &value)| feature.scale.invert(value))
        .collect()
}

pub(crate) fn scale_row(features: &[Feature], values: &[f64]) -> Vec<f64> {
    features
        .iter()
        .zip(values)
        .map(|(feature, &value)| feature.scale.apply(value))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::test_support::assert_close;

    #[test]
    fn log_scale_keeps_the_sign_and_is_invertible() {
        let scale = Scale {
            prescale: 1.0,
            offset: 1.0,
            divisor: 2.0,
            log_offset: Some(10.0),
        };
        // ln(1 + 90 / 10) = ln 10. Then the offset is subtracted, and the result halved.
        let values = [-90.0, 0.0, 90.0];
        let expected = [-f64::ln(10.0), 0.0, f64::ln(10.0)].map(|log| (log - 1.0) / 2.0);
        assert_close(&values.map(|value| scale.apply(value)), &expected);
        assert_close(&expected.map(|scaled| scale.invert(scaled)), &values);
    }
}
