//! The row sample that is used for model selection and cluster validation.

use std::sync::Arc;

use crate::numeric::{Matrix, MixedMatrix, Points, Projection, random};
use crate::{Result, Watch};

/// The target number of values in the sample.
const SAMPLE_VALUE_COUNT: usize = 400_000;
/// Bounds on the sample's row count, whatever the feature count.
const MIN_SAMPLE_ROWS: usize = 600;
const MAX_SAMPLE_ROWS: usize = 5000;
/// With at most this many features the sample may be larger: rows are cheap, and a hundred small
/// clusters need more of them.
const MAX_NARROW_FEATURES: usize = 4;
const MAX_NARROW_SAMPLE_ROWS: usize = 8000;
/// With more features than this, noise dominates distances, so the sample is reduced by PCA.
const MAX_UNPROJECTED_FEATURES: usize = 100;
/// The target number of values in the sample of such a table, before PCA.
const WIDE_SAMPLE_VALUE_COUNT: usize = 2_400_000;
const PRINCIPAL_COMPONENT_COUNT: usize = 24;
/// Only rows with few imputed values are sampled if there are at least this many, and at least one
/// in `MIN_RELIABLE_DIVISOR` of all rows.
const MIN_RELIABLE_ROWS: usize = 30;
const MIN_RELIABLE_DIVISOR: usize = 3;

pub(crate) struct Sample {
    /// The indices of the sampled points in the dataset, in ascending order.
    pub rows: Vec<usize>,
    /// Projected onto their principal components if the table is wide.
    pub points: Arc<Points>,
    pub projection: Option<Projection>,
}

/// Returns the indices of a sample of rows for metrics that use all features without projection.
pub(super) fn sample_evaluation_rows(
    points: &MixedMatrix,
    reliable_points: Option<&[u32]>,
) -> Vec<usize> {
    let max_rows = if points.feature_count() <= MAX_NARROW_FEATURES {
        MAX_NARROW_SAMPLE_ROWS
    } else {
        MAX_SAMPLE_ROWS
    };
    let count = (SAMPLE_VALUE_COUNT / points.feature_count()).clamp(MIN_SAMPLE_ROWS, max_rows);
    // Imputed values coincide, and would be mistaken for clusters.
    match reliable_points
        .filter(|rows| rows.len() >= MIN_RELIABLE_ROWS.max(points.len() / MIN_RELIABLE_DIVISOR))
    {
        Some(rows) => (random::sample_indices(rows.len(), count, 0).into_iter())
            .map(|index| rows[index] as usize)
            .collect(),
        None => random::sample_indices(points.len(), count, 0),
    }
}

impl Sample {
    /// Samples rows, from `reliable_points` if there are enough of them. Above
    /// `MAX_UNPROJECTED_FEATURES` features, it samples from all rows and applies PCA instead.
    pub(crate) fn new(
        all_points: &Arc<Points>,
        reliable_points: Option<&[u32]>,
        watch: &Watch,
    ) -> Result<Self> {
        if all_points.feature_count() > MAX_UNPROJECTED_FEATURES {
            return Self::from_principal_components(all_points, watch);
        }
        let rows = sample_evaluation_rows(all_points, reliable_points);
        let points = all_points.subset(&rows);
        Ok(Self {
            rows,
            points,
            projection: None,
        })
    }

    /// Samples rows, fits PCA to them, and projects them onto `PRINCIPAL_COMPONENT_COUNT`
    /// components.
    fn from_principal_components(all_points: &Points, watch: &Watch) -> Result<Self> {
        let rows = random::sample_indices(
            all_points.len(),
            (WIDE_SAMPLE_VALUE_COUNT / all_points.feature_count())
                .clamp(MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS),
            0,
        );
        let wide = all_points.select_dense_rows(&rows);
        let projection = Projection::fit_pca(&wide, PRINCIPAL_COMPONENT_COUNT, watch)?;
        Ok(Self {
            rows,
            points: Arc::new(Points::new(projection.project_rows(&wide))),
            projection: Some(projection),
        })
    }

    /// If the sample was reduced by PCA, reduces `rows` to the same dimension by a PCA fitted on
    /// them.
    pub fn reduce_to_same_dimension(&self, rows: Matrix, watch: &Watch) -> Result<Matrix> {
        Ok(match self.projection {
            Some(_) => {
                Projection::fit_pca(&rows, PRINCIPAL_COMPONENT_COUNT, watch)?.project_rows(&rows)
            }
            None => rows,
        })
    }

    /// Returns the sampled rows of `all_points` in the original feature space.
    pub fn get_unprojected_points(&self, all_points: &Arc<Points>) -> Arc<Points> {
        match self.projection {
            Some(_) => all_points.subset(&self.rows),
            None => self.points.clone(),
        }
    }

    /// Returns the sampled elements of `values`, which has one per point of the dataset.
    pub fn select_values<T: Copy>(&self, values: &[T]) -> Vec<T> {
        self.rows.iter().map(|&row| values[row]).collect()
    }
}
