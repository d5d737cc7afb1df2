//! Preprocesses rows for training or prediction: clips extreme values and imputes missing ones.

use super::clipper::Clipper;
use super::feature::Feature;
use super::imputer::CentroidImputer;
use super::row_map::RowMap;
use crate::Result;
use crate::numeric::{MixedMatrix, has_missing};
use crate::table::ScanStats;

/// A row's position is unreliable if at least one in this many of its features is imputed.
const UNRELIABLE_MISSING_DIVISOR: usize = 3;

/// Clips and imputes unscaled rows. Without an imputer, it uses only each feature's
/// `imputed_value`.
pub(crate) struct Preprocessor<'a> {
    features: &'a [Feature],
    clipper: Clipper<'a>,
    imputer: Option<&'a CentroidImputer>,
}

impl<'a> Preprocessor<'a> {
    pub fn new(features: &'a [Feature], imputer: Option<&'a CentroidImputer>) -> Self {
        Self {
            features,
            clipper: Clipper::new(features),
            imputer,
        }
    }

    /// Masks, clips and imputes `row`. Returns whether it is now complete.
    pub fn preprocess_row(&self, row: &mut [f64]) -> bool {
        self.clipper.mask_missing_codes(row);
        self.clipper.mask_and_clip(row);
        if !has_missing(row) {
            return true;
        }
        match self.imputer {
            Some(imputer) if self.clipper.is_half_observed(row) => {
                imputer.impute(row, self.features);
            }
            // A row with no observed value is not imputed.
            None if row.iter().any(|value| !value.is_nan()) => {
                for (value, feature) in row.iter_mut().zip(self.features) {
                    if value.is_nan() {
                        *value = feature.imputed_value.unwrap_or(f64::NAN);
                    }
                }
            }
            _ => {}
        }
        !has_missing(row)
    }

    /// Preprocesses the rows, and drops those that are excluded or stay incomplete. Returns the map
    /// of the remaining rows.
    pub(crate) fn preprocess_or_drop_rows(
        &self,
        values: &mut MixedMatrix,
        scan_stats: &ScanStats,
    ) -> Result<RowMap> {
        // The mean of a one-hot feature is a fraction, which a level code cannot store.
        if has_imputed_means(self.features) {
            values.expand_one_hot_columns()?;
        }
        Ok(retain_rows(values, |index, row| {
            !scan_stats.is_excluded(index) && self.preprocess_row(row)
        }))
    }

    /// Drops the rows that are excluded or have fewer than half of their columns observed.
    pub(crate) fn drop_mostly_missing_rows(
        &self,
        values: &mut MixedMatrix,
        scan_stats: &ScanStats,
    ) -> RowMap {
        if scan_stats.excluded_row_count() == 0 && !values.has_missing() {
            return RowMap::default();
        }
        retain_rows(values, |index, row| {
            !scan_stats.is_excluded(index) && self.clipper.is_half_observed(row)
        })
    }

    /// Clips and imputes every row without dropping any. Returns the indices of the rows whose
    /// position is reliable, or `None` if all are.
    pub(super) fn preprocess_retained_rows(&self, values: &mut MixedMatrix) -> Option<Vec<u32>> {
        find_passing_rows(values, |_, row| {
            self.clipper.mask_and_clip(row);
            let missing_count = row.iter().filter(|value| value.is_nan()).count();
            let is_in_incomplete_region = missing_count > 0
                && self
                    .imputer
                    .is_some_and(|imputer| imputer.impute(row, self.features));
            is_in_incomplete_region || missing_count * UNRELIABLE_MISSING_DIVISOR < row.len()
        })
    }
}

/// Whether the features were fitted with mean imputation.
pub(crate) fn has_imputed_means(features: &[Feature]) -> bool {
    features
        .iter()
        .any(|feature| feature.imputed_value.is_some())
}

/// Registers each (feature index, code) as a missing-value code, and masks it in `values`.
pub(crate) fn add_missing_codes(
    values: &mut MixedMatrix,
    features: &mut [Feature],
    codes: &[(usize, f64)],
) {
    for &(index, code) in codes {
        features[index].missing_codes.push(code);
    }
    if !codes.is_empty() {
        mask_missing_codes(values, features);
    }
}

/// Replaces each missing-value code with NaN.
pub(super) fn mask_missing_codes(values: &mut MixedMatrix, features: &[Feature]) {
    if features
        .iter()
        .any(|feature| !feature.missing_codes.is_empty())
    {
        values.transform_values(|index, value| {
            if features[index].missing_codes.contains(&value) {
                f64::NAN
            } else {
                value
            }
        });
    }
}

/// Returns the indices of the rows that satisfy `predicate`, which may modify them, or `None` if
/// all do.
fn find_passing_rows(
    values: &mut MixedMatrix,
    predicate: impl Fn(usize, &mut [f64]) -> bool + Sync,
) -> Option<Vec<u32>> {
    let passes = values.update_rows(predicate);
    let passed = (0..)
        .zip(&passes)
        .filter_map(|(row, passes)| passes.then_some(row));
    passes.contains(&false).then(|| passed.collect())
}

/// Removes the rows for which `keep`, which may modify them, returns `false`. Returns the map from
/// the remaining rows to their original indices.
fn retain_rows(
    values: &mut MixedMatrix,
    keep: impl Fn(usize, &mut [f64]) -> bool + Sync,
) -> RowMap {
    let Some(kept) = find_passing_rows(values, keep) else {
        return RowMap::default();
    };
    values.retain_rows(&kept);
    RowMap::from(Some(kept))
}
