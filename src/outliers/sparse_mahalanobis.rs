//! A SIMD kernel for the Mahalanobis distance of sparse rows. A row is a list of offsets from an
//! origin, so a one-hot column costs one entry however many features it has.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::component::{PrecisionComponent, Residuals};
use crate::numeric::{LANES, Lane, Scores};

/// A feature index and the row's offset from the origin in that feature.
pub(super) type SparseEntry = (usize, f64);

pub(super) struct SparseMahalanobis {
    /// Each feature's row of the precision matrix, padded to `lanes_per_row` lanes.
    precision_rows: Vec<Lane>,
    lanes_per_row: usize,
    /// For each feature, the index of the lane in which its block starts.
    first_lanes: Vec<usize>,
    /// Each feature's variance conditional on the others: the reciprocal of its diagonal precision.
    conditional_variances: Scores,
    /// The precision matrix times (origin − mean).
    origin_gradient: Scores,
    origin_squared_distance: f64,
}

impl SparseMahalanobis {
    pub fn new(component: &PrecisionComponent, origin: &[f64]) -> Self {
        let feature_count = origin.len();
        let block_size = component.precision.width();
        let count_lanes = |block_start: usize| (block_start % LANES + block_size).div_ceil(LANES);
        let lanes_per_row = (0..feature_count)
            .step_by(block_size)
            .map(count_lanes)
            .max()
            .unwrap_or(1);
        let mut residuals = Residuals::default();
        component.compute_residuals(origin, &mut residuals);
        let mut kernel = Self {
            precision_rows: vec![Lane::default(); feature_count * lanes_per_row],
            lanes_per_row,
            first_lanes: Vec::with_capacity(feature_count),
            conditional_variances: Scores::default(),
            origin_gradient: Scores::default(),
            origin_squared_distance: residuals.squared_distance(),
        };
        kernel.conditional_variances.resize(feature_count);
        // The last block's rows may extend past the last feature.
        kernel
            .origin_gradient
            .resize(feature_count + lanes_per_row * LANES);
        kernel.origin_gradient.values_mut()[..feature_count].copy_from_slice(residuals.gradient());
        for (feature, precision_row) in component.precision.rows().enumerate() {
            let block_start = feature - feature % block_size;
            let destination: &mut [f64] =
                bytemuck::cast_slice_mut(&mut kernel.precision_rows[feature * lanes_per_row..]);
            destination[block_start % LANES..][..block_size].copy_from_slice(precision_row);
            kernel.first_lanes.push(block_start / LANES);
            kernel.conditional_variances.values_mut()[feature] =
                precision_row[feature % block_size].recip();
        }
        kernel
    }

    /// Returns [`Residuals::squared_distance`] up to rounding, or NaN if a value is missing. Sets
    /// `gradient` to the precision matrix times (row − mean).
    #[inline(always)]
    pub fn compute_squared_distance<S: Simd>(
        &self,
        simd: S,
        row: &[SparseEntry],
        gradient: &mut Scores,
    ) -> f64 {
        gradient.0.clone_from(&self.origin_gradient.0);
        for &(feature, offset) in row {
            let precision_row =
                &self.precision_rows[feature * self.lanes_per_row..][..self.lanes_per_row];
            for (gradient_lane, weights) in gradient.0[self.first_lanes[feature]..]
                .iter_mut()
                .zip(precision_row)
            {
                gradient_lane.store(gradient_lane.load(simd) + weights.load(simd) * offset);
            }
        }
        let mut squared_distance = self.origin_squared_distance;
        for &(feature, offset) in row {
            squared_distance +=
                offset * (gradient.values()[feature] + self.origin_gradient.values()[feature]);
        }
        // Unlike `max`, this keeps a NaN.
        squared_distance.clamp(0.0, f64::MAX)
    }

    /// Returns the largest [`Residuals::squared_residual`] of the row that has this `gradient`.
    #[inline(always)]
    pub fn max_squared_residual<S: Simd>(&self, simd: S, gradient: &Scores) -> f64 {
        let mut max = f64x8::splat(simd, 0.0);
        for (gradient_lane, variance) in gradient.0.iter().zip(&self.conditional_variances.0) {
            max =
                max.max(gradient_lane.load(simd) * gradient_lane.load(simd) * variance.load(simd));
        }
        -(-max).reduce_min()
    }
}
