//! Cluster validity: the assessment of a whole clustering, and of each cluster's separation.

use serde::Serialize;

use super::pair_separation::{PairSeparation, SeparationLevel};

/// How strong a table's cluster structure is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Structure {
    /// Every pair of clusters is well separated.
    Clear,
    /// The table has clusters, but these overlap, or some only partition unimodal data.
    Weak,
    /// The table has no clusters, and the result only partitions unimodal data.
    None,
}

/// The evidence for a [`Structure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Evidence {
    /// A low-density region separates every pair of clusters.
    Valleys,
    /// The density dips between only some pairs, or only slightly.
    SomeValleys,
    /// The silhouette is higher than in unimodal null data with the same marginals and
    /// correlations.
    Crowding,
    /// The table has clusters, but this result does not match them.
    OtherGroups,
    /// The categorical features are strongly associated, in a few patterns.
    Patterns,
    /// The categorical features are more associated than by chance.
    Relations,
    /// The categorical features are no more associated than by chance.
    Unrelated,
    /// The data is unimodal: it has no density dip, and scores no better than null data.
    OneCloud,
    /// There are too few rows to tell.
    FewRows,
}

impl Evidence {
    /// Returns the strength of structure that this evidence implies.
    pub fn structure(self) -> Structure {
        match self {
            Self::Valleys | Self::Patterns => Structure::Clear,
            Self::SomeValleys | Self::Crowding | Self::OtherGroups | Self::Relations => {
                Structure::Weak
            }
            Self::Unrelated | Self::OneCloud | Self::FewRows => Structure::None,
        }
    }
}

/// How one cluster is separated from the others. Clusters are numbered from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "standing", content = "meets", rename_all = "kebab-case")]
#[doc(alias("cluster_separation"))]
pub enum Standing {
    /// Almost no rows lie between it and any other cluster.
    Apart,
    /// It is a distinct cluster, but touches or overlaps these.
    Touches(Vec<usize>),
    /// It and these clusters partition one unimodal region.
    Cut(Vec<usize>),
}

/// The separation of each pair of neighbouring clusters in one clustering.
#[derive(Clone, Debug)]
pub(super) struct PairSeparations {
    pub pairs: Vec<PairSeparation>,
    /// The number of sampled rows in each cluster.
    pub sizes: Vec<usize>,
}

impl PairSeparations {
    fn pairs_with(&self, cluster: usize) -> impl Iterator<Item = &PairSeparation> {
        self.pairs
            .iter()
            .filter(move |pair| pair.clusters.contains(&cluster))
    }

    /// Returns the lowest separation level between `cluster` and any neighbour.
    pub fn weakest_level(&self, cluster: usize) -> Option<SeparationLevel> {
        self.pairs_with(cluster).map(|pair| pair.level).min()
    }

    pub fn has_min_level(&self, min_level: SeparationLevel) -> bool {
        !self.pairs.is_empty() && self.pairs.iter().all(|pair| pair.level >= min_level)
    }

    /// Counts the clusters whose weakest separation is above `Unimodal`.
    pub fn count_separated_clusters(&self) -> usize {
        (0..self.sizes.len())
            .filter(|&cluster| self.weakest_level(cluster) > Some(SeparationLevel::Unimodal))
            .count()
    }

    /// Merges the clusters that are not well separated, and returns the row count of each resulting
    /// mode. Unused entries are 0.
    pub fn compute_mode_sizes(&self) -> Vec<usize> {
        let mut mode_of: Vec<usize> = (0..self.sizes.len()).collect();
        for pair in self
            .pairs
            .iter()
            .filter(|pair| pair.level < SeparationLevel::WellSeparated)
        {
            let [kept, merged] = pair.clusters.map(|cluster| mode_of[cluster]);
            for mode in mode_of.iter_mut().filter(|mode| **mode == merged) {
                *mode = kept;
            }
        }
        let mut mode_sizes = vec![0; self.sizes.len()];
        for (mode, size) in mode_of.into_iter().zip(&self.sizes) {
            mode_sizes[mode] += size;
        }
        mode_sizes
    }

    /// Classifies `cluster` with each level clamped to `min_level..=max_level`. Returns `None` if
    /// it has no sampled rows or no neighbour.
    pub fn classify_cluster(
        &self,
        cluster: usize,
        [min_level, max_level]: [SeparationLevel; 2],
    ) -> Option<Standing> {
        let find_neighbours = |up_to: SeparationLevel| {
            let pairs = self
                .pairs_with(cluster)
                .filter(|pair| pair.level.clamp(min_level, max_level) <= up_to);
            pairs
                .map(|pair| pair.clusters[0] + pair.clusters[1] - cluster + 1)
                .collect()
        };
        Some(
            match self.weakest_level(cluster)?.clamp(min_level, max_level) {
                SeparationLevel::Unimodal => {
                    Standing::Cut(find_neighbours(SeparationLevel::Unimodal))
                }
                SeparationLevel::ShallowDip
                | SeparationLevel::Overlapping
                | SeparationLevel::WellSeparated => {
                    Standing::Touches(find_neighbours(SeparationLevel::WellSeparated))
                }
                SeparationLevel::Isolated => Standing::Apart,
            },
        )
    }
}
