//! Masks missing-value codes and extreme values in a row, and clips the rest.

use super::feature::Feature;

/// Precomputed feature indices, so that each row visits only the features that have constraints.
pub(super) struct Clipper<'a> {
    features: &'a [Feature],
    /// The index of the first feature of each column.
    column_starts: Vec<usize>,
    /// The indices of the features that have a clipping range, a valid range or missing-value
    /// codes.
    constrained_features: Vec<usize>,
}

impl<'a> Clipper<'a> {
    pub fn new(features: &'a [Feature]) -> Self {
        let begins_column =
            |&index: &usize| index == 0 || !features[index].has_same_column(&features[index - 1]);
        let is_constrained = |&index: &usize| {
            let Feature {
                clip_range,
                valid_range,
                missing_codes,
                ..
            } = &features[index];
            clip_range.is_some() || valid_range.is_some() || !missing_codes.is_empty()
        };
        Self {
            features,
            column_starts: (0..features.len()).filter(begins_column).collect(),
            constrained_features: (0..features.len()).filter(is_constrained).collect(),
        }
    }

    /// Replaces each missing-value code with NaN.
    pub fn mask_missing_codes(&self, row: &mut [f64]) {
        for &index in &self.constrained_features {
            if self.features[index].missing_codes.contains(&row[index]) {
                row[index] = f64::NAN;
            }
        }
    }

    /// Replaces values outside the valid range with NaN, unless fewer than half of the columns
    /// would remain observed. Clips all other values.
    pub fn mask_and_clip(&self, row: &mut [f64]) {
        let is_extreme =
            |index: usize, value: f64| self.features[index].is_outside_valid_range(value);
        let masks_extremes = self
            .constrained_features
            .iter()
            .any(|&index| is_extreme(index, row[index]))
            && self.holds_for_half_of_columns(|index| {
                !row[index].is_nan() && !is_extreme(index, row[index])
            });
        for &index in &self.constrained_features {
            row[index] = if masks_extremes && is_extreme(index, row[index]) {
                f64::NAN
            } else {
                self.features[index].clip(row[index])
            };
        }
    }

    /// Whether at least half of a row's columns have a value.
    pub fn is_half_observed(&self, row: &[f64]) -> bool {
        self.holds_for_half_of_columns(|index| !row[index].is_nan())
    }

    fn holds_for_half_of_columns(&self, predicate: impl Fn(usize) -> bool) -> bool {
        let passed = self.column_starts.iter().filter(|&&first| predicate(first));
        2 * passed.count() >= self.column_starts.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::test_support::assert_close;

    /// Applies the clipping range [0, 10] and the valid range [−100, 100] to each value.
    fn clip_row(mut row: [f64; 3]) -> [f64; 3] {
        let features = ["x", "y", "z"].map(|name| Feature {
            clip_range: Some([0.0, 10.0]),
            valid_range: Some([-100.0, 100.0]),
            ..Feature::unscaled(name.into())
        });
        Clipper::new(&features).mask_and_clip(&mut row);
        row
    }

    #[test]
    fn invalid_value_becomes_missing_and_valid_values_are_clipped() {
        assert_close(&clip_row([-3.0, 5.0, 100.0]), &[0.0, 5.0, 10.0]);
        assert_close(&clip_row([-3.0, 5.0, 101.0]), &[0.0, 5.0, f64::NAN]);
    }

    #[test]
    fn invalid_value_is_clipped_if_fewer_than_half_of_the_columns_would_remain() {
        // Masking would leave 1 of 3 columns in each row.
        assert_close(&clip_row([-500.0, 5.0, 500.0]), &[0.0, 5.0, 10.0]);
        assert_close(&clip_row([f64::NAN, 5.0, 500.0]), &[f64::NAN, 5.0, 10.0]);
    }
}
