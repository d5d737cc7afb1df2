//! Cluster labels: a cluster index from 0, or one of two sentinel values.

/// The label of a row that has not been assigned yet.
pub(crate) const PENDING: u32 = u32::MAX;
/// The label of a row that no cluster accepts.
pub(crate) const UNKNOWN: u32 = u32::MAX - 1;

/// A row's change of cluster. `from` is [`PENDING`] for its first assignment.
#[derive(Clone, Copy)]
pub(crate) struct Reassignment {
    pub row: u32,
    pub from: u32,
    pub to: u32,
}

/// Counts the rows of each label below `cluster_count`.
pub(crate) fn count_cluster_sizes(labels: &[u32], cluster_count: usize) -> Vec<usize> {
    let mut sizes = vec![0; cluster_count];
    for &label in labels {
        if let Some(size) = sizes.get_mut(label as usize) {
            *size += 1;
        }
    }
    sizes
}
