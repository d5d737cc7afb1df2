//! Each row's distance to its assigned centroid, and to the nearest other centroid.

use std::ops::Range;

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::numeric::blocks::{LANES, Lane};
use crate::numeric::distances::transpose_8x8;
use crate::numeric::matrix::Matrix;
use crate::numeric::mixed_matrix::MixedMatrix;
use crate::numeric::one_hot_distance::{
    BATCH_ROWS, BatchLanes, OneHotBatch, VECTORS_PER_BATCH, add_numeric_squares, get_lane_mut,
};
use crate::numeric::simd::vectorised;

/// Features transposed at a time: few enough to stay in the L1 cache while they are compared with
/// each centroid.
const FEATURES_PER_PASS: usize = 64;

/// The squared distances of a batch of rows.
struct BatchDistances {
    assigned: BatchLanes,
    /// The lowest weighted squared distance to another centroid.
    other: BatchLanes,
}

/// Calls `visit` with each row, its squared distance to its assigned centroid, and the lowest
/// weighted squared distance to another.
pub(crate) fn visit_second_nearest(
    points: &MixedMatrix,
    rows: Range<usize>,
    labels: &[u32],
    centroids: &Matrix,
    weights: &[f64],
    mut visit: impl FnMut(usize, f64, f64),
) {
    let feature_count = points.feature_count();
    let mut features = vec![BatchLanes::default(); feature_count.min(FEATURES_PER_PASS)];
    let mut sums = vec![BatchLanes::default(); centroids.len()];
    let mut batch_labels = BatchLanes::default();
    let mut one_hot_batch = points
        .has_one_hot_columns()
        .then(|| OneHotBatch::new(points));
    for first in rows.clone().step_by(BATCH_ROWS) {
        let batch = first..rows.end.min(first + BATCH_ROWS);
        if let Some(one_hot_batch) = &mut one_hot_batch {
            one_hot_batch.load_rows(batch.clone());
            for (sums, centroid) in sums.iter_mut().zip(centroids.rows()) {
                *sums = one_hot_batch.compute_distances(centroid);
            }
        } else {
            let values = points.get_numbers(batch.clone());
            for start in (0..feature_count).step_by(FEATURES_PER_PASS) {
                let features = &mut features[..FEATURES_PER_PASS.min(feature_count - start)];
                vectorised!(simd => transpose_batch(simd, values, feature_count, start, features));
                vectorised!(simd => add_squared_differences(simd, features, centroids, start, &mut sums));
            }
        }
        for (index, row) in batch.clone().enumerate() {
            *get_lane_mut(&mut batch_labels, index) = f64::from(labels[row]);
        }
        let BatchDistances {
            mut assigned,
            mut other,
        } = vectorised!(simd => select_distances(simd, &sums, &batch_labels, weights));
        for (index, row) in batch.enumerate() {
            visit(
                row,
                *get_lane_mut(&mut assigned, index),
                *get_lane_mut(&mut other, index),
            );
        }
    }
}

/// Transposes a batch of rows to feature-major order, from the feature `start` on.
#[simd]
fn transpose_batch<S: Simd>(
    simd: S,
    rows: &[f64],
    feature_count: usize,
    start: usize,
    features: &mut [BatchLanes],
) {
    for (vector_index, rows) in rows.chunks(LANES * feature_count).enumerate() {
        let transposed_count = if rows.len() == LANES * feature_count {
            features.len() - features.len() % LANES
        } else {
            0
        };
        for first in (0..transposed_count).step_by(LANES) {
            let mut square = [f64x8::splat(simd, 0.0); LANES];
            for (lane, values) in square.iter_mut().enumerate() {
                *values =
                    f64x8::from_slice(simd, &rows[lane * feature_count + start + first..][..LANES]);
            }
            for (lanes, values) in features[first..][..LANES]
                .iter_mut()
                .zip(transpose_8x8(square))
            {
                lanes[vector_index].store(values);
            }
        }
        for (lane, row) in rows.chunks_exact(feature_count).enumerate() {
            for (lanes, &value) in features[transposed_count..]
                .iter_mut()
                .zip(&row[start + transposed_count..])
            {
                lanes[vector_index].0[lane] = value;
            }
        }
    }
}

/// Adds to each centroid's `totals` the squared differences in the `features` that begin at
/// `start`.
#[simd]
fn add_squared_differences<S: Simd>(
    simd: S,
    features: &[BatchLanes],
    centroids: &Matrix,
    start: usize,
    totals: &mut [BatchLanes],
) {
    for (centroid, totals) in centroids.rows().zip(totals) {
        let mut sums = [f64x8::splat(simd, 0.0); VECTORS_PER_BATCH];
        if start > 0 {
            for (sum, total) in sums.iter_mut().zip(&*totals) {
                *sum = total.load(simd);
            }
        }
        add_numeric_squares(simd, &mut sums, &centroid[start..], &mut features.iter());
        for (total, sum) in totals.iter_mut().zip(sums) {
            total.store(sum);
        }
    }
}

/// Selects each row's distance to its assigned centroid, and the lowest weighted distance to
/// another.
#[simd]
fn select_distances<S: Simd>(
    simd: S,
    totals: &[BatchLanes],
    batch_labels: &BatchLanes,
    weights: &[f64],
) -> BatchDistances {
    let mut assigned = BatchLanes::default();
    let mut other = [Lane([f64::INFINITY; LANES]); VECTORS_PER_BATCH];
    for (index, (totals, &weight)) in totals.iter().zip(weights).enumerate() {
        for vector_index in 0..VECTORS_PER_BATCH {
            let sum = totals[vector_index].load(simd);
            let is_assigned = batch_labels[vector_index].load(simd).simd_eq(index as f64);
            let nearest = other[vector_index].load(simd);
            assigned[vector_index]
                .store(is_assigned.select(sum, assigned[vector_index].load(simd)));
            other[vector_index].store(is_assigned.select(nearest, nearest.min(sum * weight)));
        }
    }
    BatchDistances { assigned, other }
}
