//! Scales and fences that are robust to a few extreme values.

use super::feature_type::MIN_ROWS_FOR_AUTO;
use super::tails;
use super::tails::OUTER_FENCE_SPANS;
use crate::numeric::SortedSample;
use crate::preprocess::feature::{Feature, Scale};

/// If most rows share one value, the other values must not all score as outliers, so the noise's
/// standard deviation is taken to be at least this fraction of the span.
const SPARSE_NOISE_FRACTION: f64 = 0.2;
/// With fewer values than this, none is treated as extreme.
const MIN_VALUES_FOR_FENCES: usize = 10;

/// Returns the outer fences. A value outside them is treated as a data error, since it would
/// dominate any mean.
pub(crate) fn compute_outer_fences(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    let values = SortedSample::from_values(values)
        .filter(|values| values.values().len() >= MIN_VALUES_FOR_FENCES)?;
    Some(tails::find_inlier_range(&values, OUTER_FENCE_SPANS)?.fences)
}

/// Sets the scale of `feature` so that `values` have median 0 and winsorised variance 1, after a
/// log transform if they are skewed. Returns the variance on that scale that is due to rounding and
/// to a dominant value. If `values` are empty or constant, keeps the scale and returns 1.
pub(crate) fn fit_robust_scale(feature: &mut Feature, values: impl Iterator<Item = f64>) -> f64 {
    feature.clip_range = None;
    feature.valid_range = None;
    feature.weight_reason = None;
    let Some(raw) = SortedSample::from_values(values) else {
        return 1.0;
    };
    // A few negative values in a non-negative column are errors, and must not prevent the log
    // transform.
    let lower_bound = if tails::compute_central_range(&raw)[0] >= 0.0 {
        0.0
    } else {
        f64::MIN
    };
    let is_skewed = raw.values().len() >= MIN_ROWS_FOR_AUTO
        && tails::find_log_offset_if_skewed(&raw.map_monotonic(|value| value.max(lower_bound)))
            .is_some();
    let log_offset = is_skewed.then(|| tails::compute_log_offset_for_zeros(&raw));
    let values = match log_offset {
        Some(log_offset) => tails::log_transform(&raw, log_offset),
        None => raw,
    };
    let median = values.quantile(0.5);
    let ranges = [
        tails::compute_central_range(&values),
        [values.min(), values.max()],
    ];
    let Some([low, high]) = ranges
        .into_iter()
        .find(|[low, high]| (high - low).is_normal())
    else {
        return 1.0;
    };
    let span = high - low;
    let winsorised = values.map_monotonic(|value| (value.clamp(low, high) - median) / span);
    let standard_deviation = winsorised.variance().sqrt() * span;
    if !standard_deviation.is_normal() {
        return 1.0;
    }
    feature.scale = Scale {
        prescale: 1.0,
        offset: median,
        divisor: standard_deviation,
        log_offset,
    };

    let value_counts = values.count_values();
    let steps = value_counts
        .windows(2)
        .map(|pair| pair[1].value - pair[0].value);
    let step = SortedSample::from_values(steps).map_or(0.0, |steps| steps.quantile(0.5).min(span));
    let is_sparse = value_counts
        .iter()
        .any(|entry| 2 * entry.count > values.values().len());
    let noise = if is_sparse {
        SPARSE_NOISE_FRACTION * span
    } else {
        0.0
    };
    // Uniform rounding error has variance step² / 12.
    (step / standard_deviation).powi(2) / 12.0 + (noise / standard_deviation).powi(2)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::test_support::assert_close;

    #[test]
    fn robust_scale_uses_the_median_and_the_winsorised_variance() {
        let mut feature = Feature::unscaled("x".into());
        let noise_variance =
            fit_robust_scale(&mut feature, [1.0, 2.0, 3.0, 4.0, 1000.0].into_iter());
        // The winsorised values are 2, 2, 3, 4 and 4, with variance 4/5.
        assert_close(
            &[feature.scale.offset, feature.scale.divisor],
            &[3.0, f64::sqrt(0.8)],
        );
        // The median step is 1, so the rounding variance is 1/12 before scaling.
        assert_close(&[noise_variance], &[1.0 / 12.0 / 0.8]);
    }

    #[test]
    fn outer_fences_are_three_spans_beyond_the_central_range() {
        // The central range is [2, 98], so three spans are 3 · 96 = 288.
        assert_eq!(
            compute_outer_fences((0..=100).map(f64::from)),
            Some([2.0 - 288.0, 98.0 + 288.0])
        );
        // Nine values are too few.
        assert_eq!(compute_outer_fences((1..=9).map(f64::from)), None);
    }
}
