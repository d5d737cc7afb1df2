//! Squared distances from many rows to one point each.
//!
//! A scalar sum over a wide row is limited by the latency of each addition. Eight rows in parallel
//! lanes avoid that, and each still adds its features in order.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::blocks::LANES;
use super::mixed_matrix::MixedMatrix;
use super::scalar::squared_distance;
use super::simd::vectorised;

/// With fewer features, the processor overlaps one row's sum with the next by itself.
const MIN_SIMD_FEATURES: usize = 2 * LANES;
/// Rows that are expanded before any is read, because a vector load stalls on recent scalar stores.
const BATCH_ROWS: usize = 2 * LANES;

/// Calls `visit` with each row index in `pairs` and the row's squared distance to its point.
#[inline]
pub(crate) fn visit_squared_distances<'a>(
    values: &MixedMatrix,
    pairs: impl Iterator<Item = (usize, &'a [f64])>,
    mut visit: impl FnMut(usize, f64),
) {
    let feature_count = values.feature_count();
    if feature_count < MIN_SIMD_FEATURES && !values.has_one_hot_columns() {
        let rows = values.numbers().values();
        pairs.for_each(|(row, point)| {
            visit(
                row,
                squared_distance(&rows[row * feature_count..][..feature_count], point),
            )
        });
        return;
    }
    let mut pairs = pairs.fuse();
    let mut buffers: [Vec<f64>; BATCH_ROWS] = Default::default();
    while let Some(first) = pairs.next() {
        let mut batch = [first; BATCH_ROWS];
        let mut count = 1;
        for (slot, pair) in batch[1..].iter_mut().zip(pairs.by_ref()) {
            *slot = pair;
            count += 1;
        }
        let points = batch.map(|(_, point)| point);
        let mut rows = points;
        for ((slot, buffer), (row, _)) in rows.iter_mut().zip(&mut buffers).zip(&batch[..count]) {
            *slot = values.get_dense_row(*row, buffer);
        }
        let lane_groups = rows.as_chunks().0.iter().zip(points.as_chunks().0);
        for (pairs, (rows, points)) in batch[..count].chunks(LANES).zip(lane_groups) {
            let sums = vectorised!(simd => compute_lane_distances(simd, rows, points));
            for ((row, _), sum) in pairs.iter().zip(sums) {
                visit(*row, sum);
            }
        }
    }
}

/// Returns the squared distance of each row to its point, one pair per lane.
#[simd]
fn compute_lane_distances<'a, S: Simd>(
    simd: S,
    rows: &[&'a [f64]; LANES],
    points: &[&'a [f64]; LANES],
) -> [f64; LANES] {
    let feature_count = rows[0].len();
    let vectorised_count = feature_count - feature_count % LANES;
    // Slices of one known length need no bounds checks in the loop.
    let to_vectors = |values: &'a [f64]| &values.as_chunks::<LANES>().0[..feature_count / LANES];
    let row_vectors = rows.map(to_vectors);
    let point_vectors = points.map(to_vectors);
    let mut sums = f64x8::splat(simd, 0.0);
    for index in 0..feature_count / LANES {
        let mut squares = [sums; LANES];
        for lane in 0..LANES {
            let difference = f64x8::load_array_ref(simd, &row_vectors[lane][index])
                - f64x8::load_array_ref(simd, &point_vectors[lane][index]);
            squares[lane] = difference * difference;
        }
        for feature_squares in transpose_8x8(squares) {
            sums += feature_squares;
        }
    }
    let mut sums = sums.to_array();
    for feature in vectorised_count..feature_count {
        for lane in 0..LANES {
            let difference = rows[lane][feature] - points[lane][feature];
            sums[lane] += difference * difference;
        }
    }
    sums
}

/// Transposes eight vectors of eight lanes.
#[inline(always)]
pub(super) fn transpose_8x8<S: Simd, V: SimdBase<S>>(mut square: [V; LANES]) -> [V; LANES] {
    // Each round moves one bit of the row index into the lane index.
    for _ in 0..LANES.ilog2() {
        let before = square;
        for half in 0..LANES / 2 {
            (square[2 * half], square[2 * half + 1]) =
                before[half].interleave(before[half + LANES / 2]);
        }
    }
    square
}
