//! Builds a dataset from numbers in memory.

use std::sync::Arc;

use super::row_source::{RowMajorSlice, RowSource};
use super::training_data::Dataset;
use crate::error::ColumnError;
use crate::numeric::{Matrix, Points};
use crate::parallel::Parallel;
use crate::preprocess::{Feature, RowMap, scaling};
use crate::{Result, limits};

impl Dataset {
    /// Copies `values`, which are in row-major order with `feature_count` numbers per row.
    ///
    /// The features are named `column1`, `column2`, … and are not scaled. A row that contains a NaN
    /// or an infinity is not used.
    ///
    /// ```
    /// use alike::Dataset;
    ///
    /// let values = [1.7, 65.0, 1.8, f64::NAN, 1.6, 58.0];
    /// let data = Dataset::from_rows(&values, 2)?.with_names(["height", "weight"])?;
    /// assert_eq!(data.rows(), 3);
    /// assert_eq!(data.rows_used(), 2);
    /// # Ok::<(), alike::Error>(())
    /// ```
    pub fn from_rows(values: &[f64], feature_count: usize) -> Result<Self> {
        Self::from_row_source(&split_rows(values, feature_count)?)
    }

    /// [`from_rows`](Self::from_rows) for `f32` values. Each is converted exactly to `f64` as it is
    /// copied.
    pub fn from_rows_f32(values: &[f32], feature_count: usize) -> Result<Self> {
        Self::from_row_source(&split_rows(values, feature_count)?)
    }

    pub(crate) fn from_row_source(source: &dyn RowSource) -> Result<Self> {
        let (row_count, feature_count) = (source.row_count(), source.column_count());
        check_shape(row_count, feature_count)?;
        let mut points = Matrix::try_zeros(row_count, feature_count)?;
        let used = copy_finite_rows(source, &mut points);
        if points.is_empty() {
            return Err(ColumnError::NoUsableRows.into());
        }
        let mut features: Vec<Feature> = (1..=feature_count)
            .map(|position| Feature::unscaled(format!("column{position}")))
            .collect();
        let points = Points::new(points);
        scaling::compute_bounds(&points, &mut features);
        Ok(Self {
            imputation_centroids: Some(Arc::new(Matrix::new(feature_count))),
            sample: Arc::default(),
            jittered_sample: Arc::default(),
            points: Arc::new(points),
            used,
            reliable_points: None,
            features: features.into(),
            source_row_count: row_count,
            preprocessing: None,
            has_fitted_bounds: true,
            selection: None,
            raw_points: None,
            unedited_points: None,
            class_labels: Arc::default(),
        })
    }
}

fn split_rows<T>(values: &[T], feature_count: usize) -> Result<RowMajorSlice<'_, T>, ColumnError> {
    RowMajorSlice::new(values, feature_count).ok_or(match feature_count {
        0 => ColumnError::ZeroWidth,
        width => ColumnError::PartialRow {
            values: values.len(),
            width,
        },
    })
}

fn check_shape(row_count: usize, feature_count: usize) -> Result<(), ColumnError> {
    if feature_count == 0 {
        return Err(ColumnError::ZeroWidth);
    }
    if !limits::is_within_limits(row_count, feature_count) {
        return Err(ColumnError::TooManyNumbers {
            rows: row_count,
            width: feature_count,
        });
    }
    Ok(())
}

/// Copies `source` into `points`, which has the same shape, and then removes the rows that are not
/// finite.
fn copy_finite_rows(source: &dyn RowSource, points: &mut Matrix) -> RowMap {
    let is_finite = |values: &[f64]| values.iter().all(|value| value.is_finite());
    let chunk_rows = points.rows_per_chunk();
    let chunk_length = chunk_rows * points.width();
    let copy = |(chunk_index, destination): (usize, &mut [f64])| {
        source.copy_rows(chunk_index * chunk_rows, destination);
        is_finite(destination)
    };
    let chunks = points.values_mut().chunks_mut(chunk_length).enumerate();
    if !chunks.par_map(copy).contains(&false) {
        return RowMap::default();
    }
    let kept: Vec<u32> = (0..points.len() as u32)
        .filter(|&row| is_finite(points.row(row as usize)))
        .collect();
    points.retain_rows(&kept);
    RowMap::from(Some(kept))
}
