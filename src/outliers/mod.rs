//! Outlier detection. It is independent of the clustering, so its result is the same for any
//! algorithm and k. `docs/outliers.md` describes the method.
//!
//! | File | Job |
//! |---|---|
//! | `component` | One Gaussian component, and a row's residuals from it |
//! | `outlier_model` | The mixture: a row's outlier score, and the value that explains it |
//! | `sparse_mahalanobis`, `prefilter` | A SIMD distance kernel, and a fast test that rules out most inliers |
//! | `fit` | Fitting the scales, the trimmed mixture of `cluster::gmm` and the threshold to a sample |
//! | `detector` | A dataset's outliers, computed on first use |

mod component;
mod detector;
mod fit;
mod novelty;
mod outlier_model;
mod prefilter;
mod sparse_mahalanobis;

pub(crate) use detector::OutlierDetector;
pub use detector::{OddRow, OddRows};
pub(crate) use novelty::CategoryBoxes;
pub use outlier_model::OddCell;
pub(crate) use outlier_model::{OUTLIER_THRESHOLD, OutlierModel, ScoreMode};
