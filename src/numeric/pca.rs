//! Principal component analysis, by subspace iteration on the smaller dimension of the matrix.

use std::ops::RangeInclusive;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::blocks::{Metric, PackedPrototypes, Scores};
use super::matrix::Matrix;
use super::random;
use super::random::RngStream;
use super::scalar::find_first_max;
use super::simd::vectorised;
use crate::parallel::Parallel;
use crate::{Result, Watch};

/// Extra directions in the subspace, which speed up convergence of the requested ones.
const OVERSAMPLING: usize = 8;
/// A fixed iteration count keeps the cost predictable.
const ITERATION_COUNT: usize = 8;
/// If the dimension is at most this multiple of the subspace size, a full eigendecomposition is
/// cheaper than iterating.
const FULL_DECOMPOSITION_RATIO: usize = 4;
/// A component with less than this fraction of the first one's variance is rounding error.
const MIN_RELATIVE_VARIANCE: f64 = 1e-12;

/// If the sum of squares is in this range, no product overflows or underflows, and the data is not
/// rescaled.
const SAFE_SQUARED_NORMS: RangeInclusive<f64> = 1e-30..=1e30;

pub(crate) struct PrincipalComponents {
    /// Unit vectors, in descending order of variance.
    pub directions: Vec<Vec<f64>>,
    /// The population variance along each direction.
    pub variances: Vec<f64>,
    pub total_variance: f64,
}

/// Returns the first `component_count` principal components of `rows`, or as many as there are
/// features.
pub(crate) fn compute_principal_components(
    rows: &Matrix,
    component_count: usize,
    watch: &Watch,
) -> Result<PrincipalComponents> {
    let feature_count = rows.width();
    let mean = rows.column_means();
    let row_count = rows.len().max(1) as f64;
    let mut centred = Vec::with_capacity(rows.values().len());
    for row in rows.rows() {
        centred.extend(row.iter().zip(&mean).map(|(value, mean)| value - mean));
    }
    let mut centred = DMatrix::from_vec(feature_count, rows.len(), centred);
    let mut scale = 1.0;
    if !SAFE_SQUARED_NORMS.contains(&centred.norm_squared()) && centred.amax() > 0.0 {
        scale = centred.amax();
        centred /= scale;
    }
    // A transposed view would avoid this copy, but nalgebra's small-matrix products mishandle its
    // strides.
    let transposed = centred.transpose();
    let (vectors, eigenvalues) = if component_count < rows.len() && rows.len() < feature_count {
        let (row_vectors, eigenvalues) =
            find_top_eigenvectors(&transposed, &centred, component_count, watch)?;
        let mut vectors = &centred * row_vectors;
        if eigenvalues
            .iter()
            .all(|eigenvalue| *eigenvalue > MIN_RELATIVE_VARIANCE * eigenvalues[0])
        {
            vectors
                .column_iter_mut()
                .for_each(|mut vector| vector /= vector.norm());
        } else {
            vectors = vectors.qr().q();
        }
        (vectors, eigenvalues)
    } else {
        find_top_eigenvectors(&centred, &transposed, component_count, watch)?
    };
    let fix_sign = |vector: &[f64]| {
        // The sign is arbitrary. Making the largest coordinate positive keeps the plot from
        // flipping.
        let sign = find_first_max(vector.iter().map(|value| (value.signum(), value.abs())))
            .map_or(1.0, |(sign, _)| sign);
        vector.iter().map(|value| value * sign).collect()
    };
    let to_variance = |sum_of_squares: f64| sum_of_squares.max(0.0) * scale * scale / row_count;
    Ok(PrincipalComponents {
        directions: vectors
            .as_slice()
            .chunks(feature_count)
            .map(fix_sign)
            .collect(),
        variances: eigenvalues.into_iter().map(to_variance).collect(),
        total_variance: to_variance(centred.norm_squared()),
    })
}

/// Returns the first `component_count` eigenvectors of `matrix` times its `transpose`, and their
/// eigenvalues.
fn find_top_eigenvectors(
    matrix: &DMatrix<f64>,
    transpose: &DMatrix<f64>,
    component_count: usize,
    watch: &Watch,
) -> Result<(DMatrix<f64>, Vec<f64>)> {
    let dimension = matrix.nrows();
    let subspace_size = component_count + OVERSAMPLING;
    // Each iteration multiplies by both factors, which for a small dimension costs more than
    // forming their product.
    let product = (dimension <= 2 * ITERATION_COUNT * subspace_size).then(|| matrix * transpose);
    let multiply = |basis: &DMatrix<f64>| match &product {
        Some(product) => product * basis,
        None => matrix * (transpose * basis),
    };
    let mut basis = DMatrix::identity(
        dimension,
        dimension.min(FULL_DECOMPOSITION_RATIO * subspace_size),
    );
    if basis.ncols() < dimension {
        let mut rng = random::create_rng(0, RngStream::Initialisation);
        basis = DMatrix::from_fn(dimension, subspace_size, |_, _| {
            random::sample_normal(&mut rng)
        });
        for _ in 0..ITERATION_COUNT {
            watch.check_cancelled()?;
            basis = multiply(&basis).qr().q();
        }
    }
    let eigen = (basis.transpose() * multiply(&basis)).symmetric_eigen();
    let mut order: Vec<usize> = (0..basis.ncols()).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    order.truncate(component_count);
    let eigenvalues = order
        .iter()
        .map(|&index| eigen.eigenvalues[index])
        .collect();
    Ok((
        basis * eigen.eigenvectors.select_columns(&order),
        eigenvalues,
    ))
}

/// A linear projection: subtracts `mean`, and takes the dot product with each direction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Projection {
    #[serde(rename = "middle")]
    pub mean: Vec<f64>,
    /// A unit vector in each row.
    pub directions: Matrix,
}

impl Projection {
    /// Fits a projection on the first `component_count` principal components of `rows`.
    pub fn fit_pca(rows: &Matrix, component_count: usize, watch: &Watch) -> Result<Self> {
        let directions = compute_principal_components(rows, component_count, watch)?.directions;
        Ok(Self {
            mean: rows.column_means(),
            directions: Matrix::from_rows(rows.width(), directions),
        })
    }

    /// Returns the projection on only the first `count` directions.
    pub fn truncated(&self, count: usize) -> Self {
        let directions = Matrix::from_rows(self.mean.len(), self.directions.rows().take(count));
        Self {
            mean: self.mean.clone(),
            directions,
        }
    }

    /// Projects the row-major rows in `values`.
    pub fn project_values(&self, values: &[f64]) -> Matrix {
        let blocks = PackedPrototypes::new(&self.directions);
        let mut scores = Scores::default();
        let mut projected = Matrix::new(blocks.len());
        let mut negated_row = self.mean.clone();
        for row in values.chunks_exact(self.mean.len()) {
            // The kernel negates its dot products, so it is given the negated row.
            for ((slot, mean), value) in negated_row.iter_mut().zip(&self.mean).zip(row) {
                *slot = mean - value;
            }
            vectorised!(simd => blocks.compute_scores(simd, Metric::NegatedDot, &negated_row, &mut scores));
            projected.push(&scores.values()[..blocks.len()]);
        }
        projected
    }

    pub fn project_rows(&self, rows: &Matrix) -> Matrix {
        let chunks = rows.values().chunks(rows.rows_per_chunk() * rows.width());
        let parts: Vec<Matrix> = chunks.par_map(|chunk| self.project_values(chunk));
        Matrix::from_rows(self.directions.len(), parts.iter().flat_map(Matrix::rows))
    }

    /// Maps a direction in the projected space back to feature space.
    pub fn unproject_direction(&self, direction: &[f64]) -> Vec<f64> {
        let compute_coordinate = |feature| {
            self.directions
                .column(feature)
                .zip(direction)
                .map(|(loading, coefficient)| loading * coefficient)
                .sum()
        };
        (0..self.mean.len()).map(compute_coordinate).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::test_support::assert_close;

    /// The mean (10, 20), plus and minus 10 · (0.6, 0.8) and 5 · (0.8, −0.6).
    const ROWS: [[f64; 2]; 4] = [[16.0, 28.0], [4.0, 12.0], [14.0, 17.0], [6.0, 23.0]];

    #[test]
    fn components_are_sorted_by_explained_variance() {
        let rows = Matrix::from_rows(2, ROWS);
        let components = compute_principal_components(&rows, 2, &Watch::default()).unwrap();
        assert_close(&components.directions.concat(), &[0.6, 0.8, 0.8, -0.6]);
        // 2 · 10² / 4 and 2 · 5² / 4.
        assert_close(&components.variances, &[50.0, 12.5]);
        assert_close(&[components.total_variance], &[62.5]);
    }

    #[test]
    fn components_are_found_with_fewer_rows_than_features() {
        // The centred rows are ±(2, 3, 6), of length 7.
        let rows = Matrix::from_rows(3, [[0.0, 0.0, 0.0], [4.0, 6.0, 12.0]]);
        let components = compute_principal_components(&rows, 1, &Watch::default()).unwrap();
        assert_close(
            &components.directions[0],
            &[2.0 / 7.0, 3.0 / 7.0, 6.0 / 7.0],
        );
        assert_close(&components.variances, &[49.0]);
    }

    #[test]
    fn projection_subtracts_the_mean_and_takes_dot_products() {
        let rows = Matrix::from_rows(2, ROWS);
        let projection = Projection::fit_pca(&rows, 2, &Watch::default()).unwrap();
        // (10, 25) − (10, 20) = (0, 5), whose dot products are 5 · 0.8 and 5 · −0.6.
        assert_close(
            projection.project_values(&[10.0, 25.0]).values(),
            &[4.0, -3.0],
        );
        assert_close(&projection.unproject_direction(&[4.0, -3.0]), &[0.0, 5.0]);
    }
}
