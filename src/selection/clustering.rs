//! One algorithm's clustering at one k, and comparisons between clusterings.

use super::candidate::Candidate;
use super::evaluator::MAX_SMALL_K;
use super::k_search::BASE_MAX_K;
use super::pair_separation::SeparationLevel;
use super::validity::PairSeparations;
use crate::cluster::Algorithm;
use crate::metrics::{compute_adjusted_rand_index, count_label_pairs};

/// Two clusterings with this adjusted Rand index are equivalent, and the simpler one is preferred.
const MIN_EQUIVALENT_RAND_INDEX: f64 = 0.98;
/// A cluster is nested in another that has this fraction of its rows.
const MIN_NESTED_FRACTION: f64 = 0.8;
/// Every cluster needs this many rows. Unless it is isolated, it also needs the mean cluster size,
/// for at least [`BASE_MAX_K`] clusters, divided by `MIN_SIZE_DIVISOR`.
pub(super) const MIN_CLUSTER_SIZE: usize = 5;
const MIN_SIZE_DIVISOR: usize = 10;

/// One algorithm's clustering of the evaluation sample.
#[derive(Clone)]
pub(super) struct Clustering {
    pub algorithm: Algorithm,
    pub candidate: Candidate,
    pub labels: Vec<u32>,
    pub separations: PairSeparations,
    pub is_low_dimensional: bool,
}

impl Clustering {
    pub fn k(&self) -> usize {
        self.candidate.k
    }

    pub fn score(&self) -> f64 {
        self.candidate.score.unwrap_or(0.0)
    }

    /// Whether every cluster meets the minimum size.
    fn has_min_cluster_sizes(&self) -> bool {
        let PairSeparations { sizes, .. } = &self.separations;
        let is_acceptable = |(cluster, &size): (usize, &usize)| {
            is_large_enough(size, self.k(), self.labels.len())
                || (size >= MIN_CLUSTER_SIZE
                    && self.separations.weakest_level(cluster) == Some(SeparationLevel::Isolated))
        };
        sizes.iter().enumerate().all(is_acceptable)
    }

    /// Whether all clusters are large enough and all compared pairs are well separated. Overlapping
    /// pairs suffice for a small k in multimodal data that is not low-dimensional.
    pub fn is_well_separated(&self) -> bool {
        // If dips already show several modes, weaker evidence suffices for one more cluster. That
        // does not apply in low dimensions, where uniform regions are common.
        let has_several_modes = self
            .separations
            .compute_mode_sizes()
            .into_iter()
            .filter(|row_count| *row_count > 0)
            .count()
            > 1;
        let min_level = if has_several_modes && !self.is_low_dimensional && self.k() <= MAX_SMALL_K
        {
            SeparationLevel::Overlapping
        } else {
            SeparationLevel::WellSeparated
        };
        self.separations.has_min_level(min_level) && self.has_min_cluster_sizes()
    }

    /// Returns the adjusted Rand index between the two clusterings.
    pub fn compute_rand_index(&self, other: &Self) -> f64 {
        compute_adjusted_rand_index(&count_label_pairs(&self.labels, &other.labels))
    }

    /// Whether this clustering only subdivides the clusters of `other`.
    pub fn is_refinement_of(&self, other: &Self) -> bool {
        let contingency = count_label_pairs(&self.labels, &other.labels);
        let is_nested = |&(&(cluster, _), &count): &(&(u32, u32), &usize)| {
            count as f64 >= MIN_NESTED_FRACTION * self.separations.sizes[cluster as usize] as f64
        };
        self.k() > other.k() && contingency.iter().filter(is_nested).count() == self.k()
    }
}

fn is_large_enough(size: usize, cluster_count: usize, row_count: usize) -> bool {
    size >= MIN_CLUSTER_SIZE.max(row_count / cluster_count.max(BASE_MAX_K) / MIN_SIZE_DIVISOR)
}

/// The k-means clustering and the Gaussian mixture at one k.
pub(super) struct ConvexCandidates {
    pub spherical: Clustering,
    pub mixture: Option<Clustering>,
}

impl ConvexCandidates {
    pub fn is_well_separated(&self) -> bool {
        self.iter().any(Clustering::is_well_separated)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Clustering> {
        [&self.spherical].into_iter().chain(&self.mixture)
    }

    /// Returns the mixture if it differs from the spherical clustering and is no worse, and
    /// otherwise the spherical one.
    pub fn preferred(&self) -> &Clustering {
        let is_better = |mixture: &&Clustering| match [
            self.spherical.is_well_separated(),
            mixture.is_well_separated(),
        ] {
            [true, false] => false,
            [false, true] => true,
            _ => {
                mixture.has_min_cluster_sizes()
                    && mixture.compute_rand_index(&self.spherical) < MIN_EQUIVALENT_RAND_INDEX
            }
        };
        self.mixture
            .as_ref()
            .filter(is_better)
            .unwrap_or(&self.spherical)
    }
}
