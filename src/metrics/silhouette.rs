//! The silhouette coefficient: how much nearer each row is to its own cluster than to the next.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::numeric::{
    Matrix, Metric, PackedPrototypes, Scores, count_cluster_sizes, find_first_max, vectorised,
};
use crate::parallel::Parallel;

/// Rows in a block: as many `f32` as the widest vector holds.
const LANES: usize = 16;
/// Query rows that are compared with a cluster in one pass, so that its rows are loaded once for
/// all of them.
const ROWS_PER_PASS: usize = 4;
/// Query rows per parallel task: enough to outweigh the scheduling overhead.
const ROWS_PER_TASK: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Silhouette {
    /// The mean over rows.
    pub row_mean: f64,
    /// The mean of the per-cluster means, in which a small cluster counts as much as a large one.
    pub cluster_mean: f64,
}

/// Computes the silhouette of the rows in `queries`, each against all rows. Unassigned rows are
/// skipped, a singleton scores 0, and the result is `None` with fewer than two non-empty clusters.
///
/// Distances are summed without being stored, in `f32` relative to each cluster's mean.
pub(crate) fn compute_silhouette(
    rows: &Matrix,
    labels: &[u32],
    cluster_count: usize,
    queries: &[usize],
) -> Option<Silhouette> {
    let sizes = count_cluster_sizes(labels, cluster_count);
    let mut queries: Vec<usize> = queries
        .iter()
        .copied()
        .filter(|&row| (labels[row] as usize) < cluster_count)
        .collect();
    if sizes.iter().filter(|&&size| size > 0).count() < 2 || queries.is_empty() {
        return None;
    }
    let max_feature_range = rows
        .column_bounds()
        .into_iter()
        .map(|(low, high)| high - low)
        .fold(f64::MIN_POSITIVE, f64::max);
    let scale = 1.0 / max_feature_range;
    let packed = pack_clusters(rows, labels, cluster_count, scale);
    let centroids = Matrix::from_rows(rows.width(), packed.iter().map(|cluster| &cluster.mean));
    let centroids = PackedPrototypes::new(&centroids);
    // Queries from one cluster are compared with the same clusters, which improves locality.
    queries.sort_by_key(|&row| labels[row]);
    let score_batch = |batch: &[usize]| {
        let to_query =
            |&row: &usize| QueryRow::new(rows.row(row), labels[row] as usize, &packed, &centroids);
        score_queries(batch.iter().map(to_query).collect(), &packed, scale)
    };
    let batches = queries.chunks(ROWS_PER_TASK.min(rows.rows_per_chunk()));
    let scores: Vec<f64> = batches.par_map(score_batch).concat();
    let mut sums = vec![0.0; cluster_count];
    let mut counts = vec![0.0; cluster_count];
    for (&row, score) in queries.iter().zip(&scores) {
        sums[labels[row] as usize] += score;
        counts[labels[row] as usize] += 1.0;
    }
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let cluster_means: Vec<f64> = sums
        .into_iter()
        .zip(counts)
        .filter(|(_, count)| *count > 0.0)
        .map(|(sum, count)| sum / count)
        .collect();
    Some(Silhouette {
        row_mean: mean(&scores),
        cluster_mean: mean(&cluster_means),
    })
}

/// Packs the rows of each non-empty cluster.
fn pack_clusters(
    rows: &Matrix,
    labels: &[u32],
    cluster_count: usize,
    scale: f64,
) -> Vec<PackedCluster> {
    let mut members = vec![Vec::new(); cluster_count];
    for (row, &label) in labels.iter().enumerate() {
        if let Some(members) = members.get_mut(label as usize) {
            members.push(row);
        }
    }
    members
        .iter()
        .enumerate()
        .filter(|(_, members)| !members.is_empty())
        .map(|(label, members)| PackedCluster::new(rows, label, members, scale))
        .collect()
}

/// A cluster's centred and scaled rows, in feature-major blocks of 16.
struct PackedCluster {
    label: usize,
    size: usize,
    mean: Vec<f64>,
    lanes: Vec<[f32; LANES]>,
}

impl PackedCluster {
    /// Packs the rows at the indices `members` into `f32` SIMD lanes, centred on their mean and
    /// multiplied by `scale`.
    fn new(rows: &Matrix, label: usize, members: &[usize], scale: f64) -> Self {
        let feature_count = rows.width();
        let mean = rows.select_rows(members).column_means();
        let mut lanes = vec![[0.0; LANES]; members.len().div_ceil(LANES) * feature_count];
        for (index, &row) in members.iter().enumerate() {
            for (feature, (value, mean)) in rows.row(row).iter().zip(&mean).enumerate() {
                lanes[index / LANES * feature_count + feature][index % LANES] =
                    ((value - mean) * scale) as f32;
            }
        }
        Self {
            label,
            size: members.len(),
            mean,
            lanes,
        }
    }
}

/// Returns each query's sum of distances to the cluster's rows. `queries` are feature-major, and
/// centred and scaled like those rows.
#[simd]
fn sum_distances<S: Simd>(
    simd: S,
    cluster: &PackedCluster,
    queries: &[[f32; ROWS_PER_PASS]],
) -> [f64; ROWS_PER_PASS] {
    let zero = f32x16::splat(simd, 0.0);
    let lane_indices = f32x16::from_fn(simd, |lane| lane as f32);
    let mut totals = [zero; ROWS_PER_PASS];
    for (block, first) in cluster
        .lanes
        .chunks_exact(queries.len())
        .zip((0..).step_by(LANES))
    {
        let mut squares = [zero; ROWS_PER_PASS];
        for (lane, values) in block.iter().zip(queries) {
            let lane = f32x16::load_array_ref(simd, lane);
            for (sum, &value) in squares.iter_mut().zip(values) {
                let difference = lane - value;
                *sum = difference.mul_add_precise(difference, *sum);
            }
        }
        let is_row = lane_indices.simd_lt((cluster.size - first) as f32);
        for (total, squares) in totals.iter_mut().zip(squares) {
            *total += is_row.select(squares.sqrt(), zero);
        }
    }
    totals.map(|total| total.to_array().into_iter().map(f64::from).sum())
}

/// A row that is being scored.
struct QueryRow<'a> {
    row: &'a [f64],
    label: usize,
    /// Its squared distance to each cluster's mean.
    centroid_distances: Scores,
    /// The label of the other cluster whose mean is nearest.
    nearest: usize,
    /// a: its mean distance to the other rows of its cluster, or `None` for a singleton.
    within: Option<f64>,
    /// b: its lowest mean distance to the rows of another cluster so far.
    between: f64,
}

impl<'a> QueryRow<'a> {
    fn new(
        row: &'a [f64],
        label: usize,
        clusters: &[PackedCluster],
        centroids: &PackedPrototypes,
    ) -> Self {
        let mut centroid_distances = Scores::default();
        vectorised!(simd => centroids.compute_scores(simd, Metric::SquaredDistance, row, &mut centroid_distances));
        let others = clusters
            .iter()
            .zip(centroid_distances.values())
            .filter(|(cluster, _)| cluster.label != label);
        let nearest = find_first_max(
            others.map(|(cluster, squared_distance)| (cluster.label, -squared_distance)),
        );
        Self {
            row,
            label,
            nearest: nearest.map_or(label, |(label, _)| label),
            centroid_distances,
            within: None,
            between: f64::INFINITY,
        }
    }

    /// These two clusters are visited first, which lets the lower bound prune the most others.
    fn is_own_or_nearest(&self, cluster: &PackedCluster) -> bool {
        cluster.label == self.label || cluster.label == self.nearest
    }

    /// Returns the row's silhouette coefficient, or 0 if `within` is unset or both mean distances
    /// are 0.
    fn coefficient(&self) -> f64 {
        match self.within {
            Some(within) if within.max(self.between) > 0.0 => {
                (self.between - within) / within.max(self.between)
            }
            _ => 0.0,
        }
    }
}

/// Returns the silhouette coefficient of each query. A cluster is skipped if its centroid is too
/// distant for it to be the nearest.
fn score_queries(mut queries: Vec<QueryRow>, clusters: &[PackedCluster], scale: f64) -> Vec<f64> {
    for cluster in clusters {
        let selected = queries
            .iter_mut()
            .filter(|query| query.is_own_or_nearest(cluster));
        update_mean_distances(cluster, selected.collect(), scale);
    }
    for (index, cluster) in clusters.iter().enumerate() {
        // The mean distance to a cluster's rows is at least the distance to their mean.
        let may_be_nearer = |query: &&mut QueryRow| {
            let lower_bound = query.centroid_distances.values()[index].sqrt() * scale;
            lower_bound < query.between && !query.is_own_or_nearest(cluster)
        };
        update_mean_distances(
            cluster,
            queries.iter_mut().filter(may_be_nearer).collect(),
            scale,
        );
    }
    queries.iter().map(QueryRow::coefficient).collect()
}

/// Updates each query's `within` or `between` with its mean distance to `cluster`.
fn update_mean_distances(cluster: &PackedCluster, mut queries: Vec<&mut QueryRow>, scale: f64) {
    let mut centred = Vec::new();
    for queries in queries.chunks_mut(ROWS_PER_PASS) {
        centred.resize(cluster.mean.len(), [0.0; ROWS_PER_PASS]);
        for (index, query) in queries.iter().enumerate() {
            for (slots, (value, mean)) in
                centred.iter_mut().zip(query.row.iter().zip(&cluster.mean))
            {
                slots[index] = ((value - mean) * scale) as f32;
            }
        }
        let totals = vectorised!(simd => sum_distances(simd, cluster, &centred));
        for (query, total) in queries.iter_mut().zip(totals) {
            if cluster.label != query.label {
                query.between = query.between.min(total / cluster.size as f64);
            } else if cluster.size > 1 {
                query.within = Some(total / (cluster.size - 1) as f64);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::UNKNOWN;
    use crate::numeric::test_support::{assert_close, create_column};

    #[test]
    fn coefficient_compares_mean_distances_within_and_between_clusters() {
        let rows = create_column(&[0.0, 2.0, 6.0, 10.0]);
        let coefficients = [0, 1, 2, 3].map(|row| {
            compute_silhouette(&rows, &[0, 0, 1, 1], 2, &[row])
                .unwrap()
                .row_mean
        });
        // (b − a) / max(a, b), where (a, b) is (2, 8), (2, 6), (4, 5) and (4, 9).
        assert_close(&coefficients, &[6.0 / 8.0, 4.0 / 6.0, 1.0 / 5.0, 5.0 / 9.0]);
    }

    #[test]
    fn neighbouring_cluster_has_the_lowest_mean_distance_not_the_nearest_centroid() {
        // From the row at 0, a = 1. Cluster 1 has its centroid at 0 but a mean distance of 10, so
        // cluster 2 gives b = 4.
        let rows = create_column(&[0.0, 1.0, -10.0, 10.0, 4.0]);
        let silhouette = compute_silhouette(&rows, &[0, 0, 1, 1, 2], 3, &[0]).unwrap();
        assert_close(&[silhouette.row_mean], &[3.0 / 4.0]);
    }

    #[test]
    fn singleton_scores_zero_and_unassigned_row_is_skipped() {
        let rows = create_column(&[0.0, 2.0, 8.0, 1.0]);
        let queries = [0, 1, 2, 3];
        let silhouette = compute_silhouette(&rows, &[0, 0, 1, UNKNOWN], 2, &queries).unwrap();
        // The coefficients are (8 − 2) / 8 and (6 − 2) / 6 in cluster 0, and 0 in cluster 1.
        let sum = 6.0 / 8.0 + 4.0 / 6.0;
        assert_close(&[silhouette.row_mean], &[sum / 3.0]);
        assert_close(&[silhouette.cluster_mean], &[(sum / 2.0 + 0.0) / 2.0]);
        assert_eq!(
            compute_silhouette(&rows, &[0, 0, 0, UNKNOWN], 2, &queries),
            None
        );
    }
}
