//! Projects two clusters on Fisher's linear discriminant, and measures their separation and density
//! dip.

use nalgebra::{DMatrix, DVector};

use crate::numeric::{DensityDip, Matrix, SortedSample, dot};

/// The ridge added to the covariance is at least this fraction of the mean variance.
const MIN_VARIANCE_FRACTION: f64 = 0.02;
/// Rows are counted on a grid of this many steps between the means, and `OUTER_GRID_STEPS` beyond
/// each.
const GRID_STEPS: usize = 20;
const OUTER_GRID_STEPS: usize = 4;
/// A density dip lies at least this many grid steps from each mean.
const MIN_STEPS_FROM_MEAN: usize = 2;
/// Each counting window's half-width, as a fraction of the distance between the means, and its
/// penalty in standard errors. A narrow window has more chances of a spurious dip.
const WINDOWS: [(f64, f64); 2] = [(0.17, 0.0), (0.08, 0.5)];

/// The probability that independent features pass the correlation test.
const CORRELATION_SIGNIFICANCE_LEVEL: f64 = 0.002;

/// One cluster's rows, mean and scatter matrix.
pub(super) struct ClusterScatter {
    pub rows: Matrix,
    pub mean: Vec<f64>,
    /// The sum of the rows' outer products about the mean.
    pub scatter: DMatrix<f64>,
}

impl ClusterScatter {
    pub fn new(rows: Matrix) -> Self {
        let mean = rows.column_means();
        let centred = DMatrix::from_fn(rows.width(), rows.len(), |feature, row| {
            rows.row(row)[feature] - mean[feature]
        });
        Self {
            scatter: &centred * centred.transpose(),
            rows,
            mean,
        }
    }
}

/// Whether any two features are significantly correlated over the rows of both clusters, as they
/// are if the clusters differ in more than one feature.
pub(super) fn has_correlated_features([first, second]: [&ClusterScatter; 2]) -> bool {
    let [first_count, second_count] = [first, second].map(|cluster| cluster.rows.len() as f64);
    let mean_difference =
        DVector::from_column_slice(&second.mean) - DVector::from_column_slice(&first.mean);
    let scatter = &first.scatter
        + &second.scatter
        + &mean_difference
            * mean_difference.transpose()
            * (first_count * second_count / (first_count + second_count));
    let pairs = (0..mean_difference.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let min_squared_correlation = 2.0
        * (pairs.clone().count() as f64 / CORRELATION_SIGNIFICANCE_LEVEL).ln()
        / (first_count + second_count);
    pairs.into_iter().any(|(a, b)| {
        scatter[(a, b)].powi(2) > min_squared_correlation * scatter[(a, a)] * scatter[(b, b)]
    })
}

#[derive(Clone, Copy, Debug)]
pub(super) struct FisherProjection {
    /// The distance between the means, in within-cluster standard deviations. It is 2.7 for the
    /// halves of a Gaussian, and 3.5 for those of a uniform distribution.
    pub separation: f64,
    pub dip: DensityDip,
}

impl FisherProjection {
    const NONE: Self = Self {
        separation: 0.0,
        dip: DensityDip::NONE,
    };

    /// `pooled` is the within-cluster covariance of all clusters.
    pub fn new(clusters: [&ClusterScatter; 2], pooled: &DMatrix<f64>) -> Self {
        Self::try_new(clusters, pooled).unwrap_or(Self::NONE)
    }

    /// Projects both clusters, with their covariance shrunk towards `pooled`. Returns `None` if the
    /// covariance is singular or the corrected projected means are not separated.
    fn try_new(
        clusters @ [first, second]: [&ClusterScatter; 2],
        pooled: &DMatrix<f64>,
    ) -> Option<Self> {
        let feature_count = first.mean.len() as f64;
        let row_count = (first.rows.len() + second.rows.len()) as f64;
        let mean_difference = DVector::from_iterator(
            first.mean.len(),
            second
                .mean
                .iter()
                .zip(&first.mean)
                .map(|(to, from)| to - from),
        );
        // Shrink towards the pooled covariance, because few rows in many dimensions are separable
        // by chance.
        let mut covariance = (&first.scatter + &second.scatter + pooled * feature_count)
            / (row_count + feature_count);
        let ridge = ((MIN_VARIANCE_FRACTION + feature_count / row_count) * covariance.trace()
            / feature_count)
            .max(mean_difference.norm_squared() * f64::EPSILON);
        covariance.set_diagonal(&covariance.diagonal().add_scalar(ridge));
        let cholesky = covariance.cholesky()?;
        let direction = cholesky.solve(&mean_difference);
        let project = |(cluster, sign): (&ClusterScatter, f64)| {
            // Leave-one-out correction: each row has moved its cluster's mean towards itself.
            let count = cluster.rows.len() as f64;
            let correction =
                cholesky.solve(&cluster.scatter).trace() / count / (count - 1.0).max(1.0);
            SortedSample::from_values(
                cluster
                    .rows
                    .rows()
                    .map(|row| dot(row, direction.as_slice()) + sign * correction),
            )
        };
        let [from, to] = [project((clusters[0], 1.0))?, project((clusters[1], -1.0))?];
        let length = to.mean() - from.mean();
        let deviation = (from.variance().sqrt() + to.variance().sqrt()) / 2.0;
        // With few rows per dimension, the clusters overfit and the separation is inflated.
        let overfit_factor = 1.0 + (feature_count / row_count).powi(2);
        (length > 0.0).then(|| Self {
            separation: length / deviation / overfit_factor,
            dip: find_density_dip(&from, &to),
        })
    }
}

/// Returns the deepest density dip between the means of two projected clusters. It tries both
/// `WINDOWS`, and subtracts each one's penalty from the depth.
fn find_density_dip(from: &SortedSample, to: &SortedSample) -> DensityDip {
    let start = from.mean();
    let length = to.mean() - start;
    let measure_dip = |(window, penalty): (f64, f64)| {
        let count = |step: usize| {
            let position = (step as f64 - OUTER_GRID_STEPS as f64) / GRID_STEPS as f64;
            let [low, high] =
                [position - window, position + window].map(|fraction| start + fraction * length);
            from.count_between(low, high) + to.count_between(low, high)
        };
        let counts: Vec<usize> = (0..=GRID_STEPS + 2 * OUTER_GRID_STEPS).map(count).collect();
        let margin = OUTER_GRID_STEPS + MIN_STEPS_FROM_MEAN;
        let dip = DensityDip::find_deepest(&counts, margin..counts.len() - margin);
        DensityDip {
            depth: dip.depth - penalty,
            ..dip
        }
    };
    let [wide, narrow] = WINDOWS.map(measure_dip);
    if narrow.depth > wide.depth {
        narrow
    } else {
        wide
    }
}
