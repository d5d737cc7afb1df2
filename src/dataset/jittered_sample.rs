//! The continuous features, jittered to undo rounding, for the density tests. A low-density region
//! that results only from a binary feature or from rounding is not evidence of clusters.

use std::sync::{Arc, OnceLock};

use super::sample::Sample;
use crate::cache::get_or_try_init;
use crate::numeric::{Matrix, NearestNeighbours, RngStream, SortedSample, random};
use crate::parallel::Parallel;
use crate::preprocess::{Feature, auto};
use crate::{Result, Watch};

/// A feature with at most this many distinct values is coarse: many rows tie on it.
const MAX_COARSE_LEVELS: usize = 20;
/// With more coarse features than this, rows seldom coincide, so the jitter of each is reduced.
const MAX_FULLY_JITTERED_FEATURES: f64 = 3.0;
/// The neighbours cached per row: enough to tell a dense region from sampling noise.
pub(crate) const CACHED_NEIGHBOUR_COUNT: usize = 30;

pub(crate) struct JitteredSample {
    /// The jittered sample. It has only the continuous features, unless the table is mostly
    /// categorical or was reduced by PCA.
    pub rows: Matrix,
    /// In a categorical table, the number of features that encode each column.
    pub categorical_widths: Option<Vec<usize>>,
    neighbours: OnceLock<Arc<NearestNeighbours>>,
}

impl JitteredSample {
    /// Copies the sample, drops the other features if continuous ones dominate, and adds jitter. A
    /// projected sample is copied unchanged.
    pub(crate) fn new(sample: &Sample, features: &[Feature]) -> Self {
        let mut rows = sample.points.to_dense().into_owned();
        let is_projected = sample.projection.is_some();
        let continuous = if is_projected {
            let is_non_binary = |&index: &usize| !features[index].is_binary;
            let non_binary = Vec::from_iter((0..features.len()).filter(is_non_binary));
            (!auto::is_categorical_table(non_binary.len(), features)).then_some(non_binary)
        } else {
            auto::find_dominant_continuous_features(&rows, features)
        };
        let binary_count = features.iter().filter(|feature| feature.is_binary).count();
        let categorical_widths =
            (continuous.is_none() && 2 * binary_count > features.len()).then(|| {
                let columns = features.chunk_by(Feature::has_same_column);
                columns.map(<[_]>::len).collect()
            });
        // Principal components are not rounded.
        if !is_projected {
            if let Some(continuous) = continuous {
                rows.retain_columns(&continuous);
            }
            add_jitter(&mut rows);
        }
        Self {
            rows,
            categorical_widths,
            neighbours: OnceLock::new(),
        }
    }

    /// Returns at least `count` nearest neighbours per row, if there are enough rows.
    pub fn neighbours(&self, count: usize, watch: &Watch) -> Result<Arc<NearestNeighbours>> {
        let find = |count| NearestNeighbours::find(&self.rows, count, watch).map(Arc::new);
        if count > CACHED_NEIGHBOUR_COUNT {
            find(count)
        } else {
            get_or_try_init(&self.neighbours, || find(CACHED_NEIGHBOUR_COUNT)).cloned()
        }
    }
}

/// Adds uniform noise to each repeated value, over the interval that it may have been rounded from.
fn add_jitter(rows: &mut Matrix) {
    let columns: Vec<_> = (0..rows.width())
        .par_map(|index| SortedSample::from_values(rows.column(index)))
        .into_iter()
        .flatten()
        .collect();
    let are_coarse: Vec<bool> = columns
        .iter()
        .par_map(|values| values.count_values().len() <= MAX_COARSE_LEVELS);
    let coarse_count = are_coarse.iter().filter(|is_coarse| **is_coarse).count();
    let jitter_scale = (MAX_FULLY_JITTERED_FEATURES / coarse_count as f64)
        .sqrt()
        .min(1.0);
    let roundings: Vec<_> = columns.iter().par_map(SortedSample::estimate_rounding);
    let mut random = random::create_rng(0, RngStream::Search);
    for row in rows.rows_mut() {
        for ((value, rounding), &is_coarse) in row.iter_mut().zip(&roundings).zip(&are_coarse) {
            let mut error = || rounding.sample_error(*value, &mut random);
            // Sum two draws for triangular noise: uniform blocks on a diagonal would touch only at
            // their corners.
            *value += if is_coarse {
                jitter_scale * (error() + error())
            } else {
                error()
            };
        }
    }
}
