//! Quality measures of a clustering: silhouette, adjusted Rand index, stability, and map errors.

mod agreement;
mod centroids;
mod error_curve;
mod silhouette;
mod som_quality;
mod stability;

pub(crate) use agreement::{compute_adjusted_rand_index, count_label_pairs, match_clusters};
pub(crate) use centroids::compute_centroids;
pub(crate) use error_curve::compute_error_curve;
pub use error_curve::{EpochError, ErrorMeasure};
pub(crate) use silhouette::{Silhouette, compute_silhouette};
pub use som_quality::Map;
pub(crate) use stability::compute_stability;
