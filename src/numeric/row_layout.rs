//! The mapping from a row's stored numbers and one-hot codes to its features.

use std::ops::Range;

/// The code of a category that has no feature, so that all of the column's features are off.
pub(crate) const NO_LEVEL_CODE: u32 = u32::MAX - 1;
/// The code of a missing value, which makes all of the column's features NaN.
pub(crate) const MISSING_CODE: u32 = u32::MAX;

/// Which features a row's stored numbers and codes represent.
#[derive(Clone)]
pub(crate) struct RowLayout {
    /// The feature index of each stored number.
    pub numeric_features: Vec<usize>,
    /// The features of each one-hot column.
    pub one_hot_columns: Vec<Range<usize>>,
    /// Each feature's value when it is off, and when it is on. Both are 0 for a numeric feature.
    pub off: Vec<f64>,
    pub on: Vec<f64>,
}

impl RowLayout {
    /// Creates a layout with 0 for off and 1 for on.
    pub fn new(feature_count: usize, one_hot_columns: Vec<Range<usize>>) -> Self {
        let mut on = vec![0.0; feature_count];
        for column in &one_hot_columns {
            on[column.clone()].fill(1.0);
        }
        Self {
            numeric_features: (0..feature_count)
                .filter(|&feature| on[feature] == 0.0)
                .collect(),
            one_hot_columns,
            off: vec![0.0; feature_count],
            on,
        }
    }

    /// Returns the feature indices of all one-hot columns.
    pub fn one_hot_features(&self) -> impl Iterator<Item = usize> {
        self.one_hot_columns.iter().flat_map(Range::clone)
    }

    /// Writes the dense form of `numbers` and `codes` to `row`.
    #[inline]
    pub(super) fn expand_row(&self, numbers: &[f64], codes: &[u32], row: &mut [f64]) {
        row.copy_from_slice(&self.off);
        for (&feature, &number) in self.numeric_features.iter().zip(numbers) {
            row[feature] = number;
        }
        for (column, &code) in self.one_hot_columns.iter().zip(codes) {
            match code {
                MISSING_CODE => row[column.clone()].fill(f64::NAN),
                NO_LEVEL_CODE => {}
                feature => row[feature as usize] = self.on[feature as usize],
            }
        }
    }

    /// Copies a dense row's numeric features to `numbers`, and its imputed categories to the
    /// missing `codes`.
    pub(super) fn store_row(&self, row: &[f64], numbers: &mut [f64], codes: &mut [u32]) {
        for (&feature, number) in self.numeric_features.iter().zip(numbers) {
            *number = row[feature];
        }
        for (column, code) in self.one_hot_columns.iter().zip(codes) {
            if *code == MISSING_CODE && !row[column.start].is_nan() {
                let is_on = |&feature: &usize| row[feature] == self.on[feature];
                let feature = column.clone().find(is_on);
                *code = feature.map_or(NO_LEVEL_CODE, |feature| feature as u32);
            }
        }
    }
}
