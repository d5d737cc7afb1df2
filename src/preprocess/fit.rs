//! Fits the features' scales, then clips and imputes the training rows.

use super::feature::Feature;
use super::imputer::CentroidImputer;
use super::preprocessing_config::{AutoLevel, PreprocessingConfig};
use super::preprocessor::Preprocessor;
use super::{auto, scaling};
use crate::numeric::{Matrix, MixedMatrix};
use crate::table::ScaleOverride;
use crate::{Result, Watch};

/// Whether the rows have, or may get, missing values.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MissingState {
    /// There are none, and nearest-centroid imputation is disabled.
    Forbidden,
    /// There are none, but an extreme value may be replaced with one.
    Allowed,
    /// Some remain for nearest-centroid imputation.
    Present,
}

/// Sets the scale and clipping range of each feature. The features' bounds must already be set.
pub(crate) fn fit_scales(
    values: &MixedMatrix,
    features: &mut [Feature],
    config: PreprocessingConfig,
    overrides: &[Option<ScaleOverride>],
    watch: &Watch,
) -> Result<()> {
    scaling::fit_base_scales(values, features, config.base_scaling)?;
    if config.auto_level != AutoLevel::None && !values.is_empty() {
        auto::adjust_scales(values, features, config, overrides, watch)?;
    }
    Ok(())
}

#[derive(Default)]
pub(crate) struct ImputationResult {
    /// `None` if no imputer was needed.
    pub imputation_centroids: Option<Matrix>,
    /// Indices of the rows whose position does not depend much on imputed values; `None` if all
    /// rows qualify.
    pub reliable_rows: Option<Vec<u32>>,
}

/// Clips `values` to the features' ranges and imputes the missing ones.
pub(crate) fn clip_and_impute(
    values: &mut MixedMatrix,
    features: &mut [Feature],
    missing_state: MissingState,
    watch: &Watch,
) -> Result<ImputationResult> {
    if missing_state == MissingState::Forbidden {
        for feature in &mut *features {
            feature.valid_range = None;
        }
    }
    let needs_imputer = missing_state == MissingState::Present
        || features.iter().any(|feature| feature.valid_range.is_some());
    let imputer = (needs_imputer && !values.is_empty())
        .then(|| CentroidImputer::fit(values, features, watch))
        .transpose()?;
    if !needs_imputer && !has_clipping(features) {
        return Ok(ImputationResult::default());
    }
    Ok(ImputationResult {
        reliable_rows: Preprocessor::new(features, imputer.as_ref())
            .preprocess_retained_rows(values),
        imputation_centroids: imputer.map(|imputer| imputer.centroids),
    })
}

pub(crate) fn has_clipping(features: &[Feature]) -> bool {
    features.iter().any(|feature| feature.clip_range.is_some())
}
