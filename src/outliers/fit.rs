//! Fits the outlier model, a trimmed Gaussian mixture, to a sample, so that outliers do not
//! influence it.

use std::borrow::Cow;

use super::component::{PrecisionComponent, Residuals};
use super::outlier_model::{MIN_RAW_THRESHOLD, OutlierModel};
use crate::cluster::fit_trimmed_mixture;
use crate::dataset::RawValues;
use crate::numeric::{Matrix, SortedSample, has_missing, random};
use crate::parallel::Parallel;
use crate::preprocess::{Feature, find_incomplete_regions, fit_robust_scale, mark_rows_outside};
use crate::{Result, Watch};

/// The sample has about this many values, within `MIN_SAMPLE_ROWS` and `MAX_SAMPLE_ROWS` rows.
const SAMPLE_VALUE_BUDGET: usize = 120_000;
const MIN_SAMPLE_ROWS: usize = 300;
const MAX_SAMPLE_ROWS: usize = 3000;
/// The ridge added to each scaled feature's variance, which bounds how tight a correlation can be.
const MIN_VARIANCE: f64 = 1e-3;
/// Only complete rows are used if there are at least this many, and at least the sample size
/// divided by `MIN_COMPLETE_DIVISOR`.
const MIN_COMPLETE_ROWS: usize = 30;
const MIN_COMPLETE_DIVISOR: usize = 3;
/// A value is common if its count is at least the sample size divided by this, and at least
/// `MIN_COMMON_COUNT`.
const COMMON_VALUE_DIVISOR: usize = 10;
const MIN_COMMON_COUNT: usize = 5;
/// The range of m in the outlier threshold q90 + m·(q90 − median). m grows with the row count, as
/// the sample maximum does.
const THRESHOLD_MULTIPLIER_RANGE: [f64; 2] = [1.5, 3.0];

impl OutlierModel {
    /// Fits robust feature scales, the mixture and the outlier threshold to a sample of `rows`.
    pub(super) fn fit(mut features: Vec<Feature>, rows: &RawValues, watch: &Watch) -> Result<Self> {
        let feature_count = features.len();
        let sample_size =
            (SAMPLE_VALUE_BUDGET / feature_count).clamp(MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS);
        let sampled = random::sample_indices(rows.len(), sample_size, 0);
        let mut sample = Matrix::zeros(sampled.len(), feature_count);
        for (&point, row) in sampled.iter().zip(sample.rows_mut()) {
            rows.read_row(point, row);
        }
        let fit_scale =
            |(index, feature)| MIN_VARIANCE + fit_robust_scale(feature, sample.column(index));
        let min_variances: Vec<f64> = features.iter_mut().enumerate().par_map(fit_scale);
        let find_common = |(index, feature): (usize, &Feature)| {
            let value_counts = if feature.is_binary {
                Vec::new()
            } else {
                SortedSample::from_values(sample.column(index))
                    .map_or(Vec::new(), |values| values.count_values())
            };
            let min_count = MIN_COMMON_COUNT.max(sample.len() / COMMON_VALUE_DIVISOR);
            value_counts
                .into_iter()
                .filter(move |entry| entry.count >= min_count)
                .map(move |entry| (index, entry.value))
                .collect::<Vec<_>>()
        };
        let common_values = features.iter().enumerate().par_map(find_common).concat();
        let mut model = Self {
            features,
            common_values,
            components: Vec::new(),
            threshold: MIN_RAW_THRESHOLD,
        };
        sample.rows_mut().for_each(|row| model.scale_row(row));

        let blocks = fit_trimmed_mixture(&select_complete_rows(&sample), &min_variances, watch)?;
        model.components = (0..blocks[0].len())
            .map(|index| PrecisionComponent::from_blocks(&blocks, index))
            .collect();

        let scores = sample
            .values()
            .chunks(feature_count)
            .par_map_init(Residuals::default, |residuals, row| {
                model.compute_raw_score(row, 0.0, residuals)
            });
        model.threshold = compute_threshold(&scores, rows.len());
        let inliers = (0..)
            .zip(&scores)
            .filter(|(_, score)| **score <= model.threshold);
        let inliers = Vec::from_iter(inliers.map(|(row, _)| row));
        sample.retain_rows(&inliers);
        for (feature, (low, high)) in model.features.iter_mut().zip(sample.column_bounds()) {
            if low <= high {
                feature.min = feature.scale.invert(low);
                feature.max = feature.scale.invert(high);
            }
        }
        Ok(model)
    }
}

/// Returns the rows without missing values or, if those are too few, all rows with the median
/// imputed.
fn select_complete_rows(sample: &Matrix) -> Cow<'_, Matrix> {
    if !has_missing(sample.values()) {
        return Cow::Borrowed(sample);
    }
    let regions = find_incomplete_regions(sample);
    let kept = sample.rows().zip(mark_rows_outside(&regions, sample.len()));
    let kept =
        kept.filter_map(|(row, is_outside)| (is_outside && !has_missing(row)).then_some(row));
    let mut complete = Matrix::from_rows(sample.width(), kept);
    // If a cluster that lacks a feature were dropped, all its rows would be outliers. Its missing
    // values are imputed by cycling through its observed ones, or else with the median.
    for region in regions {
        let mut members = sample.select_rows(&region.rows);
        for feature in 0..members.width() {
            let observed = Vec::from_iter(members.column(feature).filter(|value| !value.is_nan()));
            let mut observed_cycle = observed.into_iter().cycle();
            for row in members.rows_mut().filter(|row| row[feature].is_nan()) {
                row[feature] = observed_cycle.next().unwrap_or(0.0);
            }
        }
        members.rows().for_each(|row| complete.push(row));
    }
    if complete.len() >= MIN_COMPLETE_ROWS.max(sample.len() / MIN_COMPLETE_DIVISOR) {
        return Cow::Owned(complete);
    }
    let mut imputed = sample.clone();
    imputed
        .values_mut()
        .iter_mut()
        .filter(|value| value.is_nan())
        .for_each(|value| *value = 0.0);
    Cow::Owned(imputed)
}

/// Returns the raw score above which a row is an outlier, from the `scores` of a sample of
/// `row_count` rows.
fn compute_threshold(scores: &[f64], row_count: usize) -> f64 {
    let Some(scores) = SortedSample::from_values(scores.iter().copied()) else {
        return MIN_RAW_THRESHOLD;
    };
    let [median, percentile_90] = [0.5, 0.9].map(|fraction| scores.quantile(fraction));
    // In an exponential tail, each unit of the multiplier divides the exceedance probability by 5.
    let multiplier = (row_count as f64 / 10.0)
        .log(5.0)
        .clamp(THRESHOLD_MULTIPLIER_RANGE[0], THRESHOLD_MULTIPLIER_RANGE[1]);
    (percentile_90 + multiplier * (percentile_90 - median)).max(MIN_RAW_THRESHOLD)
}
