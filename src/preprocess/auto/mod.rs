//! `--scale auto`: automatic feature selection and preprocessing before clustering.
//!
//! | File | Decides |
//! |---|---|
//! | `feature_selection`, `association_test` | Which columns are used as features |
//! | `feature_type` | Which features are continuous, and which are categorical |
//! | `multimodality` | Whether a single column is multimodal |
//! | `missing_codes` | Which numbers are missing-value codes |
//! | `tails` | Log transforms, and the fences for extreme values |
//! | `shared_scale` | Which columns share a unit, and so a scale |
//! | `weights` | Which features are down-weighted |
//! | `robust_scale` | The robust scales for outlier scoring |
//! | `apply` | The order in which these steps are applied |
//!
//! Each step decides from a sample of the rows, and leaves a well-behaved column unchanged.

mod apply;
mod association_test;
mod feature_selection;
mod feature_type;
mod missing_codes;
mod multimodality;
mod robust_scale;
mod shared_scale;
mod tails;
mod weights;

pub(super) use apply::adjust_scales;
pub(crate) use apply::detect_missing_codes;
pub(crate) use feature_selection::select_features;
pub(crate) use feature_type::{find_dominant_continuous_features, is_categorical_table};
pub(crate) use robust_scale::{compute_outer_fences, fit_robust_scale};
