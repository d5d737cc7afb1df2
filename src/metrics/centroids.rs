//! The reference point of each cluster, from which row errors are measured.

use crate::cluster::{DecisionRule, FittedModel};
use crate::numeric::{ExactClusterSums, Matrix, Points};

/// Returns the prototypes if rows are assigned to the nearest one, and otherwise the cluster means.
pub(crate) fn compute_centroids(network: &FittedModel, points: &Points, labels: &[u32]) -> Matrix {
    if network.rule == DecisionRule::Nearest && network.len() > 0 {
        network.weights.clone()
    } else {
        ExactClusterSums::compute_means(points, labels, network.len())
    }
}
