//! Scores candidate clusterings by their silhouette, and ranks them.

use serde::Serialize;

use crate::cluster::Hyperparameters;
use crate::metrics::{Silhouette, compute_silhouette};
use crate::numeric::{ExactClusterSums, Matrix, Points, count_cluster_sizes, random};

/// Kaufman and Rousseeuw's threshold for a strong structure.
const STRONG_SILHOUETTE: f64 = 0.7;
/// How far a finer clustering's score may fall below the best and still win.
const FINER_SCORE_MARGIN: f64 = 0.05;
/// A cluster with at most the row count divided by this is negligible.
const NEGLIGIBLE_SIZE_DIVISOR: usize = 200;
/// Below this row count, a single row can be a cluster.
const SINGLETON_ROW_LIMIT: usize = 20;
/// Multiply-adds for one silhouette, which is a few milliseconds.
const SILHOUETTE_OPERATION_BUDGET: usize = 15_000_000;
/// With fewer sampled rows, the mean silhouette is too noisy for ranking.
const MIN_SCORED_ROWS: usize = 400;

/// One value that a sweep tried.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Candidate {
    /// The number of clusters.
    pub k: usize,
    /// The vigilance, in a sweep over ρ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rho: Option<f64>,
    /// The ranking score: the average of the mean silhouette over rows and the mean over clusters,
    /// so that small clusters count too. `None` for one cluster.
    pub score: Option<f64>,
    /// The mean silhouette over rows.
    pub silhouette: Option<f64>,
    /// The sum of squared distances from the sampled rows to their cluster's mean.
    pub sse: f64,
    /// Whether fewer than two of its clusters have more than a negligible size.
    #[serde(skip)]
    is_degenerate: bool,
}

impl Candidate {
    /// Scores `labels` by their estimated silhouette and their SSE about the cluster means. The
    /// candidate is degenerate if it has fewer than two substantial clusters.
    pub(crate) fn new(
        points: &Points,
        labels: &[u32],
        cluster_count: usize,
        rho: Option<f64>,
    ) -> Self {
        let is_large_enough = |size: &usize| is_substantial_cluster(*size, points.len());
        let silhouette = estimate_silhouette(&points.to_dense(), labels, cluster_count);
        Self {
            k: cluster_count,
            rho,
            score: silhouette.map(combine_silhouettes),
            silhouette: silhouette.map(|silhouette| silhouette.row_mean),
            sse: points.compute_sse(
                labels,
                &ExactClusterSums::compute_means(points, labels, cluster_count),
            ),
            is_degenerate: count_cluster_sizes(labels, cluster_count)
                .into_iter()
                .filter(is_large_enough)
                .count()
                < 2,
        }
    }

    /// Returns ρ in a sweep over ρ, and otherwise k.
    pub(crate) fn parameter_value(&self) -> f64 {
        self.rho.unwrap_or(self.k as f64)
    }

    /// Sets the parameter that gives this candidate.
    pub(crate) fn apply_to(&self, hyperparameters: &mut Hyperparameters) {
        match self.rho {
            Some(rho) => hyperparameters.rho = Some(rho),
            None => hyperparameters.k = Some(self.k),
        }
    }

    /// Returns the sort key. Silhouettes lie in [−1, 1], so degenerate candidates rank below all
    /// others, and a single cluster ranks last.
    fn ranking_score(&self) -> f64 {
        match self.score {
            Some(score) if self.is_degenerate => score - 2.0,
            Some(score) => score,
            None => f64::NEG_INFINITY,
        }
    }
}

/// Computes the silhouette of a sample of rows. The sample grows with `cluster_count`, because each
/// row is then compared with fewer others.
fn estimate_silhouette(
    points: &Matrix,
    labels: &[u32],
    cluster_count: usize,
) -> Option<Silhouette> {
    let scored_row_count = (SILHOUETTE_OPERATION_BUDGET * cluster_count
        / (points.len() * points.width()))
    .max(MIN_SCORED_ROWS);
    compute_silhouette(
        points,
        labels,
        cluster_count,
        &random::sample_indices(points.len(), scored_row_count, 1),
    )
}

fn combine_silhouettes(silhouette: Silhouette) -> f64 {
    (silhouette.row_mean + silhouette.cluster_mean) / 2.0
}

/// Returns the [`Candidate`] score of `labels`, or 0 for one cluster.
pub(super) fn compute_score(points: &Matrix, labels: &[u32], cluster_count: usize) -> f64 {
    estimate_silhouette(points, labels, cluster_count).map_or(0.0, combine_silhouettes)
}

/// Whether a cluster of `size` rows is more than negligible among `row_count` rows.
pub(super) fn is_substantial_cluster(size: usize, row_count: usize) -> bool {
    size > row_count / NEGLIGIBLE_SIZE_DIVISOR && (size > 1 || row_count < SINGLETON_ROW_LIMIT)
}

/// Sorts candidates best first, with ties going to fewer clusters. If strong clusters split into
/// strong subclusters, the finer candidate wins even with a slightly lower score.
pub(super) fn rank_candidates<'a>(
    candidates: impl Iterator<Item = &'a Candidate>,
) -> Vec<&'a Candidate> {
    let mut ranked: Vec<_> = candidates.collect();
    let rises = ranked
        .windows(2)
        .filter(|pair| pair[1].ranking_score() > pair[0].ranking_score());
    let peaks: Vec<&Candidate> = rises.map(|pair| pair[1]).collect();
    ranked.sort_by(|a, b| b.ranking_score().total_cmp(&a.ranking_score()));
    let Some(&best) = ranked.first() else {
        return ranked;
    };
    // Halving the SSE shows that the finer clusters are more than a repartition.
    let is_as_good = |peak: &&Candidate| {
        peak.ranking_score() >= STRONG_SILHOUETTE.max(best.ranking_score() - FINER_SCORE_MARGIN)
            && peak.sse < best.sse / 2.0
    };
    if let Some(finest) = peaks.into_iter().rfind(is_as_good) {
        ranked.retain(|other| *other != finest);
        ranked.insert(0, finest);
    }
    ranked
}
