//! One Gaussian component of the outlier model. It stores the precision matrix, which gives each
//! feature's conditional distribution directly.

use serde::{Deserialize, Serialize};

use crate::cluster::GaussianComponent;
use crate::numeric::{Matrix, dot, has_missing};

/// Scaled values are clipped to this magnitude, so that their squares leave precision for the other
/// features.
pub(super) const MAX_SCALED_VALUE: f64 = 1e6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct PrecisionComponent {
    pub mean: Vec<f64>,
    /// The block-diagonal inverse of the covariance. The matrix width is the block size, and each
    /// feature's row holds only its own block.
    pub precision: Matrix,
}

/// A row's residuals from one component. It is reused between rows to avoid allocations.
#[derive(Default)]
pub(super) struct Residuals {
    /// The row minus the mean, with 0 for a missing value.
    offsets: Vec<f64>,
    /// The precision times the offsets.
    gradient: Vec<f64>,
    /// Each feature's precision conditional on the others, or 0 for a missing value.
    conditional_precisions: Vec<f64>,
    block_buffer: Vec<f64>,
}

impl PrecisionComponent {
    /// Joins the components at `index` of consecutive blocks of features.
    pub fn from_blocks(blocks: &[Vec<GaussianComponent>], index: usize) -> Self {
        let mut mean = Vec::new();
        let mut precision = Matrix::new(blocks[0][index].mean.len());
        for block in blocks {
            mean.extend(&block[index].mean);
            for column in block[index].compute_precision().column_iter() {
                let mut precision_row = Vec::from_iter(column.iter().copied());
                precision_row.resize(precision.width(), 0.0);
                precision.push(&precision_row);
            }
        }
        Self { mean, precision }
    }

    /// Fills `residuals` for a scaled `row`, marginalising over its missing (NaN) values.
    pub fn compute_residuals(&self, row: &[f64], residuals: &mut Residuals) {
        let Residuals {
            offsets,
            gradient,
            conditional_precisions,
            block_buffer,
        } = residuals;
        let block_size = self.precision.width();
        let offset = |(value, mean): (&f64, &f64)| if value.is_nan() { 0.0 } else { value - mean };
        offsets.clear();
        offsets.extend(row.iter().zip(&self.mean).map(offset));
        gradient.clear();
        gradient.resize(row.len(), 0.0);
        conditional_precisions.resize(row.len(), 0.0);
        let blocks = row
            .chunks(block_size)
            .zip(self.precision.values().chunks(block_size * block_size));
        for (block_start, (values, mut precision)) in (0..).step_by(block_size).zip(blocks) {
            if has_missing(values) {
                precision.clone_into(block_buffer);
                marginalise_missing(block_buffer, block_size, values);
                precision = block_buffer;
            }
            let gradient = &mut gradient[block_start..][..values.len()];
            for (index, precision_row) in precision.chunks_exact(block_size).enumerate() {
                conditional_precisions[block_start + index] = precision_row[index];
                let offset = offsets[block_start + index];
                for (gradient_entry, weight) in gradient.iter_mut().zip(precision_row) {
                    *gradient_entry += weight * offset;
                }
            }
        }
    }

    pub fn is_valid(&self, feature_count: usize) -> bool {
        let block_size = self.precision.width();
        let has_positive_diagonal =
            |(index, precision_row): (usize, &[f64])| precision_row[index % block_size] > 0.0;
        self.mean.len() == feature_count
            && self.precision.len() == feature_count
            && block_size <= feature_count
            && self.precision.rows().enumerate().all(has_positive_diagonal)
    }
}

/// Replaces `block` by the marginal precision of the non-missing `values`, using the Schur
/// complement.
fn marginalise_missing(block: &mut [f64], block_size: usize, values: &[f64]) {
    for missing in (0..values.len()).filter(|&index| values[index].is_nan()) {
        let pivot_row = block[missing * block_size..][..block_size].to_vec();
        for precision_row in block.chunks_exact_mut(block_size) {
            let factor = precision_row[missing] / pivot_row[missing];
            for (weight, pivot_entry) in precision_row.iter_mut().zip(&pivot_row) {
                *weight -= factor * pivot_entry;
            }
        }
    }
}

impl Residuals {
    pub fn gradient(&self) -> &[f64] {
        &self.gradient
    }
    /// Returns the squared Mahalanobis distance.
    pub fn squared_distance(&self) -> f64 {
        dot(&self.offsets, &self.gradient).max(0.0)
    }

    /// Returns the squared standardised residual of a feature, conditional on the other features.
    pub fn squared_residual(&self, feature: usize) -> f64 {
        match self.conditional_precisions[feature] {
            precision if precision > 0.0 => self.gradient[feature].powi(2) / precision,
            _ => 0.0,
        }
    }

    /// Returns the raw outlier score: the Mahalanobis distance, which detects many small
    /// deviations, plus the largest standardised residual, which detects one large one.
    pub fn compute_score(&self) -> f64 {
        let squared_residuals =
            (0..self.gradient.len()).map(|feature| self.squared_residual(feature));
        self.squared_distance().sqrt() + squared_residuals.fold(0.0, f64::max).sqrt()
    }

    /// Returns a feature's conditional mean and standard deviation given the other features.
    /// `value` is its observed value.
    pub fn predict_value(&self, feature: usize, value: f64) -> (f64, f64) {
        let precision = self.conditional_precisions[feature];
        (
            value - self.gradient[feature] / precision,
            precision.sqrt().recip(),
        )
    }
}
