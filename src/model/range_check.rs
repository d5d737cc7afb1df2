//! Counting the values of a new table that lie outside a model's training range.

use crate::dataset::Schema;
use crate::numeric::MixedMatrix;
use crate::preprocess::{Feature, FeatureEncoding};

/// A new sample from the training distribution has about one row in n + 1 beyond each bound of n
/// training rows. So fewer rows than this fraction, or this count, are not reported.
const MIN_REPORTED_FRACTION: f64 = 0.05;
const MIN_REPORTED_COUNT: usize = 10;

/// The rows that lie beyond one bound of a column's training range.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RangeExcess {
    pub feature: Feature,
    pub bound: f64,
    /// Whether the bound is the maximum.
    pub is_above: bool,
    pub row_count: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RangeCheck {
    /// For each numeric column: its index among the checked features, and its two bounds.
    columns: Vec<(usize, [RangeExcess; 2])>,
    row_count: usize,
}

impl RangeCheck {
    /// `checked` begins with the model's `features`. The `schema` has the ranges of the rest.
    pub(crate) fn new(checked: &[Feature], features: &[Feature], schema: Option<&Schema>) -> Self {
        let create_counters = |(index, feature): (usize, &Feature)| {
            let [min, max] = match features.get(index) {
                Some(model_feature) => [model_feature.min, model_feature.max],
                None => schema?.get_range(&feature.column)?,
            };
            let create = |(bound, is_above)| RangeExcess {
                feature: feature.clone(),
                bound,
                is_above,
                row_count: 0,
            };
            (feature.encoding == FeatureEncoding::Number)
                .then(|| (index, [(min, false), (max, true)].map(create)))
        };
        Self {
            columns: checked
                .iter()
                .enumerate()
                .filter_map(create_counters)
                .collect(),
            row_count: 0,
        }
    }

    /// `rows` hold the unscaled values of the checked features.
    pub(super) fn add_rows(&mut self, rows: &MixedMatrix) {
        self.row_count += rows.len();
        let mut buffer = Vec::new();
        for index in 0..rows.len() {
            let row = rows.get_dense_row(index, &mut buffer);
            for (feature, [below, above]) in &mut self.columns {
                below.row_count += usize::from(row[*feature] < below.bound);
                above.row_count += usize::from(row[*feature] > above.bound);
            }
        }
    }

    /// Returns the excesses that chance does not explain, by descending row count.
    pub fn list_excesses(&self) -> Vec<&RangeExcess> {
        let min_count =
            MIN_REPORTED_COUNT.max((MIN_REPORTED_FRACTION * self.row_count as f64).ceil() as usize);
        let all = self.columns.iter().flat_map(|(_, bounds)| bounds);
        let mut excesses = Vec::from_iter(all.filter(|excess| excess.row_count >= min_count));
        excesses.sort_by_key(|excess| std::cmp::Reverse(excess.row_count));
        excesses
    }
}
