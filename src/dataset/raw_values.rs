//! A dataset's rows before preprocessing, with their missing and extreme values.

use std::sync::Arc;

use super::source_table::Selection;
use super::training_data::Dataset;
use crate::numeric::{MixedMatrix, Points};
use crate::preprocess::{Feature, Scale, encode};
use crate::{Result, Watch};

/// Unscaled rows, with NaN for a missing value.
pub(crate) struct RawValues {
    values: Arc<Points>,
    /// The scales to invert, if `values` are a dataset's scaled points.
    scales: Option<Vec<Scale>>,
}

impl From<MixedMatrix> for RawValues {
    fn from(values: MixedMatrix) -> Self {
        Self {
            values: Arc::new(Points::new(values)),
            scales: None,
        }
    }
}

impl RawValues {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn feature_count(&self) -> usize {
        self.values.feature_count()
    }

    #[inline]
    pub fn read_row(&self, point: usize, row: &mut [f64]) {
        self.values.read_row(point, row);
        for (value, scale) in row.iter_mut().zip(self.scales.iter().flatten()) {
            *value = scale.invert(*value);
        }
    }

    pub fn row(&self, point: usize) -> Vec<f64> {
        let mut row = vec![0.0; self.feature_count()];
        self.read_row(point, &mut row);
        row
    }

    /// The rows as they are stored, which may be scaled.
    pub fn stored_values(&self) -> &MixedMatrix {
        &self.values
    }

    pub fn scale(&self, feature: usize) -> Scale {
        let scales = self.scales.as_ref();
        scales.map_or(Scale::IDENTITY, |scales| scales[feature])
    }
}

impl Dataset {
    /// Returns the features for outlier scoring and each point's raw values. They include the
    /// numeric columns that feature selection dropped, since those can hold data errors too.
    pub(crate) fn load_raw_values(&self, watch: &Watch) -> Result<(Vec<Feature>, RawValues)> {
        let mut features = self.features.to_vec();
        if let Some(values) = self.raw_points.clone() {
            return Ok((
                features,
                RawValues {
                    values,
                    scales: None,
                },
            ));
        }
        let Some(selection) = self
            .selection()
            .filter(|selection| self.is_lossy(selection))
        else {
            let scales = Some(features.iter().map(|feature| feature.scale).collect());
            return Ok((
                features,
                RawValues {
                    values: self.points.clone(),
                    scales,
                },
            ));
        };
        let table = &selection.table;
        let mut column_indices = selection.feature_columns.clone();
        for column_index in selection.unrelated_numeric_columns() {
            features.extend(Feature::from_column(&table.columns[column_index])?);
            column_indices.push(column_index);
        }
        let mut values = encode::encode_table(table, &features, &column_indices, watch)?;
        self.used.retain_used_rows(&mut values);
        // The result is long-lived, so release the memory of the unused rows.
        if 2 * values.len() < table.len() {
            values = values.try_clone()?;
        }
        Ok((features, values.into()))
    }

    /// Whether the raw values cannot be recovered from the points, and must be read from the table
    /// again.
    fn is_lossy(&self, selection: &Selection) -> bool {
        let is_altered = |(feature, &column_index): (&Feature, &usize)| {
            feature.clip_range.is_some()
                || feature.scale.log_offset.is_some()
                || feature.valid_range.is_some()
                || !feature.missing_codes.is_empty()
                || selection.table.columns[column_index].missing_count > 0
        };
        self.features
            .iter()
            .zip(&selection.feature_columns)
            .any(is_altered)
            || selection.unrelated_numeric_columns().next().is_some()
    }
}
