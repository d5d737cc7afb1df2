//! Exact per-cluster sums of rows, by binned (pre-rounded) summation.
//!
//! Each value is split into slices on fixed binary grids, each coarse enough that the slices of all
//! rows add up exactly in an `f64`. A sum is therefore independent of row order: threads may divide
//! the work in any way, and only reassigned rows need updating. A one-hot feature has two values,
//! so its sum follows from how often it is on.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::blocks::LANES;
use super::labels::{PENDING, Reassignment};
use super::matrix::Matrix;
use super::mixed_matrix::MixedMatrix;
use super::points::Points;
use super::prefilter::MagnitudeRange;
use super::row_layout::RowLayout;
use super::simd::vectorised;

/// The bits of precision in an `f64`.
const MANTISSA_BITS: i32 = f64::MANTISSA_DIGITS as i32;
/// The mantissa bits after the binary point.
const FRACTION_BITS: i32 = MANTISSA_BITS - 1;
/// The bias of an `f64`'s stored exponent.
const EXPONENT_BIAS: i32 = 1023;
/// Every `f64` is a multiple of 2 to this power.
const MIN_GRID_EXPONENT: i32 = -1074;
/// Rows added per batch, which keeps the list of reassignments small.
const BATCH_ROWS: usize = 4096;

#[derive(Clone)]
pub(crate) struct ExactClusterSums {
    /// Adding and then subtracting one of these rounds a value to a grid. The finest grid needs
    /// none.
    rounding_constants: Vec<f64>,
    /// The number of numeric features.
    numeric_count: usize,
    /// Indexed by cluster, then by grid, then by numeric feature.
    slices: Vec<f64>,
    /// The total feature count if the points have one-hot columns, and otherwise 0.
    one_hot_stride: usize,
    /// How often each one-hot feature is on, indexed by cluster and then by feature.
    on_counts: Vec<i32>,
    counts: Vec<i64>,
}

impl ExactClusterSums {
    /// Returns zeroed sums. `points` determines only the layout and the rounding constants.
    pub fn new(points: &Points, cluster_count: usize) -> Self {
        let mut sums = Self {
            rounding_constants: compute_rounding_constants(points),
            numeric_count: points.layout().numeric_features.len(),
            slices: Vec::new(),
            one_hot_stride: if points.has_one_hot_columns() {
                points.feature_count()
            } else {
                0
            },
            on_counts: Vec::new(),
            counts: Vec::new(),
        };
        sums.resize(cluster_count);
        sums
    }

    /// Returns each cluster's mean, or zeros for an empty cluster.
    pub fn compute_means(points: &Points, labels: &[u32], cluster_count: usize) -> Matrix {
        let mut means = Matrix::zeros(cluster_count, points.feature_count());
        Self::from_labels(points, labels, cluster_count).write_means(points, &mut means);
        means
    }

    /// Sums the rows by `labels`, skipping unassigned rows.
    pub fn from_labels(points: &Points, labels: &[u32], cluster_count: usize) -> Self {
        let mut sums = Self::new(points, cluster_count);
        for first in (0..labels.len()).step_by(BATCH_ROWS) {
            let reassignments: Vec<_> = (first..labels.len().min(first + BATCH_ROWS))
                .filter(|&row| (labels[row] as usize) < cluster_count)
                .map(|row| Reassignment {
                    row: row as u32,
                    from: PENDING,
                    to: labels[row],
                })
                .collect();
            sums.apply_reassignments(points, &reassignments);
        }
        sums
    }

    fn stride(&self) -> usize {
        (self.rounding_constants.len() + 1) * self.numeric_count
    }

    pub fn resize(&mut self, cluster_count: usize) {
        self.counts.resize(cluster_count, 0);
        self.slices.resize(cluster_count * self.stride(), 0.0);
        self.on_counts
            .resize(cluster_count * self.one_hot_stride, 0);
    }

    /// Discards the sums of `cluster`, so the indices of later clusters decrease by one.
    pub fn remove_cluster(&mut self, cluster: usize) {
        self.counts.remove(cluster);
        self.slices
            .drain(cluster * self.stride()..(cluster + 1) * self.stride());
        self.on_counts
            .drain(cluster * self.one_hot_stride..(cluster + 1) * self.one_hot_stride);
    }

    /// Subtracts each row from the sums of its `from` cluster, unless that is `PENDING`, and adds
    /// it to those of its `to` cluster.
    pub fn apply_reassignments(&mut self, points: &MixedMatrix, reassignments: &[Reassignment]) {
        vectorised!(simd => move_numeric_features(simd, self, points, reassignments));
        if !points.has_one_hot_columns() {
            return;
        }
        for &Reassignment { row, from, to } in reassignments {
            let codes = points.get_codes(row as usize..row as usize + 1);
            if from != PENDING {
                self.adjust_code_counts(from as usize, codes, -1);
            }
            self.adjust_code_counts(to as usize, codes, 1);
        }
    }

    /// Adds `sign` (1 or -1) to the count in `cluster` of each one-hot feature in `codes`. Codes
    /// that are not feature indices are ignored.
    #[inline]
    fn adjust_code_counts(&mut self, cluster: usize, codes: &[u32], sign: i32) {
        let on_counts = &mut self.on_counts[cluster * self.one_hot_stride..][..self.one_hot_stride];
        for &code in codes {
            if let Some(count) = on_counts.get_mut(code as usize) {
                *count += sign;
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (sum, other) in self.slices.iter_mut().zip(&other.slices) {
            *sum += other;
        }
        for (count, other) in self.on_counts.iter_mut().zip(&other.on_counts) {
            *count += other;
        }
        for (count, other) in self.counts.iter_mut().zip(&other.counts) {
            *count += other;
        }
    }

    pub fn cluster_size(&self, cluster: usize) -> usize {
        self.counts[cluster] as usize
    }

    pub fn cluster_sizes(&self) -> Vec<usize> {
        self.counts.iter().map(|&count| count as usize).collect()
    }

    /// Writes each cluster's mean to its row of `means`. An empty cluster's row is unchanged.
    pub fn write_means(&self, points: &MixedMatrix, means: &mut Matrix) {
        let layout = points.layout();
        for (cluster, (mean, &count)) in means.rows_mut().zip(&self.counts).enumerate() {
            if count <= 0 {
                continue;
            }
            mean.fill(0.0);
            let slices = &self.slices[cluster * self.stride()..][..self.stride()];
            for slice in slices.chunks(self.numeric_count.max(1)).rev() {
                for (sum, part) in mean.iter_mut().zip(slice) {
                    *sum += part;
                }
            }
            if points.has_one_hot_columns() {
                for (index, &feature) in layout.numeric_features.iter().enumerate().rev() {
                    mean[feature] = mean[index];
                }
            }
            for feature in layout.one_hot_features() {
                mean[feature] = self.sum_one_hot_feature(layout, cluster, feature);
            }
            for sum in mean {
                *sum /= count as f64;
            }
        }
    }

    /// Returns the sum of `feature` over the rows of `cluster`, from the counts of its on and off
    /// values.
    fn sum_one_hot_feature(&self, layout: &RowLayout, cluster: usize, feature: usize) -> f64 {
        let on_count = f64::from(self.on_counts[cluster * self.one_hot_stride + feature]);
        let counts = [self.counts[cluster] as f64 - on_count, on_count];
        sum_repeated_values(
            [layout.off[feature], layout.on[feature]],
            counts,
            &self.rounding_constants,
        )
    }

    /// Subtracts a row's slices from the cluster `from`, if any, and adds them to the cluster `to`.
    #[inline(always)]
    fn move_row<S: Simd>(&mut self, simd: S, row: &[f64], from: Option<usize>, to: usize) {
        let numeric_count = self.numeric_count;
        let stride = self.stride();
        let Self {
            rounding_constants,
            slices,
            counts,
            ..
        } = self;
        let finest = rounding_constants.len() * numeric_count;
        let (vectors, rest) = row.as_chunks::<LANES>();
        let offsets = SliceOffsets {
            from: from.map(|cluster| cluster * stride),
            to: to * stride,
        };
        for (offset, values) in (0..).step_by(LANES).zip(vectors) {
            let mut remainder = f64x8::load_array_ref(simd, values);
            for (grid, &constant) in rounding_constants.iter().enumerate() {
                let part = (remainder + constant) - constant;
                offsets.transfer_vector(simd, slices, grid * numeric_count + offset, part);
                remainder -= part;
            }
            offsets.transfer_vector(simd, slices, finest + offset, remainder);
        }
        for (offset, &value) in (numeric_count - rest.len()..).zip(rest) {
            let mut remainder = value;
            for (grid, constant) in rounding_constants.iter().enumerate() {
                let part = (remainder + constant) - constant;
                offsets.transfer_scalar(slices, grid * numeric_count + offset, part);
                remainder -= part;
            }
            offsets.transfer_scalar(slices, finest + offset, remainder);
        }
        counts[to] += 1;
        if let Some(from) = from {
            counts[from] -= 1;
        }
    }
}

/// Sums two `values` that occur `counts` times each, as their slices would be summed: the finest
/// grid first.
fn sum_repeated_values(values: [f64; 2], counts: [f64; 2], rounding_constants: &[f64]) -> f64 {
    let total = |parts: [f64; 2]| parts[0] * counts[0] + parts[1] * counts[1];
    let Some((constant, finer)) = rounding_constants.split_first() else {
        return total(values) + 0.0;
    };
    let parts = values.map(|value| (value + constant) - constant);
    sum_repeated_values([values[0] - parts[0], values[1] - parts[1]], counts, finer) + total(parts)
}

/// Returns the rounding constant of each grid that `points` need, the coarsest first.
fn compute_rounding_constants(points: &Points) -> Vec<f64> {
    let exponent = |value: f64| (value.to_bits() >> FRACTION_BITS) as i32 - EXPONENT_BIAS;
    let MagnitudeRange { min, max } = points.prefilter().magnitudes;
    // The bits by which a sum over all rows can exceed one row's slice.
    let headroom = (points.len().max(4).ilog2() + 1) as i32;
    let finest = (exponent(min) - FRACTION_BITS).max(MIN_GRID_EXPONENT);
    let mut rounding_constants = Vec::new();
    let mut grid = exponent(max) + 1 + headroom - MANTISSA_BITS;
    while min <= max && grid > finest {
        rounding_constants.push(1.5 * 2f64.powi(grid + FRACTION_BITS));
        grid += headroom - MANTISSA_BITS;
    }
    rounding_constants
}

/// The offsets in `slices` of the cluster that a row leaves, and of the one that it joins.
#[derive(Clone, Copy)]
struct SliceOffsets {
    from: Option<usize>,
    to: usize,
}

impl SliceOffsets {
    /// Adds `part` to `slices` at `to + offset`, and subtracts it at `from + offset` if `from` is
    /// set.
    #[inline(always)]
    fn transfer_vector<S: Simd>(self, simd: S, slices: &mut [f64], offset: usize, part: f64x8<S>) {
        add_vector(simd, &mut slices[self.to + offset..], part);
        if let Some(from) = self.from {
            add_vector(simd, &mut slices[from + offset..], -part);
        }
    }

    /// Adds `part` to `slices` at `to + offset`, and subtracts it at `from + offset` if `from` is
    /// set.
    #[inline(always)]
    fn transfer_scalar(self, slices: &mut [f64], offset: usize, part: f64) {
        slices[self.to + offset] += part;
        if let Some(from) = self.from {
            slices[from + offset] -= part;
        }
    }
}

#[inline(always)]
fn add_vector<S: Simd>(simd: S, sums: &mut [f64], part: f64x8<S>) {
    (f64x8::from_slice(simd, &sums[..LANES]) + part).store_slice(&mut sums[..LANES]);
}

/// Applies `reassignments` to the numeric sums and the cluster sizes, but not to the one-hot
/// counts.
#[simd]
fn move_numeric_features<S: Simd>(
    simd: S,
    sums: &mut ExactClusterSums,
    points: &MixedMatrix,
    reassignments: &[Reassignment],
) {
    if sums.numeric_count > 0 {
        let rows = reassignments
            .iter()
            .map(|reassignment| reassignment.row as usize);
        points.numbers().prefetch_rows(rows);
    }
    for &Reassignment { row, from, to } in reassignments {
        let values = points.get_numbers(row as usize..row as usize + 1);
        // Each call is compiled without the branch on `from`.
        match from {
            PENDING => sums.move_row(simd, values, None, to as usize),
            from => sums.move_row(simd, values, Some(from as usize), to as usize),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removing_a_huge_row_loses_no_precision() {
        let points = Points::new(Matrix::from_rows(1, [[1e30], [0.1], [0.2], [-3e-20]]));
        let mut sums = ExactClusterSums::from_labels(&points, &[0, 0, 0, 1], 2);
        sums.apply_reassignments(
            &points,
            &[Reassignment {
                row: 0,
                from: 0,
                to: 1,
            }],
        );
        let mut means = Matrix::from_rows(1, [[0.0], [0.0]]);
        sums.write_means(&points, &mut means);
        assert_eq!(means.values(), [(0.1 + 0.2) / 2.0, 5e29]);
    }
}
