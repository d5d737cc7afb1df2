//! A histogram test for multimodality in one column.

use super::tails;
use super::tails::INNER_FENCE_SPANS;
use crate::numeric::{DensityDip, RngStream, SortedSample, random};

/// The histogram resolutions that are tried, to detect both few and many modes.
const BIN_COUNTS: [usize; 4] = [6, 12, 24, 48];
/// The minimum depth of a dip, in Poisson standard errors. Chance seldom reaches it at these bin
/// counts.
const MIN_DIP_Z_SCORE: f64 = 4.0;
/// A dip's count must be below this fraction of the lower peak's, which rejects shallow dips in
/// large tables.
const MAX_DIP_DENSITY_RATIO: f64 = 0.6;

/// Whether a histogram of `values`, jittered to undo rounding, has a significant dip between two
/// peaks.
pub(super) fn is_multimodal(values: &SortedSample) -> bool {
    let rounding = values.estimate_rounding();
    let mut rng = random::create_rng(0, RngStream::Search);
    let jittered_values = values
        .values()
        .iter()
        .map(|&value| value + rounding.sample_error(value, &mut rng));
    let Some(mut jittered) = SortedSample::from_values(jittered_values) else {
        return false;
    };
    if let Some(log_offset) = tails::find_log_offset_if_skewed(values) {
        jittered = tails::log_transform(&jittered, log_offset);
    }
    let Some([low, high]) =
        tails::find_inlier_range(&jittered, INNER_FENCE_SPANS).map(|inliers| inliers.extremes)
    else {
        return false;
    };
    BIN_COUNTS.into_iter().any(|bin_count| {
        // Bins overlap by half, so that a dip on a bin edge is not missed.
        let edge = |half_bin: usize| low + (high - low) * half_bin as f64 / (2 * bin_count) as f64;
        let counts: Vec<usize> = (0..2 * bin_count - 1)
            .map(|half_bin| jittered.count_between(edge(half_bin), edge(half_bin + 2)))
            .collect();
        let dip = DensityDip::find_deepest(&counts, 0..counts.len());
        dip.depth > MIN_DIP_Z_SCORE && dip.density_ratio < MAX_DIP_DENSITY_RATIO
    })
}
