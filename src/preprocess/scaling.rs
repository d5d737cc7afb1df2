//! Feature bounds, min-max scaling and standardisation.

use std::borrow::Cow;

use super::feature::{Feature, Scale};
use super::preprocessing_config::Scaling;
use crate::error::{ColumnError, Extreme};
use crate::numeric::MixedMatrix;
use crate::{Result, limits};

/// A feature whose magnitude is above [`limits::MAX_MAGNITUDE`] is divided by 2 to this power, and
/// one below its reciprocal is multiplied by it, so that its squares are normal floats.
const PRESCALE_EXPONENT: i32 = 600;

/// Folds each column over fixed chunks of rows and merges them in order, so the result does not
/// depend on the thread count.
fn fold_columns<T: Copy + Send + Sync>(
    values: &MixedMatrix,
    columns: ColumnSubset,
    identity: T,
    add: impl Fn(T, usize, f64) -> T + Sync,
    merge: impl Fn(T, T) -> T,
) -> Vec<T> {
    let column_count = match columns {
        ColumnSubset::All => values.feature_count(),
        ColumnSubset::Numeric => values.layout().numeric_features.len(),
    };
    let chunk_totals = values.map_chunks(|rows| {
        let mut buffer = Vec::new();
        let chunk = match columns {
            ColumnSubset::All => values.get_dense_rows(rows, &mut buffer),
            ColumnSubset::Numeric => values.get_numbers(rows),
        };
        let mut totals = vec![identity; column_count];
        for row in chunk.chunks_exact(column_count.max(1)) {
            for (column, (total, &value)) in totals.iter_mut().zip(row).enumerate() {
                *total = add(*total, column, value);
            }
        }
        totals
    });
    (0..column_count)
        .map(|column| {
            chunk_totals.iter().fold(identity, |total, chunk_total| {
                merge(total, chunk_total[column])
            })
        })
        .collect()
}

#[derive(Clone, Copy)]
enum ColumnSubset {
    All,
    /// The features that are not one-hot encoded.
    Numeric,
}

#[derive(Clone, Copy)]
struct Bounds {
    min: f64,
    max: f64,
    is_binary: bool,
}

impl Bounds {
    const EMPTY: Self = Self {
        min: f64::INFINITY,
        max: f64::NEG_INFINITY,
        is_binary: true,
    };
    /// For a feature that has no values yet.
    const UNIT: Self = Self {
        min: 0.0,
        max: 1.0,
        is_binary: false,
    };

    #[inline]
    fn from_value(value: f64) -> Self {
        Self {
            min: value,
            max: value,
            is_binary: value == 0.0 || value == 1.0 || value.is_nan(),
        }
    }

    #[inline]
    fn merge(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            is_binary: self.is_binary && other.is_binary,
        }
    }
}

/// Sets each feature's minimum, maximum and `is_binary`. Missing values are ignored.
pub(crate) fn compute_bounds(values: &MixedMatrix, features: &mut [Feature]) {
    let add = |bounds: Bounds, _, value| bounds.merge(Bounds::from_value(value));
    let mut all_bounds = vec![Bounds::EMPTY; features.len()];
    let numeric_bounds = fold_columns(
        values,
        ColumnSubset::Numeric,
        Bounds::EMPTY,
        add,
        Bounds::merge,
    );
    for (&feature, bounds) in values.layout().numeric_features.iter().zip(numeric_bounds) {
        all_bounds[feature] = bounds;
    }
    for (feature, value) in values.list_one_hot_values() {
        all_bounds[feature] = add(all_bounds[feature], feature, value);
    }
    for (feature, bounds) in features.iter_mut().zip(all_bounds) {
        let bounds = if bounds.min <= bounds.max {
            bounds
        } else {
            Bounds::UNIT
        };
        feature.min = bounds.min;
        feature.max = bounds.max;
        feature.is_binary = bounds.is_binary;
    }
}

/// Returns a power of two that keeps the feature's squares from overflowing or underflowing.
fn compute_prescale(feature: &Feature) -> f64 {
    match feature.min.abs().max(feature.max.abs()) {
        magnitude if magnitude > limits::MAX_MAGNITUDE => 2f64.powi(-PRESCALE_EXPONENT),
        magnitude if magnitude > 0.0 && magnitude < 1.0 / limits::MAX_MAGNITUDE => {
            2f64.powi(PRESCALE_EXPONENT)
        }
        _ => 1.0,
    }
}

#[derive(Clone, Copy, Default)]
struct SumAndCount {
    sum: f64,
    count: f64,
}

impl SumAndCount {
    #[inline]
    fn merge(self, other: Self) -> Self {
        Self {
            sum: self.sum + other.sum,
            count: self.count + other.count,
        }
    }
}

/// Returns each column's mean of `term(column, prescaled value)`. Missing values are ignored.
fn compute_column_means(
    values: &MixedMatrix,
    features: &[Feature],
    term: impl Fn(usize, f64) -> f64 + Sync,
) -> Vec<f64> {
    let prescales: Vec<f64> = features.iter().map(compute_prescale).collect();
    let add = |total: SumAndCount, column: usize, value: f64| {
        if value.is_nan() {
            return total;
        }
        total.merge(SumAndCount {
            sum: term(column, value * prescales[column]),
            count: 1.0,
        })
    };
    let totals = fold_columns(
        values,
        ColumnSubset::All,
        SumAndCount::default(),
        add,
        SumAndCount::merge,
    );
    totals
        .into_iter()
        .map(|total| total.sum / total.count.max(1.0))
        .collect()
}

/// Sets each feature's imputed value to its mean. The bounds must already be set.
pub(crate) fn set_imputed_means(values: &MixedMatrix, features: &mut [Feature]) {
    let means = compute_column_means(values, features, |_, value| value);
    for (feature, mean) in features.iter_mut().zip(means) {
        feature.imputed_value =
            Some((mean / compute_prescale(feature)).clamp(feature.min, feature.max));
    }
}

/// Sets each feature's scale, and clears its clipping and weight. The bounds must already be set.
pub(super) fn fit_base_scales(
    values: &MixedMatrix,
    features: &mut [Feature],
    scaling: Scaling,
) -> Result<()> {
    let mut means = Vec::new();
    let mut variances = Vec::new();
    match scaling {
        Scaling::Standard => {
            means = compute_column_means(values, features, |_, value| value);
            variances = compute_column_means(values, features, |column, value| {
                (value - means[column]).powi(2)
            });
        }
        Scaling::None => check_unscaled_magnitudes(features)?,
        Scaling::Auto | Scaling::Range | Scaling::RangeOrBits => {}
    }
    for (column, feature) in features.iter_mut().enumerate() {
        feature.clip_range = None;
        feature.valid_range = None;
        feature.weight_reason = None;
        let prescale = compute_prescale(feature);
        let low = feature.min * prescale;
        let high = feature.max * prescale;
        feature.scale = match scaling {
            Scaling::None => Scale::IDENTITY,
            Scaling::RangeOrBits if feature.is_binary => Scale::IDENTITY,
            _ if low == high => Scale {
                offset: feature.min,
                ..Scale::IDENTITY
            },
            Scaling::Standard if variances[column] > 0.0 => Scale {
                prescale,
                offset: means[column],
                divisor: variances[column].sqrt(),
                log_offset: None,
            },
            _ => Scale {
                prescale,
                offset: low,
                divisor: high - low,
                log_offset: None,
            },
        };
    }
    Ok(())
}

/// Returns an error if unscaled squared distances would overflow, or would all underflow to zero.
fn check_unscaled_magnitudes(features: &[Feature]) -> Result<(), ColumnError> {
    let all_tiny = features
        .iter()
        .all(|feature| feature.max - feature.min < 1.0 / limits::MAX_MAGNITUDE);
    for feature in features {
        let extreme = if compute_prescale(feature) < 1.0 {
            Extreme::Large
        } else if all_tiny && feature.min < feature.max {
            Extreme::Small
        } else {
            continue;
        };
        return Err(ColumnError::Unscalable {
            feature: feature.name.clone(),
            extreme,
        });
    }
    Ok(())
}

/// Whether any feature is scaled.
pub(crate) fn has_scaled_feature(features: &[Feature]) -> bool {
    features
        .iter()
        .any(|feature| feature.scale != Scale::IDENTITY)
}

fn collect_scales(features: &[Feature]) -> Vec<Scale> {
    features.iter().map(|feature| feature.scale).collect()
}

/// Scales `values` in place.
pub(crate) fn scale_values(values: &mut MixedMatrix, features: &[Feature]) {
    let scales = collect_scales(features);
    values.transform_values(|feature, value| scales[feature].apply(value));
}

/// As `Cow::to_mut`, but a copy that does not fit in memory is an error.
pub(crate) fn try_to_mut<'a>(values: &'a mut Cow<MixedMatrix>) -> Result<&'a mut MixedMatrix> {
    if let Cow::Borrowed(shared) = values {
        *values = Cow::Owned(shared.try_clone()?);
    }
    Ok(values.to_mut())
}

/// Converts `values` back to original units. Binary features are rounded to exactly 0 and 1.
pub(crate) fn unscale_values(values: &mut MixedMatrix, features: &[Feature]) {
    values.transform_values(|index, value| {
        let unscaled = features[index].scale.invert(value);
        if features[index].is_binary {
            unscaled.round()
        } else {
            unscaled
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::test_support::{assert_close, create_column};

    fn scale_column(values: &[f64], scaling: Scaling) -> Vec<f64> {
        let mut values = MixedMatrix::from(create_column(values));
        let mut features = [Feature::unscaled("x".into())];
        compute_bounds(&values, &mut features);
        fit_base_scales(&values, &mut features, scaling).unwrap();
        scale_values(&mut values, &features);
        values.numbers().values().to_vec()
    }

    #[test]
    fn min_max_scaling_maps_the_range_to_the_unit_interval() {
        // (x − 2) / (10 − 2).
        assert_close(
            &scale_column(&[2.0, 4.0, f64::NAN, 10.0], Scaling::Range),
            &[0.0, 0.25, f64::NAN, 1.0],
        );
    }

    #[test]
    fn standardisation_uses_the_population_standard_deviation() {
        // The mean is 10, and the variance is (7² + 1² + 1² + 7²) / 4 = 5².
        assert_close(
            &scale_column(&[3.0, 9.0, f64::NAN, 11.0, 17.0], Scaling::Standard),
            &[-1.4, -0.2, f64::NAN, 0.2, 1.4],
        );
    }

    #[test]
    fn constant_and_extreme_columns_scale_to_finite_values() {
        assert_eq!(scale_column(&[7.0, 7.0], Scaling::Standard), [0.0, 0.0]);
        // The squares of these magnitudes overflow and underflow.
        for magnitude in [1e300, 1e-300] {
            let values = [-magnitude, magnitude];
            assert_close(&scale_column(&values, Scaling::Standard), &[-1.0, 1.0]);
        }
    }
}
