//! The parameters of a Gaussian mixture model, and its log-densities and responsibilities.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use nalgebra::{Cholesky, DMatrix, Dyn};
use serde::{Deserialize, Serialize};

use crate::numeric::{Matrix, MixedMatrix, Projection, find_first_max, vectorised};
use crate::parallel::Parallel;
use crate::{Result, Watch};

/// Rows per tile. A tile is scored feature by feature, so that the loops vectorise.
pub(super) const TILE_ROWS: usize = 32;
/// A component whose log-density is this far below the maximum gets responsibility 0 (e⁻¹⁴ < 10⁻⁶).
const MAX_LOG_DENSITY_DIFFERENCE: f64 = 14.0;

/// A value for each row of a tile.
pub(super) type TileColumn = [f64; TILE_ROWS];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct GaussianMixture {
    /// The PCA projection from the scaled features to the components' space. `None` if that is the
    /// feature space.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub projection: Option<Projection>,
    #[serde(rename = "bells")]
    pub components: Vec<GaussianComponent>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct GaussianComponent {
    /// The mixture weight π.
    #[serde(rename = "share")]
    pub weight: f64,
    pub mean: Vec<f64>,
    pub covariance: Matrix,
}

impl GaussianComponent {
    /// Returns `None` if the covariance is not positive definite.
    fn factorise_covariance(&self) -> Option<Cholesky<f64, Dyn>> {
        let dimension_count = self.mean.len();
        DMatrix::from_row_slice(dimension_count, dimension_count, self.covariance.values())
            .cholesky()
    }

    /// Returns the lower triangular L with covariance = L·Lᵀ, if there is one.
    fn compute_cholesky_factor(&self) -> Option<DMatrix<f64>> {
        self.factorise_covariance().map(Cholesky::unpack)
    }

    /// Returns the inverse of the covariance or, as in scoring, the identity if rounding error among
    /// extreme values has made it singular.
    pub fn compute_precision(&self) -> DMatrix<f64> {
        match self.factorise_covariance() {
            Some(cholesky) => cholesky.inverse(),
            None => DMatrix::identity(self.mean.len(), self.mean.len()),
        }
    }
}

impl GaussianMixture {
    /// Whether the shapes match `feature_count`, the weights are positive and the covariances are
    /// positive definite. A corrupt model file may fail this.
    pub fn is_valid(&self, feature_count: usize) -> bool {
        let has_valid_shape = |projection: &Projection| {
            projection.mean.len() == feature_count && projection.directions.width() == feature_count
        };
        let dimension_count = self
            .projection
            .as_ref()
            .map_or(feature_count, |projection| projection.directions.len());
        let is_valid_component = |component: &GaussianComponent| {
            let shape = [
                component.mean.len(),
                component.covariance.len(),
                component.covariance.width(),
            ];
            shape == [dimension_count; 3]
                && component.weight > 0.0
                && component.compute_cholesky_factor().is_some()
        };
        self.projection.as_ref().is_none_or(has_valid_shape)
            && self.components.iter().all(is_valid_component)
    }

    /// Assigns each row to the component with the largest responsibility.
    pub fn classify(&self, points: &MixedMatrix, watch: &Watch) -> Result<Vec<u32>> {
        let scorer = LogDensityScorer::new(&self.components);
        let mut labels = vec![0; points.len()];
        let chunk_rows = points.rows_per_chunk();
        let label_chunk = |scratch: &mut Vec<f64>, (chunk, labels): (usize, &mut [u32])| {
            watch.check_cancelled()?;
            let values = points.get_dense_rows(
                chunk * chunk_rows..chunk * chunk_rows + labels.len(),
                scratch,
            );
            let projected = self
                .projection
                .as_ref()
                .map(|projection| projection.project_values(values));
            let values = projected.as_ref().map_or(values, Matrix::values);
            let mut scores = Vec::new();
            for (labels, rows) in labels
                .chunks_mut(TILE_ROWS)
                .zip(values.chunks(TILE_ROWS * scorer.dimension_count))
            {
                scorer.compute_log_densities(rows, &mut scores);
                labels.copy_from_slice(&find_winners(&scores)[..labels.len()]);
            }
            Result::<()>::Ok(())
        };
        labels
            .chunks_mut(chunk_rows)
            .enumerate()
            .try_par_map_init(Vec::new, label_chunk)?;
        Ok(labels)
    }

    /// Returns the most probable component for `row`, and every component's responsibility.
    pub fn predict_with_responsibilities(&self, row: &[f64]) -> (usize, Vec<f64>) {
        let projected = self
            .projection
            .as_ref()
            .map(|projection| projection.project_values(row));
        let mut scores = Vec::new();
        LogDensityScorer::new(&self.components)
            .compute_log_densities(projected.as_ref().map_or(row, Matrix::values), &mut scores);
        let mut responsibilities = Vec::new();
        compute_responsibilities(&scores, 0, &mut responsibilities);
        (find_winners(&scores)[0] as usize, responsibilities)
    }

    /// The mean log-likelihood of scaled `rows`.
    pub fn compute_mean_log_likelihood(&self, rows: &Matrix) -> f64 {
        let projected = self
            .projection
            .as_ref()
            .map(|projection| projection.project_rows(rows));
        let rows = projected.as_ref().unwrap_or(rows);
        let scorer = LogDensityScorer::new(&self.components);
        let (mut scores, mut responsibilities) = (Vec::new(), Vec::new());
        let mut sum = 0.0;
        for tile in rows.values().chunks(TILE_ROWS * rows.width()) {
            scorer.compute_log_densities(tile, &mut scores);
            for row in 0..tile.len() / rows.width() {
                sum += compute_responsibilities(&scores, row, &mut responsibilities);
            }
        }
        sum / rows.len() as f64
    }

    /// Returns the columns of a component's Cholesky factor, mapped to scaled feature space. Their
    /// outer products sum to its covariance.
    pub fn compute_ellipse_axes(&self, component_index: usize) -> Vec<Vec<f64>> {
        let cholesky = self.components[component_index]
            .compute_cholesky_factor()
            .unwrap_or_default();
        let axes = cholesky
            .column_iter()
            .map(|axis| Vec::from_iter(axis.iter().copied()));
        match &self.projection {
            Some(projection) => axes
                .map(|axis| projection.unproject_direction(&axis))
                .collect(),
            None => axes.collect(),
        }
    }
}

/// Returns the highest-scoring component for each row of a tile. Ties go to the lowest index.
pub(super) fn find_winners(scores: &[TileColumn]) -> [u32; TILE_ROWS] {
    let mut best = [f64::NEG_INFINITY; TILE_ROWS];
    let mut winners = [0; TILE_ROWS];
    for (component, column) in (0..).zip(scores) {
        for ((best, winner), &score) in best.iter_mut().zip(&mut winners).zip(column) {
            *winner = std::hint::select_unpredictable(score > *best, component, *winner);
            *best = best.max(score);
        }
    }
    winners
}

/// Writes the softmax of one row's `scores` to `responsibilities`, and returns the row's
/// log-likelihood.
pub(super) fn compute_responsibilities(
    scores: &[TileColumn],
    row: usize,
    responsibilities: &mut Vec<f64>,
) -> f64 {
    let log_densities = scores.iter().map(|column| column[row].max(f64::MIN));
    let (_, best) = find_first_max(log_densities.clone().enumerate()).unwrap_or_default();
    responsibilities.clear();
    responsibilities.extend(log_densities.map(|score| match best - score {
        0.0 => 1.0,
        difference if difference < MAX_LOG_DENSITY_DIFFERENCE => (-difference).exp(),
        _ => 0.0,
    }));
    let total: f64 = responsibilities.iter().sum();
    if total == 1.0 {
        return best;
    }
    for responsibility in responsibilities {
        *responsibility /= total;
    }
    best + total.ln()
}

/// Gaussian components with whitening matrices precomputed for fast scoring.
pub(super) struct LogDensityScorer<'a> {
    pub dimension_count: usize,
    components: Vec<WhitenedComponent<'a>>,
}

struct WhitenedComponent<'a> {
    mean: &'a [f64],
    /// The inverse Cholesky factor L⁻¹, stored transposed.
    whitening_matrix: DMatrix<f64>,
    /// ln(weight × density) at the mean.
    peak_log_density: f64,
}

impl<'a> LogDensityScorer<'a> {
    pub fn new(components: &'a [GaussianComponent]) -> Self {
        let dimension_count = components
            .first()
            .map_or(1, |component| component.mean.len());
        let identity = DMatrix::identity(dimension_count, dimension_count);
        let whiten = |component: &'a GaussianComponent| {
            let cholesky = component
                .compute_cholesky_factor()
                .unwrap_or_else(|| identity.clone());
            let half_log_determinant: f64 =
                cholesky.diagonal().iter().map(|value| value.ln()).sum();
            WhitenedComponent {
                mean: &component.mean,
                whitening_matrix: cholesky
                    .solve_lower_triangular_unchecked(&identity)
                    .transpose(),
                peak_log_density: component.weight.ln()
                    - half_log_determinant
                    - dimension_count as f64 * std::f64::consts::TAU.ln() / 2.0,
            }
        };
        Self {
            dimension_count,
            components: components.iter().map(whiten).collect(),
        }
    }

    /// Yields ln(weight × density) of each component at its mean.
    pub fn peak_log_densities(&self) -> impl Iterator<Item = f64> {
        self.components
            .iter()
            .map(|component| component.peak_log_density)
    }

    /// Writes ln(weight × density) of each component at each of a tile's `rows` to `scores`.
    pub fn compute_log_densities(&self, rows: &[f64], scores: &mut Vec<TileColumn>) {
        scores.resize(self.components.len(), [0.0; TILE_ROWS]);
        vectorised!(simd => score_tile(simd, self, rows, scores));
    }
}

#[simd]
fn score_tile<S: Simd>(
    _simd: S,
    scorer: &LogDensityScorer,
    rows: &[f64],
    scores: &mut [TileColumn],
) {
    let dimension_count = scorer.dimension_count;
    let mut tile = vec![[0.0; TILE_ROWS]; dimension_count];
    for (row, values) in rows.chunks_exact(dimension_count).enumerate() {
        for (column, &value) in tile.iter_mut().zip(values) {
            column[row] = value;
        }
    }
    let mut centred = tile.clone();
    for (component, scores) in scorer.components.iter().zip(scores) {
        for ((centred, column), mean) in centred.iter_mut().zip(&tile).zip(component.mean) {
            for row in 0..TILE_ROWS {
                centred[row] = column[row] - mean;
            }
        }
        let mut squared_distances = [0.0; TILE_ROWS];
        for (axis, weights) in component
            .whitening_matrix
            .as_slice()
            .chunks_exact(dimension_count)
            .enumerate()
        {
            let mut whitened = [0.0; TILE_ROWS];
            for (weight, column) in weights[..=axis].iter().zip(&centred) {
                for row in 0..TILE_ROWS {
                    whitened[row] += weight * column[row];
                }
            }
            for row in 0..TILE_ROWS {
                squared_distances[row] += whitened[row] * whitened[row];
            }
        }
        for row in 0..TILE_ROWS {
            scores[row] = component.peak_log_density - squared_distances[row] / 2.0;
        }
    }
}
