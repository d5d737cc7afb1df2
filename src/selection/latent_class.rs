//! Selects k for categorical data by the penalised likelihood of a latent class model.
//!
//! A few categorical columns have few distinct rows, so the silhouette keeps rising until each has
//! its own cluster. The penalised likelihood peaks where the columns are independent within each
//! cluster.

use std::ops::Range;

use super::k_search::{CandidatesByK, KCandidate};
use crate::dataset::{Dataset, Sample};
use crate::numeric::{Matrix, count_cluster_sizes, find_first_max, random};
use crate::parallel::Parallel;
use crate::preprocess::Feature;

/// The penalty per parameter on twice the log-likelihood: Bozdogan's AIC3.
const PARAMETER_PENALTY: f64 = 3.0;
/// The pseudo-count added to each level in each cluster, so that no probability is 0.
const PRIOR_COUNT: f64 = 0.5;
/// With many more rows, any slight association would justify another cluster.
const MAX_SAMPLE_ROWS: usize = 1000;

/// The rows' levels in the categorical and binary columns.
struct CategoricalData {
    /// Each column's range of level indices. Levels are numbered across all columns.
    columns: Vec<Range<usize>>,
    /// Each row's level in each column.
    rows: Vec<Vec<usize>>,
}

impl CategoricalData {
    /// `rows` are scaled by the scales of `features`.
    fn from_rows(rows: &Matrix, features: &[Feature]) -> Self {
        let mut categorical = Self {
            columns: Vec::new(),
            rows: vec![Vec::new(); rows.len()],
        };
        let mut first = 0;
        for column in features.chunk_by(Feature::has_same_column) {
            if column[0].is_binary {
                let start = categorical.level_count();
                // The last level means that none of the column's features is on.
                categorical.columns.push(start..start + column.len() + 1);
                for (row, levels) in rows.rows().zip(&mut categorical.rows) {
                    let is_on =
                        |(feature, &value): (&Feature, &f64)| feature.scale.invert(value) > 0.5;
                    let on = column.iter().zip(&row[first..]).position(is_on);
                    levels.push(start + on.unwrap_or(column.len()));
                }
            }
            first += column.len();
        }
        categorical
    }

    fn level_count(&self) -> usize {
        self.columns.last().map_or(0, |last| last.end)
    }

    /// Returns the negated AIC3 of the latent class model that is estimated from `labels`.
    fn compute_penalised_likelihood(&self, labels: &[u32], k: usize) -> f64 {
        let sizes = count_cluster_sizes(labels, k);
        let mut counts = Matrix::zeros(self.level_count().max(1), k);
        for (row, &label) in self.rows.iter().zip(labels) {
            for &value in row {
                counts.row_mut(value)[label as usize] += 1.0;
            }
        }
        let mut log_probabilities = counts.clone();
        let mut parameter_count = 1;
        for column in &self.columns {
            let is_observed = |&value: &usize| counts.row(value).iter().any(|count| *count > 0.0);
            let observed_count = column.clone().filter(is_observed).count();
            parameter_count += observed_count.saturating_sub(1);
            for value in column.clone() {
                for (log, &size) in log_probabilities.row_mut(value).iter_mut().zip(&sizes) {
                    *log = ((*log + PRIOR_COUNT)
                        / (size as f64 + PRIOR_COUNT * observed_count as f64))
                        .ln();
                }
            }
        }
        let log_weights = Vec::from_iter(
            sizes
                .iter()
                .map(|&size| (size as f64 / labels.len() as f64).ln()),
        );
        let log_likelihood = |row: &Vec<usize>| {
            let mut terms = log_weights.clone();
            for &value in row {
                terms
                    .iter_mut()
                    .zip(log_probabilities.row(value))
                    .for_each(|(sum, log)| *sum += log);
            }
            let max = terms.iter().copied().fold(f64::MIN, f64::max);
            max + terms
                .iter()
                .map(|term| (term - max).exp())
                .sum::<f64>()
                .ln()
        };
        2.0 * self.rows.iter().map(log_likelihood).sum::<f64>()
            - PARAMETER_PENALTY * (parameter_count * k) as f64
    }
}

/// Returns the candidate k with the highest penalised likelihood.
pub(super) fn select_k_by_likelihood(
    candidates_by_k: &CandidatesByK,
    data: &Dataset,
    sample: &Sample,
) -> usize {
    let sampled = random::sample_indices(sample.rows.len(), MAX_SAMPLE_ROWS, 0);
    let points = Vec::from_iter(sampled.iter().map(|&index| sample.rows[index]));
    let categorical =
        CategoricalData::from_rows(&data.points.select_dense_rows(&points), data.features());
    let score_candidate = |(&k, entry): (&usize, &KCandidate)| {
        let labels = Vec::from_iter(sampled.iter().map(|&row| entry.labels[row]));
        (k, categorical.compute_penalised_likelihood(&labels, k))
    };
    let scores: Vec<(usize, f64)> = candidates_by_k.iter().par_map(score_candidate);
    find_first_max(scores).map_or(1, |(k, _)| k)
}
