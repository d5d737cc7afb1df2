//! The dendrogram of neuron merges, and its cut into any number of clusters.

use super::agglomerate::{Agglomerator, MergeEdge, UnionFind};
use super::connectivity::compute_links;
use crate::dataset::JitteredSample;
use crate::numeric::{Matrix, count_cluster_sizes};
use crate::{Result, Watch};

/// The minimum cluster size is the larger of this and the row count over
/// `MIN_CLUSTER_SIZE_DIVISOR`.
const MIN_CLUSTER_ROWS: usize = 10;
const MIN_CLUSTER_SIZE_DIVISOR: usize = 200;
/// In a small table, the neighbour count and the minimum cluster size are at most the row count
/// divided by this.
const SMALL_TABLE_DIVISOR: usize = 4;
/// Halving the neighbour count separates thin lines, but can also split a unimodal cluster. Its
/// result is accepted only up to this many dimensions, and if each cluster has at least
/// `MIN_RETRY_CLUSTER_FRACTION` of the rows.
const MAX_RETRY_DIMENSIONS: usize = 3;
const MIN_RETRY_CLUSTER_FRACTION: f64 = 0.15;

pub(super) struct Dendrogram {
    /// The merges in order. There is one fewer than there are neurons.
    pub edges: Vec<MergeEdge>,
    /// The pairs of neurons that have a mutual nearest-neighbour edge.
    pub links: Vec<[usize; 2]>,
    /// The number of sample rows assigned to each neuron.
    pub sizes: Vec<usize>,
    pub neighbour_count: usize,
    pub min_cluster_rows: usize,
}

impl Dendrogram {
    /// Builds the dendrogram of the neurons at `centres`. `winners` holds each sample row's neuron.
    /// If no split is found in two or three dimensions, it retries with half the neighbours.
    pub fn build(
        jittered_sample: &JitteredSample,
        centres: &Matrix,
        winners: &[u32],
        neighbour_count: usize,
        watch: &Watch,
    ) -> Result<Self> {
        let dendrogram = Self::build_with_neighbour_count(
            jittered_sample,
            centres,
            winners,
            neighbour_count,
            watch,
        )?;
        if dendrogram.natural_cluster_count() > 1
            || !(2..=MAX_RETRY_DIMENSIONS).contains(&jittered_sample.rows.width())
        {
            return Ok(dendrogram);
        }
        let finer = Self::build_with_neighbour_count(
            jittered_sample,
            centres,
            winners,
            neighbour_count / 2,
            watch,
        )?;
        let cluster_count = finer.natural_cluster_count();
        let mut cluster_sizes = vec![0; cluster_count];
        for (&cluster, size) in finer
            .cut_into_clusters(cluster_count)
            .iter()
            .zip(&finer.sizes)
        {
            cluster_sizes[cluster as usize] += size;
        }
        let is_large =
            |size: &usize| *size as f64 >= MIN_RETRY_CLUSTER_FRACTION * winners.len() as f64;
        Ok(if cluster_count > 1 && cluster_sizes.iter().all(is_large) {
            finer
        } else {
            dendrogram
        })
    }

    /// Links the neurons through their rows' mutual nearest neighbours, and merges them all.
    /// `winners` holds each sample row's neuron, and `requested_neighbours` is reduced for a small
    /// sample.
    fn build_with_neighbour_count(
        jittered_sample: &JitteredSample,
        centres: &Matrix,
        winners: &[u32],
        requested_neighbours: usize,
        watch: &Watch,
    ) -> Result<Self> {
        let small_table_limit = winners.len() / SMALL_TABLE_DIVISOR;
        let neighbour_count = requested_neighbours.min(small_table_limit).max(1);
        let links = compute_links(
            &*jittered_sample.neighbours(neighbour_count, watch)?,
            neighbour_count,
            winners,
            centres.len(),
        );
        let sizes = count_cluster_sizes(winners, centres.len());
        let min_cluster_rows = MIN_CLUSTER_ROWS
            .min(small_table_limit)
            .max(winners.len() / MIN_CLUSTER_SIZE_DIVISOR)
            .max(1);
        Ok(Self {
            edges: Agglomerator::new(&sizes, &links, min_cluster_rows).merge_all(centres, watch)?,
            links: links.into_keys().collect(),
            sizes,
            neighbour_count,
            min_cluster_rows,
        })
    }

    /// The number of clusters when every bottleneck and every disconnected merge is cut.
    pub fn natural_cluster_count(&self) -> usize {
        1 + self
            .edges
            .iter()
            .filter(|edge| edge.kind.merge_score() < 1.0)
            .count()
    }

    /// Returns, for each edge, whether it is cut to leave `cluster_count` clusters.
    pub fn select_cuts(&self, cluster_count: usize) -> Vec<bool> {
        // Among equal scores the latest merge is cut first, as it joined the largest clusters.
        let mut order: Vec<usize> = (0..self.edges.len()).rev().collect();
        order.sort_by(|&a, &b| {
            self.edges[a]
                .kind
                .merge_score()
                .total_cmp(&self.edges[b].kind.merge_score())
        });
        let has_rows = |&edge: &usize| {
            self.edges[edge]
                .endpoints
                .iter()
                .all(|&endpoint| self.sizes[endpoint] > 0)
        };
        let mut is_cut = vec![false; self.edges.len()];
        for edge in order
            .into_iter()
            .filter(has_rows)
            .take(cluster_count.saturating_sub(1))
        {
            is_cut[edge] = true;
        }
        is_cut
    }

    /// Returns each neuron's cluster when the dendrogram is cut into `cluster_count` clusters.
    pub fn cut_into_clusters(&self, cluster_count: usize) -> Vec<u32> {
        let is_cut = self.select_cuts(cluster_count);
        self.label_components(|edge| !is_cut[edge])
    }

    /// Returns each neuron's connected component under the edges for which `is_merged` is true.
    /// Components are numbered in the order of their first neurons.
    pub fn label_components(&self, is_merged: impl Fn(usize) -> bool) -> Vec<u32> {
        let mut union_find = UnionFind::new(self.sizes.len());
        for (_, edge) in self
            .edges
            .iter()
            .enumerate()
            .filter(|(index, _)| is_merged(*index))
        {
            let [first, second] = edge
                .endpoints
                .map(|endpoint| union_find.find_root(endpoint));
            union_find.set_parent(first.max(second), first.min(second));
        }
        let mut clusters: Vec<u32> = Vec::new();
        let mut cluster_count = 0;
        for neuron in 0..self.sizes.len() {
            let root = union_find.find_root(neuron);
            clusters.push(if root == neuron {
                cluster_count
            } else {
                clusters[root]
            });
            cluster_count += u32::from(root == neuron);
        }
        clusters
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::graph::agglomerate::EdgeKind;

    #[test]
    fn disconnected_merges_are_cut_first_and_then_bottlenecks() {
        let create_kind = |strength| EdgeKind::Connected {
            strength,
            internal: 10.0,
            threshold: 4.0,
        };
        // The merge scores are 8/4, 2/4 and −9. The last two are below 1.
        let edges = [
            ([0, 1], create_kind(8.0)),
            ([1, 2], create_kind(2.0)),
            (
                [2, 3],
                EdgeKind::Disconnected {
                    squared_distance: 9.0,
                },
            ),
        ];
        let dendrogram = Dendrogram {
            edges: edges
                .map(|(endpoints, kind)| MergeEdge { endpoints, kind })
                .into(),
            links: vec![[0, 1], [1, 2]],
            sizes: vec![20; 4],
            neighbour_count: 15,
            min_cluster_rows: 10,
        };
        assert_eq!(dendrogram.natural_cluster_count(), 3);
        assert_eq!(dendrogram.cut_into_clusters(2), [0, 0, 0, 1]);
        assert_eq!(dendrogram.cut_into_clusters(3), [0, 0, 1, 2]);
    }
}
