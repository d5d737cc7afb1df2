//! Numerical code: matrix storage, SIMD kernels, nearest-prototype search, k-means, PCA and sample
//! statistics.
//!
//! Every result is bit-identical for any thread count and SIMD level. Lanes hold different rows or
//! prototypes, so each sum runs in the order of a scalar loop.

mod blocks;
mod discriminant;
mod distances;
mod exact_sums;
mod kmeans;
mod labels;
mod matrix;
mod mixed_matrix;
mod nearest;
mod one_hot_distance;
mod pca;
mod points;
mod prefilter;
mod quantisation;
pub(crate) mod random;
mod row_layout;
mod scalar;
mod simd;
mod stats;
#[cfg(test)]
pub(crate) mod test_support;

pub(crate) use blocks::{
    LANES, Lane, Metric, PackedPrototypes, Scores, WeightUpdate, find_min_cost,
};
pub(crate) use discriminant::find_discriminant_plane;
pub(crate) use distances::visit_squared_distances;
pub(crate) use exact_sums::ExactClusterSums;
pub(crate) use kmeans::{
    Assignment, Assignments, Reassignments, extend_farthest_first, extend_seeds, run_kmeans,
};
pub(crate) use labels::{PENDING, UNKNOWN, count_cluster_sizes};
pub use matrix::Matrix;
pub(crate) use mixed_matrix::{MixedMatrix, RowsMut};
pub(crate) use nearest::{NearestNeighbours, PrototypeSearch, visit_second_nearest};
pub(crate) use pca::{Projection, compute_principal_components};
pub(crate) use points::Points;
pub(crate) use random::{RngStream, SeededRng, sample_indices};
pub(crate) use row_layout::{MISSING_CODE, NO_LEVEL_CODE, RowLayout};
pub(crate) use scalar::{dot, find_first_max, has_missing, normalise, squared_distance};
pub(crate) use simd::{vector_level, vectorised};
pub(crate) use stats::{DensityDip, RankHistogram, SortedSample, ValueCount};
