//! The tails of a column's distribution: skewness, log transforms and fences for extreme values.

use crate::numeric::SortedSample;
use crate::preprocess::feature::signed_log;

/// The central range excludes this fraction of the values at each end. Its width, the span, is the
/// unit of the fences.
const TAIL_FRACTION: f64 = 0.02;
/// The inner fence, in spans beyond the central range. Normal data does not reach it, so values
/// beyond it are clipped.
pub(super) const INNER_FENCE_SPANS: f64 = 1.0;
/// The outer fence, in spans. Even heavy tails do not reach it, so values beyond it are data
/// errors.
pub(super) const OUTER_FENCE_SPANS: f64 = 3.0;
/// At least this many values close together beyond a fence are a cluster, not errors.
const MIN_REMOTE_CLUSTER_SIZE: usize = 5;
/// The skewness above which a log transform is tried. Normal data has 0, and monetary amounts have
/// far more.
const MIN_SKEWNESS_FOR_LOG: f64 = 0.9;
/// A log transform is used only if it leaves less than this fraction of the skewness.
const MAX_RESIDUAL_SKEWNESS_FRACTION: f64 = 0.6;
/// In a column with zeros, the log offset is this quantile of the non-zero magnitudes.
const LOG_OFFSET_QUANTILE: f64 = 0.05;
/// In a positive column, the log offset is the minimum divided by this.
const LOG_OFFSET_DIVISOR: f64 = 10.0;

/// Returns c in ln(1 + x / c), the magnitude below which [`signed_log`] is nearly linear.
pub(super) fn compute_log_offset(values: &SortedSample) -> f64 {
    if values.min() > 0.0 {
        (values.min() / LOG_OFFSET_DIVISOR).max(f64::MIN_POSITIVE)
    } else {
        compute_log_offset_for_zeros(values)
    }
}

/// Returns a log offset that maps zeros close to the smallest non-zero values.
pub(super) fn compute_log_offset_for_zeros(values: &SortedSample) -> f64 {
    let magnitudes = values.values().iter().map(|value| value.abs());
    SortedSample::from_values(magnitudes.filter(|magnitude| *magnitude > 0.0))
        .map_or(1.0, |magnitudes| magnitudes.quantile(LOG_OFFSET_QUANTILE))
        .max(f64::MIN_POSITIVE)
}

/// Returns the log offset if `values` are non-negative and right-skewed, and a log transform
/// removes enough of the skewness.
pub(super) fn find_log_offset_if_skewed(values: &SortedSample) -> Option<f64> {
    // Ignore values outside the outer fences, since one typing error would make any column skewed.
    let [low, high] = compute_fences(values, OUTER_FENCE_SPANS)?;
    let inliers = values.values().iter().copied();
    let inliers = inliers.filter(|value| (low..=high).contains(value));
    if inliers.clone().next()? < 0.0 {
        return None;
    }
    let inliers = SortedSample::from_values(inliers)?;
    let skewness = inliers.skewness();
    let log_offset = (skewness > MIN_SKEWNESS_FOR_LOG).then(|| compute_log_offset(&inliers))?;
    (log_transform(&inliers, log_offset).skewness().abs()
        < MAX_RESIDUAL_SKEWNESS_FRACTION * skewness)
        .then_some(log_offset)
}

pub(super) fn log_transform(values: &SortedSample, log_offset: f64) -> SortedSample {
    values.map_monotonic(|value| signed_log(value, log_offset))
}

/// Returns the 2nd and 98th percentiles.
pub(super) fn compute_central_range(values: &SortedSample) -> [f64; 2] {
    // Exclude at least one value at each end, even in a short column.
    let tail = TAIL_FRACTION
        .max(1.0 / values.values().len() as f64)
        .min(0.5);
    [tail, 1.0 - tail].map(|probability| values.quantile(probability))
}

/// Returns the width of the central range.
pub(super) fn compute_span(values: &SortedSample) -> f64 {
    let [low, high] = compute_central_range(values);
    high - low
}

/// Returns the central range widened by `spans` times its width at each end, or `None` if that
/// width is 0.
fn compute_fences(values: &SortedSample, spans: f64) -> Option<[f64; 2]> {
    let [low, high] = compute_central_range(values);
    let margin = spans * (high - low);
    (margin > 0.0).then_some([low - margin, high + margin])
}

/// The part of a column that lies inside a pair of fences.
pub(super) struct InlierRange {
    /// The fences, widened to include any remote cluster.
    pub fences: [f64; 2],
    /// The minimum and maximum inside `fences`.
    pub extremes: [f64; 2],
    /// The minimum and maximum inside the fences before they were widened.
    pub bulk_extremes: [f64; 2],
}

/// Places fences `spans` times the width of the central range beyond each end of it, and widens
/// them to include a compact remote cluster. Returns `None` if that width is 0.
pub(super) fn find_inlier_range(values: &SortedSample, spans: f64) -> Option<InlierRange> {
    let [low, high] = compute_fences(values, spans)?;
    let span = (high - low) / (1.0 + 2.0 * spans);
    let sorted = values.values();
    let (below, rest) = sorted.split_at(sorted.partition_point(|value| *value < low));
    let (inside, above) = rest.split_at(rest.partition_point(|value| *value <= high));
    let bulk_extremes = [*inside.first()?, *inside.last()?];
    // A tail continues from the bulk, whereas a cluster's distance from the bulk is at least its
    // own width.
    let find_remote_cluster = |remote: &[f64]| {
        let [min, .., max] = *remote else { return None };
        let distance = (min - bulk_extremes[1]).max(bulk_extremes[0] - max);
        let is_compact = min < max && max - min <= span.min(distance);
        (remote.len() >= MIN_REMOTE_CLUSTER_SIZE && is_compact).then_some([min, max])
    };
    let min = find_remote_cluster(below).map_or(bulk_extremes[0], |[min, _]| min);
    let max = find_remote_cluster(above).map_or(bulk_extremes[1], |[_, max]| max);
    Some(InlierRange {
        fences: [
            if min < low { min - span } else { low },
            if max > high { max + span } else { high },
        ],
        extremes: [min, max],
        bulk_extremes,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_sample(values: impl Iterator<Item = i32>) -> SortedSample {
        SortedSample::from_values(values.map(f64::from)).unwrap()
    }

    #[test]
    fn log_transform_is_selected_only_for_non_negative_skewed_values() {
        // The logarithms of 1, 2, 4, …, 512 are evenly spaced. The offset is the minimum over 10.
        let powers = (0..10).map(|exponent| 1 << exponent);
        assert_eq!(
            find_log_offset_if_skewed(&create_sample(powers.clone())),
            Some(0.1)
        );
        assert_eq!(
            find_log_offset_if_skewed(&create_sample(powers.chain([-1]))),
            None
        );
        // Without the outlier, the skewness is 0.
        assert_eq!(
            find_log_offset_if_skewed(&create_sample((1..=100).chain([9999]))),
            None
        );
    }

    #[test]
    fn five_close_values_beyond_a_fence_are_kept_as_a_cluster() {
        let find_range =
            |values| find_inlier_range(&create_sample(values), INNER_FENCE_SPANS).unwrap();
        // Of 501 values, the 2nd and 98th percentiles are 10 and 490, so the span is 480.
        let four_remote = find_range((0..497).chain(2000..2004));
        assert_eq!(four_remote.fences, [10.0 - 480.0, 490.0 + 480.0]);
        assert_eq!(four_remote.extremes, [0.0, 496.0]);
        let five_remote = find_range((0..496).chain(2000..2005));
        assert_eq!(five_remote.fences, [10.0 - 480.0, 2004.0 + 480.0]);
        assert_eq!(five_remote.extremes, [0.0, 2004.0]);
    }
}
