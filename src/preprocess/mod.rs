//! Turns table columns into model inputs: encoding, imputation, clipping and scaling.

pub(crate) mod auto;
mod clipper;
pub(crate) mod encode;
mod feature;
pub(crate) mod fit;
mod imputer;
mod missingness;
mod preprocessing_config;
pub(crate) mod preprocessor;
mod row_map;
pub(crate) mod scaling;

pub(crate) use auto::{compute_outer_fences, fit_robust_scale};
pub use feature::Feature;
pub(crate) use feature::{FeatureEncoding, Scale, WeightReason, scale_row, unscale_row};
pub(crate) use fit::{ImputationResult, MissingState};
pub(crate) use imputer::CentroidImputer;
pub(crate) use missingness::{find_incomplete_regions, mark_rows_outside};
pub use preprocessing_config::Scaling;
pub(crate) use preprocessing_config::{AutoLevel, PreprocessingConfig};
pub(crate) use preprocessor::Preprocessor;
pub(crate) use row_map::RowMap;
