//! The training rows, with their lazily built prefilter.

use std::collections::HashSet;
use std::convert::Infallible;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::distances::visit_squared_distances;
use super::matrix::Matrix;
use super::mixed_matrix::MixedMatrix;
use super::one_hot_distance::{BATCH_ROWS, OneHotBatch, get_lane_mut};
use super::prefilter::Prefilter;
use crate::cache::get_or_try_init;
use crate::parallel::Parallel;

/// Rows with one-hot codes are processed cluster by cluster, in chunks that fill about this many
/// batches per cluster.
const BATCHES_PER_CLUSTER: usize = 8;

pub(crate) struct Points {
    values: MixedMatrix,
    prefilter: OnceLock<Prefilter>,
}

impl Deref for Points {
    type Target = MixedMatrix;

    fn deref(&self) -> &MixedMatrix {
        &self.values
    }
}

impl Points {
    pub fn new(values: impl Into<MixedMatrix>) -> Self {
        Self {
            values: values.into(),
            prefilter: OnceLock::new(),
        }
    }

    pub(super) fn prefilter(&self) -> &Prefilter {
        let Ok(prefilter) = get_or_try_init(&self.prefilter, || {
            Ok::<_, Infallible>(Prefilter::new(&self.values))
        });
        prefilter
    }

    /// Selects `rows`, which must be ascending. Nothing is copied if they are all the rows.
    pub fn subset(self: &Arc<Self>, rows: &[usize]) -> Arc<Self> {
        if rows.len() == self.len() {
            self.clone()
        } else {
            Arc::new(Self::new(self.select_rows(rows)))
        }
    }

    /// Returns the first `max_count` of `candidates` that differ from all earlier ones.
    pub fn find_distinct_rows(
        &self,
        candidates: impl Iterator<Item = usize>,
        max_count: usize,
    ) -> Vec<usize> {
        let mut seen = HashSet::new();
        // Adding 0 makes −0 equal to 0.
        let to_bits = |row: usize| {
            self.row(row)
                .iter()
                .map(|value| (value + 0.0).to_bits())
                .collect::<Vec<_>>()
        };
        candidates
            .filter(|&row| seen.insert(to_bits(row)))
            .take(max_count)
            .collect()
    }

    /// Counts the distinct rows, stopping at `max_count`.
    pub fn count_distinct_rows(&self, max_count: usize) -> usize {
        self.find_distinct_rows(0..self.len(), max_count).len()
    }

    /// Returns each row's squared distance to its centroid, or 0 if it is unassigned.
    pub fn compute_squared_errors(&self, labels: &[u32], centroids: &Matrix) -> Vec<f64> {
        let mut errors = vec![0.0; self.len()];
        let mut chunk_size = self.rows_per_chunk();
        if self.has_one_hot_columns() {
            chunk_size = chunk_size.max(BATCHES_PER_CLUSTER * BATCH_ROWS * centroids.len());
        }
        let cluster_count = centroids.len();
        let chunks = errors.chunks_mut(chunk_size).zip(labels.chunks(chunk_size));
        chunks
            .enumerate()
            .par_for_each(|(chunk, (errors, labels))| {
                let first = chunk * chunk_size;
                let rows = (first..).zip(labels.iter().map(|&label| label as usize));
                let assigned = rows.filter(|&(_, label)| label < cluster_count);
                let set_error = |row: usize, error| errors[row - first] = error;
                if self.has_one_hot_columns() {
                    self.compute_one_hot_errors(assigned, centroids, set_error);
                } else {
                    let pairs = assigned.map(|(row, label)| (row, centroids.row(label)));
                    visit_squared_distances(self, pairs, set_error);
                }
            });
        errors
    }

    /// Calls `set_error` with each row and its squared distance to its centroid, cluster by
    /// cluster. `labelled` yields `(row, label)` pairs.
    fn compute_one_hot_errors(
        &self,
        labelled: impl Iterator<Item = (usize, usize)>,
        centroids: &Matrix,
        mut set_error: impl FnMut(usize, f64),
    ) {
        let mut members = vec![Vec::new(); centroids.len()];
        for (row, label) in labelled {
            members[label].push(row);
        }
        let mut one_hot_batch = OneHotBatch::new(self);
        for (members, centroid) in members.iter().zip(centroids.rows()) {
            for batch in members.chunks(BATCH_ROWS) {
                one_hot_batch.load_rows(batch.iter().copied());
                let mut errors = one_hot_batch.compute_distances(centroid);
                for (index, &row) in batch.iter().enumerate() {
                    set_error(row, *get_lane_mut(&mut errors, index));
                }
            }
        }
    }

    /// Returns the sum of squared distances from rows to their centroids. Unassigned rows add
    /// nothing.
    pub fn compute_sse(&self, labels: &[u32], centroids: &Matrix) -> f64 {
        self.sum_by_chunks(&self.compute_squared_errors(labels, centroids))
    }

    /// Sums one value per row, chunk by chunk. Seeded results depend on that summation order.
    pub fn sum_by_chunks(&self, row_values: &[f64]) -> f64 {
        let chunks = row_values.chunks(self.rows_per_chunk());
        // An empty sum is −0, which adding 0 turns into 0.
        chunks.map(|chunk| chunk.iter().sum::<f64>()).sum::<f64>() + 0.0
    }
}
