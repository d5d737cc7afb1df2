//! The effect size of each feature in each cluster. Effect sizes are computed from preprocessed
//! values, excluding extreme ones. The reported means and quartiles are those of the raw values.

use std::ops::Range;

use serde::Serialize;

use super::statistics::{Statistics, StatisticsTable};
use crate::numeric::{Matrix, MixedMatrix};
use crate::parallel::Parallel;
use crate::preprocess::{Feature, WeightReason, compute_outer_fences};

/// The smallest effect size that is reported, in standard deviations.
const MIN_EFFECT_SIZE: f64 = 0.5;
/// A down-weighted categorical feature contributed little to the clustering, so its effect is
/// multiplied by this for ranking.
const CATEGORICAL_RANK_WEIGHT: f64 = 0.5;
/// A cluster's description is one sentence, which has room for this many features.
const MAX_REPORTED_EFFECTS: usize = 3;
/// Rows are accumulated in at most this many chunks, regardless of the thread count, so that
/// results are bit-identical.
const MAX_CHUNKS: usize = 16;
/// Each chunk has its own accumulators, so it needs enough rows to justify them.
const MIN_CHUNK_ROWS_PER_CLUSTER: usize = 100;

/// A feature in which a cluster differs from the others.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[doc(alias("feature_effect", "effect_size"))]
pub struct Trait {
    /// The feature's name.
    pub feature: String,
    /// Its index among the features.
    #[serde(skip)]
    pub index: usize,
    /// Its arithmetic mean in the cluster, in the rows' own units.
    pub mean: f64,
    /// Its arithmetic mean in all other rows.
    pub others: f64,
    /// The difference of the means after preprocessing, in standard deviations of the feature.
    pub effect: f64,
}

/// A summary of one feature in one cluster, in the rows' own units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("feature_summary"))]
pub struct Spread {
    /// Its arithmetic mean.
    pub mean: f64,
    /// Its first and third quartiles.
    pub range: [f64; 2],
    /// The z-score of its mean after preprocessing, relative to all rows.
    pub height: f64,
}

/// The count, sum and sum of squares of offsets from a feature's origin.
#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    sum: f64,
    sum_of_squares: f64,
}

impl Moments {
    /// Returns the moments of `count` values that all equal `offset`.
    #[inline]
    fn from_repeated(offset: f64, count: f64) -> Self {
        Self {
            count,
            sum: offset * count,
            sum_of_squares: offset * offset * count,
        }
    }

    /// Adds `other` if `sign` is 1, and subtracts it if `sign` is −1.
    #[inline]
    fn add_signed(self, other: Self, sign: f64) -> Self {
        Self {
            count: self.count + sign * other.count,
            sum: self.sum + sign * other.sum,
            sum_of_squares: self.sum_of_squares + sign * other.sum_of_squares,
        }
    }

    fn mean(self) -> f64 {
        self.sum / self.count
    }

    fn standard_deviation(self) -> f64 {
        (self.sum_of_squares / self.count - self.mean().powi(2))
            .max(0.0)
            .sqrt()
    }
}

/// The moments of the inlying values, and those of the extreme values.
#[derive(Clone, Copy, Default)]
struct SplitMoments([Moments; 2]);

impl SplitMoments {
    /// Adds `count` copies of `value`, unless it is missing.
    #[inline]
    fn add(
        &mut self,
        value: f64,
        count: f64,
        AccumulationParams {
            origin,
            inlier_range,
        }: AccumulationParams,
    ) {
        if !value.is_nan() {
            let part = &mut self.0[usize::from(value < inlier_range[0] || value > inlier_range[1])];
            *part = part.add_signed(Moments::from_repeated(value - origin, count), 1.0);
        }
    }

    fn add_signed(self, other: Self, sign: f64) -> Self {
        Self([0, 1].map(|part| self.0[part].add_signed(other.0[part], sign)))
    }

    /// Returns the moments of the inlying values, unless the extreme values outnumber them.
    fn dominant(self) -> Moments {
        let [inliers, extremes] = self.0;
        if extremes.count > inliers.count {
            extremes
        } else {
            inliers
        }
    }
}

/// How one feature's moments are accumulated.
#[derive(Clone, Copy)]
struct AccumulationParams {
    /// Subtracted from each value, to avoid cancellation in the variance.
    origin: f64,
    inlier_range: [f64; 2],
}

impl AccumulationParams {
    /// Takes the outer fences of column `index` as the inlier range, and its first inlier as the
    /// origin. A binary feature's range is unbounded.
    fn from_sample(feature: &Feature, sample: &Matrix, index: usize) -> Self {
        let fences = (!feature.is_binary).then(|| compute_outer_fences(sample.column(index)));
        let [low, high] = fences.flatten().unwrap_or([f64::MIN, f64::MAX]);
        let mut values = sample.column(index);
        Self {
            origin: values
                .find(|value| (low..=high).contains(value))
                .unwrap_or(0.0),
            inlier_range: [low, high],
        }
    }
}

/// Returns the moments of each cluster and feature over `row_range`. One-hot columns must have no
/// missing values there.
fn accumulate_moments(
    rows: &MixedMatrix,
    row_range: Range<usize>,
    labels: &[u32],
    cluster_count: usize,
    params: &[AccumulationParams],
) -> Vec<SplitMoments> {
    let layout = rows.layout();
    let feature_count = rows.feature_count();
    let mut moments = vec![SplitMoments::default(); cluster_count * feature_count];
    let mut on_counts = vec![0u32; cluster_count * feature_count];
    let mut sizes = vec![0; cluster_count];
    for row in row_range.filter(|&row| (labels[row] as usize) < cluster_count) {
        let cluster = labels[row] as usize;
        sizes[cluster] += 1;
        let cluster_moments = &mut moments[cluster * feature_count..][..feature_count];
        for (&index, &value) in layout
            .numeric_features
            .iter()
            .zip(rows.get_numbers(row..row + 1))
        {
            cluster_moments[index].add(value, 1.0, params[index]);
        }
        let cluster_counts = &mut on_counts[cluster * feature_count..][..feature_count];
        for &code in rows.get_codes(row..row + 1) {
            if let Some(count) = cluster_counts.get_mut(code as usize) {
                *count += 1;
            }
        }
    }
    for (cluster, size) in sizes.into_iter().enumerate() {
        for index in layout.one_hot_features() {
            let slot = cluster * feature_count + index;
            moments[slot].add(layout.on[index], on_counts[slot].into(), params[index]);
            moments[slot].add(
                layout.off[index],
                (size - on_counts[slot]).into(),
                params[index],
            );
        }
    }
    moments
}

pub(super) struct ClusterComparison<'a> {
    features: &'a [Feature],
    pub statistics: StatisticsTable,
    /// Indexed by cluster, then by feature.
    cluster_moments: Vec<SplitMoments>,
    overall: Vec<SplitMoments>,
}

impl<'a> ClusterComparison<'a> {
    /// `rows` are scaled by the scales of `features`, with NaN for a missing value. `sample` is a
    /// sample of them.
    pub fn new(
        features: &'a [Feature],
        rows: &MixedMatrix,
        sample: &Matrix,
        labels: &[u32],
        cluster_count: usize,
        statistics: StatisticsTable,
    ) -> Self {
        let feature_count = features.len();
        let fit_params = |(index, feature)| AccumulationParams::from_sample(feature, sample, index);
        let params: Vec<AccumulationParams> = features.iter().enumerate().par_map(fit_params);
        let min_chunk_size =
            (MIN_CHUNK_ROWS_PER_CLUSTER * cluster_count).max(rows.rows_per_chunk());
        let chunk_size = rows.len().div_ceil(MAX_CHUNKS).max(min_chunk_size);
        let accumulate_chunk = |first: usize| {
            let row_range = first..rows.len().min(first + chunk_size);
            accumulate_moments(rows, row_range, labels, cluster_count, &params)
        };
        let chunk_starts = (0..rows.len().max(1)).step_by(chunk_size);
        let mut chunks: Vec<Vec<SplitMoments>> = chunk_starts.par_map(accumulate_chunk);
        let mut moments = chunks.remove(0);
        for chunk in chunks {
            for (total, later) in moments.iter_mut().zip(chunk) {
                *total = total.add_signed(later, 1.0);
            }
        }
        let total = |index: usize| {
            let cluster_moments = moments.iter().skip(index).step_by(feature_count);
            cluster_moments.fold(SplitMoments::default(), |all, cluster| {
                all.add_signed(*cluster, 1.0)
            })
        };
        Self {
            features,
            statistics,
            overall: (0..feature_count).map(total).collect(),
            cluster_moments: moments,
        }
    }

    fn get_moments(&self, cluster: usize, index: usize) -> SplitMoments {
        self.cluster_moments[cluster * self.features.len() + index]
    }

    /// Returns the features that distinguish `cluster` most, strongest first and at most one per
    /// column. Each differs by at least `min_standard_errors`.
    pub fn find_top_effects(&self, cluster: usize, min_standard_errors: f64) -> Vec<Trait> {
        let compute_effect = |(index, feature): (usize, &Feature)| {
            let in_cluster = self.get_moments(cluster, index).dominant();
            let others = self.overall[index]
                .add_signed(self.get_moments(cluster, index), -1.0)
                .dominant();
            let effect = (in_cluster.mean() - others.mean())
                / self.overall[index].dominant().standard_deviation();
            let standard_error = (in_cluster.count.recip() + others.count.recip()).sqrt();
            let is_notable = effect.is_finite()
                && effect.abs() >= MIN_EFFECT_SIZE.max(min_standard_errors * standard_error);
            // For a one-hot column, report the category that the cluster has, not those that it
            // lacks.
            let is_absent_category = feature.is_one_hot() && effect < 0.0;
            // Imputation, a log transform or an extreme value can give an effect that the means contradict.
            let [mean, others] = self.statistics.get_means(cluster, index);
            let is_confirmed = (mean - others) * effect.signum() > 0.0;
            (is_notable && is_confirmed && !is_absent_category && feature.min < feature.max).then(
                || Trait {
                    feature: feature.name.clone(),
                    index,
                    mean,
                    others,
                    effect,
                },
            )
        };
        let mut notable: Vec<Trait> = self
            .features
            .iter()
            .enumerate()
            .filter_map(compute_effect)
            .collect();
        let strength =
            |candidate: &Trait| candidate.effect.abs() * self.get_rank_weight(candidate.index);
        notable.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
        let mut effects: Vec<Trait> = Vec::new();
        for candidate in notable {
            let is_same_column = |other: &Trait| {
                self.features[other.index].has_same_column(&self.features[candidate.index])
            };
            if effects.len() < MAX_REPORTED_EFFECTS && !effects.iter().any(is_same_column) {
                effects.push(candidate);
            }
        }
        effects
    }

    /// Returns the ranking weight of feature `index`: `CATEGORICAL_RANK_WEIGHT` for a down-weighted
    /// categorical feature, or else 1.
    fn get_rank_weight(&self, index: usize) -> f64 {
        match self.features[index].weight_reason {
            Some(WeightReason::Category) => CATEGORICAL_RANK_WEIGHT,
            _ => 1.0,
        }
    }

    /// Returns the z-score of the cluster's mean in the feature at `index`, or 0 if it is
    /// undefined.
    fn compute_z_score(&self, cluster: usize, index: usize) -> f64 {
        let all = self.overall[index].dominant();
        let z_score = (self.get_moments(cluster, index).dominant().mean() - all.mean())
            / all.standard_deviation();
        if z_score.is_finite() { z_score } else { 0.0 }
    }

    /// Returns one summary for each feature.
    pub fn summarise_features(&self, cluster: usize) -> Vec<Spread> {
        let summarise = |(index, statistics): (usize, Statistics)| Spread {
            mean: statistics.mean,
            range: [statistics.q1, statistics.q3],
            height: self.compute_z_score(cluster, index),
        };
        let statistics = self.statistics.get_cluster(cluster).into_iter();
        (0..self.features.len())
            .zip(statistics)
            .map(summarise)
            .collect()
    }

    /// Returns the feature indices, sorted by the fraction of variance that the clusters explain,
    /// highest first.
    pub fn rank_features(&self) -> Vec<usize> {
        let feature_count = self.features.len();
        let compute_explained_variance = |index: usize| {
            let cluster_term = |cluster: usize| {
                self.get_moments(cluster, index).0[0].count
                    * self.compute_z_score(cluster, index).powi(2)
            };
            (0..self.cluster_moments.len() / feature_count)
                .map(cluster_term)
                .sum::<f64>()
                * self.get_rank_weight(index)
        };
        let explained: Vec<f64> = (0..feature_count).map(compute_explained_variance).collect();
        let mut order = Vec::from_iter(0..feature_count);
        order.sort_by(|&a, &b| explained[b].total_cmp(&explained[a]));
        order
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::test_support::{assert_close, create_column};
    use crate::preprocess::scaling::compute_bounds;
    use crate::profile::statistics::Quartiles;

    /// Returns the reported effect of one feature in a `cluster`, against the `others` rows.
    fn find_effect(cluster: &[f64], others: &[f64], min_standard_errors: f64) -> Option<Trait> {
        let sample = create_column(&[cluster, others].concat());
        let labels = [vec![0; cluster.len()], vec![1; others.len()]].concat();
        let rows = MixedMatrix::from(sample.clone());
        let mut features = [Feature::unscaled("x".into())];
        compute_bounds(&rows, &mut features);
        let statistics = StatisticsTable::new(&rows.clone().into(), &labels, 2, Quartiles::Skipped);
        ClusterComparison::new(&features, &rows, &sample, &labels, 2, statistics)
            .find_top_effects(0, min_standard_errors)
            .pop()
    }

    #[test]
    fn effect_size_is_the_mean_difference_over_the_overall_standard_deviation() {
        // The overall mean is 10, and the variance is (7² + 1² + 1² + 7²) / 4 = 5².
        let effect = find_effect(&[3.0, 9.0], &[11.0, 17.0], 0.0).unwrap();
        assert_close(
            &[effect.mean, effect.others, effect.effect],
            &[6.0, 14.0, (6.0 - 14.0) / 5.0],
        );
    }

    #[test]
    fn small_or_insignificant_effect_is_not_reported() {
        // (10 − 12) / √101 = −0.2, which is below 0.5 in magnitude.
        assert_eq!(find_effect(&[0.0, 20.0], &[2.0, 22.0], 0.0), None);
        // The standard error is √(1/2 + 1/2) = 1, so an effect of −1.6 is within two of them.
        assert_eq!(find_effect(&[3.0, 9.0], &[11.0, 17.0], 2.0), None);
    }

    #[test]
    fn extreme_value_counts_in_the_mean_but_not_in_the_effect_size() {
        // 1001 is beyond the outer fence at 17 + 3 · (17 − 3). The other values have variance 5².
        let cluster = [11.0, 11.0, 11.0, 17.0, 17.0, 17.0, 1001.0];
        let effect = find_effect(&cluster, &[3.0, 3.0, 3.0, 9.0, 9.0, 9.0], 0.0).unwrap();
        assert_close(
            &[effect.mean, effect.effect],
            &[1085.0 / 7.0, (14.0 - 6.0) / 5.0],
        );
    }
}
