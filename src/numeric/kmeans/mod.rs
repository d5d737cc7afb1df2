//! The steps of k-means, which imputation, outlier detection and the clustering algorithms share.

mod assignments;
mod seeds;

pub(crate) use assignments::{Assignment, Assignments, Reassignments, run_kmeans};
pub(crate) use seeds::{extend_farthest_first, extend_seeds};
