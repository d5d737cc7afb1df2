//! Compares the silhouette score with that of null datasets, which have no clusters. This detects
//! clusters that overlap too much to leave a density dip.

use std::ops::RangeInclusive;
use std::sync::Arc;

use nalgebra::DMatrix;
use rand::seq::SliceRandom;

use super::candidate::compute_score;
use crate::cluster::breathing_kmeans;
use crate::dataset::Dataset;
use crate::numeric::{Matrix, Points, RngStream, SeededRng, random};
use crate::parallel::Parallel;
use crate::{Result, Watch};

/// Enough rows to estimate a score to about 0.01.
const MAX_SAMPLE_ROWS: usize = 1000;
/// Enough null datasets to estimate the standard deviation of their scores.
const NULL_DATASET_COUNT: usize = 8;
/// Sampling stops after this many null datasets if the excess is `EARLY_STOP_FACTOR` times the
/// significance threshold.
const EARLY_STOP_DATASET_COUNT: usize = 3;
const EARLY_STOP_FACTOR: f64 = 8.0;
/// The excess must be this many standard deviations of the null scores.
const MIN_Z_SCORE: f64 = 3.0;
/// The smallest meaningful excess, for large tables whose null scores hardly vary.
const MIN_SCORE_EXCESS: f64 = 0.02;
/// Keeps the correlation matrix positive definite when columns are collinear.
const RIDGE: f64 = 1e-6;

/// The score at one k, compared with the null datasets' scores at that k.
#[derive(Clone, Copy, Debug)]
pub(super) struct NullComparison {
    pub score_excess: f64,
    /// The mean of the null scores.
    pub null_mean: f64,
    /// The standard deviation of the null scores.
    null_deviation: f64,
}

/// The dependence between continuous features in a null dataset. Marginal distributions are always
/// preserved.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum NullModel {
    GaussianCopula,
    Independent,
}

impl NullComparison {
    /// Clusters a sample of `data` and up to `NULL_DATASET_COUNT` null datasets at `k`, and
    /// compares their scores. It stops early if the sample's score is clearly higher.
    pub fn compute(data: &Dataset, k: usize, null_model: NullModel, watch: &Watch) -> Result<Self> {
        let sample = data.sample(watch)?;
        let jittered_sample = data.jittered_sample(watch)?;
        let sampled = random::sample_indices(jittered_sample.rows.len(), MAX_SAMPLE_ROWS, 0);
        let rows = if jittered_sample.categorical_widths.is_some() {
            data.points.select_dense_rows(&Vec::from_iter(
                sampled.iter().map(|&index| sample.rows[index]),
            ))
        } else {
            jittered_sample.rows.select_rows(&sampled)
        };
        let sampler = match &jittered_sample.categorical_widths {
            Some(widths) => NullSampler::Shuffle(widths.clone()),
            None if null_model == NullModel::Independent => {
                NullSampler::Shuffle(vec![1; rows.width()])
            }
            None => NullSampler::fit_copula(&rows),
        };
        let score_dataset = |dataset_index: usize| {
            let mut rng = random::create_rng(0, RngStream::NullDataset(dataset_index));
            let rows = if dataset_index == 0 {
                rows.clone()
            } else {
                sampler.sample_dataset(&rows, &mut rng)
            };
            let rows = match jittered_sample.categorical_widths {
                Some(_) => sample.reduce_to_same_dimension(rows, watch)?,
                None => rows,
            };
            let points = Arc::new(Points::new(rows));
            let k = points.count_distinct_rows(k);
            Ok(compute_score(
                points.numbers(),
                &breathing_kmeans::run_quick_search(&points, k, 0, watch)?.1,
                k,
            ))
        };
        let score_datasets = |indices: RangeInclusive<usize>| -> Result<Vec<f64>> {
            indices.try_par_map(score_dataset)
        };
        let mut scores = score_datasets(0..=EARLY_STOP_DATASET_COUNT)?;
        let early = Self::from_scores(&scores);
        if early.score_excess < EARLY_STOP_FACTOR * early.min_significant_excess() {
            scores.extend(score_datasets(
                EARLY_STOP_DATASET_COUNT + 1..=NULL_DATASET_COUNT,
            )?);
        }
        Ok(Self::from_scores(&scores))
    }

    /// `scores[0]` is the observed score, and the rest are null scores.
    fn from_scores(scores: &[f64]) -> Self {
        let null_scores = &scores[1..];
        let null_mean = null_scores.iter().sum::<f64>() / null_scores.len() as f64;
        let squares: f64 = null_scores
            .iter()
            .map(|score| (score - null_mean).powi(2))
            .sum();
        Self {
            score_excess: scores[0] - null_mean,
            null_mean,
            null_deviation: (squares / (null_scores.len() - 1) as f64).sqrt(),
        }
    }

    fn min_significant_excess(self) -> f64 {
        MIN_SCORE_EXCESS.max(MIN_Z_SCORE * self.null_deviation)
    }

    pub fn is_significant(self) -> bool {
        self.score_excess >= self.min_significant_excess()
    }
}

/// Generates null datasets by permuting the values within each column.
enum NullSampler {
    /// Permutes columns independently. Holds each column's number of features.
    Shuffle(Vec<usize>),
    /// Preserves skew and rank correlations, which unimodal data can have. Holds the Cholesky
    /// factor of the normal scores' correlation matrix.
    GaussianCopula(DMatrix<f64>),
}

impl NullSampler {
    /// Fits a Gaussian copula: the Cholesky factor of the correlation matrix of the columns'
    /// rank-based normal scores.
    fn fit_copula(rows: &Matrix) -> Self {
        let mut rng = random::create_rng(0, RngStream::Search);
        let mut normal_scores: Vec<f64> = (0..rows.len())
            .map(|_| random::sample_normal(&mut rng))
            .collect();
        normal_scores.sort_unstable_by(f64::total_cmp);
        // Symmetrising the draws centres them and evens out their tails.
        let normal_scores: Vec<f64> = normal_scores
            .iter()
            .zip(normal_scores.iter().rev())
            .map(|(a, b)| a - b)
            .collect();
        let mut ranked = DMatrix::zeros(rows.len(), rows.width());
        for (feature, mut column) in ranked.column_iter_mut().enumerate() {
            for (row, value) in argsort(rows.column(feature))
                .into_iter()
                .zip(&normal_scores)
            {
                column[row] = *value;
            }
            column.normalize_mut();
        }
        let identity = DMatrix::identity(rows.width(), rows.width());
        let correlations = ranked.tr_mul(&ranked) + &identity * RIDGE;
        Self::GaussianCopula(
            correlations
                .cholesky()
                .map_or(identity, |cholesky| cholesky.unpack()),
        )
    }

    /// Returns a null dataset, in which each column is a permutation of the same column of `rows`.
    fn sample_dataset(&self, rows: &Matrix, rng: &mut SeededRng) -> Matrix {
        let mut copy = rows.clone();
        match self {
            Self::Shuffle(widths) => {
                let mut permutation: Vec<usize> = (0..rows.len()).collect();
                let mut first = 0;
                for feature_count in widths {
                    permutation.shuffle(rng);
                    for (row, &other) in copy.rows_mut().zip(&permutation) {
                        row[first..][..*feature_count]
                            .copy_from_slice(&rows.row(other)[first..][..*feature_count]);
                    }
                    first += feature_count;
                }
            }
            Self::GaussianCopula(cholesky_factor) => {
                let draws =
                    DMatrix::from_fn(rows.len(), rows.width(), |_, _| random::sample_normal(rng));
                for (feature, column) in (draws * cholesky_factor.transpose())
                    .column_iter()
                    .enumerate()
                {
                    for (to, from) in argsort(column.iter().copied())
                        .into_iter()
                        .zip(argsort(rows.column(feature)))
                    {
                        copy.row_mut(to)[feature] = rows.row(from)[feature];
                    }
                }
            }
        }
        copy
    }
}

/// Returns the indices that sort `values` in ascending order.
fn argsort(values: impl Iterator<Item = f64>) -> Vec<usize> {
    let mut indexed: Vec<(usize, f64)> = values.enumerate().collect();
    indexed.sort_by(|a, b| a.1.total_cmp(&b.1));
    indexed.into_iter().map(|(index, _)| index).collect()
}
