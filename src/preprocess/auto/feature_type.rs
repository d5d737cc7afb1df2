//! Classifies features as continuous or categorical (which includes binary features and numeric
//! codes).

use super::multimodality::is_multimodal;
use crate::numeric::{Matrix, SortedSample};
use crate::parallel::Parallel;
use crate::preprocess::feature::{Feature, FeatureEncoding, WeightReason};

/// Automatic preprocessing needs this many rows. With fewer, skewness and extreme values cannot be
/// told from sampling noise, and the table may be an exercise that is checked by hand.
pub(super) const MIN_ROWS_FOR_AUTO: usize = 30;
/// A column with at most this many distinct values is categorical. Rating scales have five or more.
const MAX_DISCRETE_LEVELS: usize = 4;
/// A column whose mode covers more than this fraction of the rows is effectively binary.
const MAX_MODE_FRACTION: f64 = 0.8;
/// A table is categorical if it has at least this many other columns per continuous one.
const MIN_CATEGORICAL_RATIO: usize = 3;
/// With this many multimodal continuous features, the continuous features dominate regardless of
/// the number of categorical columns.
const MIN_MULTIMODAL_FEATURES: usize = 2;

/// Whether `values` have enough distinct levels and no dominant mode. NaN is ignored.
pub(super) fn is_continuous(values: impl IntoIterator<Item = f64>) -> bool {
    let mut values: Vec<f64> = values.into_iter().filter(|value| !value.is_nan()).collect();
    let mut levels = Vec::new();
    let has_many_levels = values.iter().any(|value| {
        if !levels.contains(value) {
            levels.push(*value);
        }
        levels.len() > MAX_DISCRETE_LEVELS
    });
    if !has_many_levels && !is_partial_five_point_scale(levels) {
        return false;
    }
    // A value in a majority of the rows is also the median, which is faster to find than the mode.
    let count = values.len();
    let median = *values.select_nth_unstable_by(count / 2, f64::total_cmp).1;
    values.iter().filter(|value| **value == median).count() as f64
        <= MAX_MODE_FRACTION * count as f64
}

/// Whether `values` are four levels of an evenly spaced five-point scale with one inner level
/// unused, as in 1, 2, 4, 5. Four consecutive levels do not qualify, because they cannot be
/// distinguished from the codes of four categories.
fn is_partial_five_point_scale(mut values: Vec<f64>) -> bool {
    values.sort_by(f64::total_cmp);
    let [min, second, third, max] = values[..] else {
        return false;
    };
    // The values may already be scaled, so allow for rounding error.
    let is_on_scale = |value: f64| {
        let steps = 4.0 * (value - min) / (max - min);
        (steps - steps.round()).abs() < f64::EPSILON.sqrt()
    };
    is_on_scale(second) && is_on_scale(third)
}

pub(super) fn is_mostly_categorical(continuous_count: usize, column_count: usize) -> bool {
    column_count - continuous_count >= MIN_CATEGORICAL_RATIO * continuous_count
}

/// Returns the indices of the continuous features, or `None` if the table is mostly categorical.
pub(crate) fn find_dominant_continuous_features(
    rows: &Matrix,
    features: &[Feature],
) -> Option<Vec<usize>> {
    let continuous = find_continuous_features(rows, features);
    should_continuous_dominate(&continuous, rows, features).then_some(continuous)
}

/// Returns the indices of the continuous features, in ascending order.
pub(super) fn find_continuous_features(rows: &Matrix, features: &[Feature]) -> Vec<usize> {
    let is_continuous_feature = |&index: &usize| {
        features[index].encoding == FeatureEncoding::Number && is_continuous(rows.column(index))
    };
    let indices =
        (0..features.len()).par_map(|index| is_continuous_feature(&index).then_some(index));
    indices.into_iter().flatten().collect()
}

/// Whether the `continuous` features should dominate distances: the table is not categorical, or
/// enough of them are multimodal.
pub(super) fn should_continuous_dominate(
    continuous: &[usize],
    rows: &Matrix,
    features: &[Feature],
) -> bool {
    let is_multimodal_feature = |index: usize| {
        SortedSample::from_values(rows.column(index)).is_some_and(|values| is_multimodal(&values))
    };
    let multimodal = continuous
        .iter()
        .filter(|&&index| is_multimodal_feature(index));
    let has_enough_multimodal =
        || multimodal.take(MIN_MULTIMODAL_FEATURES).count() == MIN_MULTIMODAL_FEATURES;
    !is_categorical_table(continuous.len(), features) || has_enough_multimodal()
}

/// Whether categorical columns outnumber the continuous ones by [`MIN_CATEGORICAL_RATIO`], and none
/// has been down-weighted.
pub(crate) fn is_categorical_table(continuous_count: usize, features: &[Feature]) -> bool {
    let column_count = features.chunk_by(Feature::has_same_column).count();
    let is_down_weighted =
        |feature: &Feature| feature.weight_reason == Some(WeightReason::Category);
    is_mostly_categorical(continuous_count, column_count) && !features.iter().any(is_down_weighted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn continuous_feature_has_five_levels_and_no_dominant_mode() {
        assert!(is_continuous([1.0, 2.0, 3.0, 4.0, 5.0]));
        assert!(!is_continuous([1.0, 2.0, 3.0, f64::NAN]));
        // The mode covers 16 / 20 = 80% of the rows, and then 17 / 21 = 81%.
        let append_zeros = |count| [vec![1.0, 2.0, 3.0, 4.0], vec![0.0; count]].concat();
        assert!(is_continuous(append_zeros(16)));
        assert!(!is_continuous(append_zeros(17)));
    }

    #[test]
    fn four_levels_are_continuous_only_if_they_span_a_five_point_scale() {
        assert!(is_continuous([1.0, 2.0, 4.0, 5.0]));
        assert!(is_continuous([0.1, 0.3, 0.4, 0.5]));
        // These inner levels are at thirds of the range, not at quarters.
        assert!(!is_continuous([1.0, 2.0, 3.0, 4.0]));
    }
}
