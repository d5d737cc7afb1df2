//! Nearest-centroid imputation, with centroids from k-means on a sample.

use std::cmp::Reverse;

use super::clipper::Clipper;
use super::feature::{Feature, Scale, scale_row};
use super::missingness::{find_incomplete_regions, mark_rows_outside};
use crate::numeric::{
    Matrix, Metric, MixedMatrix, PackedPrototypes, Points, Scores, SortedSample,
    extend_farthest_first, has_missing, random, run_kmeans, vectorised,
};
use crate::{Result, Watch};

/// Enough centroids for any typical cluster count, and few enough to search for every row.
const MAX_CENTROIDS: usize = 64;
/// The centroid count is the row count divided by this, but at least [`MIN_CENTROIDS`] if the rows
/// allow it.
const ROWS_PER_CENTROID: usize = 10;
const MIN_CENTROIDS: usize = 8;
/// Each centroid averages at least this many rows, so that a saved model contains no individual's
/// row.
const MIN_CLUSTER_SIZE: usize = 2;
/// The target number of values in the sample, followed by the bounds on its row count.
const SAMPLE_VALUE_COUNT: usize = 100_000;
const MIN_SAMPLE_ROWS: usize = 300;
const MAX_SAMPLE_ROWS: usize = 3000;
/// Further iterations barely move the centroids.
const KMEANS_ITERATIONS: usize = 5;
/// The first of two k-means passes uses at least this fraction of the rows: enough to represent
/// each cluster, and those with the fewest missing values.
const FIRST_PASS_FRACTION: f64 = 0.25;
/// An integer feature with at most this range is a rating or a count, and is imputed with integers.
const MAX_ROUNDED_RANGE: f64 = 20.0;
/// A one-hot feature is imputed as 1 if the centroid's value exceeds this, which at most one level
/// can.
const MAJORITY_FRACTION: f64 = 0.500_001;

/// Imputes a row's missing values from the centroid that is nearest on its observed features.
pub(crate) struct CentroidImputer {
    /// Unscaled.
    pub centroids: Matrix,
    scales: Vec<Scale>,
    scaled: PackedPrototypes,
    /// The centroids from this index on represent regions in which some features are mostly
    /// missing.
    first_incomplete: usize,
}

impl CentroidImputer {
    pub fn new(centroids: Matrix, features: &[Feature]) -> Self {
        let scales: Vec<Scale> = features.iter().map(|feature| feature.scale).collect();
        let scaled = centroids.rows().map(|row| scale_row(features, row));
        Self {
            scaled: PackedPrototypes::new(&Matrix::from_rows(features.len(), scaled)),
            scales,
            first_incomplete: centroids.len(),
            centroids,
        }
    }

    /// Fits the centroids by k-means on a sample of `values`, which may have missing values.
    pub(super) fn fit(values: &MixedMatrix, features: &[Feature], watch: &Watch) -> Result<Self> {
        let sample_size =
            (SAMPLE_VALUE_COUNT / values.feature_count()).clamp(MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS);
        let mut sample =
            values.select_dense_rows(&random::sample_indices(values.len(), sample_size, 0));
        let clipper = Clipper::new(features);
        sample.rows_mut().for_each(|row| clipper.mask_and_clip(row));
        let midpoints: Vec<f64> = features
            .iter()
            .map(|feature| feature.min.midpoint(feature.max))
            .collect();
        let overall_means = compute_means(sample.rows(), features, &midpoints);
        let scaled = Matrix::from_rows(
            features.len(),
            sample.rows().map(|row| scale_row(features, row)),
        );
        let regions = find_incomplete_regions(&scaled);
        let is_outside = mark_rows_outside(&regions, sample.len());
        let outside = sample.select_rows(&Vec::from_iter(
            (0..sample.len()).filter(|&row| is_outside[row]),
        ));
        let mut centroids = Self::compute_centroids(&outside, features, &overall_means, watch)?;
        let first_incomplete = centroids.len();
        let complete = Self::new(centroids.clone(), features);
        for region in regions {
            let members = sample.select_rows(&region.rows);
            let mut means =
                compute_means(members.rows(), features, &vec![f64::NAN; features.len()]);
            // With the nearest centroid's values imputed, only observed features can separate the
            // region.
            complete.impute(&mut means, features);
            // Centroids that differ on the missing features would split the region along them.
            for centroid in Self::compute_centroids(&members, features, &means, watch)?.rows_mut() {
                region
                    .missing_features
                    .iter()
                    .for_each(|&feature| centroid[feature] = means[feature]);
                centroids.push(centroid);
            }
        }
        // Fractional imputed values would hide that the feature is discrete.
        for (index, feature) in features.iter().enumerate() {
            let has_small_range =
                !feature.is_binary && feature.max - feature.min <= MAX_ROUNDED_RANGE;
            if has_small_range
                && sample
                    .column(index)
                    .all(|value| value.is_nan() || value.fract() == 0.0)
            {
                centroids
                    .rows_mut()
                    .for_each(|row| row[index] = row[index].round());
            }
        }
        Ok(Self {
            first_incomplete,
            ..Self::new(centroids, features)
        })
    }

    /// Returns the k-means centroids of `sample`. A feature that is missing in all its rows is
    /// taken from `fallback`.
    fn compute_centroids(
        sample: &Matrix,
        features: &[Feature],
        fallback: &[f64],
        watch: &Watch,
    ) -> Result<Matrix> {
        let count_missing = |row: &[f64]| row.iter().filter(|value| value.is_nan()).count() as f64;
        let Some(missing_counts) = SortedSample::from_values(sample.rows().map(count_missing))
        else {
            return Ok(Matrix::new(features.len()));
        };
        let means = compute_means(sample.rows(), features, fallback);
        let mut centroids = Matrix::from_rows(features.len(), [&means]);
        // Rows with imputed means would form clusters of their own. So the most complete rows are
        // clustered first, and their centroids impute the others.
        for fraction in [FIRST_PASS_FRACTION, 1.0] {
            let max_missing = missing_counts.quantile(fraction);
            let rows = Vec::from_iter(
                sample
                    .rows()
                    .filter(|row| count_missing(row) <= max_missing),
            );
            let clusters = Self::new(centroids, features).find_clusters(&rows, features, watch)?;
            centroids = Matrix::from_rows(
                features.len(),
                clusters
                    .into_iter()
                    .map(|rows| compute_means(rows.into_iter(), features, &means)),
            );
            if max_missing == 0.0 && rows.len() == sample.len() {
                break;
            }
        }
        Ok(centroids)
    }

    /// Partitions `rows` by k-means on their imputed values. Returns the clusters that have enough
    /// observed values to impute from.
    fn find_clusters<'a>(
        &self,
        rows: &[&'a [f64]],
        features: &[Feature],
        watch: &Watch,
    ) -> Result<Vec<Vec<&'a [f64]>>> {
        let impute_and_scale = |row: &&[f64]| {
            let mut row = row.to_vec();
            if has_missing(&row) {
                self.impute(&mut row, features);
            }
            scale_row(features, &row)
        };
        let points = Points::new(Matrix::from_rows(
            features.len(),
            rows.iter().map(impute_and_scale),
        ));
        let cluster_count = (rows.len() / ROWS_PER_CENTROID)
            .clamp(MIN_CENTROIDS, MAX_CENTROIDS)
            .min(rows.len().div_ceil(2 * MIN_CLUSTER_SIZE - 1));
        // Farthest-first seeds miss no cluster, however small.
        let seeds = points.select_dense_rows(&extend_farthest_first(
            &points,
            vec![0],
            cluster_count,
            watch,
        )?);
        let mut clusters = vec![Vec::new(); cluster_count];
        for (&row, label) in rows
            .iter()
            .zip(run_kmeans(&points, seeds, KMEANS_ITERATIONS, watch)?)
        {
            clusters[label as usize].push(row);
        }
        clusters.retain(|members| members.len() >= MIN_CLUSTER_SIZE.min(rows.len()));
        // Rows that lack the same feature can form a cluster, which then has no value to impute for
        // it.
        let observes_all_features = |members: &Vec<&[f64]>| {
            (0..features.len()).all(|index| members.iter().any(|row| !row[index].is_nan()))
        };
        if 2 * clusters
            .iter()
            .filter(|members| observes_all_features(members))
            .count()
            > clusters.len()
        {
            clusters.retain(observes_all_features);
        }
        // Ties in distance go to the first centroid, so put those with more complete rows first.
        clusters.sort_by_cached_key(|members| {
            Reverse(members.iter().filter(|row| !has_missing(row)).count())
        });
        Ok(clusters)
    }

    /// Imputes the missing values in `row`. Returns whether it lies in a region that complete rows
    /// do not represent.
    pub(super) fn impute(&self, row: &mut [f64], features: &[Feature]) -> bool {
        let nearest = self.find_nearest_centroid(row);
        let centroid = self.centroids.row(nearest);
        for ((value, feature), &imputed) in row.iter_mut().zip(features).zip(centroid) {
            if value.is_nan() {
                *value = if feature.is_one_hot() {
                    f64::from(imputed > MAJORITY_FRACTION)
                } else if feature.is_binary {
                    imputed.round().clamp(0.0, 1.0)
                } else {
                    imputed
                };
            }
        }
        nearest >= self.first_incomplete
    }

    fn find_nearest_centroid(&self, row: &[f64]) -> usize {
        let scaled = row.iter().zip(&self.scales);
        let scaled = Vec::from_iter(scaled.map(|(&value, scale)| scale.apply(value)));
        let mut scores = Scores::default();
        vectorised!(simd => {
            self.scaled.compute_scores(simd, Metric::PartialSquaredDistance, &scaled, &mut scores);
            scores.find_min(simd).0
        })
    }
}

/// Returns each feature's mean, computed on its scale and then unscaled, or `fallback` if it has no
/// observed value.
fn compute_means<'a>(
    rows: impl Iterator<Item = &'a [f64]> + Clone,
    features: &[Feature],
    fallback: &[f64],
) -> Vec<f64> {
    let mean = |(index, Feature { scale, .. }): (usize, &Feature)| {
        let present = rows
            .clone()
            .map(|row| row[index])
            .filter(|value| !value.is_nan());
        match present.clone().count() {
            0 => fallback[index],
            count => scale.invert(present.map(|value| scale.apply(value) / count as f64).sum()),
        }
    };
    features.iter().enumerate().map(mean).collect()
}
