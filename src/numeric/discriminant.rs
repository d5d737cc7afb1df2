//! Finds the plane that best separates clusters, by Fisher's linear discriminant analysis.

use nalgebra::{DMatrix, DVector};

use super::exact_sums::ExactClusterSums;
use super::labels::{UNKNOWN, count_cluster_sizes};
use super::matrix::Matrix;
use super::pca::Projection;
use super::points::Points;
use super::scalar::{dot, find_first_max, normalise};
use crate::{Result, Watch};

/// The analysis runs on at most this many principal components, with `MIN_ROWS_PER_COMPONENT` rows
/// for each.
const MAX_COMPONENTS: usize = 40;
const MIN_ROWS_PER_COMPONENT: usize = 8;
/// This fraction of the mean total scatter per component is added to the diagonal of the
/// within-cluster scatter, so that no direction is selected for having almost no variance.
const RIDGE: f64 = 0.02;
/// Two clusters give only one discriminant. This slight preference for high variance selects the
/// second axis.
const VARIANCE_TIE_BREAK: f64 = 1e-6;

/// Returns two orthonormal directions, or `None` with fewer than two clusters or two directions
/// that vary.
pub(crate) fn find_discriminant_plane(
    rows: &Matrix,
    labels: &[u32],
    watch: &Watch,
) -> Result<Option<[Vec<f64>; 2]>> {
    let cluster_count = labels
        .iter()
        .filter(|&&label| label < UNKNOWN)
        .max()
        .map_or(0, |last| *last as usize + 1);
    let sizes = count_cluster_sizes(labels, cluster_count);
    if sizes.iter().filter(|size| **size > 0).count() < 2 {
        return Ok(None);
    }
    let projection = Projection::fit_pca(
        rows,
        (rows.len() / MIN_ROWS_PER_COMPONENT).clamp(2, MAX_COMPONENTS),
        watch,
    )?;
    let projected = Points::new(projection.project_rows(rows));
    let feature_count = projected.feature_count();
    let means = ExactClusterSums::compute_means(&projected, labels, cluster_count);
    let mut within = DMatrix::<f64>::zeros(feature_count, feature_count);
    let mut between = within.clone();
    let mut sums_of_squares = DVector::<f64>::zeros(feature_count);
    for (point, &label) in projected
        .numbers()
        .rows()
        .zip(labels)
        .filter(|(_, label)| **label < UNKNOWN)
    {
        let point = DVector::from_column_slice(point);
        let offset = &point - DVector::from_column_slice(means.row(label as usize));
        within.ger(1.0, &offset, &offset, 1.0);
        sums_of_squares += point.component_mul(&point);
    }
    for (mean, &size) in means.rows().zip(&sizes) {
        let mean = DVector::from_column_slice(mean);
        between.ger(size as f64, &mean, &mean, 1.0);
    }
    for index in 0..feature_count {
        within[(index, index)] += RIDGE * sums_of_squares.mean();
        between[(index, index)] +=
            VARIANCE_TIE_BREAK * sums_of_squares[index] * sums_of_squares[index]
                / sums_of_squares.max();
    }
    let Some(whitening) = within
        .cholesky()
        .and_then(|cholesky| cholesky.unpack().try_inverse())
    else {
        return Ok(None);
    };
    let whitened = &whitening * between * whitening.transpose();
    if !whitened.iter().all(|value| value.is_finite()) {
        return Ok(None);
    }
    let eigen = whitened.symmetric_eigen();
    let mut order = Vec::from_iter(0..feature_count);
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let [mut first, mut second] = [order[0], order[1]].map(|index| {
        let direction = whitening.transpose() * eigen.eigenvectors.column(index);
        // The sign is arbitrary. Making the largest coordinate positive keeps the plot from
        // flipping.
        let sign = find_first_max(
            direction
                .iter()
                .map(|coordinate| (coordinate.signum(), coordinate.abs())),
        )
        .map_or(1.0, |(sign, _)| sign);
        projection.unproject_direction((direction * sign).as_slice())
    });
    let has_first = normalise(&mut first);
    let dot_product = dot(&first, &second);
    second
        .iter_mut()
        .zip(&first)
        .for_each(|(coordinate, first_coordinate)| *coordinate -= dot_product * first_coordinate);
    Ok((has_first && normalise(&mut second)).then_some([first, second]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::test_support::assert_close;

    fn find_plane(rows: [[f64; 2]; 4], labels: [u32; 4]) -> Option<[Vec<f64>; 2]> {
        find_discriminant_plane(&Matrix::from_rows(2, rows), &labels, &Watch::default()).unwrap()
    }

    #[test]
    fn first_direction_separates_clusters_even_if_its_variance_is_low() {
        // The clusters differ only in x, although y has 100 times its variance.
        let rows = [[-1.0, -10.0], [-1.0, 10.0], [1.0, -10.0], [1.0, 10.0]];
        assert_close(
            &find_plane(rows, [0, 0, 1, 1]).unwrap().concat(),
            &[1.0, 0.0, 0.0, 1.0],
        );
        assert_eq!(find_plane(rows, [0, 0, 0, UNKNOWN]), None);
    }

    #[test]
    fn first_direction_is_the_inverse_scatter_times_the_mean_difference() {
        // The means are (∓1, 0) and the offsets ±(1, 1), so the within-cluster scatter is
        // [4 4; 4 4]. The ridge is 0.02 · (8 + 4) / 2 = 0.12, and [4.12 4; 4 4.12]⁻¹ (2, 0) is
        // proportional to (4.12, −4).
        let rows = [[-2.0, -1.0], [0.0, 1.0], [0.0, -1.0], [2.0, 1.0]];
        let [first, second] = find_plane(rows, [0, 0, 1, 1]).unwrap();
        assert_close(
            &[first[1] / first[0], dot(&first, &second)],
            &[-4.0 / 4.12, 0.0],
        );
    }
}
