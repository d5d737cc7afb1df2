//! Lloyd's algorithm: cluster assignments, with incrementally updated per-cluster sums.

use crate::numeric::exact_sums::ExactClusterSums;
use crate::numeric::labels::{PENDING, Reassignment};
use crate::numeric::matrix::Matrix;
use crate::numeric::nearest::{HamerlyBounds, PrototypeSearch, RowChunk};
use crate::numeric::points::Points;
use crate::parallel::Parallel;
use crate::{Result, Watch};

/// Hamerly's bounds are enabled once at most one row in this many changes cluster, when they start
/// to skip entire tiles. With `MIN_WEIGHTS_FOR_BOUNDS` centroid values or more, their overhead is
/// negligible and they are enabled from the start.
const MIN_ROWS_PER_MOVE_FOR_BOUNDS: usize = 500;
const MIN_WEIGHTS_FOR_BOUNDS: usize = 1000;
/// Updating the bounds has a cost per centroid, which a table with fewer rows per cluster does not
/// recover.
const MIN_CLUSTER_ROWS_FOR_BOUNDS: usize = 100;

#[derive(Clone, Copy)]
pub(crate) struct Assignment {
    pub row: u32,
    pub cluster: u32,
}

/// The number of rows that an assignment step moved, and the first of them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reassignments {
    pub count: usize,
    pub first_row: Option<usize>,
}

impl Reassignments {
    fn merge(&mut self, later: Self) {
        self.count += later.count;
        self.first_row = self.first_row.or(later.first_row);
    }
}

#[derive(Clone)]
pub(crate) struct Assignments {
    pub labels: Vec<u32>,
    pub sums: ExactClusterSums,
    bounds: Option<HamerlyBounds>,
}

impl Assignments {
    /// Creates `cluster_count` empty clusters, with every row unassigned.
    pub fn new(points: &Points, cluster_count: usize) -> Self {
        Self {
            labels: vec![PENDING; points.len()],
            sums: ExactClusterSums::new(points, cluster_count),
            bounds: None,
        }
    }

    /// Appends an empty cluster.
    pub fn add_cluster(&mut self) {
        self.sums.resize(self.sums.cluster_sizes().len() + 1);
        self.bounds = None;
    }

    /// Keeps the clusters in `kept`, which must be sorted. Rows of the others become unassigned.
    pub fn retain_clusters(&mut self, kept: &[usize]) {
        let renumbered: Vec<u32> = (0..self.sums.cluster_sizes().len())
            .map(|cluster| {
                kept.binary_search(&cluster)
                    .map_or(PENDING, |index| index as u32)
            })
            .collect();
        self.bounds = None;
        for label in &mut self.labels {
            *label = renumbered[*label as usize];
        }
        for cluster in (0..renumbered.len()).rev() {
            if renumbered[cluster] == PENDING {
                self.sums.remove_cluster(cluster);
            }
        }
    }

    /// Assigns each row to its nearest centroid, and updates the sums and distance bounds.
    pub fn assign_to_nearest(
        &mut self,
        points: &Points,
        centres: &Matrix,
        watch: &Watch,
    ) -> Result<Reassignments> {
        if let Some(bounds) = &mut self.bounds {
            bounds.update_drift(points, centres);
        }
        let moved = self.relabel_rows(points, centres, watch)?;
        let are_bounds_useful = moved.count * MIN_ROWS_PER_MOVE_FOR_BOUNDS <= points.len()
            || centres.values().len() >= MIN_WEIGHTS_FOR_BOUNDS;
        if are_bounds_useful && points.len() >= MIN_CLUSTER_ROWS_FOR_BOUNDS * centres.len() {
            self.bounds
                .get_or_insert_with(|| HamerlyBounds::new(points, centres));
        }
        Ok(moved)
    }

    /// Assigns each row to its nearest centroid in parallel, and updates the sums. Any distance
    /// bounds must already include the drift of `centres`.
    fn relabel_rows(
        &mut self,
        points: &Points,
        centres: &Matrix,
        watch: &Watch,
    ) -> Result<Reassignments> {
        let matcher = PrototypeSearch::new_euclidean(points, centres);
        let cluster_count = self.sums.cluster_sizes().len();
        let relabel_chunk = |chunk: RowChunk, apply: &mut dyn FnMut(&[Reassignment])| {
            let mut moved = Reassignments::default();
            matcher.update_labels(chunk, watch, |moves| {
                apply(moves);
                let first_row = moves.first().map(|first| first.row as usize);
                moved.merge(Reassignments {
                    count: moves.len(),
                    first_row,
                });
            })?;
            Ok(moved)
        };
        let mut chunks = matcher.split_chunks(&mut self.labels, self.bounds.as_mut());
        if chunks.len() == 1 {
            return relabel_chunk(chunks.remove(0), &mut |moves| {
                self.sums.apply_reassignments(points, moves)
            });
        }
        let relabel_with_local_sums = |chunk| {
            // Allocate lazily: sums over many features are costly, and often no row moves.
            let mut sums = None;
            let moved = relabel_chunk(chunk, &mut |moves| {
                if !moves.is_empty() {
                    let sums =
                        sums.get_or_insert_with(|| ExactClusterSums::new(points, cluster_count));
                    sums.apply_reassignments(points, moves);
                }
            })?;
            Ok((moved, sums))
        };
        let chunk_results: Result<Vec<_>> = chunks.try_par_map(relabel_with_local_sums);
        let mut total = Reassignments::default();
        for (moved, sums) in chunk_results? {
            if let Some(sums) = sums {
                self.sums.merge(&sums);
            }
            total.merge(moved);
        }
        Ok(total)
    }

    /// Moves one row to a cluster, updates the sums, and invalidates the row's distance bounds.
    pub fn assign_row(&mut self, points: &Points, assignment: Assignment) {
        let Assignment { row, cluster: to } = assignment;
        let from = std::mem::replace(&mut self.labels[row as usize], to);
        self.sums
            .apply_reassignments(points, &[Reassignment { row, from, to }]);
        if let Some(bounds) = &mut self.bounds {
            bounds.invalidate_row(row as usize);
        }
    }
}

/// Runs up to `max_iterations` of Lloyd's algorithm from `centroids`, and returns each row's
/// cluster. An empty cluster is not reseeded.
pub(crate) fn run_kmeans(
    points: &Points,
    mut centroids: Matrix,
    max_iterations: usize,
    watch: &Watch,
) -> Result<Vec<u32>> {
    let mut assignments = Assignments::new(points, centroids.len());
    assignments.assign_to_nearest(points, &centroids, watch)?;
    for _ in 0..max_iterations {
        assignments.sums.write_means(points, &mut centroids);
        if assignments
            .assign_to_nearest(points, &centroids, watch)?
            .count
            == 0
        {
            break;
        }
    }
    Ok(assignments.labels)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn run_kmeans_stops_after_max_iterations() {
        let points = Points::new(Matrix::from_rows(1, [[0.0], [2.0], [10.0], [12.0]]));
        let find_labels = |max_iterations| {
            let seeds = points.select_dense_rows(&[0, 1]);
            run_kmeans(&points, seeds, max_iterations, &Watch::default()).unwrap()
        };
        assert_eq!(find_labels(0), [0, 1, 1, 1]);
        // The centroids have moved to 0 and 8.
        assert_eq!(find_labels(1), [0, 0, 1, 1]);
    }
}
